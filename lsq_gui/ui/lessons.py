"""The sandbox and the lessons in the Samples menu."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu

from lsq_gui.controller.controller import Controller
from lsq_gui.teaching.lessons import lessons
from lsq_gui.teaching.sandbox import new_sandbox
from lsq_gui.ui.menus import add

if TYPE_CHECKING:
    from lsq_gui.ui.main_window import MainWindow


def list_lessons(menu: QMenu, controller: Controller) -> None:
    for place, lesson in enumerate(lessons(), 1):
        add(menu, f"&{place}  {lesson.title}", partial(controller.load, "Opening", lesson.load))


class Lessons(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        samples, controller = window.menus.samples, window.controller
        samples.addSeparator()
        self.sandbox = add(samples, "&Sandbox", partial(controller.load, "Opening", new_sandbox))
        self.menu = samples.addMenu("&Lessons")
        list_lessons(self.menu, controller)
