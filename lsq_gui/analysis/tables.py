"""A fit's results as tables, built once for the window, the command line and the exports."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from lsq_gui.analysis.effects.decomposition import decomposition, importance
from lsq_gui.analysis.effects.units import Units
from lsq_gui.analysis.equation import number, without_rounding
from lsq_gui.analysis.inference import tests
from lsq_gui.analysis.inference.derived import derived
from lsq_gui.analysis.inference.intervals import band_name, group_deviation
from lsq_gui.analysis.inference.pure_error import lack_of_fit, replicates
from lsq_gui.analysis.pipeline import Fit, Score
from lsq_gui.analysis.prediction.calibration import detection_limits
from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.families import family
from lsq_gui.core.validation.resampling import NOISE_SHARE, RESAMPLES
from lsq_gui.messages import percent, shortened

_MAX_POSTERIOR_TERMS = 500
SELECTED = (
    f"How often the term's feature is chosen, over {RESAMPLES} random halves of the rows. λ is "
    f"raised if need be, so that noise reaches {NOISE_SHARE:.0%} in one table of twenty at most."
)
_STATISTICS = {
    "adjusted_r2": "Adjusted R²",
    "sigma": "σ, unbiased: √(RSS/(n − rank))",
    "sigma_ml": "σ, most likely: √(RSS/n)",
    "log_likelihood": "Log-likelihood",
    "aic": "AIC",
    "aicc": "AICc",
    "bic": "BIC",
    "deviance": "Deviance",
    "null_deviance": "Deviance of the intercept",
    "dispersion": "Pearson's χ²/df",
    "scale": "Robust σ",
    "lod": "Limit of detection",
    "loq": "Limit of quantification",
    "residual_sd": "σ within groups",
    "group_sd": "σ between groups",
}


@dataclass(frozen=True, eq=False)
class Measure:
    """A column of numbers, NaN where there is none."""

    title: str
    short_title: str  # for the window's narrow table
    values: Floats
    tip: str
    style: Literal["number", "short", "whole", "p", "share"] = "number"

    def text(self, value: float, is_roomy: bool = False) -> str:
        if math.isnan(value):
            return "" if self.style == "share" else "–"
        if self.style == "share":
            return f"{value:.0%}"
        if self.style == "whole":
            return f"{value:,.0f}"
        if self.style == "p" and not is_roomy:
            return "<0.001" if value < 0.001 else f"{value:.3f}"
        if self.style == "p" and value < 1e-300:
            return "<1e−300"
        return number(value, {"number": (4, 6), "short": (3, 4), "p": (3, 3)}[self.style][is_roomy])


@dataclass(frozen=True, eq=False)
class ResultTable:
    heading: str
    names: list[str]
    measures: dict[str, Measure]

    def only(self, *keys: str) -> ResultTable:
        """With those of these columns that it has."""
        return replace(self, measures={k: self.measures[k] for k in keys if k in self.measures})

    def at(self, rows: Ints) -> ResultTable:
        measures = {key: replace(m, values=m.values[rows]) for key, m in self.measures.items()}
        return ResultTable(self.heading, [self.names[row] for row in rows], measures)

    def followed_by(self, names: list[str], values: Mapping[str, list[float]]) -> ResultTable:
        """With further rows, which are empty in the columns that have no `values`."""
        none = [math.nan] * len(names)
        measures = {
            k: replace(m, values=np.append(m.values, values.get(k, none)))
            for k, m in self.measures.items()
        }
        return ResultTable(self.heading, self.names + names, measures)

    def frame(self) -> pl.DataFrame:
        columns = {measure.title: measure.values for measure in self.measures.values()}
        return pl.DataFrame({self.heading: self.names, **columns}).fill_nan(None)

    def cells(self) -> list[list[str]]:
        """As text, the header first."""
        measures = self.measures.values()
        return [[self.heading, *(m.title for m in measures)]] + [
            [shortened(name), *(m.text(m.values[row], is_roomy=True) for m in measures)]
            for row, name in enumerate(self.names)
        ]


def coefficient_table(fit: Fit, selected: Floats | None = None) -> ResultTable:
    """The intercept is first. `selected` gives how often each term's feature is selected."""
    tip, level = "In the data's own units.", percent(fit.level)
    title = "estimate" if fit.curve else "coefficient"
    found = {"coefficient": Measure(title, title.title(), without_rounding(fit), tip)}
    if selected is not None:
        found["selected"] = Measure("selected", "Selected", selected, SELECTED, "share")
    if own := tests.coefficient_tests(fit):
        chance = "The chance of a coefficient this large if the true one were zero."
        interval = f"end of the {level} confidence interval."
        is_known = fit.family.link and fit.model.dispersion == 1  # the variance
        letter = "z" if is_known and fit.spec.uncertainty.se == "classic" else "t"
        if name := fit.family.ratio:
            with np.errstate(over="ignore"):
                ratios = np.exp(fit.coefficients)
            found["ratio"] = Measure(name, "Ratio", ratios, f"The {name} for one unit more.")
        found |= {
            "std_errors": Measure("std. error", "SE", own.errors, "Its standard error.", "short"),
            "t": Measure(letter, letter, own.t, "It divided by its standard error.", "short"),
            "p": Measure("p", "p", own.p, chance, "p"),
            "low": Measure(f"{level} low", "From", own.low, f"The lower {interval}"),
            "high": Measure(f"{level} high", "To", own.high, f"The upper {interval}"),
        }
    elif fit.design.width <= _MAX_POSTERIOR_TERMS and band_name(fit) == "posterior":
        tip = "How unsure the coefficient is, given the prior and the data."
        errors = tests.coefficient_errors(fit)
        found["posterior_sd"] = Measure("posterior SD", "Posterior SD", errors, tip, "short")
    return ResultTable("parameter" if fit.curve else "term", fit.design.reported.names, found)


