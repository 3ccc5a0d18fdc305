"""Training summaries of a table with more columns than rows, which share one copy of it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from lsq_gui.core.arrays import Floats, Ints, squared_norms
from lsq_gui.core.summaries.summary import FewRows, Merged, RowSummary, Summary, by_label, centre
from lsq_gui.core.summaries.wide_root import WideRoot
from lsq_gui.parallel import each


class WideMerged(Merged):
    """Several summaries of a wide design as one, which never makes the whole of `gram`."""

    @cached_property
    def squares(self) -> Floats:
        return sum((part.squares for part in self._parts), squared_norms(self._between.T))

    @cached_property
    def with_target(self) -> Floats:
        between: Floats = self._between[:, -1] @ self._between
        return sum((part.with_target for part in self._parts), between)


class _SomeRows(RowSummary):
    """A root that goes back to the table for its cells, and so keeps no copy of them."""

    def _choose(self, total: FewRows, rows: Ints) -> None:
        self._total, self.source, self.rows = total, total.source, lambda: rows

    def _make_root(self) -> Floats:
        return FewRows(self.source, self.rows()).root

    @cached_property
    def wide_root(self) -> WideRoot:
        return _RootOfRows(self._total, self.rows())

    def _spread(self, columns: Ints, values: Floats) -> Floats:
        return self._exact_spread(columns, values)


class _Part(_SomeRows):
    def __init__(self, total: FewRows, own: FewRows) -> None:
        self._choose(total, own.rows())
        self.count, self.weight, self.mean = own.count, own.weight, own.mean
        self.__dict__.update(squares=own.squares, with_target=own.with_target)


def parts_of(total: FewRows, rows: Ints, labels: Ints, count: int) -> list[RowSummary]:
    """A summary for each label, from one pass over the table."""
    rows, parts = by_label(rows, labels, count)
    block = total.source.block(rows)

    def part(own: slice) -> RowSummary:
        return _Part(total, FewRows(total.source, rows[own], block[:, own].copy()))

    return [*each(part, parts, block.size / count)]


class RowsLeft(_SomeRows, WideMerged):
    """All the rows of `total` but those held out, which is what `parts` must add up to."""

    def __init__(self, parts: Sequence[Summary], total: FewRows, held_out: RowSummary) -> None:
        super().__init__(parts)
        self._choose(total, np.delete(total.rows(), held_out.rows()))

    @cached_property
    def gram(self) -> Floats:
        return self.root.T @ self.root


class _RootOfRows(WideRoot):
    def __init__(self, total: FewRows, rows: Ints) -> None:
        self._total, self._rows = total, rows
        self._weights = total.source.weights_at(rows)

    def columns(self, chosen: Ints) -> Floats:
        # From the cells themselves: the total's centring loses them to one huge held-out cell.
        block = self._total.source.cells(self._rows, chosen)
        centre(block, None if self._total.source.weights is None else self._weights)
        return block

    def extreme_products(self, vectors: Floats) -> tuple[Floats, Floats]:
        """As for any root. The total's columns serve: a centred vector misses their offset."""
        constant = np.sqrt(self._weights / self._weights.sum())
        padded = np.zeros((len(vectors), self._total.count))
        padded[:, self._rows] = vectors - np.outer(vectors @ constant, constant)
        return self._total.wide_root.extreme_products(padded)
