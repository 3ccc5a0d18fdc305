"""A seeded random walk over every control. LSQ_WALK_STEPS and LSQ_WALK_SEED give other walks."""

import ctypes
import gc
import os
import random
import sys
import time
import traceback
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QMenu,
    QSlider,
    QSpinBox,
    QTabBar,
    QTableView,
)

from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline.stages import Pipeline
from lsq_gui.controller import outcome
from lsq_gui.core.solvers.sparse import GRID_FLOOR
from lsq_gui.ui.plots.live_plot import LivePlot
from lsq_gui.ui.tabs.data.row_table import RowTable
from tests.ui.driving import LEFT, headlines, wait_until

STEPS, SEED = int(os.environ.get("LSQ_WALK_STEPS", 400)), int(os.environ.get("LSQ_WALK_SEED", 0))
TEXTS = [
    "",
    "0",
    "1",
    "0.01",
    "2,5",
    "1e-12",
    "1e9",
    "-3",
    "abc",
    "x > 0.3",
    "q = x * x",
    "2020-05-01",
    "a*exp(-k*x) + c",
    "a*ln(b - x)",
]
KINDS = (QAbstractButton, QComboBox, QLineEdit, QSlider, QSpinBox, QTabBar, QTableView, LivePlot)


def awkward_files(folder):
    rng = np.random.default_rng(0)
    x = rng.normal(size=40)
    frames = {
        "mixed": {
            "when": np.datetime64("2020-01-01") + np.arange(40) * 9,
            "<b>g</b>": rng.choice(["a", "b", "c", ""], 40),
            "flat": np.ones(40),
            "x": np.where(np.arange(40) % 17 == 0, np.nan, x),
            "twice": 2 * x,
            "y": np.exp(x),
        },
        "wide": {f"x{j}": rng.normal(size=9) for j in range(30)},
        "two": {"x": [1.0, 2.0], "y": [3.0, 5.0]},
        "one": {"x": [1.0], "y": [3.0]},
        "standards": {"x": [1.0, 2, 3, 4, np.nan], "y": [2.1, 3.9, 6.2, 7.9, 5]},
        "level": {"x": x, "y": np.zeros(40)},
    }
    for name, columns in frames.items():
        pl.DataFrame(columns).fill_nan(None).write_csv(folder / f"{name}.csv")
    return [*folder.glob("*.csv"), folder / "absent.csv"]


def use(widget, chance):
    def somewhere(target):
        return QPoint(chance.randrange(target.width()), chance.randrange(target.height()))

    if isinstance(widget, QAbstractButton):
        widget.click()
    elif isinstance(widget, QComboBox) and widget.count():
        widget.setCurrentIndex(index := chance.randrange(widget.count()))
        widget.activated.emit(index)
    elif isinstance(widget, QSlider):
        widget.setValue(
            chance.choice(
                [
                    widget.minimum(),
                    widget.maximum(),
                    *[chance.randint(widget.minimum(), widget.maximum())] * 6,
                ]
            )
        )
    elif isinstance(widget, QSpinBox):
        widget.setValue(chance.randint(0, 14))
    elif isinstance(widget, QLineEdit):
        widget.setText(chance.choice(TEXTS))
        QTest.keyClick(widget, Qt.Key.Key_Return)
    elif isinstance(widget, QTabBar):
        QTest.mouseClick(
            widget, LEFT, pos=widget.tabRect(chance.randrange(widget.count())).center()
        )
    elif isinstance(widget, QTableView | LivePlot) and (area := widget.viewport()).height() > 0:
        QTest.mouseMove(area, somewhere(area))
        QTest.mousePress(area, LEFT, pos=somewhere(area))
        QTest.mouseMove(area, end := somewhere(area))
        QTest.mouseRelease(area, LEFT, pos=end)
        if isinstance(widget, RowTable) and chance.random() < 0.3:
            widget.customContextMenuRequested.emit(end)
        elif isinstance(widget, RowTable):
            QGuiApplication.clipboard().setText(chance.choice([*TEXTS, "1\t2\n3\t4", "a\tb\n5\t6"]))
            widget.setFocus()
            widget.paste()
        if isinstance(menu := QApplication.activePopupWidget(), QMenu):
            menu.close()
            chance.choice(menu.actions()).trigger()


