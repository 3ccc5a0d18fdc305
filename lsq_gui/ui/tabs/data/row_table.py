"""The rows of the table, to sort, select and edit as in a spreadsheet."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import polars as pl
from PySide6.QtCore import QEvent, QPoint, QRect, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QAbstractItemView,
    QLineEdit,
    QMenu,
    QStyle,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from lsq_gui.analysis import editing
from lsq_gui.core.arrays import Ints, holds
from lsq_gui.data import Table
from lsq_gui.data.cells.columns import as_text
from lsq_gui.data.cells.spellings import is_value
from lsq_gui.data.editing import changes
from lsq_gui.data.editing.applying import typed_cells
from lsq_gui.data.editing.pasting import MAX_PASTED_CELLS, cells_in, pasted
from lsq_gui.data.table import Edits
from lsq_gui.messages import InputError, counted
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.tabs.data.sort_header import SortHeader
from lsq_gui.ui.widgets.basics import add_action, guarded
from lsq_gui.ui.widgets.entries import TextField
from lsq_gui.ui.widgets.frame_view import FrameCell, FrameModel, FrameView
from lsq_gui.ui.widgets.tables import Index, Role

_MIN_ROWS = 30  # so that a short table looks like a sheet
_COMPUTED = "A computed column is changed where it is defined, under Rows and columns."


class _Model(FrameModel):
    def __init__(self, view: RowTable) -> None:
        super().__init__(view)
        self._view = view

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        """A typed cell that could not be read shows what was typed."""
        if role not in (Role.DisplayRole, Role.EditRole) or not self.holds(index):
            return None
        series, position = self.columns[index.column()], self.position(index.row())
        if (value := series[position]) is None:
            return self._view.typed.get(series.name, {}).get(position, "")
        if role == Role.EditRole and isinstance(value, float | str):
            return value if isinstance(value, str) else as_text(series.slice(position, 1))[0]
        return super().data(index)

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        if value != (self.data(index, Role.EditRole) or ""):
            self._view.put([[value]], index)
        return True


class _Cell(FrameCell):
    view: RowTable

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        editor = QLineEdit(parent)
        editor.setObjectName("cell")
        return editor

    @guarded
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(self.view.theme.colours.of("accent"))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(option.rect.adjusted(0, 0, -1, -1))

    def mark(self, painter: QPainter, area: QRect, index: Index) -> str:
        view, model, colours = self.view, self.view.frame_model, self.view.theme.colours
        series, position = model.columns[index.column()], model.position(index.row())
        if holds(view.shell.focus.rows, position) and not view.is_selecting:
            painter.fillRect(area, colours.of("second", 0.22))
        is_typed = position in view.typed.get(series.name, ())
        if is_typed and view.table and view.table.source.frame.height:
            corner = [area.topLeft() + QPoint(*at) for at in ((0, 0), (7, 0), (0, 7))]
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colours.of("second"))
            painter.drawPolygon(corner)
        fit = view.shell.controller.shown
        if is_typed and series[position] is None:
            return "danger"
        if (
            not fit
            or fit.table is not view.table
            or holds(fit.dataset.training.positions, position)
        ):
            return "ink"
        return "danger" if holds(fit.dataset.excluded.positions, position) else "disabled"


class RowTable(FrameView):
    def __init__(self, shell: Shell) -> None:
        self.shell = shell
        self.table: Table | None = None
        self.typed: dict[str, dict[int, str]] = {}
        self.is_selecting = False  # whether the shared selection is this view's own
        self._first_column: int | None = None  # of a run of Tabs, which Enter goes back to
        super().__init__(shell.theme, _Model)
        self.setAccessibleName("Rows")
        self.setItemDelegate(_Cell(self))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectItems)
        triggers = QTableView.EditTrigger
        self.setEditTriggers(
            triggers.DoubleClicked | triggers.AnyKeyPressed | triggers.EditKeyPressed
        )
        self.setHorizontalHeader(header := SortHeader(shell.theme))
        header.sectionPressed.disconnect()  # which would select a million cells
        header.sectionDoubleClicked.connect(self.rename)
        self.name_entry, self._renamed = TextField(), ""
        self.name_entry.setParent(header)
        self.name_entry.setObjectName("cell")
        self.name_entry.setAccessibleName("Column name")
        self.name_entry.hide()
        self.name_entry.picked.connect(self._set_name)
        self.name_entry.editingFinished.connect(self._end_renaming)
        self.menu = QMenu(self)
        for part in (self, header, self.verticalHeader()):
            part.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            part.customContextMenuRequested.connect(partial(self._show_menu, part))

    def shape_for(self, rows: int, columns: int) -> tuple[int, int]:
        return max(rows + 1, _MIN_ROWS), columns + 1

    def show_table(self, table: Table, columns: list[pl.Series], positions: Ints | None) -> None:
        if table is not self.table:
            self.table, self.typed = table, typed_cells(table)
        self.frame_model.row_number = table.row_number
        self.show_columns(columns, positions)

    def start_typing(self) -> None:
        self.setFocus()
        self.setCurrentIndex(self.frame_model.index(0, 0))

    def _edit(self, change: Callable[[Table], Edits]) -> None:
        """Unless other data have opened, and hidden this view, since the gesture began."""
        if (shown := self.shell.controller.document) and shown.table is self.table:
            self.shell.sources.edit(lambda own: editing.with_edits(own, change(own.table)))

    def _computed(self) -> list[str]:
        return [name for name, _ in self.shell.controller.spec.data.computed]

    def _own_column(self, place: int) -> int | None:
        """Its place in the table, whose width stands for a new column; None if it is computed."""
        assert self.table is not None
        if self.table.frame.width <= place < len(self.frame_model.columns):
            self.shell.controller.refuse(_COMPUTED)
            return None
        return min(place, self.table.frame.width)

    def put(self, block: list[list[str]], at: Index) -> None:
        """Write cells from here, down the rows as they are listed."""
        model = self.frame_model
        if self.table is None or (left := self._own_column(at.column())) is None:
            return
        listed = range(at.row(), at.row() + len(block))
        spare = self.table.frame.height - model.height
        rows = [model.position(row) if row < model.height else row + spare for row in listed]
        self._edit(lambda table: pasted(table, block, rows, left, self._computed()))

    def fill(self, text: str) -> None:
        """Write one text into every selected cell."""
        names = [
            series.name for series in self.selected_columns() if series.name not in self._computed()
        ]
        if len(names) * len(self.selected_positions()) > MAX_PASTED_CELLS:
            self.shell.controller.refuse(
                f"At most {MAX_PASTED_CELLS:,} cells can be changed at once."
            )
            return
        model = self.frame_model
        cells = (
            (model.columns[index.column()].name, model.position(index.row()))
            for index in filter(model.holds, self.selectedIndexes())
        )
        typed = {cell: text for cell in cells if cell[0] in names}
        self._edit(lambda table: changes.with_cells(table, typed))

    def paste(self) -> bool:
        """Whether the cells were taken here. An empty table gives way to a whole pasted one."""
        text, at = QGuiApplication.clipboard().text(), self.currentIndex()
        if not (self.hasFocus() and at.isValid() and self.table and text):
            return False
        if (
            not self.table.frame.height
            and len(text.split()) > 1
            and not all(map(is_value, text[:500].splitlines()[0].split("\t")))
        ):
            return False
        try:
            block = cells_in(text)
        except InputError as error:
            self.shell.controller.refuse(str(error))
            return True
        selection = self.selectionModel().selection()
        if (
            block == [block[0][:1]]
            and len(self.selected_positions()) * len(self.selected_columns()) > 1
        ):
            self.fill(block[0][0])
        else:
            self.put(block, selection.at(0).topLeft() if selection.count() else at)
        return True

    def rename(self, place: int) -> None:
        if self.table is None or not 0 <= place < len(self.frame_model.columns):
            return
        if self._own_column(place) is not None:
            header, self._renamed = self.horizontalHeader(), self.table.frame.columns[place]
            self.scrollTo(self.frame_model.index(max(self.rowAt(0), 0), place))
            left, width = header.sectionViewportPosition(place), header.sectionSize(place)
            self.name_entry.setGeometry(left, 0, max(width, 110), header.height())
            self.name_entry.show_value(self._renamed)
            self.name_entry.show()
            self.name_entry.setFocus()
            self.name_entry.selectAll()

    def _set_name(self, name: str) -> None:
        self.shell.sources.edit(partial(editing.with_name, old=self._renamed, new=name))

    def _end_renaming(self) -> None:
        if self.name_entry.hasFocus():
            self.setFocus()
        self.name_entry.hide()

    def _show_menu(self, part: QAbstractItemView, point: QPoint) -> None:
        model, current, table = self.frame_model, self.currentIndex(), self.table
        row = max(current.row(), 0) if part is self.horizontalHeader() else self.rowAt(point.y())
        place = (
            max(current.column(), 0) if part is self.verticalHeader() else self.columnAt(point.x())
        )
        if table is None or min(row, place) < 0:
            return
        if not self.selectionModel().isSelected(model.index(row, place)):
            self.setCurrentIndex(model.index(row, place))
        rows = self.selected_positions().tolist()
        names = [series.name for series in self.selected_columns() if series.name in table.frame]
        position = model.position(row) if row < model.height else table.frame.height
        own, taken = min(place, table.frame.width), self._computed()
        entries: list[tuple[str, Callable[[Table], Edits], object]] = [
            ("Insert a row above", lambda t: changes.with_rows(t, position), True),
            (f"Delete {counted(len(rows), 'row')}", lambda t: changes.without_rows(t, rows), rows),
            (
                "Insert a column to the left",
                lambda t: changes.with_columns(t, own, [""], taken),
                True,
            ),
            (
                f"Delete {counted(len(names), 'column')}",
                lambda t: changes.without_columns(t, names),
                names,
            ),
        ]
        self.menu.clear()
        for title, change, applies in entries:
            if applies:
                add_action(self.menu, title, partial(self._edit, change))
        if names:
            add_action(self.menu, "Rename the column", partial(self.rename, place))
        if len(names) > 1:
            add_action(
                self.menu,
                "Stack them as replicates",
                partial(self.shell.sources.stack, tuple(names)),
            )
        self.menu.popup(part.viewport().mapToGlobal(point))

    def event(self, event: QEvent) -> bool:
        """Delete empties cells. On whole rows it is left to the window, which excludes them."""
        is_offer = event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent)
        if is_offer and self._empties(cast(QKeyEvent, event)):
            event.accept()
        return super().event(event)

    def _empties(self, event: QKeyEvent) -> bool:
        is_key = event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)
        return is_key and not self.selectionModel().isRowSelected(self.currentIndex().row())

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._empties(event):
            self.fill("")
        elif event.matches(QKeySequence.StandardKey.Cut):
            self.copy()
            self.fill("")
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._first_column = self._first_column if event.text() else None
            super().keyPressEvent(event)
        elif self.state() != QTableView.State.EditingState:
            self._move(down=True)

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._first_column = None
        super().mousePressEvent(event)

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        hints = QAbstractItemDelegate.EndEditHint
        is_move = hint in (hints.SubmitModelCache, hints.EditNextItem)
        super().closeEditor(editor, hints.NoHint if is_move else hint)
        if is_move:
            self._move(down=hint == hints.SubmitModelCache)

    def _move(self, down: bool) -> None:
        row, place = self.currentIndex().row(), self.currentIndex().column()
        first = place if self._first_column is None else self._first_column
        to = self.frame_model.index(*((row + 1, first) if down else (row, place + 1)))
        self._first_column = None if down else first
        if to.isValid():
            self.setCurrentIndex(to)
