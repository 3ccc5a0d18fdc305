"""A sparse model's prediction interval, quickly enough for a drag."""

import numpy as np

from lsq_gui.analysis.inference import tests as inference
from lsq_gui.core.arrays import Floats
from lsq_gui.views.context import Context


def held_out_reach(context: Context, weights: Floats) -> Floats | None:
    reach = _for_weight_one(context)
    return None if reach is None else reach / np.sqrt(weights)


def _for_weight_one(context: Context) -> float | None:
    """Read off the grid while λ moves, and exact once it rests."""
    fit, level = context.fit, context.fit.spec.level
    on_grid = context.later(
        fit.analysis.memo,
        ("reach", level),
        lambda: inference.held_out_reach_on_grid(fit.analysis, level),
    )
    if on_grid is None:
        return None
    if fit.grid_place is not None:
        return float(on_grid[fit.grid_place])
    exact = context.later(fit.memo, "reach", lambda: inference.held_out_reach(fit))
    return fit.between(on_grid) if exact is None else exact
