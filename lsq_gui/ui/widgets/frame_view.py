"""A table view of a Polars frame that fetches only the cells on screen."""

import datetime
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from PySide6.QtCore import QAbstractTableModel, QObject, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from lsq_gui.core.arrays import Ints
from lsq_gui.export.tables import as_cells
from lsq_gui.messages import shortened
from lsq_gui.ui.theme import Theme
from lsq_gui.ui.widgets.basics import guarded, tip
from lsq_gui.ui.widgets.tables import LEFT, RIGHT, ROOT, ROW_HEIGHT, Index, Role

_MAX_SIZED_COLUMNS = 100


def _text(value: object) -> str:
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

    def position(self, row: int) -> int:
        return row if self.positions is None else int(self.positions[row])

    def rowCount(self, parent: Index = ROOT) -> int:
        return self.height

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.columns)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role != Role.DisplayRole:
            return None
        return _text(self.columns[index.column()][self.position(index.row())])

    def alignment(self, column: int) -> Qt.AlignmentFlag:
        return RIGHT if self.columns[column].dtype.is_numeric() else LEFT

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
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


class _Cell(QStyledItemDelegate):
    """One call a cell, where Qt's own delegate asks the model seven times."""

    def __init__(self, view: "FrameView") -> None:
        super().__init__(view)
        self._view = view

    @guarded
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, model, colours = self._view, self._view.frame_model, self._view.theme.colours
        state, area = view.state_of(model.position(index.row())), option.rect
        if state.get("selected") or option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, colours.of("second", 0.22) if state else colours.of("tint"))
        painter.setPen(
            colours.of(
                "danger" if state.get("excluded") else "disabled" if state.get("unused") else "ink"
            )
        )
        area = area.adjusted(6, 0, -6, 0)
        text = option.fontMetrics.elidedText(
            model.data(index), Qt.TextElideMode.ElideRight, area.width()
        )
        painter.drawText(area, model.alignment(index.column()), text)


class FrameView(QTableView):
    def __init__(self, theme: Theme) -> None:
        super().__init__(wordWrap=False)
        self.setTabKeyNavigation(False)
        self.theme, self.frame_model = theme, FrameModel(self)
        self.state_of: Callable[[int], dict[str, bool]] = lambda _: {}
        self.setModel(self.frame_model)
        self.setItemDelegate(_Cell(self))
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
        model.beginResetModel()
        model.columns, model.positions = columns, positions
        model.height = (
            len(positions) if positions is not None else len(columns[0]) if columns else 0
        )
        model.endResetModel()
        self.verticalHeader().setFixedWidth(
            advance("8" * len(str(len(columns[0]) if columns else 0))) + 20
        )
        for place, series in enumerate(columns[:_MAX_SIZED_COLUMNS]):
            texts = [series.name, *map(_text, series.head(20).to_list())]
            self.setColumnWidth(place, min(max(*map(advance, texts), 36) + 22, 280))

    def selected_positions(self) -> Ints:
        selection, listed = self.selectionModel().selection(), self.frame_model.positions
        parts = [selection.at(k) for k in range(selection.count())]
        spans = [np.arange(part.top(), part.bottom() + 1) for part in parts]
        rows = np.sort(np.concatenate([np.empty(0, np.intp), *spans]))
        return rows if listed is None else listed[rows]

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.matches(QKeySequence.StandardKey.Copy):
            super().keyPressEvent(event)
            return
        if len(rows := self.selected_positions()):
            chosen = pl.DataFrame([series.gather(rows) for series in self.frame_model.columns])
            QGuiApplication.clipboard().setText(as_cells(chosen))
