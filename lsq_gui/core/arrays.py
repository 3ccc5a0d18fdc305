"""Names for the arrays that the core passes around, and values computed on first use."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np
import numpy.typing as npt

Floats = npt.NDArray[np.float64]
Ints = npt.NDArray[np.integer[Any]]
Bools = npt.NDArray[np.bool_]

EPSILON = float(np.finfo(np.float64).eps)

T = TypeVar("T")


class lazy(Generic[T]):
    """A cached property without a lock.

    Python 3.11's `cached_property` shares one lock between all instances, which would make
    folds wait for each other and the window wait for a cancelled job.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value


def squared_norms(rows: Floats) -> Floats:
    """The squared length of each row."""
    norms: Floats = np.einsum("ij,ij->i", rows, rows)
    return norms


def triangle(rows: Floats) -> Floats:
    """R with RᵀR = rowsᵀ·rows, and no more rows than columns."""
    return rows if len(rows) <= rows.shape[1] else np.asarray(np.linalg.qr(rows, "r"), np.float64)


def chunks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def holds(positions: Ints, rows: Ints | int) -> Bools:
    """Whether each of `rows` is among the sorted `positions`."""
    return np.asarray(np.searchsorted(positions, rows, "right") > np.searchsorted(positions, rows))
