"""How an option is declared. Its keyword, flag, conversion, check and control follow from that."""

import math
import operator
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from lsq_gui.messages import InputError, listed

Pairs = tuple[tuple[str, str], ...]
Numbers = tuple[tuple[str, float], ...]
Ranges = tuple[tuple[str, float | None, float | None], ...]
ALL = "all"


@dataclass(frozen=True)
class OptionKind:
    """A type of value: how a keyword's is converted, and how a flag takes it."""

    expected: str  # continues "must be …"
    convert: Callable[[Any], Any]
    takes: str | None  # what --help calls the flag's value; None if it has none
    from_words: Callable[[list[str]], Any] | None = None  # if the flag takes several
    # The same value, for columns that now go by other names.
    renamed: Callable[[Any, Mapping[str, str]], Any] = lambda value, _: value


@dataclass(frozen=True)
class Option:
    keyword: str
    default: Any
    kind: OptionKind
    help: str = ""  # one sentence; without it, only the window and projects can set the option
    choices: Collection[str] = ()
    check: tuple[Callable[[Any], object], str] | None = None  # a test, and what to say if it fails
    applies: Callable[[Any], object] | None = None  # whether it has any effect, given the `Spec`
    implies: tuple[str, str] | None = None  # the keyword that giving this one switches, and to what
    flag: str = ""  # if it is not the keyword with hyphens

    def converted(self, value: Any) -> Any:
        try:
            return self.kind.convert(value)
        except TypeError, ValueError:
            is_plain = isinstance(value, str | int | float)
            shown = f"“{value}”" if is_plain else f"this {type(value).__name__}"
            name = "λ" if self.keyword == "lam" else self.keyword
            raise InputError(f"{name} must be {self.kind.expected}, not {shown}.") from None

    def verify(self, value: Any) -> None:
        if self.choices and value is not None and value not in tuple(self.choices):
            allowed = listed([*self.choices], 12).replace(" and ", " or ")
            raise InputError(f"{self.keyword} must be {allowed}, not “{value}”.")
        if self.check and value is not None and not self.check[0](value):
            raise InputError(self.check[1].format(value))


def option(default: Any, kind: OptionKind, help: str = "", keyword: str = "", **rest: Any) -> Any:
    """A dataclass field that is an option. Its keyword is the field's name, unless one is given."""
    return field(default=default, metadata={"option": Option(keyword, default, kind, help, **rest)})


def _text(value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise TypeError
    return str(value).lower() if isinstance(value, bool) else str(value)


def _flag(value: Any) -> bool:
    return bool((False, True).index(value))


def _whole(value: Any) -> int:
    return int(value) if isinstance(value, str) else operator.index(value)


def _count(value: Any) -> int:
    if (count := _whole(value)) < 0:
        raise ValueError
    return count


def _names(value: str | Iterable[object]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(dict.fromkeys(map(str, value)))


def _names_or_all(value: Any) -> tuple[str, ...] | str:
    if isinstance(value, bool):
        return ALL if value else ()
    return ALL if isinstance(value, str) and value == ALL else _names(value)


def _pairs(value: Mapping[str, object] | Iterable[tuple[str, object]]) -> Pairs:
    pairs = value.items() if isinstance(value, Mapping) else value
    return tuple((str(key), str(item)) for key, item in pairs)


def _crossings(value: Iterable[Iterable[object]]) -> tuple[tuple[str, ...], ...]:
    found = tuple(
        tuple(map(str, own)) for own in (value.items() if isinstance(value, Mapping) else value)
    )
    if not all(2 <= len(own) <= 3 for own in found):
        raise ValueError
    return found


def _numbers(value: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> Numbers:
    found = tuple((str(name), float(own)) for name, own in dict(value).items())
    if not all(math.isfinite(own) for _, own in found):
        raise ValueError
    return found


def _ranges(value: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> Ranges:
    """Each is a pair or "low:high", and an end may be left out."""

    def end(given: Any) -> float | None:
        if given is None or given == "" or math.isinf(float(given)):
            return None
        return _numbers({"": given})[0][1]

    pairs = {
        name: own.split(":") if isinstance(own, str) else own for name, own in dict(value).items()
    }
    return tuple((str(name), end(low), end(high)) for name, (low, high) in pairs.items())


def _or_all(parse: Callable[[list[str]], Any]) -> Callable[[list[str]], Any]:
    return lambda words: ALL if words == [ALL] else parse(words)


def _split_at(mark: str) -> Callable[[list[str]], Pairs]:
    return lambda words: tuple((a.strip(), b.strip()) for a, b in (w.split(mark, 1) for w in words))


def _moved(value: Any, names: Mapping[str, str]) -> Any:
    if isinstance(value, tuple):
        return tuple(_moved(item, names) for item in value)
    return names.get(value, value)


def _moved_keys(pairs: Pairs, names: Mapping[str, str]) -> Pairs:
    return tuple((names.get(name, name), value) for name, value in pairs)


NAME = OptionKind("a name", _text, "NAME")
EXPRESSION = OptionKind("an expression", _text, "EXPRESSION")
NUMBER = OptionKind("a number", float, "VALUE")
SHARE = OptionKind("a number", float, "SHARE")
WHOLE = OptionKind("a whole number", _whole, "N")
LIMIT = OptionKind("a whole number from 0 up", _count, "N")
SWITCH = OptionKind("true or false", _flag, None)
ROWS = OptionKind("rows", lambda rows: tuple(map(_whole, rows)), "ROW")
COLUMN = OptionKind("a name", _text, "COLUMN", renamed=_moved)
COLUMNS = OptionKind("column names", _names, "COLUMN", list, _moved)
FEATURES_OR_ALL = OptionKind(
    "features, or “all”",
    _names_or_all,
    "FEATURE",
    _or_all(list),
    lambda value, names: value if value == ALL else _moved(value, names),
)
FEATURE_PAIRS = OptionKind("pairs of features", _pairs, "A:B", _split_at(":"), _moved)
CROSSINGS = OptionKind(
    "pairs or triples of features, or “all”",
    _crossings,
    "A:B",
    _or_all(lambda words: _crossings(map(str.strip, word.split(":")) for word in words)),
    _moved,
)
BY_FEATURE = OptionKind("a dict", _pairs, "FEATURE=VALUE", _split_at("="), _moved_keys)
DEFINITIONS = OptionKind("a dict", _pairs, "NAME=EXPRESSION", _split_at("="))
NAMES = OptionKind("names", _names, "NAME", list)
BY_PARAMETER = OptionKind("a dict of numbers", _numbers, "NAME=VALUE", _split_at("="))
RANGES = OptionKind("a dict of pairs (low, high)", _ranges, "NAME=LOW:HIGH", _split_at("="))
