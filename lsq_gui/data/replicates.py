"""Replicates that stand side by side, and their stacking into one column."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import polars as pl

from lsq_gui.data.arrays import Floats
from lsq_gui.data.formats.frames import columns_by_name, frame_of
from lsq_gui.data.limits import check_shape
from lsq_gui.data.table import Table
from lsq_gui.messages import InputError, Message, listed
from lsq_gui.names import made_unique

REPLICATE = "Replicate"
_WORD = r"rep(?:l|licate|eat)?|trial|run|read(?:ing)?|meas(?:urement)?|well"
_NUMBERING = re.compile(
    rf"(?i)[\s_.#-]*(?:\b|(?<=_))(?:{_WORD}|r(?=\d))?[\s_.#-]*(?:\(?(?:\d\d?|[a-h]\b)\)?)?$|\d\d?$"
)
_NAMED = re.compile(rf"(?i)(?<![a-z])(?:{_WORD})(?![a-z])")
_MAX_REPLICATES, _SAMPLED = 12, 2000


@lru_cache(maxsize=1024)
def _stem(name: str) -> str:
    """The name without what numbers it, and without a unit after that."""
    return _NUMBERING.sub("", re.sub(r"\s*[(\[][^\d()\[\]][^()\[\]]*[)\]]$", "", name))


def _last_columns(frame: pl.DataFrame) -> dict[str, pl.Series]:
    columns = map(frame.to_series, range(frame.width)[-4 * _MAX_REPLICATES :])
    return {column.name: column for column in columns}


def _sampled(column: pl.Series) -> Floats:
    step = len(column) // _SAMPLED + 1
    if column.has_nulls():  # which NumPy would get as a whole copy
        return column.alias("").gather_every(step).to_numpy().astype(float)
    return column.to_numpy()[::step].astype(float, copy=False)


def replicates_in(frame: pl.DataFrame) -> tuple[str, ...]:
    """The last run of numbered columns that differ much less within a row than between rows."""
    runs, stem, columns = [list[str]()], "", _last_columns(frame)
    for name, column in columns.items():
        is_number = column.dtype.is_numeric()
        if not (is_number and (_stem(name) == stem or re.fullmatch(r"Column \d+", name))):
            runs.append([])
        if is_number:
            stem = stem if runs[-1] else _stem(name)
            runs[-1].append(name)
    for run in (own for own in reversed(runs) if 2 <= len(own) <= _MAX_REPLICATES + 1):
        values = np.array([_sampled(columns[name]) for name in run])
        for first in (0, 1):  # the first may be the feature
            if 2 <= len(run) - first <= _MAX_REPLICATES and _agree(run[first:], values[first:]):
                return tuple(run[first:])
    return ()


def _agree(names: list[str], values: Floats) -> bool:
    """`values` has a row for each of these columns."""
    is_named = all(map(_NAMED.search, names))
    # Two columns that are not named as replicates may be before and after.
    share = 0.7 if is_named else 0.1 if len(names) > 2 else 0.005
    with np.errstate(all="ignore"):
        if not math.isfinite(values.sum()):
            values = values[:, np.isfinite(values).all(axis=0)]
        if (rows := values.shape[1]) < 3:
            return False
        values = values - values.sum() / values.size
        whole, sums = np.vdot(values, values), values.sum(axis=0)
        within = (whole - sums.dot(sums) / len(names)) / (values.size - rows)
        return bool(within < share * whole / values.size and (values != values[0]).any())


def summaries_of(frame: pl.DataFrame, names: Sequence[str]) -> list[str]:
    """The columns that hold the replicates' mean, sum, deviation or error, as a sheet often has."""
    some = {n: _sampled(own) for n, own in _last_columns(frame).items() if own.dtype.is_numeric()}
    if not all(name in some for name in names):
        return []
    own = np.array([some[name] for name in names]).T
    is_whole = np.isfinite(own).all(axis=1)
    mean, spread = own[is_whole].mean(axis=1), own[is_whole].std(axis=1, ddof=1)
    found = []
    for name, values in [*some.items()][[*some].index(names[-1]) + 1 :]:
        if is_whole.sum() > 2:
            with np.errstate(all="ignore"):
                likeness = np.corrcoef([values[is_whole], mean, spread, spread / mean])[0, 1:]
            found += [name] if (likeness > [0.99999, 0.95, 0.95]).any() else []
    return found


def stacked(table: Table, names: Sequence[str]) -> Table:
    """A row for each replicate of each row, which keeps its number."""
    columns, copies = columns_by_name(table.frame), len(names)
    if wrong := [n for n in names if n not in columns or not columns[n].dtype.is_numeric()]:
        raise InputError(f"Only columns of numbers can be stacked, unlike {listed(wrong)}.")
    if copies < 2:
        raise InputError("Give two or more columns to stack.")
    height = table.frame.height
    check_shape(height * copies, table.frame.width)
    dropped = summaries_of(table.frame, names)
    rows, places = np.divmod(np.arange(height * copies), copies)
    kept = {n: cells.gather(rows) for n, cells in columns.items() if n not in (*names, *dropped)}
    stem = _stem(names[0])
    is_bare = not stem or re.fullmatch(rf"(?i){_WORD}|r|Column", stem)
    replicate, value = made_unique([REPLICATE, "Value" if is_bare else stem], kept)
    kept[replicate] = pl.Series(list(names)).gather(places)
    values = pl.concat([columns[name].cast(pl.Float64) for name in names])
    kept[value] = values.gather(places * height + rows)
    text = f"Stacked {listed(names)} into {value}"
    text += f", and left out their summaries {listed(dropped)}." if dropped else "."
    messages = [
        replace(m, rows=tuple(row * copies + k for row in m.rows for k in range(copies)))
        for m in table.messages
    ]
    units = {name: unit for name, unit in table.units.items() if name in kept}
    return replace(
        table,
        frame=frame_of(kept),
        file_rows=table.row_numbers()[rows],
        messages=(*messages, Message("stacked", text)),
        units=units | ({value: table.units[names[0]]} if names[0] in table.units else {}),
    )
