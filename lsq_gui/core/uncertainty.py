"""Variances of linear functions of the weights: coefficients, fitted values, leverages.

All are quadratic forms in the eigenvectors of G, so each function is first put in those
coordinates. That does not depend on λ, and what remains for each λ is small.
"""

from dataclasses import dataclass

import numpy as np

from lsq_gui.core.arrays import Bools, Floats, Ints, squared_norms, triangle
from lsq_gui.core.design import DesignRows, Weights
from lsq_gui.core.solvers.ridge import Ridge
from lsq_gui.core.validation import residuals
from lsq_gui.parallel import each

DRAWS = 12


@dataclass(frozen=True)
class Functions:
    """Linear functions of (b, w), one in each column."""

    free: Floats  # along the intercept and the kept columns, whitened
    along: Floats  # along the eigenvectors
    outside: Floats  # squared length in directions that the data say nothing about
    outside_draws: Floats  # DRAWS standard normal samples in those directions
    estimable: Bools


def functions(path: Ridge, columns: Floats, constants: Floats | None = None) -> Functions:
    """The functions constants·b + columnsᵀw; with no `constants`, predictions at those rows."""
    problem, vectors = path.problem, path.spectrum.vectors
    count = columns.shape[1]
    scaled, free = problem.project(np.vstack([columns, np.zeros(count)]), constants)
    scaled = scaled[:-1]
    along = vectors @ scaled
    outside, draws = np.zeros(count), np.zeros((DRAWS, count))
    estimable = np.ones(count, bool)
    if len(vectors) < problem.width:
        rest = scaled - vectors.T @ along
        outside = squared_norms(rest.T)
        draws = np.random.default_rng(1).standard_normal((DRAWS, len(rest))) @ rest
        estimable = outside <= 1e-14 * squared_norms(scaled.T)
        fixed = np.flatnonzero(~problem.varies[:-1])
        expected = np.outer(
            problem.origin[fixed], np.ones(count) if constants is None else constants
        )
        estimable &= np.isclose(columns[fixed], expected, rtol=1e-9, atol=0).all(axis=0)
    return Functions(free, along, outside, draws, estimable)


def whitened(path: Ridge, of: Functions, lam: float = 0.0) -> Floats:
    """U with UᵀU = aᵀ(ΦᵀVΦ + nλI)⁺a for the functions a, over the directions in the data."""
    along = of.along / np.sqrt(path.spectrum.eigenvalues + lam)[:, None]
    scaled: Floats = np.vstack([of.free, along]) / np.sqrt(path.problem.summary.weight)
    return scaled


def leverages(path: Ridge, of: Functions, weights: Floats, lam: float = 0.0) -> Floats:
    return np.minimum(weights * squared_norms(whitened(path, of, lam).T), 1.0)


@dataclass(frozen=True)
class Covariance:
    """Of least-squares weights: σ²(ΦᵀVΦ)⁺, or a sandwich of it."""

    path: Ridge
    filling: Floats | float  # σ, or a root of the sandwich's filling in whitened coordinates
    freedom: int

    def factor(self, of: Functions) -> Floats:
        """F with FᵀF the covariance of the functions."""
        return np.asarray(np.dot(self.filling, whitened(self.path, of)), np.float64)

    def deviations(self, of: Functions) -> Floats:
        """NaN for a function that the data do not determine."""
        return np.where(of.estimable, np.sqrt(squared_norms(self.factor(of).T)), np.nan)

    def wald(self, of: Functions, values: Floats) -> float:
        """The F statistic for all the functions being zero; NaN if that cannot be tested."""
        factor = self.factor(of)
        lengths = np.sqrt(squared_norms(factor.T))
        if not (of.estimable.all() and lengths.all()) or not len(values):
            return np.nan
        solution, _, rank, _ = np.linalg.lstsq((factor / lengths).T, values / lengths, rcond=1e-11)
        return float(solution @ solution) / len(values) if rank == len(values) else np.nan


def sandwich(source: DesignRows, path: Ridge, fit: Weights, clusters: Ints | None) -> Covariance:
    """HC3; or with clusters, CR1 with its factor G/(G − 1) · (n − 1)/(n − rank)."""
    rank = path.spectrum.rank + path.problem.free_rank

    def scores(rows: Ints) -> Floats:
        weights, of = source.weights_at(rows), functions(path, source.block(rows)[:-1])
        errors = residuals(source, rows, fit)[0] * weights
        if clusters is None:
            slack = 1 - leverages(path, of, weights)
            # A row that is fitted exactly whatever its y has no residual to learn from.
            errors = np.divide(errors, slack, out=np.zeros_like(errors), where=slack > 1e-10)
        return np.asarray(whitened(path, of) * errors, np.float64).T

    batches = source.batches()
    cost = (len(batches) > 1) * 1e6
    if clusters is None:
        root: Floats = np.empty((0, rank))
        for part in each(lambda rows: triangle(scores(rows)), batches, cost):
            root = triangle(np.vstack([root, part]))
        return Covariance(path, root, source.count - rank)
    groups = int(clusters.max()) + 1
    sums = np.zeros((groups, rank))
    for rows, part in zip(batches, each(scores, batches, cost), strict=True):
        np.add.at(sums, clusters[rows], part)
    correction = groups / (groups - 1) * (source.count - 1) / (source.count - rank)
    return Covariance(path, triangle(sums) * np.sqrt(correction), groups - 1)


@dataclass(frozen=True)
class Posterior:
    """Of ridge's weights under w ~ N(0, σ²/(nλ) I), with a flat prior on what is not penalised."""

    path: Ridge
    lam: float
    sigma: float

    def deviations(self, of: Functions) -> Floats:
        variances = squared_norms(whitened(self.path, of, self.lam).T)
        if self.lam == 0:
            return np.where(of.estimable, self.sigma * np.sqrt(variances), np.nan)
        outside = of.outside / (self.lam * self.path.problem.summary.weight)
        return np.asarray(self.sigma * np.sqrt(variances + outside), np.float64)

    def draws(self, of: Functions) -> Floats:
        """DRAWS departures from the mean. They are seeded, so they change smoothly with λ."""
        factor = whitened(self.path, of, self.lam)
        draws = np.random.default_rng(0).standard_normal((len(factor), DRAWS)).T @ factor
        if self.lam > 0:
            draws += of.outside_draws / np.sqrt(self.lam * self.path.problem.summary.weight)
        return self.sigma * draws
