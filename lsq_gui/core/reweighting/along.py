"""Follows a fit and its folds along λ together, with one pass over the rows for all of them.

Each λ starts from the line through the last two solutions. A kept Hessian gives the step and the
exact gradient corrects it, which seldom takes more than two passes. A fit that does not settle so
is solved by itself.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.kernels import active_set
from lsq_gui.core.reweighting import newton
from lsq_gui.core.reweighting.newton import Penalty
from lsq_gui.core.reweighting.objective import Objective
from lsq_gui.core.solvers.sparse import run, stop_flag
from lsq_gui.progress import checkpoint

_SETTLED = 1e-6  # of the empty model's loss: a step that gains less leaves an error far smaller
_MAX_PASSES = 6


class Follower:
    def __init__(self, objective: Objective, penalties: Sequence[Penalty]) -> None:
        self._objective, self._penalties = objective, penalties
        self._all = Penalty(
            np.array([p.alphas for p in penalties]), np.array([p.ridges for p in penalties])
        )
        self._is_sparse = bool(self._all.alphas.any())
        self._working: Ints = np.empty(0, np.intp)
        self._grams: Floats = np.empty(0)
        self._costs: Floats = np.empty(0)

    def _refresh(self, w: Floats, working: Ints) -> None:
        """The first fit's curvature stands in for every fit's, which differ in a few rows."""
        objective, size = self._objective, len(working)
        self._working, self._grams = working, np.zeros((len(w), size + 1, size + 1))
        own = self._all.alphas[:, working]
        self._costs = np.ascontiguousarray(
            np.stack([own, own, self._all.ridges[:, working]], axis=1)
        )
        if len(w) == 1:
            self._grams[0, :-1, :-1] = objective.hessian(w[0], working)
            return
        widest = objective.weights.max(axis=0)

        def part(batch: slice, block: Floats) -> Floats:
            curvature = (
                objective.only(0)
                .family_at(batch)
                .curvature(w[:1] @ block, objective.target[batch])[0]
            )
            rooted = block[working] * np.sqrt(curvature * widest[batch])
            left_out = [rooted[:, own == 0] for own in objective.weights[:, batch]]
            return np.asarray(rooted @ rooted.T - np.array([out @ out.T for out in left_out]))

        shares = objective.weights.sum(axis=1) / ((objective.weights > 0) @ widest)
        self._grams[:, :-1, :-1] = objective.coordinates.total(part) * shares[:, None, None]
        diagonals = np.einsum("fjj->fj", self._grams)
        diagonals += 1e-12 * diagonals.max()  # against the rounding of that difference

    def _step(self, w: Floats, gradient: Floats, lam: float) -> tuple[Floats, Floats]:
        """The next solutions, and how much each step gains."""
        working, hessians = self._working, self._grams[:, :-1, :-1]
        is_whole = len(working) == w.shape[1]
        own, pull = (w, gradient) if is_whole else (w[:, working], gradient[:, working])
        if self._is_sparse:
            self._grams[:, -1, :-1], out = pull + (hessians @ own[..., None])[..., 0], own.copy()
            run(active_set.active_sets, out, self._grams, lam, self._costs, stop_flag())
        else:
            out = own + newton.ridge_step(hessians, lam * self._costs[:, 2], own, pull)
        step, found = out - own, out if is_whole else np.zeros_like(w)
        found[:, slice(None) if is_whole else working] = out
        return found, np.vecdot(step, (hessians @ step[..., None])[..., 0])

    def follow(self, lambdas: Floats, w: Floats) -> Iterator[tuple[Floats, bool]]:
        """Every fit's solution at each λ, and whether all have converged. `w` is where to start."""
        objective, earlier, is_stale = self._objective, w, True
        limit = _SETTLED * objective.only(0).loss(objective.start()[0])
        for place, lam in enumerate(lambdas.tolist()):
            checkpoint("Following the path", place / len(lambdas))
            guess = np.where(w * (2 * w - earlier) > 0, 2 * w - earlier, w) if place > 1 else w
            gains, passes = np.full(len(w), np.inf), 0
            with np.errstate(all="ignore"):
                while (
                    passes < _MAX_PASSES and not (gains <= limit).all() and (gains == gains).all()
                ):
                    gradient = objective.gradient(guess)
                    if not np.isfinite(gradient).all():
                        break
                    wanted = self._all.working(guess, gradient, lam)
                    if is_stale or (
                        len(self._working) < w.shape[1] and not np.isin(wanted, self._working).all()
                    ):
                        self._refresh(w, self._all.working(guess, gradient, 0.8 * lam))
                    (guess, gains), passes, is_stale = (
                        self._step(guess, gradient, lam),
                        passes + 1,
                        False,
                    )
            is_converged, is_stale = True, passes > 2
            for fit in np.flatnonzero(~(gains <= limit)).tolist():
                guess = guess.copy()
                guess[fit], is_solved = newton.solve(
                    objective.only(fit), self._penalties[fit], lam, w[fit]
                )
                is_converged &= is_solved
            earlier, w = w, guess
            yield w, is_converged
