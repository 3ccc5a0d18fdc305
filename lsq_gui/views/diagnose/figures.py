"""The Diagnose tab's plots.

While λ moves they rest on a random sample of the rows; all the rows follow in the background.
"""

from dataclasses import dataclass, replace

import numpy as np
lazy from scipy import special

from lsq_gui.analysis.advice.diagnostics import (
    RowStatistics,
    all_rows,
    row_statistics,
    variance_inflation,
)
from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline import Rows
from lsq_gui.core.arrays import Floats, Ints, random_rows
from lsq_gui.messages import InputError
from lsq_gui.views import common
from lsq_gui.views.context import QUICK_WIDTH, Context
from lsq_gui.views.diagnose.families import calibration_figure, classified, weights_figure
from lsq_gui.views.figure import Axis, Figure, Layer, Lines, Points, Rule, limits, line, within

_LIVE_POINTS = 500  # in each of four plots
_MAX_FACTORS = 20
_TREND_BINS = 12


@dataclass(frozen=True, eq=False)
class _Shown:
    rows: RowStatistics
    drawn: Ints
    quantiles: Floats  # where each row would lie if the residuals were normal
    caption: str


def _prepare(rows: RowStatistics, count: int, most: int) -> _Shown:
    size = len(rows.fitted)
    drawn = common.rows_with_extremes(
        most, rows.standardised, rows.leverage, rows.cooks, rows.fitted
    )
    offset, quantiles = 0.375 if size <= 10 else 0.5, np.empty(size)  # as R's ppoints
    quantiles[np.argsort(rows.standardised)] = special.ndtri(
        (np.arange(1, size + 1) - offset) / (size + 1 - 2 * offset)
    )
    caption = (
        common.drawn_caption(len(drawn), count) if size == count else f"A sample of {size:,} rows"
    )
    return _Shown(rows, drawn, quantiles, caption)


def _shown(context: Context) -> _Shown:
    fit, training = context.fit, context.fit.dataset.training
    is_live = fit.design.width <= QUICK_WIDTH
    if fit.count > _LIVE_POINTS or not is_live:
        whole = context.task(
            fit.memo, "diagnosis", lambda: _prepare(all_rows(fit), fit.count, 3000)
        )
        if whole.optional() or not is_live:
            return whole.required("Working out the leverages…")

    def sample() -> tuple[Rows, Floats]:
        rows = training.at(random_rows(fit.count, _LIVE_POINTS))
        return rows, fit.design.columns(rows.inputs)

    rows, block = fit.analysis.memo("diagnosed rows", sample)
    return fit.memo(
        "sampled", lambda: _prepare(row_statistics(fit, rows, block), fit.count, _LIVE_POINTS)
    )


def _scatter(
    title: str, shown: _Shown, x: Floats, y: Floats, axes: tuple[Axis, Axis], extra: list[Layer]
) -> Figure:
    positions = shown.rows.positions
    points = Points(x[shown.drawn], y[shown.drawn], rows=positions[shown.drawn])
    return Figure(
        title,
        *axes,
        [points, *extra],
        shown.caption,
        rows_within=lambda across, up: within(x, y, positions, across, up),
    )


def _axis(label: str, *values: Floats | float) -> Axis:
    return Axis(label, limits(*values), steady=True)


