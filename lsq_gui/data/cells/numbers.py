"""Numbers as people write them. The decimal mark is decided by column, never by cell."""

import math
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lsq_gui.data.arrays import Floats, Mask
from lsq_gui.data.cells.spellings import FLAG, NO_VALUE, SIGN, UNIT
from lsq_gui.data.cells.strays import are_blank

_LONG_COLUMN = 5000  # shorter ones are parsed faster together than one by one
_FLAG_LETTERS = r"^(?:[a-fijn-ru-z]|[bep][ep]|[EPR])$"  # not units, nor k for thousands
_EXPONENT = r"(?:[eE][-+]?[0-9]+)?"
_DRESSED = (
    rf"^(?P<before>[-+(]?) ?(?P<prefix>{SIGN})? ?(?P<after>[-+(]?)"
    r"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.,])?(?:[eEdD][-+]?[0-9]+)?)"
    rf"(?: ?(?P<suffix>{SIGN}|{UNIT})| (?P<word>[\p{{L}}°]\S{{0,11}}))?(?P<end>[-)]?)"
    rf"(?: ?(?:{FLAG}))?$"
)


def _grouped(thousands: str, decimal: str) -> str:
    """Digits in threes, or in the Indian way, and perhaps a fraction."""
    groups = rf"[1-9][0-9]{{0,2}}(?:[{thousands}' ][0-9]{{3}})+"
    if thousands == ",":
        groups += r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
    return rf"^[-+]?(?:{groups})(?:[{decimal}][0-9]*)?{_EXPONENT}$"


@dataclass(frozen=True)
class Numbers:
    """Each cell's value under either decimal mark; NaN where it is no number under that mark."""

    point: Floats
    comma: Floats
    blank: Mask  # empty, or a way of saying "no value"
    unit: pl.Series  # the currency, percent sign or unit beside the number, or null

    def under(self, mark: str) -> Floats:
        return self.point if mark == "." else self.comma

    def without_flags(self) -> Numbers:
        """Beside plain numbers, a letter such as the b of "110 b" is a footnote's mark."""
        is_flag = self.unit.str.contains(_FLAG_LETTERS)
        is_plain = (
            self.unit.is_null().to_numpy()
            & ~self.blank
            & ~np.isnan(np.fmax(self.point, self.comma))
        )
        if not (is_flag.any() and is_plain.any()):
            return self
        return replace(self, unit=self.unit.set(is_flag.fill_null(False), None))

    def slice(self, start: int, length: int) -> Numbers:
        part = slice(start, start + length)
        unit = self.unit.slice(start, length)
        return Numbers(self.point[part], self.comma[part], self.blank[part], unit)


def plain_numbers(cells: pl.Series) -> pl.Series | None:
    """The column as numbers, if every cell is one as a program would write it."""
    long = len(cells) > _LONG_COLUMN
    start = cells.head(100 if long else 4)
    misses = start.cast(pl.Float64, strict=False).null_count()
    if misses > start.null_count() and not (long and misses < len(start)):
        return None
    whole = start.cast(pl.Int64, strict=False).null_count() == misses
    for dtype in (pl.Int64, pl.Float64) if whole else (pl.Float64,):
        numbers = cells.cast(dtype, strict=False)
        if numbers.null_count() == cells.null_count() or (
            long and _only_blanks_fail(cells, numbers)
        ):
            return numbers.alias("").fill_nan(None) if math.isnan(numbers.sum()) else numbers
    return None


def _only_blanks_fail(cells: pl.Series, numbers: pl.Series) -> bool:
    return are_blank(cells.filter(numbers.is_null()).unique()).all()


def parse_numbers(cells: pl.Series) -> Numbers:
    cells = cells.alias("cell")
    unit = pl.Series("unit", dtype=pl.String).extend_constant(None, len(cells))
    blank = cells.is_null()
    # The costly patterns see only the cells that need them.
    simple = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    odd = (cells.is_not_null() & simple.is_nan().fill_null(True)).arg_true()
    if len(odd):
        bare = _undress(cells.gather(odd))
        cells = cells.clone().scatter(odd, bare["digits"])
        unit = unit.scatter(odd, bare["unit"])
        blank = blank.scatter(odd, bare["blank"])
    both = cells.to_frame().select(point=_value(",", "."), comma=_value(".", ","))
    return Numbers(both["point"].to_numpy(), both["comma"].to_numpy(), blank.to_numpy(), unit)


def _value(thousands: str, decimal: str) -> pl.Expr:
    cell = pl.col("cell")
    ungrouped = pl.when(cell.str.contains(thousands, literal=True).not_()).then(cell)
    grouped = pl.when(cell.str.contains(_grouped(thousands, decimal))).then(cell)
    digits = pl.coalesce(grouped.str.replace_all(f"[{thousands}' ]", ""), ungrouped)
    if decimal != ".":
        digits = digits.str.replace(decimal, ".", literal=True)
    return digits.cast(pl.Float64, strict=False)


def _undress(cells: pl.Series) -> pl.DataFrame:
    """Take off signs, units and accountants' brackets, leaving digits and marks."""
    text = (
        cells.str.normalize("NFKC")
        .str.strip_chars()
        .str.replace_many(["−", "–", "’", "\0"], ["-", "-", "'", ""])
    )
    parts = text.str.extract_groups(_DRESSED).struct.unnest().with_columns(text=text)
    marks = pl.concat_str("before", "after", pl.lit("|"), "end")
    sign = marks.replace_strict(
        {"|": "", "+|": "", "-|": "-", "|-": "-", "(|)": "-"}, default=None, return_dtype=pl.String
    )
    infinity = pl.when(pl.col("text").str.contains(r"(?i)^[-+]?(?:inf|infinity|∞)$"))
    return parts.select(
        digits=infinity.then(pl.col("text").str.replace("∞", "inf")).otherwise(
            sign + pl.col("digits").str.replace("[dD]", "e")
        ),
        unit=pl.coalesce("suffix", "word", "prefix"),
        blank=pl.col("text").str.contains(NO_VALUE),
    )
