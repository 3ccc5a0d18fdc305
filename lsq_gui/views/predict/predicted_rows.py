"""Predictions beside the rows that they are for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from lsq_gui.analysis.inference.intervals import band_name, ignores_dependence
from lsq_gui.analysis.inference.series import time_columns
from lsq_gui.analysis.pipeline import Columns, Fit
from lsq_gui.analysis.prediction.bench import MAX_STANDARDS, calibration, calibration_in_words
from lsq_gui.analysis.prediction.calibration import (
    calibrated_feature,
    has_unknowns,
    invert_rows,
    own_rows,
    rows_to_invert,
    unknown_rows,
)
from lsq_gui.analysis.prediction.forecast import next_rows
from lsq_gui.analysis.prediction.predicting import (
    for_each_line,
    is_one_unnamed_column,
    predict_rows,
    rows_to_predict,
)
from lsq_gui.core.arrays import Ints
from lsq_gui.data import Table
from lsq_gui.data.formats.frames import beside
from lsq_gui.messages import counted, percent, shortened
from lsq_gui.views.context import Context
from lsq_gui.views.predict.profiler import Values

_MAX_TOLD = 3


@dataclass(frozen=True, eq=False)
class Predicted:
    frame: pl.DataFrame
    row_numbers: Ints
    summary: str
    labels: list[str]  # the columns that tell the rows apart
    values_of: Callable[[int], Values] | None = None  # a listed row's features, for the profiler
    digits: int = 0  # to show, if not all
    guesses: Mapping[str, str | None] = field(default_factory=dict)  # the columns of a calibration


def _predicted(
    labels: list[str], frame: pl.DataFrame, numbers: Ints, notes: list[str]
) -> Predicted:
    marked = frame["note"].count()
    summary = " ".join([*notes, f"See the note on {counted(marked, 'row')}."] if marked else notes)
    columns = [frame.get_column(name) for name in dict.fromkeys([*labels, *frame.columns])]
    return Predicted(pl.DataFrame(columns), numbers, summary, labels)


def _numbered(
    frame: pl.DataFrame, table: Table, source: Table | str
) -> tuple[pl.DataFrame, Ints, list[str]]:
    """The rows and their numbers. Another file keeps all its lines, and what its reader said."""
    if not isinstance(source, Table):
        return frame, table.row_numbers(), []
    frame = for_each_line(frame, table)
    return frame, np.arange(1, frame.height + 1), [message.text for message in table.messages]


def _next_rows(fit: Fit, count: int | None = None) -> Table | None:
    return fit.analysis.memo(("next rows", count), lambda: next_rows(fit.dataset, count))


def is_series(fit: Fit) -> bool:
    """Whether its one feature is a time in even steps."""
    return _next_rows(fit) is not None and fit.dataset.encoding.features[0] in time_columns(
        fit.dataset
    )


def _predict(fit: Fit, source: Table | str, steps: int | None) -> Predicted:
    ahead = _next_rows(fit, steps) if source == "ahead" else None
    rows = rows_to_predict(fit, source if isinstance(source, Table) else ahead or fit.table)
    found, table = predict_rows(fit, rows), rows.table
    if "mean_low" in found and not found["mean_low"].count():  # as in a forecast
        found = found.drop("mean_low", "mean_high", strict=False)
    features = fit.dataset.columns.sources(fit.dataset.encoding.features, table.frame.columns)
    labels = [name for name in features if name not in found]
    frame, numbers, notes = _numbered(beside(found, table.frame), table, source)
    if isinstance(source, Table) and is_one_unnamed_column(source):
        notes.insert(0, f"The column has no name, and was taken for {features[0]}.")
        if calibrated_feature(fit):
            notes.insert(1, f"If it holds {fit.target}, put that name above it.")
    if source == "empty":
        empty = np.flatnonzero(np.isnan(fit.dataset.observed))
        if len(empty):
            frame, numbers = frame[empty], numbers[empty]
        else:
            notes.append(f"Every row has a value of {fit.target}, so all are listed.")
    what = fit.transform.average
    notes.append(f"{counted(frame.height, 'row')}; each prediction is a {what}.")
    if "low" in found.columns:
        both = f", and mean_low and mean_high the {what}" if "mean_low" in found.columns else ""
        notes.append(f"At {percent(fit.level)}, low and high bound a new row{both}.")
    elif "mean_low" in found.columns:
        notes.append(f"At {percent(fit.level)}, mean_low and mean_high bound the {what}.")
    if band_name(fit) == "posterior" and not ignores_dependence(fit):
        notes.append("They are posterior intervals, for the prior that this λ stands for.")

    def values_of(place: int) -> Values:
        own = np.flatnonzero(table.row_numbers() == numbers[place])[:1]
        return _values(fit, rows.columns, int(own[0])) if len(own) else ()

    named = [name for name in fit.spec.data.labels if name in table.frame and name not in found]
    listing = _predicted([*named[:1], *labels * (len(features) <= 2)], frame, numbers, notes)
    return replace(listing, values_of=values_of)


def _values(fit: Fit, columns: Columns, row: int) -> Values:
    encoding, found = fit.dataset.encoding, dict[str, float | str]()
    for name in encoding.features:
        if name in encoding.levels:
            levels, codes = columns.levels(name)
            found[name] = levels[codes[row]]
        else:
            unit = encoding.days_a_unit if name in encoding.dates else 1.0
            found[name] = float(columns.number(name)[row]) / unit
    return tuple(found.items())


def _invert(fit: Fit, source: Table | str) -> Predicted:
    feature, target = calibrated_feature(fit), fit.target
    rows = (
        rows_to_invert(fit, source)
        if isinstance(source, Table)
        else own_rows(fit, unknown_rows(fit))
    )
    table = rows.table
    others = pl.DataFrame(
        [series for series in table.frame if series.count() or series.name == target]
    )
    labels = [series.name for series in others if series.dtype == pl.String]
    found = invert_rows(fit, rows)
    frame, numbers, notes = _numbered(beside(found, others), table, source)
    notes.append(
        f"{counted(frame.height, 'row')}; the estimate is the {feature} at which the curve has the "
        f"row's {target}. At {percent(fit.level)}, low and high bound it for a single reading."
    )
    return _predicted([n for n in (*labels[:1], target) if n not in found], frame, numbers, notes)


def _by_sample(fit: Fit) -> Predicted:
    frame = (found := calibration(fit)).samples
    frame = pl.concat([frame.filter(pl.col("nominal").is_null()), frame.drop_nulls("nominal")])
    # The column of notes may lie out of sight, so the summary has the first few.
    marked = frame.filter(pl.col("nominal").is_null()).drop_nulls("note").head(_MAX_TOLD)
    told = [f"{shortened(str(own))}: {note}." for own, note in marked["sample", "note"].iter_rows()]
    listing = _predicted([], frame, np.arange(1, frame.height + 1), [calibration_in_words(fit)])
    return replace(
        listing,
        summary="\n".join([listing.summary, *told]),
        digits=4,
        guesses={"sample": found.sample_column, "dilution": found.dilution_column},
    )


def _asks_for_the_feature(fit: Fit, source: Table | str) -> bool:
    """A table does if it has the target, and no value of the feature."""
    if not isinstance(source, Table):
        return source == "unknown"
    feature, frame = calibrated_feature(fit), source.frame
    if feature is None or fit.target not in frame:
        return False
    sources = fit.dataset.columns.sources([feature], frame.columns)
    cells = (frame.get_column(name).alias("").cast(pl.String) for name in sources if name in frame)
    return not any(column.str.contains(r"\d").any() for column in cells)


def own_sources(fit: Fit | None) -> dict[str, str]:
    """The choices among the fitted table's own rows, the likeliest first."""
    sources = {"empty": "Rows with no target", "all": "All rows"}
    if fit and _next_rows(fit):
        sources["ahead"] = "Forecast: the next steps"
        if is_series(fit) and not np.isnan(fit.dataset.observed).any():
            sources = {"ahead": ""} | sources
    if fit and has_unknowns(fit):
        unknown = f"Rows with no {calibrated_feature(fit)}"
        return {"samples": "Unknowns and standards", "unknown": unknown, **sources}
    if fit and calibrated_feature(fit) and fit.count <= MAX_STANDARDS:
        sources["samples"] = "Recovery of standards"
    return sources


def predicted_rows(context: Context, source: Table | str | None) -> Predicted:
    """`source` is another table, or one of `own_sources`; by default the first."""
    fit, own = context.fit, own_sources(context.fit)
    chosen = source if isinstance(source, Table) or source in own else None
    chosen, steps = chosen or next(iter(own)), context.document.figure.steps_ahead

    def work() -> Predicted:
        if chosen == "samples":
            return _by_sample(fit)
        if _asks_for_the_feature(fit, chosen):
            return _invert(fit, chosen)
        return _predict(fit, chosen, steps)

    return context.task(fit.memo, ("predicted", chosen, steps), work).required("Predicting…")
