"""The features ranked by importance, what each does to the target, and the same in words."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStackedWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from lsq_gui.analysis.inference.means import factors
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.messages import shortened
from lsq_gui.ui.plots.card import PlotCard, QueryView, grid_of
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.tabs.means import MeansPage
from lsq_gui.ui.widgets.basics import Growing, button, column, guarded, holding, label, row, tip
from lsq_gui.ui.widgets.inputs import ButtonRow, Choice, Switch
from lsq_gui.ui.widgets.tables import LEFT, RIGHT, ROOT, Index, Role, plain_table
from lsq_gui.views.context import Unavailable
from lsq_gui.views.effects.ranking import PAGE_SIZE, Effects, effects

_MAX_SCANNED_ROWS = 20_000  # for numbers with a few values, between two frames
_PAGES = "Features", "Group means"
_NOTHING = Effects([], {}, [], np.empty(0), [], "", {})
_IMPORTANCE = "How much it typically moves a prediction: the standard deviation of its effect."


class _Ranking(QAbstractTableModel):
    shown = _NOTHING

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.shown.titles)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 2

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        title, text = shortened(self.shown.titles[index.row()]), self.shown.texts[index.row()]
        if role == Role.DisplayRole:
            return text if index.column() else title
        return tip(title) if role == Role.ToolTipRole else None

    def headerData(self, section: int, _: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role == Role.TextAlignmentRole:
            return RIGHT if section else LEFT
        if role == Role.ToolTipRole:
            return tip(_IMPORTANCE)
        return (
            ("Feature", "Importance")[section] if role == Role.DisplayRole and section < 2 else None
        )


class _Cell(QStyledItemDelegate):
    def __init__(self, shell: Shell, ranking: _Ranking) -> None:
        super().__init__(ranking)
        self._theme, self._ranking = shell.theme, ranking

    @guarded
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        """Itself, since Qt's own way asks the model seven times for each cell of each frame."""
        shown, colours, place = self._ranking.shown, self._theme.colours, index.row()
        area, inner = option.rect, option.rect.adjusted(4, 0, -4, 0)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, colours.of("tint"))
        painter.setPen(colours.of("ink"))
        if not index.column():
            title, middle = shortened(shown.titles[place]), Qt.TextElideMode.ElideMiddle
            painter.drawText(
                inner, LEFT, option.fontMetrics.elidedText(title, middle, inner.width())
            )
            return
        length = shown.sizes[place] / (shown.sizes.max() or 1.0) * (area.width() - 6)
        bar = QRectF(area.right() - 2 - length, area.y() + 3, length, area.height() - 6)
        painter.fillRect(bar, colours.of("accent", 0.22))
        painter.drawText(inner, RIGHT, shown.texts[place])


