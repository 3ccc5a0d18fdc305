"""Rows that follow each other in time: whether they depend on each other, and how forecasts err."""

import math
import re
from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.pipeline import Dataset, Fit, Rows
from lsq_gui.analysis.pipeline.analysis import SummaryAnalysis
from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.summaries.summary import summarise
from lsq_gui.core.uncertainty.spread import t_quantile
from lsq_gui.core.validation.validators import residuals
from lsq_gui.parallel import each
from lsq_gui.progress import checkpoint

MIN_STEPS = 12
LATEST = 2000  # rows that a step is taken from
_UNEVENNESS = 0.12  # of a step; months differ by a tenth
_MAX_TESTED_ROWS = 20_000
_SUSPECT, _LARGE_CORRELATION = 1.8, 0.25  # the first in standard errors
_YEAR = re.compile(r"(?i)(?:^|[\W_])(?:years?|yr|jahr|année|año|anno)(?:$|[\W_])")
_MONTH = re.compile(r"(?i)months?|quarter|qtr|week")
_MAX_ORIGINS, _MIN_ORIGINS, _MAX_WORK = 40, 10, 4e9
_LEADS, _MIN_ERRORS = 30, 3


def even_gaps(times: Floats) -> Floats | None:
    """The usual gaps between the latest of these sorted times, if each step has one row."""
    gaps = np.diff(times[-LATEST:])
    if len(times) < MIN_STEPS or not (usual := float(np.median(gaps))):
        return None
    even = gaps[np.abs(gaps - usual) <= _UNEVENNESS * usual]
    return even if len(even) >= 0.7 * len(gaps) else None


def time_columns(dataset: Dataset) -> list[str]:
    """The table's dates, and then its years, whether or not they are features."""
    kinds = dataset.columns.kinds
    dates = [name for name, kind in kinds.items() if kind == "date"]
    return dates + [n for n in filter(_YEAR.search, kinds) if kinds[n] == "number"]


def _times(dataset: Dataset, name: str) -> Floats:
    return dataset.columns.number(name)[dataset.training.positions]


def clock_of(fit: Fit) -> str | None:
    """The feature along which rows are forecast: one that is time, or is counted from it."""
    dataset, spec = fit.dataset, fit.spec
    if not isinstance(fit.analysis, SummaryAnalysis):  # whose past forecasts are not tried
        return None
    numeric = [name for name in dataset.encoding.numeric if name not in dataset.encoding.logged]

    def rises(feature: str, time: str) -> bool:
        x, times = _times(dataset, feature), _times(dataset, time)
        return bool((np.diff(x[np.unique(times, return_index=True)[1]]) > 0).all())

    def find() -> str | None:
        along = spec.validation.time_column if spec.validation.method == "forward" else None
        times, columns = [*filter(None, [along]), *time_columns(dataset)], dataset.columns
        own = [name for name in times if name in numeric]
        for name in filter(numeric.__contains__, columns.expressions):
            own += [name for time in columns.sources([name]) if time in times and rises(name, time)]
        if own or len(numeric) != 1:
            return next(iter(own), None)
        x = _times(dataset, numeric[0])  # a lone number in even steps may be time too
        return numeric[0] if even_gaps(np.sort(x[~np.isnan(x)])) is not None else None

    return fit.analysis.memo("clock", find)


def _by_series(dataset: Dataset, clock: str) -> tuple[Ints, bool]:
    """The latest rows, one series after another; and whether each has one row for each time.

    Where times repeat, the categories among the features are taken to tell the series apart.
    """
    times = _times(dataset, clock)
    order = np.flatnonzero(~np.isnan(times))
    if len(order) > _MAX_TESTED_ROWS:
        order = np.sort(order[np.argpartition(times[order], -_MAX_TESTED_ROWS)[-_MAX_TESTED_ROWS:]])
    times = times[order]
    kinds = dataset.columns.kinds
    within = [name for name in filter(_MONTH.fullmatch, kinds) if kinds[name] == "number"]
    moments = [*(_times(dataset, name)[order] for name in within[:1]), times]
    series = [dataset.training.inputs[name][order] for name in dataset.encoding.levels]
    for keys in (moments, moments + series):
        places = np.lexsort(keys)
        if np.diff(np.array(keys)[:, places]).any(axis=0).all():
            return order[places], len(np.unique(np.array(moments), axis=1).T) >= MIN_STEPS
    return order[places], False


def time_order(fit: Fit, rows: Rows) -> tuple[str | None, Ints]:
    """The column that is these rows' time, and their order in it; else that of the table."""
    validation, columns = fit.spec.validation, fit.dataset.columns
    declared = [validation.time_column] if validation.method == "forward" else []
    for name in filter(None, [*declared, *time_columns(fit.dataset)[:3], clock_of(fit)]):
        times = columns.number(name)[rows.positions]
        if len(np.unique(times[~np.isnan(times)])) > 0.9 * len(rows):
            return name, np.argsort(times, kind="stable")
    return None, np.arange(len(rows))


def _series(fit: Fit, clock: str) -> tuple[Ints, bool]:
    return fit.analysis.memo(("series", clock), lambda: _by_series(fit.dataset, clock))


