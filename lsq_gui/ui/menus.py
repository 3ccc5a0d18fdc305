"""The menu bar."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMenu

from lsq_gui.analysis.samples import SAMPLES
from lsq_gui.ui import help_pages
from lsq_gui.ui.dialogs import settings
from lsq_gui.ui.note_dialog import NoteDialog
from lsq_gui.ui.tabs import TABS

if TYPE_CHECKING:
    from lsq_gui.ui.main_window import MainWindow

_MAX_RECENT = 10
Keys = QKeySequence.StandardKey


def recent_files() -> list[str]:
    found = settings().value("recent", [], list)
    return [str(name) for name in found] if isinstance(found, list) else []


def remember_file(path: Path) -> None:
    settings().setValue("recent", list(dict.fromkeys([str(path), *recent_files()]))[:_MAX_RECENT])


def add(
    menu: QMenu, title: str, action: Callable[[], object], keys: str | Keys | None = None
) -> QAction:
    item = menu.addAction(title)
    item.triggered.connect(lambda: action())
    if keys is not None:
        item.setShortcut(QKeySequence(keys))
    return item


class Menus:
    def __init__(self, window: "MainWindow") -> None:
        self._window, bar = window, window.menuBar()
        self.file, self.edit, self.view = (
            bar.addMenu("&File"),
            bar.addMenu("&Edit"),
            bar.addMenu("&View"),
        )
        self.samples, self.help = bar.addMenu("&Samples"), bar.addMenu("&Help")
        self._fill_file()
        self._fill_edit()
        self._fill_view()
        for sample in SAMPLES:
            add(self.samples, sample.title, partial(window.controller.open_sample, sample))
        add(self.help, "&Guide", partial(help_pages.show_guide, window), Keys.HelpContents)
        add(self.help, "Keyboard and &mouse", partial(help_pages.show_shortcuts, window))
        add(self.help, "&About lsq-gui", partial(help_pages.show_about, window))

    def _fill_file(self) -> None:
        window = self._window
        add(self.file, "&Open…", window.choose_file, Keys.Open)
        self.recent = self.file.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        window.shell.sources.opened.connect(remember_file)
        window.project_actions.projects.saved.connect(remember_file)
        add(self.file, "Re&load", window.shell.sources.reread, "F5")
        add(self.file, "&Import settings", window.show_import, "Ctrl+I")
        self.file.addSeparator()
        add(self.file, "&Save project", window.project_actions.save, Keys.Save)
        add(
            self.file,
            "Save project &as…",
            partial(window.project_actions.save, asks=True),
            "Ctrl+Shift+S",
        )
        self.export = self.file.addMenu("&Export")
        self.file.addSeparator()
        add(self.file, "&Quit", window.project_actions.quit, "Ctrl+Q")

    def _list_recent(self) -> None:
        self.recent.clear()
        for name in recent_files():
            title = f"{Path(name).name}   ({Path(name).parent})".replace("&", "&&")
            add(self.recent, title, partial(self._window.open_file, Path(name)))
        if self.recent.isEmpty():
            self.recent.addAction("No files yet").setEnabled(False)

    def _fill_edit(self) -> None:
        controller, focus = self._window.controller, self._window.shell.focus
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
        add(
            self.edit,
            "&Paste cells",
            self._paste,
            Keys.Paste,
        )
        self.edit.addSeparator()
        add(self.edit, "E&xclude selected rows", focus.exclude_selected, Keys.Delete)
        add(self.edit, "Re&store selected rows", focus.restore_selected, "Ctrl+R")
        add(self.edit, "Restore &all rows", lambda: controller.change(excluded=()))
        self.edit.addSeparator()
        add(self.edit, "Pin this &model", self._window.pin, "Ctrl+P")
        add(self.edit, "&Note…", lambda: NoteDialog(self._window, controller).open())
        self.edit.addSeparator()
        add(self.edit, "&Cancel work, or clear the selection", self._escape, "Esc")

    def _paste(self) -> None:
        """As new data, unless the tab in view has a use for them."""
        window = self._window
        tab = window.tab(window.tabs.tabText(window.tabs.currentIndex()))
        if not (hasattr(tab, "paste") and tab.paste()):
            window.shell.sources.paste(QGuiApplication.clipboard().text())

    def _escape(self) -> None:
        if self._window.status.progress.isVisible():
            self._window.controller.cancel()
        else:
            self._window.shell.focus.select(self._window.shell.focus.rows[:0])

    def _fill_view(self) -> None:
        window = self._window
        for place, title in enumerate(TABS, 1):
            add(self.view, title, partial(window.show_tab, title), f"Ctrl+{place}")
        add(self.view, "Go to the λ slider", window.parameters.slider.setFocus, "Ctrl+L")
        self.view.addSeparator()
        group = QActionGroup(self.view)
        for choice, title in (
            ("system", "&System theme"),
            ("light", "&Light theme"),
            ("dark", "&Dark theme"),
        ):
            action = group.addAction(add(self.view, title, partial(self._choose_theme, choice)))
            action.setCheckable(True)
            action.setChecked(choice == window.shell.theme.choice)

    def _choose_theme(self, choice: str) -> None:
        settings().setValue("theme", choice)
        self._window.shell.theme.choose(choice)
