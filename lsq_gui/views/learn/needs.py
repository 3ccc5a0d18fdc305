"""What a page lacks with the current document, and the click that provides it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from lsq_gui.analysis.document import Document
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.data.generated import MAX_ROWS, TARGET, Sandbox
from lsq_gui.messages import Message
from lsq_gui.teaching import sandbox
from lsq_gui.views.context import Context
from lsq_gui.views.learn.solver import is_a_line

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


def _opening(sandbox: Sandbox, page: str) -> dict[str, Remedy]:
    spec = Spec().changed(target=TARGET, features=sandbox.names)
    document = partial(Document, sandbox.table(), spec, sandbox=sandbox, page=f"Learn/{page}")
    return {"Open a small table": lambda _: document()}


def a_line(context: Context) -> Need | None:
    if is_a_line(context.fit):
        return None
    remedies = _opening(Sandbox("line", 10, 0.3), "Be the solver")
    if numeric := context.fit.dataset.encoding.numeric:
        plain = {"basis": "linear", "bases": (), "intercept": "free", "model": "ols"}
        remedies = {
            f"Fit a line on {numeric[0]}": _setting(features=(numeric[0],), **plain)
        } | remedies
    return Need(Message("no_line", "These pictures are of a straight line."), remedies)


def a_small_model(context: Context, page: str, most_terms: int) -> Need | None:
    if context.fit.design.width <= most_terms and context.fit.count <= MAX_ROWS:
        return None
    message = Message("too_large", "This model is too large to be shown in full.")
    return Need(message, _opening(Sandbox("line", 5 if most_terms < 9 else 10, 0.3), page))
