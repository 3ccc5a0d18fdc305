"""With far more columns than rows: solve on a few of them, and check the rest against the rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsq_gui.core.arrays import Floats, Ints, squared_norms
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.core.summaries.wide_root import extremes_of
from lsq_gui.messages import InputError

_MAX_WORKING_COLUMNS = 8000
_MAX_PRUNINGS = 20
_SLACK = 1e-8  # of |gⱼ|/α, within the optimality check's tolerance
_FLOOR = 10**-7.5  # of the largest α; below it, |gⱼ|/α would be mostly rounding
_MAX_UNSURE = 0.05  # of the columns; with more, another rough look is quicker than an exact one
_CLOSE = 0.88  # columns this near to entering belong in the set too, which saves rounds


@dataclass(frozen=True)
class WorkingSet:
    """Some columns of Z, with the cross-products of those and the target."""

    columns: Ints
    gram: Floats


class Screening:
    """Chooses the columns to solve on. For a problem that is not wide, that is all of them."""

    def __init__(self, problem: Problem, alphas: Floats) -> None:
        """`alphas` has two rows: each column's α at λ = 1 for a positive and a negative sign."""
        self._problem, self._alphas = problem, alphas
        self._intake = min(3 * problem.summary.count // 2, 1500)  # columns that join in one round

    def working_set(self, columns: Ints | None = None) -> WorkingSet:
        problem = self._problem
        if not problem.is_wide:
            return WorkingSet(np.arange(problem.width), problem.gram)
        if columns is None:
            most = self._intake if self._alphas[0].any() else problem.width
            columns = np.sort(_largest(np.abs(problem.correlations), most))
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
            if len(working.columns) == self._problem.width:
                return working, lambdas, values
            pull = self._pull(working.columns, lambdas, values)
            inside, pull[working.columns] = pull[working.columns], -np.inf
            if not pull.max() > 1 + _SLACK:
                return working, lambdas, values
            wanted = min(int((pull > _CLOSE).sum()), self._intake)
            staying = working.columns
            # Idle columns make room, but only so often, or two sets could take turns for ever.
            if prunings < _MAX_PRUNINGS:
                staying, prunings = staying[values.any(axis=0) | (inside > _CLOSE)], prunings + 1
            working = self.working_set(np.union1d(staying, _largest(pull, wanted)))

    @cached_property
    def _least_lambda(self) -> float:
        return _FLOOR * float(np.abs(self._problem.correlations).max() / self._alphas[0].max())

    @cached_property
    def _per_alpha(self) -> Floats:
        """What turns a product with a column of the unscaled root into gⱼ/α, for each sign."""
        return np.asarray(self._problem.root_factors[:-1] / self._alphas.clip(1e-100))

    @cached_property
    def _lengths(self) -> Floats:
        """The most that a dual of length 1 can pull on each column."""
        problem = self._problem
        squares = problem.variances[problem.columns] * problem.summary.weight
        return np.asarray(np.sqrt(squares) * self._per_alpha.max(axis=0))

    def _pull(self, columns: Ints, lambdas: Floats, values: Floats) -> Floats:
        """Each column's largest |gⱼ|/α over the given fits, which use `columns`.

        It is exact as far as needed to tell whether any other column's exceeds 1.
        """
        used, root, per_alpha = values.any(axis=0), self._problem.wide_root, self._per_alpha
        scaled = self._scaled(np.append(columns[used], -1))
        lambdas = lambdas.clip(self._least_lambda)
        duals = (scaled[-1] - values[:, used] @ scaled[:-1]) / np.where(lambdas, lambdas, 1)[
            :, None
        ]
        # The duals lie near the straight lines between a few of them, on which the pull is convex.
        for count in dict.fromkeys(min(few, len(duals)) for few in (12, 48, len(duals))):
            corners = np.linspace(0, len(duals) - 1, count).round().astype(np.intp)
            extremes, error = root.extreme_products(duals[corners])
            pull, doubt = (extremes[:, :-1] * per_alpha).max(axis=0), error[:-1] * per_alpha.max(0)
            doubt[columns] = np.nan  # the solver has seen to those
            if (pull - doubt > 1 + _SLACK).any():
                return np.asarray(pull)
            doubt += _distance_from_chords(duals, corners) * self._lengths
            if len(unsure := np.flatnonzero(pull + doubt > 1)) < _MAX_UNSURE * len(pull):
                break
        products = duals @ root.columns(unsure).T
        pull[unsure] = (extremes_of(products) * per_alpha[:, unsure]).max(axis=0)
        return np.asarray(pull)


def _distance_from_chords(points: Floats, corners: Ints) -> float:
    """How far the points are at most from the straight pieces between those at the `corners`."""
    after = np.searchsorted(corners, np.arange(len(points)))
    starts = points[corners[after - 1]]
    offsets, chords = points - starts, points[corners[after]] - starts
    shares = np.vecdot(offsets, chords) / squared_norms(chords).clip(1e-300)
    return float(np.sqrt(squared_norms(offsets - shares.clip(0, 1)[:, None] * chords).max()))


def _largest(values: Floats, count: int) -> Ints:
    return np.argpartition(-values, min(count, len(values)) - 1)[:count]
