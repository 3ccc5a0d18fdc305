"""The sandbox's Fit plot: steady axes, the truth, and the residuals as sticks or squares."""

from dataclasses import replace

import numpy as np

from lsq_gui.analysis.document import FigureStyle
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Inputs
from lsq_gui.data.generated import Sandbox
from lsq_gui.teaching.sandbox import is_editable
from lsq_gui.views.context import Context
from lsq_gui.views.explore.fit_figure import fit_figure
from lsq_gui.views.figure import Axis, Figure, Layer, Lines, Points, Segments, Squares, limits
from lsq_gui.views.learn.truth import with_truth
from lsq_gui.views.slices import SliceRequest, slice_for

_MAX_STICKS = 150


def _sticks(fit: Fit, clouds: list[Points], choice: SliceRequest) -> Floats:
    """From some of the drawn training rows, by their residuals, to the curve."""
    training = fit.dataset.training
    x, y = np.concatenate([[cloud.x, cloud.y] for cloud in clouds], axis=1)
    some = slice(None, None, -(-len(x) // _MAX_STICKS))

    def rows_behind() -> tuple[Floats, Floats]:
        positions = np.concatenate([cloud.rows for cloud in clouds if cloud.rows is not None])
        rows = training.at(np.searchsorted(training.positions, positions[some]))
        return fit.design.columns(rows.inputs), rows.target

    columns, target = fit.analysis.memo((slice_for(fit.analysis, choice), "sticks"), rows_behind)
    residuals = target - fit.model.predict(columns)
    return np.column_stack([x[some], y[some], x[some], y[some] - residuals])


def curve_axes(sandbox: Sandbox, heights: Floats) -> tuple[Axis, Axis]:
    """Set by the truth, so that they stay as points move and samples change."""
    truth = sandbox.mean(sandbox.probes())
    room = 0.35 + 2.5 * np.sqrt(sandbox.noise_variance)
    low, high = float(truth.min() - room), float(truth.max() + room)
    if heights.min() < low or heights.max() > high:
        low, high = limits(low, high, heights, margin=0.03)
    return Axis("x", (-0.03, 1.03)), Axis("y", (low, high))


def _beyond_the_data(fit: Fit) -> Lines:
    """The true error counts every x from 0 to 1, so the curve is shown there too."""
    x = np.linspace(fit.dataset.range_of("x"), (0, 1), 25).T
    y = fit.predict(Inputs({"x": x.ravel()}, x.size)).reshape(x.shape)
    return Lines(x, y, ["accent"] * 2)


def sandbox_figure(context: Context, choice: SliceRequest, sticks: bool, squares: bool) -> Figure:
    fit, sandbox = context.fit, context.document.sandbox
    figure = fit_figure(context, choice, FigureStyle(mean_band=False))
    clouds = [layer for layer in figure.layers if isinstance(layer, Points)]
    under: list[Layer] = []
    caption = figure.caption
    if sticks or squares:
        ends = _sticks(fit, [cloud for cloud in clouds if not cloud.legend], choice)
        under += [Squares(ends)] * squares + [Segments(ends, "second")]
        if len(ends) < fit.count:
            caption = "; ".join(filter(None, [caption, f"{len(ends)} of the residuals drawn"]))
    if sandbox and is_editable(context.document):
        across, up = curve_axes(sandbox, np.concatenate([cloud.y for cloud in clouds]))
        under.append(_beyond_the_data(fit))
        hint = "Click to add a point, drag to move, right-click to delete"
        figure = replace(figure, x=across, y=up, hint=hint)
    figure = replace(figure, layers=[*under, *figure.layers], caption=caption)
    return with_truth(figure, context, choice)
