"""The Fit plot as the project's style has it: means, unknowns, log axes, and titles for a paper."""

from dataclasses import replace

import numpy as np

from lsq_gui.analysis.document import FigureStyle
from lsq_gui.analysis.equation import figure_equation
from lsq_gui.analysis.inference.pure_error import replicates
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.prediction.calibration import (
    has_unknowns,
    invert_rows,
    own_rows,
    unknown_rows,
)
from lsq_gui.analysis.spec.curves import kind_of
from lsq_gui.views.context import Context
from lsq_gui.views.explore.fit_figure import fit_figure
from lsq_gui.views.figure import Colour, Figure, Layer, Points, Segments, limits
from lsq_gui.views.learn.truth import with_truth
from lsq_gui.views.levels import by_level
from lsq_gui.views.log_scale import log_scale, with_log_height
from lsq_gui.views.slices import Slice, SliceRequest, slice_for

_MAX_MEANS, _MAX_UNKNOWNS = 2000, 500


def styled_choice(fit: Fit, style: FigureStyle, choice: SliceRequest) -> SliceRequest:
    if style.log_x is not None:
        return replace(choice, is_log=style.log_x)
    if not (fit.curve and kind_of(fit.spec.curve.curve).is_dose):
        return choice
    scale = log_scale(fit.analysis, fit.dataset.encoding.numeric[0])
    return replace(choice, is_log=bool(scale and scale.is_wide))


def has_means(cut: Slice) -> bool:
    """Whether there are replicates to draw as means."""
    if not cut.is_whole_model or cut.analysis.spec.family.link:
        return False
    found = replicates(cut.analysis)
    return bool(found.df or cut.analysis.spec.data.sd) and len(found.counts) <= _MAX_MEANS


def _means(cut: Slice, is_error: bool) -> list[Layer]:
    rows, found = cut.analysis.dataset.training, replicates(cut.analysis)
    firsts = rows.at(np.unique(found.sets, return_index=True)[1])
    x = cut.analysis.design.filled(firsts.inputs)[cut.feature]
    y = np.bincount(found.sets, rows.target) / found.counts
    squares = np.bincount(found.sets, (rows.target - y[found.sets]) ** 2)
    bars = np.sqrt(squares / np.maximum(found.counts - 1, 1) / (found.counts if is_error else 1))
    if sd := cut.analysis.spec.data.sd:  # a row that stands alone has its own
        given = cut.analysis.dataset.columns.number(sd)[firsts.positions]
        transform = cut.analysis.spec.transform
        bars = np.where(found.counts > 1, bars, given * transform.slope(transform.inverse(y)))
    layers: list[Layer] = []
    for code in range(len(cut.levels)):
        own = firsts.inputs[cut.by] == code if cut.by else slice(None)
        colour: Colour = code if cut.by else "ink"
        bar = ("SE" if is_error else "SD") if found.df else sd
        legend = "" if code else f"mean ± {bar}"
        layers.append(
            Segments(np.column_stack([x, y - bars, x, y + bars])[own], colour, 1.3, has_caps=True)
        )
        layers.append(Points(x[own], y[own], colour, size=6, legend=legend))
    return layers


def _unknowns(fit: Fit) -> list[Points]:
    positions = unknown_rows(fit)[:_MAX_UNKNOWNS]
    found = invert_rows(fit, own_rows(fit, positions))["estimate"].to_numpy()
    x = fit.dataset.encoding.encoded(fit.dataset.encoding.numeric[0], found)
    y = fit.transform.forward(fit.dataset.columns.number(fit.target)[positions])
    own = ~np.isnan(x)
    return [Points(x[own], y[own], "danger", positions[own], "ring", 8, legend="unknowns")]


def styled_fit(context: Context, choice: SliceRequest) -> Figure:
    fit, style = context.fit, context.document.figure
    cut = slice_for(fit.analysis, choice := styled_choice(fit, style, choice))
    figure = with_truth(fit_figure(context, choice, style), context, choice)
    # A row with a stated deviation is a mean already.
    if (style.replicates != "points" or fit.spec.data.sd) and has_means(cut):
        means = fit.analysis.memo(
            (cut, style.replicates), lambda: _means(cut, style.replicates == "se")
        )
        rows = [own for own in figure.layers if isinstance(own, Points) and not own.legend]
        has_rows = style.replicates in ("points", "both")
        kept = [own for own in figure.layers if has_rows or own not in rows]
        bars = [own.ends[:, 1::2] for own in means if isinstance(own, Segments)]
        figure = replace(
            figure,
            layers=[*kept, *means],
            y=replace(figure.y, limits=limits(*figure.y.limits, *bars, margin=0)),
        )
    if style.unknowns and has_unknowns(fit) and cut.feature not in fit.dataset.encoding.levels:
        marks = context.later(fit.memo, "drawn unknowns", lambda: _unknowns(fit)) or []
        heights = limits(*(own.y for own in marks), sum(figure.y.limits) / 2)
        span = limits(*figure.y.limits, *heights, margin=0)
        figure = replace(figure, layers=[*figure.layers, *marks], y=replace(figure.y, limits=span))
    figure = cut.log_scale.across(figure) if cut.log_scale else figure
    return by_level(with_log_height(figure) if style.log_y else figure, len(cut.levels))


def paper_figure(context: Context, choice: SliceRequest) -> Figure:
    figure, style = styled_fit(context, choice), context.document.figure
    layers = figure.layers
    if any(own.legend == "unknowns" for own in layers):
        rows = [own for own in layers if isinstance(own, Points) and not own.legend]
        layers = [replace(own, legend="standards") if [own] == rows else own for own in layers]
    return replace(
        figure,
        title=style.title,
        x=replace(figure.x, label=style.x_title or figure.x.label),
        y=replace(figure.y, label=style.y_title or figure.y.label),
        layers=layers if style.key else [replace(own, legend="") for own in layers],
        caption=figure_equation(context.fit) if style.equation else "",
    )
