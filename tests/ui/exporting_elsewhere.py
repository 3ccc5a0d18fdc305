"""Run as a program, on whatever screen Qt is told of: saves a plot and a report in a folder."""

import sys
from pathlib import Path

from PySide6.QtCore import QSettings

import lsq_gui
from tests.ui.driving import settle
from tests.ui.test_sharing import export_menu, made_up, pick, plot_menu

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))
    window = settle(lsq_gui.explore(made_up(), basis="poly:3"))
    for kind in ("SVG", "PDF", "PNG"):
        pick(window, plot_menu(window.tab("Explore").fit.plot), f"Save as {kind}", folder / "plot")
    pick(window, export_menu(window), "Report as PDF", folder / "report")
