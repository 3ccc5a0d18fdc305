"""The Sandbox page: the generator's settings, the fit against the truth, and its true error."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QFrame, QGridLayout, QWidget

from lsq_gui.controller.controller import Controller
from lsq_gui.data import generated as generator
from lsq_gui.messages import InputError
from lsq_gui.teaching.sandbox import obstacle, redrawn
from lsq_gui.ui.plots.card import FigureView
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.tabs.learn.page import Page
from lsq_gui.ui.tabs.learn.point_plot import PointPlot
from lsq_gui.ui.widgets.basics import Growing, button, column, holding, label, row, tip
from lsq_gui.ui.widgets.entries import Count, Number
from lsq_gui.ui.widgets.inputs import Choice, Switch
from lsq_gui.views import slices
from lsq_gui.views.learn import needs, truth
from lsq_gui.views.learn.sandbox_figure import sandbox_figure

_MAX_SEED = 999_999
_HELP = {
    "function": ("Truth", "The function E[y|x] that the rows scatter about."),
    "features": ("Features", "Of these, only x1, x4 and x8 affect y."),
    "correlation": ("Correlation", "Between each feature and the next, from 0 to 0.999."),
    "rows": ("Rows", "How many rows are drawn."),
    "noise": ("Noise σ", "The standard deviation of y about the truth."),
    "shape": ("Noise shape", "Even; growing with x; or five times as large in one row in ten."),
    "seed": ("Seed", "The same seed gives the same rows."),
}


class GeneratorBar(QFrame):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.setObjectName("card")
        self._controller = controller
        self.controls: dict[str, Any] = {
            "function": Choice(generator.FUNCTIONS),
            "features": Count(2, generator.MAX_FEATURES),
            "correlation": Number(allows_zero=True),
            "rows": Count(generator.MIN_ROWS, generator.MAX_ROWS),
            "noise": Number(allows_zero=True),
            "shape": Choice(generator.SHAPES),
            "seed": Count(0, _MAX_SEED),
        }
        self._titles: dict[str, QWidget] = {}
        self._grid = grid = QGridLayout(self)
        grid.setContentsMargins(10, 4, 8, 7)
        grid.setHorizontalSpacing(6)
        grid.setVerticalSpacing(1)
        for place, (name, control) in enumerate(self.controls.items()):
            title, help_text = _HELP[name]
            self._titles[name] = label(title, "small")
            control.setAccessibleName(title)
            control.setToolTip(tip(help_text))
            control.setMinimumWidth(40)  # so that a narrow window is not forced wider
            control.setMaximumWidth({"function": 112, "shape": 84}.get(name, 66))
            control.picked.connect(partial(self._change, name))
            if isinstance(control, Number):
                control.refused.connect(self._controller.refuse)
            grid.addWidget(self._titles[name], 0, place)
            grid.addWidget(control, 1, place)
        self.resample = button("Resample", self._resample, "Draw new rows from the same truth.")
        grid.addWidget(self.resample, 1, len(self.controls))
        grid.setColumnStretch(len(self.controls) + 1, 1)
        self._shown: generator.Sandbox | None = None

    def show_sandbox(self, sandbox: generator.Sandbox) -> None:
        if sandbox == self._shown:
            return
        self._shown = sandbox
        for place, (name, control) in enumerate(self.controls.items()):
            control.show_value(getattr(sandbox, name))
            applies = not (sandbox.is_curve and name in ("features", "correlation"))
            self._titles[name].setVisible(applies)
            control.setVisible(applies)
            self._grid.setColumnStretch(place, applies * control.maximumWidth())

    def _resample(self) -> None:
        self._change("seed", (self.controls["seed"].value() + 1) % (_MAX_SEED + 1))

    def _change(self, name: str, value: Any) -> None:
        document = self._controller.document
        if document and document.sandbox and getattr(document.sandbox, name) != value:
            try:
                self._controller.commit(
                    redrawn(document, replace(document.sandbox, **{name: value}))
                )
            except InputError as error:
                self.controls[name].show_value(getattr(document.sandbox, name))
                self._controller.refuse(str(error))


class SandboxPage(Page):
    def __init__(self, shell: Shell) -> None:
        consequence = "With a known truth you can move points and see the true error."
        super().__init__(shell, partial(needs.truth, page="Sandbox", consequence=consequence))
        self.generator = GeneratorBar(shell.controller)
        self.sticks, self.squares = Switch("Residuals"), Switch("Squares")
        self.squares.setToolTip(tip("Least squares makes the total area of these smallest."))
        for switch in (self.sticks, self.squares):
            switch.picked.connect(lambda _: shell.controller.refresh())
        self.fit = FigureView(
            shell,
            "Fit",
            sandbox_figure,
            holding(row(self.sticks, self.squares, spacing=12, margin=2)),
            plot=PointPlot(shell),
            choice=lambda: slices.SliceRequest(shell.focus.feature),
            sticks=self.sticks.isChecked,
            squares=self.squares.isChecked,
        )
        self.errors = FigureView(shell, "Mean squared error", truth.error_figure)
        self.terms = FigureView(shell, "Terms in use", truth.terms_figure)
        self.errors.setFixedHeight(142)
        plots = row(Growing(self.fit), Growing(self.terms), spacing=8)
        self.setLayout(column(self.notice, self.generator, Growing(plots), self.errors, spacing=8))
        shell.controller.document_changed.connect(self._sync)
        self._sync()

    def _sync(self) -> None:
        document = self.shell.controller.document
        sandbox = document.sandbox if document else None
        self.generator.setHidden(sandbox is None)
        self.terms.setHidden(
            not (document and sandbox) or sandbox.is_curve or bool(obstacle(document))
        )
        if sandbox:
            self.generator.show_sandbox(sandbox)
