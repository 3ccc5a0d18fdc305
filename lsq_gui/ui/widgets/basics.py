"""Labels, buttons and layouts in the product's style. Text is always plain text."""

import html
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QAction, QFontMetrics, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from lsq_gui.ui.theme import Theme

_MAX_TIP_LENGTH = 2000


def guarded[**P](method: Callable[P, None]) -> Callable[P, None]:
    """PySide 6.12 can crash when an exception leaves an override that is nested in another."""

    @wraps(method)
    def call(*arguments: P.args, **keywords: P.kwargs) -> None:
        try:
            method(*arguments, **keywords)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)

    return call


class Growing(NamedTuple):
    """A part of a row or a column that takes a share of the spare room."""

    part: QWidget | QLayout | None
    share: int = 1


Part = QWidget | QLayout | Growing | None  # None is empty space


def tip(text: str) -> str:
    """As a tooltip: wrapped, and never taken for markup."""
    return (
        f"<qt>{html.escape(text[:_MAX_TIP_LENGTH]).replace(chr(10), '<br>')}</qt>" if text else ""
    )


def label(text: str = "", role: str = "", wraps: bool = False) -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wraps)
    widget.setProperty("role", role)
    return widget


class ShortLabel(QLabel):
    """One line that ends in "…" when there is no room, and then never widens its parent."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


def button(
    text: str, action: Callable[[], object], help_text: str = "", role: str = ""
) -> QPushButton:
    widget = QPushButton(text.replace("&", "&&"), autoDefault=False)
    widget.setToolTip(tip(help_text))
    widget.setProperty("role", role)
    widget.clicked.connect(lambda: action())
    return widget


class IconButton(QToolButton):
    def __init__(
        self, theme: Theme, icon: str, name: str, action: Callable[[], object] | None = None
    ) -> None:
        super().__init__()
        self.setToolTip(tip(name))
        self.setAccessibleName(name)
        self.setIconSize(QSize(17, 17))
        self.setFixedSize(23, 23)
        self._theme, self._icon = theme, icon
        self._paint_icon()
        theme.changed.connect(self._paint_icon)
        if action:
            self.clicked.connect(lambda: action())

    def use_icon(self, icon: str) -> None:
        if icon != self._icon:
            self._icon = icon
            self._paint_icon()

    def _paint_icon(self) -> None:
        self.setIcon(self._theme.icon(self._icon))


def _filled(layout: QBoxLayout, parts: tuple[Part, ...], spacing: int, margin: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for own in parts:
        fills_a_row = isinstance(own, ShortLabel) and isinstance(layout, QHBoxLayout)
        part, share = own if isinstance(own, Growing) else (own, int(fills_a_row))
        if part is None:
            layout.addStretch(share)
        elif isinstance(part, QLayout):
            layout.addLayout(part, share)
        else:
            layout.addWidget(part, share)
    return layout


def row(*parts: Part, spacing: int = 6, margin: int = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, margin)


def column(*parts: Part, spacing: int = 6, margin: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margin)


def holding(layout: QLayout, name: str = "clear") -> QFrame:
    """`name` is "card", "note", "warning" or "clear"."""
    frame = QFrame()
    frame.setObjectName(name)
    frame.setLayout(layout)
    return frame


def scrolling(content: QWidget) -> QScrollArea:
    """An area that scrolls up and down only, and leaves the keyboard to its content."""
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.viewport().setObjectName("clear")
    area.setWidget(content)
    return area


class Section(QScrollArea):
    """As tall as its content where there is room, and otherwise at least `least` pixels."""

    def __init__(self, content: QWidget, least: int) -> None:
        super().__init__(widgetResizable=True)
        self._content, self._least = content, least
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.viewport().setObjectName("clear")
        self.setWidget(content)
        content.setAutoFillBackground(False)

    def sizeHint(self) -> QSize:
        height = self._content.heightForWidth(self.viewport().width())
        return QSize(
            0,
            max(height, self._content.minimumSizeHint().height())
            if height > 0
            else self._content.sizeHint().height(),
        )

    def minimumSizeHint(self) -> QSize:
        return QSize(0, min(self._least, self.sizeHint().height()))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        return super().eventFilter(watched, event)


def _shared_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(one), len(other)))


def cut_apart(names: Sequence[str], metrics: QFontMetrics, room: int) -> list[str]:
    """Each name within the room. Those that would look alike keep the part where they differ."""
    cut = [metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, room) for name in names]
    alike: dict[str, list[int]] = {}
    for place, text in enumerate(cut):
        alike.setdefault(text, []).append(place)
    for places in (own for own in alike.values() if len({names[k] for k in own}) > 1):
        for k in places:
            others = (names[other] for other in places[:50] if names[other] != names[k])
            shared = max((_shared_start(names[k], other) for other in others), default=0)
            rest = "…" * (shared > 1) + names[k][max(shared - 1, 0) :]
            cut[k] = metrics.elidedText(rest, Qt.TextElideMode.ElideRight, room)
    return cut


def heading(text: str, *extras: Part) -> QBoxLayout:
    return row(label(text.upper(), "heading"), None, *extras, spacing=0)


class Collapsible(QWidget):
    """Keeps rare options out of the way. Its title names those that are in use."""

    def __init__(self, theme: Theme, title: str, content: QWidget) -> None:
        super().__init__()
        self._theme, self.content = theme, content
        self.toggle = QToolButton()
        self.toggle.setText(title)
        self.toggle.setCheckable(True)
        self.toggle.setIconSize(QSize(14, 14))
        self.toggle.setProperty("role", "fold")
        self.toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggle.toggled.connect(self._update)
        theme.changed.connect(self._update)
        self._in_use = ShortLabel(role="small")
        self.setLayout(column(row(self.toggle, self._in_use), content))
        self._update()

    def set_in_use(self, options: Mapping[str, object]) -> None:
        self._in_use.setText(", ".join(name for name, is_used in options.items() if is_used))

    def _update(self) -> None:
        is_open = self.toggle.isChecked()
        self.toggle.setIcon(self._theme.icon("chevron-down" if is_open else "chevron-right"))
        self.content.setVisible(is_open)


def add_action(
    menu: QMenu, title: str, action: Callable[[], object], keys: str | QKeySequence.StandardKey = ""
) -> QAction:
    item = menu.addAction(title)
    item.triggered.connect(lambda: action())
    item.setShortcut(QKeySequence(keys))
    return item
