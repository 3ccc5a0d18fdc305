"""Predictions beside the rows that they are for."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lsq_gui.analysis.fit import Fit
from lsq_gui.analysis.prediction import predict_table
from lsq_gui.core.arrays import Ints
from lsq_gui.data import Table
from lsq_gui.messages import counted
from lsq_gui.views.context import Context


@dataclass(frozen=True, eq=False)
class Predicted:
    frame: pl.DataFrame
    row_numbers: Ints
    summary: str


def beside(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    """Both frames' columns. Those of the second give way where names clash."""
    taken, columns = set(first.columns), first.get_columns()
    for series in second.get_columns():
        name = series.name
        while name in taken:
            name += " (data)"
        taken.add(name)
        columns.append(series.alias(name))
    return pl.DataFrame(columns)


def _predict(fit: Fit, source: Table | str) -> Predicted:
    table = source if isinstance(source, Table) else fit.table
    found = predict_table(fit, table)
    frame = beside(found, table.frame)
    # What tells the rows apart comes first, if there is room for it.
    features = [n for n in fit.dataset.encoding.features if n in table.frame and n not in found]
    leading = features if len(features) <= 2 else []
    frame = pl.DataFrame(
        [frame.get_column(name) for name in dict.fromkeys([*leading, *frame.columns])]
    )
    numbers = np.arange(1, frame.height + 1) if table.file_rows is None else table.file_rows
    notes = [message.text for message in table.messages] if isinstance(source, Table) else []
    if source == "empty":
        empty = np.flatnonzero(np.isnan(fit.dataset.columns.number(str(fit.spec.target))))
        if len(empty):
            frame, numbers = frame[empty], numbers[empty]
        else:
            notes.append(f"Every row has a value of {fit.spec.target}, so all are listed.")
    what = "means" if fit.spec.transform == "none" else "medians"
    notes.append(f"{counted(frame.height, 'row')}; the predictions are {what}.")
    if "low" in found.columns:
        both = (
            f", and mean_low and mean_high the {what[:-1]}" if "mean_low" in found.columns else ""
        )
        notes.append(f"At {fit.spec.level * 100:g}%, low and high bound a new row{both}.")
    if marked := frame["note"].count():
        notes.append(f"See the note on {counted(marked, 'row')}.")
    return Predicted(frame, numbers, " ".join(notes))


def predicted_rows(context: Context, source: Table | str) -> Predicted | None:
    """`source` is another table, or "all" or "empty" for the fitted table's own rows."""
    fit = context.fit
    return context.later(fit.memo, ("predicted", source), lambda: _predict(fit, source))
