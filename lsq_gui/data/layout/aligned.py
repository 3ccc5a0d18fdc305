"""Columns that only their position tells apart: cells may be empty or hold spaces."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from lsq_gui.data.cells.spellings import is_value
from lsq_gui.data.formats.text import TextSource
from lsq_gui.data.layout.records import Record

_MAX_LINE_LENGTH = 2000


def split_aligned(source: TextSource, words: Sequence[Record]) -> list[Record] | None:
    """Cut at the gutters that run through the table, if splitting at spaces is uneven.

    `words` is the start of the file, split at spaces.
    """
    data = [row for row in words if not row.is_comment and any(map(is_value, row.cells))]
    widths = Counter(len(row.cells) for row in data)
    if len(data) < 2:
        return None
    above = words[data[0].line - 2] if data[0].line > 1 else None
    header = above if above and above.cells and not above.is_comment else None
    if len(widths) == 1 and (header is None or len(header.cells) in (*widths, min(widths) - 1)):
        return None

    lines = list(source.lines())
    first = data[0].line - 1
    table = [line for line in lines[first:] if not line.startswith("#")]
    cuts = _gutters([lines[first - 1], *table]) if header else []
    # A title runs across the gutters; a header keeps to them.
    if len(cuts) < min(min(widths), len(_gutters(table))) or not header:
        if len(widths) == 1:
            return None
        cuts, header = _gutters(table), None
    if len(cuts) < 2:
        return None
    first -= header is not None
    spans = list(pairwise([0, *cuts[1:], _MAX_LINE_LENGTH]))
    records = [Record(index + 1, [line.strip()]) for index, line in enumerate(lines[:first])]
    for index, line in enumerate(lines[first:], first + 1):
        cells = [line[start:end].strip().strip('"') for start, end in spans]
        records.append(Record(index, [line.strip()] if line.startswith("#") else cells))
    return None if any(map(_joins_values, records[first + 1 : len(words)])) else records


def _gutters(lines: Sequence[str]) -> list[int]:
    """Where each column starts; nothing if the lines cannot be aligned."""
    used = np.zeros(_MAX_LINE_LENGTH + 1, dtype=bool)
    for line in lines:
        if "\t" in line or len(line) > _MAX_LINE_LENGTH:
            return []
        characters = np.frombuffer(line.encode("utf-32-le"), dtype=np.uint32)
        used[1 : len(characters) + 1] |= characters > ord(" ")
    return [int(start) for start in np.flatnonzero(used[1:] & ~used[:-1])]


def _joins_values(record: Record) -> bool:
    """Two numbers in one cell show that the columns were not aligned after all."""
    return not record.is_comment and any(
        len(parts := cell.split()) > 1 and all(map(is_value, parts)) and ":" not in cell
        for cell in record.cells
    )
