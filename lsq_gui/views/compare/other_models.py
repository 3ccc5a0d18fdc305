"""Models other than the current one. Each is fitted once, in the background."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

from lsq_gui.analysis.comparison.scores import ModelScores, scores_of
from lsq_gui.analysis.comparison.search import Search
from lsq_gui.analysis.pipeline.analysis import Memo
from lsq_gui.analysis.pipeline.fit import Fit
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.views.context import Chore, Context

T = TypeVar("T")


@dataclass(frozen=True)
class OtherModels:
    memo: Memo  # of one table. It holds small results, and never a fit
    search: Search | None = None
    searching: bool = False


@dataclass(frozen=True)
class Awaited(Generic[T]):
    value: T | None
    finished: bool
    problem: str | None

    @property
    def cancelled(self) -> bool:
        return self.finished and self.value is None and self.problem is None


@dataclass(frozen=True)
class SearchState:
    found: list[tuple[Spec, Awaited[ModelScores]]]
    running: bool


def awaited(
    context: Context,
    memo: Memo,
    spec: Spec,
    key: Hashable,
    derive: Callable[[Fit], T],
    starts: bool = True,
) -> Awaited[T]:
    pipeline, table = context.pipeline, context.document.table
    chore = Chore(memo, (key, spec), lambda: (derive(pipeline.fit(table, s)) for s in [spec]))
    if starts and context.waits and not chore.result.finished:
        list(chore.run())
    result = chore.result
    if starts and not result.finished:
        context.chores.append(chore)
    return Awaited(result.value, result.finished, result.problem)


def scores(context: Context, memo: Memo, spec: Spec, starts: bool = True) -> Awaited[ModelScores]:
    return awaited(context, memo, spec, "scores", lambda f: scores_of(f, f.validated), starts)


def advance(context: Context, others: OtherModels) -> SearchState:
    """Asks for one model at a time, so that the other views' chores get their turn between."""
    found, goes_on, running = [], others.searching, False
    for spec in others.search.specs if others.search else ():
        result = scores(context, others.memo, spec, starts=goes_on)
        if result.value or result.problem:
            found.append((spec, result))
        if goes_on and (result.cancelled or not result.finished):
            goes_on, running = False, not result.finished
    return SearchState(found, running)


def forget_cancelled(memo: Memo) -> None:
    for key, result in list(memo.background.items()):
        if result.finished and result.value is None and result.problem is None:
            del memo.background[key]
