"""A prediction with its intervals, each by the method that holds for the model and the rows."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lsq_gui.analysis.inference.series import (
    ForecastErrors,
    clock_of,
    dependence_in_time,
    forecast_errors,
)
from lsq_gui.analysis.pipeline import Analysis, Fit, Memo
from lsq_gui.core.arrays import Bools, Floats, Ints
from lsq_gui.core.bases.block import Inputs
from lsq_gui.core.families.family import Likelihood
from lsq_gui.core.models.estimator import SpreadRequest
from lsq_gui.core.solvers.ridge import Ridge
from lsq_gui.core.uncertainty.spread import Functions, Spread, functions
from lsq_gui.messages import InputError

_MAX_CELLS, _LEEWAY = 4_000_000, 1.25

# Gives the result of slow work that is kept with its owner under a key, or None until it is there.
Later = Callable[[Memo, Hashable, Callable[[], Any]], Any]


def spread_of(fit: Fit, se: str | None = None) -> Spread | None:
    """How unsure the fit's functions are, if its model and its rows can tell."""
    spec, dataset, make = fit.spec, fit.dataset, fit.estimator.spread

    def clusters() -> Ints | None:
        if spec.clusters is None:
            return None
        codes = dataset.columns.levels(spec.clusters)[1][dataset.training.positions]
        if not (numbered := np.unique(codes, return_inverse=True)[1]).any():
            raise InputError(f"{spec.clusters} has one value only. Clustering needs two or more.")
        return numbered

    se, sigma, is_chosen = se or spec.uncertainty.se, spec.uncertainty.sigma, fit.rule is not None
    return fit.analysis.memo.latest(
        f"{se} spread",
        (fit.lam, sigma, is_chosen),
        lambda: make and make(fit.model, SpreadRequest(se, clusters, sigma, is_chosen)),
    )


def band_name(fit: Fit) -> str:
    found = spread_of(fit)
    return found.name if found else ""


def noise(fit: Fit) -> float:
    """σ: the user's, if the model is penalised; else √(RSS/(n − df))."""
    if fit.spec.penalised and fit.spec.uncertainty.sigma is not None:
        return fit.spec.uncertainty.sigma
    return math.sqrt(fit.model.loss / max(fit.count - fit.model.df, 1))


def group_deviation(fit: Fit) -> float | None:
    """The standard deviation of the random intercepts, if there are any."""
    relative, spread = fit.relative_group_deviation, spread_of(fit)
    return None if relative is None or spread is None else float(relative * spread.sigma)


def ignores_dependence(fit: Fit) -> bool:
    """Whether tests, and intervals for the mean, would rest on what the residuals plainly deny."""
    is_own = fit.estimator.search is not None  # a prior that the user has not chosen
    is_claimed = (is_own or band_name(fit) == Spread.name) and not (
        fit.spec.clusters or fit.design.groups
    )
    return is_claimed and dependence_in_time(fit) is not None


class DesignPoints:
    """Points to predict at, as design columns. Keeps what does not change as λ moves.

    `inputs` need hold only the feature that is time, and the one that the row weights follow.
    """

    def __init__(self, columns: Floats, inputs: Inputs | None = None) -> None:
        self.columns, self.inputs, self._memo = columns, inputs, Memo()

    def functions(self, path: Ridge) -> Functions:
        return self._memo(path, lambda: functions(path, self.columns))


@dataclass(frozen=True)
class Intervals:
    """On the fitted scale. A half-width is None if the model has none, and NaN where withheld."""

    centre: Floats  # where it is not determined, that of the minimum-norm fit
    determined: Bools
    mean: Floats | None = None
    new: Floats | None = None
    counts: Floats | None = None  # a new count's lows and highs, which are not symmetric

    def bounds(self) -> dict[str, Floats]:
        """For the `mean` and for a `new` row, where there are any: lows and highs, in two rows."""
        centre = np.where(self.determined, self.centre, np.nan)
        half_widths = {"mean": self.mean, "new": self.new}.items()
        found = {kind: centre + np.outer([-1, 1], h) for kind, h in half_widths if h is not None}
        return found if self.counts is None else found | {"new": self.counts + 0 * centre}


def predictions(fit: Fit, points: DesignPoints) -> Intervals:
    """Without intervals. A prediction is determined if all the best fits agree on it."""
    centre = fit.model.predict(points.columns)
    if fit.is_unique:
        return Intervals(centre, np.ones(len(centre), bool))
    return Intervals(centre, points.functions(fit.analysis.least_squares).estimable)


