"""Fits that between them use every model, basis and option; each export must reproduce them all."""

from datetime import date, datetime, timedelta
from functools import cache

import numpy as np
import polars as pl

from lsq_gui.analysis.pipeline.stages import Pipeline
from lsq_gui.analysis.prediction.predicting import predict_table
from lsq_gui.analysis.spec.keywords import spec_from
from lsq_gui.data.table import Table
from tests.support import MODELS, correlated, table

HOSTILE = ["<b>x</b>", "=1+1", 'a"b', "if", "two\nlines", "back\\slash`'", "{=2*3}", "温度 µ"]
LEVELS = ["=1+1", "'=1+1", 'say "hi"', "a\r\nb", "c:\\`d`", "NA", "na", "é😀", "<r>&</r>", None]


def _mixed(count=120):
    rng = np.random.default_rng(0)
    x, u, days = rng.uniform(1, 9, count), rng.normal(size=count), rng.integers(0, 2000, count)
    group, is_test = rng.integers(0, 3, count), np.arange(count) % 6 == 0
    x[0], x[6] = -1.0, 11.0  # test rows beyond the training range
    y = 9 + 2 * np.sin(x) + u + group * (1 + u / 3) + rng.normal(size=count) / 3
    return {
        "x": x,
        "u": u,
        "copy": np.where(is_test, 0.0, 2 * u),
        "dose": np.resize(np.float32([0.1, 0.2, 0.3]), count),
        "flat": np.full(count, 0.1),
        "level": np.full(count, 3.0),
        "far": np.where(np.arange(count) == 12, -1e5, x),
        "gappy": np.where(rng.random(count) < 0.1, np.nan, u),
        "skewed": np.exp(u),
        "year": 1990.0 + np.arange(count) % 36,
        "stamp": 1.7e9 + days * 977.0,
        "g": np.array(["a", "b", "c"])[group],
        "two": rng.choice(["no", "yes"], count),
        "code": rng.choice([-1, 2, 30], count),
        "day": [date(2015, 1, 1) + timedelta(int(d)) if d % 17 else None for d in days],
        "time": [datetime(1965, 1, 1) + timedelta(hours=7.25 * int(d)) for d in days],
        "v": rng.uniform(0.2, 3, count) * (np.arange(count) != 5),
        "part": np.where(is_test, "test", "train"),
        "y": y,
        "answer": np.where(y + 2 * np.sin(days) > 10, "yes", "no"),
        "apart": 1.0 * (u > 0),
        "visits": np.floor(np.exp(y / 4 + np.sin(days))),
        "wins": np.floor(y / 2).clip(0, 8),
        "tries": 8.0 + np.arange(count) % 3,
    }


def _hostile(count=120):
    rng = np.random.default_rng(1)
    data = {name: rng.normal(size=count) for name in HOSTILE[:-1]}
    data[HOSTILE[-1]] = [LEVELS[k % len(LEVELS)] for k in range(count)]
    y = sum(data[name] for name in HOSTILE[:-1]) + np.arange(count) % 10 + rng.normal(size=count)
    return data | {"@y\nquit()": y}


