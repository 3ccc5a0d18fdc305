"""Least-squares means of a factor's levels, and their differences, as R's emmeans gives them.

A mean is the prediction at one level, averaged evenly over the other factors' levels, with the
other numbers at their mean. A number with two values counts as a factor.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lsq_gui.analysis.inference.intervals import ignores_dependence, spread_of
from lsq_gui.analysis.pipeline import Analysis, Fit
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Inputs
from lsq_gui.core.bases.linear import Linear
from lsq_gui.core.uncertainty import studentised_range
from lsq_gui.core.uncertainty.spread import functions, t_quantile
from lsq_gui.messages import InputError, listed
from lsq_gui.progress import checkpoint

_MAX_VALUES = 8  # of a number that is taken level by level
MAX_DIFFERENCES, _MAX_MEANS = 5000, 5000
_MAX_NUMBERS, _MAX_CROSSED = 200, 10


def factors(analysis: Analysis) -> dict[str, Floats]:
    """The categories, and the numbers that repeat a few values; each with its values."""

    def find() -> dict[str, Floats]:
        dataset, encoding = analysis.dataset, analysis.dataset.encoding
        found = {name: np.arange(float(len(own))) for name, own in encoding.levels.items()}
        inputs = analysis.design.filled(dataset.training.inputs)
        first = inputs.at(np.arange(min(inputs.count, 200)))
        for name in encoding.numeric[:_MAX_NUMBERS]:
            is_possible = len(np.unique(first[name])) <= _MAX_VALUES
            values = np.unique(inputs[name]) if is_possible else np.empty(0)
            if 0 < len(values) <= min(_MAX_VALUES, inputs.count / 2):
                found[name] = values
        names = [n for n in encoding.features if len(found.get(n, ())) > 1 and n != encoding.groups]
        return {} if analysis.estimator.has_formula else {name: found[name] for name in names}

    return analysis.memo("factors", find)


def is_grouping(analysis: Analysis, name: str) -> bool:
    """Whether it names groups, as opposed to an amount that was set at a few values."""
    values = factors(analysis).get(name, ())
    return len(values) == 2 or (len(values) > 0 and name in analysis.dataset.encoding.levels)


def partners(analysis: Analysis, feature: str) -> list[str]:
    """The factors that it interacts with."""
    crossed = [block.features for block in analysis.design.pairs if feature in block.features]
    return [n for n in factors(analysis) if n != feature and any(n in own for own in crossed)]


def _averaged_over(analysis: Analysis, name: str) -> Floats:
    encoding = analysis.dataset.encoding
    if name == encoding.groups:
        return np.array([np.nan])  # a new one, which is at the average
    if is_grouping(analysis, name):
        return factors(analysis)[name]
    x = analysis.design.filled(analysis.dataset.training.inputs)[name]
    return encoding.encoded(name, encoding.decoded(name, x).mean(keepdims=True))


def _columns_at(analysis: Analysis, cells: dict[str, Floats]) -> Floats:
    """The design's mean columns for each cell. Each block needs only its own features' grid."""
    count, blocks = len(next(iter(cells.values()))), []
    for block in analysis.design.blocks:
        checkpoint()
        is_joint = not isinstance(block, Linear) and len(block.features) <= _MAX_CROSSED
        others = {n: _averaged_over(analysis, n) for n in block.features if n not in cells}
        others = others if is_joint else {n: own.mean(keepdims=True) for n, own in others.items()}
        grid = [*others.values()]
        grid = [own.ravel() for own in np.meshgrid(*grid)] if is_joint else grid
        size = len(grid[0]) if grid else 1
        values = {name: np.tile(own, count) for name, own in zip(others, grid, strict=True)}
        values |= {name: own.repeat(size) for name, own in cells.items()}
        columns = block.columns(Inputs(values, count * size))
        blocks.append(columns.reshape(-1, count, size).mean(axis=2))
    return np.vstack(blocks)


@dataclass(frozen=True, eq=False)
class _Cells:
    levels: list[str]
    within: list[str]  # the levels of the other factor, or one that is empty
    columns: Floats  # the levels vary fastest


def _cells(fit: Fit, feature: str, by: str | None) -> _Cells:
    known, encoding = factors(fit.analysis), fit.dataset.encoding
    for name in (feature, by) if by is not None else (feature,):
        if name not in known or feature == by:
            hint = (
                f"The model's factors are {listed([*known])}." if known else "The model has none."
            )
            hint = "Choose two different ones." if feature == by else hint
            raise InputError(
                f"Means need a category or a number with a few values, unlike {name}. {hint}"
            )
    own, others = known[feature], known[by] if by else np.zeros(1)
    if len(own) * len(others) > _MAX_MEANS:
        raise InputError(f"That makes over {_MAX_MEANS:,} means. Filter the rows to fewer levels.")

    def build() -> _Cells:
        cells = {feature: np.tile(own, len(others))} | ({by: others.repeat(len(own))} if by else {})
        within = [encoding.format(by, value) for value in others] if by else [""]
        levels = [encoding.format(feature, value) for value in own]
        return _Cells(levels, within, _columns_at(fit.analysis, cells))

    return fit.analysis.memo(("cells", feature, by), build)


def _estimated(fit: Fit, columns: Floats, constant: float) -> tuple[Floats, Floats, Floats]:
    """The values, standard errors and degrees of freedom of constant·b + columnsᵀw."""
    constants, none = np.full(columns.shape[1], constant), np.full(columns.shape[1], np.nan)
    values = fit.model.predict(columns) if constant else fit.model.effect(columns)
    if not fit.is_unique:
        is_known = functions(fit.analysis.least_squares, columns, constants).estimable
        values = np.where(is_known, values, np.nan)
    if (spread := spread_of(fit)) is None or ignores_dependence(fit):
        return values, none, none
    of = functions(spread.path, columns, constants)
    return values, spread.deviations(of) + 0 * values, spread.df(of, exact=True) + 0 * constants


def means(fit: Fit, feature: str, by: str | None = None) -> pl.DataFrame:
    """In the target's units: `level`, `mean`, `se`, `low` and `high`; with `by`, `within` too."""
    cells, inverse = _cells(fit, feature, by), fit.transform.inverse
    values, errors, df = _estimated(fit, cells.columns, 1.0)
    low, high = inverse(values + np.outer([-1, 1], errors * t_quantile((1 + fit.level) / 2, df)))
    slopes = np.diff(inverse(values + np.outer([-1e-4, 1e-4], errors)), axis=0)[0] / 2e-4
    found = {
        "within": np.repeat(cells.within, len(cells.levels)),
        "level": cells.levels * len(cells.within),
        "mean": inverse(values),
        "se": errors if fit.transform.is_identity else slopes,
        "low": low,
        "high": high,
    }
    return pl.DataFrame(found).fill_nan(None).drop([] if by else "within")


