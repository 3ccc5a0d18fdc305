"""A summary on the penalty's scale, which is where the solvers work."""

import copy
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsq_gui.core.arrays import Bools, Floats, Ints, squared_norms
from lsq_gui.core.design import Coefficients, Design
from lsq_gui.core.summaries.summary import Summary
from lsq_gui.core.summaries.wide_root import WideRoot
from lsq_gui.messages import InputError

_CONSTANT = 1e-13  # a spread below this share of the mean is rounding
NEGLIGIBLE = 1e-12  # a direction shorter than this share of its columns is rounding


@dataclass(frozen=True, eq=False)
class Scaling:
    """How a design's columns are brought to the penalty's scale."""

    design: Design
    centred: bool
    standardised: bool
    kept: Ints  # columns that are never penalised

    @cached_property
    def shared(self) -> list[slice]:
        return [span for block, span in self.design.placed() if block.shares_scale]

    @cached_property
    def penalised(self) -> Ints:
        columns = np.arange(self.design.width)
        return np.delete(columns, self.kept) if len(self.kept) else columns

    def spreads(self, variances: Floats) -> Floats:
        pooled = variances.copy() if self.shared else variances
        for span in self.shared:
            pooled[..., span] = variances[..., span].mean(-1, keepdims=True)
        return np.sqrt(pooled)


