"""One effect as a curve, as levels or as a surface, on the scale that all effects share."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lsq_gui.analysis.effects.decomposition import decomposition, half_widths, importance
from lsq_gui.analysis.effects.units import Units
from lsq_gui.analysis.pipeline.analysis import Analysis
from lsq_gui.analysis.pipeline.dataset import Rows
from lsq_gui.analysis.pipeline.fit import Fit
from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.bases.block import Inputs
from lsq_gui.messages import percent
from lsq_gui.views import common
from lsq_gui.views.figure import (
    Axis,
    Band,
    Figure,
    Image,
    Layer,
    Limits,
    Points,
    Rule,
    Segments,
    limits,
    line,
    within,
)
from lsq_gui.views.shares import Bins, sampled
from lsq_gui.views.slices import MAX_CURVES, resolution

_CELLS = 40  # along each side of a surface
_MAX_LEVELS = 10
_SETTING_THE_SCALE = 8  # effects


def _drawn_rows(analysis: Analysis) -> tuple[Rows, Floats]:
    """A sample of the rows, and the design there."""

    def sample() -> tuple[Rows, Floats]:
        rows = analysis.dataset.training.thinned(common.moving_points(analysis))
        return rows, analysis.design.columns(rows.inputs)

    return analysis.memo("rows of effects", sample)


@dataclass(frozen=True, eq=False)
class _Drawing:
    """What does not move with λ. A pair's first feature runs across, and its second is `by`."""

    analysis: Analysis
    name: str

    @cached_property
    def features(self) -> list[str]:
        """Numbers first, and then the category with more levels."""
        levels = self.analysis.dataset.encoding.levels
        own = decomposition(self.analysis)[self.name].features
        return sorted(own, key=lambda name: -len(levels[name]) if name in levels else -np.inf)

    @property
    def rows(self) -> Rows:
        return _drawn_rows(self.analysis)[0]

    def at(self, inputs: Inputs) -> Floats:
        parts = decomposition(self.analysis)
        return parts.at(parts[self.name], inputs)

    @cached_property
    def at_rows(self) -> Floats:
        return self.at(self.rows.inputs)

    def _telling_levels(self, feature: str, most: int) -> Floats:
        """Those that hold most of the effect's variance."""
        sources = decomposition(self.analysis)[self.name].sources
        effects = common.reference_fit(self.analysis).model.slopes[sources] @ self.at_rows
        count = len(self.analysis.dataset.encoding.levels[feature])
        shares = np.bincount(self.rows.inputs[feature].astype(np.intp), effects**2, count)
        return np.sort(np.argsort(-shares, kind="stable")[:most]).astype(np.float64)

    @cached_property
    def grids(self) -> list[Floats]:
        """The values of the feature across, and of any second one."""
        analysis, levels = self.analysis, self.analysis.dataset.encoding.levels
        is_surface = len(self.features) > 1 and self.features[1] not in levels
        count = _CELLS if is_surface else resolution(analysis, self.features[0]) // 2
        return [
            self._telling_levels(name, most)
            if name in levels
            else common.feature_grid(analysis, name, count)[0]
            for name, most in zip(self.features, (_MAX_LEVELS, MAX_CURVES), strict=False)
        ]

    @cached_property
    def on_grid(self) -> Floats:
        mesh = [grid.ravel() for grid in np.meshgrid(*self.grids)]
        held = [np.full(len(mesh[0]), self.analysis.typical_value(n)) for n in self.features[2:]]
        return self.at(Inputs(dict(zip(self.features, mesh + held, strict=True)), len(mesh[0])))

    @cached_property
    def places(self) -> Floats:
        """Where each level stands: by its effect, unless the levels are numbers."""
        across, count = self.features[0], len(self.grids[0])
        if len(self.features) > 1 or self.analysis.dataset.columns.kinds[across] != "text":
            return np.arange(float(count))
        sources = decomposition(self.analysis)[self.name].sources
        heights = common.reference_fit(self.analysis).model.slopes[sources] @ self.on_grid
        return np.argsort(np.argsort(heights, kind="stable")).astype(np.float64)

    @cached_property
    def x(self) -> Floats:
        """Of the rows; NaN for a gap, and for a level that is not drawn."""
        values, levels = self.rows.inputs[self.features[0]], self.analysis.dataset.encoding.levels
        if self.features[0] not in levels:
            return values
        places = np.full(len(levels[self.features[0]]), np.nan)
        places[self.grids[0].astype(np.intp)] = self.places
        return np.asarray(places[values.astype(np.intp)] + common.jitter(self.rows.positions))

    def axis(self, place: int) -> Axis:
        name, dataset = self.features[place], self.analysis.dataset
        if (levels := dataset.encoding.levels.get(name)) is None:
            return common.feature_axis(dataset, name, dataset.range_of(name))
        names = [levels[int(code)] for code in self.grids[0][np.argsort(self.places)]]
        return Axis("", (-0.6, len(names) - 0.4), levels=names)


