"""Redraws a figure on log axes. Across, a dose of 0 gets a place of its own, beyond a break."""

import math
from dataclasses import dataclass, replace

import numpy as np

from lsq_gui.analysis.pipeline import Analysis
from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.messages import counted
from lsq_gui.views.figure import Band, Figure, Layer, Limits, Lines, Points, Rule, Segments, limits

_NEXT_TO_ZERO = 1e-300
_DOSE_RATIO = 50


@dataclass(frozen=True)
class LogScale:
    low: float  # the least value above 0
    high: float
    has_zero: bool

    @property
    def _gap(self) -> float:
        """Between the least value and the place of zero, in decades."""
        return max(0.2 * math.log10(self.high / self.low), 0.3)

    @property
    def _edge(self) -> float:
        return float(self.low / 10 ** (0.35 * self._gap))

    @property
    def _zero(self) -> float:
        return math.log10(self.low) - self._gap

    @property
    def is_wide(self) -> bool:
        return self.high > _DOSE_RATIO * self.low

    def grid(self, count: int) -> Floats:
        """Where to draw a curve. At zero it is a short stub."""
        if not self.has_zero:
            return np.geomspace(self.low, self.high, count)
        return np.append(
            [0, _NEXT_TO_ZERO, self._edge / 2], np.geomspace(self._edge, self.high, count)
        )

    def places(self, x: Floats, stub: float = 0.0) -> Floats:
        ends = self._zero + np.where(x > 0, stub, -stub) * self._gap
        return np.where(x > _NEXT_TO_ZERO, np.log10(np.maximum(x, _NEXT_TO_ZERO)), ends)

    def _moved(self, layer: Layer) -> Layer:
        if isinstance(layer, Points):  # what lies below the scale is drawn in its break
            lowest = self._zero + 0.45 * self._gap if self.has_zero else -np.inf
            x = self.places(layer.x)
            return replace(layer, x=np.where(layer.x > 0, np.maximum(x, lowest), x))
        if isinstance(layer, Segments):
            ends = layer.ends.copy()
            ends[:, ::2] = self.places(ends[:, ::2])
            return replace(layer, ends=ends)
        if not isinstance(layer, Lines | Band):
            return layer
        is_broken = (layer.x > _NEXT_TO_ZERO) & (layer.x < 0.99 * self._edge) & self.has_zero
        x, gaps = self.places(layer.x, 0.2), np.where(is_broken, np.nan, 0.0)
        if isinstance(layer, Lines):
            return replace(layer, x=x, y=layer.y + gaps)
        return replace(layer, x=x, low=layer.low + gaps)

    def across(self, figure: Figure) -> Figure:
        layers = [*map(self._moved, figure.layers)]
        ends = self.places(np.array([self.low * (not self.has_zero), self.high]), 0.2)
        others = [layer.x for layer in layers if isinstance(layer, Points)]
        axis = replace(figure.x, limits=limits(ends, *others, margin=0.04), log=True)
        if self.has_zero:
            axis = replace(axis, zero=(self._zero, math.log10(self._edge)))
            layers.insert(0, Rule(self._zero + 0.45 * self._gap, True, "faint", dashed=True))

        def rows_within(across: Limits, up: Limits) -> Ints:
            assert figure.rows_within is not None
            low, high = (10 ** min(x, 300) if x > self._zero else -1.0 for x in across)
            return figure.rows_within((low, high), up)

        return replace(
            figure, x=axis, layers=layers, rows_within=figure.rows_within and rows_within
        )


def log_scale(analysis: Analysis, feature: str) -> LogScale | None:
    """None unless the feature is an amount that is never negative, and is not logged already."""
    encoding = analysis.dataset.encoding
    if feature in encoding.levels or feature in encoding.dates | encoding.logged:
        return None

    def find() -> LogScale | None:
        x, (low, high) = (
            analysis.dataset.training.inputs[feature],
            analysis.dataset.range_of(feature),
        )
        least = float(x[x > 0].min(initial=high))
        return LogScale(least, high, low == 0) if low >= 0 and high > least else None

    return analysis.memo(("log scale", feature), find)


def with_log_height(figure: Figure) -> Figure:
    """What is 0 or less falls off its lower end."""

    def logs(y: Floats) -> Floats:
        return np.log10(np.maximum(y, _NEXT_TO_ZERO))

    def moved(layer: Layer) -> Layer:
        match layer:
            case Points() | Lines():
                return replace(layer, y=logs(layer.y))
            case Band():
                return replace(layer, low=logs(layer.low), high=logs(layer.high))
            case Segments():
                return replace(
                    layer, ends=np.where([False, True] * 2, logs(layer.ends), layer.ends)
                )
        return layer

    def rows_within(across: Limits, up: Limits) -> Ints:
        assert figure.rows_within is not None
        return figure.rows_within(across, (10 ** min(up[0], 300), 10 ** min(up[1], 300)))

    heights = np.concatenate([[], *(own.y for own in figure.layers if isinstance(own, Points))])
    lost = f"{counted(int((heights <= 0).sum()), 'point')} at 0 or less not drawn" * bool(
        (heights <= 0).any()
    )
    return replace(
        figure,
        y=replace(figure.y, limits=limits(logs(heights[heights > 0]), margin=0.1), log=True),
        layers=[*map(moved, figure.layers)],
        caption="; ".join(filter(None, [figure.caption, lost])),
        rows_within=figure.rows_within and rows_within,
    )
