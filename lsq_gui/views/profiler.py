"""The profiler: the prediction along each feature, through one chosen point."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from lsq_gui.analysis import inference
from lsq_gui.analysis.analysis import Analysis
from lsq_gui.analysis.dataset import in_target_units
from lsq_gui.analysis.equation import number
from lsq_gui.core import uncertainty
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Inputs
from lsq_gui.messages import listed
from lsq_gui.views import common
from lsq_gui.views.context import Context
from lsq_gui.views.figure import (
    Axis,
    Band,
    Figure,
    Handle,
    Layer,
    Limits,
    Rule,
    limits,
    line,
)
from lsq_gui.views.intervals import held_out_reach
from lsq_gui.views.slices import Choice, slice_for

PAGE_SIZE = 6

Values = tuple[tuple[str, float | str], ...]  # what the user has set; a level goes by its name


@dataclass(frozen=True, eq=False)
class Profile:
    feature: str
    value: str
    figure: Figure


@dataclass(frozen=True, eq=False)
class Profiles:
    headline: str
    detail: str
    profiles: list[Profile]
    count: int  # of features on all pages


def to_whole_days(analysis: Analysis, feature: str, value: float) -> float:
    """For dates that span more than a few weeks, where the time of day would only be clutter."""
    days, (low, high) = analysis.dataset.encoding.days_a_unit, analysis.dataset.range_of(feature)
    return round(value * days) / days if (high - low) * days > 60 else value


def point(analysis: Analysis, values: Values) -> dict[str, float]:
    """A value for each feature: the user's, or else a typical one."""
    encoding = analysis.dataset.encoding
    found = dict(
        analysis.memo(
            "typical", lambda: {n: common.typical_value(analysis, n) for n in encoding.features}
        )
    )
    for name in encoding.dates:
        found[name] = to_whole_days(analysis, name, found[name])
    for name, value in values:
        if name in encoding.levels and value in encoding.levels[name]:
            found[name] = encoding.levels[name].index(str(value))
        elif name in found and name not in encoding.levels and not isinstance(value, str):
            found[name] = value
    return found


def _columns(
    analysis: Analysis, base: Floats, at: Mapping[str, float], varied: dict[str, Floats]
) -> Floats:
    """The design at one point, but with some features swept."""
    part, places = analysis.design.part(varied)
    count = len(next(iter(varied.values())))
    held = {name: np.full(count, at[name]) for block in part.blocks for name in block.features}
    columns = np.repeat(base, count, axis=1)
    columns[places] = part.columns(Inputs(held | varied, count))
    return columns


def design_at(analysis: Analysis, at: Mapping[str, float]) -> Floats:
    return analysis.design.columns(
        Inputs({name: np.array([float(v)]) for name, v in at.items()}, 1)
    )


class _Sweeps:
    """The design at the chosen point, then along each feature of one page."""

    def __init__(self, analysis: Analysis, values: Values, features: list[str]) -> None:
        self.at, self.x = point(analysis, values), []
        blocks = [design_at(analysis, self.at)]
        point_values = {name: np.array([float(value)]) for name, value in self.at.items()}
        weights = [np.broadcast_to(analysis.dataset.new_weights(point_values), 1)]
        for name in features:
            curved = analysis.design.part([name])[0].width > 1
            count = len(slice_for(analysis, Choice(name, "")).x) // 2 if curved else 25
            x, along = common.feature_grid(analysis, name, count, self.at[name])
            self.x.append(x)
            blocks.append(_columns(analysis, blocks[0], self.at, {name: along}))
            swept = analysis.dataset.new_weights(point_values | {name: along})
            weights.append(np.broadcast_to(swept, len(along)))
        self.columns, self.weights = np.hstack(blocks), np.concatenate(weights).clip(1e-300)
        self.cuts = np.cumsum([block.shape[1] for block in blocks])[:-1]
        self.outside = []
        for name, _ in values:
            if name in self.at:
                low, high = common.feature_range(analysis, name)
                if not low <= self.at[name] <= high:
                    self.outside.append(name)


