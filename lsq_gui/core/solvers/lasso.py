"""Lasso: (1/n) Σ vᵢ (yᵢ − b − φᵢᵀw)² + λ‖w‖₁, through the exact breakpoints of its path."""

import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsq_gui.core.arrays import Bools, Floats, Ints
from lsq_gui.core.kernels.homotopy import homotopy, interpolate
from lsq_gui.core.kernels.vectors import aligned
from lsq_gui.core.solvers.path import Path, Solutions
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.core.solvers.screening import WorkingSet
from lsq_gui.core.solvers.sparse import SparsePath, run, stop_flag

_MAX_ROWS_FOR_ALL = 500


@dataclass(frozen=True)
class _Breakpoints:
    working: WorkingSet
    rows: Floats  # (w, α) at each breakpoint

    @property
    def lambdas(self) -> Floats:
        return 2 * self.rows[:, -1]

    def at(self, lambdas: Floats) -> Floats:
        values = np.empty((len(lambdas), self.rows.shape[1] - 1))
        run(interpolate, self.rows, lambdas / 2, values)
        return values


class Lasso(SparsePath):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._likely: Ints | None = None  # the columns to try first, if not the most correlated
        self._following = threading.Lock()  # so that folds wait for a guide that is under way

    def guided_by(self, other: Path) -> Path:
        if self.problem.is_wide and isinstance(other, Lasso) and other.problem.is_wide:
            other.breakpoints()
            self._likely = other._whole.working.columns
        return self

    def _follow(self, working: WorkingSet, lowest: float) -> _Breakpoints:
        # One spare place lets a term come in just before the one it replaces goes.
        size = len(working.columns)
        room = min(size, self.problem.summary.count + 1)
        # NumPy asks for huge pages, which the kernel's strides through these need.
        space = aligned(size, room), np.empty((room + room // 2 + 8, size + 1))
        breakpoints, found = run(homotopy, working.gram, lowest / 2, room, *space, stop_flag())
        return _Breakpoints(working, breakpoints[:found])

    @property
    def _lowest(self) -> float:
        """The λ where the breakpoints end: for a huge and wide design, the last cost minutes."""
        is_huge = self.problem.is_wide and self.problem.summary.count > _MAX_ROWS_FOR_ALL
        return float(self.grid()[-1]) if is_huge else 0.0

    @cached_property
    def _whole(self) -> _Breakpoints:
        """The breakpoints down to least squares, or to the last that can be certified."""

        def every_breakpoint(working: WorkingSet) -> tuple[Floats, Floats]:
            breakpoints = self._follow(working, self._lowest)
            return breakpoints.lambdas, breakpoints.rows[:, :-1]

        working, lambdas, values = self.screen.widen(self.screen.working_set(), every_breakpoint)
        optimal = self.optimal(working, lambdas, values)
        end = len(optimal) if optimal.all() else max(1, int(optimal.argmin()))
        return _Breakpoints(working, np.column_stack([values[:end], lambdas[:end] / 2]))

    def breakpoints(self) -> Floats:
        with self._following:
            lambdas = self._whole.lambdas
        distinct = np.append(True, lambdas[1:] < lambdas[:-1] * (1 - 1e-12))  # ties enter together
        breakpoints: Floats = lambdas[distinct & (lambdas > self._lowest)]
        return breakpoints

    def trace(self, grid: Floats) -> Solutions:
        # Straight pieces bend on a logarithmic axis, so the grid fills in between the breakpoints.
        breakpoints = self._whole
        lowest = min(grid[-1], max(self.breakpoints().min(initial=np.inf), grid[0] * 1e-9)) / 10
        tail = np.geomspace(grid[-1], lowest, 40)
        lambdas = np.unique(np.concatenate([breakpoints.lambdas, grid, tail]))[::-1]
        lambdas = lambdas[lambdas >= max(lowest, min(breakpoints.lambdas[-1], grid[-1]))]
        if lambdas[-1] < breakpoints.lambdas[-1]:
            return self.solve(lambdas)
        certified = np.ones(len(lambdas), bool)
        return Solutions(lambdas, breakpoints.working.columns, breakpoints.at(lambdas), certified)

    def _certified(
        self, found: _Breakpoints, lambdas: Floats, is_trusted: bool = False
    ) -> tuple[Floats, Bools]:
        """The solutions between these breakpoints, repaired if need be, and which are optimal."""
        working, values = found.working, found.at(lambdas)
        optimal = self.optimal(working, lambdas, values)
        for row in (~optimal).nonzero()[0]:
            # From the solution above it: a path that has gone wrong is no place to start.
            one = slice(row, row + 1)
            start = values[row - 1] if row else values[0] if is_trusted else None
            values[one] = self.descend(working, lambdas[one], start)
            optimal[one] = self.optimal(working, lambdas[one], values[one])
        return values, optimal

    def solve(self, lambdas: Floats) -> Solutions:
        whole: _Breakpoints | None = self.__dict__.get("_whole")
        optimal = np.ones(len(lambdas), bool)

        def solve_on(working: WorkingSet) -> tuple[Floats, Floats]:
            is_known = whole is not None and whole.working is working
            found = self._whole if is_known else self._follow(working, float(lambdas[-1]))
            values, optimal[:] = self._certified(found, lambdas, is_known)
            return lambdas, values

        if whole is not None and lambdas[-1] >= whole.lambdas[-1]:  # screened already
            working, values = whole.working, solve_on(whole.working)[1]
        else:
            start = self.screen.working_set(self._likely) if whole is None else whole.working
            working, _, values = self.screen.widen(start, solve_on)
        return Solutions(lambdas, working.columns, values, optimal)


class LassoStack(Lasso):
    """For a problem made of a `Stack`. Its solutions have one more axis in front."""

    def solve(self, lambdas: Floats) -> Solutions:
        columns, lowest = np.arange(self.problem.width), float(lambdas[-1])
        found = (self._follow(WorkingSet(columns, gram), lowest) for gram in self.problem.gram)
        values, optimal = zip(*(self._certified(own, lambdas) for own in found), strict=True)
        return Solutions(lambdas, columns, np.array(values), np.array(optimal))
