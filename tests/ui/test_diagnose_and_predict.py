import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

import lsq_gui
from lsq_gui.analysis.equation import number
from lsq_gui.analysis.samples import FOLDER
from lsq_gui.export.report import make_report
from lsq_gui.views.context import Context
from lsq_gui.views.figure import Image, Lines, Points
from tests.support import correlated, table
from tests.ui.driving import (
    LEFT,
    at,
    choose,
    click,
    click_link,
    drag,
    enter,
    layers,
    message_codes,
    pixels,
    settle,
    table_text,
)

PENGUINS = FOLDER / "penguins.csv"
FEATURES = ["flipper_length_mm", "bill_depth_mm", "species"]


@pytest.fixture
def with_outlier(tmp_path):
    """A blank in row 3 and an outlier in row 51."""
    rng = np.random.default_rng(0)
    lines = [f"{x:.3f},{2 * x + rng.normal():.3f}" for x in rng.uniform(0, 10, 60)]
    lines[2], lines[50] = "4,", "9,-20"
    (path := tmp_path / "outlier.csv").write_text("\n".join(["x,y", *lines]))
    return path


def test_an_outlier_has_one_name_everywhere_and_one_click_excludes_it(explore, with_outlier):
    window = explore(with_outlier)
    plot = window.tab("Explore").fit.plot
    QTest.mouseClick(plot.viewport(), LEFT, pos=at(plot, 9, -20))
    assert window.status.selected.text() == "Selected: row 51"
    tab = window.show_tab("Diagnose")
    settle(window)
    assert tab.remarks.entries[0].message.text.startswith("Row 51 ")
    assert tab.views[3].plot.figure.caption.endswith("row 51")
    click_link(tab.remarks, "Exclude it")
    assert tab.remarks.entries[0].message.text.startswith("Nothing stands out")
    assert float(table_text(window)["x"][0]) == pytest.approx(2, abs=0.1)
    assert layers(tab.views[0], Points)[-1].rows.tolist() == [50]


def test_brushed_rows_are_marked_excluded_and_restored(explore, with_outlier):
    window = explore(with_outlier)
    view, before = window.tab("Explore").fit, table_text(window)
    unmarked = pixels(view.plot)
    drag(view.plot.viewport(), at(view.plot, 7, -22), at(view.plot, 9.8, 0))
    assert window.shell.focus.rows.tolist() == [50]
    assert (pixels(view.plot) != unmarked).any()
    click(window.status.exclude)
    assert "excluded" in message_codes(window)
    cross = layers(view, Points)[-1]
    assert (cross.legend, cross.x.tolist()) == ("excluded", [9])
    QTest.mouseClick(view.plot.viewport(), LEFT, pos=at(view.plot, 9, cross.y[0]))
    click(window.status.restore)
    assert table_text(window) == before


def test_brushing_selects_rows_that_are_not_drawn(explore):
    x, y = correlated(20_000, 3)
    window = explore(table(x, y))
    plot = window.show_tab("Diagnose").views[0].plot
    settle(window)
    (left, right), (_, top) = plot.box.viewRange()
    drag(plot.viewport(), at(plot, left, 0), at(plot, right + 1, top + 1))
    assert len(window.shell.focus.rows) == pytest.approx(10_000, rel=0.03)


def test_rows_chosen_in_the_table_are_selected_in_the_plots(explore):
    window = explore(PENGUINS)
    view = window.show_tab("Data").rows
    QTest.mouseClick(view.viewport(), LEFT, pos=view.visualRect(view.model().index(6, 1)).center())
    assert window.status.selected.text() == "Selected: row 7"


def test_residuals_against_any_column_and_variance_inflation(explore):
    window = explore(PENGUINS, features=FEATURES)
    tab = window.show_tab("Diagnose")
    settle(window)
    choose(tab.against, "island")
    assert tab.views[0].plot.figure.x.levels == ("Biscoe", "Dream", "Torgersen")
    choose(tab.fourth, "inflation")
    assert len(layers(tab.views[3], Lines)[0].y) == 3


@pytest.mark.parametrize("model", ["ols", "ridge", "lasso"])
def test_the_profiler_follows_dragged_and_typed_values(explore, model):
    window = explore(PENGUINS, features=FEATURES, model=model)
    tab = window.show_tab("Predict")
    settle(window)
    flipper, depth, species = tab.cards[:3]
    height = np.mean(flipper.plot.figure.y.limits)
    drag(flipper.plot.viewport(), at(flipper.plot, 200, height), at(flipper.plot, 220, height))
    assert float(flipper.entry.text()) == pytest.approx(220, abs=1)
    enter(flipper.entry, 220)
    enter(depth.entry, 25)
    choose(species.levels, "Gentoo")
    new = dict(zip(FEATURES, ([220], [25], ["Gentoo"]), strict=True))
    expected = lsq_gui.fit(PENGUINS, features=FEATURES, model=model).predict(new).row(0, named=True)
    assert tab.headline.text() == f"body_mass_g = {number(expected['prediction'], 5)}"
    assert f"{number(expected['low'])} to {number(expected['high'])}" in tab.detail.text()
    assert tab.detail.text().endswith("Extrapolated in bill_depth_mm.")


