"""Controls that are typed in. Like those in `inputs`, they have `picked` and `show_value`."""

import math
import re
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import QLineEdit, QSpinBox

from lsq_gui.messages import InputError
from lsq_gui.ui.widgets.basics import guarded


def leaves_undo_to_the_window(event: QEvent, field: QLineEdit | None) -> bool:
    """Once its text is entered, Ctrl+Z in a field undoes the change and not the typing."""
    if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
        return False
    keys = QKeySequence.StandardKey
    return not (field and field.isModified()) and any(map(event.matches, (keys.Undo, keys.Redo)))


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

    @guarded
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def event(self, event: QEvent) -> bool:
        return leaves_undo_to_the_window(event, None) or super().event(event)


class TextField(QLineEdit):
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


class Number(TextField):
    """A number, by default a positive one. With a placeholder it may be empty, which gives None."""

    refused = Signal(str)

    def __init__(
        self, placeholder: str = "", allows_zero: bool = False, is_signed: bool = False
    ) -> None:
        super().__init__(placeholder)
        self._allows_zero, self._is_signed = allows_zero, is_signed
        self.setAlignment(Qt.AlignmentFlag.AlignRight)

    def show_value(self, value: float | None, digits: int = 6) -> None:
        super().show_value(
            "" if value is None else "∞" if math.isinf(value) else f"{value:.{digits}g}"
        )

    def _enter(self, text: str) -> None:
        try:
            value = None if not text and self.placeholderText() else parse_number(text)
            is_low = value is not None and (value < 0 or (value == 0 and not self._allows_zero))
            if is_low and not self._is_signed:
                raise InputError(
                    f"“{text}” must be {'0 or more' if self._allows_zero else 'above 0'}."
                )
        except InputError as error:
            self.setText(self._shown)
            self.refused.emit(str(error))
        else:
            self.picked.emit(value)
