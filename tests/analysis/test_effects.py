"""Effects and their importance, the sentences about them, and paired comparisons."""

import re

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict

import lsq_gui
from lsq_gui.analysis.comparison.scores import paired_difference
from lsq_gui.analysis.effects.decomposition import decomposition, half_widths
from lsq_gui.analysis.effects.sentences import sentences
from lsq_gui.analysis.tables import importance_table
from lsq_gui.core.bases.block import Inputs
from lsq_gui.views.effects.means import leading_means
from tests.support import MODELS, correlated, table

RNG = np.random.default_rng(0)
A, B, C, NOISE = *RNG.uniform(1, 3, (3, 500)), RNG.normal(size=500)
G = np.array([*"pqr"])[np.arange(500) % 3]


def told(data, **options):
    fit = lsq_gui.fit(data, **options).fit
    return " ".join(sentences(fit, fit.validated))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("shape", [(80, 6), (20, 40)])
def test_a_plain_features_importance_is_its_slope_times_its_deviation(model, shape):
    x, y = correlated(*shape)
    found = lsq_gui.fit(table(x, y), model=model).to_dict()
    sizes = np.abs(list(found["coefficients"].values())) * x.std(axis=0)
    assert found["importance"] == pytest.approx(
        dict(zip(found["coefficients"], sizes, strict=True))
    )


def test_a_pair_holds_only_what_its_features_cannot():
    b = A + B  # correlated, so that centring alone would not do
    found = lsq_gui.fit({"a": A, "b": b, "y": A * b}, interactions=[("a", "b")]).to_dict()
    lines = LinearRegression().fit(np.c_[A, b], A * b)
    expected = dict(zip("ab", np.abs(lines.coef_) * [A.std(), b.std()], strict=True))
    expected["a:b"] = np.std(A * b - lines.predict(np.c_[A, b]))
    assert found["importance"] == pytest.approx(expected)


@pytest.mark.parametrize(
    "options",
    [
        {"model": "auto"},
        {"basis": "spline:3", "interactions": "all"},
        {"model": "ridge", "joint_features": ["a", "b"], "intercept": "penalized"},
    ],
)
def test_the_effects_add_up_to_the_prediction_and_each_averages_zero(options):
    y = np.sin(3 * A) + A * B + (G == "p") * B + NOISE / 5
    fit = lsq_gui.fit({"a": A, "b": B, "g": G, "y": y}, **options).fit
    parts, inputs = decomposition(fit.analysis), fit.dataset.training.inputs
    effects = [parts[name] for name in parts.names]
    each = np.array([fit.model.slopes[e.sources] @ parts.at(e, inputs) for e in effects])
    predicted = fit.predict(inputs)
    assert each.sum(axis=0) == pytest.approx(predicted - predicted.mean(), abs=1e-9)
    assert each.std(axis=1) == pytest.approx(np.abs(parts.sizes(fit.model.slopes)), abs=1e-9)
    assert parts.shares(fit.model.slopes, fit.design.columns(inputs)[:, 7]) == pytest.approx(
        each[:, 7]
    )


def test_a_lines_band_follows_from_its_slopes_interval():
    result = lsq_gui.fit({"a": A, "b": B, "y": A + NOISE})
    parts, found = decomposition(result.fit.analysis), result.to_dict()
    along = parts.at(parts["a"], Inputs({"a": A.mean() + np.array([0.0, 2.0])}, 2))
    expected = [0, found["high"]["a"] - found["low"]["a"]]
    assert half_widths(result.fit, parts["a"], along) == pytest.approx(expected, abs=1e-12)


def test_the_sentences_give_direction_size_and_what_does_not_matter():
    data = {
        "a": A,
        "b": B,
        "c": C,
        "g": G,
        "y": -10 * A - 8 * (B - 2) ** 2 + 3 * (G == "q") + NOISE,
    }
    text = told(data, model="auto")
    assert "explains 97% of the variation in y" in text
    assert "a matters most. y falls by 1" in text
    assert "at its peak, where b is near " in text
    assert "where g is q" in text
    assert "c adds little or nothing" in text


def test_under_a_log_they_speak_in_percent():
    a = np.arange(500) % 2
    text = told({"a": a, "y": 1.5**a * np.exp(NOISE / 100)}, transform="log")
    assert "y rises by 50% as a goes from 0 to 1" in text
    assert "off by 1%" in text


@pytest.mark.parametrize("model", ["ols", "lasso", "auto"])
def test_they_claim_nothing_of_noise(model):
    text = told({"a": A, "b": B, "y": NOISE}, model=model)
    assert "hardly better than its average" in text
    assert not any(word in text for word in ("rises", "falls", "matters"))


