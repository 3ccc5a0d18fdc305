"""Typing, pasting, sorting and roles in the Data tab."""

import math

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from lsq_gui.analysis.editing import with_name
from lsq_gui.analysis.samples import FOLDER
from lsq_gui.export.report import make_report
from lsq_gui.views.context import Context
from lsq_gui.views.figure import Points
from tests.ui.driving import (
    LEFT,
    at,
    click_cell,
    click_column,
    click_link,
    drag,
    give_role,
    headlines,
    layers,
    message_codes,
    pick,
    settle,
    table_text,
)

PENGUINS = FOLDER / "penguins.csv"
KEYS = {"\t": Qt.Key.Key_Tab, "\n": Qt.Key.Key_Return}
LINE = "x\ty\n1\t2\n2\t4\n3\t60\n4\t8\n5\t10\n"


def type_in(window, text):
    """Key by key, without waiting for the fits in between."""
    for key in text:
        QTest.keyClick(window.focusWidget(), KEYS.get(key, key))
        QApplication.processEvents()
    settle(window)


def paste(window, text):
    QGuiApplication.clipboard().setText(text)
    next(a for a in window.menus.edit.actions() if "Paste" in a.text()).trigger()
    settle(window)


@pytest.fixture
def window(explore):
    window = explore()
    window.activateWindow()
    return settle(window)


def grid(window):
    model = window.tab("Data").rows.model()
    return [
        [model.index(r, c).data() for c in range(len(model.columns))] for r in range(model.height)
    ]


def test_ten_typed_points_are_fitted_and_a_typo_is_mended(window):
    window.menus.file.actions()[0].trigger()
    settle(window)
    type_in(window, "".join(f"{x}\t{71 if x == 8 else 2 * x + 1}\n" for x in range(1, 11)))
    assert window.data.count.text() == "10 of 10 rows"
    assert table_text(window)["x"][0] != "2"
    click_cell(window.tab("Data").rows, 7, 1)
    type_in(window, "17\n")
    assert (table_text(window)["x"][0], headlines(window)["R²"]) == ("2", "1.0000")
    assert window.isWindowModified()
    window.controller.history.undo()
    assert grid(settle(window))[7] == ["8", "71"]


def test_a_paste_on_a_cell_edits_and_the_file_is_left_alone(explore, tmp_path):
    (path := tmp_path / "line.tsv").write_text(LINE)
    window = explore(path)
    window.activateWindow()
    click_cell(window.show_tab("Data").rows, 2, 1)
    paste(window, "6\n")
    assert table_text(window)["x"][0] == "2"
    assert path.read_text() == LINE
    path.write_text(LINE + "6\t12\n")
    window.shell.sources.reread()
    assert (settle(window).data.count.text(), table_text(window)["x"][0]) == ("6 of 6 rows", "2")
    controller = window.controller
    report = make_report(Context(controller.shown, controller.document, controller.pipeline, True))
    assert "Edited by hand: 1 cell changed." in report.values["notes"]


def test_a_corrected_table_keeps_the_settings_but_a_sample_lends_none(window):
    paste(window, LINE)
    assert window.controller.spec.model.name == "ols"
    window.controller.change(model="ridge", excluded=(4,))
    paste(window, LINE.replace("60", "6"))
    assert (window.result.title.text(), window.data.count.text()) == ("Ridge", "4 of 5 rows")


def test_rows_and_columns_are_added_and_deleted_by_the_menu(window):
    paste(window, LINE)
    rows = window.show_tab("Data").rows

    def from_menu(row, column, title):
        rows.customContextMenuRequested.emit(
            rows.visualRect(rows.model().index(row, column)).center()
        )
        pick(rows.menu, title)

    from_menu(2, 0, "Delete 1 row")
    assert table_text(window)["x"][0] == "2"
    from_menu(1, 1, "Insert a row above")
    from_menu(0, 1, "Insert a column to the left")
    assert grid(window)[:3] == [["1", "", "2"], ["", "", ""], ["2", "", "4"]]
    from_menu(0, 1, "Delete 1 column")
    click_cell(rows, 0, 1)
    QTest.keyClick(rows, Qt.Key.Key_Delete)
    assert grid(settle(window))[0] == ["1", ""]


