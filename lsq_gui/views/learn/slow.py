"""Decompositions are quick for most models, and go to the background for large ones."""

from collections.abc import Callable
from typing import TypeVar

from lsq_gui.analysis.pipeline.analysis import Analysis
from lsq_gui.messages import InputError
from lsq_gui.views.context import Context

T = TypeVar("T")

_QUICK_WIDTH, _QUICK_CELLS = 150, 2_000_000


def waiting(context: Context, doing: str = "Working it out…") -> str:
    """What to say in place of something that the background has not delivered."""
    return doing if context.chores else "Cancelled. Change the model to start again."


def is_small(analysis: Analysis) -> bool:
    return analysis.design.width <= _QUICK_WIDTH


def once(context: Context, key: str, compute: Callable[[Analysis], T]) -> T:
    """Something that does not move with λ, and may read every row."""
    analysis = context.fit.analysis
    if is_small(analysis) and analysis.total.count * analysis.design.width <= _QUICK_CELLS:
        return analysis.memo(key, lambda: compute(analysis))
    found = context.later(analysis.memo, key, lambda: compute(analysis))
    if found is None:
        raise InputError(waiting(context))
    return found
