"""Spreads folds, blocks of rows and batches of columns over the cores."""

import contextvars
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import numpy as np  # noqa: F401  (loads the BLAS that threadpoolctl looks for)
from threadpoolctl import ThreadpoolController

from lsq_gui.progress import checkpoint

WORKERS = min(os.process_cpu_count() or 1, 8)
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


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork has none of its threads.

    There are spare threads, so that a cancelled job still inside LAPACK holds up nobody.
    """
    return ThreadPoolExecutor(8 * WORKERS)


def _as_task[R](work: Callable[[], R]) -> Callable[[], R]:
    """With the caller's progress, and marked so that it starts no threads of its own."""
    context = contextvars.copy_context()
    context.run(_inside_task.set, True)
    return partial(context.run, work)


def _start[R](work: Callable[[], R]) -> Future[R]:
    return _pool(os.getpid()).submit(_as_task(work))


def _is_serial(cost: float) -> bool:
    return cost < WORTH_A_THREAD or WORKERS == 1 or _inside_task.get()


def stretches(count: int, cost: float) -> list[slice]:
    """So many items in one stretch for each thread that `each` would use at this cost."""
    size = max(count if _is_serial(cost) else -(-count // WORKERS), 1)
    return [slice(start, start + size) for start in range(0, count, size)]


@contextmanager
def alongside(work: Callable[[], object], cost: float) -> Iterator[None]:
    """Do `work` on another thread during the block, or just before it if that is not worthwhile."""
    if _is_serial(cost):
        work()
        yield
        return
    with single_threaded_blas():
        future = _start(work)
        yield
        future.result()


def each[T, R](function: Callable[[T], R], items: Iterable[T], cost: float) -> Iterator[R]:
    """`map`, in order, on several threads if one item takes about `cost` multiplications.

    Items are drawn only as threads come free, so a generator of large things stays small.
    """
    if _is_serial(cost):
        for item in items:
            checkpoint()
            yield function(item)
        return
    numbered, results = enumerate(items), dict[int, R]()
    drawing, abandoned = threading.Lock(), threading.Event()

    def do_one() -> bool:
        with drawing:
            entry = None if abandoned.is_set() else next(numbered, None)
        if entry is not None:
            checkpoint()
            results[entry[0]] = function(entry[1])
        return entry is not None

    def do_all() -> None:
        while do_one():
            pass

    # The caller works too: waking it for each result would cost as much as a small task.
    with single_threaded_blas():
        others = [_start(do_all) for _ in range(WORKERS - 1)]
        own, delivered, is_over = _as_task(do_one), 0, False
        try:
            while not is_over:
                is_over = not own()
                for other in others:
                    if is_over or other.done():
                        other.result()
                while delivered in results:
                    yield results.pop(delivered)
                    delivered += 1
        finally:
            abandoned.set()
