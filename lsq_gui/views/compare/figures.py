"""The Compare tab's plots: the models' curves together, and their errors against their size."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lsq_gui.analysis.document import FigureStyle
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.core.arrays import Floats
from lsq_gui.messages import InputError, listed
from lsq_gui.views.compare import other_models
from lsq_gui.views.compare.cells import shown_error
from lsq_gui.views.compare.other_models import OtherModels
from lsq_gui.views.compare.table import SIMPLEST, Comparison, pin_colour
from lsq_gui.views.context import Context
from lsq_gui.views.explore.fit_figure import fit_figure
from lsq_gui.views.figure import Axis, Figure, Layer, Points, Rule, Segments, limits, line
from lsq_gui.views.slices import Slice, SliceRequest, slice_for

CURVES, ERRORS = "Curves", "Error against size"
_FAR_WORSE = 3.0  # times the lowest RMSE; such models would squash the rest into a line


@dataclass(frozen=True, eq=False)
class _Curve:
    x: Floats | None  # None where the model does not use the feature, and so is flat
    y: Floats  # on the model's own scale
    levels: tuple[str, ...] | None


def _curve(fit: Fit, feature: str) -> _Curve:
    encoding = fit.dataset.encoding
    if feature not in encoding.features:
        average = fit.model.predict(fit.analysis.total.mean[:-1])
        return _Curve(None, np.full(2, average), None)
    cut = Slice(fit.analysis, feature, None)
    return _Curve(
        encoding.decoded(feature, cut.x), cut.curves(fit)[0], encoding.levels.get(feature)
    )


def curves_figure(context: Context, others: OtherModels, feature: str | None) -> Figure:
    choice, current = SliceRequest(feature, by=""), context.fit.spec
    cut, encoding = slice_for(context.fit.analysis, choice), context.fit.dataset.encoding
    figure = fit_figure(context, choice, FigureStyle(mean_band=False))
    points = [layer for layer in figure.layers if isinstance(layer, Points)]
    lines, missing = [], []
    for place, pin in enumerate(context.document.pinned):
        if pin.spec.data.target != current.data.target:
            missing.append(pin.name)
            continue
        draw = partial(_curve, feature=cut.feature)
        curve = other_models.derived(
            context, others.memo, pin.spec, ("curve", cut.feature), draw
        ).value
        if curve is None:
            continue
        if curve.x is not None and curve.levels != encoding.levels.get(cut.feature):
            missing.append(pin.name)
            continue
        x = np.array(cut.span) if curve.x is None else encoding.encoded(cut.feature, curve.x)
        y = current.transform.converted(curve.y, pin.spec.transform)
        lines.append(line(x, y, pin_colour(place), legend=pin.name))
    caption = f"Not drawn on these axes: {listed(missing, 2)}" if missing else figure.caption
    # Dashed and on top, so that a pin with the same curve shows through it.
    own = line(
        cut.x,
        current.transform.drawn(cut.curves(context.fit)[0]),
        "accent",
        legend="current",
        dashed=bool(lines),
    )
    return replace(figure, title=CURVES, layers=[*points, *lines, own], caption=caption)


def errors_figure(comparison: Comparison) -> Figure:
    best = comparison.best
    marks = [
        (row, row.scores.df, *shown_error(comparison.family, row.scores.score, best))
        for row in reversed(comparison.rows)  # so that the current model is on top
        if row.scores and row.error is not None and row.scores.score and best
    ]
    if not marks:
        raise InputError("There are too few rows to validate.")
    ceiling = _FAR_WORSE * min(mark[2] for mark in marks)
    near = [mark for mark in marks if mark[2] <= ceiling or mark[0].kind != "found"]
    sizes, errors, half_widths = np.array([mark[1:] for mark in near]).T
    is_log = bool(sizes.max() > 20 * sizes.min() > 0)
    across = np.log10(sizes) if is_log else sizes
    limit = float(errors.min())
    layers: list[Layer] = [Rule(limit, dashed=True, legend="lowest")]
    for (row, *_), x, y, half_width in zip(near, across, errors, half_widths, strict=True):
        at, colour = (np.array([x]), np.array([y])), row.colour
        bar = np.array([[x, y - half_width, x, y + half_width]])
        layers.append(Segments(bar, "faint" if colour is None else colour))
        size = 9 if row.kind == "pinned" else 6
        layers.append(Points(*at, "muted" if colour is None else colour, size=size))
    chosen = [place for place, mark in enumerate(near) if mark[0].verdict == SIMPLEST][:1]
    if chosen:
        ring = Points(across[chosen], errors[chosen], "ink", symbol="ring", size=15)
        layers.append(replace(ring, legend="simplest that reaches it"))
    hidden = len(marks) - len(near)
    return Figure(
        ERRORS,
        Axis("effective parameters", limits(across, margin=0.1), log=is_log),
        Axis(comparison.error_name, limits(errors - half_widths, errors + half_widths, limit)),
        layers,
        f"{hidden} far worse not drawn" if hidden else "± 1 SE of the difference",
    )
