"""The target's values as a family sees them: an amount, a share of successes, or a rate."""

import numpy as np
import polars as pl

from lsq_gui.analysis.pipeline.columns import MISSING_LEVEL, Columns
from lsq_gui.analysis.pipeline.guessing import NO, YES
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Floats
from lsq_gui.messages import InputError, listed

_MAX_LEVELS = 20
_FIRST_LOOK = 50  # rows, which rule out most columns


def outcomes(columns: Columns, name: str) -> list[str]:
    """The levels of a target, without one for its gaps."""
    levels = columns.levels(name)[0]
    has_gaps = columns.series(name).has_nulls() or (
        columns.kinds[name] != "text" and columns.gaps([name])
    )
    return [level for level in levels if not (has_gaps and level == MISSING_LEVEL)]


def is_yes_or_no(columns: Columns, name: str) -> bool:
    """Whether a column of text says just that."""
    levels = {level.lower() for level in outcomes(columns, name)}
    return len(levels) == 2 and bool(levels & YES and levels & NO)


def usual_family(columns: Columns, spec: Spec) -> str:
    name, data = str(spec.data.target), spec.data
    if data.exposure:
        return "poisson"
    if columns.kinds[name] == "text" or data.trials or data.event is not None:
        return "binomial"
    if data.transform != "none" or data.sd or columns.kinds[name] != "number":
        return "normal"
    y = columns.number(name)
    is_yes_or_no = not any(
        (own * (own - 1) != 0)[~np.isnan(own)].any() for own in (y[:_FIRST_LOOK], y)
    )
    return "binomial" if is_yes_or_no and (y == 0).any() and (y == 1).any() else "normal"


def event_of(columns: Columns, spec: Spec) -> str | None:
    """The level whose probability is modelled, if the target is taken by its levels."""
    name, asked = str(spec.data.target), spec.data.event
    if spec.family.sizes != "trials" or spec.sizes:
        return None
    if columns.kinds[name] != "text" and asked is None:
        y = columns.number(name)
        if len(np.unique(y[~np.isnan(y)])) != 2 or (np.nanmin(y) >= 0 and np.nanmax(y) <= 1):
            return None
    levels = outcomes(columns, name)
    if asked is None:
        return next(
            (level for level in levels if level.lower() in YES), levels[-1] if levels else None
        )
    if asked not in levels:
        raise InputError(f"{name} has no level “{asked}”. It has {listed(levels)}.")
    return asked


def observed(columns: Columns, spec: Spec) -> Floats:
    """For every row, in the target's own units; NaN where it has none."""
    name = str(spec.data.target)
    if (event := event_of(columns, spec)) is None:
        return (
            columns.number(name)
            if columns.kinds[name] != "text"
            else np.full(columns.count, np.nan)
        )
    levels, codes = columns.levels(name)
    values = (codes == levels.index(event)).astype(np.float64)
    values[codes >= len(outcomes(columns, name))] = np.nan
    return np.asarray(values)


def sizes_of(columns: Columns, spec: Spec) -> Floats | None:
    """The trials or exposures, if the family has them and so do these rows."""
    return (
        columns.number(spec.sizes)
        if spec.sizes and columns.kinds.get(spec.sizes) == "number"
        else None
    )


def may_be_target(series: pl.Series) -> bool:
    """Numbers, and text with a few levels."""
    return series.dtype.is_numeric() or (
        not series.dtype.is_temporal() and 1 < series.head(5000).n_unique() <= _MAX_LEVELS
    )
