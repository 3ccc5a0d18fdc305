"""Messages shown in place, each with the clicks that act on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QLabel, QScrollArea, QSizePolicy

from lsq_gui.messages import Message
from lsq_gui.ui.theme import Theme
from lsq_gui.ui.widgets.basics import Growing, button, column, guarded, holding, label, row

_SCROLL_BAR = 10  # pixels that are kept free for it
_SPACING, _MARGIN = 3, 2
_LOOKS = {
    "info": ("information-outline", "muted"),
    "warning": ("alert-outline", "warning"),
    "error": ("alert-circle", "danger"),
}


@dataclass(frozen=True)
class Entry:
    message: Message
    actions: dict[str, Callable[[], object]] = field(default_factory=dict)


class MessageList(QScrollArea):
    """As tall as its messages, up to a limit; hidden when it has none."""

    def __init__(self, theme: Theme, most_height: int) -> None:
        super().__init__()
        self.setVisible(False)
        self._theme, self._most_height = theme, most_height
        self._lines: list[QBoxLayout] = []
        self.entries: Sequence[Entry] = ()
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.viewport().setObjectName("clear")
        theme.changed.connect(self._build)

    def show_entries(self, entries: Sequence[Entry]) -> None:
        looks_same = [(e.message, [*e.actions]) for e in entries] == [
            (e.message, [*e.actions]) for e in self.entries
        ]
        self.entries = entries  # the buttons look their actions up, so they are never out of date
        if not looks_same:
            self._build()

    def _build(self) -> None:
        self._lines = lines = []
        for place, entry in enumerate(self.entries):
            icon = QLabel(alignment=Qt.AlignmentFlag.AlignTop)
            look = self._theme.icon(*_LOOKS[entry.message.level])
            icon.setPixmap(look.pixmap(QSize(16, 16), self.devicePixelRatio()))
            text = label(
                entry.message.text, "quiet" if entry.message.level == "info" else "", wraps=True
            )
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            links = [button(n, partial(self._act, place, n), role="link") for n in entry.actions]
            lines.append(row(icon, Growing(text), *links))
        if old := self.takeWidget():
            old.deleteLater()  # one of its buttons may be running
            old.setParent(self)
        self.setWidget(holding(column(*lines, spacing=_SPACING, margin=_MARGIN)))
        self.setVisible(bool(lines))
        self._fit_height()

    def _act(self, place: int, name: str) -> None:
        self.entries[place].actions[name]()

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_height()

    def _fit_height(self) -> None:
        if content := self.widget():
            width = self.width() - _SCROLL_BAR
            height = max(0, content.heightForWidth(width))
            content.setFixedSize(max(width, 0), height)
            self.setFixedHeight(height if height <= self._most_height else self._whole_lines())

    def _whole_lines(self) -> int:
        """The height of the messages that fit, so that none is shown cut in half."""
        bottom, best = _MARGIN, 0
        for line in self._lines:
            bottom += line.heightForWidth(self.width() - _SCROLL_BAR - 2 * _MARGIN) + _SPACING
            best = bottom if bottom <= self._most_height + _SPACING else best
        return best or self._most_height
