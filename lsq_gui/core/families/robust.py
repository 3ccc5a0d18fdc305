"""Amounts with outliers: losses that grow slowly, or not at all, for a row far from the fit.

Both are 95% as efficient as least squares under normal noise. Their curvature is the usual
weight of reweighted least squares, which bounds the true one. Validation is by absolute error.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lsq_gui.core.arrays import Floats
from lsq_gui.core.families.family import Family

HUBER, BISQUARE = 1.345, 4.685061  # in standard deviations of the noise


@dataclass(frozen=True)
class Robust(Family):
    """Huber's loss, which is convex, and so suits a penalty."""

    scale: Floats | float = 1.0

    name = "robust"
    title = "An amount with outliers"
    summary = "Any number. Rows far from the fit are discounted."
    is_reweighted = is_robust = True
    plain_title, adjective, error_name = "Robust regression", "Robust", "MAE"
    objective = "ρ(yᵢ − ŷᵢ)"
    code = ("(y - eta) * curvature(eta)", f"1 / maximum(1, abs(y - eta) / ({HUBER} * noise))")

    def shown(self, errors: Floats | float) -> Floats:
        return np.asarray(errors, np.float64)

    def at_scale(self, scale: Floats | float) -> Self:
        return replace(self, scale=scale)

    def start(self, y: Floats, weights: Floats) -> float:
        return float(np.quantile(y, 0.5, weights=weights, method="inverted_cdf"))

    def pull(self, eta: Floats, y: Floats) -> Floats:
        return (y - eta) * self.curvature(eta, y)

    def curvature(self, eta: Floats, y: Floats) -> Floats:
        return np.asarray(1 / np.maximum(np.abs(y - eta) / (HUBER * self.scale), 1))

    def loss(self, eta: Floats, y: Floats) -> Floats:
        sizes = np.abs(y - eta)
        inner = np.minimum(sizes, HUBER * self.scale)
        return np.asarray(inner * (2 * sizes - inner))

    def error(self, eta: Floats, y: Floats) -> Floats:
        return np.abs(y - eta)


@dataclass(frozen=True)
class Bisquare(Robust):
    """Tukey's loss, which ignores a far row, and so needs a start that outliers have not moved."""

    code = (Robust.code[0], f"maximum(0, 1 - ((y - eta) / ({BISQUARE} * noise)) ** 2) ** 2")

    def curvature(self, eta: Floats, y: Floats) -> Floats:
        return nearness((y - eta) / (BISQUARE * self.scale)) ** 2

    def loss(self, eta: Floats, y: Floats) -> Floats:
        reach = BISQUARE * self.scale
        near = nearness((y - eta) / reach)
        return np.asarray(reach**2 / 3 * (1 - near * near * near))


def nearness(shares: Floats) -> Floats:
    """1 − u² for a residual that is the share u of the bisquare's reach, and 0 beyond that."""
    near = shares.clip(-1, 1)
    near *= near
    return np.asarray(np.subtract(1, near, out=near))