class EffectsPage(QueryView):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, lambda: partial(effects, chosen=self._chosen), self._show)
        self._chosen: str | None = None
        self.sentences = label(wraps=True)
        self.sentences.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.ranking, self.table = _Ranking(self), plain_table()
        self.table.setAccessibleName("Features by importance")
        self.table.setModel(self.ranking)
        self.table.setItemDelegate(_Cell(shell, self.ranking))
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().resizeSection(1, 84)
        self.table.selectionModel().currentRowChanged.connect(self._choose)
        self._side = holding(column(self.table, self._build_choices()))
        self._side.setFixedWidth(236)
        self.cards = [PlotCard(shell, "") for _ in range(PAGE_SIZE)]
        self._grid = grid_of(*self.cards)
        for card in self.cards:
            card.hide()  # until there is a first result
        words = holding(column(self.sentences, margin=10), "card")
        self.setLayout(column(words, Growing(row(self._side, self._grid, spacing=8)), spacing=8))
        shell.controller.work_changed.connect(lambda: setattr(self, "_chosen", None))

    def _build_choices(self) -> Any:
        """What the user can ask of the chosen feature or pair, where the model finds its terms."""
        self.straight, self.kept = Switch("Hold straight"), Switch("Always keep")
        self.straight.picked.connect(partial(self._change, _with_feature, "straight"))
        self.kept.picked.connect(partial(self._change, _with_feature, "keep"))
        self.partner = Choice()
        self.partner.setAccessibleName("Add a pair")
        self.partner.picked.connect(partial(self._change, _with_partner))
        self.remove = button("Remove this pair", partial(self._change, _without))
        self.choices = holding(column(row(self.straight, self.kept), self.partner, self.remove))
        self.choices.hide()
        return self.choices

    def _change(self, change: Callable[..., Spec], *details: object) -> None:
        controller, shown = self.shell.controller, self.ranking.shown
        self._chosen = shown.chosen
        controller.set_spec(change(controller.spec, shown.features[shown.chosen], *details))

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid():
            self._chosen = list(self.ranking.shown.features)[index.row()]
            self.shell.controller.refresh()

    def _show(self, data: Effects | Unavailable) -> None:
        shown = _NOTHING if isinstance(data, Unavailable) else data
        # While λ moves the old sentences stay, greyed out, so that the plots do not jump.
        texts = [data.reason] if isinstance(data, Unavailable) else data.sentences
        self.sentences.setEnabled(texts is not None)
        if texts is not None:
            self.sentences.setText("\n".join(texts))
        is_reset = len(shown.titles) != len(self.ranking.shown.titles)
        with QSignalBlocker(self.table.selectionModel()):
            if is_reset:
                self.ranking.beginResetModel()
            self.ranking.shown = shown
            if is_reset:
                self.ranking.endResetModel()
            if shown.features:
                self.table.selectRow(list(shown.features).index(shown.chosen))
        self._side.setVisible(bool(shown.titles) or not shown.figures)
        self.table.viewport().update()
        for place, card in enumerate(self.cards):
            card.setVisible(place < len(shown.figures))
        self._grid.setColumnStretch(1, len(shown.figures) > 1)
        self._grid.setRowStretch(1, len(shown.figures) > 2)
        for card, figure in zip(self.cards, shown.figures.values(), strict=False):
            card.present(figure)
        self._show_choices(shown.features.get(shown.chosen, ()))

    def _show_choices(self, features: tuple[str, ...]) -> None:
        fit = self.shell.controller.shown
        self.choices.setVisible(
            bool(fit and fit.estimator.search and features and features[0] != fit.design.groups)
        )
        if fit is None or self.choices.isHidden():
            return
        name, spec, is_pair = features[0], fit.spec, len(features) > 1
        self.remove.setVisible(is_pair)
        self.straight.setVisible(not is_pair and name not in fit.dataset.encoding.levels)
        self.straight.show_value(name in spec.get("straight"))
        self.kept.setVisible(not is_pair)
        self.kept.show_value(name in spec.model.keep)
        others = [other for other in fit.dataset.encoding.features if other != name]
        self.partner.setVisible(not is_pair and bool(others))
        self.partner.offer_names(others, {None: "Pair it with…"})
        self.partner.show_value(None)


class EffectsTab(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, self._stack = shell, QStackedWidget()
        self.features, self.means = EffectsPage(shell), MeansPage(shell)
        for page in (self.features, self.means):
            self._stack.addWidget(page)
        self.modes = ButtonRow({name: name for name in _PAGES})
        self.modes.setFixedWidth(236)
        self.modes.picked.connect(self.show_page)
        self.show_page(_PAGES[0])
        self.setLayout(column(self.modes, self._stack, spacing=8))
        shell.controller.results_changed.connect(self._follow_results)
        self._follow_results()

    def show_page(self, name: str) -> None:
        if name in _PAGES:
            self.page = name
            self.modes.show_value(name)
            self._stack.setCurrentIndex(_PAGES.index(name))

    def _follow_results(self) -> None:
        if fit := self._shell.controller.shown:
            has_groups = fit.dataset.encoding.levels or (
                fit.count <= _MAX_SCANNED_ROWS and factors(fit.analysis)
            )
            self.modes.setVisible(bool(has_groups and not fit.curve))
            if self.modes.isHidden() and self._stack.currentIndex():
                self.show_page(_PAGES[0])


def _with_feature(spec: Spec, features: tuple[str, ...], keyword: str, is_on: bool) -> Spec:
    others = tuple(name for name in spec.get(keyword) if name not in features)
    return spec.changed(**{keyword: others + features if is_on else others})


def _with_partner(spec: Spec, features: tuple[str, ...], partner: str | None) -> Spec:
    return spec if partner is None else spec.with_pair((features[0], partner), True)


def _without(spec: Spec, features: tuple[str, ...]) -> Spec:
    return spec.with_pair(features, False)
