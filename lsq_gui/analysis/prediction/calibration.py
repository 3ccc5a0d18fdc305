"""Inverse prediction: reading the one feature off the fitted curve, from a value of the target."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.prediction.predicting import (
    UNDETERMINED,
    NewRows,
    any_of,
    assumed_weights,
    new_rows,
    predict_inputs,
    row_notes,
    row_weights,
)
from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.bases.block import Inputs
from lsq_gui.data import Table
from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint

_STEPS = 4000  # across the training range, to find where the curve turns


def calibrated_feature(fit: Fit) -> str | None:
    """The model's only feature, if that is a number."""
    encoding = fit.dataset.encoding
    is_number = len(encoding.features) == 1 and not (encoding.levels or encoding.dates)
    return encoding.features[0] if is_number and not fit.family.link else None


def unknown_rows(fit: Fit) -> Ints:
    """The fitted table's rows that have a target, but no value of the calibrated feature."""
    feature, columns = calibrated_feature(fit), fit.dataset.columns
    if feature is None or fit.spec.data.fill_missing or not (gaps := columns.gaps([feature])):
        return np.empty(0, np.intp)
    rows = np.flatnonzero(gaps[feature])
    return rows[~np.isnan(columns.number(fit.target)[rows])]


def rows_to_invert(fit: Fit, table: Table) -> NewRows:
    if calibrated_feature(fit) is None:
        raise InputError(
            "Only a model of an amount, with one numeric feature, can be read backwards."
        )
    return new_rows(fit, table, [fit.target])


def invert_rows(fit: Fit, rows: NewRows) -> pl.DataFrame:
    """A row for each of the table's: `estimate`, `low`, `high` and a `note`.

    The interval holds the values around the estimate whose prediction interval holds the reading.
    For a straight line that is Fieller's interval.
    """
    feature, target, columns = str(calibrated_feature(fit)), fit.target, rows.columns
    readings, weights = columns.number(target), row_weights(fit, columns)
    with np.errstate(all="ignore"):
        heights = fit.transform.forward(readings)
        found, crossings = _Curve(fit, feature, heights, weights).read()
    start, end = fit.dataset.range_of(feature)
    estimate, low, high = found
    notes = {
        **rows.blocked,
        f"{target} is not a number": np.isnan(readings) & ~any_of(rows.blocked, columns),
        UNDETERMINED: (crossings == 1) & np.isnan(estimate),
        "off the curve, or too far beyond the data": ~np.isnan(readings) & (crossings == 0),
        "the curve has this value more than once": crossings > 1,
        f"extrapolated in {feature}": (estimate < start) | (estimate > end),
        "the data do not bound the interval": ~np.isnan(estimate) & np.isnan(low + high),
        **rows.warned,
        **assumed_weights(fit, weights),
    }
    estimate, low, high = fit.dataset.encoding.decoded(feature, found)
    frame = pl.DataFrame({"estimate": estimate, "low": low, "high": high}, nan_to_null=True)
    return frame.with_columns(row_notes(notes, columns.count))


class _Curve:
    def __init__(self, fit: Fit, feature: str, heights: Floats, weights: Floats) -> None:
        self._fit, self._feature, self._heights, self._weights = fit, feature, heights, weights

    def read(self) -> tuple[Floats, Ints]:
        """Estimates, lows and highs; and how often the curve has each height."""
        count = len(self._heights)
        inside, anywhere = np.zeros(count, np.intp), np.zeros(count, np.intp)
        ends = np.full((2, count), np.nan)  # of the stretch that each row is read on
        for x, y, trained in self._stretches():
            checkpoint()
            within = (y[trained].min() <= self._heights) & (self._heights <= y[trained].max())
            reached = (y.min() <= self._heights) & (self._heights <= y.max())
            ends[:, within | (reached & (inside == 0))] = x[[y.argmin(), y.argmax()], None]
            inside += within
            anywhere += reached
        crossings = np.where(inside, inside, anywhere)
        rows = np.flatnonzero(crossings == 1)
        bottom, top = ends[:, rows]
        estimate = self._crossing("prediction", rows, bottom, top)
        bounds = np.full((2, len(rows)), np.nan)
        if len(rows) and "low" in self._at(estimate[:1], rows[:1]):
            bounds[0] = self._crossing("high", rows, bottom, estimate)
            bounds[1] = self._crossing("low", rows, top, estimate)
        found = np.full((3, count), np.nan)
        found[0, rows], found[1:, rows] = estimate, np.where(bottom < top, bounds, bounds[::-1])
        return found, crossings

    def _stretches(self) -> Iterator[tuple[Floats, Floats, slice]]:
        """Where the curve only rises or only falls, with the part that lies among the data.

        It is followed beyond the data for as far again as they span.
        """
        start, end = self._fit.dataset.range_of(self._feature)
        x = start + (end - start) * np.arange(-_STEPS, 2 * _STEPS + 1) / _STEPS
        y = self._fit.predict(Inputs({self._feature: x}, len(x)))
        slopes = np.sign(np.diff(y))
        turns = np.flatnonzero(slopes[1:] != slopes[:-1]) + 1
        for first, last in pairwise([0, *turns.tolist(), len(slopes)]):
            if first < 2 * _STEPS and last > _STEPS and abs(slopes[first]) == 1:
                trained = slice(max(_STEPS - first, 0), 2 * _STEPS + 1 - first)
                yield x[first : last + 1], y[first : last + 1], trained

    def _at(self, x: Floats, rows: Ints) -> dict[str, Floats]:
        return predict_inputs(self._fit, Inputs({self._feature: x}, len(x)), self._weights[rows])

    def _crossing(self, edge: str, rows: Ints, one: Floats, other: Floats) -> Floats:
        """Between these places, where an edge of the band has each row's height; or NaN."""
        from scipy.optimize.elementwise import find_root  # slow to import

        def excess(x: Floats, rows: Floats) -> Floats:
            checkpoint()
            own = rows.astype(np.intp)
            return self._at(x, own)[edge] - self._heights[own]

        span = float(np.ptp(self._fit.dataset.range_of(self._feature)))
        bracket = np.minimum(one, other), np.maximum(one, other)
        root = find_root(excess, bracket, args=(rows,), tolerances={"xatol": 1e-14 * span})
        return np.where(root.success, root.x, np.nan)
