"""Cells that do not fit their column: they become missing, and are named."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from lsq_gui.data.cells.spellings import NO_VALUE
from lsq_gui.data.notes import MAX_NAMED, ReadingNotes, quoted
from lsq_gui.messages import counted, listed

_OBVIOUSLY_MISSING = {"", "NA", "NaN", "nan"}


class Parsed(NamedTuple):
    values: pl.Series
    strays: Sequence[int] = ()


def are_blank(cells: pl.Series) -> pl.Series:
    """Empty, or a way of saying "no value"."""
    return cells.str.strip_chars().str.contains(NO_VALUE).fill_null(True)


def is_mostly(good: int, bad: int) -> bool:
    """Whether the cells that did not parse are few enough to be slips."""
    return good >= 4 * bad or good > bad <= 2


def tell_strays(
    parsed: Mapping[str, Parsed], texts: Mapping[str, pl.Series], notes: ReadingNotes
) -> None:
    names = [name for name, column in parsed.items() if column.strays]
    notes.strays |= {name: parsed[name].strays for name in names}
    if not names:
        return
    places = []
    for name in names[:MAX_NAMED]:
        rows = parsed[name].strays
        cells = [f"{quoted(texts[name][r].strip())} in row {notes.row_number(r)}" for r in rows[:5]]
        places.append(f"{name} has {listed([*cells, *rows[5:]], most=5)}")
    if len(names) > MAX_NAMED:
        places.append(f"so do {counted(len(names) - MAX_NAMED, 'more column')}")
    notes.warn(
        "stray-cells",
        f"Cells that are not numbers or dates like the rest count as missing: {'; '.join(places)}. "
        "Correct them in the file, or read the column as text.",
        sorted({row for name in names for row in parsed[name].strays}),
    )
    notes.offer("Read as text", column_types=notes.asked.types_with(names, "text"))


def tell_markers(
    parsed: Mapping[str, Parsed], texts: Mapping[str, pl.Series], notes: ReadingNotes
) -> None:
    """Name the less usual ways of writing "no value" that were met among numbers and dates."""
    names, markers = [], set()
    for name, (values, strays) in parsed.items():
        cells = texts[name]
        if values.null_count() > cells.null_count() + len(strays):
            lost = np.isnan(values.to_physical().cast(pl.Float64).to_numpy())
            lost[list(strays)] = False
            written = cells.gather(np.flatnonzero(lost)[:1000]).to_list()
            if found := {cell.strip() for cell in written if cell} - _OBVIOUSLY_MISSING:
                names.append(name)
                markers |= found
    tell_missing("missing-markers", sorted(markers), names, notes)


def tell_missing(
    code: str, markers: Sequence[str], names: Sequence[str], notes: ReadingNotes
) -> None:
    if names:
        written = listed([quoted(marker) for marker in markers])
        notes.tell(code, f"Read {written} as missing in {listed(names)}.")
