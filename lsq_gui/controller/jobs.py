"""Runs work on threads, and brings its results back to the GUI thread."""

import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from lsq_gui.progress import Cancelled, Progress, reporting_to


class Job:
    def __init__(self, label: str) -> None:
        self.progress, self._started = Progress(), time.monotonic()
        self.progress.label = label

    @property
    def age(self) -> float:
        return time.monotonic() - self._started

    @property
    def cancelled(self) -> bool:
        return bool(self.progress.stop_flag[0])

    def cancel(self) -> None:
        """Takes effect at once: whatever the thread still produces is dropped."""
        self.progress.cancel()


class Jobs(QObject):
    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        label: str,
        steps: Callable[[], Iterable[Any]],
        on_step: Callable[[Any], None],
        on_end: Callable[[Exception | None], None],
    ) -> Job:
        """The callbacks run on the GUI thread, and never after the job is cancelled."""
        job = Job(label)

        def post(callback: Callable[[Any], None], value: object) -> None:
            with suppress(RuntimeError):  # the window may be deleted at any moment
                if not job.cancelled:
                    self._posted.emit((job, partial(callback, value)))

        def work() -> None:
            try:
                with reporting_to(job.progress):
                    for value in steps():
                        post(on_step, value)
            except Cancelled:
                return
            except BaseException as error:  # a panic in Polars is no Exception
                post(on_end, error if isinstance(error, Exception) else RuntimeError(error))
            else:
                post(on_end, None)

        threading.Thread(target=work, name=label, daemon=True).start()
        return job

    def once(
        self, label: str, work: Callable[[], Any], on_end: Callable[[Any, Exception | None], None]
    ) -> Job:
        result: list[Any] = []

        def steps() -> Iterable[Any]:
            result.append(work())
            return ()

        return self.start(
            label, steps, result.append, lambda error: on_end(next(iter(result), None), error)
        )

    def _deliver(self, posted: tuple[Job, Callable[[], None]]) -> None:
        job, callback = posted
        if not job.cancelled:
            callback()