class Problem:
    """Minimise wᵀGw − 2cᵀw + penalty, with G = ZᵀVZ/n and c = ZᵀVt/n.

    Z holds the penalised columns, centred and scaled, and t the target, both less their
    projection on the kept columns. A constant column is zero in Z.
    """

    def __init__(self, summary: Summary, scaling: Scaling) -> None:
        self.summary, self.scaling = summary, scaling
        self.columns = scaling.penalised
        variances = summary.squares / summary.weight
        self._mean_squares = mean_squares = variances + summary.mean * summary.mean
        if not math.isfinite(mean_squares.sum()):
            raise InputError(
                "Some terms are too large to square. Turn standardising on, lower the degree, "
                "or give the data in a larger unit."
            )
        if not scaling.centred:
            variances = mean_squares
        self.varies: Bools = variances > _CONSTANT**2 * mean_squares
        self.variances: Floats = variances * self.varies
        self.origin = summary.mean if scaling.centred else np.zeros_like(summary.mean)
        self.spreads = scaling.spreads(self.variances)
        # Multiplying by these takes the columns of [Φ y] to those of [Z t].
        self.factors: Floats = self.varies.astype(np.float64)
        if scaling.standardised:
            self.factors[..., :-1] /= np.maximum(self.spreads[..., :-1], 1e-300)
        self._profile = _Profile(self) if len(scaling.kept) else None

    @property
    def target_scale(self) -> float:
        return float(self.spreads[-1] or 1.0) if self.scaling.standardised else 1.0

    @cached_property
    def sizes(self) -> Floats:
        """The root mean square of each column of [Φ y]."""
        return np.sqrt(self._mean_squares)

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def free_rank(self) -> int:
        """The dimensions that the intercept and the kept columns take up."""
        return self.scaling.centred + (len(self._profile.whitening) if self._profile else 0)

    @property
    def most_rank(self) -> int:
        """What the rank of Z is unless its columns depend on each other by accident."""
        used = np.zeros(len(self.factors), bool)
        used[self.columns] = self.factors[self.columns] != 0
        rank = int(used.sum())
        for block, span in self.scaling.design.placed() if self.scaling.centred else ():
            if block.sums_to_one and used[span].any() and (used[span] == self.varies[span]).all():
                rank -= 1
            elif block.most_rank < len(block.names):
                rank -= max(int(used[span].sum()) - block.most_rank, 0)
        return min(rank, self.summary.count - self.free_rank)

    @property
    def is_wide(self) -> bool:
        """Whether cross-products of all the columns would dwarf the rows themselves."""
        return self.width > max(500, 1.5 * self.summary.count)

    def varying_columns(self) -> dict[str, list[int]]:
        """The design's columns that are not constant, by the feature that they belong to."""
        groups: dict[str, list[int]] = {}
        for column, owner in enumerate(self.scaling.design.owners):
            if owner and self.varies[column]:
                groups.setdefault(owner, []).append(column)
        return groups

    def rescaled(self, multipliers: Floats) -> Problem:
        """The same problem with each column of Z multiplied, which divides its penalty."""
        other = copy.copy(self)
        for name in ("gram", "correlations", "root_factors"):
            other.__dict__.pop(name, None)
        other.factors = self.factors.copy()
        other.factors[self.columns] *= multipliers
        return other

    @cached_property
    def uncentred_root(self) -> Floats:
        summary = self.summary
        if self.scaling.centred:
            return summary.root
        return np.vstack([summary.root, np.sqrt(summary.weight) * summary.mean])

    @cached_property
    def root_factors(self) -> Floats:
        factors: Floats = self.factors / math.sqrt(self.summary.weight)
        return factors[self._profile.others] if self._profile else factors

    @property
    def unscaled_root(self) -> Floats:
        """A matrix R for which R·diag(`root_factors`) is a root of `gram`; this spares a copy."""
        return self._profile.residual_root if self._profile else self.uncentred_root

    def root(self) -> Floats:
        return self.unscaled_root * self.root_factors

    @property
    def _is_summary_itself(self) -> bool:
        """Whether Z and t are the summary's own columns, apart from their scale."""
        return self.scaling.centred and not self._profile

    @cached_property
    def wide_root(self) -> WideRoot:
        """`unscaled_root`, in the form that screening reads quickly."""
        return self.summary.wide_root if self._is_summary_itself else WideRoot(self.unscaled_root)

    @cached_property
    def gram(self) -> Floats:
        """The cross-products of Z and t over n, as the matrix [[G, c], [cᵀ, tᵀVt/n]]."""
        if self._profile:
            root = self.root()
            return root.T @ root
        summary, gram = self.summary, self.summary.gram
        if not self.scaling.centred:
            gram = gram + summary.weight * summary.mean[..., None] * summary.mean[..., None, :]
        gram = gram * (self.factors / summary.weight)[..., None, :]
        gram *= self.factors[..., None]
        return gram

    @cached_property
    def correlations(self) -> Floats:
        """c = ZᵀVt/n: each penalised column's mean product with the target."""
        if not self.is_wide:
            return self.gram[-1, :-1]
        if self._is_summary_itself:
            products = self.summary.with_target
        else:
            products = self.unscaled_root[:, -1] @ self.unscaled_root
        scaled: Floats = products[:-1] * self.root_factors[:-1] * self.root_factors[-1]
        return scaled

    def coefficients(self, chosen: Ints, values: Floats) -> Coefficients:
        """From coefficients on some columns of Z to whole fits in the design's units."""
        columns = self.columns[chosen]
        values = values * self.factors.take(columns, -1)[..., None, :]
        if self._profile:
            slopes = self._profile.slopes
            columns = np.append(columns, self.scaling.kept)
            order = np.argsort(columns)
            values = np.hstack([values, slopes[:, -1] - values @ slopes[:, chosen].T])
            columns, values = columns[order], values[:, order]
        at_origin = np.matvec(values, self.origin.take(columns, -1))
        return Coefficients(columns, values, self.origin[..., -1:] - at_origin)

    def project(self, block: Floats, constants: Floats | None = None) -> tuple[Floats, Floats]:
        """Rows of [Φ y], given as columns, in terms of [Z t]; and what is not penalised.

        The second result is whitened: its squares add up to n times the leverage that the
        intercept and the kept columns give a row of weight 1. `constants` is what multiplies the
        intercept: 1 for a row of data, anything for another linear function of the coefficients.
        """
        if constants is None:
            block, constants = block - self.origin[:, None], np.ones(block.shape[1])
        else:
            block = block - np.outer(self.origin, constants)
        free = constants[None][: int(self.scaling.centred)]
        if profile := self._profile:
            kept = block[self.scaling.kept]
            free = np.vstack([free, profile.whitening @ kept])
            residual = block[profile.others] - profile.slopes.T @ kept
            return residual * self.factors[profile.others, None], free
        block *= self.factors[:, None]
        return block, free


class _Profile:
    """The regression of every other column, and of the target, on the kept columns."""

    def __init__(self, problem: Problem) -> None:
        root, kept = problem.uncentred_root, problem.scaling.kept
        self.others = np.append(problem.columns, len(problem.factors) - 1)
        units = np.zeros(len(kept))
        np.divide(1.0, problem.spreads[kept], out=units, where=problem.varies[kept])
        left, lengths, right = np.linalg.svd(root[:, kept] * units, full_matrices=False)
        real = lengths > NEGLIGIBLE * lengths[0]
        inverse = right[real] * units / lengths[real, None]
        explained = left[:, real].T @ root[:, self.others]
        self.slopes: Floats = inverse.T @ explained
        self.whitening: Floats = inverse * np.sqrt(problem.summary.weight)
        self.residual_root: Floats = root[:, self.others] - left[:, real] @ explained
        left_over = np.sqrt(squared_norms(self.residual_root.T) / problem.summary.weight)
        self.residual_root[:, left_over <= _CONSTANT * problem.sizes[self.others]] = 0
