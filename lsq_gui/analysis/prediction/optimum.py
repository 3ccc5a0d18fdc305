"""The settings of the features that make the prediction highest, lowest, or a given value."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
lazy from scipy.optimize import minimize

from lsq_gui.analysis.inference.intervals import DesignPoints, predictions
from lsq_gui.analysis.inference.means import factors, is_grouping
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.prediction.predicting import rows_to_predict
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Inputs
from lsq_gui.data import Table
from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint

Goal = Literal["max", "min"] | float

_MAX_FREE, _MAX_CELLS = 200, 4_000_000
_DRAWS, _STARTS, _STEPS, _MAX_ROUNDS = 2000, 4, 129, 8


@dataclass(frozen=True)
class Optimum:
    at: dict[str, float]  # as the bases see them
    prediction: float
    at_an_end: list[str]  # the numbers that the range of the data holds back
    is_reached: bool  # for a given value


class _Search:
    """Its points have a column for each free feature."""

    def __init__(self, fit: Fit, goal: Goal, start: Mapping[str, float], free: list[str]) -> None:
        self._fit, self._goal, self._start, self._free = fit, goal, start, free
        self.is_number = np.array([not is_grouping(fit.analysis, name) for name in free])
        self.grids = [
            np.linspace(*fit.dataset.range_of(name), _STEPS)
            if is_own
            else factors(fit.analysis)[name]
            for name, is_own in zip(free, self.is_number, strict=True)
        ]
        self.ends = np.array([grid[[0, -1]] for grid in self.grids]).T
        self._unit = math.sqrt(fit.analysis.total.squares[-1] / fit.analysis.total.weight) or 1.0
        if not isinstance(goal, str):
            link = fit.family.link
            with np.errstate(all="ignore"):
                self._level = float(
                    (link.of_mean if link else fit.transform.forward)(np.array(goal))
                )
            if not math.isfinite(self._level):
                raise InputError(f"No prediction of {fit.dataset.outcome} can be {goal:g}.")

    def heights(self, points: Floats) -> Floats:
        """On the fitted scale; NaN where the data do not determine them."""
        checkpoint()
        values = {name: np.full(len(points), value) for name, value in self._start.items()}
        values |= dict(zip(self._free, points.T.copy(), strict=True))
        columns = self._fit.design.columns(Inputs(values, len(points)))
        found = predictions(self._fit, DesignPoints(columns))
        return np.where(found.determined, found.centre, np.nan)

    def losses(self, points: Floats) -> Floats:
        heights = self.heights(points)
        if isinstance(self._goal, str):
            heights = (heights - self._fit.analysis.total.mean[-1]) / self._unit
            return np.where(np.isnan(heights), 1e100, -heights if self._goal == "max" else heights)
        return np.where(np.isnan(heights), 1e100, ((heights - self._level) / self._unit) ** 2)

    def starts(self) -> Floats:
        """The best of some rows of the data and of some random points."""
        count = max(min(_DRAWS, _MAX_CELLS // self._fit.design.width), _STARTS)
        rows = self._fit.design.filled(self._fit.dataset.training.thinned(count).inputs)
        random = np.random.default_rng(0)
        drawn = [random.choice(grid, count) for grid in self.grids]
        points = np.hstack([[rows[name] for name in self._free], drawn]).T
        return np.asarray(points[np.argsort(self.losses(points))[:_STARTS]])

    def by_turns(self, point: Floats) -> Floats:
        """Each feature in turn takes its best value, which also leaps from hill to hill."""
        for _ in range(_MAX_ROUNDS):
            before = point
            for place, grid in enumerate(self.grids):
                points = np.tile(point, (len(grid) + 1, 1))
                points[1:, place] = grid
                point = points[self.losses(points).argmin()]
            if (point == before).all():
                break
        return point

    def polished(self, point: Floats) -> Floats:
        moving = self.is_number & (self.ends[1] > self.ends[0])
        (low, high), count = self.ends[:, moving], int(moving.sum())

        def placed(shares: Floats) -> Floats:
            points = np.tile(point, (len(shares), 1))
            points[:, moving] = low * (1 - shares) + high * shares
            return points

        def loss_and_slope(shares: Floats) -> tuple[float, Floats]:
            near = np.vstack([shares, shares + 1e-6 * np.eye(count), shares - 1e-6 * np.eye(count)])
            losses = self.losses(placed(near.clip(0, 1)))
            steps = (shares + 1e-6).clip(0, 1) - (shares - 1e-6).clip(0, 1)
            return float(losses[0]), (losses[1 : 1 + count] - losses[1 + count :]) / steps

        if not count:
            return point
        first = ((point[moving] - low) / (high - low)).clip(0, 1)
        close = {"ftol": 1e-15, "gtol": 1e-10}
        found = minimize(
            loss_and_slope,
            first,
            method="L-BFGS-B",
            jac=True,
            bounds=[(0, 1)] * count,
            options=close,
        )  # type: ignore[call-overload]
        return np.asarray(placed(found.x[None])[0])


def optimum(fit: Fit, goal: Goal, start: Mapping[str, float], held: Collection[str]) -> Optimum:
    """Each feature stays within its range. Of many ways to a given value, one near `start`."""
    encoding = fit.dataset.encoding
    free = [name for name in encoding.features if name not in held and name != encoding.groups]
    free = [name for name in free if len(encoding.levels.get(name, "..")) > 1]
    if not free:
        raise InputError("Every feature is held. Let one go.")
    if len(free) > _MAX_FREE:
        raise InputError(f"The search is over {_MAX_FREE} features at most. Hold or untick some.")
    search = _Search(fit, goal, start, free)
    own = np.array([start[name] for name in free])
    nearest = [grid[np.abs(grid - x).argmin()] for grid, x in zip(search.grids, own, strict=True)]
    own = np.where(search.is_number, own.clip(*search.ends), nearest)
    best = own if isinstance(goal, str) else search.polished(own)
    is_reached = not isinstance(goal, str) and search.losses(best[None])[0] < 1e-12
    if not is_reached:
        points = np.array([search.polished(search.by_turns(p)) for p in (own, *search.starts())])
        best = points[search.losses(points).round(12).argmin()]
        is_reached = isinstance(goal, str) or search.losses(best[None])[0] < 1e-12
    if math.isnan(height := search.heights(best[None])[0]):
        raise InputError("The data determine no prediction with the features that are held.")
    is_stopped = (
        search.is_number & (best == search.ends).any(axis=0) & (search.ends[0] < search.ends[1])
    )
    return Optimum(
        {**start, **dict(zip(free, best.tolist(), strict=True))},
        float(fit.transform.inverse(np.array(height))),
        [name for name, is_own in zip(free, is_stopped, strict=True) if is_own],
        bool(is_reached),
    )


def best_settings(fit: Fit, goal: Goal, held: Mapping[str, object]) -> tuple[pl.DataFrame, bool]:
    """One row of the features, in their own units like `held`; and whether the goal is reached."""
    encoding = fit.dataset.encoding
    at = {n: fit.analysis.typical_value(n) for n in fit.dataset.encoding.features}
    if isinstance(goal, str) and goal not in ("max", "min"):
        raise InputError(f"The goal is “max”, “min” or a number, not “{goal}”.")
    if wrong := [name for name in held if name not in encoding.features]:
        raise InputError(f"held names {wrong[0]}, which is not among the features.")

    def row_at(at: Mapping[str, float]) -> pl.DataFrame:
        amounts = {
            n: encoding.decoded(n, np.array([at[n]]))
            for n in encoding.numeric
            if n not in encoding.dates
        }
        return pl.DataFrame(
            {
                n: amounts[n] if n in amounts else [encoding.format(n, at[n])]
                for n in at
                if n != encoding.groups or n in held
            }
        )

    if held:
        given = row_at(at).with_columns(pl.Series(name, [value]) for name, value in held.items())
        values = encoding.values(rows_to_predict(fit, Table(given, "held")).columns)
        at |= {name: float(values[name][0]) for name in held}
        if wrong := [name for name in held if math.isnan(at[name])]:
            raise InputError(f"{wrong[0]} cannot be held at “{held[wrong[0]]}”.")
    at |= {encoding.groups: math.nan} if encoding.groups and encoding.groups not in held else {}
    found = optimum(fit, goal, at, held)
    return row_at(found.at), found.is_reached
