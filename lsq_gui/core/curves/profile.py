"""The profile of the squared error: its least value while one parameter is held."""

import numpy as np

from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.curves.problem import CurveProblem, Minima
from lsq_gui.progress import checkpoint

MAX_WORK = 30_000_000
_FURTHEST = 1e4  # standard errors, or for a positive value a factor of itself
_RUNAWAY = 1e40
_MAX_ROUNDS, _MAX_STEPS = 30, 40


def work_for_a_row(points: int, values: int) -> float:
    """Of one step: the slope along each value, and then the products of each two slopes."""
    return points * values * (1 + values / 16)


def held_at(problem: CurveProblem, points: Floats, places: Ints, values: Floats) -> Minima:
    """From each point, with the value in its own place held."""
    rows, free = np.arange(len(points)), np.tile(problem.free, (len(points), 1))
    points = points.copy()
    points[rows, places], free[rows, places] = values, False
    return problem.descend(points, 1e-9, _MAX_STEPS, free=free)


def along(problem: CurveProblem, point: Floats, place: int, values: Floats) -> Floats:
    """The profile at rising values. Each is tried from the best point, and from its neighbours."""
    places = np.full(len(values), place)
    found = held_at(problem, np.tile(point, (len(values), 1)), places, values)
    inwards = np.arange(len(values)) + np.where(values < point[place], 1, -1)
    again = held_at(problem, found.points[inwards.clip(0, len(values) - 1)], places, values)
    return np.minimum(found.losses, again.losses)


def crossings(
    problem: CurveProblem, point: Floats, loss: float, rise: float, guesses: Floats
) -> Floats:
    """Below and above each value, where the profile is higher by `rise`; NaN if it never is.

    `guesses` are the distances that the tangent gives. An interval ends at a value's own limit.
    """
    if not len(own := np.flatnonzero(guesses > 0)):
        return np.full((2, len(point)), np.nan)
    places, signs = np.tile(own, 2), np.repeat([-1.0, 1.0], len(own))
    centres, is_log = point[places], problem.is_positive[places]
    limits = problem.limits[(signs > 0).astype(int), places]
    points, found = np.tile(point, (len(places), 1)), np.full(len(places), np.nan)
    going = np.arange(len(places))
    with np.errstate(all="ignore"):
        # Distances are in the logarithm for a positive value.
        distances = np.where(is_log, np.log1p(guesses[places] / centres), guesses[places])
        room = np.abs(np.where(is_log, np.log(limits / centres), limits - centres))
        furthest = np.fmin(room, np.where(is_log, np.log(_FURTHEST), _FURTHEST * distances))
        distances = np.minimum(distances, np.where(is_log, np.minimum(furthest, 1.0), furthest))
        inner, outer = np.zeros(len(places)), np.full(len(places), np.inf)
        for done in range(_MAX_ROUNDS):
            checkpoint("Finding the intervals", done / _MAX_ROUNDS)
            moves = signs * distances
            values = np.where(is_log, centres * np.exp(moves), centres + moves)[going]
            held, now = held_at(problem, points[going], places[going], values), distances[going]
            heights = np.sqrt(np.maximum(held.losses - loss, 0) / rise)
            is_inside = heights < 1
            points[going[is_inside]], found[going] = held.points[is_inside], values
            inner[going[is_inside]], outer[going[~is_inside]] = now[is_inside], now[~is_inside]
            # By the envelope theorem, the profile's slope is that of the loss.
            slopes = -held.products[np.arange(len(going)), -1, places[going]] / (rise * heights)
            slopes *= signs[going] * np.where(is_log[going], values, 1.0)
            newton, low, high = now + (1 - heights) / slopes, inner[going], outer[going]
            is_usable = (low < newton) & (newton < np.minimum(high, 4 * now))
            other = np.where(np.isinf(high), 4 * now, (low + high) / 2)
            distances[going] = np.minimum(np.where(is_usable, newton, other), furthest[going])
            is_open = is_inside & (now >= furthest[going])
            found[going[is_open & (now < room[going])]] = np.nan
            is_done = is_open | (np.abs(heights - 1) < 1e-6) | (high - low < 1e-5 * now)
            if not len(going := going[~is_done]):
                break
        found[going[np.isinf(outer[going])]] = np.nan  # a profile too flat to follow
        # Where another value has run away, it is overflow that ends the profile and not the data.
        reach = _RUNAWAY * (np.abs(point) + np.nan_to_num(guesses) + 1e-30)
        found[(np.abs(points) > reach).any(1)] = np.nan
    ends = np.full((2, len(point)), np.nan)
    ends[:, own] = found.reshape(2, -1)
    return ends
