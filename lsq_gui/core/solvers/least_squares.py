"""Least squares: the shortest w, on the penalty's scale, among those with the least error."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from lsq_gui.core.arrays import Floats, squared_norms
from lsq_gui.core.design import Coefficients, DesignRows
from lsq_gui.core.solvers.path import Solutions
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.core.solvers.refinement import Refined, refine
from lsq_gui.core.solvers.ridge import Ridge


class LeastSquares(Ridge):
    """Least squares on standardised columns. The user's scale only breaks ties between fits."""

    shares = 0.0, 0.0

    def __init__(self, problem: Problem) -> None:
        self._penalty = scaling = problem.scaling
        if not scaling.standardised or len(scaling.kept):
            plain = replace(scaling, standardised=True, kept=scaling.kept[:0])
            problem = Problem(problem.summary, plain)
        super().__init__(problem)

    def grid(self) -> Floats:
        return np.zeros(1)

    def coefficients(self, solutions: Solutions) -> Coefficients:
        fits = super().coefficients(solutions)
        if self.spectrum.rank in (0, self.problem.width) or self._shortest is None:
            return fits
        values = np.tile(self._shortest, (len(fits.values), 1))
        origin = self.problem.origin
        return Coefficients(fits.columns, values, origin[-1] - values @ origin[:-1])

    def refined(self, source: DesignRows, fit: Coefficients) -> Refined | None:
        with np.errstate(all="ignore"):
            return refine(source, self.problem, self.spectrum, fit.dense(source.width)[0])

    @cached_property
    def _shortest(self) -> Floats | None:
        """The best fit that is shortest on the user's scale; None if that is the solver's."""
        problem, spectrum = self.problem, self.spectrum
        placed = problem.scaling.design.placed()
        changes = [(s, m) for block, s in placed if (m := block.from_penalty_basis()) is not None]
        if self._penalty.standardised and not changes:
            return None
        # The fits with the least error are those that satisfy constraints·w = goal.
        constraints = spectrum.vectors * (problem.spreads * problem.varies)[:-1]
        goal = spectrum.correlations / spectrum.eigenvalues
        factors = (
            problem.factors[:-1].copy() if self._penalty.standardised else np.ones(problem.width)
        )
        rebased = constraints.copy()
        for span, matrix in changes:
            rebased[:, span] = constraints[:, span] @ matrix
            if self._penalty.standardised:
                spreads = np.sqrt(squared_norms(rebased[:, span].T * np.sqrt(spectrum.eigenvalues)))
                factors[span] = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 0)
        values: Floats = np.linalg.lstsq(rebased * factors, goal, rcond=1e-15)[0] * factors
        for span, matrix in changes:
            values[span] = matrix @ values[span]
        # That system can be ill-conditioned; whatever it misses, the fit itself must be exact.
        values += (goal - constraints @ values) @ spectrum.vectors * problem.factors[:-1]
        return values
