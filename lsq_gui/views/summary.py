"""What the Result and Parameters panels show."""

import math
from dataclasses import dataclass, field

import numpy as np

from lsq_gui.analysis import inference
from lsq_gui.analysis.equation import equation, number
from lsq_gui.analysis.fit import Fit, Score
from lsq_gui.analysis.nested import nested_score
from lsq_gui.core import bayes
from lsq_gui.core.arrays import Floats
from lsq_gui.core.resampling import RESAMPLES, selection_shares
from lsq_gui.messages import InputError
from lsq_gui.views.context import Context
from lsq_gui.views.path_figure import lambda_range

_MOST_EQUATION_TERMS = 12
_MOST_POSTERIOR_TERMS = 500


@dataclass(frozen=True)
class Headline:
    """One headline number."""

    label: str
    value: str
    tip: str


@dataclass(frozen=True, eq=False)
class Column:
    title: str
    values: Floats
    tip: str
    style: str = "number"  # or "short", "p", "share"


@dataclass(frozen=True, eq=False)
class Terms:
    names: list[str]
    colours: list[int | None]
    columns: list[Column]
    bars: Floats = field(default_factory=lambda: np.empty(0))  # standardised size, from −1 to 1


@dataclass(frozen=True, eq=False)
class Summary:
    title: str
    figures: list[Headline]
    footnote: str
    equation: str
    terms: Terms
    statistics: list[tuple[str, str]]


@dataclass(frozen=True)
class Penalty:
    lam: float
    limits: tuple[float, float]
    sigma: float | None = None
    prior: float | None = None


def penalty(context: Context, with_prior: bool) -> Penalty | None:
    fit = context.fit
    if not fit.spec.penalised:
        return None
    if not with_prior or fit.spec.model == "elastic-net":
        return Penalty(fit.lam, lambda_range(fit.analysis))
    sigma = inference.noise(fit)
    prior = bayes.prior_from_lambda(fit.spec.sparse, sigma, fit.lam, fit.count)
    return Penalty(fit.lam, lambda_range(fit.analysis), sigma, prior)


def summary(context: Context, page: str = "weights", nested: bool = False) -> Summary:
    """`page` is "weights", "standardised", "intervals" or "tests"."""
    fit = context.fit
    figures = [
        _validated(context),
        Headline(
            "Training RMSE",
            number(math.sqrt(fit.mse)),
            "The typical error on the rows that were fitted.",
        ),
        Headline(
            fit.r2_label,
            "–" if fit.r2 is None else f"{fit.r2:.4f}".replace("-", "−"),
            "The share of the target's variance that the fit explains.",
        ),
        Headline(
            "Terms in use",
            f"{fit.terms_in_use:,} of {fit.design.width:,}",
            "Terms whose weight is not zero.",
        ),
    ]
    if fit.test_error is not None:
        tip = "The typical error on the test rows, which influence nothing."
        figures.append(Headline("Test RMSE", number(math.sqrt(fit.test_error)), tip))
    footnote = ""
    if fit.is_optimistic:
        footnote = (
            "λ was chosen on these same folds, so the validated error is a little optimistic."
        )
        if nested:
            figures.append(_nested(context))
    terms = _f_tests(fit) if page == "tests" else _terms(context, page)
    statistics = _statistics(fit) if page == "tests" else []
    text = equation(fit, most=_MOST_EQUATION_TERMS)
    return Summary(fit.title, figures, footnote, text, terms, statistics)


def _rmse(score: Score | None) -> str:
    return "…" if score is None else ("" if score.exact else "≈ ") + number(math.sqrt(score.error))


def _nested(context: Context) -> Headline:
    fit, label = context.fit, "Nested CV RMSE"
    try:
        score = context.later(
            fit.analysis.memo, ("nested", fit.spec.lam), lambda: nested_score(fit)
        )
    except InputError as error:
        return Headline(label, "–", str(error))
    return Headline(label, _rmse(score), "Each fold chooses its own λ without its held-out rows.")


def _validated(context: Context) -> Headline:
    fit = context.fit
    label = (
        "Held-out RMSE" if fit.analysis.splitting.method in ("holdout", "forward") else "CV RMSE"
    )
    if fit.analysis.curve is None:
        return Headline(label, "–", "There are too few rows to validate.")
    if fit.grid_place is None:
        score = (
            context.later(fit.memo, "validated", lambda: fit.validated) or fit.validated_roughly()
        )
    else:
        score = fit.validated
    return Headline(
        label,
        _rmse(score),
        f"The typical error on rows left out of the fit: {fit.analysis.splitting.label}.",
    )


