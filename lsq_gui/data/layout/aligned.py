"""Columns that only their position tells apart: cells may be empty or hold spaces."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from lsq_gui.data.cells.spellings import is_value
from lsq_gui.data.formats.text import TextSource
from lsq_gui.data.layout.header import names_in
from lsq_gui.data.layout.records import Record, longest_body, split_records
from lsq_gui.data.options import SPACES

_MAX_LINE_LENGTH = 2000


def split_aligned(source: TextSource, words: Sequence[Record]) -> list[Record] | None:
    """Cut at the gutters that run through the table, if splitting at spaces is uneven.

    `words` is the start of the file, split at spaces.
    """
    body = longest_body([[] if row.is_comment else row.cells for row in words])
    data = [r for r in words[body.start : body.stop] if any(map(is_value, r.cells))]
    widths = Counter(len(row.cells) for row in data if not row.is_comment)
    if len(data) < 2 or not widths:
        return None
    first = body.start
    above = words[first - 1] if first and _may_be_header(words[first - 1]) else None
    fitting = (0, *widths, min(widths) - 1)
    if len(widths) == 1 and (above is None or len(names_in(above, min(widths))) in fitting):
        return None

    lines = list(source.lines())
    end = None if len(lines) > len(words) and body.stop > len(words) - 3 else body.stop
    table = [line for line in lines[first:end] if not line.startswith("#")]
    cuts = _gutters(table)
    needed = min(min(widths), len(cuts))
    # A title runs across the gutters; a header and its units keep to them.
    while first > max(body.start - 3, 0) and _may_be_header(words[first - 1]):
        wider = _gutters(table := [lines[first - 1], *table])
        if len(wider) < needed:
            break
        first, cuts = first - 1, wider
    if len(cuts) < 2 or (len(widths) == 1 and first == body.start):
        return None
    spans = list(pairwise([0, *cuts[1:], _MAX_LINE_LENGTH]))
    records = list(split_records(lines, SPACES))
    for index in range(first, end or len(lines)):
        if not records[index].is_comment:
            cells = [lines[index][left:right].strip().strip('"') for left, right in spans]
            records[index] = Record(index + 1, cells)
    return None if any(map(_joins_values, records[body.start : body.stop])) else records


def _may_be_header(record: Record) -> bool:
    return not record.is_comment and not all(map(is_value, record.cells))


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
