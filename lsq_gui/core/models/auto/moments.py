"""The cross-products that Auto is fitted from, and the summary of its final columns."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from lsq_gui.core.arrays import Floats, chunks
from lsq_gui.core.bases.categories import Indicators
from lsq_gui.core.bases.smooth import Levels, Local, Side, Surface, Tabled
from lsq_gui.core.design import TrainingRows
from lsq_gui.core.kernels import compilation, products
from lsq_gui.core.models.auto.crowd import Mixtures
from lsq_gui.core.models.auto.parts import Part
from lsq_gui.progress import checkpoint

MANY_ROWS = 2500  # from here on, cross-products are taken of the few functions that are not 0
_BATCH = 16_384


class Moments:
    """Gives Σ vᵢ aᵢbᵢᵀ over some rows, for 1, the target and parts' columns, less their origins."""

    def __init__(self, rows: TrainingRows, origin: float) -> None:
        self.rows, self._origin = rows, origin  # the target's
        self._known: dict[Part | Side, Floats] = {}

    def side(self, side: Side) -> Floats:
        if side not in self._known:
            self._known[side] = side.columns(self.rows.inputs)
        return self._known[side]

    def columns(self, part: Part) -> Floats:
        if isinstance(block := part.block, Surface):
            left, right = self.side(block.left), self.side(block.right)
            return np.asarray(left[block.places[0]] * right[block.places[1]])
        if part not in self._known:
            self._known[part] = block.columns(self.rows.inputs) - part.origin[:, None]
        return self._known[part]

    def of(self, parts: Sequence[Part], given: Floats | None = None, known: int = 0) -> Floats:
        """The whole matrix. That of the first `known` parts may be `given`."""
        start = 0 if given is None else len(given)
        is_dense = len(self.rows) < MANY_ROWS or any(isinstance(p.block, Mixtures) for p in parts)
        new = self._dense(parts, start) if is_dense else self._sparse(parts, known + bool(start))
        whole = np.empty((new.shape[1], new.shape[1]))
        whole[start:], whole[:start, start:] = new, new[:, :start].T
        if given is not None:
            whole[:start, :start] = given
        return whole

    def _dense(self, parts: Sequence[Part], start: int) -> Floats:
        rows, total = self.rows, 0.0
        for batch in chunks(len(rows), _BATCH):
            own = self if len(rows) <= _BATCH else Moments(rows.at(np.r_[batch]), self._origin)
            block = np.vstack([own._first(), *map(own.columns, parts)])
            block = block if rows.weights is None else block * np.sqrt(rows.weights[batch])
            total = total + block[start:] @ block.T
        return np.asarray(total)

    def _first(self) -> Floats:
        return np.array([np.ones(len(self.rows)), self.rows.target - self._origin])

    def _sparse(self, parts: Sequence[Part], known: int) -> Floats:
        """The rows of the matrix after those of `known` runs of columns; 1 and y are the first."""
        tables = [
            None,
            *(p.block.table - p.origin if isinstance(p.block, Tabled) else None for p in parts),
        ]
        widths = [2, *(part.width for part in parts)]
        sizes = [
            w if table is None else len(table) for table, w in zip(tables, widths, strict=True)
        ]
        starts = list(accumulate(sizes, initial=0))
        lower = np.zeros((starts[-1], starts[-1]))
        kernel = compilation.kernel_for(products.add_sparse, len(self.rows))
        for batch in chunks(len(self.rows), _BATCH):
            checkpoint()
            own = Moments(self.rows.at(np.r_[batch]), self._origin)
            found = [_all_of(own._first()), *map(own._local, parts)]
            numbers = np.vstack(
                [local[0] + start for local, start in zip(found, starts, strict=False)]
            )
            weights = np.ones(len(own.rows)) if own.rows.weights is None else own.rows.weights
            skipped = sum(len(local[0]) for local in found[:known])
            kernel(numbers, np.vstack([local[1] for local in found]), weights, skipped, lower)
        functions = (lower + np.tril(lower, -1).T)[starts[known] :]
        half = _combined(functions.T, tables, starts)
        return _combined(
            half.T, tables[known:], [start - starts[known] for start in starts[known:]]
        )

    def _local(self, part: Part) -> Local:
        block, inputs = part.block, self.rows.inputs
        if isinstance(block, Indicators):
            return Levels(block.features[0], block.names).local(inputs)
        return block.local(inputs) if isinstance(block, Tabled) else _all_of(self.columns(part))


def _all_of(columns: Floats) -> Local:
    return np.broadcast_to(np.arange(len(columns))[:, None], columns.shape), columns


def _combined(rows: Floats, tables: Sequence[Floats | None], starts: Sequence[int]) -> Floats:
    """From a row for each function to a row for each column."""
    runs = zip(tables, pairwise(starts), strict=True)
    return np.vstack(
        [rows[a:b] if table is None else table.T @ rows[a:b] for table, (a, b) in runs]
    )


def centred(moments: Floats) -> Floats:
    """The cross-products about the means, the target's first. A constant column's are 0."""
    gram: Floats = moments[1:, 1:] - np.outer(moments[0, 1:] / moments[0, 0], moments[0, 1:])
    is_constant = gram.diagonal() <= 1e-12 * moments.diagonal()[1:]
    gram[is_constant] = gram[:, is_constant] = 0
    return gram
