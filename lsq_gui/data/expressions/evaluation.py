"""Computes a learned expression for the rows of a table, in floating point."""

from collections.abc import Mapping
from functools import partial, reduce

import numpy as np
import polars as pl

from lsq_gui.data.cells.dates import without_midnight
from lsq_gui.data.expressions.aggregates import along_order, rows_of
from lsq_gui.data.expressions.operations import Values, as_series, as_values, is_missing, overloads
from lsq_gui.data.expressions.tree import Aggregate, Apply, Column, Constant, Lookup, Node, fold
from lsq_gui.data.formats.frames import as_written
from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint

Cells = Mapping[str, pl.Series]


def column_of(tree: Node, cells: Cells, count: int) -> pl.Series:
    """The expression's value in each of `count` rows, as one of a table's column types."""
    series = as_series(evaluate(tree, cells, count))
    series = series.new_from_index(0, count) if len(series) == 1 else series
    if tree.kind == "date":
        return without_midnight(series.cast(pl.Int64, strict=False).cast(pl.Datetime("us")))
    return (series == 1).cast(pl.String) if tree.kind == "condition" else series


def evaluate(tree: Node, cells: Cells, count: int) -> Values:
    try:
        with np.errstate(all="ignore"):
            values: Values = fold(tree, partial(_value, cells, count))
            return values
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OverflowError) as error:
        cause = (str(error).strip() or "a value is out of range").splitlines()[0]
        raise InputError(f"The expression cannot be computed: {cause.rstrip('.:')}.") from error


def _value(cells: Cells, count: int, node: Node, arguments: list[Values]) -> Values:
    checkpoint()
    is_text = node.kind in ("text", "interval")
    match node:
        case Constant(value):
            return as_values(pl.Series([value], dtype=pl.String if is_text else pl.Float64))
        case Column(name):
            return as_values(cells[name].cast(pl.String) if is_text else as_written(cells[name]))
        case Lookup(table):
            groups = rows_of(arguments, count)
            groups.columns = table.columns[:-1]
            found = groups.join(
                table, groups.columns, "left", nulls_equal=True, maintain_order="left"
            )
            return as_values(found.to_series(-1))
        case Aggregate():
            return along_order(node, rows_of(arguments, count))
    assert isinstance(node, Apply)
    kinds = tuple(argument.kind for argument in node.arguments)
    operation = next(o for o in overloads(node.name, len(kinds)) if o.takes == kinds)
    result = operation.compute(*arguments)
    gaps = [] if operation.sees_missing else list(map(is_missing, arguments))
    missing = reduce(np.logical_or, gaps, np.zeros(1, bool))
    if isinstance(result, pl.Series):
        return result.set(pl.Series(np.broadcast_to(missing, len(result))), None)
    # What has no finite value, such as LN(-4) or 1/0, is missing.
    return np.where(missing | ~np.isfinite(result), np.nan, result)
