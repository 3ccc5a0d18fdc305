"""What a target can be. A family says how a linear predictor η is judged against it.

The base class is the normal family, whose loss is the squared error. Any other is fitted as
least squares on the working target η + pull/curvature, with its rows weighted by the curvature.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from lsq_gui.core.arrays import Bools, Floats
from lsq_gui.core.families.transforms import Link

Measure = tuple[str, float, str]  # its label, its value, and what it means


@dataclass(frozen=True)
class Family:
    name: ClassVar[str] = "normal"
    title: ClassVar[str] = "An amount"  # what the target is
    summary: ClassVar[str] = "Any number. Fitted by its squared error."
    link: ClassVar[Link | None] = None
    ratio: ClassVar[str] = ""  # what exp(coefficient) is
    is_reweighted: ClassVar[bool] = False
    is_robust: ClassVar[bool] = False
    plain_title: ClassVar[str] = ""  # of its fit without a penalty
    adjective: ClassVar[str] = ""  # before a penalised model's title
    error_name: ClassVar[str] = "RMSE"
    objective: ClassVar[str] = "(yᵢ − ŷᵢ)²"
    sizes: ClassVar[str] = ""  # the option that says how many chances each row had
    # The pull, the curvature and any term of Firth's, as Python and R both understand them.
    code: ClassVar[tuple[str, ...]] = ()

    def shown(self, errors: Floats | float) -> Floats:
        """A mean error as it is reported."""
        return np.sqrt(np.maximum(errors, 0))

    def at_scale(self, scale: Floats | float) -> Self:
        """For a family whose loss depends on the size of the noise."""
        return self

    def start(self, y: Floats, weights: Floats) -> float:
        """The best η that is the same for all rows."""
        return float(np.average(y, weights=weights))

    def first_guess(self, y: Floats, weights: Floats) -> Floats:
        """An η for each row, from which a search can start."""
        return np.full(len(y), self.start(y, weights))

    def pull(self, eta: Floats, y: Floats) -> Floats:
        """−½ of the loss's slope in η."""
        return y - eta

    def curvature(self, eta: Floats, y: Floats) -> Floats:
        """½ of the loss's second derivative, or a bound on that."""
        return np.ones_like(eta)

    def loss(self, eta: Floats, y: Floats) -> Floats:
        """What the fit minimises."""
        return (y - eta) ** 2

    def error(self, eta: Floats, y: Floats) -> Floats:
        """What validation averages."""
        return self.loss(eta, y)

    def faults(self, observed: Floats, sizes: Floats | None) -> list[tuple[Bools, str, str]]:
        """Rows that it cannot fit, each kind with what the target is there and what to do."""
        return []

    def measures(self, eta: Floats, y: Floats, weights: Floats, sizes: Floats) -> list[Measure]:
        """What else the field expects to be told of held-out predictions."""
        return []


@dataclass(frozen=True)
class Likelihood(Family):
    """A family whose loss is a deviance, and whose target is a number of events over a size."""

    is_reweighted = True
    error_name = "deviance"
    objective = "devianceᵢ"

    def shown(self, errors: Floats | float) -> Floats:
        return np.asarray(errors, np.float64)

    def dispersion(self, pearson: float, spare: float, y: Floats) -> float:
        """What the variances are multiplied by, given Pearson's χ² over its `spare` df."""
        raise NotImplementedError

    def padded(self, y: Floats, sizes: Floats, leverages: Floats) -> tuple[Floats, Floats]:
        """The targets and sizes whose ordinary fit is Firth's, at these leverages."""
        raise NotImplementedError

    def share_below(self, counts: Floats, eta: Floats, sizes: Floats, dispersion: float) -> Floats:
        """The chance of at most so many events."""
        raise NotImplementedError

    def new_counts(
        self, eta: Floats, doubt: Floats, sizes: Floats, dispersion: float, level: float
    ) -> Floats | None:
        """The lows and highs of a new row's number of events, where that is worth giving."""
        return None

    def log_likelihood(self, eta: Floats, y: Floats, sizes: Floats) -> Floats:
        raise NotImplementedError


NORMAL = Family()
