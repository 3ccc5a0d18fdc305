"""One decomposition of a problem, from which least squares and every ridge fit follow."""

import math
from dataclasses import dataclass

import numpy as np

from lsq_gui.core.arrays import EPSILON, Floats, squared_norms
from lsq_gui.core.design import DesignRows
from lsq_gui.core.solvers.problem import NEGLIGIBLE, Problem
from lsq_gui.core.summaries.summary import FewRows

_OFFSET_ROUNDING = 1e-14  # of a column's size
_SAFE_CONDITION = 1e5  # of cross-products; leaves eleven digits in the coefficients


@dataclass(frozen=True)
class Spectrum:
    """G = Vᵀ diag(eigenvalues) V over the nonzero eigenvalues, largest first."""

    eigenvalues: Floats
    vectors: Floats  # rank × columns
    correlations: Floats  # V·c
    dropped: float = 0.0  # the longest direction that was taken for rounding, after scaling

    @property
    def rank(self) -> int:
        return len(self.eigenvalues)

    @property
    def tolerance(self) -> float:
        """How far a row may stray from these directions, as a share of its length, by rounding."""
        shortest = math.sqrt(self.eigenvalues[-1]) if self.rank else 1.0
        return max(min(1e-7, shortest / 1000), 1e-13) + 100 * self.dropped

    @property
    def condition(self) -> float:
        """The condition number of Z, within its column space."""
        return float(np.sqrt(self.eigenvalues[0] / self.eigenvalues[-1])) if self.rank else 1.0

    def df(self, lambdas: Floats | float) -> Floats:
        """Ridge's degrees of freedom at each λ."""
        return np.asarray((self.eigenvalues / np.add.outer(lambdas, self.eigenvalues)).sum(axis=-1))

    def ridge(self, lambdas: Floats) -> Floats:
        """w = (G + λI)⁻¹c, a row for each λ."""
        return (self.correlations / (self.eigenvalues + lambdas[:, None])) @ self.vectors


def decompose(problem: Problem) -> Spectrum:
    most_rank = problem.most_rank
    if most_rank <= 0:
        return Spectrum(np.empty(0), np.empty((0, problem.width)), np.empty(0))
    return _from_cross_products(problem, most_rank) or _from_root(problem, most_rank)


def is_plainly_full_rank(problem: Problem, source: DesignRows) -> bool:
    """Whether the rank is `most_rank`: a sufficient test, several times as quick as `decompose`."""
    rank, design = problem.most_rank, problem.scaling.design
    if rank == problem.width:
        is_mild = _is_well_conditioned(problem.gram[:-1, :-1].copy())
        return is_mild or (design.rounding is None and _some_rows_span_all(problem, source))
    if rank <= 0 or not problem.is_wide or design.rounding is not None:
        return False
    # Some columns span all that the rows allow, if any do.
    some = np.linspace(0, problem.width - 1, min(3 * rank, problem.width)).astype(np.intp)
    rows = problem.wide_root.columns(some)[:, :rank] * problem.root_factors[some, None]
    return _is_well_conditioned(rows.T @ rows)


def _is_well_conditioned(gram: Floats) -> bool:
    """It overwrites `gram`. No eigenvalue exceeds the largest row sum."""
    gram.flat[:: len(gram) + 1] -= np.abs(gram).sum(axis=1).max() / _SAFE_CONDITION
    try:
        np.linalg.cholesky(gram)
    except np.linalg.LinAlgError:
        return False
    return True


def _some_rows_span_all(problem: Problem, source: DesignRows) -> bool:
    """More rows only lengthen each direction, so what a few show to be real is real."""
    if (step := source.count // (3 * problem.width)) < 3:
        return False
    some = FewRows(source, np.arange(0, source.count, step)).root[:, :-1]
    spreads, sizes = problem.spreads[:-1], problem.sizes[:-1]
    shortest = np.linalg.svd(some / spreads, compute_uv=False)[-1]
    floor = max(NEGLIGIBLE * math.sqrt(problem.width), _OFFSET_ROUNDING * (sizes / spreads).max())
    return bool(shortest > 2 * floor * math.sqrt(problem.summary.weight))


def decompose_roughly(problem: Problem) -> Spectrum:
    """Always from cross-products, for a penalty that drowns the directions which they lose."""
    rank = problem.most_rank
    found = _from_cross_products(problem, rank, is_rough=True) if rank > 0 else None
    return found or decompose(problem)


def _from_cross_products(problem: Problem, rank: int, is_rough: bool = False) -> Spectrum | None:
    """The spectrum from G itself: quick, but right only at full rank and a mild condition."""
    across_rows = problem.width > problem.summary.count
    if across_rows:
        root = problem.root()
        values, vectors = np.linalg.eigh(root[:, :-1] @ root[:, :-1].T)
    else:
        values, vectors = np.linalg.eigh(problem.gram[:-1, :-1])
    if is_rough:
        rank = min(rank, int(np.count_nonzero(values > EPSILON * values[-1])))
    values, vectors = values[::-1][:rank], np.ascontiguousarray(vectors.T[::-1][:rank])
    if not (rank and (is_rough or values[-1] * _SAFE_CONDITION > values[0])):
        return None
    if not across_rows:
        return Spectrum(values, vectors, vectors @ problem.correlations)
    lengths = np.sqrt(values)
    right = (vectors / lengths[:, None]) @ root[:, :-1]
    return Spectrum(values, right, lengths * (vectors @ root[:, -1]))


def _from_root(problem: Problem, most_rank: int) -> Spectrum:
    root, columns = problem.root(), problem.columns
    # Rank is judged after scaling, whatever scale the penalty has.
    scales = (problem.factors * problem.spreads)[columns]
    scales[scales == 0] = 1.0
    left, lengths, right = np.linalg.svd(root[:, :-1] / scales, full_matrices=False)
    # A column far from zero carries rounding in proportion to its size, not to its spread.
    rounding = (problem.factors * problem.sizes)[columns] / scales
    floor = np.maximum(
        NEGLIGIBLE * lengths[0], _OFFSET_ROUNDING * np.sqrt(squared_norms(right * rounding))
    )
    if (stored := problem.scaling.design.rounding) is not None:
        errors = right @ (stored[:, columns] * problem.factors[columns] / scales).T
        floor = np.maximum(floor, np.sqrt(squared_norms(errors)))
    real = np.flatnonzero(lengths > floor)[:most_rank]
    dropped = float(np.delete(lengths, real).max(initial=0))
    lengths, right, target = lengths[real], right[real], left[:, real].T @ root[:, -1]
    if len(real) and np.abs(scales - 1).max() > 1e-12:
        # With its longest columns first, a graded matrix keeps its small singular values.
        order = np.argsort(-scales)
        graded = (lengths[:, None] * right * scales)[:, order]
        rotation, triangle = np.linalg.qr(graded)
        sorted_right, lengths, left = np.linalg.svd(triangle.T, full_matrices=False)
        right = sorted_right.T[:, np.argsort(order)]
        target = left @ (rotation.T @ target)
    positive = lengths**2 > 0
    return Spectrum(lengths[positive] ** 2, right[positive], (lengths * target)[positive], dropped)
