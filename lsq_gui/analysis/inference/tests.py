"""Tests of coefficients and of whole features, and the reasons why any are withheld."""

import math
from dataclasses import dataclass, replace

import numpy as np
lazy from scipy import special

from lsq_gui.analysis.inference.intervals import (
    band_name,
    group_deviation,
    ignores_dependence,
    spread_of,
)
from lsq_gui.analysis.inference.series import dependence_in_time
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.pipeline.curves.ranking import small_sample_penalty
from lsq_gui.core.arrays import Floats
from lsq_gui.core.curves.search import regrouped_loss
from lsq_gui.core.models.curve import CurveModel
from lsq_gui.core.uncertainty.spread import (
    Covariance,
    Functions,
    Spread,
    estimable_combinations,
    functions,
    t_quantile,
)
from lsq_gui.messages import Message, listed
from lsq_gui.names import made_unique

_MAX_DISPERSION = 1.5
_ENDLESS = 1e12  # degrees of freedom, for a variance that is known


@dataclass(frozen=True)
class CoefficientTests:
    """For `design.reported.names`; NaN where a coefficient cannot be estimated."""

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
    """The spread of a model that has tests, if there are rows to spare."""
    return found if isinstance(found := spread_of(fit), Covariance) else None


def _df(fit: Fit, cover: Covariance, of: Functions) -> Floats | float:
    return np.nan if ignores_dependence(fit) else cover.df(of, exact=True)


def reported_functions(fit: Fit, spread: Spread) -> Functions:
    """Each reported coefficient, as a function of the design's."""

    def build() -> Functions:
        matrix = fit.design.reported.matrix().T
        return functions(spread.path, matrix[1:], matrix[0])

    return fit.analysis.memo(("reported", spread.path), build)


def coefficient_errors(fit: Fit, se: str | None = None) -> Floats:
    """Standard errors or posterior deviations; NaN where there is none."""
    if (spread := spread_of(fit, se)) is None or fit.analysis.problem.is_wide:
        return np.full(len(fit.coefficients), np.nan)
    errors = spread.deviations(reported_functions(fit, spread))
    if not fit.analysis.scaling.centred and not fit.coefficients[0]:
        errors[0] = np.nan
    if fit.curve:
        errors[1:][fit.curve.errors == 0] = np.nan if fit.model.loss else 0.0  # those that are held
    return errors


def coefficient_tests(fit: Fit) -> CoefficientTests | None:
    return fit.memo("tests", lambda: _coefficient_tests(fit))


def _coefficient_tests(fit: Fit) -> CoefficientTests | None:
    if (cover := covariance(fit)) is None:
        return None
    errors, values = coefficient_errors(fit), fit.coefficients
    df: Floats | float = np.nan
    if not np.isnan(errors).all():
        df = _df(fit, cover, reported_functions(fit, cover))
    t = np.divide(values, errors, out=np.full_like(values, np.nan), where=errors > 0)
    t[[owner == fit.design.groups for owner in fit.design.reported.owners]] = (
        np.nan
    )  # no hypothesis
    half_width = t_quantile((1 + fit.level) / 2, df) * errors
    p = np.asarray(2 * special.stdtr(df, -np.abs(t)), np.float64)
    ends = values + np.outer([-1, 1], half_width)
    if (curve := fit.curve) and not (curve.is_approximate or ignores_dependence(fit)):
        profiled = curve.ends(fit.level)
        is_own = cover is curve.classic and curve.scale is None  # a profile knows no other errors
        ends[:, 1:] = profiled if is_own else ends[:, 1:] + 0 * profiled
    return CoefficientTests(errors, t, p, ends[0], ends[1])


