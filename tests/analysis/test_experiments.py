"""Analysis of variance, group means, richer interactions and best settings, against R."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import lsq_gui
from lsq_gui.core.uncertainty import studentised_range
from tests.support import needs_r, run_r


def unbalanced(count=90):
    rng = np.random.default_rng(3)
    a, b = rng.choice([*"pqr"], count, p=[0.5, 0.3, 0.2]), rng.choice([*"uv"], count, p=[0.7, 0.3])
    x, who = rng.uniform(1, 9, count), rng.integers(0, 15, count)
    eta = (a == "q") * (1 + (b == "v")) / 2 + x / 8 + rng.normal(size=15)[who] / 3
    return pl.DataFrame(
        {"a": a, "b": b, "x": x, "who": [f"s{k}" for k in who], "z": rng.integers(0, 2, count)}
        | {
            "y": 3 + eta + rng.normal(size=count) / 2,
            "n": rng.poisson(np.exp(eta) * rng.gamma(4, 1, count)),
        }
        | {"yes": (rng.random(count) < 1 / (1 + np.exp(1 - eta))) * 1}
    )


def as_pandas(data):
    return pd.DataFrame(data.to_dict(as_series=False))


CROSSED = {"target": "y", "features": ["a", "b", "x"], "interactions": [("a", "b")]}
MODELS = {
    "plain": (CROSSED, "lm(y ~ a*b + x, d)", ""),
    "curves": (
        {"target": "y", "features": ["a", "b", "x", "z"], "basis": {"x": "spline:3"}}
        | {"interactions": [("a", "x")], "basis_interactions": True},
        "lm(y ~ a*splines::ns(x, df = 3) + b + z, d)",
        "",
    ),
    "three ways": (CROSSED | {"interactions": [("x", "b", "a")]}, "lm(y ~ a*b*x, d)", ""),
    "logs": (CROSSED | {"transform": "log", "logged": "x"}, "lm(log(y) ~ a*b + log(x), d)", ""),
    "groups": (
        CROSSED | {"groups": "who"},
        "lmerTest::lmer(y ~ a*b + x + (1 | who), d)",
        ", lmer.df = 'satterthwaite'",
    ),
    "yes or no": (
        CROSSED | {"target": "yes"},
        "glm(yes ~ a*b + x, binomial, d, epsilon = 1e-13)",
        "",
    ),
    "counts": (
        CROSSED | {"target": "n", "family": "poisson"},
        "glm(n ~ a*b + x, quasipoisson, d, epsilon = 1e-13)",
        ", df = 83",
    ),
}


@pytest.fixture(scope="module")
def by_emmeans(tmp_path_factory):
    unbalanced().write_csv(path := tmp_path_factory.mktemp("means") / "d.csv")
    lines = [f"library(emmeans); d <- read.csv('{path}', stringsAsFactors = TRUE)"]
    for k, (_, model, more) in enumerate(MODELS.values()):
        for name, factors in (("all", "~ a"), ("by", "~ a | b")):
            lines += [
                f"e <- emmeans({model}, {factors}{more})",
                f"write.csv(summary(e, type = 'response'), '{path}.{k}{name}.means')",
                f"write.csv(summary(pairs(e), infer = TRUE), '{path}.{k}{name}.pairs')",
            ]
    run_r("\n".join(lines), path.parent)
    return path


@needs_r
@pytest.mark.parametrize("by", [None, "b"])
@pytest.mark.parametrize("name", MODELS)
def test_means_and_differences_are_those_of_emmeans(by_emmeans, name, by):
    result, stem = (
        lsq_gui.fit(unbalanced(), **MODELS[name][0]),
        f"{by_emmeans}.{[*MODELS].index(name)}{'by' if by else 'all'}",
    )
    means = pl.read_csv(f"{stem}.means").drop("df")[:, -4:].to_numpy()
    assert result.means("a", by)["mean", "se", "low", "high"].to_numpy() == pytest.approx(
        means, rel=2e-5
    )
    pairs = pl.read_csv(f"{stem}.pairs").drop("df")[:, -6:].to_numpy()[:, [0, 1, 2, 3, 5]]
    found = result.differences("a", by)["difference", "se", "low", "high", "p"].to_numpy()
    # R finds Tukey's quantile to four decimals.
    assert found == pytest.approx(pairs, rel=2e-4, abs=2e-5)


@pytest.mark.parametrize(("means", "df"), [(2, 3), (3, 1), (5, 12.5), (40, 200), (4, np.inf)])
def test_the_studentised_range_is_scipys(means, df):
    q, own = np.array([0.5, 2, 4, 7.0]), np.full(4, df * 1.0)
    assert studentised_range.chance_above(q, means, own) == pytest.approx(
        stats.studentized_range.sf(q, means, df), rel=1e-6
    )
    assert stats.studentized_range.cdf(
        studentised_range.quantile(0.95, means, own)[0], means, df
    ) == pytest.approx(0.95, abs=1e-8)


def test_differences_follow_robust_errors():
    data = unbalanced()
    found = lsq_gui.fit(data, target="y", features=["b", "x"], se="hc3")
    own, terms = found.differences("b").row(0, named=True), found.to_dict()
    assert own["se"] == pytest.approx(
        smf.ols("y ~ b + x", as_pandas(data)).fit(cov_type="HC3").bse.iloc[1]
    )
    assert own["p"] == pytest.approx(terms["p"]["b[v]"], rel=1e-6)


def test_a_cell_without_rows_has_no_mean():
    result = lsq_gui.fit(
        unbalanced().filter((pl.col("a") != "r") | (pl.col("b") != "v")), **CROSSED
    )
    assert result.means("a")["mean"].is_null().to_list() == [False, False, True]
    assert result.differences("a", "b")["p"].is_null().to_list() == [False] * 4 + [True] * 2
    with pytest.raises(lsq_gui.InputError, match=r"unlike x\. The model's factors are a and b"):
        result.means("x")


def test_tooth_growth_and_npk(reference_data):
    options = {"target": "len", "categorical": "dose", "interactions": "all"}
    result = lsq_gui.fit(reference_data / "classic/ToothGrowth.csv", **options)
    table = result.anova()
    assert table["feature"].to_list() == [
        "(model)",
        "supp",
        "dose",
        "supp:dose",
        "(residual)",
        "(total)",
    ]
    assert table["F"][1:4].to_list() == pytest.approx([15.572, 92.000, 4.107], abs=5e-4)
    assert table["sum of squares"][1:].to_list() == pytest.approx(
        [205.35, 2426.43, 108.32, 712.11, 3452.21], abs=0.005
    )
    assert table["df"].to_list() == [5, 1, 2, 2, 54, 59]
    first = result.differences("dose")["first", "second", "difference", "low", "high"].row(0)
    assert first == pytest.approx(("0.5", "1", -9.13, -11.90, -6.36), abs=0.005)
    tests = lsq_gui.fit(reference_data / "classic/npk.csv", categorical="block").to_dict()[
        "f_tests"
    ]
    assert [tests["block"]["p"], tests["K"]["p"]] == pytest.approx([0.0127, 0.0277], abs=5e-5)


def test_the_response_surface(reference_data):
    path = reference_data / "classic/response_surface.csv"
    rows = {row[0]: row for row in lsq_gui.fit(path).anova().iter_rows()}
    assert rows["(lack of fit)"][1] + rows["(pure error)"][1] == pytest.approx(
        rows["(residual)"][1]
    )
    assert (rows["(pure error)"][1:3], rows["(lack of fit)"][4]) == (
        pytest.approx((0.212, 4)),
        pytest.approx(58.14, abs=0.005),
    )
    result = lsq_gui.fit(path, basis="poly:2", interactions="all")
    assert result.optimum()["time", "temp"].row(0) == pytest.approx((86.946, 176.529), abs=5e-4)
    assert result.optimum("min")["time", "temp"].row(0) == (77.93, 167.93)
    held = result.optimum(79, held={"temp": 172})
    assert held["temp", "prediction"].row(0) == pytest.approx((172, 79), abs=1e-5)


def test_the_best_settings_choose_levels_and_the_highest_hill():
    rng = np.random.default_rng(0)
    x, g = rng.uniform(0, 10, 600), rng.choice([*"abc"], 600)
    y = (
        np.exp(-((x - 5) ** 2))
        + 2 * np.exp(-((x - 9) ** 2)) * (g == "c")
        + rng.normal(size=600) / 50
    )
    result = lsq_gui.fit(
        {"x": x, "g": g, "y": y}, basis="spline:20", interactions="all", basis_interactions=True
    )
    assert result.optimum()["x", "g"].row(0) == pytest.approx((9, "c"), abs=0.05)
    assert result.optimum(held={"g": "a"})["x"][0] == pytest.approx(5, abs=0.05)
    with pytest.raises(lsq_gui.InputError, match="cannot be held"):
        result.optimum(held={"g": "z"})


def test_a_category_within_another_is_tested_as_drop1_does():
    data = unbalanced().with_columns(site=pl.col("who").str.len_chars().cast(pl.String) + "k")
    tests = lsq_gui.fit(data, target="y", features=["site", "who", "x"]).to_dict()["f_tests"]
    full, less = (smf.ols(f"y ~ x + {name}", as_pandas(data)).fit() for name in ("who", "site"))
    f, p, terms = full.compare_f_test(less)
    assert (tests["who"]["f"], tests["who"]["p"], tests["who"]["df"][0]) == pytest.approx(
        (f, p, terms)
    )
    assert tests["site"]["p"] is None


def test_terms_of_a_three_way_interaction_are_those_of_a_formula():
    options = {
        "basis": {"x": "poly:2"},
        "interactions": [("a", "b", "x")],
        "basis_interactions": True,
    }
    found = lsq_gui.fit(data := unbalanced(200), **CROSSED | options).to_dict()["coefficients"]
    expected = smf.ols("y ~ a*b*(x + I(x**2))", as_pandas(data)).fit().params[1:]
    names = [name.replace("T.", "").replace("I(x ** 2)", "x^2") for name in expected.index]
    assert found == pytest.approx(dict(zip(names, expected, strict=True)), rel=1e-8)


def test_a_factor_is_tested_where_its_means_are_taken():
    options = {"basis": "poly:2", "interactions": "all", "basis_interactions": True}
    result = lsq_gui.fit(unbalanced(), target="y", features=["b", "x"], **options)
    assert result.to_dict()["f_tests"]["b"]["p"] == pytest.approx(result.differences("b")["p"][0])
