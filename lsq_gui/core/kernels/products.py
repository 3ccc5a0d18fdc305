"""The pass over the rows, for narrow designs: quicker forms of `take`, `mean` and `B @ B.T`."""

import numpy as np

from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.kernels.vectors import four_from, tile

_STRETCH = 1024  # cells of each row at a time, so that all the rows stay in the cache


def gather(values: Floats, rows: Ints, out: Floats) -> None:
    last = np.uint64(len(values) - 1)  # unsigned, which spares the test for a negative place
    for k in range(len(out)):
        out[k] = values[min(np.uint64(rows[k]), last)]


def shuffle(seed: int, out: Ints) -> None:
    """As NumPy's frozen generator does it, which would hold the GIL all the while."""
    np.random.seed(seed)  # noqa: NPY002  (compiled, each thread has a generator of its own)
    np.random.shuffle(out)  # noqa: NPY002


def deal(block: Floats, places: Ints, ends: Ints, means: Floats) -> None:
    """Move each column to its place, and centre each of the stretches that stop at `ends`."""
    dealt = np.empty(len(places))
    for j in range(len(block)):
        for k in range(len(places)):
            dealt[np.uint64(places[k])] = block[j, k]
        for part in range(len(ends)):
            start, stop = np.uint64(ends[part - 1] if part else 0), np.uint64(ends[part])
            total = 0.0
            for k in range(start, stop):
                total += dealt[k]
            means[j, part] = mean = total / float(stop - start)
            for k in range(start, stop):
                block[j, k] = dealt[k] - mean


def cross_products(block: Floats, start: int, stop: int, out: Floats) -> None:
    """Add B·Bᵀ to the symmetric `out`, for B = block[:, start:stop], in tiles of four by four.

    With few rows, BLAS spends most of its time repacking them.
    """
    size = len(block)
    for low in range(start, stop, _STRETCH):
        high = min(low + _STRETCH, stop)
        for i in range(0, size, 4):
            for j in range(0, i + 1, 4):
                found = tile(block, four_from(i, size), block, four_from(j, size), low, high)
                for m in range(min(4, size - i)):
                    for n in range(min(4, size - j)):
                        out[i + m, j + n] += found[m][n]
    for i in range(size):
        for j in range(i):
            out[j, i] = out[i, j]


def count_below(knots: Floats, x: Floats, out: Ints) -> None:
    """`searchsorted` for a few knots, without the branches that a processor cannot foresee."""
    for row in range(len(x)):
        count = 0
        for k in range(len(knots)):
            count += knots[k] <= x[row]
        out[row] = count


def add_sparse(numbers: Ints, values: Floats, weights: Floats, skipped: int, out: Floats) -> None:
    """Add sparse rows' weighted cross-products to the lower triangle of `out`.

    Row i has `values[:, i]` in the rising places `numbers[:, i]`. Products among its first
    `skipped` entries are left out.
    """
    places, own = np.empty(len(values), np.uint64), np.empty(len(values))
    for row in range(len(weights)):
        for k in range(len(own)):
            places[k], own[k] = numbers[k, row], values[k, row]
        for k in range(skipped, len(own)):
            line, weighted = out[places[k]], own[k] * weights[row]
            for m in range(k + 1):
                line[places[m]] += weighted * own[m]
