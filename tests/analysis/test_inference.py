"""Standard errors, tests, intervals and diagnostics, beside statsmodels and the direct formulas."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from scipy import optimize, stats
from statsmodels.stats.outliers_influence import variance_inflation_factor

import lsq_gui
from lsq_gui.analysis.advice.diagnostics import row_statistics, variance_inflation
from lsq_gui.analysis.comparison.nested import nested_score
from lsq_gui.analysis.inference import tests
from lsq_gui.analysis.inference.intervals import spread_of
from lsq_gui.analysis.inference.selection import selection
from lsq_gui.core.models import MODELS
from lsq_gui.core.uncertainty import bayes
from lsq_gui.core.uncertainty import spread as uncertainty
from tests.support import coefficients_of, correlated, fitted, needs_r, run_r, standardised, table

CLOSE = {"rel": 1e-8, "abs": 1e-12}
FORMULA = "y ~ a + I(a**2) + b + g + b:g"
OPTIONS = {"features": ["a", "b", "g"], "basis": {"a": "poly:2"}, "interactions": [("b", "g")]}


def mixed(weighted, rows=90):
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(
        {
            "a": rng.normal(5, 2, rows),
            "b": rng.normal(size=rows),
            "g": rng.choice(list("pqr"), rows),
        }
    )
    frame["v"] = rng.uniform(1, 9, rows) if weighted else 1.0
    frame["v"] /= frame["v"].mean()
    frame["site"] = np.arange(rows) % 12
    frame["y"] = frame.a + frame.b * (frame.g == "q") + rng.normal(size=rows) * (1 + frame.b.abs())
    return frame


def our_name(name):
    return name.replace("Intercept", "(intercept)").replace("T.", "").replace("I(a ** 2)", "a^2")


@pytest.mark.parametrize("weighted", [False, True])
def test_least_squares_agrees_with_statsmodels(weighted):
    frame = mixed(weighted)
    reference = smf.wls(FORMULA, frame, weights=frame.v).fit()
    result = lsq_gui.fit(frame.assign(v=frame.v * 40), weights="v", level=0.9, **OPTIONS)
    found, bounds = result.to_dict(), reference.conf_int(0.1)
    found["weights"] = {"(intercept)": found["intercept"], **found["coefficients"]}
    for key, expected in {
        "weights": reference.params, "std_errors": reference.bse, "t": reference.tvalues,
        "p": reference.pvalues, "low": bounds[0], "high": bounds[1],
    }.items():  # fmt: skip
        assert found[key] == pytest.approx(expected.rename(our_name).to_dict(), **CLOSE), key
    assert found["adjusted_r2"] == pytest.approx(reference.rsquared_adj, **CLOSE)
    assert found["log_likelihood"] == pytest.approx(reference.llf, **CLOSE)
    assert found["sigma"] ** 2 == pytest.approx(reference.scale, **CLOSE)
    assert found["sigma_ml"] ** 2 == pytest.approx(reference.ssr / len(frame), **CLOSE)
    tests, together = found["f_tests"], np.eye(len(reference.params))
    assert [tests["(model)"]["f"], tests["(model)"]["p"]] == pytest.approx(
        [reference.fvalue, reference.f_pvalue], **CLOSE
    )
    for feature, mark in (("a", "a"), ("b:g", ":")):
        joint = reference.f_test(together[[mark in name for name in reference.params.index]])
        assert [tests[feature]["f"], tests[feature]["p"]] == pytest.approx(
            [joint.fvalue, joint.pvalue], **CLOSE
        )
    new = frame.head(7)
    expected = reference.get_prediction(new, weights=new.v.to_numpy()).summary_frame(0.1)
    ours = result.predict(new.assign(v=new.v * 40)).drop("note").to_numpy()
    assert ours == pytest.approx(expected.drop(columns="mean_se").to_numpy(), **CLOSE)


@pytest.mark.parametrize("weighted", [False, True])
def test_hc3_errors_agree_with_statsmodels(weighted):
    frame = mixed(weighted)
    expected = smf.wls(FORMULA, frame, weights=frame.v).fit(cov_type="HC3").bse.rename(our_name)
    found = fitted(frame, weights="v", se="hc3", **OPTIONS)["std_errors"]
    assert found == pytest.approx(expected.to_dict(), **CLOSE)


@needs_r
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("kind", "site"),
    [("CR3", None), ("CR2", np.arange(90) % 12), ("CR2", np.arange(90) ** 0.7 // 1)],
)
def test_robust_tests_agree_with_clubsandwich(tmp_path, weighted, kind, site):
    frame = mixed(weighted).assign(site=np.arange(90) if site is None else site)
    frame.to_csv(tmp_path / "d.csv", index=False)
    expected = run_r(
        f"""suppressMessages(library(clubSandwich))
        d <- read.csv('d.csv')
        X <- model.matrix(~ a + b + g, d) * sqrt(d$v)
        m <- lm(I(d$y * sqrt(d$v)) ~ 0 + X)
        V <- vcovCR(m, cluster = d$site, type = '{kind}')
        tests <- coef_test(m, V)
        out(c(tests$SE, tests$p_Satt))
        for (terms in list(2:5, 4:5)) {{
          joint <- Wald_test(m, constrain_zero(terms), V, test = 'HTZ')
          out(c(joint$df_denom, joint$Fstat, joint$p_val))
        }}""",
        tmp_path,
    )
    options = {"se": "hc3"} if site is None else {"cluster_column": "site"}
    found = fitted(frame, features=["a", "b", "g"], weights="v", **options)
    ours = [*found["std_errors"].values(), *found["p"].values()]
    for test in map(found["f_tests"].get, ("(model)", "g")):
        ours += [test["df"][1], test["f"], test["p"]]
    assert ours == pytest.approx(expected, **CLOSE)


@pytest.mark.parametrize("options", [{"se": "hc3"}, {"cluster_column": "site"}])
def test_the_quick_degrees_of_freedom_are_a_close_lower_bound(options):
    fit = lsq_gui.fit(mixed(weighted=True), features=["a", "b", "g"], **options).fit
    cover = tests.covariance(fit)
    of = tests.reported_functions(fit, cover)
    ratios = cover.df(of) / cover.df(of, exact=True)
    assert 0.8 < ratios.min() <= ratios.max() <= 1


@pytest.mark.parametrize(
    ("data", "options", "unit"),
    [
        ({"x": [1] * 6 + [9], "y": [1, 2, 1.5, 1.2, 1.8, 1.1, 3]}, {"se": "hc3"}, "row"),
        (
            {"site": ["a"] * 4 + ["b"] * 4, "x": [0] * 4 + [1] * 4, "y": [1, 2, 1, 0, 5, 6, 7, 5]},
            {"cluster_column": "site"},
            "cluster",
        ),
    ],
)
def test_a_variance_that_cannot_be_estimated_gives_no_p_value(data, options, unit):
    result = lsq_gui.fit(data, **options)
    found = result.to_dict()
    assert [found[key]["x"] for key in ("std_errors", "p", "low")] == [None] * 3
    assert found["f_tests"]["x"]["p"] is None
    assert f"rests on a {unit}" in " ".join(found["messages"])
    assert "no interval" in result.predict(data)["note"][-1]


@pytest.mark.parametrize("site", [[None, 1.0, 2.0, 3.0, 4.0], [None, "a", "b", "c", "d"]])
def test_rows_with_no_cluster_are_left_out_and_counted(site):
    data = pl.DataFrame(table(*correlated(40, 1), site=site * 8))
    found, complete = (fitted(rows, cluster_column="site") for rows in (data, data.drop_nulls()))
    assert found["rows_used"] == 32
    assert "8 rows left out: site is empty." in found["messages"]
    assert found["std_errors"] == pytest.approx(complete["std_errors"])


def test_a_wandering_series_gets_no_p_value_for_its_trend():
    walk = np.random.default_rng(0).normal(size=100).cumsum()
    found = fitted({"day": np.arange(100).astype("datetime64[D]"), "y": walk})
    assert found["p"]["day"] is None
    assert "neighbouring residuals are alike" in found["messages"][0]


def test_a_prior_that_the_user_set_is_named():
    data = table(*correlated(30, 3))
    assert "posterior" in fitted(data, model="ridge", lam=0.5)["messages"][0]
    assert fitted(data, model="ridge")["messages"] == []


@needs_r
@pytest.mark.parametrize("intercept", ["free", "none"])
def test_diagnostics_and_criteria_agree_with_r(tmp_path, intercept):
    frame = mixed(weighted=True)
    frame.to_csv(tmp_path / "d.csv", index=False)
    expected = run_r(
        f"""m <- lm(y ~ a + b + g {"- 1" * (intercept == "none")}, read.csv('d.csv'), weights=v)
        s <- summary(m)
        out(c(AIC(m), BIC(m), s$r.squared, s$adj.r.squared, s$fstatistic[1], s$coefficients[, 2]))
        out(c(hatvalues(m), rstandard(m), cooks.distance(m)))""",
        tmp_path,
    )
    result = lsq_gui.fit(frame, features=["a", "b", "g"], weights="v", intercept=intercept)
    found, rows = result.to_dict(), row_statistics(result.fit, result.fit.dataset.training)
    figures = [found[key] for key in ("aic", "bic", "r2", "adjusted_r2")]
    figures += [found["f_tests"]["(model)"]["f"], *found["std_errors"].values()]
    assert [*figures, *rows.leverage, *rows.standardised, *rows.cooks] == pytest.approx(
        expected, **CLOSE
    )


def test_variance_inflation():
    x, y = correlated(60, 4)
    design = np.column_stack([np.ones(60), x])
    found = variance_inflation(lsq_gui.fit(table(x, y)).fit.analysis)
    assert list(found.values()) == pytest.approx(
        [variance_inflation_factor(design, j) for j in range(1, 5)], **CLOSE
    )


def test_posterior_and_evidence_with_more_terms_than_rows():
    x, y = correlated(10, 20)
    fit = lsq_gui.fit(table(x, y), model="ridge", lam=0.3, sigma=0.7).fit
    z, spread = standardised(x)
    covariance = 0.7**2 * np.linalg.inv(z.T @ z + 10 * 0.3 * np.eye(20))
    new = np.random.default_rng(1).normal(size=(6, 20))
    at = (new - x.mean(0)) / spread
    expected = np.sqrt(np.einsum("ij,jk,ik->i", at, covariance, at) + 0.7**2 / 10)
    belief = spread_of(fit)
    assert belief.deviations(uncertainty.functions(belief.path, new.T)) == pytest.approx(
        expected, **CLOSE
    )

    contrasts = np.linalg.qr(np.ones((10, 1)), mode="complete").Q[:, 1:]

    def log_evidence(lam, sigma):
        shape = contrasts.T @ (np.eye(10) + z @ z.T / (10 * lam)) @ contrasts
        return stats.multivariate_normal(cov=sigma**2 * shape).logpdf(contrasts.T @ y)

    found = bayes.log_evidence(belief.path, np.array([0.3]))
    best = optimize.minimize_scalar(
        lambda s: -log_evidence(0.3, s), bounds=(0.01, 50), options={"xatol": 1e-10}
    )
    assert found[0] == pytest.approx(-best.fun, **CLOSE)


def test_the_evidence_rule_respects_a_given_noise():
    x, y = correlated(12, 9)
    z, contrasts = standardised(x)[0], np.linalg.qr(np.ones((12, 1)), mode="complete").Q[:, 1:]

    def improbability(log_lambda):
        shape = contrasts.T @ (np.eye(12) + z @ z.T / (12 * np.exp(log_lambda))) @ contrasts
        return -stats.multivariate_normal(cov=0.3**2 * shape).logpdf(contrasts.T @ y)

    best = np.exp(optimize.minimize_scalar(improbability, bounds=(-12, 5)).x)
    assert fitted(table(x, y), model="ridge", lam="evidence", sigma=0.3)["lambda"] == pytest.approx(
        best, rel=1e-4
    )


def test_evidence_without_a_peak_says_so():
    result = lsq_gui.fit(
        {"x": [1, 2, 3, 4, 5, 6], "y": [1, -1, 1, 1, -1, 1]}, model="ridge", lam="evidence"
    )
    assert "no peak" in result.to_dict()["messages"][-1]


def test_ridge_intervals_become_those_of_least_squares():
    data = table(*correlated(20, 15))
    exact, almost = (
        lsq_gui.fit(data, **o).predict(data) for o in ({}, {"model": "ridge", "lam": 1e-11})
    )
    assert almost.drop("note").to_numpy() == pytest.approx(exact.drop("note").to_numpy(), rel=1e-6)


def test_an_outlier_cannot_hide_in_a_small_table():
    x = np.repeat(np.arange(6.0), 3)
    y = x + np.random.default_rng(0).normal(size=18) / 100 + 0.3 * (np.arange(18) == 10)
    assert lsq_gui.fit({"x": x, "y": y}).advice()[0]["rows"] == [11]


def test_the_evidence_rule_finds_the_maximum():
    fit = lsq_gui.fit(table(*correlated(40, 8)), model="ridge", lam="evidence").fit
    around = bayes.log_evidence(fit.analysis.path, fit.lam * np.array([1.001, 1, 0.999]))
    assert around.argmax() == 1


def test_the_posterior_band_is_narrowest_amid_the_data():
    x = np.arange(80.0, 101)
    result = lsq_gui.fit({"x": x, "y": x / 3 + np.sin(x)}, model="ridge", lam="evidence")
    band = result.predict({"x": np.arange(0.0, 180)})
    assert (band["mean_high"] - band["mean_low"]).arg_min() == 90


def test_posterior_draws_have_the_posteriors_spread(monkeypatch):
    monkeypatch.setattr(uncertainty, "DRAWS", 20_000)
    x, y = correlated(10, 20)
    belief = spread_of(lsq_gui.fit(table(x, y), model="ridge", lam=0.3).fit)
    at = uncertainty.functions(belief.path, np.random.default_rng(5).normal(size=(20, 4)))
    assert belief.draws(at).std(axis=0) == pytest.approx(belief.deviations(at), rel=0.02)


@pytest.mark.parametrize("model", ["ridge", "lasso"])
def test_lambda_from_the_prior_gives_the_most_probable_weights(model):
    x, y = correlated(30, 3)
    (z, spread), sigma, scale = standardised(x), 1.3, 0.2
    prior = (stats.norm if model == "ridge" else stats.laplace)(scale=scale)

    def improbability(w):
        return -stats.norm(w[0] + z @ w[1:], sigma).logpdf(y).sum() - prior.logpdf(w[1:]).sum()

    best = optimize.minimize(
        improbability,
        [y.mean(), 0.1, 0.1, 0.1],
        method="Powell",
        options={"xtol": 1e-10, "ftol": 1e-14},
    )
    lam = MODELS[model].prior.to_lambda(sigma, 30, scale)
    assert coefficients_of(fitted(table(x, y), model=model, lam=lam)) * spread == pytest.approx(
        best.x[1:], abs=1e-5
    )
    assert MODELS[model].prior.to_scale(sigma, 30, lam) == pytest.approx(scale)


def test_selection_shares_tell_real_terms_from_noise():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 10))
    analysis = lsq_gui.fit(table(x, 2 * x[:, 0] + rng.normal(size=200)), model="lasso").fit.analysis
    *_, (lambdas, shares) = selection(analysis)
    assert shares[0].max() < shares[-1, 0] == 1
    assert shares[:, 1:].max() < 0.8
    assert lambdas[-1] > analysis.choose_lambda("cv")


def test_a_feature_is_selected_if_any_of_its_terms_is():
    x = np.random.default_rng(0).uniform(size=100)
    fit = lsq_gui.fit({"x": x, "y": np.sin(6 * x)}, model="lasso", basis="gaussian:30").fit
    *_, (_, shares) = selection(fit.analysis)
    assert shares[-1].tolist() == [1] * 30


def test_nested_validation_chooses_lambda_inside_each_fold():
    x, y = correlated(60, 8)
    folds, options = np.arange(60) % 4, {"model": "lasso", "fold_column": "f"}
    frame = pl.DataFrame(table(x, y, f=folds))
    errors = []
    for fold in range(4):
        inner = lsq_gui.fit(frame.filter(folds != fold), **options)
        errors += list(
            (inner.predict(frame.filter(folds == fold))["prediction"] - y[folds == fold]) ** 2
        )
    assert nested_score(lsq_gui.fit(frame, **options).fit).error == pytest.approx(np.mean(errors))
