from datetime import date

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lsq_gui.analysis.document import Document
from lsq_gui.analysis.editing import replaced_by, with_edits, with_name
from lsq_gui.analysis.reloading import carried_over, loss_message
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.data import ReadOptions, read_pasted, reread, table_from
from lsq_gui.data.editing import changes
from lsq_gui.data.editing.applying import edited
from lsq_gui.data.editing.pasting import cells_in, pasted
from lsq_gui.project.archive import load_project, save_project
from tests.data.looks import cells, codes, said

ROWS = [f"s{k},{k},{k * k}" for k in range(1, 9)]


def sheet(rows=ROWS):
    return read_pasted("\n".join(["name,x,y", *rows]))


def typed(table, *entries):
    return edited(table.source, changes.with_cells(table, {(n, row): t for n, row, t in entries}))


STEP = st.tuples(
    st.sampled_from("tirca"), st.integers(0, 12), st.integers(0, 5), st.integers(1, 99)
)


@settings(deadline=None, max_examples=60, derandomize=True)
@given(st.lists(STEP, max_size=12))
def test_any_run_of_edits_does_what_a_list_of_lists_does(steps):
    table, rows = table_from({"a": [1, 2, 3], "b": [4, 5, 6]}), [[1, 4], [2, 5], [3, 6]]
    for action, row, place, value in steps:
        names = table.frame.columns
        row, place = row % (len(rows) + 1), place % len(names)
        if action == "t":
            edits = changes.with_cells(table, {(names[place], row): str(value)})
            rows += [[None] * len(names)] * (row == len(rows))
            rows[row][place] = value
        elif action == "i":
            edits = changes.with_rows(table, row)
            rows.insert(row, [None] * len(names))
        elif action == "r" and row < len(rows):
            edits = changes.without_rows(table, [row])
            del rows[row]
        elif action == "c" and len(names) > 1:
            edits = changes.without_columns(table, [names[place]])
            rows = [own[:place] + own[place + 1 :] for own in rows]
        else:
            edits = changes.with_columns(table, place, [""])
            rows = [[*own[:place], None, *own[place:]] for own in rows]
        table = edited(table.source, edits)
        assert [list(own) for own in table.frame.rows()] == rows


def test_typed_cells_are_read_as_their_column_was():
    table = read_pasted("day;dose;kind\n13.01.2020;1,5 mg;North\n14.01.2020;2,5 mg;South")
    table = typed(table, ("day", 2, "01.02.2020"), ("dose", 2, "3,25"), ("kind", 2, "north"))
    assert table.frame.row(2) == (date(2020, 2, 1), 3.25, "North")


def test_a_word_among_numbers_is_missing_and_named_until_mended():
    table = typed(sheet(), ("y", 1, "4o"))
    assert (table.frame["y"][1], said(table, "typed-strays").rows) == (None, (1,))
    assert codes(typed(table, ("y", 1, "40"))) == {"edited"}
    assert codes(typed(sheet([*ROWS, "s9,9,8l"]), ("y", 8, "81"))) == {"edited"}


def test_a_paste_extends_the_table_and_names_new_columns():
    table = sheet(ROWS[:2])
    block = cells_in("y\tz\r\n1\t0.5\r\n5\t1.5\r\n9\t2.5\r\n")
    table = edited(table, pasted(table, block, [0, 1], 2, []))
    assert table.frame.rows() == [("s1", 1, 1, 0.5), ("s2", 2, 5, 1.5), (None, None, 9, 2.5)]
    assert (
        said(table, "edited").text
        == "Edited by hand: 1 cell changed, 1 row added and 1 column added."
    )


@pytest.fixture
def work():
    """With a corrected cell, an added row, a deleted row and an excluded one."""
    document = Document(sheet(), Spec().changed(target="y", features=("x",), excluded=(5,)))
    new = {("y", 2): "10", ("name", 8): "new", ("x", 8): "20", ("y", 8): "400"}
    document = with_edits(document, changes.with_cells(document.table, new))
    return with_edits(document, changes.without_rows(document.table, [0]))


def assert_is_whole(document):
    by_name = {name: y for name, _, y in document.table.frame.rows()}
    assert (by_name["s3"], by_name["new"], "s1" in by_name) == (10, 400, False)
    assert document.table.frame["name"].gather(document.spec.data.excluded).to_list() == ["s6"]
    assert loss_message(document) is None


def test_edits_follow_their_rows_through_a_reload(work):
    assert_is_whole(carried_over(work, sheet(["s0,0,0", *ROWS[::-1]])))


