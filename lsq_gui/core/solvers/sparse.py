"""What lasso and elastic net share: their grid, their optimality check, and screening.

(1/n) Σ vᵢ (yᵢ − b − φᵢᵀw)² + λ(ρ‖w‖₁ + (1 − ρ)‖w‖₂²/s) is twice the kernels' objective, with
α = λρ/2 and μ = λ(1 − ρ)/s.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsq_gui.core.arrays import Bools, Floats, Ints, lazy
from lsq_gui.core.problem import Problem
from lsq_gui.core.solvers import kernels
from lsq_gui.core.solvers.compilation import kernel_for
from lsq_gui.core.solvers.path import GRID_SIZE, Path, Solutions
from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint, current

TOLERANCE = 1e-7  # of λ
GRID_FLOOR = 1e-5  # of λ_max; below it, the optimality check allows for rounding
_MOST_WORKING_COLUMNS = 8000
_STEPS = np.linspace(0, 1, GRID_SIZE)


@dataclass(frozen=True)
class WorkingSet:
    """Some columns of Z, with the cross-products of those and the target."""

    columns: Ints
    gram: Floats


def run(kernel: Callable[..., Any], gram: Floats, *arguments: object) -> Any:
    stop = np.frombuffer(current().stop_flag, np.uint8)
    result = kernel_for(kernel, len(gram) - 1)(np.ascontiguousarray(gram), *arguments, stop)
    checkpoint()
    return result


class SparsePath(Path):
    def __init__(self, problem: Problem, l1_ratio: float) -> None:
        super().__init__(problem)
        self.l1_ratio = l1_ratio

    @lazy
    def lambda_max(self) -> float:
        """The least λ that leaves the model empty."""
        return 2 * float(np.abs(self.problem.correlations()).max(initial=0)) / self.l1_ratio

    def grid(self) -> Floats:
        ratio = 100.0 if self.problem.width > self.problem.summary.count else 1000.0
        grid: Floats = (self.lambda_max or 1.0) / ratio**_STEPS
        return grid

    def extended(self, grid: Floats) -> Floats:
        """One more decade, at the grid's own spacing."""
        ratio = grid[-1] / grid[-2]
        more: Floats = grid[-1] * ratio ** np.arange(1, round(-1 / np.log10(ratio)) + 1)
        return more[: np.count_nonzero(more >= grid[0] * GRID_FLOOR * (1 - 1e-9))]

    def _penalties(self, lambdas: Floats) -> tuple[Floats, Floats]:
        ridge_share = (1 - self.l1_ratio) / self.problem.target_scale
        return lambdas * (self.l1_ratio / 2), lambdas * ridge_share

    def optimal(self, gram: Floats, lambdas: Floats, values: Floats) -> Bools:
        """The KKT conditions, for each row of `values`."""
        alphas, ridges = self._penalties(lambdas[:, None])
        gradient = gram[-1, :-1] - values @ gram[:-1, :-1]
        if self.l1_ratio < 1:
            gradient -= ridges * values
        signs = np.sign(values)
        excess = np.abs(gradient - alphas * signs) - alphas * (1 + TOLERANCE - np.abs(signs))
        optimal: Bools = excess.max(axis=1, initial=0) <= 0
        if not optimal.all():
            lengths = np.sqrt(gram.diagonal())
            noise = 50 * kernels.ROUNDING * (lengths[-1] + np.abs(values) @ lengths[:-1])
            rounding = (excess <= noise[:, None] * lengths[:-1]).all(axis=1)
            optimal |= rounding & (lambdas < self.lambda_max * GRID_FLOOR)
        return optimal

    def descend(self, gram: Floats, lambdas: Floats, start: Floats | None = None) -> Floats:
        values = np.zeros((len(lambdas), len(gram) - 1))
        if start is not None:
            values[0] = start
        run(kernels.active_set, gram, *self._penalties(lambdas), values)
        return values

    def working_set(self, columns: Ints | None = None) -> WorkingSet:
        problem = self.problem
        if not problem.is_wide:
            return WorkingSet(np.arange(problem.width), problem.gram)
        if columns is None:
            strongest = np.argsort(-np.abs(problem.correlations()))
            columns = np.sort(strongest[: 2 * problem.summary.count])
        if len(columns) > _MOST_WORKING_COLUMNS:
            raise InputError(
                f"More than {_MOST_WORKING_COLUMNS:,} terms compete to enter this model. "
                "Raise the L1 ratio, or use ridge."
            )
        root, factors = problem.unscaled_root()
        chosen = np.append(columns, -1)
        scaled = root.T[chosen] * factors[chosen, None]
        return WorkingSet(columns, scaled @ scaled.T)

    def screened(
        self, working: WorkingSet, solve: Callable[[WorkingSet], tuple[Floats, Floats]]
    ) -> tuple[WorkingSet, Floats, Floats]:
        """Solve on a working set, widening it until no column outside wants to enter.

        `solve` gives λ values and the weights at each.
        """
        while True:
            lambdas, values = solve(working)
            if not self.problem.is_wide:
                return working, lambdas, values
            # A few λ values usually show what is missing; all are checked before it is over.
            for stride in (max(1, len(lambdas) // 12), 1):
                pull = self._pull(working.columns, lambdas[::-stride], values[::-stride])
                if (pull > 1 + TOLERANCE / 10).any():
                    break
            else:
                return working, lambdas, values
            wanted = min(int((pull > 0.8).sum()), 2 * self.problem.summary.count)
            joining = np.argpartition(-pull, wanted - 1)[:wanted]
            working = self.working_set(np.union1d(working.columns, joining))

    def _pull(self, columns: Ints, lambdas: Floats, values: Floats) -> Floats:
        """The largest |gⱼ|/α over the given fits, for each column outside the working set."""
        root, factors = self.problem.unscaled_root()
        alphas = np.maximum(lambdas, self.lambda_max * GRID_FLOOR**1.5) * (self.l1_ratio / 2)
        residuals = root[:, -1] * factors[-1] - (values * factors[columns]) @ root.T[columns]
        products = (residuals / np.where(alphas > 0, alphas, 1.0)[:, None]) @ root
        pull: Floats = (np.abs(products, out=products).max(axis=0) * factors)[:-1]
        pull[columns] = 0
        return pull

    def freedom(self, solutions: Solutions) -> Floats:
        """tr(G(G + μI)⁻¹) over the active terms, which for the lasso is their number."""
        counts: Floats = np.count_nonzero(solutions.values, axis=1).astype(np.float64)
        if self.l1_ratio < 1:
            gram = self.working_set(solutions.columns).gram
            for row, ridge in enumerate(self._penalties(solutions.lambdas)[1]):
                checkpoint()
                active = np.flatnonzero(solutions.values[row])
                eigenvalues = np.linalg.eigvalsh(gram[np.ix_(active, active)]).clip(0)
                counts[row] = (eigenvalues / (eigenvalues + ridge)).sum()
        return counts
