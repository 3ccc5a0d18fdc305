"""Residual plots, and plain sentences on what stands out."""

from collections.abc import Callable
from functools import partial
from itertools import product

from PySide6.QtWidgets import QGridLayout

from lsq_gui.messages import Message
from lsq_gui.ui.panels.advice_card import entry_for
from lsq_gui.ui.plots.card import FigureView, QueryView, grid_of, option
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import Growing, column, holding, label
from lsq_gui.ui.widgets.message_list import Entry, MessageList
from lsq_gui.ui.widgets.tables import LEFT, RIGHT
from lsq_gui.views.context import Context, State, Unavailable
from lsq_gui.views.diagnose import figures as diagnose
from lsq_gui.views.diagnose.families import classified
from lsq_gui.views.diagnose.remarks import Remarks, remarks


def _errors(context: Context, threshold: float) -> list[list[str]]:
    return classified(context, threshold).table if context.fit.family.sizes == "trials" else []


class _ErrorTable(QueryView):
    """Under the ROC curve: how the held-out rows are called at its threshold."""

    def __init__(self, shell: Shell, threshold: Callable[[], float]) -> None:
        super().__init__(shell, lambda: partial(_errors, threshold=threshold()), self._show)
        self.cells, grid = (
            [[label(role="small") for _ in range(4)] for _ in range(3)],
            QGridLayout(self),
        )
        grid.setContentsMargins(0, 0, 4, 0)
        grid.setSpacing(0)
        for down, across in product(range(3), range(4)):
            grid.addWidget(self.cells[down][across], down, across, RIGHT if across else LEFT)
        self._show([])

    def _show(self, table: list[list[str]] | Unavailable) -> None:
        if isinstance(table, list):
            for down, across in product(range(3), range(4)):
                self.cells[down][across].setText(table[down][across] if table else "")
                self.cells[down][across].setVisible(bool(table))


class DiagnoseTab(QueryView):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, lambda: remarks, self._show_remarks)
        self.against = option(shell, "residuals against", {None: "vs fitted"})
        self.fourth = option(
            shell,
            "fourth plot",
            {diagnose.leverage_figure: "leverage", diagnose.inflation_figure: "inflation"},
        )
        self.views = [
            FigureView(shell, "Residuals", diagnose.residual_figure, against=self.against),
            FigureView(shell, "", diagnose.second_figure, threshold=lambda: self._threshold),
            FigureView(shell, "", diagnose.third_figure),
            FigureView(shell, "Leverage", lambda context, draw: draw(context), draw=self.fourth),
        ]
        self._threshold = 0.5
        self.views[1].plot.dragged.connect(self._set_threshold)
        self.errors = _ErrorTable(shell, lambda: self._threshold)
        self.views[1].card.body.layout().addWidget(self.errors)  # type: ignore[union-attr]
        shell.controller.work_changed.connect(lambda: setattr(self, "_threshold", 0.5))
        self.remarks = MessageList(shell.theme, 170)
        self.setLayout(
            column(
                holding(column(self.remarks, margin=6), "card"),
                Growing(grid_of(*self.views)),
                spacing=8,
            )
        )
        self._analysis: object = None

    def _set_threshold(self, threshold: float) -> None:
        self._threshold = threshold
        self.shell.controller.refresh()

    def _show_remarks(self, remarks: Remarks | Unavailable) -> None:
        controller = self.shell.controller
        if choices := controller.choices:
            self.against.offer_names(choices.names, {None: "vs fitted"})
        analysis = controller.shown and controller.shown.analysis
        # While λ moves the old remarks stay, greyed out, so that the plots do not jump.
        is_pending = isinstance(remarks, Unavailable) and remarks.state is State.PENDING
        self.remarks.setEnabled(not is_pending)
        if is_pending and analysis is self._analysis:
            return
        self._analysis = analysis
        if isinstance(remarks, Unavailable):
            self.remarks.show_entries([Entry(Message("waiting", remarks.reason))])
            return
        entries = [entry_for(self.shell, remark) for remark in remarks.remarks]
        self.remarks.show_entries([*entries, *map(Entry, remarks.notes)])