def is_usable(widget):
    is_part = isinstance(widget, QLineEdit) and isinstance(widget.parent(), QSpinBox | QComboBox)
    opens_menu = (
        getattr(widget, "menu", lambda: None)() if isinstance(widget, QAbstractButton) else None
    )
    return widget.isVisible() and widget.isEnabled() and not is_part and not opens_menu


def assert_shows_a_fresh_fit(window):
    controller = window.controller
    if controller.error:
        assert window.overlay.isVisible()
        return
    assert not controller.stale
    fresh = Pipeline().fit(controller.document.table, controller.spec)
    shown, rows = controller.shown, fresh.dataset.training.inputs
    if shown.spec.model.name == "elastic-net" and shown.lam < shown.analysis.grid[0] * GRID_FLOOR:
        # Here rounding leaves dependent terms' weights open, and the solver's start decides them.
        assert shown.lam == fresh.lam
        assert shown.predict(rows) == pytest.approx(fresh.predict(rows), rel=1e-6, abs=1e-6), (
            shown.spec
        )
    elif not shown.model.is_approximate:
        assert shown.coefficients == pytest.approx(fresh.coefficients, rel=1e-6, abs=1e-9), (
            shown.spec
        )
    if not shown.family.is_reweighted:
        assert headlines(window)["Training RMSE"] == number(shown.training_error**0.5)
    assert (
        "nan" not in " ".join([*headlines(window).values(), window.result.equation.text()]).split()
    )


def is_done_or_cancelled(window):
    """A model that takes minutes is cancelled, once it has shown that it is not stuck."""
    patience, reports = time.monotonic() + 5, set()

    def has_waited_enough():
        if (job := window.controller.job) and time.monotonic() > patience:
            reports.add((job.progress.label, job.progress.fraction))
        return not window.busy or len(reports) > 1

    wait_until(has_waited_enough)
    if not window.busy:
        return True
    window.controller.cancel()
    return False


def resident_megabytes():
    gc.collect()
    with open("/proc/self/statm") as status:  # noqa: PTH123
        return int(status.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 2**20


def test_no_sequence_of_clicks_breaks_the_window(explore, tmp_path, monkeypatch):
    chance, files, faults = random.Random(SEED), sorted(awkward_files(tmp_path)), []
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(chance.choice(files)), ""))
    monkeypatch.setattr(QFileDialog, "exec", lambda _: 0)

    def note_fault(error):
        faults.append((error, window.controller.document))

    monkeypatch.setattr(outcome, "traceback", SimpleNamespace(print_exception=note_fault))
    window = explore()
    for step in range(STEPS):
        controller, menus, roll = window.controller, window.menus, chance.random()
        if roll < 0.003:  # closed in the middle of whatever it is doing
            window.close()
            window.deleteLater()
            window = explore()
        elif roll < 0.005:
            window.shell.sources.new()
        elif roll < 0.02:
            window.open_file(chance.choice(files))
        elif roll < 0.04:
            actions = [*menus.samples.actions(), *window.menus.lessons.actions()]
            chance.choice([action for action in actions if not action.menu()]).trigger()
        elif roll < 0.17:
            moves = [controller.history.undo] * 3 + [controller.history.redo, controller.cancel]
            chance.choice(
                [*moves, window.shell.focus.exclude_selected, window.shell.sources.reread]
            )()
        elif roll < 0.22:
            window.tabs.setCurrentIndex(chance.randrange(window.tabs.count()))
        elif roll < 0.225:
            window.shell.theme.choose(chance.choice(["light", "dark"]))
        elif controller.error and roll < 0.5:
            controller.history.undo()
        else:
            use(
                chance.choice(
                    [w for kind in KINDS for w in window.findChildren(kind) if is_usable(w)]
                ),
                chance,
            )
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if chance.random() < 0.6 and is_done_or_cancelled(window) and chance.random() < 0.2:
            assert_shows_a_fresh_fit(window)
        if chance.random() < 0.03:
            QTest.qWait(300)  # time for background work
        if STEPS > 1000 and step % 1000 == 0:
            resident = resident_megabytes()
            ctypes.CDLL(None).malloc_trim(0)  # glibc keeps freed memory, which is no leak
            held = f"{resident_megabytes()} MB held, {sys.getallocatedblocks():,} objects"
            print(f"step {step}: {resident} MB resident, {held}", flush=True)
    reports = {
        "".join(traceback.format_exception(error)[-4:]): document for error, document in faults
    }
    assert not reports, "\n".join(f"{text}{d.table.name} {d.spec}\n" for text, d in reports.items())
