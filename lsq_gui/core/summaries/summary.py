"""Summaries of [Φ y] over a set of rows, from which fits and errors follow without the rows.

A summary has the weighted means and the centred scatter in two forms. The cross-products,
`gram`, are quick to get but square the condition number. A `root` R with RᵀR = gram keeps it,
and is computed by QR only when a user of the summary finds the cross-products too coarse.
Summaries are only ever added up: "total minus fold" would lose everything to one huge cell.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise, starmap

import numpy as np

from lsq_gui.core.arrays import Floats, Ints, along_path, chunks, squared_norms, triangle
from lsq_gui.core.design import Coefficients, DesignRows
from lsq_gui.core.kernels import compilation, products
from lsq_gui.core.summaries.wide_root import WideRoot
from lsq_gui.parallel import WORKERS, each, stretches
from lsq_gui.progress import checkpoint

_MAX_CANCELLATION = 1e6  # leaves ten digits of an error taken from cross-products
NARROW = 128  # columns; with more, BLAS is as fast as our own cross-products
_CACHED_CELLS = 40_000
_BLOCK_CELLS = 1_300_000
_MAX_BLOCK_CELLS = 30_000_000


class Summary(ABC):
    count: int
    weight: float
    mean: Floats

    @cached_property
    def gram(self) -> Floats:
        return self.root.T @ self.root

    @cached_property
    def root(self) -> Floats:
        return self._make_root()

    @abstractmethod
    def _make_root(self) -> Floats: ...

    @cached_property
    def squares(self) -> Floats:
        """Each column's weighted sum of squares about its mean: the diagonal of `gram`."""
        return self.gram.diagonal(0, -2, -1)

    @cached_property
    def wide_root(self) -> WideRoot:
        return WideRoot(self.root)

    @cached_property
    def with_target(self) -> Floats:
        """Each centred column's weighted product with the target: the last row of `gram`."""
        row: Floats = self.gram[-1]
        return row

    def squared_error(self, fits: Coefficients) -> Floats:
        """Σ vᵢ (yᵢ − ŷᵢ)² for each fit."""
        columns, values = fits.columns, fits.values
        at_mean = np.matvec(values, self.mean.take(columns, -1))
        bias = self.mean[..., -1:] - fits.intercepts - at_mean
        error: Floats = self._spread(columns, values) + self.weight * bias * bias
        return error

    def _spread(self, columns: Ints, values: Floats) -> Floats:
        gram, sizes = self.gram, np.sqrt(self.squares)
        if len(columns) < sizes.shape[-1] - 1:
            gram, sizes = gram[np.ix_(*[np.append(columns, -1)] * 2)], sizes[np.append(columns, -1)]
        pulls = along_path(values, gram[..., :-1, :])[..., :-1]
        pulls -= 2 * gram[..., -1:, :-1]
        spread: Floats = np.vecdot(pulls, values) + gram[..., -1, -1:]
        cancelled = np.matvec(np.abs(values), sizes[..., :-1]) + sizes[..., -1:]
        if not np.count_nonzero(cancelled * cancelled > _MAX_CANCELLATION * spread):
            return spread
        return self._exact_spread(columns, values)

    def _exact_spread(self, columns: Ints, values: Floats) -> Floats:
        chosen = self.wide_root.columns(np.append(columns, -1))
        return squared_norms(values @ chosen[:-1] - chosen[-1])


def centre(block: Floats, weights: Floats | None) -> tuple[float, Floats]:
    """Centre and weight a block in place; give its total weight and its means."""
    if weights is None:
        total, mean = float(block.shape[1]), block.sum(axis=1) / block.shape[1]
    else:
        total = float(weights.sum())
        mean = block @ weights / total
    block -= mean[:, None]
    if weights is not None:
        block *= np.sqrt(weights)
    return total, mean


def pooled(weights: Floats, means: Floats) -> tuple[Floats, Floats]:
    """The mean of several groups, and a root of the scatter between their means.

    With several rows of `weights`, there is a result for each.
    """
    mean: Floats = weights.dot(means) / weights.sum(-1, keepdims=True)
    return mean, (means - mean[..., None, :]) * np.sqrt(weights)[..., None]