@pytest.mark.parametrize(("rows", "folds"), [(200, 10), (200, 25), (200, "loo"), (640, "loo")])
def test_two_models_are_compared_by_their_differences_on_the_same_rows(rows, folds):
    x, y = correlated(rows, 3)
    scheme = LeaveOneOut() if folds == "loo" else KFold(folds, shuffle=True, random_state=0)
    errors = [
        (cross_val_predict(LinearRegression(), x[:, :k], y, cv=scheme) - y) ** 2 for k in (2, 3)
    ]
    bundles = np.empty(rows, int)
    for fold, (_, held) in enumerate(scheme.split(x)):
        bundles[held] = fold % 16
    sizes = np.bincount(bundles)
    gaps = np.bincount(bundles, errors[0] - errors[1]) / sizes
    doubt = np.sqrt(np.cov(gaps, aweights=sizes, ddof=0) / (len(gaps) - 1))
    scores = [lsq_gui.fit(table(x[:, :k], y), folds=folds).fit.validated for k in (2, 3)]
    assert paired_difference(*scores) == pytest.approx((np.mean(errors[0] - errors[1]), doubt))


def test_a_gap_that_no_fitted_row_has_gets_no_effect():
    x = np.random.default_rng(0).lognormal(size=200)
    data = {"x": [*x, np.nan], "y": [*(x + np.sin(9 * np.arange(200)) / 10), np.nan]}
    result = lsq_gui.fit(data, model="auto")
    assert "missing" not in str(result)
    assert "median" in result.predict({"x": [np.nan, 1.0]})["note"][0]


@pytest.mark.parametrize("model", ["ridge", "auto"])
def test_a_spectrum_is_told_by_its_bands(model):
    rng, axis = np.random.default_rng(0), np.arange(400, 700, 5)
    amounts = rng.normal(size=(200, 2))
    peaks = np.exp(-(((axis - np.array([[450], [620]])) / 8) ** 2))
    spectra = amounts @ peaks + rng.normal(0, 0.3, (200, len(axis)))
    data = {f"{nm} nm": own for nm, own in zip(axis, spectra.T, strict=True)}
    fit = lsq_gui.fit(data | {"fat": amounts @ [2, -1]}, target="fat", model=model).fit
    told = sentences(fit, fit.validated)[1]
    ends = re.search(r"higher at (\d+) to (\d+) nm and lower at (\d+) to (\d+) nm", told).groups()
    assert 435 < int(ends[0]) < 450 < int(ends[1]) < 465
    assert 605 < int(ends[2]) < 620 < int(ends[3]) < 635


@pytest.mark.parametrize(
    ("options", "title", "shown"),
    [
        ({"transform": "log"}, "%", lambda size: 100 * np.expm1(size)),
        ({"family": "poisson"}, "×", np.exp),
    ],
)
def test_importance_is_listed_as_effects_draws_it(options, title, shown):
    x = np.linspace(0, 2, 200)
    result = lsq_gui.fit({"x": x, "y": np.round(100 * np.exp(x))}, **options)
    (measure,) = importance_table(result.fit).measures.values()
    assert measure.title.endswith(title)
    assert measure.values == pytest.approx([shown(x.std())], rel=0.01)


def test_every_feature_is_accounted_for():
    x = np.random.default_rng(0).normal(size=(8, 500))
    data = {f"x{k}": own for k, own in enumerate(x[:7])} | {"y": [9, 8, 7, 6, 5, 4, 0, 1] @ x}
    told = sentences(fit := lsq_gui.fit(data).fit, fit.validated)
    assert told[5:7] == ["x4 and x5 matter less.", "x6 adds little or nothing."]


def test_a_report_has_no_means_over_a_rare_flag():
    rng = np.random.default_rng(0)
    data = {"common": rng.random(200) < 0.5, "rare": rng.random(200) < 0.1, "y": rng.random(200)}
    assert len(leading_means(lsq_gui.fit(data).fit)) == 2  # while it has no effect
    (means,) = leading_means(lsq_gui.fit(data | {"y": data["y"] + data["rare"]}).fit)
    assert "rare" in means.tables[0].heading


def test_a_lesser_feature_that_may_be_noise_is_not_said_to_matter():
    rng = np.random.default_rng(0)
    x, junk = rng.normal(size=(5, 200)), rng.choice(list("abcdefghijklmnop"), 200)
    data = {f"x{k}": own for k, own in enumerate(x[:4])} | {"junk": junk, "y": x.sum(axis=0)}
    told = sentences(fit := lsq_gui.fit(data).fit, fit.validated)
    assert "The data show no clear effect of junk, beyond that of the rest." in told
