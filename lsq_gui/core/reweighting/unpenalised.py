"""Fits without a penalty: the most likely, Firth's where there is none, and the MM estimate.

The coordinates must be uncorrelated and of unit variance.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from lsq_gui.core.arrays import Floats, squared_norms
from lsq_gui.core.families.family import Likelihood
from lsq_gui.core.families.robust import Bisquare, nearness
from lsq_gui.core.reweighting import newton
from lsq_gui.core.reweighting.newton import Penalty
from lsq_gui.core.reweighting.objective import Coordinates, Objective
from lsq_gui.progress import checkpoint

_MAX_STEPS = 100
_FLAT = 1e-10  # of the greatest curvature; a direction with less has no maximum
_CLOSE, _SAFE_STEP, _MAX_STEP = 1e-10, 0.3, 5.0  # in η, as a root mean square
_SLOW = 0.5  # of the step before
S_REACH = 1.54764  # of the bisquare that half the rows can break
_STARTS, _BEST_STARTS, _MAX_SEARCHED_ROWS = 500, 5, 2000


@dataclass(frozen=True)
class Estimate:
    w: Floats
    is_converged: bool = True
    endless: Floats | None = None  # a direction in which the likelihood rises for ever
    scale: float | None = None  # of the noise, for the MM estimate
    first: Floats | None = None  # the S estimate that it started from


def _shortened(objective: Objective, w: Floats, step: Floats) -> Floats:
    """Until the loss falls. A short step cannot overshoot, and is spared the test."""
    if (length := math.sqrt(step @ step)) <= _SAFE_STEP:
        return step
    step, before = step * min(1.0, _MAX_STEP / length), objective.loss(w)
    while objective.loss(w + step) > before and step @ step > 1e-4:
        step /= 2
    return step


def _inverse(hessian: Floats) -> Floats | None:
    """None if it is all but flat in some direction."""
    values, vectors = np.linalg.eigh(hessian)
    is_flat = len(values) and not values[0] > _FLAT * max(values[-1], 1e-2)
    return None if is_flat else np.asarray(vectors / values @ vectors.T)


def most_likely(objective: Objective, w: Floats, total: float) -> Estimate:
    """`total` is what the weights were divided by.

    A Hessian costs many gradients, so one is kept, with BFGS's updates, while the steps shrink.
    """
    inverse: Floats | None = None
    step, gradient, length, shrinkage = np.ones(len(w)), np.zeros(len(w)), np.inf, 0.0
    for _ in range(_MAX_STEPS):
        checkpoint()
        before, gradient = gradient, objective.gradient(w[None])[0]
        change = before - gradient
        if inverse is not None and shrinkage < _SLOW and (bend := step @ change) > 0:
            pulled = inverse @ change / bend
            along = (1 + change @ pulled) / bend / 2 * step - pulled
            inverse = inverse + (update := np.outer(along, step)) + update.T
        elif (inverse := _inverse(objective.hessian(w, slice(None)))) is None:
            break
        step = _shortened(objective, w, inverse @ gradient)
        w, shrinkage, length = w + step, math.sqrt(step @ step) / length, math.sqrt(step @ step)
        if length < _CLOSE:
            return Estimate(w)
    return replace(firth(objective, total), endless=step)


def _lengths(coordinates: Coordinates, hessian: Floats) -> Floats:
    """zᵀH⁺z for each row."""
    values, vectors = np.linalg.eigh(hessian)
    is_real = values > 1e-14 * values[-1]
    root = vectors.T[is_real] / np.sqrt(values[is_real])[:, None]
    return coordinates.by_row(lambda block: squared_norms((root @ block).T))


def firth(objective: Objective, total: float) -> Estimate:
    """The mode under Jeffreys' prior, which is finite whatever the data."""
    family, coordinates, w = objective.family, objective.coordinates, objective.start()[0]
    assert isinstance(family, Likelihood)
    sizes = objective.weights[0] * total
    for _ in range(5 * _MAX_STEPS):
        checkpoint()
        curvature = family.curvature(coordinates.predictions(w), objective.target)
        leverages = (
            sizes / total * curvature * _lengths(coordinates, objective.hessian(w, slice(None)))
        )
        target, more = family.padded(objective.target, sizes, leverages)
        padded = replace(objective, target=target, weights=more[None] / total)
        gradient = padded.gradient(w[None])[0]
        step = np.linalg.lstsq(padded.hessian(w, slice(None)), gradient, rcond=1e-14)[0]
        w = w + _shortened(padded, w, step)
        if step @ gradient * total < 1e-19:
            return Estimate(w)
    return Estimate(w, False)