def _nearest_allowed(analysis: Analysis, feature: str, reach: Limits, x: float) -> float:
    encoding, (low, high) = analysis.dataset.encoding, reach
    if feature in encoding.levels:
        return min(max(round(x), 0), high - 0.5)
    x = min(max(x, low), high)
    return to_whole_days(analysis, feature, x) if feature in encoding.dates else x


def _heights(centre: Floats, bands: dict[str, Floats]) -> Limits:
    """One level that the data say nothing of must not flatten every curve with its band."""
    if not bands:
        return limits(centre)
    widest = next(iter(bands.values()))
    most = 2 * np.median(widest[1] - widest[0]) + np.ptp(centre)
    return limits(centre, np.clip(widest, centre - most, centre + most))


def profiles(context: Context, values: Values, page: int) -> Profiles:
    fit, analysis, spec = context.fit, context.fit.analysis, context.fit.spec
    encoding, ranked = fit.dataset.encoding, common.features_by_importance(analysis)
    ordered = list(encoding.features) if len(ranked) <= PAGE_SIZE else ranked
    page = min(page, (len(ordered) - 1) // PAGE_SIZE)
    features = ordered[page * PAGE_SIZE :][:PAGE_SIZE]
    sweeps = analysis.memo.latest(
        "sweeps", (values, page), lambda: _Sweeps(analysis, values, features)
    )
    centre = fit.dense[1:] @ sweeps.columns + fit.dense[0]
    mean: Floats | None = None
    new: Floats | None = None
    if spec.sparse:
        new = held_out_reach(context, sweeps.weights)
    else:
        path = inference.decomposed(fit)
        at = analysis.memo.latest(
            "swept", (sweeps, path), lambda: uncertainty.functions(path, sweeps.columns)
        )
        mean, new = inference.interval_reach(fit, at, sweeps.weights) or (None, None)
    bands = {
        name: in_target_units(np.array([centre - reach, centre + reach]), spec.transform)
        for name, reach in (("new", new), ("mean", mean))
        if reach is not None
    }
    centre = in_target_units(centre, spec.transform)
    y_axis = Axis(str(spec.target), _heights(centre, bands), steady=True)
    found = []
    for k, (name, x) in enumerate(zip(features, sweeps.x, strict=True)):
        part, value = slice(sweeps.cuts[k], sweeps.cuts[k] + len(x)), sweeps.at[name]
        layers: list[Layer] = [
            Band(x, band[0, part], band[1, part], "accent", opacity=0.2 if kind == "mean" else 0.09)
            for kind, band in bands.items()
        ]
        layers += [Rule(float(centre[0]), colour="faint"), line(x, centre[part], "accent")]
        low, high = common.feature_range(analysis, name)
        handle = Handle(
            value, partial(_nearest_allowed, analysis, name, (min(low, value), max(high, value)))
        )
        axis = common.feature_axis(fit.dataset, name, (min(low, value), max(high, value)))
        figure = Figure(
            name,
            Axis("", axis.limits, days=axis.days, levels=axis.levels),
            y_axis,
            layers,
            handle=handle,
        )
        found.append(Profile(name, encoding.format(name, value), figure))
    what = "mean" if spec.transform == "none" else "median"
    subjects = {"new": "a new row", "mean": f"the {what}"}
    parts = [
        f"{subjects[kind]} {number(band[0, 0])} to {number(band[1, 0])}"
        for kind, band in reversed(bands.items())
        if np.isfinite(band[:, 0]).all()
    ]
    detail = (
        f"{spec.level * 100:g}% interval for {'; for '.join(parts)}."
        if parts
        else "No interval is available."
    )
    if "new" in bands and spec.weights and not fit.dataset.weight_law:
        detail += " The row has the mean weight."
    if sweeps.outside:
        detail += f" Extrapolated in {listed(sweeps.outside)}."
    name = f"{spec.target}" if what == "mean" else f"Median {spec.target}"
    return Profiles(f"{name} = {number(centre[0], 5)}", detail, found, len(ordered))
