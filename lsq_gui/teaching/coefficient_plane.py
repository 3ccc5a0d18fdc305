"""The objective as a function of two coefficients, with all the others held as fitted.

The solver's answer minimises the objective over all of them, and so over these two. That is
why, in this plane, the error's contour through it touches the penalty's.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsq_gui.analysis.pipeline import Analysis, Fit
from lsq_gui.core.arrays import Floats
from lsq_gui.core.solvers.path import Solutions
from lsq_gui.teaching.geometry import penalty_root

_FLAT = 1e-12  # of the larger curvature; below it the two columns are copies


@dataclass(frozen=True, eq=False)
class Plane:
    """Points have their coefficients, on the penalty's scale, along the last axis."""

    gram: Floats
    solution: Floats
    pull: Floats  # c − Gw, which is −½ times the error's gradient at the solution
    lam: float
    shares: tuple[float, float]

    @cached_property
    def lowest(self) -> Floats:
        """Where the error is least; along a flat valley, the nearest such point."""
        point: Floats = self.solution + self.pull @ _inverse(self.gram)
        return point

    def error(self, points: Floats) -> Floats:
        """The mean squared error, less that of the solution."""
        steps = points - self.solution
        rise: Floats = ((steps @ self.gram - 2 * self.pull) * steps).sum(axis=-1)
        return rise

    def size(self, points: Floats) -> Floats:
        """These coefficients' part of the penalty, before λ multiplies it."""
        absolute, squared = self.shares
        size: Floats = (absolute * np.abs(points) + squared * points**2).sum(axis=-1)
        return size

    def objective(self, points: Floats) -> Floats:
        """Less that of the solution."""
        return self.error(points) + self.lam * (self.size(points) - self.size(self.solution))


def _inverse(gram: Floats) -> Floats:
    return np.asarray(np.linalg.pinv(gram, _FLAT, hermitian=True), np.float64)


def _spread_out(solutions: Solutions, width: int) -> Floats:
    values = np.zeros((len(solutions.lambdas), width))
    values[:, solutions.columns] = solutions.values
    return values


def penalty_coefficients(fit: Fit) -> Floats:
    """On the penalty's scale, for each of `analysis.problem.columns`."""
    analysis, problem = fit.analysis, fit.analysis.path.problem
    if not fit.spec.penalised:
        return fit.standardised if fit.spec.terms.standardize else fit.readable_coefficients
    if not fit.lam:
        values, factors = fit.model.slopes[problem.columns], problem.factors[problem.columns]
        return np.asarray(np.divide(values, factors, out=np.zeros_like(values), where=factors != 0))
    path = analysis.path.unrelaxed
    solution = fit.model.solution if path is analysis.path else path.solve(np.array([fit.lam]))
    return np.asarray(_spread_out(solution, problem.width)[0], np.float64)


class Planes:
    """For one or two of the penalised columns, at any λ."""

    def __init__(self, analysis: Analysis, places: tuple[int, ...]) -> None:
        self._analysis, self._places = analysis, list(places)
        problem = analysis.path.problem
        # These columns' rows of [G c].
        if not analysis.spec.penalised:
            root = analysis.memo("penalty root", lambda: penalty_root(analysis))
            self._rows = root[self._places] @ root.T
        elif problem.is_wide:
            root, factors = problem.unscaled_root, problem.root_factors
            self._rows = (root[:, self._places] * factors[self._places]).T @ root * factors
        else:
            self._rows = problem.gram[self._places]
        self.gram: Floats = self._rows[:, self._places]

    def _pull(self, coefficients: Floats) -> Floats:
        if not self._analysis.spec.penalised:
            return np.zeros(len(self._places))
        pull: Floats = self._rows[:, -1] - coefficients @ self._rows[:, :-1].T
        return pull

    def at(self, fit: Fit) -> Plane:
        coefficients, shares = penalty_coefficients(fit), self._analysis.path.shares
        return Plane(
            self.gram, coefficients[self._places], self._pull(coefficients), fit.lam, shares
        )

    def path(self) -> tuple[Floats, Floats, Floats]:
        """λ, falling; the solution at each; and where the error is least at each."""
        analysis = self._analysis
        trace = analysis.trace if len(analysis.trace.lambdas) < 400 else analysis.trace.thinned(300)
        if analysis.path.unrelaxed is not analysis.path:
            trace = analysis.path.unrelaxed.solve(trace.lambdas)
        coefficients = _spread_out(trace, analysis.problem.width)
        own = coefficients[:, self._places]
        return trace.lambdas, own, own + self._pull(coefficients) @ _inverse(self.gram)
