"""Yes/no targets, counts and robust fits, against R, and against their optimality conditions."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy import special, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

import lsq_gui
from lsq_gui.analysis.advice.diagnostics import row_statistics
from lsq_gui.messages import InputError
from tests.support import MODELS, codes, coefficients_of, correlated, needs_r, run_r, table


def made_up(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    x, u, g = rng.normal(size=rows), rng.uniform(1, 9, rows), rng.integers(0, 3, rows)
    eta, size = x - u / 5 + g / 2, rng.integers(1, 9, rows)
    amount = eta + rng.normal(size=rows) + 15 * (np.arange(rows) % 9 == 0)
    return pl.DataFrame(
        {
            **{"x": x, "u": u, "g": np.array([*"abc"])[g], "size": size, "v": 1 + g % 2},
            "answer": np.where(rng.random(rows) < special.expit(eta), "Yes", "No"),
            "wins": rng.binomial(size, special.expit(eta)),
            "count": rng.poisson(size * np.exp(eta) * rng.gamma(2, 0.5, rows)),
            "even": rng.binomial(3, special.expit(eta / 3)),
            "amount": amount,
        }
    )


def fit(data, target, **options):
    return lsq_gui.fit(data, target=target, **{"features": ["x", "u", "g"]} | options)


def estimates(found):
    return [found["intercept"], *found["coefficients"].values(), *found["std_errors"].values()]


@needs_r
@pytest.mark.parametrize(
    ("target", "options", "model"),
    [
        ("answer", {}, "answer == 'Yes' ~ x + u + g, binomial"),
        ("answer", {"event": "No", "weights": "v"}, "answer == 'No' ~ x + u + g, binomial, v"),
        ("wins", {"trials": "size"}, "cbind(wins, size - wins) ~ x + u + g, binomial"),
        ("count", {"family": "poisson"}, "count ~ x + u + g, quasipoisson"),
        ("count", {"exposure": "size"}, "count ~ x + u + g + offset(log(size)), quasipoisson"),
        ("even", {"family": "poisson"}, "even ~ x + u + g, poisson"),
    ],
)
def test_coefficients_errors_and_predictions_are_those_of_glm(tmp_path, target, options, model):
    made_up().write_csv(tmp_path / "d.csv")
    expected = run_r(
        f"""m <- glm({model}, data = read.csv("d.csv"), control = list(epsilon = 1e-15, maxit = 99))
        m <- update(m, start = coef(m))  # so that its weights are those of the solution
        out(coef(summary(m))[, c(1, 2, 4)]); out(c(m$deviance, fitted(m)))""",
        tmp_path,
    )
    result = fit(made_up(), target, **options)
    found, predicted = result.to_dict(), result.predict(made_up())["prediction"]
    ours = [*estimates(found), *found["p"].values(), found["deviance"], *predicted]
    assert np.array(ours) == pytest.approx(expected, rel=1e-8, abs=1e-13)


@needs_r
def test_the_criteria_are_those_of_glm(tmp_path):
    made_up().write_csv(tmp_path / "d.csv")
    expected = run_r(
        """d <- read.csv("d.csv")
        for (m in list(glm(cbind(wins, size - wins) ~ x, binomial, d), glm(even ~ x, poisson, d)))
          out(c(AIC(m), BIC(m), m$null.deviance))""",
        tmp_path,
    )
    fits = ({"target": "wins", "trials": "size"}, {"target": "even", "family": "poisson"})
    found = [fit(made_up(), features=["x"], **options).to_dict() for options in fits]
    assert [own[key] for own in found for key in ("aic", "bic", "null_deviance")] == pytest.approx(
        expected
    )


@needs_r
@pytest.mark.parametrize("weights", [None, "v"])
def test_the_robust_fit_is_that_of_lmrob(tmp_path, weights):
    made_up().write_csv(tmp_path / "d.csv")
    expected = run_r(
        f"""set.seed(1); d <- read.csv("d.csv")
        m <- robustbase::lmrob(amount ~ x + u + g, d, weights = {weights or "NULL"})
        out(coef(summary(m))[, 1:2])""",
        tmp_path,
    )
    found = fit(made_up(), "amount", family="robust", weights=weights).to_dict()
    assert np.array(estimates(found)) == pytest.approx(expected, rel=1e-3)


def test_published_results(reference_data):
    options = {"target": "default", "features": ["balance", "income", "student"]}
    found = lsq_gui.fit(reference_data / "classic/Default.csv", **options).to_dict()
    coefficients = [-10.86905, 0.005736505, 3.03345e-6, -0.6467758]
    errors = [0.4922726, 0.0002319044, 8.202766e-6, 0.2362569]
    assert estimates(found) == pytest.approx(coefficients + errors, rel=5e-7)
    found = lsq_gui.fit(reference_data / "classic/telef.csv", family="robust").to_dict()
    assert estimates(found)[:2] == pytest.approx([-5.24235, 0.110096], rel=1e-5)


def target_of(family, eta, rng):
    return {
        "binomial": lambda: (rng.random(len(eta)) < special.expit(eta)) * 1.0,
        "poisson": lambda: rng.poisson(np.exp(eta / 2)) * 1.0,
        "robust": lambda: eta + rng.standard_t(2, len(eta)),
    }[family]()


@pytest.mark.parametrize("family", ["binomial", "poisson", "robust"])
@pytest.mark.parametrize(("model", "share"), [("ridge", 0), ("lasso", 1), ("elastic-net", 0.5)])
@pytest.mark.parametrize("shape", [(300, 12), (40, 400)])
def test_penalised_solutions_meet_their_conditions(family, model, share, shape):
    x, eta = correlated(*shape)
    y = target_of(family, (eta - eta.mean()) / eta.std() * 2, np.random.default_rng(1))
    z, best = (
        (x - x.mean(axis=0)) / x.std(axis=0),
        lsq_gui.fit(table(x, y), family=family, model=model).fit.lam,
    )
    for lam in (best, best / 7):
        found = lsq_gui.fit(table(x, y), family=family, model=model, lam=lam).to_dict()
        fitted, w = (
            found["intercept"] + x @ coefficients_of(found),
            coefficients_of(found) * x.std(axis=0),
        )
        reach, unit = 1.345 * found.get("scale", 0), y.std() if family == "robust" and share else 1
        means = {"binomial": special.expit, "poisson": np.exp}.get(family)
        pulls = y - means(fitted) if means else (y - fitted).clip(-reach, reach)
        slopes = 2 * z.T @ pulls / len(y) - 2 * lam * (1 - share) / unit * w
        gaps = np.where(
            w != 0, np.abs(slopes - lam * share * np.sign(w)), np.abs(slopes) - lam * share
        )
        assert max(gaps.max(), abs(pulls.mean())) <= 1e-7 * lam


@pytest.mark.parametrize(("model", "lam"), [("ols", None), ("ridge", 0.02), ("lasso", 0.03)])
@pytest.mark.parametrize("folds", [5, 20])
def test_validation_is_that_of_refitting_each_stratified_fold(model, lam, folds):
    x, eta = correlated(200, 4)
    y = target_of("binomial", eta - eta.mean() - 1, np.random.default_rng(0))
    result = lsq_gui.fit(table(x, y), model=model, lam=lam, folds=folds)
    labels, predicted = result.fit.analysis.splitting.folds.labels, np.empty(200)
    assert np.ptp(np.bincount(labels, y)) <= 1
    for held in (labels == fold for fold in range(folds)):
        z, count = (x - x[~held].mean(axis=0)) / x[~held].std(axis=0), np.sum(~held)
        alpha = {"ols": 1e-12, "ridge": count * 0.02, "lasso": count * 0.03 / 2}[model]
        peer = LogisticRegression(
            alpha=alpha, l1_ratio=model == "lasso", solver="saga", tol=1e-10, max_iter=10**5
        )
        predicted[held] = peer.fit(z[~held], y[~held]).predict_proba(z[held])[:, 1]
    found = result.to_dict()
    assert result.fit.validated.error == pytest.approx(2 * log_loss(y, predicted), rel=1e-4)
    assert found["validated_auc"] == pytest.approx(roc_auc_score(y, predicted), abs=5e-4)
    assert found["validated_accuracy"] == pytest.approx(np.mean((predicted > 0.5) == y))


@pytest.mark.parametrize("model", [*MODELS, "auto"])
@pytest.mark.parametrize(
    "options",
    [
        {"target": "answer", "validation": "loo", "row_filter": "u < 3"},
        {"target": "wins", "trials": "size", "holdout": 0.3, "basis": "spline:3", "keep": ["x"]},
        {"target": "count", "exposure": "size", "validation": "forward", "weights": "v"},
        {"target": "amount", "family": "robust", "fold_column": "size", "weights": "v"},
        {
            "target": "answer",
            "groups": "size",
            "test_column": "v",
            "test_value": 2,
            "features": ["x"],
        },
    ],
)
def test_every_model_with_every_kind_of_validation(model, options):
    result = fit(made_up(), model=model, **options)
    assert 0 < result.to_dict()["validated_r2"] < 0.9
    assert "not_converged" not in codes(result)
    assert "nan" not in repr(result)


@pytest.mark.parametrize(
    ("values", "family", "event"),
    [
        (["no", "yes"], "binomial", "yes"),
        (["Yes", "unsure"], "binomial", "Yes"),
        (["alive", "dead"], "binomial", "dead"),
        (["a", "b", "c"], "binomial", "c"),
        ([False, True], "binomial", "true"),
        ([0, 1], "binomial", None),
        ([1, 2], "normal", None),
        ([0, 1, 2], "normal", None),
    ],
)
def test_a_yes_or_no_target_selects_its_family(values, family, event):
    data = {"x": np.sin(np.arange(61.0)), "y": [*values * (60 // len(values)), None]}
    found = lsq_gui.fit(data, target="y").to_dict()
    assert (found["family"], found.get("event"), found["rows_used"]) == (family, event, 60)


def test_separation_is_named_and_gets_firths_estimates():
    """For a table of two by two, those add a half to each cell."""
    data = {"g": ["a"] * 10 + ["b"] * 6, "y": [1] * 3 + [0] * 7 + [1] * 6}
    result = lsq_gui.fit(data)
    found = result.to_dict()
    assert estimates(found)[:2] == pytest.approx(np.log([3.5 / 7.5, 6.5 / 0.5 * 7.5 / 3.5]))
    assert "follows without fail from g (separation)" in " ".join(found["messages"])
    x = np.arange(20.0)
    apart = lsq_gui.fit({"x": x, "u": np.sin(x), "y": x > 9}, target="y")
    assert "separation" in codes(apart)
    assert 0 < apart.to_dict()["coefficients"]["x"] < 2
    counts = lsq_gui.fit(data | {"y": [0] * 10 + [2] * 6}, family="poisson")
    assert np.exp(counts.to_dict()["intercept"]) == pytest.approx(0.5 / 10)


@pytest.mark.parametrize("model", [*MODELS, "auto"])
def test_a_fold_with_one_class(model):
    result = lsq_gui.fit(
        {"x": np.sin(np.arange(30.0)), "y": np.arange(30) == 4}, target="y", model=model
    )
    assert "few_events" in codes(result)
    assert np.isfinite(result.to_dict()["cv"]["error"]).all()


@pytest.mark.parametrize(
    ("y", "options", "cause"),
    [
        ([1, 2, -1, 4], {"family": "poisson"}, "negative in row 3"),
        ([1, 2.5, 1, 4], {"family": "poisson"}, "no whole number in row 2"),
        ([0, 0, 0, 0], {"family": "poisson"}, "same in every row"),
        ([0, 1, 2, 1], {"family": "binomial"}, "give the trials"),
        ([0, 1, 9, 1], {"trials": "n"}, "from 0 to the trials in row 3"),
        ([1, 1, 2, 1], {"exposure": "n"}, "n is 0 or less in row 1"),
        ([*"abab"], {"event": "c"}, "no level “c”"),
        ([*"abab"], {"family": "poisson"}, "must hold numbers"),
    ],
)
def test_a_target_that_does_not_suit_its_family_is_refused(y, options, cause):
    with pytest.raises(InputError, match=cause):
        lsq_gui.fit(
            {"x": [1, 5, 2, 3], "n": [0, 2, 3, 4], "y": y}, target="y", features="x", **options
        )


def test_a_new_counts_interval_is_poissons_where_the_mean_is_sure():
    x = np.resize([0, 1], 100_000)
    result = lsq_gui.fit({"x": x, "t": np.ones(len(x)), "y": 1 + 9 * x}, exposure="t")
    found = result.predict({"x": [0, 1, 1], "t": [1, 3, None]})
    assert found["prediction"].to_list() == pytest.approx([1, 30, 10])
    assert np.array_equal(
        found["low", "high"], stats.poisson.ppf([0.025, 0.975], [[1], [30], [10]])
    )
    assert found["note"].to_list() == [None, None, "for one unit of t"]


@pytest.mark.parametrize("options", [{"target": "answer"}, {"target": "wins", "trials": "size"}])
def test_quantile_residuals_are_normal_when_the_model_is_right(options):
    own = fit(made_up(3000), **options).fit
    assert stats.kstest(row_statistics(own, own.dataset.training).residual, "norm").pvalue > 0.01


@pytest.mark.parametrize("family", ["binomial", "poisson", "robust"])
def test_auto_finds_a_curve_on_the_familys_scale(family):
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (1500, 3))
    eta = 2 * np.sin(4 * x[:, 0]) + x[:, 1]
    own = lsq_gui.fit(
        table(x, target_of(family, eta, rng)), family=family, model="auto", folds=3
    ).fit
    truth = eta / 2 if family == "poisson" else eta
    assert np.sqrt(np.mean((own.predict(own.dataset.training.inputs) - truth) ** 2)) < 0.25


def test_auto_stays_finite_under_separation():
    x = np.random.default_rng(0).normal(size=(150, 3))
    found = lsq_gui.fit(table(x, 1.0 * (x[:, 0] + np.sign(x[:, 0]) > 0)), model="auto").to_dict()
    assert found["validated_r2"] > 0.7


def test_a_separated_fit_gets_no_sandwich_errors_since_no_residual_shows_noise():
    data = {"x": np.arange(20.0) ** 1.1, "y": np.arange(20) > 8}
    assert (
        lsq_gui.fit(data, target="y", se="hc3").to_dict()["p"]
        == lsq_gui.fit(data, target="y").to_dict()["p"]
    )


def test_folds_that_differ_in_their_share_of_events_do_not_flatter_the_auc():
    rng, t = np.random.default_rng(0), np.arange(3000)
    data = {"t": t, "x": rng.normal(size=3000), "y": rng.random(3000) < (t / 3000) ** 3}
    found = lsq_gui.fit(data, target="y", features="x", time_column="t").to_dict()
    assert found["validated_auc"] == pytest.approx(0.5, abs=0.04)


def test_shares_that_vary_too_much_get_wider_errors():
    rng = np.random.default_rng(0)
    x, wins = rng.normal(size=80), rng.binomial(30, rng.beta(2, 2, 80))
    found = lsq_gui.fit({"x": x, "tries": np.full(80, 30), "y": wins}, trials="tries").to_dict()
    plain = sm.GLM(np.c_[wins, 30 - wins], sm.add_constant(x), sm.families.Binomial()).fit()
    assert found["std_errors"]["x"] == pytest.approx(
        plain.bse[1] * (plain.pearson_chi2 / 78) ** 0.5, 1e-6
    )


@needs_r
def test_one_unexpected_count_does_not_swamp_the_dispersion(tmp_path):
    rng = np.random.default_rng(0)
    x = np.append(rng.normal(size=499), -12)
    data = pl.DataFrame({"x": x, "y": np.append(rng.poisson(np.exp(3 + x[:-1])), 15)})
    found = lsq_gui.fit(data, family="poisson").to_dict()
    data.write_csv(tmp_path / "d.csv")
    code = 'm <- mgcv::gam(y ~ x, quasipoisson, read.csv("d.csv"))'
    expected = run_r(f"{code}; out(c(m$scale, sqrt(diag(vcov(m)))))", tmp_path)
    assert [found["dispersion"], *found["std_errors"].values()] == pytest.approx(expected, rel=1e-4)
    assert any("Fletcher" in text for text in found["messages"])
