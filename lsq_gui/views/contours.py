"""Labelled contour lines of a surface on a grid."""

import math

import numpy as np
from contourpy import contour_generator

from lsq_gui.analysis.equation import number
from lsq_gui.core.arrays import Floats
from lsq_gui.views.figure import Layer, Segments, Text


def round_levels(low: float, high: float, most: int = 9) -> Floats:
    if not high - low > 1e-12 * max(abs(low), abs(high)):
        return np.empty(0)
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(unit * k for k in (1, 2, 5, 10) if (high - low) / (unit * k) <= most)
    return np.arange(math.floor(low / step) + 1, math.ceil(high / step), dtype=np.float64) * step


def contour_layers(x: Floats, y: Floats, surface: Floats) -> list[Layer]:
    generator = contour_generator(x, y, surface, line_type="Separate")
    ends, labels = [np.empty((0, 4))], []
    for level in round_levels(
        float(np.fmin.reduce(surface, None)), float(np.fmax.reduce(surface, None))
    ):
        pieces = [np.asarray(piece, np.float64) for piece in generator.lines(level)]
        ends += [np.hstack([piece[:-1], piece[1:]]) for piece in pieces]
        if pieces and len(longest := max(pieces, key=len)) > 8:
            across, up = longest[len(longest) // 2]
            labels.append(Text(across, up, number(level, 6)))
    return [Segments(np.vstack(ends), "ink", opacity=0.6), *labels]
