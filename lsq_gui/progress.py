"""How long work reports its progress and learns that it was cancelled."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Cancelled(BaseException):
    """Unwinds a job that is no longer wanted. Like KeyboardInterrupt, it is not an error."""


class Progress:
    """Written by a job and read by whoever waits for it."""

    def __init__(self) -> None:
        self.label = ""
        self.fraction: float | None = None
        self.stop_flag = bytearray(1)  # a buffer, so that compiled loops can watch it too
        self.held_until = 0.0

    def cancel(self) -> None:
        self.stop_flag[0] = 1

    def hold(self, seconds: float) -> None:
        """Make the job wait at its next checkpoint, while something more urgent runs."""
        self.held_until = time.monotonic() + seconds


_UNWATCHED = Progress()
_current: ContextVar[Progress] = ContextVar("progress", default=_UNWATCHED)


def current() -> Progress:
    return _current.get()


def is_watched() -> bool:
    """Whether this is a job of the window, which must stay responsive."""
    return _current.get() is not _UNWATCHED


@contextmanager
def reporting_to(progress: Progress) -> Iterator[None]:
    token = _current.set(progress)
    try:
        yield
    finally:
        _current.reset(token)


def checkpoint(label: str | None = None, fraction: float | None = None) -> None:
    """Stop here if the job was cancelled; else say what it is doing and how far it is."""
    progress = _current.get()
    while (
        progress.held_until and progress.held_until > time.monotonic() and not progress.stop_flag[0]
    ):
        time.sleep(0.005)
    if progress.stop_flag[0]:
        raise Cancelled
    if label is not None:
        progress.label, progress.fraction = label, fraction
