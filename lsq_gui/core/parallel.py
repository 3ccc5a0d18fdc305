"""Spreads folds and blocks of rows over the cores."""

import contextvars
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np  # noqa: F401  (loads the BLAS that threadpoolctl looks for)
from threadpoolctl import ThreadpoolController

from lsq_gui.progress import checkpoint

T = TypeVar("T")
R = TypeVar("R")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
WORKERS = min(_CORES or 1, 8)
WORTH_A_THREAD = 200_000  # multiplications in one task; below it, handing over costs more

_inside_task = contextvars.ContextVar("inside_task", default=False)
_lock = threading.Lock()
_users = 0
_limit: Any = None


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """BLAS threads spin while idle, which takes the cores from our tasks and from the window."""
    global _users, _limit
    with _lock:
        _users += 1
        if _users == 1:
            _limit = _blas().limit(limits=1)
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _limit.restore_original_limits()


def _run(function: Callable[[T], R], item: T) -> R:
    _inside_task.set(True)
    checkpoint()
    return function(item)


def each(function: Callable[[T], R], items: Iterable[T], cost: float) -> Iterator[R]:
    """`map`, in order, on several threads if one item takes about `cost` multiplications.

    Items are drawn only as threads come free, so a generator of large things stays small.
    """
    if cost < WORTH_A_THREAD or WORKERS == 1 or _inside_task.get():
        for item in items:
            checkpoint()
            yield function(item)
        return
    # A pool for each call: a cancelled job that is still inside LAPACK holds up nobody.
    with single_threaded_blas(), ThreadPoolExecutor(WORKERS) as pool:
        waiting: deque[Future[R]] = deque()
        for item in items:
            waiting.append(pool.submit(contextvars.copy_context().run, _run, function, item))
            if len(waiting) > 2 * WORKERS:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
