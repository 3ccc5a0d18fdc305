"""What lasso and elastic net share: their grid and their optimality check.

(1/n) Σ vᵢ (yᵢ − b − φᵢᵀw)² + λ(ρ‖w‖₁ + (1 − ρ)‖w‖₂²/s) is twice the kernels' objective, with
α = λρ/2 and μ = λ(1 − ρ)/s.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from lsq_gui.core.arrays import Bools, Floats, Ints, along_path
from lsq_gui.core.kernels import active_set
from lsq_gui.core.kernels.compilation import kernel_for
from lsq_gui.core.solvers.path import GRID_SIZE, Path, Solutions
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.core.solvers.screening import Screening, WorkingSet
from lsq_gui.progress import checkpoint, current

TOLERANCE = 1e-7  # of λ
GRID_FLOOR = 1e-5  # of λ_max; below it, the optimality check allows for rounding
_STEPS = np.linspace(0, 1, GRID_SIZE)


def run(kernel: Callable[..., Any], first: Floats, *arguments: object) -> Any:
    """Call a kernel. `first` has a column for each term, and perhaps one for the target."""
    result = kernel_for(kernel, first.shape[1] - 1)(np.ascontiguousarray(first), *arguments)
    checkpoint()
    return result


def stop_flag() -> Ints:
    return np.frombuffer(current().stop_flag, np.uint8)


class SparsePath(Path):
    def __init__(self, problem: Problem, l1_ratio: float = 1.0) -> None:
        super().__init__(problem)
        self.l1_ratio = l1_ratio
        self.shares = l1_ratio, (1 - l1_ratio) / problem.target_scale if l1_ratio < 1 else 0.0

    @cached_property
    def lambda_max(self) -> float:
        """The least λ that leaves the model empty."""
        return 2 * float(np.abs(self.problem.correlations).max(initial=0)) / self.l1_ratio

    def grid(self) -> Floats:
        ratio = 100.0 if self.problem.width > self.problem.summary.count else 1000.0
        return (self.lambda_max or 1.0) / ratio**_STEPS

    def extended(self, grid: Floats) -> Floats:
        """One more decade of λ values, at the grid's own spacing."""
        ratio = grid[-1] / grid[-2]
        more: Floats = grid[-1] * ratio ** np.arange(1, round(-1 / np.log10(ratio)) + 1)
        return more[: np.count_nonzero(more >= grid[0] * GRID_FLOOR * (1 - 1e-9))]

    def optimal(self, working: WorkingSet, lambdas: Floats, values: Floats) -> Bools:
        """Whether each row of `values` meets the optimality (KKT) conditions at its λ."""
        gram = working.gram
        products = along_path(values, gram[:-1])
        breaches, alpha_share = np.empty(len(lambdas)), self.l1_ratio / 2
        run(
            active_set.breaches,
            gram,
            products,
            values,
            lambdas,
            alpha_share,
            self.shares[1],
            breaches,
        )
        allowed = TOLERANCE * alpha_share * lambdas
        optimal: Bools = breaches <= allowed
        if np.count_nonzero(optimal) < len(optimal):
            lengths = np.sqrt(gram.diagonal())
            added = (lengths[-1] + np.abs(values) @ lengths[:-1]) * lengths[:-1].max()
            is_rounding = breaches <= allowed + 50 * active_set.ROUNDING * added
            largest = np.abs(gram[-1, :-1]).max() / alpha_share
            optimal |= is_rounding & (lambdas < largest * GRID_FLOOR)
        return optimal

    @cached_property
    def costs(self) -> Floats:
        """For each column of Z at λ = 1: α for a positive and for a negative coefficient, and μ."""
        alpha, ridge = self.shares[0] / 2, self.shares[1]
        return np.array([[alpha], [alpha], [ridge]]).repeat(self.problem.width, axis=1)

    def descend(self, working: WorkingSet, lambdas: Floats, start: Floats | None = None) -> Floats:
        values, costs = np.zeros((len(lambdas), len(working.columns))), self.costs
        values[0] = 0 if start is None else start
        own = costs.take(working.columns, axis=1)
        run(active_set.active_set, working.gram, lambdas, own, values, stop_flag())
        return values

    @cached_property
    def screen(self) -> Screening:
        return Screening(self.problem, self.costs[:2])

    def df(self, solutions: Solutions) -> Floats:
        """tr(G(G + μI)⁻¹) over the active terms, which for the lasso is their number."""
        counts = self.rank(solutions)
        if self.shares[1]:
            gram = self.screen.working_set(solutions.columns).gram
            for row, lam in enumerate(solutions.lambdas):
                checkpoint()
                active = np.flatnonzero(solutions.values[row])
                inner = gram[np.ix_(active, active)]
                ridges = self.costs[2, solutions.columns[active]]
                counts[row] = np.linalg.solve(inner + np.diag(lam * ridges), inner).trace()
        return counts

    def rank(self, solutions: Solutions) -> Floats:
        """The dimensions that each solution's terms span, which a refit has as its df."""
        return np.asarray(np.count_nonzero(solutions.values, axis=1), np.float64)

    def refitted(self, solutions: Solutions) -> Solutions:
        """The terms that each solution uses, fitted again with no penalty."""
        gram = self.screen.working_set(solutions.columns).gram
        values, chosen = np.zeros_like(solutions.values), solutions.values != 0
        for row, active in enumerate(map(np.flatnonzero, chosen)):
            checkpoint()
            if row and (chosen[row] == chosen[row - 1]).all():
                values[row] = values[row - 1]
            else:
                values[row, active] = self.refit(gram, active, solutions.columns[active])
        return replace(solutions, values=values)

    def refit(self, gram: Floats, active: Ints, columns: Ints) -> Floats:
        """Least squares on the `active` rows of a working set's `gram`: these `columns` of Z."""
        inner = gram[np.ix_(active, active)]
        inner[np.diag_indices_from(inner)] *= 1 + active_set.ROUNDING  # near copies stay solvable
        return np.asarray(np.linalg.solve(inner, gram[-1, active]), np.float64)
