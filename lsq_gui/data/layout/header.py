"""Which of the rows above the data holds the column names."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest

from lsq_gui.data.cells.spellings import is_date, is_value
from lsq_gui.data.layout.records import JUDGED_COLUMNS, Record
from lsq_gui.data.layout.row_kinds import RowKinds, are_units, filled
from lsq_gui.data.notes import ReadingNotes, quoted
from lsq_gui.data.options import NO_HEADER, SPACES

_SHORTEST_AXIS, _MAX_HEADER_ROWS = 10, 4
_YEARS = range(1800, 2101)


def find_header(
    records: Sequence[Record], start: int, kinds: RowKinds, notes: ReadingNotes
) -> int | None:
    """The header's place among the records; `start` is that of the first row of data."""
    if not kinds.value_columns:
        full = [index for index, record in enumerate(records) if kinds.is_full(record)]
        return next((index for index in full if not records[index].is_comment), full[0])

    # The header is in the last paragraph above the data; of comments, only the last can be it.
    merits: dict[int, float] = {}
    for index in reversed(range(start)):
        if not any(records[index].cells) and any(merits.values()):
            break
        if _is_numbered_remark(records[index]):
            continue
        if any(records[index].cells) and not (merits and records[index].is_comment):
            # A setting and its value, among others, is no header of a numbered column.
            is_detail = index and all(
                kinds.count(r.cells)[0] for r in records[index - 1 : index + 1]
            )
            merits[index] = 0 if is_detail and kinds.width == 2 else _merit(records[index], kinds)
    # Units follow the names; but between spaces, a title can split into as many words.
    order = sorted(merits, reverse=notes.taken.separator == SPACES)
    best = max(order, key=merits.__getitem__, default=None)
    merit = 0 if best is None else merits[best]
    if merit <= 1 + kinds.filled // 2 and has_numbers_as_names(records[start:], kinds):
        shown = quoted(", ".join(records[start].cells))
        notes.tell("numeric-header", f"The first row was taken for the column names: {shown}.")
        notes.offer("Read it as data", header_row=NO_HEADER)
        return start
    return best if merit else None


def _is_numbered_remark(record: Record) -> bool:
    """Such as `# run 0` or `# T = 300`. Numbers that are names come several at a time."""
    return (
        record.is_comment
        and record.cells[0].startswith("# ")
        and sum(map(is_value, record.cells)) == 1
    )


def joined_header(
    records: Sequence[Record], header: int, start: int, kinds: RowKinds, notes: ReadingNotes
) -> tuple[int, int, list[str]]:
    """The first of the header's rows, the row after its last, and the names that they make.

    A row above joins it if its names span columns. A row below joins it if it gives a column
    the name that it lacks, or tells equal names apart.
    """
    top, end, rows = header, header + 1, [names_in(records[header], kinds.width)]
    while notes.taken.separator != SPACES and len(rows) < _MAX_HEADER_ROWS:
        names = _joined(rows)
        has_repeats = len(set(filter(None, names))) < filled(names)
        lower = records[end].cells if end < min(start, len(records) - 1) else []
        pairs = list(zip_longest(names, lower, fillvalue=""))
        is_naming = any(cell and not name for name, cell in pairs[1:])
        is_words = kinds.words(lower) or (is_naming and kinds.value_columns)
        upper = records[top - 1].cells if top and notes.asked.header_row is None else []
        last = max((place for place, cell in enumerate(upper) if cell), default=0)
        spans = last and "" in upper[: len(names)] and not upper[0].endswith(":")
        if is_words and (is_naming or has_repeats):
            rows.append(lower)
            end += 1
        elif (
            (spans and (has_repeats or ("" in upper[1:last] and _groups(upper, names))))
            or (has_repeats and filled(upper) == filled(names))
        ) and not records[top - 1].is_comment:
            rows.insert(0, upper)
            top -= 1
        else:
            break
    if len(rows) > 1:
        lines = f"{records[top].line} to {records[end - 1].line}"
        notes.tell("header-rows", f"The column names were joined from lines {lines}.")
    return top, end, _joined(rows)


