import polars as pl

from lsq_gui.data.notes import Notes
from lsq_gui.data.numbers import parse_numbers


def typed_columns(
    columns: dict[str, pl.Series], notes: Notes, detect: bool
) -> dict[str, pl.Series]:
    typed = dict(columns)
    for name, column in columns.items():
        if detect and column.dtype == pl.String:
            numbers = parse_numbers(column)
            if (numbers.point.is_not_null() | numbers.blank).all():
                typed[name] = numbers.point
    return typed
