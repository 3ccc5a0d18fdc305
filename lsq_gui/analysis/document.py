"""A user's work, as one frozen value: what undo steps through and a project file holds."""

from dataclasses import dataclass, field, replace

import numpy as np

from lsq_gui.analysis.columns import Columns
from lsq_gui.analysis.pinned import Pinned
from lsq_gui.analysis.sandbox import Sandbox
from lsq_gui.analysis.spec import Spec
from lsq_gui.data import Table, names_in_file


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
    computed = dict(spec.computed)
    if names := {was: now for was, now in _new_names(old, new).items() if was not in computed}:
        spec = _under_new_names(spec, names)
    known = {*columns.kinds, *computed}
    for name in {*old.frame.columns, *(spec.features or ())} - known:
        spec = spec.without_column(name)
    if columns.kinds.get(spec.target or "", "number") != "number":
        spec = replace(spec, target=None)
    features = spec.features if spec.target else None
    return replace(
        spec, features=features or None, excluded=_same_rows(spec.excluded, old, columns.table)
    )


def _new_names(old: Table, new: Table) -> dict[str, str]:
    """For the columns that the user has renamed, or that another header row has."""
    before, after = names_in_file(old), {name: own for own, name in names_in_file(new).items()}
    if old.reading and new.reading and len(before) == len(after):
        has_moved = old.reading.taken.header_row != new.reading.taken.header_row
        if has_moved and after.keys().isdisjoint(before.values()):
            return dict(zip(before, after.values(), strict=True))
    return {own: after[name] for own, name in before.items() if after.get(name, own) != own}


def _under_new_names(spec: Spec, names: dict[str, str]) -> Spec:
    from lsq_gui.data.expressions import with_names

    return replace(
        spec.renamed(names),
        row_filter=with_names(spec.row_filter, names),
        computed=tuple((name, with_names(text, names)) for name, text in spec.computed),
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
