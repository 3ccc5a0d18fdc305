"""Closed curves in a plane of two coefficients, each as a row (x, y) for every corner."""

import numpy as np

from lsq_gui.core.arrays import Floats
from lsq_gui.teaching.coefficient_plane import Plane
from lsq_gui.views.figure import Band, Colour

_ANGLES = np.linspace(0, 2 * np.pi, 289)
_FINE_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_CIRCLE = _FINE_CIRCLE[::3]  # every 24th point is on an axis, where a diamond has its corners
_HALVINGS = 12


def error_contour(plane: Plane, rise: float, farthest: float) -> Floats:
    """Where the error exceeds its least by `rise`. A long valley is cut off at `farthest`."""
    (gentle, steep), directions = np.linalg.eigh(plane.gram)
    gentle, rise = max(gentle, 0.0), max(rise, 0.0)
    half_length = farthest if gentle * farthest**2 <= rise else np.sqrt(rise / gentle)
    along = half_length * _CIRCLE[:, 0]
    across = np.sqrt((rise - gentle * along**2).clip(0) / (steep or 1.0))
    across[[0, len(across) // 2, -1]] = 0
    steps = np.column_stack([along, np.copysign(across, _CIRCLE[:, 1])])
    points: Floats = plane.lowest + steps @ directions.T
    return points


def ball(plane: Plane, size: float) -> Floats:
    """Where the penalty, before λ multiplies it, comes to `size`."""
    absolute, squared = plane.shares
    rays = _CIRCLE if squared else _CIRCLE[::24]
    slopes = absolute * np.abs(rays).sum(axis=1)
    # The root of squared·r² + slope·r = size, in the form that allows either term to be absent.
    below = slopes + np.sqrt(slopes**2 + 4 * squared * size)
    points: Floats = rays * (2 * size / below)[:, None] if size > 0 else 0 * rays
    return points


def objective_contours(plane: Plane, rises: Floats, farthest: float) -> Floats:
    """Where the objective exceeds its least by each of `rises`: it is convex, so by bisection."""
    curvatures, directions = np.linalg.eigh(plane.gram + plane.lam * plane.shares[1] * np.eye(2))
    curvatures = np.maximum(curvatures, rises[:, None] / farthest**2)
    has_corners = bool(plane.lam * plane.shares[0])
    circle = _FINE_CIRCLE if has_corners else _CIRCLE
    # The objective rises at least as fast as its quadratic part, so these rays are long enough.
    rays = (circle * np.sqrt(rises[:, None] / curvatures)[:, None]) @ directions.T
    extent = np.ones(rays.shape[:2])
    if has_corners:
        extent /= 2
        for halving in range(2, _HALVINGS):
            is_inside = plane.objective(plane.solution + extent[..., None] * rays) < rises[:, None]
            extent += np.where(is_inside, 1.0, -1.0) / 2**halving
    points: Floats = plane.solution + extent[..., None] * rays
    return points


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