def standardised_half_widths(fit: Fit) -> Floats:
    """Half the width of each standardised coefficient's interval; NaN where there is none."""
    cover, width = covariance(fit), fit.design.width
    if cover is None or fit.analysis.problem.is_wide:
        return np.full(width, np.nan)
    to_readable = fit.design.readable.coefficients(np.eye(width))
    of = functions(cover.path, to_readable, np.zeros(width))
    multiple = t_quantile((1 + fit.level) / 2, _df(fit, cover, of))
    return cover.deviations(of) * fit.analysis.readable_spreads * multiple


def f_tests(fit: Fit) -> list[FTest]:
    """The model against its intercept alone, then each feature's terms together, given the rest."""
    return fit.memo("f tests", lambda: _f_tests(fit))


def _f_tests(fit: Fit) -> list[FTest]:
    cover, analysis = covariance(fit), fit.analysis
    if cover is None or analysis.problem.is_wide:
        return []
    if fit.curve:
        return [] if fit.curve.is_approximate else _between_groups(fit, fit.curve, cover)
    groups = analysis.problem.varying_columns()
    groups.pop(fit.design.groups or "", None)

    crossed = {name for block in fit.design.pairs for name in block.features}

    def wald(columns: list[int], name: str = "") -> tuple[int, float, float]:
        """Of dependent columns, what they add to the rest is tested, as R's drop1 does."""
        picks = np.zeros((fit.design.width, len(columns)))
        picks[columns, np.arange(len(columns))] = 1
        if not (analysis.is_full_rank or fit.design.groups or name in crossed):
            mixtures = estimable_combinations(cover.path, picks)
            picks = picks @ mixtures if mixtures.size else picks
        picked = functions(cover.path, picks, np.zeros(picks.shape[1]))
        return picks.shape[1], *cover.joint_test(picked, fit.model.slopes @ picks)

    def test(name: str, terms: int, statistic: float, df: float) -> FTest:
        found = f_test(name, terms, statistic, df)
        return replace(found, p=np.nan) if ignores_dependence(fit) else found

    terms = analysis.rank - (fit.spec.terms.intercept != "none")
    is_classic = fit.spec.uncertainty.se == "classic" and fit.is_least_squares
    if is_classic and terms and fit.model.loss:
        # This form holds at any rank.
        explained = max(analysis.null_loss - fit.model.loss, 0.0)
        whole = terms, explained / terms / cover.sigma**2, cover.noise_df
    else:
        whole = wald([column for columns in groups.values() for column in columns])
    names = made_unique(["(model)", *groups])
    by_feature = zip(names[1:], groups.items(), strict=True)
    return [test(names[0], *whole), *(test(n, *wald(own, owner)) for n, (owner, own) in by_feature)]


def _between_groups(fit: Fit, curve: CurveModel, cover: Covariance) -> list[FTest]:
    """Whether each parameter differs between the groups, and then whether any that may does."""
    problem, names = curve.final, curve.final.form.names
    places, is_own = problem.places, cover is curve.classic and curve.scale is None
    open_ = [k for k, own in enumerate(places) if problem.free[own].all() and len(own) > 1]
    apart = [k for k in open_ if places[k, 0] != places[k, -1]]
    asked = {names[k]: [k] for k in (open_ if is_own else apart)}
    asked |= {"(any)": apart} if len(apart) > 1 else {}

    def test(name: str, parameters: list[int]) -> FTest:
        terms = len(parameters) * (places.shape[1] - 1)
        if not is_own:
            matrix = fit.design.reported.matrix()[1:, 1:]
            others = places[parameters, 1:].ravel()
            firsts = places[parameters, 0].repeat(places.shape[1] - 1)
            gaps = functions(cover.path, (matrix[others] - matrix[firsts]).T, np.zeros(terms))
            point = curve.tangent.point
            return f_test(name, terms, *cover.joint_test(gaps, point[others] - point[firsts]))
        other = regrouped_loss(problem, curve.tangent.point, parameters)
        spare = cover.noise_df - terms * (other < curve.loss and parameters[0] not in apart)
        return extra_squares(name, terms, (other, curve.loss), spare)

    return [test(name, own) for name, own in asked.items()]


