"""Sets plot cards in a grid, and makes the choices in their headers."""

from typing import Any

from PySide6.QtWidgets import QGridLayout, QWidget

from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.inputs import Choice


def grid_of(*widgets: QWidget, columns: int = 2) -> QGridLayout:
    grid = QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setSpacing(8)
    for place, widget in enumerate(widgets):
        grid.addWidget(widget, *divmod(place, columns))
        grid.setRowStretch(place // columns, 1)
        grid.setColumnStretch(place % columns, 1)
    return grid


def option(shell: Shell, name: str, options: dict[Any, str]) -> Choice:
    """A choice in a card's header, which changes what is drawn but not the model."""
    choice = Choice(options, plain=True)
    choice.setAccessibleName(name)
    choice.setObjectName(name)
    choice.picked.connect(choice.show_value)
    choice.picked.connect(lambda _: shell.controller.refresh())
    return choice
