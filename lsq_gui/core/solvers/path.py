"""What every model offers: its solutions at any λ."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from lsq_gui.core.arrays import Bools, Floats, Ints
from lsq_gui.core.design import Weights
from lsq_gui.core.solvers.problem import Problem

GRID_SIZE = 100


@dataclass(frozen=True)
class Solutions:
    """Weights on the penalty's scale, a row for each λ. Unlisted columns of Z weigh nothing."""

    lambdas: Floats
    columns: Ints
    values: Floats
    converged: Bools

    def thinned(self, count: int) -> "Solutions":
        """At most `count` of them, spread evenly in log λ."""
        logs = -np.log(self.lambdas)
        rows = np.unique(np.searchsorted(logs, np.linspace(logs[0], logs[-1], count)))
        return Solutions(self.lambdas[rows], self.columns, self.values[rows], self.converged[rows])


class Path(ABC):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @abstractmethod
    def solve(self, lambdas: Floats) -> Solutions:
        """`lambdas` must fall."""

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

    def knots(self) -> Floats | None:
        """Where terms enter and leave, for a path that is straight in between."""
        return None

    def weights(self, solutions: Solutions) -> Weights:
        return self.problem.weights(solutions.columns, solutions.values)
