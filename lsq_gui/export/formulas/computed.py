"""Computed columns as formulas of the table's own columns, with dates counted in days."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
import polars as pl

from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.spec.typed_formulas import FORMULAS, chosen, multiplied
from lsq_gui.core.bases.formulas import (
    Feature,
    Formula,
    Level,
    Named,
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
    return chosen(*(part.equals(level) if part.equals else part.formula for part in parts))


def _applied(name: str, node: Node, parts: list[_Written]) -> Formula:
    if not any(argument.kind == "text" for argument in node.arguments):
        # Whether 0.3 holds 0.1 three times depends on how a program rounds.
        is_fragile = name in ("%", "MOD", "//", "DIV") and not _is_whole(parts[1].formula)
        if name not in FORMULAS or is_fragile:
            raise _NoFormulaError
        return FORMULAS[name](*(part.formula for part in parts))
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
        tests.append(reduce(multiplied, each))
        values.append(value)
    return Ratio(sum_of(zip(values, tests, strict=True)), sum_of((1, test) for test in tests))
