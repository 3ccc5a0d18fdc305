"""How a spreadsheet holds the cells that a table was read from, and how a formula reads them.

It holds 5% as 0.05, a duration in days, TRUE as a logical value and the level 007 as 7. Excel
counts a 29 February 1900 that never was, and keeps earlier dates as text.
"""

import re
from collections import Counter
from datetime import date, datetime, timedelta
from functools import cached_property

import polars as pl

from lsq_gui.analysis.pipeline import Columns
from lsq_gui.analysis.pipeline.columns import MISSING_LEVEL
from lsq_gui.core.arrays import Ints
from lsq_gui.data import names_in_file
from lsq_gui.data.cells.spellings import MISSING
from lsq_gui.data.table import DIGITS, DURATION, YEARS
from lsq_gui.export.tables import FIRST_SHEET_DAY

_SCALES = {"%": 100, DURATION: 86_400}
_FORMATS = {"%": "0.00%", DURATION: "[h]:mm:ss"}
_MAX_COMPARED_LENGTH = 250
_NUMERAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?")


def literal(text: str) -> str:
    """Excel allows 255 characters between quotes, and a pasted line break would end the cell."""
    pieces = [
        f"CHAR({ord(piece)})" if piece < " " else '"' + piece.replace('"', '""') + '"'
        for piece in re.findall(r"[\x00-\x1f]|[^\x00-\x1f]{1,120}", text)
    ]
    return "&".join(pieces) or '""'


def numeral(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0").upper()


def _since_1970(year: str, month: str, day: str) -> str:
    """The calendar repeats after 400 years, which brings any date within a spreadsheet's."""
    return f"DATE({year}+400,{month},{day})-DATE(2370,1,1)"


class SourceCells:
    """One column. Each method gives a formula of one of its cells, such as A2."""

    def __init__(self, columns: Columns, name: str) -> None:
        table = columns.table
        self._columns, self._name, self._kind = columns, name, columns.kinds[name]
        self._unit = table.units.get(name)
        reading = table.reading if name in table.frame else None
        self._form = reading and reading.format
        self._is_tidied = self._form in ("text", "workbook")
        self._codes = reading.taken.missing_codes if reading else ()
        own = reading.taken.column_codes or () if reading else ()
        self._codes += tuple(code for column, code in own if column == names_in_file(table)[name])
        self._counts_as_excel = self._form == "workbook" and not table.name.lower().endswith(".ods")

    @cached_property
    def _is_early(self) -> bool:
        first = (
            self._columns.series(self._name).cast(pl.Date).min() if self._kind == "date" else None
        )
        return isinstance(first, date) and first < FIRST_SHEET_DAY

    @property
    def is_plain(self) -> bool:
        """Whether a cell has a value just if it is a number."""
        return not (self._unit or self._codes or self._is_early)

    def value(self, cell: str) -> str:
        """The number as it was fitted; for a date, the days since 1970."""
        if self._kind == "date":
            return f"({self._days(cell)})"
        if self._unit in _SCALES:
            return f"({cell}*{_SCALES[self._unit]})"
        return f'(SUBSTITUTE({cell},{literal(self._unit)},"")*1)' if self._unit else cell

    def _days(self, cell: str) -> str:
        if self._unit == YEARS:
            return _since_1970(cell, "1", "1")
        if self._unit == DIGITS:
            return _since_1970(f"LEFT({cell},4)", f"MID({cell},5,2)", f"RIGHT({cell},2)")
        days = f"{cell}-DATE(1970,1,1)"
        if not self._is_early:
            return days
        false_days = "1" if self._counts_as_excel else "(DATE(1900,3,1)-DATE(1900,2,28)-1)"
        written = _since_1970(f"LEFT({cell},4)", f"MID({cell},6,2)", f"MID({cell},9,2)")
        clock = f"IFERROR(TIMEVALUE(MID({cell},12,15)),0)"
        return f"IF(ISNUMBER({cell}),{days}+({cell}<60)*{false_days},{written}+{clock})"

    def has_value(self, cell: str) -> str:
        if self._kind == "text":
            return f"NOT({self.is_level(cell, MISSING_LEVEL)})"
        if self.is_plain:
            return f"ISNUMBER({cell})"
        value, codes = self.value(cell), filter(_NUMERAL.fullmatch, self._codes)
        tests = [f'{cell}<>""', f"ISNUMBER({value})", *(f"{value}<>{code}" for code in codes)]
        return f"IFERROR(AND({','.join(tests)}),FALSE())"

    @cached_property
    def _numerals(self) -> Counter[float]:
        levels = self._columns.levels(self._name)[0]
        return Counter(float(level) for level in levels if _NUMERAL.fullmatch(level))

    def is_level(self, cell: str, level: str) -> str:
        text = f"TRIM({cell})" if self._is_tidied and "  " not in level else cell
        if level == MISSING_LEVEL:
            spellings = ["", level, *(MISSING if self._is_tidied else ()), *self._codes]
            return f'ISNUMBER(FIND("|"&{text}&"|",{literal("|" + "|".join(spellings) + "|")}))'
        if level in ("true", "false") and not self._numerals:
            return f'OR(LOWER({text})="{level}",AND({cell}<>"",{cell}={level.upper()}()))'
        # EXACT, since = takes no notice of case, and holds the code 1 different from "1".
        same = self._is_spelled(text, level)
        if self._kind == "date":
            days = (datetime.fromisoformat(level) - datetime(1970, 1, 1)) / timedelta(1)
            return f"OR({same},IFERROR(ABS({self.value(cell)}-({numeral(days)}))<1E-8,FALSE()))"
        if not _NUMERAL.fullmatch(level):
            return same
        if self._numerals[float(level)] > 1:  # 1.1 and 1.10, which only text tells apart
            return same if self._form == "workbook" else f"AND(ISTEXT({cell}),{same})"
        if self._unit is None and re.fullmatch(r"0|-?[1-9]\d{0,9}", level):
            return same
        return f'OR({same},IFERROR(AND({cell}<>"",{self.value(cell)}={level}),FALSE()))'

    def _is_spelled(self, text: str, level: str) -> str:
        if "\r\n" in level:  # Calc drops the carriage return from a cell, and Excel keeps it
            text, level = f'SUBSTITUTE({text},CHAR(13),"")', level.replace("\r", "")
        if len(level) > _MAX_COMPARED_LENGTH:
            start = level[:_MAX_COMPARED_LENGTH]
            if sum(other.startswith(start) for other in self._columns.levels(self._name)[0]) == 1:
                text, level = f"LEFT({text},LEN({literal(start)}))", start
        return f"EXACT({text},{literal(level)})"

    def examples(self, rows: Ints, as_levels: bool) -> tuple[list[object], str | None]:
        """Some of the cells as a spreadsheet holds them, and the format that shows them."""
        columns, name = self._columns, self._name
        if as_levels:
            levels, codes = columns.levels(name)
            return [levels[code] for code in codes[rows]], None
        known = pl.Series(columns.number(name)[rows]).is_not_nan()
        cells = columns.series(name).gather(rows).set(~known, None)
        if self._unit in (YEARS, DIGITS):
            cells = cells.dt.strftime("%Y" if self._unit == YEARS else "%Y%m%d").cast(pl.Int64)
        elif self._unit in _SCALES:
            cells = cells / _SCALES[self._unit]
        return cells.to_list(), _FORMATS.get(self._unit or "")
