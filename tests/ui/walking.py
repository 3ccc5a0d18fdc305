"""Random moves in the window, each of which can be written down and made again."""

import random

import numpy as np
import polars as pl
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QDialog,
    QHeaderView,
    QLineEdit,
    QMenu,
    QSlider,
    QSpinBox,
    QTabBar,
    QTableView,
    QWidgetAction,
)

from lsq_gui.ui.plots.live_plot import LivePlot
from lsq_gui.ui.tabs.data.row_table import RowTable
from tests.ui.driving import LEFT, wait_until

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
KINDS = (
    QAbstractButton,
    QAbstractItemView,
    QComboBox,
    QLineEdit,
    QSlider,
    QSpinBox,
    QTabBar,
    LivePlot,
)
# How often each of Walker's moves is made, in a thousand steps.
MOVES = {
    "control": 750,
    "history": 110,
    "tab": 50,
    "edit": 25,
    "file": 15,
    "sample": 15,
    "export": 15,
    "lesson": 5,
    "look": 6,
    "reopen": 4,
    "restart": 3,
    "new": 2,
}


def awkward_files(folder):
    rng = np.random.default_rng(0)
    x = rng.normal(size=40)
    frames = {
        "mixed": {
            "when": np.datetime64("2020-01-01") + np.arange(40) * 9,
            "<b>g</b>": rng.choice(["a", "b", "c", ""], 40),
            "flat": np.ones(40),
            "x": np.where(np.arange(40) % 17 == 0, np.nan, x),
            "^twice$": np.where(x > 2, np.nan, 2 * x),
            "y": np.exp(x),
        },
        "wide": {f"x{j}": rng.normal(size=9) for j in range(30)},
        "two": {"x": [1.0, 2.0], "y": [3.0, 5.0]},
        "one": {"x": [1.0], "y": [3.0]},
        "standards": {"x": [1.0, 2, 3, 4, np.nan], "y": [2.1, 3.9, 6.2, 7.9, 5]},
        "trial": {
            "subject": np.repeat(list("ABCDEFGH"), 5),
            "^arm$": np.repeat(["drug", "placebo"], 20),
            "*": np.tile([0, 1, 3, 10, 30], 8),
            "cured": np.where(x + rng.normal(size=40) > 0, "yes", "no"),
            "sd": rng.uniform(0.1, 0.3, 40),
            "events": rng.poisson(np.exp(1 + x / 2)),
        },
        "level": {"x": x, "y": np.zeros(40)},
    }
    for name, columns in frames.items():
        pl.DataFrame(columns).fill_nan(None).write_csv(folder / f"{name}.csv")
    return [*folder.glob("*.csv"), folder / "absent.csv"]


def pick_from(menu, chance):
    menu.aboutToShow.emit()
    if actions := [a for a in menu.actions() if a.isEnabled() and not a.isSeparator()]:
        action = chance.choice(actions)
        if isinstance(action, QWidgetAction):
            chance.choice(action.defaultWidget().findChildren(QAbstractButton)).click()
        elif inner := next((m for m in menu.findChildren(QMenu) if m.menuAction() is action), None):
            pick_from(inner, chance)
        else:
            action.trigger()


def use(widget, chance):
    def somewhere(target):
        return QPoint(chance.randrange(target.width() or 1), chance.randrange(target.height() or 1))

    if isinstance(widget, QAbstractButton):
        menu = getattr(widget, "menu", lambda: None)()
        pick_from(menu, chance) if menu else widget.click()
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
    elif isinstance(widget, QHeaderView):
        QTest.mouseClick(widget.viewport(), LEFT, pos=somewhere(widget))
    elif isinstance(widget, QTabBar):
        QTest.mouseClick(
            widget, LEFT, pos=widget.tabRect(chance.randrange(widget.count())).center()
        )
    elif (
        isinstance(widget, QAbstractItemView | LivePlot)
        and (area := widget.viewport()).height() > 0
    ):
        if chance.random() < 0.15:
            QTest.mouseDClick(area, LEFT, pos=somewhere(area))
        QTest.mouseMove(area, somewhere(area))
        QTest.mousePress(area, LEFT, pos=somewhere(area))
        QTest.mouseMove(area, end := somewhere(area))
        QTest.mouseRelease(area, LEFT, pos=end)
        if isinstance(widget, QTableView) and chance.random() < 0.3:
            widget.customContextMenuRequested.emit(end)
        elif isinstance(widget, RowTable):
            QGuiApplication.clipboard().setText(chance.choice([*TEXTS, "1\t2\n3\t4", "a\tb\n5\t6"]))
            widget.setFocus()
            widget.paste()
        if isinstance(menu := QApplication.activePopupWidget(), QMenu):
            menu.close()
            pick_from(menu, chance)


