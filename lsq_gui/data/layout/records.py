"""Lines split into cells, and the choice of the separator that splits them best."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lsq_gui.data.cells.spellings import is_blank, is_value
from lsq_gui.data.options import SEPARATOR_NAMES, SPACES

JUDGED_COLUMNS = 40  # enough to tell a header from data, however wide the table is
_WORD = re.compile(r'"([^"]*)"(?!\S)|([^ \t\n]+)')
_SPACE_HANDICAP = 0.3  # spaces occur inside cells too
_ONE_COLUMN_HANDICAP = 0.25
_HEADER_BONUS = 0.5


class Record(NamedTuple):
    line: int  # where it starts, from 1
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        first = self.cells[0] if self.cells else ""
        return first.startswith(("#", "%", "//", "```")) and not is_blank(first)


def split_records(lines: Sequence[str], separator: str) -> Iterator[Record]:
    if separator == SPACES:
        for index, line in enumerate(lines):
            words = [a or b for a, b in _WORD.findall(line)] if '"' in line else line.split()
            if words[:1] == ["#"]:  # the comment mark is no cell of its own
                words[:2] = [" ".join(words[:2])]
            yield Record(index + 1, words)
        return
    position = 0
    while position < len(lines):
        start = position
        rest = (lines[index] for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield Record(position + 1, cells)
                position = start + reader.line_num
        except csv.Error:
            # A stray quote must not swallow the lines after it.
            yield Record(position + 1, _split_damaged(lines[position].rstrip("\n"), separator))
            position += 1


def _split_damaged(line: str, separator: str) -> list[str]:
    if line.count('"') % 2 or len(line) > csv.field_size_limit():
        return line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def usual_width(rows: Sequence[list[str]]) -> int:
    """The number of cells in the rows that hold most of the values."""
    votes: Counter[int] = Counter()
    for cells in rows:
        if any(cells):
            votes[len(cells)] += 1 + 10 * (_value_share([cells]) >= 0.5)
    return max(votes, key=lambda width: (votes[width], width), default=0)


def detect_separator(lines: Sequence[str]) -> str:
    """The separator that gives rows of one width, cells that are values, and a header."""
    lines = [line for line in lines if line.strip() and not line.startswith("#")] or lines
    present = [mark for mark in SEPARATOR_NAMES if any(mark in line for line in lines)]
    absent = [mark for mark in ",;\t|" if mark not in present]
    # One separator that does not occur stands for reading a single column.
    return max(present + absent[:1], key=lambda mark: _score(lines, mark))


def _score(lines: Sequence[str], separator: str) -> float:
    rows = [[cell.strip() for cell in record.cells] for record in split_records(lines, separator)]
    width = usual_width(rows)
    table = [cells for cells in rows if len(cells) == width]
    if not table:
        return -1.0
    values = _value_share(table[1:] or table)
    if width == 1 and values < 0.5:
        return 0.2
    headed = values > 0 and _value_share(table[:1]) == 0
    return (
        len(table) / len(rows)
        + values
        + _HEADER_BONUS * headed
        - _SPACE_HANDICAP * (separator == SPACES)
        - _ONE_COLUMN_HANDICAP * (width == 1)
    )


def _value_share(rows: Sequence[list[str]]) -> float:
    cells = [cell for row in rows[-50:] for cell in row[:JUDGED_COLUMNS] if not is_blank(cell)]
    return sum(map(is_value, cells)) / max(len(cells), 1)