def _trend(x: Floats, y: Floats) -> list[Layer]:
    """The means of a few bins, to guide the eye."""
    step = -(-len(x) // 20_000)
    x, y = x[::step], y[::step]
    order = np.argsort(x)[: np.isfinite(x).sum()]
    bins = min(_TREND_BINS, len(order) // 12)
    if bins < 3:
        return []
    starts = np.linspace(0, len(order), bins + 1).astype(int)
    # Rows with the same x stay together, or a bin's mean would fall where there are no rows.
    starts = np.unique(np.append(np.searchsorted(x[order], x[order[starts[:-1]]]), len(order)))
    means = np.add.reduceat(np.array([x[order], y[order]]), starts[:-1], axis=1) / np.diff(starts)
    return [line(means[0], means[1], "accent", legend="local mean", width=1.5)]


def residual_figure(context: Context, against: str | None) -> Figure:
    fit, shown = context.fit, _shown(context)
    columns, rows = fit.dataset.columns, shown.rows
    x, kind = rows.fitted, columns.kinds.get(against or "")
    link = fit.family.link
    x_axis = _axis(f"fitted {link.name}" if link else "fitted value", x[shown.drawn])
    extra: list[Layer] = [Rule(0.0)]
    if against is not None and kind == "text":
        levels, codes = columns.levels(against)
        x = codes[rows.positions] + common.jitter(rows.positions)
        x_axis = Axis(against, (-0.5, len(levels) - 0.5), levels=levels)
    elif against is not None and kind:
        x = columns.number(against)[rows.positions]
        x_axis = Axis(against, limits(x), days=1.0 if kind == "date" else None)
    if kind != "text":
        extra += _trend(x, rows.residual)
    excluded, heights = fit.dataset.excluded, [rows.residual[shown.drawn]]
    if len(excluded) and not (kind or link):
        excluded = common.bounded(excluded, _LIVE_POINTS)
        fitted = fit.predict(excluded.inputs)
        residual = excluded.target - fitted
        marks = replace(common.EXCLUDED, x=fitted, y=residual, rows=excluded.positions)
        marks = common.with_excluded_at_edges([Points(x[shown.drawn], heights[0]), marks])[1]
        heights.append(marks.y)
        extra.append(marks)
        x_axis = _axis("fitted value", x[shown.drawn], marks.x)
    return _scatter(
        "Residuals",
        shown,
        x,
        rows.residual,
        (x_axis, _axis("quantile residual" if link else "residual", *heights)),
        extra,
    )


def normal_figure(context: Context) -> Figure:
    shown = _shown(context)
    x, y = shown.quantiles, shown.rows.standardised
    span = limits(x[shown.drawn])
    axes = (
        Axis("normal quantile", span, steady=True),
        _axis("standardised residual", y[shown.drawn], *span),
    )
    return _scatter("Normal Q-Q", shown, x, y, axes, [common.diagonal(span, "normal")])


def spread_figure(context: Context) -> Figure:
    shown = _shown(context)
    x, y = shown.rows.fitted, np.sqrt(np.abs(shown.rows.standardised))
    axes = (_axis("fitted value", x[shown.drawn]), _axis("√|std. residual|", y[shown.drawn], 0.0))
    return _scatter("Scale-location", shown, x, y, axes, _trend(x, y))


def second_figure(context: Context, threshold: float = 0.5) -> Figure:
    """The quantile residuals of yes and no are normal whatever the fit, so they make way."""
    if context.fit.family.sizes == "trials":
        return classified(context, threshold).figure
    return normal_figure(context)


def third_figure(context: Context) -> Figure:
    if not (family := context.fit.family).is_reweighted:
        return spread_figure(context)
    return calibration_figure(context) if family.link else weights_figure(context)


def leverage_figure(context: Context) -> Figure:
    shown = _shown(context)
    x, y = shown.rows.leverage, shown.rows.standardised
    axes = (
        _axis("leverage", x[shown.drawn], 0.0),
        _axis("standardised residual", y[shown.drawn], -3.0, 3.0),
    )
    h = np.linspace(1e-3, 1, 60) * min(2 * axes[0].limits[1], 0.9999)
    extra: list[Layer] = [Rule(0.0)]
    for distance, opacity in () if context.fit.family.link else ((0.5, 0.5), (1.0, 1.0)):
        contour = np.sqrt(distance * shown.rows.df * (1 - h) / h)
        if (contour[h <= axes[0].limits[1]] < np.abs(axes[1].limits).max()).any():
            extra.append(
                Lines(
                    h,
                    np.array([contour, -contour]),
                    ["danger"] * 2,
                    dashed=True,
                    opacity=opacity,
                    legend="Cook's 0.5, 1" if distance < 1 else "",
                )
            )
    worst = int(shown.rows.cooks.argmax())
    figure = _scatter("Leverage", shown, x, y, axes, extra)
    row = context.fit.dataset.columns.row_label(
        int(shown.rows.positions[worst]), context.fit.spec.data.labels
    )
    caption = (
        f"Top Cook's distance {number(shown.rows.cooks[worst], 3)}, {row}"
        if len(x) == context.fit.count
        else shown.caption
    )
    return replace(figure, caption=caption)


def inflation_figure(context: Context) -> Figure:
    analysis = context.fit.analysis
    if context.fit.curve:
        raise InputError("A curve has parameters, and no terms to inflate.")
    if analysis.design.width >= context.fit.count:
        raise InputError("With more terms than rows, every term depends on the others.")
    found = context.task(analysis.memo, "inflation", lambda: variance_inflation(analysis))
    if not (factors := found.required("Working out the variance inflation…")):
        raise InputError("No feature varies.")
    names = sorted(factors, key=factors.__getitem__)[-_MAX_FACTORS:]
    logs, places = np.log10([factors[name] for name in names]), np.arange(float(len(names)))
    top = max(1.3, float(logs[np.isfinite(logs)].max(initial=0)) + 0.2)
    labels = [
        f"{name}: {number(factors[name], 3) if np.isfinite(factors[name]) else '∞'}"
        for name in names
    ]
    bars = Lines(
        np.column_stack([np.zeros(len(names)), logs.clip(0.01, top)]),
        np.column_stack([places] * 2),
        ["danger" if log > 1 else "accent" for log in logs],
        width=5.0,
    )
    return Figure(
        "Variance inflation",
        Axis("variance inflation factor", (-0.03, top), log=True),
        Axis("", (-0.7, len(names) - 0.3), levels=labels),
        [Rule(1.0, True, dashed=True), bars],
        "How much the other features widen each one's variance",
    )