def _drawing(analysis: Analysis, name: str) -> _Drawing:
    return analysis.memo(("effect", name), lambda: _Drawing(analysis, name))


def _residuals(fit: Fit) -> Floats:
    rows, columns = _drawn_rows(fit.analysis)
    if fit.family.link:  # whose rows are drawn in bins
        return np.zeros(len(rows))
    return fit.memo("drawn residuals", lambda: rows.target - fit.model.predict(columns))


def _shared_limits(analysis: Analysis) -> Limits:
    """The largest effects at all the rows, and most of the rows' scatter about them."""
    fit, parts = common.reference_fit(analysis), decomposition(analysis)
    ends = [np.zeros(2)]
    for name in list(importance(fit))[:_SETTING_THE_SCALE]:
        own = fit.model.slopes[parts[name].sources] @ _drawing(analysis, name).at_rows
        ends += [
            np.quantile(own, [0.002, 0.998]),
            np.quantile(own + _residuals(fit), [0.005, 0.995]),
        ]
    return limits(Units(fit)(np.array(ends)), margin=0.08)


def change_axis(units: Units, span: Limits) -> Axis:
    return Axis(units.label, span, log=bool(units.ratio), decade=math.log(10))


def _binned(fit: Fit, drawing: _Drawing, level: float | None) -> tuple[Floats, Floats]:
    """Under a link: bins of the rows, at any level of a second feature; their place and height."""
    (rows, columns), link, name = sampled(fit.analysis), fit.family.link, drawing.features[0]
    assert link is not None

    def gather() -> tuple[Ints, Bins, Floats]:
        x = rows.inputs[name]
        own = np.flatnonzero(
            ~np.isnan(x) & (level is None or rows.inputs[drawing.features[1]] == level)
        )
        return own, Bins.along(x[own], rows.full_weights[own]), drawing.at(rows.inputs.at(own))

    own, bins, along = fit.analysis.memo((drawing, "bins", level), gather)
    sources = decomposition(fit.analysis)[drawing.name].sources
    excess = bins.excess(link, rows.target[own], fit.model.predict(columns)[own])
    return bins.means(rows.inputs[name][own]), bins.means(
        fit.model.slopes[sources] @ along
    ) + excess


