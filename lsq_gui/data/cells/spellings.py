"""How people write cells. The patterns are valid for both Python and Polars."""

import re
from functools import lru_cache

# Missing in any column. "None", "Na" and "-" are not here: they are real levels.
MISSING = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "NaT", "#N/A", "\\N", "?")
# Missing where a number or a date is expected.
NO_VALUE = (
    r"(?i)^(?:n\.?[ad]\.?|n/[ad]|#n/a|<na>|na[nt]|null|none|nil|missing|unknown|\\n|[-–—.*?_:]*"
    r"|#[a-zé/0]+[!?]|#nv)$"
)
SIGN = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪฿%‰]|USD|EUR|GBP|CHF|kr\.?)"
UNIT = (
    r"(?:[kcdmnµμM]?(?:m|g|s|l|L|Hz|Pa|Wh?|V|J|N|mol)|[mµμ]A|[kMGT]B|°[CFK]?|h|hrs?|min|sec|ft|in"
    r"|lbs?|oz|mi|mph|hp|cc|t|ha|bar|psi|ppm|ppb|rpm|kcal|dB|deg ?[CF]?|yrs?|years?|days?|units?"
    r"|pcs)[23²³]?(?:/[a-zA-Z]{1,3}[23²³]?)?"
)
FLAG = r"[*#†‡]{1,3}|[(\[][a-zA-Z][)\]]"  # a footnote's mark beside a number
CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_GAP = r"[-/., ]"
CALENDAR_DAY = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d)"
    rf"|(?:{_DAY}{_GAP}*{_MONTH}|{_MONTH}{_GAP}+{_DAY}{_GAP}){_GAP}*(?:\d{{4}}|\d\d)"
    rf"|\d{{4}}{_GAP}{_MONTH}(?:{_GAP}\d\d?)?|{_MONTH}{_GAP}+\d{{4}}|\d{{4}}[-/]\d\d|\d\d?/\d{{4}}"
    rf"|\d{{4}}{_GAP}?q[1-4]|q[1-4]{_GAP}\d{{4}}"
)
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"

_GROUPED = r"[1-9]\d{0,2}(?:,\d\d)*(?:[.,'’ \xa0\u202f]\d{3})+(?:[.,]\d*)?"
_NUMBER = (
    rf"[-+−–(<>]?{SIGN}? ?[-+−]?(?:{_GROUPED}|\d+[.,]?\d*|[.,]\d+)(?:[eEdD][-+]?\d+)?"
    rf"\s?(?:{SIGN}|{UNIT}|{FLAG})?[-)]?|[-+]?[iI]nf|[-+]?[\d.,]+ [a-z]"
)
_CLOCK_END = r" ?(?:[ap]m)? ?(?:Z|UTC|GMT|[-+]\d\d:?\d\d)?"
_MOMENT = rf"(?i:{WEEKDAY}(?:{CALENDAR_DAY})(?:[T, ]+{CLOCK}{_CLOCK_END})?)"
TIME = r"(?i:(-?)(\d+):([0-5]\d)(?::([0-5]\d))?([.,]\d+)? ?([ap]m)?)"
VALUE = rf"^(?:{_NUMBER}|{_MOMENT}|{TIME})$"
_DATE, _VALUE = re.compile(f"{_MOMENT}|{TIME}"), re.compile(VALUE)
_NO_VALUE = re.compile(NO_VALUE)
_MAX_VALUE_LENGTH = 60


def is_blank(cell: str) -> bool:
    return _NO_VALUE.match(cell) is not None


def is_date(cell: str) -> bool:
    return len(cell) < _MAX_VALUE_LENGTH and _DATE.fullmatch(cell) is not None


@lru_cache(maxsize=4096)
def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or a date, as opposed to a name or a word."""
    return len(cell) < _MAX_VALUE_LENGTH and _VALUE.match(cell) is not None


def is_sign(unit: str) -> bool:
    """A currency or a percent sign, which people leave off some cells, as off a zero."""
    return re.fullmatch(SIGN, unit) is not None
