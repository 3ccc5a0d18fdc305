"""The Fit plot for a paper: its style beside a preview. The style is kept in the project."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFontDatabase, QPixmap
from PySide6.QtWidgets import QDialog, QLabel, QWidget

from lsq_gui.analysis.document import FONT_SIZES, SIDES
from lsq_gui.ui.exports import Exports
from lsq_gui.ui.pictures import Picture
from lsq_gui.ui.plots.card import QueryView
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import button, column, row
from lsq_gui.ui.widgets.entries import Count, TextField
from lsq_gui.ui.widgets.form import Form
from lsq_gui.ui.widgets.inputs import Choice, Switch
from lsq_gui.views.context import Unavailable
from lsq_gui.views.explore.styled_fit import paper_figure
from lsq_gui.views.figure import Figure
from lsq_gui.views.slices import SliceRequest

_PREVIEW = 620, 460
_REPLICATES = {
    "points": "Points",
    "sd": "Mean ± SD",
    "se": "Mean ± SE",
    "both": "Points, and mean ± SD",
}
_SWITCHES = {
    "log_x": "Log axis across",
    "log_y": "Log axis up",
    "mean_band": "Band for the mean",
    "prediction_band": "Band for a new row",
    "unknowns": "Unknowns",
    "equation": "Equation",
    "key": "Key",
    "grid": "Grid",
}


class PaperDialog(QDialog):
    def __init__(self, parent: QWidget, shell: Shell, choice: Callable[[], SliceRequest]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Figure for a paper")
        self._controller = shell.controller
        self.picture: Picture | None = None
        self.controls: dict[str, Any] = {
            "title": TextField("None"),
            "x_title": TextField("The column's name"),
            "y_title": TextField("The column's name"),
            "width": Count(*SIDES, " mm"),
            "height": Count(*SIDES, " mm"),
            "font": Choice({"": "Default", **{name: name for name in QFontDatabase.families()}}),
            "font_size": Count(*FONT_SIZES, " pt"),
            "replicates": Choice(_REPLICATES),
            **{name: Switch(title) for name, title in _SWITCHES.items()},
        }
        form = Form(shell.controller)
        titles = iter(
            ["Title", "Across", "Up", "Width", "Height", "Font", "Text size", "Replicates"]
        )
        for name, control in self.controls.items():
            control.picked.connect(
                lambda value, name=name: shell.controller.restyle(**{name: value})
            )
            form.add(next(titles, ""), control)
        form.setFixedWidth(250)
        self.preview = QLabel(
            alignment=Qt.AlignmentFlag.AlignCenter, textFormat=Qt.TextFormat.PlainText
        )
        self.preview.setFixedSize(*_PREVIEW)
        view = QueryView(shell, lambda: partial(paper_figure, choice=choice()), self._show)
        view.setLayout(column(self.preview))
        self.outputs = [button("Copy", partial(self._export, None))]
        self.outputs += [
            button(f"Save as {kind}…", partial(self._export, kind))
            for kind in ("PNG", "SVG", "PDF")
        ]
        buttons = row(None, *self.outputs, button("Close", self.close))
        self.setLayout(
            column(row(column(form, None), view, spacing=14), buttons, margin=14, spacing=10)
        )

    def _show(self, figure: Figure | Unavailable) -> None:
        style = self._controller.style
        for name, control in self.controls.items():
            control.show_value(
                getattr(style, name) or False if name in _SWITCHES else getattr(style, name)
            )
        if isinstance(figure, Unavailable):
            self.picture = None
            self.preview.setText(figure.reason)
            return
        self.controls["log_x"].show_value(figure.x.log)
        self.picture, ratio = Picture.styled(figure, style), self.devicePixelRatioF()
        dots = 25.4 * min(_PREVIEW[0] / style.width, _PREVIEW[1] / style.height)
        image = self.picture.image(dots * ratio)
        image.setDevicePixelRatio(ratio)
        self.preview.setPixmap(QPixmap.fromImage(image))

    def _export(self, kind: str | None) -> None:
        controller = self._controller
        if controller.working:  # a title that was just typed is not yet in the picture
            QTimer.singleShot(15, self, partial(self._export, kind))
        elif self.picture and (fit := controller.current):
            exports = Exports(self, controller, fit)
            exports.save_plot(self.picture, kind) if kind else exports.copy_plot(self.picture)