_DATA = {"mixed": _mixed, "hostile": _hostile, "wide": lambda: table(*correlated(25, 40))}
_RICH = {"features": ["x", "u", "g", "two"], "basis": {"x": "spline:4"}, "weights": "v"}
_RICH |= {"interactions": [("u", "g"), ("g", "two")]}
_BASES = ["linear", "poly:4", "gaussian:6", "sigmoid:5:0.3:quantile", "spline:5", "fourier:2:6"]
_EXPRESSIONS = {
    "arithmetic": "-(x - AVG(x))^2 / STDDEV(u) / 3 - (u - 1) * 2^-u + skewed^0.5 + 1/86400",
    "functions": "LN(skewed) * SIN(x) + LOG10(skewed) * ABS(u) + LOG(skewed, 3) + CBRT(ATAN(x))",
    "rounding": "ROUND(year / 2) + ROUND(u, 1) + CEIL(u) + TRUNC(u) + code % 4 + GREATEST(u, x, 2)",
    "levels": "CASE WHEN x > 5 AND g <> 'a' THEN 'far' WHEN g IN ('b', 'z') THEN 'b' ELSE 'c' END",
    "condition": "NOT (u BETWEEN -0.5 AND 0.5) OR two = 'yes'",
    "choice": "CASE WHEN (u > 0) + (x > 5) >= 1 THEN x ELSE -u END",
    "dates": "(time - '1965-06-01') / 365.25 * MONTH(time) + YEAR(time) - DAY(time)",
    "groups": "x - AVG(x) OVER (PARTITION BY g, code)",
    "a fine remainder": "ROUND(x, 1) % 0.1",
    "a short float": "dose <= 0.2",
    "as an input": "COALESCE(gappy, 0) * LENGTH(two)",
}
_EACH_MODEL = {
    **{basis: {"features": ["x"], "basis": basis} for basis in _BASES},
    **{
        f"{intercept} intercept, {standardize=}": _RICH
        | {"intercept": intercept, "standardize": standardize}
        for intercept in ("free", "penalized", "none")
        for standardize in (True, False)
    },
    "joint": {"features": ["x", "u"], "joint_features": ["x", "u"], "joint_basis": "gaussian:5"},
    "kept": _RICH | {"keep": ["u", "g"]},
    "years": {"features": ["year", "u", "g"], "basis": {"year": "poly:5"}, "interactions": "all"},
    "dependent": {"features": ["x", "u", "copy", "flat", "g"], "basis": {"x": "poly:2"}},
    "hostile": {"data": "hostile", "features": HOSTILE, "basis": {"if": "spline:2"}},
    "wide": {"data": "wide"},
}
_BOUNDED = {
    "all": {"features": ["x", "u", "year", "g"], "nonnegative": "all", "weights": "v"},
    "kept": {
        "features": ["x", "u", "year", "g"],
        "nonnegative": ["x", "u"],
        "keep": ["x", "u", "year"],
    },
    "wide": {"data": "wide", "nonnegative": "all", "standardize": False},
}
_AUTO = {
    "curves and levels": {"features": ["x", "u", "g", "two", "flat"], "weights": "v"},
    "every kind of pair": {
        "features": ["x", "u", "g", "two"],
        "interactions": [("x", "u"), ("g", "u"), ("g", "two")],
    },
    "gaps and dates": {
        "features": ["x", "gappy", "day", "time"],
        "target": "y",
        "transform": "log",
    },
    "held and kept": {
        "features": ["x", "skewed", "year"],
        "logged": ["skewed"],
        "straight": ["x"],
        "keep": ["year"],
    },
    "groups": {"features": ["x", "u"], "groups": "g"},
    "hostile": {"data": "hostile", "features": HOSTILE, "interactions": [("if", HOSTILE[-1])]},
    "wide": {"data": "wide"},
}
_FAMILIES = {
    "yes or no": _RICH | {"target": "answer", "interactions": [("u", "g")]},
    "trials": {"features": ["x", "u", "g"], "target": "wins", "trials": "tries", "keep": ["u"]},
    "counts": {"features": ["x", "u", "flat"], "target": "visits", "family": "poisson"},
    "rates": {"features": ["x", "g"], "target": "visits", "exposure": "tries", "basis": "poly:2"},
    "robust": {"features": ["x", "u", "g"], "family": "robust", "weights": "v"},
}
CASES = {
    **{f"{m}, {name}": own | {"model": m} for m in MODELS for name, own in _FAMILIES.items()},
    **{
        f"auto, {name}": own | {"model": "auto", "lam": "evidence"}
        for name, own in _FAMILIES.items()
    },
    "separated": {"features": ["x", "u"], "target": "apart"},
    **{
        f"{model}, {name}": options | {"model": model}
        for model in MODELS
        for name, options in _EACH_MODEL.items()
    },
    **{
        f"grouped, {name}": options | {"model": "lasso", "grouped": True}
        for name, options in _EACH_MODEL.items()
        if name not in ("years", "poly:4")
    },
    **{
        f"non-negative {model}, {name}": options | {"model": model}
        for model in MODELS
        for name, options in _BOUNDED.items()
    },
    **{
        f"{' and '.join(words)}, non-negative": _BOUNDED["kept"]
        | dict.fromkeys(words, True)
        | {"model": "lasso"}
        for words in (["grouped"], ["grouped", "relaxed"], ["adaptive", "relaxed"])
    },
    **{
        f"auto, {name}": options | {"model": "auto", "lam": "evidence"}
        for name, options in _AUTO.items()
    },
    "auto at 0": {"features": ["x", "u"], "model": "auto", "lam": 0},
    "random intercepts": _RICH | {"groups": "year"},
    "random intercepts of a log": {"features": ["x", "u"], "groups": "g", "transform": "log"},
    "grouped and relaxed": _RICH | {"model": "lasso", "grouped": True, "relaxed": True},
    "non-negative at 0": _BOUNDED["kept"] | {"model": "ridge", "lam": 0},
    "relaxed": _RICH | {"model": "lasso", "relaxed": True},
    "adaptive": _RICH | {"model": "lasso", "adaptive": True},
    "relaxed, adaptive, kept": {"features": ["x", "u", "year"], "model": "lasso", "keep": ["x"]}
    | {"relaxed": True, "adaptive": True},
    "adaptive, wide": {"data": "wide", "model": "lasso", "adaptive": True},
    "lambda by validation": _RICH | {"model": "lasso", "lam": "1se"},
    "lambda 0": _RICH | {"model": "ridge", "lam": 0},
    "no terms in use": _RICH | {"model": "lasso", "lam": 1e3, "relaxed": True},
    "constant target": {"features": ["x", "u"], "target": "level", "model": "lasso"},
    "logged": {
        "features": ["skewed", "v", "g"],
        "logged": ["skewed", "v"],
        "basis": {"v": "poly:2"},
    }
    | {"interactions": [("skewed", "g")], "row_filter": "v > 0"},
    "logged spline": {
        "features": ["skewed"],
        "logged": ["skewed"],
        "basis": "spline:3",
        "model": "ridge",
    },
    "sd of a log": {"features": ["x", "u"], "sd": "skewed", "transform": "log"},
    "counted": {"features": ["x", "u"], "computed": {"n": "year - 1989"}, "counts": "n"},
    "log": _RICH | {"transform": "log", "se": "hc3"},
    "sqrt": _RICH | {"transform": "sqrt", "model": "ridge"},
    "clustered": _RICH | {"cluster_column": "year"},
    "degree 10 in years": {"features": ["year"], "basis": "poly:10"},
    "raw years": {"features": ["year"], "basis": "poly:6", "standardize": False},
    "degree 14, skewed": {"features": ["skewed"], "basis": "poly:14", "test_column": None},
    "one piece": {"features": ["x"], "basis": "spline:1", "model": "ridge"},
    "two of a kind": {"features": ["x"], "basis": "fourier:1:3+fourier:2:7", "model": "ridge"},
    "far steps": {"features": ["far"], "basis": "sigmoid:3+gaussian:3", "model": "ridge"},
    "many periods": {"features": ["stamp"], "basis": "fourier:1:3600"},
    "codes": {"features": ["code", "g"], "categorical": ["code"], "references": {"g": "b"}},
    "filled": {"features": ["gappy", "day"], "basis": "poly:2", "fill_missing": True},
    "dates": {"features": ["day", "time"], "basis": {"day": "fourier:2"}, "date_unit": "year"},
    **{
        f"computed {name}": {"computed": {"c": text}, "features": ["u", "c"]}
        for name, text in _EXPRESSIONS.items()
    },
    "computed, with a basis": {"computed": {"z": "x / MAX(x)", "c": "z^2 + u"}, "features": ["c"]}
    | {"basis": "spline:3", "model": "ridge"},
    "computed codes": {
        "computed": {"c": "FLOOR(u > 0) * 2.5"},
        "features": ["c"],
        "categorical": ["c"],
    },
    "built-in curve": {"curve": "gaussian-peak", "features": ["x"], "weights": "v"},
    "typed curve by groups": {"curve": "a*sin(k*x - 0.1) + c - b*u", "by": "g", "shared": "k"}
    | {"fixed": {"c[b]": 10}, "bounds": {"k": (0.5, 2)}},
    "robust curve of a log": {"curve": "c + a*exp(-(u - m)^2/9)", "transform": "log"}
    | {"family": "robust", "fixed": {"m": -1}},
    "built-in curve of a log": {"curve": "gaussian-peak", "features": ["x"], "transform": "log"},
    "a curve for each group": {"features": ["x", "g"], "basis": "spline:3"}
    | {"interactions": "all", "basis_interactions": True},
    "seasons for each group": {"features": ["x", "g"], "basis": "poly:2+fourier:1:3"}
    | {"interactions": "all", "basis_interactions": True, "model": "ridge", "lam": 0.01},
    "own functions": {"features": ["x", "g"], "basis": "poly:1+functions:sin(2*x + 1); x >= 2"}
    | {"interactions": "all", "basis_interactions": True},
    "three ways": {"features": ["x", "u", "g"], "basis": {"x": "poly:2"}}
    | {"interactions": [("g", "x", "u")], "basis_interactions": True},
    "left out": {"features": ["gappy", "w"], "computed": {"w": "x * u"}, "row_filter": "x > 2"}
    | {"excluded": (1, 2, 3), "weights": "v"},
}


