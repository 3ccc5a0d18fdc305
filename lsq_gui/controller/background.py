"""Does the views' slow work, one chore at a time, and only while the user's hand rests."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

from lsq_gui.controller.jobs import Job, Jobs
from lsq_gui.controller.outcome import describe
from lsq_gui.views.context import Chore

_REST = 0.12  # seconds


class Background(QObject):
    def __init__(self, parent: QObject, jobs: Jobs, refresh: Callable[[], None]) -> None:
        super().__init__(parent)
        self._jobs, self._refresh = jobs, refresh
        self._wanted: list[Chore] = []
        self._running: Chore | None = None
        self.job: Job | None = None
        self._rest = QTimer(self, singleShot=True, interval=int(_REST * 1000))
        self._rest.timeout.connect(self._start)

    @property
    def working(self) -> bool:
        return bool(self._wanted) or self.job is not None

    def give_way(self) -> None:
        """The user has changed something."""
        self._rest.start()
        if self.job:
            self.job.progress.hold(_REST)

    def want(self, chores: list[Chore]) -> None:
        self._wanted = chores
        if self.job and self._running not in chores:
            self.job.cancel()
            self.job = None
        if not self._rest.isActive():
            self._start()

    def cancel(self) -> None:
        for chore in self._wanted:
            chore.give_up()
        self.want([])

    def _start(self) -> None:
        if self.job is not None or not self._wanted:
            return
        chore = next((chore for chore in self._wanted if not chore.result.finished), None)
        if chore is None:  # finished since the views last asked
            self._wanted = []
            self._refresh()
            return

        def ended(error: Exception | None) -> None:
            if error:
                chore.give_up(describe(error).text)
            self.job = None
            self._refresh()

        self._running = chore
        self.job = self._jobs.start("Working", chore.run, lambda _: self._refresh(), ended)
