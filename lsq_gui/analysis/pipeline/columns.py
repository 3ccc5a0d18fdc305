"""A table's columns as arrays, converted when first asked for."""

import difflib
import math
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress, filterfalse

import numpy as np
import polars as pl

from lsq_gui.core.arrays import Bools, Floats, Ints
from lsq_gui.data.cells.columns import as_text
from lsq_gui.data.expressions import Node, columns_in
from lsq_gui.data.formats.frames import SHORT_FLOATS, as_written, columns_by_name
from lsq_gui.data.notes import numbered
from lsq_gui.data.replicates import replicates_in
from lsq_gui.data.table import Table, kind_of
from lsq_gui.messages import InputError, listed, shortened
from lsq_gui.parallel import each, stretches

MISSING_LEVEL = "(missing)"
_SHORT = 3000  # rows; for so few, copying all the columns is quicker than visiting each
_MICROSECONDS_A_DAY = 86_400e6


class Columns:
    """The table with its computed columns, and the learned expressions that gave those."""

    def __init__(
        self, table: Table, computed: Mapping[str, tuple[Node, pl.Series]] | None = None
    ) -> None:
        self.table, self.frame, computed = table, table.frame, computed or {}
        self.expressions = {name: tree for name, (tree, _) in computed.items()}
        if computed:
            self.frame = table.frame.hstack([c.alias(name) for name, (_, c) in computed.items()])
        self.count = self.frame.height
        self._types = {*table.types, *(type(c.dtype) for _, c in computed.values())}
        self.kinds = table.kinds | {n: kind_of(c.dtype) for n, (_, c) in computed.items()}
        self._numbers: dict[str, Floats] = {}
        self._gaps: dict[str, Bools] = {}
        self._levels: dict[str, tuple[tuple[str, ...], Ints]] = {}

    def series(self, name: str) -> pl.Series:
        return self.frame.get_column(name).alias("")  # as in `columns_by_name`

    @cached_property
    def cells(self) -> dict[str, pl.Series]:
        return columns_by_name(self.frame)

    @cached_property
    def replicates(self) -> tuple[str, ...]:
        """The columns that look like readings of the same thing, side by side."""
        return replicates_in(self.table.frame)

    def sources(self, names: Iterable[str], given: Container[str] = ()) -> list[str]:
        """The table's own columns that these rest on, or else the `given` computed ones."""
        wanted = dict.fromkeys(names)
        for name, tree in reversed(self.expressions.items()):
            if name in wanted and name not in given:
                del wanted[name]
                wanted |= dict.fromkeys(columns_in(tree))
        return list(wanted)

    @cached_property
    def precisions(self) -> dict[str, float]:
        """For the columns that rest on short floats: their rounding, as a share of a value."""
        if SHORT_FLOATS.keys().isdisjoint(self._types):
            return {}
        stored = {
            name: SHORT_FLOATS.get(type(kind), 0.0) for name, kind in self.frame.schema.items()
        }
        for name, tree in self.expressions.items():
            stored[name] = max((stored[source] for source in columns_in(tree)), default=0.0)
        return {name: precision for name, precision in stored.items() if precision}

    def require(self, names: Sequence[str | None]) -> None:
        for name in names:
            if name is not None and name not in self.kinds:
                close = difflib.get_close_matches(name, self.kinds, 1)
                hint = (
                    f"Did you mean “{close[0]}”?" if close else f"It has {listed([*self.kinds])}."
                )
                raise InputError(f"{self.table.name} has no column called “{name}”. {hint}")

    def numbers(self, names: Sequence[str]) -> dict[str, Floats]:
        """Dates count days since 1970. Anything that is not a finite number is NaN."""
        self._convert(names)
        return {name: self._numbers[name] for name in names}

    def number(self, name: str) -> Floats:
        return self._numbers[name] if name in self._numbers else self.numbers([name])[name]

    def _convert(self, wanted: Sequence[str]) -> None:
        if not (names := [*filterfalse(self._numbers.__contains__, wanted)]):
            return
        # A sum shows that a column is clean, quicker than testing each cell.
        plain = [name for name in dict.fromkeys(names) if self.kinds[name] == "number"]
        if self.count <= _SHORT and len(plain) > 20:
            matrix = self.frame[plain].to_numpy(order="fortran").T.astype(np.float64, copy=False)
            clean = np.isfinite(np.einsum("ij->i", matrix)).tolist()
            self._numbers.update(compress(zip(plain, matrix, strict=True), clean))
            names = [name for name in names if name not in self._numbers]
        cost = (self.count > 50_000) * self.count * len(names)
        list(each(lambda part: self._convert_each(names[part]), stretches(len(names), cost), cost))

    def _convert_each(self, names: list[str]) -> None:
        for name in names:
            series = self.frame.get_column(name)
            if self.kinds[name] == "date":
                values = series.alias("").dt.epoch("us").to_numpy() / _MICROSECONDS_A_DAY
            else:
                values = series.to_numpy().astype(np.float64, copy=False)
            if not math.isfinite(np.einsum("i->", values)) and (gaps := ~np.isfinite(values)).any():
                self._gaps[name], values = gaps, np.where(gaps, np.nan, values)
            self._numbers[name] = values

    def gaps(self, names: Sequence[str]) -> dict[str, Bools]:
        """Where each of these numeric columns has no number, for those that lack any."""
        self._convert(names)
        return (
            {name: self._gaps[name] for name in names if name in self._gaps} if self._gaps else {}
        )

    def levels(self, name: str) -> tuple[tuple[str, ...], Ints]:
        """Any column as categories: its levels in order, a missing one last, and each row's."""
        if name not in self._levels:
            series = self.series(name)
            if series.dtype.is_float():
                series = as_written(series).fill_nan(None)
            distinct = series.drop_nulls().unique().sort()
            levels = as_text(distinct).to_list()
            if series.has_nulls() and MISSING_LEVEL not in levels:
                levels.append(MISSING_LEVEL)
            missing = levels.index(MISSING_LEVEL) if series.has_nulls() else 0
            if series.dtype == pl.String:  # a look-up, which is much quicker than ranking texts
                ranks = series.cast(pl.Enum(distinct)).to_physical()
            else:
                ranks = series.rank("dense") - 1
            codes = ranks.cast(pl.Int64).fill_null(missing)
            self._levels[name] = tuple(levels), codes.to_numpy()
        return self._levels[name]

    def row_label(self, position: int, labels: Sequence[str] = ()) -> str:
        """Its number, with the first of these columns' cells that says more than that."""
        number = self.table.row_number(position)
        names = [name for name in (*labels, self.table.row_names) if name in self.kinds]
        cells = (as_text(self.series(str(name)).slice(position, 1))[0] for name in names)
        said = next((cell for cell in cells if cell and cell != str(number)), None)
        return f"row {number} ({shortened(said, 40)})" if said else f"row {number}"

    def row_list(self, positions: Ints) -> str:
        """Such as "rows 3, 8 and 12"."""
        return numbered("row", self.table.row_numbers()[positions].tolist(), 5)
