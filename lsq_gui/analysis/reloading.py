"""Carries the user's settings over to a file that was read again, and names what cannot be."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from lsq_gui.analysis.document import Document, Loss
from lsq_gui.analysis.spec.curves import renamed_in
from lsq_gui.analysis.spec.settings import COLUMN_ROLES, Spec
from lsq_gui.data import Table, names_in_file
from lsq_gui.data.editing import carrying
from lsq_gui.data.editing.applying import edited
from lsq_gui.data.expressions import with_names
from lsq_gui.data.matching import NOT_FOUND, remeasured, same_rows
from lsq_gui.data.notes import numbered
from lsq_gui.data.table import Edits
from lsq_gui.messages import InputError, Message, counted, listed

_MAX_LOSSES_KEPT = 50


def carried_over(document: Document, table: Table) -> Document:
    """Whatever still has a meaning stays, and what an earlier reading lost comes back if it can."""
    table, lost_edits = _with_edits(document, table)
    kinds = table.kinds
    names_from = cache(
        lambda old: (
            _new_names(old.source, table.source)
            | (carrying.names_beside(old.edits, table.source) if table.edits.added_columns else {})
        )
    )
    rows_from = cache(lambda old: same_rows(old.frame, table.frame, names_from(old)))

    def carried(loss: Loss) -> tuple[Spec, Loss]:
        """The loss's spec for the new table, and what of the loss is still missing there."""
        old = loss.before.table
        spec = under_new_names(loss.spec, names_from(old))
        known = kinds | dict.fromkeys(dict(spec.data.computed), "number")
        target = None if spec.family.sizes == "trials" else spec.data.target  # which may be text
        numeric = (target, spec.weighted_by, spec.data.counts, spec.sizes)
        gone = tuple(
            name
            for name in _columns_used(spec)
            if name not in known or (name in numeric and known[name] != "number")
        )
        rows = np.array([row for row in loss.excluded if row < old.frame.height], np.intp)
        found = rows_from(old)[rows] if len(rows) else rows
        if len(rows):
            is_other = remeasured(
                old.frame, table.frame, names_from(old), loss.spec.data.target, rows_from(old), rows
            )
            found = np.where(is_other, NOT_FOUND, found)
        spec = spec.changed(excluded=tuple(sorted(found[found != NOT_FOUND].tolist())))
        return spec, replace(loss, columns=gone, excluded=tuple(rows[found == NOT_FOUND].tolist()))

    specs, losses = {}, list[Loss]()
    for pin, own in [(None, document.spec), *((pin.name, pin.spec) for pin in document.pinned)]:
        spec, latest = carried(Loss(document, pin, own, (), own.data.excluded))
        for name in latest.columns:
            spec = spec.without_column(name)
        spec = spec.changed(labels=tuple(name for name in spec.data.labels if name in kinds))
        spec = spec.changed(features=(spec.data.features or None) if spec.data.target else None)
        losses.append(latest)
        for loss in reversed(
            [loss for loss in document.losses if loss.pin == pin and not loss.edits]
        ):
            earlier, left = carried(loss)
            spec = _restored(spec, earlier, set(loss.columns) - set(left.columns), left.columns)
            losses.append(
                replace(left, columns=tuple(n for n in loss.columns if n in left.columns))
            )
        specs[pin] = spec
    kept = [loss for loss in reversed(losses) if loss.columns or loss.excluded]
    return replace(
        document,
        table=table,
        spec=specs[None],
        pinned=tuple(replace(pin, spec=specs[pin.name]) for pin in document.pinned),
        losses=(*lost_edits, *kept[:_MAX_LOSSES_KEPT]),
    )


def _with_edits(document: Document, source: Table) -> tuple[Table, list[Loss]]:
    """The new table with the edits that have a place in it, and the others as losses."""
    edits, losses = Edits(), []
    current = Loss(document, None, document.spec, (), (), document.table.edits)
    for loss in (loss for loss in (current, *reversed(document.losses)) if loss.edits):
        old = loss.before.table.source
        names, target = _new_names(old, source), loss.spec.data.target
        kept, lost = carrying.carried(loss.edits, old, source, names, target)
        edits = kept if loss is current else carrying.joined(edits, kept)
        losses += [replace(loss, edits=lost)] if lost else []
    names = _new_names(document.table.source, source)
    return carrying.reconciled(edited(source, edits), document.table, names), losses[::-1]


