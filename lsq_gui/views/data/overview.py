"""What each column holds, and how much of the target it explains alone. It needs no fit."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline import Columns
from lsq_gui.analysis.pipeline.columns import MISSING_LEVEL
from lsq_gui.analysis.pipeline.computed import filtered_in, test_rows
from lsq_gui.analysis.pipeline.target import observed
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Floats, Ints, chunks, random_rows
from lsq_gui.data import Table
from lsq_gui.messages import InputError, counted
from lsq_gui.parallel import single_threaded_blas
from lsq_gui.progress import checkpoint

MAX_ROWS = 20_000  # for shapes and shares; ranges and gaps are of all the rows
_BARS, _BATCH_CELLS = 16, 20_000
_KNOTS = (0, 1, 3, 7, 15)  # of the broken lines that are tried, each with those of the one before
_ROWS_A_KNOT, _PLAINLY_CURVED = 4, 0.05


@dataclass(frozen=True, eq=False)
class ColumnSummary:
    name: str
    bars: Floats  # a histogram, or the commonest levels' counts, with the tallest at 1
    range: str
    spread: float  # the range's width, or the number of levels
    gaps: int
    explains: float  # of the target's variance, less what chance would; NaN if it cannot be told
    is_curved: bool = False


def overview(columns: Columns, spec: Spec) -> list[ColumnSummary]:
    rows = random_rows(columns.count, MAX_ROWS)
    y, switched = _target_at(columns, spec, rows), set(spec.data.categorical)
    levelled = [n for n, kind in columns.kinds.items() if kind == "text" or n in switched]
    numeric = [
        name for name, kind in columns.kinds.items() if kind != "text" and name not in switched
    ]
    found = {name: _of_levels(columns, name, rows, y) for name in levelled}
    for part in chunks(len(numeric), max(1, _BATCH_CELLS // max(len(rows), 1))):
        checkpoint("Looking at the columns", part.start / len(numeric))
        found |= {own.name: own for own in _of_numbers(columns, numeric[part], rows, y)}
    return [found[name] for name in columns.kinds]


def _target_at(columns: Columns, spec: Spec, rows: Ints) -> Floats:
    """On the fitted scale; NaN in the rows that must influence no choice."""
    if columns.kinds.get(spec.data.target or "", "date") == "date":
        return np.full(len(rows), np.nan)
    try:
        y = spec.transform.forward(observed(columns, spec)[rows])
        is_used = ~test_rows(columns, spec)[0]
        is_used &= filtered_in(columns, spec, is_used) if spec.data.row_filter.strip() else True
    except InputError:  # which the fit tells of
        return np.full(len(rows), np.nan)
    return np.where(is_used[rows] & ~np.isin(rows, spec.data.excluded), y, np.nan)


def _share(errors: Floats, terms: Floats, total: Floats, count: Floats) -> Floats:
    """R² by generalised cross-validation, which noise does not raise."""
    with np.errstate(all="ignore"):
        share = 1 - errors / total * ((count - 1) / (count - terms)) ** 2
    return np.where((count > terms + 1) & (total > 0), share.clip(0, 1), np.nan)


def _of_levels(columns: Columns, name: str, rows: Ints, y: Floats) -> ColumnSummary:
    checkpoint()
    cells = columns.series(name)
    levels, codes = Columns(Table(cells.gather(rows).to_frame("cell"), "")).levels("cell")
    counts, distinct = np.bincount(codes, minlength=1), cells.n_unique() - cells.has_nulls()
    order = np.argsort(-counts, kind="stable")[: min(_BARS, len(levels))]
    named = [levels[code] for code in order[:4] if levels[code] != MISSING_LEVEL]
    named += ["…"] * (distinct > len(named))
    text = f"{counted(distinct, 'level')}: {', '.join(named)}" if distinct else "empty"
    codes, y = codes[~np.isnan(y)], y[~np.isnan(y)]
    y = y - y.sum() / max(len(y), 1)
    sizes, sums = np.bincount(codes), np.bincount(codes, y)
    errors = y @ y - (sums**2 / sizes.clip(1)).sum()
    share = _share(*np.array([errors, np.count_nonzero(sizes), y @ y, len(y)]))
    bars = counts[order] / counts.max(initial=1)
    return ColumnSummary(name, bars, text, distinct, cells.null_count(), float(share))


def _of_numbers(
    columns: Columns, names: list[str], rows: Ints, y: Floats
) -> Iterator[ColumnSummary]:
    whole, gaps = columns.numbers(names), columns.gaps(names)
    x = np.array([values[rows] for values in whole.values()])
    shares = _explained(x, y)
    for (name, values), own, share in zip(whole.items(), x, shares, strict=True):
        missing = int(gaps[name].sum()) if name in gaps else 0
        if missing == len(values):
            yield ColumnSummary(name, np.empty(0), "empty", 0.0, missing, np.nan)
            continue
        low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
        own = own[~np.isnan(own)]
        is_few = high - low < _BARS and not (own % 1).any()  # whole numbers get a bar each
        count = int(high - low) + 1 if is_few else _BARS
        places = (own / 2 - low / 2) / (high / 2 - low / 2 or 1.0) * count
        bars = np.bincount(places.astype(np.intp).clip(0, count - 1), minlength=count)
        is_years = 1000 <= low <= high < 2200 and not low % 1  # which take no comma
        write = _day if columns.kinds[name] == "date" else "{:.0f}".format if is_years else number
        text, best = f"{write(low)} to {write(high)}", float(np.fmax.reduce(share))
        is_curved = best > share[0] + _PLAINLY_CURVED
        yield ColumnSummary(
            name, bars / bars.max(initial=1), text, high - low, missing, best, is_curved
        )


def _day(days: float) -> str:
    return str(np.datetime64(int(days // 1), "D"))


def _explained(x: Floats, y: Floats) -> Floats:
    """For each row of x, the share that a straight line explains, and ever more broken ones."""
    is_known = ~np.isnan(x + y)
    count = is_known.sum(axis=1)
    if count.max() < 3:
        return np.full((len(x), 1), np.nan)
    sizes = [knots for knots in _KNOTS if knots * _ROWS_A_KNOT <= count.max()]
    ordered = np.sort(np.where(is_known, x, np.nan), axis=1)
    # The median first, then the other quartiles, and so on.
    quantiles = [odd / 2**level for level in range(1, 5) for odd in range(1, 2**level, 2)]
    at = ((count[:, None] - 1) * np.array([0.0, *quantiles[: sizes[-1]]])).astype(np.intp)
    knots = np.take_along_axis(ordered, at, axis=1)
    with np.errstate(all="ignore"):
        terms = np.empty((len(x), knots.shape[1] + 1, x.shape[1]))
        hinges, terms[:, -1] = terms[:, :-1], y
        np.maximum(np.subtract(x[:, None], knots[..., None], out=hinges), 0, out=hinges)
        terms.mT[~is_known] = 0
        terms -= (terms.sum(axis=2) / count.clip(1)[:, None])[..., None]
        terms.mT[~is_known] = 0
        with single_threaded_blas():  # and by `dot`, since `@` keeps the GIL for a small result
            gram = np.nan_to_num([np.dot(own, own.T) for own in terms], posinf=0, neginf=0)
    # Sweeping out one term after another leaves the target's error in the corner.
    start, used, shares = np.diagonal(gram, axis1=1, axis2=2).copy(), np.ones(len(x)), []
    for term in range(sizes[-1] + 1):
        pivot = gram[:, term, term]
        is_new = pivot > 1e-9 * start[:, term]
        gram = (
            gram
            - gram[:, term, :, None]
            * (gram[:, term] / np.where(is_new, pivot, np.inf)[:, None])[:, None]
        )
        used += is_new
        if term in sizes:
            shares.append(_share(gram[:, -1, -1], used, start[:, -1], count))
    return np.column_stack(shares)
