import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

import lsq_gui
from lsq_gui.analysis.comparison.search import search_from
from lsq_gui.analysis.pipeline.stages import Pipeline
from lsq_gui.controller import pins
from lsq_gui.views.compare import other_models
from lsq_gui.views.figure import Lines
from tests.support import correlated, table
from tests.ui.driving import LEFT, click, click_link, drag, headlines, layers, settle, wait_until


def cubic(rows=80):
    rng = np.random.default_rng(1)
    x, gappy = rng.uniform(-2, 2, rows), rng.normal(size=rows)
    gappy[:3] = np.nan
    others = {"gappy": gappy, "w": rng.uniform(1, 3, rows), "test": np.arange(rows) % 5 == 0}
    return {"x": x, **others, "y": 9 + x**3 + 2 * x**2 + rng.normal(0, 0.5, rows)}


@pytest.fixture
def window(explore):
    window = explore(cubic(), features=["x"])
    window.show_tab("Compare")
    return settle(window)


@pytest.fixture
def tab(window):
    return window.tab("Compare")


@pytest.fixture
def turnstile(monkeypatch):
    """Two other models may be scored; the rest wait until it is opened."""
    opened, passed, score = threading.Event(), [], other_models.scores_of

    def waiting(*arguments):
        passed.append(arguments)
        assert len(passed) <= 2 or opened.wait(60)
        return score(*arguments)

    monkeypatch.setattr(other_models, "scores_of", waiting)
    yield opened
    opened.set()


def rows(tab):
    model = tab.table.model
    return [
        {title: model.index(r, c).data().strip() for c, title in enumerate(model.titles)}
        for r in range(model.rowCount())
    ]


def click_row(tab, place):
    view = tab.table.view
    view.scrollTo(index := view.model().index(place, 0))
    QTest.mouseClick(view.viewport(), LEFT, pos=view.visualRect(index).center())
    settle(tab.window())


def change(window, **settings):
    window.controller.change(**settings)
    return settle(window)


def curves(tab):
    return {layer.legend: (layer.x, layer.y[0]) for layer in layers(tab.curves, Lines)}


def test_pinned_models_stand_in_the_table_and_on_the_plot(window, tab):
    assert tab.empty.isVisible()
    click(tab.pin)
    click(window.pin_button)  # the same model is not pinned twice
    line = headlines(window)
    change(window, basis="poly:2", model="ridge")
    current, pinned = rows(tab)
    assert not tab.empty.isVisible()
    assert (pinned["Model"], float(pinned["CV RMSE"])) == ("Least squares", float(line["CV RMSE"]))
    assert float(current["CV RMSE"]) == float(headlines(window)["CV RMSE"])
    assert (current["Verdict"], pinned["Verdict"], current["AIC"]) == ("Simplest in 1 SE", "", "")
    found, data = lsq_gui.fit(cubic(), features=["x"]).to_dict(), cubic()
    assert float(pinned["AIC"]) == pytest.approx(found["aic"], abs=0.05)
    gap = float(pinned["CV RMSE"]) - float(current["CV RMSE"])
    assert float(pinned["Above best"].split(" ± ")[0]) == pytest.approx(gap, rel=0.05)
    x, y = curves(tab)["Least squares"]
    assert y == pytest.approx(np.polyval(np.polyfit(data["x"], data["y"], 1), x))
    click_row(tab, 1)
    assert headlines(window) == line
    assert len(rows(tab)) == 2


def test_rename_remove_and_undo(window, tab):
    window.activateWindow()
    wait_until(window.isActiveWindow)
    QTest.keyClick(window, Qt.Key.Key_P, Qt.KeyboardModifier.ControlModifier)
    settle(window)
    click_row(tab, 1)
    click(tab.rename)
    editor = tab.table.view.findChild(QLineEdit)
    QTest.keyClicks(editor, "<b>x</b>")
    QTest.keyClick(editor, Qt.Key.Key_Return)
    wait_until(lambda: rows(tab)[1]["Model"] == "<b>x</b>")
    assert "&lt;b&gt;x" in tab.table.model.index(1, 0).data(Qt.ItemDataRole.ToolTipRole)
    QTest.keyClick(tab.table.view, Qt.Key.Key_Delete)
    settle(window)
    assert (len(rows(tab)), list(curves(tab))) == (1, ["current"])
    window.controller.history.undo()
    settle(window)
    assert rows(tab)[1]["Model"] == "<b>x</b>"


