"""How long work reports its progress and learns that it was cancelled."""

import threading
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
        self.may_run = threading.Event()  # cleared to hold a job at its next checkpoint
        self.may_run.set()

    def cancel(self) -> None:
        self.stop_flag[0] = 1
        self.may_run.set()


_UNWATCHED = Progress()
_current: ContextVar[Progress] = ContextVar("progress", default=_UNWATCHED)


def current() -> Progress:
    return _current.get()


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
    if not progress.may_run.is_set():
        progress.may_run.wait()
    if progress.stop_flag[0]:
        raise Cancelled
    if label is not None:
        progress.label, progress.fraction = label, fraction
