"""Where the header and the data are among the first rows of a file or a sheet."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from lsq_gui.data.cells.spellings import is_value
from lsq_gui.data.layout.header import find_header, names_in
from lsq_gui.data.layout.records import JUDGED_COLUMNS, Record
from lsq_gui.data.layout.row_kinds import RowKinds, filled
from lsq_gui.data.notes import ReadingNotes, numbered, quoted
from lsq_gui.data.options import NO_HEADER
from lsq_gui.messages import InputError

NO_ROWS = "There are column names but no rows of data. Add the rows below them."
_MAX_DETAILS = 8  # more rows than this that look like the table's are part of it


@dataclass(frozen=True)
class Layout:
    names: list[str] | None  # as written; None without a header
    first_line: int  # of the data, from 1
    width: int


def find_layout(records: Sequence[Record], notes: ReadingNotes) -> Layout:
    """Records hold trimmed cells, and include the blank rows."""
    if not any(any(record.cells) for record in records):
        raise InputError("The file is empty. Save or export the table again.")
    asked = notes.asked.header_row
    below = [record for record in records if record.line > (asked or 0)]
    if not any(any(record.cells) for record in below):
        raise InputError(f"There is no data below line {asked}. Choose an earlier header row.")
    kinds = RowKinds(below)
    start = _first_data(records, kinds)
    if asked is None:
        header = find_header(records, start, kinds, notes)
    else:
        header = len(records) - len(below) - 1 if asked else None

    if header is None:
        start = _widen_upwards(records, start, kinds)
        _tell_skipped(records[:start], notes)
        notes.take(header_row=NO_HEADER)
        if asked is None:
            notes.tell("no-header", "No column names were found, so the columns are numbered.")
            notes.offer("Use the first row as names", header_row=records[start].line)
        return Layout(None, records[start].line, kinds.width)

    _tell_skipped(records[:header], notes)
    notes.take(header_row=records[header].line)
    units = list(takewhile(kinds.is_units, records[header + 1 : header + 4]))
    if units:
        (notes.warn if notes.untyped else notes.tell)(  # predictions no longer line up
            "units-row",
            f"Left out {numbered('line', [record.line for record in units])}, taken for units or "
            f"notes on the columns: {_shown(units[0])}.",
        )
    start = header + 1 + len(units)
    if start == len(records):
        raise InputError(NO_ROWS)
    names = names_in(records[header], kinds.width)
    return Layout(names, records[start].line, max(kinds.width, len(names)))


def has_variables_in_rows(records: Sequence[Record]) -> bool:
    """Two or three long rows of numbers, each perhaps led by its name."""
    rows = [record.cells for record in records if any(record.cells) and not record.is_comment]
    return (
        2 <= len(rows) <= 3
        and all(filled(cells) >= 3 * len(rows) for cells in rows)
        and all(is_value(cell) for cells in rows for cell in cells[1:JUDGED_COLUMNS] if cell)
    )


def _first_data(records: Sequence[Record], kinds: RowKinds) -> int:
    """Export details can pass for data; names below them, over more data, give them away."""
    data = [index for index, record in enumerate(records) if kinds.is_data(record)]
    if not data:
        return len(records)
    first = data[0]
    for index in range(first + 1, data[-1]):
        names = records[index].cells
        if index < first or not (kinds.is_labels(records[index]) and kinds.is_full(records[index])):
            continue
        above = [records[i].cells for i in data if first <= i < index]
        below = [i for i in data if i > index]
        apart = not any(records[index - 1].cells)
        wider = all(filled(record.cells) < filled(names) for record in records[:index])
        alike = sum(len(cells) == kinds.width and not kinds.words(cells) for cells in above)
        repeated = any(record.cells == names for record in records[:index])
        if wider or (apart and not repeated and alike < min(len(below), _MAX_DETAILS)):
            first = below[0]
    return first


def _widen_upwards(records: Sequence[Record], start: int, kinds: RowKinds) -> int:
    """Without a header, rows with gaps or stray cells just above the data are data too."""
    if start == len(records):
        return next(index for index, record in enumerate(records) if kinds.is_full(record))
    while start and not (record := records[start - 1]).is_comment and any(record.cells):
        values, words = kinds.count(record.cells)
        if not values and not (kinds.is_full(record) and len(record.cells) == kinds.width):
            break
        if words > values and len(record.cells) != kinds.width:
            break
        start -= 1
    return start


def _tell_skipped(above: Sequence[Record], notes: ReadingNotes) -> None:
    if skipped := [record for record in above if any(record.cells)]:
        first, last = skipped[0].line, skipped[-1].line
        lines = f"line {first}" if first == last else f"lines {first} to {last}"
        notes.tell("lines-above", f"Left out {lines} above the table: {_shown(skipped[0])}.")


def _shown(record: Record) -> str:
    return quoted(" ".join(filter(None, record.cells)))
