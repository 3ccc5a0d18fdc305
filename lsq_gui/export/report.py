"""A report on a fit, as one HTML page that needs no other file."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from lsq_gui.analysis import tables
from lsq_gui.analysis.effects.decomposition import importance
from lsq_gui.analysis.effects.sentences import sentences, verdicts
from lsq_gui.analysis.effects.spectra import wavelengths
from lsq_gui.analysis.equation import equation, number
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.prediction.bench import calibration, calibration_in_words
from lsq_gui.analysis.prediction.calibration import calibrated_feature, has_unknowns
from lsq_gui.core.arrays import Ints
from lsq_gui.export.formulas.equations import equation_text
from lsq_gui.export.method import feature_rows, method
from lsq_gui.export.templates import TEMPLATES
from lsq_gui.messages import InputError, counted, listed, percent, shortened
from lsq_gui.progress import checkpoint
from lsq_gui.views.context import Context, Query
from lsq_gui.views.diagnose import figures as diagnose
from lsq_gui.views.diagnose.remarks import remarks
from lsq_gui.views.effects.figures import effect_figure
from lsq_gui.views.effects.means import leading_means
from lsq_gui.views.effects.ranking import importance_figure
from lsq_gui.views.explore.basis_figure import basis_figure, spectrum_figure
from lsq_gui.views.explore.curve_figures import components_figure, profile_figure
from lsq_gui.views.explore.fit_figure import predicted_figure
from lsq_gui.views.explore.path_figure import path_figure
from lsq_gui.views.explore.styled_fit import styled_fit
from lsq_gui.views.explore.validation_figure import validation_figure
from lsq_gui.views.figure import Figure
from lsq_gui.views.predict.forecast_figure import forecast_figure
from lsq_gui.views.predict.predicted_rows import is_series, predicted_rows
from lsq_gui.views.result import coefficients, with_ends
from lsq_gui.views.slices import SliceRequest

_MAX_TABLE_ROWS, _MAX_FEATURES, _MAX_ROW_NUMBERS = 300, 60, 30
_MAX_UNKNOWNS, _MAX_EFFECTS = 60, 6
_MAX_HEADLINE_TERMS, _MAX_EQUATION_LENGTH = 12, 6000


@dataclass(frozen=True)
class Grid:
    """A table of numbers with a name to each row."""

    cells: Sequence[Sequence[str]]  # the header first
    footnote: str = ""


@dataclass(frozen=True)
class Report:
    """All but the pictures of its figures, which only the window can draw."""

    figures: Sequence[Figure]
    values: dict[str, Any]
    leading: int = 0  # how many of the figures are on the first page

    def html(self, pictures: Sequence[bytes], paged: bool = False) -> str:
        """`pictures` are the figures as PNG. `paged` is for Qt's layout, which knows less CSS."""
        plots = [
            (figure.title, base64.b64encode(picture).decode())
            for figure, picture in zip(self.figures, pictures, strict=True)
        ]
        page = TEMPLATES.get_template("report.html.jinja")
        return page.render(
            self.values, effects=plots[: self.leading], plots=plots[self.leading :], paged=paged
        )


def _grid(table: tables.ResultTable, rows: Ints, *notes: str) -> Grid:
    if len(rows) > _MAX_TABLE_ROWS:
        notes += (f"Only the first {_MAX_TABLE_ROWS} of {len(rows):,} are listed.",)
    return Grid(table.at(rows[:_MAX_TABLE_ROWS]).cells(), " ".join(notes))