@cache
def fit_of(case):
    options = {"data": "mixed", "lam": 0.03, "l1_ratio": 0.3, "folds": 2} | CASES[case]
    data, excluded = options.pop("data"), options.pop("excluded", ())
    if data == "mixed":
        options = {"test_column": "part", "target": "y"} | options
    # Built directly, since the reader would tidy the hostile names and levels.
    rows = Table(pl.DataFrame(_DATA[data]()), "<i>made up</i>\n.csv")
    return Pipeline().fit(rows, spec_from(options).changed(excluded=excluded))


def rows_in_use(fit):
    return np.concatenate([fit.dataset.training.positions, fit.dataset.test.positions])


def assert_predicts(fit, found, positions, tolerance):
    """To within this share of the target's standard deviation, or of a far-out prediction."""
    ours = predict_table(fit, fit.table)["prediction"].to_numpy()[positions]
    spread = np.nanstd(fit.dataset.observed, ddof=1)
    if fit.spec.data.exposure:  # the exports give the rate
        ours = ours / fit.dataset.columns.number(fit.spec.data.exposure)[positions]
    assert not np.isnan(
        ours[np.isin(np.arange(fit.table.frame.height)[positions], fit.dataset.training.positions)]
    ).any()
    np.testing.assert_allclose(found, ours, tolerance, tolerance * spread)
