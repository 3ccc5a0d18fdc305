"""Keeps the scores of other models for as long as the table lasts, and runs the search."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject

from lsq_gui.analysis.comparison.search import search_from
from lsq_gui.analysis.pipeline import Memo
from lsq_gui.controller.controller import Controller
from lsq_gui.data import Table
from lsq_gui.views.compare import other_models
from lsq_gui.views.compare.other_models import OtherModels, SearchState
from lsq_gui.views.context import Query


class Comparing(QObject):
    """Also a view of the controller, which keeps the search going while its tab is hidden."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._controller, self._others = controller, OtherModels(Memo())
        self._table: Table | None = None
        controller.watch(self)

    @property
    def others(self) -> OtherModels:
        document = self._controller.document
        if document and document.table is not self._table:
            self._table, self._others = document.table, OtherModels(Memo())
        return self._others

    def search(self) -> None:
        """From the current model. What an earlier search has fitted is not fitted again."""
        if fit := self._controller.current:
            self.resume()
            self._set(search=search_from(fit), searching=True)

    def stop(self) -> None:
        self._set(searching=False)

    def clear(self) -> None:
        self._set(search=None, searching=False)

    def resume(self) -> None:
        """Let the pinned models whose fits were cancelled be fitted after all."""
        other_models.forget_cancelled(self.others.memo)

    def _set(self, **changes: Any) -> None:
        self._others = replace(self.others, **changes)
        self._controller.refresh()

    def query(self) -> Query | None:
        if not (asked := self.others).searching:
            return None
        advance = partial(other_models.advance, others=asked)
        return lambda context: (asked, advance(context))

    def present(self, data: object) -> None:
        match data:
            case (asked, SearchState(running=False)) if asked is self._others:
                self._others = replace(self._others, searching=False)
