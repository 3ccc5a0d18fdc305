"""Finds the pairs of features that explain what the parts so far have left.

A quick score ranks all the pairs. The best few are then judged by the evidence that they add, and
the bar rises with the number of pairs that were ranked.
"""

import heapq
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
lazy from scipy import special

from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.bases.smooth import Side
from lsq_gui.core.models.auto.moments import Moments, centred
from lsq_gui.core.models.auto.parts import MAX_PAIR_TERMS, Layout, Part
from lsq_gui.core.models.auto.posterior import FittedParts
from lsq_gui.core.solvers.evidence import Estimate

_ROUNDS, _TRIED, _TAKEN = 4, 12, 6  # and in each round, the most pairs tried and taken
_STEPS = 1  # of the evidence, after each round
_MAX_RANKING_ROWS = 20_000
# The chance of taking any pair that does nothing: for the first; and, since pairs come in company,
# for a later one, times the number found. The last is the most for any one pair.
_FIRST_CHANCE, _LATER_CHANCE, _MAX_CHANCE = 0.08, 2.0, 0.03
_RATIOS = np.geomspace(0.1, 1e9, 51)[:, None]  # to try, times the number of rows


def _is_too_large(left: Side, right: Side) -> bool:
    return int((left.frequencies == 1).sum() * (right.frequencies == 1).sum()) > MAX_PAIR_TERMS


def _scores(products: Floats, variances: Floats, starts: Ints) -> Floats:
    """For each block of products with the residuals, their sum of squares as a normal score."""
    total, mean, square = (
        np.maximum(np.add.reduceat(np.add.reduceat(each, starts, 0), starts, 1), 1e-150)
        for each in (products**2, variances, variances**2)
    )
    spread = 2 / 9 * square / mean**2  # Wilson and Hilferty: a cube root makes a χ² nearly normal
    return np.asarray((np.cbrt(total / mean) - 1 + spread) / np.sqrt(spread))


def with_pairs(fit: FittedParts, rows: Moments, layout: Layout, sides: list[Side]) -> FittedParts:
    features, count, start = layout.features, fit.estimate.count, len(fit.parts)
    some = rows if count <= _MAX_RANKING_ROWS else Moments(rows.rows.thinned(_MAX_RANKING_ROWS), 0)
    barred = {frozenset(pair) for pair in (*features.pairs, *features.barred_pairs)}
    ranking = _Ranking(sides, [*map(some.side, sides)], some.rows.weights, barred)
    most = ranking.count if features.most_pairs is None else features.most_pairs
    for _ in range(_ROUNDS):
        taken = [part.block.features for part in fit.parts[start:]]
        residuals = fit.residuals(some)
        tried = [
            layout.pair(*pair) for pair in ranking.best(residuals, fit.estimate.variance, taken)
        ]
        if not tried or len(taken) >= most:
            break
        parts = fit.parts + tried
        moments = rows.of(parts, fit.moments, len(fit.parts))
        gram = centred(moments)
        variances = gram.diagonal()[len(fit.estimate.gram) :] / moments[0, 0]
        candidates, room = _candidates(tried, variances, some, residuals), most - len(taken)
        chosen = _Judge(fit.estimate, gram).choose(
            candidates, ranking.count, len(taken), min(_TAKEN, room)
        )
        if not chosen:
            break
        stays = [True] * len(fit.parts) + [place in chosen for place in range(len(tried))]
        places = np.flatnonzero(np.repeat([True, *stays], [2, *(part.width for part in parts)]))
        ratios = np.append(fit.estimate.ratios, [chosen[place] for place in sorted(chosen)])
        fit = FittedParts.at(
            [*compress(parts, stays)], moments[np.ix_(places, places)], count, ratios
        )
        fit = fit.improved(_STEPS)
    return fit


class _Ranking:
    """Ranks the pairs of some sides, given their columns at some rows."""

    def __init__(
        self,
        sides: Sequence[Side],
        columns: Sequence[Floats],
        weights: Floats | None,
        barred: Collection[frozenset[str]],
    ) -> None:
        self._sides, self._weights = sides, 1.0 if weights is None else weights
        self._starts = np.cumsum([0, *map(len, columns)])[:-1]
        self._columns = np.vstack(
            [own / s.frequencies[:, None] for s, own in zip(sides, columns, strict=True)]
        )
        squares = self._columns**2
        self._variances = squares * self._weights @ squares.T
        self._open = [
            (i, j)
            for i, j in np.transpose(np.triu_indices(len(sides), 1)).tolist()
            if frozenset((sides[i].feature, sides[j].feature)) not in barred
            and not _is_too_large(sides[i], sides[j])
        ]
        self.count = len(self._open)

    def best(
        self, residuals: Floats, variance: float, taken: Collection[tuple[str, ...]]
    ) -> list[tuple[Side, Side]]:
        products = self._columns * (residuals * self._weights / variance**0.5) @ self._columns.T
        found = _scores(products, self._variances, self._starts)
        ranked = sorted(self._open, key=lambda pair: -found[pair])
        pairs = [(self._sides[i], self._sides[j]) for i, j in ranked if found[i, j] > 0]
        return [(a, b) for a, b in pairs if (a.feature, b.feature) not in taken][:_TRIED]


