"""Any two columns against each other. It needs no fit."""

import math
from dataclasses import replace

import numpy as np

from lsq_gui.analysis.pipeline import Columns
from lsq_gui.analysis.pipeline.encoding import LOG
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Floats, random_rows
from lsq_gui.views import common
from lsq_gui.views.figure import Axis, Figure, Limits, Points, limits, within

TITLE = "Two columns"


def _along(columns: Columns, spec: Spec, name: str, side: int) -> tuple[Floats, Axis]:
    if columns.kinds[name] == "text" or name in spec.data.categorical:
        levels, codes = columns.levels(name)
        spread = common.jitter(np.arange(columns.count) * side)
        return codes + spread, Axis(name, (-0.5, len(levels) - 0.5), levels=levels)
    values, is_date = columns.number(name), columns.kinds[name] == "date"
    if name in spec.data.logged or (name == spec.data.target and spec.transform is LOG):
        values = LOG.forward(values)
        return values, Axis(name, _span(values), log=True, decade=math.log(10))
    return values, Axis(name, _span(values), days=1.0 if is_date else None)


def _span(values: Floats) -> Limits:
    return limits(np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan))


def pair_figure(columns: Columns, spec: Spec, across: str, up: str) -> Figure:
    (x, x_axis), (y, y_axis) = _along(columns, spec, across, 1), _along(columns, spec, up, 2)
    ends = [np.nanargmax(side) for own in (x, y) if not np.isnan(own).all() for side in (own, -own)]
    drawn = np.union1d(random_rows(len(x), common.MAX_STILL_POINTS), ends).astype(np.intp)
    drawn = drawn[~np.isnan(x[drawn] + y[drawn])]
    is_excluded = np.isin(drawn, spec.data.excluded)
    looks = (Points(x[:0], y[:0]), ~is_excluded), (common.EXCLUDED, is_excluded)
    layers = [
        replace(look, x=x[drawn[own]], y=y[drawn[own]], rows=drawn[own], still=True)
        for look, own in looks
        if own.any()
    ]
    return Figure(
        TITLE,
        x_axis,
        y_axis,
        layers,
        common.drawn_caption(len(drawn), columns.count),
        rows_within=lambda wide, high: within(x, y, np.arange(len(x)), wide, high),
    )
