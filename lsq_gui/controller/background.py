"""Runs the views' background tasks, one at a time, and only while the user changes nothing."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QTimer

from lsq_gui.controller.jobs import Job, Jobs
from lsq_gui.controller.outcome import describe
from lsq_gui.views.context import BackgroundTask, State

_REST = 0.12  # seconds


class Background(QObject):
    def __init__(self, parent: QObject, jobs: Jobs, refresh: Callable[[], None]) -> None:
        super().__init__(parent)
        self._jobs, self._refresh = jobs, refresh
        self._wanted: list[BackgroundTask[Any]] = []
        self.cancelled: list[BackgroundTask[Any]] = []  # that the visible views still ask for
        self._running: BackgroundTask[Any] | None = None
        self.job: Job | None = None
        self._rest = QTimer(self, singleShot=True, interval=int(_REST * 1000))
        self._rest.timeout.connect(self._start)
        self._painted = QTimer(self, singleShot=True, interval=1)  # which is after what is posted
        self._painted.timeout.connect(self._go_on)

    @property
    def working(self) -> bool:
        return bool(self._wanted) or self.job is not None

    def give_way(self) -> None:
        """The user has changed something."""
        self._rest.start()
        if self.job:
            self.job.progress.hold(_REST)

    def let_paint(self) -> None:
        """The views have new results, and would wait for the GIL at each stroke."""
        if self.job:
            self.job.progress.hold(_REST)
            self._painted.start()

    def _go_on(self) -> None:
        if self.job and not self._rest.isActive():
            self.job.progress.hold(0)

    def want(self, tasks: list[BackgroundTask[Any]]) -> None:
        self.cancelled = [task for task in tasks if task.result.state is State.CANCELLED]
        self._wanted = [task for task in tasks if task not in self.cancelled]
        self._wanted = [task for task in self._wanted if not task.is_unasked] or self._wanted
        if self.job and self._running not in self._wanted:
            self.job.cancel()
            self.job = None
        if not self._rest.isActive():
            self._start()

    def _pending(self) -> list[BackgroundTask[Any]]:
        return [task for task in self._wanted if task.result.state is State.PENDING]

    def cancel(self) -> None:
        for task in self._pending():
            task.become(State.CANCELLED)
        self.want([])

    def resume(self) -> None:
        for task in self.cancelled:
            task.become(State.PENDING)
        self._refresh()

    def _start(self) -> None:
        if self.job is not None or not self._wanted:
            return
        if (task := next(iter(self._pending()), None)) is None:  # done since the views last asked
            self._wanted = []
            self._refresh()
            return

        def ended(error: Exception | None) -> None:
            if error:
                task.become(State.FAILED, describe(error).text)
            self.job = None
            self._refresh()

        self._running = task
        self.job = self._jobs.start("Working", task.run, lambda _: self._refresh(), ended)
