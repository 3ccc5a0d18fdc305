"""The Python functions: `read`, `fit` and `explore`."""

import sys
from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from typing import Any, Literal

import polars as pl

from lsq_gui.analysis.pipeline import Pipeline
from lsq_gui.analysis.spec.keywords import check_names, spec_from, unused
from lsq_gui.data import ReadOptions
from lsq_gui.data.options import READING_OPTIONS
from lsq_gui.messages import InputError, listed
from lsq_gui.project.opening import document_from, overridden, split_reading
lazy from lsq_gui.result import Result
lazy from lsq_gui.ui.application import open_window
lazy from lsq_gui.ui.main_window import MainWindow
lazy from lsq_gui.ui.system_libraries import startup_problem

Names = str | Sequence[str]


def read(path: str | PathLike[str], **reading: Any) -> pl.DataFrame:
    """The table as the window reads it. The options in docs/files.md override what is detected."""
    if unknown := reading.keys() - READING_OPTIONS.keys():
        raise InputError(f"There is no reading option called {listed(sorted(unknown))}.")
    return document_from(path, reading=ReadOptions(**reading)).table.frame


def fit(
    data: object,
    *,
    target: str | None = None,
    features: Names | None = None,
    model: str | None = None,
    family: Literal["normal", "binomial", "poisson", "robust"] | None = None,
    event: str | float | None = None,
    trials: str | None = None,
    exposure: str | None = None,
    lam: float | Literal["cv", "1se", "evidence"] | None = None,
    l1_ratio: float | None = None,
    relaxed: bool | None = None,
    adaptive: bool | None = None,
    grouped: bool | None = None,
    nonnegative: Names | None = None,
    keep: Names | None = None,
    pairs: int | None = None,
    straight: Names | None = None,
    without_pairs: Sequence[tuple[str, str]] | None = None,
    groups: str | None = None,
    curve: str | None = None,
    start: Mapping[str, float] | None = None,
    fixed: Mapping[str, float] | None = None,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    by: str | None = None,
    shared: Names | None = None,
    sample: str | None = None,
    dilution: str | None = None,
    basis: str | Mapping[str, str] | None = None,
    interactions: Sequence[Sequence[str]] | Literal["all"] | None = None,
    basis_interactions: bool | None = None,
    joint_features: Names | None = None,
    joint_basis: str | None = None,
    categorical: Names | None = None,
    logged: Names | None = None,
    references: Mapping[str, object] | None = None,
    intercept: Literal["free", "penalized", "none"] | None = None,
    standardize: bool | None = None,
    transform: Literal["none", "log", "sqrt"] | None = None,
    date_unit: Literal["day", "year"] | None = None,
    computed: Mapping[str, str] | None = None,
    row_filter: str | None = None,
    weights: str | None = None,
    sd: str | None = None,
    counts: str | None = None,
    labels: Names | None = None,
    fill_missing: bool | None = None,
    test_column: str | None = None,
    test_value: str | float | None = None,
    validation: Literal["kfold", "loo", "holdout", "column", "forward"] | None = None,
    folds: int | Literal["loo"] | None = None,
    fold_column: str | None = None,
    time_column: str | None = None,
    holdout: float | None = None,
    seed: int | None = None,
    se: Literal["classic", "hc3", "cluster"] | None = None,
    cluster_column: str | None = None,
    level: float | None = None,
    sigma: float | None = None,
    **others: Any,
) -> Result:
    """Fit a model to a data file, a project, a Polars or pandas frame, or a dict of arrays.

    A keyword left at None has its default, or the project's setting. Bad input raises `InputError`.

    Args:
        target, features: By default, the last numeric column and every other usable one.
        model: "ols" (the default), "ridge", "lasso", "elastic-net", "auto" or "curve".
        family: What the target is. By default "binomial" for text, logical or 0/1, else "normal".
        event, trials, exposure: The level whose probability is modelled; a column of the tries
            that successes are out of; a column of what each count is over.
        lam: The penalty λ, or a rule for it; by default "cv", and for Auto "evidence".
        l1_ratio: Elastic net's share of the lasso's penalty, 0.5 by default.
        relaxed, adaptive: Refit the lasso's terms; penalise large first estimates less.
        grouped: For the lasso: all the terms of a feature enter together.
        nonnegative: Plain numeric features whose coefficients cannot be negative, or "all".
        keep: Features that are never penalised; for Auto, never dropped.
        pairs, straight, without_pairs: For Auto: the most pairs to find; features that may not
            bend; pairs to leave out. `interactions` adds pairs.
        groups: A column whose levels each get a random intercept, and stay in one fold.
        curve: A name such as "michaelis-menten", or a formula such as "a*exp(-k*x) + c".
        start, fixed, bounds: By parameter: where to start, what to hold, and (low, high).
        by, shared: A column that gives each group its own curve; parameters that they share.
        sample, dilution: For a calibration's unknowns: what names replicates; a factor.
        basis: Such as "poly:3" or "spline:5" for every numeric feature, or a dict by feature.
        interactions, basis_interactions: Products of two or three features; of their bases.
        joint_features, joint_basis: Bumps over several features together.
        categorical, references: Numeric codes to take as levels; each category's reference level.
        intercept, standardize: By default the intercept is free and columns are standardised.
        transform, date_unit: Fit the target's log or root; count dates in days or years.
        computed, row_filter: Expressions for new columns, by name; and for the rows to use.
        weights, fill_missing: A column of row weights; use the median for a missing number.
        sd, counts: A column of the target's standard deviations; of how often each row occurred.
        logged, labels: Features that enter by their logarithm; columns that name the rows.
        test_column, test_value: Rows with this value there influence nothing that is fitted.
        validation, folds, seed: How rows are held out; by default in 10 shuffled folds.
        fold_column, time_column, holdout: Each gives, and switches on, another way to do so.
        se, cluster_column: Classic, robust or clustered standard errors.
        level, sigma: The level of intervals, 0.95 by default; the noise, for ridge's posterior.
        **others: For a file, the options of `read`, such as `sheet` and `encoding`.
    """
    given = {keyword: value for keyword, value in locals().items() if value is not None}
    options = {keyword: given[keyword] for keyword in given if keyword not in ("data", "others")}
    options, reading = split_reading(options | others)
    if isinstance(data, str | PathLike):
        spec_from(options)  # refuses a bad option before a large file is read
    document = overridden(document_from(data, reading=reading), options)
    fitted = Pipeline().fit(document.table, document.spec, partial(unused, keywords=options))
    check_names(fitted, options)
    return Result(fitted)


def explore(data: object = None, **options: Any) -> MainWindow:
    """Show the window without blocking, on the existing QApplication if there is one."""
    if "PySide6.QtWidgets" not in sys.modules and (problem := startup_problem()):
        raise RuntimeError(problem)  # where Qt would end the whole process
    return open_window(data, options)
