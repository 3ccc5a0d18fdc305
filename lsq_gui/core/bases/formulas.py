"""Formulas as trees, which the exports write out in each notation."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

MAX_CANCELLATION = 1e4  # a simpler form is taken if it loses no more than four digits


@dataclass(frozen=True)
class Feature:
    name: str


@dataclass(frozen=True)
class Variable:
    """A name or a cell that is written just as it stands."""

    text: str


@dataclass(frozen=True)
class Level:
    """1 where the feature has this level, and 0 elsewhere."""

    name: str
    level: str


@dataclass(frozen=True)
class Sum:
    terms: tuple[tuple[float, Formula | None], ...]  # (coefficient, term); None for a constant


@dataclass(frozen=True)
class Product:
    factors: tuple[Formula, ...]


@dataclass(frozen=True)
class Ratio:
    above: Formula
    below: Formula


@dataclass(frozen=True)
class Power:
    base: Formula
    exponent: Formula


@dataclass(frozen=True)
class Call:
    """One of the functions that every notation lists in its `functions`."""

    function: str
    arguments: tuple[Formula, ...] = ()


@dataclass(frozen=True)
class Named:
    """A part that recurs, and so is given a letter where the notation allows."""

    letter: str
    meaning: Formula
    name: str = ""  # the user's own, for a computed column


type Formula = float | Feature | Variable | Level | Sum | Product | Ratio | Power | Call | Named
Terms = list[tuple[float, Formula | None]]


class Symbols(Protocol):
    """What a block must know of the features to write its columns as formulas."""

    def value(self, feature: str) -> Formula:
        """A numeric feature as the bases see it."""

    def levels(self, feature: str) -> list[Formula]:
        """For each level, what is 1 where the feature has it and 0 elsewhere."""

    def is_missing(self, feature: str) -> Formula:
        """1 where a numeric feature has no value, and 0 elsewhere."""

    def extent(self, feature: str, origin: float = 0.0) -> float:
        """How far the training values lie from `origin` at most."""


def call(function: str, *arguments: Formula) -> Call:
    return Call(function, arguments)


def sum_of(terms: Iterable[tuple[float, Formula | None]]) -> Formula:
    kept = tuple((float(coefficient), term) for coefficient, term in terms if coefficient)
    if len(kept) == 1 and kept[0][0] == 1 and kept[0][1] is not None:
        return kept[0][1]
    return Sum(kept) if kept else 0.0


def shifted(x: Formula, origin: float, unit: float = 1.0) -> Formula:
    moved = sum_of([(1, x), (-origin, None)])
    return moved if unit == 1 else Ratio(moved, float(unit))


def power(base: Formula, exponent: int) -> Formula:
    return base if exponent == 1 else Power(base, exponent)


def _parts(formula: Formula) -> Sequence[Formula]:
    match formula:
        case Sum(terms):
            return [term for _, term in terms if term is not None]
        case Product(parts) | Call(_, parts):
            return parts
        case Ratio(first, second) | Power(first, second):
            return first, second
        case Named(_, inner):
            return [inner]
    return ()


def parts_of(formula: Formula) -> Iterator[Formula]:
    """The formula itself, and all that it is made of."""
    yield formula
    for part in _parts(formula):
        yield from parts_of(part)


def features_in(formula: Formula) -> Iterator[str]:
    return (part.name for part in parts_of(formula) if isinstance(part, Feature | Level))
