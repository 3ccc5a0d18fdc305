"""Controls that emit `picked` for the user's changes only, and are set with `show_value`."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, QStringListModel, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QShowEvent, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractSlider,
    QCheckBox,
    QComboBox,
    QCompleter,
    QListView,
    QPushButton,
    QSlider,
    QStyle,
    QStyledItemDelegate,
    QWidget,
)

from lsq_gui.controller.controller import Controller
from lsq_gui.messages import all_shortened
from lsq_gui.ui.widgets.basics import guarded, row, tip

_SEARCHABLE_FROM, _MAX_LISTED, _MAX_UNSEEN = 25, 16, 1000
_ARROWS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


def adopt_popup(completer: QCompleter, owner: QWidget) -> None:
    """A completer's list has no parent, and so would miss the window's theme."""
    if (popup := completer.popup()) and popup.parent() is not owner:
        popup.setProperty("uniformItemSizes", True)
        popup.setParent(owner, Qt.WindowType.Popup)
        popup.setItemDelegate(QStyledItemDelegate(popup))
        completer.setMaxVisibleItems(_MAX_LISTED)


class Choice(QComboBox):
    """One of some values, which it keeps while that is on offer. A long list can be searched."""

    picked = Signal(object)

    def __init__(self, options: Mapping[Any, str] | None = None, plain: bool = False) -> None:
        super().__init__(maxVisibleItems=_MAX_LISTED)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._values: list[Any] = []
        self._titles = QStringListModel(self)
        self.setModel(self._titles)
        self.setView(QListView(uniformItemSizes=True))
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(4)
        self.setProperty("role", "plain" if plain else "")
        self.activated.connect(lambda index: self.picked.emit(self._values[index]))
        self._offered: object = None
        self._named: list[str] = []
        self._waiting_place: int | None = None  # while a long list waits until it is shown
        self.offer(options or {})

    def offer(self, options: Mapping[Any, str]) -> None:
        self._set(list(options), list(options.values()))

    def offer_names(self, names: Sequence[str], first: Mapping[Any, str] | None = None) -> None:
        """Names that stand for themselves, after some special entries."""
        if self._offered != (names, first):
            self._offered = names, first
            self._set([*(first or {}), *names], [*(first or {}).values(), *names])

    def _set(self, values: list[Any], titles: list[str]) -> None:
        if (values, titles) == (self._values, self._named):
            return
        chosen, self._values, self._named = self.value, values, titles
        self._waiting_place = values.index(chosen) if chosen in values else 0
        if self.isVisible() or len(values) < _MAX_UNSEEN:
            self._list()

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        if self._waiting_place is not None:
            self._list()
        super().showEvent(event)

    def _list(self) -> None:
        place, self._waiting_place = self._waiting_place or 0, None
        titles = list(all_shortened(self._named))
        self._titles.setStringList(titles)
        self.setCurrentIndex(place)
        self.setEditable(len(titles) >= _SEARCHABLE_FROM)
        if (completer := self.completer()) and (edit := self.lineEdit()):
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
            completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
            edit.installEventFilter(self)
            edit.editingFinished.connect(
                self._drop_unknown_text, Qt.ConnectionType.UniqueConnection
            )
        widest = max(map(self.fontMetrics().horizontalAdvance, titles[:60]), default=0)
        self.view().setMinimumWidth(min(widest + 36, 420))
        self._fit_text()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A click lists all the names, and typing then narrows them."""
        edit, completer = self.lineEdit(), self.completer()
        is_click = event.type() == QEvent.Type.MouseButtonRelease and watched is edit
        if is_click and edit and completer:
            edit.selectAll()
            completer.setCompletionPrefix("")
            completer.complete()
        return False

    @guarded
    def focusInEvent(self, event: QFocusEvent) -> None:
        if completer := self.completer():  # no sooner, since a list of 20,000 takes a while
            adopt_popup(completer, self)
        super().focusInEvent(event)

    def _drop_unknown_text(self) -> None:
        """Enter takes the first name that contains the text."""
        text = self.currentText()
        if self.findText(text, Qt.MatchFlag.MatchFixedString) >= 0:
            return
        found = self.findText(text, Qt.MatchFlag.MatchContains) if text and self.hasFocus() else -1
        self.setCurrentIndex(self.currentIndex() if found < 0 else found)
        self.setEditText(self.itemText(self.currentIndex()))
        if found >= 0:
            self.picked.emit(self._values[found])

    def _fit_text(self) -> None:
        if self.property("role") == "plain":
            self.setFixedWidth(
                min(self.fontMetrics().horizontalAdvance(self.currentText()) + 36, 170)
            )
        if edit := self.lineEdit():
            edit.setCursorPosition(0)

    @property
    def value(self) -> Any:
        place = self.currentIndex() if self._waiting_place is None else self._waiting_place
        return self._values[place] if self._values else None

    def show_value(self, value: object) -> None:
        if self.value != value:
            place = self._values.index(value) if value in self._values else 0
            if self._waiting_place is None:
                self.setCurrentIndex(place)
            else:
                self._waiting_place = place
        self._fit_text()

    @guarded
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the panel must not change the model


