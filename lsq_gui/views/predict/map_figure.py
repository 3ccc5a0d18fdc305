"""The prediction over two features, with the others as set in the profiler."""

import math

import numpy as np
from contourpy import contour_generator

from lsq_gui.analysis.equation import number
from lsq_gui.analysis.inference.intervals import DesignPoints, predictions
from lsq_gui.analysis.pipeline import Analysis
from lsq_gui.core.arrays import Bools, Floats, Ints, chunks, random_rows
from lsq_gui.messages import InputError
from lsq_gui.views import common
from lsq_gui.views.context import Context
from lsq_gui.views.figure import Axis, Figure, Image, Layer, Points, Segments, Text, limits
from lsq_gui.views.predict.profiler import Values, design_at, point, varied_columns

_MAP_CELLS = 60


def map_features(analysis: Analysis, across: str | None, up: str | None) -> tuple[str, str]:
    """The two that were asked for, or else the most important."""
    levels = analysis.dataset.encoding.levels
    ranked = sorted(common.leading_features(analysis), key=lambda name: name in levels)
    if len(ranked) < 2:
        raise InputError("A map needs two features.")
    first = across if across in ranked else next(name for name in ranked if name != up)
    second = up if up in ranked and up != first else next(name for name in ranked if name != first)
    return first, second


def map_figure(context: Context, values: Values, across: str | None, up: str | None) -> Figure:
    fit, analysis = context.fit, context.fit.analysis
    names = map_features(analysis, across, up)

    def prepare() -> tuple[list[Floats], Floats, Ints, Floats, list[Layer], list[Axis]]:
        at = point(analysis, values)
        axes = [
            common.feature_axis(fit.dataset, name, common.feature_range(analysis, name))
            for name in names
        ]
        grids = [np.linspace(*axis.limits, _MAP_CELLS) for axis in axes]
        mesh = dict(zip(names, (grid.ravel() for grid in np.meshgrid(*grids)), strict=True))
        rows = fit.dataset.training.at(random_rows(fit.count, 500))
        seen = [fit.design.filled(rows.inputs)[name] for name in names]
        for k, axis in enumerate(axes):
            if axis.levels:
                mesh[names[k]] = mesh[names[k]].round().clip(0, len(axis.levels) - 1)
                seen[k] = seen[k] + common.jitter(rows.positions * (k + 1))
        places, columns = varied_columns(analysis, at, mesh)
        base = design_at(analysis, at)
        base[places] = 0
        x, y = np.array([[at[name]] for name in names], float)
        marks: list[Layer] = [
            Points(seen[0], seen[1], "ink", rows.positions, size=3, opacity=0.5),
            Points(x, y, "danger", size=10, legend="chosen values"),
        ]
        return grids, columns, places, base, marks, axes

    grids, columns, places, base, marks, axes = analysis.memo.latest(
        "map", (values, names), prepare
    )
    surface = fit.model.predict_varying(base, places, columns)
    caption = f"Predicted {fit.dataset.outcome}, with the other features as set in the profiler"
    if not fit.is_unique:

        def determined(part: slice) -> Bools:
            whole = common.whole_design(base, places, columns[:, part])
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
        *_contours(grids[0], grids[1], surface),
    ]
    return Figure("Map", axes[0], axes[1], layers, caption)


def _round_levels(low: float, high: float, most: int = 9) -> Floats:
    if not high - low > 1e-12 * max(abs(low), abs(high)):
        return np.empty(0)
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(unit * k for k in (1, 2, 5, 10) if (high - low) / (unit * k) <= most)
    return np.arange(math.floor(low / step) + 1, math.ceil(high / step), dtype=np.float64) * step


def _contours(x: Floats, y: Floats, surface: Floats) -> list[Layer]:
    """The contour lines of a surface on a grid, and their labels."""
    generator = contour_generator(x, y, surface, line_type="Separate")
    ends, labels = [np.empty((0, 4))], []
    for level in _round_levels(
        float(np.fmin.reduce(surface, None)), float(np.fmax.reduce(surface, None))
    ):
        pieces = [np.asarray(piece, np.float64) for piece in generator.lines(level)]
        ends += [np.hstack([piece[:-1], piece[1:]]) for piece in pieces]
        if pieces and len(longest := max(pieces, key=len)) > 8:
            across, up = longest[len(longest) // 2]
            labels.append(Text(across, up, number(level, 6)))
    return [Segments(np.vstack(ends), "ink", opacity=0.6), *labels]
