"""Dates as people write them. Day or month first is decided by column, never by cell."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import polars as pl

from lsq_gui.data.cells.spellings import CALENDAR_DAY, CLOCK, WEEKDAY, is_blank, is_date
from lsq_gui.data.cells.strays import Parsed, are_blank, is_mostly
from lsq_gui.data.notes import ReadingNotes, quoted
from lsq_gui.messages import listed
from lsq_gui.progress import checkpoint

_PARTS = (
    rf"(?i)^{WEEKDAY}(?P<day>{CALENDAR_DAY}|\d{{8}})"
    rf"(?:[T, ]+(?P<clock>{CLOCK}) ?(?P<half>[ap]m)? ?(?P<zone>Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?$"
)
# After tidying, every gap is a hyphen. {0} is the day and the month in the order being tried.
_FORMATS = {
    r"^\d{4}-\d+-\d+$": "%Y-%m-%d",
    r"^\d+-\d+-\d{4}$": "{0}-%Y",
    r"^\d\d?-\d+-\d\d$": "{0}-%y",
    r"^\d\d?-[a-z]+-\d{4}$": "%d-%b-%Y",
    r"^\d\d?-[a-z]+-\d\d$": "%d-%b-%y",
    r"^[a-z]+-\d+-\d{4}$": "%b-%d-%Y",
    r"^[a-z]+-\d+-\d\d$": "%b-%d-%y",
    r"^\d{4}-[a-z]+-\d+$": "%Y-%b-%d",
    r"^\d{8}$": "%Y%m%d",
}
_YEARS_AHEAD, _PLAIN_FROM = 12, 1969  # years from then until now need no message
_PROGRAM_FORMATS = {10: "%Y-%m-%d", 19: "%Y-%m-%d %H:%M:%S"}  # by length


@dataclass(frozen=True)
class _Dates:
    by_order: dict[bool, pl.Series]  # keyed by "day first"
    blank: pl.Series
    in_utc: bool = False
    is_short: pl.Series | None = None  # where the year has two digits, if anywhere

    @property
    def day_first(self) -> bool | None:
        lead = self.by_order[False].null_count() - self.by_order[True].null_count()
        return lead > 0 if lead else None


def date_columns(
    texts: Mapping[str, pl.Series], forced: Collection[str], notes: ReadingNotes
) -> dict[str, Parsed]:
    found: dict[str, _Dates] = {}
    for name, cells in texts.items():
        if name in forced or _starts_like_dates(cells):
            checkpoint()
            dates = _parse(cells.alias("cell"))
            good = max(column.count() for column in dates.by_order.values())
            if name in forced or (good and is_mostly(good, int((~dates.blank).sum()) - good)):
                found[name] = dates
    shown = {dates.day_first for dates in found.values()} - {None}
    ambiguous = [
        name
        for name, dates in found.items()
        if dates.day_first is None and not dates.by_order[True].equals(dates.by_order[False])
    ]
    day_first = notes.asked.day_first
    if day_first is None and len(shown) == 1:
        day_first = shown.pop()
    elif day_first is None and notes.habits and notes.habits.day_first is not None:
        day_first = notes.habits.day_first
    elif day_first is None and ambiguous:
        day_first = _guess_order(ambiguous, texts[ambiguous[0]], found[ambiguous[0]], notes)
    notes.take(day_first=day_first)
    if zoned := [name for name, dates in found.items() if dates.in_utc]:
        notes.tell("time-zone", f"The times in {listed(zoned)} were converted to UTC.")

    parsed = {}
    for name, dates in found.items():
        values = dates.by_order[bool(day_first) if dates.day_first is None else dates.day_first]
        parsed[name] = Parsed(values, (values.is_null() & ~dates.blank).arg_true().to_list())
    short = {name: dates.is_short for name, dates in found.items() if dates.is_short is not None}
    return parsed | _in_their_century(parsed, short, notes)


def _in_their_century(
    parsed: Mapping[str, Parsed], short: Mapping[str, pl.Series], notes: ReadingNotes
) -> dict[str, Parsed]:
    """Years of two digits lie as close together as they can, and not far in the future."""
    years = {name: parsed[name].values.dt.year() for name in short}
    met = sorted({y % 100 for n in short for y in years[n].filter(short[n]).unique().drop_nulls()})
    if not met:
        return {}
    gap, last = max((later - year, year) for year, later in pairwise([*met, met[0] + 100]))
    horizon = date.today().year + _YEARS_AHEAD
    last = horizon - (horizon - last) % 100
    first = notes.asked.first_year or last + gap // 2 - 99
    notes.take(first_year=first)
    shifts = {
        name: ((own - first) % 100 + first - own) * short[name] for name, own in years.items()
    }
    if (
        notes.asked.first_year is None
        and not _PLAIN_FROM <= last + gap - 100 <= last <= horizon - _YEARS_AHEAD
    ):
        span = f"{last + gap - 100} to {last}"
        notes.tell("short-years", f"Years of two digits in {listed([*short])} were read as {span}.")
        other = -100 if last > horizon - _YEARS_AHEAD else 100
        notes.offer(
            f"Read a century {'earlier' if other < 0 else 'later'}", first_year=first + other
        )
    return {
        name: parsed[name]._replace(
            values=parsed[name].values.dt.offset_by(own.cast(pl.String) + "y")
        )
        for name, own in shifts.items()
        if own.abs().max()
    }


def _starts_like_dates(cells: pl.Series) -> bool:
    start = [cell.strip() for cell in cells.drop_nulls().head(12).to_list()]
    if all(map(is_blank, start)):
        start = cells.alias("").filter(cells.alias("").str.contains(r"\d")).head(12).to_list()
    return any(is_date(cell) and len(cell.split(":")[0]) > 2 for cell in start)


def _guess_order(names: list[str], cells: pl.Series, dates: _Dates, notes: ReadingNotes) -> bool:
    row = (dates.by_order[True] != dates.by_order[False]).arg_true()[0]
    monthly = {first: dates.by_order[first].dt.day().n_unique() == 1 for first in (True, False)}
    continental = "." in cells[row].split()[0] or notes.taken.separator == ";"
    day_first = monthly[True] if monthly[True] != monthly[False] else continental
    taken, other = (dates.by_order[first][row] for first in (day_first, not day_first))
    notes.warn(
        "ambiguous-dates",
        f"Dates in {listed(names)} can be read two ways: {quoted(cells[row])} was read as "
        f"{taken.day} {taken:%B %Y}, not as {other.day} {other:%B %Y}.",
    )
    notes.offer(f"Read the {'month' if day_first else 'day'} first", day_first=not day_first)
    return day_first


def _parse(cells: pl.Series) -> _Dates:
    first = cells.drop_nulls().head(1).to_list() or [""]
    if (form := _PROGRAM_FORMATS.get(len(first[0]))) and first[0][:4].isdecimal():
        form = form.replace(" ", "T") if "T" in first[0] else form
        kind = pl.Datetime("us") if "%H" in form else pl.Date()
        moments = cells.str.strptime(kind, form, strict=False)
        if moments.null_count() == cells.null_count():
            moments = without_midnight(moments)
            return _Dates({True: moments, False: moments}, cells.is_null())
    text = cells.str.normalize("NFKC").str.strip_chars()
    parts = text.str.extract_groups(_PARTS).struct.unnest()
    days = parts["day"].drop_nulls().unique()
    clock = parts.select(_time_of_day() - _zone_offset()).to_series()
    by_order = {}
    for day_first in (True, False):
        day = parts["day"].replace_strict(days, _days(days, day_first), return_dtype=pl.Date)
        by_order[day_first] = without_midnight(day.cast(pl.Datetime("us")) + clock)
    in_utc = parts["zone"].str.contains("[1-9]").any()
    is_short = ~parts["day"].str.contains(r"\d{4}").fill_null(True)
    return _Dates(by_order, are_blank(text), in_utc, is_short if is_short.any() else None)


def without_midnight(moments: pl.Series) -> pl.Series:
    days = moments.cast(pl.Date)
    return days if days.cast(moments.dtype).equals(moments) else moments


def _days(days: pl.Series, day_first: bool) -> pl.Series:
    tidy = (
        days.str.to_lowercase()
        .str.replace_many(["q1", "q2", "q3", "q4"], ["jan", "apr", "jul", "oct"])
        .str.replace(r"(\d)(?:st|nd|rd|th)", "$1")
        .str.replace(r"([a-z]{3})[a-z]*", "-$1-")
        .str.replace_all(r"[-/., ]+", "-")
        .str.strip_chars("-")
        # A month or a quarter alone stands for its first day.
        .str.replace(r"^(\d{4}-\w+)$", "$1-1")
        .str.replace(r"^(\w+)-(\d{4})$", "$2-$1-1")
    )
    order = "%d-%m" if day_first else "%m-%d"
    day = pl.col("day")
    readings = (
        pl.when(day.str.contains(shape)).then(day.str.to_date(form.format(order), strict=False))
        for shape, form in _FORMATS.items()
    )
    return tidy.to_frame().select(pl.coalesce(readings)).to_series()


def _time_of_day() -> pl.Expr:
    clock = pl.col("clock").fill_null("0:00").str.replace(",", ".").str.split(":")
    hours, minutes, seconds = (
        clock.list.get(index, null_on_oob=True).cast(pl.Float64, strict=False) for index in range(3)
    )
    half = pl.col("half").str.to_lowercase()
    hours = pl.when(half.is_null()).then(hours).otherwise(hours % 12 + 12 * (half == "pm"))
    total = (3600 * hours + 60 * minutes + seconds.fill_null(0)) * 1e6
    valid = (hours <= 24) & (minutes < 60)
    return pl.when(valid).then(total.round().cast(pl.Int64).cast(pl.Duration("us")))


def _zone_offset() -> pl.Expr:
    digits = pl.col("zone").str.replace(":", "").str.pad_end(5, "0").cast(pl.Int64, strict=False)
    minutes = digits.sign() * (digits.abs() // 100 * 60 + digits.abs() % 100)
    return pl.duration(minutes=minutes.fill_null(0), time_unit="us")
