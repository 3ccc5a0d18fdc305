"""The nodes that an expression is made of, and ways to walk them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from lsq_gui.messages import InputError

# A condition is 1 or 0, and a date counts microseconds since 1970. Both are floats, like a
# number, with NaN for a missing value. NULL has the kind "any", as has all that is not yet checked.
ValueKind = Literal["number", "condition", "date", "text", "interval", "any"]

MAX_NODES = 50_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Node:
    kind: ValueKind = "any"
    arguments: tuple[Node, ...] = ()
    size: int = field(init=False)  # counts a node again wherever it is used again

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", 1 + sum(node.size for node in self.arguments))
        if self.size > MAX_NODES:
            raise InputError("The expression is too involved. Split it into several columns.")


@dataclass(frozen=True, eq=False, repr=False)
class Constant(Node):
    value: float | str | None


@dataclass(frozen=True, eq=False, repr=False)
class Column(Node):
    name: str
    span: tuple[int, int]  # where the text has it


@dataclass(frozen=True, eq=False, repr=False)
class Apply(Node):
    """An operator or a function of one row's values, by its name in `OPERATIONS`."""

    name: str


@dataclass(frozen=True, eq=False, repr=False)
class Aggregate(Node):
    """A function of many rows. Its arguments are its own, then the groups, then the order."""

    name: str
    groups: int = 0
    descending: tuple[bool, ...] = ()  # for each argument that gives the order
    preceding: int | None = None  # the earlier rows that a running aggregate takes; None for all
    by_order: bool = False  # whether a row's value depends on the rows before or after it

    @property
    def own_count(self) -> int:
        return len(self.arguments) - self.groups - len(self.descending)


@dataclass(frozen=True, eq=False, repr=False)
class Lookup(Node):
    """An aggregate as it was learned for each group. Its arguments give a row's group."""

    table: pl.DataFrame  # a column for each argument, then the values


def fold[T](root: Node, combine: Callable[[Node, list[T]], T]) -> T:
    """Combine each node with its arguments' results, without recursion: a long sum is deep."""
    results: list[T] = []
    pending = [(root, False)]
    while pending:
        node, is_ready = pending.pop()
        if is_ready:
            first = len(results) - len(node.arguments)
            results[first:] = [combine(node, results[first:])]
        else:
            pending += [(node, True), *((child, False) for child in reversed(node.arguments))]
    return results[0]


def nodes_in(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.arguments)


def columns_in(root: Node) -> list[str]:
    return list(dict.fromkeys(node.name for node in nodes_in(root) if isinstance(node, Column)))


def learns_from_rows(root: Node) -> bool:
    return any(isinstance(node, Aggregate) and not node.by_order for node in nodes_in(root))


def depends_on_order(root: Node) -> bool:
    return any(isinstance(node, Aggregate) and node.by_order for node in nodes_in(root))
