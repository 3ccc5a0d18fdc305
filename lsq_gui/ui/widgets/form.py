"""Rows of labelled controls, each tied to a setting of the spec."""

from collections.abc import Callable
from operator import methodcaller
from typing import Any, TypeVar

from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from lsq_gui.analysis.spec.settings import Spec, options
from lsq_gui.controller.controller import Controller
from lsq_gui.messages import Message
from lsq_gui.ui.widgets.basics import holding, label, tip
from lsq_gui.ui.widgets.entries import Count, Number, TextField
from lsq_gui.ui.widgets.inputs import ButtonRow, Choice, Slider, Switch

Control = TypeVar("Control", bound=Choice | Count | TextField | ButtonRow | Slider | Switch)
When = Callable[[Spec], object]

_LABEL_WIDTH = 70


class Form(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._grid = controller, QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(5)
        self._grid.setColumnMinimumWidth(0, _LABEL_WIDTH)
        self._grid.setColumnStretch(1, 1)
        self._conditions: list[tuple[list[QWidget], When]] = []
        self._bound: list[tuple[Any, str]] = []

    def add(
        self,
        title: str | QWidget,
        content: QWidget | QLayout,
        help_text: str = "",
        when: When | None = None,
    ) -> None:
        """A row that is hidden where it does not apply. With no title it takes the whole width."""
        widget, place = (
            holding(content) if isinstance(content, QLayout) else content,
            self._grid.rowCount(),
        )
        parts = (
            [label(title, "quiet") if isinstance(title, str) else title, widget]
            if title
            else [widget]
        )
        for offset, part in enumerate(parts):
            self._grid.addWidget(part, place, offset, 1, 3 - len(parts))
            if help_text:
                part.setToolTip(tip(help_text))
        if isinstance(title, str) and title:
            widget.setAccessibleName(title)
        for entry in [widget, *widget.findChildren(Number)]:
            if isinstance(entry, Number):
                entry.refused.connect(
                    lambda text: self._controller.report(Message("input", text, "error"))
                )
        if when is None and (setting := widget.objectName()) in options():
            when = methodcaller("applies", setting)
        if when:
            self._conditions.append((parts, when))

    def bind(self, setting: str, control: Control) -> Control:
        """The control shows the setting and changes it, and is named after it."""
        control.setObjectName(setting)
        control.picked.connect(lambda value: self._controller.change(**{setting: value}))
        self._bound.append((control, setting))
        return control

    def show_spec(self, spec: Spec) -> None:
        for control, setting in self._bound:
            control.show_value(spec.get(setting))
        for parts, when in self._conditions:
            for part in parts:
                part.setHidden(not when(spec))