def listed_terms(fit: Fit, with_unused: bool = False) -> Ints:
    """The rows of `coefficient_table` that are worth printing."""
    is_listed = (fit.coefficients != 0) | (
        with_unused or not (fit.estimator.selects or fit.estimator.search)
    )
    is_listed[[owner == fit.design.groups for owner in fit.design.reported.owners]] = with_unused
    is_listed[0] = fit.analysis.scaling.centred or fit.coefficients[0]
    return np.flatnonzero(is_listed)


def with_derived(fit: Fit, table: ResultTable) -> ResultTable:
    """After a curve's parameters, what follows from them."""
    found = derived(fit)
    keys = {"coefficient": "estimate", "std_errors": "se", "low": "low", "high": "high"}
    values = {key: [getattr(own, name) for own in found.values()] for key, name in keys.items()}
    return table.followed_by(list(found), values) if found else table


def importance_table(fit: Fit) -> ResultTable:
    """By feature or pair, falling."""
    sizes, parts = importance(fit), decomposition(fit.analysis)
    values, mark = Units(fit).sizes(np.array([*sizes.values()]))
    tip = f"The standard deviation of its part of the prediction, as a typical {Units(fit).label}."
    measure = Measure(f"importance{mark}", f"Importance{mark}", values, tip, "short")
    return ResultTable("feature", [parts[name].title for name in sizes], {"importance": measure})


def f_test_table(fit: Fit) -> ResultTable:
    """For least squares with classic errors, a whole analysis of variance."""
    found, lack = tests.f_tests(fit), lack_of_fit(fit)
    names = [f"{t.name} differs" if fit.curve and t.name[0] != "(" else t.name for t in found]
    names = ["any differs" if name == "(any)" and fit.curve else name for name in names]
    unit, spare = fit.dataset.weight_unit, fit.count - fit.analysis.rank
    is_classic = fit.is_least_squares and fit.spec.uncertainty.se == "classic" and not fit.curve
    noise = fit.model.loss * unit / spare if is_classic and found else math.nan
    rows = [(t.statistic * t.terms * noise, float(t.terms), t.statistic, t.p, t.df) for t in found]

    def add(name: str, squares: float, df: float, test: tests.FTest | None = None) -> None:
        names.append(name)
        rest = (test.statistic, test.p, test.df) if test else (math.nan,) * 3
        rows.append((squares, df, *rest))

    if has_squares := not math.isnan(noise):
        add("(residual)", noise * spare, spare)
    if lack:
        pure = float(replicates(fit.analysis).squares.sum()) * unit
        add(lack.name, lack.statistic * lack.terms * pure / lack.df, lack.terms, lack)
        if has_squares:
            add("(pure error)", pure, lack.df)
    if has_squares:
        add("(total)", fit.analysis.null_loss * unit, spare + found[0].terms)
    squares, df, f, p, against = np.reshape(rows, (-1, 5)).T
    tip = "How much these terms explain, given all the others."
    tip = "How much better the groups fit with their own values of it." if fit.curve else tip
    tip += " Wald's χ² over its terms." * bool(fit.family.link)
    chance = "The chance of an F this large if they explained nothing."
    measures = {
        "squares": Measure("sum of squares", "SS", squares, "The sum of squares."),
        "df": Measure("df", "df", df, "Degrees of freedom: the terms that are tested.", "whole"),
        "mean_square": Measure("mean square", "MS", squares / df.clip(1), "Per degree of freedom."),
        "error_df": Measure("error df", "Of", against, "Those of the error.", "short"),
        "f": Measure("F", "F", f, tip),
        "p": Measure("p", "p", p, chance, "p"),
    }
    idle = ["error_df"] if has_squares else ["squares", "mean_square"]
    idle += ["error_df"] * bool(np.isinf(against).all())
    table = ResultTable("test" if fit.curve else "feature", names, measures)
    return table.only(*(key for key in measures if key not in idle))