def test_edits_that_lose_their_rows_are_named_and_come_back(work):
    short = carried_over(work, sheet(ROWS[3:]))
    assert "you edited in rows 1 and 3" in loss_message(short).text
    assert_is_whole(carried_over(short, sheet()))


def test_a_file_that_gains_the_same_edits_does_not_get_them_twice(work):
    again = carried_over(work, sheet([*ROWS[:2], "s3,3,10", *ROWS[3:], "new,20,400"]))
    assert cells(again.table) == cells(work.table)
    assert said(again.table, "edited").text == "Edited by hand: 1 row deleted."


def test_a_cell_that_the_file_changed_too_is_named(work):
    again = carried_over(work, sheet([*ROWS[:2], "s3,3,77", *ROWS[3:]]))
    assert_is_whole(again)
    assert "y in row 3" in said(again.table, "edit-clash").text


def test_a_project_keeps_the_edits_apart_from_the_table(work, tmp_path):
    save_project(with_name(work, "y", "height"), tmp_path / "work.lsq")
    opened = load_project(tmp_path / "work.lsq")
    assert_is_whole(opened)
    assert opened.table.source.frame["height"].to_list() == [k * k for k in range(1, 9)]
    assert_is_whole(carried_over(opened, sheet()))


@pytest.mark.parametrize(
    ("column", "text", "expected"),
    [
        (pl.Series([1, 2]), "2.5", 2.5),
        (pl.Series([1, 2]), "6e23", 6e23),
        (pl.Series([0.1, 0.2], dtype=pl.Float32), "0.123456789", 0.123456789),
        (pl.Series(["b", "a"], dtype=pl.Enum(["b", "a"])), "c", "c"),
        (pl.Series(["b", "a"]), "=1+1", "=1+1"),
    ],
)
def test_a_column_widens_to_hold_what_is_typed(column, text, expected):
    table = table_from(pl.DataFrame({"^a$": column}))
    assert typed(table, ("^a$", 0, text)).frame.row(0) == (expected,)
    assert table.frame.to_series().equals(column)


def test_edits_stay_with_their_own_sheet():
    table = read_pasted("x,y\n1,2\n2,4\n3,60\n4,8\n\nx,y\n1,3\n2,5\n3,7\n4,9\n")
    first = Document(table, Spec().changed(target="y", features=("x",)))
    first = with_edits(first, changes.with_cells(table, {("y", 2): "6", ("x", 4): "5"}))
    first = with_edits(first, changes.without_rows(first.table, [0]))

    def turned(document, sheet):
        return carried_over(document, reread(document.table, ReadOptions(sheet=sheet)))

    second = turned(first, "Table 2")
    assert cells(second.table) == {"x": [1, 2, 3, 4], "y": [3, 5, 7, 9]}
    assert "that you added" in loss_message(second).text
    back = turned(second, "Table 1")
    assert (cells(back.table), loss_message(back)) == (cells(first.table), None)
    assert "edit-clash" not in codes(back.table)
    assert turned(first, "All tables").table.frame["y"].to_list()[:4] == [4, 6, 8, 3]


def test_a_new_measurement_is_not_deleted_in_the_place_of_an_old_one():
    document = Document(sheet(), Spec().changed(target="y", features=("x",)))
    document = with_edits(document, changes.without_rows(document.table, [2]))
    again = carried_over(document, sheet([f"s{k},{k},{k * k + k % 3 + 1}" for k in range(1, 9)]))
    assert again.table.frame.height == 8
    assert "row 3" in loss_message(again).text


def test_the_model_keeps_an_added_column_whose_name_the_file_takes():
    table = typed(edited(sheet(), changes.with_columns(sheet(), 3, ["z"])), ("z", 0, "7"))
    document = Document(table, Spec().changed(target="y", features=("x", "z")))
    again = carried_over(document, read_pasted("\n0,".join(["z,name,x,y", *ROWS])))
    assert again.table.frame[0, again.spec.data.features[1]] == 7


def test_joined_tables_get_the_rows_that_were_added_to_each():
    document = Document(read_pasted("x,y\n1,2\n2,4\n3,6\n\nx,y\n4,9\n5,11\n6,13\n"), Spec())
    for x, name in (("10", "Table 2"), ("20", "All tables")):
        document = with_edits(document, changes.with_cells(document.table, {("x", 3): x}))
        document = carried_over(document, reread(document.table, ReadOptions(sheet=name)))
    assert sorted(document.table.frame["x"]) == [1, 2, 3, 4, 5, 6, 10, 20]


def test_a_paste_that_replaces_edits_set_aside_says_so(work):
    corrected = replaced_by(carried_over(work, sheet(ROWS[3:])), sheet(ROWS[3:]))
    assert "set aside" in said(corrected.table, "edits-replaced").text
