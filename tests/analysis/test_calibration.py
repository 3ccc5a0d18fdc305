"""Inverse prediction, beside Fieller's formula and statsmodels' prediction intervals."""

import io

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy import stats

import lsq_gui
from lsq_gui.cli import main
from tests.support import MODELS

X = np.repeat([0.0, 0.5, 1, 2, 4, 6, 8], 3)
NOISE = np.random.default_rng(0).normal(size=len(X))


@pytest.mark.parametrize("slope", [0.3, -2e-7])
@pytest.mark.parametrize("origin", [0, 1e6])
def test_a_straight_line_gives_fiellers_interval(slope, origin):
    y, readings = slope * (3 + X + NOISE / 5), slope * np.array([3.2, 7.0, 12.5])
    found = lsq_gui.fit({"x": X + origin, "y": y}).invert({"y": readings})
    b, a = np.polyfit(X, y, 1)
    n, sxx = len(X), np.var(X) * len(X)
    reach = stats.t.ppf(0.975, n - 2) ** 2 * np.sum((y - a - b * X) ** 2) / (n - 2)
    for row, gap in zip(found.iter_rows(), readings - y.mean(), strict=True):
        ends = np.roots([b**2 - reach / sxx, -2 * b * gap, gap**2 - reach * (1 + 1 / n)])
        expected = X.mean() + np.array([gap / b, *sorted(ends)])
        assert np.array(row[:3]) - origin == pytest.approx(expected, abs=1e-8)
    assert found["note"].to_list() == [None, None, "above the standards: extrapolated in x"]


def test_a_weighted_curve_on_a_log_scale_is_read_at_its_prediction_limits():
    y, v = np.exp(0.4 * X - 0.02 * X**2 + NOISE / 50), 1 / (1 + X)
    result = lsq_gui.fit({"x": X, "v": v, "y": y}, basis="poly:2", transform="log", weights="v")
    found = np.array(result.invert({"y": [3.0], "v": [0.2]}).row(0)[:3])
    peer = sm.WLS(np.log(y), np.vander(X, 3), v).fit()
    band = peer.get_prediction(np.vander(found, 3), weights=0.2).summary_frame()
    edges = [band["mean"][0], band["obs_ci_upper"][1], band["obs_ci_lower"][2]]
    assert edges == pytest.approx([np.log(3)] * 3, abs=1e-10)


@pytest.mark.parametrize("model", MODELS)
def test_every_model_reads_back_its_own_predictions(model):
    result = lsq_gui.fit({"x": X, "y": X**1.5 + NOISE / 9}, model=model, basis="spline:2")
    found = result.invert({"y": result.predict({"x": [0.7, 5.0]})["prediction"]})
    assert found["estimate"].to_list() == pytest.approx([0.7, 5.0], abs=1e-10)
    assert (found["low"] < found["estimate"]).all()


def test_readings_without_one_answer_say_why():
    result = lsq_gui.fit({"x": X, "y": (X - 2) ** 2 + NOISE / 100}, basis="poly:2")
    found = result.invert({"y": [1.0, 9.0, -5.0, None, 1e6]})
    assert found["estimate"].to_list() == [None, pytest.approx(5, abs=0.01), None, None, None]
    off = "off the curve, or too far beyond the data"
    twice = "the curve has this value more than once"
    assert found["note"].to_list() == [twice, None, off, "y is not a number", off]
    vague = lsq_gui.fit({"x": X, "y": X / 50 + NOISE}).invert(
        {"y": [float(np.mean(X / 50 + NOISE))]}
    )
    assert vague.row(0) == (
        pytest.approx(X.mean()),
        None,
        None,
        "the data do not bound the interval",
    )
    flat = lsq_gui.fit({"x": X, "y": X}, model="lasso", lam=1e9).invert({"y": [1.0]})
    assert flat.row(0) == (None, None, None, off)


def test_what_cannot_be_inverted_is_refused():
    with pytest.raises(lsq_gui.InputError, match="one numeric feature"):
        lsq_gui.fit({"x": X, "u": NOISE, "y": X}).invert({"y": [1]})
    with pytest.raises(lsq_gui.InputError, match="lacks y"):
        lsq_gui.fit({"x": X, "y": X}).invert({"x": [1]})


def standards(replicates=3):
    levels = np.repeat([0.0, 0.5, 1, 2, 4, 6, 8], replicates)
    return {
        "sample": [*(f"Std {c:g}" if c else "Blank" for c in levels), "Well", "Tap", "River"],
        "amount": [*levels, None, None, None],
        "signal": [*(0.1 * levels + NOISE[: len(levels)] / 500), 0.3, 0.5, 0.7],
    }


@pytest.mark.parametrize("replicates", [1, 3])
def test_standards_with_unknowns_need_no_options(replicates, tmp_path, capsys):
    pl.DataFrame(standards(replicates)).write_csv(path := tmp_path / "run.csv")
    assert lsq_gui.fit(path).to_dict()["features"] == ["amount"]
    assert lsq_gui.fit(path, basis={"amount": "poly:2"}).to_dict()["features"] == ["amount"]
    assert main(["fit", str(path), "--invert", str(path)]) == 0
    printed = pl.read_csv(io.StringIO(capsys.readouterr().out))
    assert printed["estimate"][-3:].to_list() == pytest.approx([3, 5, 7], abs=0.05)


def test_one_mistyped_label_is_still_a_label():
    data = standards()
    data["sample"][4] = data["sample"][4].upper()
    assert lsq_gui.fit(data).to_dict()["features"] == ["amount"]


def test_a_category_beside_its_code_is_not_taken_for_a_label():
    code = np.arange(40) % 5
    data = {"kind": np.array(list("abcde"))[code], "code": code * 10, "y": np.sin(range(40))}
    assert lsq_gui.fit(data).to_dict()["features"] == ["kind", "code"]


@pytest.mark.parametrize("given", ["computed", "typed"])
def test_weights_of_one_over_x_squared_carry_over_to_new_rows(given):
    x, noise = X[3:], NOISE[3:]
    data = {"x": x, "y": 2 + 30 * x + x * noise}
    if given == "typed":
        result = lsq_gui.fit({"w": 7 / x**2, **data}, weights="w")
    else:
        result = lsq_gui.fit(data, weights="w", computed={"w": "1 / POWER(x, 2)"})
    peer = sm.WLS(data["y"], np.vander(x, 2), x**-2).fit()
    at = np.array([0.6, 3.0, 7.5])
    band = peer.get_prediction(np.vander(at, 2), weights=at**-2).summary_frame()
    assert result.predict({"x": at})["high"].to_numpy() == pytest.approx(band["obs_ci_upper"])
    assert result.invert({"y": band["obs_ci_upper"]})["low"].to_numpy() == pytest.approx(at)
    assert result.invert({"y": band["obs_ci_lower"]})["high"].to_numpy() == pytest.approx(at)


def test_other_weights_are_computed_for_new_rows_or_said_to_be_missing():
    data = {"x": X, "y": X + NOISE}
    computed = lsq_gui.fit(data, weights="w", computed={"w": "1 / (1 + x)"}).predict({"x": [7.0]})
    typed = lsq_gui.fit({"w": 1 / (1 + X), **data}, weights="w")
    assert computed.row(0) == pytest.approx(typed.predict({"x": [7.0], "w": [1 / 8]}).row(0))
    assert typed.predict({"x": [7.0]})["note"][0].startswith("no w: the interval is for any row")
