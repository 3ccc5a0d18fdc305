"""Which table of a grid is read, and where its header and its data are."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

import polars as pl

from lsq_gui.data.cells.spellings import is_value
from lsq_gui.data.layout.header import find_header, joined_header
from lsq_gui.data.layout.records import HEAD_ROWS, JUDGED_COLUMNS, Grid, Record
from lsq_gui.data.layout.row_kinds import RowKinds, filled
from lsq_gui.data.layout.tables import Place, main_place, places_in
from lsq_gui.data.notes import ALL_TABLES, ReadingNotes, numbered, quoted
from lsq_gui.data.options import NO_HEADER, ReadOptions
from lsq_gui.messages import InputError

_HEAD_CELLS = 100_000
NO_ROWS = "There are column names but no rows of data. Add the rows below them."


@dataclass(frozen=True)
class Layout:
    names: list[str] | None  # as written; None without a header
    first_line: int  # of the data, from 1
    width: int
    rows: tuple[slice, ...] = ()  # of the grid; several if tables are joined
    columns: slice = field(default_factory=lambda: slice(None))

    def body(self, cells: pl.DataFrame) -> pl.DataFrame:
        return pl.concat([cells[rows, self.columns] for rows in self.rows])


def find_table(grid: Grid, notes: ReadingNotes) -> Layout:
    """The table that was asked for, or else the main one. The others are offered as sheets."""
    places = places_in(grid)
    main = main_place(places)
    tables = [place for place in places if place.is_table or place is main]
    if notes.table not in (None, ALL_TABLES) and not 0 < int(notes.table or 0) <= len(tables):
        raise InputError(f"There is no table {notes.table}: there are {len(tables)}.")
    place = tables[int(notes.table) - 1] if notes.table and notes.table != ALL_TABLES else main
    if line := notes.asked.header_row:
        beside = [other for other in places if other.columns == place.columns]
        place = next((p for p in beside if grid.line(p.rows.stop) > line), beside[-1])
        if place not in tables:  # the user says that it starts one
            end = next(
                (p for p in beside if p in tables and p.rows.start > place.rows.start), place
            ).rows.stop
            place = replace(place, rows=slice(place.rows.start, end))
    alike = [
        other for other in tables if other.shape == place.shape and other.columns == place.columns
    ]
    joined = alike if notes.table == ALL_TABLES and alike else [place]
    above = _tell_left_out(
        grid, [other for other in places if other not in tables], joined[0], notes
    )
    layout = _layout_of(grid, joined[0], notes, above)
    quiet = ReadingNotes(ReadOptions())
    if layout.names is None and line is None:  # under a title, a table may share an earlier header
        earlier = (_layout_of(grid, other, quiet).names for other in alike[:1] if other != place)
        if names := next(earlier, None):
            layout = replace(layout, names=names)
            notes.forget("no-header")
    if len(tables) > 1:
        number = tables.index(place) + 1 if place in tables else 1
        notes.offer_tables(len(tables), ALL_TABLES if joined[1:] else str(number), len(alike) > 1)
    others = [_layout_of(grid, other, quiet) for other in joined[1:]]
    if any(other.names not in (None, layout.names) for other in others):
        raise InputError("The tables have different column names, so they cannot be joined.")
    return replace(layout, rows=layout.rows + tuple(other.rows[0] for other in others))


def _tell_left_out(
    grid: Grid, others: list[Place], table: Place, notes: ReadingNotes
) -> list[Record]:
    """Names the notes around the table, but for those above it, which it returns."""
    sides: dict[str, list[Record]] = {}
    for place in others:
        is_above = place.rows.stop <= table.rows.start
        side = "beside" if place.columns != table.columns else "above" if is_above else "below"
        if side == "beside" or is_above or place.rows.start >= table.rows.stop:
            sides.setdefault(side, []).extend(_head(grid, place))
    above = sides.pop("above", [])
    for side, records in sides.items():
        _tell_skipped(records, side, notes)
    return above


def _head(grid: Grid, place: Place, more: int = 0) -> list[Record]:
    part = Grid(grid.cells[:, place.columns], grid.lines)
    count = max(8, min(HEAD_ROWS, _HEAD_CELLS // max(part.cells.width, 1)))
    end = max(place.rows.start + count, len(grid.lines) if not place.rows.start else 0) + more
    return part.records(range(place.rows.start, min(end, place.rows.stop)))


def _layout_of(
    grid: Grid, place: Place, notes: ReadingNotes, above: Sequence[Record] = ()
) -> Layout:
    ahead = max((notes.asked.header_row or 0) - grid.line(place.rows.start), 0)
    records = _head(grid, place, ahead)
    layout = find_layout(records, notes, above)
    start = place.rows.start + [record.line for record in records].index(layout.first_line)
    return replace(layout, rows=(slice(start, place.rows.stop),), columns=place.columns)


def find_layout(
    records: Sequence[Record], notes: ReadingNotes, skipped: Sequence[Record] = ()
) -> Layout:
    """Of one table. Records hold trimmed cells, and include the blank rows."""
    if not any(any(record.cells) for record in records):
        raise InputError("The file is empty. Save or export the table again.")
    asked = notes.asked.header_row
    below = [record for record in records if record.line > (asked or 0)]
    if not any(any(record.cells) for record in below):
        raise InputError(f"There is no data below line {asked}. Choose an earlier header row.")
    kinds = RowKinds(below)
    above = len(records) - len(below)
    start = above + next((k for k, row in enumerate(below) if kinds.is_data(row)), len(below))
    if not asked and (settings := _ragged_settings(records, kinds)) > start:
        start, header = settings, None
    else:
        header = find_header(records, start, kinds, notes) if asked is None else above - 1
    if header is None or header < 0:
        start = _widen_upwards(records, start, kinds)
        _tell_skipped([*skipped, *records[:start]], "above", notes)
        notes.take(header_row=NO_HEADER)
        if asked is None:
            notes.tell("no-header", "No column names were found, so the columns are numbered.")
            notes.offer("Use the first row as names", header_row=records[start].line)
        return Layout(None, records[start].line, kinds.width)

    notes.take(header_row=records[header].line)
    top, end, names = joined_header(records, header, start, kinds, notes)
    _tell_skipped([*skipped, *records[:top]], "above", notes)
    if units := list(takewhile(kinds.is_units, records[end : end + 3])):
        (notes.warn if notes.untyped else notes.tell)(  # predictions no longer line up
            "units-row",
            f"Left out {numbered('line', [record.line for record in units])}, taken for units or "
            f"notes on the columns: {_shown(units[0])}.",
        )
    if end + len(units) == len(records):
        raise InputError(NO_ROWS)
    return Layout(names, records[end + len(units)].line, max(kinds.width, len(names)))


def _ragged_settings(records: Sequence[Record], kinds: RowKinds) -> int:
    """How many lines of settings lead straight into the data, some so long as to look like it.

    Each starts with a word where the data have a value, and none is as wide as they are.
    """

    def is_setting(record: Record) -> bool:
        return kinds.words(record.cells[:1]) > 0 and abs(len(record.cells) - kinds.width) > 1

    lines = list(takewhile(is_setting, records))
    if len({len(line.cells) for line in lines}) < 3 or len(lines) == len(records):
        return 0
    return len(lines) if kinds.is_data(records[len(lines)]) and not kinds.is_full(lines[-1]) else 0


def has_variables_in_rows(records: Sequence[Record]) -> bool:
    """Two or three long rows of numbers, each perhaps led by its name."""
    rows = [record.cells for record in records if any(record.cells) and not record.is_comment]
    return (
        2 <= len(rows) <= 3
        and all(filled(cells) >= 3 * len(rows) for cells in rows)
        and all(is_value(cell) for cells in rows for cell in cells[1:JUDGED_COLUMNS] if cell)
    )


def _widen_upwards(records: Sequence[Record], start: int, kinds: RowKinds) -> int:
    """Without a header, rows with gaps just above the data are data too."""
    if start == len(records):
        return next(index for index, record in enumerate(records) if kinds.is_full(record))
    while start and not (record := records[start - 1]).is_comment:
        values, words = kinds.count(record.cells)
        if words or len(record.cells) != kinds.width or not (values or kinds.is_full(record)):
            break
        start -= 1
    return start


def _tell_skipped(records: Sequence[Record], side: str, notes: ReadingNotes) -> None:
    if skipped := [record for record in records if any(record.cells)]:
        first, last = skipped[0].line, skipped[-1].line
        lines = f"line {first}" if first == last else f"lines {first} to {last}"
        what = f"the cells of {lines}" if side == "beside" else lines
        notes.tell(f"lines-{side}", f"Left out {what} {side} the table: {_shown(skipped[0])}.")


def _shown(record: Record) -> str:
    return quoted(" ".join(filter(None, record.cells)))