def test_rows_sort_by_a_click_and_an_edit_goes_to_the_row_shown(window):
    paste(window, LINE)
    rows = window.show_tab("Data").rows
    header = rows.horizontalHeader()
    for _ in range(2):
        QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionPosition(1) + 20, 8))
    assert [y for _, y in grid(settle(window))] == ["60", "10", "8", "4", "2"]
    click_cell(rows, 0, 1)
    type_in(window, "6\n")
    assert (grid(window)[0], table_text(window)["x"][0]) == (["3", "6"], "2")


def test_the_target_is_a_guess_until_one_is_chosen(explore):
    window = explore(
        {"price": [3.0, 1, 4, 1, 5, 9], "size": [2.0, 7, 1, 8, 2, 8], "year": [1, 1, 2, 2, 3, 5]}
    )
    assert window.data.guess.isVisible()
    click_link(window.data.guess, "price")
    assert list(table_text(window))[1:] == ["size", "year"]
    assert not window.data.guess.isVisible()


def test_columns_sort_by_what_they_explain_and_are_plotted(explore):
    window = explore(PENGUINS)
    table = click_column(window, "bill_depth_mm", "Range")
    header, tab = table.view.horizontalHeader(), window.tab("Data")
    QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionPosition(6) + 20, 8))
    assert [own.name for own in table.model.rows[:2]] == ["body_mass_g", "flipper_length_mm"]
    plot = tab.card.plot
    assert (plot.figure.x.label, plot.figure.y.label) == ("bill_depth_mm", "body_mass_g")
    drag(plot.viewport(), at(plot, 13, 6400), at(plot, 21, 5975))
    assert window.controller.shown.table.frame["body_mass_g"][window.shell.focus.rows].min() == 6000


def test_roles_are_changed_in_the_overview(explore):
    window = explore({"x": [1.0, 2, 3, 5], "s": [0.1, 0.2, 0.1, 0.3], "y": [2.1, 3.9, 6.2, 9.8]})
    give_role(window, "s", "SD of target")
    assert ("χ²/df" in headlines(window), list(table_text(window))[1:]) == (True, ["x"])
    give_role(window, "s", "Label")
    click_cell(window.tab("Data").rows, 1, 0)
    assert ("χ²/df" in headlines(window), window.status.selected.text()) == (
        False,
        "Selected: row 2 (0.2)",
    )
    give_role(window, "x", "Target")
    assert list(table_text(window))[1:] == ["y"]


def test_a_log_is_one_click_and_the_axis_keeps_its_units(explore):
    dose = np.array([1.0, 3, 10, 30, 100, 300])
    window = explore({"dose": dose, "y": 2 * np.log(dose)})
    click_column(window, "dose", "Log")
    assert table_text(window)["log(dose)"][0] == "2"
    fit = window.show_tab("Explore").fit
    settle(window)
    axis = fit.plot.axes["bottom"]
    ticks = axis.tickValues(*fit.plot.frame().across, 400)[0][1]
    assert dict(zip(axis.tickStrings(ticks, 1, 1), ticks, strict=True))["100"] == pytest.approx(
        math.log(100)
    )
    assert axis.tickValues(0, 1e-17, 400)[0][1] == []  # no powers tell such ends apart
    assert layers(fit, Points)[0].x == pytest.approx(np.log(dose))


def test_replicates_are_stacked_in_one_click(window):
    rows = [f"S{k}\t{k}\t{k + 0.01}\t{k - 0.02}\t{k + 0.01}" for k in range(5)]
    paste(
        window,
        "\n".join(["Sample\tConc\tOD rep 1\tOD rep 2\tOD rep 3", *rows, "U\t\t2.5\t2.4\t2.6"]),
    )
    click_link(window.messages, "Stack them")
    assert (window.data.target.currentText(), window.data.count.text()) == ("OD", "15 of 18 rows")
    assert list(table_text(window))[1:] == ["Conc"]
    assert "replicates" not in message_codes(window)
    window.shell.sources.reread()
    assert settle(window).data.count.text() == "15 of 18 rows"


