"""The grouped lasso and non-negative coefficients, through their controls."""

import pytest
from PySide6.QtWidgets import QWidget

from lsq_gui.analysis.samples import FOLDER
from lsq_gui.ui.plots.card import PlotCard
from lsq_gui.views.figure import Lines
from tests.support import MODELS
from tests.ui.driving import click, enter, layers, settle, table_text, tick


def control(window, keyword):
    if not window.model.fold.toggle.isChecked():
        click(window.model.fold.toggle)
    return window.model.findChild(QWidget, keyword)


def test_grouped_gives_the_path_a_line_for_each_feature(explore):
    window = explore(FOLDER / "penguins.csv", target="body_mass_g", basis="spline:3")
    assert not control(window, "grouped").isVisible()
    click(window.model.model.buttons["lasso"])
    click(control(window, "grouped"))
    drawn = [name for lines in layers(window.tab("Explore").path, Lines) for name in lines.names]
    assert sorted(drawn) == sorted(window.controller.spec.data.features)
    enter(window.parameters.typed, 600)
    used = {name for name, cells in table_text(window).items() if cells[0] != "0"}
    assert used == {"(intercept)", "species[Adelie]", "species[Chinstrap]", "species[Gentoo]"}
    assert window.result.title.text() == "Grouped lasso"


@pytest.mark.parametrize("model", MODELS)
def test_non_negative_bounds_the_ticked_features(explore, model):
    window = explore(FOLDER / "diabetes.csv", model=model)

    def negative():
        return {name for name, cells in table_text(window).items() if cells[0].startswith("−")}

    assert "sex" in negative()
    click(control(window, "nonnegative").switch)
    assert negative() == {"(intercept)"}
    assert "No p-values" in window.result.caveat.text()
    tick(control(window, "nonnegative").features, "sex")
    assert negative() == {"(intercept)", "sex"}


@pytest.mark.parametrize(
    "options",
    [
        {"model": "lasso", "grouped": True},
        {"nonnegative": "all"},
        {"model": "ridge", "nonnegative": "all"},
    ],
)
@pytest.mark.parametrize("tab", ["Explore", "Diagnose", "Predict", "Compare"])
def test_every_plot_is_drawn(explore, options, tab):
    window = explore(FOLDER / "penguins.csv", **options)
    page = window.show_tab(tab)
    settle(window)
    cards = [card for card in page.findChildren(PlotCard) if card.isVisible()]
    assert cards
    assert [card.plot.excuse for card in cards if card.plot.figure is None] == []
