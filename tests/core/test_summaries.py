"""The short cuts that summaries take give what the rows themselves give."""

import numpy as np
import polars as pl
import pytest

import lsq_gui
from lsq_gui.core.kernels import compilation, products
from lsq_gui.core.validation.folds import FoldSummaries, permutation
from tests.support import coefficients_of, correlated, fitted, refitted_error, table


@pytest.mark.parametrize("rows", [1, 2, 4, 7, 13])
@pytest.mark.parametrize("cells", [1, 5, 1024, 2500])
def test_compiled_cross_products_equal_numpys(rows, cells):
    compilation.load()
    block = np.random.default_rng(0).normal(size=(rows, cells + 9))
    found = np.ones((rows, rows))
    compilation.if_ready(products.cross_products)(block, 3, 3 + cells, found)
    part = block[:, 3 : 3 + cells]
    assert found == pytest.approx(1 + part @ part.T, abs=1e-11)
    assert (found == found.T).all()


@pytest.mark.parametrize("weights", [None, "v"])
def test_long_tables_give_the_same_with_and_without_the_kernels(monkeypatch, weights):
    compilation.load()
    data = table(*correlated(9000, 6), v=np.linspace(1, 2, 9000))
    compiled = fitted(data, model="ridge", weights=weights)
    monkeypatch.setattr(compilation, "_compiled", {})
    plain = fitted(data, model="ridge", weights=weights)
    assert compiled["cv"]["error"] == pytest.approx(plain["cv"]["error"], rel=1e-12)


@pytest.mark.parametrize("model", ["lasso", "elastic-net", "ridge"])
@pytest.mark.parametrize("fold_count", [3, 24])
@pytest.mark.parametrize("trouble", ["none", "huge cell", "far from zero", "tiny unit"])
def test_folds_of_a_wide_table_equal_refitting(model, fold_count, trouble):
    x, y = correlated(24, 620)
    if trouble == "huge cell":
        x[5, 1] = 1e13
    x = {"far from zero": x + 1e5, "tiny unit": x * 1e-50}.get(trouble, x)
    folds = np.arange(24) % fold_count
    data = table(x, y, v=np.linspace(0.5, 3, 24))
    options = {"model": model, "weights": "v"}
    curve = fitted({**data, "fold": folds}, fold_column="fold", **options)["cv"]
    expected = refitted_error(data, folds, curve["lambdas"][60], **options)
    assert curve["error"][60] == pytest.approx(expected, rel=1e-6)


def test_many_short_columns_keep_their_gaps_and_dates():
    x, y = correlated(60, 30)
    whole = pl.Series(np.arange(60) % 7).scatter(3, None)
    days = pl.Series(np.arange(60) ** 2, dtype=pl.Int32).cast(pl.Date)
    x[8, 2], x[9, 4] = np.inf, np.nan
    found = lsq_gui.fit(pl.DataFrame(table(x, y, **{"^x.*$": whole, "day": days}))).to_dict()
    complete = np.delete(np.c_[x, np.arange(60) % 7, np.arange(60) ** 2, np.ones(60)], [3, 8, 9], 0)
    expected = np.linalg.lstsq(complete, np.delete(y, [3, 8, 9]))[0][:-1]
    assert found["rows_used"] == 57
    assert coefficients_of(found) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("rare", [False, True])
def test_the_rank_of_penalised_interactions_is_that_of_least_squares(rare):
    rng = np.random.default_rng(0)
    a, b = rng.choice(list("pqr"), 200), rng.choice(list("stuv"), 200)
    b[a == "p"] = "s" if rare else b[a == "p"]
    data = {"a": a, "b": b, "x": rng.normal(size=200), "y": rng.normal(size=200)}
    ridge = fitted(data, model="ridge", interactions="all", lam=0)
    assert ridge["rank"] == 18 - 3 * rare
    assert ridge["mse"] == pytest.approx(fitted(data, interactions="all")["mse"], rel=1e-12)


def test_the_compiled_shuffle_is_numpys():
    compilation.load()
    expected = np.random.RandomState(7).permutation(1_000_001)
    np.testing.assert_array_equal(permutation(1_000_001, 7), expected)


@pytest.mark.parametrize("shape", [(90, 6), (3000, 70)])
@pytest.mark.parametrize("trouble", ["none", "huge cell", "constant in one fold", "exact"])
@pytest.mark.parametrize(
    "options", [{}, {"weights": "v"}, {"intercept": "none"}, {"standardize": False}], ids=str
)
def test_a_stack_of_folds_equals_the_folds_one_by_one(monkeypatch, shape, trouble, options):
    x, y = correlated(*shape)
    folds = np.arange(len(y)) % 7
    if trouble == "huge cell":
        x[5, 1] = 1e9
    if trouble == "constant in one fold":
        x[folds != 2, 0] = 3.0
    y = x[:, :3].sum(axis=1) if trouble == "exact" else y
    data = table(
        x, y, v=np.linspace(0.5, 3, len(y)), fold=folds, kind=np.array([*"abc"] * 1000)[: len(y)]
    )
    features = [name for name in data if name not in ("y", "v", "fold")]
    options = {
        "model": "lasso",
        "target": "y",
        "features": features,
        "fold_column": "fold",
        **options,
    }
    stacked = lsq_gui.fit(data, **options).to_dict()["cv"]
    monkeypatch.setattr(FoldSummaries, "stackable", [])
    single = lsq_gui.fit(data, **options).to_dict()["cv"]
    assert stacked["error"] == pytest.approx(single["error"], rel=1e-7)


@pytest.mark.parametrize("width", [0.02, 0.05, 0.055, 0.06, 0.07, 0.1])
def test_a_lasso_has_the_rank_that_least_squares_finds(width):
    rng = np.random.default_rng(3)
    bumps = np.exp(-0.5 * ((rng.uniform(size=(2000, 1)) - np.linspace(0, 1, 40)) / width) ** 2)
    data = table(bumps, rng.standard_normal(2000))
    assert fitted(data, model="lasso")["rank"] == fitted(data)["rank"]
