"""A user's work, as one frozen value: what undo steps through and a project file holds."""

from dataclasses import dataclass, field, replace

import numpy as np

from lsq_gui.analysis.columns import Columns
from lsq_gui.analysis.pinned import Pinned
from lsq_gui.analysis.sandbox import Sandbox
from lsq_gui.analysis.spec import Spec
from lsq_gui.data.table import Table


@dataclass(frozen=True)
class Document:
    table: Table
    spec: Spec
    note: str = ""  # a few sentences shown under the plots
    pinned: tuple[Pinned, ...] = ()
    sandbox: Sandbox | None = None  # where the table was drawn from, if that is known
    page: str = ""  # where a lesson opens: a tab's title, then perhaps "/" and a page in it
    # Shared by every edit of one piece of work, and new when other data are opened.
    origin: object = field(default_factory=object, repr=False)


def carried_over(spec: Spec, old: Table, columns: Columns) -> Spec:
    """The settings, for the same file read again: whatever still has a meaning stays."""
    new = columns.table
    if old.reading and new.reading and old.frame.width == new.frame.width:
        has_moved = old.reading.taken.header_row != new.reading.taken.header_row
        if has_moved and not set(old.frame.columns) & set(new.frame.columns):
            spec = spec.renamed(dict(zip(old.frame.columns, new.frame.columns, strict=True)))
    known = {*columns.kinds, *dict(spec.computed)}
    for name in {*old.frame.columns, *(spec.features or ())} - known:
        spec = spec.without_column(name)
    if columns.kinds.get(spec.target or "", "number") != "number":
        spec = replace(spec, target=None)
    features = spec.features if spec.target else None
    return replace(
        spec, features=features or None, excluded=_same_rows(spec.excluded, old, columns.table)
    )


def _same_rows(positions: tuple[int, ...], old: Table, new: Table) -> tuple[int, ...]:
    """Find rows again by their contents, since lines may have been added above them."""
    if not positions:
        return ()
    shared = [name for name, kind in old.frame.schema.items() if new.frame.schema.get(name) == kind]
    if not shared:
        return tuple(p for p in positions if p < new.frame.height)
    before, after = (table.frame[shared].hash_rows().to_numpy() for table in (old, new))
    chosen = np.array([p for p in positions if p < len(before)], np.intp)
    # Identical rows are told apart by their order.
    old_order, new_order = np.argsort(before, kind="stable"), np.argsort(after, kind="stable")
    copy = np.argsort(old_order)[chosen] - np.searchsorted(before[old_order], before[chosen])
    places = np.minimum(np.searchsorted(after[new_order], before[chosen]) + copy, len(after) - 1)
    found = after[new_order[places]] == before[chosen]
    # A row that was edited is not found; if no line was added or removed, it is still in its place.
    edited = chosen[~found] if len(before) == len(after) else chosen[:0]
    return tuple(np.union1d(new_order[places[found]], edited).tolist())
