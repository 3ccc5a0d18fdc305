"""What the truth says about a fit: E[y|x], the true error, and which terms are real."""

from dataclasses import replace

import numpy as np

from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Inputs
from lsq_gui.data.generated import Sandbox
from lsq_gui.messages import InputError
from lsq_gui.teaching.sandbox import truth_of
from lsq_gui.views.context import Context
from lsq_gui.views.figure import (
    Axis,
    Colour,
    Figure,
    Layer,
    Lines,
    Points,
    Rule,
    Segments,
    Text,
    limits,
    line,
)
from lsq_gui.views.learn.outlines import bar, rounded_up
from lsq_gui.views.slices import Slice, SliceRequest, slice_for

TRUTH: Colour = 2  # green, wherever the truth is drawn


def truth_line(x: Floats, y: Floats) -> Lines:
    return line(x, y, TRUTH, legend="truth E[y|x]", still=True, dashed=True)


def _along(cut: Slice, sandbox: Sandbox) -> Lines:
    if sandbox.is_curve:
        x = np.linspace(0, 1, 400)
        return truth_line(x, sandbox.mean({"x": x}))
    dataset = cut.analysis.dataset
    rows = dataset.training
    averages = {
        name: np.average(column[rows.positions], weights=rows.weights)
        for name, column in dataset.columns.numbers(sandbox.names).items()
    }
    values = {name: np.full(len(cut.x), average) for name, average in averages.items()}
    return truth_line(cut.x, sandbox.mean(values | {cut.feature: cut.x}))


def with_truth(figure: Figure, context: Context, choice: SliceRequest) -> Figure:
    """A figure from `fit_figure` with E[y|x] added, where that is known and applies."""
    sandbox, analysis = truth_of(context.document), context.fit.analysis
    if sandbox is None or context.fit.family.link:
        return figure
    cut = slice_for(analysis, choice)
    if figure.x.label != cut.feature:  # predicted against actual
        return figure
    truth = analysis.memo((cut, sandbox), lambda: _along(cut, sandbox))
    return replace(figure, layers=[truth, *figure.layers])


def regret(fit: Fit, sandbox: Sandbox) -> float:
    """E[(f(x) − E[y|x])²]."""

    def at_probes() -> tuple[Floats, Floats]:
        probes = sandbox.probes()
        truth = sandbox.mean(probes)
        return fit.design.columns(Inputs(probes, len(truth))), truth

    columns, truth = fit.analysis.memo(("probes", sandbox), at_probes)
    return float(np.mean((fit.model.predict(columns) - truth) ** 2))


def error_figure(context: Context) -> Figure:
    fit, sandbox = context.fit, truth_of(context.document)
    score = context.validated()
    errors = {"training": fit.training_error, "validated": score.error if score else np.nan}
    layers: list[Layer] = []
    texts = {name: number(error, 3) for name, error in errors.items()}
    curve = fit.analysis.cv
    unit = float(curve.error.min()) if curve else fit.analysis.null_loss / fit.count
    if sandbox:
        noise, excess = sandbox.noise_variance, regret(fit, sandbox)
        errors["true"], unit = noise + excess, noise or unit
        texts["true"] = f"{number(noise + excess, 3)} = {number(noise, 3)} + {number(excess, 3)}"
        layers += [
            bar(0, noise, 0, TRUTH, "irreducible noise"),
            bar(noise, noise + excess, 0, "second", "regret"),
            Rule(noise, True, TRUTH, dashed=True),
        ]
    # One wild fold must not flatten the other bars, so its own may be cut short.
    steady = max(fit.training_error, errors.get("true", 0.0))
    top = rounded_up(max(steady, float(np.fmin(errors["validated"], 1.5 * steady))), 3 * unit)
    colours: dict[str, Colour] = {"training": "points", "validated": "accent"}
    for place, (name, error) in enumerate(reversed(errors.items())):
        if name in colours and np.isfinite(error):
            layers.append(bar(0, min(error, top), place, colours[name]))
        # The numbers have a column of their own, beyond the longest bar.
        layers.append(
            Text(1.3 * top, place, texts[name] + (", off the scale" if error > top else ""))
        )
    return Figure(
        "Mean squared error",
        Axis("", (0, 1.6 * top), last_tick=top),
        Axis("", (-0.55, len(errors) - 0.45), levels=[*reversed(errors)]),
        layers,
        "" if sandbox else "The true error is not known; validation estimates it",
    )


def terms_figure(context: Context) -> Figure:
    """The sparse model's true coefficients beside the fitted ones."""
    fit, sandbox = context.fit, truth_of(context.document)
    if sandbox is None or sandbox.is_curve:
        raise InputError("Only the sparse linear model has true terms.")
    names, true = sandbox.names, sandbox.true_coefficients

    def half_steps() -> Floats:
        """With these a feature's coefficient is its slope from −1 to 1, whatever its basis."""
        ends = [dict(zip(names, sign * np.eye(len(names)), strict=True)) for sign in (1, -1)]
        high, low = (fit.design.columns(Inputs(end, len(names))) for end in ends)
        return (high - low) / 2

    slopes = fit.model.effect(fit.analysis.memo(("slopes", names), half_steps))
    owners = {fit.design.owners[j] for j in np.flatnonzero(fit.model.in_use)}
    chosen, is_true = np.array([name in owners for name in names]), true != 0
    x, size = np.arange(float(len(names))), 7 if len(names) <= 40 else 4
    found, false = chosen & is_true, chosen & ~is_true
    layers = [
        Rule(0.0, colour="faint"),
        Segments(np.column_stack([x, 0 * x, x, slopes])[chosen], "muted"),
        Points(x[is_true], true[is_true], TRUTH, symbol="ring", size=12, legend="true coefficient"),
        Points(x[found], slopes[found], "accent", size=7, legend="true, in use"),
        Points(x[false], slopes[false], "danger", symbol="cross", size=size, legend="false"),
    ]
    numbers = [str(j + 1) for j in range(len(names))]
    extent = rounded_up(1.05 * float(np.abs(slopes).max()), 2.8)
    return Figure(
        f"Terms in use: {found.sum()} of {is_true.sum()} true, {false.sum()} false",
        Axis("feature", limits(-0.5, len(names) - 0.5, margin=0.02), levels=numbers),
        Axis("coefficient", (-extent, extent)),
        layers,
    )
