"""Races between the user and the worker, held open with locks."""

import ast
import threading
import traceback
from pathlib import Path

import pytest

import lsq_gui
from lsq_gui.analysis.pipeline.stages import Pipeline
from lsq_gui.analysis.samples import FOLDER
from lsq_gui.data.formats import sheets
from lsq_gui.export.report import make_report
from lsq_gui.progress import checkpoint
from lsq_gui.views.context import Context
from lsq_gui.views.diagnose import figures
from tests.support import correlated, table
from tests.ui.driving import click, headlines, message_codes, settle, wait_until

pytestmark = pytest.mark.offers_auto

DIABETES = FOLDER / "diabetes.csv"


@pytest.fixture
def slow_ridge(monkeypatch):
    """Holds ridge fits, deaf to cancelling, until released."""
    release, finished, real = threading.Event(), threading.Event(), Pipeline.fit

    def fit(self, table, spec):
        result = real(self, table, spec)
        is_asked = not any(frame.name == "advice" for frame in traceback.extract_stack())
        if spec.model.name == "ridge" and is_asked:  # and not only tried as a remedy
            checkpoint("Waiting", 0.5)
            release.wait(60)
            finished.set()
        return result

    monkeypatch.setattr(Pipeline, "fit", fit)
    yield release, finished
    release.set()


def test_a_late_result_never_replaces_a_newer_one(explore, slow_ridge):
    release, finished = slow_ridge
    window, titles = explore(DIABETES), []
    window.controller.results_changed.connect(lambda: titles.append(window.result.title.text()))
    window.model.model.buttons["ridge"].click()
    wait_until(lambda: window.overlay.isVisible() and window.status.progress.isVisible())
    assert window.busy
    click(window.model.model.buttons["lasso"])
    release.set()
    wait_until(finished.is_set)
    assert set(titles) == {settle(window).result.title.text()} == {"Lasso"}
    assert not window.overlay.isVisible()


def test_cancel_returns_to_what_is_shown_without_waiting(explore, slow_ridge):
    window = explore(DIABETES)
    before = headlines(window)
    window.model.model.buttons["ridge"].click()
    wait_until(
        lambda: window.status.activity.text() == "Waiting…" and window.status.cancel.isVisible()
    )
    click(window.status.cancel)
    assert not slow_ridge[1].is_set()
    assert window.model.model.buttons["ols"].isChecked()
    assert headlines(window) == before


def test_lambda_moved_during_a_fit_is_applied_after_it(explore, slow_ridge):
    window = explore(DIABETES)
    window.model.model.buttons["ridge"].click()
    window.controller.change(lam=7.0)
    slow_ridge[0].set()
    assert settle(window).parameters.typed.text() == "7"
    assert window.controller.shown.lam == 7


def test_a_large_workbook_is_read_in_another_process(explore, tmp_path, monkeypatch):
    frame = lsq_gui.read(FOLDER / "penguins.csv")
    frame.write_excel(path := tmp_path / "penguins.xlsx")
    expected = lsq_gui.read(path)
    monkeypatch.setattr(sheets, "_LARGE_BYTES", 0)
    monkeypatch.delattr("lsq_gui.data.formats.sheets.Sheets.cells")
    assert explore(path).controller.document.table.frame.equals(expected)


def test_rows_of_earlier_data_are_not_selected_in_the_next(explore, slow_ridge):
    window = explore(FOLDER / "penguins.csv")
    window.shell.sources.open(FOLDER / "longley.csv", {"model": "ridge"})
    wait_until(lambda: window.data.name.text() == "longley.csv")
    window.messages.entries[0].actions["Show"]()
    assert not len(window.shell.focus.rows)


def test_an_unexpected_error_shows_and_loses_nothing(explore, monkeypatch):
    window = explore(DIABETES)
    with monkeypatch.context() as patch:
        patch.setattr(Pipeline, "fit", lambda *_: 1 / 0)
        click(window.model.model.buttons["lasso"])
    assert message_codes(window) == ["unexpected"]
    click(window.model.model.buttons["ridge"])
    assert (message_codes(window), window.result.title.text()) == ([], "Ridge")


@pytest.fixture
def held_rows(monkeypatch):
    """Holds Diagnose's pass over the rows until released."""
    release, real = threading.Event(), figures.all_rows

    def slow(*arguments):
        while not release.wait(0.01):
            checkpoint("Held")
        return real(*arguments)

    monkeypatch.setattr(figures, "all_rows", slow)
    yield release
    release.set()


def cancel_diagnosis(window):
    tab = window.show_tab("Diagnose")
    wait_until(
        lambda: window.status.activity.text() == "Held…" and window.status.cancel.isVisible()
    )
    assert tab.views[0].plot.excuse == "Working out the leverages…"
    click(window.status.cancel)
    return tab


def test_cancelled_work_says_so_and_can_be_resumed(explore, held_rows):
    window = explore(table(*correlated(400, 160)), model="ridge")
    tab = cancel_diagnosis(window)
    assert {view.plot.excuse for view in tab.views} == {"Cancelled."}
    held_rows.set()
    click(window.status.resume)
    assert all(view.plot.figure for view in tab.views)
    assert not window.status.resume.isVisible()


@pytest.mark.slow
def test_a_report_does_not_depend_on_what_was_clicked(explore, held_rows):
    def report(window):
        own = window.controller
        made = make_report(Context(own.shown, own.document, own.pipeline, waits=True))
        return made.values, [(figure.title, figure.x.label) for figure in made.figures]

    clicked, fresh = (explore(table(*correlated(400, 160)), model="lasso", folds=3) for _ in "ab")
    click(clicked.result.nest)
    clicked.shell.focus.look_at("x99")
    cancel_diagnosis(settle(clicked))
    held_rows.set()
    assert report(clicked) == report(fresh)


def test_no_fault_in_an_event_handler_can_crash_the_program():
    for path in Path(lsq_gui.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.FunctionDef) and node.name.endswith("Event"):
                assert "guarded" in map(ast.unparse, node.decorator_list), (path, node.name)
