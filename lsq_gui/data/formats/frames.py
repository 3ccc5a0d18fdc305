"""Frames and arrays from other programs, brought to the few types that a table has."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from lsq_gui.data.notes import ReadingNotes, column_names
from lsq_gui.data.table import DURATION, Table
from lsq_gui.messages import InputError, listed
from lsq_gui.names import made_unique

# The gap between neighbouring values, as a share of their size, in floats of under 64 bits.
SHORT_FLOATS: dict[object, float] = {pl.Float32: 2.0**-23, pl.Float16: 2.0**-10}
COLUMN_TYPES = frozenset({pl.Float64, pl.Int64, pl.String, pl.Date, pl.Enum, *SHORT_FLOATS})


def is_normal(table: Table) -> bool:
    """Looks at the types, the names and the first few texts, never at all the rows."""
    frame, kinds = table.frame, set(table.types)
    is_final = COLUMN_TYPES.issuperset(kinds) and "" not in frame
    return is_final and not (pl.String in kinds and any(map(is_written_out, frame)))


def is_written_out(column: pl.Series) -> bool:
    """Whether a text column looks like numbers or ISO dates, and not like a few codes."""
    if column.dtype != pl.String:
        return False
    start = column.alias("").head(200).drop_nulls().str.strip_chars()
    is_amount = start.cast(pl.Float64, strict=False).is_not_null()
    has_amounts = (
        start.filter(is_amount).n_unique() > 10 or start.str.contains(r"^-?\d*\.\d+$").any()
    )
    matches = is_amount if has_amounts else start.str.contains(r"^\d{4}-\d\d-\d\d")
    return 2 * int(matches.sum()) > len(start)


def as_written(column: pl.Series) -> pl.Series:
    """A short float as the decimal that it stands for: 0.2, where widening gives 0.200000003."""
    if column.dtype not in SHORT_FLOATS:
        return column
    distinct = column.alias("").unique().drop_nulls()
    decimals = pl.Series(distinct.to_numpy().astype(str)).cast(pl.Float64)
    return column.alias("").replace_strict(distinct, decimals, return_dtype=pl.Float64)


def columns_by_name(frame: pl.DataFrame) -> dict[str, pl.Series]:
    """The series lose their names, since Polars takes one such as * or ^a$ for a pattern."""
    return {column.name: column.alias("") for column in frame}


def frame_of(columns: Mapping[str, pl.Series]) -> pl.DataFrame:
    return pl.DataFrame([column.alias(name) for name, column in columns.items()])


def beside(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    """Both frames' columns. Those of the second give way where names clash."""
    taken = set(first.columns)
    names = made_unique([f"{n} (data)" if n in taken else n for n in second.columns], taken)
    return first.hstack(list(map(pl.Series.alias, second, names, strict=True)))


def normal_columns(data: Any, notes: ReadingNotes) -> dict[str, pl.Series]:
    """The columns of a Polars frame, a pandas frame or a dict of arrays."""
    if isinstance(data, pl.DataFrame):
        pairs = list(columns_by_name(data).items())
    elif isinstance(data, Mapping) or (hasattr(data, "columns") and hasattr(data, "iloc")):
        pairs = [(str(name), _series(str(name), values)) for name, values in data.items()]
    else:
        raise InputError(
            f"This {type(data).__name__} cannot be used as a table. "
            "Pass a file's path, a Polars or pandas frame, or a dict of arrays."
        )
    for name, column in pairs:
        if len(column) != len(pairs[0][1]):
            raise InputError(
                f"{pairs[0][0]} has {len(pairs[0][1]):,} values and {name} has {len(column):,}. "
                "Give every column one value for each row."
            )
    names = [name for name, _ in pairs]
    if "" in names or len(set(names)) < len(names):
        names = column_names(names, notes)
    notes.units |= {
        n: DURATION
        for n, (_, c) in zip(names, pairs, strict=True)
        if c.dtype in (pl.Duration, pl.Time)
    }
    normal = {name: normalised(column) for name, (_, column) in zip(names, pairs, strict=True)}
    if nested := [name for name, column in normal.items() if column is None]:
        notes.warn(
            "unusable-columns",
            f"Left out {listed(nested)}: the cells are not single numbers, dates or texts.",
        )
    return {name: column for name, column in normal.items() if column is not None}