def effect_figure(fit: Fit, name: str) -> Figure:
    analysis, units, encoding = fit.analysis, Units(fit), fit.dataset.encoding
    effect, drawing = decomposition(analysis)[name], _drawing(analysis, name)
    slopes, features = fit.model.slopes[effect.sources], drawing.features
    heights = (slopes @ drawing.on_grid).reshape(-1, len(drawing.grids[0]))
    scale = analysis.memo("scale of effects", lambda: _shared_limits(analysis))
    figure = Figure(effect.title, drawing.axis(0), change_axis(units, scale), [])
    is_upright = (
        features[0] not in encoding.levels
    )  # levels go down the side, where names have room
    if len(features) > 1 and features[1] not in encoding.levels:
        return _surface(figure, drawing, heights, units)
    doubts = half_widths(fit, effect, drawing.on_grid)
    doubts = np.full_like(heights, np.nan) if doubts is None else doubts.reshape(heights.shape)
    x, y = drawing.x, units(slopes @ drawing.at_rows + _residuals(fit))
    is_drawn, (x, y) = ~np.isnan(x), (x, y) if is_upright else (y, x)
    rows, by = drawing.rows, features[1] if len(features) > 1 else None
    clouds, marks = list[Layer](), list[Layer]()
    for k, (height, doubt) in enumerate(zip(heights, doubts, strict=True)):
        colour = k if by else int(common.term_colours(analysis)[effect.columns[0]])
        legend = encoding.format(by, drawing.grids[1][k]) if by else ""
        own = is_drawn & (rows.inputs[by] == drawing.grids[1][k] if by else True)
        cloud = Points(x[own], y[own], k if by else "points", rows.positions[own], crowd=len(x))
        if not units.ratio:
            clouds.append(replace(cloud, opacity=0.55))
        elif is_upright and own.any():
            clouds.append(
                Points(
                    *_binned(fit, drawing, drawing.grids[1][k] if by else None),
                    cloud.colour,
                    size=5,
                )
            )
        low, middle, high = units(height + np.array([-doubt, np.zeros(len(doubt)), doubt]))
        if is_upright:
            marks.append(Band(drawing.grids[0], low, high, colour, opacity=0.2))
            marks.append(line(drawing.grids[0], middle, colour, legend=legend))
        else:
            at = drawing.places + 0.5 * (k + 0.5) / len(heights) - 0.25
            marks.append(
                Segments(np.column_stack([low, at, high, at])[~np.isnan(doubt)], colour, 2)
            )
            marks.append(Points(middle, at, colour, size=8, legend=legend))
    if fit.estimator.search and not by and features[0] in fit.dataset.fitted_gaps:
        gap = slopes @ drawing.at(Inputs({features[0]: np.array([np.nan])}, 1))
        marks.append(
            Rule(float(units(gap)[0]), colour="second", dashed=True, legend="where missing")
        )
    has_intervals = bool(np.isfinite(doubts).any())
    marks = [mark for mark in marks if has_intervals or not isinstance(mark, Band | Segments)]
    notes = [
        f"{len(grid)} of {len(encoding.levels[name]):,} levels"
        for name, grid in zip(features, drawing.grids, strict=False)
        if len(grid) < len(encoding.levels.get(name, ()))
    ]
    notes += [f"at a typical {name}" for name in features[2:]]
    if not by:
        notes.append(f"{percent(fit.level)} intervals" if has_intervals else "No intervals")
    return replace(
        figure if is_upright else replace(figure, x=figure.y, y=figure.x),
        layers=[Rule(0.0, not is_upright, "faint"), *clouds, *marks],
        caption="; ".join(notes),
        rows_within=lambda across, up: within(x, y, rows.positions, across, up),
    )


def _surface(figure: Figure, drawing: _Drawing, heights: Floats, units: Units) -> Figure:
    """Its colours are on the shared scale. It is blank where no rows are near."""
    x, y = (drawing.rows.inputs[name] for name in drawing.features[:2])
    is_whole, across, up = ~np.isnan(x + y), *drawing.grids
    x, y, positions = x[is_whole], y[is_whole], drawing.rows.positions[is_whole]

    def near_rows() -> Floats:
        gaps = [
            np.abs(g[:, None] - v) / (np.ptp(g) or 1.0) < 0.15 for g, v in ((up, y), (across, x))
        ]
        return np.where(gaps[0] * 1.0 @ gaps[1].T > 0, 1.0, np.nan)

    heights = heights * drawing.analysis.memo((drawing, "near"), near_rows)
    low, high = map(units.signed, limits(heights, 0.0, margin=0))
    shades = (units(heights) / (np.ptp(figure.y.limits) / 2)).clip(-1, 1)
    return replace(
        figure,
        y=drawing.axis(1),
        layers=[
            Image(shades, (across[0], across[-1]), (up[0], up[-1]), is_signed=True),
            Points(x, y, "ink", positions, size=3, opacity=0.3),
        ],
        caption=f"From {low} (orange) to {high} (blue)",
        rows_within=lambda across, up: within(x, y, positions, across, up),
    )
