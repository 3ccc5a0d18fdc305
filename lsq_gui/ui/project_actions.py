"""The window's side of projects: Save, the title, offers of unsaved work, and closing."""

import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QIcon
from PySide6.QtWidgets import QMainWindow, QMessageBox

from lsq_gui.controller.open_work import OpenWork
from lsq_gui.controller.projects import Projects
from lsq_gui.data import FILE_SUFFIXES
from lsq_gui.files import is_read_only
from lsq_gui.messages import Message, listed
from lsq_gui.project.opening import PROJECT_SUFFIX
from lsq_gui.ui import dialogs
from lsq_gui.ui.panels.message_bar import MessageBar
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.message_list import Entry

_PATTERNS = " ".join(f"*{suffix}" for suffix in (*FILE_SUFFIXES, PROJECT_SUFFIX))
OPENABLE = f"Data and projects ({_PATTERNS});;Projects (*{PROJECT_SUFFIX});;All files (*)"
_MAX_OFFERS = 2
Button = QMessageBox.StandardButton
Answers = dict[Button, tuple[str, Callable[[], bool]]]  # a name, and whether that settled it


class ProjectActions(QObject):
    def __init__(
        self, window: QMainWindow, shell: Shell, messages: MessageBar, page: Callable[[], str]
    ) -> None:
        super().__init__(window)
        self._window, self._shell, self._messages, self._page = window, shell, messages, page
        recovery = Path(dialogs.settings().fileName()).parent / "recovery"
        self.projects = Projects(shell.controller, shell.sources, recovery)
        self.question: QMessageBox | None = None
        self._leaving = False  # close as soon as the questions are answered and the saves done
        self._given_up: list[OpenWork] = []  # on the way out; kept, should the user stay after all
        self._offered: Path | None = None
        self.projects.changed.connect(self._update)
        shell.sources.opened.connect(lambda _: self.offer([]))
        if isinstance(application := QGuiApplication.instance(), QGuiApplication):
            # Logging out may not wait for an answer, and exit() closes no window.
            application.commitDataRequest.connect(self._autosave_now)
            application.aboutToQuit.connect(self.close)
        self._update()

    def offer(self, recent: list[str]) -> None:
        """The latest project among these files, until another is opened."""
        paths = (Path(name) for name in recent if name.lower().endswith(PROJECT_SUFFIX))
        self._offered = next((path for path in paths if path.is_file()), None)
        self._update()

    def _autosave_now(self) -> None:
        self.projects.autosave()
        self.projects.writer.submit(lambda: None).result()

    def close(self) -> None:
        self.projects.close(self._given_up)

    def save(self, work: OpenWork | None = None, asks: bool = False) -> bool:
        """False if nothing is saved yet: the user chose no file, or has a question to answer."""
        if (work := work or self.projects.current) is None:
            return False
        if asks or work.file is None:
            return self._save_to(work, self._ask_for_path(work))
        if is_read_only(work.file.path):
            self._ask_about_file(work, "is read-only. Save your work under another name?", False)
        elif work.file.was_changed_elsewhere and not self.projects.saving:
            text = "has been saved elsewhere since you opened it. Replacing it loses those changes."
            self._ask_about_file(work, text, True)
        else:
            return self._save_to(work, work.path)
        return False

    def _save_to(self, work: OpenWork, path: Path | None) -> bool:
        if path:
            page = self._page() if work is self.projects.current else None
            self.projects.save(work, path, page)
        return path is not None

    def _ask_about_file(self, work: OpenWork, text: str, may_replace: bool) -> None:
        answers: Answers = {Button.Save: ("Save as…", partial(self.save, work, asks=True))}
        if may_replace:
            answers[Button.Discard] = "Replace", partial(self._save_to, work, work.path)
        self._put_question("Save project", f"{work.name} {text}", answers)

    def _ask_for_path(self, work: OpenWork) -> Path | None:
        stem = re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", re.sub(r"\.\w{1,7}$", "", work.name))
        kinds = {"lsq-gui project": PROJECT_SUFFIX.lstrip(".")}
        path = dialogs.ask_to_save(self._window, "Save project", stem + PROJECT_SUFFIX, kinds)
        if path and path.suffix.lower() in FILE_SUFFIXES:  # such as the data file itself
            text = f"Not saved: {path.name} is a name for data. End it in {PROJECT_SUFFIX}."
            self._shell.controller.report(Message("not_saved", text, "error"))
            return None
        return path

    def _update(self) -> None:
        projects, window = self.projects, self._window
        if work := projects.current:
            # Qt takes [*] for the place of the mark, and a doubled one for itself.
            window.setWindowTitle(f"{work.name.replace('[*]', '[*][*]')}[*] – lsq-gui")
            window.setWindowModified(projects.modified)
        if projects.saving:
            window.statusBar().showMessage("Saving…")
        elif projects.problem:
            window.statusBar().clearMessage()
        self._messages.show_standing(self._entries())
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
        for folder in projects.recoverable[:_MAX_OFFERS]:
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(folder.time))
            text = f"Unsaved work on {folder.name} from {when} can be recovered."
            actions = {
                "Recover": partial(projects.recover, folder),
                "Discard": partial(projects.abandon, folder),
            }
            entries.append(Entry(Message("recoverable", text, "warning"), actions))
        if path := self._offered:
            actions = {
                "Open it": partial(self._shell.sources.open, path),
                "Dismiss": partial(self.offer, []),
            }
            entries.append(
                Entry(Message("last_project", f"Your last project is {path.name}."), actions)
            )
        for work in projects.left[-1:]:  # more would crowd out the messages on the fit
            others = [other.label for other in projects.left[:-1]]
            text = f"Your changes to {work.label} are not saved"
            text += f", nor those to {listed(others, 3)}." if others else "."
            actions = {
                "Go back": partial(projects.go_back, work),
                "Save": partial(self.save, work),
                "Discard": partial(projects.discard, work),
            }
            entries.append(Entry(Message("left_unsaved", text), actions))
        return entries

    def quit(self) -> None:
        """Close, once every unsaved work is saved or given up."""
        if self.may_close():
            self._window.close()

    def may_close(self) -> bool:
        """If not yet, it asks or waits, and closes the window itself when that is settled."""
        if self.question:
            return False
        work = next((p for p in self.projects.unsaved if p not in self._given_up), None)
        self._leaving = self.projects.saving or work is not None
        if work and not self.projects.saving:
            self._ask_before_closing(work)
        return not self._leaving

    def _go_on_leaving(self) -> None:
        if self._window.isVisible():
            self.quit()

    def _stay(self) -> None:
        self._leaving, self._given_up = False, []

    def _ask_before_closing(self, work: OpenWork) -> None:
        def give_up() -> bool:
            self._given_up.append(work)
            return True

        text = (
            f"Save your work on {work.label} before closing?\n\n"
            "A project keeps the data, the settings and the pinned models in one file."
        )
        answers: Answers = {
            Button.Save: ("Save", partial(self.save, work)),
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
