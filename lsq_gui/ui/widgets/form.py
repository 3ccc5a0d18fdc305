"""Rows of labelled controls, each tied to a setting of the spec."""

from collections.abc import Callable
from operator import methodcaller
from typing import Any

from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from lsq_gui.analysis.spec.settings import Spec, options
from lsq_gui.controller.controller import Controller
from lsq_gui.ui.widgets.basics import holding, label, tip
from lsq_gui.ui.widgets.entries import Count, Number, TextField
from lsq_gui.ui.widgets.inputs import ButtonRow, Choice, Slider, Switch

Change = Callable[[Any], object]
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
        """A row that is hidden where it does not apply. With no title it takes the whole width.

        A control that is named after a setting gets that option's help and condition.
        """
        widget = holding(content) if isinstance(content, QLayout) else content
        if isinstance(title, str) and title:
            widget.setAccessibleName(title)
            title = label(title, "quiet")
        if (setting := widget.objectName()) in options():
            help_text = help_text or options()[setting].help
            when = when or methodcaller("applies", setting)
        parts = [title, widget] if isinstance(title, QWidget) else [widget]
        place = self._grid.rowCount()
        for offset, part in enumerate(parts):
            self._grid.addWidget(part, place, offset, 1, 3 - len(parts))
            if help_text:
                part.setToolTip(tip(help_text))
        for entry in [widget, *widget.findChildren(Number)]:
            if isinstance(entry, Number):
                entry.refused.connect(self._controller.refuse)
        if when:
            self._conditions.append((parts, when))

    def bind[Control: Choice | Count | TextField | ButtonRow | Slider | Switch](
        self, setting: str, control: Control, change: Change | None = None
    ) -> Control:
        """The control shows the setting and is named after it. It changes it, or calls `change`."""
        control.setObjectName(setting)
        control.picked.connect(change or (lambda new: self._controller.change(**{setting: new})))
        self._bound.append((control, setting))
        return control

    def show_spec(self, spec: Spec) -> None:
        for control, setting in self._bound:
            control.show_value(spec.get(setting))
        for parts, when in self._conditions:
            for part in parts:
                part.setHidden(not when(spec))
