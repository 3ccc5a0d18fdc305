"""Computed columns and row filters: typed text in, a column of values out.

`syntax` parses the text into the nodes of `tree`. `learning` checks their types against a table
and replaces each aggregate by its value, which gives a tree that `evaluation` can replay on any
rows. `operations` and `aggregates` list all that an expression can do.
"""

from lsq_gui.data.expressions.evaluation import column_of
from lsq_gui.data.expressions.learning import learn, learn_condition
from lsq_gui.data.expressions.syntax import in_quotes, parse, with_names
from lsq_gui.data.expressions.tree import Node, columns_in, depends_on_order, learns_from_rows

__all__ = [
    "Node",
    "column_of",
    "columns_in",
    "depends_on_order",
    "in_quotes",
    "learn",
    "learn_condition",
    "learns_from_rows",
    "parse",
    "with_names",
]
