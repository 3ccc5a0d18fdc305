"""What a view is given: the fit, and a way to ask for work that is too slow for one frame."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from lsq_gui.analysis.document import Document
from lsq_gui.analysis.pipeline import Analysis, Fit, Memo, Pipeline, Score
from lsq_gui.messages import InputError

QUICK_WIDTH, _QUICK_CELLS = 150, 2_000_000  # of a design that one frame can go through


class State(Enum):
    PENDING, READY, FAILED, CANCELLED = auto(), auto(), auto(), auto()


@dataclass(eq=False)
class Unavailable(Exception):
    """Raised by a view that has nothing to show, and then presented in place of its data."""

    reason: str
    state: State = State.FAILED


@dataclass(frozen=True)
class TaskResult[T]:
    state: State = State.PENDING
    value: T | None = None  # before it is ready, the best so far
    problem: str = ""

    def excuse(self, doing: str = "Working it out…") -> str:
        return {State.PENDING: doing, State.CANCELLED: "Cancelled."}.get(self.state, self.problem)

    def optional(self) -> T | None:
        """For a detail that a view can do without for now."""
        if self.state is State.FAILED:
            raise InputError(self.problem)
        return self.value

    def required(self, doing: str = "Working it out…") -> T:
        if (value := self.optional()) is None:
            raise Unavailable(self.excuse(doing), self.state)
        return value


@dataclass(frozen=True)
class BackgroundTask[T]:
    """Its result is kept with its owner, and so goes when the owner does."""

    owner: Memo
    key: Hashable
    steps: Callable[[], Iterator[T]] = field(compare=False)  # yields ever better values
    is_unasked: bool = field(default=False, compare=False)  # if so, it gives way to any other

    @property
    def result(self) -> TaskResult[T]:
        result: TaskResult[T] = self.owner.background.get(self.key, TaskResult())
        return result

    def run(self) -> Iterator[None]:
        """Pauses whenever there is something new to show."""
        try:
            for value in self.steps():
                self.owner.background[self.key] = TaskResult(State.PENDING, value)
                yield
        except InputError as error:
            self.become(State.FAILED, str(error))
        else:
            self.become(State.READY)

    def become(self, state: State, problem: str = "") -> None:
        self.owner.background[self.key] = TaskResult(state, self.result.value, problem)


@dataclass
class Context:
    fit: Fit
    document: Document
    pipeline: Pipeline
    waits: bool = False  # do slow work at once, even if it was cancelled, as a report must
    tasks: list[BackgroundTask[Any]] = field(default_factory=list)  # asked for, and not done

    def gradually[T](
        self, owner: Memo, key: Hashable, steps: Callable[[], Iterator[T]], is_unasked: bool = False
    ) -> TaskResult[T]:
        """The view is asked again each time that `steps` yields in the background."""
        task = BackgroundTask(owner, key, steps, is_unasked)
        unfinished = (State.PENDING, State.CANCELLED)
        if self.waits and task.result.state in unfinished:
            list(task.run())
        if (result := task.result).state in unfinished:
            self.tasks.append(task)
        return result

    def task[T](
        self, owner: Memo, key: Hashable, compute: Callable[[], T], is_unasked: bool = False
    ) -> TaskResult[T]:
        return self.gradually(owner, key, lambda: (step() for step in [compute]), is_unasked)

    def later[T](self, owner: Memo, key: Hashable, compute: Callable[[], T]) -> T | None:
        return self.task(owner, key, compute).optional()

    def once[T](self, key: str, compute: Callable[[Analysis], T]) -> T:
        """Something that does not move with λ: at once for a small design, else when ready."""
        analysis, width = self.fit.analysis, self.fit.design.width
        if width <= QUICK_WIDTH and self.fit.count * width <= _QUICK_CELLS:
            return analysis.memo(key, lambda: compute(analysis))
        return self.task(analysis.memo, key, lambda: compute(analysis)).required()

    def validated(self) -> Score | None:
        """Read off the curve while λ moves, and exact once it rests."""
        fit = self.fit
        if fit.grid_place is not None or fit.analysis.cv is None:
            return fit.validated
        return self.later(fit.memo, "validated", lambda: fit.validated) or fit.validated_roughly()


Query = Callable[[Context], Any]
