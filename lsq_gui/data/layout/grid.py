"""From a block of cells to named columns of data rows, still unparsed."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lsq_gui.data.arrays import Mask
from lsq_gui.data.cells.spellings import is_value
from lsq_gui.data.layout.data_rows import data_rows, has_content
from lsq_gui.data.layout.finding import NO_ROWS, Layout, find_table, has_variables_in_rows
from lsq_gui.data.layout.records import Grid, Record
from lsq_gui.data.limits import TEXT_BYTES, check_shape
from lsq_gui.data.notes import ReadingNotes, column_names, numbered, quoted
from lsq_gui.messages import InputError


def is_transposed(records: Sequence[Record], notes: ReadingNotes) -> bool:
    transposed = notes.asked.transposed
    if transposed is None:
        transposed = notes.asked.header_row is None and has_variables_in_rows(records)
        if transposed:
            notes.tell("transposed", "Each line was read as a variable, so lines became columns.")
            notes.offer("Read lines as rows", transposed=False)
    notes.take(transposed=transposed)
    return transposed


def transposed_columns(cells: pl.DataFrame, notes: ReadingNotes) -> dict[str, pl.Series]:
    check_shape(cells.width, cells.height, TEXT_BYTES)
    comment = pl.nth(0).str.starts_with("# ").fill_null(False)
    cells = cells.filter(~comment).transpose().fill_null("")
    layout = find_table(Grid(cells), notes)
    return named_columns(layout.body(cells), layout, notes)


def named_columns(body: pl.DataFrame, layout: Layout, notes: ReadingNotes) -> dict[str, pl.Series]:
    """Name the columns, leaving out the rows that are not data and the unnamed empty columns."""
    check_shape(0, body.width)
    names = list(layout.names or ())
    if _lacks_first_name(names, body, layout):
        names.insert(0, "")
    names += [""] * (body.width - len(names))
    body = _without_long_rows(data_rows(body, notes), layout, notes)
    pairs = [
        (name, column)
        for name, column in zip(names, body.get_columns(), strict=False)
        if name or not _is_empty(column)
    ]
    if layout.names and (asides := [k for k, (n, c) in enumerate(pairs) if k and _is_aside(n, c)]):
        example = pairs[asides[0]][1].filter(has_content(pairs[asides[0]][1]))[0]
        notes.tell("notes-beside", f"Left out notes with no column name: {quoted(str(example))}.")
        pairs = [pair for place, pair in enumerate(pairs) if place not in asides]
    if not pairs or body.is_empty():
        raise InputError(NO_ROWS)
    names, columns = [name for name, _ in pairs], [column for _, column in pairs]
    if layout.names is None:
        names = [f"Column {index + 1}" for index in range(len(names))]
    labels_rows = not names[0] and len(names) > 1 and _are_labels(columns[0])
    if labels_rows:
        names[0] = "Row name"
    names = column_names(names, notes)
    if labels_rows:
        notes.row_names = names[0]
        notes.tell("row-names", "The first column has no name and was taken for the rows' names.")
    return dict(zip(names, columns, strict=True))


def _is_empty(column: pl.Series) -> bool:
    if column.null_count() == len(column):
        return True
    return (
        column.dtype == pl.String
        and not (column[0] or "").strip()
        and not has_content(column).any()
    )


def _is_aside(name: str, column: pl.Series) -> bool:
    return not name and 3 * int(has_content(column).sum()) <= len(column)


def _are_labels(column: pl.Series) -> bool:
    """Measurements under a forgotten name are no row names, and neither are a few levels."""
    if column.dtype == pl.String:
        fractions = column.head(100).str.contains(r"^-?\d*[.,]\d+$").all()
        return not fractions and 2 * column.head(1000).n_unique() > min(len(column), 1000)
    return column.dtype.is_integer() or bool((column.head(100) % 1 == 0).all())


def _lacks_first_name(names: list[str], body: pl.DataFrame, layout: Layout) -> bool:
    """R writes a header one field short; a separator at the end of each row only looks so."""
    return len(names) == layout.width - 1 > 0 and not _is_empty(body.to_series(layout.width - 1))


def _without_long_rows(body: pl.DataFrame, layout: Layout, notes: ReadingNotes) -> pl.DataFrame:
    """Nothing tells which of a long row's cells belong where, unless the extra one is a remark."""
    if body.width <= layout.width:
        return body
    extra = body[:, layout.width :]
    rows = extra.select(pl.any_horizontal(pl.all().str.contains(r"\S"))).to_series().arg_true()
    is_doubtful = np.zeros(body.height, bool)
    is_doubtful[[row for row in rows if is_value(_last_cell(extra.row(row)))]] = True
    if doubtful := np.flatnonzero(is_doubtful).tolist():
        notes.warn(
            "long-rows",
            f"More cells than columns in {numbered('row', [notes.row_number(r) for r in doubtful])}"
            ", so the values there count as missing. In the file, put quotes around cells that "
            "hold the separator.",
            doubtful,
        )
    return emptied(body, is_doubtful)


def _last_cell(cells: Sequence[str | None]) -> str:
    return next(cell.strip() for cell in reversed(cells) if cell and cell.strip())


def emptied(body: pl.DataFrame, rows: Mask) -> pl.DataFrame:
    return body.select(pl.when(pl.Series(~rows)).then(pl.all())) if rows.any() else body
