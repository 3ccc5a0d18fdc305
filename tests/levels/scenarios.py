"""Data with a known truth, and what each kind of result claims about it."""

from functools import partial

import numpy as np
import polars as pl

import lsq_gui
from lsq_gui.analysis.inference.selection import selection
from lsq_gui.analysis.inference.tests import coefficient_tests
from lsq_gui.core.validation.resampling import NOISE_SHARE
from tests.core.curves.truths import heights
from tests.levels.running import LEVEL, scenario
from tests.support import table

NEW_ROWS = 20


def covers(found, truth, prefix=""):
    bounds = (
        found[f"{prefix}{side}"] if f"{prefix}{side}" in found else [None] * len(truth)
        for side in ("low", "high")
    )
    return [
        None if low is None else low <= value <= high
        for low, high, value in zip(*bounds, truth, strict=True)
    ]


def no_findings(data, terms, tested, **options):
    """The target is noise, so each test claims to reject in one case of twenty."""
    found = lsq_gui.fit(data, target="y", folds=2, **options).to_dict()
    p_values = {f"p of {term}": found["p"][term] for term in terms}
    p_values |= {f"F of {name}": found["f_tests"][name]["p"] for name in tested}
    return {claim: [None if p is None else p >= 1 - LEVEL] for claim, p in p_values.items()}


def intervals(x, mean, noise, others=None, bands=True, **options):
    """The last rows are new ones."""
    data = pl.DataFrame(table(x, mean + noise, **(others or {})))
    options = {"features": list(table(x, x))[:-1]} | options
    found = lsq_gui.fit(data[:-NEW_ROWS], **options).predict(data[-NEW_ROWS:])
    claims = {"new row": covers(found, data["y"][-NEW_ROWS:])}
    return claims | ({"mean": covers(found, mean[-NEW_ROWS:], "mean_")} if bands else {})


def normal(rng, rows, columns=None):
    return rng.normal(size=rows + NEW_ROWS if columns is None else (rows + NEW_ROWS, columns))


def labels(codes):
    return [f"L{code:02}" for code in codes]


# Least squares with classic errors is exact.


@scenario("classic, 6 rows", most=LEVEL)
def _(rng):
    x = normal(rng, 6, 2)
    tests = no_findings(table(x[:6], rng.normal(size=6)), ["x1"], ["(model)"])
    return tests | intervals(x, x @ [1, -2], normal(rng, 6), folds=2)


@scenario("classic, a level of one row", most=LEVEL)
def _(rng):
    data = {"g": labels([0] * 8 + [1] * 3 + [2]), "y": rng.normal(size=12)}
    return no_findings(data, ["g[L02]"], ["g"])


@scenario("classic, log target and spline", most=LEVEL)
def _(rng):
    x = rng.uniform(size=30)
    data = pl.DataFrame({"x": x, "y": np.exp(x + rng.normal(size=30))})
    found = lsq_gui.fit(data[:15], basis="spline:3", transform="log", folds=2).predict(data[15:])
    return {
        "new row": covers(found, data["y"][15:]),
        "median": covers(found, np.exp(x[15:]), "mean_"),
    }


@scenario("weights, known for new rows", most=LEVEL)
def _(rng):
    x, v = normal(rng, 15, 1), np.exp(1.5 * normal(rng, 15))
    return intervals(x, x[:, 0], normal(rng, 15) / v**0.5, {"v": v}, weights="v", folds=2)


@scenario("weights, unknown for new rows", least=0.94, most=0.96)
def _(rng):
    x, v = rng.normal(size=200), np.exp(1.5 * rng.normal(size=200))
    data = pl.DataFrame({"x": x, "v": v, "y": x + rng.normal(size=200) / v**0.5})
    found = lsq_gui.fit(data[:150], weights="v", folds=2).predict(data[150:].drop("v"))
    return {"new row": covers(found, data["y"][150:])}


@scenario("calibration under 1/x² weights", most=LEVEL, offered=0.99, cost=3)
def _(rng):
    x = np.append(np.repeat([1.0, 2, 5, 10, 20], 2), rng.uniform(2, 15, 5))
    y = 1 + 3 * x + x * rng.normal(size=15) / 4
    options = {"computed": {"v": "1/x^2"}, "weights": "v", "folds": 2}
    found = lsq_gui.fit({"x": x[:10], "y": y[:10]}, **options).invert({"y": y[10:]})
    return {"unknown": covers(found, x[10:])}


