"""Auto's curves and surfaces: waves of rising frequency, drawn with B-splines.

The knots are evenly spaced on an axis between a feature's values and its ranks, so that a curve
can bend most where there are most rows. Every curve is flat beyond its outer knots.
"""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.bases.block import Block, Inputs
from lsq_gui.core.bases.formulas import (
    Formula,
    Named,
    Product,
    Ratio,
    Symbols,
    Terms,
    call,
    power,
    shifted,
    sum_of,
)
from lsq_gui.core.kernels import compilation, products

_MIN_LEVEL_ROWS = 10
_RANK_SHARE = 0.85
_MAX_RANKED = 20_000  # rows
# For each row, the few functions of a basis that are not 0 there: their numbers, and their values.
Local = tuple[Ints, Floats]


class Ranks:
    """A feature's distinct values, and where each lies on the axis from 0 to 1."""

    def __init__(self, x: Floats) -> None:
        some = x[:: -(-len(x) // _MAX_RANKED)]
        some = some if len(some) == len(x) else np.append(some, [x.min(), x.max()])
        self.values, counts = np.unique(some, return_counts=True)
        ranks, sizes = counts.cumsum() - (counts + counts[0]) / 2, self.values - self.values[0]
        self._places = _RANK_SHARE * ranks / (ranks[-1] or 1)
        self._places += (1 - _RANK_SHARE) * sizes / (sizes[-1] or 1)

    def knots(self, pieces: int) -> Floats:
        return np.unique(np.interp(np.arange(pieces + 1) / pieces, self._places, self.values))


class Splines:
    """The B-splines of degree 1 or 2 on some knots."""

    def __init__(self, feature: str, label: str, knots: Floats, degree: int) -> None:
        self.feature, self.label, self.knots, self.degree = feature, label, knots, degree
        self.size = len(knots) + degree - 1
        self._widths = widths = np.diff(knots)
        # A quadratic piece starts and ends on the lines between its three coefficients.
        self._first = widths / (widths + np.append(0, widths[:-1]))
        self._last = widths / (widths + np.append(widths[1:], 0))

    def local(self, inputs: Inputs) -> Local:
        x = np.clip(inputs[self.feature], self.knots[0], self.knots[-1])
        piece = pieces_of(self.knots, x)
        along = (x - self.knots.take(piece)) / self._widths.take(piece)
        values = np.empty((self.degree + 1, len(x)))
        if self.degree == 1:
            values[0], values[1] = 1 - along, along
        else:
            values[0] = (1 - along) ** 2 * self._first.take(piece)
            values[2] = along**2 * self._last.take(piece)
            values[1] = 1 - values[0] - values[2]
        return piece + np.arange(self.degree + 1)[:, None], values

    def waves(self, count: int) -> Floats:
        """The B-splines' coefficients for half a cycle, a whole one, and so on; a column each."""
        return np.cos(
            np.arange(self.size)[:, None] / (self.size - 1) * np.arange(1, count + 1) * np.pi
        )

    @property
    def line(self) -> Floats:
        """Their coefficients for the feature itself."""
        ends = np.concatenate([self.knots[:1], self.knots, self.knots[-1:]])
        return self.knots if self.degree == 1 else ends[:-1] / 2 + ends[1:] / 2

    def wave_formulas(self, symbols: Symbols, count: int) -> list[Formula]:
        x, knots = symbols.value(self.feature), Named("knots", call("list", *self.knots.tolist()))
        return [call("wave", x, knots, self.degree, k + 1) for k in range(count)]

    def pieces(self, symbols: Symbols) -> tuple[list[Formula | None], Floats]:
        """Terms that any spreadsheet can work out, and the matrix from coefficients to theirs.

        The terms are 1, and the powers of how far the feature has come along each piece.
        """
        x, terms = symbols.value(self.feature), list[Formula | None]([None])
        for low, high in pairwise(self.knots.tolist()):
            along = Named("t", call("clip", Ratio(shifted(x, low), high - low), 0.0, 1.0))
            terms += [power(along, k + 1) for k in range(self.degree)]
        steps = np.diff(np.eye(self.size), axis=0)
        if self.degree == 2:
            rising, falling = self._first[:, None] * steps[:-1], self._last[:, None] * steps[1:]
            steps = np.stack([2 * rising, falling - rising], axis=1).reshape(-1, self.size)
        return terms, np.vstack([np.eye(1, self.size), steps])


def pieces_of(knots: Floats, x: Floats) -> Ints:
    """Between which two knots each value lies."""
    if len(x) > 2000 and (kernel := compilation.if_ready(products.count_below)):
        kernel(knots[1:-1], x, found := np.empty(len(x), np.intp))
        return found
    return np.searchsorted(knots[1:-1], x, "right")


class Levels:
    """A category's indicators, offered as `Splines` offers its functions."""

    def __init__(self, feature: str, levels: Sequence[str]) -> None:
        self.feature, self.levels, self.size = feature, levels, len(levels)

    def local(self, inputs: Inputs) -> Local:
        codes = inputs[self.feature][None]
        is_known = codes == codes
        return np.where(is_known, codes, 0).astype(np.intp), is_known.astype(np.float64)

    def pieces(self, symbols: Symbols) -> tuple[list[Formula | None], Floats]:
        return [*symbols.levels(self.feature)], np.eye(self.size)


def combined(table: Floats, local: Local) -> Floats:
    """A row for each of the table's columns, which hold coefficients of the basis."""
    functions = np.zeros((len(table), local[0].shape[1]))
    functions[local[0], np.arange(functions.shape[1])] = local[1]
    return table.T @ functions


class Tabled(Block):
    """Columns that combine the functions of a basis, of which few are not 0 in any one row.

    The functions add up to 1. Cross-products of many rows are much quicker to take of them.
    """

    shares_scale = True
    table: Floats  # functions × columns

    @abstractmethod
    def local(self, inputs: Inputs) -> Local: ...


class Smooth(Tabled):
    """The feature itself, unless it has another block, and its first waves."""

    def __init__(self, splines: Splines, count: int, has_line: bool = True) -> None:
        self.splines, self.count, self.has_line = splines, count, has_line
        self.features, self.shares_scale = (splines.feature,), False
        self.names = [f"within({splines.label})"] if has_line else []
        self.names += [f"wave{k + 1}({splines.label})" for k in range(count)]
        self.table = np.column_stack([splines.line, splines.waves(count)])[:, not has_line :]

    def local(self, inputs: Inputs) -> Local:
        return self.splines.local(inputs)

    def write(self, inputs: Inputs, out: Floats) -> None:
        out[:] = combined(self.table, self.local(inputs))

    @property
    def in_words(self) -> str:
        return "smooth curve, flat beyond the data" if self.has_line else "smooth trend"

    def formulas(self, symbols: Symbols) -> list[Formula]:
        waves, ends = self.splines.wave_formulas(symbols, self.count), self.splines.knots[[0, -1]]
        line = call("clip", symbols.value(self.features[0]), *ends.tolist())
        return [line, *waves] if self.has_line else waves

    def curve(self, symbols: Symbols, coefficients: Floats) -> Terms:
        terms, matrix = self.splines.pieces(symbols)
        return list(zip((matrix @ (self.table @ coefficients)).tolist(), terms, strict=True))


class Side:
    """One feature's side of a surface: a few waves or its indicators, less their means.

    A level with very few rows has no column, since a curve of its own would only chase them.
    """

    def __init__(self, basis: Splines | Levels, inputs: Inputs, weights: Floats | None) -> None:
        self.basis, self.feature = basis, basis.feature
        local = basis.local(inputs)
        if isinstance(basis, Splines):
            table, self.frequencies = basis.waves(basis.size - 1), np.arange(1, basis.size)
            self.names = [f"wave{k}({basis.label})" for k in self.frequencies]
        else:
            counts = np.bincount(local[0][0], minlength=basis.size)
            codes = np.flatnonzero(counts >= min(_MIN_LEVEL_ROWS, inputs.count / basis.size / 2))
            self._codes = codes[1:] if len(codes) == basis.size == 2 else codes  # one tells all
            table, self.frequencies = np.eye(basis.size)[:, self._codes], np.ones_like(self._codes)
            self.names = [f"{self.feature}[{basis.levels[code]}]" for code in self._codes]
        self.means = np.average(combined(table, local), 1, weights)
        self.table = table - self.means

    def columns(self, inputs: Inputs) -> Floats:
        return combined(self.table, self.basis.local(inputs))

    def formulas(self, symbols: Symbols) -> list[Formula]:
        if isinstance(self.basis, Splines):
            plain = self.basis.wave_formulas(symbols, len(self.names))
        else:
            plain = [symbols.levels(self.feature)[code] for code in self._codes]
        return list(map(shifted, plain, self.means, strict=True))


class Surface(Tabled):
    """Products of two sides' columns: for each k, the left's `places[0, k]` by the right's."""

    def __init__(self, left: Side, right: Side, places: Ints) -> None:
        self.left, self.right, self.places = left, right, places
        self.features = (left.feature, right.feature)
        self.names = [f"{left.names[i]}:{right.names[j]}" for i, j in places.T.tolist()]

    @cached_property
    def table(self) -> Floats:  # type: ignore[override]
        both = self.left.table[:, None, self.places[0]] * self.right.table[:, self.places[1]]
        return both.reshape(-1, len(self.names))

    def local(self, inputs: Inputs) -> Local:
        (i, a), (j, b) = self.left.basis.local(inputs), self.right.basis.local(inputs)
        numbers = i[:, None] * self.right.basis.size + j
        return numbers.reshape(-1, inputs.count), (a[:, None] * b).reshape(-1, inputs.count)

    def write(self, inputs: Inputs, out: Floats) -> None:
        left, right = self.left.columns(inputs), self.right.columns(inputs)
        np.multiply(left[self.places[0]], right[self.places[1]], out=out)

    def formulas(self, symbols: Symbols) -> list[Formula]:
        left, right = self.left.formulas(symbols), self.right.formulas(symbols)
        return [Product((left[i], right[j])) for i, j in self.places.T]

    def curve(self, symbols: Symbols, coefficients: Floats) -> Terms:
        (left, to_left), (right, to_right) = (
            s.basis.pieces(symbols) for s in (self.left, self.right)
        )
        grid = to_left @ (self.table @ coefficients).reshape(len(self.left.table), -1) @ to_right.T
        sums = [sum_of(zip(row, right, strict=True)) for row in grid.tolist()]
        return [(1.0, b if a is None else Product((a, b))) for a, b in zip(left, sums, strict=True)]


class Gap(Block):
    """1 where a number is missing, so that those rows have a level of their own."""

    def __init__(self, feature: str) -> None:
        self.features, self.names = (feature,), [f"{feature}[missing]"]

    def write(self, inputs: Inputs, out: Floats) -> None:
        out[0] = np.isnan(Inputs(inputs.values, inputs.count, inputs.rows)[self.features[0]])

    @property
    def in_words(self) -> str:
        return "a level for its gaps"

    def formulas(self, symbols: Symbols) -> list[Formula]:
        return [symbols.is_missing(self.features[0])]
