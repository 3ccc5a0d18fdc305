"""Designed experiments by clicks, led by the advice."""

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from lsq_gui.export.report import make_report
from lsq_gui.ui.widgets.inputs import Switch
from lsq_gui.views.context import Context
from lsq_gui.views.figure import Points
from tests.ui.driving import (
    choose,
    click,
    click_link,
    enter,
    layers,
    settle,
    table_text,
    wait_until,
)


def cells(table):
    model = table.model
    return {
        model.text(k, 0): [model.text(k, c) for c in range(1, model.columnCount())]
        for k in range(model.rowCount())
    }


def show_means(window):
    tab = window.show_tab("Effects")
    click(settle(window).tab("Effects").modes.buttons["Group means"])
    return tab.means


def test_tooth_growth_goes_from_a_remark_to_tukeys_differences(explore, reference_data):
    window = explore(reference_data / "classic/ToothGrowth.csv", target="len")
    assert "lack of fit" in window.result.advice.text.text()
    click(window.result.advice.remedy)
    assert not window.result.advice.text.isVisible()
    window.result.pages.setCurrentIndex(3)
    assert table_text(settle(window))["supp:dose"] == ["108", "2", "4.11", "0.022"]
    page = show_means(window)
    assert [len(own.x) for own in layers(page.card, Points)] == [3, 3]
    assert cells(page.tables[0])["VC: 0.5"][0] == "7.98"
    choose(page.by, "overall")
    assert cells(page.tables[1])["0.5 − 1"] == ["−9.13", "1.15", "−11.9", "−6.362", "<0.001"]
    page._copy(1)
    assert QApplication.clipboard().text().splitlines()[1].startswith("0.5 − 1\t-9.1")
    controller = window.controller
    report = make_report(Context(controller.shown, controller.document, controller.pipeline, True))
    assert "Differences between levels of supp within dose" in dict(report.values["means"])


@pytest.mark.slow
def test_chicks_become_groups_and_each_diet_gets_its_own_curve(explore, reference_data):
    window = explore(reference_data / "classic/ChickWeight.csv", target="weight")
    for action in ("Use Chick as groups", "Make it a category", "Fit log(weight)"):
        assert window.result.advice.remedy.text() == action
        click(window.result.advice.remedy)
    click_link(
        settle(window.show_tab("Diagnose").window()).tab("Diagnose"), "Add their interaction"
    )
    window.controller.set_spec(window.controller.spec.with_basis("Time", "poly:2"))
    assert settle(window).model.bases.kind.currentText() == "Polynomial"
    click(window.model.fold.toggle)
    click(next(own for own in window.model.findChildren(Switch) if "the bases" in own.text()))
    assert "Time^2:Diet[3]" in table_text(window)
    assert len(cells(show_means(window).tables[1])) == 6


def test_three_features_can_be_crossed(explore, reference_data):
    window = explore(reference_data / "classic/npk.csv", features=["N", "P", "K"])
    click(window.model.fold.toggle)
    choose(window.model.third, "K")
    click(window.model.add_pair)
    assert [*table_text(window)][4:] == ["N:P", "N:K", "P:K", "N:P:K"]


def test_the_profiler_finds_the_best_settings(explore, reference_data):
    window = explore(reference_data / "classic/response_surface.csv")
    click_link(window.result.advice, "Fit a full quadratic")
    tab = window.show_tab("Predict")
    click_link(settle(window).tab("Predict"), "Maximise")
    assert [card.entry.text() for card in tab.cards[:2]] == ["86.9462", "176.529"]
    enter(tab.cards[1].entry, "172")
    click(tab.cards[1].lock)
    enter(tab.goal, "79")
    assert (tab.headline.text(), tab.cards[1].entry.text()) == ("yield = 79", "172")
    enter(tab.goal, "90")
    assert window.messages.entries[0].message.text.startswith("The nearest prediction")


def test_the_remark_stands_beside_the_estimates_and_opens_the_report(explore, reference_data):
    window = explore(reference_data / "cases/bradford.tsv")
    click_link(window.messages, "Estimate from the curve")
    rows, controller = window.tab("Predict").rows, window.controller
    assert "from 0.542 to 0.44" in rows.advice.text.text()
    report = make_report(Context(controller.shown, controller.document, controller.pipeline, True))
    assert report.values["caution"] == rows.advice.text.text()
    click(rows.advice.remedy)
    assert rows.predicted.frame["mean"][0] == pytest.approx(0.440, abs=5e-4)


@pytest.mark.offers_auto
def test_a_reopened_project_has_the_same_remark_and_offer(explore, tmp_path):
    x = np.linspace(0, 3, 80)
    window = explore({"x": x[::-1] % 1.1, "u": x, "y": np.exp(x) + np.sin(40 * x) - 5})
    shown = window.result.advice.text.text(), window.result.offer.text()
    projects = window.project_actions.projects
    projects.save(projects.current, tmp_path / "kept.lsq", window.page)
    wait_until(lambda: not projects.saving)
    again = explore(tmp_path / "kept.lsq").result
    assert all(shown)
    assert (again.advice.text.text(), again.offer.text()) == shown