# Robust errors


def _levels(sizes, spreads, rng):
    codes = np.repeat(np.arange(len(sizes)), sizes)
    y = rng.normal(size=len(codes)) * np.resize(spreads, len(sizes))[codes]
    return no_findings({"g": labels(codes), "y": y}, ["g[L01]"], ["g"], se="hc3")


for _name, _sizes, _spreads, _offered in [
    ("a level of one row", [20, 1, 20], [1], 0),
    ("20 levels of five", [5] * 20, [1], 1),
    ("20 levels of three", [3] * 20, [1], 0),
    ("10 levels of two", [2] * 10, [1], 0),
    ("4 levels of three", [3] * 4, [1], 1),
    ("a small, noisy level", [30, 4, 30], [1, 4, 1], 1),
    ("levels of two beside large ones", [30, 2, 30, 2, 30, 2], [1], 0),
]:
    scenario(f"HC3, {_name}", 0.93, offered=_offered)(partial(_levels, _sizes, _spreads))


@scenario("HC3, a row of leverage one", offered=0)
def _(rng):
    return no_findings({"x": [1.0] * 6 + [9], "y": rng.normal(size=7)}, ["x"], ["x"], se="hc3")


@scenario("HC3, skewed x and growing noise", 0.93, offered=0.9)
def _(rng):
    x = np.exp(normal(rng, 30, 2))
    noise = normal(rng, 30) * x[:, 0] ** 0.5
    tests = no_findings(table(x[:30], noise[:30]), ["x1"], ["(model)"], se="hc3")
    return tests | intervals(x, x @ [1, -2], noise, se="hc3", folds=2)


@scenario("HC3, 5,000 rows and one that stands out", 0.94, offered=0, cost=4)
def _(rng):
    x = rng.normal(size=(5000, 2)) * [0.01, 1]
    x[:3, 0] = 1, 2, 3
    return no_findings(table(x, rng.normal(size=5000)), ["x1", "x2"], ["(model)"], se="hc3")


def _clustered(sizes, features, rng, with_cluster=False):
    site = np.repeat(np.arange(len(sizes)), sizes)
    x = rng.normal(size=(len(site), features)) + rng.normal(size=(len(sizes), features))[site]
    x[:, 0] = x[:, 0] if with_cluster else rng.normal(size=len(sizes))[site]
    y = rng.normal(size=len(site)) + (0 if with_cluster else rng.normal(size=len(sizes))[site])
    names = list(table(x, y))[:-1] + ["site"] * with_cluster
    return no_findings(
        table(x, y, site=labels(site)),
        ["x1", f"x{features}"] + ["site[L01]"] * with_cluster,
        ["(model)"] + ["site"] * with_cluster,
        features=names,
        cluster_column="site",
    )


for _name, _sizes, _features, _offered in [
    ("2 clusters", [10] * 2, 1, 0),
    ("4 clusters", [10] * 4, 2, 0),
    ("10 clusters and 8 features", [10] * 10, 8, 0),
    ("20 clusters and 8 features", [10] * 20, 8, 0),
    ("one cluster holds half", [60] + [5] * 12, 2, 0.9),
    ("60 clusters", [4] * 60, 3, 1),
]:
    scenario(f"CR2, {_name}", 0.93, offered=_offered)(partial(_clustered, _sizes, _features))
scenario("CR2, the cluster is a feature", 0.93, offered=0)(
    partial(_clustered, [8] * 10, 2, with_cluster=True)
)


