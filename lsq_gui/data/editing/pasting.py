"""A block of copied cells, pasted over a table as a spreadsheet would."""

import csv
import io
from collections.abc import Sequence

from lsq_gui.data.cells.spellings import is_value
from lsq_gui.data.editing import changes
from lsq_gui.data.editing.applying import edited
from lsq_gui.data.table import Edits, Table
from lsq_gui.messages import InputError

MAX_PASTED_CELLS = 300_000


def cells_in(text: str) -> list[list[str]]:
    """Spreadsheets copy with tabs, and quote a cell that holds a line break."""
    if text.count("\t") + text.count("\n") > MAX_PASTED_CELLS:
        raise InputError(
            f"At most {MAX_PASTED_CELLS:,} cells can be pasted over a table. "
            "To open them as a table of their own, paste on another tab."
        )
    lines = io.StringIO(text.removesuffix("\n").removesuffix("\r"), newline="")
    try:
        return [row or [""] for row in csv.reader(lines, delimiter="\t", strict=True)]
    except csv.Error:  # a quote that is part of its cell
        return [line.split("\t") for line in text.splitlines()]


def pasted(
    table: Table, block: list[list[str]], rows: Sequence[int], left: int, taken: Sequence[str]
) -> Edits:
    """`rows` are the positions from the current cell down. What does not fit extends the table.

    A first line of names is no data: it names new columns, and is skipped over their own.
    """
    names, first = table.frame.columns, [cell.strip() for cell in block[0]]
    width, own = max(map(len, block)), names[left : left + len(first)]
    is_over_values = (
        len(block) > 1 and any(map(is_value, block[1])) and not any(map(is_value, first))
    )
    has_names = len(block) > 1 and (first[: len(own)] == own if own else is_over_values)
    if (more := left + width - len(names)) > 0:
        wanted = [*(first[len(own) :] if has_names else ()), *[""] * more][:more]
        table = edited(table.source, changes.with_columns(table, len(names), wanted, taken))
    block = block[has_names:]
    positions = [*rows[: len(block)], *range(table.frame.height, table.frame.height + len(block))]
    names = table.frame.columns[left:]
    typed = {
        (name, position): text
        for position, cells in zip(positions, block, strict=False)
        for name, text in zip(names, cells, strict=False)
    }
    return changes.with_cells(table, typed)
