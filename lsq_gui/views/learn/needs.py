"""What a page lacks with the current document, and the click that provides it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from lsq_gui.analysis.document import Document
from lsq_gui.messages import Message
from lsq_gui.teaching import sandbox
from lsq_gui.views.context import Context

Remedy = Callable[[Document], Document]


@dataclass(frozen=True)
class Need:
    message: Message
    remedies: dict[str, Remedy]


def _setting(**settings: Any) -> Remedy:
    return lambda document: replace(
        document, spec=document.spec.changed(**settings).with_a_usable_rule()
    )


def truth(context: Context, page: str, consequence: str) -> Need | None:
    if (obstacle := sandbox.obstacle(context.document)) is None:
        return None
    message = Message("no_truth", f"{obstacle} {consequence}")
    if context.document.sandbox:
        return Need(message, {"Fit the sandbox's y": sandbox.aimed_at_truth})
    return Need(message, {"Open the sandbox": lambda _: sandbox.new_sandbox(page)})


def two_penalised_coefficients(context: Context) -> Need | None:
    if context.fit.analysis.problem.width < 2:
        text = "The picture needs two coefficients with a penalty on them, and this model has one."
        remedy = _setting(intercept="penalized", keep=())
        return Need(Message("one_coefficient", text), {"Penalise the intercept too": remedy})
    if not context.fit.spec.penalised:
        text = "Least squares has no penalty, so there is no ball and no prior."
        return Need(
            Message("no_penalty", text),
            {"Lasso": _setting(model="lasso"), "Ridge": _setting(model="ridge")},
        )
    return None
