"""Compiles the kernels with Numba, and keeps people from waiting for that.

A kernel is plain Python, written once. Compiling takes seconds on first use, and loading the
cached result most of a second, so the window and the command line run small problems
uncompiled until the compiled code is there.
"""

import inspect
import threading
import zlib
from collections.abc import Callable
from functools import cache
from typing import Any

lazy import numba
lazy from numba.extending import register_jitable

from lsq_gui.core.kernels import active_set, cholesky, homotopy, products, vectors
from lsq_gui.processes import run_elsewhere
from lsq_gui.progress import checkpoint

_SMALL = 24  # columns; a cross-validated lasso of this size takes about 0.2 s uncompiled
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
_MODULES = vectors, cholesky, active_set, homotopy, products
_SOLVERS = homotopy.homotopy, active_set.active_set, active_set.active_sets
SIGNATURES: dict[Callable[..., Any], str] = {
    homotopy.homotopy: "(f8[:, ::1], f8, i8, f8[:, ::1], f8[:, ::1], u1[::1])",
    homotopy.interpolate: "(f8[:, ::1], f8[::1], f8[:, ::1])",
    active_set.breaches: "(f8[:, ::1], f8[:, ::1], f8[:, :], f8[:], f8, f8, f8[::1])",
    active_set.active_set: "(f8[:, ::1], f8[:], f8[:, ::1], f8[:, ::1], u1[::1])",
    active_set.active_sets: "(f8[:, ::1], f8[:, :, ::1], f8, f8[:, :, ::1], u1[::1])",
    products.gather: "(Array(f8, 1, 'A', readonly=True), intp[::1], f8[::1])",
    products.count_below: "(f8[::1], f8[::1], intp[::1])",
    products.add_sparse: "(intp[:, ::1], f8[:, ::1], f8[::1], i8, f8[:, ::1])",
    products.shuffle: "(i8, intp[::1])",
    products.deal: "(f8[:, ::1], intp[::1], intp[::1], f8[:, ::1])",
    products.cross_products: "(f8[:, ::1], i8, i8, f8[:, ::1])",
}

_lock = threading.Lock()
_compiled: dict[Callable[..., Any], Callable[..., Any]] = {}
_background: threading.Thread | None = None
_interpreted_calls_left = 0


def kernel_for(kernel: Callable[..., Any], size: int) -> Callable[..., Any]:
    """The kernel in the form to use now for a problem of `size` columns."""
    global _interpreted_calls_left
    if not _compiled:
        if size <= _SMALL and _interpreted_calls_left > 0:
            _interpreted_calls_left -= kernel in _SOLVERS
            return kernel
        while _background is not None and _background.is_alive():
            checkpoint("Preparing the solver")
            _background.join(0.05)
        load()
    return _compiled[kernel]


def if_ready(kernel: Callable[..., Any]) -> Callable[..., Any] | None:
    """The compiled kernel if it is there already, for one that is not worth waiting for."""
    return _compiled.get(kernel)


def interpret_small_problems(calls: int) -> None:
    global _interpreted_calls_left
    _interpreted_calls_left = calls


def load() -> None:
    """Compile every kernel, or read it from Numba's cache."""
    with _lock:
        if _compiled:
            return
        for helper in {
            own for m in _MODULES for _, own in inspect.getmembers(m, inspect.isfunction)
        }:
            register_jitable(**_OPTIONS)(helper)
        _compiled.update({kernel: compiled(kernel, own) for kernel, own in SIGNATURES.items()})


@cache
def compiled(kernel: Callable[..., Any], signature: str) -> Any:
    """A kernel in machine code. One that a single model uses can be compiled when it is needed."""
    # Numba's cache notices a change only in a kernel's own file, or in its name.
    sources = "".join(map(inspect.getsource, _MODULES))
    kernel.__qualname__ = f"{kernel.__name__}_{zlib.crc32(sources.encode()):x}"
    try:
        dispatcher = numba.njit(nogil=True, cache=True, **_OPTIONS)(kernel)
        _compile(dispatcher, signature)
    except RuntimeError, OSError:  # nowhere to write a cache
        dispatcher = numba.njit(signature, nogil=True, **_OPTIONS)(kernel)
    dispatcher.disable_compile()
    return dispatcher


def _compile(dispatcher: Any, signature: str) -> None:
    try:
        dispatcher.compile(signature)
    except Exception:  # a crash or a full disk can leave anything in a file of the cache
        dispatcher.recompile()  # which empties the cache's index
        dispatcher.compile(signature)


def load_in_background(then: Callable[[], None]) -> None:
    """Fill the cache in another process, where compiling cannot hold this one's GIL; then load."""
    global _background
    if _background is not None:
        return

    def prepare() -> None:
        if not _compiled:
            run_elsewhere(__name__, "load")  # if that fails, load() meets the same fault
        load()
        then()

    _background = threading.Thread(target=prepare, name="compilation", daemon=True)
    _background.start()