def is_usable(widget):
    is_part = isinstance(widget, QLineEdit) and isinstance(widget.parent(), QSpinBox | QComboBox)
    return widget.isVisible() and widget.isEnabled() and not is_part


def address(widget):
    """Its place among its parent's visible children of the same class, and so on up."""
    if (parent := widget.parentWidget()) is None:
        return ""
    before = parent.children()[: parent.children().index(widget)]
    place = sum(type(own) is type(widget) and own.isVisible() for own in before)
    return f"{address(parent)}/{type(widget).__name__}{place}"


class Walker:
    """Chooses steps, which are plain data, and takes them."""

    def __init__(self, explore, folder):
        self.explore, self.window = explore, explore()
        self.files, self.project = sorted(awkward_files(folder)), folder / "walk.lsq"
        self.chance = random.Random()

    def controls(self):
        return [w for kind in KINDS for w in self.window.findChildren(kind) if is_usable(w)]

    def plan(self, chance):
        (move,) = chance.choices([*MOVES], MOVES.values())
        if self.window.controller.error and chance.random() < 0.3:
            move = "undo"
        step = {"move": move, "seed": chance.getrandbits(32)}
        step |= {"idle": not self.window.controller.working, "fitted": not self.window.busy}
        return step | ({"at": address(chance.choice(self.controls()))} if move == "control" else {})

    def take(self, step):
        if step["idle"]:
            wait_until(lambda: not self.window.controller.working)
        elif step["fitted"]:
            wait_until(lambda: not self.window.busy)
        self.chance.seed(step["seed"])
        getattr(self, step["move"])(*[step["at"]] if "at" in step else [])

    def control(self, at):
        def found():
            kind = at.rpartition("/")[2].rstrip("0123456789")
            return [w for w in self.controls() if type(w).__name__ == kind and address(w) == at]

        if not found():  # a replay can be ahead of the work that brings the control up
            wait_until(lambda: found() or not self.window.controller.working)
        if not found():  # or behind one that was there only for a while
            print("Skipped", at)
            return
        use(found()[0], self.chance)
        for dialog in self.window.findChildren(QDialog):
            if self.chance.random() < 0.05:
                dialog.close()

    def undo(self):
        self.window.controller.history.undo()

    def history(self):
        controller, reload = self.window.controller, self.window.shell.sources.reread
        self.chance.choice([*[self.undo] * 3, controller.history.redo, controller.cancel, reload])()

    def tab(self):
        self.window.tabs.setCurrentIndex(self.chance.randrange(self.window.tabs.count()))

    def edit(self):
        QGuiApplication.clipboard().setText("x\ty\n1\t2\n2\t5\n3\t5\n4\t9")
        pick_from(self.window.menus.edit, self.chance)

    def file(self):
        self.window.open_file(self.chance.choice(self.files))

    def sample(self):
        pick_from(self.window.menus.samples, self.chance)

    def lesson(self):
        pick_from(self.window.menus.lessons, self.chance)

    def export(self):
        pick_from(self.window.menus.export, self.chance)

    def look(self):
        self.window.shell.theme.choose(self.chance.choice(["light", "dark"]))
        self.window.menus.presenting.setChecked(self.chance.random() < 0.2)

    def reopen(self):
        projects = self.window.project_actions.projects
        if projects.current:
            projects.save(projects.current, self.project, None)
            wait_until(lambda: not projects.saving)
            assert not projects.problem
            self.window.open_file(self.project)

    def restart(self):
        """Closed in the middle of whatever it is doing."""
        self.window.close()
        self.window.deleteLater()
        self.window = self.explore()

    def new(self):
        self.window.shell.sources.new()