@pytest.mark.parametrize(
    ("settings", "verdict", "told"),
    [
        ({"seed": 1}, "Other folds", "into other folds"),
        ({"validation": "loo"}, "Other folds", "by 10-fold CV, not by leave-one-out"),
        ({"excluded": (4,)}, "Other rows", "80 rows, not 79"),
        ({"test_column": "test"}, "Other rows", "80 rows, not 64"),
        ({"weights": "w"}, "Other weights", "weights the rows"),
        ({"transform": "log"}, "Other scale", "original scale, not the log one"),
    ],
)
def test_the_table_says_why_errors_cannot_be_compared(window, tab, settings, verdict, told):
    click(tab.pin)
    change(window, **settings)
    assert [row["Verdict"] for row in rows(tab)] == ["", verdict]
    assert told in tab.messages.entries[0].message.text
    click_link(tab.messages, "Refit alike")
    current, pinned = rows(tab)
    assert {**pinned, "Model": ""} == {**current, "Model": ""}
    assert ("Test RMSE" in pinned) == ("test_column" in settings)
    assert not tab.messages.isVisible()


def test_what_was_used_decides_and_not_the_settings(window, tab):
    click(tab.pin)
    change(window, row_filter="x > -100")
    assert not tab.messages.isVisible()
    change(window, row_filter="", features=("x", "gappy"))
    assert rows(tab)[1]["Verdict"] == "Other rows"
    change(window, features=("x",), target="w")
    assert (rows(tab)[1]["Verdict"], list(curves(tab))) == ("Other target", ["current"])


def test_a_curve_from_the_log_scale_is_drawn_on_the_current_one(window, tab):
    change(window, transform="log")
    click(tab.pin)
    logged = curves(tab)["current"][1]
    change(window, transform="none")
    assert curves(tab)["Least squares, log scale"][1] == pytest.approx(np.exp(logged))


def test_a_pin_that_no_longer_fits_says_so(window, tab):
    change(window, features=("absent",))
    click(tab.pin)
    assert not window.controller.document.pinned
    pins.pin(window.controller, window.controller.spec)
    change(window, features=("x",))
    assert rows(tab)[1]["Verdict"] == "Cannot be fitted"
    assert "no column called “absent”" in tab.messages.entries[0].message.text


def test_moving_lambda_refits_no_pinned_model(window, tab, monkeypatch):
    click(tab.pin)
    change(window, model="ridge", basis="poly:3")
    before, fitted, slider = rows(tab), [], window.parameters.slider
    monkeypatch.setattr(Pipeline, "fit", lambda *arguments: fitted.append(arguments))
    drag(slider, *(QPoint(slider.width() * k // 10, 10) for k in (6, 7, 9)))
    assert not fitted
    assert rows(tab)[0]["CV RMSE"] != before[0]["CV RMSE"]
    assert rows(tab)[1]["CV RMSE"] == before[1]["CV RMSE"]


def test_the_search_ranks_the_simplest_good_model_first(window, tab):
    click(tab.search)
    found = rows(tab)[1:]
    assert tab.progress.text() == f"{len(found)} models tried"
    assert "poly:3" in found[0]["Model"]
    assert found[0]["Verdict"] == "Simplest in 1 SE"
    good = [row for row in found if row["Verdict"]]
    assert good == found[: len(good)]
    for part, title in ((good, "df"), (found[len(good) :], "CV RMSE")):
        values = [float(row[title]) for row in part]
        assert len(values) > 1
        assert values == sorted(values)
    click_row(tab, 1)
    assert float(headlines(window)["CV RMSE"]) == float(found[0]["CV RMSE"])
    assert rows(tab)[1:] == found
    click(tab.keep)
    click(tab.clear)
    assert [row["CV RMSE"] for row in rows(tab)] == [found[0]["CV RMSE"]] * 2


@pytest.mark.parametrize("by", ["Stop", "Cancel"])
def test_the_search_fills_in_stops_and_goes_on_out_of_sight(window, tab, turnstile, by):
    QTest.mouseClick(tab.search, LEFT)
    wait_until(lambda: len(rows(tab)) == 3 and window.status.cancel.isVisible())
    assert tab.search.text() == "Stop"
    click(tab.search if by == "Stop" else window.status.cancel)
    assert tab.progress.text().startswith("Stopped at 2 of")
    QTest.mouseClick(tab.search, LEFT)
    window.show_tab("Explore")
    turnstile.set()
    settle(window).show_tab("Compare")
    settle(window)
    assert tab.progress.text().endswith("models tried")


def test_the_search_leaves_out_what_wide_data_cannot_bear(explore):
    window = explore(table(*correlated(30, 400)), model="ridge")
    tab = window.show_tab("Compare")
    settle(window)
    click(tab.search)
    assert {row["Model"][3:] for row in rows(tab)[1:]} == {"Ridge", "Lasso", "Elastic net", "Auto"}
    assert "poly:2" in tab.messages.entries[0].message.text


def test_the_search_tries_seasons_for_dates():
    days = np.arange(0, 900, 9)
    data = {"day": np.datetime64("2020-01-01") + days, "y": np.sin(days / 58.13)}
    specs = search_from(lsq_gui.fit(data).fit).specs
    assert any("fourier" in spec.terms.basis_of("day") for spec in specs)
