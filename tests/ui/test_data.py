"""Getting data in and shaping it, through the widgets."""

import gc
import weakref

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QPushButton, QToolButton, QWidget

import lsq_gui
from lsq_gui.analysis.equation import number
from lsq_gui.analysis.samples import FOLDER
from lsq_gui.result import Result
from lsq_gui.views.figure import Band
from tests.analysis.test_calibration import standards
from tests.core.test_published import PROSTATE_ERRORS, PROSTATE_WEIGHTS, standardised_prostate
from tests.support import correlated, table
from tests.ui.driving import (
    LEFT,
    choose,
    click,
    click_link,
    enter,
    give_role,
    headlines,
    layers,
    message_codes,
    settle,
    table_text,
    tick,
    wait_until,
)

ENGEL = FOLDER / "engel.csv"


def control(window, name):
    return window.findChild(QWidget, name)


def test_files_open_by_dialog_by_drop_and_from_the_recent_list(explore, monkeypatch):
    window = explore()
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(ENGEL), ""))
    window.menus.file.actions()[1].trigger()
    assert settle(window).data.count.text() == "235 of 235 rows"
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(FOLDER / "longley.csv")])
    rest = (Qt.DropAction.CopyAction, dropped, LEFT, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(window, QDragEnterEvent(QPointF(600, 300), *rest))
    QApplication.sendEvent(window, QDropEvent(QPointF(600, 300), *rest))
    assert settle(window).data.name.text() == "longley.csv"
    window.menus.recent.aboutToShow.emit()
    window.menus.recent.actions()[1].trigger()
    assert settle(window).data.name.text() == "engel.csv"


def test_pasted_cells_become_the_data(explore):
    window = explore()
    QApplication.clipboard().setText("dose\tresponse\n1\t2,5\n2\t4,5\n4\t8,5\n")
    next(a for a in window.menus.edit.actions() if "Paste" in a.text()).trigger()
    assert table_text(settle(window))["dose"][0] == "2"


@pytest.mark.parametrize(
    ("content", "says"),
    [(None, "no file"), ("", "is empty"), ("a,b\nx,y\nz,w\n", "no column of numbers")],
)
def test_a_bad_file_gets_a_message_and_the_work_stays(explore, tmp_path, content, says):
    window = explore(ENGEL)
    before, path = table_text(window), tmp_path / "bad.csv"
    if content is not None:
        path.write_text(content)
    window.open_file(path)
    assert says in settle(window).messages.entries[0].message.text
    assert (window.data.name.text(), table_text(window)) == ("engel.csv", before)
    assert not window.overlay.isVisible()


def test_an_impossible_model_is_explained_and_fades_the_old_result(explore):
    window = explore(ENGEL)
    tick(window.data.features, "income")
    assert "no features" in window.messages.entries[0].message.text
    assert window.overlay.isVisible()
    click_link(window.messages, "Undo")
    assert (message_codes(window), window.overlay.isVisible()) == ([], False)


def test_rows_left_out_are_counted_and_shown_by_their_numbers(explore):
    window = explore(FOLDER / "penguins.csv")
    assert window.data.count.text() == "342 of 344 rows"
    click_link(window.messages, "Show")
    model = window.tab("Data").rows.model()
    assert [model.headerData(k, Qt.Orientation.Vertical) for k in range(model.height)] == [
        "4",
        "272",
    ]


def test_searching_narrows_what_all_and_none_act_on(explore):
    window = explore(FOLDER / "diabetes.csv")
    QTest.keyClicks(window.data.features.search, "S")
    click(window.data.features.none)
    assert list(table_text(window)) == ["(intercept)", "age", "bmi", "bp"]


def test_a_file_that_changes_is_read_again_with_its_settings(explore, tmp_path):
    path = tmp_path / "growing.csv"
    frame = lsq_gui.read(FOLDER / "diabetes.csv")
    frame.head(100).write_csv(path)
    window = explore(path, target="bmi", features=["age", "bp"], model="ridge", basis="poly:2")
    before = window.controller.spec
    frame.write_csv(path)
    wait_until(lambda: window.data.count.text() == "442 of 442 rows")
    assert window.controller.spec == before


def test_an_ambiguous_reading_flips_with_one_click(explore, tmp_path):
    (path := tmp_path / "either.tsv").write_text("x\ty\n1\t1,250\n2\t2,500\n4\t5,000\n")
    window = explore(path)
    slopes = {table_text(window)["x"][0]}
    (entry,) = [e for e in window.messages.entries if e.message.code == "ambiguous-decimal"]
    click_link(window.messages, next(iter(entry.actions)))
    assert slopes | {table_text(window)["x"][0]} == {"1.25", "1,250"}


def test_a_code_becomes_a_category_and_back(explore):
    window = explore({"code": [1, 2, 3, 4] * 3, "y": [0, 10, 0, 10] * 3})
    before = table_text(window)
    give_role(window, "code", "Category")
    assert headlines(window)["R²"] == "1.0000"
    give_role(window, "code", "Feature")
    assert table_text(window) == before


def test_filter_computed_column_log_and_interaction(explore):
    path = FOLDER / "penguins.csv"
    window = explore(path, features=["sex"])
    click(window.data.fold.toggle)
    enter(control(window, "row_filter"), "species <> 'Gentoo'")
    enter(window.data.computed.entry, "shape = bill_length_mm / nothing")
    assert window.controller.notice is not None
    assert window.controller.error is None
    enter(window.data.computed.entry, "shape = bill_length_mm / bill_depth_mm")
    tick(window.data.features, "shape")
    click(window.data.transform.buttons["log"])
    click(window.model.fold.toggle)
    choose(window.model.pair[1], "shape")
    click(window.model.add_pair)
    expected = lsq_gui.fit(
        path,
        features=["sex", "shape"],
        computed={"shape": "bill_length_mm / bill_depth_mm"},
        row_filter="species <> 'Gentoo'",
        transform="log",
        interactions="all",
    ).to_dict()
    assert table_text(window)["sex[male]:shape"][0] == number(
        expected["coefficients"]["sex[male]:shape"]
    )


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("Leave-one-out", {"folds": "loo"}),
        ("Held-out set", {"holdout": 0.25}),
        ("Forward in time", {"validation": "forward"}),
        ("Folds from a column", {"fold_column": "sex"}),
    ],
)
def test_each_way_of_validating(explore, method, options):
    path = FOLDER / "diabetes.csv"
    window = explore(path, model="lasso")
    choose(window.parameters.validation, method)
    if "fold_column" in options:
        choose(control(window, "fold_column"), "sex")
    expected = lsq_gui.fit(path, model="lasso", **options).fit
    assert list(headlines(window).values())[1] == number(expected.validated.error**0.5)