def m_scales(residuals: Floats, spare: int, steps: int, scales: Floats | None = None) -> Floats:
    """For each row of residuals, the scale at which their bisquare losses add up to `spare`/2."""
    floor = 1e-12 * np.abs(residuals).mean(axis=1) + 1e-150
    scales = np.maximum(
        np.median(np.abs(residuals), axis=1) / 0.6745 if scales is None else scales, floor
    )
    for _ in range(steps):
        near = nearness(residuals / (S_REACH * scales[:, None]))
        losses = residuals.shape[1] - np.vecdot(near * near, near)  # a cube by `**` is far slower
        scales = np.maximum(scales * np.sqrt(2 * losses.clip(0) / spare), floor)
    return np.asarray(scales)


def _improved(x: Floats, y: Floats, w: Floats, steps: int) -> tuple[Floats, Floats]:
    """Several S estimates, each reweighted towards a smaller scale; and those scales."""
    spare = max(len(y) - len(x), 1)
    scales = m_scales(y - w @ x, spare, 3)
    for _ in range(steps):
        checkpoint()
        residuals = y - w @ x
        scales = m_scales(residuals, spare, 1, scales)
        weights = nearness(residuals / (S_REACH * scales[:, None])) ** 2
        systems = np.array([x * own @ x.T for own in weights]) + 1e-12 * len(y) * np.eye(len(x))
        change = np.linalg.solve(systems, (weights * residuals @ x.T)[..., None])[..., 0]
        w = w + change
        if (np.abs(change).max(axis=1, initial=0) <= 1e-9 * scales).all():
            break
    return w, m_scales(y - w @ x, spare, 30, scales)


def s_estimate(x: Floats, y: Floats, steps: int = _MAX_STEPS) -> tuple[Floats, float]:
    """The fit whose residuals have the least robust scale, from exact fits to random rows."""
    rng, width = np.random.default_rng(0), len(x)
    some = rng.permutation(len(y))[: max(_MAX_SEARCHED_ROWS, 5 * width)]
    count = int(np.clip(2e9 / (len(some) * width**2 + 20 * width**3 + 1), 10, _STARTS))
    rows = some[rng.random((count, len(some))).argsort(axis=1)[:, :width]]
    plain = np.linalg.lstsq(x[:, some].T, y[some])[0]
    # Rows that miss a rare level leave it where least squares has it.
    drawn = x.T[rows]
    products = drawn @ drawn.mT + 1e-10 * np.eye(rows.shape[1])
    starts = plain + np.vecmat(
        np.linalg.solve(products, (y - plain @ x)[rows, None])[..., 0], drawn
    )
    w, scales = _improved(x[:, some], y[some], np.vstack([plain, starts]), 1)
    w, scales = _improved(x[:, some], y[some], w[np.argsort(scales)[:_BEST_STARTS]], 2 * steps)
    w, scales = _improved(x, y, w[[scales.argmin()]], steps)
    return w[0], float(scales[0])


def mm_estimate(objective: Objective) -> Estimate:
    """The bisquare fit at the scale of the S estimate, and starting from it."""
    coordinates, rows = objective.coordinates, np.flatnonzero(objective.weights[0])
    roots = np.sqrt(coordinates.source.weights_at(rows))
    first, scale = s_estimate(coordinates.at(rows) * roots, objective.target[rows] * roots)
    scale = max(scale, 1e-13 * float(np.abs(objective.target[rows]).mean()))
    own = replace(objective, family=Bisquare(), scales=np.array([scale]))
    none = np.zeros(coordinates.width)
    w, is_converged = newton.solve(own, Penalty(none, none), 0.0, first)
    return Estimate(w, is_converged, None, scale, first)
