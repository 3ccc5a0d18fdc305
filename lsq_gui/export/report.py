"""A report on a fit, as one HTML page that needs no other file."""

import base64
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from lsq_gui.analysis.equation import equation, number
from lsq_gui.analysis.pipeline.fit import Fit
from lsq_gui.analysis.prediction.calibration import calibrated_feature, unknown_rows
from lsq_gui.export.formulas.equations import equation_text
from lsq_gui.export.method import feature_rows, method
from lsq_gui.export.result_tables import REASONS, coefficient_table
from lsq_gui.export.templates import render
from lsq_gui.messages import InputError, counted, listed, shortened
from lsq_gui.progress import checkpoint
from lsq_gui.views.context import Context, Query
from lsq_gui.views.diagnose import figures as diagnose
from lsq_gui.views.explore.basis_figure import basis_figure
from lsq_gui.views.explore.fit_figure import Extras, fit_figure, predicted_figure
from lsq_gui.views.explore.path_figure import path_figure
from lsq_gui.views.explore.validation_figure import validation_figure
from lsq_gui.views.figure import Figure
from lsq_gui.views.predict.predicted_rows import predicted_rows
from lsq_gui.views.result.summary import summary
from lsq_gui.views.slices import SliceRequest

_MAX_TABLE_ROWS, _MAX_FEATURES, _MAX_ROW_NUMBERS = 300, 60, 30
_MAX_UNKNOWNS = 60
_MAX_HEADLINE_TERMS, _MAX_EQUATION_LENGTH = 12, 6000


@dataclass(frozen=True)
class Grid:
    """A table of numbers with a name to each row."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    footnote: str = ""


@dataclass(frozen=True)
class Report:
    """All but the pictures of its figures, which only the window can draw."""

    figures: Sequence[Figure]
    values: dict[str, Any]

    def html(self, pictures: Sequence[bytes], paged: bool = False) -> str:
        """`pictures` are the figures as PNG. `paged` is for Qt's layout, which knows less CSS."""
        plots = [
            (figure.title, base64.b64encode(picture).decode())
            for figure, picture in zip(self.figures, pictures, strict=True)
        ]
        return render("report.html.jinja", plots=plots, paged=paged, **self.values)


def _cell(title: str, value: float | None) -> str:
    if title == "selected":
        return "" if value is None or math.isnan(value) else f"{value:.0%}"
    if title == "p" and value is not None and value < 1e-4:
        return "< 0.0001"
    return number(value, {"weight": 6, "p": 2, "t": 3}.get(title, 4))


def _coefficients(context: Context) -> Grid:
    fit = context.fit
    table, notes = coefficient_table(fit), ["In the data's own units."]
    if fit.spec.sparse:
        shares = summary(context).terms.columns[1]
        table = table.with_columns(selected=shares.values[-table.height :])
        notes.append(f"Selected: {shares.tip[0].lower()}{shares.tip[1:]}")
    if fit.spec.sparse and (zeros := int((table["weight"] == 0).sum())):
        table = table.filter(table["weight"] != 0)
        notes.append(f"Not listed: {counted(zeros, 'term')} of weight 0.")
    if table.height > _MAX_TABLE_ROWS:
        notes.append(f"Only the first {_MAX_TABLE_ROWS} of {table.height:,} are listed.")
    titles = table.columns[1:]
    rows = [
        [shortened(name), *map(_cell, titles, cells)]
        for name, *cells in table[:_MAX_TABLE_ROWS].rows()
    ]
    return Grid(table.columns, rows, " ".join(notes))


def _listing(context: Context, source: str, titles: list[str], footnote: str) -> Grid:
    found = predicted_rows(context, source)
    assert found is not None
    names = found.frame.columns
    leading = names[: names.index(titles[0])]
    frame = found.frame[[*leading, *(name for name in titles if name in names), "note"]]
    cells = zip(found.row_numbers.tolist(), frame.iter_rows(), strict=True)
    rows = [
        [
            str(row),
            *(number(v) if isinstance(v, int | float) else shortened(str(v or "")) for v in values),
        ]
        for row, values in islice(cells, _MAX_UNKNOWNS)
    ]
    more = f" Only the first {len(rows)} are listed." * (len(rows) < frame.height)
    return Grid(["row", *map(shortened, frame.columns)], rows, footnote + more)


def _unknowns(context: Context) -> list[tuple[str, Grid]]:
    """What the model says of the rows that lack the target, or lack its one feature."""
    fit, found = context.fit, []
    level = f"With {fit.spec.level * 100:g}% intervals"
    if len(unknown_rows(fit)):
        grid = _listing(
            context, "unknown", ["estimate", "low", "high"], f"{level} for one reading."
        )
        found.append((f"{calibrated_feature(fit)} estimated from the curve", grid))
    if fit.dataset.columns.gaps([str(fit.spec.target)]):
        grid = _listing(context, "empty", ["prediction", "low", "high"], f"{level}.")
        found.append(("Predictions for rows with no target", grid))
    return found


