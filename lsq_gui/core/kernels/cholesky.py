"""A Cholesky factor of the active terms, which are the first `count` of `order`.

Row j of `factor` holds term j's coordinates in the orthonormal basis that those terms span.
"""

import math

import numpy as np

from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.kernels.vectors import Four, FourRows, dot, dot_of_four, entries, four_of, tile

# A term that all but depends on the active ones gets this share of its square as its pivot.
# The result is then exact for a G that differs by no more than its own rounding.
_MIN_PIVOT = 1e-15
_BATCH = 32  # rows that stay in the cache while the older ones pass by


def pivot_of(square: float, explained: float) -> float:
    # A negative remainder shows how large the rounding is, and a smaller pivot would amplify it.
    return math.sqrt(max(abs(square - explained), _MIN_PIVOT * square))


def append(gram: Floats, ridges: Floats, factor: Floats, order: Ints, start: int, end: int) -> None:
    """Extend the factor from `start` terms to `end`, several for each reading of it."""
    for first in range(start, end, _BATCH):
        last = min(first + _BATCH, end)
        for low in range(0, last, 4):
            olds = four_of(order, low, last)
            for place in range(max(first, low), last, 4):
                news = four_of(order, place, last)
                found = tile(factor, news, factor, olds, 0, low)
                for m in range(min(4, last - place)):
                    j = news[m]
                    for n in range(min(4, place + m + 1 - low)):
                        old, known = olds[n], found[m][n]
                        for k in range(low, low + n):
                            known += factor[j, k] * factor[old, k]
                        if j == old:
                            factor[j, low + n] = pivot_of(gram[j, j] + ridges[j], known)
                        else:
                            factor[j, low + n] = (gram[j, old] - known) / factor[old, low + n]


def solve_lower(factor: Floats, order: Ints, count: int, values: Floats) -> None:
    for i in range(count):
        row = factor[order[i]]
        values[i] = (values[i] - dot(row, values, i)) / row[i]


def _solve_four(factor: Floats, rows: FourRows, i: int, sides: Floats, m: int) -> Four:
    """Back-substitution in `sides[m]` for the four terms from place i on."""
    p, q, r, s = rows
    # Reciprocals do not wait for the values, as divisions would.
    d = sides[m, i + 3] * (1 / factor[s, i + 3])
    c = (sides[m, i + 2] - d * factor[s, i + 2]) * (1 / factor[r, i + 2])
    b = (sides[m, i + 1] - d * factor[s, i + 1] - c * factor[r, i + 1]) * (1 / factor[q, i + 1])
    a = (sides[m, i] - d * factor[s, i] - c * factor[r, i] - b * factor[q, i]) * (1 / factor[p, i])
    sides[m, i], sides[m, i + 1], sides[m, i + 2], sides[m, i + 3] = a, b, c, d
    return a, b, c, d


def solve_upper(factor: Floats, order: Ints, count: int, sides: Floats) -> None:
    """Solve each row of `sides` with the factor's transpose, in place and four terms at a time."""
    whole = count - count % 4
    for m in range(len(sides)):
        for i in range(count - 1, whole - 1, -1):
            sides[m, i] = solved = sides[m, i] / factor[order[i], i]
            for k in range(i):
                sides[m, k] -= solved * factor[order[i], k]
    for panel in range(whole // 4):
        i = whole - 4 - 4 * panel
        rows = four_of(order, i, whole)
        for m in range(1, len(sides), 2):
            a = _solve_four(factor, rows, i, sides, m - 1)
            b = _solve_four(factor, rows, i, sides, m)
            for k in range(i):
                own = entries(factor, rows, k)
                sides[m - 1, k] -= dot_of_four(a, own)
                sides[m, k] -= dot_of_four(b, own)
        if len(sides) % 2:
            m = len(sides) - 1
            a = _solve_four(factor, rows, i, sides, m)
            for k in range(i):
                sides[m, k] -= dot_of_four(a, entries(factor, rows, k))


def _rotate(row: Floats, cosines: Floats, sines: Floats, count: int) -> float:
    """Turn each pair of neighbours in `row` in order; give what is carried out at the end."""
    carried = row[0]
    for k in range(count):
        following = row[k + 1]
        row[k] = cosines[k] * carried + sines[k] * following
        carried = cosines[k] * following - sines[k] * carried
    return float(carried)


def _rotate_four(
    p: Floats, q: Floats, r: Floats, s: Floats, cosines: Floats, sines: Floats, count: int
) -> None:
    """`_rotate` four rows at once, since within one row each turn waits for the last."""
    a, b, c, d = p[0], q[0], r[0], s[0]
    for k in range(count):
        cosine, sine = cosines[k], sines[k]
        p[k], a = cosine * a + sine * p[k + 1], cosine * p[k + 1] - sine * a
        q[k], b = cosine * b + sine * q[k + 1], cosine * q[k + 1] - sine * b
        r[k], c = cosine * c + sine * r[k + 1], cosine * r[k + 1] - sine * c
        s[k], d = cosine * d + sine * s[k + 1], cosine * s[k + 1] - sine * d


def remove(factor: Floats, order: Ints, count: int, place: int, tracked: int) -> None:
    """Move a term to the end of the active ones, rotating the first `tracked` rows to match."""
    leaving = order[place]
    for i in range(place + 1, count):
        factor[leaving, i] = 0.0
        order[i - 1] = order[i]
    order[count - 1] = leaving
    turns, tail = count - 1 - place, factor[:, place:]
    cosines, sines = np.empty(turns), np.empty(turns)
    for k in range(turns):
        row = factor[order[place + k], place:]
        carried = _rotate(row, cosines, sines, k)
        row[k] = length = math.hypot(carried, row[k + 1])
        cosines[k], sines[k] = carried / length, row[k + 1] / length
    whole = tracked - (tracked - count + 1) % 4
    for i in range(count - 1, whole, 4):
        p, q, r, s = tail[order[i]], tail[order[i + 1]], tail[order[i + 2]], tail[order[i + 3]]
        _rotate_four(p, q, r, s, cosines, sines, turns)
    for i in range(whole, tracked):
        _rotate(tail[order[i]], cosines, sines, turns)
