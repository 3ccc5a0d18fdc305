"""Bias², variance and noise against λ or the size of the basis; and the learning curve."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline import Analysis, Memo
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases import KINDS
from lsq_gui.data.generated import Sandbox
from lsq_gui.teaching import learning_curve, simulation
from lsq_gui.teaching.sandbox import truth_of
from lsq_gui.teaching.simulation import Scatter, between
from lsq_gui.views.context import Context
from lsq_gui.views.explore.path_figure import lambda_axis, lambda_handle
from lsq_gui.views.explore.size_figure import resized, sizable_bases, size_family, size_handle
from lsq_gui.views.figure import Axis, Colour, Figure, Layer, Rule, Text, limits, line
from lsq_gui.views.learn.bias_variance import DRAWING, scatter_for
from lsq_gui.views.learn.outlines import bar
from lsq_gui.views.learn.truth import TRUTH
from lsq_gui.views.slices import leading_feature

TITLE = "Bias and variance"
_COLOURS: dict[str, Colour] = {
    "bias²": "second",
    "variance": "accent",
    "noise": TRUTH,
    "sum": "ink",
    "validated error": "ink",
}
_MAX_SIZES = 15


def _parts(scatter: Scatter, sandbox: Sandbox) -> dict[str, Floats]:
    assert scatter.squared_bias is not None
    noise = np.full(len(scatter.variance), sandbox.noise_variance)
    parts = {"bias²": scatter.squared_bias, "variance": scatter.variance, "noise": noise}
    return parts | {"sum": scatter.squared_bias + scatter.variance + noise}


def _curves(across: Axis, x: Floats, parts: dict[str, Floats]) -> Figure:
    """The last part is the whole error. The axis is set by its best value: the worst is wild."""
    whole = [*parts.values()][-1]
    top = min(4 * float(whole.min()), 1.15 * float(whole.max())) or 1.0
    layers = [
        line(x, y, _COLOURS[name], legend=name, still=True, dashed=name == "noise", width=1.5)
        for name, y in parts.items()
    ]
    return Figure(TITLE, across, Axis("mean squared error", (-0.03 * top, 1.1 * top)), layers)


def _by_lambda(analysis: Analysis, scatter: Scatter, sandbox: Sandbox | None) -> Figure:
    x = np.log10(scatter.lambdas[:-1])
    if sandbox:
        parts = {name: y[:-1] for name, y in _parts(scatter, sandbox).items()}
        return _curves(lambda_axis(analysis), x, parts)
    parts = {"variance": scatter.variance[:-1]}
    if curve := analysis.cv:
        parts["validated error"] = np.interp(-x, -np.log10(curve.lambdas), curve.error)
    return replace(
        _curves(lambda_axis(analysis), x, parts),
        caption="Variance by bootstrap, which overstates it on few rows",
    )


def _as_bars(analysis: Analysis, scatter: Scatter, sandbox: Sandbox | None) -> Figure:
    parts = _parts(scatter, sandbox) if sandbox else {"variance": scatter.variance}
    if not sandbox and analysis.cv:
        parts["validated error"] = analysis.cv.error
    top = max(float(values[0]) for values in parts.values()) or 1.0
    layers: list[Layer] = []
    for place, (name, values) in enumerate(reversed(parts.items())):
        value = float(values[0])
        layers += [bar(0, value, place, _COLOURS[name]), Text(1.25 * top, place, number(value, 3))]
    up = Axis("", (-0.6, len(parts) - 0.4), levels=[*reversed(parts)])
    return Figure(TITLE, Axis("mean squared error", (0, 1.5 * top)), up, layers)


def _by_size(context: Context, sandbox: Sandbox) -> Figure | None:
    fit, spec = context.fit, context.fit.spec
    feature = leading_feature(fit.analysis)
    if not (bases := sizable_bases(spec, feature)):
        return None
    size, kind = bases[-1].size, KINDS[bases[-1].kind]
    top = max(size, min(15 * (size // 16 + 1), kind.largest_size, sandbox.rows - 1))
    sizes = np.unique(np.linspace(1, top, min(top, _MAX_SIZES)).round())
    whose, family = size_family(spec, feature)
    count = simulation.affordable(fit.analysis, simulation.SAMPLES // 2)
    across = Axis(kind.size_name.lower(), (0.5, top + 0.5), whole=True)

    def sweep() -> Iterator[Figure]:
        found: list[dict[str, Floats]] = []
        for other in sizes:
            sized = resized(family, feature, int(other))
            *_, scatter = simulation.fresh_scatter(sandbox, sized, np.zeros(1), count)
            found.append(_parts(scatter, sandbox))
            parts = {name: np.concatenate([one[name] for one in found]) for name in found[0]}
            yield _curves(across, sizes[: len(found)], parts)

    # Shared by all sizes, so that dragging the size draws no new samples.
    owner = context.pipeline.cached(("bias by size", sandbox, whose, family), Memo)
    figure = context.gradually(owner, top, sweep).required(DRAWING)
    return replace(figure, handle=size_handle(size, top, f"{across.label} {size}"))


def dragged_to(analysis: Analysis, spec: Spec, value: float) -> Spec:
    """The settings after the handle of `tradeoff_figure` has moved."""
    if spec.penalised:
        return spec.changed(lam=value)
    return resized(spec, leading_feature(analysis), round(value))


def tradeoff_figure(context: Context, feature: str | None = None) -> Figure:
    fit, analysis, sandbox = context.fit, context.fit.analysis, truth_of(context.document)
    if sandbox and not fit.spec.penalised and (figure := _by_size(context, sandbox)):
        return figure
    scatter = scatter_for(context, feature).required(DRAWING)
    if not fit.spec.penalised:
        return _as_bars(analysis, scatter, sandbox)
    figure = analysis.memo.latest(
        "tradeoff", scatter, lambda: _by_lambda(analysis, scatter, sandbox)
    )
    return replace(figure, handle=lambda_handle(fit))


def learning_figure(context: Context) -> Figure:
    fit, analysis, sandbox = context.fit, context.fit.analysis, truth_of(context.document)

    def steps() -> Iterator[learning_curve.LearningCurve]:
        if sandbox:
            return learning_curve.from_sandbox(analysis, sandbox)
        return learning_curve.from_rows(analysis)

    curve = context.gradually(analysis.memo, ("learning curve", sandbox), steps).required(DRAWING)
    training, new = between(curve.lambdas, curve.errors, fit.lam)
    x = np.log10(curve.sizes)
    done = x[len(x) - len(new) :]
    layers: list[Layer] = [
        line(done, training, "muted", legend="training", dashed=True, width=1.5),
        line(done, new, "ink", legend="true" if sandbox else "held out", width=1.5),
    ]
    if sandbox:
        layers += [
            Rule(sandbox.noise_variance, colour=TRUTH, dashed=True, legend="noise"),
            Rule(float(np.log10(sandbox.rows)), True, label="your n"),
        ]
    # The same at every λ: from the best error with the most rows to that of a flat line.
    best = float(curve.errors[:, 1, -1].min())
    top = max(3 * best, 1.3 * min(analysis.null_loss / fit.count, 10 * best)) or 1.0
    return Figure(
        "Learning curve",
        Axis("rows", limits(x, margin=0.03), log=True),
        Axis("mean squared error", (-0.03 * top, top)),
        layers,
        "Medians",
    )
