"""Makes the edited table from the one that was read. Untouched cells are shared, not copied."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import numpy.typing as npt
import polars as pl

from lsq_gui.data.cells.columns import typed_columns
from lsq_gui.data.cells.spellings import MISSING, is_blank
from lsq_gui.data.conform import conform
from lsq_gui.data.formats.frames import as_written, columns_by_name, frame_of
from lsq_gui.data.notes import ReadingNotes, quoted
from lsq_gui.data.options import ReadOptions
from lsq_gui.data.table import Edits, Table
from lsq_gui.messages import InputError, Message, counted, listed

Ids = npt.NDArray[np.int64]
Typed = dict[str, dict[int, str]]  # by column and position

_MAX_SLICES = 200
_ROWS_FOR_HABITS = 50_000


def edited(source: Table, edits: Edits) -> Table:
    if not edits:
        return source
    _check(source, edits)
    ids = _row_ids(source.frame.height, edits)
    columns = columns_by_name(_in_order(source.frame, ids, len(edits.added_rows)))
    height = source.frame.height if ids is None else len(ids)
    places = {name: float(k) for k, name in enumerate(columns) if name not in edits.deleted_columns}
    places |= dict(edits.added_columns)
    empty = pl.Series(dtype=pl.Float64).extend_constant(None, height if edits.added_columns else 0)
    columns = {name: columns.get(name, empty) for name in sorted(places, key=places.__getitem__)}
    if not columns:
        raise InputError("A table needs at least one column.")
    table = replace(source, frame=frame_of(columns), edits=edits, unedited=source, row_ids=ids)
    typed = typed_cells(table)
    values, units = _parsed(source, typed)
    for name, own in values.items():
        columns[name] = _written_into(columns[name], list(typed[name]), own)
    table = replace(
        table,
        frame=frame_of(columns),
        row_names=source.row_names if source.row_names in columns else None,
        file_rows=source.file_rows if ids is None else _row_numbers(source, ids),
        units={**source.units, **units},
    )
    return replace(table, messages=tuple(_messages(table, typed, values)))


def positions_of(table: Table, ids: npt.ArrayLike) -> Ids:
    """Where the rows with these ids are in the table, or −1 for one that was deleted."""
    if table.row_ids is None:
        return np.asarray(ids, np.int64)
    places = np.full(table.source.frame.height + len(table.edits.added_rows), -1)
    places[table.row_ids] = np.arange(len(table.row_ids))  # a negative id counts from the end
    return places[np.asarray(ids, np.int64)]


def typed_cells(table: Table) -> Typed:
    typed: Typed = {}
    positions = positions_of(table, [row for _, row, _ in table.edits.cells]).tolist()
    for (name, _, text), position in zip(table.edits.cells, positions, strict=True):
        if position >= 0 and name in table.frame:
            typed.setdefault(name, {})[position] = text
    return typed


def in_words(table: Table) -> str:
    """Such as "3 cells changed and 1 row added"."""
    edits, source = table.edits, table.source
    deleted = sum(row >= 0 for row in edits.deleted_rows)
    counts = [
        (sum(row >= 0 and name in source.frame for name, row, _ in edits.cells), "cell", "changed"),
        (len(edits.added_rows) + deleted - len(edits.deleted_rows), "row", "added"),
        (deleted, "row", "deleted"),
        (len(edits.added_columns), "column", "added"),
        (len(edits.deleted_columns), "column", "deleted"),
    ]
    return listed([f"{counted(count, noun)} {verb}" for count, noun, verb in counts if count])


def _check(source: Table, edits: Edits) -> None:
    """Edits may come from a project file."""
    rows = [*edits.deleted_rows, *(row for _, row, _ in edits.cells)]
    added = [name for name, _ in edits.added_columns]
    if any(not -len(edits.added_rows) <= row < source.frame.height for row in rows):
        raise InputError("An edit is of a row that the table lacks.")
    if len({*added, *source.frame.columns}) < len(added) + source.frame.width:
        raise InputError("An added column has the name of another.")


def _row_ids(height: int, edits: Edits) -> Ids | None:
    if not (edits.added_rows or edits.deleted_rows):
        return None
    order = np.argsort(edits.added_rows, kind="stable")
    before = np.floor(np.array(edits.added_rows)[order] + 1).clip(0, height).astype(np.intp)
    ids = np.insert(np.arange(height), before, ~order)
    is_kept = np.ones(len(ids), bool)
    is_kept[list(edits.deleted_rows)] = False
    return ids[is_kept[ids]] if edits.deleted_rows else ids


def _in_order(frame: pl.DataFrame, ids: Ids | None, added: int) -> pl.DataFrame:
    if ids is None:
        return frame
    empty = frame_of({name: own.clear(added) for name, own in columns_by_name(frame).items()})
    padded, rows = pl.concat([frame, empty], rechunk=False), ids.copy()
    rows[ids < 0] = frame.height + ~ids[ids < 0]
    starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1)
    if not 0 < len(starts) <= _MAX_SLICES:
        return padded[rows]
    runs = zip(rows[starts].tolist(), np.diff(starts, append=len(rows)).tolist(), strict=True)
    return pl.concat([padded.slice(start, length) for start, length in runs], rechunk=False)


def _row_numbers(source: Table, ids: Ids) -> Ids | None:
    """A file's rows keep their numbers, and added ones get the next. Typed rows just count up."""
    if not source.frame.height:
        return None
    numbers: Ids = source.row_numbers()[ids.clip(0)]
    numbers[ids < 0] = source.row_number(source.frame.height - 1) - ids[ids < 0]
    return numbers