def _groups(upper: list[str], names: list[str]) -> bool:
    """Whether a row groups names that differ already. A banner's words stand anywhere."""
    starts = [place for place, cell in enumerate(upper) if cell]
    if starts[-1] >= len(names):
        return False
    spans = [names[left:right] for left, right in pairwise([*starts, len(names)])]
    return [""] in spans or (len(spans) > 1 and all(len(span) > 1 and span[0] for span in spans))


def _joined(rows: list[list[str]]) -> list[str]:
    """A name that is written once over several columns counts for each."""
    if len(rows) == 1:
        return rows[0]
    names: list[str] = []
    spanning = [""] * len(rows)
    for cells in zip_longest(*rows, fillvalue=""):
        first = next((level for level, cell in enumerate(cells) if cell), 0)
        spanning[first:] = cells[first:]
        names.append(" ".join(dict.fromkeys(filter(None, spanning))))
    return names


def names_in(record: Record, width: int) -> list[str]:
    """The cells of a header, without a comment mark or a label such as "Data:" before them."""
    first, *rest = record.cells or [""]
    bare = first.lstrip("#%/ ") if record.is_comment else first
    if len(rest) == width and (first.endswith(":") or (first and not bare)):
        return rest
    return [bare or first, *rest] if first.startswith("#") else [first, *rest]


def _merit(record: Record, kinds: RowKinds) -> float:
    names = names_in(record, kinds.width)
    fits = len(names) == kinds.width
    covers = 2 * filled(names) > kinds.filled or (fits and not names[0])
    if not covers or not kinds.words(names) or (record.is_comment and not fits):
        return 0
    distinct = len({name for name in names if name and not name.endswith(":")})
    surplus = max(0, filled(names) - kinds.width)
    merit = 1 + distinct - 2 * surplus - record.is_comment - 0.5 * are_units(names)
    return max(merit, float(surplus <= kinds.width))


def has_numbers_as_names(records: Sequence[Record], kinds: RowKinds) -> bool:
    """Years, wavelengths or positions, as in `country,2001,2002,2003`."""
    rows = [record.cells[:JUDGED_COLUMNS] for record in records[:4] if any(record.cells)]
    if len(rows) < 2:
        return False
    first, *rest = rows
    if kinds.words(first) and not any(map(kinds.words, rest)):
        return True
    if not first[0] and all(cells[0] for cells in rest):  # above a column of row names
        return True
    if any(map(is_date, first[1:])) and not any(is_date(cell) for row in rest for cell in row[1:]):
        return True
    if _is_axis(first) and not any(map(_is_axis, rest)):
        return True
    fractions = any("." in cell for cells in rest for cell in cells)
    return _is_series(first, fractions) and not any(_is_series(cells, False) for cells in rest)


def _is_axis(cells: list[str]) -> bool:
    """Many numbers in nearly even steps, as the wavelengths of a spectrum are."""
    numbers = [float(cell) for cell in cells[1:] if re.fullmatch(r"[0-9]+\.?[0-9]*", cell)]
    steps = [after - before for before, after in pairwise(numbers)]
    if len(numbers) < max(_SHORTEST_AXIS, len(cells) - 1) or not steps[0]:
        return False
    return all(0.8 < step / steps[0] < 1.25 for step in steps)


def _is_series(cells: list[str], above_fractions: bool) -> bool:
    """Rising years, or evenly spaced whole numbers. Short ones count only above fractions."""
    values = list(filter(is_value, cells))
    if not values or not all(value.isdecimal() for value in values):
        return False
    numbers = list(map(int, values))
    steps = {after - before for before, after in pairwise(numbers)}
    if min(steps, default=1) <= 0:
        return False
    if numbers[0] in _YEARS and numbers[-1] in _YEARS:
        return len(numbers) > 1 or (above_fractions and len(cells) == 2)
    return len(steps) == 1 and (len(numbers) > 3 or (numbers == [0, 1, 2] and above_fractions))
