"""The main job, through the widgets: open, choose a model, drag λ, watch everything move."""

from itertools import pairwise

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QSlider

import lsq_gui
from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.samples import FOLDER, SAMPLES
from lsq_gui.ui.tabs import TABS
from lsq_gui.ui.theme import DARK, LIGHT
from lsq_gui.views.context import Context
from lsq_gui.views.explore.styled_fit import styled_fit
from lsq_gui.views.figure import Band, Lines, Points
from lsq_gui.views.slices import SliceRequest
from tests.core.test_published import DIABETES_KNOTS
from tests.support import correlated, table
from tests.ui.driving import (
    LEFT,
    at,
    choose,
    click,
    click_link,
    drag,
    enter,
    headlines,
    layers,
    pixels,
    settle,
    table_text,
    tick,
)

DIABETES = FOLDER / "diabetes.csv"


def views(window):
    return window.tab("Explore").views


def curve(window):
    line = layers(window.tab("Explore").fit, Lines)[-1]
    return line.x, line.y[0]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.title)
def test_each_sample_opens_with_four_plots_alive(explore, sample):
    window = explore()
    next(a for a in window.menus.samples.actions() if a.text() == sample.title).trigger()
    settle(window)
    assert window.data.name.text() == sample.title
    for view in views(window):
        drawn = pixels(view.plot).astype(int)
        inked = np.abs(drawn - drawn[0, 0]).max(axis=2) > 60
        assert inked[10:-50, 80:].sum() > 100, f"{view.card.title.text()} is empty"


def test_dragging_the_slider_moves_every_plot_and_the_table(explore, reference_data):
    path = reference_data / "classic/diabetes.data"
    window = explore(path)
    click(window.model.model.buttons["lasso"])
    (knots,) = layers(window.tab("Explore").path, Points)
    assert 10**knots.x == pytest.approx(DIABETES_KNOTS, rel=2e-9)
    slider, frames = window.findChild(QSlider, "lambda_slider"), []

    def look():
        frames.append(
            [pixels(widget) for widget in (*(v.plot for v in views(window)), window.result.table)]
        )
        lam = window.controller.shown.lam
        expected = lsq_gui.fit(path, model="lasso", lam=lam).to_dict()["coefficients"]
        assert {name: table_text(window)[name][0] for name in expected} == {
            name: number(w) for name, w in expected.items()
        }
        assert [10**v.plot.figure.handle.position for v in views(window)[2:]] == pytest.approx(
            [lam] * 2
        )

    points = [QPoint(round(slider.width() * share), 10) for share in (0.3, 0.4, 0.6, 0.75, 0.88)]
    drag(slider, *points, each=look)
    for before, after in pairwise(frames):
        assert all((a != b).any() for a, b in zip(before, after, strict=True))
    window.controller.history.undo()
    assert settle(window).controller.spec.lam == "cv"


def test_the_slider_runs_from_least_squares_to_the_empty_model(explore):
    window = explore(DIABETES, model="lasso")
    QTest.keyClick(window.parameters.slider, Qt.Key.Key_End)
    assert headlines(settle(window))["Terms in use"] == "0 of 10"
    QTest.keyClick(window.parameters.slider, Qt.Key.Key_Home)
    exact = lsq_gui.fit(DIABETES).to_dict()
    assert table_text(settle(window))["s1"][0] == number(exact["coefficients"]["s1"])
    assert headlines(window)["CV RMSE"] == number(exact["cv"]["error"][0] ** 0.5)


@pytest.mark.parametrize("place", [2, 3])
def test_the_lambda_line_can_be_dragged_on_both_plots(explore, place):
    window = explore(DIABETES, model="lasso")
    plot = views(window)[place].plot
    height = np.mean(plot.figure.y.limits)
    drag(
        plot.viewport(),
        at(plot, plot.figure.handle.position, height),
        at(plot, np.log10(20), height),
    )
    assert float(window.parameters.typed.text()) == pytest.approx(20, rel=0.05)
    assert headlines(window)["Terms in use"] == "4 of 10"


@pytest.mark.parametrize("model", ["ridge", "lasso", "elastic-net"])
def test_the_path_against_norm_and_freedom(explore, model):
    window = explore(DIABETES, model=model)
    tab, fit = window.tab("Explore"), window.controller.shown
    choose(tab.against, "vs L1 norm")
    assert tab.path.plot.figure.handle.position == pytest.approx(np.abs(fit.standardised).sum())
    choose(tab.against, "vs degrees of freedom")
    assert tab.path.plot.figure.handle.position == pytest.approx(fit.model.df)


