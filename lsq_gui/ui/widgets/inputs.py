"""Controls that emit `picked` for the user's changes only, and are set with `show_value`."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, QStringListModel, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractSlider,
    QButtonGroup,
    QCheckBox,
    QComboBox,
    QCompleter,
    QLineEdit,
    QListView,
    QPushButton,
    QSlider,
    QSpinBox,
    QStyle,
    QWidget,
)

from lsq_gui.controller.controller import Controller
from lsq_gui.messages import InputError
from lsq_gui.ui.widgets.basics import row, tip

_SEARCHABLE_FROM = 25


def leaves_undo_to_the_window(event: QEvent, field: QLineEdit | None) -> bool:
    """Once its text is entered, Ctrl+Z in a field undoes the change and not the typing."""
    if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
        return False
    keys = QKeySequence.StandardKey
    return not (field and field.isModified()) and any(map(event.matches, (keys.Undo, keys.Redo)))


class Choice(QComboBox):
    """One of some values. A long list can be searched by typing."""

    picked = Signal(object)

    def __init__(self, options: Mapping[Any, str] | None = None, plain: bool = False) -> None:
        super().__init__(maxVisibleItems=16)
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
        self.offer(options or {})

    def offer(self, options: Mapping[Any, str]) -> None:
        self._set(list(options), list(options.values()))

    def offer_names(self, names: Sequence[str], first: Mapping[Any, str] | None = None) -> None:
        """Names that stand for themselves, after some special entries."""
        if self._offered != (names, first):
            self._offered = names, first
            self._set([*(first or {}), *names], [*(first or {}).values(), *names])

    def _set(self, values: list[Any], titles: list[str]) -> None:
        if values == self._values and titles == self._titles.stringList():
            return
        self._values = values
        self._titles.setStringList(titles)
        self.setCurrentIndex(0)
        self.setEditable(len(values) >= _SEARCHABLE_FROM)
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
        if (
            event.type() == QEvent.Type.MouseButtonRelease
            and watched is edit
            and edit
            and completer
        ):
            edit.selectAll()
            completer.setCompletionPrefix("")
            completer.complete()
        return False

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
        return self._values[self.currentIndex()] if self._values else None

    def show_value(self, value: object) -> None:
        if self.value != value:
            self.setCurrentIndex(self._values.index(value) if value in self._values else 0)
        self._fit_text()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the panel must not change the model


class Segments(QWidget):
    """A few buttons, of which at most one is down."""

    picked = Signal(object)

    def __init__(self, options: Mapping[Any, str], tips: Mapping[Any, str] | None = None) -> None:
        super().__init__()
        self.buttons: dict[Any, QPushButton] = {}
        self._group = QButtonGroup(self, exclusive=False)
        for value, title in options.items():
            self.buttons[value] = segment = QPushButton(title)
            segment.setCheckable(True)
            segment.setToolTip(tip((tips or {}).get(value, "")))
            self._group.addButton(segment)
            segment.clicked.connect(lambda _=False, value=value: self._pick(value))
        self.setLayout(row(*self.buttons.values(), spacing=0))
        self._offered: list[Any] = []
        self.offer(list(options))

    def offer(self, values: list[Any]) -> None:
        if values == self._offered:
            return
        self._offered = values
        for value, segment in self.buttons.items():
            segment.setHidden(value not in values)
            segment.setProperty(
                "segment", {values[0]: "first", values[-1]: "last"}.get(value, "middle")
            )
            segment.style().polish(segment)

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


class Count(QSpinBox):
    picked = Signal(object)

    def __init__(self, lowest: int, highest: int, suffix: str = "") -> None:
        super().__init__(minimum=lowest, maximum=highest, suffix=suffix)
        self.setKeyboardTracking(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.valueChanged.connect(lambda value: self.picked.emit(value))

    def show_value(self, value: int) -> None:
        if value != self.value():
            with QSignalBlocker(self):
                self.setValue(value)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def event(self, event: QEvent) -> bool:
        return leaves_undo_to_the_window(event, None) or super().event(event)


class Entry(QLineEdit):
    """Text that counts once it is entered."""

    picked = Signal(object)

    def __init__(self, placeholder: str = "") -> None:
        super().__init__(placeholderText=placeholder)
        self._shown = ""
        self.editingFinished.connect(self._finish)

    def show_value(self, value: Any) -> None:
        if not (self.hasFocus() and self.isModified()):
            self.setText(value)
            self.setCursorPosition(0)
        self._shown = value

    def event(self, event: QEvent) -> bool:
        return leaves_undo_to_the_window(event, self) or super().event(event)

    def _finish(self) -> None:
        was_typed = self.isModified() or self.text() != self._shown
        self.setModified(False)
        if was_typed:
            self._enter(self.text().strip())

    def _enter(self, text: str) -> None:
        self.picked.emit(text)


def parse_number(text: str) -> float:
    """A typed number, with a decimal point or comma, or with commas between thousands."""
    plain = text.replace("−", "-")
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", plain):
        one, other = plain.replace(",", ""), plain.replace(",", ".")
        raise InputError(f"“{text}” could mean two things. Type {one} or {other}.")
    is_grouped = re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", plain)
    try:
        value = float(plain.replace(",", "" if is_grouped else "."))
    except ValueError:
        raise InputError(f"“{text}” is not a number.") from None
    if not (value == 0 or 1e-100 < abs(value) < 1e100):
        raise InputError(f"“{text}” is out of range.")
    return value


class Number(Entry):
    """A positive number. With a placeholder it may be empty, which gives None."""

    refused = Signal(str)

    def __init__(self, placeholder: str = "", allows_zero: bool = False) -> None:
        super().__init__(placeholder)
        self._allows_zero = allows_zero
        self.setAlignment(Qt.AlignmentFlag.AlignRight)

    def show_value(self, value: float | None, digits: int = 6) -> None:
        super().show_value(
            "" if value is None else "∞" if math.isinf(value) else f"{value:.{digits}g}"
        )

    def _enter(self, text: str) -> None:
        try:
            value = None if not text and self.placeholderText() else parse_number(text)
            if value is not None and (value < 0 or (value == 0 and not self._allows_zero)):
                raise InputError(
                    f"“{text}” must be {'0 or more' if self._allows_zero else 'above 0'}."
                )
        except InputError as error:
            self.setText(self._shown)
            self.refused.emit(str(error))
        else:
            self.picked.emit(value)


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

    def mousePressEvent(self, event: Any) -> None:
        # A press on the groove moves the handle there and starts the drag.
        if event.button() == Qt.MouseButton.LeftButton:
            length = self.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength, None, self)
            place, span = round(event.position().x() - length / 2), self.width() - length
            if (
                abs(
                    place
                    - QStyle.sliderPositionFromValue(
                        self.minimum(), self.maximum(), self.value(), span
                    )
                )
                >= length / 2
            ):
                self.setSliderDown(True)
                self.setValue(
                    QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), place, span)
                )
                self.sliderChange(QAbstractSlider.SliderChange.SliderValueChange)
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: Any) -> None:
        super().mouseReleaseEvent(event)
        self.setSliderDown(False)
