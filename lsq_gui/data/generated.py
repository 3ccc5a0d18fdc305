"""Generated data whose truth is known: y = E[y|x] + noise."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from lsq_gui.data.arrays import Floats
from lsq_gui.data.table import Table
from lsq_gui.messages import InputError

FUNCTIONS = {"line": "Line", "sine": "Sine", "step": "Step", "sparse": "Sparse linear"}
SHAPES = {"even": "Even", "growing": "Growing", "outliers": "Outliers"}
TARGET = "y"
MIN_ROWS, MAX_ROWS, MAX_FEATURES = 3, 10_000, 200
MAX_CORRELATION, MAX_NOISE = 0.999, 1e6

_TRUE_WEIGHTS = {"x1": 2.0, "x4": -1.5, "x8": 1.0}
_OUTLIER_SHARE, _OUTLIER_SIZE = 0.1, 5.0
_PROBES = 500


@dataclass(frozen=True)
class Sandbox:
    """Flat and made of plain types, so that a project file can hold it."""

    function: str = "sine"
    rows: int = 30
    noise: float = 0.25  # a standard deviation
    shape: str = "even"
    seed: int = 0
    # Of the sparse model only: standard normal features, with corr(xⱼ, xₖ) = correlation^|j − k|.
    features: int = 12
    correlation: float = 0.6

    def check(self) -> None:
        for is_right, problem in (
            (self.function in FUNCTIONS, f"has no function called “{self.function}”"),
            (self.shape in SHAPES, f"has no noise called “{self.shape}”"),
            (MIN_ROWS <= self.rows <= MAX_ROWS, f"takes {MIN_ROWS} to {MAX_ROWS:,} rows"),
            (0 <= self.noise <= MAX_NOISE, f"takes noise from 0 to {MAX_NOISE:,.0f}"),
            (self.seed >= 0, "takes a seed from 0 up"),
            (2 <= self.features <= MAX_FEATURES, f"takes 2 to {MAX_FEATURES} features"),
            (
                0 <= self.correlation <= MAX_CORRELATION,
                f"takes a correlation from 0 to {MAX_CORRELATION}",
            ),
        ):
            if not is_right:
                raise InputError(f"The sandbox {problem}.")

    @property
    def is_curve(self) -> bool:
        """Whether there is one feature, x, uniform from 0 to 1."""
        return self.function != "sparse"

    @property
    def names(self) -> tuple[str, ...]:
        return ("x",) if self.is_curve else tuple(f"x{j + 1}" for j in range(self.features))

    @property
    def true_coefficients(self) -> Floats:
        """Of the sparse model."""
        return np.array([_TRUE_WEIGHTS.get(name, 0.0) for name in self.names])

    @property
    def noise_variance(self) -> float:
        """E[Var(y|x)]: the error that no predictor can get below."""
        extra = _OUTLIER_SHARE * (_OUTLIER_SIZE**2 - 1) if self.shape == "outliers" else 0.0
        return self.noise**2 * (1 + extra)

    def mean(self, values: Mapping[str, Floats]) -> Floats:
        """E[y|x]."""
        if not self.is_curve:
            columns: Floats = np.array([values[name] for name in self.names])
            return self.true_coefficients @ columns
        x = values["x"]
        if self.function == "step":
            return np.where(x < 0.5, -1.0, 1.0)
        return np.sin(2 * np.pi * x) if self.function == "sine" else 2 * x - 0.5

    def draw(self, generator: np.random.Generator, count: int) -> dict[str, Floats]:
        if self.is_curve:
            # One x at random in each of `count` equal stretches, so that luck leaves no wide gap.
            values = {"x": (np.arange(count) + generator.uniform(size=count)) / count}
        else:
            values = self._correlated(generator.standard_normal((self.features, count)))
        noise = self.noise * generator.standard_normal(count)
        if self.shape == "growing":  # by factors whose mean square is 1
            first = values[self.names[0]]
            noise *= math.sqrt(3) * first if self.is_curve else np.exp(first / 2 - 0.25)
        elif self.shape == "outliers":
            noise[generator.uniform(size=count) < _OUTLIER_SHARE] *= _OUTLIER_SIZE
        return values | {TARGET: self.mean(values) + noise}

    def table(self, generator: np.random.Generator | None = None) -> Table:
        """The seed's own sample, unless a generator is given."""
        self.check()
        values = self.draw(generator or np.random.default_rng(self.seed), self.rows)
        return Table(pl.DataFrame(values), "Sandbox")

    def probes(self) -> dict[str, Floats]:
        """Points whose average stands for the expectation over x.

        The sparse model's have exactly the right means and covariances, so that the regret of a
        linear fit carries no Monte Carlo error.
        """
        if self.is_curve:
            return {"x": (np.arange(_PROBES) + 0.5) / _PROBES}
        normal = np.random.default_rng(0).standard_normal((_PROBES, self.features))
        white = np.linalg.qr(normal - normal.mean(axis=0))[0].T * math.sqrt(_PROBES)
        return self._correlated(np.ascontiguousarray(white, np.float64))

    def _correlated(self, independent: Floats) -> dict[str, Floats]:
        own_share = math.sqrt(1 - self.correlation**2)
        for j in range(1, self.features):
            independent[j] = self.correlation * independent[j - 1] + own_share * independent[j]
        return dict(zip(self.names, independent, strict=True))