def with_set_aside(
    document: Document, losses: Sequence[tuple[Table, Edits, str | None]]
) -> Document:
    """With stored losses, each given by the table as it was read, its edits and its target.

    A project has no history, so what Undo leads to is the present work on that earlier table.
    """
    own = [
        Loss(replace(document, table=table), None, Spec().changed(target=target), (), (), edits)
        for table, edits, target in losses
    ]
    whole = replace(document, losses=tuple(own))
    for place, loss in enumerate(own):
        with suppress(InputError):  # edits that cannot be combined must not shut the project
            own[place] = replace(loss, before=carried_over(whole, loss.before.table))
    return replace(document, losses=tuple(own))


def _columns_used(spec: Spec) -> list[str]:
    roles = (spec.get(role) for role in COLUMN_ROLES)
    return list(
        dict.fromkeys(
            filter(
                None,
                [*roles, *(spec.data.features or ()), *spec.data.categorical, *spec.data.logged],
            )
        )
    )


def _restored(spec: Spec, earlier: Spec, back: set[str], gone: tuple[str, ...]) -> Spec:
    """With the rows that `earlier` excludes, and the columns that are `back` in their roles."""
    changes: dict[str, Any] = {
        role: name
        for role in COLUMN_ROLES
        if (name := earlier.get(role)) in back and (role == "target" or spec.get(role) is None)
    }
    before, now = earlier.data.features or (), spec.data.features
    if back and ("target" in changes or now is None or not set(now) - set(before)):
        # In their old order. Any features that stood in for them were only defaults.
        wanted = before if "target" in changes or now is None else {*now, *back}
        changes["features"] = tuple(n for n in before if n in wanted and n not in gone) or None
    elif back and now is not None:
        changes["features"] = (*now, *(name for name in before if name in back and name not in now))
    switched = (name for name in earlier.data.categorical if name in back)
    return spec.changed(
        logged=tuple(dict.fromkeys([*spec.data.logged, *back.intersection(earlier.data.logged)])),
        categorical=tuple(dict.fromkeys([*spec.data.categorical, *switched])),
        excluded=tuple(sorted({*spec.data.excluded, *earlier.data.excluded})),
        **changes,
    )


def _new_names(old: Table, new: Table) -> dict[str, str]:
    """For the columns that the user has renamed, or that another header row has."""
    before, after = names_in_file(old), {name: own for own, name in names_in_file(new).items()}
    if old.reading and new.reading and len(before) == len(after):
        has_moved = old.reading.taken.header_row != new.reading.taken.header_row
        if has_moved and after.keys().isdisjoint(before.values()):
            return dict(zip(before, after.values(), strict=True))
    return {own: after[name] for own, name in before.items() if after.get(name, own) != own}


def under_new_names(spec: Spec, names: dict[str, str]) -> Spec:
    if not (
        names := {was: now for was, now in names.items() if was not in dict(spec.data.computed)}
    ):
        return spec
    return spec.renamed(names).changed(
        curve=renamed_in(spec.curve.curve, names),
        row_filter=with_names(spec.data.row_filter, names),
        computed=tuple((name, with_names(text, names)) for name, text in spec.data.computed),
    )


def loss_message(document: Document) -> Message | None:
    if not (losses := document.losses):
        return None
    pins = list(dict.fromkeys(f"“{loss.pin}”" for loss in losses if loss.pin))
    lost = listed(list(dict.fromkeys(part for loss in losses for part in _in_words(loss))), 4)
    models = ["the model"] if any(loss.pin is None for loss in losses) else []
    models += [f"the pinned {listed(pins, 2)}"] if pins else []
    text = (
        f"Read again, {document.table.name} no longer has {lost}, so {' and '.join(models)} "
        "must do without. They come back if the file has them again."
    )
    return Message("lost", text, "warning")


def _in_words(loss: Loss) -> Iterator[str]:
    roles = {
        loss.spec.weighted_by: "the weights {}",
        loss.spec.data.target: "the target {} as numbers",
    }
    for name in loss.columns:
        yield roles.get(name, "the column {}").format(name)
    if loss.excluded:
        numbers = [loss.before.table.row_number(row) for row in loss.excluded]
        yield f"{counted(len(numbers), 'excluded row')} ({listed(numbers, 4)})"
    old = loss.before.table.source
    rows = sorted({*loss.edits.deleted_rows, *(row for _, row, _ in loss.edits.cells)})
    if numbers := [old.row_number(row) for row in rows if row >= 0]:
        yield f"the cells that you edited in {numbered('row', numbers, 4)}"
    if loss.edits.added_rows or loss.edits.added_columns:
        yield "the rows or columns that you added"
    elif loss.edits and not numbers:
        yield "edited cells"
