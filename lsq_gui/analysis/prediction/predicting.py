"""Predictions, with intervals and warnings, for rows that are matched by column name."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lsq_gui.analysis.inference.intervals import DesignPoints, forecast_half_widths, intervals
from lsq_gui.analysis.pipeline import Columns, Fit
from lsq_gui.analysis.pipeline.computed import replayed
from lsq_gui.analysis.pipeline.encoding import inputs_at
from lsq_gui.analysis.pipeline.target import sizes_of
from lsq_gui.analysis.pipeline.weighting import given_weights
from lsq_gui.core.arrays import Bools, Floats
from lsq_gui.core.bases.block import Inputs
from lsq_gui.core.design import median
from lsq_gui.data import NO_HEADER, Table, conform
from lsq_gui.data.expressions import depends_on_order
from lsq_gui.data.reader import with_header
from lsq_gui.messages import InputError, listed
from lsq_gui.parallel import each

_MAX_NOTED_FEATURES = 3
UNDETERMINED = "the data do not determine this row: use fewer terms, or ridge"


@dataclass(frozen=True)
class NewRows:
    """A table read as the fitted one was, with the rows to refuse and those to remark on."""

    table: Table
    columns: Columns
    blocked: dict[str, Bools]
    warned: dict[str, Bools]


def new_rows(fit: Fit, table: Table, needed: list[str]) -> NewRows:
    """`needed` are the columns that the result rests on, computed ones included."""
    trained = fit.dataset.columns
    if table is fit.table:
        return NewRows(table, trained, {}, {})
    table = with_header(table, trained.sources(needed))
    if is_one_unnamed_column(table) and len(sources := trained.sources(needed)) == 1:
        only = table.frame.to_series().alias(sources[0]).to_frame()
        table = replace(table, frame=only, messages=(), units={})
    # A computed column that the table brings is read like any other.
    brought = [
        trained.series(name).alias(name) for name in trained.expressions if name in table.frame
    ]
    like = replace(fit.table, frame=fit.table.frame.hstack(brought))
    read = conform(table, like, trained.sources(needed, table.frame.columns))
    columns = replayed(trained, read.table)
    given = set(columns.kinds) - set(columns.expressions)
    if absent := [name for name in needed if name not in columns.kinds]:
        raise InputError(_lacking(fit, read.table, absent, given))
    used = trained.sources(needed, given)
    blocked, warned = (
        {cause: rows for name in used for cause, rows in by_column.get(name, {}).items()}
        for by_column in (read.unreadable, read.assumed)
    )
    return NewRows(read.table, columns, blocked, warned)


def _lacking(fit: Fit, table: Table, absent: list[str], given: set[str]) -> str:
    trained = fit.dataset.columns
    ordered = [name for name, tree in trained.expressions.items() if depends_on_order(tree)]
    names = [name for name in trained.sources(absent, {*given, *ordered}) if name not in given]
    text = f"{table.name} lacks {listed(names)}, which the model needs. "
    if by_order := [name for name in names if name in ordered]:
        text += (
            f"{by_order[0]} depends on the order of the fitted rows, so new rows must bring it. "
        )
    return f"{text}It has {listed(table.frame.columns)}."


def predict_inputs(
    fit: Fit, inputs: Inputs, own_weights: Floats, copies: Floats | float = 1.0
) -> dict[str, Floats]:
    """`prediction` and whichever intervals the model has, on the fitted scale."""
    usual = fit.dataset.new_weights(inputs, fit.level) if np.isnan(own_weights).any() else 1.0
    weights = np.where(np.isnan(own_weights), usual, own_weights) * copies

    def batch(part: slice) -> dict[str, Floats]:
        own = inputs.at(np.arange(part.start, part.stop))
        found = intervals(fit, DesignPoints(fit.design.columns(own), own), weights[part])
        columns = {"prediction": np.where(found.determined, found.centre, np.nan)}
        for kind, (low, high) in found.bounds().items():
            prefix = "mean_" if kind == "mean" else ""
            columns |= {f"{prefix}low": low, f"{prefix}high": high}
        return columns

    first, *rest = fit.design.batches(inputs.count) or [slice(0, 0)]
    parts = [batch(first), *each(batch, rest, 1e6)]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def rows_to_predict(fit: Fit, table: Table) -> NewRows:
    """Rows that name no group are of a new one."""
    encoding = fit.dataset.encoding
    if (groups := encoding.groups) and groups.casefold() not in map(
        str.casefold, table.frame.columns
    ):
        rows = new_rows(fit, table, [name for name in encoding.features if name != groups])
        unnamed = pl.lit(None, fit.dataset.columns.series(groups).dtype).alias(groups)
        table = replace(rows.table, frame=rows.table.frame.with_columns(unnamed))
        return replace(rows, columns=replayed(fit.dataset.columns, table))
    return new_rows(fit, table, list(encoding.features))


def predict_table(fit: Fit, table: Table) -> pl.DataFrame:
    return predict_rows(fit, rows_to_predict(fit, table))


def predict_rows(fit: Fit, rows: NewRows) -> pl.DataFrame:
    """A row for each of the table's, in the target's units, with a `note` on what to beware of."""
    encoding, spec, columns = fit.dataset.encoding, fit.spec, rows.columns
    values, gaps = encoding.values(columns), columns.gaps(encoding.numeric)
    blocked, warned = dict(rows.blocked), dict(rows.warned)
    readable = ~any_of(blocked, columns)
    for name, unseen in encoding.unseen(values).items():
        blocked[f"{name} has a level that was not in the training rows"] = unseen & readable
    if encoding.groups:
        warned[f"a new {encoding.groups}, taken at the average"] = np.isnan(values[encoding.groups])
    for name in encoding.logged:
        blocked[f"{name} is 0 or less, which has no log"] = columns.number(name) <= 0
    exposures = sizes_of(columns, spec) if fit.family.sizes == "exposure" else None
    if exposures is not None:
        blocked[f"{spec.sizes} is negative"] = exposures < 0
    for name, empty in gaps.items():
        if spec.estimator.search and name in fit.dataset.fitted_gaps:
            warned[f"{name} is empty, as in some training rows"] = empty & readable
        elif spec.fills_gaps:
            warned[f"{name} filled with its median"] = empty & readable
            values[name] = np.where(empty, median(fit.dataset.training.inputs[name]), values[name])
        else:
            lacks = "has no value" if name in columns.expressions else "is empty"
            blocked[f"{name} {lacks}"] = empty & readable
    for name in encoding.numeric:
        low, high = fit.dataset.range_of(name)
        slack = fit.dataset.columns.precisions.get(name, 0.0) * fit.dataset.extent(name)
        if (beyond := (values[name] < low - slack) | (values[name] > high + slack)).any():
            warned[f"extrapolated in {name}"] = beyond
    is_usable = ~any_of(blocked, columns)
    usable, weights = np.flatnonzero(is_usable), row_weights(fit, columns)
    inputs, found = inputs_at(values, usable, columns.count), {}
    with np.errstate(all="ignore"):
        for name, predicted in predict_inputs(fit, inputs, weights[usable]).items():
            found[name] = np.full(columns.count, np.nan)
            found[name][usable] = np.where(np.isinf(predicted), np.nan, predicted)
    has_prediction = ~np.isnan(found["prediction"])
    cause = "the prediction is too large to hold" if fit.is_unique else UNDETERMINED
    cause = "the curve has no value there" if fit.curve else cause
    blocked[cause] = is_usable & ~has_prediction
    everywhere = Inputs(values, columns.count)
    remarks = _on_intervals(fit, found, everywhere) | assumed_weights(
        fit, weights if exposures is None else exposures
    )
    remarks[f"the fitted {fit.transform.title.lower()} is negative"] = (
        found["prediction"] < fit.transform.lowest
    )
    warned |= {text: where & has_prediction for text, where in remarks.items()}
    # A count is over its row's exposure, and a probability is for one try.
    sizes = 1.0 if exposures is None else np.nan_to_num(exposures, nan=1.0)
    values = {name: fit.transform.inverse(predicted) * sizes for name, predicted in found.items()}
    values |= {
        end: values[end].round() for end in ("low", "high") if fit.family.link and end in values
    }
    series = [pl.Series(name, own, nan_to_null=True) for name, own in values.items()]
    return pl.DataFrame([*series, row_notes(blocked | warned, columns.count)])


def any_of(flags: dict[str, Bools], columns: Columns) -> Bools:
    return np.asarray(np.any([np.zeros(columns.count, bool), *flags.values()], axis=0))


def _on_intervals(fit: Fit, found: dict[str, Floats], inputs: Inputs) -> dict[str, Bools]:
    """Where an interval is withheld or is not the usual one, and why."""
    if fit.family.link:
        return {}
    if "low" not in found:
        return {"too few rows for an interval": np.ones(inputs.count, bool)}
    ahead = forecast_half_widths(fit, inputs)
    ahead = np.zeros(inputs.count) if ahead is None else ahead
    has_none = np.isnan(found["low"]) & ~np.isnan(ahead)
    remarks = {
        "the interval is from the errors of earlier forecasts": ahead > 0,
        "no interval: the series is too short to try forecasts this far": np.isnan(ahead),
        "no interval: no residual shows the noise of the rows that it rests on": has_none,
    }
    if "mean_low" in found:
        has_no_mean = np.isnan(found["mean_low"]) & (ahead == 0) & ~has_none
        remarks["no interval for the mean: neighbouring residuals are alike"] = has_no_mean
    return remarks


def for_each_line(found: pl.DataFrame, table: Table) -> pl.DataFrame:
    """With empty results for the blank rows and notes that the reader skipped, so rows line up."""
    numbers = table.row_numbers()
    count = int(numbers[-1]) + table.blank_rows_below if len(numbers) else 0
    if count == found.height:
        return found
    places = np.full(count, found.height)
    places[numbers - 1] = np.arange(found.height)
    blank = found.clear(1).with_columns(note=pl.lit("the row holds no data"))
    return pl.concat([found, blank])[places]


def row_weights(fit: Fit, columns: Columns) -> Floats:
    """On the fitted scale, and NaN for a row that brings none. For a count, its exposure."""
    own = given_weights(columns, fit.spec) / fit.dataset.weight_unit
    if fit.family.link:
        sizes = sizes_of(columns, fit.spec)
        own = np.full(columns.count, np.nan) if sizes is None else sizes
    return np.where(own > 0, own, np.nan)


def assumed_weights(fit: Fit, weights: Floats) -> dict[str, Bools]:
    """The note for rows whose weight nothing tells."""
    if fit.family.link:
        is_rate = fit.spec.sizes and fit.family.sizes == "exposure"
        return {f"for one unit of {fit.spec.sizes}": np.isnan(weights)} if is_rate else {}
    if fit.spec.weighted_by is None or fit.dataset.weight_law:
        return {}
    note = f"no {fit.spec.weighted_by}: the interval is for any row like those fitted"
    return {note: np.isnan(weights)}


def row_notes(flags: dict[str, Bools], count: int) -> pl.Series:
    """Each row's first few remarks, joined. Rows with the same remarks share the work."""
    codes, remarks = np.zeros(count, np.intp), [tuple[str, ...]()]
    for text, rows in flags.items():
        if not rows.any():
            continue
        before, inverse = np.unique(codes[rows], return_inverse=True)
        codes[rows] = len(remarks) + inverse
        remarks += [(*remarks[code], text)[:_MAX_NOTED_FEATURES] for code in before]
    texts = pl.Series("note", ["; ".join(parts) or None for parts in remarks], pl.String)
    return texts.gather(codes)


def is_one_unnamed_column(table: Table) -> bool:
    is_unnamed = table.reading is not None and table.reading.taken.header_row == NO_HEADER
    return is_unnamed and table.frame.width == 1
