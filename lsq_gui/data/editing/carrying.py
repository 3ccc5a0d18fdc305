"""Carries edits over to a later version of the table that they were made to."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from lsq_gui.data.cells.columns import as_text
from lsq_gui.data.editing.applying import edited, positions_of
from lsq_gui.data.editing.changes import under_names
from lsq_gui.data.matching import NOT_FOUND, remeasured, same_rows
from lsq_gui.data.notes import JOINED_TABLES
from lsq_gui.data.table import Edits, Table
from lsq_gui.messages import Message, listed
from lsq_gui.names import made_unique


def is_another_sheet(old: Table, new: Table) -> bool:
    """Whether the user turned to another sheet or table, whose rows only look like these."""
    if not (old.reading and new.reading) or old.reading.asked.sheet == new.reading.asked.sheet:
        return False
    sheets = {old.reading.taken.sheet, new.reading.taken.sheet}
    return len(sheets) == 2 and all(own and not own.endswith(JOINED_TABLES) for own in sheets)


def names_beside(edits: Edits, new: Table) -> dict[str, str]:
    """For the added columns whose names the `new` source has taken."""
    own = [name for name, _ in edits.added_columns]
    pairs = zip(own, made_unique(own, new.frame.columns), strict=True)
    return {name: unique for name, unique in pairs if name != unique}


def carried(
    edits: Edits, old: Table, new: Table, names: Mapping[str, str], target: str | None
) -> tuple[Edits, Edits]:
    """The edits for the `new` source, and those of them that have no place there."""
    if is_another_sheet(old, new):
        return Edits(), edits
    found, height = same_rows(old.frame, new.frame, names), old.frame.height
    deleted = np.array([row for row in edits.deleted_rows if row >= 0], np.intp)
    if len(deleted):  # a new measurement in the place of a deleted one is wanted
        found[deleted[remeasured(old.frame, new.frame, names, target, found, deleted)]] = NOT_FOUND
    own = dict(edits.added_columns)
    names = {**names, **names_beside(edits, new)}

    def has_place(name: str, row: int = -1) -> bool:
        is_column = name in own or names.get(name, name) in new.frame
        return is_column and (row < 0 or found[row] != NOT_FOUND)

    def moved(row: int) -> int:
        return row if row < 0 else int(found[row])

    def place(at: float) -> float:
        """After the same row as before, or else at the end."""
        if at < 0 or (at < height - 1 and found[int(at)] != NOT_FOUND):
            return at if at < 0 else float(found[int(at)] + at % 1)
        return new.frame.height + max(at - height, -0.5)

    kept = replace(
        edits,
        cells=tuple((n, moved(row), text) for n, row, text in edits.cells if has_place(n, row)),
        added_rows=tuple(map(place, edits.added_rows)),
        deleted_rows=tuple(moved(r) for r in edits.deleted_rows if r < 0 or found[r] != NOT_FOUND),
        deleted_columns=tuple(filter(has_place, edits.deleted_columns)),
    )
    lost = Edits(
        cells=tuple(cell for cell in edits.cells if not has_place(*cell[:2])),
        deleted_rows=tuple(r for r in edits.deleted_rows if r >= 0 and found[r] == NOT_FOUND),
    )
    return under_names(kept, names), lost


def joined(edits: Edits, earlier: Edits) -> Edits:
    """With the edits of `earlier` too, but for cells that were edited since."""
    if earlier.added_rows or earlier.added_columns or earlier.deleted_columns:
        if not edits:
            return earlier  # all that was done to a sheet which the user has come back to
        taken = len(edits.added_rows)  # both count their added rows from -1
        earlier = replace(
            earlier,
            cells=tuple((n, row - taken * (row < 0), text) for n, row, text in earlier.cells),
            deleted_rows=tuple(row - taken * (row < 0) for row in earlier.deleted_rows),
        )
        edits = replace(
            edits,
            added_rows=(*edits.added_rows, *earlier.added_rows),
            added_columns=tuple(dict((*earlier.added_columns, *edits.added_columns)).items()),
            deleted_columns=tuple(
                dict.fromkeys((*edits.deleted_columns, *earlier.deleted_columns))
            ),
        )
    cells = {(name, row): text for name, row, text in (*earlier.cells, *edits.cells)}
    known = (item for item in cells.items() if item[0][1] >= -len(edits.added_rows))
    return replace(
        edits,
        cells=tuple((name, row, text) for (name, row), text in known),
        deleted_rows=tuple(sorted({*edits.deleted_rows, *earlier.deleted_rows})),
    )


def reconciled(table: Table, before: Table, names: Mapping[str, str]) -> Table:
    """Drops the edits that the file now has itself, and names cells that it changed otherwise."""
    source, edits, old = table.source, table.edits, before.source
    if not edits or is_another_sheet(old, source):
        return table
    was = np.full(source.frame.height + 1, NOT_FOUND)  # the last place takes the rows that are gone
    was[same_rows(old.frame, source.frame, names)] = np.arange(old.frame.height)
    old_names = {now: name for name, now in names.items()}

    def has_changed(name: str, row: int) -> bool:
        earlier = old_names.get(name, name)
        is_known = earlier in old.frame and was[row] >= 0
        return is_known and source.frame[row, name] != old.frame[int(was[row]), earlier]

    cells, clashes = [], []
    positions = positions_of(table, [row for _, row, _ in edits.cells]).tolist()
    for (name, row, text), position in zip(edits.cells, positions, strict=True):
        if row >= 0 and position >= 0 and name in source.frame:
            ours = table.frame[position, name]
            if ours is not None and ours == source.frame[row, name]:
                continue
            if has_changed(name, row):
                clashes.append(f"{name} in row {table.row_number(position)}")
        cells.append((name, row, text))
    copies = _now_in_file(table, source.frame[np.flatnonzero(was[:-1] == NOT_FOUND)])
    table = edited(
        source, replace(edits, cells=tuple(cells), deleted_rows=(*edits.deleted_rows, *copies))
    )
    if not clashes:
        return table
    text = f"The file has changed where you have too, and your value stays: {listed(clashes, 4)}."
    return replace(table, messages=(*table.messages, Message("edit-clash", text, "warning")))


def _now_in_file(table: Table, new_rows: pl.DataFrame) -> list[int]:
    """The ids of the added rows that the file has gained too, which would count twice."""
    ids = table.ids()
    if not (ids < 0).any() or table.edits.added_columns:
        return []
    names = table.frame.columns
    theirs, ours = (
        [*zip(*map(as_text, f[names]), strict=True)]
        for f in (new_rows, table.frame.filter(ids < 0))
    )
    spare, copies = Counter(theirs), []
    for row, cells in zip(ids[ids < 0].tolist(), ours, strict=True):
        spare[cells] -= 1
        copies += [row] if spare[cells] >= 0 else []
    return copies
