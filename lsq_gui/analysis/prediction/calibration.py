"""Inverse prediction: reading the one feature off the fitted curve, from a value of the target."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl
lazy from scipy.optimize.elementwise import find_root

from lsq_gui.analysis.inference.intervals import spread_of
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.pipeline.columns import Columns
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
from lsq_gui.data.expressions import in_quotes
from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint

_CONCENTRATION = r"(?i)conc|dose|amount|standard|g/m?l|[mµunp]M\b|ppm|ppb"
_STEPS = 4000  # across the training range, to find where the curve turns


def calibrated_feature(fit: Fit) -> str | None:
    """The model's only feature, if that is a number. A curve may have one for each group."""
    encoding = fit.dataset.encoding
    is_number = len(encoding.numeric) == 1 and not encoding.dates
    is_alone = encoding.levels.keys() <= {groups_of(fit)}
    return encoding.numeric[0] if is_number and is_alone and not fit.family.link else None


def groups_of(fit: Fit) -> str | None:
    return fit.curve.tangent.by if fit.curve else None


def unknown_rows(fit: Fit) -> Ints:
    """The fitted table's rows that have a target, but no value of the calibrated feature."""
    feature, columns = calibrated_feature(fit), fit.dataset.columns
    if feature is None or fit.spec.data.fill_missing or not (gaps := columns.gaps([feature])):
        return np.empty(0, np.intp)
    rows = np.flatnonzero(gaps[feature])
    return rows[~np.isnan(columns.number(fit.target)[rows])]


def has_unknowns(fit: Fit | None) -> bool:
    return bool(fit and fit.analysis.memo("unknowns", lambda: len(unknown_rows(fit))))


def rows_to_invert(fit: Fit, table: Table) -> NewRows:
    if calibrated_feature(fit) is None:
        raise InputError(
            "Only a model of an amount, with one numeric feature, can be read backwards."
        )
    return new_rows(fit, table, [fit.target, *filter(None, [groups_of(fit)])])


def invert_rows(fit: Fit, rows: NewRows, copies: Floats | None = None) -> pl.DataFrame:
    """A row for each of the table's: `estimate`, `low`, `high` and a `note`.

    The interval holds the values around the estimate whose prediction interval holds the reading,
    which may be the mean of some `copies`. For a straight line that is Fieller's interval.
    """
    feature, target, columns = str(calibrated_feature(fit)), fit.target, rows.columns
    readings, weights, by = columns.number(target), row_weights(fit, columns), groups_of(fit)
    codes = fit.dataset.encoding.codes(columns, by) if by else np.zeros(columns.count)
    found, crossings = np.full((3, columns.count), np.nan), np.full(columns.count, -1)
    copies = np.ones(columns.count) if copies is None else copies
    ends = np.full((2, columns.count), np.nan)
    with np.errstate(all="ignore"):
        heights = fit.transform.forward(readings)
        for code in np.unique(codes[~np.isnan(codes)]):
            own, held = codes == code, {by: code} if by else {}
            curve = _Curve(fit, feature, held, np.array([heights, weights, copies])[:, own])
            found[:, own], crossings[own] = curve.read()
            ends[:, own] = np.array(curve.span)[:, None]
    estimate, low, high = found
    x = fit.dataset.training.inputs[feature]
    has_blank = has_unknowns(fit) and feature not in fit.dataset.encoding.logged and x.min() == 0
    lowest = x[x > 0].min(initial=np.inf) if has_blank else -np.inf
    notes = {
        **rows.blocked,
        f"{target} is not a number": np.isnan(readings) & ~any_of(rows.blocked, columns),
        f"{by} has a level that has no curve": np.isnan(codes),
        UNDETERMINED: (crossings == 1) & np.isnan(estimate),
        "off the curve, or too far beyond the data": ~np.isnan(readings) & (crossings == 0),
        "the curve has this value more than once": crossings > 1,
        f"below the standards: extrapolated in {feature}": estimate < ends[0],
        "above the blank, but below the lowest standard": (ends[0] <= estimate)
        & (estimate < lowest),
        f"above the standards: extrapolated in {feature}": estimate > ends[1],
        "the data do not bound the interval": ~np.isnan(estimate) & np.isnan(low + high),
        **rows.warned,
        **assumed_weights(fit, weights),
    }
    estimate, low, high = fit.dataset.encoding.decoded(feature, found)
    frame = pl.DataFrame({"estimate": estimate, "low": low, "high": high}, nan_to_null=True)
    return frame.with_columns(row_notes(notes, columns.count))


