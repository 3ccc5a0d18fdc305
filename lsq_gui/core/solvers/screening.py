"""With far more columns than rows: solve on a few of them, and check the rest against the rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lsq_gui.core.arrays import Floats, Ints, lazy
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.messages import InputError

_MAX_WORKING_COLUMNS = 8000
_MAX_PRUNINGS = 20
_SLACK = 1e-8  # of |gⱼ|/α, within the optimality check's tolerance
_FLOOR = 10**-7.5  # of the largest α; below it, |gⱼ|/α would be mostly rounding
_CLOSE = 0.88  # columns this near to entering belong in the set too, which saves rounds


@dataclass(frozen=True)
class WorkingSet:
    """Some columns of Z, with the cross-products of those and the target."""

    columns: Ints
    gram: Floats


class Screening:
    """Chooses the columns to solve on. For a problem that is not wide, that is all of them."""

    def __init__(self, problem: Problem, alpha_per_lambda: float) -> None:
        self._problem, self._alpha = problem, alpha_per_lambda
        self._intake = min(3 * problem.summary.count // 2, 1500)  # columns that join in one round

    def working_set(self, columns: Ints | None = None) -> WorkingSet:
        problem = self._problem
        if not problem.is_wide:
            return WorkingSet(np.arange(problem.width), problem.gram)
        if columns is None:
            columns = np.sort(_largest(np.abs(problem.correlations), self._intake))
        if len(columns) > _MAX_WORKING_COLUMNS:
            raise InputError(
                f"More than {_MAX_WORKING_COLUMNS:,} terms compete to enter this model. "
                "Raise the L1 ratio, or use ridge."
            )
        scaled = self._scaled(np.append(columns, -1))
        return WorkingSet(columns, scaled @ scaled.T)

    def _scaled(self, columns: Ints) -> Floats:
        problem = self._problem
        return problem.wide_root.columns(columns) * problem.root_factors[columns, None]

    def widen(
        self, working: WorkingSet, solve: Callable[[WorkingSet], tuple[Floats, Floats]]
    ) -> tuple[WorkingSet, Floats, Floats]:
        """Solve, and add columns, until none outside the set wants to enter.

        `solve` gives λ values and the coefficients at each.
        """
        prunings = 0
        while True:
            lambdas, values = solve(working)
            if not self._problem.is_wide:
                return working, lambdas, values
            # A few λ values usually show what is missing; all are checked before it is over.
            for stride in dict.fromkeys([max(1, len(lambdas) // 8), 1]):
                pull = self._pull(working.columns, lambdas[::-stride], values[::-stride])
                inside, pull[working.columns] = pull[working.columns], -np.inf
                if pull.max() > 1 + _SLACK:
                    break
            else:
                return working, lambdas, values
            wanted = min(int((pull > _CLOSE).sum()), self._intake)
            staying = working.columns
            # Idle columns make room, but only so often, or two sets could take turns for ever.
            if prunings < _MAX_PRUNINGS:
                staying, prunings = staying[values.any(axis=0) | (inside > _CLOSE)], prunings + 1
            working = self.working_set(np.union1d(staying, _largest(pull, wanted)))

    @lazy
    def _least_alpha(self) -> float:
        return _FLOOR * float(np.abs(self._problem.correlations).max())

    def _pull(self, columns: Ints, lambdas: Floats, values: Floats) -> Floats:
        """Each column's largest |gⱼ|/α over the given fits, which use `columns`."""
        used = values.any(axis=0)
        scaled = self._scaled(np.append(columns[used], -1))
        alphas = np.maximum(lambdas * self._alpha, self._least_alpha)
        duals = (scaled[-1] - values[:, used] @ scaled[:-1]) / np.where(alphas, alphas, 1)[:, None]
        factors = self._problem.root_factors[:-1]
        largest, error = self._problem.wide_root.largest_products(duals)
        pull, doubt = largest[:-1] * factors, error[:-1] * factors
        # Whatever single precision leaves in doubt is looked at again.
        doubt[columns] = -np.inf  # the solver has seen to those
        unsure = np.flatnonzero(~(np.abs(pull - 1) > doubt + _SLACK))
        pull[unsure] = np.abs(duals @ self._scaled(unsure).T).max(axis=0)
        return pull


def _largest(values: Floats, count: int) -> Ints:
    return np.argpartition(-values, min(count, len(values)) - 1)[:count]
