"""Writes to disk in order, on a thread that nothing cancels and that Python waits for at exit."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from PySide6.QtCore import QObject, QTimer

Then = Callable[[Exception | None], None]


class Writer(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(1, "Saving")
        self._waiting: deque[tuple[Future[None], Then | None]] = deque()
        # Polled, since the thread may outlive the window and so must not signal it.
        self._poll = QTimer(self, interval=20)
        self._poll.timeout.connect(self._deliver)

    @property
    def idle(self) -> bool:
        return not self._waiting

    def submit(self, work: Callable[[], None], then: Then | None = None) -> Future[None]:
        future = self._pool.submit(work)
        self._waiting.append((future, then))
        self._poll.start()
        return future

    def _deliver(self) -> None:
        while self._waiting and self._waiting[0][0].done():
            future, then = self._waiting.popleft()
            error = future.exception()
            if then:  # a panic in Polars is no Exception
                then(error if isinstance(error, Exception | None) else RuntimeError(error))
        if not self._waiting:
            self._poll.stop()
