"""Curves and the bench, by clicks."""

import re

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from python_calamine import CalamineWorkbook

import lsq_gui
from lsq_gui.analysis.samples import FOLDER
from lsq_gui.project.archive import load_project, save_project
from lsq_gui.ui import exports
from lsq_gui.ui.paper_dialog import PaperDialog
from lsq_gui.views.figure import Lines, Points, Segments
from tests.ui.driving import (
    LEFT,
    choose,
    click,
    click_link,
    drag,
    enter,
    layers,
    message_codes,
    settle,
    table_text,
)
from tests.ui.test_sharing import export_menu, pick


def kinetics():
    rng, x = np.random.default_rng(0), np.tile(np.geomspace(0.1, 10, 7).repeat(2), 2)
    y = np.repeat([10, 6], 14) * x / (1.5 + x) + rng.normal(size=28) / 6
    return pl.DataFrame({"conc": x, "drug": ["none"] * 14 + ["some"] * 14, "rate": y})


def pick_curve(window, name):
    panel = window.model.curve
    panel.chooser.menu().popup(window.geometry().center())
    texts = {key: tile.text() for key, tile in settle(window).model.curve.gallery.tiles.items()}
    QTest.mouseClick(panel.gallery.tiles[name], LEFT)
    settle(window)
    return texts


@pytest.mark.slow
def test_one_click_finds_the_curve_and_the_gallery_ranks_them_all(explore):
    window = explore(kinetics())
    click(window.model.model.buttons["curve"])
    assert (window.result.title.text(), window.model.curve.by.currentText()) == (
        "Michaelis–Menten",
        "drug",
    )
    assert float(table_text(window)["Vmax[some]"][0]) == pytest.approx(6, rel=0.05)
    texts = pick_curve(window, "power")
    assert texts["michaelis-menten"].endswith("1. best")
    assert re.search(r"AICc \+\d\d", texts["power"])
    assert list(table_text(window)) == ["A[none]", "A[some]", "b[none]", "b[some]"]
    for title in ("Effects", "Diagnose", "Predict", "Compare", "Learn", "Data"):
        tab = window.show_tab(title)
        cards = getattr(tab, "views", None) or getattr(tab, "cards", [])
        settle(window)
        assert all(card.plot.figure for card in cards if card.isVisible()), title


