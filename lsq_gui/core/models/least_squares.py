"""Least squares, with classic, robust or clustered tests."""

import math

from lsq_gui.core.models.estimator import Estimator, FittedModel, Script, SpreadRequest
from lsq_gui.core.solvers.least_squares import LeastSquares
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.core.uncertainty.sandwich import sandwich
from lsq_gui.core.uncertainty.spread import Covariance


def _covariance(model: FittedModel, asked: SpreadRequest) -> Covariance | None:
    """None unless there are rows to spare. The robust kinds read the rows once."""
    if (spare := model.source.count - round(model.df)) <= 0:
        return None
    classic = Covariance(model.smoother[0], math.sqrt(model.loss / spare), spare)
    if asked.se == "classic" or not model.df:
        return classic
    return sandwich(model.source, classic, model.coefficients, asked.clusters())


_SHORTEST = Script(
    """\
# Some terms depend on others, so many coefficients fit equally well. These are the shortest.
along = Z @ span.T
w = t @ along / (along**2).sum(axis=0) @ span
""",
    """\
# Some terms depend on others, so many coefficients fit equally well. These are the shortest.
along <- Z %*% span
w <- drop(span %*% (crossprod(along, t) / colSums(along^2)))
""",
)
_UNIQUE = Script(
    '{% include "least_squares.py.jinja" %}',
    '{% include "least_squares.R.jinja" %}',
    needs=("statsmodels", ""),
    is_scaled=False,
    is_any_basis=True,
)


def _script(problem: Problem, lam: float) -> Script:
    path = LeastSquares(problem)
    return _UNIQUE if path.spectrum.rank == path.problem.width else _SHORTEST


LEAST_SQUARES = Estimator(
    "ols",
    "Least squares",
    "The coefficients with the least squared error, with no penalty.",
    LeastSquares,
    _script,
    spread=_covariance,
    has_tests=True,
    is_linear=True,
    is_separable=True,
    short_title="OLS",
)
