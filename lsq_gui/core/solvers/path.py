"""What every solver offers: the solutions of one problem, at any λ."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from lsq_gui.core.arrays import Bools, Floats, Ints
from lsq_gui.core.design import Coefficients, DesignRows
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.core.solvers.refinement import Refined

GRID_SIZE = 100


@dataclass(frozen=True)
class Solutions:
    """Coefficients on the penalty's scale, a row for each λ. Those of unlisted columns are 0."""

    lambdas: Floats
    columns: Ints
    values: Floats
    converged: Bools

    def thinned(self, count: int) -> Solutions:
        """At most `count` of them, spread evenly in log λ."""
        logs = -np.log(self.lambdas)
        rows = np.unique(np.searchsorted(logs, np.linspace(logs[0], logs[-1], count)))
        return Solutions(self.lambdas[rows], self.columns, self.values[rows], self.converged[rows])


class Path(ABC):
    """The solutions of one problem along λ. A subclass gives `solve`, `grid` and `df`."""

    shares = 0.0, 0.0  # a and b, as far as the penalty is λ(a‖w‖₁ + b‖w‖₂²)
    by_feature = False  # whether `sizes` has a row for each feature, and not for each term

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @abstractmethod
    def solve(self, lambdas: Floats) -> Solutions:
        """The solution at each of `lambdas`, which must fall."""

    @abstractmethod
    def grid(self) -> Floats:
        """The λ values to validate, falling."""

    @abstractmethod
    def df(self, solutions: Solutions) -> Floats:
        """Degrees of freedom of the penalised columns."""

    def extended(self, grid: Floats) -> Floats:
        """More λ values below `grid`, for when its best value is its last."""
        return np.empty(0)

    def trace(self, grid: Floats) -> Solutions:
        """Enough solutions to draw the whole path."""
        return self.solve(grid)

    def guided_by(self, other: Path) -> Path:
        """The same solutions, perhaps found sooner from a path of the same kind on similar rows."""
        return self

    def breakpoints(self) -> Floats | None:
        """Where terms enter and leave, for a path that is straight in between."""
        return None

    def coefficients(self, solutions: Solutions) -> Coefficients:
        return self.problem.coefficients(solutions.columns, solutions.values)

    def sizes(self, solutions: Solutions) -> tuple[Ints, Floats]:
        """The lines to draw for the path: each one's design column, and its height at each λ."""
        fits = self.coefficients(solutions)
        return fits.columns, (fits.values * self.problem.spreads[fits.columns]).T

    def refined(self, source: DesignRows, fit: Coefficients) -> Refined | None:
        """A fit taken to more digits than the summary gives, where the solver can do that."""
        return None

    @property
    def unrelaxed(self) -> Path:
        """The path whose solutions minimise the penalised error, if this one's are refits."""
        return self