def statistics(fit: Fit) -> list[tuple[str, str]]:
    found = tests.statistics(fit) if fit.estimator.has_tests else {}
    found |= detection_limits(fit)
    return [(label, number(found[key], 5)) for key, label in _STATISTICS.items() if key in found]


@dataclass(frozen=True)
class Headline:
    label: str
    value: str
    tip: str


def validated_name(fit: Fit) -> str:
    return f"{'Held-out' if fit.analysis.splitting.is_one_way else 'CV'} {fit.family.error_name}"


def error_text(fit: Fit, score: Score | None) -> str:
    if score is None:
        return "…"
    return ("" if score.exact else "≈ ") + number(float(fit.family.shown(score.error)))


def _share(r2: float | None) -> str:
    if r2 is None:
        return "–"
    return f"{r2:.4f}".replace("-", "−") if r2 > -10 else number(r2, 3)


def _in_use(fit: Fit) -> Headline:
    if fit.curve:
        count = f"{fit.terms_in_use:,} of {len(fit.curve.tangent.labels):,}"
        return Headline("Free parameters", count, "Those that are not held.")
    if not fit.estimator.search:
        count = f"{fit.terms_in_use:,} of {fit.design.width:,}"
        return Headline("Terms in use", count, "Terms whose coefficient is not zero.")
    sizes, features = importance(fit), fit.dataset.encoding.features
    used = {name for name in features if sizes[name]}
    used.update(*(pair.features for pair in fit.design.pairs))
    return Headline("Features in use", f"{len(used):,} of {len(features):,}", "Those not dropped.")


def _of_the_family(fit: Fit, measures: list[family.Measure] | None) -> list[Headline]:
    """Each of the `measures` has a place while it is still being worked out."""
    none = np.zeros(1)
    known = measures or fit.family.measures(none, none, none + 1, none + 1)
    found = [
        Headline(f"Validated {name}", number(value) if measures else "…", tip)
        for name, value, tip in known
    ]
    if fit.family.sizes == "exposure":
        tip = "Pearson's χ²/df: 1 for Poisson counts. Above that, errors are scaled by it."
        found.append(Headline("Dispersion", number(fit.model.facts["dispersion"], 3), tip))
    if fit.family.link:
        deviance = fit.model.loss * fit.dataset.weight_unit
        return [*found, Headline("Deviance", number(deviance, 5), "Over all the fitted rows.")]
    tip = "The standard deviation of the rows that are no outliers."
    return [Headline("Robust σ", number(fit.model.facts["scale"]), tip)]


def headlines(
    fit: Fit, validated: Score | None, measures: list[family.Measure] | None = None
) -> list[Headline]:
    name, is_normal = fit.family.error_name, not fit.family.is_reweighted
    whole = "variance" if is_normal else {"MAE": "absolute error about the median"}.get(name, name)
    tip = f"The typical error on rows left out of the fit: {fit.analysis.splitting.label}."
    is_coming = fit.analysis.cv or fit.model.is_approximate
    own = (error_text(fit, validated), tip) if is_coming else ("–", "Too few rows to validate.")
    explained = "…" if is_coming else "–"
    if validated:
        explained = ("" if validated.exact else "≈ ") + _share(fit.validated_r2(validated))
    found = [
        Headline(
            "Validated R²", explained, f"The share of the {whole} explained in rows left out."
        ),
        Headline(validated_name(fit), *own),
    ]
    if is_normal:
        r2 = "R² (uncentred)" if fit.spec.terms.intercept == "none" else "R²"
        found += [
            Headline(r2, _share(fit.r2), "The share of the variance explained in the fitted rows."),
            Headline(
                "Training RMSE",
                number(fit.training_error**0.5),
                "The typical error on the fitted rows.",
            ),
        ]
    found += [_in_use(fit)] if is_normal else [*_of_the_family(fit, measures), _in_use(fit)]
    if (deviation := group_deviation(fit)) is not None:
        tip = "The standard deviation of the groups' intercepts."
        found.append(Headline("Between groups", number(deviation), tip))
    if (reduced := fit.reduced_chi_squared) is not None:
        tip = (
            "Near 1 if the given deviations are right and the model fits. Errors are scaled by it."
        )
        found.append(Headline("χ²/df", number(reduced, 3), tip))
    if (error := fit.test_error) is not None:
        tip = "The typical error on the test rows, which influence nothing."
        found.append(Headline(f"Test {name}", number(float(fit.family.shown(error))), tip))
    return found
