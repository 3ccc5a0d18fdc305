"""Predictions, with intervals and warnings, for rows that are matched by column name."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from lsq_gui.analysis import inference
from lsq_gui.analysis.columns import Columns
from lsq_gui.analysis.dataset import in_target_units
from lsq_gui.analysis.encoding import inputs_at
from lsq_gui.analysis.fit import Fit
from lsq_gui.analysis.spec import Pairs
from lsq_gui.analysis.terms import median
from lsq_gui.core import uncertainty
from lsq_gui.core.arrays import Bools, Floats, chunks
from lsq_gui.core.bases.block import Inputs
from lsq_gui.data import NO_HEADER, Table, conform
from lsq_gui.messages import InputError, listed
from lsq_gui.parallel import each

_MOST_NOTED_FEATURES = 3


def predict_inputs(fit: Fit, inputs: Inputs, own_weights: Floats) -> dict[str, Floats]:
    """`prediction` and whichever intervals the model has, on the fitted scale."""
    weights = np.where(np.isnan(own_weights), fit.dataset.new_weights(inputs), own_weights)
    if fit.spec.sparse:
        centre = fit.predict(inputs)
        reach = fit.memo("held-out reach", lambda: inference.held_out_reach(fit))
        if reach is None:
            return {"prediction": centre}
        spread = reach / np.sqrt(weights)
        return {"prediction": centre, "low": centre - spread, "high": centre + spread}

    def batch(part: slice) -> dict[str, Floats]:
        block = fit.design.columns(inputs.at(np.arange(part.start, part.stop)))
        found = {"prediction": (centre := fit.dense[1:] @ block + fit.dense[0])}
        at = uncertainty.functions(inference.decomposed(fit), block)
        if reaches := inference.interval_reach(fit, at, weights[part]):
            found |= {"mean_low": centre - reaches[0], "mean_high": centre + reaches[0]}
            found |= {"low": centre - reaches[1], "high": centre + reaches[1]}
        return found

    first, *rest = chunks(inputs.count, max(256, 400_000 // fit.design.width)) or [slice(0, 0)]
    parts = [batch(first), *each(batch, rest, 1e6)]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def predict_table(fit: Fit, table: Table) -> pl.DataFrame:
    """A row for each of the table's, in the target's units, with a `note` on what to beware of."""
    encoding, spec = fit.dataset.encoding, fit.spec
    columns = fit.dataset.columns if table is fit.table else _matched(fit, table)
    values = encoding.values(columns)
    gaps = columns.gaps(encoding.numeric)
    unseen = encoding.unseen(values)
    blocked = {
        f"{name} has a level that was not in the training rows": r for name, r in unseen.items()
    }
    if not spec.fill_missing:
        blocked |= {f"{name} is empty": rows for name, rows in gaps.items()}
    warned = {f"{name} filled with its median": r for name, r in gaps.items() if spec.fill_missing}
    for name in gaps if spec.fill_missing else ():
        values[name] = np.where(gaps[name], median(fit.dataset.training.inputs[name]), values[name])
    for name in encoding.numeric:
        low, high = fit.dataset.range_of(name)
        if (beyond := (values[name] < low) | (values[name] > high)).any():
            warned[f"extrapolated in {name}"] = beyond

    usable = np.flatnonzero(~np.any([np.zeros(columns.count, bool), *blocked.values()], axis=0))
    weights = row_weights(fit, columns)
    warned |= assumed_weights(fit, weights)
    with np.errstate(all="ignore"):
        found = predict_inputs(fit, inputs_at(values, usable, columns.count), weights[usable])
    if "low" not in found:
        warned["too few rows for an interval"] = np.ones(columns.count, bool)
    if spec.transform == "sqrt":
        warned["the fitted root is negative"] = negative = np.zeros(columns.count, bool)
        negative[usable] = found["prediction"] < 0
    series = []
    for name, predicted in found.items():
        full = np.full(columns.count, np.nan)
        full[usable] = in_target_units(
            np.where(np.isinf(predicted), np.nan, predicted), spec.transform
        )
        series.append(pl.Series(name, full, nan_to_null=True))
    return pl.DataFrame([*series, row_notes(blocked | warned, columns.count)])


def row_weights(fit: Fit, columns: Columns) -> Floats:
    """On the fitted scale, and NaN for a row that brings none."""
    name = fit.spec.weights
    if name is None or columns.kinds.get(name) != "number":
        return np.full(columns.count, np.nan)
    own = columns.number(name) / fit.dataset.weight_unit
    return np.where(own > 0, own, np.nan)


def assumed_weights(fit: Fit, weights: Floats) -> dict[str, Bools]:
    """The note for rows whose weight nothing tells."""
    if fit.spec.weights is None or fit.dataset.weight_law:
        return {}
    return {f"no {fit.spec.weights}: the interval is for the mean weight": np.isnan(weights)}


def row_notes(flags: dict[str, Bools], count: int) -> pl.Series:
    """Each row's first few remarks, joined. Rows with the same remarks share the work."""
    codes, remarks = np.zeros(count, np.intp), [tuple[str, ...]()]
    for text, rows in flags.items():
        before, inverse = np.unique(codes[rows], return_inverse=True)
        codes[rows] = len(remarks) + inverse
        remarks += [(*remarks[code], text)[:_MOST_NOTED_FEATURES] for code in before]
    texts = pl.Series("note", ["; ".join(parts) or None for parts in remarks], pl.String)
    return texts.gather(codes)


def is_one_unnamed_column(table: Table) -> bool:
    is_unnamed = table.reading is not None and table.reading.taken.header_row == NO_HEADER
    return is_unnamed and table.frame.width == 1


def _matched(fit: Fit, table: Table) -> Columns:
    trained, encoding = fit.dataset.columns, fit.dataset.encoding
    if is_one_unnamed_column(table) and len(encoding.features) == 1:
        only = table.frame.to_series().alias(encoding.features[0])
        table = replace(table, frame=only.to_frame(), reading=None)
    table = conform(table, fit.table)
    columns = Columns(table, needed_expressions(fit, set(table.frame.columns)))
    columns = with_weights(fit, columns)
    if absent := [name for name in encoding.features if name not in columns.kinds]:
        has = f"It has {listed(table.frame.columns)}."
        raise InputError(f"{table.name} lacks {listed(absent)}, which the model needs. {has}")
    for name in encoding.numeric:
        if columns.kinds[name] != trained.kinds[name] and columns.series(name).count():
            raise InputError(f"In {table.name}, {name} must hold {trained.kinds[name]}s.")
    return columns


def with_weights(fit: Fit, columns: Columns) -> Columns:
    """With the weights too, if they are computed from columns that are there."""
    name = fit.spec.weights
    if name is None or name in columns.kinds or name not in dict(fit.spec.computed):
        return columns
    table = replace(columns.table, frame=columns.frame)
    try:
        return Columns(table, needed_expressions(fit, set(columns.kinds), [name]))
    except InputError:  # they rest on something else, such as the target
        return columns


def needed_expressions(fit: Fit, given: set[str], names: Sequence[str] = ()) -> Pairs:
    """The computed columns that `names`, or else the features, rest on; less the given ones."""
    if not fit.spec.computed:
        return ()
    from lsq_gui.data.expressions import columns_used

    wanted, needed = set(names or fit.dataset.encoding.features) - given, []
    for name, expression in reversed(fit.spec.computed):
        if name in wanted:
            needed.append((name, expression))
            wanted |= set(columns_used(expression)) - given
    return tuple(reversed(needed))
