import os
import random
import shutil
import threading
from dataclasses import replace

import polars as pl
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QCloseEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from lsq_gui.analysis.samples import SAMPLES
from lsq_gui.controller import history, projects
from lsq_gui.project.archive import load_project, save_project
from lsq_gui.ui import dialogs
from lsq_gui.ui.menus import recent_files
from lsq_gui.ui.panels.note_bar import NoteDialog
from tests.support import correlated, table
from tests.ui.driving import (
    LEFT,
    click,
    click_link,
    drag,
    headlines,
    message_codes,
    settle,
    table_text,
    wait_until,
)

Button = QMessageBox.StandardButton


@pytest.fixture
def data(tmp_path):
    pl.DataFrame(table(*correlated(50, 3))).write_csv(path := tmp_path / "data.csv")
    return path


@pytest.fixture
def answers(monkeypatch):
    """What the file dialogs will give, in turn."""
    paths = []
    for name in ("ask_to_save", "ask_to_open"):
        monkeypatch.setattr(dialogs, name, lambda *_: paths.pop(0))
    return paths


@pytest.fixture
def gate(monkeypatch):
    """Saves wait until it is set."""
    event = threading.Event()
    monkeypatch.setattr(projects, "save_project", lambda *a: event.wait(60) and save_project(*a))
    yield event
    event.set()


def trigger(window, title):
    actions = [*window.menus.file.actions(), *window.menus.edit.actions()]
    next(action for action in actions if action.text().replace("&", "") == title).trigger()
    return settle(window)


def written(window):
    wait_until(lambda: window.project_actions.projects.writer.idle)
    return window


def save(window):
    return written(trigger(window, "Save project"))


def change(window, **settings):
    window.controller.change(**settings)
    return settle(window)


def close_by_window_manager(window):
    QApplication.sendEvent(window.windowHandle(), QCloseEvent())


def answer(window, button):
    QTest.mouseClick(window.project_actions.question.button(button), LEFT)
    written(window)


def autosaved(window, tmp_path):
    window.project_actions.projects.autosave()
    written(window)
    return sorted(tmp_path.glob("user/lsq-gui/recovery/*/"))


def test_a_saved_project_reopens_to_the_same_window(explore, data, answers, tmp_path):
    window = explore(data, model="lasso")
    assert not window.isWindowModified()
    change(window, lam=0.3, excluded=(2,))
    click(window.pin_button)
    trigger(window, "Note…")
    dialog = window.findChild(NoteDialog)
    QTest.keyClicks(dialog.text, "<b>Look</b>")
    QTest.mouseClick(next(b for b in dialog.children() if b.property("text") == "OK"), LEFT)
    window.show_tab("Compare")
    assert settle(window).isWindowModified()
    answers.append(path := tmp_path / "lesson.lsq")
    save(window)
    assert window.windowHandle().title() == "lesson.lsq – lsq-gui"
    assert recent_files()[0] == str(path)
    data.unlink()

    other, dropped = explore(), QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(path))])
    keys = Qt.KeyboardModifier.NoModifier
    other.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, LEFT, keys))
    assert settle(other).page == "Compare"
    assert (headlines(other), table_text(other)) == (headlines(window), table_text(window))
    assert other.note.text.text() == "<b>Look</b>"
    assert other.controller.document.pinned == window.controller.document.pinned
    assert not other.isWindowModified()


def test_a_page_inside_a_tab_is_saved_and_shown(explore, data, answers, tmp_path):
    window, shown = explore(data), []
    tab = window.show_tab("Diagnose")
    tab.page, tab.show_page = "inner", shown.append
    answers.append(path := tmp_path / "page.lsq")
    save(window).show_tab("Explore")
    window.open_file(path)
    assert (settle(window).page, shown) == ("Diagnose/inner", ["inner"])


