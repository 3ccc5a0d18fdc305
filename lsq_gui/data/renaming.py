"""Columns under the user's own names, in place of those in the file."""

from collections.abc import Collection
from dataclasses import replace

from lsq_gui.data.formats.frames import frame_of
from lsq_gui.data.options import NamePairs
from lsq_gui.data.table import Table
from lsq_gui.messages import InputError


def names_in_file(table: Table) -> dict[str, str]:
    """For each column, in order, what its file calls it."""
    given = table.reading.taken.column_names if table.reading else ()
    original = {own: name for name, own in given}
    return {own: original.get(own, own) for own in table.frame.columns}


def renamed(table: Table, column_names: NamePairs, reserved: Collection[str] = ()) -> Table:
    """With these names in place of any given before. One for an absent column has no effect."""
    wanted, in_file = dict(column_names), names_in_file(table)
    names = {own: wanted.get(name, name) for own, name in in_file.items()}
    # The file's names stay taken, or another file to predict for could be read in two ways.
    taken = {*in_file.values(), *reserved}
    for name, own in zip(in_file.values(), names.values(), strict=True):
        if own != name and own in taken:
            raise InputError(f"There is already a column called {own}. Choose another name.")
        taken.add(own)
    applied = tuple((name, wanted[name]) for name in in_file.values() if name in wanted)
    reading = table.reading and replace(
        table.reading,
        asked=replace(table.reading.asked, column_names=column_names),
        taken=replace(table.reading.taken, column_names=applied),
    )
    return replace(
        table,
        frame=frame_of({names[column.name]: column for column in table.frame}),
        row_names=table.row_names and names[table.row_names],
        messages=tuple(m for m in table.messages if not (applied and m.code == "no-header")),
        reading=reading,
        units={names[name]: unit for name, unit in table.units.items() if name in names},
        alternatives={
            code: replace(other, options=replace(other.options, column_names=column_names))
            for code, other in table.alternatives.items()
        },
    )
