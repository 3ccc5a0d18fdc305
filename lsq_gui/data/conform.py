"""Reads the cells of a new table as those of the fitted table were read."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from lsq_gui.data.arrays import Mask
from lsq_gui.data.cells.codes import without_codes
from lsq_gui.data.cells.columns import as_text, typed_columns
from lsq_gui.data.cells.levels import spelled_as
from lsq_gui.data.cells.times import seconds_in
from lsq_gui.data.formats.frames import columns_by_name, frame_of
from lsq_gui.data.notes import ReadingNotes
from lsq_gui.data.options import ReadOptions
from lsq_gui.data.renaming import renamed
from lsq_gui.data.table import DURATION, Table, kind_of
from lsq_gui.messages import InputError

RowsByCause = dict[str, Mask]
_MAX_UNITS = 20


@dataclass(frozen=True)
class Conformed:
    """The table, and by column the cells that could not be read or needed an assumption."""

    table: Table
    unreadable: dict[str, RowsByCause] = field(default_factory=dict)
    assumed: dict[str, RowsByCause] = field(default_factory=dict)


def conform(
    table: Table, like: Table, needed: Collection[str] = (), finds_codes: bool = True
) -> Conformed:
    """Columns that share a name with `like` get its type, its levels' spelling and its unit.

    `table` is best read untyped, since detection would turn the level 1.10 into the number 1.1.
    A `needed` column that holds nothing of the right type is refused. Unless it `finds_codes`,
    only the fitted table's own codes stand for a missing number.
    """
    if table is like:
        return Conformed(table)
    habits = like.reading.taken if like.reading else ReadOptions()
    if to_rename := tuple(pair for pair in habits.column_names if pair[1] not in table.frame):
        given = table.reading.taken.column_names if table.reading else ()
        table = renamed(table, (*given, *to_rename))
    table = _under_fitted_names(table, like)
    written = columns_by_name(table.frame)
    fitted = {name: c for name, c in columns_by_name(like.frame).items() if name in written}
    kinds = {name: kind_of(column.dtype) for name, column in fitted.items()}
    own = dict(habits.column_names)
    habits = replace(
        habits, column_codes=tuple((own.get(n, n), c) for n, c in habits.column_codes or ())
    )
    is_open_to_codes = finds_codes and like.reading and like.reading.asked.column_codes is None
    notes = ReadingNotes(
        ReadOptions(
            column_types=tuple(kinds.items()),
            missing_codes=habits.missing_codes,
            column_codes=None if is_open_to_codes else habits.column_codes,
            first_year=habits.first_year,
            merge_levels=False,  # they are matched with the fitted levels instead
        )
    )
    notes.habits, notes.file_rows = habits, table.file_rows
    is_one_column = table.reading is not None and table.frame.width == 1  # which has no separator
    source = like if is_one_column else table
    notes.take(separator=source.reading and source.reading.taken.separator)
    for name, column in fitted.items():
        if kinds[name] == "text" and written[name].dtype.is_numeric():
            written[name] = _as_levels(written[name], column)
        elif kinds[name] == "number" and like.units.get(name) == DURATION:
            written[name] = _in_seconds(written[name])
        elif kinds[name] != "text" and name in needed:
            _check_kind(table, name, written[name], kinds[name])
    is_detected = any(t.reading and t.reading.format != "typed" for t in (table, like))
    columns = without_codes(typed_columns(written, notes, detect=is_detected), notes)
    found = Conformed(table)
    for name, kind in kinds.items():
        if kind == "text":
            columns[name] = _keeping_levels(written[name], columns[name], fitted[name])
            if is_detected and habits.merge_levels is not False:
                columns[name] = spelled_as(columns[name], fitted[name])
            continue
        strays = np.zeros(table.frame.height, bool)
        strays[list(notes.strays.get(name, ()))] = True
        found.unreadable[name] = {f"{name} is not a {kind}": strays}
        if kind == "number":
            columns[name] = _in_fitted_unit(name, columns[name], like, notes, found)
    # Their examples would show a cell as it was before its unit was looked at.
    messages = (
        *table.messages,
        *(m for m in notes.messages if m.code not in ("number-marks", "similar-levels")),
    )
    return replace(found, table=replace(table, frame=frame_of(columns), messages=messages))


def _under_fitted_names(table: Table, like: Table) -> Table:
    """A header that differs from one fitted name in case or spacing only is that name."""
    absent = Counter(_folded(name) for name in like.frame.columns if name not in table.frame)
    extra = [name for name in table.frame.columns if name not in like.frame]
    wanted = {_folded(name): name for name in like.frame.columns if name not in table.frame}
    counts = Counter(map(_folded, extra))
    names = {n: wanted[_folded(n)] for n in extra if absent[_folded(n)] == counts[_folded(n)] == 1}
    if not names:
        return table
    frame = frame_of({names.get(column.name, column.name): column for column in table.frame})
    units = {names.get(name, name): unit for name, unit in table.units.items()}
    return replace(table, frame=frame, units=units)


def _folded(name: str) -> str:
    """One or two letters keep their case, since t and T are seldom the same."""
    joined = "".join(name.split())
    return joined.casefold() if len(joined) > 2 else joined


def _check_kind(table: Table, name: str, cells: pl.Series, kind: str) -> None:
    if kind_of(cells.dtype) == "text":
        words = typed_columns({name: cells.head(1000)}, ReadingNotes(ReadOptions()), detect=True)[
            name
        ]
        is_wrong = words.count() and not as_text(words).str.contains(r"\d").any()
    else:
        is_wrong = kind == "number" and cells.dtype.is_temporal()
    if is_wrong:
        raise InputError(f"In {table.name}, {name} must hold {kind}s.")


def _as_levels(codes: pl.Series, fitted: pl.Series) -> pl.Series:
    """The number 7 is the level "007" if that is how the fitted table spells it."""
    levels = fitted.drop_nulls().unique().cast(pl.String).sort()
    numbers = as_text(levels.cast(pl.Float64, strict=False))
    spelling = {number: level for number, level in zip(numbers, levels, strict=True) if number}
    spelling |= {level: level for level in levels}
    return as_text(codes).replace(spelling)


def _keeping_levels(written: pl.Series, tidied: pl.Series, fitted: pl.Series) -> pl.Series:
    """A cell that is spelled as a fitted level is that level, even if it reads "NA"."""
    if written.dtype != pl.String or written.equals(tidied):
        return tidied
    is_level = written.is_in(fitted.drop_nulls().unique().cast(pl.String).implode())
    return written.zip_with(is_level.fill_null(False), tidied)


def _in_seconds(cells: pl.Series) -> pl.Series:
    """A column of durations may mix 1:30:00 with 5400."""
    return as_text(seconds_in(cells)).fill_null(cells) if cells.dtype == pl.String else cells


def _in_fitted_unit(
    name: str, column: pl.Series, like: Table, notes: ReadingNotes, found: Conformed
) -> pl.Series:
    """Cells in another unit become missing; percentages are brought to the fitted scale."""
    table, own = found.table, like.units.get(name)
    units = notes.cell_units.get(name)
    if units is None:
        if not (own or name in table.units):
            return column
        units = pl.repeat(table.units.get(name), len(column), dtype=pl.String, eager=True)
    values = column.cast(pl.Float64).to_numpy().copy()
    unreadable, assumed = found.unreadable[name], found.assumed.setdefault(name, {})
    others = units.drop_nulls().filter(units.drop_nulls() != (own or "")).unique().sort()
    for place, unit in enumerate(others):
        rows = (units == unit).fill_null(False).to_numpy() & ~np.isnan(values)
        if own or place >= _MAX_UNITS:
            values[rows] = np.nan
            cause = f"{name} is in {_named(unit)}, but was fitted in {_named(own)}"
            unreadable[cause if place < _MAX_UNITS else f"{name} is in another unit"] = rows
        elif unit == "%" and _holds_fractions(like, name):
            values[rows] /= 100
            assumed[f"{name} was fitted as a fraction, so 5% is 0.05"] = rows
        elif unit not in name:
            assumed[f"{name} is in {_named(unit)}, and was fitted with no unit"] = rows
    is_workbook = table.reading is not None and table.reading.format == "workbook"
    if (
        own == "%"
        and is_workbook
        and _holds_fractions(replace(table, frame=column.to_frame(name)), name)
    ):
        bare = units.is_null().to_numpy() & ~np.isnan(values)
        values[bare] *= 100
        assumed[f"{name} was fitted in %, so the workbook's 0.05 is 5"] = bare
    return pl.Series(values, nan_to_null=True)


def _named(unit: str | None) -> str:
    return {DURATION: "seconds", None: "no unit"}.get(unit) or str(unit)


def _holds_fractions(table: Table, name: str) -> bool:
    """Whether bare numbers that stand for percentages are 0.05 and not 5.

    A workbook stores the cell 5% as 0.05, whatever the column is called.
    """
    sizes = np.abs(table.frame.get_column(name).cast(pl.Float64).to_numpy())
    sizes = sizes[sizes > 0]
    if table.reading and table.reading.format == "workbook":
        return not len(sizes) or bool(np.median(sizes) < 2)
    return "%" not in name and bool((sizes <= 1).all())
