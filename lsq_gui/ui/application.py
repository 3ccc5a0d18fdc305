"""Starts Qt and opens the window, for the command line and for `lsq_gui.explore`."""

import gc
import signal
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Any

from PySide6.QtCore import (
    QEvent,
    QObject,
    QTimer,
)  # before pyqtgraph, which would otherwise prefer PyQt6
from PySide6.QtGui import QFileOpenEvent, QFont
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

from lsq_gui.analysis.samples import SAMPLES
from lsq_gui.analysis.spec.keywords import spec_from
from lsq_gui.controller.outcome import describe
from lsq_gui.core.kernels import compilation
from lsq_gui.project.opening import split_reading
from lsq_gui.ui.main_window import MainWindow
from lsq_gui.ui.menus import recent_files

_FAMILIES = ["Inter", "Segoe UI", ".AppleSystemUIFont", "Noto Sans", "Cantarell", "Ubuntu"]
_open_windows: list[MainWindow] = []  # so that one stays open when its caller lets go of it


def _application() -> QApplication:
    if isinstance(existing := QApplication.instance(), QApplication):
        return existing
    application = QApplication(["lsq-gui"])
    application.setDesktopFileName("lsq-gui")
    application.setStyle("Fusion")
    font = QFont()
    font.setFamilies([*_FAMILIES, font.family()])
    font.setPixelSize(12)
    application.setFont(font)
    return application


def open_window(data: object, options: Mapping[str, Any]) -> MainWindow:
    spec_from(
        options if data is None else split_reading(options)[0]
    )  # refuses a bad option before any window shows
    _application()
    # A frame calls Python hundreds of times, and each call may wait this long for a worker.
    sys.setswitchinterval(min(sys.getswitchinterval(), 0.0001))
    compilation.interpret_small_problems(calls=sys.maxsize)
    window = MainWindow()
    still_open = [other for other in _open_windows if isValid(other) and other.isVisible()]
    _open_windows[:] = [*still_open, window]
    window.show()
    if data is None:
        window.controller.open_sample(replace(SAMPLES[0], spec=spec_from(options, SAMPLES[0].spec)))
        window.shell.sources.check_later(options)
        window.project_actions.offer(recent_files())
    else:
        window.shell.sources.open(data, options)
    # Once the libraries are loaded, the garbage collector is told to pass over them for good:
    # searching them would stall the window for a tenth of a second each time.
    QTimer.singleShot(300, window, partial(compilation.load_in_background, then=gc.freeze))
    return window


class _FileOpener(QObject):
    """On macOS a double click sends an event, and no argument."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self._window.open_file(Path(event.file()))
        return False


def run(file: str | None, options: Mapping[str, Any]) -> int:
    window = open_window(file, options)

    def show_error(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        if isinstance(error, Exception):
            # Not at once: this may be the middle of a paint.
            QTimer.singleShot(0, window, partial(window.controller.report, describe(error)))

    if sys.platform == "darwin":
        _application().installEventFilter(_FileOpener(window))
    sys.excepthook = show_error
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.freeze()
    return _application().exec()
