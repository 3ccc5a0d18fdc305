"""A new table brought into line with the one that a model was fitted on."""

from dataclasses import replace

import polars as pl

from lsq_gui.data.columns import as_text, typed_columns
from lsq_gui.data.frames import frame_of
from lsq_gui.data.notes import Notes
from lsq_gui.data.options import ReadOptions
from lsq_gui.data.reader import reread
from lsq_gui.data.renaming import renamed
from lsq_gui.data.table import Table, kind_of


def conform(table: Table, like: Table) -> Table:
    """Columns that share a name with `like` get its kind, if any of their cells can have it."""
    if table is like:
        return table
    habits = like.reading.taken if like.reading else ReadOptions()
    table = _with_habits(table, habits)
    if to_rename := tuple(pair for pair in habits.column_names if pair[1] not in table.frame):
        given = table.reading.taken.column_names if table.reading else ()
        table = renamed(table, (*given, *to_rename))
    wanted = dict(zip(like.frame.columns, map(kind_of, like.frame.dtypes), strict=True))
    columns = {column.name: column for column in table.frame}
    differing = {
        name: column
        for name, column in columns.items()
        if wanted.get(name, kind_of(column.dtype)) != kind_of(column.dtype)
    }
    if not differing:
        return table
    notes = Notes(replace(habits, column_types=tuple((name, wanted[name]) for name in differing)))
    notes.file_rows = table.file_rows
    for name, column in differing.items():
        if wanted[name] == "text" and column.dtype.is_numeric():
            differing[name] = _as_levels(column, like.frame.get_column(name))
    for name, column in typed_columns(differing, notes, detect=False).items():
        if column.count() or not columns[name].count():
            columns[name] = column
    return replace(table, frame=frame_of(columns), messages=(*table.messages, *notes.messages))


def _with_habits(table: Table, habits: ReadOptions) -> Table:
    """What was settled for the fitted file also settles the doubtful cells of this one."""
    if table.reading is None:
        return table
    options = asked = table.reading.asked
    if "ambiguous-dates" in table.alternatives:
        options = replace(options, day_first=habits.day_first)
    if "ambiguous-decimal" in table.alternatives:
        options = replace(options, decimal=habits.decimal)
    options = replace(options, missing_codes=asked.missing_codes or habits.missing_codes)
    return table if options == asked else reread(table, options)


def _as_levels(codes: pl.Series, fitted: pl.Series) -> pl.Series:
    """The number 7 is the level "007" if that is how the fitted table spells it."""
    levels = fitted.alias("").drop_nulls().unique().cast(pl.String).sort()
    numbers = as_text(levels.cast(pl.Float64, strict=False))
    spelling = {number: level for number, level in zip(numbers, levels, strict=True) if number}
    spelling |= {level: level for level in levels}
    return as_text(codes.alias("")).replace(spelling)
