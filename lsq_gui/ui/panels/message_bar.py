"""The messages under the tabs: what is wrong, what was left out, what is selected."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lsq_gui.analysis.pipeline.defaults import side_by_side
from lsq_gui.analysis.prediction.calibration import has_unknowns
from lsq_gui.analysis.reloading import loss_message
from lsq_gui.messages import Message
from lsq_gui.ui import dialogs
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.message_list import Entry, MessageList

_ORDER = {"error": 0, "warning": 1, "info": 2}


class MessageBar(MessageList):
    def __init__(self, shell: Shell, show_tab: Callable[[str], Any]) -> None:
        super().__init__(shell.theme, 84)
        self._shell, self._show_tab = shell, show_tab
        self._inputs: object = None
        self._standing: list[Entry] = []
        self._hidden: set[tuple[object, Message]] = set()
        shell.controller.status_changed.connect(self._update)

    def show_standing(self, entries: list[Entry]) -> None:
        """Messages that are not about the fit, and stay while it changes."""
        if entries or self._standing:
            self._standing, self._inputs = entries, None
            self._update()

    def _update(self) -> None:
        controller = self._shell.controller
        fit, document = controller.shown, controller.document
        messages = [message for message in (controller.notice, controller.error) if message]
        if controller.error and document and not document.table.frame.height:  # no fault, as yet
            messages[-1] = replace(controller.error, level="info")
        if controller.shows_first_look:
            messages.append(Message("first_look", "This is a first model. The search goes on…"))
        if fit and not controller.error:
            messages += fit.messages
        elif document:
            messages += document.table.messages
        if document and (lost := loss_message(document)):
            messages.insert(bool(controller.notice) + bool(controller.error), lost)
        origin = document and document.origin
        messages = [m for m in messages if (origin, m) not in self._hidden]
        if (inputs := (messages, fit and fit.dataset)) != self._inputs:
            self._inputs = inputs
            order = sorted(messages, key=lambda m: (m is not controller.notice, _ORDER[m.level]))
            entries = [Entry(message, self._actions(message)) for message in order]
            first = bool(controller.notice) + bool(controller.error)
            standing = [*self._standing, *entries[first:]]
            standing.sort(key=lambda entry: _ORDER[entry.message.level])
            self.show_entries([*entries[:first], *standing])

    def _actions(self, message: Message) -> dict[str, Callable[[], object]]:
        controller, sources = self._shell.controller, self._shell.sources
        actions: dict[str, Callable[[], object]] = {}
        if message is controller.notice:
            if message.code == "unusable" and sources.unusable and sources.unusable.table.reading:
                actions["See how it was read"] = self._open_unusable
            if message.code == "no_source":
                actions["Choose the file…"] = self._relink
            return actions | {"Dismiss": partial(controller.report, None)}
        if message is controller.error and controller.history.canUndo():
            actions["Undo"] = controller.history.undo
        if message.code == "lost" and (document := controller.document):
            actions["Undo"] = partial(controller.commit, document.losses[0].before)
            actions["OK"] = lambda: controller.commit(
                replace(controller.document or document, losses=())
            )
        if len(message.rows):
            actions["Show"] = partial(self._show_rows, message)
        if message.code == "missing" and has_unknowns(controller.shown):
            actions["Estimate from the curve"] = lambda: self._show_tab("Predict").show_unknowns()
        if message.code == "saturated" and not controller.spec.penalised:
            actions["Use Auto"] = partial(controller.set_model, "auto")
            for model in ("ridge", "lasso"):
                actions[f"Use {model}"] = partial(controller.change, model=model, lam="cv")
        if message.code == "missing" and controller.spec.data.complete_rows:
            actions["Fit rows with gaps"] = partial(controller.change, complete_rows=False)
        if message.code == "no-header":
            actions["Name them"] = lambda: self._show_tab("Data").rows.rename(0)
        if message.code == "replicates" and (fit := controller.shown):
            actions["Stack them"] = partial(
                sources.stack, side_by_side(fit.dataset.columns, fit.target)
            )
        if message.code == "excluded":
            actions["Restore all"] = partial(controller.change, excluded=())
        if controller.document and (
            other := controller.document.table.alternatives.get(message.code)
        ):
            actions[other.label] = partial(sources.reread, other.options)
        for name in message.features:
            actions[f"Untick {name}"] = partial(self._untick, name)
        if controller.document and message in controller.document.table.messages:
            actions["OK"] = partial(self._hide, controller.document.origin, message)
        return actions

    def _untick(self, name: str) -> None:
        controller = self._shell.controller
        controller.set_spec(controller.spec.without_feature(name))

    def _hide(self, origin: object, message: Message) -> None:
        """For notes on the reading, which nothing else makes go away."""
        self._hidden.add((origin, message))
        self._update()

    def _show_rows(self, message: Message) -> None:
        fit = self._shell.controller.shown
        table = fit.table if fit and message in fit.messages else None
        self._shell.focus.select(np.asarray(message.rows), of=table)
        self._show_tab("Data").only_selected.setChecked(True)

    def _relink(self) -> None:
        if path := dialogs.ask_to_open(self, "Choose the data file"):
            self._shell.sources.relink(path)

    def _open_unusable(self) -> None:
        if document := self._shell.sources.unusable:
            self._shell.controller.commit(document)
            self._show_tab("Data").importing.setChecked(True)
