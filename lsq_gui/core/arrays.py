"""Names for the arrays that the core passes around, and small routines on them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import numpy.typing as npt

Floats = npt.NDArray[np.float64]
Ints = npt.NDArray[np.integer[Any]]
Bools = npt.NDArray[np.bool_]

EPSILON = float(np.finfo(np.float64).eps)


def squared_norms(rows: Floats) -> Floats:
    """The squared length of each row."""
    norms: Floats = np.einsum("ij,ij->i", rows, rows)
    return norms


def triangle(rows: Floats) -> Floats:
    """R with RᵀR = rowsᵀ·rows, and no more rows than columns."""
    return rows if len(rows) <= rows.shape[1] else np.asarray(np.linalg.qr(rows, "r"), np.float64)


def chunks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def random_rows(count: int, most: int) -> Ints:
    """At most so many, in order. Drawn at random, they cannot fall in step with a cycle."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False, shuffle=False))


def along_path(values: Floats, matrix: Floats) -> Floats:
    """values @ matrix, quicker where neighbouring rows of `values` have zeros in common."""
    if values.ndim > 2 or len(values) * matrix.size < 5_000_000:
        return values @ matrix
    products = np.empty((len(values), matrix.shape[1]))
    for part in chunks(len(values), max(50, len(values) // 6)):
        used: Ints | slice = np.flatnonzero(is_used := values[part].any(axis=0))
        used = used if is_used.mean() < 0.8 else slice(None)
        np.matmul(values[part, used], matrix[used], out=products[part])
    return products


def holds(positions: Ints, rows: Ints | int) -> Bools:
    """Whether each of `rows` is among the sorted `positions`."""
    return np.asarray(np.searchsorted(positions, rows, "right") > np.searchsorted(positions, rows))


def alike(columns: Iterable[Floats], count: int) -> Ints:
    """Numbers the rows, so that those with equal values in all the columns share a number."""
    keys = np.zeros(count, np.uint64)
    for done, column in enumerate(columns):
        keys ^= (column + 0.0).view(np.uint64)  # adding makes −0 into 0
        keys *= np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(29)
        if done in (0, 7) and np.diff(np.sort(keys)).all():  # most tables end here
            return np.arange(count)
    return np.unique(keys, return_inverse=True)[1]
