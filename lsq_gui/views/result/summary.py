"""What the Result panel shows."""

import math
from dataclasses import dataclass

from lsq_gui.analysis.comparison.nested import nested_score
from lsq_gui.analysis.equation import equation, number
from lsq_gui.analysis.inference import tests as inference
from lsq_gui.analysis.pipeline.fit import Fit, Score
from lsq_gui.messages import InputError
from lsq_gui.views.context import Context
from lsq_gui.views.result.terms import NOISE_LEVEL, Terms, f_test_table, term_table

_MAX_EQUATION_TERMS = 12


@dataclass(frozen=True)
class Headline:
    """One headline number."""

    label: str
    value: str
    tip: str


@dataclass(frozen=True, eq=False)
class ResultSummary:
    title: str
    figures: list[Headline]
    footnote: str
    equation: str
    terms: Terms
    statistics: list[tuple[str, str]]
    caveat: str = ""  # why tests are withheld


def summary(context: Context, page: str = "weights", nested: bool = False) -> ResultSummary:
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
    listed = f_test_table(fit) if page == "tests" else term_table(context, page)
    statistics = _statistics(fit) if page == "tests" else []
    text = equation(fit, most=_MAX_EQUATION_TERMS)
    # The Fit plot's key says "posterior", without making the panel jump as a drag starts.
    caveats = [message.text for message in inference.caveats(fit) if message.code != "posterior"]
    caveat = " ".join([*caveats, NOISE_LEVEL] if fit.spec.sparse else caveats)
    return ResultSummary(fit.title, figures, footnote, text, listed, statistics, caveat)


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