def normalised(column: pl.Series) -> pl.Series | None:
    """None for lists, records and raw bytes, which no table type can hold."""
    dtype = column.dtype
    if type(dtype) in COLUMN_TYPES:
        return column
    if dtype.is_integer():
        small = column.cast(pl.Int64, strict=False)
        return small if small.null_count() == column.null_count() else column.cast(pl.Float64)
    if dtype.is_numeric() or dtype == pl.Null:
        return column.cast(pl.Float64)
    if isinstance(dtype, pl.Datetime):
        return column.dt.replace_time_zone(None) if dtype.time_zone else column
    if dtype in (pl.Duration, pl.Time):
        return column.cast(pl.Duration("ns") if dtype == pl.Time else dtype).dt.total_seconds(
            fractional=True
        )
    if dtype in (pl.Boolean, pl.Categorical):
        return column.cast(pl.String)
    return None


def _series(name: str, values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values.alias("")
    if hasattr(values, "iloc") and values.ndim == 1:
        return _from_pandas(values)
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    if isinstance(values, list | tuple | range):
        return _from_objects(list(values))
    array = np.asarray(values)
    if array.ndim != 1:
        raise InputError(f"{name} is not a single column. Give it one value for each row.")
    return _from_array(array)


def _from_array(array: np.ndarray) -> pl.Series:
    if array.dtype.kind in "mM" and np.datetime_data(array.dtype)[0] not in ("ms", "us", "ns"):
        whole_days = array.dtype.kind == "M" and np.datetime_data(array.dtype)[0] in "YMWD"
        array = array.astype(f"{array.dtype.kind}8[{'D' if whole_days else 'us'}]")
    if array.dtype.kind == "f":
        native = np.dtype(f"f{min(array.itemsize, 8)}")
        return pl.Series(array.astype(native, copy=False), nan_to_null=True)
    if array.dtype.kind in "iubmM":
        return pl.Series(array.astype(array.dtype.newbyteorder("="), copy=False))
    return _from_objects((array.astype(str) if array.dtype.kind == "S" else array).tolist())


def _from_pandas(values: Any) -> pl.Series:
    if values.dtype.name == "category":
        levels = list(dict.fromkeys(texts := [str(level) for level in values.cat.categories]))
        codes = pl.Series(values.cat.codes.to_numpy()).cast(pl.UInt32, strict=False)
        return pl.Series(texts, dtype=pl.Enum(levels)).gather(codes)
    if getattr(values.dtype, "tz", None) is not None:
        values = values.dt.tz_localize(None)
    if values.dtype.name.startswith("period"):
        values = values.dt.to_timestamp()
    if isinstance(values.dtype, np.dtype) and values.dtype.kind != "O":
        return _from_array(values.to_numpy())
    if values.dtype.kind == "f":  # a type that allows NA, of whatever precision
        return _from_array(values.to_numpy(values.dtype.numpy_dtype, na_value=np.nan))
    return _from_objects(values.astype(object).where(values.notna(), None).tolist())


def _from_objects(values: list[Any]) -> pl.Series:
    values = [
        value.item() if isinstance(value, np.number | np.bool_) else value for value in values
    ]
    values = [None if isinstance(value, float) and value != value else value for value in values]
    kinds = set(map(type, values)) - {type(None)}
    try:
        column = pl.Series(values, dtype=pl.Float64 if kinds == {int, float} else None)
        if column.dtype != pl.Object:
            return column
    except TypeError, ValueError, OverflowError, pl.exceptions.PolarsError:
        pass  # mixed kinds, which only text can hold
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)
