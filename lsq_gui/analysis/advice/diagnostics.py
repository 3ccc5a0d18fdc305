"""Residuals, leverages and variance inflation."""

from dataclasses import dataclass

import numpy as np
lazy from scipy import special

from lsq_gui.analysis.pipeline import Analysis, Fit, Rows
from lsq_gui.analysis.pipeline.remarks import dependent_terms
from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.families.family import Likelihood
from lsq_gui.core.uncertainty import spread as uncertainty
from lsq_gui.parallel import each
from lsq_gui.progress import checkpoint


@dataclass(frozen=True)
class RowStatistics:
    positions: Ints
    fitted: Floats
    residual: Floats
    leverage: Floats
    standardised: Floats  # √v·e / (σ√(1 − h)); 0 for a row that the fit must pass through
    cooks: Floats
    df: float  # the sum of all the leverages


def row_statistics(fit: Fit, rows: Rows, block: Floats | None = None) -> RowStatistics:
    """For training rows. `block` may give their design columns, if those are at hand."""
    (path, lam), weights = fit.model.smoother, rows.full_weights

    def measure(columns: Floats, part: Ints | slice) -> Floats:
        at = uncertainty.functions(path, columns)
        fitted = fit.model.predict(columns)
        family = fit.model.family_for(None if rows.weights is None else rows.weights[part])
        own = weights[part] * family.curvature(fitted, rows.target[part])
        return np.array([fitted, uncertainty.leverages(path, at, own, lam)])

    if block is None:
        checkpoint("Going through the rows")
        source = rows.source(fit.design)
        batches = source.batches()
        parts = each(
            lambda part: measure(source.block(part)[:-1], part), batches, (len(batches) > 1) * 1e6
        )
        fitted, leverage = np.hstack(list(parts))
    else:
        fitted, leverage = measure(block, slice(None))
    df = path.problem.free_rank + float(path.spectrum.df(lam))
    if isinstance(fit.family, Likelihood):
        return _of_events(fit, fit.family, rows, fitted, leverage, df)
    sigma = fit.model.facts.get("scale") or np.sqrt(fit.model.loss / max(fit.count - df, 1))
    residual, slack = rows.target - fitted, np.where(leverage < 1 - 1e-10, 1 - leverage, np.inf)
    is_exact = sigma <= 1e-14 * path.problem.sizes[-1]  # then the residuals are rounding
    standardised = residual * np.sqrt(weights / slack) / (np.inf if is_exact else sigma)
    cooks = standardised**2 * leverage / slack / max(df, 1)
    return RowStatistics(rows.positions, fitted, residual, leverage, standardised, cooks, df)


def all_rows(fit: Fit) -> RowStatistics:
    return fit.memo("all rows", lambda: row_statistics(fit, fit.dataset.training))


def _of_events(
    fit: Fit, family: Likelihood, rows: Rows, eta: Floats, leverage: Floats, df: float
) -> RowStatistics:
    """With Dunn and Smyth's quantile residuals, which are normal if the model is right."""
    is_sized = fit.spec.sizes is not None
    sizes = (
        fit.dataset.columns.number(str(fit.spec.sizes))[rows.positions]
        if is_sized
        else np.ones(len(rows))
    )
    counts, dispersion = rows.target * sizes, fit.model.dispersion
    low, high = (
        family.share_below(own, eta, sizes, dispersion)
        for own in (np.ceil(counts - 1 - 1e-9), np.floor(counts + 1e-9))
    )
    # A count is a step of the distribution, and each row keeps its own place on the step.
    places = np.sin(rows.positions * 12.9898 + 0.5) * 43758.5453 % 1
    residual = special.ndtri((low + places * (high - low)).clip(1e-12, 1 - 1e-12))
    squares = family.pull(eta, rows.target) ** 2 / family.curvature(eta, rows.target)
    squares *= rows.full_weights * fit.dataset.weight_unit / dispersion
    cooks = (
        squares * leverage / np.where(leverage < 1 - 1e-10, 1 - leverage, np.inf) ** 2 / max(df, 1)
    )
    return RowStatistics(rows.positions, eta, residual, leverage, residual, cooks, df)


def variance_inflation(analysis: Analysis) -> dict[str, float]:
    """For each feature; with k terms, the k-th root of Fox and Monette's generalised factor."""
    spectrum, groups = analysis.least_squares.spectrum, analysis.problem.varying_columns()
    groups.pop(analysis.design.groups or "", None)
    dependent, lengths = set(dependent_terms(analysis)), np.sqrt(spectrum.eigenvalues)[:, None]

    def inflation(columns: list[int]) -> float:
        own = spectrum.vectors[:, columns]
        volumes = [np.linalg.svd(root, compute_uv=False) for root in (own * lengths, own / lengths)]
        return float(np.exp(2 * np.log(volumes).sum() / len(columns)))

    if len(groups) == 1:
        return dict.fromkeys(groups, 1.0)
    return {
        name: np.inf if name in dependent else inflation(group) for name, group in groups.items()
    }