def _parsed(source: Table, typed: Typed) -> tuple[dict[str, pl.Series], dict[str, str]]:
    """Typed cells are read as their column was. A column with no other values finds its type."""
    texts = {
        n: pl.Series([t or None for t in own.values()], dtype=pl.String) for n, own in typed.items()
    }
    values, units = {}, dict[str, str]()
    for name, cells in texts.items():
        if name in source.frame and source.frame.get_column(name).count():
            like = replace(source, frame=source.frame[[name]].head(_ROWS_FOR_HABITS))
            read = conform(
                Table(cells.alias(name).to_frame(), source.name), like, finds_codes=False
            )
            values[name] = read.table.frame.to_series().alias("")
        else:
            notes = ReadingNotes(ReadOptions(merge_levels=False))
            found = typed_columns({name: cells}, notes, detect=True)[name]
            values[name] = found if found.count() else found.cast(pl.Float64)
            units |= notes.units
    return values, units


def _are_whole(values: pl.Series) -> bool:
    return ((values % 1 == 0) & (values.abs() < 2.0**63)).all()


def _written_into(column: pl.Series, positions: list[int], values: pl.Series) -> pl.Series:
    if not column.count():
        column = column.cast(values.dtype, strict=False)
    elif isinstance(column.dtype, pl.Enum):
        levels = dict.fromkeys([*column.dtype.categories, *values.drop_nulls()])
        column = column.cast(pl.String).cast(pl.Enum(list(levels)))
    elif column.dtype.is_numeric() and not (column.dtype == pl.Int64 and _are_whole(values)):
        column = as_written(column).cast(pl.Float64)
    elif values.dtype == pl.Datetime:
        column = column.cast(values.dtype)
    order = np.argsort(positions)
    own = values.cast(column.dtype, strict=False).gather(order)
    return column.clone().scatter(np.array(positions)[order], own)


def _messages(table: Table, typed: Typed, values: dict[str, pl.Series]) -> Iterator[Message]:
    source, touched = table.source, {row for own in typed.values() for row in own}
    for message in source.messages:
        rows = [row for row in positions_of(table, message.rows).tolist() if row >= 0]
        if not len(message.rows) or not touched.issuperset(rows):  # else it is mended
            yield replace(message, rows=tuple(rows))
    strays = [
        (row, f"{quoted(text)} in row {table.row_number(row)} of {name}")
        for name, own in typed.items()
        for (row, text), is_null in zip(own.items(), values[name].is_null(), strict=True)
        if is_null and not is_blank(text) and text not in MISSING
    ]
    if strays:
        text = (
            f"Unlike the rest of its column, and so missing: {listed([s for _, s in strays], 4)}."
        )
        yield Message("typed-strays", text, "warning", tuple(sorted({row for row, _ in strays})))
    if source.frame.height and (what := in_words(table)):
        yield Message("edited", f"Edited by hand: {what}.", rows=tuple(sorted(touched)))
