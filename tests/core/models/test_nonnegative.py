"""Non-negative fits against scikit-learn and SciPy, and their conditions from the rows."""

import numpy as np
import pytest
from scipy.optimize import lsq_linear, nnls
from sklearn.linear_model import ElasticNet, LinearRegression

import lsq_gui
from tests.support import (
    MODELS,
    codes,
    coefficients_of,
    correlated,
    fitted,
    refitted_error,
    standardised,
    table,
)

SHARES = {"ols": (0, 0), "ridge": (0, 1), "lasso": (1, 0), "elastic-net": (0.5, 0.5)}


def test_least_squares_agrees_with_scikit_learn_and_has_no_p_values():
    x, y = correlated(60, 9)
    found, peer = fitted(table(x, y), nonnegative="all"), LinearRegression(positive=True).fit(x, y)
    assert coefficients_of(found) == pytest.approx(peer.coef_, abs=1e-12)
    assert found["intercept"] == pytest.approx(peer.intercept_)
    assert (coefficients_of(found) == 0).any()
    assert "p" not in found
    assert any("No p-values" in text for text in found["messages"])


@pytest.mark.parametrize("model", MODELS)
def test_at_lambda_zero_every_model_keeps_its_bounds(model):
    x, y = correlated(60, 9)
    found = fitted(table(x, y), model=model, lam=0, nonnegative="all")
    peer = LinearRegression(positive=True).fit(x, y)
    assert coefficients_of(found) == pytest.approx(peer.coef_, abs=1e-12)


def test_only_the_named_features_are_bounded():
    x, y = correlated(60, 6)
    lowest = [-np.inf, 0, 0, -np.inf, 0, -np.inf]
    peer = lsq_linear(x - x.mean(0), y - y.mean(), (lowest, np.inf), "bvls").x
    found = coefficients_of(fitted(table(x, y), nonnegative=["x2", "x3", "x5"]))
    assert found == pytest.approx(peer, abs=1e-12)


@pytest.mark.parametrize(("model", "rho"), [("lasso", 1), ("elastic-net", 0.5)])
def test_the_sparse_models_agree_with_scikit_learn(model, rho):
    x, y = correlated(50, 12, seed=3)
    z, spread = standardised(x)
    l1, l2 = 0.05 * rho / 2, 0.05 * (1 - rho) / y.std()
    peer = ElasticNet(l1 + l2, l1_ratio=l1 / (l1 + l2), positive=True, tol=1e-14, max_iter=10**6)
    found = fitted(table(x, y), model=model, lam=0.05, nonnegative="all")
    assert coefficients_of(found) * spread == pytest.approx(peer.fit(z, y).coef_, abs=1e-9)


def test_ridge_agrees_with_scipy_on_rows_added_for_the_penalty():
    x, y = correlated(50, 12, seed=3)
    z, spread = standardised(x)
    peer = nnls(np.vstack([z, np.sqrt(50 * 0.3) * np.eye(12)]), np.append(y - y.mean(), [0] * 12))
    found = fitted(table(x, y), model="ridge", lam=0.3, nonnegative="all")
    assert coefficients_of(found) * spread == pytest.approx(peer[0], abs=1e-11)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("rows", "terms"), [(80, 10), (25, 40), (30, 600)])
@pytest.mark.parametrize("keep", [[], ["x1", "x2", "x3"]])
def test_the_conditions_hold_on_the_rows(model, rows, terms, keep):
    x, y = correlated(rows, terms, seed=terms)
    v = np.random.default_rng(0).uniform(0.3, 3, rows)
    bounded = np.arange(terms) % 3 != 2
    names = [f"x{j + 1}" for j in range(terms)]
    options = {"features": names, "weights": "v", "keep": keep, "folds": 3}
    result = lsq_gui.fit(
        table(x, y, v=v), model=model, nonnegative=np.array(names)[bounded], **options
    )
    (z, spread), (t, s), lam = standardised(x, v), standardised(y, v), result.fit.lam
    w = coefficients_of(result.to_dict()) * spread
    l1, l2 = np.outer(SHARES[model], lam * ~np.isin(names, keep))
    gradient = 2 * z.T @ (v * (t * s - z @ w)) / v.sum() - 2 * l2 * w / (
        1 if model == "ridge" else s
    )
    outside = np.where(bounded, gradient, np.abs(gradient)) - l1
    assert (
        np.where(w != 0, np.abs(gradient - l1 * np.sign(w)), outside).max()
        < 1e-7 * l1.max() + 1e-11
    )
    assert w[bounded].min() >= 0
    assert "not_converged" not in codes(result)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("folds", [4, 30])
def test_every_fold_keeps_the_bounds(model, folds):
    data, labels = table(*correlated(30, 6)), np.arange(30) % folds
    options = {"model": model, "nonnegative": "all"}
    held_out = {"folds": "loo"} if folds == 30 else {"fold_column": "fold"}
    result = lsq_gui.fit(
        data | {"fold": labels}, features=[*data][:-1], target="y", lam=0.1, **options, **held_out
    )
    assert result.fit.validated.error == pytest.approx(refitted_error(data, labels, 0.1, **options))


def test_a_relaxed_refit_keeps_the_bounds():
    x, y = correlated(50, 12, seed=3)
    options = {"model": "lasso", "lam": 0.02, "nonnegative": "all"}
    used = coefficients_of(fitted(table(x, y), **options)) > 0
    relaxed = coefficients_of(fitted(table(x, y), relaxed=True, **options))
    assert relaxed[used] == pytest.approx(LinearRegression(positive=True).fit(x[:, used], y).coef_)


@pytest.mark.parametrize("model", MODELS)
def test_a_model_whose_every_feature_falls_is_flat_and_still_has_intervals(model):
    x = np.arange(40.0) * 7 % 13
    result = lsq_gui.fit({"x": x, "y": np.cos(np.arange(40)) - x}, model=model, nonnegative="x")
    assert result.to_dict()["coefficients"] == {"x": 0}
    row = result.predict({"x": [3.0]}).row(0, named=True)
    assert row["low"] < row["prediction"] < row["high"]


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"nonnegative": "x1", "basis": "poly:2"}, "x1 cannot be kept"),
        ({"nonnegative": "x1", "interactions": "all"}, "x1 cannot be kept"),
        ({"nonnegative": "g"}, "g cannot be kept"),
        ({"nonnegative": "all", "basis": "spline:3"}, "No plain number is left"),
        ({"nonnegative": "z"}, "z"),
        ({"nonnegative": "all", "model": "ridge", "lam": "evidence"}, "evidence rule cannot"),
    ],
)
def test_what_cannot_be_bounded_is_refused(options, told):
    with pytest.raises(lsq_gui.InputError, match=told):
        lsq_gui.fit(table(*correlated(40, 2), g=["a", "b"] * 20), **options)


def test_features_that_all_leaves_free_are_named():
    told = fitted(table(*correlated(40, 3)), nonnegative="all", interactions=[("x1", "x2")])[
        "messages"
    ]
    assert any(t.startswith("Never negative: x3.") and t.endswith("x1 and x2.") for t in told)


def test_the_one_step_of_least_squares_path_is_its_fit():
    x, y = correlated(60, 9)
    fit, peer = lsq_gui.fit(table(x, y), nonnegative="all").fit, LinearRegression(positive=True)
    error = np.mean((peer.fit(x, y).predict(x) - y) ** 2)
    assert fit.analysis.training_errors == pytest.approx([error])
