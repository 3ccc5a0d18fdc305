"""A curve's squared error on some rows, and the way down it from many points at once.

Each step is Levenberg and Marquardt's in the nonlinear parameters, after which the linear ones are
solved for: variable projection. Arrays of points have a row for each, and a column for each value
that is fitted.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lsq_gui.core.arrays import EPSILON, Bools, Floats, Ints, chunks
from lsq_gui.core.calculus import Leaf
from lsq_gui.core.curves.form import CurveForm
from lsq_gui.parallel import each
from lsq_gui.progress import checkpoint

_BLOCK_CELLS = 60_000
_LEAST_DAMPING, _MOST_DAMPING = 1e-15, 1e8
_NEAR = 1e-3  # of the error; a step that gains less leaves the linear parameters right
_MAX_LOG_STEP = 1.0


@dataclass(frozen=True)
class Minima:
    points: Floats
    losses: Floats  # infinite where the curve has no value
    products: Floats  # for each point, the weighted cross-products of [slopes, residuals]
    converged: Bools

    def best(self, count: int = 1) -> Floats:
        return self.points[np.argsort(self.losses, kind="stable")[:count]]


@dataclass(frozen=True, eq=False)
class CurveProblem:
    form: CurveForm
    features: Floats  # a row for each of the form's
    target: Floats
    weights: Floats
    codes: Ints  # each row's group
    places: Ints  # parameters × groups: the value that each has; shared ones have the same
    limits: Floats  # the lowest and the highest of each value; they are equal for a fixed one

    @cached_property
    def owners(self) -> Ints:
        """The parameter of each value."""
        owners = np.empty(self.limits.shape[1], np.intp)
        owners[self.places] = np.arange(len(self.places))[:, None]
        return owners

    @cached_property
    def free(self) -> Bools:
        return np.asarray(self.limits[0] < self.limits[1])

    @cached_property
    def is_positive(self) -> Bools:
        return np.array([name in self.form.positive for name in self.form.names])[self.owners]

    @cached_property
    def linear(self) -> tuple[int, ...]:
        return self.form.linear_among(sorted({*self.owners[self.free].tolist()}))

    @cached_property
    def is_linear(self) -> Bools:
        return np.isin(self.owners, self.linear) & self.free

    def at(self, rows: Ints | slice) -> CurveProblem:
        parts = self.features[:, rows], self.target[rows], self.weights[rows], self.codes[rows]
        return CurveProblem(self.form, *parts, self.places, self.limits)

    def values(self, points: Floats, rows: slice = slice(None)) -> dict[Leaf, Floats]:
        found: dict[Leaf, Floats] = dict(
            zip(self.form.features, self.features[:, None, rows], strict=True)
        )
        for name, own in zip(self.form.parameters, self.places.tolist(), strict=True):
            is_shared = own[0] == own[-1]
            found[name] = (
                points[:, own[0], None] if is_shared else points[:, own][:, self.codes[rows]]
            )
        return found

    def heights(self, points: Floats) -> Floats:
        """The curve at each row, for each point."""
        out = np.empty((len(points), len(self.target)))
        with np.errstate(all="ignore"):
            for rows in chunks(out.shape[1], max(_BLOCK_CELLS // 4 // len(points), 256)):
                out[:, rows] = self.form.evaluate(self.values(points, rows))[0]
        return out

    def tangents(self, points: Floats, parameters: tuple[int, ...], rows: slice) -> Floats:
        """Points × (values + 1) × rows: the slopes in these parameters' values, then the curve."""
        height, *slopes = self.form.evaluate(self.values(points, rows), parameters)
        is_filled = len(parameters) == len(self.owners) == len(self.places)
        shape = len(points), len(self.owners) + 1, len(codes := self.codes[rows])
        out = np.empty(shape) if is_filled else np.zeros(shape)
        for parameter, slope in zip(parameters, slopes, strict=True):
            own = self.places[parameter]
            if own[0] == own[-1]:
                out[:, own[0]] = slope
            else:
                out[:, own[codes], np.arange(len(codes))] = slope
        out[:, -1] = height
        if not np.isfinite(out.sum()):  # a finite curve whose slope is 0·∞ is flat there
            out[:, :-1][~np.isfinite(out[:, :-1])] = 0.0
        return out

    def _products(self, points: Floats, weights: Floats, parameters: tuple[int, ...]) -> Floats:
        def of(rows: slice) -> Floats:
            with np.errstate(all="ignore"):
                block = self.tangents(points, parameters, rows)
                np.subtract(self.target[rows], block[:, -1], out=block[:, -1])
                return np.asarray(block * weights[:, None, rows] @ block.mT)

        size = max(_BLOCK_CELLS // (len(points) * (len(self.owners) + 1)), 512)
        parts = chunks(len(self.target), size)
        found = np.sum(list(each(of, parts, 1e6)), axis=0) if len(parts) > 1 else of(parts[0])
        if not np.isfinite(found).all():
            is_void = ~np.isfinite(found).all(axis=(1, 2))
            found[is_void], found[is_void, -1, -1] = 0.0, np.inf
        return found

    def solved(self, points: Floats, weights: Floats, linear: Bools) -> tuple[Floats, Floats]:
        """With the best linear values, within their limits; and their `sizes`."""
        products = self._products(points, weights, self.linear)
        with np.errstate(all="ignore"):
            step = _step(products, linear, np.zeros(points.shape))[0]
            points = np.clip(points + step, *self.limits)
        return points, self.sizes(points, products)

    def sizes(self, points: Floats, products: Floats) -> Floats:
        """The sum of the squares of the linear terms, each taken alone."""
        with np.errstate(all="ignore"):
            squares = points**2 * products.diagonal(axis1=1, axis2=2)[:, :-1]
        return np.asarray(squares[:, self.is_linear].sum(axis=1))

    def _moved(self, points: Floats, step: Floats) -> Floats:
        """A positive value moves in its logarithm."""
        by_factor = points * np.exp((step / points).clip(-_MAX_LOG_STEP, _MAX_LOG_STEP))
        is_scaled = self.is_positive & (points > 0)
        return np.clip(np.where(is_scaled, by_factor, points + step), *self.limits)

    def descend(
        self,
        points: Floats,
        tolerance: float,
        steps: int = 300,
        weights: Floats | None = None,
        free: Bools | None = None,
        damping: float = 1e-3,
    ) -> Minima:
        """Until a step would gain less than `tolerance` of the loss.

        Each point may have its own `weights` of the rows, and its own `free` values.
        """
        count, everything = len(points), tuple(range(len(self.places)))
        weights = np.broadcast_to(
            self.weights if weights is None else weights, (count, len(self.target))
        )
        free = np.broadcast_to(self.free if free is None else free, points.shape)
        linear = free & self.is_linear & np.isinf(self.limits).all(axis=0)
        is_damped, points = ~linear, np.clip(points, *self.limits)
        products = self._products(points, weights, everything)
        dampings, converged = np.full(count, damping), np.zeros(count, bool)
        going, has_failed = np.isfinite(products[:, -1, -1]), np.zeros(count, bool)
        noise = (4 * EPSILON) ** 2 * self.size
        with np.errstate(all="ignore"):
            for _ in range(steps):
                checkpoint()
                losses, pulls = products[:, -1, -1], products[:, -1, :-1]
                moving = free & (points != np.where(pulls < 0, *self.limits))
                enough = tolerance * losses + noise / len(self.target)
                step, gain = _step(products, moving, is_damped * dampings[:, None])
                if (is_slight := going & (gain <= enough)).any():
                    full_step, full_gain = _step(products, moving, np.zeros(points.shape))
                    converged |= is_slight & (
                        full_gain <= np.maximum(enough, has_failed * 1e-9 * losses)
                    )
                    going &= ~(converged | (is_slight & has_failed))
                    step = np.where(is_slight[:, None], full_step, step)
                going &= dampings < _MOST_DAMPING
                if not len(own := np.flatnonzero(going)):
                    break
                own_weights = weights if len(own) == count else weights[own]
                trial = self._moved(points[own], step[own])
                if self.linear and (gain > _NEAR * losses)[own].any():
                    trial = self.solved(trial, own_weights, linear[own])[0]
                found = self._products(trial, own_weights, everything)
                # So close to the minimum that rounding hides the gain, a step is taken on trust.
                is_better = found[:, -1, -1] <= (losses + np.sqrt(losses * noise))[own]
                points[own[is_better]] = trial[is_better]
                products[own[is_better]] = found[is_better]
                has_failed[own] = ~is_better
                dampings[own] = np.maximum(
                    dampings[own] * np.where(is_better, 0.1, 8), _LEAST_DAMPING
                )
        return Minima(points, products[:, -1, -1], products, converged)

    def one_step_on(self, found: Minima) -> Minima:
        """From a minimum that is all but reached, without another pass over the rows."""
        moving = (found.points != self.limits[:, None]).all(axis=0) & found.converged[:, None]
        with np.errstate(all="ignore"):
            step, gain = _step(found.products, moving, np.zeros(moving.shape))
            points = self._moved(found.points, step)
        return replace(found, points=points, losses=np.maximum(found.losses - gain, 0))

    @cached_property
    def size(self) -> float:
        return float(np.einsum("i,i,i", self.weights, self.target, self.target))

    def pooled(self) -> CurveProblem:
        """One curve for all the groups, within the widest of their limits."""
        limits = np.array([self.limits[0, self.places].min(1), self.limits[1, self.places].max(1)])
        places = np.arange(len(self.places))[:, None]
        return replace(self, codes=np.zeros_like(self.codes), places=places, limits=limits)

    def group(self, code: int) -> CurveProblem:
        own = self.at(np.flatnonzero(self.codes == code)).pooled()
        return replace(own, limits=self.limits[:, self.places[:, code]])


def places_for(is_shared: Sequence[bool], groups: int) -> Ints:
    """Each parameter's values follow each other: one if it is shared, else one for each group."""
    counts = np.where(is_shared, 1, groups)
    return np.asarray((counts.cumsum() - counts)[:, None] + np.arange(groups) % counts[:, None])


def _step(products: Floats, moving: Bools, damping: Floats) -> tuple[Floats, Floats]:
    """The Gauss–Newton step in the `moving` values, and what it would gain."""
    width = products.shape[1] - 1
    squares = products.diagonal(axis1=1, axis2=2)[:, :-1]
    scales = np.where(moving & (squares > 1e-300), np.maximum(squares, 1e-300) ** -0.5, 0.0)
    system = products[:, :-1, :-1] * scales[:, None] * scales[:, :, None]
    system.reshape(len(system), -1)[:, :: width + 1] = damping + (1 + 8 * width * EPSILON)
    pulls = products[:, -1, :-1] * scales
    step = np.linalg.solve(system, pulls[..., None])[..., 0]
    return step * scales, np.vecdot(step, pulls)
