"""The columns of the table, each with its role, its shape and what it explains."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeySequence, QPainter, QResizeEvent, QShortcut
from PySide6.QtWidgets import QHeaderView, QMenu, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from lsq_gui.analysis.spec.roles import MEANINGS, ROLES, roles_for, roles_of, with_log, with_role
from lsq_gui.messages import shortened
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.tabs.data.sort_header import SortHeader
from lsq_gui.ui.widgets.basics import add_action, column, guarded, tip
from lsq_gui.ui.widgets.tables import LEFT, ROOT, ROW_HEIGHT, Index, Role, plain_table
from lsq_gui.views.data.overview import MAX_ROWS, ColumnSummary

_NAME, _ROLE, _LOG, _SHAPE, _RANGE, _GAPS, _EXPLAINS = range(7)
_NARROWEST_NAME = 90
# Title, width and help. A width of 0 takes a share of what is left.
_PARTS = (
    ("Column", 0, "Click one to plot it."),
    ("Role", 112, "Click a role to change it."),
    ("Log", 42, "Fit its logarithm. Plots and predictions keep its own units."),
    ("Shape", 92, "A histogram, or the counts of the commonest levels. Sorts by skew."),
    ("Range", 0, "Sorts by its width, or by the number of levels."),
    ("Gaps", 64, "Rows with no value."),
    (
        "Explains",
        116,
        "The share of the target's variance that this column explains alone, straight or curved, "
        f"less what chance would. From at most {MAX_ROWS:,} rows.",
    ),
)


class _Model(QAbstractTableModel):
    def __init__(self, table: ColumnTable) -> None:
        super().__init__(table)
        self._table = table
        self.rows: list[ColumnSummary] = []

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(_PARTS)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        own, part, table = self.rows[index.row()], index.column(), self._table
        if role == Role.CheckStateRole and part == _LOG:
            is_logged = table.is_logged(own.name)
            return {True: Qt.CheckState.Checked, False: Qt.CheckState.Unchecked, None: None}[
                is_logged
            ]
        if role == Role.ToolTipRole:
            return tip(
                table.about(own.name) if part == _ROLE else self.data(index) or _PARTS[part][2]
            )
        if role != Role.DisplayRole:
            return None
        is_target = table.roles.get(own.name) == "target"
        share = "" if is_target or math.isnan(own.explains) else f"{own.explains:.0%}"
        return {
            _NAME: shortened(own.name),
            _ROLE: ROLES[table.roles.get(own.name, "unused")],
            _RANGE: shortened(own.range),
            _GAPS: f"{own.gaps:,}" if own.gaps else "",
            _EXPLAINS: f"{share}, curved" if share and own.is_curved else share,
        }.get(part)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        title, _, help_text = _PARTS[section % len(_PARTS)]
        return {
            Role.DisplayRole: title,
            Role.ToolTipRole: tip(help_text),
            Role.TextAlignmentRole: LEFT,
        }.get(Role(role))


class _Cell(QStyledItemDelegate):
    def __init__(self, table: ColumnTable) -> None:
        super().__init__(table)
        self._table = table

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if index.column() == _NAME:  # so that two long names still differ
            option.textElideMode = Qt.TextElideMode.ElideMiddle

    @guarded
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        table, part, area = self._table, index.column(), QRectF(option.rect).adjusted(5, 3, -5, -3)
        own, theme = table.model.rows[index.row()], table.shell.theme
        super().paint(painter, option, index)
        if part == _ROLE:
            x, y = area.right() - 12, area.center().y()
            painter.setPen(theme.colours.of("muted"))
            painter.drawPolyline([QPointF(x - 3, y - 1), QPointF(x, y + 2), QPointF(x + 3, y - 1)])
        elif part == _EXPLAINS and index.data():
            area.setWidth(area.width() * own.explains)
            painter.fillRect(area.translated(-3, 0), theme.colours.of("accent", 0.2))
        elif part == _SHAPE:
            step = area.width() // max(len(own.bars), 8)
            is_used = table.roles.get(own.name, "unused") not in ("unused", "label")
            for place, bar in enumerate(own.bars.tolist()):
                height = math.ceil(bar * area.height())
                box = QRectF(area.left() + place * step, area.bottom() - height, step - 1, height)
                painter.fillRect(box, theme.colours.of("accent" if is_used else "faint"))


class ColumnTable(QWidget):
    chosen = Signal(str)

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.shell, self.model, self.view = shell, _Model(self), plain_table()
        self.roles: dict[str, str] = {}
        self.menu = QMenu(self, toolTipsVisible=True)
        self._kinds: dict[str, str] = {}
        self._summaries: list[ColumnSummary] = []
        self.view.setAccessibleName("Columns")
        self.view.setModel(self.model)
        self.view.setItemDelegate(_Cell(self))
        self.view.setHorizontalHeader(header := SortHeader(shell.theme))
        for part, (_, width, _) in enumerate(_PARTS):
            modes = QHeaderView.ResizeMode
            header.setSectionResizeMode(part, modes.Stretch if part == _NAME else modes.Fixed)
            header.resizeSection(part, width)
        header.sortIndicatorChanged.connect(self._sort)
        self.view.clicked.connect(self._act)
        self.view.selectionModel().currentRowChanged.connect(self._choose)
        for key in ("Space", "Return"):
            shortcut = QShortcut(
                QKeySequence(key), self.view, context=Qt.ShortcutContext.WidgetShortcut
            )
            shortcut.activated.connect(lambda: self._act(self.view.currentIndex(), by_key=True))
        self.setLayout(column(self.view))

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_width()

    def _share_width(self) -> None:
        """Names and ranges get half each, unless two dates need more."""
        left = self.width() - sum(width for _, width, _ in _PARTS)
        dates = (own.range for own in self._summaries if self._kinds.get(own.name) == "date")
        wanted = max(map(self.view.fontMetrics().horizontalAdvance, dates), default=0) + 14
        self.view.setColumnWidth(_RANGE, max(left // 2, min(wanted, left - _NARROWEST_NAME)))

    def wanted_height(self) -> int:
        return (len(self._summaries) + 1) * ROW_HEIGHT + 8

    def show_roles(self, kinds: Mapping[str, str]) -> None:
        self._kinds, self.roles = dict(kinds), roles_of(self.shell.controller.spec, kinds)
        self.view.viewport().update()

    def show_summaries(self, summaries: list[ColumnSummary]) -> None:
        self._summaries = summaries
        self._share_width()
        self._sort()

    def about(self, name: str) -> str:
        choices, role = self.shell.controller.choices, self.roles.get(name, "unused")
        doubt = choices and role in ("unused", "label") and choices.doubts.get(name)
        return MEANINGS[role] + (f" It {doubt}." if doubt else "")

    def is_logged(self, name: str) -> bool | None:
        """None if it cannot be."""
        data, role = self.shell.controller.spec.data, self.roles.get(name)
        if self._kinds.get(name) != "number" or role not in ("target", "feature"):
            return None
        return data.transform == "log" if role == "target" else name in data.logged

    def _sort(self) -> None:
        """The first click puts the most first, but for names and roles."""
        header, order = self.view.horizontalHeader(), list(ROLES)
        keys: dict[int, Callable[[ColumnSummary], Any]] = {
            _NAME: lambda own: own.name.casefold(),
            _ROLE: lambda own: order.index(self.roles.get(own.name, "unused")),
            _LOG: lambda own: not self.is_logged(own.name),
            _SHAPE: lambda own: own.bars @ range(len(own.bars)) / (own.bars.sum() or 1),
            _RANGE: lambda own: -own.spread,
            _GAPS: lambda own: -own.gaps,
            _EXPLAINS: lambda own: 1 if math.isnan(own.explains) else -own.explains,
        }
        rows = self._summaries
        if key := keys.get(header.sortIndicatorSection()):
            rows = sorted(
                rows, key=key, reverse=header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
            )
        is_same = [own.name for own in rows] == [own.name for own in self.model.rows]
        if not is_same:
            self.model.beginResetModel()
        self.model.rows = rows
        if not is_same:
            self.model.endResetModel()
        self.view.viewport().update()

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid():
            self.chosen.emit(self.model.rows[index.row()].name)

    def _act(self, index: QModelIndex, by_key: bool = False) -> None:
        if not index.isValid() or (name := self.model.rows[index.row()].name) not in self._kinds:
            return
        if index.column() == _LOG:
            if (is_logged := self.is_logged(name)) is not None:
                self.shell.controller.set_spec(
                    with_log(self.shell.controller.spec, name, not is_logged)
                )
        elif index.column() == _ROLE or by_key:
            self._offer_roles(name)
            place = self.view.visualRect(index.siblingAtColumn(_ROLE)).bottomLeft()
            self.menu.popup(self.view.viewport().mapToGlobal(place))

    def _offer_roles(self, name: str) -> None:
        self.menu.clear()
        for role in roles_for(self._kinds[name]):
            action = add_action(self.menu, ROLES[role], partial(self._give, name, role))
            action.setToolTip(MEANINGS[role])
            action.setCheckable(True)
            action.setChecked(role == self.roles[name])

    def _give(self, name: str, role: str) -> None:
        controller = self.shell.controller
        if name not in self.roles:  # a menu may outlast its table
            return
        if role == "target":
            controller.set_target(name)
        elif role != self.roles[name]:
            spec = controller.spec
            if name == spec.data.target:  # the runner-up takes its place
                others = controller.choices.runners_up if controller.choices else []
                if not others:
                    controller.refuse("No other column could be the target.")
                    return
                spec = with_role(spec, others[0], "target", list(self._kinds))
            controller.set_spec(with_role(spec, name, role, list(self._kinds)))