def test_a_rule_stays_in_force_until_lambda_is_moved(explore):
    window = explore(DIABETES, model="lasso")
    click(window.parameters.rules.buttons["1se"])
    tick(window.data.features, "bmi")
    features = list(window.controller.spec.data.features)
    assert "bmi" not in table_text(window)
    assert (
        window.controller.shown.lam
        == lsq_gui.fit(DIABETES, model="lasso", lam="1se", features=features).fit.lam
    )
    enter(window.parameters.typed, "3,5")
    tick(window.data.features, "bmi")
    assert window.controller.shown.lam == 3.5
    assert not any(button.isChecked() for button in window.parameters.rules.buttons.values())


def test_bishops_points_overfit_until_ridge_tames_them(explore, reference_data):
    window = explore(reference_data / "classic/curvefitting.txt")
    choose(window.model.bases.kind, "Polynomial")
    shown = [float(cells[0].replace("−", "-")) for cells in table_text(window).values()]
    assert shown == [0.3137, 7.985, -25.43, 17.37]
    enter(window.model.bases.size_box, 9)
    x, y = curve(window)
    assert np.abs(y - np.sin(2 * np.pi * x)).max() > 1.5
    click(window.model.model.buttons["ridge"])
    enter(window.parameters.typed, 0.01)
    x, y = curve(window)
    assert np.abs(y - np.sin(2 * np.pi * x)).max() < 0.6


def test_the_basis_functions_add_up_to_the_curve(explore):
    window = explore()
    tab = window.tab("Explore")
    terms, total = layers(tab.basis, Lines)
    assert terms.y.sum(axis=0) == pytest.approx(total.y[0])
    assert curve(window)[1] == pytest.approx(total.y[0] + window.controller.shown.coefficients[0])
    choose(tab.scaled, "unscaled")
    (terms,) = layers(tab.basis, Lines)
    assert terms.y.max(axis=1) == pytest.approx(1, abs=1e-3)


def test_partial_residuals_lie_their_residual_from_the_curve(explore):
    window = explore(DIABETES, basis={"bp": "poly:2"})
    (points,) = layers(window.tab("Explore").fit, Points)
    frame = lsq_gui.read(DIABETES)
    residuals = (
        frame["progression"]
        - lsq_gui.fit(frame, basis={"bp": "poly:2"}).predict(frame)["prediction"]
    )
    assert points.x == pytest.approx(frame["bp"].to_numpy())
    assert points.y - np.interp(points.x, *curve(window)) == pytest.approx(
        residuals.to_numpy(), abs=0.01
    )


def test_least_squares_is_validated_against_the_basis_size(explore):
    window = explore(model="ols", basis="poly:2")
    view, frame = window.tab("Explore").validation, window.controller.document.table.frame
    line = next(layer for layer in layers(view, Lines) if layer.legend == "CV")
    errors = 10 ** line.y[0] if view.plot.figure.y.log else line.y[0]
    assert errors[4] ** 2 == pytest.approx(lsq_gui.fit(frame, basis="poly:5").fit.validated.error)
    height = np.mean(view.plot.figure.y.limits)
    drag(view.plot.viewport(), at(view.plot, 2, height), at(view.plot, 5.2, height))
    assert window.model.bases.size_box.value() == 5
    assert "x^5" in table_text(window)


def test_a_category_gives_groups_or_a_curve_for_each_level(explore):
    window = explore(FOLDER / "penguins.csv", features=["flipper_length_mm", "species"])
    tab = window.tab("Explore")
    assert [line.legend for line in layers(tab.fit, Lines)] == ["Adelie", "Chinstrap", "Gentoo"]
    choose(tab.feature, "species")
    assert tab.fit.plot.figure.x.levels == ("Adelie", "Chinstrap", "Gentoo")
    choose(window.model.bases.reference, "Gentoo")
    assert list(table_text(window))[2:] == ["species[Adelie]", "species[Chinstrap]"]


def test_a_thousand_terms_stay_readable(explore):
    window = explore(table(*correlated(120, 1000)), model="lasso")
    grey, coloured = layers(window.tab("Explore").path, Lines)
    assert len(coloured.names) == 24
    assert len(grey.names) > 50
    weights = [cells[0] for cells in table_text(window).values()]
    assert weights.index("0") == window.controller.shown.terms_in_use + 1


