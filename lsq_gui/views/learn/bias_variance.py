"""Fits to many samples, and their error split into bias², variance and noise."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline import Analysis, Memo
from lsq_gui.core.arrays import Floats, random_rows
from lsq_gui.core.bases.block import Inputs
from lsq_gui.data.generated import Sandbox
from lsq_gui.teaching import simulation
from lsq_gui.teaching.sandbox import truth_of
from lsq_gui.teaching.simulation import Scatter, between
from lsq_gui.views import common
from lsq_gui.views.context import Context, TaskResult
from lsq_gui.views.figure import Axis, Figure, Layer, Lines, Points, limits, line
from lsq_gui.views.learn.sandbox_figure import curve_axes
from lsq_gui.views.learn.truth import truth_line
from lsq_gui.views.slices import Slice, SliceRequest, slice_for

DRAWING = "Drawing samples…"
_CURVE_POINTS, _PROBE_ROWS, _MAX_POINTS = 100, 200, 2_000


@dataclass(frozen=True, eq=False)
class _Stage:
    """Where the curves are drawn, and what stands still behind them."""

    x: Floats
    values: dict[str, Floats] | None  # of a sandbox's features at each x
    columns: Floats  # of the user's own design at each x
    axes: tuple[Axis, Axis]
    backdrop: list[Layer]


def _stage(cut: Slice, sandbox: Sandbox | None) -> _Stage:
    analysis, dataset = cut.analysis, cut.analysis.dataset
    rows = common.bounded(dataset.training, _MAX_POINTS)
    across = cut.across(rows)
    alone = cut.is_whole_model and (sandbox is None or sandbox.is_curve)
    backdrop: list[Layer] = [Points(across, rows.target, rows=rows.positions, still=True)] * alone
    up = Axis(dataset.target_name, limits(rows.target, margin=0.12))
    if sandbox is None:
        axes = common.feature_axis(dataset, cut.feature, cut.span), up
        return _Stage(cut.x, None, cut.points.columns, axes, backdrop)
    x = np.linspace(*((0.0, 1.0) if sandbox.is_curve else (-2.5, 2.5)), _CURVE_POINTS)
    values = dict.fromkeys(sandbox.names, np.zeros(len(x))) | {cut.feature: x}
    axes = (
        curve_axes(sandbox, rows.target) if alone else (Axis(cut.feature, limits(x, margin=0)), up)
    )
    backdrop.insert(0, truth_line(x, sandbox.mean(values)))
    return _Stage(x, values, analysis.design.columns(Inputs(values, len(x))), axes, backdrop)


def _stage_for(context: Context, feature: str | None) -> _Stage:
    analysis, sandbox = context.fit.analysis, truth_of(context.document)
    cut = slice_for(analysis, SliceRequest(feature, ""))
    return analysis.memo((cut, "stage", sandbox), lambda: _stage(cut, sandbox))


def _bootstrap(analysis: Analysis, curve: Floats, count: int) -> Iterator[Scatter]:
    rows, lambdas = analysis.dataset.training, simulation.lambdas_for(analysis)
    probes = rows.at(random_rows(len(rows), _PROBE_ROWS))
    columns = np.hstack([analysis.design.columns(probes.inputs), curve])
    fits = simulation.bootstrap_fits(analysis, lambdas, count)
    return simulation.scatter_of((f.predict(columns) for f in fits), lambdas, len(probes), None)


def scatter_for(context: Context, feature: str | None) -> TaskResult[Scatter]:
    """At every λ, from the background, so that moving λ only interpolates."""
    analysis, sandbox = context.fit.analysis, truth_of(context.document)
    stage, count = _stage_for(context, feature), simulation.affordable(analysis, simulation.SAMPLES)

    def steps() -> Iterator[Scatter]:
        if sandbox is None:
            return _bootstrap(analysis, stage.columns, count)
        lambdas = simulation.lambdas_for(analysis)
        return simulation.fresh_scatter(sandbox, analysis.spec, lambdas, count, stage.values)

    # Only the latest feature's are kept, since the curves at every λ are large.
    owner = analysis.memo.latest("scatter", stage, Memo)
    return context.gradually(owner, "scatter", steps)


def samples_figure(context: Context, feature: str | None = None) -> Figure:
    fit, stage = context.fit, _stage_for(context, feature)
    task, is_fresh = scatter_for(context, feature), stage.values is not None
    own = fit.model.predict(stage.columns)
    layers = [*stage.backdrop]
    notes = [task.excuse(DRAWING)]
    if scatter := task.optional():
        curves = between(scatter.lambdas, scatter.curves, fit.lam)
        mean = between(scatter.lambdas, scatter.mean_curve, fit.lam)
        legend = f"{len(curves)} of the fits"
        layers += [
            Lines(stage.x, curves, ["accent"] * len(curves), opacity=0.38, legend=legend),
            line(stage.x, mean, "second", legend=f"mean of {scatter.samples}"),
        ]
        notes = [f"Each at λ = {number(fit.lam, 3)}"] if fit.spec.penalised else []
    layers.append(line(stage.x, own, "ink", width=1.0, legend="your fit"))
    if not any(isinstance(layer, Points) for layer in stage.backdrop):
        notes.append("other features at their average")
    caption = "; ".join(notes)
    title = "Fits to fresh samples" if is_fresh else "Fits to bootstrap samples"
    return Figure(title, *stage.axes, layers, caption[:1].upper() + caption[1:])
