"""What the user is looking at. It is shared by all views, and never causes a refit."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from lsq_gui.controller.controller import Controller
from lsq_gui.core.arrays import Bools, Ints, holds
from lsq_gui.data import Table


class Focus(QObject):
    feature_changed = Signal()
    term_changed = Signal()
    rows_changed = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.feature: str | None = None
        self.term: str | None = None
        self.rows: Ints = np.empty(0, np.intp)  # positions in the table, sorted
        self._controller = controller
        self._table: Table | None = None
        controller.document_changed.connect(self._forget_other_tables)

    def look_at(self, feature: str | None) -> None:
        if feature != self.feature:
            self.feature = feature
            self.feature_changed.emit()

    def highlight(self, term: str | None) -> None:
        if term != self.term:
            self.term = term
            self.term_changed.emit()

    def select(self, rows: Ints, add: bool = False, of: Table | None = None) -> None:
        """`of` is the table that the rows were found in, if other data may have opened since."""
        if of is not None and of is not self._table:
            return
        chosen = np.sort(np.concatenate([self.rows, rows]) if add else rows).astype(np.intp)
        self.rows = chosen[np.diff(chosen, prepend=-1) > 0]
        self.rows_changed.emit()

    def is_selected(self, rows: Ints) -> Bools:
        return holds(self.rows, rows)

    def exclude_selected(self) -> None:
        self._set_excluded(set(self._controller.spec.data.excluded) | set(self.rows.tolist()))

    def restore_selected(self) -> None:
        self._set_excluded(set(self._controller.spec.data.excluded) - set(self.rows.tolist()))

    def _set_excluded(self, positions: set[int]) -> None:
        self._controller.change(excluded=tuple(sorted(positions)))
        self.select(self.rows[:0])

    def _forget_other_tables(self) -> None:
        document = self._controller.document
        if document and document.table is not self._table:
            self._table = document.table
            self.select(self.rows[:0])
