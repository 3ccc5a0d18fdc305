"""The rows that would come next, for a model of one evenly stepped feature."""

import numpy as np
import polars as pl

from lsq_gui.analysis.inference.series import LATEST, MIN_STEPS, even_gaps
from lsq_gui.analysis.pipeline import Dataset
from lsq_gui.core.arrays import Floats
from lsq_gui.data import Table

_MAX_STEPS = 400
_DAYS_A_MONTH, _MILLISECONDS_A_DAY = 365.25 / 12, 86_400_000


def next_rows(dataset: Dataset, count: int | None = None) -> Table | None:
    """By default a tenth as many as there are. None unless each step has exactly one row."""
    encoding, rows = dataset.encoding, dataset.training
    if len(encoding.features) != 1 or encoding.levels:
        return None
    (name,) = encoding.features
    x = dataset.columns.number(name)[rows.positions]
    positions = rows.positions[~np.isnan(x)]
    x = x[~np.isnan(x)]
    if (even := even_gaps(np.sort(x))) is None:
        return None
    series = dataset.columns.series(name).gather(positions[np.argsort(x)[-LATEST:]])
    count = count or min(max(len(rows) // 10, MIN_STEPS), _MAX_STEPS)
    if name in encoding.dates:
        ahead = _next_dates(series.alias(""), even, count)
    else:
        ahead = pl.Series(series[-1] + float(even.mean()) * np.arange(1, count + 1))
    return Table(ahead.alias(name).to_frame(), "The next steps")


def _next_dates(dates: pl.Series, gaps: Floats, count: int) -> pl.Series:
    """By the calendar: months have their own lengths, and a series may skip weekends."""

    def stepped(step: float, unit: str, steps: int) -> pl.Series:
        offsets = pl.Series([f"{round((k + 1) * step)}{unit}" for k in range(steps)])
        return dates.tail(1).new_from_index(0, steps).dt.offset_by(offsets)

    months = round(gaps.mean() / _DAYS_A_MONTH)
    if months and np.ptp(gaps) and abs(gaps.mean() - months * _DAYS_A_MONTH) < 0.5:
        ahead = stepped(months, "mo", count)
        return ahead.dt.month_end() if (dates == dates.dt.month_end()).all() else ahead
    ahead = stepped(float(np.median(gaps)) * _MILLISECONDS_A_DAY, "ms", 2 * count)
    if np.median(gaps) == 1:
        ahead = ahead.filter(ahead.dt.weekday().is_in(dates.dt.weekday().unique().to_list()))
    return ahead.head(count)
