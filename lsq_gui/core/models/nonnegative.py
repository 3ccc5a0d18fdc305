"""Any model with the coefficients of some plain features held at zero or above."""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from lsq_gui.core.arrays import Bools, Floats, Ints
from lsq_gui.core.design import Design
from lsq_gui.core.kernels.active_set import ROUNDING, active_set
from lsq_gui.core.models.estimator import Estimator, ModelOption, Script
from lsq_gui.core.solvers.elastic_net import ElasticNet
from lsq_gui.core.solvers.path import Solutions
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.core.solvers.ridge import Ridge
from lsq_gui.core.solvers.screening import WorkingSet
from lsq_gui.core.solvers.sparse import TOLERANCE, run, stop_flag
from lsq_gui.messages import InputError, listed
from lsq_gui.options import ALL, FEATURES_OR_ALL

Features = tuple[str, ...] | str
MAX_DENSE_TERMS = 2000  # without the lasso's penalty, any of them may be in use


def _bounded_columns(design: Design, features: Features) -> Bools:
    plain = set(design.plain_features)
    asked = plain if features == ALL else set(features)
    if others := sorted((asked - plain) & {n for block in design.blocks for n in block.features}):
        raise InputError(
            f"{listed(others)} cannot be kept non-negative: that takes one slope, so a number with "
            "no basis and no interaction. Make it linear, or untick it under Non-negative."
        )
    if asked and not asked & plain:
        raise InputError(f"Non-negative names no feature in use: {listed(sorted(asked))}.")
    if not asked:
        raise InputError("No plain number is left to keep non-negative. Turn Non-negative off.")
    return np.array([owner in asked for owner in design.owners])


class BoundedPath(ElasticNet):
    """Minimises the objective of `base`'s model, by the active-set method with a sign forbidden."""

    def __init__(self, base: Estimator, features: Features, problem: Problem) -> None:
        scaling, self._free_path = problem.scaling, base.path(problem)
        is_bounded, shares = _bounded_columns(scaling.design, features), self._free_path.shares
        # Kept columns are projected out beforehand, which would let them go negative.
        apart = scaling.kept[~is_bounded[scaling.kept]] if any(shares) else scaling.kept[:0]
        if len(apart) < len(scaling.kept):
            factors = problem.factors
            problem = Problem(problem.summary, replace(scaling, kept=apart))
            problem.factors = factors
        if not shares[0] and problem.width > MAX_DENSE_TERMS:
            raise InputError(
                f"Non-negative least squares and ridge take up to {MAX_DENSE_TERMS:,} terms, not "
                f"{problem.width:,}. Use the lasso or elastic net, with λ above 0."
            )
        super().__init__(problem, 1.0)
        self.shares, self.bounded = shares, is_bounded[problem.columns]
        self.penalised = ~np.isin(problem.columns, scaling.kept)
        self.costs[:] *= self.penalised
        self.costs[1, self.bounded] = np.inf

    @cached_property
    def lambda_max(self) -> float:
        gradient = self.problem.correlations
        if len(free := np.flatnonzero(~self.penalised)):
            root, working = self.problem.root(), self.screen.working_set(free)
            own = self.refit(working.gram, np.searchsorted(working.columns, free), free)
            gradient = gradient - root[:, free] @ own @ root[:, :-1]
        pulls = np.where(self.bounded, gradient, np.abs(gradient))[self.penalised]
        # If every feature pulls the wrong way, the model is empty at any λ.
        largest = pulls.max(initial=0) or np.abs(gradient).max(initial=0)
        return 2 * float(largest) / self.shares[0]

    def grid(self) -> Floats:
        return super().grid() if self.shares[0] else self._free_path.grid()

    def extended(self, grid: Floats) -> Floats:
        return super().extended(grid) if self.shares[0] else np.empty(0)

    def trace(self, grid: Floats) -> Solutions:
        return super().trace(grid) if any(self.shares) else self.solve(grid)

    def solve(self, lambdas: Floats) -> Solutions:
        if any(self.shares):
            return super().solve(lambdas)
        found = super().solve(np.ones(1))  # every cost is 0 or infinite, whatever λ is
        # The cross-products have chosen the terms. The rows' root gives them more digits.
        in_play = ~self.bounded | (found.values[0] > 0)
        exact = Ridge(self.problem.rescaled(in_play * 1.0)).solve(np.zeros(1)).values * in_play
        is_feasible = (exact[0, self.bounded] >= 0).all()
        return replace(found, lambdas=lambdas, values=exact if is_feasible else found.values)

    def optimal(self, working: WorkingSet, lambdas: Floats, values: Floats) -> Bools:
        gram, lengths = working.gram, np.sqrt(working.gram.diagonal())
        rising, falling, ridge = self.costs[:, None, working.columns] * lambdas[:, None]
        gradient = gram[-1, :-1] - values @ gram[:-1, :-1] - ridge * values
        above, below = gradient - rising, -gradient - falling
        inside = np.abs(np.where(values > 0, above, below))
        breaches = np.where(values != 0, inside, np.maximum(above, below))
        added = np.outer(lengths[-1] + np.abs(values) @ lengths[:-1], lengths[:-1])
        return np.asarray((breaches <= TOLERANCE * rising + 50 * ROUNDING * added).all(axis=1))

    def rank(self, solutions: Solutions) -> Floats:
        if any(self.shares):
            return super().rank(solutions)
        in_use = self.problem.rescaled((solutions.values[0] != 0) * 1.0)
        return np.full(1, float(Ridge(in_use).spectrum.rank))

    def refit(self, gram: Floats, active: Ints, columns: Ints) -> Floats:
        costs, values = np.zeros((3, len(active))), np.zeros((1, len(active)))
        costs[1, self.bounded[columns]] = np.inf
        rows = np.append(active, -1)
        run(active_set, gram[np.ix_(rows, rows)], np.ones(1), costs, values, stop_flag())
        return np.asarray(values[0])


