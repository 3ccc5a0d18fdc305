"""The window shows what suits the model, and keeps what matters in sight."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QFont, QFontMetrics
from PySide6.QtTest import QTest

from lsq_gui.export.report import make_report
from lsq_gui.project.archive import save_project
from lsq_gui.ui.menus import remember_file
from lsq_gui.ui.widgets.basics import Collapsible, cut_apart
from lsq_gui.views.context import Context
from lsq_gui.views.figure import Band, Image, Lines, Points, Segments
from tests.support import correlated, table
from tests.ui.driving import click, click_link, layers, message_codes, settle

RANDOM = np.random.default_rng(0)


def test_a_line_gets_a_large_fit_with_its_residuals_and_any_plot_fills_the_tab(explore):
    window = explore({"x": np.arange(20.0), "y": RANDOM.normal(size=20)})
    tab = window.tab("Explore")
    assert [view.card.title.text() for view in tab.views] == ["Fit", "Residuals"]
    assert tab.fit.plot.width() > 0.9 * tab.width()
    click(window.model.model.buttons["ridge"])
    assert [view.isVisible() for view in tab.views] == [True] * 4
    small = tab.path.plot.size()
    click(tab.path.card.enlarge)
    assert tab.path.plot.height() > 0.85 * tab.height()
    window.controller.change(lam=3.0)
    assert settle(window).tab("Explore").path.plot.figure.handle.label == "λ = 3"
    click(tab.path.card.enlarge)
    assert tab.path.plot.size() == small


def test_levels_are_points_with_intervals_and_all_are_named(explore):
    codes = np.arange(200) % 25
    y = codes + RANDOM.normal(size=200)
    view = explore({"g": [f"level {k:02}" for k in codes], "y": y}).tab("Explore").fit
    assert not layers(view, Lines)
    assert layers(view, Points)[-1].x == pytest.approx(np.bincount(codes, y) / 8)
    assert len(layers(view, Segments)[0].ends) == 25
    axis = view.plot.axes["left"]
    assert len(axis.tickValues(*view.plot.frame().up, view.plot.box.height())[0][1]) == 25


def test_an_interaction_slopes_as_its_coefficient_says(explore):
    x, is_common = RANDOM.uniform(size=100), np.arange(100) > 20
    data = {"x": x, "g": np.where(is_common, "b", "a"), "y": x + 3 * x * is_common}
    window = explore(data, interactions="all", model="ridge", lam=1e-8)
    window.shell.focus.look_at("x")
    terms = layers(settle(window).tab("Explore").basis, Lines)[0]
    assert np.polyfit(terms.x, terms.y[terms.names.index("x:g[b]")], 1)[0] == pytest.approx(3)


def test_names_that_are_cut_still_differ(qapp):
    names = [f"Neighbourhood[{part} of the old town]" for part in ("North", "South", "Southeast")]
    metrics = QFontMetrics(QFont())
    cut = cut_apart(names, metrics, 60)
    assert len({*cut}) == 3
    assert max(map(metrics.horizontalAdvance, cut)) <= 60


def test_the_target_the_model_and_the_rules_stay_in_sight(explore):
    window = explore(table(*correlated(60, 20)), model="elastic-net", basis="gaussian:3")
    window.resize(1280, 690)
    for fold in window.side.findChildren(Collapsible):
        fold.toggle.setChecked(True)
    QTest.qWait(50)
    assert window.height() == 690
    for control in (
        window.data.target,
        window.model.model,
        window.parameters.slider,
        *window.parameters.rules.buttons.values(),
    ):
        if control.isVisible():
            assert control.visibleRegion().contains(QPoint(4, control.height() - 2))


@pytest.mark.parametrize("rows", [1452, 40_000])
def test_at_rest_fit_shows_every_row(explore, rows):
    view = explore(table(*correlated(rows, 3))).tab("Explore").fit
    assert "rows drawn" not in view.plot.figure.caption
    assert layers(view, Image) if rows > 2000 else len(layers(view, Points)[0].x) == rows


def test_a_spectrum_shows_its_coefficients_and_a_whole_minimum(explore, reference_data):
    window = explore(reference_data / "classic/gasoline.csv", target="octane", model="lasso")
    figure, own = window.tab("Explore").basis.plot.figure, window.controller
    assert (figure.x.label, round(figure.x.limits[0], -2)) == ("nm", 900)
    assert own.shown.analysis.cv.error[-1] > 1.1 * own.shown.analysis.cv.error.min()
    report = make_report(Context(own.shown, own.document, own.pipeline, waits=True))
    titles = [other.title for other in report.figures]
    assert (titles[0], titles.count(figure.title)) == (figure.title, 1)
    window.tabs.setCurrentIndex(1)
    page = settle(window).tab("Effects").features
    assert [card.plot.figure.title for card in page.cards if card.isVisible()] == [figure.title]
    assert "nm" in page.sentences.text()
    assert not page.table.isVisible()


def test_the_last_project_is_offered_at_launch(explore, tmp_path):
    first = explore({"x": [1, 2, 3.0], "y": [2, 4, 7.0]})
    save_project(first.controller.document, path := tmp_path / "mine.lsq")
    remember_file(path)
    click_link((window := explore()).messages, "Open it")
    assert window.controller.shown.count == 3
    assert "last_project" not in message_codes(window)


def test_the_delete_key_of_a_mac_excludes_rows(explore):
    window = explore({"x": np.arange(9.0), "y": RANDOM.normal(size=9)})
    window.shell.focus.select(np.array([2]))
    window.activateWindow()
    assert QTest.qWaitForWindowActive(window)
    QTest.keyClick(window.windowHandle(), Qt.Key.Key_Backspace)
    assert settle(window).controller.spec.data.excluded == (2,)


def test_a_band_is_in_view_and_a_flag_has_whole_ticks(explore):
    rng = np.random.default_rng(0)
    view = (
        explore({"smoke": np.arange(60) % 2, "low": 1 * (rng.random(60) < 0.3)}).tab("Explore").fit
    )
    (band,), figure = layers(view, Band), view.plot.figure
    assert band.high.max() < figure.y.limits[1]
    assert view.plot.axes["bottom"].tickValues(*figure.x.limits, 600)[0][1] == [0, 1]


def test_a_late_entry_does_not_spoil_another_basis(explore):
    window = explore({"x": np.arange(30.0), "y": np.sin(np.arange(30.0))}, basis="spline:5")
    window.model.bases.period_slider.setValue(10)
    assert settle(window).controller.spec.terms.basis == "spline:5"
