"""Cuts a grid of cells into its tables.

A table is a long regular body of rows that hold values. An empty column sets it off from what
stands beside it, and a new title or header from what stands above or below.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import numpy.typing as npt
import polars as pl

from lsq_gui.data.arrays import Mask
from lsq_gui.data.cells.spellings import NO_VALUE, VALUE
from lsq_gui.data.layout.header import has_numbers_as_names
from lsq_gui.data.layout.records import JUDGED_COLUMNS, Grid
from lsq_gui.data.layout.row_kinds import RowKinds
from lsq_gui.progress import checkpoint

Rows = npt.NDArray[np.intp]

_EMPTY, _NO_VALUE, _WORD, _VALUE = range(4)
_MAX_TABLES = 500
_NEAR, _SAMPLED = 3, 40  # rows that are looked at beside a gap, and within a body
_LIST = 60  # rows, from which a list is more than settings
_LONG = 8  # rows of data that make a table even without a header


@dataclass(frozen=True)
class Place:
    """A block of the grid: one body, with whatever titles and notes belong to it."""

    rows: slice
    columns: slice
    length: int = 0  # about how many of its rows are regular data
    shape: tuple[int, ...] = ()  # which of its columns hold values
    header: tuple[str, ...] = ()
    is_table: bool = True  # and not a few notes
    is_list: bool = False  # of different names with one value each, as settings are


def places_in(grid: Grid) -> list[Place]:
    """From left to right, and from top to bottom within that."""
    places: list[Place] = []
    for columns in _side_by_side(grid.cells[:, :JUDGED_COLUMNS]):
        cells = grid.cells[:, columns][:, :JUDGED_COLUMNS]
        has_value = _has_value(cells)
        for top, end in pairwise([0, *_breaks(cells, has_value), cells.height]):
            checkpoint()
            place = _judged(Grid(cells), slice(top, end), columns, has_value)
            if places and _is_section(place, places[-1]):
                place = replace(place, is_table=True)
            places.append(place)
    return places


def _is_section(place: Place, above: Place) -> bool:
    """Rows like those of the table above are data, however few, though they lack a header."""
    is_alike = (place.columns, place.shape) == (above.columns, above.shape)
    return above.is_table and is_alike and place.length >= 2 and not place.is_list


def main_place(places: list[Place]) -> Place:
    """The first table that is like the longest, in its header or in its length.

    A list gives way to any table that follows, since it holds nothing to fit.
    """
    last = max((k for k, p in enumerate(places) if p.is_table and not p.is_list), default=0)
    places = [p for k, p in enumerate(places) if k >= last or not (p.is_list and p.length < _LIST)]
    longest = max(places, key=lambda place: place.length)
    return next(
        place
        for place in places
        if place is longest
        or (place.is_table and 2 * place.length > longest.length)
        or (place.is_table and place.header and place.header == longest.header)
    )


def _kinds(cells: pl.Series) -> npt.NDArray[np.int8]:
    kinds = np.where(cells.is_null().to_numpy(), _EMPTY, _VALUE).astype(np.int8)
    if cells.dtype == pl.String:
        odd = (cells.is_not_null() & cells.cast(pl.Float64, strict=False).is_null()).arg_true()
        text = cells.gather(odd).str.strip_chars()
        tests = (text == "", text.str.contains(NO_VALUE), text.str.contains(VALUE))
        kinds[odd] = np.select([t.to_numpy() for t in tests], [_EMPTY, _NO_VALUE, _VALUE], _WORD)
    return kinds


def _kinds_at(cells: pl.DataFrame, rows: Rows) -> npt.NDArray[np.int8]:
    """With a row for each of `rows`, and a column for each of the grid's."""
    together = pl.concat(cells[rows].cast(pl.String).get_columns())
    return _kinds(together).reshape(cells.width, len(rows)).T


