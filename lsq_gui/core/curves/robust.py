"""The MM estimate of a curve, as `core.reweighting.unpenalised` has it for linear models."""

from dataclasses import replace

import numpy as np

from lsq_gui.core.arrays import Floats
from lsq_gui.core.curves.problem import CurveProblem, Minima
from lsq_gui.core.curves.search import EXACT, ROUGH, sampled
from lsq_gui.core.families.robust import BISQUARE, nearness
from lsq_gui.core.reweighting.unpenalised import S_REACH, m_scales

_STARTS, _BEST_STARTS, _MAX_SEARCHED_ROWS, _MAX_STEPS = 60, 4, 1000, 100


def _residuals(problem: CurveProblem, points: Floats) -> Floats:
    with np.errstate(all="ignore"):
        found = (problem.target - problem.heights(points)) * np.sqrt(problem.weights)
    return np.nan_to_num(found, nan=1e100).clip(-1e100, 1e100)


def _improved(problem: CurveProblem, points: Floats, steps: int) -> tuple[Floats, Floats]:
    """Reweighted towards a smaller robust scale; with those scales."""
    spare, scales = max(len(problem.target) - int(problem.free.sum()), 1), None
    for _ in range(steps):
        residuals, before = _residuals(problem, points), scales
        scales = m_scales(residuals, spare, 3, scales)
        if before is not None and np.allclose(scales, before, 1e-6, 0):
            break
        weights = problem.weights * nearness(residuals / (S_REACH * scales[:, None])) ** 2
        points = problem.descend(points, ROUGH, 2, weights).points
    return points, m_scales(_residuals(problem, points), spare, 30, scales)


def mm_estimate(problem: CurveProblem, starts: Floats) -> tuple[CurveProblem, Minima, float]:
    """The problem with the final weights, its minimum, and the scale of the noise."""
    some, random = sampled(problem, _MAX_SEARCHED_ROWS), np.random.default_rng(0)
    count, points = len(some.target), np.resize(starts, (_STARTS, starts.shape[1]))
    sizes = np.geomspace(min(int(problem.free.sum()) + 1, count), count, _STARTS)[:, None]
    is_taken = random.random((_STARTS, count)).argsort(axis=1) < sizes
    points = some.descend(points, 1e-3, 15, some.weights * is_taken).points
    points, scales = _improved(some, points, 2)
    points, scales = _improved(some, points[np.argsort(scales)[:_BEST_STARTS]], _MAX_STEPS // 2)
    points, scales = _improved(problem, points[[scales.argmin()]], 3)
    scale = max(float(scales[0]), 1e-13 * float(np.abs(problem.target).mean()))
    for _ in range(_MAX_STEPS):
        shares = nearness(_residuals(problem, points)[0] / (BISQUARE * scale)) ** 2
        weighted = replace(problem, weights=problem.weights * shares)
        found = weighted.descend(points, EXACT, 20)
        if np.allclose(found.points, points, 1e-10, 0):
            break
        points = found.points
    return weighted, found, scale


def deviation(problem: CurveProblem, point: Floats, scale: float) -> float:
    """What stands for σ in the covariance of least squares: Huber's, with his correction."""
    u = _residuals(problem, point[None])[0] / (BISQUARE * scale)
    pulls, slopes = BISQUARE * scale * u * nearness(u) ** 2, nearness(u) * (1 - 5 * u**2)
    count, used, mean = len(u), problem.free.sum(), max(slopes.mean(), 0.3)
    correction = 1 + used / count * slopes.var() / mean**2
    return float(correction * np.sqrt(pulls @ pulls / max(count - used, 1)) / mean)
