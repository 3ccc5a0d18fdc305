"""Layers and outlines that only the Learn tab needs."""

import numpy as np

from lsq_gui.core.arrays import Floats
from lsq_gui.views.figure import Band, Colour


def filled(outline: Floats, colour: Colour, opacity: float, legend: str = "") -> Band:
    """The inside of a convex outline, which has a row (x, y) for each corner."""
    ring = np.roll(outline, -int(outline[:, 0].argmin()), axis=0)
    turn = int(ring[:, 0].argmax())
    x = np.unique(ring[:, 0])
    one, other = ring[: turn + 1], np.vstack([ring[turn:], ring[:1]])[::-1]
    sides = [np.interp(x, side[:, 0], side[:, 1]) for side in (one, other)]
    return Band(x, np.minimum(*sides), np.maximum(*sides), colour, opacity=opacity, legend=legend)


def bar(left: float, right: float, place: float, colour: Colour, legend: str = "") -> Band:
    level = np.full(2, place)
    return Band(
        np.array([left, right]), level - 0.32, level + 0.32, colour, opacity=0.7, legend=legend
    )


def rounded_up(value: float, unit: float, step: float = 2.0) -> float:
    """The least `unit`·`step`ᵏ, k ≥ 0, that holds `value`: a limit that seldom moves with λ."""
    if not unit > 0:
        return value or 1.0
    return float(unit * step ** np.ceil(np.log(max(value / unit, 1.0)) / np.log(step)))
