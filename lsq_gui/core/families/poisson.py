"""Counts: the log link. The target is the count over its exposure, if it has one."""

from dataclasses import dataclass

import numpy as np
lazy from scipy import special

from lsq_gui.core.arrays import Bools, Floats
from lsq_gui.core.bases.formulas import call
from lsq_gui.core.families.family import Likelihood, Measure
from lsq_gui.core.families.transforms import Link, x_log_x

_MAX_LOG = 300.0  # so that a sum of rates, and its square, cannot overflow


def rate(eta: Floats) -> Floats:
    return np.asarray(np.exp(np.minimum(eta, _MAX_LOG)))


def _rate_or_zero(eta: Floats) -> Floats:
    """The lower end of an interval may be a count of 0, which has no log."""
    return np.where(eta < -2 * _MAX_LOG, 0.0, rate(eta))


def _share_below(counts: Floats, means: Floats, variances: Floats) -> Floats:
    """Under the negative binomial with these moments; Poisson's is its limit."""
    excess = np.maximum(variances / means - 1, 1e-8)
    shares = special.betaincc(np.maximum(counts + 1, 1e-300), means / excess, excess / (1 + excess))
    return np.where(counts <= -1, 0.0, shares)


@dataclass(frozen=True)
class Poisson(Likelihood):
    name = "poisson"
    title = "A count"
    summary = "How many times something happened. Effects multiply, and no prediction is negative."
    link = Link.of("log", _rate_or_zero, np.log, lambda f: call("exp", f), "mean")
    plain_title, adjective, ratio, sizes = "Poisson regression", "Poisson", "rate ratio", "exposure"
    code = ("y - exp(eta)", "exp(eta)", "0.5")

    def start(self, y: Floats, weights: Floats) -> float:
        return float(np.log(super().start(y, weights) or 0.1 / len(y)))

    def first_guess(self, y: Floats, weights: Floats) -> Floats:
        return np.asarray(np.log((y + np.exp(self.start(y, weights))) / 2))

    def pull(self, eta: Floats, y: Floats) -> Floats:
        return y - rate(eta)

    def curvature(self, eta: Floats, y: Floats) -> Floats:
        return rate(np.maximum(eta, -2 * _MAX_LOG))

    def loss(self, eta: Floats, y: Floats) -> Floats:
        return np.asarray(2 * (rate(eta) - y * eta + (x_log_x(y) - y)))

    def faults(self, observed: Floats, sizes: Floats | None) -> list[tuple[Bools, str, str]]:
        rule = "A count is a whole number from 0 up. For a rate, give the count and its exposure."
        return [(observed < 0, "negative", rule), (observed % 1 > 0, "no whole number", rule)]

    def measures(self, eta: Floats, y: Floats, weights: Floats, sizes: Floats) -> list[Measure]:
        error = np.average(((y - rate(eta)) * sizes) ** 2, weights=weights / sizes)
        return [("RMSE", float(np.sqrt(error)), "The typical error of the count.")]

    def dispersion(self, pearson: float, spare: float, y: Floats) -> float:
        return max(pearson, 1.0)

    def padded(self, y: Floats, sizes: Floats, leverages: Floats) -> tuple[Floats, Floats]:
        return y + leverages / 2 / np.maximum(sizes, 1e-300), sizes

    def share_below(self, counts: Floats, eta: Floats, sizes: Floats, dispersion: float) -> Floats:
        means = self.curvature(eta, eta) * sizes
        return _share_below(counts, means, dispersion * means)

    def new_counts(
        self, eta: Floats, doubt: Floats, sizes: Floats, dispersion: float, level: float
    ) -> Floats:
        """`doubt` is the standard error of η."""
        means = self.curvature(eta, eta) * sizes
        excess = np.maximum(dispersion - 1 + means * doubt**2, 1e-6)
        tails = np.array([[1 - level], [1 + level]]) / 2
        return np.asarray(
            np.ceil(special.nbdtrik(tails, means / excess, 1 / (1 + excess)) - 1e-9) + 0.0
        )

    def log_likelihood(self, eta: Floats, y: Floats, sizes: Floats) -> Floats:
        return np.asarray(
            sizes * (y * (eta + np.log(sizes)) - rate(eta)) - special.gammaln(sizes * y + 1)
        )
