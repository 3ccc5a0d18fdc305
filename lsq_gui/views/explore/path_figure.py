"""The Coefficient path plot; for least squares, the coefficients with their intervals."""

import math
from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.effects.decomposition import decomposition
from lsq_gui.analysis.equation import number
from lsq_gui.analysis.inference import tests
from lsq_gui.analysis.inference.intervals import noise
from lsq_gui.analysis.pipeline import Analysis, Fit
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.polynomial import Polynomial
from lsq_gui.messages import percent
from lsq_gui.views import common
from lsq_gui.views.context import Context
from lsq_gui.views.figure import Axis, Figure, Handle, Layer, Lines, Points, Rule, Segments, limits

TITLE = "Coefficient path"
AXES = {"lambda": "λ", "norm": "L1 norm", "df": "degrees of freedom", "terms": "term"}
_MAX_COLOURED, _MAX_GREY = 24, 300
_MAX_VERTICES = 16_000
_MAX_INTERVALS = 10


def lambda_range(analysis: Analysis) -> tuple[float, float]:
    """From nearly least squares to the empty model."""
    return float(analysis.trace.lambdas[-1]), float(analysis.grid[0])


def lambda_axis(analysis: Analysis) -> Axis:
    return Axis("λ", limits(np.log10(lambda_range(analysis)), margin=0.02), log=True)


def lambda_handle(fit: Fit) -> Handle:
    low, high = np.log10(lambda_range(fit.analysis)).tolist()
    position = min(max(math.log10(fit.lam), low), high) if fit.lam else low
    return Handle(
        position,
        lambda x: 0.0 if x < low else float(10 ** min(x, high)),
        f"λ = {number(fit.lam, 3)}",
    )


@dataclass(frozen=True)
class Penalty:
    """What the Parameters panel shows of λ and its prior."""

    lam: float
    limits: tuple[float, float]
    sigma: float | None = None
    prior: float | None = None


def penalty(context: Context, with_prior: bool) -> Penalty | None:
    fit, prior = context.fit, context.fit.estimator.prior
    if not fit.spec.penalised:
        return None
    if not (with_prior and prior):
        return Penalty(fit.lam, lambda_range(fit.analysis))
    sigma = noise(fit)
    scale = prior.to_scale(sigma, fit.count, fit.lam) if fit.lam else math.inf
    return Penalty(fit.lam, lambda_range(fit.analysis), sigma, scale)


@dataclass(frozen=True, eq=False)
class _Drawing:
    lambdas: Floats
    x: Floats
    layers: list[Layer]
    lowest: Floats  # of any coefficient, from the empty model down to each λ
    highest: Floats
    caption: str


