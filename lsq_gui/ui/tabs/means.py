"""The Effects tab's page of group means and their differences."""

from functools import partial

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame

from lsq_gui.export.tables import as_cells
from lsq_gui.ui.panels.term_table import TermTable
from lsq_gui.ui.plots.card import PlotCard, QueryView, option
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import Growing, IconButton, ShortLabel, column, holding, label, row
from lsq_gui.views.context import State, Unavailable
from lsq_gui.views.effects.means import Means, means_of
from lsq_gui.views.result import Terms


class MeansPage(QueryView):
    def __init__(self, shell: Shell) -> None:
        super().__init__(
            shell, lambda: partial(means_of, feature=self._asked[0], by=self._asked[1]), self._show
        )
        self._asked: tuple[str | None, str | None] = None, None
        self.shown: Means | None = None
        self.feature, self.by = option(shell, "means of", {}), option(shell, "means within", {})
        self.feature.picked.connect(lambda name: self._ask_for(name, None))
        self.by.picked.connect(lambda name: self._ask_for(self.feature.value, name))
        self.card = PlotCard(shell, "Means", self.feature, self.by)
        self.tables = [TermTable(shell), TermTable(shell)]
        self._titles = [ShortLabel(role="title") for _ in self.tables]
        self._notes = [label(role="small") for _ in self.tables]
        self._parts: list[QFrame] = []
        for k, table in enumerate(self.tables):
            table.view.setAccessibleName(("Means", "Differences")[k])
            copy = IconButton(
                shell.theme, "content-copy", "Copy this table", partial(self._copy, k)
            )
            self._parts.append(
                holding(column(row(self._titles[k], self._notes[k], copy), table, spacing=2))
            )
        self.setLayout(
            column(Growing(self.card, 4), *(Growing(part, 3) for part in self._parts), spacing=6)
        )
        shell.controller.work_changed.connect(lambda: self._ask_for(None, None))

    def _ask_for(self, feature: str | None, by: str | None) -> None:
        self._asked = feature, by
        self.shell.controller.refresh()

    def _copy(self, place: int) -> None:
        if self.shown and not self.shell.controller.stale:
            QGuiApplication.clipboard().setText(as_cells(self.shown.tables[place].frame()))

    def _show(self, data: Means | Unavailable) -> None:
        is_pending = isinstance(data, Unavailable) and data.state is State.PENDING
        for part in self._parts:
            part.setEnabled(not is_pending)
        if is_pending and self.shown:  # the old ones stay, greyed out, so that nothing jumps
            return
        self.shown = shown = data if isinstance(data, Means) else None
        self.card.present(data.figure if isinstance(data, Means) else data)
        self.feature.setVisible(bool(shown and len(shown.factors) > 1))
        self.by.setVisible(bool(shown and len(shown.factors) > 1))
        for k, part in enumerate(self._parts):
            part.setVisible(bool(shown and k < len(shown.tables)))
        if shown is None:
            return
        self.feature.offer_names(shown.factors)
        self.feature.show_value(shown.feature)
        self.by.offer(
            {"": "overall", **{n: f"within {n}" for n in shown.factors if n != shown.feature}}
        )
        self.by.show_value(shown.by or "")
        for k, table in enumerate(shown.tables):
            self._titles[k].setText(table.heading)
            self._notes[k].setText(shown.notes[k])
            columns, none = [*table.measures.values()], [None] * len(table.names)
            self.tables[k].show_terms(
                Terms(table.names, [*none], columns, heading="Levels" if k else "Level")
            )
