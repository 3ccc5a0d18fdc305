"""The Fit plot: points and curve along one feature, or predicted against actual."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lsq_gui.analysis.document import FigureStyle
from lsq_gui.analysis.inference.intervals import band_name, intervals, posterior_draws, predictions
from lsq_gui.analysis.pipeline import Analysis, Fit, Rows
from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.messages import percent
from lsq_gui.progress import checkpoint
from lsq_gui.views import common
from lsq_gui.views.context import Context
from lsq_gui.views.diagnose.families import calibration_figure
from lsq_gui.views.explore.share_figure import observed_layers, row_layers
from lsq_gui.views.figure import (
    Axis,
    Band,
    Colour,
    Figure,
    Image,
    Layer,
    Limits,
    Lines,
    Points,
    limits,
    line,
    within,
)
from lsq_gui.views.slices import Slice, SliceRequest, slice_for

TITLE = "Fit"
_MAX_RESTING_POINTS, _MAX_RESTING_CELLS = 30_000, 100_000_000
_CELLS, _SPARSE = 160, 2  # along a side of the density; the most rows in one that are drawn singly


def _residuals(analysis: Analysis) -> Floats:
    rows = analysis.dataset.training
    return analysis.memo(
        "residuals", lambda: rows.target - common.reference_fit(analysis).predict(rows.inputs)
    )


def _groups(analysis: Analysis, most: int, *measures: Floats) -> Iterator[tuple[Rows, Points]]:
    """The training rows to draw, then the test rows and the excluded ones, each with its look."""
    dataset, nothing = analysis.dataset, np.empty(0)
    rows = dataset.training
    if len(rows) > most:
        rows = rows.at(
            common.rows_with_extremes(most, rows.target, _residuals(analysis), *measures)
        )
    yield rows, Points(nothing, nothing)
    test = Points(nothing, nothing, "second", symbol="ring", legend="test rows")
    for others, look in ((dataset.test, test), (dataset.excluded, common.EXCLUDED)):
        if len(others):
            yield common.bounded(others, most // 3), look


def _clouds(cut: Slice) -> list[tuple[Points, Floats | None]]:
    """The points to draw, each with its rows' departures if their height moves with λ."""
    analysis, still = cut.analysis, cut.is_whole_model
    most = common.MAX_STILL_POINTS if still else common.moving_points(analysis)
    clouds = []
    for rows, look in _groups(analysis, most, cut.across(analysis.dataset.training)):
        parts = [(rows, look)]
        if cut.by is not None and not look.legend:
            codes = rows.inputs[cut.by]
            parts = [
                (rows.at(np.flatnonzero(codes == k)), replace(look, colour=k, crowd=len(rows)))
                for k in range(len(cut.levels))
            ]
        for part, style in parts:
            points = replace(
                style, x=cut.across(part), y=part.target, rows=part.positions, still=still
            )
            clouds.append((points, None if still else cut.departures(part)))
    return clouds


def _density(x: Floats, y: Floats, rows: Ints) -> list[Layer]:
    """Shades where the rows crowd, and the rows themselves where they do not."""
    spans = limits(x, margin=1e-6), limits(y, margin=1e-6)
    across, up = (
        ((v - low) * (_CELLS / (high - low))).astype(np.intp)
        for v, (low, high) in zip((x, y), spans, strict=True)
    )
    counts = np.bincount(cells := up * _CELLS + across, minlength=_CELLS**2)
    shades = np.log1p(counts * (counts > _SPARSE)) / np.log1p(counts.max()) - 0.05 * (
        counts <= _SPARSE
    )
    alone = np.flatnonzero(counts[cells] <= _SPARSE)
    return [
        Image(shades.reshape(_CELLS, _CELLS), *spans, still=True),
        Points(x[alone], y[alone], rows=rows[alone], crowd=len(x), still=True),
    ]


