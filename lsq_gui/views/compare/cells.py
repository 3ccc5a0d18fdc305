"""The texts of the Compare table."""

from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.comparison.pinned import described
from lsq_gui.analysis.comparison.scores import ModelScores, paired_difference
from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline import Score
from lsq_gui.analysis.pipeline.curves.ranking import small_sample_penalty
from lsq_gui.core.families.family import Family
from lsq_gui.messages import listed
from lsq_gui.views.compare.table import Comparison, Row

TIPS = {
    "Model": "Click a model to make it the current one. Double-click a pinned one to rename it.",
    "CV": "The typical error on rows left out of the fit. Where these folds also chose λ, "
    "or the best of many models, it is a little optimistic.",
    "Held-out": "The typical error on rows left out of the fit.",
    "Above best": "How far its error is above the lowest, ± the standard error of that difference "
    "on the same folds. A difference below that may well be chance.",
    "Test": "The typical error on the test rows, which play no part in the ranking.",
    "Terms": "Terms whose coefficient is not zero.",
    "df": "Effective number of parameters, with the intercept. Fewer is simpler.",
    "AIC": "Akaike's information criterion, for least squares. Lower is better.",
    "AICc": "Akaike's criterion, corrected for few rows. Lower by more than 2 is better.",
    "BIC": "The Bayesian information criterion, for least squares. Lower is better.",
    "Verdict": "Among the models within one such standard error of the lowest error, "
    "the simplest is the safest choice.",
}
_ERRORS = ("CV", "Held-out", "Test")


def tip_of(title: str) -> str:
    return TIPS.get(title) or TIPS[title.split()[0]]


@dataclass(frozen=True)
class Cell:
    text: str
    comparable: bool = True


def grid(comparison: Comparison) -> tuple[list[str], list[list[Cell]]]:
    """The titles, and each row's cells. A column that no model fills is left out."""
    current = comparison.rows[0].scores
    assert current is not None
    rows = [_cells(row, current, comparison) for row in comparison.rows]
    always = ("Model", comparison.error_name, "Verdict")
    name = comparison.family.error_name
    every = [f"{title} {name}" if title in _ERRORS else title for title in TIPS]
    titles = [title for title in every if title in always or any(title in row for row in rows)]
    return titles, [[row.get(title, Cell("")) for title in titles] for row in rows]


def shown_error(family: Family, score: Score, best: Score) -> tuple[float, float]:
    """The error as it is reported, and the standard error of its difference from the best one's."""
    own, least = family.shown(np.array([score.error, best.error])).tolist()
    gap, doubt = paired_difference(score, best)
    return own, doubt * (own - least) / gap if gap else 0.0


def _padded(value: float, digits: int = 4) -> str:
    """With its trailing zeros, so that a column's decimal points line up."""
    is_everyday = 1e-4 <= value < 10**digits - 0.5
    return f"{value:#.{digits}g}".rstrip(".") if is_everyday else number(value, digits)


def _cells(row: Row, current: ModelScores, comparison: Comparison) -> dict[str, Cell]:
    name = f"{row.rank}. {row.name}" if row.rank else row.name
    cells, own = {"Model": Cell(name), "Verdict": Cell(row.verdict)}, row.scores
    if own is None:
        return cells
    differs = row.difference.what if row.difference else ""
    cells |= {"Terms": Cell(f"{own.terms:,}"), "df": Cell(f"{own.df:,.1f}")}
    if own.score:
        text = ("" if own.score.exact else "≈ ") + _padded(
            float(row.spec.family.shown(own.score.error))
        )
        cells[comparison.error_name] = Cell(text, not differs)
    if own.score and (best := comparison.best) and row.error is not None and row.error > best.error:
        error, doubt = shown_error(comparison.family, own.score, best)
        gap = error - float(comparison.family.shown(best.error))
        cells["Above best"] = Cell(f"{_padded(gap, 2)} ± {_padded(doubt, 2)}")
    if own.test_error is not None:
        same_test = own.scored_on.test == current.scored_on.test
        family = row.spec.family
        cells[f"Test {comparison.family.error_name}"] = Cell(
            _padded(float(family.shown(own.test_error))), same_test and differs != "scale"
        )
    criteria = {"AIC": own.aic, "BIC": own.bic}
    if comparison.rows[0].spec.applies("curve") and own.aic is not None:
        criteria = {"AICc": own.aic + small_sample_penalty(round(own.df) + 1, own.scored_on.count)}
    for title, value in criteria.items():
        if value is not None and np.isfinite(value):  # a likelihood does not depend on the folds
            cells[title] = Cell(f"{value:,.1f}".replace("-", "−"), differs in ("", "folds"))
    return cells


def details(row: Row) -> str:
    lines = [row.name, described(row.spec)] if row.kind == "pinned" else [row.name]
    if row.spec.data.features:
        lines.append(f"{row.spec.data.target} on {listed(row.spec.data.features)}")
    if own := row.scores:
        lam = f"λ = {number(own.lam)}" if row.spec.penalised else ""
        lines.append(
            ", ".join(filter(None, [f"{own.scored_on.count:,} rows", own.scored_on.scheme, lam]))
        )
    return "\n".join(dict.fromkeys(filter(None, [*lines, row.reason])))
