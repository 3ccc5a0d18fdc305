"""The grouped lasso: λ Σ √d·rms(Z_g w_g) over the features g, each with columns Z_g of rank d.

Each feature's columns are made orthonormal, A_g = Z_g B_g, so that w_g = B_g θ_g and the penalty is
λ Σ √d‖θ_g‖. With g = c − Gθ and α = λ√d/2, θ is optimal when g_g = α θ_g/‖θ_g‖ for each feature in
use, and ‖g_g‖ ≤ α for the others. Descent by blocks gets there, with Newton's help where it crawls.
"""

# ruff: noqa: E501  (the scripts' lines are templates)
import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from lsq_gui.core.arrays import Bools, Floats, Ints
from lsq_gui.core.kernels.active_set import ROUNDING
from lsq_gui.core.kernels.compilation import compiled
from lsq_gui.core.models.estimator import Estimator, ModelOption, Script
from lsq_gui.core.solvers.path import Path, Solutions
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.core.solvers.sparse import TOLERANCE, SparsePath, stop_flag
from lsq_gui.messages import InputError
from lsq_gui.options import SWITCH
from lsq_gui.progress import checkpoint

_NULL = 1e-9  # a direction this short beside its feature's longest is rounding
_MAX_SWEEPS, _MAX_NEWTON_STEPS = 150, 300
_STEP = 0.8  # from one λ to the next
_SIGNATURE = "(f8[:, ::1], i8[::1], f8[::1], b1[::1], f8[::1], i8, u1[::1])"


def _sweep(
    gram: Floats, starts: Ints, alphas: Floats, bounded: Bools, theta: Floats, most: int, stop: Ints
) -> None:
    """Minimise over each feature in turn, in place, until θ rests or `most` sweeps are done."""
    size, rest = len(theta), 1e-9 * alphas.max()
    gradient, goal = gram[size, :size].copy(), np.empty(size)
    for j in range(size):
        for k in range(size if theta[j] else 0):
            gradient[k] -= theta[j] * gram[j, k]
    for _ in range(most):
        longest = 0.0
        for group in range(len(alphas)):
            square = 0.0
            for j in range(starts[group], starts[group + 1]):
                goal[j] = theta[j] + gradient[j]
                goal[j] = max(goal[j], 0.0) if bounded[group] else goal[j]
                square += goal[j] * goal[j]
            length = math.sqrt(square)
            share = 1 - alphas[group] / length if length > alphas[group] * (1 + 1e-12) else 0.0
            for j in range(starts[group], starts[group + 1]):
                step, theta[j] = share * goal[j] - theta[j], share * goal[j]
                longest = max(longest, abs(step))
                for k in range(size if step else 0):
                    gradient[k] -= step * gram[j, k]
        if longest <= rest or stop[0]:
            return