def test_the_map_shows_two_chosen_features(explore):
    a, b, c = np.random.default_rng(0).uniform(size=(3, 100))
    window = explore({"a": a, "b": b, "c": c, "y": 3 * a + 2 * b - c})
    tab = window.show_tab("Predict")
    click(tab.modes.buttons[1])
    choose(tab.up, "c")
    (image,) = layers(tab.map, Image)
    assert (tab.map.plot.figure.x.label, tab.map.plot.figure.y.label) == ("a", "c")
    assert (image.values[0, -1], image.values[-1, 0]) == pytest.approx((1, 0))


def test_rows_without_a_target_and_pasted_rows_are_predicted(explore, with_outlier):
    window = explore(with_outlier)
    tab = window.show_tab("Predict")
    click(tab.modes.buttons[2])
    expected = lsq_gui.fit(with_outlier).predict({"x": [4, 50]})
    assert tab.rows.predicted.row_numbers.tolist() == [3]
    assert float(tab.rows.view.model().index(0, 1).data()) == pytest.approx(
        expected["prediction"][0]
    )
    QApplication.clipboard().setText("name\tx\nnear\t4\nfar\t50\n")
    next(a for a in window.menus.edit.actions() if "Paste" in a.text()).trigger()
    settle(window)
    click_link(tab.rows, "Copy")
    header, _, far = (line.split("\t") for line in QApplication.clipboard().text().splitlines())
    assert header == ["x", *expected.columns, "name"]
    assert far[6:] == ["extrapolated in x", "far"]


def test_a_curve_that_the_data_do_not_determine_is_dashed_and_keeps_their_scale(explore):
    data = {"x": [1, 2, 3, 4, 5, 6, 7, 40] * 2, "y": [*range(8), *range(2, 10)]}
    window = explore(data, basis="sigmoid:9")
    figure = window.tab("Explore").fit.plot.figure
    dashed = [layer.legend for layer in figure.layers if getattr(layer, "dashed", False)]
    assert dashed == ["minimum-norm fit"]
    assert -2 < figure.y.limits[0] < figure.y.limits[1] < 11
    labels = window.show_tab("Predict").findChildren(QLabel)
    settle(window)
    assert "No prediction of y" in [label.text() for label in labels]


@pytest.mark.parametrize(("unit", "length"), [("day", 1), ("year", 365.25)])
def test_a_series_opens_on_its_forecast_which_is_drawn(explore, unit, length):
    days, steps = np.arange(100).astype("datetime64[D]"), np.arange(114)
    y = 5 + steps / 10 + np.random.default_rng(0).normal(0, 0.01, 114)
    window = explore({"day": days, "sales": y[:100]}, date_unit=unit)
    tab = window.show_tab("Predict")
    click(tab.modes.buttons[2])
    assert tab.rows.forecast.isVisible()
    observed, ahead = layers(tab.rows.forecast, Lines)
    assert (observed.x[-1], ahead.x[0]) == pytest.approx((99 / length, 100 / length))
    assert ahead.y[0] == pytest.approx(y[100 : 100 + len(ahead.x)], abs=0.05)
    assert all(column.count() for column in tab.rows.predicted.frame)
    assert tab.rows.steps.value() == len(ahead.x)
    tab.rows.steps.selectAll()
    QTest.keyClicks(tab.rows.steps, "30\r")
    settle(window)
    assert len(layers(tab.rows.forecast, Lines)[1].x) == tab.rows.view.model().rowCount() == 30
    own = window.controller
    report = make_report(Context(own.shown, own.document, own.pipeline, waits=True))
    assert len(dict(report.values["unknowns"])["Forecast"].cells) == 1 + 30
    choose(tab.rows.source, "All rows")
    assert not tab.rows.forecast.isVisible()
    assert not tab.rows.steps.isVisible()


def test_a_feature_has_one_colour_in_the_path_and_the_table(explore):
    window = explore(PENGUINS, features=FEATURES, model="ridge", basis={FEATURES[0]: "poly:3"})
    (lines,) = [own for own in layers(window.tab("Explore").path, Lines) if own.labels]
    drawn = dict(zip(lines.names, lines.colours, strict=True))
    owners = {next(f for f in FEATURES if f in name): colour for name, colour in drawn.items()}
    assert sorted(owners.values()) == [0, 1, 2] == sorted({*drawn.values()})
    terms = window.result.table.model.terms
    assert dict(zip(terms.names[1:], terms.colours[1:], strict=True)) == drawn


def test_predictions_begin_with_the_rows_names(explore):
    x = np.random.default_rng(0).normal(size=(4, 12))
    y = np.append(x.sum(axis=0)[:-1], np.nan)
    window = explore({"Sample": [*"abcdefghijkl"], "u": x[0], "v": x[1], "w": x[2], "y": y})
    (tab := window.show_tab("Predict")).show_unknowns()
    settle(window)
    assert tab.rows.predicted.frame.row(0)[0] == "l"
