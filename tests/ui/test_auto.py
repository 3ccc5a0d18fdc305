"""The way to Auto, the Effects tab and the breakdown of a prediction, by clicks."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

import lsq_gui
from lsq_gui.controller import outcome
from lsq_gui.ui.plots.card import PlotCard
from lsq_gui.views.figure import Band, Image, Lines, Points
from tests.core.models.test_auto import made_up
from tests.core.models.test_mixed import subjects
from tests.support import correlated, table
from tests.ui.driving import (
    LEFT,
    choose,
    click,
    click_cell,
    click_link,
    drag,
    give_role,
    headlines,
    layers,
    message_codes,
    settle,
    table_text,
    wait_until,
)

pytestmark = pytest.mark.offers_auto


def effects_of(window):
    tab = window.show_tab("Effects").features
    settle(window)
    return tab


def titles(tab):
    return [tab.ranking.index(row, 0).data() for row in range(tab.ranking.rowCount())]


def look_at(tab, title):
    click_cell(tab.table, titles(tab).index(title), 0)
    return next(card for card in tab.cards if card.isVisible() and card.title.text() == title)


def test_auto_is_offered_where_it_is_clearly_better_and_gives_what_it_promised(explore):
    data = made_up()[0]
    data["x5"][:3] = np.nan
    window = explore(data)
    assert (window.result.title.text(), next(iter(headlines(window)))) == (
        "Least squares",
        "Validated R²",
    )
    promised = float(window.result.offer.text().split()[-1].rstrip("."))
    click(window.result.take_offer)
    assert window.result.title.text() == "Auto"
    assert float(headlines(window)["Validated R²"]) == pytest.approx(promised, abs=6e-4)
    assert not window.result.take_offer.isVisible()
    assert "x3 × x4" in table_text(window)
    click_link(window.messages, "Fit rows with gaps")
    assert window.data.count.text() == "400 of 400 rows"
    assert not explore(table(*correlated(200, 4))).result.take_offer.isVisible()


def test_lambda_scales_all_the_penalties_and_the_evidence_brings_it_back(explore):
    window = explore(made_up()[0], basis="poly:3", intercept="none")
    click(window.model.model.buttons["auto"])
    assert not window.model.bases.isVisible()
    tab, slider = window.tab("Explore"), window.parameters.slider
    before, wave = headlines(window), layers(tab.fit, Lines)[-1].y
    drag(slider, QPoint(slider.width() // 3, 10), QPoint(slider.width() - 2, 10))
    assert np.ptp(layers(tab.fit, Lines)[-1].y) < np.ptp(wave) / 10
    click(window.parameters.rules.buttons["evidence"])
    assert headlines(window) == before
    click(window.model.model.buttons["ridge"])
    assert (window.controller.spec.lam, window.controller.spec.terms.basis) == ("cv", "poly:3")


def test_effects_are_ranked_and_drawn_on_one_scale(explore):
    tab = effects_of(explore(made_up()[0], model="auto"))
    assert set(titles(tab)[:4]) == {"x1", "x3 × x4", "x2", "x2 × g"}
    wave = look_at(tab, "x1")
    (curve,), (band,) = layers(wave, Lines), layers(wave, Band)
    assert curve.y[0] == pytest.approx(np.sin(4 * curve.x), abs=0.25)
    assert ((band.low < curve.y[0]) & (curve.y[0] < band.high)).all()
    assert len(layers(wave, Points)[0].x) == 400
    by_level = look_at(tab, "x2 × g")
    slopes = {own.legend: np.polyfit(own.x, own.y[0], 1)[0] for own in layers(by_level, Lines)}
    assert slopes == pytest.approx({"a": -1, "b": 0, "c": 1}, abs=0.2)
    assert by_level.plot.figure.y.limits == look_at(tab, "x1").plot.figure.y.limits
    (surface,) = layers(look_at(tab, "x3 × x4"), Image)
    assert surface.values[2, 2] > 0 > surface.values[2, -3]
    assert "x5" in tab.sentences.text()


def test_a_feature_can_be_held_straight_and_a_pair_removed_and_added(explore):
    window = explore(made_up()[0], model="auto")
    tab = effects_of(window)
    look_at(tab, "x1")
    click(tab.straight)
    assert np.diff(layers(look_at(tab, "x1"), Lines)[0].y, 2) == pytest.approx(0, abs=1e-9)
    look_at(tab, "x3 × x4")
    click(tab.remove)
    assert "x3 × x4" not in titles(tab)
    look_at(tab, "x3")
    choose(tab.partner, "x4")
    assert "x3 × x4" in titles(tab)
    click(window.model.model.buttons["lasso"])
    assert not tab.choices.isVisible()


def test_effects_under_a_log_are_in_percent(explore):
    g = np.arange(60) % 2
    data = {"g": np.array(["a", "b"])[g], "y": 4.0**g * np.exp(np.cos(np.arange(60)) / 100)}
    card = look_at(effects_of(explore(data, transform="log")), "g")
    assert card.plot.figure.x.label == "change in y, %"
    assert layers(card, Points)[-1].x == pytest.approx([-50, 100], abs=0.5)


def test_a_rows_prediction_is_broken_down_by_feature(explore):
    data = made_up()[0]
    window = explore(data, model="auto")
    tab = window.show_tab("Predict")
    click(tab.modes.buttons[2])
    click_cell(tab.rows.view, 5, 0)
    click(tab.rows.explain)
    bars = layers(tab.breakdown, Lines)[0].x[:, 1]
    expected = lsq_gui.fit(data, model="auto").predict(data)["prediction"][5]
    assert data["y"].mean() + bars.sum() == pytest.approx(expected)
    assert f"g = {data['g'][5]}" in tab.breakdown.plot.figure.y.levels


def test_a_first_model_shows_while_the_search_goes_on_and_cancel_goes_back(explore):
    window, seen = explore(made_up(5000)[0], seed=1), []
    controller = window.controller
    controller.change(seed=2)  # which the offer has not searched yet
    wait_until(lambda: not window.busy)

    def note():
        seen.append((controller.shows_first_look, bool(controller.shown.design.pairs)))

    controller.results_changed.connect(note)
    QTest.mouseClick(window.model.model.buttons["auto"], LEFT)
    settle(window)
    assert (seen[0], seen[-1]) == ((True, False), (False, True))
    assert "first_look" not in message_codes(window)
    controller.results_changed.connect(lambda: controller.shows_first_look and controller.cancel())
    controller.change(seed=3)
    settle(window)
    assert (controller.spec.validation.seed, controller.stale) == (2, False)


def test_a_tab_that_opens_during_the_search_shows_the_first_model(explore, monkeypatch):
    window, release = explore(made_up(5000)[0], seed=1), threading.Event()
    controller, work_out = window.controller, outcome.work_out

    def held(pipeline, document, *others):
        if document.spec.get("pairs") != 0:
            release.wait(60)
        return work_out(pipeline, document, *others)

    monkeypatch.setattr(outcome, "work_out", held)
    controller.set_spec(controller.spec.with_model("auto").changed(seed=2))
    wait_until(lambda: controller.shows_first_look)
    page = window.show_tab("Effects").features
    wait_until(lambda: page.cards[0].plot.figure, 20)
    assert controller.shows_first_look
    assert page.cards[0].plot.figure.title in controller.shown.dataset.encoding.features
    release.set()
    settle(window)


def test_a_column_becomes_groups_by_its_role(explore):
    data = subjects().drop("v")
    window = explore(data)
    give_role(window, "who", "Groups")
    expected = lsq_gui.fit(data, features=["x", "arm"], groups="who").to_dict()
    assert window.result.title.text() == "Mixed model"
    assert float(headlines(window)["Between groups"]) == pytest.approx(expected["group_sd"], 1e-3)
    for title in ("Explore", "Effects", "Diagnose", "Predict"):
        tab = window.show_tab(title)
        settle(window)
        cards = getattr(tab, "views", None) or getattr(tab, "features", tab).cards
        assert all(card.plot.figure for card in cards if card.isVisible()), title


def test_a_feature_that_no_fitted_row_has_can_be_profiled(explore):
    x = np.arange(30.0)
    data = {"z": np.where(x, np.nan, 1), "x": x, "y": np.where(x, x + np.sin(x), np.nan)}
    window = explore(data, model="auto", features=["z", "x"])
    window.show_tab("Predict")
    cards = [own for own in settle(window).findChildren(PlotCard) if own.isVisible()]
    assert sum(own.plot.figure is not None for own in cards) == 2
