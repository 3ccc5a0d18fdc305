"""The lessons in the Samples menu."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

if TYPE_CHECKING:
    from lsq_gui.ui.main_window import MainWindow


class Lessons(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