def test_other_data_never_overwrite_a_project(explore, data, answers, tmp_path):
    window, (first, second) = explore(data), (tmp_path / "first.lsq", tmp_path / "second.lsq")
    answers += [first, second]
    save(window).controller.open_sample(SAMPLES[0])
    save(settle(window))
    assert [load_project(p).table.name for p in (first, second)] == ["data.csv", "Noisy sine"]
    save(change(trigger(window, "Undo"), model="ridge"))
    assert [load_project(p).spec.terms.basis for p in (first, second)] == [
        "linear",
        SAMPLES[0].spec.terms.basis,
    ]
    assert load_project(first).spec.model.name == "ridge"


def test_reloading_an_unchanged_file_leaves_nothing_to_save(explore, data, answers, tmp_path):
    answers.append(tmp_path / "work.lsq")
    window = trigger(save(explore(data)), "Reload")
    assert not window.isWindowModified()
    pl.read_csv(data).head(40).write_csv(data)
    assert trigger(window, "Reload").isWindowModified()


def test_the_data_file_is_not_saved_over(explore, data, answers):
    before = data.read_bytes()
    answers.append(data)
    assert "not_saved" in message_codes(save(explore(data)))
    assert data.read_bytes() == before


def test_reload_asks_for_the_file_and_keeps_settings_and_pins(explore, data, answers, tmp_path):
    window = change(explore(data, model="ridge"), excluded=(5,))
    click(window.pin_button)
    answers += [path := tmp_path / "work.lsq", data]
    save(window).close()
    frame = pl.read_csv(data)
    pl.concat([frame.head(1) * 2, frame]).write_csv(data)
    window = trigger(explore(path), "Reload")
    assert window.controller.shown.count == 49
    assert "no_source" in message_codes(window)
    click_link(window.messages, "Choose the file…")
    document = window.controller.document
    assert (window.controller.shown.count, document.spec.model.name) == (50, "ridge")
    assert document.spec.data.excluded == document.pinned[0].spec.data.excluded == (6,)
    assert window.isWindowModified()


def test_a_damaged_project_leaves_the_work_alone(explore, data, tmp_path):
    (path := tmp_path / "bad.lsq").write_bytes(b"PK\x03\x04 and no more")
    window = explore(data)
    window.open_file(path)
    assert "bad.lsq is damaged" in settle(window).messages.entries[0].message.text
    assert window.controller.shown.count == 50


def test_an_option_that_names_no_feature_is_reported(explore, data):
    window = explore(data, features=["x1"], basis={"x2": "poly:2"})
    assert "x2, which is not among the features" in window.messages.entries[0].message.text


@pytest.mark.parametrize("sample", [True, False])
def test_closing_what_was_merely_opened_asks_nothing(explore, data, sample):
    window = trigger(explore(None if sample else data), "Reload")
    close_by_window_manager(window)
    assert not window.isVisible()


def test_closing_asks_about_unsaved_work(explore, data, answers, tmp_path):
    window = change(explore(data), model="ridge")
    close_by_window_manager(window)
    answer(window, Button.Cancel)
    answers += [None, tmp_path / "no folder" / "work.lsq", path := tmp_path / "work.lsq"]
    for _ in range(2):  # no file is chosen; then the save fails
        answer(trigger(window, "Quit"), Button.Save)
        assert window.isVisible()
    assert "not_saved" in message_codes(change(window, lam=1.0))
    answer(trigger(window, "Quit"), Button.Save)
    wait_until(lambda: not window.isVisible())
    assert load_project(path).spec.lam == 1.0
    assert not autosaved(window, tmp_path)


@pytest.mark.parametrize("undoable", [True, False])
def test_work_left_for_other_data_is_not_lost(explore, data, monkeypatch, undoable):
    if not undoable:
        monkeypatch.setattr(history, "_MAX_BYTES", 0)
    window = change(explore(data), model="lasso")
    window.controller.open_sample(SAMPLES[0])
    close_by_window_manager(settle(window))
    assert "data.csv" in window.project_actions.question.text()
    answer(window, Button.Cancel)
    click_link(window.messages, "Go back")
    assert window.result.title.text() == "Lasso"
    close_by_window_manager(window)
    answer(window, Button.Discard)
    assert not window.isVisible()


