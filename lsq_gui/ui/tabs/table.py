"""The data, with the rows that are selected, excluded or left out; and how the file was read."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from lsq_gui.core.arrays import holds
from lsq_gui.messages import Message, counted
from lsq_gui.ui.panels.import_panel import ImportPanel
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import ShortLabel, column, holding, row
from lsq_gui.ui.widgets.frame_view import FrameView
from lsq_gui.ui.widgets.inputs import Switch


class TableTab(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, controller = shell, shell.controller
        self._shown: object = None
        self._is_selecting = False
        self.view, self.importer = FrameView(shell.theme), ImportPanel()
        self.view.setAccessibleName("Data")
        self.view.state_of = self._state_of
        self.view.selectionModel().selectionChanged.connect(self._select)
        self.view.horizontalHeader().sectionDoubleClicked.connect(self.rename)
        self.importer.options_changed.connect(shell.sources.reread)
        self._import_card = holding(column(self.importer, margin=8), "card")
        self._import_card.hide()
        self.only_selected, self.importing = Switch("Only selected rows"), Switch("Import settings")
        self.only_selected.picked.connect(self._update)
        self.importing.picked.connect(self._update)
        self._summary = ShortLabel(role="quiet")
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=8)
        splitter.addWidget(self._import_card)
        splitter.addWidget(self.view)
        splitter.setSizes([300, 300])
        self.setLayout(
            column(row(self._summary, self.only_selected, self.importing, spacing=14), splitter)
        )
        controller.document_changed.connect(self._update)
        controller.results_changed.connect(self.view.viewport().update)
        controller.status_changed.connect(self._restore_import)
        shell.focus.rows_changed.connect(self._follow_selection)

    def showEvent(self, event: QShowEvent) -> None:
        self._update()

    def rename(self, place: int) -> None:
        document = self._shell.controller.document
        if document and place >= document.table.frame.width:
            text = "A computed column is named where it is defined, under Rows and columns."
            self._shell.controller.report(Message("computed", text))
        elif document and document.table.reading and place >= 0:
            self.importing.setChecked(True)
            self.importer.start_renaming(place)

    def _update(self) -> None:
        controller, rows = self._shell.controller, self._shell.focus.rows
        if not self.isVisible() or controller.document is None:
            return
        table, choices = controller.document.table, controller.choices
        frame = choices.columns.frame if choices and choices.columns.table is table else table.frame
        self.importing.setVisible(table.reading is not None)
        self._import_card.setVisible(self.importing.isChecked() and table.reading is not None)
        self.only_selected.setVisible(bool(len(rows)))
        if not len(rows):
            self.only_selected.show_value(False)
        positions = rows if self.only_selected.isChecked() else None
        if (shown := (id(frame), id(positions), table)) != self._shown:
            self._shown, self._frame = shown, frame
            self.view.frame_model.row_number = table.row_number
            self.view.show_columns(frame.get_columns(), positions)
            self._summary.setText(
                f"{counted(frame.height, 'row')}, {counted(frame.width, 'column')}. "
                "Grey rows are not fitted."
                + " Double-click a name to change it."
                * bool(table.reading)
            )
            if table.reading:
                self.importer.show_table(table)

    def _restore_import(self) -> None:
        """After a reading has failed, the controls go back to the one that stands."""
        controller = self._shell.controller
        if controller.notice and controller.document and self._import_card.isVisible():
            self.importer.show_table(controller.document.table)

    def _state_of(self, position: int) -> dict[str, bool]:
        controller = self._shell.controller
        state = {"selected": bool(holds(self._shell.focus.rows, position))}
        if (
            (fit := controller.shown)
            and controller.document
            and fit.table is controller.document.table
        ):
            state["excluded"] = bool(holds(fit.dataset.excluded.positions, position))
            state["unused"] = not bool(holds(fit.dataset.training.positions, position))
        return state

    def _select(self) -> None:
        if len(rows := self.view.selected_positions()):
            self._is_selecting = True
            self._shell.focus.select(rows)
            self._is_selecting = False

    def _follow_selection(self) -> None:
        self.view.viewport().update()
        rows = self._shell.focus.rows
        if self._is_selecting:
            self.only_selected.setVisible(True)
            return
        self.view.clearSelection()
        self._update()
        if len(rows) and not self.only_selected.isChecked():
            self.view.scrollTo(
                self.view.frame_model.index(int(rows[0]), max(0, self.view.columnAt(0)))
            )