class RowSummary(Summary):
    """A summary that can go back to its rows."""

    source: DesignRows
    rows: Callable[[], Ints]


class FewRows(RowSummary):
    """The summary of no more rows than columns, whose smallest root is the centred rows."""

    def __init__(self, source: DesignRows, rows: Ints, block: Floats | None = None) -> None:
        """`block` is that of these rows if it is at hand, and is overwritten."""
        self.source, self.rows = source, lambda: rows
        self._block = source.block(rows) if block is None else block
        self.count = len(rows)
        weights = None if source.weights is None else source.weights[rows]
        self.weight, self.mean = centre(self._block, weights)

    def _make_root(self) -> Floats:
        return self._block.T

    @cached_property
    def squares(self) -> Floats:
        return squared_norms(self._block)

    @cached_property
    def with_target(self) -> Floats:
        return np.asarray(self._block @ self._block[-1], np.float64)

    def _spread(self, columns: Ints, values: Floats) -> Floats:
        return self._exact_spread(columns, values)


class _Tally:
    """Cross-products of one group of rows, added up block by block."""

    def __init__(self) -> None:
        self.count = 0
        self.weights: list[float] = []
        self.means: list[Floats] = []
        self.gram: Floats | None = None

    def add(self, block: Floats, part: slice, weight: float, mean: Floats) -> None:
        """Some columns of the block, which are centred and weighted already."""
        self.count += part.stop - part.start
        self.weights.append(weight)
        self.means.append(mean)
        if len(block) <= NARROW and (kernel := compilation.if_ready(products.cross_products)):
            self.gram = np.zeros((len(block), len(block))) if self.gram is None else self.gram
            kernel(block, part.start, part.stop, self.gram)
        else:
            product = block[:, part] @ block[:, part].T
            self.gram = product if self.gram is None else np.add(self.gram, product, out=product)


class ManyRows(RowSummary):
    """A summary by its cross-products."""

    def __init__(
        self,
        source: DesignRows,
        rows: Callable[[], Ints],
        count: int,
        weight: float,
        mean: Floats,
        gram: Floats,
    ) -> None:
        self.source = source
        self.rows = rows
        self.count = count
        self.weight = weight
        self.mean = mean
        self.__dict__["gram"] = gram

    @staticmethod
    def tallied(source: DesignRows, rows: Callable[[], Ints], tallies: list[_Tally]) -> ManyRows:
        weights = [weight for tally in tallies for weight in tally.weights]
        means = [mean for tally in tallies for mean in tally.means]
        gram, *others = [tally.gram for tally in tallies if tally.gram is not None]
        mean = means[0]
        if len(means) > 1:
            mean, between = pooled(np.array(weights), np.array(means))
            gram = sum(others, gram + between.T @ between)
        return ManyRows(source, rows, sum(t.count for t in tallies), sum(weights), mean, gram)

    def _make_root(self) -> Floats:
        source, rows = self.source, self.rows()
        root = np.empty((0, source.width + 1))
        for part in chunks(len(rows), max(2048, 4 * source.width)):
            checkpoint()
            block = source.block(rows[part]) - self.mean[:, None]
            root = triangle(np.vstack([root, (block * np.sqrt(source.weights_at(rows[part]))).T]))
        return root


