"""What the Export menu's entries do. Each works on the fit that was shown when it was chosen."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QWidget

from lsq_gui.analysis.comparison.pinned import described
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.prediction.bench import calibration
from lsq_gui.controller.controller import Controller
from lsq_gui.export import result_tables, scripts, spreadsheet
from lsq_gui.export.formulas import equations
from lsq_gui.export.report import Report, make_report
from lsq_gui.export.tables import save_table
from lsq_gui.files import save_bytes
from lsq_gui.messages import Message
from lsq_gui.ui.dialogs import TABLE_FILES, ask_to_save
from lsq_gui.ui.pictures import Picture, png_bytes
from lsq_gui.ui.plots.plot import Plot
from lsq_gui.ui.report_pages import PLOT_SIZE, save_report
from lsq_gui.views.context import Context
from lsq_gui.views.explore import fit_figure

_TABLES: dict[str, Callable[[Fit], pl.DataFrame]] = {
    "coefficients": result_tables.coefficient_table,
    "path": result_tables.path_table,
    "rows": result_tables.row_table,
    "samples": lambda fit: calibration(fit).samples,
}
_EQUATIONS = {"text": equations.equation_text, "LaTeX": equations.equation_latex}
_SCRIPT_SUFFIXES = {"Python": "py", "R": "R"}


class Exports:
    def __init__(self, window: QWidget, controller: Controller, fit: Fit) -> None:
        self._window, self._controller, self._fit = window, controller, fit

    def _ask(self, what: str, kinds: dict[str, str]) -> Path | None:
        stem = re.sub(r"\W+", "-", f"{self._fit.table.name.rsplit('.', 1)[0][:60]} {what[:60]}")
        return ask_to_save(self._window, f"Save {what}", stem.strip("-").lower(), kinds)

    def _tell(self, code: str, text: str) -> None:
        self._controller.report(Message(code, text))

    def _save(self, path: Path, work: Callable[[], object]) -> None:
        self._controller.run("Saving", work, lambda _: self._tell("saved", f"Saved {path.name}."))

    def _copy(self, text: str, told: str) -> None:
        QGuiApplication.clipboard().setText(text)
        self._tell("copied", told)

    def _picture(self, plot: Plot | Picture) -> Picture | None:
        if isinstance(plot, Picture):
            return plot
        if plot.figure is None:
            self._tell("not_exported", f"There is no plot to export. {plot.excuse}")
            return None
        frame = plot.frame()
        figure = plot.figure
        if figure.title == fit_figure.TITLE:  # on a slide, nothing else says what was fitted
            figure = replace(figure, title=described(self._fit.spec))
        return Picture(figure, (frame.across, frame.up) if plot.is_zoomed else None)

    def copy_plot(self, plot: Plot | Picture) -> None:
        if picture := self._picture(plot):
            QGuiApplication.clipboard().setImage(picture.image())
            self._tell("copied", "Copied the plot.")

    def save_plot(self, plot: Plot | Picture, kind: str) -> None:
        picture = self._picture(plot)
        if not (
            picture and (path := self._ask(picture.figure.title or "figure", {kind: kind.lower()}))
        ):
            return
        # A name that was typed with another of the suffixes gets that format.
        kind = next((k for k in ("PNG", "SVG", "PDF") if path.suffix.upper() == f".{k}"), kind)
        if kind == "PNG":
            image = picture.image()
            self._save(path, lambda: save_bytes(png_bytes(image), path))
        else:
            content = picture.svg() if kind == "SVG" else picture.pdf()
            self._save(path, partial(save_bytes, content, path))

    def save_table(self, what: str) -> None:
        if path := self._ask(what, TABLE_FILES):
            self._save(path, lambda: save_table(_TABLES[what](self._fit), path))

    def copy_equation(self, notation: str) -> None:
        copy = partial(self._copy, told=f"Copied the equation as {notation}.")
        self._controller.run("Copying", partial(_EQUATIONS[notation], self._fit), copy)

    def copy_formula(self) -> None:
        self._controller.run(
            "Copying",
            partial(spreadsheet.sheet_formula, self._fit),
            lambda found: self._copy(found.text, f"Copied the formula. {found.legend}"),
        )

    def save_calculator(self) -> None:
        if path := self._ask("formula", {"Excel workbook": "xlsx"}):
            self._save(path, partial(spreadsheet.save_calculator, self._fit, path))

    def save_script(self, language: str) -> None:
        if path := self._ask("script", {f"{language} script": _SCRIPT_SUFFIXES[language]}):
            self._controller.run(
                "Saving",
                partial(scripts.save_script, self._fit, language, path),
                lambda rows: self._tell(
                    "saved", f"Saved {path.name}, with its rows in {rows.name}."
                ),
            )

    def save_report(self, kind: str) -> None:
        controller = self._controller
        assert controller.document is not None
        context = Context(self._fit, controller.document, controller.pipeline, waits=True)
        if not (path := self._ask("report", {kind: kind.lower()})):
            return

        images: list[QImage] = []

        def draw(report: Report) -> None:
            """One picture at a time, with a turn of the window and of Cancel in between."""
            if len(images) == len(report.figures):
                self._save(path, partial(save_report, report, images, path))
                return
            images.append(Picture(report.figures[len(images)], size=PLOT_SIZE).image())
            controller.run("Making the report", lambda: report, draw)

        controller.run("Making the report", partial(make_report, context), draw)
