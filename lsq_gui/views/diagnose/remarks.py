"""The advice, as Diagnose lists it and as its first remark stands beside the result."""

from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.advice.advising import Remark, advice, coverage
from lsq_gui.analysis.advice.case import FAR, Case
from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.messages import Message
from lsq_gui.views.context import Context

_MAX_UNASKED_CELLS = 20_000_000  # of the design, for a model that is quick to refit


@dataclass(frozen=True)
class Remarks:
    remarks: list[Remark]
    notes: list[Message]


def _notes(fit: Fit) -> list[Message]:
    analysis, case, notes = fit.analysis, Case(fit), []
    if case.fit.family.is_robust:
        rows = case.statistics
        if len(far := np.unique(rows.positions[np.abs(rows.standardised) > FAR])):
            text = (
                f"The fit discounts {case.row_labels(far)}, over {FAR} robust standard deviations "
                "from it."
            )
            notes.append(Message("discounted", text, "info", far))
    text = f"The model has {fit.model.df:.1f} effective parameters."
    if fit.spec.applies("basis"):
        columns = int(analysis.is_fixed.sum()) + analysis.scaling.centred
        condition = number(analysis.least_squares.spectrum.condition, 3)
        text = f"The design has rank {analysis.rank:,} of {columns:,}, and condition {condition}."
    return [*notes, Message("conditioning", text)]


def remarks(context: Context) -> Remarks:
    fit = context.fit

    def compute() -> Remarks:
        found = advice(fit, context.pipeline)
        return Remarks(
            found.remarks, [*(Message("checks", own) for own in coverage(found)), *_notes(fit)]
        )

    return context.task(fit.memo, "remarks", compute).required("Checking the model…")


def first_remark(context: Context) -> list[Remark]:
    """Unasked only where that is quick, and not in a lesson."""
    fit = context.fit
    cost = (
        fit.count
        * fit.design.width
        * (20 if fit.family.is_reweighted or fit.estimator.search else 1)
    )
    is_asked = "advice" in fit.memo.known
    if (
        context.document.is_for_teaching
        or fit.model.is_approximate
        or (cost > _MAX_UNASKED_CELLS and not is_asked)
    ):
        return []
    task = context.task(
        fit.memo, "first remark", lambda: advice(fit, context.pipeline).remarks[:1], is_unasked=True
    )
    return task.required("")
