"""The remark that most changes the answer, with its remedy, wherever an answer is read."""

from dataclasses import replace
from functools import partial

import numpy as np

from lsq_gui.analysis.advice.advising import Remark
from lsq_gui.messages import shortened
from lsq_gui.ui.plots.card import QueryView
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import Growing, button, column, holding, label, row, tip
from lsq_gui.ui.widgets.message_list import Entry
from lsq_gui.views.context import State, Unavailable
from lsq_gui.views.diagnose.remarks import first_remark


def _take(shell: Shell, remark: Remark | None) -> None:
    if remark and remark.remedy and not shell.controller.stale:  # else it is for an earlier model
        shell.controller.set_spec(remark.remedy)


def entry_for(shell: Shell, remark: Remark) -> Entry:
    entry, rows = Entry(replace(remark.finding, text=remark.text)), np.asarray(remark.finding.rows)
    if len(rows):
        shown = shell.controller.shown
        entry.actions["Select"] = partial(
            shell.focus.select, rows, of=shown.table if shown else None
        )
    if remark.remedy:
        entry.actions[shortened(remark.action, 32)] = partial(_take, shell, remark)
    return entry


class AdviceCard(QueryView):
    """It has no height while there is nothing to say. `is_whole` adds what the remedy gains."""

    def __init__(self, shell: Shell, is_whole: bool = False) -> None:
        super().__init__(shell, lambda: first_remark, self._show)
        self.remark: Remark | None = None
        self._is_whole, self._analysis = is_whole, object()
        self.text = label(role="remark", wraps=True)
        self.remedy = button("", lambda: _take(shell, self.remark), role="link")
        layout = (
            row(Growing(self.text), self.remedy, margin=6)
            if is_whole
            else column(Growing(self.text), row(self.remedy, None), margin=6, spacing=0)
        )
        self._card = holding(layout, "warning")
        self._card.hide()
        self.setLayout(column(self._card))

    def _show(self, found: list[Remark] | Unavailable) -> None:
        analysis = self.shell.controller.shown and self.shell.controller.shown.analysis
        # While λ moves the old remark stays, greyed out, so that nothing jumps.
        is_pending = isinstance(found, Unavailable) and found.state is State.PENDING
        self._card.setEnabled(not is_pending)
        if is_pending and analysis is self._analysis:
            return
        self._analysis = analysis
        self.remark = remark = found[0] if isinstance(found, list) and found else None
        self._card.setVisible(remark is not None)
        if remark:
            self.text.setText(
                shortened(remark.text if self._is_whole else remark.finding.text, 300)
            )
            self._card.setToolTip(tip(remark.text))
            self.remedy.setText(shortened(remark.action, 32).replace("&", "&&"))
            self.remedy.setVisible(remark.remedy is not None)