def _all_rows(fit: Fit, cut: Slice) -> list[Layer]:
    """In place of the sample of training rows that moves with λ."""
    rows, heights = fit.dataset.training, []
    for part in fit.design.batches(len(rows)):
        checkpoint()
        some = rows.at(np.arange(part.start, part.stop))
        heights.append(
            some.target - (0 if cut.is_whole_model else fit.model.effect(cut.departures(some)))
        )
    x, y = cut.across(rows), np.concatenate(heights)
    if len(rows) > _MAX_RESTING_POINTS:
        return _density(x, y, rows.positions)
    codes = np.zeros(len(rows)) if cut.by is None else rows.inputs[cut.by]
    return [
        Points(
            x[own], y[own], k if cut.by else "points", rows.positions[own], crowd=len(x), still=True
        )
        for k in range(len(cut.levels))
        for own in [codes == k]
    ]


def _new_weights(cut: Slice, level: float) -> Floats:
    """Along the cut. Partial residuals mix every value of the other features, and so of weights."""
    law = cut.analysis.dataset.weight_law
    if law is None or law.feature != cut.feature:
        return np.full(len(cut.x), cut.analysis.dataset.typical_weight(level))
    return law.at({cut.feature: cut.x}).clip(1e-300)


def _bands(context: Context, cut: Slice, style: FigureStyle) -> Iterator[Layer]:
    fit, level, weights = context.fit, context.fit.level, None
    if style.draws and (draws := posterior_draws(fit, cut.points)) is not None:
        curves = fit.transform.drawn(draws).reshape(-1, len(cut.x))
        yield Lines(cut.x, curves, _colours(cut) * len(draws), opacity=0.4)
    if style.prediction_band:
        along = fit.analysis.memo((cut, "weights", level), lambda: _new_weights(cut, level))
        weights = np.tile(along, len(cut.levels))
    elif not (style.mean_band and fit.estimator.spread):
        return
    for kind, band in reversed(intervals(fit, cut.points, weights, context.later).bounds().items()):
        name, opacity = ("prediction", 0.09) if kind == "new" else (band_name(fit), 0.2)
        lows, highs = fit.transform.drawn(band).reshape(2, len(cut.levels), -1)
        if (kind == "new" or style.mean_band) and np.isfinite(np.diff(highs)).any():
            for k, colour in enumerate(_colours(cut)):
                legend = "" if k else f"{percent(level)} {name}"
                yield Band(cut.x, lows[k], highs[k], colour, opacity=opacity, legend=legend)


def _within_reach(extras: list[Floats], heights: list[Floats]) -> list[Floats]:
    """The heights of bands and swings, as far as they leave the rest its room."""
    room = limits(*heights, margin=0.5)
    return [y.clip(*room) for y in extras]


def _edges(bands: list[Layer]) -> list[Floats]:
    return [y for own in bands if isinstance(own, Band) for y in (own.low, own.high)]


def _colours(cut: Slice) -> list[Colour]:
    return ["accent"] if cut.by is None else list(range(len(cut.levels)))


def _drawn(points: list[Points]) -> int:
    return sum(len(layer.x) for layer in points if not layer.legend)


def _caption(fit: Fit, drawn: int, *remarks: str) -> str:
    return "; ".join(filter(None, [*remarks, common.drawn_caption(drawn, fit.count)]))


def _of_events(context: Context, cut: Slice, style: FigureStyle) -> Figure:
    fit, curves = context.fit, context.fit.transform.inverse(cut.curves(context.fit))
    seen, rows = observed_layers(fit, cut, _colours(cut)), row_layers(cut)
    lines = [
        line(cut.x, y, own, legend=name)
        for y, own, name in zip(curves, _colours(cut), cut.levels, strict=True)
    ]
    heights = [
        np.zeros(1),
        curves,
        *(layer.y for layer in (*seen, *rows) if isinstance(layer, Points)),
    ]
    bands = [*_bands(context, cut, style)]
    heights += [] if fit.spec.penalised else _within_reach(_edges(bands), heights)
    label = f"{fit.transform.average} of {fit.dataset.outcome}"
    return Figure(
        TITLE,
        common.feature_axis(fit.dataset, cut.feature, cut.span),
        Axis(label, limits(*heights, margin=0.06), steady=True),
        [*rows, *bands, *seen, *lines],
        "" if cut.is_whole_model else "Other features at their average",
    )


