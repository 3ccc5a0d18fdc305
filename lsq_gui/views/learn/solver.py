"""A trial line with its squared residuals and its place in the bowl of error; the best constant."""

from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.core.arrays import Floats
from lsq_gui.messages import InputError
from lsq_gui.teaching.normal_equations import NormalEquations, normal_equations
from lsq_gui.teaching.sandbox import truth_of
from lsq_gui.views.context import Context
from lsq_gui.views.figure import (
    Axis,
    Figure,
    Handle,
    Layer,
    Lines,
    Points,
    Rule,
    Segments,
    Squares,
    limits,
    line,
)
from lsq_gui.views.learn.stage import Stage, stage
from lsq_gui.views.learn.truth import TRUTH, truth_line

Trial = tuple[float, float] | None  # an intercept and a slope; None for a poor first guess

_MAX_SQUARES, _DRAWS = 60, 150
_CIRCLE = np.array([np.cos(_angles := np.linspace(0, 2 * np.pi, 121)), np.sin(_angles)])


def is_a_line(fit: Fit) -> bool:
    is_plain = fit.design.plain_features == [*fit.dataset.encoding.features]
    return is_plain and len(fit.coefficients) == 2 and fit.spec.terms.intercept != "none"


@dataclass(frozen=True, eq=False)
class Bowl:
    """The mean squared error of a line, over its intercept and its slope."""

    equations: NormalEquations
    lowest: Floats
    curvature: Floats  # half the Hessian

    def error(self, w: Floats) -> float:
        return float(self.equations.squares(w) / self.equations.weights.sum())

    def gradient(self, w: Floats) -> Floats:
        return np.asarray(2 * self.curvature @ (w - self.lowest))

    def placed(self, trial: Trial) -> Floats:
        own = self.equations
        flat = np.average(own.y, weights=own.weights) + own.y.std() / 2
        return np.array((flat, 0.0) if trial is None else trial)

    def downhill(self, trial: Trial) -> tuple[float, float]:
        """Straight against the gradient, for as long as the error falls."""
        slope = self.gradient(w := self.placed(trial))
        w = w - slope * (slope @ slope) / (2 * slope @ self.curvature @ slope or 1.0)
        return float(w[0]), float(w[1])


def bowl(fit: Fit) -> Bowl:
    if not (is_a_line(fit) and fit.analysis.is_full_rank):
        raise InputError("This page needs a straight line through two values of x or more.")
    own = normal_equations(fit.analysis)
    return Bowl(own, own.least_squares, own.gram / own.weights.sum())


def grips(across: Axis) -> Floats:
    """Where the trial line can be held."""
    return np.interp([0.1, 0.9], [0, 1], across.limits)


