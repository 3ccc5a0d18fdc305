"""The short cuts that summaries take give what the rows themselves give."""

import numpy as np
import polars as pl
import pytest

import lsq_gui
from lsq_gui.core.kernels import compilation, products
from lsq_gui.core.validation.folds import permutation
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


def test_long_tables_give_the_same_with_and_without_the_kernels(monkeypatch):
    compilation.load()
    data = table(*correlated(9000, 6), v=np.linspace(1, 2, 9000))
    compiled = fitted(data, model="ridge", weights="v")
    monkeypatch.setattr(compilation, "_compiled", {})
    plain = fitted(data, model="ridge", weights="v")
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