def test_dragging_a_parameter_holds_it_and_moves_the_plots(explore):
    window = explore(kinetics()[:14], curve="michaelis-menten")
    own, tab, seen = window.model.curve.sliders.rows[1], window.tab("Explore"), []

    def look():
        (dot,), (profile,) = layers(tab.path, Points), layers(tab.path, Lines)
        assert dot.y == pytest.approx(np.interp(dot.x, profile.x, profile.y[0]), rel=0.02)
        seen.append((layers(tab.fit, Lines)[0].y[0, -1], layers(tab.basis, Lines)[1].y[0, -1]))

    drag(own.slider, *(QPoint(own.slider.width() * k // 10, 10) for k in (5, 6, 7, 8)), each=look)
    assert (np.diff(seen, axis=0) > 0).all()
    ((name, value),) = window.controller.spec.curve.fixed
    x, y = (kinetics()[:14][name].to_numpy() for name in ("conc", "rate"))
    shape = x / (value + x)
    assert (name, own.lock.isChecked()) == ("Km", True)
    assert float(own.typed.text()) == pytest.approx(value, rel=1e-3)
    assert float(table_text(window)["Vmax"][0]) == pytest.approx(shape @ y / (shape @ shape), 1e-3)
    click(own.lock)
    assert float(table_text(window)["Km"][0]) == pytest.approx(1.5, rel=0.1)


def test_sharing_bounds_and_a_nested_comparison(explore):
    window = explore(kinetics(), curve="michaelis-menten", by="drug")
    expected = lsq_gui.fit(kinetics(), curve="michaelis-menten", by="drug").to_dict()["f_tests"][
        "Km"
    ]
    window.pin()
    sliders = window.model.curve.sliders
    click(sliders.fold.toggle)
    click(sliders.rows[1].shared)
    assert "Km" in table_text(window)
    compare = window.show_tab("Compare")
    settle(window)
    assert f"F(1, 24) = {expected['f']:.4g}" in compare.messages.entries[0].message.text
    enter(sliders.rows[1].high, 1)
    assert table_text(window)["Km"] == ["1", "–"]


def test_a_formula_is_checked_as_it_is_typed(explore):
    window = explore(kinetics()[:14], curve="power")
    panel = window.model.curve
    panel.formula.selectAll()
    QTest.keyClicks(panel.formula, "top*(1 - exp(-conc/")
    assert "incomplete" in panel.verdict.text()
    QTest.keyClicks(panel.formula, "tau))")
    assert panel.verdict.text() == "Fits top and tau, along conc."
    enter(panel.formula, panel.formula.text())
    assert (
        [row.name.text() for row in panel.sliders.rows]
        == list(table_text(window))
        == ["top", "tau"]
    )


def test_an_assay_goes_to_a_figure_a_workbook_a_report_and_a_project(
    explore, tmp_path, monkeypatch
):
    window = explore(FOLDER / "elisa.csv", curve="logistic4")
    fit = window.tab("Explore").fit
    rows, unknowns = layers(fit, Points)
    assert (fit.plot.figure.x.log, len(unknowns.x)) == (True, 15)
    assert rows.x[0] == fit.plot.figure.x.zero[0] < rows.x[2] == pytest.approx(np.log10(7.8))
    pick(window, export_menu(window), "Figure for a paper")
    dialog = settle(window).findChild(PaperDialog)
    for name, text in (("title", "<b>IL-6"), ("width", 100)):
        dialog.controls[name].setFocus()
        dialog.controls[name].selectAll()
        QTest.keyClicks(dialog.controls[name], f"{text}\r")
    dialog.controls["replicates"].activated.emit(1)
    QTest.mouseClick(dialog.controls["equation"], LEFT, pos=QPoint(8, 8))
    settle(window)
    assert len(layers(fit, Segments)[0].ends) == 10
    assert (dialog.picture.figure.title, "EC50 = 201.5" in dialog.picture.figure.caption) == (
        "<b>IL-6",
        True,
    )
    monkeypatch.setattr(exports, "ask_to_save", lambda *_: tmp_path / "figure.png")
    QTest.mouseClick(dialog.outputs[1], LEFT)
    settle(window)
    assert QImage(str(tmp_path / "figure.png")).width() == pytest.approx(100 / 25.4 * 300, abs=3)
    monkeypatch.undo()
    dialog.close()
    QApplication.processEvents()
    save_project(window.controller.document, tmp_path / "assay.lsq")
    assert load_project(tmp_path / "assay.lsq").figure == window.controller.style
    click_link(window.messages, "Estimate from the curve")
    listed = window.tab("Predict").rows
    assert listed.predicted.frame["sample"][:5].to_list() == ["P01", "P02", "P03", "P04", "P05"]
    diluted = listed.predicted.frame["mean"][2]
    choose(listed.roles["dilution"], "Conc (pg/mL)")  # which is empty for the unknowns
    assert listed.predicted.frame["mean"][2] == pytest.approx(diluted / 10)
    pick(window, export_menu(window), "Workbook with the formula", tmp_path / "assay.xlsx")
    book = CalamineWorkbook.from_path(str(tmp_path / "assay.xlsx"))
    assert book.sheet_names[1:] == ["Parameters", "Unknowns and standards", "Readings"]
    assert (
        "sample mean" in book.get_sheet_by_name("Readings", load_merged_cells=False).to_python()[0]
    )
    pick(window, export_menu(window), "Report as HTML", tmp_path / "assay.html")
    page = (tmp_path / "assay.html").read_text(encoding="utf-8")
    assert all(
        text in page for text in ("EC90", "% recovery", "above the standards", "lack of fit")
    )


def test_a_target_of_zeros_has_a_curve_and_its_plots(explore):
    data = {"x": np.arange(9.0), "y": np.zeros(9)}
    window = explore(data, target="y", model="curve", transform="sqrt")
    assert "constant_target" in message_codes(window)
    assert "constant" not in message_codes(window)
    assert window.tab("Explore").basis.plot.figure is not None


def test_a_parameter_that_cannot_move_by_a_digit_still_has_its_slider(explore):
    x = np.linspace(0, 100, 20)
    window = explore({"x": x, "y": 1 + x}, curve="exponential-growth", fixed={"A": 1, "k": 1})
    for row in window.model.curve.sliders.rows[:2]:
        assert row.typed.text() == "1"
        assert row.slider.minimum() < row.slider.value() < row.slider.maximum()


def test_a_held_value_that_breaks_the_curve_is_named_and_can_be_let_go(explore):
    x = np.arange(10.0)
    window = explore({"x": x, "y": 5 * 2 ** (-x / 3) + np.sin(9 * x) / 20}, curve="a*2^(-x/h)")
    row = next(own for own in window.model.curve.sliders.rows if own.name.text() == "h")
    fitted = row.typed.text()
    enter(row.typed, 0)
    assert "with h held" in window.messages.entries[0].message.text
    assert (row.typed.text(), row.lock.isChecked()) == ("0", True)
    click(row.lock)
    assert (row.typed.text(), row.lock.isChecked(), window.controller.error) == (
        fitted,
        False,
        None,
    )
