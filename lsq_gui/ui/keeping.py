"""The window's side of projects: Save, the title, offers of unsaved work, and closing."""

import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QIcon
from PySide6.QtWidgets import QMessageBox

from lsq_gui.controller.piece import Piece
from lsq_gui.controller.projects import Projects
from lsq_gui.data import FILE_SUFFIXES
from lsq_gui.export.files import is_read_only
from lsq_gui.export.opening import PROJECT_SUFFIX
from lsq_gui.messages import Message, listed
from lsq_gui.ui import dialogs
from lsq_gui.ui.widgets.message_list import Entry

if TYPE_CHECKING:
    from lsq_gui.ui.main_window import MainWindow

_PATTERNS = " ".join(f"*{suffix}" for suffix in (*FILE_SUFFIXES, PROJECT_SUFFIX))
OPENABLE = f"Data and projects ({_PATTERNS});;Projects (*{PROJECT_SUFFIX});;All files (*)"
_MOST_OFFERS = 2
Button = QMessageBox.StandardButton
Answers = dict[Button, tuple[str, Callable[[], bool]]]  # a name, and whether that settled it


class Keeping(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, shell = window, window.shell
        recovery = Path(dialogs.settings().fileName()).parent / "recovery"
        self.projects = Projects(shell.controller, shell.sources, recovery)
        self.question: QMessageBox | None = None
        self._leaving = False  # close as soon as the questions are answered and the saves done
        self._given_up: list[Piece] = []  # on the way out; kept, should the user stay after all
        self.projects.changed.connect(self._update)
        self.projects.saved.connect(lambda path: window.say(f"Saved {path.name}"))
        if isinstance(application := QGuiApplication.instance(), QGuiApplication):
            # Logging out may not wait for an answer, and exit() closes no window.
            application.commitDataRequest.connect(self._autosave_now)
            application.aboutToQuit.connect(self.close)
        self._update()

    def _autosave_now(self) -> None:
        self.projects.autosave()
        self.projects.writer.submit(lambda: None).result()

    def close(self) -> None:
        self.projects.close(self._given_up)

    def save(self, piece: Piece | None = None, asks: bool = False) -> bool:
        """False if nothing is saved yet: the user chose no file, or has a question to answer."""
        if (piece := piece or self.projects.current) is None:
            return False
        if asks or piece.file is None:
            return self._save_to(piece, self._ask_for_path(piece))
        if is_read_only(piece.file.path):
            self._ask_about_file(piece, "is read-only. Save your work under another name?", False)
        elif piece.file.was_changed_elsewhere and not self.projects.saving:
            text = "has been saved elsewhere since you opened it. Replacing it loses those changes."
            self._ask_about_file(piece, text, True)
        else:
            return self._save_to(piece, piece.path)
        return False

    def _save_to(self, piece: Piece, path: Path | None) -> bool:
        if path:
            page = self._window.page if piece is self.projects.current else None
            self.projects.save(piece, path, page)
        return path is not None

    def _ask_about_file(self, piece: Piece, text: str, may_replace: bool) -> None:
        answers: Answers = {Button.Save: ("Save as…", partial(self.save, piece, asks=True))}
        if may_replace:
            answers[Button.Discard] = "Replace", partial(self._save_to, piece, piece.path)
        self._put_question("Save project", f"{piece.name} {text}", answers)

    def _ask_for_path(self, piece: Piece) -> Path | None:
        stem = re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", re.sub(r"\.\w{1,7}$", "", piece.name))
        kinds = {"lsq-gui project": PROJECT_SUFFIX.lstrip(".")}
        path = dialogs.ask_to_save(self._window, "Save project", stem + PROJECT_SUFFIX, kinds)
        if path and path.suffix.lower() in FILE_SUFFIXES:  # such as the data file itself
            text = f"Not saved: {path.name} is a name for data. End it in {PROJECT_SUFFIX}."
            self._window.controller.report(Message("not_saved", text, "error"))
            return None
        return path

    def _update(self) -> None:
        projects, window = self.projects, self._window
        if piece := projects.current:
            # Qt takes [*] for the place of the mark, and a doubled one for itself.
            window.setWindowTitle(f"{piece.name.replace('[*]', '[*][*]')}[*] – lsq-gui")
            window.setWindowModified(projects.modified)
        if projects.saving:
            window.status.showMessage("Saving…")
        elif projects.problem:
            window.status.clearMessage()
        window.messages.show_standing(self._entries())
        if self._leaving and not (projects.saving or self.question):
            self._leaving = False
            if projects.problem and projects.problem.code == "not_saved":
                self._stay()
            else:
                QTimer.singleShot(0, self, self._go_on_leaving)

    def _entries(self) -> list[Entry]:
        projects, entries = self.projects, []
        actions: dict[str, Callable[[], object]]
        if problem := projects.problem:
            actions = {
                "Save as…": partial(self.save, projects.last_tried, asks=True),
                "Dismiss": projects.dismiss_problem,
            }
            entries.append(Entry(problem, actions))
        for shelter in projects.recoverable[:_MOST_OFFERS]:
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(shelter.time))
            text = f"Unsaved work on {shelter.name} from {when} can be recovered."
            actions = {
                "Recover": partial(projects.recover, shelter),
                "Discard": partial(projects.abandon, shelter),
            }
            entries.append(Entry(Message("recoverable", text, "warning"), actions))
        for piece in projects.left[-1:]:  # more would crowd out the messages on the fit
            others = [other.label for other in projects.left[:-1]]
            text = f"Your changes to {piece.label} are not saved"
            text += f", nor those to {listed(others, 3)}." if others else "."
            actions = {
                "Go back": partial(projects.go_back, piece),
                "Save": partial(self.save, piece),
                "Discard": partial(projects.discard, piece),
            }
            entries.append(Entry(Message("left_unsaved", text), actions))
        return entries

    def quit(self) -> None:
        """Close, once every piece of unsaved work is saved or given up."""
        if self.may_close():
            self._window.close()

    def may_close(self) -> bool:
        """If not yet, it asks or waits, and closes the window itself when that is settled."""
        if self.question:
            return False
        piece = next((p for p in self.projects.unsaved if p not in self._given_up), None)
        self._leaving = self.projects.saving or piece is not None
        if piece and not self.projects.saving:
            self._ask_before_closing(piece)
        return not self._leaving

    def _go_on_leaving(self) -> None:
        if self._window.isVisible():
            self.quit()

    def _stay(self) -> None:
        self._leaving, self._given_up = False, []

    def _ask_before_closing(self, piece: Piece) -> None:
        def give_up() -> bool:
            self._given_up.append(piece)
            return True

        text = (
            f"Save your work on {piece.label} before closing?\n\n"
            "A project keeps the data, the settings and the pinned models in one file."
        )
        answers: Answers = {
            Button.Save: ("Save", partial(self.save, piece)),
            Button.Discard: ("Don't save", give_up),
        }
        self._put_question("Unsaved work", text, answers)

    def _put_question(self, title: str, text: str, answers: Answers) -> None:
        self.question = box = QMessageBox(self._window)
        box.setWindowTitle(title)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(text)
        for button, (name, _) in answers.items():
            box.addButton(button).setText(name)
        box.addButton(Button.Cancel)
        for choice in box.buttons():
            choice.setIcon(QIcon())  # no other button in the window has one
        box.setDefaultButton(Button.Save)
        box.finished.connect(lambda _: self._answered(box, answers))
        box.open()

    def _answered(self, box: QMessageBox, answers: Answers) -> None:
        answer, self.question = answers.get(box.standardButton(box.clickedButton())), None
        box.deleteLater()
        is_settled = answer is not None and answer[1]()
        if is_settled and self._leaving:
            self.quit()
        elif not is_settled and not self.question:
            self._stay()