class ButtonRow(QWidget):
    """A few buttons, of which at most one is down."""

    picked = Signal(object)

    def __init__(self, options: Mapping[Any, str], tips: Mapping[Any, str] | None = None) -> None:
        super().__init__()
        self.buttons: dict[Any, QPushButton] = {}
        for value, title in options.items():
            self.buttons[value] = segment = QPushButton(title)
            segment.setCheckable(True)
            segment.setToolTip(tip((tips or {}).get(value, "")))
            segment.installEventFilter(self)
            segment.clicked.connect(lambda _=False, value=value: self._pick(value))
        self.setLayout(row(*self.buttons.values(), spacing=0))
        self._offered: list[Any] = []
        self.offer(list(options))

    def offer(self, values: list[Any]) -> None:
        values = [value for value in self.buttons if value in values]  # as they stand
        if values == self._offered:
            return
        self._offered = values
        for value, segment in self.buttons.items():
            segment.setHidden(value not in values)
            segment.setProperty(
                "segment", {values[0]: "first", values[-1]: "last"}.get(value, "middle")
            )
            segment.style().polish(segment)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The arrow keys choose, as among radio buttons."""
        step = _ARROWS.get(event.key()) if isinstance(event, QKeyEvent) else None
        if step is None or event.type() != QEvent.Type.KeyPress:
            return False
        shown = [self.buttons[value] for value in self._offered]
        place = next(k for k, segment in enumerate(shown) if segment is watched) + step
        if 0 <= place < len(shown):
            shown[place].setFocus()
            shown[place].click()
        return True

    def _pick(self, value: object) -> None:
        self.show_value(value)
        self.picked.emit(value)

    def show_value(self, value: object) -> None:
        for own, segment in self.buttons.items():
            segment.setChecked(own == value)


class Switch(QCheckBox):
    picked = Signal(object)

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.toggled.connect(lambda on: self.picked.emit(on))

    def show_value(self, value: bool) -> None:
        with QSignalBlocker(self):
            self.setChecked(value)


class Slider(QSlider):
    """A whole drag, or a run of key presses, is one undo step."""

    picked = Signal(object)

    def __init__(self, controller: Controller, lowest: int, highest: int) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setMinimum(lowest)
        self.setMaximum(highest)
        self._controller = controller
        self.sliderPressed.connect(controller.begin_gesture)
        self.sliderReleased.connect(controller.end_gesture)
        self.valueChanged.connect(self._pick)

    def _pick(self, value: int) -> None:
        with self._controller.gesture(self):
            self.picked.emit(value)

    def show_value(self, value: int) -> None:
        if not self.isSliderDown():
            with QSignalBlocker(self):
                self.setValue(value)

    @guarded
    def mousePressEvent(self, event: Any) -> None:
        # A press on the groove moves the handle there and starts the drag.
        if event.button() == Qt.MouseButton.LeftButton:
            length = self.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength, None, self)
            place, span = round(event.position().x() - length / 2), self.width() - length
            low, high = self.minimum(), self.maximum()
            handle = QStyle.sliderPositionFromValue(low, high, self.value(), span)
            if abs(place - handle) >= length / 2:
                self.setSliderDown(True)
                self.setValue(QStyle.sliderValueFromPosition(low, high, place, span))
                self.sliderChange(QAbstractSlider.SliderChange.SliderValueChange)
        super().mousePressEvent(event)

    @guarded
    def mouseReleaseEvent(self, event: Any) -> None:
        super().mouseReleaseEvent(event)
        self.setSliderDown(False)
