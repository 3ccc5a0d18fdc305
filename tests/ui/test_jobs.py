"""Races between the user and the worker, held open with locks."""

import threading

import pytest

import lsq_gui
from lsq_gui.analysis.pipeline.stages import Pipeline
from lsq_gui.analysis.samples import FOLDER
from lsq_gui.data.formats import sheets
from lsq_gui.progress import checkpoint
from tests.ui.driving import click, headlines, message_codes, settle, wait_until

DIABETES = FOLDER / "diabetes.csv"


@pytest.fixture
def slow_ridge(monkeypatch):
    """Holds ridge fits, deaf to cancelling, until released."""
    release, finished, real = threading.Event(), threading.Event(), Pipeline.fit

    def fit(self, table, spec):
        result = real(self, table, spec)
        if spec.model.name == "ridge":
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
    monkeypatch.delattr("fastexcel.ExcelReader.load_sheet")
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
