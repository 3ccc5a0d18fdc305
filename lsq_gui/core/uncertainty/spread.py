"""Variances of linear functions of the coefficients: coefficients, fitted values, leverages.

All are quadratic forms in the eigenvectors of G, so each function is first put in those
coordinates. That does not depend on λ, and what remains for each λ is small.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
lazy from scipy import special

from lsq_gui.core.arrays import Bools, Floats, squared_norms
from lsq_gui.core.solvers.ridge import Ridge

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
        sizes = squared_norms(scaled.T) + (1.0 if constants is None else constants**2)
        estimable = outside <= path.spectrum.tolerance**2 * sizes
        fixed = np.flatnonzero(~problem.varies[:-1])
        expected = np.outer(
            problem.origin[fixed], np.ones(count) if constants is None else constants
        )
        estimable &= np.isclose(columns[fixed], expected, rtol=1e-9, atol=0).all(axis=0)
    return Functions(free, along, outside, draws, estimable)


def estimable_combinations(path: Ridge, columns: Floats) -> Floats:
    """A column for each mixture of the functions columnsᵀw that the data determine."""
    count, vectors = columns.shape[1], path.spectrum.vectors
    scaled = path.problem.project(np.vstack([columns, np.zeros(count)]), np.zeros(count))[0][:-1]
    lengths = np.sqrt(squared_norms(scaled.T)).clip(1e-300)
    _, sizes, mixtures = np.linalg.svd((scaled - vectors.T @ (vectors @ scaled)) / lengths, False)
    return np.asarray((mixtures[sizes <= path.spectrum.tolerance] / lengths).T)


def whitened(path: Ridge, of: Functions, lam: float = 0.0) -> Floats:
    """U with UᵀU = aᵀ(ΦᵀVΦ + nλI)⁺a for the functions a, over the directions in the data."""
    along = of.along / np.sqrt(path.spectrum.eigenvalues + lam)[:, None]
    scaled: Floats = np.vstack([of.free, along]) / np.sqrt(path.problem.summary.weight)
    return scaled


def leverages(path: Ridge, of: Functions, weights: Floats, lam: float = 0.0) -> Floats:
    return np.minimum(weights * squared_norms(whitened(path, of, lam).T), 1.0)


def t_quantile(share: float, df: Floats | float) -> Floats:
    """A quantile of Student's t; NaN where there are no degrees of freedom."""
    return np.asarray(special.stdtrit(df, share))


@dataclass(frozen=True)
class Spread(ABC):
    """How unsure the functions of a least-squares or ridge fit are."""

    path: Ridge
    sigma: float  # the noise of a row of weight 1
    noise_df: float  # the degrees of freedom of its estimate

    name: ClassVar[str] = "confidence"  # of its intervals for the mean

    @property
    def posterior(self) -> Posterior | None:
        """The posterior at the fit's own λ, if the model has one."""
        return None

    @abstractmethod
    def deviations(self, of: Functions) -> Floats:
        """Standard errors; NaN for a function that has none."""

    def df(self, of: Functions, exact: bool = False) -> Floats | float:
        """The degrees of freedom of those errors. Unless `exact`, a quick lower bound will do."""
        return self.noise_df

    def half_widths(
        self, of: Functions, level: float, weights: Floats | float
    ) -> tuple[Floats, Floats]:
        """Half-widths of the intervals for the mean, and for a new row of these weights."""
        variances, df = self.deviations(of) ** 2, self.df(of)
        total = variances + self.sigma**2 / weights
        mixed: Floats | float = self.noise_df
        if np.ndim(df):  # each of the two variances brings its own
            share = np.divide(variances, total, out=np.zeros_like(total), where=total > 0)
            mixed = 1 / (share / df + (1 - share) / self.noise_df)
        upper = (1 + level) / 2
        return t_quantile(upper, df) * np.sqrt(variances), t_quantile(upper, mixed) * total**0.5


@dataclass(frozen=True)
class Covariance(Spread):
    """The spread σ²(ΦᵀVΦ)⁺ of least squares, for independent and equally noisy rows."""

    def factor(self, of: Functions) -> Floats:
        """F with FᵀF the covariance of the functions."""
        return self.sigma * whitened(self.path, of)

    def deviations(self, of: Functions) -> Floats:
        return np.where(of.estimable, np.sqrt(squared_norms(self.factor(of).T)), np.nan)

    def joint_test(self, of: Functions, values: Floats) -> tuple[float, float]:
        """F for all the functions being zero, and its second degrees of freedom; or NaN."""
        factor = self.factor(of)
        lengths = np.sqrt(squared_norms(factor.T))
        if not (of.estimable.all() and lengths.all()) or not len(values):
            return np.nan, self.noise_df
        solution, _, rank, _ = np.linalg.lstsq((factor / lengths).T, values / lengths, rcond=1e-11)
        statistic = float(solution @ solution) / len(values) if rank == len(values) else np.nan
        return statistic, self.noise_df


@dataclass(frozen=True)
class Posterior(Spread):
    """Ridge's posterior under w ~ N(0, σ²/(nλ) I), with a flat prior on what is not penalised."""

    lam: float

    name: ClassVar[str] = "posterior"

    @property
    def posterior(self) -> Posterior:
        return self

    def deviations(self, of: Functions) -> Floats:
        variances = squared_norms(whitened(self.path, of, self.lam).T)
        if self.lam == 0:
            return np.where(of.estimable, self.sigma * np.sqrt(variances), np.nan)
        outside = of.outside / (self.lam * self.path.problem.summary.weight)
        return np.asarray(self.sigma * np.sqrt(variances + outside), np.float64)

    def draws(self, of: Functions) -> Floats:
        """Departures from the mean, drawn with a fixed seed so that they change smoothly with λ."""
        factor = whitened(self.path, of, self.lam)
        draws = np.random.default_rng(0).standard_normal((len(factor), DRAWS)).T @ factor
        if self.lam > 0:
            draws += of.outside_draws / np.sqrt(self.lam * self.path.problem.summary.weight)
        return self.sigma * draws


@dataclass(frozen=True)
class PosteriorOverLambda(Spread):
    """The error of a ridge fit whose λ a rule chose, averaged over every λ that the data allow.

    The posterior at the chosen λ would take that λ for known, and its shrinkage for right.
    """

    along_variances: Floats  # along each eigenvector
    outside_variance: float
    chances: Floats  # of each λ
    shifts: Floats  # λ × eigenvectors: that λ's coefficients less the fitted ones
    chosen: Posterior  # at the fit's own λ

    @property
    def posterior(self) -> Posterior:
        return self.chosen

    def deviations(self, of: Functions) -> Floats:
        free = self.sigma**2 / self.path.problem.summary.weight * squared_norms(of.free.T)
        within = free + self.along_variances @ of.along**2 + self.outside_variance * of.outside
        return np.asarray(np.sqrt(within + self.chances @ (self.shifts @ of.along) ** 2))

    def half_widths(
        self, of: Functions, level: float, weights: Floats | float
    ) -> tuple[Floats, Floats]:
        # At a low level, a multiple of the whole error could fall short of the bias alone.
        bias = np.abs(self.chances @ self.shifts @ of.along)
        variances = np.maximum(self.deviations(of) ** 2 - bias**2, 0)
        one_sided = t_quantile(level, self.noise_df)
        mean, new = super().half_widths(of, level, weights)
        return (
            np.maximum(mean, bias + one_sided * np.sqrt(variances)),
            np.maximum(new, bias + one_sided * np.sqrt(variances + self.sigma**2 / weights)),
        )