def test_neither_cancel_nor_closing_drops_a_save(explore, data, answers, gate, tmp_path):
    window = change(explore(data), model="ridge")
    answers.append(path := tmp_path / "work.lsq")
    trigger(window, "Save project").controller.cancel()
    close_by_window_manager(window)
    assert window.isVisible()
    assert window.close()
    assert not path.exists()
    gate.set()
    written(window)
    assert load_project(path).spec.model.name == "ridge"


def test_a_change_during_a_save_stays_unsaved(explore, data, answers, gate, tmp_path):
    answers.append(tmp_path / "work.lsq")
    window = change(trigger(explore(data), "Save project"), model="ridge")
    gate.set()
    assert written(window).isWindowModified()
    assert not trigger(window, "Undo").isWindowModified()


def test_a_save_that_fails_after_closing_is_offered_back(explore, data, answers, gate, tmp_path):
    window = change(explore(data), model="ridge")
    answers.append(tmp_path / "no folder" / "work.lsq")
    trigger(window, "Save project").close()
    gate.set()
    written(window)
    assert "recoverable" in message_codes(explore())


def test_work_is_offered_back_after_a_crash_and_only_then(explore, data, tmp_path):
    window = change(explore(data), model="lasso")
    wait_until(lambda: any(tmp_path.glob("user/lsq-gui/recovery/*/1.lsq")))  # unasked
    (folder,) = autosaved(change(window, lam=0.2), tmp_path)
    if os.name == "posix":
        assert not any(path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir()))
    assert "recoverable" not in message_codes(explore())  # its window is alive
    shutil.copytree(folder, folder.with_name("work-crashed"))  # the same, held by nobody
    after = explore()
    assert "recoverable" not in message_codes(explore())  # one window offers it
    click_link(after.messages, "Recover")
    assert table_text(after) == table_text(window)
    assert after.isWindowModified()
    assert "recoverable" not in message_codes(after)
    close_by_window_manager(after)
    answer(after, Button.Discard)
    assert autosaved(written(after), tmp_path) == [folder]


def test_a_drag_is_one_undo_step(explore, data):
    window = explore(data, model="ridge")
    before, slider = table_text(window), window.parameters.slider
    drag(slider, *(QPoint(slider.width() * k // 10, 10) for k in (6, 7, 8, 9)))
    assert table_text(window) != before
    assert table_text(trigger(window, "Undo")) == before
    assert not window.isWindowModified()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_random_undo_sequences_match_a_list_of_documents(explore, data, seed):
    window, chance = explore(data), random.Random(seed)
    controller = window.controller

    def gesture():
        controller.begin_gesture()
        for _ in range(3):
            controller.change(lam=chance.random())
        controller.end_gesture()

    edits = [
        gesture,
        window.pin,
        lambda: controller.change(model=chance.choice(["ols", "ridge", "lasso"])),
        lambda: controller.change(excluded=(chance.randrange(40),)),
        lambda: controller.commit(replace(controller.document, note=str(chance.random()))),
        lambda: controller.open_sample(SAMPLES[0]),
        lambda: window.open_file(data),
    ]
    states, place, opened = [(controller.document, table_text(window))], 0, {}
    for _ in range(30):
        opened.setdefault(controller.document.origin, controller.document)
        assert window.isWindowModified() == (controller.document not in opened.values())
        step = chance.choice(["Undo", "Undo", "Redo", "edit", "edit", "edit"])
        if step == "edit":
            chance.choice(edits)()
            if settle(window).controller.document != states[place][0]:
                place += 1
                states[place:] = [(controller.document, table_text(window))]
        else:
            trigger(window, step)
            place = min(max(place + (1 if step == "Redo" else -1), 0), len(states) - 1)
        assert controller.document == states[place][0]
        assert table_text(window) == states[place][1]


def test_layout_and_theme_are_remembered(explore):
    window = explore()
    next(a for a in window.menus.view.actions() if "Dark" in a.text()).trigger()
    window.centralWidget().setSizes([400, 600, 400])
    window.close()
    other = explore()
    assert other.shell.theme.choice == "dark"
    assert other.side.width() == window.side.width()
