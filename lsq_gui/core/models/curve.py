"""Curve: least squares on a formula whose parameters need not enter linearly.

Its design is the `Tangent` at the fitted parameters, so this model has nothing left to solve.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from lsq_gui.core.arrays import Bools, Floats
from lsq_gui.core.curves import profile, robust
from lsq_gui.core.curves.problem import CurveProblem, Minima
from lsq_gui.core.curves.tangent import Tangent
from lsq_gui.core.design import Coefficients, DesignRows
from lsq_gui.core.families.family import NORMAL, Family
from lsq_gui.core.families.robust import Bisquare
from lsq_gui.core.models.estimator import FittedModel, SpreadRequest
from lsq_gui.core.models.least_squares import LEAST_SQUARES
from lsq_gui.core.solvers.least_squares import LeastSquares
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.core.uncertainty.spread import Covariance, Spread, functions, t_quantile

_ROBUST_DF_SHARE = 0.25  # of the spare rows, as for a linear fit


def _on_the_slopes(problem: Problem) -> LeastSquares:
    return LeastSquares(problem.rescaled(np.append(0.0, np.ones(problem.width - 1))))


class CurveModel(FittedModel):
    """`found` is the minimum of `final`, which under a robust `scale` has the robust weights."""

    path: LeastSquares

    def __init__(
        self,
        path: LeastSquares,
        source: DesignRows,
        final: CurveProblem,
        found: Minima,
        scale: float | None,
    ) -> None:
        tangent = source.design.blocks[0]
        assert isinstance(tangent, Tangent)
        self.tangent, self.final, self.found, self.scale = tangent, final, found, scale
        self.path, self.source, self.lam, self.exact = path, source, 0.0, None
        self.solution = path.solve(np.zeros(1))
        self.coefficients = Coefficients(np.zeros(1, np.intp), np.ones((1, 1)), np.zeros(1))
        self.parameters = self.coefficients.dense(source.width)[0]
        self.slopes, self.loss = self.parameters[1:], float(found.losses[0])
        if scale is not None:
            rows = tangent.problem
            self.loss = float(np.abs(rows.target - rows.heights(found.points)[0]) @ rows.weights)
        self._ends: dict[float, Floats] = {}

    def family_for(self, weights: Floats | None) -> Family:
        if self.scale is None:
            return NORMAL
        return Bisquare(self.scale if weights is None else self.scale / np.sqrt(weights))

    @property
    def facts(self) -> dict[str, float]:
        return {} if self.scale is None else {"scale": self.scale}

    @property
    def in_use(self) -> Bools:
        return np.arange(self.source.width) > 0

    @cached_property
    def smoother(self) -> tuple[LeastSquares, float]:
        return self.path, 0.0

    @cached_property
    def classic(self) -> Covariance | None:
        """For independent and equally noisy rows, if there are any to spare."""
        if (spare := self.source.count - round(self.df)) <= 0:
            return None
        if self.scale is None:
            return Covariance(self.path, math.sqrt(self.loss / spare), spare)
        sigma = robust.deviation(self.tangent.problem, self.tangent.point, self.scale)
        return Covariance(self.path, sigma, max(_ROBUST_DF_SHARE * spare, 1.0))

    @cached_property
    def errors(self) -> Floats:
        """The classic standard error of each value: 0 if it is held, and NaN if it is open."""
        if self.classic is None:
            return np.full(len(self.tangent.point), np.nan)
        matrix = self.source.design.reported.matrix()[1:, 1:].T
        return self.classic.deviations(functions(self.path, matrix, np.zeros(matrix.shape[1])))

    def rise(self, level: float) -> float:
        """How far the loss is above its minimum at the ends of an interval."""
        cover = self.classic
        return (
            float((t_quantile((1 + level) / 2, cover.noise_df) * cover.sigma) ** 2)
            if cover
            else 0.0
        )

    def span(self, place: int) -> tuple[float, float]:
        """Values around a fitted one: far enough to pass its interval, and to move the curve."""
        problem, value = self.final, float(self.tangent.point[place])
        products = self.found.products[0]
        visible = (
            0.4
            * problem.target.std()
            * math.sqrt(problem.weights.sum() / max(products[place, place], 1e-300))
        )
        half = min(np.fmax(4 * self.errors[place], visible), 1e6 * (abs(value) or 1.0)) or 1.0
        low, high = value - half, value + half
        if problem.is_positive[place] and value > 0:
            low, high = value * np.exp(np.array([-1, 1]) * min(half / value, 3.0))
        least, most = problem.limits[:, place] if problem.free[place] else (-np.inf, np.inf)
        return float(max(low, least)), float(min(high, most))

    @property
    def is_profiled(self) -> bool:
        """Whether that is quick. With more rows, the tangent's intervals are much the same."""
        width, count = len(self.tangent.point), self.source.count
        return profile.work_for_a_row(2 * width, width) * count <= profile.MAX_WORK and (
            count <= 20_000
        )

    def ends(self, level: float) -> Floats:
        """The lows and highs of the values' intervals; NaN on a side that the data leave open."""
        if level not in self._ends:
            point, cover, rise = self.tangent.point, self.classic, self.rise(level)
            halves = self.errors * math.sqrt(rise) / cover.sigma if cover and rise else self.errors
            ends = point + np.outer([-1, 1], halves)
            if self.is_profiled and rise > 1e-24 * self.final.size:
                # A value that has no error may still be bounded on one side.
                guesses = np.where(np.isnan(halves), 0.7 * np.abs(point), halves)
                ends = profile.crossings(self.final, point, self.found.losses[0], rise, guesses)
            self._ends[level] = ends
        return self._ends[level]


def _spread(model: FittedModel, asked: SpreadRequest) -> Spread | None:
    assert isinstance(model, CurveModel)
    assert LEAST_SQUARES.spread
    is_classic = asked.se == "classic" or model.scale is not None
    return model.classic if is_classic else LEAST_SQUARES.spread(model, asked)


CURVE = replace(
    LEAST_SQUARES,
    name="curve",
    title="Curve",
    short_title="",
    summary="A known shape or your own formula, such as a decay or a dose and its response.",
    path=_on_the_slopes,
    script=None,
    spread=_spread,
    is_linear=False,
    is_separable=False,
    has_formula=True,
)