def test_hitters_by_clicks(explore, reference_data):
    window = explore(reference_data / "classic/Hitters.csv")
    click(window.model.model.buttons["lasso"])
    assert (window.data.target.currentText(), window.data.count.text()) == (
        "Salary",
        "263 of 322 rows",
    )
    assert table_text(window)["Division[W]"][0].startswith("−1")


def test_mauna_loa_by_clicks(explore, reference_data):
    window = explore(reference_data / "classic/co2_mm_mlo.txt")
    choose(window.data.target, "Column 4")
    click(window.data.features.none)
    tick(window.data.features, "Column 3")
    bases = window.model.bases
    choose(bases.kind, "Fourier")
    choose(bases.trend, "Quadratic")
    click(bases.find_period)
    assert bases.period.text() == "1"
    assert round(float(headlines(window)["Training RMSE"]), 3) == 0.809


def test_the_prostate_table_through_the_window(explore, reference_data):
    window = explore(standardised_prostate(reference_data))
    click(window.data.fold.toggle)
    choose(control(window, "test_column"), "train")
    columns = window.result.table.model.terms.columns
    assert np.round(columns[0].values, 2).tolist() == PROSTATE_WEIGHTS
    assert np.round(columns[1].values, 2).tolist() == PROSTATE_ERRORS
    assert round(float(headlines(window)["Test RMSE"]) ** 2, 3) == 0.521


def test_a_long_list_of_targets_is_searched_by_typing(explore):
    columns = np.random.default_rng(0).normal(size=(40, 30))
    window = explore({"octane": columns[0], **{f"nm {k}": columns[k] for k in range(1, 40)}})
    edit = window.data.target.lineEdit()
    window.activateWindow()
    edit.setFocus()
    wait_until(edit.hasFocus)
    QTest.mouseClick(edit, LEFT)
    assert window.data.target.completer().popup().isVisible()
    QTest.keyClicks(edit, "oct")
    window.data.target.completer().popup().hide()
    wait_until(edit.hasFocus)
    QTest.keyClick(edit, Qt.Key.Key_Return)
    assert settle(window).controller.shown.spec.data.target == "octane"


def test_a_label_that_repeats_a_feature_is_unticked_in_one_click(explore):
    dose = np.repeat([0.0, 1, 2, 5], 3)
    window = explore(
        {
            "sample": np.repeat(["none", "low", "middle", "high"], 3),
            "dose": dose,
            "y": 2 * dose + np.sin(range(12)) / 1e5,
        }
    )
    click_link(window.messages, "Untick sample")
    assert table_text(window)["dose"][0] == "2"


def test_unknown_samples_are_read_off_the_curve(explore):
    window = explore(standards())
    click_link(window.messages, "Estimate from the curve")
    rows = window.tab("Predict").rows
    assert rows.source.currentText() == "Unknowns and standards"
    choose(rows.source, "Rows with no amount")
    first = [rows.view.model().index(0, c).data() for c in range(3)]
    assert (*first[:2], float(first[2])) == ("Well", "0.3", pytest.approx(3, abs=0.02))
    assert rows.view.model().headerData(0, Qt.Orientation.Vertical) == "22"
    QApplication.clipboard().setText("signal\n0.25\n0.45")
    click_link(rows, "Paste")
    assert rows.predicted.frame["estimate"].to_list() == pytest.approx([2.5, 4.5], abs=0.02)


