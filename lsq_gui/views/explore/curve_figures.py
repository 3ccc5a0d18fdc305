"""What Explore shows of a curve: its components, the profile of its error, and its parameters."""

from dataclasses import dataclass, replace

import numpy as np

from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline import Fit, Memo
from lsq_gui.analysis.spec.curves import kind_of
from lsq_gui.core.arrays import Floats
from lsq_gui.core.curves import profile
from lsq_gui.core.curves.search import sampled
from lsq_gui.messages import InputError, percent
from lsq_gui.views import common
from lsq_gui.views.context import Context
from lsq_gui.views.explore.styled_fit import styled_choice
from lsq_gui.views.figure import Axis, Figure, Handle, Layer, Lines, Points, Rule, limits, line
from lsq_gui.views.slices import SliceRequest, slice_for

_QUICK_CELLS = 3000  # rows × values of a curve whose profile is found at once
_STEPS = 20  # on each side


def components_figure(context: Context, choice: SliceRequest) -> Figure:
    fit = context.fit
    assert fit.curve is not None
    cut = slice_for(fit.analysis, styled_choice(fit, context.document.figure, choice))
    parts, curves = fit.curve.tangent.components(cut.grid), cut.curves(fit)
    heights = np.reshape([*parts.values()], (len(parts), len(cut.levels), len(cut.x)))
    layers: list[Layer] = [Rule(0.0, colour="faint")]
    layers.append(Lines(cut.x, curves, ["ink"] * len(curves), width=2.0, legend="sum"))
    for level in range(len(cut.levels)):
        colours, labels = list(range(len(parts))), None if level else "peak"
        layers.append(Lines(cut.x, heights[:, level], colours, [*parts], 1.5, labels=labels))  # type: ignore[arg-type]
    figure = Figure(
        "Basis expansion",
        common.feature_axis(fit.dataset, cut.feature, cut.span),
        Axis("part of the curve", limits(heights, curves, 0.0, margin=0.1), steady=True),
        layers,
        hint="Each is a parameter times a shape that the others set",
    )
    return cut.log_scale.across(figure) if cut.log_scale else figure


@dataclass(frozen=True, eq=False)
class _Profile:
    values: Floats
    losses: Floats
    least: float
    rise: float


def _profile(fit: Fit, place: int) -> _Profile:
    curve = fit.curve
    assert curve is not None
    best, (low, high) = curve.tangent.point[place], curve.span(place)
    shares = np.linspace(0, 1, _STEPS) ** 1.5  # closer near the minimum
    values = np.unique([best + (end - best) * shares for end in (low, high)])
    if curve.final.is_positive[place] and low > 0:
        values = np.unique([best * (end / best) ** shares for end in (low, high)])
    problem, width = curve.final, len(curve.tangent.point)
    work = profile.work_for_a_row(4 * _STEPS, width)
    some = sampled(problem, max(int(profile.MAX_WORK / work), 500))
    losses = profile.along(some, curve.tangent.point, place, values)
    least = float(curve.found.losses[0])
    return _Profile(
        values,
        losses * least / (losses.min() or 1.0) if some is not problem else losses,
        least,
        curve.rise(fit.level),
    )


def usual_parameter(fit: Fit) -> str:
    """The one that was held last, or else the first that is not linear."""
    assert fit.curve is not None
    tangent, held = fit.curve.tangent, [name for name, _ in fit.spec.curve.fixed]
    bent = [
        own
        for own, k in zip(tangent.labels, tangent.problem.owners, strict=True)
        if k not in tangent.problem.form.linear
    ]
    return next(name for name in (*held[::-1], *bent, *tangent.labels) if name in tangent.labels)


def profile_figure(context: Context, name: str | None) -> Figure:
    fit, pipeline = context.fit, context.pipeline
    curve = fit.curve
    assert curve is not None
    labels = curve.tangent.labels
    name = name if name in labels else usual_parameter(fit)
    place, free = labels.index(name), fit.spec.with_fixed(name, None)
    memo = pipeline.cached((fit.dataset, "profiles"), Memo)
    key = name, frozenset(free.curve.fixed), replace(free.curve, fixed=()), fit.level

    def find() -> _Profile:
        return _profile(pipeline.fit(fit.table, free), place)

    is_quick = fit.count * len(labels) <= _QUICK_CELLS
    found = memo(key, find) if is_quick else context.task(memo, key, find).required()
    if len(found.values) < 2:
        raise InputError(f"{name} is held for all the groups.")
    is_log = bool(curve.final.is_positive[place] and found.values[0] > 0)
    value, loss = float(curve.tangent.point[place]), float(curve.found.losses[0])
    x, at = (
        np.log10(np.maximum(own, 1e-300)) if is_log else own
        for own in (found.values, np.array([value]))
    )
    layers: list[Layer] = [
        line(x, np.where(np.isinf(found.losses), np.nan, found.losses), "accent", still=True)
    ]
    if found.rise:
        layers.append(
            Rule(found.least + found.rise, dashed=True, legend=f"{percent(fit.level)} interval")
        )
    layers.append(Points(at, np.array([loss]), "ink", size=8))
    top = min(found.least + 12 * found.rise or np.inf, limits(found.losses)[1])

    def value_at(position: float) -> float:
        own = min(max(position, x[0]), x[-1])
        return float(f"{10**own if is_log else own:.6g}")

    return Figure(
        "Profile",
        Axis(name, limits(x, margin=0.02), log=is_log),
        Axis(
            "squared error",
            limits(found.least, top, loss, found.least + found.rise, margin=0.12),
            steady=True,
        ),
        layers,
        handle=Handle(float(at[0]), value_at, f"{name} = {number(value)}"),
        hint="The others are refitted",
    )


@dataclass(frozen=True)
class Parameter:
    """One fitted value, as its slider shows it."""

    name: str  # of the parameter, whatever the group
    label: str
    meaning: str
    value: float
    is_held: bool
    span: tuple[float, float]
    is_log: bool


def parameters(context: Context, group: str | None) -> list[Parameter]:
    """Those of one group."""
    if (curve := context.fit.curve) is None:
        return []
    tangent, problem = curve.tangent, curve.final
    levels = context.fit.dataset.encoding.levels.get(tangent.by or "", ())
    places = problem.places[:, levels.index(str(group)) if group in levels else 0].tolist()
    meanings, found = kind_of(context.fit.spec.curve.curve).parameters, []
    for name, place in zip(problem.form.names, places, strict=True):
        value, span = float(tangent.point[place]), curve.span(place)
        if not span[0] < span[1]:  # rounding can close it, and a slider needs a length
            half = abs(value) / 2 or 1.0
            span = value - half, value + half
        is_held, is_log = not problem.free[place], bool(problem.is_positive[place] and span[0] > 0)
        found.append(
            Parameter(
                name, tangent.labels[place], meanings.get(name, ""), value, is_held, span, is_log
            )
        )
    return found
