"""Finds a table's rows again in a later version of it, by their contents."""

from collections.abc import Mapping
from itertools import compress

import numpy as np
import numpy.typing as npt
import polars as pl

from lsq_gui.data.cells.columns import as_text
from lsq_gui.progress import checkpoint

NOT_FOUND = -1
Positions = npt.NDArray[np.intp]
Hashes = npt.NDArray[np.uint64]
_SAMPLED_ROWS, _MAX_IDENTITIES = 2000, 20


def same_rows(old: pl.DataFrame, new: pl.DataFrame, names: Mapping[str, str]) -> Positions:
    """Each old row's position in `new`, or NOT_FOUND. `names` gives the renamed columns.

    Rows may have been added, removed, sorted or corrected, and whole columns recomputed.
    """
    pairs = _shared_columns(old, new, names)
    found = np.full(old.height, NOT_FOUND, np.intp)
    if not pairs:
        return np.arange(old.height) if old.height == new.height else found
    _match(pairs, found)
    if (found != NOT_FOUND).all():
        return found
    steady = _steady(pairs) or pairs
    _match(steady, found)
    # A corrected row keeps most of its cells: some that tell it apart, or its place.
    for pair in steady[:_MAX_IDENTITIES]:
        if _is_identifying(pair[0]):
            _match([pair], guesses := found.copy())
            _accept(steady, found, guesses)
    known = np.flatnonzero(found != NOT_FOUND)
    rows = np.arange(old.height)
    _accept(steady, found, rows + np.append(0, found[known] - known)[known.searchsorted(rows)])
    return found


def remeasured(
    old: pl.DataFrame,
    new: pl.DataFrame,
    names: Mapping[str, str],
    target: str | None,
    found: Positions,
    rows: Positions,
) -> list[bool]:
    """Whether each of these old `rows` was matched with what may be another measurement.

    A row with another target is the same row if every target has changed its unit, or if few
    have changed and the row's other cells tell it from all the rest.
    """
    if target is None or target not in old or names.get(target, target) not in new:
        return [False] * len(rows)
    columns = old.get_column(target), new.get_column(names.get(target, target))
    before, after = (column.cast(pl.Float64, strict=False).to_numpy() for column in columns)
    after = np.append(after, np.nan)[found]
    known = np.isfinite(before + after)
    differs = known & (before != after)
    if 2 * differs.sum() > known.sum():
        with np.errstate(all="ignore"):
            is_rescaled = (
                known.sum() > 2 and np.corrcoef(before[known], after[known])[0, 1] > 1 - 1e-9
            )
        return [not is_rescaled and differs[row] for row in rows]
    if not differs[rows].any():
        return [False] * len(rows)
    pairs, changed = _shared_columns(old, new, names), rows[differs[rows]]
    is_kept = np.array([own[changed] == other[found[changed]] for own, other in pairs]).T
    has_twin = np.zeros(old.height, bool)
    for kept in np.unique(is_kept, axis=0):  # one pass for all the rows that kept the same columns
        keys = _keys(list(compress(pairs, kept)))[0] if kept.any() else np.zeros(old.height)
        _, places, copies = np.unique(keys, return_inverse=True, return_counts=True)
        own = changed[(is_kept == kept).all(axis=1)]
        has_twin[own] = copies[places[own]] > 1
    return list(has_twin[rows])


def _shared_columns(
    old: pl.DataFrame, new: pl.DataFrame, names: Mapping[str, str]
) -> list[tuple[Hashes, Hashes]]:
    named = ((column, names.get(column.name, column.name)) for column in old)
    return [_hashes(column, new.get_column(name)) for column, name in named if name in new]


def _hashes(before: pl.Series, after: pl.Series) -> tuple[Hashes, Hashes]:
    """Alike for equal cells, even if a new row has changed the column's type."""
    checkpoint()
    columns = [before.alias(""), after.alias("")]
    if before.dtype.is_numeric() and after.dtype.is_numeric():
        columns = [column.cast(pl.Float64) for column in columns]
    elif before.dtype.is_temporal() and after.dtype.is_temporal():
        columns = [column.dt.epoch("us") for column in columns]
    else:
        columns = list(map(as_text, columns))
    return columns[0].hash().to_numpy(), columns[1].hash().to_numpy()


def _is_identifying(hashes: Hashes) -> bool:
    start = hashes[:_SAMPLED_ROWS]
    return len(np.unique(start)) > 0.9 * len(start)


def _keys(pairs: list[tuple[Hashes, Hashes]]) -> tuple[Hashes, Hashes]:
    before, after = pairs[0]
    for more_before, more_after in pairs[1:]:
        before, after = before * np.uint64(31) + more_before, after * np.uint64(31) + more_after
    return before, after


def _steady(pairs: list[tuple[Hashes, Hashes]]) -> list[tuple[Hashes, Hashes]]:
    """The columns that stay with their rows, unlike a share of a total, a rank or a row number.

    Each column in turn is taken for the rows' identity, and the one that most others agree with
    is believed.
    """
    best: list[tuple[Hashes, Hashes]] = []
    most = 0.0
    for before, after in pairs[:_MAX_IDENTITIES]:
        checkpoint()
        rows = np.arange(0, len(before), -(-len(before) // _SAMPLED_ROWS))
        values, places, copies = np.unique(after, return_index=True, return_counts=True)
        at = np.minimum(np.searchsorted(values, before[rows]), len(values) - 1)
        known = (values[at] == before[rows]) & (copies[at] == 1)
        if 2 * known.sum() < min(len(rows), len(after)):
            continue
        rows, there = rows[known], places[at[known]]
        agreeing = [pair for pair in pairs if (pair[0][rows] == pair[1][there]).mean() > 0.8]
        # On a tie, the column that moved: a row number stays in place whatever the rows do.
        if (merit := len(agreeing) + (rows != there).mean() / 2) > most:
            best, most = agreeing, merit
    return best or [pair for pair in pairs if np.isin(pair[0], pair[1]).mean() > 0.8]


def _match(pairs: list[tuple[Hashes, Hashes]], found: Positions) -> None:
    """Pair the rows that are still free and equal in these columns; copies go by their order."""
    before, after = _keys(pairs)
    rows, free = np.flatnonzero(found == NOT_FOUND), np.setdiff1d(np.arange(len(after)), found)
    if not (len(rows) and len(free)):
        return
    rows, free = rows[before[rows].argsort(kind="stable")], free[after[free].argsort(kind="stable")]
    before, after = before[rows], after[free]
    copy = np.arange(len(rows)) - np.searchsorted(before, before)
    at = np.searchsorted(after, before) + copy
    equal = (at < len(after)) & (after.take(at, mode="clip") == before)
    found[rows[equal]] = free[at[equal]]


def _accept(pairs: list[tuple[Hashes, Hashes]], found: Positions, guesses: Positions) -> None:
    """Take the guesses that are free rows with at least half of the same cells."""
    rows = np.flatnonzero((found == NOT_FOUND) & (guesses >= 0) & (guesses < len(pairs[0][1])))
    rows = rows[~np.isin(guesses[rows], found)]
    alike = sum((old[rows] == new[guesses[rows]] for old, new in pairs), np.zeros(len(rows)))
    rows = rows[2 * alike >= len(pairs)]
    places, first = np.unique(guesses[rows], return_index=True)
    found[rows[first]] = places
