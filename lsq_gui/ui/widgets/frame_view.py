"""A table view of a Polars frame that fetches only the cells on screen."""

import datetime
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from PySide6.QtCore import QAbstractTableModel, QObject, QRect, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from lsq_gui.core.arrays import Ints
from lsq_gui.export.tables import as_cells
from lsq_gui.messages import shortened
from lsq_gui.ui.theme import Theme
from lsq_gui.ui.widgets.basics import guarded, tip
from lsq_gui.ui.widgets.tables import LEFT, RIGHT, ROOT, ROW_HEIGHT, Index, Role

_MAX_SIZED_COLUMNS = 100


def cell_text(value: object) -> str:
    if isinstance(value, float):
        return "" if value != value else f"{value:.8g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else shortened(str(value), 300)


class FrameModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.columns: list[pl.Series] = []
        self.positions: Ints | None = None  # the rows that are listed, if not all
        self.row_number: Callable[[int], int] = lambda position: position + 1
        self.height = 0
        self.shape = 0, 0  # of the view, which may have spare cells to type in

    def position(self, row: int) -> int:
        return row if self.positions is None else int(self.positions[row])

    def rowCount(self, parent: Index = ROOT) -> int:
        return self.shape[0]

    def columnCount(self, parent: Index = ROOT) -> int:
        return self.shape[1]

    def holds(self, index: Index) -> bool:
        return 0 <= index.row() < self.height and index.column() < len(self.columns)

    def reshape(self, rows: int, columns: int) -> None:
        """Without a reset, which would lose the current cell and what is being typed in it."""
        for side, wanted in enumerate((rows, columns)):
            if (had := self.shape[side]) != wanted:
                change = ("Insert" if wanted > had else "Remove") + ("Rows", "Columns")[side]
                getattr(self, f"begin{change}")(ROOT, min(had, wanted), max(had, wanted) - 1)
                self.shape = (rows, self.shape[1]) if side == 0 else (rows, columns)
                getattr(self, f"end{change}")()

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role != Role.DisplayRole or not self.holds(index):
            return None
        return cell_text(self.columns[index.column()][self.position(index.row())])

    def alignment(self, column: int) -> Qt.AlignmentFlag:
        return RIGHT if self.columns[column].dtype.is_numeric() else LEFT

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        is_upright = orientation == Qt.Orientation.Vertical
        if section >= (self.height if is_upright else len(self.columns)):
            return "" if role == Role.DisplayRole else None
        if is_upright:
            if role == Role.TextAlignmentRole:
                return RIGHT
            return (
                str(self.row_number(self.position(section))) if role == Role.DisplayRole else None
            )
        if role == Role.TextAlignmentRole:
            return self.alignment(section)
        if role == Role.ToolTipRole:
            return tip(self.columns[section].name)
        return shortened(self.columns[section].name) if role == Role.DisplayRole else None


class FrameCell(QStyledItemDelegate):
    """One call a cell, where Qt's own delegate asks the model seven times."""

    def __init__(self, view: FrameView) -> None:
        super().__init__(view)
        self.view = view

    @guarded
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model, colours, area = self.view.frame_model, self.view.theme.colours, option.rect
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, colours.of("tint"))
        if model.holds(index):
            painter.setPen(colours.of(self.mark(painter, area, index)))
            area = area.adjusted(6, 0, -6, 0)
            text = option.fontMetrics.elidedText(
                model.data(index), Qt.TextElideMode.ElideRight, area.width()
            )
            painter.drawText(area, model.alignment(index.column()), text)

    def mark(self, painter: QPainter, area: QRect, index: Index) -> str:
        """Paints what lies under a cell's text, and gives the text's colour."""
        return "ink"


class FrameView(QTableView):
    def __init__(self, theme: Theme, model: Callable[[Any], FrameModel] = FrameModel) -> None:
        super().__init__(wordWrap=False)
        self.setTabKeyNavigation(False)
        self.theme, self.frame_model = theme, model(self)
        self.setModel(self.frame_model)
        self.setItemDelegate(FrameCell(self))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setCornerButtonEnabled(False)
        for header in (self.verticalHeader(), self.horizontalHeader()):
            header.setHighlightSections(False)
        self.horizontalHeader().setSectionsClickable(False)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.verticalHeader().setMinimumSectionSize(ROW_HEIGHT)
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)

    def show_columns(self, columns: list[pl.Series], positions: Ints | None = None) -> None:
        model, advance = self.frame_model, self.fontMetrics().horizontalAdvance
        names = [
            [series.name for series in own[:_MAX_SIZED_COLUMNS]] for own in (model.columns, columns)
        ]
        model.columns, model.positions = columns, positions
        count = len(columns[0]) if columns else 0
        model.height = count if positions is None else len(positions)
        model.reshape(*self.shape_for(model.height, len(columns)))
        self.verticalHeader().setFixedWidth(advance("8" * len(str(max(count, 10)))) + 20)
        for place, series in enumerate(columns[:_MAX_SIZED_COLUMNS]):
            texts = [series.name, *map(cell_text, series.head(20).to_list())]
            width = min(max(*map(advance, texts), 32) + 26, 280)
            self.setColumnWidth(
                place, max(width, self.columnWidth(place)) if names[0] == names[1] else width
            )
        for part in (self, self.verticalHeader(), self.horizontalHeader()):
            part.viewport().update()

    def shape_for(self, rows: int, columns: int) -> tuple[int, int]:
        return rows, columns

    def selected_positions(self) -> Ints:
        selection, listed = self.selectionModel().selection(), self.frame_model.positions
        parts = [selection.at(k) for k in range(selection.count())]
        spans = [np.arange(part.top(), part.bottom() + 1) for part in parts]
        rows = np.concatenate([np.empty(0, np.intp), *spans])
        rows = np.unique(rows) if len(spans) > 1 else rows
        rows = rows[rows < self.frame_model.height]
        return rows if listed is None else listed[rows]

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.matches(QKeySequence.StandardKey.Copy):
            super().keyPressEvent(event)
            return
        self.copy()

    def selected_columns(self) -> list[pl.Series]:
        selection = self.selectionModel().selection()
        parts = [selection.at(k) for k in range(selection.count())]
        places = {place for part in parts for place in range(part.left(), part.right() + 1)}
        return [series for place, series in enumerate(self.frame_model.columns) if place in places]

    def copy(self) -> None:
        """Whole rows or columns come with their names."""
        if len(rows := self.selected_positions()) and (columns := self.selected_columns()):
            chosen = pl.DataFrame([series.gather(rows) for series in columns])
            current = self.currentIndex()
            selection = self.selectionModel()
            is_whole = selection.isRowSelected(current.row()) or selection.isColumnSelected(
                current.column()
            )
            QGuiApplication.clipboard().setText(as_cells(chosen, has_names=is_whole))
