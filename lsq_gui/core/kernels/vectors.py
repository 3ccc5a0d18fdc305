"""Products and sums of vectors. Taking several at once spares loads, which are what takes time."""

import numpy as np

from lsq_gui.core.arrays import Floats, Ints

Four = tuple[float, float, float, float]
FourRows = tuple[int, int, int, int]  # by number: Numba counts references to views, which is slow


def aligned(rows: int, columns: int) -> Floats:
    """Room for at least so many columns, in rows that each begin a line of the cache."""
    if columns < 64:  # too short to gain from it
        return np.empty((rows, columns))
    columns += -columns % 8
    room = np.empty(rows * columns + 8)
    start = (8 - np.intp(room.ctypes.data) // 8 % 8) % 8
    return room[start : start + rows * columns].reshape(rows, columns)


def dot(a: Floats, b: Floats, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += a[i] * b[i]
    return total


def add_multiple(out: Floats, multiple: float, a: Floats, count: int) -> None:
    for i in range(count):
        out[i] += multiple * a[i]


def copy(out: Floats, a: Floats, count: int) -> None:
    for i in range(count):
        out[i] = a[i]


def four_from(first: int, end: int) -> FourRows:
    """The last one before `end` stands in for those beyond it."""
    return first, min(first + 1, end - 1), min(first + 2, end - 1), min(first + 3, end - 1)


def four_of(rows: Ints, first: int, end: int) -> FourRows:
    a, b, c, d = four_from(first, end)
    return rows[a], rows[b], rows[c], rows[d]


def entries(matrix: Floats, rows: FourRows, k: int) -> Four:
    return matrix[rows[0], k], matrix[rows[1], k], matrix[rows[2], k], matrix[rows[3], k]


def dot_of_four(a: Four, b: Four) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]


def _plus(sums: Four, multiple: float, values: Four) -> Four:
    a, b, c, d = values
    return (
        sums[0] + multiple * a,
        sums[1] + multiple * b,
        sums[2] + multiple * c,
        sums[3] + multiple * d,
    )


def _half_tile(
    left: Floats, p: int, q: int, right: Floats, others: FourRows, start: int, stop: int
) -> tuple[Four, Four]:
    a = b = (0.0, 0.0, 0.0, 0.0)
    for k in range(np.uint64(start), np.uint64(stop)):  # unsigned, or it is not vectorised
        values = entries(right, others, k)
        a, b = _plus(a, left[p, k], values), _plus(b, left[q, k], values)
    return a, b


def tile(
    left: Floats, rows: FourRows, right: Floats, others: FourRows, start: int, stop: int
) -> tuple[Four, Four, Four, Four]:
    """The products of four rows of `left` with four of `right`, between two columns."""
    # In halves, since sixteen sums would overflow the registers of most processors.
    a, b = _half_tile(left, rows[0], rows[1], right, others, start, stop)
    c, d = _half_tile(left, rows[2], rows[3], right, others, start, stop)
    return a, b, c, d


def dots(matrix: Floats, rows: Ints, vectors: Floats, count: int, out: Floats) -> None:
    """out[m, j] = vectors[m]·matrix[j] for each j in `rows`."""
    whole = len(vectors) - len(vectors) % 4
    for i in range(0, len(rows), 4):
        four = a, b, c, d = four_of(rows, i, len(rows))
        for m in range(0, whole, 4):
            found = tile(vectors, four_from(m, whole), matrix, four, 0, count)
            for n in range(4):
                out[m + n, a], out[m + n, b], out[m + n, c], out[m + n, d] = found[n]
        for m in range(whole, len(vectors)):
            sums = 0.0, 0.0, 0.0, 0.0
            for k in range(count):
                sums = _plus(sums, vectors[m, k], entries(matrix, four, k))
            out[m, a], out[m, b], out[m, c], out[m, d] = sums
