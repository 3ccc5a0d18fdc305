"""The functions of many rows: summaries such as AVG, and those of the rows' order such as LAG."""

from collections.abc import Callable

import numpy as np
import polars as pl

from lsq_gui.data.expressions.operations import Values, as_series, as_values
from lsq_gui.data.expressions.tree import Aggregate

# Each function is given its first argument as a column, and any further ones as numbers.
SUMMARIES: dict[str, Callable[..., pl.Expr]] = {
    "AVG": lambda x: x.mean(),
    "SUM": lambda x: x.sum(),
    "MIN": lambda x: x.min(),
    "MAX": lambda x: x.max(),
    "MEDIAN": lambda x: x.median(),
    "STDDEV": lambda x: x.std(),
    "VARIANCE": lambda x: x.var(),
    "QUANTILE_CONT": lambda x, share: x.quantile(share, "linear"),
    "QUANTILE_DISC": lambda x, share: x.quantile(share, "equiprobable"),
    "FIRST": lambda x: x.drop_nulls().first(),
    "LAST": lambda x: x.drop_nulls().last(),
    "COUNT": lambda x: x.count(),
    "COUNT DISTINCT": lambda x: x.drop_nulls().n_unique(),
}
SYNONYMS = {
    **dict.fromkeys(["MEAN", "AVERAGE"], "AVG"),
    **dict.fromkeys(["STDEV", "STDDEV_SAMP", "STDEV_SAMP"], "STDDEV"),
    **dict.fromkeys(["VAR", "VAR_SAMP"], "VARIANCE"),
    **{f"ARC{name}": f"A{name}" for name in ("SIN", "COS", "TAN")},
    "FIRST_VALUE": "FIRST",
}
_PLACE = pl.int_range(pl.len())
# Each is given the rows of one group in order. For a rank, x numbers the distinct places.
OF_ORDER: dict[str, Callable[..., pl.Expr]] = {
    "LAG": lambda x, rows=1, first=None: x.shift(int(rows), fill_value=first),
    "LEAD": lambda x, rows=1, last=None: x.shift(-int(rows), fill_value=last),
    "ROW_NUMBER": lambda _: _PLACE + 1,
    "RANK": lambda x: x.rank("min"),
    "DENSE_RANK": lambda x: x.rank("dense"),
    "NTILE": lambda _, parts: _PLACE * int(parts) // pl.len() + 1,
}
RANKS = ("ROW_NUMBER", "RANK", "DENSE_RANK", "NTILE")
RUNNING: dict[str, Callable[[pl.Expr, int], pl.Expr]] = {
    "AVG": lambda x, rows: x.rolling_mean(rows, min_samples=1),
    "SUM": lambda x, rows: x.rolling_sum(rows, min_samples=1),
    "MIN": lambda x, rows: x.rolling_min(rows, min_samples=1),
    "MAX": lambda x, rows: x.rolling_max(rows, min_samples=1),
    "COUNT": lambda x, rows: x.is_not_null().cast(pl.Float64).rolling_sum(rows, min_samples=1),
    "FIRST": lambda x, _: x.first(),
}


def rows_of(arguments: list[Values], count: int) -> pl.DataFrame:
    """A column for each argument, named by its place."""
    columns = [as_series(values).alias(str(k)) for k, values in enumerate(arguments)]
    return pl.DataFrame([c.new_from_index(0, count) if len(c) == 1 else c for c in columns])


def _operands(node: Aggregate, rows: pl.DataFrame) -> tuple[pl.Expr, list[float], list[str]]:
    """The values, the further numbers, and the columns of the groups."""
    x = pl.col("0")
    if rows.dtypes[0].is_float():
        x = pl.when(x.is_finite()).then(x)
    numbers = [rows[0, k] for k in range(1, node.own_count)]
    return x, numbers, rows.columns[node.own_count :][: node.groups]


def summarise(node: Aggregate, rows: pl.DataFrame, chosen: np.ndarray) -> pl.DataFrame:
    """A row for each group among the chosen rows, with the summary in the last column."""
    x, numbers, groups = _operands(node, rows)
    summary, rows = SUMMARIES[node.name](x, *numbers).alias("value"), rows.filter(chosen)
    if not groups:
        return rows.select(summary)
    return rows.group_by(groups, maintain_order=True).agg(summary)


def along_order(node: Aggregate, rows: pl.DataFrame) -> Values:
    """A value for each row, from the rows before or after it in its group."""
    x, numbers, groups = _operands(node, rows)
    order = rows.columns[node.own_count + node.groups :]
    rows = rows.with_row_index("row")
    if order:
        rows = rows.sort(order, descending=node.descending, nulls_last=True, maintain_order=True)
    if node.name in RANKS:
        x = pl.struct(order or "row").rle_id()
    if node.name in OF_ORDER:
        value = OF_ORDER[node.name](x, *numbers)
    else:
        value = RUNNING[node.name](x, rows.height if node.preceding is None else node.preceding + 1)
    found = rows.select("row", value=value.over(groups) if groups else value)
    return as_values(found.sort("row").get_column("value"))
