"""Auto: what it finds, what it drops, and that its validation is honest."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.interpolate import BSpline
from scipy.optimize import minimize

import lsq_gui
from lsq_gui.core.bases.block import Inputs
from lsq_gui.core.bases.smooth import Smooth, Splines
from lsq_gui.core.solvers.evidence import Components, Estimate
from lsq_gui.messages import InputError
from tests.levels import auto_truths
from tests.support import table


def made_up(rows=400, seed=0, noise=0.3):
    """A wave, a line, a surface, a slope for each level, and a feature that does nothing."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (rows, 5))
    g = rng.integers(0, 3, rows)
    mean = np.sin(4 * x[:, 0]) + x[:, 1] * g + 2 * x[:, 2] * x[:, 3]
    return table(x, mean + noise * rng.normal(size=rows), g=np.array([*"abc"])[g]), mean


def auto(data, **options):
    return lsq_gui.fit(data, model="auto", **options)


def predicted(result, data):
    return result.predict(data)["prediction"].to_numpy()


def rms(values):
    return float(np.sqrt(np.mean(values**2)))


def pairs_of(result):
    return {frozenset(name.split(":")) for name in result.to_dict()["importance"] if ":" in name}


@pytest.mark.parametrize("degree", [1, 2])
def test_the_waves_are_b_splines_and_flat_beyond_the_knots(degree):
    knots, x = np.array([0, 0.1, 0.5, 2, 7.0]), np.linspace(-1, 8, 200)
    splines = Splines("x", "x", knots, degree)
    basis = BSpline.design_matrix(x.clip(0, 7), np.pad(knots, degree, "edge"), degree).toarray()
    columns = Smooth(splines, 3).columns(Inputs({"x": x}, len(x)))
    assert columns[0] == pytest.approx(x.clip(0, 7), abs=1e-14)
    assert columns[1:] == pytest.approx((basis @ splines.waves(3)).T, abs=1e-14)


def test_the_steps_climb_to_the_restricted_likelihoods_maximum():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(60, 130))  # wide enough for the inverse to be taken by halves
    y = z[:, :10] @ rng.normal(size=10) + z[:, 10:].sum(axis=1) / 8 + rng.normal(size=60)
    z, y, owners = z - z.mean(axis=0), y - y.mean(), np.arange(130) >= 10

    def deviance(logs):
        covariance = np.eye(60) + z * np.exp(logs)[owners * 1] @ z.T
        return np.linalg.slogdet(covariance)[1] + 59 * np.log(y @ np.linalg.solve(covariance, y))

    both, none = np.column_stack([y, z]), np.zeros(2)
    components = Components(owners * 1, np.arange(130), np.ones(130), none, none, np.zeros(130))
    estimate = Estimate(both.T @ both, 60, components, np.ones(2) / 10)
    for _ in range(400):
        estimate = estimate.improved(1, is_choosing=False)
    best = minimize(deviance, np.zeros(2), method="Nelder-Mead", tol=1e-10)
    assert deviance(np.log(estimate.ratios)) == pytest.approx(best.fun, abs=1e-3)


@pytest.mark.parametrize("rows", [400, 4000])
def test_it_finds_curves_and_pairs_and_drops_the_rest(rows):
    result, (new, mean) = auto(made_up(rows)[0]), made_up(1000, 1)
    assert rms(predicted(result, new) - mean) < 3 / rows**0.5
    assert pairs_of(result) == {frozenset(["x2", "g"]), frozenset(["x3", "x4"])}
    found = result.to_dict()
    assert found["importance"]["x5"] < 0.02
    assert list(found["importance"].values()) == sorted(found["importance"].values())[::-1]
    assert (found["lambda"], found["validated_r2"] < found["r2"]) == (1, True)


@pytest.mark.parametrize("rows", [150, 3000])
def test_the_fit_is_ridge_with_the_prior_that_was_found(rows):
    weights = np.random.default_rng(3).uniform(0.2, 3, rows)
    data = made_up(rows)[0] | {"v": weights}
    fit = auto(data, weights="v", lam=2.5).fit
    design, v = fit.design.columns(fit.dataset.training.inputs).T, weights / weights.mean()
    z = (design - np.average(design, 0, v)) * fit.design.prior.deviations
    w = np.linalg.solve(z.T * v @ z + 2.5 * np.eye(z.shape[1]), z.T * v @ data["y"])
    expected = z @ w + np.average(data["y"], weights=v)
    assert fit.predict(fit.dataset.training.inputs) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(("rows", "tolerance"), [(200, 1e-8), (3000, 0.02)])
def test_each_fold_repeats_the_whole_search(rows, tolerance):
    """With many rows the folds share their knots, which a table of their own would not."""
    data, errors = pl.DataFrame(made_up(rows)[0]).with_columns(fold=np.arange(rows) % 4), []
    for fold in range(4):
        held = data.filter(fold=fold)
        own = auto(data.remove(fold=fold).drop("fold"), folds=2)
        errors.append(np.mean((predicted(own, held) - held["y"].to_numpy()) ** 2))
    found = auto(data, fold_column="fold").fit.validated
    assert found.error == pytest.approx(np.mean(errors), rel=tolerance)


def test_units_and_the_names_of_levels_change_nothing():
    data = made_up()[0]
    other = data | {"x1": 1e6 * data["x1"] + 1e9, "x3": -data["x3"] / 1e4, "y": data["y"] * 1e-3}
    other["g"] = np.array([{"a": "z", "b": "m", "c": "b"}[level] for level in data["g"]])
    assert predicted(auto(other), other) * 1e3 == pytest.approx(
        predicted(auto(data), data), abs=1e-6
    )


