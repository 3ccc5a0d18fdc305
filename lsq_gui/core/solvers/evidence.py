"""Finds the prior variances that make the data most probable, from cross-products alone.

The coefficient of column j has the prior N(0, σ²ρⱼ), with ρⱼ = Σ_g ratio_g · shape_gj over the
components g. Each step is MacKay's: a component's variance becomes the sum of its squared
coefficients over its degrees of freedom.
"""

from dataclasses import dataclass

import numpy as np

from lsq_gui.core.arrays import Floats, Ints, squared_norms
from lsq_gui.progress import checkpoint

_MAX_SIGNAL = 1e12  # a column's prior variance over that of its estimate; beyond it, rounding rules
_SETTLED = 0.05  # degrees of freedom
_MIN_DF = 0.05


@dataclass(frozen=True)
class Components:
    """The shapes as a sparse matrix, and what is known of each component beforehand."""

    owners: Ints  # for each entry, its component
    columns: Ints  # its column
    shapes: Floats  # and its value
    tolls: Floats  # for each component, the degrees of freedom that it is charged for being in
    floors: Floats  # and its least ratio, which is above 0 for one that must stay
    cuts: Floats  # for each column, the degrees of freedom below which it is left out

    def spread(self, ratios: Floats) -> Floats:
        """ρ, for each column."""
        each = ratios[self.owners] * self.shapes
        return np.asarray(np.bincount(self.columns, each, len(self.cuts)), np.float64)


def _invert_lower(matrix: Floats) -> Floats:
    """In place, by halves. NumPy has no such routine, and SciPy's holds the GIL."""
    if (half := len(matrix) // 2) < 24:
        matrix[:] = np.linalg.inv(matrix.T).T  # an upper triangle needs no pivoting
    else:
        first, second = _invert_lower(matrix[:half, :half]), _invert_lower(matrix[half:, half:])
        matrix[half:, :half] = -second @ matrix[half:, :half] @ first
    return matrix


class Estimate:
    """The posterior at some ratios. `gram` holds centred cross-products, the target's first."""

    def __init__(self, gram: Floats, count: int, components: Components, ratios: Floats) -> None:
        self.gram, self.count, self.components, self.ratios = gram, count, components, ratios
        squares, self._wanted = gram.diagonal()[1:], components.spread(ratios)
        self.used = used = np.flatnonzero(self._wanted * squares > components.cuts)
        self.deviations = scales = np.sqrt(
            np.minimum(self._wanted[used], _MAX_SIGNAL / squares[used])
        )
        inner = gram.take(used + 1, 0).take(used + 1, 1)
        inner *= scales
        inner *= scales[:, None]
        inner.flat[:: len(used) + 1] += 1
        inner = _invert_lower(np.asarray(np.linalg.cholesky(inner), np.float64))
        self.whitening = inner  # W, with WᵀW the inverse of the scaled system
        explained = inner @ (gram[0, used + 1] * scales)
        self.scaled = explained @ inner
        self.coefficients = self.scaled * scales
        self._df = 1 - squared_norms(inner.T)
        # The squared error and the penalty together.
        self.objective = max(float(gram[0, 0] - explained @ explained), 1e-15 * gram[0, 0], 1e-300)
        error = max(self.objective - self.scaled @ self.scaled, 1e-3 * self.objective)
        self.variance = float(error / max(count - 1 - self._df.sum(), 1.0))

    def whitened(self, products: Floats) -> Floats:
        """U with UᵀU = XᵀZ(ZᵀZ + diag 1/ρ)⁻¹ZᵀX, given ZᵀX for the columns in use."""
        return self.whitening @ (products * self.deviations[:, None])

    def by_component(self) -> Floats:
        """Each component's degrees of freedom, and its squared coefficients over their prior's."""
        own, values = self.components, np.zeros((2, len(self._wanted)))
        values[:, self.used] = [self._df, self.scaled**2 / self.variance] / self._wanted[self.used]
        sums = [
            np.bincount(own.owners, v[own.columns] * own.shapes, len(own.tolls)) for v in values
        ]
        return np.asarray(sums * self.ratios)

    def improved(self, steps: int, is_choosing: bool = True) -> Estimate:
        """After at most so many steps. With `is_choosing`, weak components dwindle and drop out."""
        estimate, own, before = self, self.components, np.inf
        for _ in range(steps):
            checkpoint()
            df, squares = estimate.by_component()
            charged = np.maximum(df, 1e-12) + is_choosing * own.tolls
            if (
                np.abs(df - before).max(initial=0) < _SETTLED
                and (squares > 0.8 * charged)[df > 0].all()
            ):
                break
            ratios = estimate.ratios * squares / charged
            ratios[(df < is_choosing * _MIN_DF) & (squares < charged)] = 0
            estimate = Estimate(self.gram, self.count, own, np.maximum(ratios, own.floors))
            before = df
        return estimate
