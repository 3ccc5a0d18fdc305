"""A small fit as a textbook writes it: the matrix Φ of its reported terms, y, and the penalty."""

from functools import cached_property

import numpy as np

from lsq_gui.analysis.pipeline import Analysis
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Inputs
from lsq_gui.messages import InputError

MAX_ROWS, MAX_TERMS = 10_000, 30


class NormalEquations:
    def __init__(self, analysis: Analysis) -> None:
        design, rows = analysis.design, analysis.dataset.training
        if len(rows) > MAX_ROWS or design.width > MAX_TERMS:
            raise InputError(f"This page takes up to {MAX_ROWS:,} rows and {MAX_TERMS} terms.")
        self._analysis, matrix = analysis, design.reported.matrix()
        self._is_fitted = np.append(analysis.scaling.centred, np.ones(design.width, bool))
        self._is_listed = np.asarray(matrix[:, self._is_fitted].any(axis=1))
        if self._is_listed.sum() != self._is_fitted.sum():
            raise InputError("This page needs a term for each column, which these terms lack.")
        # From the reported coefficients to the design's own.
        self._to_own = np.linalg.inv(matrix[np.ix_(self._is_listed, self._is_fitted)])
        names = ["1", *design.reported.names[1:]]
        self.names = [name for name, own in zip(names, self._is_listed, strict=True) if own]
        self.y, self.weights = rows.target, rows.full_weights
        self.phi = self.at(rows.inputs)

    def at(self, inputs: Inputs) -> Floats:
        """Φ, with a row for each point."""
        columns = np.vstack([np.ones(inputs.count), self._analysis.design.columns(inputs)])
        return np.asarray(columns[self._is_fitted].T @ self._to_own)

    @cached_property
    def gram(self) -> Floats:
        return np.asarray(self.phi.T * self.weights @ self.phi)

    @cached_property
    def moments(self) -> Floats:
        return np.asarray(self.phi.T * self.weights @ self.y)

    @cached_property
    def penalty(self) -> Floats:
        """D, for which ridge's penalty is λ·wᵀDw."""
        problem = self._analysis.problem
        factors = problem.factors[:-1]
        squares = np.append(0, np.divide(1, factors**2, out=0 * factors, where=factors > 0))
        squares[1 + problem.scaling.kept] = 0
        return np.asarray(self._to_own.T * squares[self._is_fitted] @ self._to_own)

    @cached_property
    def least_squares(self) -> Floats:
        reported = self._analysis.design.reported(self._analysis.unconstrained.parameters)
        return np.asarray(reported[self._is_listed])

    def listed(self, coefficients: Floats) -> Floats:
        return np.asarray(coefficients[self._is_listed])

    def squares(self, w: Floats) -> Floats:
        """The sum of the squared residuals, for coefficients along the last axis."""
        return np.asarray((w @ self.phi.T - self.y) ** 2 @ self.weights)


def normal_equations(analysis: Analysis) -> NormalEquations:
    return analysis.memo("as in a textbook", lambda: NormalEquations(analysis))