def own_rows(fit: Fit, positions: Ints, readings: Floats | None = None) -> NewRows:
    """Some of the fitted table's rows, perhaps with other values of the target."""
    frame = fit.dataset.columns.frame[positions]
    if readings is not None:
        frame = frame.with_columns(pl.Series(readings).alias(fit.target))
    table = Table(frame, fit.table.name, file_rows=fit.table.row_numbers()[positions])
    return NewRows(table, Columns(table), {}, {})


def detection_limits(fit: Fit) -> dict[str, float | None]:
    """For a straight line that has unknowns: 3.3 σ and 10 σ over its slope, as ICH Q2 has them.

    Under weights, σ is that of the lowest standard.
    """
    feature, rows = calibrated_feature(fit), fit.dataset.training
    is_line = fit.design.plain_features == [feature] and fit.transform.is_identity
    is_calibration = len(unknown_rows(fit)) or re.search(_CONCENTRATION, feature or "")
    if (
        not (is_line and is_calibration)
        or fit.dataset.encoding.logged
        or not (spread := spread_of(fit))
    ):
        return {}
    weight = 1.0 if rows.weights is None else rows.weights[rows.inputs[str(feature)].argmin()]
    unit = float(spread.sigma / np.sqrt(weight) / (abs(fit.model.slopes[-1]) or np.inf))
    return {"lod": 3.3 * unit, "loq": 10 * unit}


class _Curve:
    def __init__(self, fit: Fit, feature: str, held: dict[str, float], rows: Floats) -> None:
        """`held` gives the group. `rows` are the heights, their weights, and their copies."""
        self._fit, self._feature, self._held = fit, feature, held
        self._heights, self._weights, self._copies = rows
        self.span = fit.dataset.range_of(feature)
        for name, code in held.items():
            x = fit.dataset.training.inputs[feature][fit.dataset.training.inputs[name] == code]
            self.span = float(np.fmin.reduce(x)), float(np.fmax.reduce(x))

    def _inputs(self, x: Floats) -> Inputs:
        held = {name: np.full(len(x), code) for name, code in self._held.items()}
        return Inputs({self._feature: x, **held}, len(x))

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

        It is followed beyond the data for as far again as they span; a formula, much further.
        """
        start, end = self.span
        shares = np.arange(-_STEPS, 2 * _STEPS + 1) / _STEPS
        if self._fit.curve:
            shares = np.append(shares, np.geomspace(2.01, 1000, 200))
        x = start + (end - start) * shares
        if self._fit.curve and start >= 0:  # an amount, which may come as close to 0 as it likes
            x[:_STEPS] = start * np.geomspace(1e-9, 1, _STEPS, endpoint=False)
        y = self._fit.predict(self._inputs(x))
        slopes = np.nan_to_num(np.sign(np.diff(y)))
        turns = np.flatnonzero(slopes[1:] != slopes[:-1]) + 1
        for first, last in pairwise([0, *turns.tolist(), len(slopes)]):
            if first < 2 * _STEPS and last > _STEPS and slopes[first]:
                trained = slice(max(_STEPS - first, 0), 2 * _STEPS + 1 - first)
                yield x[first : last + 1], y[first : last + 1], trained

    def _at(self, x: Floats, rows: Ints) -> dict[str, Floats]:
        return predict_inputs(self._fit, self._inputs(x), self._weights[rows], self._copies[rows])

    def _crossing(self, edge: str, rows: Ints, one: Floats, other: Floats) -> Floats:
        """Between these places, where an edge of the band has each row's height; or NaN."""

        def excess(x: Floats, rows: Floats) -> Floats:
            checkpoint()
            own = rows.astype(np.intp)
            return np.asarray(self._at(x, own)[edge] - self._heights[own])

        span = float(np.ptp(self.span))
        bracket = np.minimum(one, other), np.maximum(one, other)
        root = find_root(excess, bracket, args=(rows,), tolerances={"xatol": 1e-14 * span})
        return np.asarray(np.where(root.success, root.x, np.nan))


def usual_weights(feature: str) -> list[tuple[str, str]]:
    """The names and expressions of 1/x and 1/x², for noise that grows with the feature."""
    x = in_quotes(feature)
    return [(f"1/{feature}", f"1 / ABS({x})"), (f"1/{feature}²", f"1 / POWER({x}, 2)")]
