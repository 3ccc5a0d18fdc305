"""Formulas as trees, which the exports write out in each notation."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

Formula: TypeAlias = "float | Feature | Level | Sum | Product | Ratio | Power | Call | Named"
Terms = list[tuple[float, "Formula | None"]]

MOST_CANCELLATION = 1e4  # a simpler form is taken if it loses no more than four digits


@dataclass(frozen=True)
class Feature:
    name: str


@dataclass(frozen=True)
class Level:
    """1 where the feature has this level, and 0 elsewhere."""

    name: str
    level: str


@dataclass(frozen=True)
class Sum:
    terms: tuple[tuple[float, "Formula | None"], ...]  # (weight, term); None for a constant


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
    exponent: int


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


class Symbols(Protocol):
    """What a block must know of the features to write its columns as formulas."""

    def value(self, feature: str) -> Formula:
        """A numeric feature as the bases see it."""

    def levels(self, feature: str) -> list[Level]: ...

    def reach(self, feature: str, origin: float = 0.0) -> float:
        """How far the training values lie from `origin` at most."""


def call(function: str, *arguments: Formula) -> Call:
    return Call(function, arguments)


def weighted(terms: Iterable[tuple[float, "Formula | None"]]) -> Formula:
    kept = tuple((float(weight), term) for weight, term in terms if weight)
    if len(kept) == 1 and kept[0][0] == 1 and kept[0][1] is not None:
        return kept[0][1]
    return Sum(kept) if kept else 0.0


def shifted(x: Formula, origin: float, unit: float = 1.0) -> Formula:
    moved = weighted([(1, x), (-origin, None)])
    return moved if unit == 1 else Ratio(moved, float(unit))


def power(base: Formula, exponent: int) -> Formula:
    return base if exponent == 1 else Power(base, exponent)


def _parts(formula: Formula) -> Sequence[Formula]:
    match formula:
        case Sum(terms):
            return [term for _, term in terms if term is not None]
        case Product(parts) | Call(_, parts):
            return parts
        case Ratio(above, below):
            return above, below
        case Power(inner) | Named(_, inner):
            return [inner]
    return ()


def features_in(formula: Formula) -> Iterator[str]:
    if isinstance(formula, Feature | Level):
        yield formula.name
    for part in _parts(formula):
        yield from features_in(part)