def f_test(name: str, terms: int, statistic: float, df: float) -> FTest:
    return FTest(
        name, statistic, terms, df, float(special.fdtrc(terms, min(df, _ENDLESS), statistic))
    )


def extra_squares(name: str, terms: int, losses: tuple[float, float], spare: float) -> FTest:
    """Of two fits, one of which has more `terms`, and `spare` degrees of freedom left."""
    least = min(losses)
    statistic = (max(losses) - least) / terms / (least / spare) if least and spare > 0 else np.nan
    return f_test(name, terms, statistic, spare)


def statistics(fit: Fit) -> dict[str, float | None]:
    """Of a least-squares fit. AIC and BIC count σ among the parameters, as R does."""
    if fit.design.groups:
        cover = covariance(fit)
        return {"residual_sd": cover.sigma if cover else None, "group_sd": group_deviation(fit)}
    count, rank = fit.count, fit.analysis.rank
    if fit.family.is_reweighted:
        return _of_a_family(fit)
    spare = count - rank
    found: dict[str, float | None] = dict.fromkeys(
        ["adjusted_r2", "sigma", "log_likelihood", "aic", "bic"]
    )
    found["sigma_ml"] = math.sqrt(fit.training_error)
    if spare > 0:
        found["sigma"] = math.sqrt(fit.model.loss / spare)
        if fit.r2 is not None:
            found["adjusted_r2"] = (
                1 - (1 - fit.r2) * (count - (fit.spec.terms.intercept != "none")) / spare
            )
    if spare > 0 and fit.training_error > 0:
        twice = fit.dataset.log_weights - count * (math.log(2 * math.pi * fit.training_error) + 1)
        found["log_likelihood"] = twice / 2
        found["aic"] = 2 * (rank + 1) - twice
        if fit.curve and math.isfinite(penalty := small_sample_penalty(rank + 1, count)):
            found["aicc"] = 2 * (rank + 1) - twice + penalty
        found["bic"] = math.log(count) * (rank + 1) - twice
    return found


def _of_a_family(fit: Fit) -> dict[str, float | None]:
    """Overdispersed counts have no likelihood, and so no criteria."""
    found: dict[str, float | None] = {**fit.model.facts}
    if "deviance" in found:
        found["null_deviance"] = fit.analysis.null_loss * fit.dataset.weight_unit
    if (likelihood := found.get("log_likelihood")) is not None:
        is_true = fit.model.dispersion <= _MAX_DISPERSION
        found["aic"] = 2 * (fit.model.df - likelihood) if is_true else None
        found["bic"] = math.log(fit.count) * fit.model.df - 2 * likelihood if is_true else None
    return found


def caveats(fit: Fit) -> list[Message]:
    """Why a test or an interval is withheld, or what an interval means where that is unusual."""
    if why := fit.estimator.why_no_tests:
        return [Message("no_p_values", f"No p-values: {why}, so the usual tests would not hold.")]
    if band_name(fit) == "posterior" and not fit.estimator.search:  # whose prior is the data's own
        text = (
            "The intervals are posterior: they hold if the prior that this λ stands for is right."
        )
        return [Message("posterior", text)]
    if ignores_dependence(fit):
        text = (
            f"No p-values or intervals for the mean: neighbouring residuals are alike (correlation "
            f"{dependence_in_time(fit):.2f}), so the standard errors are too small. Add the last "
            f"{fit.target} as a feature with LAG, or cluster by long periods."
        )
        return [Message("not_independent", text)]
    if (
        fit.spec.uncertainty.se == "classic"
        or not fit.spec.applies("se")
        or not (tests := coefficient_tests(fit))
    ):
        return []
    lacking = np.flatnonzero(np.isnan(tests.errors) & ~np.isnan(coefficient_errors(fit, "classic")))
    unit, found = "cluster" if fit.spec.clusters else "row", []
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
