"""Yes or no, or successes out of trials: the logit link. The target is the share of successes."""

from dataclasses import dataclass

import numpy as np
lazy from scipy import special

from lsq_gui.core.arrays import Bools, Floats, Ints
from lsq_gui.core.bases.formulas import call
from lsq_gui.core.families.family import Likelihood, Measure
from lsq_gui.core.families.transforms import Link, x_log_x


def probability(eta: Floats) -> Floats:
    found = np.exp(np.minimum(-np.asarray(eta), 700.0))
    found += 1
    return np.asarray(1 / found)


def roc(eta: Floats, y: Floats, weights: Floats) -> Floats:
    """Falling thresholds on η, and the weight of the failures and of the successes at or above."""
    order = np.argsort(-eta)
    eta, successes = eta[order], (weights * y)[order]
    ends = np.append(eta[1:] != eta[:-1], True)
    found = np.array([eta, (weights[order] - successes).cumsum(), successes.cumsum()])[:, ends]
    return np.column_stack([[np.inf, 0.0, 0.0], found])


def area_within(folds: Ints, eta: Floats, y: Floats, weights: Floats) -> float:
    """The AUC over pairs of rows in the same fold; NaN if no fold has both outcomes."""
    order = np.argsort(folds, kind="stable")
    area = pairs = 0.0
    for rows in np.split(order, np.flatnonzero(np.diff(folds[order])) + 1):
        _, false, true = roc(eta[rows], y[rows], weights[rows])
        area, pairs = area + float(np.trapezoid(true, false)), pairs + true[-1] * false[-1]
    return area / pairs if pairs else np.nan


@dataclass(frozen=True)
class Binomial(Likelihood):
    name = "binomial"
    title = "Yes or no"
    summary = "One of two outcomes, or successes out of trials. Predictions are probabilities."
    link = Link.of(
        "logit",
        probability,
        lambda p: np.log(p / (1 - p)),
        lambda f: call("logistic", f),
        "probability",
    )
    plain_title, adjective, ratio, sizes = "Logistic regression", "Logistic", "odds ratio", "trials"
    code = (
        "y - 1 / (1 + exp(-eta))",
        "1 / (2 + exp(eta) + exp(-eta))",
        "0.5 - 1 / (1 + exp(-eta))",
    )

    def start(self, y: Floats, weights: Floats) -> float:
        share = min(max(super().start(y, weights), 0.1 / len(y)), 1 - 0.1 / len(y))
        return float(np.log(share / (1 - share)))

    def pull(self, eta: Floats, y: Floats) -> Floats:
        return y - probability(eta)

    def curvature(self, eta: Floats, y: Floats) -> Floats:
        odds = np.exp(-np.minimum(np.abs(eta), 600.0))
        return np.asarray(odds / (1 + odds) ** 2)

    def loss(self, eta: Floats, y: Floats) -> Floats:
        own = np.log1p(np.exp(-np.abs(eta))) + np.maximum(eta, 0) - y * eta
        return np.asarray(2 * (own + (x_log_x(y) + x_log_x(1 - y))))

    def faults(self, observed: Floats, sizes: Floats | None) -> list[tuple[Bools, str, str]]:
        if sizes is None:
            return [
                (
                    (observed < 0) | (observed > 1),
                    "outside 0 to 1",
                    "For successes out of several tries, give the trials.",
                )
            ]
        is_wrong = (observed < 0) | (observed > sizes) | (observed % 1 > 0)
        return [(is_wrong, "no whole number from 0 to the trials", "It must count the successes.")]

    def measures(self, eta: Floats, y: Floats, weights: Floats, sizes: Floats) -> list[Measure]:
        _, false, true = roc(eta, y, weights)
        area = np.trapezoid(true, false) / (true[-1] * false[-1] or np.nan)
        right = np.average(np.where(eta > 0, y, 1 - y), weights=weights)
        usual = max(true[-1], false[-1]) / (true[-1] + false[-1])
        return [
            ("AUC", float(area), "The chance that a yes is ranked above a no; guessing gives 0.5."),
            (
                "accuracy",
                float(right),
                f"At a threshold of 0.5. Always giving the commoner answer scores {usual:.3f}.",
            ),
        ]

    def dispersion(self, pearson: float, spare: float, y: Floats) -> float:
        """Only shares of several trials can vary too much, and they must do so plainly."""
        is_plain = pearson > 1.5 and special.chdtrc(max(spare, 1), pearson * spare) < 0.01
        return pearson if is_plain and (y[:10_000] % 1).any() else 1.0

    def padded(self, y: Floats, sizes: Floats, leverages: Floats) -> tuple[Floats, Floats]:
        more = sizes + leverages
        return (sizes * y + leverages / 2) / np.maximum(more, 1e-300), more

    def share_below(self, counts: Floats, eta: Floats, sizes: Floats, dispersion: float) -> Floats:
        failures = np.maximum(sizes - counts, 1e-300)
        shares = special.betainc(failures, np.maximum(counts + 1, 1e-300), probability(-eta))
        return np.where(counts >= sizes, 1.0, np.where(counts <= -1, 0.0, shares))

    def log_likelihood(self, eta: Floats, y: Floats, sizes: Floats) -> Floats:
        ways = -np.log1p(sizes) - special.betaln(sizes * y + 1, sizes * (1 - y) + 1)
        return np.asarray(ways + sizes * (y * eta - np.logaddexp(0, eta)))
