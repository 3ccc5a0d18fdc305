"""The rows that would come next, for a model of one evenly stepped feature."""

import numpy as np
import polars as pl

from lsq_gui.analysis.dataset import Dataset
from lsq_gui.data import Table

_FEWEST_STEPS, _MOST_STEPS = 12, 400
_LATEST = 2000  # rows that the step is taken from
_UNEVENNESS = 0.12  # of a step; months differ by a tenth
_DAYS_A_MONTH = 365.25 / 12


def next_rows(dataset: Dataset) -> Table | None:
    """A tenth as many as there are. None unless each step has one row, as in a time series."""
    encoding, rows = dataset.encoding, dataset.training
    if len(encoding.features) != 1 or encoding.levels or len(rows) < _FEWEST_STEPS:
        return None
    (name,) = encoding.features
    x = dataset.columns.number(name)[rows.positions]
    positions = rows.positions[~np.isnan(x)]
    x = x[~np.isnan(x)]
    gaps = np.diff(np.sort(x)[-_LATEST:])
    if not len(gaps) or not (usual := float(np.median(gaps))):
        return None
    even = gaps[np.abs(gaps - usual) <= _UNEVENNESS * usual]
    if len(even) < 0.8 * len(gaps):
        return None
    step, last = float(even.mean()), dataset.columns.series(name)[int(positions[x.argmax()])]
    ahead = np.arange(1, min(max(len(rows) // 10, _FEWEST_STEPS), _MOST_STEPS) + 1)
    if name not in encoding.dates:
        return Table(pl.Series(name, last + step * ahead).to_frame(), "The next steps")
    months = round(step / _DAYS_A_MONTH)
    is_monthly = abs(step - months * _DAYS_A_MONTH) < 0.5 and months > 0 and np.ptp(even) > 0
    offsets = [
        f"{k * months}mo" if is_monthly else f"{round(k * usual * 86_400_000)}ms" for k in ahead
    ]
    dates = pl.Series([last] * len(ahead)).dt.offset_by(pl.Series(offsets))
    return Table(dates.alias(name).to_frame(), "The next steps")
