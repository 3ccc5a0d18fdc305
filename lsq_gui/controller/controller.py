"""Takes the panels' intents, keeps the document, and keeps the views in step with it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

from PySide6.QtCore import QObject, Signal

from lsq_gui.analysis.document import Document, FigureStyle
from lsq_gui.analysis.pipeline import Fit, Pipeline
from lsq_gui.analysis.samples import Sample
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.controller.background import Background
from lsq_gui.controller.history import History
from lsq_gui.controller.jobs import Job, Jobs
from lsq_gui.controller.outcome import ColumnChoices, FitOutcome, answers, describe, outcomes_of
from lsq_gui.messages import Message
from lsq_gui.views.context import Query, Unavailable

_WORTH_FINISHING = 0.25  # seconds; in a drag, a job younger than this is a frame worth showing


class View(Protocol):
    def query(self) -> Query | None:
        """What to work out on the worker for it; None while it is hidden."""

    def present(self, data: Any) -> None:
        """Show the query's result, or an Unavailable."""


class Controller(QObject):
    document_changed = Signal()  # or the choices
    work_changed = Signal()  # other data have opened, before any view is asked about them
    results_changed = Signal()
    status_changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.document: Document | None = None
        self.choices: ColumnChoices | None = None
        self.error: Message | None = None  # why the document cannot be fitted
        self.notice: Message | None = None  # why the last file or export failed
        self.history, self.pipeline = History(self, self._show), Pipeline()
        self._jobs = Jobs(self)
        self.background = Background(self, self._jobs, self.refresh)
        self._views: list[View] = []
        self._last: FitOutcome | None = None  # the last one with a fit
        self._settled: Document | None = None  # its document, unless that was only a first look
        self._fitting: tuple[Job, Document] | None = None
        self._loading: Job | None = None
        self._glimpse: Job | None = None  # of a first look, for views that have opened since
        self._side_jobs: list[Job] = []
        self._again = self._closed = False
        self._gesture: object = None

    @property
    def spec(self) -> Spec:
        return self.document.spec if self.document else Spec()

    @property
    def style(self) -> FigureStyle:
        return self.document.figure if self.document else FigureStyle()

    @property
    def shown(self) -> Fit | None:
        """The fit that the views show, which is an earlier one while `stale`."""
        return self._last.fit if self._last else None

    @property
    def busy(self) -> bool:
        return self._fitting is not None or self._loading is not None

    @property
    def working(self) -> bool:
        """Busy, or still filling in slow details."""
        return self.busy or self.background.working or bool(self._side_jobs)

    @property
    def current(self) -> Fit | None:
        """The fit that is shown, if it is that of the current document."""
        return None if self.stale or self.error else self.shown

    @property
    def stale(self) -> bool:
        """Whether the views show something other than the current document."""
        fit, document = self.shown, self.document
        if fit and fit.analysis.is_partial:
            return True
        return not (fit and document and fit.table is document.table and fit.spec == document.spec)

    @property
    def shows_first_look(self) -> bool:
        """Whether the views show a quick stand-in for the model that is being fitted."""
        return bool(
            self._fitting
            and self._last
            and self._last.is_first_look
            and self._last.asked is self.document
        )

    @property
    def job(self) -> Job | None:
        """The most important work under way."""
        fitting = self._fitting and self._fitting[0]
        return self._loading or next(iter(self._side_jobs), None) or fitting or self.background.job

    # Intents

    def change(self, **settings: Any) -> None:
        self.set_spec(self.spec.changed(**settings))

    def set_spec(self, spec: Spec) -> None:
        if self.document:
            self.commit(replace(self.document, spec=spec.with_a_usable_rule()))

    def restyle(self, **changes: Any) -> None:
        if self.document:
            self.commit(replace(self.document, figure=replace(self.document.figure, **changes)))

    def set_model(self, name: str) -> None:
        self.set_spec(self.spec.with_model(name))

    def set_target(self, name: str) -> None:
        """Features that were left at their defaults are guessed again."""
        if self.document:
            spec = self.spec
            if name != spec.data.target:
                spec = self.unless_default(spec).with_target(name).changed(transform="none")
            self.commit(replace(self.document, spec=spec, is_guessed=False))

    def unless_default(self, spec: Spec) -> Spec:
        """Without its features and labels if nobody chose them, so that they follow a change."""
        if self.choices is None or set(spec.data.features or ()) != self.choices.usual:
            return spec
        return spec.changed(
            features=None, labels=tuple(n for n in spec.data.labels if n not in self.choices.doubts)
        )

    def commit(self, document: Document) -> None:
        if self.document is None:
            self._show(document)
        elif document != self.document:
            self.history.record(self.document, document, self._gesture)

    def begin_gesture(self) -> None:
        """Until it ends, changes make one undo step, and fits in between are shown."""
        self._gesture = object()

    def end_gesture(self) -> None:
        self._gesture = None

    @contextmanager
    def gesture(self, identity: object) -> Iterator[None]:
        """Consecutive changes of the same identity, such as key repeats, make one undo step."""
        outer, self._gesture = self._gesture, self._gesture or hash(identity)
        try:
            yield
        finally:
            self._gesture = outer

    def open_sample(self, sample: Sample) -> None:
        self.load("Opening", sample.load)

    def load[T](
        self, label: str, work: Callable[[], T], then: Callable[[T], None] | None = None
    ) -> None:
        """Make a document on a worker, in place of any other; commit it, unless `then` will."""

        def ended(result: Any, error: Exception | None) -> None:
            self._loading = None
            self._deliver(result, error, then or self.commit)

        if self._loading:
            self._loading.cancel()
        self._loading = self._jobs.once(label, work, ended)
        self.report(None)

    def run[T](self, label: str, work: Callable[[], T], then: Callable[[T], None]) -> Job:
        """Do something on a worker that leaves the document alone, such as an export."""

        def ended(result: T, error: Exception | None) -> None:
            self._side_jobs.remove(job)
            self._deliver(result, error, then)

        self._side_jobs.append(job := self._jobs.once(label, work, ended))
        self.status_changed.emit()
        return job

    def drop(self, job: Job | None) -> None:
        """Give up work that `run` started, if it is still under way."""
        if job in self._side_jobs and job:
            job.cancel()
            self._side_jobs.remove(job)

    def _deliver(self, result: Any, error: Exception | None, then: Callable[[Any], None]) -> None:
        if error:
            self.report(describe(error))
        else:
            then(result)
        self.status_changed.emit()

    def report(self, notice: Message | None) -> None:
        self.notice = notice
        self.status_changed.emit()

    def refuse(self, text: str) -> None:
        """Say why something that the user typed cannot be taken."""
        self.report(Message("input", text, "error"))

    def cancel(self) -> None:
        """Stop all work. If a fit was under way, the controls go back to what the views show."""
        was_fitting = self._fitting is not None
        self._stop()
        if was_fitting and self._settled and self.stale:
            self._go_back(self._settled)
        elif was_fitting and self.stale:
            text = "The fit was cancelled. Change a setting to start again."
            self.error = Message("cancelled", text, "error")
        elif not self.stale:
            self.refresh()  # so that no view goes on waiting for work that was given up
        self.status_changed.emit()

    def _go_back(self, shown: Document) -> None:
        """Pins and notes that were made meanwhile stay."""
        now = self.document
        is_same_work = now is not None and now.origin is shown.origin
        self.commit(
            replace(shown, pinned=now.pinned, note=now.note, figure=now.figure)
            if now and is_same_work
            else shown
        )

    def close(self) -> None:
        self._closed, self.pipeline = True, Pipeline()  # which lets go of the cache
        self._stop()

    def _stop(self) -> None:
        fitting = self._fitting and self._fitting[0]
        for job in filter(None, [self._loading, fitting, self._glimpse, *self._side_jobs]):
            job.cancel()
        self._loading, self._fitting, self._side_jobs, self._again = None, None, [], False
        self.background.cancel()

    # Keeping the views in step

    def watch(self, view: View) -> None:
        self._views.append(view)

    def give_way(self) -> None:
        """Background work pauses for a moment, so that the window can draw what is new."""
        self.background.give_way()

    def _show(self, document: Document) -> None:
        before, self.document, self.notice = self.document, document, None
        if before is None or before.origin is not document.origin:
            self.background.want([])  # details of other data would only slow the new fit
            self.work_changed.emit()
        self.give_way()
        self.refresh()
        self.document_changed.emit()

    def refresh(self) -> None:
        """Work out the visible views again, as after a change to their own options."""
        if self.document is None or self._closed:
            return
        if self._fitting:
            job, running = self._fitting
            is_frame = self._gesture is not None and job.age < _WORTH_FINISHING
            if is_frame or _share_analysis(running, self.document):
                self._again = True
                self._refresh_first_look()
                return
            job.cancel()
        work = partial(outcomes_of, self.pipeline, self.document, self._last, self._queries())
        self._again = False
        outcomes: list[FitOutcome] = []
        self._fitting = (
            self._jobs.start(
                "Fitting",
                work,
                lambda outcome: (
                    self._take(outcome) if outcome.is_first_look else outcomes.append(outcome)
                ),
                lambda error: self._finished(next(iter(outcomes), None), error),
            ),
            self.document,
        )
        self.status_changed.emit()

    def _queries(self) -> dict[View, Query]:
        return {view: query for view in self._views if (query := view.query())}

    def _refresh_first_look(self) -> None:
        """A view that opens during a long search shows the first model too."""
        if not self.shows_first_look or (first := self._last) is None:
            return

        def show(found: dict[View, Any] | None, _: Exception | None) -> None:
            for view, data in found.items() if found and self._last is first else ():
                view.present(data)

        if self._glimpse:
            self._glimpse.cancel()
        work = partial(answers, self.pipeline, first, self._queries())
        self._glimpse = self._jobs.once("Drawing", work, show)

    def _finished(self, outcome: FitOutcome | None, error: Exception | None) -> None:
        self._fitting = None
        self.error = outcome.error if outcome else describe(error or RuntimeError("no result"))
        if outcome is not None:
            before = self.shown and self.shown.analysis
            self._take(outcome)
            if outcome.fit and outcome.fit.analysis is not before:
                self.give_way()
        if self._again:
            self.refresh()
        self.background.want(outcome.tasks if outcome and outcome.fit else [])
        self.status_changed.emit()

    def _take(self, outcome: FitOutcome) -> None:
        has_news = outcome.choices not in (None, self.choices)
        self.choices = outcome.choices or self.choices
        is_final = not outcome.is_first_look
        if is_final and self.document is outcome.asked and outcome.document != outcome.asked:
            self.document, has_news = outcome.document, True
        if outcome.fit:
            self._last, self._settled = outcome, outcome.document if is_final else self._settled
        elif self._last and self._last.document.origin is not outcome.asked.origin:
            self._last = self._settled = None  # other data's results would only mislead
            for view in self._views:
                view.present(Unavailable("Nothing is fitted yet."))
        if has_news:
            self.document_changed.emit()
        if outcome.fit:
            for view in self._views:
                if view in outcome.shown:
                    view.present(outcome.shown[view])
            self.results_changed.emit()
            self.background.let_paint()
        if outcome.is_first_look:
            self.error = None
            self.status_changed.emit()


def _share_analysis(one: Document, other: Document) -> bool:
    return one.table is other.table and one.spec.same_analysis(other.spec)
