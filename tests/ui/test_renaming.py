"""Columns under the user's own names."""

from pathlib import Path

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

import lsq_gui
from lsq_gui.project.archive import save_project
from tests.ui.driving import LEFT, choose, click, click_link, enter, settle, table_text


@pytest.fixture
def bare(tmp_path):
    path = tmp_path / "bare.csv"
    path.write_text("".join(f"{k},{k % 4},{k * k + 7 * (k % 4)}\n" for k in range(3, 30)))
    return path


def rename(window, place, name):
    tab = window.show_tab("Data")
    header = tab.rows.horizontalHeader()
    QTest.mouseDClick(header.viewport(), LEFT, pos=QPoint(header.sectionPosition(place) + 20, 8))
    enter(tab.rows.name_entry, name)


def test_every_setting_follows_a_renamed_column(explore, bare):
    window = explore(
        bare,
        features=["Column 1", "twice"],
        basis={"Column 1": "poly:2"},
        computed={"twice": '2 * "Column 2"'},
        row_filter="`Column 1` > 4",
    )
    click_link(window.messages, "Name them")
    enter(window.tab("Data").rows.name_entry, "time")
    rename(window, 1, 'the "rest"')
    rename(window, 2, "height")
    assert window.data.target.currentText() == "height"
    assert window.data.count.text() == "25 of 27 rows"
    assert [table_text(window)[term][0] for term in ("time^2", "twice")] == ["1", "3.5"]

    bare.write_text(bare.read_text() + "40,0,1600\n")
    window.shell.sources.reread()
    assert settle(window).data.count.text() == "26 of 28 rows"
    rename(window, 0, "")
    assert table_text(window)["Column 1^2"][0] == "1"


def test_a_name_in_use_is_refused_and_a_type_stays_with_its_column(explore, bare):
    window = explore(bare, computed={"r": 'SIN("Column 1")'})
    rename(window, 0, "time")
    for taken in ("time", "Column 1", "r"):
        rename(window, 1, taken)
        assert f"already a column called {taken}" in window.messages.entries[0].message.text
        assert list(table_text(window))[1:] == ["time", "Column 2", "r"]
    rename(window, 1, "group")
    click(window.tab("Data").importing)
    choose(window.tab("Data").importer.column, "group")
    choose(window.tab("Data").importer.column_type, "Text")
    assert "group[3]" in table_text(window)


def test_a_project_is_renamed_without_its_file_and_predicts_by_either_name(explore, bare, tmp_path):
    save_project(explore(bare).controller.document, path := tmp_path / "work.lsq")
    window = explore(path)
    rename(window, 0, "time")
    save_project(window.controller.document, path)
    result = lsq_gui.fit(path)
    by_own = result.predict(lsq_gui.read(bare, column_names={"Column 1": "time"}))
    assert list(result.to_dict()["coefficients"]) == ["time", "Column 2"]
    assert by_own.equals(result.predict(bare))


def test_a_version_2_project_keeps_its_names_and_numbers(explore):
    window = explore(Path(__file__).parents[1] / "project" / "version-2.lsq")
    assert table_text(window)["time^2"][0] == "1"
    rename(window, 0, "")
    assert table_text(window)["Column 1^2"][0] == "1"
