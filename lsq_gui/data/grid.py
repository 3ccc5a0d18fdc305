"""From a block of cells to named columns of data rows, still unparsed."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from lsq_gui.data.layout import Layout, find_layout, has_variables_in_rows
from lsq_gui.data.limits import check_shape
from lsq_gui.data.names import unique_names
from lsq_gui.data.notes import Notes, numbered, quoted
from lsq_gui.data.records import Record
from lsq_gui.data.spellings import is_blank, is_value
from lsq_gui.messages import InputError, counted, listed

HEAD_ROWS = 400
_HEAD_CELLS = 100_000
_FOOTER_ROWS = 30
_TOTAL = re.compile(
    r"(?i)(?:grand |sub)?(?:totals?|totale?|totaal|sum|summe|gesamt|average|mean|合计|合計):?"
)


def head_records(cells: pl.DataFrame, notes: Notes) -> list[Record]:
    count = max(8, min(HEAD_ROWS, _HEAD_CELLS // max(cells.width, 1)))
    rows = cells.head(count + (notes.asked.header_row or 0)).rows()
    return [
        Record(index + 1, [(cell or "").strip() for cell in row]) for index, row in enumerate(rows)
    ]


def is_transposed(records: Sequence[Record], notes: Notes) -> bool:
    transposed = notes.asked.transposed
    if transposed is None:
        transposed = notes.asked.header_row is None and has_variables_in_rows(records)
        if transposed:
            notes.tell("transposed", "Each line was read as a variable, so lines became columns.")
            notes.offer("Read lines as rows", transposed=False)
    notes.take(transposed=transposed)
    return transposed


def transposed_columns(cells: pl.DataFrame, notes: Notes) -> dict[str, pl.Series]:
    check_shape(cells.width, cells.height)
    comment = pl.nth(0).str.starts_with("# ").fill_null(False)
    cells = cells.filter(~comment).transpose()
    layout = find_layout(head_records(cells, notes), notes)
    return named_columns(cells.slice(layout.first_line - 1), layout, notes)


def named_columns(body: pl.DataFrame, layout: Layout, notes: Notes) -> dict[str, pl.Series]:
    """Name the columns, leaving out the rows that are not data and the unnamed empty columns."""
    check_shape(body.height, body.width)
    names = list(layout.names or ())
    if _lacks_first_name(names, body, layout):
        names.insert(0, "")
    names += [""] * (body.width - len(names))
    body = _data_rows(body, notes)
    pairs = [
        (name, column)
        for name, column in zip(names, body.get_columns(), strict=False)
        if name or not _is_empty(column)
    ]
    if not pairs or body.is_empty():
        raise InputError("There are column names but no rows of data. Add the rows below them.")
    names, columns = [name for name, _ in pairs], [column for _, column in pairs]
    if layout.names is None:
        names = [f"Column {index + 1}" for index in range(len(names))]
    labels_rows = not names[0] and len(names) > 1 and _are_labels(columns[0])
    if labels_rows:
        names[0] = "Row name"
    names = unique_names(names, notes)
    if labels_rows:
        notes.row_names = names[0]
        notes.tell("row-names", "The first column has no name and was taken for the rows' names.")
    _warn_of_long_rows(body, layout, notes)
    return dict(zip(names, columns, strict=True))


def _is_empty(column: pl.Series) -> bool:
    if column.null_count() == len(column):
        return True
    return column.dtype == pl.String and not column.str.contains(r"\S").any()


def _are_labels(column: pl.Series) -> bool:
    """Measurements under a forgotten name are no row names, and neither are a few levels."""
    if column.dtype == pl.String:
        fractions = column.head(100).str.contains(r"^-?\d*[.,]\d+$").all()
        return not fractions and 2 * column.head(1000).n_unique() > min(len(column), 1000)
    return column.dtype.is_integer() or bool((column.head(100) % 1 == 0).all())


def _lacks_first_name(names: list[str], body: pl.DataFrame, layout: Layout) -> bool:
    """R writes a header one field short; a separator at the end of each row only looks so."""
    return len(names) == layout.width - 1 > 0 and not _is_empty(body.to_series(layout.width - 1))


def _warn_of_long_rows(body: pl.DataFrame, layout: Layout, notes: Notes) -> None:
    if body.width > layout.width:
        beyond = body[:, layout.width :].select(pl.any_horizontal(pl.all().str.contains(r"\S")))
        if rows := beyond.to_series().arg_true().to_list():
            notes.warn(
                "long-rows",
                f"More cells than columns in {numbered('row', [notes.row_number(r) for r in rows])}"
                ", so values there may be in the wrong column. In the file, put quotes around "
                "cells that hold the separator.",
                rows,
            )


def _data_rows(body: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    blank = _blank_rows(body)
    others = _comments(body) | _footer(body, blank, notes)
    if others:
        notes.tell(
            "note-rows",
            f"Left out {numbered('row', [row + 1 for row in sorted(others)])}, taken for "
            f"{'notes' if len(others) > 1 else 'a note'}: {quoted(_joined(body.row(min(others))))}.",
        )
    keep = ~blank
    keep[list(others)] = False
    if (total := _total_row(body, keep)) is not None:
        keep[total] = False
        notes.tell(
            "total-row",
            f"Left out row {total + 1}, taken for a summary of the rows above it: "
            f"{quoted(_joined(body.row(total)))}.",
        )
    if keep.all():
        return body
    kept = np.flatnonzero(keep)
    if not len(kept) or kept[-1] == len(kept) - 1:
        return body.head(len(kept))
    notes.file_rows = kept + 1
    if gaps := (np.flatnonzero(blank[: kept[-1]]) + 1).tolist():
        notes.tell("blank-rows", f"Skipped {counted(len(gaps), 'blank row')}: {listed(gaps)}.")
    return body.filter(keep)


def _joined(row: tuple[object, ...]) -> str:
    return " ".join(str(cell) for cell in row[:20] if cell is not None)


def _blank_rows(body: pl.DataFrame) -> "np.ndarray[tuple[int], np.dtype[np.bool_]]":
    blank = np.ones(body.height, dtype=bool)
    for column in body.iter_columns():
        if column.dtype == pl.String:
            blank &= ~column.str.contains(r"\S").fill_null(False).to_numpy()
        else:
            blank &= column.is_null().to_numpy()
        if not blank.any():
            break
    return blank


def _comments(body: pl.DataFrame) -> set[int]:
    first = body.to_series(0)
    if first.dtype != pl.String:
        return set()
    marked = first.str.starts_with("#").arg_true()
    if 2 * len(marked) > body.height:
        return set()
    rows = zip(marked, body[marked].iter_rows(), strict=True) if len(marked) else ()
    # In a row such as `#1 seed,3,4` or `#N/A,,` the sign is part of the data.
    return {
        position
        for position, (cell, *rest) in rows
        if not is_blank(cell) and (not rest or rest[-1] is None or cell == "#")
        if cell == "#" or cell.startswith("# ") or not any(is_value(str(c)) for c in rest)
    }


def _footer(body: pl.DataFrame, blank: np.ndarray, notes: Notes) -> set[int]:
    """The last rows, if each is one remark or a fence: sources, footnotes, "end of file"."""
    footer: set[int] = set()
    for position in np.flatnonzero(~blank)[:0:-1][:_FOOTER_ROWS].tolist():
        cells = [str(cell).strip() for cell in body.row(position) if cell is not None]
        cells = [cell for cell in cells if cell]
        apart = blank[max(0, position - 3) : position].any()
        remark = not any(map(is_value, cells)) and not is_blank(cells[0])
        alone = len(cells) == 1 and body.width > 1 and body.row(position)[0] is not None
        if not (
            cells[0].startswith("```")
            or (remark and (alone or (apart and _is_sparse(cells, body))))
        ):
            break
        footer.add(position)
    return footer


def _is_sparse(cells: list[str], body: pl.DataFrame) -> bool:
    return 2 * len(cells) <= body.width


def _total_row(body: pl.DataFrame, keep: np.ndarray) -> int | None:
    kept = np.flatnonzero(keep)
    if len(kept) < 3:
        return None
    last = int(kept[-1])
    for index, cell in enumerate(body.row(last)):
        if isinstance(cell, str) and _TOTAL.fullmatch(cell.strip()):
            # A level that happens to be called "Total" occurs in other rows as well.
            return last if (body.to_series(index) == cell).sum() == 1 else None
    return None
