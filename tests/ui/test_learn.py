"""The Learn tab, through its real widgets."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from lsq_gui.teaching import simulation
from lsq_gui.teaching.lessons import lessons
from lsq_gui.ui.plots.card import PlotCard
from lsq_gui.ui.tabs.learn.tab import _PAGES
from lsq_gui.views.figure import Lines, Points, Segments
from tests.support import correlated, table
from tests.ui.driving import (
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
)
from tests.views.test_learn import corners, named


@pytest.fixture(autouse=True)
def few_samples(monkeypatch):
    monkeypatch.setattr(simulation, "SAMPLES", 20)


def open_lesson(window, title):
    (action,) = [a for a in window.menus.lessons.actions() if a.text().endswith(title)]
    action.trigger()
    tab = settle(window).tab("Learn")
    return tab.pages[tab.page]


@pytest.fixture
def sandbox(explore):
    window = explore()
    window.menus.sandbox.trigger()
    return settle(window).tab("Learn").pages["Sandbox"]


def points(page):
    return corners(layers(page.fit, Points)[0])


def height_at(page, x):
    curve = layers(page.fit, Lines)[-1]
    return np.interp(x, curve.x, curve.y[0])


@pytest.mark.slow
def test_next_leads_through_every_step_with_all_its_figures(explore):
    window = explore()
    window.show_tab("Learn").lessons.menu().actions()[0].trigger()
    for lesson in lessons():
        for step in lesson.steps:
            assert (settle(window).page, window.note.text.text()) == (step.page, step.text)
            assert lesson.title in window.note.title.text()
            cards = [card for card in window.findChildren(PlotCard) if card.isVisible()]
            assert cards
            assert [card.plot.excuse for card in cards if not card.plot.figure] == []
            window.note.next.click()
    click(window.note.back)
    assert (window.note.next.text(), window.controller.document.sandbox.noise) == ("Answer", 0.3)


def test_a_trial_line_is_dragged_to_the_bottom_of_the_bowl(explore):
    page = open_lesson(window := explore(), "Least squares")
    fit, plot = window.controller.shown, page.line.plot
    for x in layers(page.line, Points)[-1].x:
        drag(plot.viewport(), at(plot, x, 0), at(plot, x, fit.coefficients @ [1, x]))
    assert corners(layers(page.bowl, Points)[-1])[0] == pytest.approx(fit.coefficients, abs=0.03)
    drag(page.bowl.plot.viewport(), at(page.bowl.plot, 0, 2), at(page.bowl.plot, 0, 1))
    assert np.polyfit(
        layers(page.line, Lines)[0].x, layers(page.line, Lines)[0].y[0], 1
    ) == pytest.approx([1, 0], abs=0.03)
    click_link(page, "Go to the bottom")
    assert page.bowl.card.title.text() == "Gradient: (0, 0)"


def test_the_matrices_follow_a_dragged_point(explore):
    page = open_lesson(window := explore(), "The algebra")
    (x, y), plot, before = points(page)[0], page.fit.plot, pixels(page.steps)
    drag(plot.viewport(), at(plot, x, y), at(plot, x, y + 1))
    assert [row[0] for row in page.steps.lines[1][2].cells] == [
        own[0] for own in table_text(window).values()
    ]
    assert (pixels(page.steps) != before).any()


def test_a_constant_a_slope_and_sigma_are_dragged(explore):
    page = open_lesson(window := explore(), "Likelihood")
    drag(page.error.plot.viewport(), at(page.error.plot, 1, 1), at(page.error.plot, 0.5, 1))
    assert named(page.rows.plot.figure, "c").value == pytest.approx(0.5, abs=0.03)
    click(window.note.next)
    page = window.tab("Learn").pages["Likelihood"]
    best = layers(page.sigma, Points)[0].y[0]
    drag(
        page.coefficient.plot.viewport(),
        at(page.coefficient.plot, 2.2, -5),
        at(page.coefficient.plot, 2.4, -5),
    )
    curve = layers(page.bells, Lines)[-1]
    assert np.polyfit(curve.x, curve.y[0], 1)[0] == pytest.approx(2.4, abs=0.02)
    drag(page.sigma.plot.viewport(), at(page.sigma.plot, 0.5, -5), at(page.sigma.plot, 0.6, -5))
    assert layers(page.sigma, Points)[0].x[0] == pytest.approx(0.6, abs=0.01)
    assert layers(page.sigma, Points)[0].y[0] < best - 2


def test_each_row_is_held_out_once_and_the_mean_is_results(explore):
    page, held = open_lesson(window := explore(), "Choosing λ"), []
    for _ in range(5):
        held += named(page.rows.plot.figure, "held out").rows.tolist()
        page.later.click()
        settle(window)
    assert sorted(held) == list(range(30))
    assert page.errors.card.title.text().endswith(headlines(window)["CV RMSE"])


def test_own_functions_are_typed_and_a_mistake_is_named(explore):
    window = explore({"t": np.arange(1.0, 21), "y": 3 + 2 * np.log(np.arange(1.0, 21))})
    choose(window.model.bases.kind, "Your own functions")
    enter(window.model.bases.functions, "ln(x); x > 5")
    assert [own[0] for own in table_text(window).values()] == ["3", "2", "0"]
    assert layers(window.tab("Explore").basis, Lines)[0].names[0] == "ln(t)"
    for text, cause in (
        ("a*x", "a is unknown"),
        ("ln(x - 3)", "ln(t - 3) has no value where t is 1"),
    ):
        enter(window.model.bases.functions, text)
        assert cause in window.messages.entries[0].message.text


def test_presenting_thickens_lines_and_enlarges_text(explore):
    page = open_lesson(window := explore(), "Ridge")

    def sizes():
        drawn = pixels(page.tradeoff.plot).astype(int)
        return (np.ptp(drawn, axis=2) > 60).mean(), window.note.text.fontMetrics().height()

    before = np.array(sizes())
    window.menus.presenting.trigger()
    settle(window)
    assert (sizes() > 1.25 * before).all()


def test_the_curve_follows_a_dragged_point_on_still_axes_in_one_undo_step(sandbox):
    window, plot = sandbox.window(), sandbox.fit.plot
    window.controller.change(lam=0.01)
    settle(window)
    before, frame = points(sandbox), plot.frame()
    (x, y), seen = before[22], []
    path = [at(plot, x, y + rise) for rise in (0, 0.8, 1.6, 2.4, 9)]
    drag(plot.viewport(), *path, each=lambda: seen.append((height_at(sandbox, x), plot.frame())))
    heights, frames = zip(*seen, strict=True)
    assert (np.diff(heights) > 0).all()
    assert set(frames) == {frame}
    assert points(sandbox)[22] == pytest.approx([x, frame.up[1]], abs=0.02)
    window.controller.history.undo()
    settle(window)
    assert (points(sandbox) == before).all()


def test_points_are_added_and_deleted_with_the_mouse(sandbox):
    plot, before = sandbox.fit.plot, points(sandbox)
    drag(plot.viewport(), at(plot, 0.8, 1.4))
    assert points(sandbox)[30] == pytest.approx([0.8, 1.4], abs=0.02)
    QTest.mouseClick(plot.viewport(), Qt.MouseButton.RightButton, pos=at(plot, *before[3]))
    settle(sandbox.window())
    assert (points(sandbox)[:-1] == np.delete(before, 3, axis=0)).all()


def test_points_are_edited_with_the_keyboard(sandbox):
    before = points(sandbox)

    def press(*keys):
        for key in keys:
            QTest.keyClick(sandbox.fit.plot, key)
        settle(sandbox.window())
        return points(sandbox)

    moved = press(Qt.Key.Key_Right, Qt.Key.Key_Right, Qt.Key.Key_Up)
    assert np.argwhere(moved > before).tolist() == [[1, 1]]
    assert (press(Qt.Key.Key_Backspace) == np.delete(before, 1, axis=0)).all()
    assert press(Qt.Key.Key_Plus)[-1, 0] == pytest.approx(0.5)


def test_sticks_reach_the_curve_and_squares_are_painted(sandbox):
    click(sandbox.sticks)
    x, top, _, foot = layers(sandbox.fit, Segments)[0].ends.T
    assert top == pytest.approx(points(sandbox)[:, 1])
    assert foot == pytest.approx(height_at(sandbox, x), abs=1e-3)
    plain = pixels(sandbox.fit.plot)
    click(sandbox.squares)
    assert (pixels(sandbox.fit.plot) != plain).any(axis=2).sum() > 5000


def test_the_generator_draws_what_its_controls_say(sandbox):
    controls, before = sandbox.generator.controls, points(sandbox)
    click(sandbox.generator.resample)
    assert (points(sandbox) != before).all()
    choose(controls["function"], "Step")
    enter(controls["rows"], 12)
    enter(controls["noise"], 0)
    assert points(sandbox)[:, 1].tolist() == [-1] * 6 + [1] * 6
    choose(controls["function"], "Sparse linear")
    assert named(sandbox.terms.plot.figure, "true coefficient").y.tolist() == [2, -1.5, 1]
    enter(controls["correlation"], 3)
    assert "correlation from 0" in sandbox.window().controller.notice.text
    assert controls["correlation"].text() == "0.6"


def test_a_users_rows_cannot_be_moved_and_the_sandbox_is_one_click_away(explore):
    x, y = correlated(30, 1)
    window = explore({"x": x[:, 0], "y": y})
    page = window.show_tab("Learn").pages["Sandbox"]
    settle(window)
    plot, before = page.fit.plot, points(page)
    drag(plot.viewport(), at(plot, *before[0]), at(plot, *before[1]))
    assert (points(page) == before).all()
    assert not page.generator.isVisible()
    click_link(page, "Open the sandbox")
    assert page.generator.isVisible()
    assert not page.notice.isVisible()
    assert named(plot.figure, "truth E[y|x]")


def test_the_textbook_switch_gives_the_closed_form(explore):
    x, y = correlated(10, 2)
    window = explore(table(x, y), model="ridge", lam=0.3)
    tab, design = window.show_tab("Learn"), np.column_stack([np.ones(10), x])
    click(tab.textbook)
    expected = np.linalg.solve(design.T @ design + 3 * np.eye(3), design.T @ y)
    assert window.controller.shown.coefficients == pytest.approx(expected)
    window.controller.history.undo()
    assert not tab.textbook.isChecked()


def test_the_projection_rotates_by_mouse_and_keys(explore):
    page = open_lesson(window := explore(), "Projection")
    plot = page.figure.plot

    def residual():
        settle(window)
        return corners(named(plot.figure, "least-squares residual"))

    start = residual()
    drag(plot.viewport(), QPoint(100, 100), QPoint(200, 100))
    assert residual()[0, 0] != pytest.approx(start[0, 0])
    for _ in range(15):
        QTest.keyClick(plot, Qt.Key.Key_Up)
    assert residual()[0] == pytest.approx(residual()[1])  # from above, y hides its foot
    QTest.keyClick(plot, Qt.Key.Key_Home)
    assert residual() == pytest.approx(start)
    assert page.facts.lines[1][1].text() == "90.0°"


def test_moving_lambda_narrows_the_fits_and_draws_no_new_samples(explore, monkeypatch):
    page = open_lesson(window := explore(), "Ridge")
    monkeypatch.delattr(simulation, "fresh_scatter")
    plot = page.tradeoff.plot

    def spread():
        return named(page.samples.plot.figure, "20 of the fits").y.var(axis=0).mean()

    before = spread()
    drag(plot.viewport(), at(plot, -3, 0.2), at(plot, 0, 0.2))
    assert window.controller.spec.lam == pytest.approx(1, rel=0.1)
    assert spread() < before / 3


def test_the_degree_is_dragged_on_bias_and_variance(explore):
    open_lesson(window := explore(), "Overfitting")
    choose(window.tab("Learn").chooser, "Bias and variance")
    plot = window.tab("Learn").pages["Bias and variance"].tradeoff.plot
    drag(plot.viewport(), at(plot, 8, 0.1), at(plot, 3, 0.1))
    assert window.controller.spec.terms.basis == "poly:3"
    bias, variance = (named(plot.figure, name).y[0] for name in ("bias²", "variance"))
    assert bias[0] > variance[0]
    assert bias[7] < variance[7]


def test_any_two_weights_are_shown_either_way(explore):
    window = explore(table(*correlated(40, 4)))
    tab = window.show_tab("Learn")
    choose(tab.chooser, "Sparsity")
    page = tab.pages["Sparsity"]
    click_link(page.notice, "Lasso")
    choose(page.across, "x4")
    choose(page.up, "x2")
    weights = window.controller.shown.standardised[[3, 1]]
    assert corners(named(page.plane.plot.figure, "solution"))[0] == pytest.approx(weights)
    choose(page.up, "x4")  # which swaps them
    click(page.reading.buttons[True])
    assert corners(named(page.plane.plot.figure, "MAP"))[0] == pytest.approx(weights[::-1])


def test_every_page_draws_auto(explore):
    window = explore()
    window.menus.sandbox.trigger()
    settle(window).controller.set_model("auto")
    tab, drawn = window.show_tab("Learn"), []
    for name in _PAGES:
        tab.show_page(name)
        settle(window)
        plots = [card.plot for card in tab.findChildren(PlotCard) if card.isVisible()]
        assert not [
            plot.excuse for plot in plots if not plot.figure and "went wrong" in plot.excuse
        ]
        drawn += [name] * bool(plots and all(plot.figure for plot in plots))
    assert [name for name in drawn if name.startswith("Bias")]
