"""Standard errors, tests and intervals, each by the method that is honest for its model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lsq_gui.analysis.inference.series import dependence_in_time
from lsq_gui.analysis.pipeline.analysis import Analysis, path_for
from lsq_gui.analysis.pipeline.fit import Fit
from lsq_gui.core.arrays import Bools, Floats
from lsq_gui.core.design import made_unique
from lsq_gui.core.solvers.ridge import Ridge
from lsq_gui.core.uncertainty import bayes
from lsq_gui.core.uncertainty import spread as uncertainty
from lsq_gui.core.uncertainty.sandwich import sandwich
from lsq_gui.core.uncertainty.spread import Covariance, Functions, Posterior, Spread, t_quantile
from lsq_gui.core.validation import resampling
from lsq_gui.messages import InputError, Message, listed

WHY_NO_P_VALUES = (
    "No p-values: the same data chose these terms and shrank their weights, so the usual tests "
    "would overstate the evidence."
)


@dataclass(frozen=True)
class CoefficientTests:
    """For `design.reported.names`; NaN where a weight cannot be estimated."""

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
    df: float
    p: float


def covariance(fit: Fit) -> Covariance | None:
    """For least squares with rows to spare. Robust kinds read the rows once."""
    analysis, spec = fit.analysis, fit.spec
    spare = 0 if spec.penalised else fit.count - analysis.rank
    if spare <= 0:
        return None
    classic = Covariance(analysis.least_squares, math.sqrt(fit.squared_error / spare), spare)
    if spec.se == "classic" or not analysis.rank:
        return classic

    def robust() -> Covariance:
        clusters = None
        if spec.clusters is not None:
            codes = fit.dataset.columns.levels(spec.clusters)[1][fit.dataset.training.positions]
            clusters = np.unique(codes, return_inverse=True)[1]
            if not clusters.any():
                raise InputError(
                    f"{spec.clusters} has one value only. Clustering needs two or more."
                )
        return sandwich(analysis.source, classic, fit.weights, clusters)

    return analysis.memo(("covariance", spec.clusters), robust)


def _is_posterior(fit: Fit) -> bool:
    """Whether the intervals are those of a prior that the user has set."""
    return fit.spec.penalised and not fit.spec.sparse and not isinstance(fit.spec.lam, str)


def band_name(fit: Fit) -> str:
    return "posterior" if _is_posterior(fit) else "confidence"


def _assumes_too_much(fit: Fit) -> bool:
    """Whether tests and intervals for the mean take rows for independent that plainly are not."""
    return not (fit.spec.clusters or _is_posterior(fit)) and dependence_in_time(fit) is not None


def _df(fit: Fit, cover: Covariance, of: Functions) -> Floats | float:
    return np.nan if _assumes_too_much(fit) else cover.df(of, exact=True)


def reported_functions(fit: Fit, path: Ridge) -> Functions:
    """Each reported coefficient, as a function of the weights."""

    def build() -> Functions:
        matrix = fit.design.reported.matrix().T
        return uncertainty.functions(path, matrix[1:], matrix[0])

    return fit.analysis.memo(("reported", path), build)


def coefficient_errors(fit: Fit) -> Floats:
    """NaN where there is none."""
    report, cover = fit.design.reported, covariance(fit)
    if cover is None or fit.analysis.problem.is_wide:
        return np.full(len(report.names), np.nan)

    errors = cover.deviations(reported_functions(fit, cover.path))
    if fit.spec.intercept == "none" and not fit.coefficients[0]:
        errors[0] = np.nan
    return errors


def coefficient_tests(fit: Fit) -> CoefficientTests | None:
    return fit.memo("tests", lambda: _coefficient_tests(fit))


def _coefficient_tests(fit: Fit) -> CoefficientTests | None:
    from scipy import special

    if (cover := covariance(fit)) is None:
        return None
    errors, values = coefficient_errors(fit), fit.coefficients
    df: Floats | float = np.nan
    if not np.isnan(errors).all():
        df = _df(fit, cover, reported_functions(fit, cover.path))
    t = np.divide(values, errors, out=np.full_like(values, np.nan), where=errors > 0)
    reach = t_quantile((1 + fit.spec.level) / 2, df) * errors
    p = np.asarray(2 * special.stdtr(df, -np.abs(t)), np.float64)
    return CoefficientTests(errors, t, p, values - reach, values + reach)


def standardised_reach(fit: Fit) -> Floats:
    """Half the width of each standardised weight's interval; NaN where there is none."""
    cover, width = covariance(fit), fit.design.width
    if cover is None or fit.analysis.problem.is_wide:
        return np.full(width, np.nan)
    to_readable = fit.design.readable.weights(np.eye(width))
    of = uncertainty.functions(cover.path, to_readable, np.zeros(width))
    multiple = t_quantile((1 + fit.spec.level) / 2, _df(fit, cover, of))
    return cover.deviations(of) * fit.analysis.readable_spreads * multiple


def f_tests(fit: Fit) -> list[FTest]:
    """The model against its intercept alone, then each feature's terms together, given the rest."""
    return fit.memo("f tests", lambda: _f_tests(fit))


