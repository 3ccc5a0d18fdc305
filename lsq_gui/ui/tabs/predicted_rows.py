"""Predictions for the rows of a file, of the clipboard, or of the table itself."""

from collections.abc import Callable, Mapping
from functools import partial

import polars as pl
from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication

from lsq_gui.analysis.document import STEPS_AHEAD
from lsq_gui.analysis.prediction.calibration import has_unknowns
from lsq_gui.analysis.spec.settings import options
from lsq_gui.data import Table, read_pasted, read_table
from lsq_gui.export.tables import as_cells, save_table
from lsq_gui.messages import Message
from lsq_gui.ui.dialogs import TABLE_FILES, ask_to_open, ask_to_save
from lsq_gui.ui.panels.advice_card import AdviceCard
from lsq_gui.ui.plots.card import FigureView, QueryView
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import Growing, button, column, holding, label, row, tip
from lsq_gui.ui.widgets.entries import Count
from lsq_gui.ui.widgets.frame_view import FrameView
from lsq_gui.ui.widgets.inputs import Choice
from lsq_gui.views.context import Unavailable
from lsq_gui.views.predict.forecast_figure import forecast_figure
from lsq_gui.views.predict.predicted_rows import Predicted, own_sources, predicted_rows


class PredictedRows(QueryView):
    explained = Signal(object)  # the values of the row whose prediction is to be broken down

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, lambda: partial(predicted_rows, source=self._chosen), self._show)
        self._chosen: Table | str | None = None
        self._other: dict[Table, str] = {}
        self.source, self.view = Choice(own_sources(None)), FrameView(shell.theme)
        self.source.setAccessibleName("Rows to predict")
        self.source.setMinimumWidth(210)
        self.source.picked.connect(self.choose)
        self.steps = Count(*STEPS_AHEAD, " ahead")
        self.steps.setAccessibleName("Steps to forecast")
        self.steps.setToolTip(tip("How many steps to forecast"))
        self.steps.picked.connect(lambda steps: shell.controller.restyle(steps_ahead=steps))
        self.steps.hide()
        self._status = label(role="quiet", wraps=True)
        self.predicted: Predicted | None = None
        self.explain = button(
            "Break down", self._explain, "The chosen row's prediction, by feature"
        )
        self.view.doubleClicked.connect(self._explain)
        self._outputs = [self.explain, button("Copy", self._copy), button("Save…", self._save)]
        inputs = [
            button("Open file…", self._open, "Columns are matched by name"),
            button("Paste", self.paste, "Cells from a spreadsheet, with their names"),
        ]
        self.roles = {role: Choice() for role in ("sample", "dilution")}
        for role, choice in self.roles.items():
            choice.setAccessibleName(role)
            choice.setToolTip(tip(options()[role].help))
            choice.picked.connect(lambda name, role=role: shell.controller.change(**{role: name}))
        titles = label("Replicates by", "quiet"), label("Dilution", "quiet")
        self._bench = holding(
            row(
                titles[0], Growing(self.roles["sample"]), titles[1], Growing(self.roles["dilution"])
            )
        )
        top = row(self.source, self.steps, *inputs, None, *self._outputs)
        self.advice = AdviceCard(shell, is_whole=True)
        self.forecast = FigureView(shell, "Forecast", forecast_figure)
        self.forecast.hide()
        self.setLayout(
            column(
                top,
                self._bench,
                self._status,
                self.advice,
                Growing(self.forecast),
                Growing(self.view),
            )
        )
        shell.controller.work_changed.connect(self._forget)
        shell.controller.status_changed.connect(self._allow_output)
        self._allow_output()

    def _allow_output(self) -> None:
        """Never of an earlier model's predictions."""
        for output in self._outputs:
            output.setEnabled(self.predicted is not None and not self.shell.controller.stale)

    def _explain(self) -> None:
        if self.predicted and self.predicted.values_of and self.predicted.frame.height:
            self.explained.emit(self.predicted.values_of(max(self.view.currentIndex().row(), 0)))

    def _forget(self) -> None:
        """What was chosen for other data has no meaning for these."""
        self._chosen, self._other = None, {}

    def choose(self, source: Table | str) -> None:
        self._chosen = source
        self.shell.controller.refresh()

    def predict_for(self, read: Callable[[], Table]) -> None:
        def use(table: Table) -> None:
            self.choose(table)
            self._other = {table: table.name}

        self.shell.controller.run("Reading", read, use)

    def _open(self) -> None:
        if path := ask_to_open(self, "Predict for a file"):
            self.predict_for(partial(read_table, path, untyped=True))

    def paste(self) -> None:
        self.predict_for(partial(read_pasted, QGuiApplication.clipboard().text(), untyped=True))

    def _show(self, data: Predicted | Unavailable) -> None:
        self.source.offer({**own_sources(self.shell.controller.shown), **self._other})
        self.source.show_value(self._chosen)
        self.forecast.setVisible(self.source.value == "ahead" and isinstance(data, Predicted))
        self.steps.setVisible(self.source.value == "ahead")
        if self.source.value == "ahead" and isinstance(data, Predicted):
            document = self.shell.controller.document
            self.steps.show_value((document and document.figure.steps_ahead) or data.frame.height)
        self._show_roles(data.guesses if isinstance(data, Predicted) else {})
        if isinstance(data, Unavailable):
            self.view.show_columns([])
        elif data is not self.predicted:
            self.view.clearSelection()
            self.view.frame_model.row_number = lambda place: int(data.row_numbers[place])
            columns = data.frame.get_columns()
            self.view.show_columns(
                [
                    c.round_sig_figs(data.digits) if data.digits and c.dtype.is_float() else c
                    for c in columns
                ]
            )
        self._status.setText(data.summary if isinstance(data, Predicted) else data.reason)
        self.predicted = data if isinstance(data, Predicted) else None
        self.explain.setVisible(bool(self.predicted and self.predicted.values_of))

    def _show_roles(self, used: Mapping[str, str | None]) -> None:
        fit = self.shell.controller.shown
        self._bench.setVisible(self.source.value == "samples" and has_unknowns(fit))
        if fit and self._bench.isVisible():
            for role, choice in self.roles.items():
                guess = "" if fit.spec.get(role) else f": {used.get(role) or 'none'}"
                choice.offer_names(list(fit.dataset.columns.kinds), {None: f"As guessed{guess}"})
                choice.show_value(fit.spec.get(role))

    def _frame(self) -> pl.DataFrame:
        assert self.predicted is not None
        return self.predicted.frame

    def _copy(self) -> None:
        self.shell.controller.run(
            "Copying", partial(as_cells, self._frame()), QGuiApplication.clipboard().setText
        )

    def _save(self) -> None:
        frame, controller = self._frame(), self.shell.controller
        if path := ask_to_save(self, "Save predictions", "predictions", TABLE_FILES):
            done = Message("saved", f"Saved {path.name}.")
            controller.run(
                "Saving", partial(save_table, frame, path), lambda _: controller.report(done)
            )