def test_a_calibration_is_weighted_in_one_choice_and_its_bands_follow(explore):
    window = explore(standards())
    click(window.data.fold.findChild(QToolButton))
    choose(control(window, "weights"), "1/amount²")
    assert (control(window, "weights").currentText(), window.controller.shown.count) == (
        "1/amount²",
        18,
    )
    window.tab("Explore").extras["prediction_band"].trigger()
    tab = settle(window).tab("Explore")
    drawn = [layers(tab.fit, Band)[0]]
    tab = window.show_tab("Predict")
    drawn.append(layers(settle(window) and tab.cards[0], Band)[0])
    for band in drawn:
        expected = Result(window.controller.shown).predict({"amount": band.x})
        assert band.high == pytest.approx(expected["high"].to_numpy())


def test_a_series_is_forecast_and_other_data_forget_that(explore):
    window = explore({"year": np.arange(1990, 2020), "y": 2.0 * np.arange(30)})
    tab = window.show_tab("Predict")
    click(tab.modes.buttons[2])
    choose(tab.rows.source, "Forecast: the next steps")
    assert [tab.rows.view.model().index(0, c).data() for c in range(2)] == ["2020", "60"]
    window.open_file(ENGEL)
    assert (settle(window) and tab.rows.source.currentText()) == "Rows with no target"


@pytest.mark.slow
def test_a_drag_does_not_keep_its_documents(explore):
    window, seen = explore(), []
    for value in range(100, 130):
        window.parameters.slider.setValue(value)
        seen.append(weakref.ref(settle(window).controller.document))
    gc.collect()
    assert sum(document() is not None for document in seen) <= 2
    assert window.controller.history.count() == 1


def test_arrow_keys_choose_the_model(explore):
    window = explore()
    ridge = next(b for b in window.model.findChildren(QPushButton) if b.text() == "Ridge")
    QTest.keyClick(ridge, Qt.Key.Key_Right)
    assert settle(window).controller.shown.estimator.title == "Lasso"


def test_more_terms_than_rows_offers_a_penalty(explore):
    window = explore(table(*correlated(12, 30)))
    click_link(window.messages, "Use ridge")
    assert window.controller.shown.estimator.title == "Ridge"
    assert "saturated" not in message_codes(window)


def test_settings_follow_their_columns_to_another_header_row(explore, tmp_path):
    (path := tmp_path / "bare.csv").write_text(
        "".join(f"{k},{k * k + 7},{k % 3 + 90}\n" for k in range(3, 20))
    )
    window = explore(path, target="Column 2", features=["Column 1"], basis={"Column 1": "poly:2"})
    click_link(window.messages, "Use the first row as names")
    assert list(table_text(window)) == ["(intercept)", "3", "3^2"]


@pytest.mark.parametrize(
    ("typed", "lam"),
    [("1,5", 1.5), ("1,000.5", 1000.5), ("1,000", None), ("-1", None), ("x", None)],
)
def test_typed_numbers_are_read_one_way_or_refused(explore, typed, lam):
    window = explore()
    enter(window.parameters.typed, typed)
    assert window.controller.spec.lam == (lam or "cv")
    assert (window.controller.notice is None) == bool(lam)


def test_users_text_stays_text(explore):
    rng = np.random.default_rng(0)
    names = ["<b>x</b>", "=1+1", 'a"b', "if", "<i>y</i>"]
    window = explore(dict(zip(names, rng.normal(size=(5, 30)), strict=True)))
    choose(window.tab("Explore").feature, "<b>x</b>")
    axes = window.tab("Explore").fit.plot.axes
    assert axes["bottom"].label.toPlainText().strip() == "<b>x</b>"
    assert list(table_text(window))[1:] == names[:-1]
    assert "&lt;b&gt;x" in window.result.table.model.index(1, 0).data(Qt.ItemDataRole.ToolTipRole)
    for tab in ("Diagnose", "Predict"):
        window.show_tab(tab)
        settle(window)
    marked = [label for label in window.findChildren(QLabel) if "<" in label.text()]
    assert marked
    assert {label.textFormat() for label in marked} == {Qt.TextFormat.PlainText}


def test_a_folded_list_of_very_many_columns_shows_its_choice_when_it_opens(explore):
    rng = np.random.default_rng(0)
    data = {f"x{j}": rng.uniform(1, 2, 12) for j in range(1200)}
    window = explore(data, target="x0", features=["x1"], weights="x700")
    if not (weights := control(window, "weights")).isVisible():
        click(window.data.fold.toggle)
    assert weights.currentText() == "x700"
    choose(weights, "x1100")
    assert window.controller.shown.spec.data.weights == "x1100"
