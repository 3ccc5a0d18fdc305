"""What a view is given: the fit, and a way to ask for work that is too slow for one frame."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from lsq_gui.analysis.document import Document
from lsq_gui.analysis.pipeline.analysis import Memo
from lsq_gui.analysis.pipeline.fit import Fit
from lsq_gui.analysis.pipeline.stages import Pipeline
from lsq_gui.messages import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class _Result:
    value: Any = None
    finished: bool = False
    problem: str | None = None


@dataclass(frozen=True)
class Chore:
    """Background work. Its result is kept with its owner, and so goes when the owner does."""

    owner: Memo
    key: Hashable
    steps: Callable[[], Iterator[Any]] = field(compare=False)

    @property
    def result(self) -> _Result:
        result: _Result = self.owner.background.get(self.key, _Result())
        return result

    def run(self) -> Iterator[None]:
        """Pauses whenever there is something new to show."""
        try:
            for value in self.steps():
                self.owner.background[self.key] = _Result(value)
                yield
        except InputError as error:
            self.give_up(str(error))
        else:
            self.give_up()

    def give_up(self, problem: str | None = None) -> None:
        """Settle for what there is, so that it is not started again."""
        self.owner.background[self.key] = _Result(self.result.value, True, problem)


@dataclass
class Context:
    fit: Fit
    document: Document
    pipeline: Pipeline
    waits: bool = False  # do slow work at once, as a report must
    chores: list[Chore] = field(default_factory=list)

    def later(self, owner: Memo, key: Hashable, compute: Callable[[], T]) -> T | None:
        """None until the background has computed it; the view is then asked again."""
        return self.gradually(owner, key, lambda: (step() for step in [compute]))

    def gradually(self, owner: Memo, key: Hashable, steps: Callable[[], Iterator[T]]) -> T | None:
        """The latest of the ever better values that `steps` yields in the background."""
        chore = Chore(owner, key, steps)
        if self.waits and not chore.result.finished:
            list(chore.run())
        result = chore.result
        if result.problem:
            raise InputError(result.problem)
        if not result.finished:
            self.chores.append(chore)
        value: T | None = result.value
        return value


Query = Callable[[Context], Any]