def intervals(
    fit: Fit, points: DesignPoints, weights: Floats | None, later: Later | None = None
) -> Intervals:
    """`weights` are those of new rows there; with None, only the mean gets an interval.

    A view gives `later`, so that refits go to the background and their intervals follow.
    """
    found, mean, new = predictions(fit, points), None, None
    if isinstance(fit.family, Likelihood):
        return _of_events(fit, fit.family, points, found, weights)
    if (spread := spread_of(fit)) is not None:
        at = points.functions(spread.path)
        own: Floats | float = 1.0 if weights is None else weights
        if relative := fit.relative_group_deviation:  # a new group's intercept is noise too
            own = 1 / (1 / own + relative**2 * ~points.columns[fit.design.random].any(axis=0))
        mean, new = spread.half_widths(at, fit.level, own)
        mean = np.full_like(mean, np.nan) if ignores_dependence(fit) else mean
    elif weights is not None and not fit.estimator.spread:
        half_width = _held_out_half_width(fit, later)
        new = (
            None if half_width is None else half_width * _remoteness(fit, points) / np.sqrt(weights)
        )
    if weights is None or new is None:
        return Intervals(found.centre, found.determined, mean)
    if points.inputs and (ahead := forecast_half_widths(fit, points.inputs, later)) is not None:
        # A series that wanders has no mean to bound, and a new row errs as past forecasts did.
        mean = None if mean is None else np.where(ahead == 0, mean, np.nan)
        new = np.maximum(new, ahead / np.sqrt(weights))
    return Intervals(found.centre, found.determined, mean, new)


def _of_events(
    fit: Fit, family: Likelihood, points: DesignPoints, found: Intervals, sizes: Floats | None
) -> Intervals:
    """`sizes` are the new rows' exposures."""
    doubt = np.zeros(len(found.centre))
    if (spread := spread_of(fit)) is not None:
        at = points.functions(spread.path)
        mean = spread.half_widths(at, fit.level, 1.0)[0]
        doubt = np.nan_to_num(spread.deviations(at))
        found = replace(found, mean=np.full_like(mean, np.nan) if ignores_dependence(fit) else mean)
    counts = (
        None
        if sizes is None
        else family.new_counts(found.centre, doubt, sizes, fit.model.dispersion, fit.level)
    )
    return (
        found
        if counts is None or sizes is None
        else replace(found, counts=np.log(np.maximum(counts / sizes, 1e-305)))
    )


def posterior_draws(fit: Fit, points: DesignPoints) -> Floats | None:
    """A row for each of a few curves from the posterior, if the model has one."""
    if (found := spread_of(fit)) is None or (posterior := found.posterior) is None:
        return None
    return fit.model.predict(points.columns) + posterior.draws(points.functions(posterior.path))


def forecast_half_widths(fit: Fit, inputs: Inputs, later: Later | None = None) -> Floats | None:
    """From the errors of past forecasts, and 0 up to the series' end; None if not called for."""
    if (clock := clock_of(fit)) is None:
        return None
    if not (is_ahead := inputs[clock] > fit.dataset.range_of(clock)[1]).any():
        return None
    tried = (later or Memo.__call__)(fit.memo, "forecasts", lambda: [forecast_errors(fit)])
    if tried is None:
        return np.where(is_ahead, np.nan, 0.0)
    errors: ForecastErrors | None = tried[0]
    return None if errors is None else errors.at(inputs[clock])


def _remoteness(fit: Fit, points: DesignPoints) -> Floats:
    """How many times further out than the training rows each point lies; 1 if it is near them.

    Held-out residuals show the fit's error among those rows, and it grows in step with distance.
    """
    analysis, used = fit.analysis, fit.model.in_use
    centre = analysis.total.mean[:-1, None]

    def extents() -> Floats:
        step = -(-fit.count // max(_MAX_CELLS // fit.design.width, 1))
        block = analysis.source.block(np.arange(0, fit.count, step))[:-1]
        furthest = np.abs(block - centre).max(axis=1)
        # A sample may miss a rare level, whose rows lie no further out than this.
        spreads = np.sqrt(analysis.total.squares[:-1] / analysis.total.weight)
        return np.asarray(
            _LEEWAY * np.where(furthest < 0.99 * spreads, spreads * fit.count**0.5, furthest)
        )[:, None]

    furthest = analysis.memo("column extents", extents)[used].clip(1e-300)
    return np.asarray((np.abs(points.columns[used] - centre[used]) / furthest).max(0, initial=1))


def _held_out_quantiles(analysis: Analysis, lambdas: Floats, level: float) -> Floats | None:
    """The conformal rank, ⌈(m + 1)·level⌉; None if there are too few residuals to reach it."""
    if (sizes := analysis.residual_sizes(lambdas)) is None:
        return None
    rank = math.ceil((sizes.shape[1] + 1) * level - 1e-9)
    return sizes[:, rank - 1].copy() if rank <= sizes.shape[1] else None


def _held_out_half_width(fit: Fit, later: Later | None) -> float | None:
    """For a row of weight 1. A view reads it off the grid while λ moves, and exactly at rest."""
    analysis, own = fit.analysis, np.array([fit.lam])
    on_grid = later and later(
        analysis.memo,
        ("held out", fit.level),
        lambda: _held_out_quantiles(analysis, analysis.grid, fit.level),
    )
    if later and (on_grid is None or fit.grid_place is not None):
        return None if on_grid is None else float(on_grid[fit.grid_place])
    exact = (later or Memo.__call__)(
        fit.memo, "held out", lambda: _held_out_quantiles(analysis, own, fit.level)
    )
    if exact is None:
        return None if on_grid is None else fit.between(on_grid)
    return float(exact[0])