def test_while_lambda_moves_many_rows_are_drawn_as_a_subset_that_keeps_the_extremes(explore):
    x, y = correlated(30_000, 3)
    y[12_345] += 25
    own = explore(table(x, y), model="ridge").controller
    moving = Context(Fit(own.shown.analysis, own.spec), own.document, own.pipeline)
    (points,) = [p for p in styled_fit(moving, SliceRequest()).layers if isinstance(p, Points)]
    assert len(points.x) <= 1200
    assert 12_345 in points.rows


def test_the_table_sorts_and_a_hovered_term_lights_up_everywhere(explore):
    window = explore(DIABETES, model="ridge")
    view, plot = window.result.table.view, window.tab("Explore").path.plot
    header = view.horizontalHeader()
    QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(20, 8))
    assert list(table_text(window))[1:4] == ["age", "bmi", "bp"]
    before = pixels(plot), pixels(view)
    (lines,) = [layer for layer in layers(window.tab("Explore").path, Lines) if "s1" in layer.names]
    QTest.mouseMove(plot.viewport(), at(plot, lines.x[-5], lines.y[lines.names.index("s1"), -5]))
    assert window.shell.focus.term == "s1"
    assert (pixels(plot) != before[0]).any()
    assert (pixels(view) != before[1]).any()


def test_bands_follow_the_level_and_equal_the_predictions(explore):
    window = explore(FOLDER / "engel.csv")
    window.tab("Explore").extras["prediction_band"].trigger()
    click(window.parameters.fold.toggle)
    choose(window.findChild(type(window.parameters.validation), "level"), "80%")
    new, mean = layers(window.tab("Explore").fit, Band)
    expected = lsq_gui.fit(FOLDER / "engel.csv", level=0.8).predict({"income": mean.x})
    assert [mean.legend, new.legend] == ["80% confidence", "80% prediction"]
    assert mean.high == pytest.approx(expected["mean_high"].to_numpy())
    assert new.low == pytest.approx(expected["low"].to_numpy())


@pytest.mark.parametrize(
    ("model", "expected"), [("ridge", 0.5**2 / (40 * 0.1**2)), ("lasso", 2 * 0.5**2 / (40 * 0.1))]
)
def test_noise_and_prior_are_tied_to_lambda_both_ways(explore, model, expected):
    window = explore(model=model)
    panel = window.parameters
    click(panel.fold.toggle)
    enter(panel.sigma, 0.5)
    enter(panel.prior, 0.1)
    assert window.controller.shown.lam == pytest.approx(expected)
    enter(panel.typed, expected * 4)
    assert (panel.sigma.text(), float(panel.prior.text())) == (
        "0.5",
        0.05 if model == "ridge" else 0.025,
    )


def test_the_evidence_is_drawn_with_lambda_at_its_peak(explore):
    window = explore()
    window.tab("Explore").extras["draws"].trigger()
    click(window.parameters.rules.buttons["evidence"])
    view = window.tab("Explore").validation
    (line,) = layers(view, Lines)
    assert view.plot.figure.handle.position == pytest.approx(line.x[line.y.argmax()], abs=0.06)
    assert len(layers(window.tab("Explore").fit, Lines)[0].y) == 12


def test_the_lasso_shows_selection_and_nested_error_in_place_of_p_values(explore):
    window = explore(DIABETES, model="lasso")
    assert table_text(window)["bmi"][1] == "100%"
    click_link(window.result, "Nested CV")
    assert 53 < float(headlines(window)["Nested CV RMSE"]) < 57
    click(window.result.copy)
    assert "bmi" in QApplication.clipboard().text()


def test_both_themes_reach_the_plots(explore):
    window = explore()
    for name, colours in (("dark", DARK), ("light", LIGHT)):
        window.shell.theme.choose(name)
        for view in views(settle(window)):
            assert tuple(pixels(view.plot)[1, 1]) == colours.of("surface").getRgb()[:3]


def test_every_tab_fits_a_small_screen(explore):
    window = explore(FOLDER / "penguins.csv", model="elastic-net", basis="gaussian:3")
    for title in TABS:
        window.show_tab(title)
        settle(window)
    window.show_import()
    needed = settle(window).minimumSizeHint()
    assert needed.width() <= 1280
    assert needed.height() <= 680
    for section in window.sections:
        assert section.widget().minimumSizeHint().width() <= section.viewport().width()