def test_typing_down_the_selected_rows_touches_no_others(window):
    paste(window, LINE)
    tab = window.show_tab("Data")
    window.shell.focus.select(np.array([2, 4]))
    tab.only_selected.click()
    settle(window)
    click_cell(tab.rows, 0, 1)
    type_in(window, "6\n11\n6\n")
    assert grid(window) == [["3", "6"], ["5", "11"], ["", "6"]]
    assert window.controller.document.table.frame["y"].to_list() == [2, 4, 6, 8, 11, 6]


def test_rows_that_came_while_the_tab_was_hidden_can_be_selected(window):
    paste(window, LINE)
    tab, history = window.show_tab("Data"), window.controller.history
    click_cell(tab.rows, 5, 0)
    type_in(window, "6\n")
    history.undo()
    settle(window).shell.focus.select(np.array([2]))
    tab.only_selected.click()
    window.show_tab("Explore")
    history.redo()
    settle(window).shell.focus.select(np.array([0, 5]))
    settle(window).show_tab("Data")
    assert len(grid(settle(window))) == 6
    tab.only_selected.click()
    assert grid(settle(window)) == [["1", "2"], ["6", ""]]


def test_a_menu_that_outlasts_its_column_does_nothing(window):
    paste(window, LINE.replace("x", "old"))
    menu = click_column(window, "old", "Role").menu
    action = next(own for own in menu.actions() if own.text() == "Target")
    window.open_file(PENGUINS)
    spec = settle(window).controller.spec
    action.trigger()
    menu.close()
    assert settle(window).controller.spec == spec


@pytest.mark.parametrize("place", [0, 1])
def test_the_sort_arrow_stands_clear_of_the_name(window, place):
    paste(window, "treatment\tconcentration\ty\n" + "a\t1\t2\nb\t2\t5\na\t3\t6\nb\t4\t9\n")
    header = window.show_tab("Data").rows.horizontalHeader()

    def pixels():
        image = settle(window) and header.grab().toImage()
        left, rows = header.sectionViewportPosition(place), range(2, image.height() - 2)
        columns = range(left, left + header.sectionSize(place))
        return np.array([[image.pixel(x, y) for y in rows] for x in columns])

    plain = pixels()
    header.setSortIndicator(place, Qt.SortOrder.AscendingOrder)
    name = np.flatnonzero((plain != plain[0, 0]).any(axis=1))
    arrow = np.flatnonzero((plain != pixels()).any(axis=1))
    assert len(arrow) >= 5
    assert abs(np.subtract.outer(name, arrow)).min() >= 3


def test_a_range_of_dates_is_whole_on_a_small_screen(window):
    window.resize(1366, 768)
    paste(window, "day\ty\n" + "".join(f"202{k}-08-28\t{k * k}\n" for k in range(9)))
    view = window.show_tab("Data").columns.view
    settle(window)
    index = view.model().index(0, 4)
    assert index.data() == "2020-08-28 to 2028-08-28"
    assert view.columnWidth(4) >= view.sizeHintForIndex(index).width()
    assert not view.horizontalScrollBar().maximum()


def test_a_corrected_table_is_stacked_as_the_first_was(window):
    wide = "x\trep 1\trep 2\n" + "".join(f"{k}\t{2 * k}.1\t{2 * k}.2\n" for k in range(6))
    paste(window, wide)
    click_link(window.messages, "Stack them")
    window.shell.sources.edit(lambda document: with_name(document, "x", "dose"))
    window.controller.change(model="ridge")
    paste(settle(window), wide.replace("4.2", "4.3"))
    assert (window.controller.spec.model.name, window.controller.shown.count) == ("ridge", 12)
    assert 4.3 in window.controller.document.table.frame["Value"]
    assert window.controller.spec.data.features == ("dose",)
    paste(window, LINE)
    assert window.controller.document.table.frame.columns == ["x", "y"]


def test_a_new_table_starts_with_no_selection(window):
    paste(window, LINE)
    window.show_tab("Data")
    settle(window).shell.sources.new()
    assert not len(settle(window).shell.focus.rows)


def test_an_edit_of_the_listed_table_never_reaches_another(window):
    paste(window, LINE)
    rows = window.show_tab("Data").rows
    window.show_tab("Explore")
    window.open_file(PENGUINS)
    table = settle(window).controller.document.table
    rows.put([["7"]], rows.model().index(0, 0))
    assert settle(window).controller.document.table is table
