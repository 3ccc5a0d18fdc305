"""Adds computed columns to a table, and replays them on new rows.

An aggregate such as AVG(x) is learned without the test rows, the rows that the filter drops and
the excluded rows. The columns that decide which those are must come first, and so are learned
from the rows that are known by then.
"""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from lsq_gui.analysis.pipeline.columns import Columns
from lsq_gui.analysis.pipeline.guessing import NO, YES
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Bools
from lsq_gui.data import Table, expressions
from lsq_gui.data.expressions import Node, column_of, columns_in, parse
from lsq_gui.data.expressions.tree import Aggregate, Column, fold
from lsq_gui.data.formats.frames import columns_by_name
from lsq_gui.data.notes import quoted
from lsq_gui.messages import InputError, listed
from lsq_gui.options import Pairs


def _learns(spec: Spec) -> bool:
    return any(expressions.learns_from_rows(parse(text)) for _, text in spec.data.computed)


def computing_settings(spec: Spec) -> Hashable:
    """The settings that the computed columns depend on."""
    if not _learns(spec):
        return spec.data.computed
    data = spec.data
    return data.computed, data.row_filter, data.test_column, data.test_value, data.excluded


def columns_of(table: Table, spec: Spec) -> Columns:
    if not spec.data.computed:
        return Columns(table)
    cells = columns_by_name(table.frame)
    done: dict[str, tuple[Node, pl.Series]] = {}
    rows = np.ones(table.frame.height, bool)

    def add(wanted: Iterable[str | None]) -> Columns:
        for name, text in _needed(spec.data.computed, wanted):
            if name not in done:
                try:
                    tree = expressions.learn(text, cells, rows)
                    cells[name] = column_of(tree, cells, len(rows))
                except InputError as error:
                    raise InputError(f"{error} This is in the computed column {name}.") from None
                done[name] = tree, cells[name]
        return Columns(table, {name: done[name] for name, _ in spec.data.computed if name in done})

    _check_names(spec.data.computed, cells)
    if _learns(spec):
        rows &= ~test_rows(add([spec.data.test_column]), spec)[0]
        if spec.data.row_filter.strip():
            rows &= filtered_in(add(columns_in(parse(spec.data.row_filter))), spec, rows)
        rows[[position for position in spec.data.excluded if position < len(rows)]] = False
    return add(dict(spec.data.computed))


def _check_names(computed: Pairs, own: Collection[str]) -> None:
    taken = set(own)
    for name, text in computed:
        if not name.strip():
            raise InputError(f"Give the column computed as {quoted(text)} a name.")
        if name in taken:
            raise InputError(f"There is already a column called {name}. Choose another name.")
        taken.add(name)


def _needed(computed: Pairs, names: Iterable[str | None]) -> list[tuple[str, str]]:
    """The definitions of these columns and of the earlier ones that they use, in order."""
    wanted, needed = set(names), []
    for name, text in reversed(computed):
        if name in wanted:
            needed.append((name, text))
            wanted.update(columns_in(parse(text)))
    return needed[::-1]


def replayed(fitted: Columns, table: Table) -> Columns:
    """A new table with each computed column that its own columns are enough for.

    Where they are not, or where the rows' order matters, the table may bring the column itself.
    """
    cells = columns_by_name(table.frame)
    done: dict[str, tuple[Node, pl.Series]] = {}
    for name, tree in fitted.expressions.items():
        sources = columns_in(tree)
        is_given = name in cells and not all(s in cells and cells[s].count() for s in sources)
        if cells.keys() >= {*sources} and not (is_given or expressions.depends_on_order(tree)):
            cells[name] = column_of(tree, cells, table.frame.height)
            done[name] = tree, cells[name]
    own = pl.DataFrame([column for column in table.frame if column.name not in done])
    return Columns(replace(table, frame=own), done)


def filtered_in(columns: Columns, spec: Spec, known: Bools) -> Bools:
    """The rows for which the filter is known to hold. Its aggregates are of the `known` rows."""
    tree = expressions.learn_condition(spec.data.row_filter, columns.cells, known)
    return (column_of(tree, columns.cells, columns.count) == "true").fill_null(False).to_numpy()


def test_rows(columns: Columns, spec: Spec) -> tuple[Bools, str | None]:
    """The rows that are set aside for testing, and the value that marks them."""
    if spec.data.test_column is None:
        return np.zeros(columns.count, bool), None
    columns.require([spec.data.test_column])
    levels, codes = columns.levels(spec.data.test_column)
    value = spec.data.test_value or likely_test_value(columns, spec.data.test_column)
    if value not in levels:
        raise InputError(f"{spec.data.test_column} is never “{value}”. It is {listed(levels)}.")
    return codes == levels.index(value), value


def likely_test_value(columns: Columns, name: str) -> str:
    levels, codes = columns.levels(name)
    for words in ({"test", "testing"}, NO if "train" in name.lower() else YES):
        for level in levels:
            if level.lower() in words:
                return level
    return levels[int(np.bincount(codes).argmin())] if levels else "test"


def rests_on(spec: Spec, target: str, through_groups: bool = False) -> set[str]:
    """The computed columns that hold some of a row's own target. An earlier row's is no leak.

    With `through_groups`, only those that take it from an aggregate over a group or a window.
    """
    tainted, pooled = {target}, set[str]()

    def leak(node: Node, parts: list[int]) -> int:
        """0 for none, 1 within the row, 2 through other rows."""
        if isinstance(node, Column):
            return (node.name in tainted) + (node.name in pooled)
        worst = max(parts, default=0)
        if isinstance(node, Aggregate) and worst:
            return 2 * (node.name != "LAG" and bool(node.groups or node.by_order))
        return worst

    for name, text in spec.data.computed:
        if name != target and (found := fold(parse(text), leak)):
            tainted.add(name)
            pooled |= {name} if found == 2 else set()
    return pooled if through_groups else tainted - {target}
