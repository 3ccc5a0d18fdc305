"""Standard errors, tests and intervals, each by the method that is honest for its model."""

import math
from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.analysis import Analysis
from lsq_gui.analysis.fit import Fit
from lsq_gui.core import bayes, uncertainty
from lsq_gui.core.arrays import Floats
from lsq_gui.core.solvers.ridge import Ridge
from lsq_gui.core.uncertainty import Covariance, Functions, Posterior
from lsq_gui.messages import InputError

WHY_NO_P_VALUES = (
    "No p-values: the same data chose these terms and shrank their weights, so the usual tests "
    "would overstate the evidence."
)


@dataclass(frozen=True)
class CoefficientTests:
    """For `design.report.names`; NaN where a weight cannot be estimated."""

    errors: Floats
    t: Floats
    p: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class FTest:
    name: str
    statistic: float
    terms: int
    freedom: int
    p: float


def covariance(fit: Fit) -> Covariance | None:
    """For least squares with rows to spare. Robust kinds read the rows once."""
    analysis, spec = fit.analysis, fit.spec
    spare = 0 if spec.penalised else fit.count - analysis.rank
    if spare <= 0:
        return None
    path = analysis.least_squares
    if spec.se == "classic":
        return Covariance(path, math.sqrt(fit.squared_error / spare), spare)
    column = spec.cluster_column if spec.se == "cluster" else None

    def robust() -> Covariance:
        clusters = None
        if column is not None:
            codes = fit.dataset.columns.levels(column)[1][fit.dataset.training.positions]
            clusters = np.unique(codes, return_inverse=True)[1]
            if not clusters.any():
                raise InputError(f"{column} has one value only. Clustering needs at least two.")
        return uncertainty.sandwich(analysis.source, path, fit.weights, clusters)

    return analysis.memo(("covariance", column), robust)


def critical_value(level: float, freedom: float) -> float:
    from scipy import special

    return float(special.stdtrit(freedom, (1 + level) / 2))


def reported_functions(fit: Fit, path: Ridge) -> Functions:
    """Each reported coefficient, as a function of the weights."""

    def build() -> Functions:
        matrix = fit.design.report.matrix().T
        return uncertainty.functions(path, matrix[1:], matrix[0])

    return fit.analysis.memo(("reported", path), build)


def coefficient_errors(fit: Fit) -> Floats:
    """NaN where there is none."""
    report, cover = fit.design.report, covariance(fit)
    if cover is None or fit.analysis.problem.is_wide:
        return np.full(len(report.names), np.nan)

    errors = cover.deviations(reported_functions(fit, cover.path))
    if fit.spec.intercept == "none" and not fit.coefficients[0]:
        errors[0] = np.nan
    return errors


def coefficient_tests(fit: Fit) -> CoefficientTests | None:
    from scipy import special

    if (cover := covariance(fit)) is None:
        return None
    errors, values = coefficient_errors(fit), fit.coefficients
    t = np.divide(values, errors, out=np.full_like(values, np.nan), where=errors > 0)
    reach = critical_value(fit.spec.level, cover.freedom) * errors
    p = 2 * special.stdtr(cover.freedom, -np.abs(t))
    return CoefficientTests(errors, t, p, values - reach, values + reach)


def standardised_reach(fit: Fit) -> Floats:
    """Half the width of each standardised weight's interval; NaN where there is none."""
    cover, width = covariance(fit), fit.design.width
    if cover is None or fit.analysis.problem.is_wide:
        return np.full(width, np.nan)
    to_readable = fit.design.readable.weights(np.eye(width))
    errors = cover.deviations(uncertainty.functions(cover.path, to_readable, np.zeros(width)))
    return errors * fit.analysis.readable_spreads * critical_value(fit.spec.level, cover.freedom)