def ratio_name(fit: Fit) -> str:
    """What a difference on the fitted scale is the log of, if anything."""
    return fit.family.ratio or "ratio" * fit.transform.is_relative


def differences(fit: Fit, feature: str, by: str | None = None) -> pl.DataFrame:
    """Of each two levels, on the fitted scale; with Tukey's adjustment in each level of `by`."""
    cells = _cells(fit, feature, by)
    count, sets = len(cells.levels), len(cells.within)
    if sets * count * (count - 1) // 2 > MAX_DIFFERENCES:
        raise InputError(
            f"{feature} has {count:,} levels, which make over {MAX_DIFFERENCES:,} differences. "
            "Filter the rows to fewer levels."
        )
    first, second = np.triu_indices(count, 1)
    columns = cells.columns.reshape(-1, sets, count)
    gaps = (columns[..., first] - columns[..., second]).reshape(len(columns), -1)
    values, errors, df = _estimated(fit, gaps, 0.0)
    halves = errors * studentised_range.quantile(fit.level, count, df) / np.sqrt(2)
    sizes = np.divide(np.abs(values), errors, out=np.full_like(df, np.nan), where=errors > 0)
    chances = studentised_range.chance_above(np.sqrt(2) * sizes, count, df)
    found = {
        "within": np.repeat(cells.within, len(first)),
        "first": [cells.levels[k] for k in first] * sets,
        "second": [cells.levels[k] for k in second] * sets,
        "difference": values,
        "se": errors,
        "low": values - halves,
        "high": values + halves,
        "p": chances if fit.estimator.has_tests else chances + np.nan,
    }
    if ratio_name(fit):
        logs = {"ratio": values, "ratio_low": values - halves, "ratio_high": values + halves}
        found |= {name: np.exp(own.clip(-700, 700)) for name, own in logs.items()}
    return pl.DataFrame(found).fill_nan(None).drop([] if by else "within")
