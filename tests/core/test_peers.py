"""Each solver beside scikit-learn and R, under the mappings in docs/methods.md."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn import linear_model

import lsq_gui
from lsq_gui.core.kernels import compilation
from tests.support import (
    MODELS,
    coefficients_of,
    correlated,
    fitted,
    needs_r,
    predictions,
    run_r,
    standardised,
    table,
)


def peer(model, lam, rows, s=1.0, rho=0.3, **settings):
    if model == "ols":
        return linear_model.LinearRegression(**settings)
    if model == "ridge":
        return linear_model.Ridge(rows * lam, **settings)
    l1, l2 = (lam / 2, 0) if model == "lasso" else (lam * rho / 2, lam * (1 - rho) / s)
    return linear_model.ElasticNet(
        l1 + l2, l1_ratio=l1 / (l1 + l2), tol=1e-14, max_iter=10**6, **settings
    )


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("shape", [(80, 8), (30, 50), (25, 700)])
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("weighted", [False, True])
def test_weights_equal_scikit_learns(model, shape, standardize, weighted):
    x, y = correlated(*shape)
    v = np.random.default_rng(1).uniform(0.2, 3, len(y)) if weighted else np.ones(len(y))
    options = {"model": model, "lam": 0.2, "l1_ratio": 0.3, "standardize": standardize}
    found = fitted(table(x, y, v=v * 50), weights="v", **options)
    spread = standardised(x, v)[1] if standardize else 1.0
    s = standardised(y, v)[1] if standardize else 1.0
    reference = peer(model, 0.2, len(y), s).fit(x / spread, y, v / v.mean())
    assert coefficients_of(found) * spread == pytest.approx(reference.coef_, abs=1e-8)
    assert found["intercept"] == pytest.approx(reference.intercept_, abs=1e-8)
    assert found["r2"] == pytest.approx(reference.score(x / spread, y, v), abs=1e-9)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("intercept", ["penalized", "none"])
@pytest.mark.parametrize("standardize", [True, False])
def test_intercepts_that_are_not_free(model, intercept, standardize):
    x, y = correlated(60, 5)
    options = {"model": model, "lam": 0.2, "l1_ratio": 0.3, "standardize": standardize}
    found = fitted(table(x, y), intercept=intercept, **options)
    design = np.column_stack([np.ones(60) * (intercept == "penalized"), x])
    scale = np.r_[1, np.sqrt((x**2).mean(0))] if standardize else 1.0
    s = np.sqrt((y**2).mean()) if standardize else 1.0
    reference = peer(model, 0.2, 60, s, fit_intercept=False).fit(design / scale, y)
    assert [found["intercept"], *coefficients_of(found)] == pytest.approx(
        reference.coef_ / scale, abs=1e-8
    )


@pytest.mark.parametrize("shape", [(100, 30), (20, 40), (30, 800), (900, 300), (260, 330)])
def test_knots_equal_lars(shape):
    x, y = correlated(*shape)
    alphas = linear_model.lars_path(standardised(x)[0], y - y.mean(), method="lasso")[0]
    expected = 2 * alphas[alphas > 1e-4 * alphas[0]]
    knots = fitted(table(x, y), model="lasso")["knots"]
    assert knots[: len(expected)] == pytest.approx(expected, rel=1e-7)


def test_cross_validation_equals_lasso_cv():
    x, y = correlated(120, 12)
    folds = np.arange(120) % 6
    cv = fitted(table(x, y, f=folds), model="lasso", fold_column="f", standardize=False)["cv"]
    splits = [(np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in range(6)]
    alphas = np.array(cv["lambdas"]) / 2
    reference = linear_model.LassoCV(alphas=alphas, cv=splits, tol=1e-13, max_iter=10**5).fit(x, y)
    errors = reference.mse_path_
    assert cv["error"] == pytest.approx(errors.mean(1), rel=1e-8)
    assert cv["se"] == pytest.approx(errors.std(1, ddof=1) / np.sqrt(6), rel=1e-7)
    assert cv["lambda_min"] == pytest.approx(2 * reference.alpha_)
    best = errors.mean(1).argmin()
    within = errors.mean(1) <= errors.mean(1)[best] + cv["se"][best]
    assert cv["lambda_1se"] == pytest.approx(2 * alphas[within].max())


@needs_r
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("model", ["ridge", "lasso", "elastic-net"])
def test_the_manuals_table_gives_our_weights_in_glmnet_and_scikit_learn(
    tmp_path, model, standardize
):
    """R works the arguments out from the very text of the table."""
    x, y = correlated(80, 6)
    pl.DataFrame(table(x, y)).write_csv(tmp_path / "d.csv")
    manual = (Path(__file__).parents[2] / "docs/methods.md").read_text(encoding="utf-8")
    row = re.search(rf"^\| {model.replace('-', ' ').capitalize()} \|.*", manual, re.M)[0]
    signs = str.maketrans({"λ": "L", "ρ": "R", "−": "-", "·": "*", "`": None})

    def as_code(cell):
        spaced = re.sub(r"(?<=[λρ)]|\bn)(?=[λρ(]|s\b|t\b)", "*", cell)
        return spaced.translate(signs).replace(",", ";")

    for_sklearn, for_glmnet = map(as_code, row.split("|")[3:5])
    alpha, ratio, *expected = run_r(
        f"""d <- read.csv('d.csv')
        n <- 80; L <- 0.2; R <- 0.3; t <- {y.std()}; s <- {y.std() if standardize else 1}
        l1_ratio <- 1; {for_sklearn}; out(c(alpha, l1_ratio))
        {for_glmnet}
        m <- glmnet::glmnet(as.matrix(d[1:6]), d$y, alpha=alpha, lambda=lambda, thresh=1e-22,
                            standardize={str(standardize).upper()})
        out(as.numeric(coef(m)))""",
        tmp_path,
    )
    found = fitted(table(x, y), model=model, lam=0.2, l1_ratio=0.3, standardize=standardize)
    assert [found["intercept"], *coefficients_of(found)] == pytest.approx(expected, abs=1e-8)
    z, spread = standardised(x) if standardize else (x, 1)
    peer = linear_model.ElasticNet(alpha, l1_ratio=ratio, tol=1e-14)
    if model == "ridge":
        peer = linear_model.Ridge(alpha)
    assert coefficients_of(found) == pytest.approx(peer.fit(z, y).coef_ / spread, abs=1e-8)


@needs_r
@pytest.mark.parametrize("size", [1, 2, 5, 9])
def test_splines_are_those_of_r(tmp_path, size):
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=70)
    data = {"x": x, "y": np.sin(x) + rng.normal(size=70)}
    pl.DataFrame(data).write_csv(tmp_path / "d.csv")
    expected = run_r(
        f"""m <- lm(y ~ splines::ns(x, df={size}), read.csv('d.csv'))
        out(coef(m)); out(predict(m, data.frame(x=c(-3, 1, 40))))""",
        tmp_path,
    )
    found = fitted(data, basis=f"spline:{size}")
    beyond = predictions(data, {"x": [-3, 1, 40]}, basis=f"spline:{size}")
    assert [found["intercept"], *coefficients_of(found), *beyond] == pytest.approx(
        expected, rel=1e-9
    )


def test_kept_terms_are_not_penalised():
    x, y = correlated(70, 6)
    found = fitted(table(x, y), model="lasso", lam=0.5, keep=["x2", "x6"])
    z, spread = standardised(x)
    kept, others = [1, 5], [0, 2, 3, 4]

    def beyond_kept(values):
        return values - z[:, kept] @ np.linalg.lstsq(z[:, kept], values)[0]

    reference = peer("lasso", 0.5, 70).fit(beyond_kept(z[:, others]), beyond_kept(y))
    w = coefficients_of(found) * spread
    assert w[others] == pytest.approx(reference.coef_, abs=1e-9)
    assert z[:, kept].T @ (y - found["intercept"] - x @ coefficients_of(found)) == pytest.approx(
        [0, 0], abs=1e-9
    )


def test_relaxed_lasso_refits_the_chosen_terms():
    x, y = correlated(70, 9)
    chosen = coefficients_of(fitted(table(x, y), model="lasso", lam=0.5)) != 0
    relaxed = coefficients_of(fitted(table(x, y), model="lasso", lam=0.5, relaxed=True))
    assert 0 < chosen.sum() < 9
    assert relaxed[chosen] == pytest.approx(peer("ols", 0, 70).fit(x[:, chosen], y).coef_)
    assert not relaxed[~chosen].any()


def test_adaptive_lasso_weighs_the_penalty_by_a_first_fit():
    x, y = correlated(70, 9)
    z, spread = standardised(x)
    first = np.abs(peer("ols", 0, 70).fit(z, y).coef_) / y.std()
    expected = peer("lasso", 0.05, 70).fit(z * first, y).coef_ * first / spread
    found = fitted(table(x, y), model="lasso", lam=0.05, adaptive=True)
    assert coefficients_of(found) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("model", ["lasso", "elastic-net"])
def test_kernels_give_the_same_uncompiled(monkeypatch, model):
    data = table(*correlated(60, 8))
    compiled = fitted(data, model=model)
    monkeypatch.setattr(
        compilation, "_compiled", {kernel: kernel for kernel in compilation.SIGNATURES}
    )
    plain = lsq_gui.fit(data, model=model).to_dict()
    assert coefficients_of(plain) == pytest.approx(coefficients_of(compiled), rel=1e-10)
    assert plain["cv"]["error"] == pytest.approx(compiled["cv"]["error"], rel=1e-10)
