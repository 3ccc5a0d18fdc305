"""The fit as vectors with a coordinate for each row, worked out without the rows.

With row weights v, every vector is multiplied by √v first.
"""

from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.pipeline import Analysis, Fit
from lsq_gui.core.arrays import Floats
from lsq_gui.core.design import Coefficients
from lsq_gui.core.solvers.ridge import Ridge

_ROUNDING = 1e-10  # of y's length


class ColumnSpace:
    """Three coordinates that keep the lengths of y, its projection and a fit, and their angles.

    The first runs along the projection and the third along the least-squares residual. The second
    is what is left: a direction of the column space, towards the fit.
    """

    def __init__(self, analysis: Analysis) -> None:
        path, total = analysis.least_squares, analysis.total
        self._problem, self._spectrum = path.problem, path.spectrum
        # A free intercept fits the mean exactly. It is left out unless the plane has room for it.
        rank = self._spectrum.rank + analysis.scaling.centred
        self.is_centred = analysis.scaling.centred and rank > 2
        self._has_constant = analysis.scaling.centred and not self.is_centred
        self.dimensions = rank - self.is_centred
        best, error = analysis.unconstrained.coefficients, analysis.unconstrained.loss
        along = self._spectrum.correlations / np.sqrt(self._spectrum.eigenvalues)
        shadow = self._padded(along[None], total.mean[-1:])[0]
        size = float(np.linalg.norm(shadow))
        self._first = shadow / size if size else np.eye(len(shadow))[0]
        height = float(np.sqrt(max(error, 0.0)))
        whole = np.sqrt(total.weight) * analysis.problem.sizes[-1]
        self.is_consistent = height <= _ROUNDING * whole or rank >= total.count
        self.target = np.array([size, 0.0, 0.0 if self.is_consistent else height])
        self.foot = self.place(best)[0]

    def _padded(self, along: Floats, means: Floats) -> Floats:
        """Coordinates in an orthonormal basis of the column space, of which there are 2 or more."""
        parts = [means[:, None], along] if self._has_constant else [along]
        parts.append(np.zeros((len(along), max(2 - self.dimensions, 0))))
        return np.asarray(np.hstack(parts) * np.sqrt(self._problem.summary.weight), np.float64)

    def place(self, fits: Coefficients) -> Floats:
        """A row of three coordinates for each fit's ŷ."""
        problem, spectrum, columns = self._problem, self._spectrum, fits.columns
        vectors = (
            spectrum.vectors if len(columns) == problem.width else spectrum.vectors[:, columns]
        )
        scaled = fits.values * (problem.spreads * problem.varies)[columns]
        means = fits.intercepts + fits.values @ problem.summary.mean[columns]
        inside = self._padded(scaled @ vectors.T * np.sqrt(spectrum.eigenvalues), means)
        first = inside @ self._first
        if self.dimensions <= 2:
            second = inside @ np.array([-self._first[1], self._first[0]])
        else:
            second = np.linalg.norm(inside - np.outer(first, self._first), axis=1)
        return np.column_stack([first, second, np.zeros(len(first))])


def penalty_root(analysis: Analysis) -> Floats:
    """A with AAᵀ = ZᵀVZ/n for least squares, Z being the columns that people think in."""
    path = analysis.least_squares
    root = path.spectrum.vectors.T * np.sqrt(path.spectrum.eigenvalues)
    root = analysis.design.readable.columns(root * path.problem.spreads[:-1, None])
    if not analysis.spec.terms.standardize:
        return root
    spreads = analysis.readable_spreads[:, None]
    return np.asarray(np.divide(root, spreads, out=np.zeros_like(root), where=spreads > 0))


def curvatures(analysis: Analysis) -> Floats:
    """The eigenvalues of ZᵀVZ/n, largest first, the zeros included."""
    path = analysis.path
    if analysis.spec.penalised:
        values = (path if isinstance(path, Ridge) else Ridge(path.problem)).spectrum.eigenvalues
    else:
        values = np.linalg.svd(penalty_root(analysis), compute_uv=False) ** 2
    return np.append(values, np.zeros(analysis.problem.width - len(values)))


@dataclass(frozen=True)
class Orthogonality:
    """How well the residual stands at right angles to the columns."""

    residual: float  # ‖ZᵀV(y − ŷ)‖
    is_rounding: bool


def orthogonality(fit: Fit) -> Orthogonality:
    total, problem = fit.analysis.total, fit.analysis.problem
    combination = np.append(-fit.model.slopes, 1.0)
    if problem.is_wide:
        products = total.root @ combination @ total.root
    else:
        products = total.gram @ combination
    products += (
        total.weight
        * (total.mean - problem.origin)
        * (total.mean @ combination - fit.model.parameters[0])
    )
    size = float(np.linalg.norm((products * problem.factors)[:-1]))
    # What the terms of those sums come to, before they cancel.
    lengths = np.sqrt(problem.variances)
    scale = np.linalg.norm((lengths * problem.factors)[:-1]) * (np.abs(combination) @ problem.sizes)
    return Orthogonality(size, bool(size <= 1e-12 * total.weight * scale))