def _terms(context: Context, page: str) -> Terms:
    fit, design = context.fit, context.fit.design
    sizes = fit.standardised / (np.abs(fit.standardised).max() or 1.0)
    shares = _selection(context) if fit.spec.sparse else None
    selected = f"How often the term is chosen at this λ, over {RESAMPLES} random halves."
    if page == "standardised":
        tip = "The change in the target for one standard deviation of the term."
        columns = [Column("Weight", fit.standardised, tip)]
        if shares is not None:
            columns.append(Column("Selected", shares, selected, "share"))
        return Terms(
            design.names,
            fit.analysis.memo("colours", lambda: list(range(design.width))),
            columns,
            sizes,
        )

    def match() -> tuple[list[int | None], Floats]:
        place = {name: column for column, name in enumerate(design.names)}
        colours = [place.get(name) for name in design.report.names]
        return colours, np.array([-1 if colour is None else colour for colour in colours])

    colours, places = fit.analysis.memo("reported colours", match)

    def reported(values: Floats) -> Floats:
        return np.append(values, np.nan)[places.astype(np.intp)]

    columns = [
        Column(
            "Weight",
            fit.coefficients,
            "In the data's own units. The bar shows the standardised size.",
        )
    ]
    if shares is not None:
        columns.append(Column("Selected", reported(shares), selected, "share"))
    elif fit.spec.penalised and design.width <= _MOST_POSTERIOR_TERMS:
        columns.append(
            Column(
                "Posterior SD",
                _posterior_deviations(fit),
                "How unsure the weight is, given the prior and the data.",
                "short",
            )
        )
    elif tests := fit.memo("tests", lambda: inference.coefficient_tests(fit)):
        percent = f"{fit.spec.level * 100:g}%"
        if page == "intervals":
            columns = [
                Column("t", tests.t, "The weight divided by its standard error.", "short"),
                Column("From", tests.low, f"The lower end of the {percent} confidence interval."),
                Column("To", tests.high, f"The upper end of the {percent} confidence interval."),
            ]
            return Terms(design.report.names, colours, columns)
        columns.append(Column("SE", tests.errors, "The weight's standard error.", "short"))
        columns.append(
            Column(
                "p", tests.p, "The chance of a weight this large if the true one were zero.", "p"
            )
        )
    return Terms(design.report.names, colours, columns, np.nan_to_num(reported(sizes)))


def _posterior_deviations(fit: Fit) -> Floats:
    belief = inference.posterior(fit)
    return belief.deviations(inference.reported_functions(fit, belief.path))


def _selection(context: Context) -> Floats:
    fit, analysis = context.fit, context.fit.analysis
    shares = None
    if fit.count >= 8:
        shares = context.gradually(
            analysis.memo,
            "selection",
            lambda: selection_shares(
                analysis.source, analysis.path_for, analysis.grid, fit.spec.seed
            ),
        )
    if shares is None or fit.lam < analysis.grid[-1] * (1 - 1e-9):
        return np.full(fit.design.width, np.nan)
    nearest: Floats = shares[np.abs(np.log(analysis.grid / fit.lam)).argmin()]
    return nearest


def _f_tests(fit: Fit) -> Terms:
    tests = fit.memo("f tests", lambda: inference.f_tests(fit))
    columns = [
        Column(
            "Terms",
            np.array([float(test.terms) for test in tests]),
            "How many weights are tested together.",
            "short",
        ),
        Column(
            "F",
            np.array([test.statistic for test in tests]),
            "How much these terms explain, given all the others.",
        ),
        Column(
            "p",
            np.array([test.p for test in tests]),
            "The chance of an F this large if they explained nothing.",
            "p",
        ),
    ]
    return Terms([test.name for test in tests], [None] * len(tests), columns)


def _statistics(fit: Fit) -> list[tuple[str, str]]:
    found = inference.statistics(fit)
    labels = {
        "adjusted_r2": "Adjusted R²",
        "sigma": "σ, unbiased: √(RSS/(n − rank))",
        "sigma_ml": "σ, most likely: √(RSS/n)",
        "log_likelihood": "Log-likelihood",
        "aic": "AIC",
        "bic": "BIC",
    }
    return [(label, number(found[key], 5)) for key, label in labels.items()]
