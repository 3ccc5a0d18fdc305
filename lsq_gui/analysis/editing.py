"""A document's settings follow its table, as that is edited, renamed, stacked or replaced."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from lsq_gui.analysis.document import Document
from lsq_gui.analysis.reloading import carried_over, under_new_names
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.data import Table, names_in_file, renamed
from lsq_gui.data.editing.applying import edited, in_words, positions_of
from lsq_gui.data.editing.changes import under_names
from lsq_gui.data.matching import NOT_FOUND, same_rows
from lsq_gui.data.replicates import stacked
from lsq_gui.data.table import Edits
from lsq_gui.messages import InputError, Message


def new_document() -> Document:
    """An empty table to type in."""
    table = Table(pl.DataFrame(schema={"x": pl.Float64, "y": pl.Float64}), "New table")
    return Document(table, Spec().changed(target="y", features=("x",)), page="Data")


def _with_table(document: Document, table: Table, follow: Callable[[Spec], Spec]) -> Document:
    pinned = tuple(replace(pin, spec=follow(pin.spec)) for pin in document.pinned)
    return replace(document, table=table, spec=follow(document.spec), pinned=pinned)


def with_edits(document: Document, edits: Edits) -> Document:
    old = document.table
    if edits == old.edits:
        return document
    table = edited(old.source, edits)

    def follow(spec: Spec) -> Spec:
        for name in set(old.frame.columns) - set(table.frame.columns):
            spec = spec.with_target(None) if name == spec.data.target else spec.without_column(name)
        if not spec.data.excluded:
            return spec
        rows = positions_of(
            table, old.ids()[[r for r in spec.data.excluded if r < old.frame.height]]
        )
        return spec.changed(excluded=tuple(sorted(rows[rows >= 0].tolist())))

    return _with_table(document, table, follow)


def with_name(document: Document, old: str, new: str) -> Document:
    """With another name for one of the table's own columns."""
    table, source, new = document.table, document.table.source, " ".join(new.split())
    specs = [document.spec, *(pin.spec for pin in document.pinned)]
    taken = {*dict(table.edits.added_columns), *(n for s in specs for n, _ in s.data.computed)}
    if old in source.frame:
        in_file = names_in_file(source)[old]
        names = {**dict(source.reading.asked.column_names if source.reading else ()), in_file: new}
        pairs = tuple((name, own) for name, own in names.items() if own not in ("", name))
        source, new = renamed(source, pairs, taken), new or in_file
    elif new != old and (not new or new in taken or new in source.frame):
        raise InputError(f"There is already a column called {new or old}. Choose another name.")
    if new == old:
        return document
    table = edited(source, under_names(table.edits, {old: new}))
    return _with_table(document, table, lambda spec: under_new_names(spec, {old: new}))


def with_stacked(document: Document, names: tuple[str, ...]) -> Document:
    """The stacked column becomes the target. An edited table no longer follows its file."""
    old = document.table
    table = stacked(old, names)
    if old.edits or (old.reading and old.reading.asked.stacked):
        table = replace(
            table,
            path=None,
            reading=None,
            alternatives={},
            edits=Edits(),
            unedited=None,
            row_ids=None,
        )
    elif reading := old.reading:
        asked, taken = (
            replace(options, stacked=names) for options in (reading.asked, reading.taken)
        )
        others = {
            c: replace(a, options=replace(a.options, stacked=names))
            for c, a in old.alternatives.items()
        }
        table = replace(
            table, reading=replace(reading, asked=asked, taken=taken), alternatives=others
        )

    def follow(spec: Spec) -> Spec:
        for name in set(old.frame.columns) - set(table.frame.columns):
            spec = spec.without_column(name)
        rows = np.add.outer(np.array(spec.data.excluded, int) * len(names), range(len(names)))
        spec = spec.changed(excluded=tuple(rows.ravel().tolist()))
        return spec if spec.data.target else spec.with_target(table.frame.columns[-1])

    return replace(_with_table(document, table, follow), is_guessed=False)


def replaced_by(document: Document, table: Table) -> Document | None:
    """The same settings on a pasted table that has the model's columns; else None.

    If most rows are the same it is a correction, and so the same work.
    """
    old, spec = document.table, document.spec
    needed = {spec.data.target, *(spec.data.features or ())} - dict(spec.data.computed).keys()
    if not needed <= set(table.frame.columns):
        return None
    unedited = replace(old, edits=Edits(), unedited=None, row_ids=None)  # the paste replaces them
    kept = carried_over(replace(document, table=unedited, losses=(), sandbox=None), table)
    if 2 * (same_rows(old.frame, table.frame, {}) != NOT_FOUND).sum() < old.frame.height:
        return Document(table, kept.spec.changed(excluded=()), is_guessed=document.is_guessed)
    parts = [in_words(old)] if old.source.frame.height else []
    parts += ["those that were set aside"] if document.set_aside else []
    if what := "; ".join(filter(None, parts)):
        note = Message("edits-replaced", f"The pasted table replaces your edits ({what}).")
        kept = replace(kept, table=replace(table, messages=(*table.messages, note)))
    return kept