def _f_tests(fit: Fit) -> list[FTest]:
    from scipy import special

    cover, analysis = covariance(fit), fit.analysis
    if cover is None or analysis.problem.is_wide:
        return []
    groups: dict[str, list[int]] = {}
    for column, owner in enumerate(fit.design.owners):
        if owner and analysis.problem.varies[column]:
            groups.setdefault(owner, []).append(column)

    def wald(columns: list[int]) -> tuple[float, float]:
        picks = np.zeros((fit.design.width, len(columns)))
        picks[columns, np.arange(len(columns))] = 1
        picked = uncertainty.functions(cover.path, picks, np.zeros(len(columns)))
        return cover.joint_test(picked, fit.dense[1:][columns])

    def test(name: str, terms: int, statistic: float, df: float) -> FTest:
        p = np.nan if _assumes_too_much(fit) else float(special.fdtrc(terms, df, statistic))
        return FTest(name, statistic, terms, df, p)

    terms = analysis.rank - (fit.spec.intercept != "none")
    if fit.spec.se == "classic" and terms and fit.squared_error:  # holds at any rank
        explained = max(analysis.total_squares - fit.squared_error, 0.0)
        whole = explained / terms / cover.sigma**2, cover.noise_df
    else:
        whole = wald([column for columns in groups.values() for column in columns])
    names = made_unique(["(model)", *groups])
    by_feature = zip(names[1:], groups.values(), strict=True)
    return [test(names[0], terms, *whole), *(test(n, len(c), *wald(c)) for n, c in by_feature)]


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
    return math.sqrt(fit.squared_error / max(fit.count - fit.df, 1))


def decomposed(fit: Fit) -> Ridge:
    """The decomposition that a least-squares or ridge fit came from."""
    return fit.analysis.ridge if fit.lam else fit.analysis.least_squares


def posterior(fit: Fit) -> Posterior:
    """At the fit's own λ."""
    path = decomposed(fit)
    df = bayes.slack(path, fit.lam)[1] if fit.spec.sigma is None else math.inf
    return Posterior(path, fit.memo("noise", lambda: noise(fit)), df, fit.lam)


def spread(fit: Fit) -> Spread | None:
    """For least squares and ridge, if there are rows enough to tell."""
    if not fit.spec.penalised:
        return covariance(fit)
    found: Spread = fit.memo(
        "spread",
        lambda: (
            posterior(fit)
            if _is_posterior(fit)
            else bayes.posterior_over_lambda(fit.analysis.ridge, fit.lam, fit.spec.sigma)
        ),
    )
    return found if found.noise_df > 0 else None


def interval_reach(
    fit: Fit, at: Functions, weights: Floats | float = 1.0
) -> tuple[Floats, Floats] | None:
    """Half-widths for the mean and for a new row, for least squares and ridge; NaN if withheld."""
    if (found := spread(fit)) is None:
        return None
    mean, new = found.half_widths(at, fit.spec.level, weights)
    return np.full_like(mean, np.nan) if _assumes_too_much(fit) else mean, new


def is_unique(fit: Fit) -> bool:
    """Whether the data, with the penalty if there is one, settle the prediction for any row."""
    return bool(fit.lam) or fit.analysis.least_squares.spectrum.rank == fit.design.width


def determined(fit: Fit, columns: Floats) -> Bools:
    """For rows given as design columns: whether all the best fits agree on the prediction."""
    if is_unique(fit):
        return np.ones(columns.shape[1], bool)
    return uncertainty.functions(fit.analysis.least_squares, columns).estimable


def caveats(fit: Fit) -> list[Message]:
    """Why a test or an interval is withheld, or what an interval means where that is unusual."""
    spec = fit.spec
    if spec.sparse:
        return [Message("no_p_values", WHY_NO_P_VALUES)]
    if _is_posterior(fit):
        text = (
            "The intervals are posterior: they hold if the prior that this λ stands for is right."
        )
        return [Message("posterior", text)]
    if _assumes_too_much(fit):
        text = (
            f"No p-values or intervals for the mean: neighbouring residuals are alike (correlation "
            f"{dependence_in_time(fit):.2f}), so the standard errors are too small. Add the last "
            f"{spec.target} as a feature with LAG, or cluster by long periods."
        )
        return [Message("not_independent", text)]
    if spec.penalised or spec.se == "classic" or not (tests := coefficient_tests(fit)):
        return []
    classic = coefficient_errors(Fit(fit.analysis, replace(spec, se="classic")))
    lacking = np.flatnonzero(np.isnan(tests.errors) & ~np.isnan(classic))
    unit, found = "cluster" if spec.clusters else "row", []
    if names := [fit.design.reported.names[term] for term in lacking]:
        text = (
            f"No standard error for {listed(names, 3)}: it rests on a {unit} that the fit matches "
            "whatever its target is, so no residual shows its noise."
        )
        found.append(Message("no_robust_error", text))
    if names := [test.name for test in f_tests(fit) if math.isnan(test.df)]:
        text = f"No F test for {listed(names, 3)}: too few {unit}s tell how its terms vary."
        found.append(Message("no_robust_test", text))
    return found


def selection(analysis: Analysis) -> Iterator[tuple[Floats, Floats]]:
    """Falling λ values, and at each how often each column's feature is selected; ever better.

    The last λ is the least at which noise is kept out. A smaller one would select it as often.
    """
    assert analysis.curve is not None
    model = replace(analysis.spec.solver, relaxed=False, adaptive=False)
    places: dict[str, int] = {}
    owners = np.array([places.setdefault(owner, len(places)) for owner in analysis.design.owners])
    problem, sigma = analysis.problem, math.sqrt(analysis.curve.error.min())
    threshold = resampling.noise_correlation(problem, owners[problem.columns], sigma)
    share = model.l1_ratio if model.name == "elastic-net" else 1.0
    least = max(2 * threshold / share, float(analysis.grid[-1]))
    lambdas = np.append(analysis.grid[analysis.grid > least], least)
    solver = partial(path_for, model, analysis.scaling)
    steps = resampling.selection_shares(
        analysis.source, solver, owners, lambdas, analysis.spec.seed
    )
    return ((lambdas, shares[:, owners]) for shares in steps)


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
