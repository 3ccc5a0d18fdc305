"""Tells rows of data from rows of labels, by what they hold where numbers and dates belong."""

import re
from collections.abc import Sequence
from statistics import median_high

from lsq_gui.data.cells.spellings import SIGN, UNIT, is_blank, is_value
from lsq_gui.data.layout.records import JUDGED_COLUMNS, Record, usual_width

_UNIT_OR_RULE = re.compile(rf"[(\[].*[)\]]|{UNIT}|{SIGN}|[-=:_+ ]+")


class RowKinds:
    def __init__(self, records: Sequence[Record]) -> None:
        rows = [record.cells for record in records if any(record.cells) and not record.is_comment]
        rows = rows or [record.cells for record in records]
        self.width = usual_width(rows)
        body = [cells for cells in rows if len(cells) == self.width and any(cells)]
        body = body[len(body) // 2 :]  # clear of titles and headers
        self.filled = median_high([filled(cells) for cells in body])
        self.value_columns = [
            index
            for index, column in zip(range(JUDGED_COLUMNS), zip(*body, strict=True), strict=False)
            if 2 * sum(map(is_value, column)) > sum(not is_blank(cell) for cell in column)
        ]

    def count(self, cells: list[str]) -> tuple[int, int]:
        """The values, and the words, that a row has where values belong."""
        cells = [cells[index] for index in self.value_columns if index < len(cells)]
        values = sum(map(is_value, cells))
        return values, sum(not is_blank(cell) for cell in cells) - values

    def words(self, cells: list[str]) -> int:
        return self.count(cells)[1]

    def is_full(self, record: Record) -> bool:
        return 2 * filled(record.cells) > self.filled

    def is_data(self, record: Record) -> bool:
        values, words = self.count(record.cells)
        return self.is_full(record) and values > words and not record.is_comment

    def is_labels(self, record: Record) -> bool:
        values, words = self.count(record.cells)
        return words > 0 and values == 0

    def is_units(self, record: Record) -> bool:
        """A row of units or remarks under the names, or a ruled line."""
        values, words = self.count(record.cells)
        if not self.value_columns:
            return any(record.cells) and not "".join(record.cells).strip("-=:")
        said = [cell for index, cell in enumerate(record.cells) if index in self.value_columns]
        said = [cell for cell in said if not cell.startswith(("<", ">"))]  # readings, as <LOD is
        return any(said) and not values and (words > 1 or are_units(record.cells))


def filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def are_units(cells: list[str]) -> bool:
    return all(_UNIT_OR_RULE.fullmatch(cell) for cell in cells if cell)
