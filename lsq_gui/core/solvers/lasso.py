"""Lasso: (1/n) Σ vᵢ (yᵢ − b − φᵢᵀw)² + λ‖w‖₁, through the exact knots of its path."""

from dataclasses import dataclass, replace

import numpy as np

from lsq_gui.core.arrays import Floats, lazy
from lsq_gui.core.kernels import paths
from lsq_gui.core.solvers.path import Solutions
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.core.solvers.ridge import Ridge
from lsq_gui.core.solvers.screening import WorkingSet
from lsq_gui.core.solvers.sparse import GRID_FLOOR, SparsePath, run, stop_flag
from lsq_gui.progress import checkpoint

_MAX_ROWS_FOR_ALL_KNOTS = 500


@dataclass(frozen=True)
class _Knots:
    working: WorkingSet
    rows: Floats  # (w, α) at each knot

    @property
    def lambdas(self) -> Floats:
        return 2 * self.rows[:, -1]

    def at(self, lambdas: Floats) -> Floats:
        values = np.empty((len(lambdas), self.rows.shape[1] - 1))
        run(paths.interpolate, self.rows, lambdas / 2, values)
        return values


class Lasso(SparsePath):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem, 1.0)

    def _follow(self, working: WorkingSet, lowest: float) -> _Knots:
        # One spare place lets a term come in just before the one it replaces goes.
        room = min(len(working.columns), self.problem.summary.count + 1)
        # NumPy asks for huge pages, which the kernel's strides through these need.
        size = len(working.columns)
        space = np.empty((size, room)), np.zeros((room + room // 2 + 8, size + 1))
        knots, found = run(paths.homotopy, working.gram, lowest / 2, *space, stop_flag())
        return _Knots(working, knots[:found])

    @property
    def _lowest(self) -> float:
        """Where the knots end. With thousands of rows and far more terms, the last cost minutes."""
        is_huge = self.problem.is_wide and self.problem.summary.count > _MAX_ROWS_FOR_ALL_KNOTS
        return float(self.grid()[-1]) if is_huge else 0.0

    @lazy
    def _whole(self) -> _Knots:
        """Down to least squares, or to the last knot that floating point can certify."""

        def every_knot(working: WorkingSet) -> tuple[Floats, Floats]:
            knots = self._follow(working, self._lowest)
            return knots.lambdas, knots.rows[:, :-1]

        working, lambdas, values = self.screen.widen(self.screen.working_set(), every_knot)
        optimal = self.optimal(working.gram, lambdas, values)
        end = len(optimal) if optimal.all() else max(1, int(optimal.argmin()))
        return _Knots(working, np.column_stack([values[:end], lambdas[:end] / 2]))

    def knots(self) -> Floats:
        lambdas = self._whole.lambdas
        distinct = np.append(True, lambdas[1:] < lambdas[:-1] * (1 - 1e-12))  # ties enter together
        knots: Floats = lambdas[distinct & (lambdas > self._lowest)]
        return knots

    def trace(self, grid: Floats) -> Solutions:
        # Straight pieces bend on a logarithmic axis, so the grid fills in between the knots.
        knots = self._whole
        lowest = min(grid[-1], max(self.knots().min(initial=np.inf), grid[0] * 1e-9)) / 10
        tail = np.geomspace(grid[-1], lowest, 40)
        lambdas = np.unique(np.concatenate([knots.lambdas, grid, tail]))[::-1]
        lambdas = lambdas[lambdas >= max(lowest, min(knots.lambdas[-1], grid[-1]))]
        if lambdas[-1] < knots.lambdas[-1]:
            return self.solve(lambdas)
        certified = np.ones(len(lambdas), bool)
        return Solutions(lambdas, knots.working.columns, knots.at(lambdas), certified)

    def solve(self, lambdas: Floats) -> Solutions:
        whole: _Knots | None = self.__dict__.get("_whole")
        optimal = np.ones(len(lambdas), bool)

        def solve_on(working: WorkingSet) -> tuple[Floats, Floats]:
            is_known = whole is not None and whole.working is working
            knots = self._whole if is_known else self._follow(working, float(lambdas[-1]))
            values = knots.at(lambdas)
            optimal[:] = self.optimal(working.gram, lambdas, values)
            for row in (~optimal).nonzero()[0]:
                # From the solution above it: a path that has gone wrong is no place to start.
                one = slice(row, row + 1)
                start = values[row - 1] if row else values[0] if is_known else None
                values[one] = self.descend(working.gram, lambdas[one], start)
                optimal[one] = self.optimal(working.gram, lambdas[one], values[one])
            return lambdas, values

        if whole is not None and lambdas[-1] >= whole.lambdas[-1]:  # screened already
            working, values = whole.working, solve_on(whole.working)[1]
        else:
            start = self.screen.working_set() if whole is None else whole.working
            working, _, values = self.screen.widen(start, solve_on)
        return Solutions(lambdas, working.columns, values, optimal)


class RelaxedLasso(Lasso):
    """The lasso chooses the terms, and least squares gives them their weights."""

    def solve(self, lambdas: Floats) -> Solutions:
        lasso = super().solve(lambdas)
        gram = self.screen.working_set(lasso.columns).gram
        values = np.zeros_like(lasso.values)
        for row, chosen in enumerate(lasso.values != 0):
            checkpoint()
            if row and (chosen == (lasso.values[row - 1] != 0)).all():
                values[row] = values[row - 1]
                continue
            active = np.flatnonzero(chosen)
            inner = gram[np.ix_(active, active)]
            inner[np.diag_indices_from(inner)] *= 1 + paths.ROUNDING  # near copies stay solvable
            values[row, active] = np.linalg.solve(inner, gram[-1, active])
        return replace(lasso, values=values)

    def trace(self, grid: Floats) -> Solutions:
        knots = self.knots()
        # The weights jump at each knot, so both its sides are drawn, if there are few enough.
        steps = np.outer(knots, [1 + 1e-6, 1 - 1e-6] if len(knots) <= 300 else []).ravel()
        return self.solve(np.unique(np.append(grid, steps[steps > grid[0] * GRID_FLOOR]))[::-1])


def first_stage_lambda(ridge: Ridge) -> float:
    """The adaptive lasso starts from least squares if that is unique, else from ridge by GCV."""
    problem = ridge.problem
    has_spare_rows = problem.summary.count > problem.free_rank + problem.width
    is_unique = has_spare_rows and ridge.spectrum.rank == problem.varies[problem.columns].sum()
    return 0.0 if is_unique else ridge.generalised_cv_lambda()


def adapted(problem: Problem) -> Problem:
    """The adaptive lasso's problem: term j's penalty is divided by |first-stage weight|/s."""
    ridge = Ridge(problem)
    first = ridge.solve(np.array([first_stage_lambda(ridge)]))
    return problem.rescaled(np.abs(first.values[0]) / problem.target_scale)
