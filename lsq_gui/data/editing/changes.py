"""What a spreadsheet lets one do. Each function gives the table's edits with one change more."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from lsq_gui.data.table import Edits, Table
from lsq_gui.names import made_unique


def column_places(table: Table) -> dict[str, float]:
    """In the table's order."""
    places = {name: float(k) for k, name in enumerate(table.source.frame.columns)}
    places |= dict(table.edits.added_columns)
    return {name: places[name] for name in table.frame.columns}


def _between(before: float | None, after: float | None, last: float, count: int) -> list[float]:
    """Places for new rows or columns. At the end, they lie past every place that was ever used."""
    if after is None:
        return [last + 1 + k for k in range(count)]
    places = np.linspace(after - 1 if before is None else before, after, count + 2)
    return [float(place) for place in places[1:-1]]


def with_rows(table: Table, position: int, count: int = 1) -> Edits:
    """With empty rows before this position."""
    edits, height = table.edits, table.frame.height

    def place(at: int) -> float | None:
        if not 0 <= at < height:
            return None
        row = at if table.row_ids is None else int(table.row_ids[at])
        return row if row >= 0 else edits.added_rows[~row]

    last = max([table.source.frame.height - 1, *edits.added_rows])
    places = _between(place(position - 1), place(position), last, count)
    return replace(edits, added_rows=(*edits.added_rows, *places))


def without_rows(table: Table, positions: Sequence[int]) -> Edits:
    edits, gone = table.edits, set(table.ids()[list(positions)].tolist())
    cells = tuple(cell for cell in edits.cells if cell[1] not in gone)
    return replace(edits, cells=cells, deleted_rows=tuple(sorted({*edits.deleted_rows, *gone})))


def with_columns(
    table: Table, index: int, names: Sequence[str], taken: Sequence[str] = ()
) -> Edits:
    """With empty columns before this index. An empty name stands for a numbered one."""
    places, own = list(column_places(table).values()), table.source.frame.columns
    wanted = [name or f"Column {index + k + 1}" for k, name in enumerate(names)]
    unique = made_unique(wanted, [*own, *table.frame.columns, *taken])
    before, after = (places[at] if 0 <= at < len(places) else None for at in (index - 1, index))
    new = _between(before, after, max([len(own) - 1, *places]), len(names))
    added = (*table.edits.added_columns, *zip(unique, new, strict=True))
    return replace(table.edits, added_columns=added)


def without_columns(table: Table, names: Sequence[str]) -> Edits:
    edits = table.edits
    return replace(
        edits,
        cells=tuple(cell for cell in edits.cells if cell[0] not in names),
        added_columns=tuple(pair for pair in edits.added_columns if pair[0] not in names),
        deleted_columns=(*edits.deleted_columns, *(n for n in names if n in table.source.frame)),
    )


def with_cells(table: Table, typed: Mapping[tuple[str, int], str]) -> Edits:
    """With these texts, by column and position. Positions past the end add rows."""
    height, edits = table.frame.height, table.edits
    typed = {at: text.strip() for at, text in typed.items() if at[1] < height or text.strip()}
    typed = {
        at: text for at, text in typed.items() if at[1] >= height or text != _written(table, *at)
    }
    if (more := max((row for _, row in typed), default=0) + 1 - height) > 0 and typed:
        edits = with_rows(table, height, more)
    cells = {(name, row): text for name, row, text in edits.cells}
    for (name, at), text in typed.items():
        row = ~(len(table.edits.added_rows) + at - height) if at >= height else at
        cells[name, row if at >= height or table.row_ids is None else int(table.row_ids[at])] = text
    return replace(edits, cells=tuple((name, row, text) for (name, row), text in cells.items()))


def _written(table: Table, name: str, position: int) -> str | None:
    """What would leave the cell as it is, so that typing it is no edit."""
    value = table.frame.get_column(name)[position]
    if value is None:
        return None
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def under_names(edits: Edits, names: Mapping[str, str]) -> Edits:
    return replace(
        edits,
        cells=tuple((names.get(name, name), row, text) for name, row, text in edits.cells),
        added_columns=tuple((names.get(name, name), at) for name, at in edits.added_columns),
        deleted_columns=tuple(names.get(name, name) for name in edits.deleted_columns),
    )