def fit_figure(context: Context, choice: SliceRequest, style: FigureStyle) -> Figure:
    fit, dataset = context.fit, context.fit.dataset
    cut = slice_for(fit.analysis, choice)
    if fit.family.link:
        return _of_events(context, cut, style)
    points = [
        cloud if departures is None else replace(cloud, y=cloud.y - fit.model.effect(departures))
        for cloud, departures in fit.analysis.memo((cut, "clouds"), lambda: _clouds(cut))
    ]
    points = fit.analysis.memo.latest(
        "edged", (*points,), lambda: common.with_excluded_at_edges(points)
    )
    curves = cut.curves(fit)
    determined = np.ones(curves.shape, bool)
    if not fit.is_unique:
        determined = predictions(fit, cut.points).determined.reshape(curves.shape)
    lines = [
        layer
        for parts in zip(curves, determined, _colours(cut), cut.levels, strict=True)
        for layer in common.curve_layers(cut.x, *parts)
    ]

    def rows_within(across: Limits, up: Limits) -> Ints:
        found = []
        for rows in (dataset.training, dataset.test, dataset.excluded):
            for part in fit.design.batches(len(rows)):
                some = rows.at(np.arange(part.start, part.stop))
                shift = 0.0 if cut.is_whole_model else fit.model.effect(cut.departures(some))
                y = some.target - shift
                found.append(within(cut.across(some), y, some.positions, across, up))
        return np.concatenate(found)

    x_axis = common.feature_axis(dataset, cut.feature, cut.span)
    if x_axis.levels is None:
        x_axis = replace(x_axis, limits=limits(*cut.span, *(p.x for p in points), margin=0.03))
    heights, bands = [p.y for p in points], [*_bands(context, cut, style)]
    if not (fit.spec.penalised or fit.curve):
        # Room for the swings of an overfit, which no drag will change.
        heights += _within_reach([curves[determined], *_edges(bands) * fit.is_unique], heights)
    marks, count = list[Layer](points), _drawn(points)
    is_bent = cut.log_scale or style.log_y or x_axis.levels  # which a density could not follow
    is_quick = cut.is_whole_model or fit.count * fit.design.width <= _MAX_RESTING_CELLS
    if count < fit.count and is_quick and not (is_bent and fit.count > _MAX_RESTING_POINTS):
        owner = fit.analysis.memo if cut.is_whole_model else fit.memo
        task = context.task(owner, (cut, "all rows"), lambda: _all_rows(fit, cut), is_unasked=True)
        if whole := task.optional():
            marks, count = [*whole, *(own for own in points if own.legend)], fit.count
    label = dataset.target_name if cut.is_whole_model else f"{dataset.target_name}, adjusted"
    return Figure(
        TITLE,
        x_axis,
        Axis(label, limits(*heights, margin=0.1), steady=not cut.is_whole_model),
        [*bands, *marks, *lines],
        _caption(
            fit,
            count,
            "Darker where more rows lie" * isinstance(marks[0], Image),
            f"Dashed: {common.DASHED}" if cut.by and not determined.all() else "",
            "" if cut.is_whole_model else "Partial residuals",
        ),
        rows_within=rows_within,
    )


def predicted_figure(context: Context) -> Figure:
    fit, dataset = context.fit, context.fit.dataset
    if fit.family.link:
        return calibration_figure(context)

    def build() -> list[tuple[Points, Floats]]:
        groups = _groups(fit.analysis, common.moving_points(fit.analysis))
        return [
            (replace(look, x=r.target, rows=r.positions), fit.design.columns(r.inputs))
            for r, look in groups
        ]

    groups = fit.analysis.memo("predicted", build)
    points = [replace(look, y=fit.model.predict(columns)) for look, columns in groups]
    span = limits(*(p.x for p in points))

    def rows_within(across: Limits, up: Limits) -> Ints:
        sets = (dataset.training, dataset.test, dataset.excluded)
        return np.concatenate(
            [within(r.target, fit.predict(r.inputs), r.positions, across, up) for r in sets]
        )

    return Figure(
        TITLE,
        Axis(f"actual {dataset.target_name}", span),
        Axis("predicted", limits(*span, *(p.y for p in points), margin=0), steady=True),
        [*points, common.diagonal(span, "perfect prediction")],
        _caption(fit, _drawn(points)),
        rows_within=rows_within,
    )