def _draw(analysis: Analysis, against: str) -> _Drawing:
    path, trace = analysis.path, analysis.trace
    if len(trace.lambdas) > 260:  # so many breakpoints cannot be told apart
        trace = trace.thinned(200)
    if analysis.estimator.search:
        parts = decomposition(analysis)
        slopes = path.coefficients(trace).dense(analysis.design.width)[:, 1:]
        lines, values = parts.firsts, parts.sizes(slopes).T
    else:
        lines, values = path.sizes(trace)
    if against == "lambda":
        x = np.log10(trace.lambdas)
    elif against == "norm":
        x = np.abs(values).sum(axis=0)
    else:
        x = path.df(trace) + path.problem.free_rank
    # What matters is a term's size near a good λ, not where it ends up without a penalty.
    sensible = trace.lambdas >= common.reference_fit(analysis).lam / 3
    sizes = np.abs(values[:, sensible]).max(axis=1, initial=0) + 1e-9 * np.abs(values).max(axis=1)
    order = np.argsort(-sizes)[: np.count_nonzero(sizes)]
    coloured, grey = order[:_MAX_COLOURED], order[_MAX_COLOURED : _MAX_COLOURED + _MAX_GREY]
    columns = lines[coloured].tolist()

    def names(columns: list[int]) -> list[str]:
        design = analysis.design
        return [(path.by_feature and design.owners[j]) or design.names[j] for j in columns]

    stride = -(-len(grey) * len(x) // _MAX_VERTICES) or 1
    layers: list[Layer] = [
        Rule(0.0, colour="faint", still=True),
        Lines(
            x[::stride],
            values[grey, ::stride],
            ["faint"] * len(grey),
            names(lines[grey].tolist()),
            still=True,
        ),
        Lines(
            x,
            values[coloured],
            common.term_colours(analysis)[columns].tolist(),
            names(columns),
            1.5,
            labels="left" if against == "lambda" else "right",
            still=True,
        ),
    ]
    breakpoints = path.breakpoints()
    if breakpoints is not None and len(breakpoints) <= 40 and path.unrelaxed is path:
        at = np.flatnonzero(np.isin(trace.lambdas, breakpoints))
        layers.append(
            Points(x[at], np.zeros(len(at)), "muted", size=5, still=True, legend="breakpoint")
        )
    drawn = len(coloured) + len(grey)
    caption = f"The {drawn} largest of {len(order):,}" if drawn < len(order) else ""
    lowest = np.minimum.accumulate(values.min(axis=0, initial=0))
    highest = np.maximum.accumulate(values.max(axis=0, initial=0))
    return _Drawing(trace.lambdas, x, layers, lowest, highest, caption)


def _coefficient_limits(fit: Fit, drawing: _Drawing) -> tuple[float, float]:
    """The whole path, unless its unpenalised end dwarfs the part that is being looked at."""
    heights = drawing.highest - drawing.lowest
    lam = min(fit.lam, common.reference_fit(fit.analysis).lam / 3)
    needed = 2 * heights[min(int(np.searchsorted(-drawing.lambdas, -lam)), len(heights) - 1)]
    # Heights come in steps of four, so that the range seldom changes during a drag.
    allowed = (
        heights[-1] / 4 ** max(math.floor(math.log(heights[-1] / needed, 4)), 0)
        if needed
        else heights[-1]
    )
    last = int(np.searchsorted(heights, allowed * (1 + 1e-9), side="right")) - 1
    low, high = limits(drawing.lowest[last], drawing.highest[last], margin=0.06)
    return low, high + 0.1 * (high - low)  # room for the λ label


def path_figure(context: Context, against: str) -> Figure:
    fit, analysis = context.fit, context.fit.analysis
    if against == "terms":
        return _in_order(fit)
    if not fit.spec.penalised:
        return _coefficients_figure(fit)
    drawing = analysis.memo(("path", against), lambda: _draw(analysis, against))
    x_axis, handle = lambda_axis(analysis), lambda_handle(fit)
    if against != "lambda":
        logs, rising = np.log10(drawing.lambdas), np.maximum.accumulate(drawing.x)
        position = float(np.interp(-handle.position, -logs, drawing.x))
        handle = Handle(position, lambda x: float(10 ** np.interp(x, rising, logs)), handle.label)
        x_axis = Axis(AXES[against], limits(drawing.x, margin=0.02))
    height = "standardised effect" if analysis.path.by_feature else "standardised coefficient"
    by_size = "Categories and bases by their size" if analysis.path.by_feature else ""
    caption = drawing.caption or by_size or _on_powers(fit)
    y_axis = Axis(height, _coefficient_limits(fit, drawing))
    return Figure(TITLE, x_axis, y_axis, drawing.layers, caption, handle)


def _on_powers(fit: Fit) -> str:
    """The table reports powers of x itself, whose coefficients are others."""
    powers = (b for b in fit.design.readable.design.blocks if isinstance(b, Polynomial))
    is_shifted = any(len(block.nodes) > 1 and block.nodes[0] for block in powers)
    return "Powers of the standardised feature" if is_shifted else ""


def _in_order(fit: Fit) -> Figure:
    """Coefficients in the order of the columns, as for the wavelengths of a spectrum."""
    values = fit.standardised
    drawn = np.argsort(-np.abs(values))[: min(np.count_nonzero(values), 2000)]
    sticks = np.column_stack([drawn, np.zeros(len(drawn)), drawn, values[drawn]])
    return Figure(
        "Coefficients",
        Axis("term", (-0.5 - len(values) / 50, len(values) * 1.02 - 0.5), levels=fit.design.names),
        Axis("standardised coefficient", limits(values, 0.0), steady=True),
        [Rule(0.0, colour="faint"), Segments(sticks, "accent", 1.0 if len(drawn) > 60 else 2.0)],
        _on_powers(fit),
    )


def _coefficients_figure(fit: Fit) -> Figure:
    values, half_width = fit.standardised, tests.standardised_half_widths(fit)
    shown = np.sort(np.argsort(-np.abs(values))[:_MAX_INTERVALS])[::-1].tolist()
    values = values[shown]
    half_width = np.nan_to_num(half_width[shown])
    places = np.arange(float(len(shown)))
    names = [fit.design.names[j] for j in shown]
    ends = np.column_stack([values - half_width, values + half_width])
    colours = common.term_colours(fit.analysis)[shown].tolist()
    layers: list[Layer] = [
        Rule(0.0, vertical=True),
        Lines(ends, np.column_stack([places] * 2), colours, names, 2.0),
    ]
    layers += [
        Points(values[k : k + 1], places[k : k + 1], c, size=8) for k, c in enumerate(colours)
    ]
    caption = (
        f"With {percent(fit.level)} intervals"
        if half_width.any()
        else "No intervals can be estimated"
    )
    if powers := _on_powers(fit):
        caption = f"{powers}; {caption.lower()}"
    if len(shown) < fit.design.width:
        caption += f"; the {len(shown)} largest of {fit.design.width:,}"
    return Figure(
        "Coefficients",
        Axis("standardised coefficient", limits(ends, 0.0)),
        Axis("", (-0.7, len(shown) - 0.3), levels=names),
        layers,
        caption,
    )
