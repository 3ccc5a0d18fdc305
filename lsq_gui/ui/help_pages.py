"""The Help menu's pages."""

from importlib.metadata import version

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QMainWindow, QTextBrowser

from lsq_gui.files import RESOURCES
from lsq_gui.ui.widgets.basics import button, column, row

_MOUSE = {
    "Drag on Coefficient path or Validation": "Move λ, or the basis size",
    "Left and right arrows on a plot or slider": "Move its handle",
    "Drag or click on points": "Select rows; with Shift, add to them",
    "Wheel": "Zoom; over an axis, along that axis only",
    "Middle button": "Pan",
    "Double-click, or Home": "Zoom out",
    "Right-click, or the Menu key": "Copy or save the plot",
    "Right-click on a cell of the Data tab": "Insert, delete, rename or stack",
    "Click, drag or right-click in the sandbox": "Add, move or delete a point",
    "Drag, or arrow keys, on Projection": "Rotate it",
}


def _show(window: QMainWindow, title: str, markdown: str) -> QDialog:
    dialog = QDialog(window)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    page = QTextBrowser(openLinks=False)
    page.document().setDocumentMargin(14)
    page.setMarkdown(markdown)
    dialog.setLayout(column(page, row(None, button("Close", dialog.close)), margin=10))
    dialog.resize(640, 600)
    dialog.show()
    return dialog


def show_guide(window: QMainWindow) -> QDialog:
    return _show(window, "Guide", (RESOURCES / "guide.md").read_text(encoding="utf-8"))


def show_shortcuts(window: QMainWindow) -> QDialog:
    keys = {
        action.shortcut().toString(QKeySequence.SequenceFormat.NativeText): action.text()
        .replace("&", "")
        .rstrip("…")
        for action in window.menuBar().findChildren(QAction)
        if not action.shortcut().isEmpty()
    }
    sections = [
        f"## {title}\n\n" + "\n".join(f"- **{how}**: {what}" for how, what in entries.items())
        for title, entries in (("On the plots", _MOUSE), ("Keys", keys))
    ]
    return _show(window, "Keyboard and mouse", "\n\n".join(sections))


def show_about(window: QMainWindow) -> QDialog:
    credits = (RESOURCES / "samples" / "CREDITS.md").read_text(encoding="utf-8")
    text = (
        f"# lsq-gui {version('lsq-gui')}\n\nA desktop explorer for least squares, ridge, lasso and "
        "elastic net. Your data never leave this computer.\n\nBuilt on Qt for Python, pyqtgraph, "
        f"NumPy, SciPy, Numba and Polars, with Material Design icons.\n\n#{credits}"
    )
    return _show(window, "About lsq-gui", text)
