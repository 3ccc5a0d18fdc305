"""The main window: panels on both sides, tabs in the middle."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QTimer
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QIcon,
    QResizeEvent,
)
from PySide6.QtWidgets import QFrame, QMainWindow, QSplitter, QTabWidget, QWidget

from lsq_gui.controller import pins
from lsq_gui.controller.controller import Controller
from lsq_gui.controller.focus import Focus
from lsq_gui.controller.sources import Sources
from lsq_gui.files import RESOURCES
from lsq_gui.ui.dialogs import ask_to_open, settings
from lsq_gui.ui.export_menu import ExportMenu
from lsq_gui.ui.menus import Commands, Menus
from lsq_gui.ui.panels.data_panel import DataPanel
from lsq_gui.ui.panels.message_bar import MessageBar
from lsq_gui.ui.panels.model_panel import ModelPanel
from lsq_gui.ui.panels.note_bar import NoteBar
from lsq_gui.ui.panels.parameters_panel import ParametersPanel
from lsq_gui.ui.panels.result_panel import ResultPanel
from lsq_gui.ui.panels.status_bar import StatusBar
from lsq_gui.ui.plots.card import TAB_HOLDER
from lsq_gui.ui.project_actions import OPENABLE, ProjectActions
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.tabs import TABS
from lsq_gui.ui.theme import Theme
from lsq_gui.ui.widgets.basics import Growing, IconButton, Section, column, guarded, holding
from lsq_gui.ui.widgets.stale_overlay import StaleOverlay

_BEFORE_TABS, _BETWEEN_TABS = 600, 80  # milliseconds
_SIDE_WIDTH, _RESULT_WIDTH = 292, 316
_TITLE_BAR = 40
_SIDE_CONTROLS_HEIGHT = 630  # of the window without the list of features, with a basis and λ


def _rule() -> QFrame:
    line = QFrame()
    line.setObjectName("rule")
    line.setFixedHeight(1)
    return line


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self._is_told_to_close = False
        self.setAcceptDrops(True)
        self.setWindowTitle("lsq-gui")
        self.setWindowIcon(QIcon(str(RESOURCES / "icons" / "app.svg")))
        self.controller = controller = Controller(self)
        theme = Theme(self, str(settings().value("theme", "system")))
        self.shell = shell = Shell(controller, Sources(controller), Focus(controller), theme)
        self._apply_theme()
        theme.changed.connect(self._apply_theme)
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=6)
        for part in (self._build_side(), self._build_middle(), self._build_result()):
            self._splitter.addWidget(part)
        self._splitter.setStretchFactor(1, 1)
        self.setCentralWidget(self._splitter)
        self.status = StatusBar(shell)
        self.setStatusBar(self.status)
        self.project_actions = ProjectActions(self, shell, self.messages, lambda: self.page)
        commands = Commands(
            self.choose_file,
            self.show_import,
            self.show_tab,
            self._paste,
            self.pin,
            self._escape,
            self.parameters.slider.setFocus,
        )
        self.project_actions.projects.saved.connect(lambda p: self.status.say(f"Saved {p.name}"))
        self.menus = Menus(self, shell, self.project_actions, commands)
        self.export_menu = ExportMenu(
            self, shell, self.menus.export, self.tab("Explore").show_paper
        )
        self._restore_layout()
        self.tabs.setFocus()
        self._origins: set[object] = set()
        self._step: tuple[int, int] | None = None
        controller.document_changed.connect(self._show_opening_page)
        self._unloaded = reversed(TABS)
        self._tab_builder = QTimer(self)
        self._tab_builder.timeout.connect(self._build_a_tab)
        self._tab_builder.start(_BEFORE_TABS)
        self.tabs.currentChanged.connect(lambda _: self._tab_builder.start(_BEFORE_TABS))

    @property
    def busy(self) -> bool:
        """True until the views show the current spec."""
        return self.controller.busy

    @property
    def page(self) -> str:
        """The current tab's title, then perhaps "/" and its page."""
        title = self.tabs.tabText(self.tabs.currentIndex())
        inner = getattr(self.tab(title), "page", None)
        return f"{title}/{inner}" if inner and isinstance(inner, str) else title

    def pin(self) -> None:
        self.status.say(pins.pin(self.controller))

    def _paste(self) -> None:
        """As new data, unless the tab in view has a use for them."""
        tab = self.tab(self.tabs.tabText(self.tabs.currentIndex()))
        if not (hasattr(tab, "paste") and tab.paste()):
            self.shell.sources.paste(QGuiApplication.clipboard().text())

    def _escape(self) -> None:
        if self.status.progress.isVisible():
            self.controller.cancel()
        else:
            self.shell.focus.select(self.shell.focus.rows[:0])

    def _build_side(self) -> QWidget:
        self.data = DataPanel(self.shell, self.choose_file, self.show_import)
        self.model, self.parameters = ModelPanel(self.shell), ParametersPanel(self.shell)
        # Each scrolls by itself, so that its first controls stay in sight whatever is unfolded.
        self.sections = [
            Section(self.data, 150),
            Section(self.model, 110),
            Section(self.parameters, 150),
        ]
        first, second, third = self.sections
        layout = column(first, _rule(), second, _rule(), third, Growing(None), spacing=7)
        layout.setContentsMargins(12, 4, 6, 0)
        self.side = holding(layout, "side")
        self.side.setMinimumWidth(_SIDE_WIDTH - 12)
        return self.side

    def _build_middle(self) -> QWidget:
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setDrawBase(False)
        self._pages: dict[str, Any] = {}
        self._holders = {title: column() for title in TABS}
        for title, layout in self._holders.items():
            self.tabs.addTab(holding(layout, TAB_HOLDER), title)
        self.tabs.currentChanged.connect(self.controller.give_way)
        self.tabs.currentChanged.connect(lambda index: self.tab(self.tabs.tabText(index)))
        self.tab("Explore")
        self.note = NoteBar(self.shell)
        self.messages = MessageBar(self.shell, self.show_tab)
        layout = column(Growing(self.tabs), self.note, self.messages)
        return holding(layout, "middle")

    def _build_result(self) -> QWidget:
        self.result = ResultPanel(self.shell)
        self.pin_button = IconButton(
            self.shell.theme, "pin-outline", "Pin this model, to compare it (Ctrl+P)", self.pin
        )
        self.result.heading.addWidget(self.pin_button)
        layout = column(self.result)
        layout.setContentsMargins(6, 4, 12, 0)
        holder = holding(layout)
        holder.setMinimumWidth(_RESULT_WIDTH - 20)
        self.overlay = StaleOverlay(self.shell, holder)
        return holder

    def tab(self, title: str) -> Any:
        if title not in self._pages:
            self._pages[title] = page = TABS[title]()(self.shell)
            self._holders[title].addWidget(page)
            if title != "Data":  # which shows the data, not a result
                StaleOverlay(self.shell, page)
        return self._pages[title]

    def _build_a_tab(self) -> None:
        """While nothing happens, since to build and draw one at a single click would stall."""
        self._tab_builder.setInterval(_BETWEEN_TABS)
        if unloaded := next(self._unloaded, None):  # which need not wait for any work
            TABS[unloaded]()
        elif not (missing := [title for title in TABS if title not in self._pages]):
            self._tab_builder.stop()
        elif not (self.controller.working or QGuiApplication.mouseButtons()):
            self.tab(missing[0])

    def show_tab(self, title: str) -> Any:
        self.tabs.setCurrentIndex(list(TABS).index(title))
        page = self.tab(title)
        page.show()
        return page

    def show_import(self) -> None:
        self.show_tab("Data").importing.setChecked(True)

    def choose_file(self) -> None:
        if path := ask_to_open(self, "Open data or a project", OPENABLE):
            self.open_file(path)

    def open_file(self, path: Path) -> None:
        self.shell.sources.open(path)

    def _apply_theme(self) -> None:
        self.setPalette(self.shell.theme.palette())
        self.setStyleSheet(self.shell.theme.style_sheet())

    def _show_opening_page(self) -> None:
        document = self.controller.document
        if document is None:
            return
        is_turned, self._step = document.lesson not in (None, self._step), document.lesson
        if document.origin in self._origins and not is_turned:
            return
        self._origins.add(document.origin)
        title, _, inner = document.page.partition("/")
        if title in TABS:
            tab = self.show_tab(title)
            if title == "Data" and not document.table.frame.height:
                tab.rows.start_typing()
            if inner and hasattr(tab, "show_page"):
                tab.show_page(inner)

    def _restore_layout(self) -> None:
        stored = settings()
        geometry, sizes = stored.value("geometry"), stored.value("splitter")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            screen = self.screen().availableSize()
            self.resize(
                min(1500, max(screen.width(), 1100)),
                min(940, max(screen.height() - _TITLE_BAR, 640)),
            )
        if not (isinstance(sizes, QByteArray) and self._splitter.restoreState(sizes)):
            self._splitter.setSizes(
                [_SIDE_WIDTH, self.width() - _SIDE_WIDTH - _RESULT_WIDTH, _RESULT_WIDTH]
            )

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        # The list's height does not depend on the other controls, so they stay under the pointer.
        self.data.features.set_room(self.height() - _SIDE_CONTROLS_HEIGHT)

    @guarded
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    @guarded
    def dropEvent(self, event: QDropEvent) -> None:
        files = (url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile())
        self.open_file(Path(next(files)))
        event.acceptProposedAction()

    def close(self) -> bool:
        """For scripts: closes without a question. The next window offers any unsaved work."""
        self._is_told_to_close = True
        return super().close()

    @guarded
    def closeEvent(self, event: QCloseEvent) -> None:
        if not (self._is_told_to_close or self.project_actions.may_close()):
            event.ignore()
            return
        self._tab_builder.stop()
        self.project_actions.close()
        stored = settings()
        stored.setValue("geometry", self.saveGeometry())
        stored.setValue("splitter", self._splitter.saveState())
        self.controller.close()
