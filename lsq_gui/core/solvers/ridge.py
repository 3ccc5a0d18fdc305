"""Ridge: (1/n) Σ vᵢ (yᵢ − b − φᵢᵀw)² + λ‖w‖₂², at any λ from one decomposition."""

from functools import cached_property

import numpy as np

from lsq_gui.core.arrays import Floats
from lsq_gui.core.solvers.path import GRID_SIZE, Path, Solutions
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.core.solvers.spectrum import Spectrum, decompose


class Ridge(Path):
    shares = 0.0, 1.0

    @cached_property
    def spectrum(self) -> Spectrum:
        return decompose(self.problem)

    def on(self, problem: Problem) -> Ridge:
        """The same kind of path for another problem, which has its penalty's scale already."""
        return type(self)(problem)

    def in_effect(self, lam: float) -> float:
        """The λ that a fit at this one has, for a path that sets its own."""
        return lam

    def solve(self, lambdas: Floats) -> Solutions:
        values = self.spectrum.ridge(lambdas)
        return Solutions(lambdas, np.arange(values.shape[1]), values, np.ones(len(lambdas), bool))

    def grid(self) -> Floats:
        eigenvalues = self.spectrum.eigenvalues if self.spectrum.rank else np.ones(1)
        return np.geomspace(1000 * eigenvalues[0], eigenvalues[-1] / 1000, GRID_SIZE)

    def df(self, solutions: Solutions) -> Floats:
        return self.spectrum.df(solutions.lambdas)

    def training_errors(self, solutions: Solutions) -> Floats:
        summary = self.problem.summary
        return summary.squared_error(self.coefficients(solutions)) / summary.weight

    def generalised_cv_lambda(self) -> float:
        """The λ on the grid with the lowest mse/(1 − df/n)²."""
        solutions = self.solve(self.grid())
        spare = self.problem.summary.count - self.problem.free_rank - self.df(solutions)
        scores = self.training_errors(solutions) / np.maximum(spare, 1.0) ** 2
        return float(solutions.lambdas[scores.argmin()])