def neighbours_likeness(fit: Fit, residuals: Floats, clock: str | None) -> tuple[float, float]:
    """The correlation of each with the next, and by how many standard errors it exceeds chance."""
    correlation = float(residuals[1:] @ residuals[:-1] / (residuals @ residuals or 1.0))
    # Each smooth term in time takes its share of the neighbours' likeness away.
    smooth = min(fit.design.owners.count(clock or "") + 1, fit.model.df)
    return correlation, (correlation + smooth / fit.count) * math.sqrt(len(residuals))


def _serial_correlation(fit: Fit, clock: str) -> tuple[float, float]:
    def measure() -> tuple[float, float]:
        rows = fit.dataset.training.at(_series(fit, clock)[0])
        if (
            len(rows) < MIN_STEPS
            or fit.training_error <= (1e-12 * fit.analysis.problem.sizes[-1]) ** 2
        ):
            return 0.0, 0.0
        errors = fit.residuals(rows) * np.sqrt(rows.full_weights)
        return neighbours_likeness(fit, errors - errors.mean(), clock)

    return fit.memo(("serial correlation", clock), measure)


def dependence_in_time(fit: Fit) -> float | None:
    """The correlation of neighbouring residuals in time, if it is large and beyond chance."""
    dataset, validation = fit.dataset, fit.spec.validation

    def find() -> str | None:
        """A year, or a date that is no feature, counts only if the rows form series along it."""
        times = time_columns(dataset)
        declared = [validation.time_column] if validation.method == "forward" else []
        declared += [name for name in times if name in dataset.encoding.dates]
        return next(filter(None, declared), None) or next(
            (name for name in times[:3] if _series(fit, name)[1]), None
        )

    if (time := fit.analysis.memo("time", find)) is None:
        return None
    correlation, excess = _serial_correlation(fit, time)
    return correlation if correlation > _LARGE_CORRELATION and excess > _SUSPECT else None


@dataclass(frozen=True)
class ForecastErrors:
    """How far off the model's own forecasts were, by how far ahead they looked."""

    end: float  # the last time in the training rows
    leads: Floats  # rising
    half_widths: Floats

    def at(self, times: Floats) -> Floats:
        """0 up to the end of the data, and NaN further ahead than could be tried."""
        tried = np.full_like(times, np.nan)
        if len(self.leads):
            tried = np.interp(times - self.end, self.leads, self.half_widths, right=np.nan)
        return np.where(times > self.end, tried, 0.0)


def forecast_errors(fit: Fit) -> ForecastErrors | None:
    """None if the rows pass for independent, so that the usual intervals hold. Reads the rows."""
    if (clock := clock_of(fit)) is None or _serial_correlation(fit, clock)[1] < _SUSPECT:
        return None
    times = _times(fit.dataset, clock)
    order = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
    times = times[order]
    step = float(np.median(np.diff(np.unique(times[-LATEST:]), prepend=times[0] - 1e-9)))
    leads = step * np.unique(np.geomspace(1, max(np.ptp(times) / 2 / step, 1), _LEADS).round())
    leads *= 1 + _UNEVENNESS / np.arange(1, len(leads) + 1)
    # The first refit needs rows to spare, or its errors would be no guide to the last one's.
    first = max(len(times) // 3, math.ceil(2 * fit.model.df))
    work = fit.count * fit.design.width * min(fit.count, max(fit.design.width, 30))
    count = int(np.clip(_MAX_WORK / work, _MIN_ORIGINS, _MAX_ORIGINS))
    origins = np.unique(
        times[np.linspace(first, len(times) - 1, count).astype(int).clip(1) - 1]
        if first < len(times)
        else times[:0]
    )

    def errors_from(origin: float) -> Floats:
        """At each lead, the error of a forecast from the rows up to `origin`."""
        checkpoint("Trying forecasts")
        past = order[times <= origin]
        assert isinstance(fit.analysis, SummaryAnalysis)
        source, path_for = fit.analysis.placed_on(fit.estimator.at(fit.lam), past)
        path = path_for(summarise(source, past))
        places = np.searchsorted(times, origin + leads, "right") - 1
        # Where several rows share a time, each origin takes another of them.
        copies = places + 1 - np.searchsorted(times, times[places])
        ahead = order[places - np.searchsorted(origins, origin) % copies]
        errors = residuals(source, ahead, path.coefficients(path.solve(np.array([fit.lam]))))[0]
        is_tried = (times[places] > origin) & (origin + leads <= times[-1] + step / 2)
        return np.where(is_tried, errors * np.sqrt(source.weights_at(ahead)), np.nan)

    errors = np.reshape(list(each(errors_from, origins, work)), (-1, len(leads))).T
    tried = [row[~np.isnan(row)] for row in errors]
    kept = [k for k, row in enumerate(tried) if len(row) >= _MIN_ERRORS]
    widths = np.array([_half_width(tried[k], fit.level) for k in kept])
    return ForecastErrors(float(times[-1]), leads[kept], np.maximum.accumulate(widths))


def _half_width(errors: Floats, level: float) -> float:
    """Forecasts from nearby origins share their errors, and so count as fewer."""
    squares = float(errors @ errors)
    overlaps = np.correlate(errors, errors, "full") / (squares or 1.0)
    independent = len(errors) / max(float(overlaps @ overlaps), 1.0)
    return math.sqrt(squares / len(errors)) * float(t_quantile((1 + level) / 2, independent))