def _coefficients(context: Context) -> Grid:
    fit, table = context.fit, coefficients(context)
    rows, notes = tables.listed_terms(fit), ["In the data's own units."]
    if fit.curve:
        table = tables.with_derived(fit, table.at(rows)).only(
            "coefficient", "std_errors", "low", "high"
        )
        return _grid(table, np.arange(len(table.names)))
    if "ratio" in table.measures:  # an interval belongs beside what it is of
        tested = table.only("coefficient", "std_errors", "t", "p")
        table = replace(table, measures=tested.measures | with_ends(table).measures)
        notes.append(f"The interval is that of the {table.measures['ratio'].title}.")
    if selected := table.measures.get("selected"):
        notes.append(f"Selected: {selected.tip[0].lower()}{selected.tip[1:]}")
    if groups := len(fit.design.random):
        notes.append(f"Not listed: the {groups:,} intercepts of {fit.design.groups}.")
    if unused := len(tables.listed_terms(fit, with_unused=True)) - len(rows) - groups:
        notes.append(f"Not listed: {counted(unused, 'term')} with a coefficient of 0.")
    return _grid(table, rows, *notes)


def _cell(value: object) -> str:
    return number(value) if isinstance(value, int | float) else shortened(str(value or ""), 300)


def _with_notes_below(titles: list[str], rows: list[list[str]], footnote: str) -> Grid:
    """The last column holds the rows' notes, which are too long for a cell."""
    notes = list(dict.fromkeys(row[-1] for row in rows))
    if len(notes) < 2:
        told = [f"Every row: {note}." for note in notes if note]
        return Grid([row[:-1] for row in (titles, *rows)], "\n".join([*told, footnote]))
    marks = {note: f"({k})" for k, note in enumerate(filter(None, notes), 1)}
    cells = [titles, *([*row[:-1], marks.get(row[-1], "")] for row in rows)]
    told = [f"{mark} {note}." for note, mark in marks.items()]
    return Grid(cells, "\n".join([*told, footnote]))


def _listing(context: Context, source: str, titles: list[str], footnote: str) -> Grid:
    found = predicted_rows(context, source)
    frame = found.frame[[*found.labels, *(name for name in titles if name in found.frame), "note"]]
    cells = zip(found.row_numbers.tolist(), frame.iter_rows(), strict=True)
    rows = [[str(row), *map(_cell, values)] for row, values in islice(cells, _MAX_UNKNOWNS)]
    more = f" Only the first {len(rows)} are listed." if len(rows) < frame.height else ""
    return _with_notes_below(["row", *map(shortened, frame.columns)], rows, footnote + more)


def _unknowns(context: Context) -> list[tuple[str, Grid]]:
    """What the model says of the rows that lack the target, or lack its one feature."""
    fit, found = context.fit, []
    level = f"With {percent(fit.level)} intervals"
    if has_unknowns(fit):
        frame = calibration(fit).samples
        rows = [[_cell(value) for value in row] for row in frame.tail(_MAX_TABLE_ROWS).iter_rows()]
        grid = _with_notes_below(frame.columns, rows, calibration_in_words(fit))
        found.append((f"{calibrated_feature(fit)} estimated from the curve", grid))
    if is_series(fit):
        grid = _listing(context, "ahead", ["prediction", "low", "high"], f"{level}.")
        found.append(("Forecast", replace(grid, cells=[row[1:] for row in grid.cells])))
    if np.isnan(fit.dataset.observed).any():
        grid = _listing(context, "empty", ["prediction", "low", "high"], f"{level}.")
        found.append(("Predictions for rows with no target", grid))
    return found


def _means(fit: Fit) -> list[tuple[str, Grid]]:
    return [
        (table.heading, _grid(replace(table, heading=""), np.arange(len(table.names)), note))
        for found in leading_means(fit)
        for table, note in zip(found.tables, found.notes, strict=True)
    ]


def _row_account(fit: Fit) -> list[tuple[str, str, str]]:
    """What became of every row: how many, why, and which."""
    numbers, dataset = fit.table.row_numbers(), fit.dataset
    account = [(f"{dataset.distinct_rows:,}", "Fitted", "")]
    for code, rows in dataset.apart.items():
        reason = f"{rows.reason} {fit.spec.data.row_filter}" if code == "filtered" else rows.reason
        if count := len(rows.positions):
            which = listed(numbers[rows.positions].tolist(), _MAX_ROW_NUMBERS)
            account.append((f"{count:,}", reason[0].upper() + reason[1:], which))
    return account


