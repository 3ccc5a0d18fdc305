"""The prediction over two features, with the others as set in the profiler."""

import numpy as np

from lsq_gui.analysis.inference.intervals import DesignPoints, predictions
from lsq_gui.analysis.pipeline import Analysis
from lsq_gui.core.arrays import Bools, Floats, Ints, chunks
from lsq_gui.core.bases.block import Inputs
from lsq_gui.messages import InputError
from lsq_gui.views import common
from lsq_gui.views.context import Context
from lsq_gui.views.contours import contour_layers
from lsq_gui.views.figure import Axis, Figure, Image, Layer, Points, limits
from lsq_gui.views.predict.profiler import Values, design_at, point

_MAP_CELLS = 60


def map_features(analysis: Analysis, across: str | None, up: str | None) -> tuple[str, str]:
    """The two that were asked for, or else the most important."""
    levels = analysis.dataset.encoding.levels
    ranked = sorted(common.features_by_importance(analysis), key=lambda name: name in levels)
    if len(ranked) < 2:
        raise InputError("A map needs two features.")
    first = across if across in ranked else next(name for name in ranked if name != up)
    return first, up if up in ranked and up != first else next(
        name for name in ranked if name != first
    )


def map_figure(context: Context, values: Values, across: str | None, up: str | None) -> Figure:
    fit, analysis = context.fit, context.fit.analysis
    names = map_features(analysis, across, up)

    def prepare() -> tuple[list[Floats], Floats, Ints, Floats, list[Layer], list[Axis]]:
        at, spans = (
            point(analysis, values),
            [common.feature_range(analysis, name) for name in names],
        )
        axes = [
            common.feature_axis(fit.dataset, name, span)
            for name, span in zip(names, spans, strict=True)
        ]
        grids = [np.linspace(*axis.limits, _MAP_CELLS) for axis in axes]
        mesh = dict(zip(names, (grid.ravel() for grid in np.meshgrid(*grids)), strict=True))
        rows = fit.dataset.training.at(common.random_rows(fit.count, 500))
        seen = [fit.design.filled(rows.inputs)[name] for name in names]
        for k, axis in enumerate(axes):
            if axis.levels:
                mesh[names[k]] = mesh[names[k]].round().clip(0, len(axis.levels) - 1)
                seen[k] = seen[k] + common.jitter(rows.positions * (k + 1))
        part, places = fit.design.part(names)
        held = {
            name: np.full(_MAP_CELLS**2, at[name])
            for block in part.blocks
            for name in block.features
        }
        base = design_at(analysis, at)[:, 0]
        base[places] = 0
        marks: list[Layer] = [
            Points(seen[0], seen[1], "ink", rows.positions, size=3, opacity=0.5),
            Points(
                np.array([at[names[0]]], float),
                np.array([at[names[1]]], float),
                "danger",
                size=10,
                legend="chosen values",
            ),
        ]
        return grids, part.columns(Inputs(held | mesh, _MAP_CELLS**2)), places, base, marks, axes

    grids, columns, places, base, marks, axes = analysis.memo.latest(
        "map", (values, names), prepare
    )
    surface = fit.model.predict_varying(base, places, columns)
    caption = f"Predicted {fit.target}, with the other features as set in the profiler"
    if not fit.is_unique:

        def determined(part: slice) -> Bools:
            whole = np.repeat(base[:, None], part.stop - part.start, axis=1)
            whole[places] = columns[:, part]
            return predictions(fit, DesignPoints(whole)).determined

        parts = chunks(len(surface), max(1, 400_000 // len(base)))
        known = analysis.memo.latest(
            "mapped", (values, names), lambda: np.concatenate(list(map(determined, parts)))
        )
        surface[~known] = np.nan
        caption += "" if known.all() else "; blank where the data do not determine it"
    surface = fit.transform.inverse(surface).reshape(_MAP_CELLS, _MAP_CELLS)
    low, high = limits(surface, margin=0)
    layers = [
        Image((surface - low) / (high - low), axes[0].limits, axes[1].limits),
        *marks,
        *contour_layers(grids[0], grids[1], surface),
    ]
    return Figure("Map", axes[0], axes[1], layers, caption)