def trial_figure(context: Context, trial: Trial) -> Figure:
    found, own = bowl(context.fit), stage(context)
    (intercept, slope), x, y = (w := found.placed(trial)), own.x, own.rows.target
    sticks = np.column_stack([x, y, x, intercept + slope * x])[:: -(-len(x) // _MAX_SQUARES)]
    ends, held = np.array(own.across.limits), grips(own.across)
    layers = [
        Squares(sticks),
        Segments(sticks, "second", legend="residual"),
        Points(x, y),
        line(ends, intercept + slope * ends, "ink", legend="your line"),
        Points(held, intercept + slope * held, "ink", symbol="ring", size=12),
    ]
    title = f"Mean squared error: {number(found.error(w), 3)}"
    return Figure(title, own.across, own.up, layers, hint="Drag either handle")


def bowl_figure(context: Context, trial: Trial) -> Figure:
    fit, found = context.fit, bowl(context.fit)
    w, least = found.placed(trial), found.error(found.lowest)
    top = 1.3 * max(found.error(found.placed(None)) - least, 1e-12 * least, 1e-300)
    rows = found.equations  # whose root keeps the digits that the curvature loses far from x = 0
    root = np.linalg.qr(rows.phi * np.sqrt(rows.weights / rows.weights.sum())[:, None], "r")
    ring = np.linalg.solve(root, _CIRCLE)
    rings = found.lowest[:, None] + np.sqrt(top) * np.linspace(0.2, 1, 5)[:, None, None] * ring
    own = found.lowest[:, None] + np.sqrt(max(found.error(w) - least, 0)) * ring
    slope, spans = found.gradient(w), [limits(rings[-1, k], margin=0.08) for k in range(2)]
    layers: list[Layer] = [
        Lines(rings[:, 0], rings[:, 1], ["faint"] * len(rings), legend="equal error"),
        Lines(own[0], own[1:], ["muted"], dashed=True),
        Points(
            found.lowest[:1], found.lowest[1:], "accent", symbol="cross", size=9, legend="least"
        ),
    ]
    if fit.lam:
        layers.append(
            Points(fit.coefficients[:1], fit.coefficients[1:], "accent", size=7, legend="at this λ")
        )
    is_level = found.error(w) - least < 1e-9 * top
    if not is_level:
        end = np.array(found.downhill(trial))
        layers.append(Segments(np.append(w, end)[None], "danger", 2.0, legend="downhill"))
    layers.append(Points(w[:1], w[1:], "ink", size=10))
    parts = ["0", "0"] if is_level else [number(float(part), 2) for part in slope]
    return Figure(
        f"Gradient: ({', '.join(parts)})",
        Axis("intercept w₀", spans[0]),
        Axis("slope w₁", spans[1]),
        layers,
        equal_scales=bool(0.2 < np.ptp(spans[0]) / np.ptp(spans[1]) < 5),
    )


@dataclass(frozen=True, eq=False)
class _Column:
    """The values that y takes at one x."""

    stage: Stage
    x: float
    y: Floats
    constant: float
    is_drawn: bool  # from the truth, and not the nearest rows'


def _column(context: Context, x: float | None, constant: float | None) -> _Column:
    own, sandbox = stage(context), truth_of(context.document)
    if own.grid is None:
        raise InputError("This page needs one numeric feature.")
    x = float(own.grid_x[len(own.grid_x) // 4] if x is None else np.clip(x, *own.grid_x[[0, -1]]))
    if is_drawn := bool(sandbox and sandbox.is_curve):
        assert sandbox is not None
        many = sandbox.draw(np.random.default_rng(0), 20 * _DRAWS)
        noise = (many["y"] - sandbox.mean(many))[np.argsort(np.abs(many["x"] - x))[: _DRAWS // 2]]
        y = sandbox.mean({"x": np.array([x])}) + np.append(noise, -noise)  # whose mean is exact
    else:
        y = own.rows.target[np.argsort(np.abs(own.x - x))[: np.clip(len(own.x) // 6, 3, _DRAWS)]]
    first = own.up.limits[0] + 0.6 * np.ptp(own.up.limits)
    return _Column(own, x, y, float(first if constant is None else constant), is_drawn)


def column_figure(context: Context, x: float | None, constant: float | None) -> Figure:
    found, sandbox = _column(context, x, constant), truth_of(context.document)
    own, spread = found.stage, 0.012 * np.ptp(found.stage.across.limits)
    scatter = found.x + spread * np.sin(7.0 * np.arange(len(found.y)))
    layers: list[Layer] = [Points(own.x, own.rows.target, opacity=0.5)]
    if sandbox and found.is_drawn:
        layers.append(truth_line(own.grid_x, sandbox.mean({"x": own.grid_x})))
    legend = "more y at this x" if found.is_drawn else "the nearest rows"
    layers += [
        Points(scatter, found.y, "second", size=4, opacity=0.6, legend=legend),
        Rule(found.constant, colour="accent", legend="c"),
    ]
    handle = Handle(found.x, float, f"{own.across.label} = {number(found.x, 2)}")
    return Figure("At one x", own.across, own.up, layers, handle=handle)


def constant_figure(context: Context, x: float | None, constant: float | None) -> Figure:
    found = _column(context, x, constant)
    (low, high), mean, variance = found.stage.up.limits, found.y.mean(), found.y.var()
    c, off = np.linspace(low, high, 120), (found.constant - mean) ** 2
    errors = variance + (c - mean) ** 2
    name, top = "E[y|x]" if found.is_drawn else "their mean", 0.35 * float(errors.max())
    layers = [
        line(c, errors, "ink"),
        Rule(float(variance), colour=TRUTH, dashed=True, legend="variance of y"),
        Rule(float(mean), True, TRUTH, name, dashed=True),
        Segments(
            np.array([[found.constant, variance, found.constant, variance + off]]), "second", 4
        ),
        Points(np.array([found.constant]), np.array([variance + off]), "accent", size=9),
    ]
    decimals = 2 - int(np.floor(np.log10(top)))  # the same for all three, so that they add up
    first, second = round(float(variance), decimals), round(float(off), decimals)
    parts = (number(own, 6) for own in (first + second, first, second))
    return Figure(
        "Error: {} = {} + {}".format(*parts),
        Axis("the constant c", (low, high)),
        Axis("mean of (y − c)²", (-0.05 * top, top)),
        layers,
        f"+ (c − {name})²",
        Handle(
            found.constant, lambda c: min(max(c, low), high), f"c = {number(found.constant, 2)}"
        ),
    )
