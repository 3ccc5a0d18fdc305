"""The best parameters of a curve, with or without values to start from."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from lsq_gui.core.arrays import EPSILON, Floats, chunks, random_rows
from lsq_gui.core.curves.guesses import Guesses
from lsq_gui.core.curves.problem import CurveProblem, Minima, places_for

EXACT, CLOSE, ROUGH = 1e-23, 1e-10, 1e-6  # tolerances, as shares of the loss
_COARSE_ROWS, _SAMPLED_ROWS = 400, 10_000
_DRAWS = {0: 1, 1: 40, 2: 200}  # by the number of nonlinear parameters
_MAX_DRAWS, _POLISHED, _FINISHED = 300, 12, 4
_MAX_ROUNDS = 12
_WARY = 0.3  # the first damping, so that a guess is followed and not left at once


def sampled(problem: CurveProblem, most: int) -> CurveProblem:
    count = len(problem.target)
    return problem if count <= most else problem.at(random_rows(count, most))


def _coarse(problem: CurveProblem, most: int) -> CurveProblem:
    """Few rows that show the same shape: along one feature, the means of neighbours."""
    if len(problem.target) <= most or len(problem.features) != 1:
        return sampled(problem, most)
    own = problem.at(np.argsort(problem.features[0], kind="stable"))
    starts = np.flatnonzero(np.diff(own.features[0], prepend=-np.inf))  # of each distinct value
    starts = starts[np.unique(np.arange(most) * len(starts) // most)]
    parts = np.array([np.ones(len(own.target)), own.features[0], own.target]) * own.weights
    weights, x, y = np.add.reduceat(parts, starts, axis=1)
    return replace(
        own.at(starts), features=(x / weights)[None], target=y / weights, weights=weights
    )


def _leading(problem: CurveProblem, losses: Floats, sizes: Floats, count: int) -> list[int]:
    """Large terms that cancel imitate many shapes and lead nowhere, so others get every second."""
    with np.errstate(all="ignore"):
        modest = np.argsort(losses * (1 + (sizes / problem.size).clip(0.7) ** 8))
    mixed = np.column_stack([np.argsort(losses), modest])[:count].ravel()
    return [*dict.fromkeys(mixed.tolist())][:count]


def _most_promising(problem: CurveProblem, points: Floats, count: int) -> Floats:
    """With their linear parameters solved for."""
    points, weights = np.where(problem.is_linear, 0.0, points), problem.weights
    parts = chunks(len(points), max(60_000 // (len(problem.target) * (points.shape[1] + 1)), 1))
    solved = [problem.solved(points[own], weights[None], problem.is_linear) for own in parts]
    points, sizes = (np.concatenate(own) for own in zip(*solved, strict=True))
    with np.errstate(all="ignore"):
        losses = (problem.heights(points) - problem.target) ** 2 @ weights
    return points[_leading(problem, losses, sizes, count)]


def _best_of(problem: CurveProblem, found: Minima, count: int) -> Floats:
    sizes = problem.sizes(found.points, found.products)
    return found.points[_leading(problem, found.losses, sizes, count)]


def _polished(problem: CurveProblem, points: Floats, effort: int) -> Minima:
    """Ever fewer points get ever more steps."""
    found = problem.descend(points, 1e-3, 8, damping=_WARY)
    if effort > 1:
        found = problem.descend(_best_of(problem, found, _FINISHED * effort), 1e-4, 20)
    return problem.descend(_best_of(problem, found, _FINISHED + effort // 2), ROUGH, 20 * effort)


def _is_lower(problem: CurveProblem, loss: float, other: float) -> bool:
    return loss < other * (1 - 1e-5) - (100 * EPSILON) ** 2 * problem.size


def _from_guesses(problem: CurveProblem, start: Floats, effort: int) -> Floats:
    """A few good points for one group. Where `start` has numbers, all the guesses take them."""
    guesses = Guesses(problem)
    start = np.where(problem.free, start, problem.limits[0])
    open_ = np.flatnonzero(np.isnan(start) & ~problem.is_linear).tolist()
    count = _DRAWS.get(len(open_), _MAX_DRAWS) * (effort if open_ else 1)
    count *= 3 if guesses.has_waves else 1
    points = np.tile(np.nan_to_num(start), (count, 1))
    for place in open_:
        points[:, place] = guesses.of(place, count)
    found = _polished(problem, _most_promising(problem, points, _POLISHED * effort), effort)
    parts = [own for group in problem.form.components if (own := [*{*group} & {*open_}])]
    parts = parts if len(parts) > 1 else [[place] for place in open_] * (effort > 1)
    idle = 0
    # Parts that are right stay, while each of the others is guessed anew.
    for _ in range(_MAX_ROUNDS * (len(parts) > 1)):
        bases, kept = _best_of(problem, found, 2), []
        for places in parts:
            points = np.resize(bases, (max(count // len(parts), 60), len(start)))
            for place in places:
                points[:, place] = guesses.of(place, len(points))
            kept.append(_most_promising(problem, points, max(_POLISHED * effort // len(parts), 4)))
        points = np.tile(bases[-1], (count // 2, 1))
        for places in parts:
            points[:, places] = guesses.around(bases[-1], places, len(points))
        kept.append(_most_promising(problem, points, _POLISHED * effort // 2))
        again = _polished(problem, np.vstack(kept), effort)
        is_lower = _is_lower(problem, again.losses.min(), found.losses.min())
        found, idle = (again, 0) if is_lower else (found, idle + 1)
        if idle > (effort > 1) + (len(open_) > 4) + (not found.converged[found.losses.argmin()]):
            break
    return found.best(_FINISHED)


def _equivalents(problem: CurveProblem, point: Floats) -> Iterator[Floats]:
    """Points that may give the very same curve: with a sign changed, or two parts exchanged."""
    groups = problem.form.components
    for place in (place for group in groups for place in group if not problem.is_positive[place]):
        yield np.where(np.arange(len(point)) == place, -point, point)
    for one, other in combinations(groups, 2):
        if len(one) == len(other):
            exchanged = point.copy()
            exchanged[[*one, *other]] = point[[*other, *one]]
            yield exchanged


def _in_usual_order(problem: CurveProblem, point: Floats, start: Floats) -> Floats:
    """Among points with the same curve, the nearest to `start`; else positive, and rising."""
    firsts = [group[0] for group in problem.form.components]

    def oddness(point: Floats) -> tuple[float, int, int]:
        with np.errstate(all="ignore"):
            gaps = np.log(np.abs(point / start)) ** 2 + 4 * (point * start < 0)
        falls = sum(point[a] > point[b] for a, b in combinations(firsts, 2))
        return gaps[np.isfinite(gaps)].sum(), int(np.sum(point[~problem.is_linear] < 0)), falls

    def loss(point: Floats) -> float:
        with np.errstate(all="ignore"):
            return float((problem.heights(point[None])[0] - problem.target) ** 2 @ problem.weights)

    least = loss(point)
    for _ in range(len(point) ** 2):
        others = [
            own for own in _equivalents(problem, point) if (own == own.clip(*problem.limits)).all()
        ]
        others = [
            _most_promising(problem, own[None], 1)[0]
            for own in others
            if np.isfinite(start).any() or oddness(own) < oddness(point)
        ]
        same = [own for own in others if loss(own) <= least * (1 + 1e-5) + 1e-18 * problem.size]
        if (best := min([point, *same], key=oddness)) is point:
            break
        point = best
    return point


def is_settled(found: Minima, problem: CurveProblem) -> bool:
    """Whether it is a minimum in which every free parameter plays a part of its own."""
    products = found.products[0, :-1, :-1][np.ix_(problem.free, problem.free)]
    if not found.converged[0] or not (lengths := np.sqrt(products.diagonal())).all():
        return False
    return bool(np.linalg.eigvalsh(products / lengths / lengths[:, None]).min(initial=1) > 1e-13)


def _for_one_group(problem: CurveProblem, start: Floats, effort: int) -> Floats:
    coarse = _coarse(problem, _COARSE_ROWS)
    points = _from_guesses(coarse, start, effort)
    if np.isfinite(start).any():  # which may be far from any minimum, or lead to none
        onward = coarse.descend(points[:1], CLOSE)
        is_found = is_settled(onward, coarse)
        others = onward.points if is_found else _from_guesses(coarse, start + np.nan, effort)
        points = np.vstack([points, others])
    best = problem.descend(points, ROUGH, 40 * (coarse is not problem)).best()[0]
    return _in_usual_order(problem, best, start)


def best_fit(problem: CurveProblem, start: Floats, effort: int = 1) -> Minima:
    """One point. `start` is NaN where no value is given; `effort` multiplies the guesses."""
    starts, places = start[problem.places], problem.places
    some = sampled(problem, _SAMPLED_ROWS)
    points = _for_one_group(some.pooled(), starts[:, 0], effort)[problem.owners][None]
    if places.shape[1] > 1:
        own = [
            _for_one_group(sampled(problem.group(k), _SAMPLED_ROWS), row, effort)
            if k in problem.codes  # a fold may lack a group
            else points[0, places[:, k]]
            for k, row in enumerate(starts.T)
        ]
        values, is_shared = np.array(own).T, places[:, :1] == places[:, -1:]
        apart = np.empty(len(start))
        apart[places] = np.where(is_shared, np.median(values, axis=1)[:, None], values)
        points = some.descend(np.vstack([points, apart]), ROUGH).best()
    if some is problem:
        return problem.descend(points, EXACT)
    return problem.one_step_on(problem.descend(points, CLOSE, damping=1e-9))


def regrouped_loss(problem: CurveProblem, point: Floats, parameters: list[int]) -> float:
    """The least loss if the groups shared these parameters; or, if they do, if they did not."""
    values, limits = point[problem.places], problem.limits[:, problem.places]
    is_shared = problem.places[:, 0] == problem.places[:, -1]
    is_shared[parameters] ^= True
    places = places_for(is_shared.tolist(), values.shape[1])
    limits[0, is_shared] = limits[0, is_shared].max(axis=1, keepdims=True)
    limits[1, is_shared] = limits[1, is_shared].min(axis=1, keepdims=True)
    # What comes to be shared starts from the groups' median, and from a few of their own values.
    firsts = [np.median(values, axis=1), *values.T[:3]]
    points, own = np.empty((len(firsts), places.max() + 1)), np.empty((2, places.max() + 1))
    points[:, places] = [np.where(is_shared[:, None], first[:, None], values) for first in firsts]
    own[:, places] = limits
    return float(replace(problem, places=places, limits=own).descend(points, CLOSE).losses.min())
