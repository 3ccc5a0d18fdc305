"""One penalised fit, solved exactly: Newton's steps, each shortened until the objective falls."""

from dataclasses import dataclass

import numpy as np

from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.kernels import active_set
from lsq_gui.core.reweighting.objective import Objective
from lsq_gui.core.solvers.sparse import TOLERANCE, run, stop_flag
from lsq_gui.progress import checkpoint

_MAX_STEPS, _MAX_HALVINGS = 300, 40
_ALL_AT_ONCE = 300  # coordinates; among more, a sparse fit works on those that might enter
_ROUNDING = 1e-14  # of a gradient, relative to the root of the loss


def ridge_step(hessian: Floats, ridges: Floats, w: Floats, gradient: Floats) -> Floats:
    """Newton's step under a ridge penalty, for one fit or a stack; even if that is singular."""
    diagonal = np.einsum("...jj->...j", system := hessian.copy())
    diagonal += ridges + _ROUNDING * diagonal.max(axis=-1, keepdims=True, initial=0) + 1e-300
    return np.asarray(np.linalg.solve(system, (gradient - ridges * w)[..., None])[..., 0])


@dataclass(frozen=True)
class Penalty:
    """λ Σ (2α|w| + μw²), with each coordinate's α and μ."""

    alphas: Floats
    ridges: Floats
    allowed: Ints | None = None  # the coordinates that may move, if not all

    def of(self, w: Floats) -> float:
        return float(2 * self.alphas @ np.abs(w) + self.ridges @ w**2)

    def breaches(self, w: Floats, gradient: Floats, lam: float) -> Floats:
        """By how much each coordinate breaks its optimality (KKT) condition."""
        left, bounds = gradient - lam * self.ridges * w, lam * self.alphas
        found = np.where(w != 0, np.abs(left - bounds * np.sign(w)), np.abs(left) - bounds)
        if self.allowed is not None:
            found[~np.isin(np.arange(len(w)), self.allowed)] = 0
        return found

    def working(self, w: Floats, gradient: Floats, lam: float) -> Ints:
        """The coordinates that are in use or close to entering, in any of these fits."""
        if self.allowed is not None:
            return self.allowed
        if not self.alphas.any() or w.shape[-1] <= _ALL_AT_ONCE:
            return np.arange(w.shape[-1])
        is_close = (w != 0) | (np.abs(gradient) >= 0.8 * lam * self.alphas)
        return np.flatnonzero(np.atleast_2d(is_close).any(axis=0))

    def step(
        self, hessian: Floats, w: Floats, gradient: Floats, lam: float, working: Ints
    ) -> Floats:
        """Where the quadratic model of the loss about `w` has its penalised minimum."""
        own, found, ridges = w[working], w.copy(), self.ridges[working]
        if not self.alphas.any():
            found[working] += ridge_step(hessian, lam * ridges, own, gradient[working])
            return found
        gram, out = np.zeros((len(own) + 1, len(own) + 1)), own[None].copy()
        gram[:-1, :-1], gram[-1, :-1] = hessian, gradient[working] + hessian @ own
        costs = np.array([self.alphas[working]] * 2 + [ridges])
        run(active_set.active_set, gram, np.array([lam]), costs, out, stop_flag())
        found[working] = out[0]
        return found


def solve(objective: Objective, penalty: Penalty, lam: float, w: Floats) -> tuple[Floats, bool]:
    """The solution from a start, and whether the true gradient certifies it."""
    value = objective.loss(w) + lam * penalty.of(w)
    working: Ints = np.empty(0, np.intp)
    hessian, before = np.empty((0, 0)), np.inf
    for _ in range(_MAX_STEPS):
        checkpoint()
        gradient = objective.gradient(w[None])[0]
        breach = float((breaches := penalty.breaches(w, gradient, lam)).max(initial=0))
        size = penalty.alphas.max(initial=0) or np.abs(penalty.ridges * w).max(initial=0)
        # Each coordinate by its own length, so that a large one does not excuse the others.
        lengths, rounding = np.sqrt(hessian.diagonal()), np.zeros(len(w))
        rounding[working] = _ROUNDING * lengths * (np.sqrt(abs(value)) + lengths @ abs(w[working]))
        wanted_share = TOLERANCE / (1000 if breach < before / 2 else 10)  # more, while it is cheap
        if (breaches <= np.maximum(wanted_share * lam * size, rounding)).all():
            return w, True
        wanted = penalty.working(w, gradient, lam)
        if breach > before / 20 or not np.isin(wanted, working).all():  # else the last still serves
            hessian, working = objective.hessian(w, wanted), wanted
        step, before = penalty.step(hessian, w, gradient, lam, working) - w, breach
        for _ in range(_MAX_HALVINGS):
            with np.errstate(over="ignore", invalid="ignore"):  # a step may be far too long
                new = objective.loss(w + step) + lam * penalty.of(w + step)
            if new <= value + 1e-11 * abs(value) + 1e-14:
                break
            step /= 2
        else:
            return w, bool((breaches <= TOLERANCE * lam * size + 100 * rounding).all())
        w, value = w + step, new
    return w, breach <= TOLERANCE * lam * size