@dataclass(frozen=True)
class _Groups:
    """Some features, as runs of orthonormal columns."""

    ranks: Ints
    costs: Floats  # α at λ = 1
    bounded: Bools

    @cached_property
    def starts(self) -> Ints:
        return np.append(0, np.cumsum(self.ranks)).astype(np.int64)

    def only(self, chosen: Bools) -> _Groups:
        return _Groups(self.ranks[chosen], self.costs[chosen], self.bounded[chosen])

    def each(self, values: Any) -> Any:
        """A value for each feature, repeated for each of its columns."""
        return np.repeat(values, self.ranks, axis=-1)

    def lengths(self, values: Floats) -> Floats:
        return np.asarray(np.sqrt(np.add.reduceat(values**2, self.starts[:-1], axis=-1)))

    def pulls(self, gradient: Floats) -> Floats:
        """The α at which each unused feature would enter."""
        return self.lengths(np.where(self.each(self.bounded), gradient.clip(0), gradient))

    def optimal(self, gram: Floats, lambdas: Floats, theta: Floats) -> Bools:
        gradient, alphas = gram[-1, :-1] - theta @ gram[:-1, :-1], np.outer(lambdas, self.costs)
        sizes = self.lengths(theta)
        inside = self.lengths(gradient - theta * self.each(alphas / np.where(sizes, sizes, 1)))
        breaches = np.where(sizes > 0, inside, self.pulls(gradient) - alphas)
        rounding = 50 * ROUNDING * (math.sqrt(gram[-1, -1]) + np.abs(theta).sum(axis=1))
        return np.asarray(breaches.max(axis=1) <= TOLERANCE * lambdas / 2 + rounding)

    def curvature(self, lam: float, theta: Floats) -> Floats:
        """Half the penalty's second derivative, if every feature is in use."""
        sizes, owner = self.lengths(theta), self.each(np.arange(len(self.ranks)))
        unit = theta / self.each(sizes)
        across = np.eye(len(theta)) - np.outer(unit, unit) * (owner[:, None] == owner)
        return np.asarray(across * self.each(lam * self.costs / sizes))

    def newton_step(self, gram: Floats, lam: float, theta: Floats) -> bool:
        """On the features in use, in place. True if it stopped short, to drop one of them."""
        if not (used := self.lengths(theta) > 0).any():
            return False
        own, columns = self.only(used), np.flatnonzero(self.each(used))
        now, inner, alphas = theta[columns], gram[np.ix_(columns, columns)], lam * own.costs
        sizes, gradient = own.lengths(now), gram[-1, columns] - inner @ now
        hessian = inner + own.curvature(lam, now) + 1e-13 * np.eye(len(now))
        step = np.linalg.solve(hessian, gradient - now * own.each(alphas / sizes))
        shrinking = -np.add.reduceat(now * step, own.starts[:-1]) / sizes**2
        first = int(shrinking.argmax())
        tries = [step / max(shrinking[first], 1) / 2**k for k in range(20)]
        if shrinking[first] > 1:
            tries.insert(0, np.where(own.each(np.arange(len(sizes)) == first), -now, tries[0]))
        for move in tries:
            # As a difference of squares, since near the end the gain is below the rounding of either.
            growth = np.add.reduceat(move * (2 * now + move), own.starts[:-1])
            rise = alphas @ (growth / (own.lengths(now + move) + sizes))
            if move @ inner @ move / 2 - gradient @ move + rise <= 0:
                theta[columns] = now + move
                return not own.lengths(now + move).all()
        return False

    def solve(self, gram: Floats, lambdas: Floats, start: Floats) -> tuple[Floats, Bools]:
        """A row of θ for each λ, and whether it is certified."""
        sweep = partial(compiled(_sweep, _SIGNATURE), gram, self.starts)
        found, theta, stop = np.empty((len(lambdas), len(start))), start.copy(), stop_flag()
        for row, lam in enumerate(lambdas):
            sweep(lam * self.costs, self.bounded, theta, _MAX_SWEEPS, stop)
            found[row] = theta
        optimal = self.optimal(gram, lambdas, found)
        for row in np.flatnonzero(~optimal).tolist():
            one = slice(row, row + 1)
            for _ in range(_MAX_NEWTON_STEPS):
                checkpoint()
                while self.newton_step(gram, lambdas[row], found[row]):
                    checkpoint()
                sweep(lambdas[row] * self.costs, self.bounded, found[row], 1, stop)
                optimal[one] = self.optimal(gram, lambdas[one], found[one])
                if optimal[row]:
                    break
        return found, optimal


