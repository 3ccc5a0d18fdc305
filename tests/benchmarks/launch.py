"""How long whole processes take to start."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import lsq_gui
from tests.benchmarks.workloads import duration, print_table, seconds

PACKAGE = Path(lsq_gui.__file__).parent
UNTIL_DRAWN = """
import os, lsq_gui
window = lsq_gui.explore()
from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication
while window.busy:
    QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
window.repaint()
os._exit(0)
"""


def rows(folder):
    # A fresh copy of the package has neither byte code nor Numba's cache.
    shutil.copytree(PACKAGE, folder / "lsq_gui", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(PACKAGE.parent / "resources", folder / "resources")
    environment = os.environ | {"XDG_CONFIG_HOME": str(folder), "PYTHONPATH": str(folder)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def run(*arguments):
        subprocess.run(
            [sys.executable, *arguments],
            cwd=folder,
            env=environment,
            check=True,
            stdout=subprocess.DEVNULL,
        )

    start = time.perf_counter()
    run("-c", UNTIL_DRAWN)
    yield "first launch to a drawn sample", duration(time.perf_counter() - start), "3 s"
    yield "later launches", duration(seconds(lambda: run("-c", UNTIL_DRAWN))), "1.5 s"
    fit = [
        "-m",
        "lsq_gui",
        "fit",
        str(PACKAGE.parent / "resources/samples/diabetes.csv"),
        "--model",
        "lasso",
    ]
    yield "`lsq-gui fit`, lasso on 442 × 10", duration(seconds(lambda: run(*fit))), "1.5 s"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table("Starting", ["what", "time", "goal"], rows(Path(scratch)))