def _unused_columns(fit: Fit) -> list[str]:
    used = {*fit.dataset.columns.sources([fit.target, *fit.dataset.encoding.features])}
    return [shortened(name) for name in fit.table.frame.columns if name not in used]


def _predicted(context: Context) -> Figure:
    figure = predicted_figure(context)
    if context.fit.family.link:  # a calibration plot, which has its own title
        return figure
    return replace(figure, title="Fitted against actual, in the training rows")


def _figures(context: Context) -> tuple[list[Figure], list[str]]:
    """With the reasons why any could not be drawn."""
    choice, evidence = SliceRequest(), context.fit.spec.lam == "evidence"

    own: list[Query] = [
        partial(basis_figure, choice=choice, scaled=True),
        partial(path_figure, against="lambda"),
    ]
    if context.fit.curve:
        own = [partial(components_figure, choice=choice), partial(profile_figure, name=None)]
    queries: list[Query] = [
        partial(styled_fit, choice=choice),
        *own,
        partial(validation_figure, choice=choice, evidence=evidence),
        partial(diagnose.residual_figure, against=None),
        diagnose.second_figure,
        diagnose.third_figure if context.fit.family.is_reweighted else _predicted,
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


def _effects(fit: Fit) -> list[Figure]:
    names = list(verdicts(fit, _MAX_EFFECTS).clear)
    if len(names) <= 2:
        return [effect_figure(fit, name) for name in names or list(importance(fit))[:2]]
    return [importance_figure(fit), *(effect_figure(fit, n) for n in names[: _MAX_EFFECTS - 1])]


def make_report(context: Context) -> Report:
    """It rests on the document alone, and on no click. `context` must wait for slow work."""
    fit, checked = context.fit, remarks(context)
    (figures, excuses), tests = _figures(context), tables.f_test_table(fit)
    exact, stands_out = equation_text(fit), [remark.text for remark in checked.remarks]
    saturation = [own.text for own in fit.messages if own.code == "saturated"]
    values = {
        "title": shortened(f"{fit.estimator.title} for {fit.dataset.target_name}"),
        "source": fit.table.name,
        "today": date.today().isoformat(),
        "size": f"{counted(fit.table.frame.height, 'row')}, "
        + counted(fit.table.frame.width, "column"),
        "scores": tables.headlines(fit, fit.validated, fit.measures),
        "heading": shortened(f"What {fit.dataset.outcome} depends on"),
        "sentences": sentences(fit, fit.validated),
        "is_curve": fit.curve is not None,
        "is_optimistic": fit.is_optimistic,
        "account": _row_account(fit),
        "features": feature_rows(fit, _MAX_FEATURES),
        "more_features": max(len(fit.dataset.encoding.features) - _MAX_FEATURES, 0),
        "unused": listed(_unused_columns(fit), _MAX_ROW_NUMBERS),
        "notes": [
            message.text for message in fit.messages if message.code not in fit.dataset.apart
        ],
        "method": method(fit),
        "coefficients": _coefficients(context),
        "unknowns": _unknowns(context),
        "tests": tests.names and _grid(tests, np.arange(len(tests.names))),
        "statistics": tables.statistics(fit),
        "findings": [*stands_out, *(note.text for note in checked.notes)],
        "caution": next(iter(saturation + stands_out), None),
        "means": _means(fit),
        "excuses": excuses,
        "headline": equation(fit) if fit.terms_in_use <= _MAX_HEADLINE_TERMS else None,
        "equation": exact if len(exact) <= _MAX_EQUATION_LENGTH else None,
    }
    if axis := wavelengths(fit.analysis):
        leading = [spectrum_figure(fit, axis), _predicted(context)]
    else:
        leading = figures[:1] if fit.curve else _effects(fit)
    leading += [forecast_figure(context)] if is_series(fit) else []
    rest = [figure for figure in figures if figure.title not in {own.title for own in leading}]
    return Report([*leading, *rest], values, len(leading))