def f_tests(fit: Fit) -> list[FTest]:
    """The model against its intercept alone, then each feature's terms together, given the rest."""
    from scipy import special

    cover, analysis = covariance(fit), fit.analysis
    if cover is None or analysis.problem.is_wide:
        return []
    groups: dict[str, list[int]] = {}
    for column, owner in enumerate(fit.design.owners):
        if owner and analysis.problem.varies[column]:
            groups.setdefault(owner, []).append(column)

    def wald(columns: list[int]) -> float:
        picks = np.zeros((fit.design.width, len(columns)))
        picks[columns, np.arange(len(columns))] = 1
        picked = uncertainty.functions(cover.path, picks, np.zeros(len(columns)))
        return cover.wald(picked, fit.dense[1:][columns])

    def test(name: str, statistic: float, terms: int) -> FTest:
        p = float(special.fdtrc(terms, cover.freedom, statistic))
        return FTest(name, statistic, terms, cover.freedom, p)

    terms = analysis.rank - (fit.spec.intercept != "none")
    if fit.spec.se == "classic" and terms and fit.squared_error:  # holds at any rank
        explained = max(analysis.total_squares - fit.squared_error, 0.0)
        whole = explained / terms / (fit.squared_error / cover.freedom)
    else:
        whole = wald([column for columns in groups.values() for column in columns])
    by_feature = [test(name, wald(columns), len(columns)) for name, columns in groups.items()]
    return [test("(model)", whole, terms), *by_feature]


def statistics(fit: Fit) -> dict[str, float | None]:
    """Of a least-squares fit. AIC and BIC count σ among the parameters, as R does."""
    count, rank = fit.count, fit.analysis.rank
    spare = count - rank
    found: dict[str, float | None] = dict.fromkeys(
        ["adjusted_r2", "sigma", "log_likelihood", "aic", "bic"]
    )
    found["sigma_ml"] = math.sqrt(fit.mse)
    if spare > 0:
        found["sigma"] = math.sqrt(fit.squared_error / spare)
        if fit.r2 is not None:
            found["adjusted_r2"] = (
                1 - (1 - fit.r2) * (count - (fit.spec.intercept != "none")) / spare
            )
    if spare > 0 and fit.mse > 0:
        twice = fit.dataset.log_weights - count * (math.log(2 * math.pi * fit.mse) + 1)
        found["log_likelihood"] = twice / 2
        found["aic"] = 2 * (rank + 1) - twice
        found["bic"] = math.log(count) * (rank + 1) - twice
    return found


def noise(fit: Fit) -> float:
    """σ: the user's, if the model is penalised; else √(RSS/(n − df))."""
    if fit.spec.penalised and fit.spec.sigma is not None:
        return fit.spec.sigma
    if fit.lam and not fit.spec.sparse:
        return math.sqrt(fit.squared_error / (bayes.slack(fit.analysis.ridge, fit.lam)[0] or 1))
    return math.sqrt(fit.squared_error / max(fit.count - fit.freedom, 1))


def decomposed(fit: Fit) -> Ridge:
    """The decomposition that a least-squares or ridge fit came from."""
    return fit.analysis.ridge if fit.lam else fit.analysis.least_squares


def posterior(fit: Fit) -> Posterior:
    return Posterior(decomposed(fit), fit.lam, fit.memo("noise", lambda: noise(fit)))


def interval_reach(
    fit: Fit, at: Functions, weights: Floats | float = 1.0
) -> tuple[Floats, Floats] | None:
    """Half-widths for the mean and for a new row, for least squares and ridge."""
    if fit.spec.penalised:
        belief = posterior(fit)
        deviations, sigma = belief.deviations(at), belief.sigma
        freedom = bayes.slack(belief.path, fit.lam)[1]
        if fit.spec.sigma is not None:
            freedom = math.inf
    elif (cover := covariance(fit)) is not None:
        deviations, sigma, freedom = cover.deviations(at), noise(fit), cover.freedom
    else:
        return None
    if freedom <= 0:
        return None
    multiple = critical_value(fit.spec.level, freedom)
    return multiple * deviations, multiple * np.sqrt(deviations**2 + sigma**2 / weights)


def _quantile(sorted_sizes: Floats, level: float) -> Floats | None:
    """The conformal rank, ⌈(m + 1)·level⌉; None if there are too few residuals to reach it."""
    rank = math.ceil((sorted_sizes.shape[1] + 1) * level - 1e-9)
    return sorted_sizes[:, rank - 1].copy() if rank <= sorted_sizes.shape[1] else None


def held_out_reach_on_grid(analysis: Analysis, level: float) -> Floats | None:
    validator = analysis.validator(analysis.spec.solver)
    return None if validator is None else _quantile(validator.residual_sizes(analysis.grid), level)


def held_out_reach(fit: Fit) -> float | None:
    """Half the width of a sparse model's prediction interval. Refits every fold and reads rows."""
    if (validator := fit.validator) is None:
        return None
    reach = _quantile(validator.residual_sizes(np.array([fit.lam])), fit.spec.level)
    return None if reach is None else float(reach[0])
