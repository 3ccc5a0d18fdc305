"""Residual plots, and plain sentences on what stands out."""

from functools import partial

from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.messages import Message
from lsq_gui.ui.plots.card import FigureView, QueryView, grid_of, option
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import column, holding
from lsq_gui.ui.widgets.message_list import Entry, MessageList
from lsq_gui.views.context import State, Unavailable
from lsq_gui.views.diagnose import figures as diagnose


class DiagnoseTab(QueryView):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, lambda: diagnose.remarks, self._show_remarks)
        self.against = option(shell, "residuals against", {None: "vs fitted"})
        self.fourth = option(
            shell,
            "fourth plot",
            {diagnose.leverage_figure: "leverage", diagnose.inflation_figure: "inflation"},
        )
        self.views = [
            FigureView(shell, "Residuals", diagnose.residual_figure, against=self.against),
            FigureView(shell, "Normal Q-Q", diagnose.normal_figure),
            FigureView(shell, "Scale-location", diagnose.spread_figure),
            FigureView(shell, "Leverage", lambda context, draw: draw(context), draw=self.fourth),
        ]
        self.remarks = MessageList(shell.theme, 130)
        layout = column(
            holding(column(self.remarks, margin=6), "card"), grid_of(*self.views), spacing=8
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._analysis: object = None

    def _apply(self, remedy: Spec) -> None:
        if not self.shell.controller.stale:  # else it is a remedy for an earlier model
            self.shell.controller.set_spec(remedy)

    def _show_remarks(self, remarks: diagnose.Remarks | Unavailable) -> None:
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
        entries = [
            Entry(
                found.message,
                {found.action: partial(self._apply, found.remedy)} if found.remedy else {},
            )
            for found in remarks.findings
        ]
        lead = "" if entries else "Nothing stands out. "
        self.remarks.show_entries(
            [*entries, Entry(Message("conditioning", lead + remarks.conditioning))]
        )
