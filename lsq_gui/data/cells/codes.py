"""Numbers such as -999 that stand for "not measured"."""

import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Any

import numpy as np
import polars as pl

from lsq_gui.data.arrays import Floats
from lsq_gui.data.formats.frames import as_written
from lsq_gui.data.notes import ReadingNotes, quoted
from lsq_gui.messages import InputError, listed
from lsq_gui.progress import checkpoint

_NINES = re.compile(r"-?(?:9{2,}(?:\.9+)?|9\.9+)")
_SAMPLED_ROWS, _MAX_SEARCHED = 5000, 1000  # the second in columns
_MIN_VALUES = 3  # other values, to say what is far from them
_MIN_FACTOR = 1.5  # from one dose of a series to the next
_MIN_DISTINCT, _MIN_REPEATS = 8, 2  # for another code to be offered


def without_codes(columns: dict[str, pl.Series], notes: ReadingNotes) -> dict[str, pl.Series]:
    """A code of nines far from its column's other values is missing. Another one is offered."""
    numeric = {name: cells for name, cells in columns.items() if cells.dtype.is_numeric()}
    codes = notes.asked.column_codes
    if codes is None:
        codes = tuple(
            dict.fromkeys([*_nines(numeric), *((notes.habits and notes.habits.column_codes) or ())])
        )
    codes = tuple((name, code) for name, code in codes if name in numeric)
    for name, code in codes:
        cells = numeric[name].alias("")
        numeric[name] = cells.set((_exact(cells) == _number(code)).fill_null(False), None)
    if codes:
        notes.take(column_codes=codes)
        notes.tell("column-codes", f"Read {_in_words(codes)} as missing.")
        notes.offer("Keep them as numbers", column_codes=())
    if notes.asked.column_codes is None and not notes.habits and (far := _repeated_far(numeric)):
        text = f"Far from the other values, and repeated: {_in_words(far)}. Is it a code for a gap?"
        notes.warn("far-values", text)
        notes.offer("Read as missing", column_codes=(*codes, *far))
    return columns | numeric


def _number(code: str) -> float:
    try:
        return float(code)
    except ValueError:
        raise InputError(f"A column's code must be a number, not {quoted(code)}.") from None


def _exact(cells: pl.Series) -> pl.Series:
    return as_written(cells).cast(pl.Float64)


def _in_words(codes: tuple[tuple[str, str], ...]) -> str:
    names: dict[str, list[str]] = {}
    for name, code in codes:
        names.setdefault(code, []).append(name)
    return listed([f"{code} in {listed(own, 4)}" for code, own in names.items()], 3)


def _nines(numeric: Mapping[str, pl.Series]) -> list[tuple[str, str]]:
    """Once one column shows a code, it also counts where it is only the lowest value."""
    ends = [(name, *end) for name, cells in numeric.items() for end in _nines_at_ends(cells)]
    sure = {code for _, code, is_far in ends if is_far}
    return [
        (name, f"{code:.15g}")
        for name, code, is_far in ends
        if is_far or (code < 0 and code in sure)
    ]


def _nines_at_ends(cells: pl.Series) -> Iterator[tuple[float, bool]]:
    """Those among the three lowest and highest values, and whether each is plainly a code."""
    checkpoint()
    extremes: tuple[Any, Any] = cells.min(), cells.max()
    if not any(_NINES.fullmatch(f"{end:.7g}") for end in extremes if end):
        return
    values = _exact(cells.alias("").unique()).drop_nulls().drop_nans().sort().to_numpy()
    low, high = (
        list(takewhile(lambda value: _NINES.fullmatch(f"{value:.15g}"), end[:3]))
        for end in (values, values[::-1])
    )
    rest = values[len(low) : len(values) - len(high)]
    for code in (*low, *high[::-1]):
        is_percentage = 99 < code < 100 and (cells > 99).sum() == 1  # as of a purity or a yield
        is_far = _is_far(code, rest, cells.count()) and not is_percentage
        yield code, is_far and not _tops_a_series(code, rest, cells)


def _tops_a_series(code: float, others: Floats, cells: pl.Series) -> bool:
    """Doses rise by factors, or are each given equally often. Gaps follow no such plan."""
    doses = others[others > 0]
    if code < 0 or others[0] < 0 or len(doses) < _MIN_VALUES:
        return False
    factors = doses[1:] / doses[:-1]
    reach = min(factors.max() ** 2, doses[-1] / doses[0])  # one step may have been skipped
    if factors.min() >= _MIN_FACTOR and code / doses[-1] <= reach:
        return True
    counts = cells.drop_nulls().unique_counts()
    is_balanced = counts.n_unique() == 1 and counts[0] >= _MIN_REPEATS
    return bool(is_balanced and doses[-1] / doses[0] > len(doses))  # unlike a scale of 1 to 5


def _is_far(code: float, others: Floats, rows: int) -> bool:
    """`others` are the distinct values, in order. Prices end in nines too, so above needs more."""
    if len(others) < _MIN_VALUES - (rows > 10):
        return False
    span = others[-1] - others[0]
    if code > others[-1]:
        are_prices = np.mean([f"{v:.15g}".endswith("9") for v in others[:50]]) > 0.5
        return bool(code >= 99 and code - others[-1] > 3 * span and not are_prices)
    if code < 0 <= others[0]:  # amounts that are never negative may have a long tail
        span = min(span, others[len(others) // 10 + 1] - others[0])
    return bool(code < 0 and others[0] - code > span)


def _repeated_far(numeric: Mapping[str, pl.Series]) -> tuple[tuple[str, str], ...]:
    names, height = list(numeric), max(map(len, numeric.values()), default=0)
    if height < _MIN_DISTINCT + _MIN_REPEATS or len(names) > _MAX_SEARCHED:
        return ()
    rows = pl.Series(np.arange(0, height, height // _SAMPLED_ROWS + 1))
    sample = np.array([cells.gather(rows).to_numpy() for cells in numeric.values()], np.float64)
    ends = np.fmin.reduce(sample, axis=1), np.fmax.reduce(sample, axis=1)
    far = []
    for end in ends:
        for place in np.flatnonzero((sample == end[:, None]).sum(axis=1) >= _MIN_REPEATS):
            values, counts = np.unique(
                sample[place][np.isfinite(sample[place])], return_counts=True
            )
            others = values != end[place]
            # The top dose of a series is as far, but it is repeated no more than the others are.
            if (
                others.sum() >= _MIN_DISTINCT
                and counts[~others].sum() > np.median(counts[others])
                and _is_far(end[place], values[others], height)
            ):
                far.append((names[place], f"{end[place]:.15g}"))
    codes = {code for _, code in far if code.startswith("-")}
    lowest = zip(names, (f"{low:.15g}" for low in ends[0]), strict=True)
    return tuple(dict.fromkeys([*far, *(pair for pair in lowest if pair[1] in codes)]))
