"""Lines split into cells, and the choice of the separator that splits their body best."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median_high
from typing import NamedTuple

import polars as pl

from lsq_gui.data.cells.spellings import is_blank, is_value
from lsq_gui.data.options import SEPARATOR_NAMES, SPACES

HEAD_ROWS = 400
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


@dataclass(frozen=True)
class Grid:
    """Cells as text. Null is a cell that its line lacks, or an empty one."""

    cells: pl.DataFrame
    lines: Sequence[int] = (1,)  # of its first rows; the others follow one to a line

    def line(self, row: int) -> int:
        known = min(row, len(self.lines) - 1)
        return self.lines[known] + row - known

    def records(self, rows: Iterable[int]) -> list[Record]:
        """These rows, with their cells trimmed."""
        wanted, records = list(map(int, rows)), []
        for row, cells in zip(wanted, self.cells[wanted].rows() if wanted else (), strict=True):
            width = next((n for n in range(len(cells), 0, -1) if cells[n - 1] is not None), 0)
            texts = ["" if cell is None else str(cell).strip() for cell in cells[:width]]
            records.append(Record(self.line(row), texts))
        return records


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
    lines = lines[-HEAD_ROWS - 2 :]  # past a long preamble
    present = [mark for mark in SEPARATOR_NAMES if any(mark in line for line in lines)]
    absent = [mark for mark in ",;\t|" if mark not in present]
    # One separator that does not occur stands for reading a single column.
    return max(present + absent[:1], key=lambda mark: _score(lines, mark))


def longest_body(rows: Sequence[list[str]]) -> range:
    """The longest run of rows with values, which one odd line does not interrupt.

    Rows at its ends with far fewer values than usual are details or notes, and no part of it.
    """
    counts = [sum(map(is_value, cells[:JUDGED_COLUMNS])) for cells in rows]
    runs: list[list[int]] = []
    for row in filter(counts.__getitem__, range(len(rows))):
        if runs and row - runs[-1][-1] <= 2:
            runs[-1].append(row)
        else:
            runs.append([row])
    if not runs:
        return range(len(rows))
    run = max(runs, key=lambda own: sum(counts[row] / len(rows[row]) for row in own))
    usual = median_high(counts[row] for row in run)
    share = median_high(counts[row] / len(rows[row]) for row in run)
    full = [
        row for row in run if 2 * counts[row] >= max(usual, 1.01 * share * len(rows[row]))
    ] or run
    return range(full[0], full[-1] + 1)


def _score(lines: Sequence[str], separator: str) -> float:
    rows = [[cell.strip() for cell in record.cells] for record in split_records(lines, separator)]
    width = usual_width(rows)
    table = [cells for cells in rows if len(cells) == width]
    if not table:
        return -1.0
    values = _value_share(table[1:] or table)
    if width == 1 and values < 0.5:
        return 0.2
    start = longest_body(rows).start
    heads = [cells for cells in rows[max(start - 2, 0) : start] if len(cells) == width]
    is_headed = values > 0 and bool(heads) and _value_share(heads[-1:]) == 0
    return (
        len(table) / len(rows)
        + values
        + _HEADER_BONUS * is_headed
        - _SPACE_HANDICAP * (separator == SPACES)
        - _ONE_COLUMN_HANDICAP * (width == 1)
    )


def _value_share(rows: Sequence[list[str]]) -> float:
    cells = [cell for row in rows[-50:] for cell in row[:JUDGED_COLUMNS] if not is_blank(cell)]
    return sum(map(is_value, cells)) / max(len(cells), 1)
