"""Keeps the scores of other models for as long as the table lasts, and runs the search."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject

from lsq_gui.analysis.analysis import Memo
from lsq_gui.analysis.search import search_from
from lsq_gui.controller.controller import Controller
from lsq_gui.data import Table
from lsq_gui.views import rivals
from lsq_gui.views.context import Query
from lsq_gui.views.rivals import Rivals, SearchState


class Comparing(QObject):
    """Also a view of the controller, which keeps the search going while its tab is hidden."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._controller, self._rivals = controller, Rivals(Memo())
        self._table: Table | None = None
        controller.watch(self)

    @property
    def rivals(self) -> Rivals:
        document = self._controller.document
        if document and document.table is not self._table:
            self._table, self._rivals = document.table, Rivals(Memo())
        return self._rivals

    def search(self) -> None:
        """From the current model. What an earlier search has fitted is not fitted again."""
        controller = self._controller
        if controller.shown and not (controller.stale or controller.error):
            self.resume()
            self._set(search=search_from(controller.shown), searching=True)

    def stop(self) -> None:
        self._set(searching=False)

    def clear(self) -> None:
        self._set(search=None, searching=False)

    def resume(self) -> None:
        """Let the pinned models whose fits were cancelled be fitted after all."""
        rivals.forget_cancelled(self.rivals.memo)

    def _set(self, **changes: Any) -> None:
        self._rivals = replace(self.rivals, **changes)
        self._controller.refresh()

    def query(self) -> Query | None:
        if not (asked := self.rivals).searching:
            return None
        advance = partial(rivals.advance, rivals=asked)
        return lambda context: (asked, advance(context))

    def present(self, data: object) -> None:
        match data:
            case (asked, SearchState(running=False)) if asked is self._rivals:
                self._rivals = replace(self._rivals, searching=False)