@scenario("CR2, rows of new clusters", 0.93)
def _(rng):
    site = np.append(np.arange(80) // 10, 8 + np.arange(NEW_ROWS))
    x, noise = rng.normal(size=(28, 1))[site], normal(rng, 80) + 2 * rng.normal(size=28)[site]
    return intervals(x, x[:, 0], noise, {"site": site}, cluster_column="site", folds=2)


# Ridge


def _ridge(rows, effects, lam, rng, correlation=0.0):
    x = normal(rng, rows, len(effects)) + correlation * normal(rng, rows, 1)
    return intervals(x, x @ effects, normal(rng, rows), model="ridge", lam=lam)


for _name, _rows, _effects, _correlation in [
    ("1,000 × 10", 1000, [1.0] * 10, 0),
    ("60 × 20, small effects", 60, [0.1] * 20, 0),
    ("60 × 20, one effect", 60, [1.0] + [0] * 19, 0),
    ("40 × 6, correlated, effects cancel", 40, [0.6, -0.6] * 3, 3),
    ("12 × 1", 12, [0.5], 0),
    ("30 × 100", 30, [0.15] * 100, 0),
]:
    for _rule in ("cv", "1se", "evidence"):
        scenario(f"ridge by {_rule}, {_name}", 0.92, cost=2)(
            partial(_ridge, _rows, np.array(_effects), _rule, correlation=_correlation)
        )


def _smooth(rule, rng):
    x = rng.uniform(size=(40 + NEW_ROWS, 1))
    options = {"model": "ridge", "lam": rule, "basis": "gaussian:14"}
    return intervals(x, np.sin(7 * x[:, 0]), normal(rng, 40) / 3, **options)


for _rule in ("cv", "1se"):
    scenario(f"ridge by {_rule}, a curve", 0.92, cost=2)(partial(_smooth, _rule))


def _prior(width, rng):
    x = normal(rng, 20, width)
    truth = rng.normal(0, 0.5, width) / x[:20].std(0)
    return intervals(x, x @ truth, normal(rng, 20), model="ridge", lam=1 / (20 * 0.25), folds=2)


scenario("ridge under its prior, 20 × 3", most=0.96)(partial(_prior, 3))
scenario("ridge under its prior, 20 × 40", most=0.96)(partial(_prior, 40))


# Lasso and elastic net


def _sparse(rows, width, options, rng):
    x = normal(rng, rows, width)
    noise = rng.standard_t(3, len(x))
    return intervals(x, x[:, :3] @ [1, -2, 0.5], noise, bands=False, **options)


for _name, _rows, _width, _options in [
    ("lasso, 100 × 3", 100, 3, {}),
    ("lasso, 25 × 60", 25, 60, {}),
    ("relaxed lasso, 40 × 30", 40, 30, {"relaxed": True}),
    ("lasso with a held-out set, 100 × 10", 100, 10, {"holdout": 0.25}),
    ("non-negative least squares, 40 × 10", 40, 10, {"model": "ols", "nonnegative": "all"}),
    ("grouped lasso, 60 × 5", 60, 5, {"grouped": True, "basis": "spline:3"}),
    ("elastic net, 40 × 10", 40, 10, {"model": "elastic-net"}),
]:
    scenario(_name, 0.93, cost=2)(partial(_sparse, _rows, _width, {"model": "lasso"} | _options))


def _selected(make, options, rng):
    data = make(rng)
    fit = lsq_gui.fit(data, **({"model": "lasso"} | options)).fit
    *_, (_, shares) = selection(fit.analysis)
    is_noise = np.array([owner != "real" for owner in fit.design.owners])
    claims = {"no noise passes": [shares[:, is_noise].max() < NOISE_SHARE]}
    return claims | (
        {"real passes": [shares[-1, ~is_noise].max() >= 0.8]} if "real" in data else {}
    )


def _noise(rng, rows=100, width=20):
    return table(rng.normal(size=(rows, width)), rng.normal(size=rows))


def _with_signal(rng):
    real, data = rng.normal(size=100), _noise(rng)
    return {"real": real} | data | {"y": data["y"] + real}


for _name, _make, _options in [
    ("100 × 20 of noise", _noise, {}),
    ("30 × 100 of noise", partial(_noise, rows=30, width=100), {}),
    ("noise with splines", partial(_noise, width=4), {"basis": "spline:5"}),
    (
        "noise in 15 levels",
        lambda r: {"g": labels(r.integers(15, size=100))} | _noise(r, width=2),
        {},
    ),
    ("noise, by elastic net", _noise, {"model": "elastic-net"}),
    (
        "noise in groups",
        lambda r: {"g": labels(r.integers(15, size=100))} | _noise(r, width=4),
        {"grouped": True, "basis": "spline:4"},
    ),
    ("one real feature", _with_signal, {}),
]:
    scenario(f"selection, {_name}", cost=8)(partial(_selected, _make, _options))


# Series


def _walk(rng, count, memory=1.0):
    steps = rng.normal(size=count)
    for k in range(1, count):
        steps[k] += memory * steps[k - 1]
    return steps


def _forecast(rows, memory, options, rng):
    options, days = dict(options), np.arange(rows + 12)
    times = days.astype("datetime64[D]") if options.pop("dates", True) else days
    data = pl.DataFrame({"t": times, "y": _walk(rng, rows + 12, memory) + days / 10})
    hits = covers(lsq_gui.fit(data[:rows], **options).predict(data[rows:]), data["y"][rows:])
    return {"next step": hits[:1], "12 steps": hits, "12th step": hits[-1:]}


for _name, _rows, _memory, _options in [
    ("random walk, 150 days", 150, 1, {}),
    ("random walk, 36 days", 36, 1, {}),
    ("random walk, 600 numbered steps", 600, 1, {"dates": False}),
    ("random walk, spline", 100, 1, {"basis": "spline:4"}),
    ("random walk, ridge on bumps", 150, 1, {"basis": "gaussian:25", "model": "ridge"}),
    ("random walk, lasso", 100, 1, {"basis": "poly:2", "model": "lasso"}),
    ("memory of 0.7", 80, 0.7, {}),
]:
    scenario(f"forecast, {_name}", 0.92, offered=0.99, cost=4)(
        partial(_forecast, _rows, _memory, _options)
    )
scenario("forecast, independent noise", most=0.96, cost=2)(partial(_forecast, 60, 0, {}))


@scenario("trend of a random walk", offered=0)
def _(rng):
    return no_findings({"t": np.arange(80).astype("datetime64[D]"), "y": _walk(rng, 80)}, "t", "t")


def _layouts(rng, steps):
    """Random walks in the layouts that files have, each with its options."""
    days, years = np.arange(steps).astype("datetime64[D]"), 1900 + np.arange(steps)
    walks, x = rng.normal(size=(steps, 3)).cumsum(axis=0), rng.normal(size=steps)
    months = {"year": 2000 + np.arange(steps) // 12, "month": np.arange(steps) % 12 + 1}
    counted = {"computed": {"d": "t - '1970-01-01'", "m": "MONTH(t)"}, "features": ["d", "m"]}
    return {
        "a year and a feature": ({"year": years, "x": x, "y": walks[:, 0]}, {}),
        "year and month": (months | {"y": walks[:, 0]}, {}),
        "days computed from a date": ({"t": days, "y": walks[:, 0]}, counted),
        "three series": ({"t": days.repeat(3), "g": [*"abc"] * steps, "y": walks.ravel()}, {}),
        "two dates": ({"t": days, "due": days + rng.integers(1, 9, steps), "y": walks[:, 0]}, {}),
    }


def _laid_out(name, rng):
    data, options = _layouts(rng, 108)[name]
    data = pl.DataFrame(data)
    past, future = data[: len(data) * 8 // 9], data[len(data) * 8 // 9 :]
    result = lsq_gui.fit(past, target="y", folds=2, **options)
    trend = list(result.to_dict()["p"].values())[1]
    found = covers(result.predict(future), future["y"])
    return {"12 steps": found, "p of the trend": [None if trend is None else trend >= 1 - LEVEL]}


for _name in _layouts(np.random.default_rng(0), 12):
    scenario(f"random walk, {_name}", 0.9, offered=0, cost=4)(partial(_laid_out, _name))


@scenario("one walk on another, the date unticked", offered=0)
def _(rng):
    data = {"t": np.arange(80).astype("datetime64[D]"), "x": _walk(rng, 80), "y": _walk(rng, 80)}
    return no_findings(data, "x", "x", features=["x"])


@scenario("lasso, far outside the data", 0.93, cost=2)
def _(rng):
    x = normal(rng, 40, 1)
    x[40:] += 8
    return intervals(x, x[:, 0], normal(rng, 40), bands=False, model="lasso", lam="1se")


# Yes/no targets, counts and outliers.


def _events(family, rows, model, rng, shape=np.inf):
    """The third feature does nothing. A finite `shape` makes counts overdispersed."""
    x = normal(rng, rows, 3)
    eta = x @ [0.8, -0.4, 0]
    mean = {"binomial": 1 / (1 + np.exp(-eta)), "poisson": np.exp(1 + eta / 2), "robust": eta}[
        family
    ]
    y = {
        "binomial": lambda: rng.random(len(x)) < mean,
        "poisson": lambda: rng.poisson(
            mean if shape == np.inf else rng.gamma(mean * shape, 1 / shape)
        ),
        "robust": lambda: mean + rng.normal(size=len(x)) + 9 * (np.arange(len(x)) < rows / shape),
    }[family]()
    data = pl.DataFrame(table(x, 1.0 * y))
    result = lsq_gui.fit(data[:rows], family=family, model=model, folds=5)
    found = result.predict(data[rows:])
    claims = {"mean": covers(found, mean[rows:], "mean_")}
    claims |= {"new row": covers(found, data["y"][rows:])} if family != "binomial" else {}
    if model == "ols":
        claims["p of x3"] = [coefficient_tests(result.fit).p[3] >= 1 - LEVEL]
    return claims


for _family, _rows, _shape in [
    *(("binomial", rows, np.inf) for rows in (40, 400)),
    *(("poisson", rows, shape) for rows, shape in ((25, np.inf), (200, np.inf), (200, 0.3))),
    *(("robust", rows, shape) for rows, shape in ((25, np.inf), (200, np.inf), (100, 8))),
]:
    _name = f"{_family}, {_rows} rows" + (", spoilt" if _shape < np.inf else "")
    _trial = partial(_events, _family, _rows, shape=_shape)
    scenario(_name, 0.93, cost=1 + 3 * (_family == "robust"))(partial(_trial, "ols"))
    if _rows == 200 or _rows == 400:
        scenario(f"{_name}, ridge", 0.92, cost=5)(partial(_trial, "ridge"))


# Curves.


def _curve(curve, truth, x, noise, rng, family="normal"):
    mean = heights(curve, x, truth)
    result = lsq_gui.fit(
        {"x": x, "y": mean + rng.normal(0, noise, len(x))}, curve=curve, family=family
    )
    own, found = coefficient_tests(result.fit), result.predict({"x": x})
    return {
        "parameters": (~((own.low[1:] > truth) | (own.high[1:] < truth))).tolist(),
        "mean": covers(found, mean, "mean_"),
        "new row": covers(found, mean + rng.normal(0, noise, len(x))),
    }


_DOSES = np.append(0, np.geomspace(0.01, 30, 7)).repeat(2)
for _name, _truth, _x, _sd in [
    ("michaelis-menten", [1, 2.0], np.geomspace(0.3, 5, 8), 0.04),
    ("logistic4", [0.1, 2, 1, 1.2], _DOSES, 0.08),
    ("gaussian-peak", [1, 2, 0.4, 0.1], np.linspace(0, 1, 60), 0.3),
]:
    _trial = partial(_curve, _name, _truth, _x, _sd)
    scenario(f"curve, {_name}", 0.93, cost=2)(_trial)
scenario("curve, robust", 0.93, cost=8)(partial(_trial, family="robust"))


# These are known to fall short, and are held to what docs/performance.md says of them.


@scenario("short series, trend of 20 steps", 0.85, offered=0)
def _(rng):
    return no_findings({"t": np.arange(20).astype("datetime64[D]"), "y": _walk(rng, 20)}, "t", "")


def _short(rows, rng):
    data = pl.DataFrame(
        {"t": np.arange(rows + 6).astype("datetime64[D]"), "y": _walk(rng, rows + 6)}
    )
    return {"6 steps": covers(lsq_gui.fit(data[:rows]).predict(data[rows:]), data["y"][rows:])}


for _rows, _least in [(15, 0.83), (10, 0.7)]:
    scenario(f"short series, forecast from {_rows}", _least, offered=0)(partial(_short, _rows))
