"""Each column's type: the one asked for, or else the one that its cells show."""

from collections.abc import Mapping
from datetime import datetime

import polars as pl

from lsq_gui.data.cells.dates import date_columns, without_midnight
from lsq_gui.data.cells.levels import text_columns
from lsq_gui.data.cells.number_columns import number_columns
from lsq_gui.data.cells.numbers import parse_numbers
from lsq_gui.data.cells.strays import tell_markers, tell_strays
from lsq_gui.data.cells.times import time_columns
from lsq_gui.data.formats.frames import as_written
from lsq_gui.data.notes import ReadingNotes, quoted
from lsq_gui.data.options import Kind
from lsq_gui.data.table import DIGITS, YEARS, kind_of
from lsq_gui.messages import listed
from lsq_gui.progress import checkpoint

_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_MICROSECONDS_A_DAY = 86_400_000_000
_LIKELY_SERIALS = (20_000, 60_000)  # 1954 to 2064


def typed_columns(
    columns: Mapping[str, pl.Series], notes: ReadingNotes, detect: bool
) -> dict[str, pl.Series]:
    """Without `detect`, text stays text unless another type is asked for."""
    asked = dict(notes.asked.column_types)
    coded = _MissingCodes(notes.asked.missing_codes)
    typed = {name: coded.remove(name, column) for name, column in columns.items()}
    for name in asked.keys() & typed.keys():
        if kind_of(typed[name].dtype) != asked[name]:
            if asked[name] == "date" and (form := _date_as_number(typed[name])):
                notes.units[name] = form
            typed[name] = _towards(typed[name], asked[name])
    texts = {name: column for name, column in typed.items() if column.dtype == pl.String}
    has_floats = notes.taken.separator is not None and any(
        column.dtype == pl.Float64 for column in typed.values()
    )

    def open_to(kind: Kind) -> dict[str, pl.Series]:
        default = kind if detect else None
        return {name: cells for name, cells in texts.items() if asked.get(name, default) == kind}

    parsed = time_columns(open_to("number"), asked, notes)
    untimed = {name: cells for name, cells in open_to("number").items() if name not in parsed}
    parsed |= number_columns(untimed, asked, has_floats, notes)
    undecided = {name: cells for name, cells in open_to("date").items() if name not in parsed}
    parsed |= date_columns(undecided, asked, notes)
    checkpoint()
    tell_markers(parsed, texts, notes)
    tell_strays(parsed, texts, notes)
    typed |= {name: coded.remove(name, column.values) for name, column in parsed.items()}
    words = {name: cells for name, cells in texts.items() if name not in parsed}
    typed |= text_columns(words, detect, notes)
    coded.tell(notes)
    if detect and (empty := [name for name, column in typed.items() if not column.count()]):
        notes.tell("empty-columns", f"There are no values in {listed(empty)}.")
    if detect:
        typed |= _serial_dates({n: c for n, c in typed.items() if n not in asked}, notes)
    return typed


def as_text(column: pl.Series) -> pl.Series:
    """The code 3 is the level "3", whether it was stored as 3 or as 3.0."""
    if column.dtype.is_float():
        return as_written(column).alias("").fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def _date_as_number(column: pl.Series) -> str | None:
    start = as_text(column.drop_nulls().head(20).alias(""))
    shapes = {YEARS: r"^[12]\d{3}$", DIGITS: r"^\d{8}$"}
    return next((form for form, shape in shapes.items() if start.str.contains(shape).all()), None)


def _towards(column: pl.Series, kind: Kind) -> pl.Series:
    """The column as the kind asked for, or as text that is then parsed."""
    column = column.alias("")
    if kind == "number" and column.dtype.is_temporal():
        return (column.cast(pl.Datetime("us")) - _SPREADSHEET_EPOCH).dt.total_days(fractional=True)
    if kind == "date":
        numbers = column if column.dtype.is_numeric() else as_text(column).cast(float, strict=False)
        if 0 < numbers.count() >= column.count() / 2:
            if numbers.is_between(1000, 2999).all() and (numbers % 1 == 0).all():  # years
                return as_text(numbers) + "-01-01"
            if numbers.is_between(1, 100_000).all():  # a spreadsheet's day numbers
                elapsed = (numbers * _MICROSECONDS_A_DAY).round().cast(pl.Duration("us"))
                return without_midnight(elapsed + _SPREADSHEET_EPOCH)
    return as_text(column)


def _serial_dates(columns: Mapping[str, pl.Series], notes: ReadingNotes) -> dict[str, pl.Series]:
    """A column called "date" whose cells lost their format in a spreadsheet."""
    names = [
        name
        for name, column in columns.items()
        if "date" in name.lower().replace("_", " ").split() and column.dtype.is_numeric()
        if column.count() and column.alias("").is_between(*_LIKELY_SERIALS).all()
    ]
    if names:
        notes.tell(
            "serial-dates",
            f"The numbers in {listed(names)} were read as a spreadsheet's dates, "
            "in which 43831 is 1 January 2020.",
        )
        notes.offer("Read as numbers", column_types=notes.asked.types_with(names, "number"))
    return {name: _towards(columns[name], "date") for name in names}


class _MissingCodes:
    """The user's own codes for "no value". As numbers, -200 and -200,0 are the same code."""

    def __init__(self, codes: tuple[str, ...]) -> None:
        self._codes = [code.strip() for code in codes]
        self._numbers: list[float] = []
        self._names: dict[str, None] = {}
        if codes:
            both = parse_numbers(pl.Series(self._codes))
            pairs = zip(both.point.tolist(), both.comma.tolist(), strict=True)
            self._numbers = [point if point == point else comma for point, comma in pairs]

    def remove(self, name: str, column: pl.Series) -> pl.Series:
        if not self._codes or column.dtype.is_temporal():
            return column
        column = column.alias("")
        if column.dtype.is_numeric():
            coded = as_written(column).cast(pl.Float64).is_in(self._numbers)
        else:
            coded = column.cast(pl.String).str.strip_chars().is_in(self._codes)
        if not coded.any():
            return column
        self._names[name] = None
        return pl.select(pl.when(~coded).then(column)).to_series()

    def tell(self, notes: ReadingNotes) -> None:
        if self._names:
            codes = listed([quoted(code) for code in self._codes])
            notes.tell(
                "missing-codes", f"As asked, read {codes} as missing in {listed([*self._names])}."
            )
