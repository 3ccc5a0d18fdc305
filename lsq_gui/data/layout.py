"""Where the header and the data are among the first rows of a file or a sheet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high

from lsq_gui.data.notes import Notes, numbered, quoted
from lsq_gui.data.options import NO_HEADER
from lsq_gui.data.records import JUDGED_COLUMNS, Record, usual_width
from lsq_gui.data.spellings import SIGN, UNIT, is_blank, is_value
from lsq_gui.messages import InputError

# What stands in a row of units, a ruled line or a list of export details, and is no name.
_NOT_A_NAME = re.compile(rf"[(\[].*[)\]]|{UNIT}|{SIGN}|[-=:_+ ]+|.*:")


@dataclass(frozen=True)
class Layout:
    names: list[str] | None  # as written; None without a header
    first_line: int  # of the data, from 1
    width: int


class _Judge:
    """Tells data from labels by what rows hold in the columns of numbers and dates."""

    def __init__(self, records: Sequence[Record]) -> None:
        rows = [record.cells for record in records if not record.is_comment]
        rows = rows or [record.cells for record in records]
        self.width = usual_width(rows)
        body = [cells for cells in rows if len(cells) == self.width and any(cells)]
        body = body[len(body) // 2 :]
        self.filled = median_high([_filled(cells) for cells in body])
        self.value_columns = [
            index
            for index, column in zip(range(JUDGED_COLUMNS), zip(*body, strict=True), strict=False)
            if 2 * sum(map(is_value, column)) > sum(not is_blank(cell) for cell in column)
        ]

    def count(self, record: Record) -> tuple[int, int]:
        """The values and the words that a row has where values belong."""
        cells = [record.cells[index] for index in self.value_columns if index < len(record.cells)]
        values = sum(map(is_value, cells))
        return values, sum(not is_blank(cell) for cell in cells) - values

    def is_full(self, record: Record) -> bool:
        return 2 * _filled(record.cells) > self.filled

    def is_data(self, record: Record) -> bool:
        values, words = self.count(record)
        return self.is_full(record) and values > words and not record.is_comment

    def is_labels(self, record: Record) -> bool:
        values, words = self.count(record)
        return words > 0 and values == 0


def find_layout(records: Sequence[Record], notes: Notes) -> Layout:
    """Records hold trimmed cells, and include the blank rows."""
    if not any(any(record.cells) for record in records):
        raise InputError("The file is empty. Save or export the table again.")
    asked = notes.asked.header_row
    below = [record for record in records if record.line > (asked or 0)]
    if asked and not any(any(record.cells) for record in below):
        raise InputError(f"There is no data below row {asked}. Choose an earlier header row.")
    judge = _Judge(below)
    start = _first_data(records, judge)
    if asked is None:
        header = _find_header(records, start, judge)
    else:
        header = max((i for i, record in enumerate(records) if record.line <= asked), default=None)

    if header is None:
        start = _widen_upwards(records, start, judge)
        names = None
    else:
        names = _names(records[header], judge.width)
        start = _skip_units(records, header + 1, judge, notes)
    skipped = [
        record for record in records[: start if header is None else header] if any(record.cells)
    ]
    _tell_skipped(skipped, notes)
    notes.take(header_row=NO_HEADER if header is None else records[header].line)
    if header is None and asked is None:
        notes.tell("no-header", "No row of column names was found, so the columns are numbered.")
        notes.offer("Use the first row as names", header_row=records[start].line)
    if start == len(records):
        raise InputError("There are column names but no rows of data. Add the rows below them.")
    return Layout(names, records[start].line, max(judge.width, len(names or ())))


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _first_data(records: Sequence[Record], judge: _Judge) -> int:
    data = [index for index, record in enumerate(records) if judge.is_data(record)]
    if not data:
        return len(records)
    # Export details can pass for data; a gap, and then names over more data, give them away.
    first = data[0]
    for index in range(first + 1, data[-1]):
        if any(records[index - 1].cells) or not judge.is_full(records[index]):
            continue
        above = [records[i] for i in data if first <= i < index]
        below = [i for i in data if i > index]
        table_like = sum(len(r.cells) == judge.width and not judge.count(r)[1] for r in above)
        names = records[index].cells
        repeated = any(record.cells == names for record in records[:index])
        if judge.is_labels(records[index]) and table_like < len(below) and not repeated:
            first = below[0]
    return first


def _find_header(records: Sequence[Record], start: int, judge: _Judge) -> int | None:
    if not judge.value_columns:
        full = [index for index, record in enumerate(records) if judge.is_full(record)]
        return next((index for index in full if not records[index].is_comment), full[0])

    def merit(index: int) -> int:
        record = records[index]
        names = _names(record, judge.width)
        if record.is_comment and len(names) != judge.width:
            return 0
        if _filled(names) > 2 * judge.width or judge.count(Record(0, names))[1] == 0:
            return 0
        covers = 2 * _filled(names) > judge.filled or (len(names) == judge.width and not names[0])
        real = {name for name in names if name and not _NOT_A_NAME.fullmatch(name)}
        surplus = max(0, _filled(names) - judge.width)
        return covers * max(1, 1 + len(real) - 2 * surplus - record.is_comment)

    # The header is in the last paragraph above the data; of comments, only the last can be it.
    above: list[int] = []
    for index in reversed(range(min(start, len(records)))):
        record = records[index]
        if any(record.cells) and not (above and record.is_comment):
            above.insert(0, index)
        elif any(map(merit, above)):
            break
    best = max(above, key=merit, default=None)
    if start < len(records) and _has_numbers_as_names(records[start:], judge):
        if best is None or merit(best) <= 1 + judge.filled // 2:
            return start
    return best if best is not None and merit(best) else None


def _has_numbers_as_names(records: Sequence[Record], judge: _Judge) -> bool:
    """Years, wavelengths or positions, as in `country,2001,2002,2003`."""
    first, *rest = (record.cells[:JUDGED_COLUMNS] for record in records[:4])
    if not rest:
        return False
    unnamed_index = not first[0] and all(cells and cells[0] for cells in rest)
    if judge.count(records[0])[1] and not any(judge.count(row)[1] for row in records[1:4]):
        return True
    return unnamed_index or (_is_series(first) and not any(map(_is_series, rest)))


def _is_series(cells: list[str]) -> bool:
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 6]
    steps = {after - before for before, after in pairwise(numbers)}
    if len(numbers) < 2 or len(numbers) < sum(map(is_value, cells)) or min(steps) <= 0:
        return False
    years = numbers[0] >= 1800 and numbers[-1] <= 2100
    return years if len(numbers) < 4 else years or len(steps) == 1


def _names(record: Record, width: int) -> list[str]:
    """The cells of a header, without a comment mark or a label such as "Data:" before them."""
    first, *rest = record.cells or [""]
    bare = first.lstrip("#%/ ") if record.is_comment else first
    if len(rest) == width and (first.endswith(":") or (first and not bare)):
        return rest
    return [bare or first, *rest] if first.startswith("#") else [first, *rest]


def _skip_units(records: Sequence[Record], start: int, judge: _Judge, notes: Notes) -> int:
    units = []
    for record in records[start : start + 3]:
        cells = [cell for cell in record.cells if cell]
        ruled = bool(cells) and all(re.fullmatch(r":?[-=]{3,}:?", cell) for cell in cells)
        worded = judge.is_labels(record) and (
            judge.count(record)[1] > 1 or any(map(_NOT_A_NAME.fullmatch, cells))
        )
        if not (ruled or worded):
            break
        units.append(record)
    if units:
        notes.tell(
            "units-row",
            f"Left out {numbered('line', [record.line for record in units])}, taken for units or "
            f"notes on the columns: {quoted(' '.join(filter(None, units[0].cells)))}.",
        )
    return start + len(units)


def _widen_upwards(records: Sequence[Record], start: int, judge: _Judge) -> int:
    """Without a header, rows with gaps or stray cells just above the data are data too."""
    if start == len(records) or not judge.value_columns:
        return next(index for index, record in enumerate(records) if judge.is_full(record))
    while start and not (record := records[start - 1]).is_comment and any(record.cells):
        values, words = judge.count(record)
        if words > values and not (judge.is_full(record) and len(record.cells) == judge.width):
            break
        start -= 1
    return start


def _tell_skipped(skipped: list[Record], notes: Notes) -> None:
    if skipped:
        first, last = skipped[0].line, skipped[-1].line
        lines = f"line {first}" if first == last else f"lines {first} to {last}"
        notes.tell(
            "lines-above",
            f"Left out {lines} above the table: {quoted(' '.join(filter(None, skipped[0].cells)))}.",
        )


def has_variables_in_rows(records: Sequence[Record]) -> bool:
    """Two or three long rows of numbers, each perhaps led by its name."""
    rows = [record.cells for record in records if any(record.cells) and not record.is_comment]
    return (
        2 <= len(rows) <= 3
        and all(len(cells) >= 3 * len(rows) for cells in rows)
        and all(is_value(cell) for cells in rows for cell in cells[1:JUDGED_COLUMNS] if cell)
    )
