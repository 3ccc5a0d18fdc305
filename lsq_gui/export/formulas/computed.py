"""Computed columns as formulas of the table's own columns, with dates counted in days."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
import polars as pl

from lsq_gui.analysis.pipeline import Fit
from lsq_gui.core.bases.formulas import (
    Feature,
    Formula,
    Level,
    Named,
    Power,
    Product,
    Ratio,
    Sum,
    call,
    sum_of,
)
from lsq_gui.data.expressions.evaluation import evaluate
from lsq_gui.data.expressions.operations import MICROSECONDS_A_DAY
from lsq_gui.data.expressions.tree import Apply, Column, Constant, Lookup, Node, columns_in, fold

_MAX_DEPTH, _MAX_SIZE, _MAX_GROUPS = 40, 3000, 40  # Excel nests 64 deep, and Python 200


class _NoFormulaError(Exception):
    """The column does something that not every notation can, so it stays an input."""


@dataclass(frozen=True)
class _Written:
    """Text has no formula, but for any given text there is one that says whether it is that."""

    formula: Formula = math.nan
    equals: Callable[[str], Formula] | None = None
    constant: str | None = None
    depth: int = 0
    size: int = 1


def _added(left: Formula, right: Formula, sign: float) -> Formula:
    def term(coefficient: float, part: Formula) -> tuple[float, Formula | None]:
        return (coefficient * part, None) if isinstance(part, float) else (coefficient, part)

    return Sum((*(left.terms if isinstance(left, Sum) else [term(1, left)]), term(sign, right)))


def _multiplied(left: Formula, right: Formula) -> Formula:
    return Product((*(left.factors if isinstance(left, Product) else [left]), right))


def _rounded(function: Callable[[Formula], Formula], x: Formula, digits: Formula = 0.0) -> Formula:
    scale = 10.0**digits if isinstance(digits, float) else Power(10.0, digits)
    return Ratio(function(Product((x, scale))), scale) if digits else function(x)


def _truncated(x: Formula) -> Formula:
    return Product((call("sign", x), call("floor", call("abs", x))))


def _chosen(*parts: Formula) -> Formula:
    return parts[0] if len(parts) == 1 else call("if", parts[0], parts[1], _chosen(*parts[2:]))


_FORMULAS: dict[str, Callable[..., Formula]] = {
    **{
        name: partial(call, name.lower())
        for name in (
            *("ABS", "SIGN", "SQRT", "EXP", "LN", "LOG10", "LOG2", "FLOOR"),
            *("SIN", "COS", "TAN", "ASIN", "ACOS", "ATAN", "TANH", "YEAR", "MONTH", "DAY"),
            *("=", "<>", "<", "<=", ">", ">=", "AND", "OR", "NOT"),
        )
    },
    "+": partial(_added, sign=1),
    "-": lambda a, b=None: sum_of([(-1, a)]) if b is None else _added(a, b, -1),
    "*": _multiplied,
    "/": Ratio,
    **dict.fromkeys(["^", "POW", "POWER"], Power),
    **dict.fromkeys(
        ["%", "MOD"], lambda a, b: _added(a, Product((b, _truncated(Ratio(a, b)))), -1)
    ),
    **dict.fromkeys(["//", "DIV"], lambda a, b: _truncated(Ratio(a, b))),
    **dict.fromkeys(
        ["CEIL", "CEILING"], lambda x: sum_of([(-1, call("floor", sum_of([(-1, x)])))])
    ),
    "ROUND": partial(_rounded, partial(call, "round")),
    **dict.fromkeys(["TRUNC", "TRUNCATE"], partial(_rounded, _truncated)),
    "LOG": lambda x, base: Ratio(call("ln", x), call("ln", base)),
    "LOG1P": lambda x: call("ln", _added(1.0, x, 1)),
    "CBRT": lambda x: Product((call("sign", x), Power(call("abs", x), Ratio(1.0, 3.0)))),
    "RADIANS": lambda x: Ratio(Product((x, call("pi"))), 180.0),
    "DEGREES": lambda x: Ratio(Product((x, 180.0)), call("pi")),
    "GREATEST": lambda *parts: reduce(partial(call, "max"), parts),
    "LEAST": lambda *parts: reduce(partial(call, "min"), parts),
    "NUMBER": lambda x: x,
    "CASE": _chosen,
}
_REPEATING = {"%", "MOD", "//", "DIV", "ROUND", "TRUNC", "TRUNCATE", "CBRT"}  # write a part twice


class ComputedFormulas:
    """For each computed column that can be written out. Any other stands under its own name."""

    def __init__(self, fit: Fit) -> None:
        dataset = fit.dataset
        self._columns, self._known = dataset.columns, dict[str, _Written]()
        rows = np.concatenate([dataset.training.positions, dataset.test.positions])
        for name, tree in self._columns.expressions.items():
            sources = columns_in(tree)
            # The notations do not agree on what a missing value does, so none may be in play.
            used = (self._columns.series(column).gather(rows) for column in (name, *sources))
            is_exact = name not in self._columns.precisions  # short floats compare as written
            if not (sources and is_exact) or name in fit.design.fills or any(map(_has_gaps, used)):
                continue
            try:
                found = fold(tree, self._write)
            except _NoFormulaError:
                continue
            named = found.formula if found.equals else Named("c", found.formula, name)
            is_text = tree.kind == "condition"
            equals = partial(_is_truth, named) if is_text else found.equals
            self._known[name] = _Written(named, equals, None, found.depth, found.size)

    def value(self, name: str) -> Formula:
        """Of any column of numbers or dates."""
        if name in self._known:
            return self._known[name].formula
        is_date = self._columns.kinds[name] == "date"
        return call("days", Feature(name)) if is_date else Feature(name)

    def level(self, name: str, level: str) -> Formula:
        """Of any column that is taken as a category."""
        if name not in self._known or self._columns.kinds[name] == "date":
            return Level(name, level)
        written = self._known[name]
        return written.equals(level) if written.equals else call("=", written.formula, float(level))

    def _write(self, node: Node, parts: list[_Written]) -> _Written:
        if isinstance(node, Column):
            if node.name in self._known:
                return self._known[node.name]
            if node.kind != "text":
                return _Written(self.value(node.name))
            return _Written(equals=partial(self._has_level, node.name))
        if isinstance(node, Constant) or (isinstance(node, Apply) and not columns_in(node)):
            return _constant(node)
        formulas = [part.formula for part in parts]
        name = node.name if isinstance(node, Apply) else ""
        extends = name in "+-*" and isinstance(formulas[0], Product if name == "*" else Sum)
        depth = max(parts[0].depth + (not extends), *(1 + part.depth for part in parts[1:]), 0)
        depth += len(parts) // 2 * (name in ("CASE", "GREATEST", "LEAST")) * 2
        size = (1 + sum(part.size for part in parts)) * (3 if name in _REPEATING else 1)
        if depth > _MAX_DEPTH or size > _MAX_SIZE:
            raise _NoFormulaError
        if isinstance(node, Lookup):
            return _Written(_looked_up(node, parts), depth=depth, size=size * node.table.height)
        if name == "CASE" and node.kind == "text":
            return _Written(equals=partial(_case_equals, parts), depth=depth, size=size)
        return _Written(_applied(name, node, parts), depth=depth, size=size)

    def _has_level(self, name: str, level: str) -> Formula:
        return Level(name, level) if level in self._columns.levels(name)[0] else 0.0


def _has_gaps(column: pl.Series) -> bool:
    return column.has_nulls() or (column.dtype.is_float() and not column.is_finite().all())


def _is_whole(formula: Formula) -> bool:
    return isinstance(formula, float) and formula.is_integer()


def _is_truth(condition: Formula, level: str) -> Formula:
    return {"true": condition, "false": call("not", condition)}.get(level, 0.0)


def _constant(node: Node) -> _Written:
    if node.kind == "interval" or (isinstance(node, Constant) and node.value is None):
        raise _NoFormulaError
    value = evaluate(node, {}, 1)[0]
    if node.kind == "text":
        return _Written(equals=lambda level: float(level == value), constant=value)
    if not math.isfinite(value):
        raise _NoFormulaError
    return _Written(float(value) / (MICROSECONDS_A_DAY if node.kind == "date" else 1))


def _case_equals(parts: list[_Written], level: str) -> Formula:
    """For a CASE that gives text. Its values have `equals`, and its conditions do not."""
    return _chosen(*(part.equals(level) if part.equals else part.formula for part in parts))


def _applied(name: str, node: Node, parts: list[_Written]) -> Formula:
    if not any(argument.kind == "text" for argument in node.arguments):
        # Whether 0.3 holds 0.1 three times depends on how a program rounds.
        is_fragile = name in ("%", "MOD", "//", "DIV") and not _is_whole(parts[1].formula)
        if name not in _FORMULAS or is_fragile:
            raise _NoFormulaError
        return _FORMULAS[name](*(part.formula for part in parts))
    text, *others = sorted(parts, key=lambda part: part.constant is not None)
    level = "true" if name == "TRUTH" else others[0].constant if name in ("=", "<>") else None
    if level is None or text.equals is None:
        raise _NoFormulaError
    return call("not", text.equals(level)) if name == "<>" else text.equals(level)


def _looked_up(node: Lookup, parts: list[_Written]) -> Formula:
    """Each group's value. Dividing by the tests' sum leaves an unknown group with none."""
    if node.table.height > _MAX_GROUPS or node.kind != "number":
        raise _NoFormulaError
    tests, values = list[Formula](), list[float]()
    for *keys, value in node.table.drop_nulls().iter_rows():
        if any(argument.kind == "date" for argument in node.arguments):
            raise _NoFormulaError
        each = (
            part.equals(key)
            if isinstance(key, str) and part.equals
            else call("=", part.formula, key)
            for part, key in zip(parts, keys, strict=True)
        )
        tests.append(reduce(_multiplied, each))
        values.append(value)
    return Ratio(sum_of(zip(values, tests, strict=True)), sum_of((1, test) for test in tests))
