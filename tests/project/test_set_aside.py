"""Edits that have no place in the present table outlive saving and a crash."""

from dataclasses import replace

import pytest

from lsq_gui.analysis.document import Document
from lsq_gui.analysis.editing import with_edits
from lsq_gui.analysis.reloading import carried_over, loss_message
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.controller.open_work import Baseline
from lsq_gui.data import ReadOptions, read_pasted, read_table
from lsq_gui.data.editing import changes
from lsq_gui.messages import InputError
from lsq_gui.project.archive import load_project, save_project
from lsq_gui.project.snapshots import Snapshots
from tests.data.looks import cells
from tests.project.test_project import rewrite

SPEC = Spec().changed(target="y", features=("x",))
FIRST = {"x": [2, 3, 4, 5], "y": [4, 6, 8, None]}
SECOND = {"x": [1, 2, 3, 4], "y": [3, 5, 7, 10]}


def typed(document, entries):
    return with_edits(document, changes.with_cells(document.table, entries))


@pytest.fixture
def sheet(tmp_path):
    (path := tmp_path / "two.csv").write_text(
        "x,y\n1,2\n2,4\n3,60\n4,8\n\nx,y\n1,3\n2,5\n3,7\n4,9\n"
    )
    return lambda number: read_table(path, ReadOptions(sheet=f"Table {number}"))


@pytest.fixture
def work(sheet):
    """On the second table, with edits to both."""
    first = typed(Document(sheet(1), SPEC), {("y", 2): "6", ("x", 4): "5"})
    first = with_edits(first, changes.without_rows(first.table, [0]))
    return typed(carried_over(first, sheet(2)), {("y", 3): "10"})


@pytest.fixture(params=["project", "autosave"])
def reopened(request, tmp_path):
    def saved(document):
        save_project(document, tmp_path / "work.lsq")
        return load_project(tmp_path / "work.lsq")

    def recovered(document):
        snapshots = Snapshots(tmp_path / "recovery")
        snapshots.write(replace(document, note="earlier"), "work")
        snapshots.write(document, "work")
        return snapshots.read()

    return saved if request.param == "project" else recovered


def test_the_edits_of_another_sheet_come_back(work, sheet, reopened):
    opened = reopened(reopened(work))
    assert (cells(opened.table), loss_message(opened)) == (SECOND, loss_message(work))
    back = carried_over(opened, sheet(1))
    assert cells(back.table) == FIRST
    assert cells(carried_over(reopened(back), sheet(2)).table) == SECOND


def test_the_edits_of_rows_that_are_gone_come_back(reopened):
    rows = ["name,x,y", "s0,0,0", "", *(f"s{k},{k},{k * k}" for k in range(1, 9))]
    whole = read_pasted("\n".join(rows))
    work = typed(Document(whole, SPEC), {("y", 7): "50", ("y", 1): "2"})
    short = carried_over(work, read_pasted("\n".join(rows[:-3])))
    opened = reopened(short)
    assert "you edited in row 9" in loss_message(opened).text
    back = carried_over(opened, whole)
    assert (cells(back.table), loss_message(back)) == (cells(work.table), None)


def test_the_warnings_undo_needs_no_file_and_drops_no_edit(work, sheet, reopened):
    opened = reopened(replace(work, note="later"))
    before = opened.losses[0].before
    assert (cells(before.table), before.note, before.origin) == (FIRST, "later", opened.origin)
    assert cells(carried_over(before, sheet(2)).table) == SECOND


def test_giving_them_up_is_a_change_that_is_autosaved(work, tmp_path):
    baseline, without = Baseline(work), replace(work, losses=())
    assert baseline.matches(work, False)
    assert not baseline.matches(without, False)
    snapshots = Snapshots(tmp_path / "recovery")
    for document in (work, without):
        snapshots.write(document, "work")
    assert not snapshots.read().losses


def test_an_edit_beyond_its_table_is_damage(work, tmp_path):
    save_project(work, path := tmp_path / "work.lsq")
    rewrite(path, lambda plain: plain["set_aside"][0]["edits"].update(deleted_rows=[4]))
    with pytest.raises(InputError, match="set aside do not fit"):
        load_project(path)