class Merged(Summary):
    def __init__(self, parts: Sequence[Summary]) -> None:
        self._parts = parts
        weights = np.array([part.weight for part in parts])
        self.count, self.weight = sum(part.count for part in parts), sum(p.weight for p in parts)
        self.mean, self._between = pooled(weights, np.array([part.mean for part in parts]))

    @cached_property
    def gram(self) -> Floats:
        # With a copy, NumPy does not mirror a triangle, which takes longer than this product.
        gram = np.asarray(self._between.T.dot(self._between.copy()), np.float64)
        grams = [part.gram for part in self._parts if part.count > 1]
        for rows in chunks(len(gram), _CACHED_CELLS // len(gram) + 1):
            sums = gram[rows]
            for own in grams:
                sums += own[rows]
        return gram

    def _make_root(self) -> Floats:
        missing = sum(part.count for part in self._parts if "root" not in part.__dict__)
        cost = missing * len(self.mean) ** 2 / (20 * len(self._parts))
        return triangle(
            np.vstack([*each(lambda part: part.root, self._parts, cost), self._between])
        )


def summarise(source: DesignRows, rows: Ints) -> RowSummary:
    return summarise_groups(source, rows, np.zeros(len(rows), np.uint8), 1)[0]


def summarise_groups(source: DesignRows, rows: Ints, labels: Ints, groups: int) -> list[RowSummary]:
    """A summary for each label, from one pass over the rows. No group may be empty."""
    width = source.width + 1
    if len(rows) <= width:
        return [FewRows(source, rows[labels == group]) for group in range(groups)]
    # A block is long enough for each group's product to outweigh adding it to the tally.
    size = max(_BLOCK_CELLS // width, min(groups * width, _MAX_BLOCK_CELLS // width))
    blocks = chunks(len(rows), size)

    def tally_stripe(stripe: list[slice]) -> list[_Tally]:
        tallies = [_Tally() for _ in range(groups)]
        for done, block in enumerate(stripe):
            checkpoint("Summarising the rows", done / len(stripe))
            _tally_block(source, rows[block], labels[block], tallies)
        return tallies

    stripes = [blocks[start::WORKERS] for start in range(min(WORKERS, len(blocks)))]
    tallied = list(each(tally_stripe, stripes, (len(stripes) > 1) * size * width))

    def summary(group: int) -> RowSummary:
        return ManyRows.tallied(source, lambda: rows[labels == group], [t[group] for t in tallied])

    return [summary(group) for group in range(groups)]


def by_label(rows: Ints, labels: Ints, count: int) -> tuple[Ints, list[slice]]:
    """The rows in the order of their labels, and the stretch that each label then has."""
    ends = np.bincount(labels, minlength=count).cumsum().tolist()
    return rows[np.argsort(labels, kind="stable")], [*starmap(slice, pairwise([0, *ends]))]


_Centred = tuple[Floats, list[slice], list[float], Floats]  # a block; its parts' weights and means


def _centred(source: DesignRows, rows: Ints, labels: Ints, count: int) -> _Centred:
    """The block of these rows in the order of their labels, each label's centred on its own."""
    if source.weights is None and (deal := compilation.if_ready(products.deal)):
        # Reading the rows as they lie and then moving them is quicker than gathering them.
        order, parts = by_label(numbers := np.arange(len(rows)), labels, count)
        block, means = source.block(rows), np.empty((source.width + 1, count))
        places, ends = np.empty_like(order), np.array([part.stop for part in parts])
        places[order] = numbers
        shares = stretches(len(block), cost := block.size / 2)
        list(each(lambda own: deal(block[own], places, ends, means[own]), shares, cost))
        return block, parts, [float(part.stop - part.start) for part in parts], means.T
    rows, parts = by_label(rows, labels, count)
    block, weights = source.block(rows), None if source.weights is None else source.weights[rows]
    with np.errstate(invalid="ignore"):  # a label may have no rows here
        np.setbufsize(256)  # NumPy copies rows shorter than its buffer, at three times the cost
        found = [centre(block[:, own], None if weights is None else weights[own]) for own in parts]
    return block, parts, [weight for weight, _ in found], np.array([mean for _, mean in found])


def _tally_block(source: DesignRows, rows: Ints, labels: Ints, tallies: list[_Tally]) -> None:
    block, parts, weights, means = _centred(source, rows, labels, len(tallies))
    filled = [k for k, part in enumerate(parts) if part.stop > part.start]
    cost = block.size * len(block) / (20 * len(tallies))
    list(each(lambda k: tallies[k].add(block, parts[k], weights[k], means[k]), filled, cost))
