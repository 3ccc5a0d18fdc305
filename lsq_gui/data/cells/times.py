"""Times of day and durations, such as 0:05:30, as seconds."""

from collections.abc import Collection, Mapping

import polars as pl

from lsq_gui.data.cells.spellings import TIME
from lsq_gui.data.cells.strays import Parsed, are_blank, is_mostly
from lsq_gui.data.notes import ReadingNotes, quoted
from lsq_gui.data.table import DURATION
from lsq_gui.messages import listed

_HOUR = 3600


def seconds_in(cells: pl.Series) -> pl.Series:
    """Null where a cell is no time. 5:30 has hours and minutes, but 5:30.2 minutes and seconds."""
    parts = cells.alias("").str.strip_chars().str.extract_groups(f"^{TIME}$").struct.unnest()
    sign, first, second, third, fraction, half = map(pl.nth, range(6))
    first, second, third = (part.cast(pl.Float64, strict=False) for part in (first, second, third))
    is_short = third.is_null() & fraction.is_not_null()
    has_seconds = parts.select(is_short.any() & third.is_null().all()).item()
    first = (
        pl.when(half.is_null()).then(first).otherwise(first % 12 + 12 * half.str.contains("[pP]"))
    )
    whole = 60 * first + second if has_seconds else _HOUR * first + 60 * second + third.fill_null(0)
    total = whole + fraction.str.replace(",", ".").cast(pl.Float64).fill_null(0)
    return parts.select(total * (1 - 2 * (sign == "-"))).to_series().alias("")


def time_columns(
    texts: Mapping[str, pl.Series], forced: Collection[str], notes: ReadingNotes
) -> dict[str, Parsed]:
    parsed = {}
    for name, cells in texts.items():
        if any(":" in cell for cell in cells.drop_nulls().head(20).to_list()):
            seconds = seconds_in(cells)
            strays = (seconds.is_null() & ~are_blank(cells)).arg_true().to_list()
            if seconds.count() and (name in forced or is_mostly(seconds.count(), len(strays))):
                parsed[name] = Parsed(seconds, strays)
    if parsed:
        notes.units |= dict.fromkeys(parsed, DURATION)
        name, (seconds, _) = next(iter(parsed.items()))
        row = seconds.arg_max() or 0
        example = f"{quoted(texts[name][row].removesuffix('.000000'))} is {seconds[row]:,.10g}"
        notes.tell("times", f"The times in {listed([*parsed])} count in seconds: {example}.")
        notes.offer("Read as text", column_types=notes.asked.types_with([*parsed], "text"))
    if wrapped := [name for name, (seconds, _) in parsed.items() if _passes_midnight(seconds)]:
        text = f"{listed(wrapped)} starts again at midnight. For time elapsed, give it its date."
        notes.warn("past-midnight", text)
    return parsed


def _passes_midnight(seconds: pl.Series) -> bool:
    falls = (steps := seconds.drop_nulls().diff()).filter(steps < 0)
    return 0 < len(falls) <= 2 and bool((falls < -12 * _HOUR).all())
