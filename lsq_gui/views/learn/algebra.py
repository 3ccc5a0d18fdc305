"""Beside the projection: what it says in numbers, the Hessian's eigenvalues and the hat matrix."""

from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline import Analysis, Fit, Rows
from lsq_gui.core.arrays import Floats, random_rows
from lsq_gui.core.uncertainty import spread as uncertainty
from lsq_gui.messages import counted
from lsq_gui.teaching import geometry
from lsq_gui.views.context import QUICK_WIDTH, Context
from lsq_gui.views.explore.path_figure import lambda_range
from lsq_gui.views.figure import Axis, Figure, Heat, Layer, Points, Rule, Segments
from lsq_gui.views.learn.projection import column_space
from lsq_gui.views.slices import leading_feature

MAX_HAT_ROWS = 60
_MAX_EIGENVALUES = 100


@dataclass(frozen=True)
class Fact:
    name: str
    value: str
    meaning: str


def facts(context: Context) -> list[Fact]:
    fit, analysis, space = context.fit, context.fit.analysis, column_space(context)
    columns = fit.design.width + analysis.scaling.centred
    normal, (_, _, height) = geometry.orthogonality(fit), space.target
    is_unique = analysis.rank == columns
    solutions = "none" if not space.is_consistent else "one" if is_unique else "many"
    where = "in" if space.is_consistent else "outside"
    fitted = space.place(fit.model.coefficients)[0]
    residual = space.target - fitted
    lengths = float(np.linalg.norm(fitted)), float(np.linalg.norm(residual))
    is_defined = min(lengths) > 1e-7 * float(np.linalg.norm(space.target))
    cosine = -float(fitted @ residual) / (lengths[0] * lengths[1]) if is_defined else 0.0
    residual_length = height if fit.is_least_squares and not is_defined else lengths[1]
    y, foot = ("y − ȳ", "ŷ − ȳ") if space.is_centred else ("y", "ŷ")
    if space.dimensions > 2:
        drawn = f"A plane through ŷ, out of {space.dimensions:,} dimensions"
    else:
        drawn = f"All of it is drawn: a {['point', 'line', 'plane'][space.dimensions]}"
    return [
        Fact(
            "‖Φᵀ(y − ŷ)‖",
            "0" if normal.is_rounding else number(normal.residual, 3),
            "The normal equations hold"
            if normal.is_rounding
            else "Zero but for rounding"
            if fit.is_least_squares
            else f"The {'penalty keeps' if fit.lam else 'bounds keep'} this from zero",
        ),
        Fact(
            "Angle at ŷ",
            f"{np.degrees(np.arccos(np.clip(cosine, -1, 1))):.1f}°" if is_defined else "–",
            f"‖{y}‖ = {number(float(np.hypot(space.target[0], height)), 3)},  "
            f"‖{foot}‖ = {number(lengths[0], 3)},  "
            f"‖y − ŷ‖ = {number(residual_length, 3)}",
        ),
        Fact("Rank of Φ", f"{analysis.rank:,} of {counted(columns, 'column')}", drawn),
        Fact(
            "Solutions of Φw = y",
            solutions,
            f"y is {where} the column space"
            + ("" if is_unique or space.is_consistent else "; many w come closest"),
        ),
    ]


def hessian_figure(context: Context) -> Figure:
    fit, analysis = context.fit, context.fit.analysis
    every = 2 * context.once("curvatures", geometry.curvatures)
    some = np.unique(np.linspace(0, len(every) - 1, _MAX_EIGENVALUES).round().astype(np.intp))
    x: Floats = some.astype(np.float64) + 1
    plain, share = every[some], analysis.path.shares[1]
    positive = every[every > 0] if every[0] > 0 else np.ones(1)
    low, high, lift = float(positive[-1]), float(positive[0]), 2 * fit.lam * share
    if share:
        high += 2 * share * lambda_range(analysis)[1]
    zeros = int((every == 0).sum())
    floor = low / (10_000 if zeros else 3)  # a logarithmic axis has no zero, so this stands for it
    before, after = np.log10(np.maximum([plain, plain + lift], floor))
    size = 7 if len(x) <= 30 else 4
    layers: list[Layer] = [Rule(float(np.log10(floor)), label="zero")] if zeros else []
    if share:
        layers += [
            Segments(np.column_stack([x, before, x, after]), "faint"),
            Points(x, before, "accent", symbol="ring", size=size, legend="λ = 0"),
            Points(x, after, "second", size=size, legend="at this λ"),
        ]
        caption = f"λ adds {number(lift, 3)} to each" if lift else "Raise λ to lift them"
    else:
        layers.append(Points(x, before, "accent", size=size))
        caption = "A zero is a flat valley: many best w" if zeros else "All above zero: one best w"
        if fit.spec.penalised:
            caption = "The L1 penalty adds no curvature"
    bottom, top = float(np.log10(floor)), float(np.log10(3 * high))
    return Figure(
        "Eigenvalues of the Hessian",
        Axis("largest to smallest", (0.4 - len(every) / 50, 1.02 * len(every) + 0.6), whole=True),
        Axis("eigenvalue", (bottom - 0.07 * (top - bottom), top), log=True),
        layers,
        caption,
    )


def _hat_rows(analysis: Analysis) -> tuple[Rows, Floats]:
    rows = analysis.dataset.training
    rows = rows.at(random_rows(len(rows), MAX_HAT_ROWS))
    order = analysis.design.filled(rows.inputs)[leading_feature(analysis)]
    rows = rows.at(np.argsort(order, kind="stable"))
    return rows, analysis.design.columns(rows.inputs)


def hat_matrix(fit: Fit) -> Floats:
    """∂ŷᵢ/∂yⱼ among a few rows, in its symmetric form where they have weights."""
    analysis = fit.analysis
    rows, columns = analysis.memo("hat rows", lambda: _hat_rows(analysis))
    path, lam = fit.model.smoother
    # A sparse model's smoother changes only when its terms do.
    key = path if path is fit.model.path else fit.model.in_use.tobytes()
    path, at = analysis.memo.latest(
        "hat", key, lambda: (path, uncertainty.functions(path, columns))
    )
    root = uncertainty.whitened(path, at, lam)
    if rows.weights is not None:
        root = root * np.sqrt(rows.weights)
    return root.T @ root


def hat_figure(context: Context) -> Figure:
    fit, analysis = context.fit, context.fit.analysis
    column_space(context)  # waits for the decomposition, if that is slow
    if analysis.design.width <= QUICK_WIDTH or fit.estimator.is_linear:
        matrix = fit.memo("hat", lambda: hat_matrix(fit))
    else:
        matrix = context.task(fit.memo, "hat", lambda: hat_matrix(fit)).required()
    count, largest = len(matrix), float(np.abs(matrix).max())
    if count < fit.count:
        caption = f"{count} of {fit.count:,} rows"
    else:
        caption = f"Trace {number(float(matrix.trace()), 3)}"
    return Figure(
        "Hat matrix",
        Axis(f"row of y, in order of {leading_feature(analysis)}", (0, count), levels=()),
        Axis("row of ŷ", (0, count), levels=()),
        [Heat(matrix / (largest or 1.0))],
        f"{caption}; blue up to {number(largest, 2)}, orange below 0",
        equal_scales=True,
    )
