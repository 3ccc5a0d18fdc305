"""Yes/no targets, counts and outliers, by clicks."""

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import QPoint

import lsq_gui
from lsq_gui.analysis.pipeline import reweighting
from lsq_gui.analysis.samples import SAMPLES
from lsq_gui.core.families.family import NORMAL
from lsq_gui.project.archive import save_project
from lsq_gui.views.figure import Band, Lines, Points
from tests.core.models.test_families import made_up
from tests.ui.driving import at, choose, click, click_link, drag, headlines, layers, settle


def shown(window, title):
    tab = window.show_tab(title)
    settle(window)
    return tab


def test_a_yes_or_no_target_gives_probabilities_odds_ratios_and_a_roc_curve(explore):
    data = made_up(2000)["answer", "x", "u"]
    window = explore(data)
    click_link(window.data, "answer")
    assert (window.data.family.currentText(), window.data.level.currentText()) == (
        "Yes or no",
        "Yes",
    )
    expected = lsq_gui.fit(data, target="answer")
    assert float(headlines(window)["Validated AUC"]) == pytest.approx(
        expected.to_dict()["validated_auc"], abs=1e-4
    )
    plot = window.tab("Explore").fit
    (curve,), (seen,), (band,) = (layers(plot, kind) for kind in (Lines, Points, Band))
    assert 0 < band.low.min() < band.high.max() < 1
    assert seen.y == pytest.approx(np.interp(seen.x, curve.x, curve.y[0]), abs=0.15)
    effects = shown(window, "Effects").features
    assert (effects.cards[0].plot.figure.y.label, effects.cards[0].plot.figure.y.log) == (
        "odds ratio",
        True,
    )
    assert "The probability of answer = Yes rises from" in effects.sentences.text()
    tab = shown(window, "Diagnose")
    assert [view.card.title.text() for view in tab.views][1:3] == ["ROC curve", "Calibration"]

    def called():
        return np.array(
            [[int(c.text().replace(",", "")) for c in row[1:3]] for row in tab.errors.cells[1:]]
        )

    assert called().trace() / 2000 == pytest.approx(expected.to_dict()["validated_accuracy"])
    drag(
        tab.views[1].plot.viewport(),
        at(tab.views[1].plot, 0.7, 0.5),
        at(tab.views[1].plot, 0.8, 0.5),
    )
    assert called().sum(axis=1).tolist() == [sum(data["answer"] == own) for own in ("Yes", "No")]
    assert called()[1, 0] / called()[1].sum() == pytest.approx(0.8, abs=0.02)
    choose(window.data.level, "No")
    assert window.controller.shown.coefficients == pytest.approx(-expected.fit.coefficients)


def test_counts_with_an_exposure(explore):
    data = made_up()["x", "size", "count"]
    window = explore(data)
    choose(window.data.family, "A count")
    click(window.data.fold.toggle)
    choose(window.data.findChild(type(window.data.family), "exposure"), "size")
    expected = lsq_gui.fit(data, exposure="size").to_dict()
    assert float(headlines(window)["Dispersion"]) == pytest.approx(expected["dispersion"], abs=0.01)
    assert window.tab("Explore").fit.plot.figure.y.label == "mean of count per size"


def test_a_robust_fit_shows_the_rows_that_it_discounts(explore):
    window = explore(made_up()["x", "u", "amount"])
    choose(window.data.family, "An amount with outliers")
    (weights,) = layers(shown(window, "Diagnose").views[2], Points)
    assert weights.rows[weights.y == 0].tolist() == list(range(0, 200, 9))


@pytest.mark.parametrize(
    ("title", "model"),
    [
        ("Election", "ols"),
        ("Doctor's visits", "lasso"),
        ("Stack loss", "ols"),
        ("Stack loss", "auto"),
    ],
)
@pytest.mark.slow
def test_every_tab_and_a_project_follow(explore, tmp_path, title, model, capsys):
    window = explore()
    window.controller.open_sample(next(sample for sample in SAMPLES if sample.title == title))
    click(settle(window).model.model.buttons[model])
    for name in ("Explore", "Effects", "Diagnose", "Predict"):
        tab = shown(window, name)
        cards = getattr(tab, "views", None) or getattr(tab, "features", tab).cards
        assert all(card.plot.figure for card in cards if card.isVisible()), name
    compare = shown(window, "Compare")
    click(compare.search)
    assert shown(window, "Learn").other_family.isVisible()
    shown(window, "Data")
    save_project(window.controller.document, tmp_path / "kept.lsq")
    again = lsq_gui.fit(tmp_path / "kept.lsq").fit
    assert again.family == window.controller.shown.family != NORMAL
    assert again.coefficients == pytest.approx(window.controller.shown.coefficients, rel=1e-6)
    assert "Traceback" not in capsys.readouterr().err


def test_while_lambda_moves_the_fit_is_marked_and_then_it_is_exact(explore, monkeypatch):
    monkeypatch.setattr(reweighting, "_PREVIEW_SECONDS", 0)
    data = pl.concat([made_up(4000)] * 3)["x", "u", "g", "answer"]
    window, titles, paths = explore(data, target="answer"), [], []
    window.controller.results_changed.connect(
        lambda: paths.append(len(window.controller.shown.analysis.grid))
    )
    click(window.model.model.buttons["lasso"])
    assert min(length for length in paths if length > 1) < paths[-1] == 100  # drawn as it is found
    slider = window.parameters.slider
    points = [QPoint(slider.width() * k // 8, 10) for k in (4, 5, 6)]
    drag(slider, *points, each=lambda: titles.append(window.result.title.text()))
    assert (titles[-1], window.result.title.text()) == ("Logistic lasso ≈", "Logistic lasso")
    exact = lsq_gui.fit(data, target="answer", model="lasso", lam=window.controller.spec.lam).fit
    assert window.controller.shown.coefficients == pytest.approx(exact.coefficients, rel=1e-6)
