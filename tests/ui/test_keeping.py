"""Work is never dropped without a question: reloads, two windows, pasted data, quitting."""

import numpy as np
import polars as pl
import pytest
from PySide6.QtWidgets import QApplication

from lsq_gui.project.archive import load_project
from tests.ui.driving import click_link, message_codes, settle, table_text, wait_until
from tests.ui.test_projects import (
    Button,
    answer,
    answers,  # noqa: F401  (a fixture)
    autosaved,
    change,
    save,
    trigger,
    written,
)

ROWS = pl.DataFrame(np.random.default_rng(0).uniform(1, 9, (30, 4)).round(3), ["x", "u", "v", "y"])


def with_shares(rows):
    return rows.with_columns(rank=pl.col("y").rank(), share=pl.col("y") / pl.col("y").sum())


@pytest.fixture
def source(tmp_path):
    with_shares(ROWS).write_csv(path := tmp_path / "data.csv")
    return path


@pytest.fixture
def window(explore, source):
    window = explore(source, target="y", features=["x", "u"], weights="v")
    change(window, excluded=(3, 25)).pin()
    return change(window, model="ridge")


def rewrite(window, source, content):
    """As another program would, and then until the window has noticed."""
    before = window.controller.document.table
    source.write_text(content if isinstance(content, str) else content.write_csv())
    wait_until(lambda: window.controller.document.table is not before)
    return settle(window)


def specs(window):
    return [window.controller.spec, *(pin.spec for pin in window.controller.document.pinned)]


def lost(window):
    return " ".join(e.message.text for e in window.messages.entries if e.message.code == "lost")


def test_a_slow_rewrite_loses_nothing(window, source):
    before, shown, text = specs(window), table_text(window), source.read_text()
    for size in (len(text) // 12, len(text) // 2):
        assert "excluded row" in lost(rewrite(window, source, text[:size]))
    rewrite(window, source, text)
    assert (specs(window), table_text(window), lost(window)) == (before, shown, "")


@pytest.mark.parametrize("column", ["v", "u", "y"])
def test_a_column_that_goes_for_a_moment_comes_back_in_its_role(window, source, column):
    before, text = specs(window), source.read_text()
    rewrite(window, source, with_shares(ROWS).drop(column))
    assert f" {column}" in lost(window)
    assert "pinned" in lost(change(window, folds=5))
    rewrite(window, source, text)
    assert specs(change(window, folds=10)) == before


def test_exclusions_follow_their_rows_when_other_columns_change(window, source):
    rewrite(window, source, with_shares(pl.concat([ROWS.head(1) * 1.1, ROWS])))
    assert [spec.data.excluded for spec in specs(window)] == [(4, 26)] * 2
    corrected = ROWS.with_columns(pl.col("y").replace(ROWS["y"][3], 0.5)).reverse()
    rewrite(window, source, with_shares(corrected))
    assert (window.controller.spec.data.excluded, lost(window)) == ((4, 26), "")


@pytest.mark.parametrize("later", [[1, 1.1, 2, 2.1, 3, 3.05], [1.2, 0.9, 2.2, 1.9, 3.1, 2.8]])
def test_an_exclusion_never_passes_to_a_repeat_or_a_new_run(explore, source, later):
    first = pl.DataFrame({"x": [1, 1, 2, 2, 3, 3], "y": [1.0, 1.1, 2, 2.1, 3, 9]})
    first.write_csv(source)
    window = change(explore(source), excluded=(5,))
    rewrite(window, source, first.with_columns(y=pl.Series(later, dtype=float)))
    assert window.controller.spec.data.excluded == ()
    assert "lost" in message_codes(window)


def test_exclusions_stay_when_the_target_changes_its_unit(window, source):
    rewrite(window, source, with_shares(ROWS.with_columns(pl.col("y") * 1000)))
    assert window.controller.spec.data.excluded == (3, 25)


def test_what_cannot_stay_is_named_and_undo_brings_it_back(window, source):
    before, shown = specs(window), table_text(window)
    rewrite(window, source, with_shares(ROWS[:20]).drop("v"))
    assert "the weights v and 1 excluded row (26)" in lost(window)
    assert window.controller.spec.data.excluded == (3,)
    click_link(window.messages, "Undo")
    assert (specs(window), table_text(window), lost(window)) == (before, shown, "")


@pytest.fixture
def project(window, answers, tmp_path):  # noqa: F811
    answers.append(path := tmp_path / "work.lsq")
    save(window)
    return path


def test_a_project_that_another_window_has_saved_is_not_overwritten(explore, window, project):
    save(change(explore(project), model="lasso"))
    save(change(window, folds=4))
    assert "saved elsewhere" in window.project_actions.question.text()
    answer(window, Button.Cancel)
    assert load_project(project).spec.model.name == "lasso"
    answer(trigger(window, "Quit"), Button.Save)
    answer(window, Button.Discard)  # here it reads "Replace"
    wait_until(lambda: not window.isVisible())
    assert load_project(project).spec.validation.folds == 4


def test_a_read_only_project_is_not_overwritten(window, project, answers, tmp_path):  # noqa: F811
    project.chmod(0o444)
    save(change(window, folds=4))
    assert "read-only" in window.project_actions.question.text()
    answers.append(project)
    answer(window, Button.Save)
    assert "not_saved" in message_codes(window)
    answers.append(copy := tmp_path / "copy.lsq")
    answer(save(window), Button.Save)
    assert [load_project(path).spec.validation.folds for path in (project, copy)] == [10, 4]


def test_pasted_data_are_asked_about_and_recovered_under_their_own_names(explore, tmp_path):
    window = explore()
    for rows in (ROWS["x", "y"], ROWS[:9]):
        QApplication.clipboard().setText(rows.write_csv(separator="\t"))
        window.shell.sources.paste(QApplication.clipboard().text())
        settle(window)
    assert "Pasted data (9 rows of x, u" in trigger(window, "Quit").project_actions.question.text()
    answer(window, Button.Cancel)
    window.close()
    written(window)
    after = explore()
    offers = [e.message.text for e in after.messages.entries if e.message.code == "recoverable"]
    assert sorted("30 rows of x and y" in text for text in offers) == [False, True]
    after.project_actions.projects.recover(after.project_actions.projects.recoverable[0])
    assert settle(after).controller.document.table.frame.height in (9, 30)


def test_a_close_that_the_system_sends_is_asked_about(window, tmp_path):
    QApplication.closeAllWindows()  # as quitting from the Dock and logging out do
    assert window.isVisible()
    answer(window, Button.Cancel)
    assert len(autosaved(window, tmp_path)) == 1
    window.windowHandle().close()
    answer(window, Button.Discard)
    assert not autosaved(window, tmp_path)
