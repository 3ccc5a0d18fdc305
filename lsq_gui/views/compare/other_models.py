"""Models other than the current one. Each is fitted once, in the background."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

from lsq_gui.analysis.comparison.scores import ModelScores, scores_of
from lsq_gui.analysis.comparison.search import Search
from lsq_gui.analysis.pipeline import Fit, Memo
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.views.context import Context, State, TaskResult


@dataclass(frozen=True)
class OtherModels:
    memo: Memo  # of one table. It holds small results, and never a fit
    search: Search | None = None
    searching: bool = False


@dataclass(frozen=True)
class SearchState:
    found: list[tuple[Spec, TaskResult[ModelScores]]]
    running: bool


def derived[T](
    context: Context, memo: Memo, spec: Spec, key: Hashable, derive: Callable[[Fit], T]
) -> TaskResult[T]:
    pipeline, table = context.pipeline, context.document.table
    return context.task(memo, (key, spec), lambda: derive(pipeline.fit(table, spec)))


def scores(context: Context, memo: Memo, spec: Spec) -> TaskResult[ModelScores]:
    return derived(context, memo, spec, "scores", lambda fit: scores_of(fit, fit.validated))


def advance(context: Context, others: OtherModels) -> SearchState:
    """Asks for one model at a time, so that the other views' tasks get their turn between."""
    found, goes_on, running = [], others.searching, False
    looking = replace(context, tasks=[], waits=False)  # starts nothing
    for spec in others.search.specs if others.search else ():
        result = scores(context if goes_on else looking, others.memo, spec)
        if result.value or result.problem:
            found.append((spec, result))
        elif goes_on:
            goes_on, running = False, result.state is State.PENDING
    return SearchState(found, running)


def forget_cancelled(memo: Memo) -> None:
    memo.background = {k: r for k, r in memo.background.items() if r.state is not State.CANCELLED}