def _has_value(cells: pl.DataFrame) -> Mask:
    """For each row. The likeliest column settles nearly all, which keeps a long table cheap."""
    found = np.zeros(cells.height, bool)
    shares = (_kinds_at(cells, np.arange(0, cells.height, cells.height // 400 + 1)) == _VALUE).sum(
        0
    )
    for place in np.argsort(-shares, kind="stable") if shares.any() else ():
        if len(left := np.flatnonzero(~found)):
            column = cells.to_series(place)
            found[left] = _kinds(column if len(left) == len(found) else column[left]) == _VALUE
    return found


def _runs(mask: Mask) -> Rows:
    """The start and the end of each run of true values, as the two columns."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def _side_by_side(cells: pl.DataFrame) -> list[slice]:
    """An empty column parts two blocks, unless it only spaces out the columns of one table."""
    whole = [slice(0, None)]
    if cells.width < 3 or not len(stretches := _runs(_has_value(cells))):
        return whole
    start, end = stretches[np.argmax(np.diff(stretches))]
    rows = np.unique(
        np.r_[np.linspace(start, end - 1, 400), start : min(start + 50, end)].astype(int)
    )
    above = np.arange(max(start - _NEAR, 0), start + 1)
    body, heads = _kinds_at(cells, rows), _kinds_at(cells, above)
    blocks = _runs((body != _EMPTY).any(0) | (heads != _EMPTY).any(0))
    if len(blocks) < 2:
        return whole

    def extent(left: int, right: int) -> int:
        return int(np.ptp(f)) + 1 if len(f := rows[body[:, left:right].any(1)]) else 0

    def names(left: int, right: int) -> set[str]:
        words = np.argwhere(heads[:, left:right] == _WORD)
        return {cells[int(above[r]), int(left + c)] for r, c in words if r == len(above) - 2}

    longest, cuts = max(extent(*block) for block in blocks), [0]
    for before, block in pairwise(blocks):
        is_long = [
            extent(*b) >= 0.8 * longest or (b[1] - b[0] == 1 and names(*b)) for b in (before, block)
        ]
        if not all(is_long) or (names(*block) and names(*block) == names(*before)):
            cuts.append(int(block[0]))
    return [slice(left, right) for left, right in pairwise([*cuts, None])]


def _breaks(cells: pl.DataFrame, has_value: Mask) -> Iterator[int]:
    """Where another table starts: in a gap between rows with values, at its blank row or header."""
    gaps = _runs(~has_value)
    gaps = gaps[(gaps[:, 0] > 0) & (gaps[:, 1] < cells.height)]
    if not len(gaps):
        return
    headers = _first_headers(cells, has_value)
    # Only a gap with a blank row, or with words over values, is worth a closer look.
    opening, closing, after = (
        _kinds_at(cells, rows) for rows in (gaps[:, 0], gaps[:, 1] - 1, gaps[:, 1])
    )
    is_blank = ~opening.any(1) | ~closing.any(1)
    sets_apart = is_blank.sum() <= max(3, int(has_value.sum()) // 3)  # unlike double spacing
    is_suspect = ((closing == _WORD) & (after == _VALUE)).any(1) | (np.diff(gaps)[:, 0] > 1)
    is_suspect |= is_blank & sets_apart
    for start, end in gaps[is_suspect][:_MAX_TABLES].tolist():
        row = _break_in(cells, range(start, end), has_value, headers, bool(sets_apart))
        if row is not None:
            yield row


def _first_headers(cells: pl.DataFrame, has_value: Mask) -> list[tuple[object, ...]]:
    """The rows that may head the first table: those above its values, or years as names."""
    first = int(has_value.argmax())
    top = Grid(cells).records(np.flatnonzero(has_value)[:_SAMPLED])
    end = first + has_numbers_as_names(top, RowKinds(top))
    return [cells.row(row) for row in range(max(first - _NEAR, 0), end)]


def _break_in(
    cells: pl.DataFrame,
    gap: range,
    has_value: Mask,
    headers: list[tuple[object, ...]],
    heeds_blanks: bool,
) -> int | None:
    """The row of this gap at which another table starts, if one does."""
    rows = np.arange(max(gap.start - _NEAR, 0), min(gap.stop + _NEAR, cells.height))
    rows = rows[(rows < gap.start + _SAMPLED) | (rows >= gap.stop - _SAMPLED)]
    kinds, is_gap = _kinds_at(cells, rows), (rows >= gap.start) & (rows < gap.stop)
    above, below = (kinds[side & has_value[rows]] for side in (rows < gap.start, rows >= gap.stop))
    blanks = rows[is_gap & ~kinds.any(1)].tolist() if heeds_blanks else []
    blank: int | None = blanks[0] if blanks else None
    worded = [
        (row, own)
        for row, own in zip(rows[is_gap].tolist(), kinds[is_gap], strict=True)
        if (own == _WORD).any() and not str(cells[row, 0]).startswith("#")
    ]
    if not any(cells.row(row) in headers for row, _ in worded) and _runs_on(cells, gap):
        return None
    for row, own in worded:
        is_apart = blank is not None and row > blank
        is_title = is_apart and np.count_nonzero(own) == 1 < np.count_nonzero(below[0])
        if is_title or _is_header(cells, row, own, above, below, is_apart, headers):
            return blank if is_apart else gap.start if row - gap.start < 2 else row
    return blank if _differ(above, below) or cells.row(gap.stop) in headers else None


def _runs_on(cells: pl.DataFrame, gap: range) -> bool:
    """Whether the first column counts on past the gap, whose words are then only a remark."""
    rows = [gap.start - 2, gap.start - 1, gap.stop, gap.stop + 1]
    if rows[0] < 0 or rows[-1] >= cells.height:
        return False
    before, across, after = np.diff(cells.to_series(0)[rows].cast(pl.Float64, strict=False))
    is_even = before != 0 and np.isclose(before, after)
    return bool(is_even and np.isclose(across / before, [1, len(gap) + 1]).any())


def _differ(above: npt.NDArray[np.int8], below: npt.NDArray[np.int8]) -> bool:
    """Whether a column holds words on one side of a gap and values on the other."""
    return any(
        ((one == _WORD).all(0) & (other == _VALUE).all(0)).any()
        for one, other in ((above, below), (below, above))
    )


def _is_header(
    cells: pl.DataFrame,
    row: int,
    own: npt.NDArray[np.int8],
    above: npt.NDArray[np.int8],
    below: npt.NDArray[np.int8],
    is_apart: bool,
    headers: list[tuple[object, ...]],
) -> bool:
    """Names over the values below it. In mid-table they might be stray cells, so more is asked."""
    valued = (below == _VALUE).any(0)
    named = np.flatnonzero(valued & (own == _WORD)).tolist()
    if 2 * len(named) <= valued.sum():
        return False
    if is_apart or cells.row(row) in headers:
        return True
    labels = np.flatnonzero(~valued & (own == _WORD)).tolist()
    if any(_belongs(cells.to_series(place), row) for place in labels):
        return False
    is_wider = np.count_nonzero(own) > np.count_nonzero(above, axis=1).max() and row < _SAMPLED
    words = {cells[row, place] for place in named}
    is_rare = all((cells.to_series(place) == cells[row, place]).sum() == 1 for place in named)
    return bool(len(below) > 1 and is_rare and (is_wider or len(words) == len(named) > 1))


def _belongs(column: pl.Series, row: int) -> bool:
    """Whether a word is one of its column's: a level, or numbered like its neighbours."""
    if column[row] in column.head(row) and column[row] in column.slice(row + 1):
        return True
    near = column.slice(row - 1, 3)
    return near.str.contains(r"\d").all() and near.str.replace_all(r"\d+", "0").n_unique() == 1


def _judged(grid: Grid, rows: slice, columns: slice, has_value: Mask) -> Place:
    valued = np.flatnonzero(has_value[rows]) + rows.start
    if not len(valued):
        return Place(rows, columns, is_table=False)
    sample = grid.records(valued[len(valued) // 2 :][:_SAMPLED] if len(valued) > 99 else valued)
    kinds = RowKinds(sample)
    regular = np.mean([kinds.is_data(row) and len(row.cells) == kinds.width for row in sample])
    heads = grid.records(range(max(valued[0] - _NEAR, rows.start), valued[0]))
    header = next((r.cells for r in heads if kinds.is_labels(r) and kinds.is_full(r)), [])
    length = round(regular * len(valued))
    is_long = length >= _LONG and 2 * len(kinds.value_columns) >= kinds.filled
    is_table = regular > 0.6 and (is_long or (header and length >= 2))
    is_pairs = kinds.filled == 2 and kinds.value_columns == [1]
    is_list = is_pairs and len({row.cells[0] for row in sample}) == len(sample)
    shape = tuple(kinds.value_columns)
    return Place(rows, columns, length, shape, tuple(header), bool(is_table), is_list)