def _row_account(fit: Fit) -> list[tuple[str, str, str]]:
    """What became of every row: how many, why, and which."""
    numbers, dataset = fit.table.row_numbers(), fit.dataset

    def which(positions: Any) -> str:
        shown = numbers[np.asarray(positions[:_MAX_ROW_NUMBERS])].tolist()
        more = len(positions) - len(shown)
        return listed([*shown, f"{more:,} more"] if more else shown, _MAX_ROW_NUMBERS + 1)

    account = [(f"{fit.count:,}", "Fitted", "")]
    if len(test := dataset.test):
        reason = f"Set aside for testing, where {fit.spec.test_column} is {dataset.test_value}"
        account.append((f"{len(test):,}", reason, which(test.positions)))
    for message in dataset.messages:
        if message.code in REASONS:
            reason = message.text.removeprefix(counted(len(message.rows), "row")).strip(" .")
            reason += f" {fit.spec.row_filter}" * (message.code == "filtered")
            count = f"{len(message.rows):,}"
            account.append((count, reason[0].upper() + reason[1:], which(message.rows)))
    return account


def _figures(context: Context, feature: str | None) -> tuple[list[Figure], list[str]]:
    """With the reasons why any could not be drawn."""
    choice, evidence = SliceRequest(feature), context.fit.spec.lam == "evidence"
    queries: list[Query] = [
        partial(fit_figure, choice=choice, extras=Extras()),
        partial(basis_figure, choice=choice, weighted=True),
        partial(path_figure, against="lambda"),
        partial(validation_figure, choice=choice, evidence=evidence and context.fit.spec.penalised),
        lambda context: replace(predicted_figure(context), title="Predicted against actual"),
        partial(diagnose.residual_figure, against=None),
        diagnose.normal_figure,
        diagnose.leverage_figure,
    ]
    figures, excuses = [], []
    for place, query in enumerate(queries):
        checkpoint("Making the report", place / len(queries))
        try:
            figures.append(query(context))
        except InputError as error:
            excuses.append(f"A plot is left out. {error}")
    return figures, list(dict.fromkeys(excuses))


def _f_tests(context: Context) -> tuple[Grid | None, list[tuple[str, str]]]:
    """With the statistics that only least squares has."""
    if context.fit.spec.penalised:
        return None, []
    found = summary(context, "tests")
    columns = found.terms.columns
    rows = [
        [shortened(name), *(_cell(column.title, column.values[k]) for column in columns)]
        for k, name in enumerate(found.terms.names[:_MAX_TABLE_ROWS])
    ]
    grid = Grid(["feature", "terms", "F", "p"], rows) if rows else None
    return grid, found.statistics


def _scores(fit: Fit) -> list[tuple[str, str]]:
    scores = {fit.r2_label: number(fit.r2), "Training RMSE": number(math.sqrt(fit.mse))}
    if score := fit.validated:
        scores["Validated RMSE"] = number(math.sqrt(score.error))
    nested = fit.analysis.memo.background.get(("nested", fit.spec.lam))  # if it was asked for
    if nested and nested.value:
        scores["Nested CV RMSE"] = number(math.sqrt(nested.value.error))
    if fit.test_error is not None:
        scores["Test RMSE"] = number(math.sqrt(fit.test_error))
    return [*scores.items(), ("Terms in use", f"{fit.terms_in_use:,} of {fit.design.width:,}")]


def make_report(context: Context, feature: str | None = None) -> Report:
    """`context` must wait for slow work. `feature` is the one that the Fit plot shows."""
    fit, remarks = context.fit, diagnose.remarks(context)
    assert remarks is not None
    (figures, excuses), (tests, statistics) = _figures(context, feature), _f_tests(context)
    told = {*REASONS, "test_rows"}
    exact, stands_out = equation_text(fit), [found.message.text for found in remarks.findings]
    values = {
        "title": shortened(f"{fit.title} for {fit.dataset.target_name}"),
        "source": fit.table.name,
        "today": date.today().isoformat(),
        "size": f"{counted(fit.table.frame.height, 'row')}, "
        + counted(fit.table.frame.width, "column"),
        "scores": _scores(fit),
        "is_optimistic": fit.is_optimistic,
        "account": _row_account(fit),
        "features": feature_rows(fit, _MAX_FEATURES),
        "more_features": max(len(fit.dataset.encoding.features) - _MAX_FEATURES, 0),
        "notes": [message.text for message in fit.messages if message.code not in told],
        "method": method(fit),
        "coefficients": _coefficients(context),
        "unknowns": _unknowns(context),
        "tests": tests,
        "statistics": statistics,
        "findings": [*(stands_out or ["Nothing stands out."]), remarks.conditioning],
        "excuses": excuses,
        "headline": equation(fit) if fit.terms_in_use <= _MAX_HEADLINE_TERMS else None,
        "equation": exact if len(exact) <= _MAX_EQUATION_LENGTH else None,
    }
    return Report(figures, values)
