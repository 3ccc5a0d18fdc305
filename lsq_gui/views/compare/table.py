"""The Compare table: the current model, the pinned ones, and what the search has found."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from lsq_gui.analysis.comparison import scores as comparison
from lsq_gui.analysis.comparison.pinned import Pinned, described
from lsq_gui.analysis.comparison.scores import Difference, ModelScores
from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline import Score
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.analysis.tables import validated_name
from lsq_gui.core.families.family import Family
from lsq_gui.messages import Message, counted, listed
from lsq_gui.views.compare import other_models
from lsq_gui.views.compare.other_models import OtherModels
from lsq_gui.views.context import Context, TaskResult
from lsq_gui.views.figure import Colour

SIMPLEST, LOWEST, WITHIN = "Simplest in 1 SE", "Lowest error", "Within 1 SE"


@dataclass(frozen=True)
class Row:
    kind: Literal["current", "pinned", "found"]
    name: str
    spec: Spec
    colour: Colour | None = None
    scores: ModelScores | None = None
    difference: Difference | None = None  # from the current model
    verdict: str = ""
    reason: str = ""  # why it has no scores, or one that cannot be compared
    rank: int = 0

    @property
    def pin(self) -> Pinned:
        return Pinned(self.name, self.spec)

    @property
    def error(self) -> float | None:
        """The validated mean squared error, if it can be set beside the current model's."""
        score = None if self.difference or not self.scores else self.scores.score
        return score.error if score and math.isfinite(score.error) else None


@dataclass(frozen=True)
class Comparison:
    rows: list[Row]  # the current model is first
    best: Score | None  # the lowest validated error, which the others are paired with
    family: Family
    error_name: str
    messages: list[Message]
    aligned: tuple[Pinned, ...] | None  # the pins on the current rows and folds, if that is news
    searching: bool
    progress: str


def pin_colour(place: int) -> int:
    return (1, 2, 4, 6, 3, 7, 8, 10)[place % 8]  # no blues, which the current model has


def compare(context: Context, others: OtherModels) -> Comparison:
    fit, pins = context.fit, context.document.pinned
    own = comparison.scores_of(fit, context.validated())
    rows = [Row("current", f"Current: {described(fit.spec)}", fit.spec, "accent", own)]
    for place, pin in enumerate(pins):
        result = other_models.scores(context, others.memo, pin.spec)
        rows.append(_row(Row("pinned", pin.name, pin.spec, pin_colour(place)), result, own))
    state = other_models.advance(context, others)
    found = [_row(Row("found", described(spec), spec), result, own) for spec, result in state.found]
    comparable = [row.scores for row in rows + found if row.scores and not row.difference]
    best = comparison.lowest(comparable)
    rows = _judged(rows + _ranked(found, best), best)
    apart = {row.spec for row in rows if row.kind == "pinned" and row.difference}
    aligned = tuple(
        replace(pin, spec=comparison.aligned(pin.spec, fit.spec)) if pin.spec in apart else pin
        for pin in pins
    )
    return Comparison(
        rows,
        best,
        fit.family,
        validated_name(fit),
        _messages(rows, others),
        None if aligned == pins else aligned,
        state.running,
        _progress(others, len(found), state.running),
    )


def _row(row: Row, result: TaskResult[ModelScores], current: ModelScores) -> Row:
    if result.problem:
        return replace(row, verdict="Cannot be fitted", reason=result.problem)
    if result.value is None:
        return replace(row, verdict=result.excuse("Fitting…").rstrip("."))
    row = replace(row, scores=result.value)
    if found := comparison.difference(result.value.scored_on, current.scored_on):
        reason = f"Not comparable with the current model: it {found.reason}."
        return replace(row, difference=found, verdict=f"Other {found.what}", reason=reason)
    return row


def _ranked(found: list[Row], best: Score | None) -> list[Row]:
    if any(row.difference for row in found):  # they can still be compared with each other
        best = comparison.lowest([row.scores for row in found if row.scores])
    order = sorted(
        found, key=lambda row: comparison.rank_key(row.scores, best) if row.scores else (2,)
    )
    return [replace(row, rank=rank) for rank, row in enumerate(order, 1)]


def _judged(rows: list[Row], best: Score | None) -> list[Row]:
    keys = {
        place: comparison.rank_key(row.scores, best)
        for place, row in enumerate(rows)
        if row.scores and row.error is not None
    }
    if len(set(keys.values())) < 2:
        return rows
    simplest = min(keys.values())
    lowest = min(key[2] for key in keys.values() if key[0] == 0)
    for place, key in keys.items():
        if key[0] == 0:
            verdict = SIMPLEST if key == simplest else LOWEST if key[2] == lowest else WITHIN
            rows[place] = replace(rows[place], verdict=verdict)
    return rows


def _messages(rows: list[Row], others: OtherModels) -> list[Message]:
    reasons: dict[str, dict[str, None]] = {}
    for row in rows:
        if row.difference:
            name = f"“{row.name}”" if row.kind == "pinned" else "the search"
            reasons.setdefault(row.difference.reason, {})[name] = None
    messages = [
        Message(
            "not_comparable",
            f"Cannot compare {listed([*names], 3)} with the current model: "
            f"{'it' if len(names) == 1 else 'each'} {reason}.",
            "warning",
        )
        for reason, names in reasons.items()
    ]
    messages += [
        Message("pin_failed", f"“{row.name}” cannot be fitted. {row.reason}", "warning")
        for row in rows
        if row.kind == "pinned" and row.reason and not row.scores
    ]
    for row in rows[1:]:
        simple, full = sorted([rows[0], row], key=lambda own: own.scores.df if own.scores else 0)
        is_nested = row.kind == "pinned" and comparison.is_special_case(simple.spec, full.spec)
        is_alike = row.difference is None or row.difference.what == "folds"
        if (
            is_nested
            and is_alike
            and simple.scores
            and full.scores
            and (test := comparison.nested_test(simple.scores, full.scores))
        ):
            names = [
                "the current curve" if own is rows[0] else f"“{own.name}”" for own in (full, simple)
            ]
            text = f"Does {names[0]} fit better than {names[1]}, which is a special case of it? "
            text += f"F({test.terms}, {test.df:.0f}) = {number(test.statistic)}, "
            text += f"p = {number(test.p, 3)}."
            messages.append(Message("nested", text))
    if others.search and others.search.skipped:
        text = f"Not tried, as too large for these data: {listed(others.search.skipped)}."
        messages.append(Message("search_skipped", text))
    return messages


def _progress(others: OtherModels, done: int, running: bool) -> str:
    if others.search is None:
        return ""
    total = len(others.search.specs)
    if done == total:
        return f"{counted(total, 'model')} tried"
    return f"Trying {done + 1} of {total}…" if running else f"Stopped at {done} of {total}"
