"""The operators and functions of one row's values: what each takes, gives and computes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, get_args

import numpy as np
import polars as pl

from lsq_gui.data.arrays import Floats, Mask
from lsq_gui.data.expressions.tree import ValueKind

Values = Floats | pl.Series  # text is a Series; a constant has one element

MICROSECONDS_A_DAY = 86_400e6
_KINDS: dict[str, ValueKind] = {kind[0]: kind for kind in get_args(ValueKind)}  # by initial


@dataclass(frozen=True)
class Operation:
    takes: tuple[ValueKind, ...]
    gives: ValueKind
    compute: Callable[..., Any]
    repeats: bool  # whether the last argument may be given any number of times
    sees_missing: bool  # if not, a missing argument makes the result missing


OPERATIONS: dict[str, list[Operation]] = {}


def _define(
    names: str, signatures: str, compute: Callable[..., Any], sees_missing: bool = False
) -> None:
    """A signature such as `dd>n` takes two dates and gives a number; `n*` is any count of them."""
    for signature in signatures.split():
        takes, gives = signature.split(">")
        kinds = tuple(_KINDS[letter] for letter in takes.rstrip("*"))
        operation = Operation(kinds, _KINDS[gives], compute, takes.endswith("*"), sees_missing)
        for name in names.split():
            OPERATIONS.setdefault(name, []).append(operation)


def is_missing(values: Values) -> Mask:
    return values.is_null().to_numpy() if isinstance(values, pl.Series) else np.isnan(values)


def as_series(values: Values) -> pl.Series:
    return values if isinstance(values, pl.Series) else pl.Series(values, nan_to_null=True)


def as_values(series: pl.Series) -> Values:
    if series.dtype == pl.String:
        return series.alias("")
    if series.dtype.is_temporal():
        series = series.alias("").dt.epoch("us")
    return series.cast(pl.Float64).to_numpy()


def _by_polars(build: Callable[..., pl.Expr]) -> Callable[..., Values]:
    def compute(*arguments: Values) -> Values:
        columns = map(as_series, arguments)
        literals = (pl.lit(c[0], c.dtype) if len(c) == 1 else pl.lit(c) for c in columns)
        return as_values(pl.select(build(*literals)).to_series())

    return compute


def _whole(number: pl.Expr) -> pl.Expr:
    return number.cast(pl.Int64, strict=False)


def _moment(date: pl.Expr) -> pl.Expr:
    return _whole(date).cast(pl.Datetime("us"))


# Numbers

_define("+", "nn>n", np.add)
_define("-", "nn>n", np.subtract)
_define("-", "n>n", np.negative)
_define("*", "nn>n", np.multiply)
_define("/", "nn>n", np.divide)
_define("^ POW POWER", "nn>n", np.power)
_define("% MOD", "nn>n", np.fmod)
_define("// DIV", "nn>n", lambda a, b: np.trunc(a / b))
_define("LOG", "nn>n", lambda x, base: np.log(x) / np.log(base))
_define("ROUND", "nn>n", lambda x, digits: np.rint(x * 10**digits) / 10**digits)
_define("TRUNC TRUNCATE", "nn>n", lambda x, digits: np.trunc(x * 10**digits) / 10**digits)
_define("NUMBER", "n>n c>n", lambda x: x)
_define("ATAN2", "nn>n", np.arctan2)
_define("PI", ">n", lambda: np.array([np.pi]))
_define("GREATEST", "n*>n d*>d", lambda *values: reduce(np.maximum, values))
_define("LEAST", "n*>n d*>d", lambda *values: reduce(np.minimum, values))
_OF_ONE_NUMBER: dict[str, Callable[[Floats], Floats]] = {
    "ABS": np.abs,
    "SIGN": np.sign,
    "SQRT": np.sqrt,
    "CBRT": np.cbrt,
    "EXP": np.exp,
    "LN": np.log,
    "LOG10": np.log10,
    "LOG2": np.log2,
    "LOG1P": np.log1p,
    "FLOOR": np.floor,
    "CEIL CEILING": np.ceil,
    "ROUND": np.rint,
    "TRUNC TRUNCATE": np.trunc,
    "SIN": np.sin,
    "COS": np.cos,
    "TAN": np.tan,
    "COT": lambda x: 1 / np.tan(x),
    "ASIN": np.arcsin,
    "ACOS": np.arccos,
    "ATAN": np.arctan,
    "TANH": np.tanh,
    "DEGREES": np.degrees,
    "RADIANS": np.radians,
    "SIND": lambda x: np.sin(np.radians(x)),
    "COSD": lambda x: np.cos(np.radians(x)),
    "TAND": lambda x: np.tan(np.radians(x)),
    "ASIND": lambda x: np.degrees(np.arcsin(x)),
    "ACOSD": lambda x: np.degrees(np.arccos(x)),
    "ATAND": lambda x: np.degrees(np.arctan(x)),
}
for _names, _function in _OF_ONE_NUMBER.items():
    _define(_names, "n>n", _function)

# Conditions and choices

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": lambda a, b: a == b,
    "<>": lambda a, b: a != b,
    "<": lambda a, b: a < b,
    "<=": lambda a, b: a <= b,
    ">": lambda a, b: a > b,
    ">=": lambda a, b: a >= b,
}
for _sign, _compare in _COMPARISONS.items():
    _define(_sign, "tt>c", _by_polars(_compare))
    _define(_sign, "nn>c dd>c cc>c", _compare)


def _first_true(*arguments: Any) -> Values:
    """CASE, from conditions and values in turn. ELSE takes rows where all are known to be false."""
    *branches, otherwise = arguments
    conditions, values = branches[::2], [*branches[1::2], otherwise]
    all_false = reduce(np.logical_and, [condition == 0 for condition in conditions])
    taken = [*(condition == 1 for condition in conditions), all_false]
    if not isinstance(otherwise, pl.Series):
        return np.asarray(np.select(taken, values, np.nan), np.float64)
    chosen: Any = np.select(taken, [np.array([k]) for k in range(len(values))], -1)
    pick = _by_polars(
        lambda place, *texts: pl.coalesce(pl.when(place == k).then(t) for k, t in enumerate(texts))
    )
    return pick(chosen, *values)


_define("NOT", "c>c", lambda a: 1 - a)
_define("AND", "cc>c", lambda a, b: np.where((a == 0) | (b == 0), 0, a * b), sees_missing=True)
_define("OR", "cc>c", lambda a, b: np.where((a == 1) | (b == 1), 1, a + b), sees_missing=True)
_define("XOR", "cc>c", np.not_equal)
_define("ISNULL", "t>c n>c d>c", is_missing, sees_missing=True)
_define("COALESCE IFNULL", "c*>c n*>n d*>d t*>t", _by_polars(pl.coalesce), sees_missing=True)
_define(
    "NULLIF",
    "nn>n dd>d tt>t",
    _by_polars(lambda a, b: pl.when(a.ne_missing(b)).then(a)),
    sees_missing=True,
)
_CHOSEN_KINDS: tuple[ValueKind, ...] = ("condition", "number", "date", "text")


def overloads(name: str, count: int) -> list[Operation]:
    """The operations of this name that take `count` arguments, the preferred first."""
    if name == "CASE":
        return [
            Operation((*("condition", kind) * (count // 2), kind), kind, _first_true, False, True)
            for kind in _CHOSEN_KINDS
        ]
    return [
        Operation(o.takes * count, o.gives, o.compute, False, o.sees_missing) if o.repeats else o
        for o in OPERATIONS[name]
        if len(o.takes) == count or (o.repeats and count)
    ]


# Dates

_define("-", "dd>n", lambda a, b: (a - b) / MICROSECONDS_A_DAY)
_define("+", "di>d", _by_polars(lambda date, by: _moment(date).dt.offset_by(by)))
_define("-", "di>d", _by_polars(lambda date, by: _moment(date).dt.offset_by("-" + by)))
_define("DATE", "d>d", lambda date: date - date % MICROSECONDS_A_DAY)
_define("TIMESTAMP", "d>d", lambda date: date)
_define("STRFTIME", "dt>t", lambda date, form: _formatted(date, form[0]))
_define("NUMBER", "d>n", lambda date: date / MICROSECONDS_A_DAY)
_define("EPOCH", "d>n", lambda date: date / 1e6)
_PARTS_OF_DATES: dict[str, Callable[[Any], pl.Expr]] = {
    "YEAR": lambda date: date.year(),
    "ISOYEAR": lambda date: date.iso_year(),
    "DECADE": lambda date: date.year() // 10,
    "QUARTER": lambda date: date.quarter(),
    "MONTH": lambda date: date.month(),
    "WEEK ISOWEEK": lambda date: date.week(),
    "DAY DAYOFMONTH": lambda date: date.day(),
    "DOY DAYOFYEAR": lambda date: date.ordinal_day(),
    "DOW DAYOFWEEK WEEKDAY": lambda date: date.weekday() % 7,
    "ISODOW": lambda date: date.weekday(),
    "HOUR": lambda date: date.hour(),
    "MINUTE": lambda date: date.minute(),
    "SECOND": lambda date: date.second(),
}
for _names, _part in _PARTS_OF_DATES.items():
    _define(_names, "d>n", _by_polars(lambda date, part=_part: part(_moment(date).dt)))


def _formatted(dates: Floats, form: str) -> Values:
    return _by_polars(lambda date: _moment(date).dt.strftime(form))(dates)


# Text


def _like(text: pl.Series, pattern: pl.Series, flags: str) -> Values:
    signs = {"%": ".*", "_": "."}
    regular = re.sub(".", lambda c: signs.get(c[0]) or pl.escape_regex(c[0]), pattern[0] or "")
    return as_values(text.str.contains(f"(?{flags})^{regular}$"))


_OF_TEXT: dict[tuple[str, str], Callable[..., pl.Expr]] = {
    ("LOWER", "t>t"): lambda text: text.str.to_lowercase(),
    ("UPPER", "t>t"): lambda text: text.str.to_uppercase(),
    ("INITCAP", "t>t"): lambda text: text.str.to_titlecase(),
    ("TRIM", "t>t tt>t"): lambda text, signs=None: text.str.strip_chars(signs),
    ("LTRIM", "t>t tt>t"): lambda text, signs=None: text.str.strip_chars_start(signs),
    ("RTRIM", "t>t tt>t"): lambda text, signs=None: text.str.strip_chars_end(signs),
    ("REVERSE", "t>t"): lambda text: text.str.reverse(),
    ("LENGTH CHAR_LENGTH", "t>n"): lambda text: text.str.len_chars(),
    ("LEFT", "tn>t"): lambda text, count: text.str.head(_whole(count)),
    ("RIGHT", "tn>t"): lambda text, count: text.str.tail(_whole(count)),
    ("SUBSTR SUBSTRING", "tn>t"): lambda text, start: text.str.slice(_whole(start) - 1),
    ("SUBSTR SUBSTRING", "tnn>t"): lambda t, at, count: t.str.slice(_whole(at) - 1, _whole(count)),
    ("SPLIT_PART", "ttn>t"): lambda text, mark, k: (
        text.str.split(mark).list.get(_whole(k - (k > 0)), null_on_oob=True).fill_null("")
    ),
    ("REPLACE", "ttt>t"): lambda text, old, new: text.str.replace_all(old, new, literal=True),
    ("STRPOS", "tt>n"): lambda text, part: (text.str.find(part, literal=True) + 1).fill_null(0),
    ("STARTS_WITH", "tt>c"): lambda text, start: text.str.starts_with(start),
    ("ENDS_WITH", "tt>c"): lambda text, end: text.str.ends_with(end),
    ("REGEXP REGEXP_LIKE", "tt>c"): lambda text, pattern: text.str.contains(pattern),
    ("CONCAT", "t*>t"): pl.concat_str,
    ("TEXT", "t>t"): lambda text: text,
    ("TEXT", "c>t"): lambda condition: (condition == 1).cast(pl.String),
    ("TEXT", "n>t"): lambda number: number.cast(pl.String).str.strip_suffix(".0"),
    ("TEXT", "d>t"): lambda date: _moment(date).dt.strftime("%F %T").str.strip_suffix(" 00:00:00"),
    ("NUMBER", "t>n"): lambda text: (
        text.str.strip_chars().replace({"true": "1", "false": "0"}).cast(pl.Float64, strict=False)
    ),
    ("DATE", "t>d"): lambda text: text.str.to_date("%F", strict=False),
    ("TRUTH", "c>c"): lambda condition: condition,
    ("TRUTH", "n>c"): lambda number: number != 0,
    ("TRUTH", "t>c"): lambda text: pl.when(text.is_in(["true", "false"])).then(text == "true"),
}
for (_names, _signature), _build in _OF_TEXT.items():
    _define(_names, _signature, _by_polars(_build))
_define("LIKE", "tt>c", lambda text, pattern: _like(text, pattern, "s"))
_define("ILIKE", "tt>c", lambda text, pattern: _like(text, pattern, "si"))
