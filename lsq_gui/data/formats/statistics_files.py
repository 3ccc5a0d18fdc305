"""Files from SPSS, Stata and SAS, with their dates and their value labels."""

import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl
lazy import pyreadstat

from lsq_gui.data.cells.dates import without_midnight
from lsq_gui.data.formats.frames import normal_columns
from lsq_gui.data.formats.typed_files import refusing_damage
from lsq_gui.data.limits import OBJECT_BYTES, check_shape
from lsq_gui.data.notes import ReadingNotes
from lsq_gui.data.table import DURATION
from lsq_gui.messages import listed
from lsq_gui.progress import checkpoint

_MAX_UNLABELLED = 12
_READERS = {
    "SPSS": "read_sav",
    "Stata": "read_dta",
    "SAS": "read_sas7bdat",
    "SAS transport": "read_xport",
}
_SPSS_DATE = re.compile(r"(?i)[AEJS]?DATE|MOYR|QYR|WKYR|YMDHMS")
_STATA_DATE = re.compile(r"%-?(?:t([cCdwmqhy])|(d))")
_STATA_ORIGIN, _SPSS_ORIGIN = datetime(1960, 1, 1), datetime(1582, 10, 14)


def read_statistics_file(file: Path, notes: ReadingNotes, program: str) -> dict[str, pl.Series]:
    read = getattr(pyreadstat, _READERS[program])
    with refusing_damage(file, f"a file from {program}"):
        _, about = read(file, metadataonly=True, output_format="dict")
        check_shape(about.number_rows or 0, about.number_columns, OBJECT_BYTES)
        checkpoint()
        is_raw = program in ("SPSS", "Stata")  # the library knows only a few of their date formats
        values, about = read(file, output_format="dict", disable_datetime_conversion=is_raw)
    columns = normal_columns(values, notes)
    for name, form in about.original_variable_types.items() if is_raw else ():
        if name in columns and columns[name].dtype.is_numeric():
            columns[name] = _as_dates(columns[name], form or "")
            notes.units |= {name: DURATION} if re.match("[DM]?TIME", form or "") else {}
    for name, kind in about.readstat_variable_types.items():
        if kind == "float" and columns[name].dtype == pl.Float64:  # Stata's default, of 32 bits
            columns[name] = columns[name].cast(pl.Float32)
    as_codes = {name for name, kind in notes.asked.column_types if kind == "number"}
    labelled, partly = [], []
    for name, labels in about.variable_value_labels.items():
        checkpoint()
        if name in columns and name not in as_codes and columns[name].count():
            is_scale = about.variable_measure.get(name) == "scale"
            levels = _with_labels(columns[name], labels, 0 if is_scale else _MAX_UNLABELLED)
            if levels is None:
                partly.append(name)
            else:
                columns[name] = levels
                labelled.append(name)
    if partly:
        notes.warn(
            "partly-labelled",
            f"Read {listed(partly)} as numbers, though a few values have labels. "
            "If those stand for no answer, add them to the missing-value codes.",
        )
    if labelled:
        notes.tell("value-labels", f"The value labels of {listed(labelled)} became levels.")
        notes.offer(
            "Use the numeric codes", column_types=notes.asked.types_with(labelled, "number")
        )
    return columns


def _as_dates(numbers: pl.Series, form: str) -> pl.Series:
    """Under a format for dates, SPSS counts seconds, and Stata the unit that its format names."""
    origin, unit = _SPSS_ORIGIN, "s" if _SPSS_DATE.match(form) else ""
    if stata := _STATA_DATE.match(form):
        origin, unit = _STATA_ORIGIN, (stata[1] or stata[2]).lower()
    count = pl.lit(numbers.cast(pl.Float64))
    if unit in ("s", "c", "d"):
        elapsed = (
            (count * {"s": 1e3, "c": 1, "d": 864e5}[unit]).round().cast(pl.Int64, strict=False)
        )
        moments = pl.lit(origin, pl.Datetime("us")) + pl.duration(milliseconds=elapsed)
    elif unit and unit != "y":  # a year is the number that it shows
        in_a_year = {"w": 52, "m": 12, "q": 4, "h": 2}[unit]
        year, part = (
            own.cast(pl.Int32, strict=False) for own in (count // in_a_year, count % in_a_year)
        )
        month = 1 if unit == "w" else 1 + part * (12 // in_a_year)
        moments = pl.datetime(origin.year + year, month, 1) + pl.duration(
            weeks=part * (unit == "w")
        )
    else:
        return numbers
    return without_midnight(pl.select(moments).to_series())


def _with_labels(
    codes: pl.Series, labels: Mapping[Any, str], most_unlabelled: int
) -> pl.Series | None:
    """Levels in the order of their codes; None for a measurement with a few labelled values."""
    present = [code for code in codes.drop_nulls().unique().sort() if code != ""]
    if sum(code not in labels for code in present) > most_unlabelled:
        return None
    texts = [
        labels.get(code, "").strip() or (code if isinstance(code, str) else f"{code:.15g}")
        for code in present
    ]
    levels = pl.Enum(list(dict.fromkeys(texts)))
    return codes.alias("").replace_strict(present, texts, default=None, return_dtype=levels)