def test_the_users_choices_hold():
    data = made_up()[0]
    assert not pairs_of(auto(data, pairs=0))
    assert pairs_of(auto(data, pairs=1)) == {frozenset(["x3", "x4"])}
    assert frozenset(["x3", "x4"]) not in pairs_of(auto(data, without_pairs=[("x4", "x3")]))
    assert pairs_of(auto(data, pairs=0, interactions=[("x1", "x5")])) == {frozenset(["x1", "x5"])}
    along = {name: np.resize(values[:1], 5) for name, values in data.items()} | {
        "x1": np.linspace(-0.9, 0.9, 5)
    }
    assert np.diff(predicted(auto(data, straight=["x1"]), along), 2) == pytest.approx(0, abs=1e-9)
    noise = table(*(np.random.default_rng(0).normal(size=shape) for shape in ((80, 3), 80)))
    assert not any(auto(noise).to_dict()["importance"].values())
    kept = auto(noise, keep=["x2"]).to_dict()["coefficients"]
    assert kept["x2"] == pytest.approx(np.polyfit(noise["x2"], noise["y"], 1)[0], rel=1e-3)


def test_a_line_goes_on_beyond_the_data_and_a_curve_does_not():
    x, noise = np.linspace(0, 1, 100), np.random.default_rng(0).normal(size=100) / 50
    assert predicted(auto({"x": x, "y": 2 * x + noise}), {"x": [5.0]}) == pytest.approx(10, 0.02)
    at_end, beyond = predicted(auto({"x": x, "y": np.sin(5 * x) + noise}), {"x": [1.0, 5.0]})
    assert beyond == at_end


def test_data_without_noise_are_fitted_closely():
    x = np.linspace(0, 1, 200) ** 1.5
    assert predicted(auto({"x": x, "y": 3 - 2 * x}), {"x": x}) == pytest.approx(3 - 2 * x, abs=1e-6)
    assert rms(predicted(auto({"x": x, "y": np.exp(x)}), {"x": x}) - np.exp(x)) < 1e-4


def test_gaps_have_a_level_of_their_own():
    rng = np.random.default_rng(0)
    x, is_gap = rng.uniform(size=300), rng.random(300) < 0.3
    y = np.where(is_gap, 5, x) + rng.normal(size=300) / 10
    result = auto({"x": np.where(is_gap, np.nan, x), "y": y})
    assert result.to_dict()["rows_used"] == 300
    assert predicted(result, {"x": [None, 0.5]}) == pytest.approx([5, 0.5], abs=0.05)


@pytest.mark.parametrize(("step", "period"), [(timedelta(7), 365.25), (timedelta(hours=1), 1)])
def test_dates_get_a_trend_and_seasons_that_go_on(step, period):
    days = np.arange(400) * (step / timedelta(1))
    mean = days / days[-1] + np.sin(2 * np.pi * days / period)
    start = date(2015, 1, 1) if step.days else datetime(2015, 1, 1)
    noise = np.random.default_rng(0).normal(size=400) / 10
    data = pl.DataFrame({"when": [start + k * step for k in range(400)], "y": mean + noise})
    assert rms(predicted(auto(data[:300]), data[300:]) - mean[300:]) < 0.06


def test_more_features_than_rows():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1100, 500))
    y = 2 * x[:, 7] + 2 * np.abs(x[:, 300]) + rng.normal(size=1100) / 3
    result = auto(table(x[:100], y[:100]), folds=3)
    assert list(result.to_dict()["importance"])[:2] == ["x8", "x301"]
    assert rms(predicted(result, table(x[100:], y[100:])) - y[100:]) < 0.55


def test_rare_levels_are_shrunk_most():
    rng = np.random.default_rng(0)
    g = np.repeat(np.arange(20), [1] * 2 + [20] * 18)
    y = np.append([3, -3], rng.normal(size=20)[g[2:]] + rng.normal(size=360))
    data = {"g": [f"level {k}" for k in g], "y": y}
    found, means = predicted(auto(data), data), np.bincount(g, y) / np.bincount(g)
    shares = ((found - y.mean()) / (means[g] - y.mean()))[[0, np.abs(means[g[2:]]).argmax() + 2]]
    assert 0.2 < shares[0] < 0.7 < 0.9 < shares[1] < 1


@pytest.mark.parametrize("validation", ["loo", "holdout", "forward"])
def test_every_way_of_validating(validation):
    found = auto(made_up(120)[0], validation=validation, features=["x1", "x2"]).to_dict()
    assert 0.1 < found["validated_r2"] < found["r2"] + 0.2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pairs": -1}, "from 0 up"),
        ({"straight": ["nothing"]}, "nothing"),
        ({"intercept": "none"}, "free intercept"),
        ({"folds": "loo"}, "limit is 500"),
    ],
)
def test_what_it_cannot_do_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        auto(made_up(600)[0], **options)


def test_noise_is_seen_for_what_it_is():
    r2, paired = auto_truths.on_noise(100, 8, 30)
    assert r2 <= 0.01
    assert paired <= 0.1


def test_little_is_lost_on_a_linear_truth():
    assert auto_truths.loss_on_a_line(100, 10, 1.0, 20) <= 0.03


@pytest.mark.parametrize("truth", ["a wave", "three of five"])
def test_bands_and_intervals_hold_their_level(truth):
    assert min(auto_truths.coverage(truth, 25)) >= 0.92