_PYTHON = '''\
bounded = np.isin(np.arange(Z.shape[1]), [{{ code.numbers(bounded) }}])
penalised = ~np.isin(np.arange(Z.shape[1]), [{{ code.numbers(free) }}])


def bounded_fit(Z, bounded, l1, l2):
    """Minimise mean((t - Zw)^2) + sum(l1 |w| + l2 w^2) with w[bounded] >= 0 (Lawson and Hanson)."""
    signs = np.hstack([np.eye(len(bounded)), -np.eye(len(bounded))[:, ~bounded]])  # w = signs @ x
    A = Z @ signs
    H = A.T @ A / len(t) + np.diag(l2 @ np.abs(signs))
    H += 1e-15 * np.diag(H.diagonal())
    b = A.T @ t / len(t) - l1 @ np.abs(signs) / 2
    x, used = np.zeros(len(b)), np.zeros(len(b), bool)
    for _ in range(50 * len(b)):
        pull = np.where(used, 0, b - H @ x - 1e-12 * np.sqrt(H.diagonal() * np.mean(t**2)))
        if pull.max() <= 0:
            break
        used[pull.argmax()] = True
        while True:
            goal = np.zeros(len(b))
            goal[used] = np.linalg.solve(H[np.ix_(used, used)], b[used])
            if not len(low := np.flatnonzero(goal < 0)):
                break
            steps = x[low] / (x[low] - goal[low])
            x, used[low[steps.argmin()]] = x + steps.min() * (goal - x), False
        x = goal
    return signs @ x


def refit(columns):
    return bounded_fit(Z[:, columns], bounded[columns], *np.zeros((2, columns.sum())))


w = bounded_fit(Z, bounded, {{ l1 }} * penalised, {{ l2 }} * penalised)
'''
_R = """\
bounded <- seq_len(ncol(Z)) %in% c({{ code.numbers(bounded + 1) }})
penalised <- !seq_len(ncol(Z)) %in% c({{ code.numbers(free + 1) }})

# Minimises mean((t - Zw)^2) + sum(l1 |w| + l2 w^2) with w[bounded] >= 0 (Lawson and Hanson).
bounded_fit <- function(Z, bounded, l1, l2) {
  signs <- cbind(diag(ncol(Z)), -diag(ncol(Z))[, !bounded, drop = FALSE])  # w = signs %*% x
  A <- Z %*% signs
  H <- crossprod(A) / length(t)
  diag(H) <- (diag(H) + colSums(l2 * abs(signs))) * (1 + 1e-15)
  b <- drop(crossprod(A, t)) / length(t) - colSums(l1 * abs(signs)) / 2
  x <- numeric(length(b))
  used <- logical(length(b))
  for (turn in seq_len(50 * length(b))) {
    pull <- ifelse(used, 0, b - H %*% x - 1e-12 * sqrt(diag(H) * mean(t^2)))
    if (max(pull) <= 0) break
    used[which.max(pull)] <- TRUE
    repeat {
      goal <- numeric(length(b))
      if (any(used)) goal[used] <- solve(H[used, used], b[used], tol = 0)
      if (length(low <- which(goal < 0)) == 0) break
      steps <- x[low] / (x[low] - goal[low])
      x <- x + min(steps) * (goal - x)
      used[low[which.min(steps)]] <- FALSE
    }
    x <- goal
  }
  drop(signs %*% x)
}
refit <- function(columns) bounded_fit(Z[, columns, drop = FALSE], bounded[columns], 0, 0)
w <- bounded_fit(Z, bounded, {{ l1 }} * penalised, {{ l2 }} * penalised)
"""


def _script(base: Estimator, features: Features, problem: Problem, lam: float) -> Script:
    path = BoundedPath(base, features, problem)
    l1, l2 = (f"lam * {float(share)!r}" if share else "0" for share in path.shares)
    columns = {"bounded": np.flatnonzero(path.bounded), "free": np.flatnonzero(~path.penalised)}
    return Script(_PYTHON, _R, {**columns, "l1": l1, "l2": l2}, kept=path.problem.scaling.kept)


def _nonnegative(base: Estimator, features: Features) -> Estimator:
    def bounded(problem: Problem) -> list[str]:
        design = problem.scaling.design
        return [design.owners[j] for j in np.flatnonzero(_bounded_columns(design, features))]

    def remark(problem: Problem) -> str:
        names = dict.fromkeys(n for block in problem.scaling.design.blocks for n in block.features)
        held = dict.fromkeys(bounded(problem))
        if not (free := [name for name in names if name not in held]):
            return ""
        why = ", having no single slope" if features == ALL else ""
        return f"Never negative: {listed([*held], 4)}. Not bounded{why}: {listed(free, 4)}."

    return Estimator(
        base.name,
        f"Non-negative {base.title.lower()}",
        base.summary,
        partial(BoundedPath, base, features),
        partial(_script, base, features),
        penalty=base.penalty,
        at_zero=base.at_zero and _nonnegative(base.at_zero, features),
        why_no_tests=base.why_no_tests or "coefficients are held at zero or above",
        selects=base.selects,
        details=lambda p: {**base.details(p), "Never negative": listed(bounded(p), 30)},
        remark=remark,
    )


NONNEGATIVE = ModelOption(
    "nonnegative",
    (),
    FEATURES_OR_ALL,
    "Keep the coefficients of these plain numeric features, or of all, at zero or above.",
    title="Non-negative",
    suits=lambda estimator: estimator.is_separable,
    apply=_nonnegative,
)
