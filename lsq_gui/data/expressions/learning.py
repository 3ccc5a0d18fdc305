"""Checks an expression against a table, and learns its aggregates from some of the rows."""

import difflib
import re
from dataclasses import replace
from inspect import signature

import numpy as np
import polars as pl

from lsq_gui.data.expressions import aggregates
from lsq_gui.data.expressions.evaluation import Cells, evaluate
from lsq_gui.data.expressions.operations import overloads
from lsq_gui.data.expressions.syntax import QUOTING, date_constant, parse
from lsq_gui.data.expressions.tree import (
    Aggregate,
    Apply,
    Column,
    Constant,
    Lookup,
    Node,
    ValueKind,
    fold,
)
from lsq_gui.data.notes import quoted
from lsq_gui.data.table import kind_of
from lsq_gui.messages import InputError, listed

_IN_WORDS = {
    "number": "a number",
    "condition": "a condition",
    "date": "a date",
    "text": "text",
    "interval": "an interval",
    "any": "NULL",
}
_DATES = (
    "Write a date as '1990-01-01', take its year with YEAR(day), "
    "or move it with day + INTERVAL '7 days'."
)
_KEEP_KIND = ("MIN", "MAX", "FIRST", "LAST", "LAG", "LEAD")


def learn(expression: str, cells: Cells, chosen: np.ndarray) -> Node:
    """The typed tree, with each aggregate replaced by its value over the `chosen` rows."""
    learner = _Learner(expression, cells, chosen)
    tree = fold(parse(expression), learner.typed)
    if tree.kind == "interval":
        raise InputError(f"{quoted(expression)} is only an interval. Add it to a date.")
    return replace(tree, kind="number") if tree.kind == "any" else tree


def learn_condition(expression: str, cells: Cells, chosen: np.ndarray) -> Node:
    tree = _Learner(expression, cells, chosen).converted(
        learn(expression, cells, chosen), "condition"
    )
    if tree is None:
        raise InputError(
            f"{quoted(expression)} is not a condition. Compare it with something, as in x > 0."
        )
    return tree


class _Learner:
    def __init__(self, expression: str, cells: Cells, chosen: np.ndarray) -> None:
        self._expression, self._cells, self._chosen = expression, cells, chosen

    def typed(self, node: Node, arguments: list[Node]) -> Node:
        match node:
            case Column(name):
                return replace(node, kind=kind_of(self._column(name).dtype))
            case Apply(name):
                return self._applied(name, arguments)
            case Aggregate():
                return self._aggregated(node, arguments)
        return node

    def _column(self, name: str) -> pl.Series:
        if name not in self._cells:
            by_case = {column.lower(): column for column in self._cells}
            close = difflib.get_close_matches(name.lower(), list(by_case), n=1)
            hint = f'Did you mean "{by_case[close[0]]}"? ' if close else ""
            raise InputError(f"There is no column {quoted(name)}. {hint}{QUOTING}")
        return self._cells[name]

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{quoted(self._expression)} cannot be computed: {cause}")

    def _applied(self, name: str, arguments: list[Node]) -> Node:
        if name == "CONCAT":
            arguments = [self._applied("TEXT", [argument]) for argument in arguments]
        if not (candidates := overloads(name, len(arguments))):
            counts = [k for k in range(4) if overloads(name, k)]
            raise self._refusal(f"{name} takes {' or '.join(map(str, counts))} in its brackets.")
        kinds = tuple(argument.kind for argument in arguments)
        if name in ("=", "<>") and kinds == ("text", "text"):
            self._check_spelling(*arguments)
        for operation in sorted(candidates, key=lambda o: o.takes != kinds):
            fitted = list(
                filter(None, map(self.converted, arguments, operation.takes, strict=False))
            )
            if len(fitted) == len(arguments):
                return Apply(name, kind=operation.gives, arguments=tuple(fitted))
        given = listed([_IN_WORDS[kind] for kind in kinds])
        raise self._refusal(f"{name} cannot take {given}. {_DATES if 'date' in kinds else QUOTING}")

    def _check_spelling(self, column: Node, wanted: Node) -> None:
        if isinstance(column, Column) and isinstance(wanted, Constant):
            levels = self._cells[column.name].drop_nulls().unique().cast(pl.String)
            alike = levels.filter(levels.str.to_lowercase() == str(wanted.value).lower())
            if len(alike) and wanted.value not in alike:
                raise self._refusal(f"{column.name} spells it '{alike.sort()[0]}'.")

    def converted(self, node: Node, kind: ValueKind) -> Node | None:
        """The node as a value of this kind, if it can mean only one."""
        if node.kind == kind:
            return node
        if node.kind == "any":
            return replace(node, kind=kind)
        if kind == "date" and isinstance(node, Constant) and isinstance(node.value, str):
            return _as_date(node.value)
        if node.kind == "text" and kind in ("condition", "number") and self._is_logical(node):
            return self.converted(Apply("TRUTH", kind="condition", arguments=(node,)), kind)
        if node.kind == "condition" and kind == "number":
            return Apply("NUMBER", kind=kind, arguments=(node,))
        return None

    def _is_logical(self, node: Node) -> bool:
        """A table holds true and false as text."""
        texts = evaluate(node, self._cells, len(self._chosen))
        assert isinstance(texts, pl.Series)
        return texts.is_in(["true", "false"]).all()

    def _aggregated(self, node: Aggregate, arguments: list[Node]) -> Node:
        first, *numbers = arguments[: node.own_count]
        self._check_numbers(node, numbers)
        kind: ValueKind = first.kind
        if node.name.startswith("COUNT"):
            kind = "number"
        elif not (node.name in _KEEP_KIND or (kind == "date" and node.name in ("AVG", "MEDIAN"))):
            if (number := self.converted(first, kind := "number")) is None:
                raise self._refusal(f"{node.name} cannot take {_IN_WORDS[first.kind]}.")
            arguments[0] = number
        node = replace(node, kind=kind, arguments=tuple(arguments))
        if node.by_order:
            return node
        count = len(self._chosen)
        rows = aggregates.rows_of([evaluate(a, self._cells, count) for a in arguments], count)
        table = aggregates.summarise(node, rows, self._chosen)
        if node.groups:
            return Lookup(table, kind=kind, arguments=node.arguments[node.own_count :])
        return Constant(table.item(), kind=kind)

    def _check_numbers(self, node: Aggregate, numbers: list[Node]) -> None:
        """Those after the first argument, such as a quantile's share or the rows to lag by."""
        values = [n.value for n in numbers if isinstance(n, Constant) and n.kind == "number"]
        most = 1 if node.name.startswith("QUANTILE") else 1e9
        try:
            signature((aggregates.SUMMARIES | aggregates.OF_ORDER)[node.name]).bind(None, *numbers)
        except TypeError:
            raise self._refusal(f"{node.name} has too many or too few arguments.") from None
        if sum(isinstance(v, float) and 0 <= v <= most for v in values) < len(numbers):
            raise self._refusal(f"{node.name} takes a plain number from 0 to {most:,.0f} there.")


def _as_date(text: str) -> Constant | None:
    try:
        return date_constant(text) if re.match(r"\d{4}-\d", text) else None
    except ValueError:
        return None
