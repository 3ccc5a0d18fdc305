"""Validation, one fold at a time: the rows held out, that fold's curve, and the running mean."""

import numpy as np

from lsq_gui.analysis.equation import number
from lsq_gui.core.arrays import Floats
from lsq_gui.teaching.folds import FoldFit, fold_fits
from lsq_gui.views.common import diagonal
from lsq_gui.views.context import Context
from lsq_gui.views.figure import Axis, Figure, Handle, Layer, Points, Rule, Segments, line
from lsq_gui.views.learn.stage import stage


def _fits(context: Context) -> list[FoldFit]:
    is_penalised = bool(context.fit.lam)
    return context.once(f"folds {is_penalised}", lambda own: fold_fits(own, is_penalised))


def fold_count(context: Context) -> int:
    return len(_fits(context))


def fold_figure(context: Context, fold: int) -> Figure:
    fit, fits, own = context.fit, _fits(context), stage(context)
    found, rows = fits[fold := min(fold, len(fits) - 1)], own.rows
    y, predicted = rows.target, found.predict(rows.inputs, fit.lam)
    x, held, layers = predicted if own.grid is None else own.x, found.held, list[Layer]()
    if own.grid is None:
        layers.append(diagonal(own.across.limits, "this fold's fit"))
    else:
        layers.append(
            line(own.grid_x, fit.predict(own.grid), "faint", legend="all rows", dashed=True)
        )
        layers.append(
            line(own.grid_x, found.predict(own.grid, fit.lam), "accent", legend="without them")
        )
    layers += [
        Segments(np.column_stack([x, y, x, predicted])[held], "second", 1.5),
        Points(x[found.trained], y[found.trained], rows=rows.positions[found.trained]),
        Points(x[held], y[held], "second", rows.positions[held], size=9, legend="held out"),
    ]
    return Figure(f"Fold {fold + 1} of {len(fits)}", own.across, own.up, layers)


def fold_errors(context: Context) -> Floats:
    """Each fold's mean squared error, and in a second row its weight."""
    fit, fits = context.fit, _fits(context)
    return fit.memo("errors of folds", lambda: np.array([own.error(fit.lam) for own in fits]).T)


def running_figure(context: Context, fold: int) -> Figure:
    errors, weights = fold_errors(context)
    count, done = len(errors), min(fold + 1, len(errors))
    mean, x = float(np.average(errors[:done], weights=weights[:done])), np.arange(1.0, done + 1)
    bars, width = np.column_stack([x, 0 * x, x, errors[:done]]), 14 if count <= 15 else 4
    layers = [
        Segments(bars[:-1], "faint", width),
        Segments(bars[-1:], "second", width),
        Rule(mean, colour="accent", legend="their mean"),
        Rule(context.fit.training_error, dashed=True, legend="training error"),
    ]
    title = f"Mean so far: {number(mean, 3)}"
    if done == count:
        title = f"Validated error: {number(mean, 3)}, whose root is {number(mean**0.5)}"
    return Figure(
        title,
        Axis("fold", (0.4, count + 0.6), whole=True),
        Axis("mean squared error", (0, 1.1 * float(errors.max()) or 1.0), steady=True),
        layers,
        handle=Handle(done + 0.42, lambda x: min(max(round(x), 1), count) - 1),
    )
