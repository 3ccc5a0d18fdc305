"""Sizes past which a file is refused before it can exhaust the memory."""

from contextlib import suppress
from pathlib import Path

lazy import psutil

from lsq_gui.messages import InputError

MAX_COLUMNS = 200_000
MAX_LINE_LENGTH = 16_000_000
# The memory that one cell takes at the peak of a reading, in bytes.
NUMBER_BYTES, TEXT_BYTES, OBJECT_BYTES = 20, 48, 100
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def free_memory() -> int:
    """In bytes. Inside a container the system's figure is the host's, so its own limit counts."""
    free = int(psutil.virtual_memory().available)
    with suppress(OSError, ValueError):
        free = min(free, int(_CONTAINER_LIMIT.read_text()) - psutil.Process().memory_info().rss)
    return free


def check_memory(needed: float, what: str) -> None:
    if needed > (free := free_memory()):
        raise InputError(
            f"{what} needs about {needed / 1e6:,.0f} MB of memory, and {free / 1e6:,.0f} MB are "
            "free. Close other programs, or save only the rows and columns that you need."
        )


def check_shape(rows: int, columns: int, cell_bytes: float = NUMBER_BYTES) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Save only the columns that you need."
        )
    check_memory(rows * columns * cell_bytes, f"A table of {rows:,} rows and {columns:,} columns")
