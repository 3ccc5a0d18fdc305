"""The menu bar."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtGui import QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from lsq_gui.analysis.samples import SAMPLES
from lsq_gui.controller.controller import Controller
from lsq_gui.messages import Message
from lsq_gui.teaching.lessons import lessons
from lsq_gui.teaching.sandbox import new_sandbox
from lsq_gui.ui import help_pages
from lsq_gui.ui.dialogs import settings
from lsq_gui.ui.panels.note_bar import NoteDialog
from lsq_gui.ui.project_actions import ProjectActions
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.tabs import TABS
from lsq_gui.ui.widgets.basics import add_action as add
lazy from lsq_gui.ui.desktop import add_launcher

_MAX_RECENT = 10
Keys = QKeySequence.StandardKey


def recent_files() -> list[str]:
    found = settings().value("recent", [], list)
    return [str(name) for name in found] if isinstance(found, list) else []


def remember_file(path: Path) -> None:
    """Waits for the disk, and so is for the thread that saves."""
    recent, stored = [*dict.fromkeys([str(path), *recent_files()])], settings()
    stored.setValue("recent", recent[:_MAX_RECENT])
    stored.setValue("folder", str(path.parent))  # where the next dialog starts


def list_lessons(menu: QMenu, controller: Controller) -> None:
    for place, lesson in enumerate(lessons(), 1):
        add(menu, f"{place}. {lesson.title}", partial(controller.load, "Opening", lesson.load))


@dataclass(frozen=True)
class Commands:
    """What the menus ask of the window."""

    choose_file: Callable[[], None]
    show_import: Callable[[], None]
    show_tab: Callable[[str], object]
    paste: Callable[[], None]
    pin: Callable[[], None]
    escape: Callable[[], None]
    focus_lambda: Callable[[], None]


class Menus:
    def __init__(
        self, window: QMainWindow, shell: Shell, projects: ProjectActions, commands: Commands
    ) -> None:
        self._window, self._shell, self._commands, bar = window, shell, commands, window.menuBar()
        self.file = bar.addMenu("&File")
        self.edit = bar.addMenu("&Edit")
        self.view = bar.addMenu("&View")
        self.samples, self.help = bar.addMenu("&Samples"), bar.addMenu("&Help")
        self._fill_file(projects)
        self._fill_edit()
        self._fill_view()
        for sample in SAMPLES:
            add(self.samples, sample.title, partial(shell.controller.open_sample, sample))
        self.samples.addSeparator()
        sandbox = partial(shell.controller.load, "Opening", new_sandbox)
        self.sandbox = add(self.samples, "&Sandbox", sandbox)
        self.lessons = self.samples.addMenu("&Lessons")
        list_lessons(self.lessons, shell.controller)
        add(self.help, "&Guide", partial(help_pages.show_guide, window), Keys.HelpContents)
        add(self.help, "Keyboard and &mouse", partial(help_pages.show_shortcuts, window))
        add(self.help, "Add a &launcher to the desktop", self._add_launcher)
        add(self.help, "&About lsq-gui", partial(help_pages.show_about, window))

    def _add_launcher(self) -> None:
        controller = self._shell.controller
        controller.run(
            "Adding", add_launcher, lambda text: controller.report(Message("launcher", text))
        )

    def _fill_file(self, projects: ProjectActions) -> None:
        add(self.file, "&New table", self._shell.sources.new, Keys.New)
        add(self.file, "&Open…", self._commands.choose_file, Keys.Open)
        self.recent = self.file.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        writer = projects.projects.writer
        for used in (self._shell.sources.opened, projects.projects.saved):
            used.connect(lambda path: writer.submit(partial(remember_file, path)))
        add(self.file, "Re&load", self._shell.sources.reread, "F5")
        add(self.file, "&Import settings", self._commands.show_import, "Ctrl+I")
        self.file.addSeparator()
        add(self.file, "&Save project", projects.save, Keys.Save)
        add(self.file, "Save project &as…", partial(projects.save, asks=True), "Ctrl+Shift+S")
        self.export = self.file.addMenu("&Export")
        self.file.addSeparator()
        add(self.file, "&Quit", projects.quit, "Ctrl+Q")

    def _list_recent(self) -> None:
        self.recent.clear()
        for name in recent_files():
            title = f"{Path(name).name}   ({Path(name).parent})".replace("&", "&&")
            add(self.recent, title, partial(self._shell.sources.open, Path(name)))
        if self.recent.isEmpty():
            self.recent.addAction("No files yet").setEnabled(False)

    def _fill_edit(self) -> None:
        controller, focus = self._shell.controller, self._shell.focus
        undo = add(self.edit, "&Undo", controller.history.undo, Keys.Undo)
        redo = add(self.edit, "&Redo", controller.history.redo)
        redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
        for action, signal in (
            (undo, controller.history.canUndoChanged),
            (redo, controller.history.canRedoChanged),
        ):
            action.setEnabled(False)
            signal.connect(action.setEnabled)
        self.edit.addSeparator()
        add(self.edit, "&Paste cells", self._commands.paste, Keys.Paste)
        self.edit.addSeparator()
        exclude = add(self.edit, "E&xclude selected rows", focus.exclude_selected)
        exclude.setShortcuts([QKeySequence("Del"), QKeySequence("Backspace")])  # a Mac's "delete"
        add(self.edit, "Re&store selected rows", focus.restore_selected, "Ctrl+R")
        add(self.edit, "Restore &all rows", lambda: controller.change(excluded=()))
        self.edit.addSeparator()
        add(self.edit, "Pin this &model", self._commands.pin, "Ctrl+P")
        add(self.edit, "&Note…", lambda: NoteDialog(self._window, controller).open())
        self.edit.addSeparator()
        add(self.edit, "&Cancel work, or clear the selection", self._commands.escape, "Esc")

    def _fill_view(self) -> None:
        for place, title in enumerate(TABS, 1):
            add(self.view, title, partial(self._commands.show_tab, title), f"Ctrl+{place}")
        add(self.view, "Go to the λ slider", self._commands.focus_lambda, "Ctrl+L")
        self.view.addSeparator()
        self.presenting = self.view.addAction("&Presenting: large text and lines")
        self.presenting.setCheckable(True)
        self.presenting.setShortcut("F9")
        self.presenting.toggled.connect(self._shell.theme.set_presenting)
        group = QActionGroup(self.view)
        for choice, title in (
            ("system", "&System theme"),
            ("light", "&Light theme"),
            ("dark", "&Dark theme"),
        ):
            action = group.addAction(add(self.view, title, partial(self._choose_theme, choice)))
            action.setCheckable(True)
            action.setChecked(choice == self._shell.theme.choice)

    def _choose_theme(self, choice: str) -> None:
        settings().setValue("theme", choice)
        self._shell.theme.choose(choice)
