"""A figure along a category: points with intervals, which are never joined."""

from dataclasses import replace

import numpy as np

from lsq_gui.core.arrays import Ints
from lsq_gui.views.figure import Band, Figure, Layer, Limits, Lines, Points, Rule, Segments

_MAX_ACROSS = 8  # levels; more go down the side, where names have room


def _unjoined(layer: Layer, shift: float) -> list[Layer]:
    """A line or a band has two vertices for each level, as `common.feature_grid` makes them."""
    if isinstance(layer, Points) and shift:  # a group's rows gather round its mark
        level = layer.x.round()
        return [replace(layer, x=level + shift + (layer.x - level) / 3)]
    if not isinstance(layer, Lines | Band) or layer.x.ndim > 1:
        return [layer]
    x = layer.x[::2] + 0.5 + shift
    if isinstance(layer, Band):
        ends = np.column_stack([x, layer.low[::2], x, layer.high[::2]])
        width, opacity = (2.5, 1.0) if layer.opacity > 0.15 else (7.0, 0.25)
        known = ends[np.isfinite(ends).all(axis=1)]
        return [Segments(known, layer.colour, width, opacity=opacity, legend=layer.legend)]
    size, heights = 4 + 2.5 * layer.width, layer.y[:, ::2]
    return [
        Points(
            x[~np.isnan(y)],
            y[~np.isnan(y)],
            colour,
            symbol="ring" if layer.dashed else "dot",
            size=size,
            opacity=layer.opacity,
            legend="" if k else layer.legend,
            still=layer.still,
        )
        for k, (y, colour) in enumerate(zip(heights, layer.colours, strict=True))
    ]


def _turned(layer: Layer) -> Layer:
    match layer:
        case Points():
            return replace(layer, x=layer.y, y=layer.x)
        case Segments():
            return replace(layer, ends=layer.ends[:, [1, 0, 3, 2]], has_caps=False)
        case Rule():
            return replace(layer, vertical=not layer.vertical)
    return layer


def by_level(figure: Figure, groups: int = 1) -> Figure:
    """Any other figure stays as it is. The marks of several `groups` stand side by side."""
    if figure.x.levels is None:
        return figure

    def shift(layer: Layer) -> float:
        own = (
            layer.colours[0]
            if isinstance(layer, Lines) and len(layer.y)
            else getattr(layer, "colour", "")
        )
        return 0.5 * ((own + 0.5) / groups - 0.5) if isinstance(own, int) and groups > 1 else 0.0

    layers = [part for layer in figure.layers for part in _unjoined(layer, shift(layer))]
    layers.sort(key=lambda own: not isinstance(own, Points) or own.rows is None)  # the rows first
    if len(figure.x.levels) <= _MAX_ACROSS or figure.handle:
        return replace(figure, layers=layers)

    def rows_within(across: Limits, up: Limits) -> Ints:
        assert figure.rows_within is not None
        return figure.rows_within(up, across)

    return replace(
        figure,
        x=figure.y,
        y=replace(figure.x, label=""),
        layers=[*map(_turned, layers)],
        rows_within=figure.rows_within and rows_within,
    )
