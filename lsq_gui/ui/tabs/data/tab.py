"""Lays out the Data tab, and keeps its parts in step with the table, whether or not that fits."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from lsq_gui.analysis.pipeline.columns import Columns
from lsq_gui.controller.jobs import Job
from lsq_gui.core.arrays import Ints
from lsq_gui.data import Table
from lsq_gui.data.editing.applying import positions_of
from lsq_gui.messages import counted
from lsq_gui.progress import checkpoint
from lsq_gui.ui.panels.import_panel import ImportPanel
from lsq_gui.ui.plots.card import PlotCard
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.tabs.data.column_table import ColumnTable
from lsq_gui.ui.tabs.data.row_table import RowTable
from lsq_gui.ui.widgets.basics import ShortLabel, column, guarded, holding, label, row
from lsq_gui.ui.widgets.inputs import Choice, Switch
from lsq_gui.views.data.overview import ColumnSummary, overview
from lsq_gui.views.data.pair_figure import pair_figure

_PAUSE = 0.12  # seconds, in which the tab is painted without waiting for a worker
_MANY_ROWS = 50_000


def _sorted_rows(cells: pl.Series, is_falling: bool, among: Ints | None) -> Ints:
    own = cells.alias("") if among is None else cells.alias("").gather(among)
    order = (
        own.to_frame("cell")
        .with_row_index()
        .sort("cell", descending=is_falling, nulls_last=True, maintain_order=True)
    )
    rows = order["index"].to_numpy().astype(np.intp)
    return rows if among is None else among[rows]


def _still_listed(order: Ints, old: Table, table: Table) -> Ints:
    """An edit moves no row, lest the next key go to another. Rows that it brought come last."""
    before = old.ids()
    ids = before[order]
    kept = positions_of(table, ids[ids >= -len(table.edits.added_rows)])
    return np.append(kept[kept >= 0], np.flatnonzero(~np.isin(table.ids(), before)))


class DataTab(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, controller = shell, shell.controller
        self._asked: dict[str, tuple[object, Job]] = {}  # the latest work of each kind
        self._shown: object = None
        self._order: Ints | None = None
        self._sizes_itself, self._is_mine = True, False
        self._columns = Columns(Table(pl.DataFrame(), ""))
        self.columns, self.rows, self.importer = ColumnTable(shell), RowTable(shell), ImportPanel()
        self.rows.selectionModel().selectionChanged.connect(self._select)
        self.rows.horizontalHeader().sortIndicatorChanged.connect(self._sort)
        self.columns.chosen.connect(self._plot_column)
        self.importer.options_changed.connect(shell.sources.reread)
        self.only_selected, self.importing = Switch("Only selected rows"), Switch("Import settings")
        self.only_selected.picked.connect(self._sort)
        self.importing.picked.connect(self._update)
        self.up, self.across = Choice(plain=True), Choice(plain=True)
        self._pair: dict[Choice, str] = {}  # what the user chose
        for choice, name in ((self.up, "Column up"), (self.across, "Column across")):
            choice.setAccessibleName(name)
            choice.picked.connect(partial(self._plot_on, choice))
        self.card = PlotCard(shell, "", self.up, label("against", "quiet"), self.across)
        self.card.title.hide()
        self.card.header.addStretch()
        self._lay_out()
        self.only_selected.setVisible(bool(len(shell.focus.rows)))
        controller.work_changed.connect(self._start_afresh)
        controller.document_changed.connect(self._update)
        controller.results_changed.connect(self.rows.viewport().update)
        controller.status_changed.connect(self._restore_import)
        shell.focus.rows_changed.connect(self._follow_selection)

    def _lay_out(self) -> None:
        self._summary = ShortLabel(role="quiet")
        self._upper, below = QStackedWidget(), QSplitter(childrenCollapsible=False, handleWidth=8)
        self._upper.addWidget(self.columns)
        self._upper.addWidget(holding(column(self.importer, margin=8), "card"))
        below.addWidget(self.rows)
        below.addWidget(self.card)
        below.setSizes([400, 340])
        self._splitter = QSplitter(
            Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=8
        )
        self._splitter.addWidget(self._upper)
        self._splitter.addWidget(below)
        self._upper.setMinimumHeight(60)
        self._splitter.splitterMoved.connect(lambda *_: setattr(self, "_sizes_itself", False))
        top = row(self._summary, self.only_selected, self.importing, spacing=14)
        self.setLayout(column(top, self._splitter))

    def paste(self) -> bool:
        return self.rows.paste()

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        self._update()

    def _ask(
        self, what: str, key: object, work: Callable[[], Any], then: Callable[[Any], None]
    ) -> None:
        """On a worker, unless that very work was the last of its kind."""

        def after_a_pause() -> object:
            time.sleep(_PAUSE if self._columns.count > _MANY_ROWS else 0)
            checkpoint()
            return work()

        earlier, job = self._asked.get(what, (None, None))
        if job is None or key != earlier or job.cancelled:
            self._shell.controller.drop(job)
            self._asked[what] = key, self._shell.controller.run(what, after_a_pause, then)

    def _start_afresh(self) -> None:
        self._pair = {}
        self._unsort()
        self.rows.reset()
        self.rows.scrollToTop()
        self.columns.show_summaries([])
        self._asked.pop("Looking at the columns", None)

    def _unsort(self) -> None:
        self._order = None
        self.only_selected.show_value(False)
        with QSignalBlocker(header := self.rows.horizontalHeader()):
            header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)

    def _update(self) -> None:
        controller = self._shell.controller
        if controller.document is None:
            return
        table, choices, spec = controller.document.table, controller.choices, controller.spec
        if not self.isVisible():
            if table is not self.rows.table and self.only_selected.isChecked():
                self._unsort()  # rows that are selected from now on are not of the listed table
            return
        if choices and choices.columns.table is table:
            self._columns = choices.columns
        elif self._columns.table is not table:
            self._columns = Columns(table)
        columns = self._columns
        self.importing.setVisible(table.reading is not None)
        self._upper.setCurrentIndex(self.importing.isChecked() and table.reading is not None)
        self._show_rows(table)
        self.columns.show_roles(columns.kinds)
        rows_used = replace(spec.data, features=None, labels=(), logged=(), sd=None, weights=None)
        self._ask(
            "Looking at the columns",
            (columns, rows_used),
            partial(overview, columns, spec),
            self._show_overview,
        )
        self._plot()
        self._make_room()

    def _show_overview(self, summaries: list[ColumnSummary]) -> None:
        self.columns.show_summaries(summaries)
        self._make_room()
        self._plot()

    def _make_room(self) -> None:
        """The columns take what they need, up to nearly half, until the user moves the divide."""
        if self._sizes_itself:
            wanted = self.height() if self._upper.currentIndex() else self.columns.wanted_height()
            upper = min(wanted, round(0.47 * self.height()))
            self._splitter.setSizes([upper, self._splitter.height() - 8 - upper])

    def _show_rows(self, table: Table) -> None:
        old, frame = self.rows.table, self._columns.frame
        if old and old is not table and self._order is not None:
            if old.source is table.source:
                self._order = _still_listed(self._order, old, table)
            else:
                self._unsort()
        if (shown := (self._columns, id(self._order))) == self._shown:
            return
        self._shown = shown
        self.rows.show_table(table, frame.get_columns(), self._order)
        size = f"{counted(frame.height, 'row')}, {counted(frame.width, 'column')}."
        self._summary.setText(
            f"{size} Type or paste in a cell; right-click for more. Grey rows are not fitted."
        )
        if table.reading and not (old and old.source is table.source):
            self.importer.show_table(table.source)

    def _sort(self) -> None:
        header, columns = self.rows.horizontalHeader(), self._columns
        among = self._shell.focus.rows if self.only_selected.isChecked() else None

        def show(order: Ints | None) -> None:
            if columns.table is self._columns.table:
                self._order = order
                self._show_rows(columns.table)

        if 0 <= (place := header.sortIndicatorSection()) < columns.frame.width:
            is_falling = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
            work = partial(_sorted_rows, columns.frame.to_series(place), is_falling, among)
            self._ask("Sorting", work, work, show)
        else:
            self._shell.controller.drop(self._asked.pop("Sorting", (None, None))[1])
            show(among)

    def _plot_column(self, name: str) -> None:
        if name != self.up.value:
            self._plot_on(self.across, name)

    def _plot_on(self, choice: Choice, name: str) -> None:
        self._pair[choice] = name
        self._plot()

    def _plot(self) -> None:
        """By default, the target against the feature that explains most of it."""
        columns, spec = self._columns, self._shell.controller.spec
        names, features = list(columns.kinds), set(spec.data.features or ())
        shares = {own.name: own.explains for own in self.columns.model.rows if own.explains >= 0}
        ranked = sorted(names, key=lambda name: (name not in features, -shares.get(name, 0)))
        for choice, usual in ((self.up, [spec.data.target, names[-1]]), (self.across, ranked)):
            choice.offer_names(names)
            choice.show_value(
                next(n for n in (self._pair.get(choice), *usual) if n in columns.kinds)
            )
        pair = self.across.value, self.up.value
        self._ask(
            "Plotting",
            (columns, spec.data, pair),
            partial(pair_figure, columns, spec, *pair),
            self.card.present,
        )

    def _restore_import(self) -> None:
        """After a reading has failed, the controls go back to the one that stands."""
        controller = self._shell.controller
        if controller.notice and controller.document and self.importer.isVisible():
            self.importer.show_table(controller.document.table.source)

    def _select(self) -> None:
        if self.rows.selectionModel().hasSelection():
            self._is_mine = self.rows.is_selecting = True
            self._shell.focus.select(self.rows.selected_positions(), of=self.rows.table)
            self._is_mine = False

    def _follow_selection(self) -> None:
        rows, document = self._shell.focus.rows, self._shell.controller.document
        self.rows.viewport().update()
        self.only_selected.setVisible(bool(len(rows)) or self.only_selected.isChecked())
        if self._is_mine or (document and document.table is not self.rows.table and not len(rows)):
            return
        self.rows.is_selecting = False
        self.rows.clearSelection()
        if self.only_selected.isChecked():
            self.only_selected.show_value(bool(len(rows)))
            self._sort()
        elif len(rows):
            first = rows[0] if self._order is None else np.isin(self._order, rows).argmax()
            self.rows.scrollTo(
                self.rows.frame_model.index(int(first), max(0, self.rows.columnAt(0)))
            )
