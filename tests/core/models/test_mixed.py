"""Random intercepts, against R's lmer."""

import numpy as np
import polars as pl
import pytest

import lsq_gui
from lsq_gui.messages import InputError
from tests.support import codes, needs_r, run_r


def subjects(seed=0, spread=1.5, count=15):
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(count), rng.integers(1, 9, count))
    x, v = rng.normal(size=len(who)), rng.uniform(0.5, 2, len(who))
    y = x + who % 3 + spread * rng.normal(size=count)[who] + rng.normal(size=len(who))
    arm, names = np.array([*"abc"])[who % 3], [f"s{k}" for k in who]
    return pl.DataFrame({"x": x, "arm": arm, "who": names, "v": v / v.mean(), "y": y})


@needs_r
@pytest.mark.parametrize(("spread", "weights"), [(1.5, None), (0.7, "v"), (0.0, None)])
def test_estimates_tests_and_predictions_are_lmers(tmp_path, spread, weights):
    data = subjects(3, spread)
    data.write_csv(tmp_path / "d.csv")
    expected = run_r(
        f"""d <- read.csv("d.csv")
        m <- lmerTest::lmer(y ~ x + arm + (1 | who), d, weights = {weights or "NULL"})
        s <- coef(summary(m))
        # Orthonormal contrasts, since the df of several terms would else depend on the reference.
        o <- update(m, contrasts = list(arm = "contr.poly"))
        a <- rbind(lmerTest::contest(o, diag(4)[2, ]), lmerTest::contest(o, diag(4)[3:4, ]))
        out(c(s[, 1], s[, 2], s[, 5], a$F, a$DenDF, as.data.frame(lme4::VarCorr(m))$sdcor))
        out(fitted(m))""",
        tmp_path,
    )
    result = lsq_gui.fit(data, features=["x", "arm"], groups="who", weights=weights)
    found, names = result.to_dict(), ["(intercept)", "x", "arm[b]", "arm[c]"]
    values = {"(intercept)": found["intercept"], **found["coefficients"]}
    ours = [own[name] for own in (values, found["std_errors"], found["p"]) for name in names]
    tests = [found["f_tests"][name] for name in ("x", "arm")]
    ours += [test["f"] for test in tests] + [test["df"][1] for test in tests]
    ours += [found["group_sd"], found["residual_sd"], *result.predict(data)["prediction"]]
    assert np.array(ours) == pytest.approx(expected, rel=2e-3, abs=1e-5)


def test_chick_weight(reference_data):
    (path,) = reference_data.rglob("ChickWeight.csv")
    options = {"target": "weight", "features": ["Time", "Diet"], "categorical": ["Diet"]}
    found = lsq_gui.fit(path, groups="Chick", **options).to_dict()
    own = [
        found[key][name] for name in ("Time", "Diet[2]") for key in ("coefficients", "std_errors")
    ]
    assert own == pytest.approx([8.717213, 0.175453, 16.20999, 9.46433], rel=2e-6)
    assert (found["group_sd"], found["residual_sd"]) == pytest.approx((22.921, 28.273), abs=5e-4)


@pytest.mark.parametrize("model", ["ols", "auto"])
def test_a_new_group_is_predicted_at_the_average_with_a_wider_interval(model):
    result = lsq_gui.fit(subjects(count=30), features=["x"], groups="who", model=model)
    new, known = result.predict({"x": [0.0, 0.0], "who": ["new", "s1"]}).to_dicts()
    assert new["prediction"] == pytest.approx(result.to_dict()["intercept"], abs=0.1)
    assert new["high"] - new["low"] > 1.4 * (known["high"] - known["low"])
    assert (new["note"], known["note"]) == ("a new who, taken at the average", None)
    assert result.predict({"x": [0.0]}).to_dicts()[0] == pytest.approx(new)


@pytest.mark.parametrize("model", ["ols", "lasso", "auto"])
@pytest.mark.parametrize("validation", ["kfold", "loo", "holdout"])
def test_folds_keep_a_group_together(model, validation):
    data = subjects()
    result = lsq_gui.fit(data, features=["x"], groups="who", model=model, validation=validation)
    dealt = data.with_columns(fold=result.fit.analysis.splitting.folds.labels)
    assert dealt.group_by("who").agg(pl.col("fold").n_unique())["fold"].max() == 1
    assert ("groups" in codes(result)) == (model == "lasso")
    assert result.to_dict()["validated_r2"] < 0.5


def test_groups_that_cannot_be_are_refused():
    data = subjects()
    with pytest.raises(InputError, match="several rows"):
        lsq_gui.fit(data, features=["x"], groups="v")
    with pytest.raises(InputError, match="no other role"):
        lsq_gui.fit(data, features=["x", "who"], groups="who")