@dataclass(frozen=True)
class _Candidate:
    columns: slice  # among those of all the candidates
    deviations: Floats  # of their prior, at a ratio of 1
    unevenness: float  # how much noisier than others the rows are that it rests on


def _candidates(
    parts: list[Part], variances: Floats, at: Moments, residuals: Floats
) -> list[_Candidate]:
    weights = 1.0 if at.rows.weights is None else at.rows.weights
    found, start, squares = [], 0, weights * residuals**2
    for part in parts:
        span, start = slice(start, start + part.width), start + part.width
        shape = part.shapes[0] / max(part.shapes[0] @ variances[span], 1e-300)
        columns = at.columns(part)
        reach = weights * (columns @ (weights * residuals) * shape @ columns) ** 2
        unevenness = reach @ squares / max(reach.sum() * squares.mean(), 1e-300)
        found.append(_Candidate(span, np.sqrt(shape), max(unevenness, 1.0)))
    return found


class _Judge:
    """Adds candidates one at a time. `gram` holds the estimate's columns, and then theirs."""

    def __init__(self, estimate: Estimate, gram: Floats) -> None:
        start, self._count = len(estimate.gram), estimate.count
        shared = gram[estimate.used + 1, start:]
        whitened = estimate.whitened(shared)
        # Their products with each other and with the target, less what the fit explains.
        self._gram = gram[start:, start:] - whitened.T @ whitened
        self._pulls = gram[0, start:] - estimate.coefficients @ shared
        self._objective = estimate.objective

    def _gain(self, candidate: _Candidate) -> tuple[float, float]:
        """Twice the log evidence that it adds at its best ratio, and that ratio."""
        span, scales = candidate.columns, candidate.deviations
        values, vectors = np.linalg.eigh(self._gram[span, span] * scales * scales[:, None])
        ratios = _RATIOS / self._count
        sizes = 1 + ratios * np.maximum(values, 0)
        explained = ratios / sizes @ (self._pulls[span] * scales @ vectors) ** 2
        left = np.maximum(1 - explained / self._objective, 1e-9)
        gains = -(self._count - 1) * np.log(left) - np.log(sizes).sum(axis=1)
        return float(gains.max()) / candidate.unevenness, float(ratios[gains.argmax(), 0])

    def _add(self, candidate: _Candidate, ratio: float) -> None:
        span = candidate.columns
        system = self._gram[span, span] + np.diag(1 / (ratio * candidate.deviations**2))
        solved = np.linalg.solve(system, np.column_stack([self._gram[span], self._pulls[span]]))
        self._objective = max(
            self._objective - self._pulls[span] @ solved[:, -1], 1e-9 * self._objective
        )
        self._pulls = self._pulls - self._gram[:, span] @ solved[:, -1]
        self._gram = self._gram - self._gram[:, span] @ solved[:, :-1]

    def choose(
        self, candidates: Sequence[_Candidate], ranked: int, found: int, most: int
    ) -> dict[int, float]:
        """The places of those that pass, each with its ratio. `found` pairs have passed before."""
        chosen: dict[int, float] = {}
        # A gain seldom grows when another pair is added, so only the best is worked out anew.
        queue = [(-np.inf, place, -1, 0.0) for place in range(len(candidates))]
        while queue and len(chosen) < most:
            loss, place, when, ratio = heapq.heappop(queue)
            if when < len(chosen):
                gain, ratio = self._gain(candidates[place])
                heapq.heappush(queue, (-gain, place, len(chosen), ratio))
            elif -loss > _bar(ranked, found + len(chosen)):
                self._add(candidates[place], ratio)
                chosen[place] = ratio
            else:
                break
        return chosen


def _bar(ranked: int, found: int) -> float:
    """The gain that a pair needs. Without any effect, a gain is 0 half the time, and else a χ²."""
    chance = _LATER_CHANCE * (found + 1) if found else _FIRST_CHANCE
    return float(special.ndtri(min(chance / ranked, _MAX_CHANCE)) ** 2)