class GroupedPath(SparsePath):
    """`lasso` is the same model by single terms, which tells what is bounded and what is kept."""

    by_feature = True
    _traced: tuple[Floats, Floats] | None = None  # λ values, and θ at each

    def __init__(self, lasso: SparsePath) -> None:
        super().__init__(problem := lasso.problem, 1.0)
        self._lasso, owners, members = lasso, problem.scaling.design.owners, dict[str, list[int]]()
        for place, column in enumerate(problem.columns):
            if problem.varies[column]:
                members.setdefault(owners[column], []).append(place)
        self.members = [np.array(places) for places in members.values()]
        # The penalty measures a feature's whole effect, and not what kept features leave of it.
        spreads = np.sqrt(problem.variances)
        sizes = spreads * problem.factors  # of the columns of Z
        self._bases, self._inverses = list[Floats](), list[Floats]()
        for places in self.members:
            own = problem.columns[places]
            block = (
                problem.uncentred_root[:, own] / spreads[own] / math.sqrt(problem.summary.weight)
            )
            _, lengths, right = np.linalg.svd(block, full_matrices=False)
            real = lengths > _NULL * lengths[0]
            right = right[real].T * np.copysign(1, right[0, 0])  # so that a bound keeps its sense
            units = sizes[own, None]
            self._bases.append(right / lengths[real] / units)
            self._inverses.append(right * lengths[real] * units)
        ranks = np.array([basis.shape[1] for basis in self._bases], np.intp)
        rising, falling, _ = lasso.costs[:, [places[0] for places in self.members]]
        self.groups = _Groups(ranks, rising * np.sqrt(ranks), np.isinf(falling))

    @cached_property
    def _root(self) -> Floats:
        """A root of the cross-products of the orthonormal columns and the target."""
        root = self.problem.root()
        parts = (root[:, places] @ b for places, b in zip(self.members, self._bases, strict=True))
        return np.hstack([*parts, root[:, -1:]])

    @cached_property
    def _whole_gram(self) -> Floats:
        return np.asarray(self._root.T @ self._root)

    def _gram(self, columns: Ints) -> Floats:
        rows = np.append(columns, -1)
        if self.problem.is_wide:
            return np.asarray(self._root[:, rows].T @ self._root[:, rows])
        return np.asarray(self._whole_gram[np.ix_(rows, rows)])

    def _pulls(self, theta: Floats) -> Floats:
        """For each row of θ, the λ at which each penalised feature would enter."""
        root, costs = self._root, self.groups.costs
        gradient = (root[:, -1] - theta @ root[:, :-1].T) @ root[:, :-1]
        return np.asarray(self.groups.pulls(gradient) / np.where(costs, costs, np.inf))

    def _theta(self, solutions: Solutions) -> Floats:
        values = np.zeros((len(solutions.lambdas), self.problem.width))
        values[:, solutions.columns] = solutions.values
        pairs = zip(self.members, self._inverses, strict=True)
        return np.hstack([values[:, places] @ inverse for places, inverse in pairs])

    @cached_property
    def lambda_max(self) -> float:
        theta = np.zeros((1, self.groups.ranks.sum()))
        if not self.groups.costs.all():  # kept features that are bounded, and so not projected out
            theta = self._theta(self._lasso.solve(np.array([2 * self._lasso.lambda_max])))
        return float(self._pulls(theta).max(initial=0))

    def trace(self, grid: Floats) -> Solutions:
        found = self.solve(np.append(grid, grid[-1] * np.geomspace(1, 0.1, 9)[1:]))
        self._traced = found.lambdas, self._theta(found)
        return found

    def solve(self, lambdas: Floats) -> Solutions:
        groups, asked = self.groups, lambdas
        near, start = self.lambda_max or asked[0], np.zeros(groups.ranks.sum())
        if self._traced:
            row = np.abs(np.log(self._traced[0] / asked[0])).argmin()
            near, start = self._traced[0][row], self._traced[1][row]
        # A long way down is quicker in steps, each starting from the last.
        lambdas = np.append(near * _STEP ** np.arange(1, math.log(asked[0] / near, _STEP)), asked)
        theta, optimal = np.zeros((len(lambdas), len(start))), np.ones(len(lambdas), bool)
        # With far more columns than rows, features join only when they ask to.
        chosen = (groups.lengths(start) > 0) | (groups.costs == 0) | (not self.problem.is_wide)
        while True:
            if len(columns := np.flatnonzero(groups.each(chosen))):
                found = groups.only(chosen).solve(self._gram(columns), lambdas, start[columns])
                theta[:, columns], optimal = found
            if chosen.all():
                break
            wish = np.where(chosen, 0, (self._pulls(theta) / lambdas[:, None]).max(axis=0))
            if wish.max() <= 1 + TOLERANCE:
                break
            keenest = np.argsort(-wish)[: self.problem.summary.count // 2 + 1]
            chosen[keenest[wish[keenest] > 0.9]] = True
        theta, values = theta[-len(asked) :], np.zeros((len(asked), self.problem.width))
        for group in np.flatnonzero(groups.lengths(theta).any(axis=0)):
            own = theta[:, groups.starts[group] : groups.starts[group + 1]]
            values[:, self.members[group]] = own @ self._bases[group].T
        used = np.flatnonzero(values.any(axis=0) | (not self.problem.is_wide))
        return Solutions(asked, used, values[:, used], optimal[-len(asked) :])

    def sizes(self, solutions: Solutions) -> tuple[Ints, Floats]:
        """The root mean square of each feature's effect; with its sign, for a single column."""
        theta, groups = self._theta(solutions), self.groups
        sizes = np.where(groups.ranks == 1, theta[:, groups.starts[:-1]], groups.lengths(theta))
        is_category = np.array([len(places) > 1 for places in self.members])
        firsts = self.problem.columns[[places[0] for places in self.members]]
        return firsts, np.where(is_category, np.abs(sizes), sizes).T

    def rank(self, solutions: Solutions) -> Floats:
        in_use = self.groups.lengths(self._theta(solutions)) > 0
        most = self.problem.summary.count - self.problem.free_rank
        return np.minimum(in_use @ self.groups.ranks, float(most))

    def df(self, solutions: Solutions) -> Floats:
        """tr((G + the penalty's curvature)⁻¹G) over the features in use."""
        found = np.zeros(len(solutions.lambdas))
        for row, theta in enumerate(self._theta(solutions)):
            checkpoint()
            if (used := self.groups.lengths(theta) > 0).any():
                columns = np.flatnonzero(self.groups.each(used))
                inner, lam = self._gram(columns)[:-1, :-1], solutions.lambdas[row]
                bent = inner + self.groups.only(used).curvature(lam, theta[columns])
                found[row] = np.linalg.solve(bent + 1e-13 * np.eye(len(bent)), inner).trace()
        return found

    def refit(self, gram: Floats, active: Ints, columns: Ints) -> Floats:
        if self.groups.bounded.any():
            return self._lasso.refit(gram, active, columns)
        root = (
            self.problem.unscaled_root[:, [*columns, -1]]
            * self.problem.root_factors[[*columns, -1]]
        )
        return np.asarray(np.linalg.lstsq(root[:, :-1], root[:, -1], rcond=_NULL)[0], np.float64)


_PYTHON = """\
# Minimise mean((t - Zw)^2) + lam * sum(sqrt(rank) * rms(effect)) over the features, one at a time.
# Each has its columns in X and in Z, its rank, its share of the penalty, and its least coefficient.
features = [
{% for whole, own, rank, cost, bounded in groups %}
    ([{{ code.numbers(whole) }}], [{{ code.numbers(own) }}], {{ rank }}, {{ cost }}, {{ "0" if bounded else "-np.inf" }}),
{% endfor %}
]
scaled = (X.to_numpy() - centre) / scale{{ " * np.sqrt(v)[:, None]" if weights }}
parts = []
for whole, own, rank, cost, least in features:
    sizes = np.linalg.norm(scaled[:, whole], axis=0)
    _, lengths, right = np.linalg.svd(scaled[:, whole] / sizes, full_matrices=False)
    basis = (right[:rank] / sizes).T / lengths[:rank] * np.copysign(len(t) ** 0.5, right[0, 0])
    parts.append((own, basis, Z[:, own] @ basis, np.zeros(rank), lam * cost * rank**0.5 / 2, least))
residual, w = t.astype(float), np.zeros(Z.shape[1])
for _ in range(10**6):
    longest = 0
    for own, basis, A, theta, alpha, least in parts:
        goal = np.maximum(theta + residual @ A / len(t), least)
        step = goal * max(1 - alpha / (np.linalg.norm(goal) or 1), 0) - theta
        theta += step
        residual -= A @ step
        w[own], longest = basis @ theta, max(longest, np.abs(step).max())
    if longest <= 1e-13 * t.std():
        break
"""
_R = """\
# Minimise mean((t - Zw)^2) + lam * sum(sqrt(rank) * rms(effect)) over the features, one at a time.
scaled <- {{ "sqrt(v) * " if weights }}scale(X, centre, spread)
feature <- function(whole, own, rank, cost, least) {
  sizes <- sqrt(colMeans(scaled[, whole, drop = FALSE]^2))
  parts <- svd(sweep(scaled[, whole, drop = FALSE], 2, sizes, "/") / sqrt(length(t)), 0, rank)
  basis <- sweep(parts$v / sizes, 2, parts$d[seq_len(rank)] * ifelse(parts$v[1] < 0, -1, 1), "/")
  list(own = own, basis = basis, A = Z[, own, drop = FALSE] %*% basis, alpha = lam * cost * sqrt(rank) / 2, least = least)
}
# Each has its columns in X and in Z, its rank, its share of the penalty, and its least coefficient.
features <- list(
{% for whole, own, rank, cost, bounded in groups %}
  feature(c({{ code.numbers(whole + 1) }}), c({{ code.numbers(own + 1) }}), {{ rank }}, {{ cost }}, {{ "0" if bounded else "-Inf" }}){{ "," if not loop.last }}
{% endfor %}
)
theta <- lapply(features, function(f) numeric(ncol(f$A)))
residual <- t
w <- numeric(ncol(Z))
for (turn in 1:1e6) {
  longest <- 0
  for (k in seq_along(features)) {
    f <- features[[k]]
    goal <- pmax(theta[[k]] + drop(residual %*% f$A) / length(t), f$least)
    step <- goal * max(1 - f$alpha / max(sqrt(sum(goal^2)), 1e-300), 0) - theta[[k]]
    theta[[k]] <- theta[[k]] + step
    residual <- residual - drop(f$A %*% step)
    w[f$own] <- f$basis %*% theta[[k]]
    longest <- max(longest, abs(step))
  }
  if (longest <= 1e-13 * sd(t)) break
}
"""


def _path(base: Estimator, problem: Problem) -> Path:
    if base.selects_as:
        raise InputError("A lasso can be grouped or adaptive, but not both. Turn one of them off.")
    lasso, owners = base.path(problem), problem.scaling.design.owners
    assert isinstance(lasso, SparsePath)
    is_lasso = problem.scaling.standardised and len(set(owners)) == len(owners)
    return lasso if is_lasso or not problem.varies[problem.columns].any() else GroupedPath(lasso)


def _script(base: Estimator, problem: Problem, lam: float) -> Script:
    assert base.script is not None
    path, single = _path(base, problem), base.script(problem, lam)
    if not isinstance(path, GroupedPath):
        return single
    groups = [
        (path.problem.columns[own], own, rank, int(cost > 0), bounded)
        for own, rank, cost, bounded in zip(
            path.members, path.groups.ranks, path.groups.costs, path.groups.bounded, strict=True
        )
    ]
    own = Script(_PYTHON, _R, {"groups": groups}, kept=single.kept)
    if not path.groups.bounded.any():
        return own
    return own.between((single.python, single.r), ("", ""), **single.values)  # for its `refit`


def _grouped(base: Estimator, _: bool) -> Estimator:
    varied = base.varied(
        "Grouped",
        "All the terms of a feature enter and leave together",
        path=partial(_path, base),
        script=partial(_script, base),
        penalty="λ Σ √d · rms(a feature's effect), d being its rank",
        prior=None,
        is_separable=False,
        effort=1.0,
    )
    acts_on = {"Penalty acts on": "Each feature's effect, whatever its scale or its basis"}
    return replace(varied, details=lambda problem: varied.details(problem) | acts_on)


GROUPED = ModelOption(
    "grouped",
    False,
    SWITCH,
    "For the lasso: a category or a basis enters as a whole, and the path has a line for each.",
    title="Grouped",
    suits=lambda estimator: estimator.name == "lasso",
    apply=_grouped,
)
