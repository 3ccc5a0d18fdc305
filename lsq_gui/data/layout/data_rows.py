"""Leaves out the rows below the header that are not data: blanks, comments, footers, totals."""

import re

import numpy as np
import polars as pl

from lsq_gui.data.arrays import Mask
from lsq_gui.data.cells.spellings import is_blank, is_value
from lsq_gui.data.notes import ReadingNotes, numbered, quoted

_FOOTER_ROWS = 30
_SUMMARY = re.compile(
    r"(?i)(?:grand |sub)?(?:total[es]?|totaal|sum|summe|gesamt|average|avg|mean|合计|合計):?"
)
_STATISTIC = re.compile(
    r"(?i)(?:s\.?[de]\.?m?|st(?:d|andard)?\.? ?(?:dev|err)\w*|min(?:imum)?|max(?:imum)?|median"
    r"|count|n|%? ?cv ?%?|variance):?"
)


def data_rows(body: pl.DataFrame, notes: ReadingNotes) -> pl.DataFrame:
    blank = _blank_rows(body)
    keep = ~blank
    if remarks := sorted(_comments(body) | _footer(body, blank)):
        keep[remarks] = False
        notes.tell(
            "note-rows",
            f"Left out {numbered('row', [row + 1 for row in remarks])}, taken for notes: "
            f"{_shown(body, remarks[0])}.",
        )
    if totals := sorted({*_subtotals(body), *_summary_rows(body, keep)}):
        keep[totals] = False
        notes.tell(
            "total-row",
            f"Left out {numbered('row', [row + 1 for row in totals])}, taken for a summary of the "
            f"rows above: {_shown(body, totals[0])}.",
        )
    count = int(keep.sum())
    if notes.untyped and not remarks:
        notes.blank_rows_below = int(keep[::-1].argmax()) if count else 0
    if keep[:count].all():
        return body if count == body.height else body.head(count)
    notes.file_rows = np.flatnonzero(keep) + 1
    if gaps := (np.flatnonzero(blank[: notes.file_rows[-1]]) + 1).tolist():
        notes.tell("blank-rows", f"Skipped the blank {numbered('row', gaps)}.")
    return body.filter(keep)


def has_content(column: pl.Series) -> Mask:
    if column.dtype == pl.String:
        return column.str.contains(r"\S").fill_null(False).to_numpy()
    return column.is_not_null().to_numpy()


def _cells(body: pl.DataFrame, position: int) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in body.row(position)]


def _shown(body: pl.DataFrame, position: int) -> str:
    return quoted(" ".join(filter(None, _cells(body, position))))


def _blank_rows(body: pl.DataFrame) -> Mask:
    blank = ~has_content(body.to_series(0))
    # Only the rows that start with an empty cell need a further look.
    doubtful = np.flatnonzero(blank)
    if len(doubtful) and body.width > 1:
        rest = body[doubtful, 1:].cast(pl.String)
        cells = pl.concat(rest.get_columns())
        blank[doubtful] = ~has_content(cells).reshape(rest.width, -1).any(axis=0)
    return blank


def _comments(body: pl.DataFrame) -> set[int]:
    first = body.to_series(0)
    if first.dtype != pl.String:
        return set()
    marked = first.str.starts_with("#").arg_true()
    if not 0 < len(marked) <= body.height / 2:
        return set()
    comments = set()
    unmarked = first.filter(~first.str.starts_with("#")).head(_FOOTER_ROWS)
    holds_values = 2 * sum(is_value(cell.strip()) for cell in unmarked) > len(unmarked)
    for position, (cell, *rest) in zip(marked, body[marked].iter_rows(), strict=True):
        # In a row such as `#1 seed,3,4` or `#N/A,,` the sign is part of the data.
        short = not rest or rest[-1] is None
        worded = not any(is_value(str(other)) for other in rest)
        misplaced = holds_values and cell.lstrip("# ")[:1].isalpha()
        if not is_blank(cell) and short + worded + misplaced + (cell[:2].strip() == "#") >= 2:
            comments.add(position)
    return comments


def _footer(body: pl.DataFrame, blank: Mask) -> set[int]:
    """Sources, footnotes and fences below the table. A last row with gaps is none of these."""
    remarks: dict[int, bool] = {}
    starts_with_value = is_value(_cells(body, int(blank.argmin()))[0]) if body.height else False
    for position in np.flatnonzero(~blank)[:0:-1][:_FOOTER_ROWS].tolist():
        first, *rest = _cells(body, position)
        texts = [cell for cell in (first, *rest) if not is_blank(cell)]
        sparse = 2 * len(texts) <= body.width or first.startswith("```")
        if not texts or not sparse or any(map(is_value, texts)):
            break
        sentence = ":" in first or len(first.split()) > 3 or starts_with_value
        remarks[position] = not any(rest) and (sentence or first.startswith("```"))
        if blank[position - 1]:  # set apart from the table
            remarks = dict.fromkeys(remarks, True)
    return {position for position, sure in remarks.items() if sure}


def _subtotals(body: pl.DataFrame) -> list[int]:
    """A spreadsheet puts "East Total" under the rows of "East"."""
    first = body.to_series(0)
    if first.dtype != pl.String:
        return []
    rows = first.slice(1).str.ends_with(" Total").arg_true()
    is_of_above = first.gather(rows + 1).str.strip_suffix(" Total") == first.gather(rows)
    above = rows.filter(is_of_above)
    # A series that is called so comes again, unlike the total of a group.
    return (above + 1).filter(first.gather(above + 1).is_unique()).to_list()


def _summary_rows(body: pl.DataFrame, keep: Mask) -> list[int]:
    """A last row of totals or means, with any other statistics that stand with it."""
    rows: list[int] = []
    is_sure = False
    for row in np.flatnonzero(keep)[:1:-1][:_FOOTER_ROWS].tolist():
        labels = [
            cell
            for index, cell in enumerate(body.row(row))
            if isinstance(cell, str)
            and (_SUMMARY.fullmatch(cell.strip()) or _STATISTIC.fullmatch(cell.strip()))
            # A level that happens to be called "Total" occurs in other rows as well.
            if (body.to_series(index) == cell).sum() == 1
        ]
        if not labels:
            break
        rows.insert(0, row)
        is_sure |= any(_SUMMARY.fullmatch(label.strip()) for label in labels)
    return rows if is_sure else []
