"""Curves through the Python functions: published results, intervals, groups and the bench."""

import numpy as np
import polars as pl
import pytest
from scipy import optimize, stats
from scipy.optimize import curve_fit

import lsq_gui
from lsq_gui.analysis.equation import equation
from lsq_gui.analysis.samples import FOLDER
from lsq_gui.cli import main
from tests.support import codes, fitted, needs_r, run_r


def decay(count=24, noise=0.1, seed=0):
    rng, t = np.random.default_rng(seed), np.linspace(0, 10, count // 2).repeat(2)
    return {
        "t": t,
        "g": [*"ab"] * (count // 2),
        "y": 4 * np.exp(-t / 2) + 1 + noise * rng.normal(size=count),
    }


def exponential(t, span, k, plateau):
    return span * np.exp(-k * t) + plateau


def values(found, key):
    return list(found[key].values())


def test_puromycin(reference_data):
    path, options = reference_data / "classic/Puromycin.csv", {"curve": "michaelis-menten"}
    found = fitted(path, row_filter="state = 'treated'", **options)
    assert found["coefficients"] == pytest.approx({"Vmax": 212.6837, "Km": 0.0641213}, rel=1e-6)
    assert values(found, "std_errors") == pytest.approx([6.9472, 0.0082810], rel=1e-5)
    # R interpolates its profile, which costs it the fourth digit.
    ends = values(found, "low") + values(found, "high")
    assert ends == pytest.approx([197.302, 0.046925, 229.290, 0.086160], rel=1.2e-4)
    tests = fitted(path, by="state", **options)["f_tests"]
    assert [tests["Vmax"]["f"], tests["Vmax"]["p"]] == pytest.approx([25.52, 7.08e-5], rel=1e-3)
    assert [tests["Km"]["f"], tests["Km"]["p"]] == pytest.approx([1.718, 0.206], rel=3e-3)
    shared = fitted(path, by="state", shared="Km", **options)
    assert list(shared["coefficients"]) == ["Vmax[treated]", "Vmax[untreated]", "Km"]
    assert shared["f_tests"]["Km"]["p"] == pytest.approx(tests["Km"]["p"], rel=1e-6)


def test_dnase(reference_data):
    result = lsq_gui.fit(
        reference_data / "classic/DNase.csv", curve="logistic4", row_filter="Run = 1"
    )
    expected = [-0.007897, 2.377239, 4.51499, 0.941107]
    assert values(result.to_dict(), "coefficients") == pytest.approx(expected, abs=1e-6)
    read = result.invert({"density": [0.8, 1.9]})
    assert read["estimate"].to_list() == pytest.approx([2.21786, 19.685], rel=5e-6)
    assert read["note"].to_list() == [None, "above the standards: extrapolated in conc"]


def test_a_decay_with_its_deviations(reference_data):
    found = fitted(reference_data / "cases/decay_with_sd.tsv", curve="A*exp(-k*x)")
    assert values(found, "coefficients") == pytest.approx([1016.86, 0.0590999], rel=3e-6)
    assert values(found, "std_errors") == pytest.approx([14.92, 0.0007733], rel=5e-5)
    assert (
        fitted(reference_data / "cases/decay_with_sd.tsv", model="curve")["curve"]
        == "decay-to-zero"
    )


def test_errors_bands_and_derived_quantities_follow_the_delta_method():
    data = decay()
    result, (best, covariance) = (
        lsq_gui.fit(data, curve="exponential-decay"),
        curve_fit(exponential, data["t"], data["y"]),
    )
    found = result.to_dict()
    assert values(found, "std_errors") == pytest.approx(np.sqrt(covariance.diagonal()), rel=1e-4)
    half_life = found["derived"]["half-life"]
    assert half_life["se"] == pytest.approx(
        np.log(2) / best[1] ** 2 * covariance[1, 1] ** 0.5, 1e-4
    )
    assert half_life["low"] == pytest.approx(np.log(2) / found["high"]["k"])
    slopes = np.array([np.exp(-3 * best[1]), -3 * best[0] * np.exp(-3 * best[1]), 1])
    (row,) = result.predict({"t": [3.0]}).to_dicts()
    half_width = stats.t.ppf(0.975, 21) * np.sqrt(slopes @ covariance @ slopes)
    assert row["mean_high"] - row["prediction"] == pytest.approx(half_width, rel=1e-4)


def test_an_interval_ends_where_holding_the_parameter_costs_enough():
    found = fitted(decay(noise=0.5), curve="exponential-decay")
    for end in ("low", "high"):
        held = fitted(decay(noise=0.5), curve="exponential-decay", fixed={"k": found[end]["k"]})
        assert (held["mse"] / found["mse"] - 1) * 21 == pytest.approx(
            stats.f.ppf(0.95, 1, 21), 1e-4
        )
        assert held["std_errors"]["k"] is None


@pytest.mark.parametrize("options", [{"fold_column": "fold"}, {"folds": "loo"}])
def test_validation_refits_each_fold(options):
    data = pl.DataFrame(decay()).with_columns(fold=pl.int_range(24) % 3)
    folds, errors = data["fold"].to_numpy() if "fold_column" in options else np.arange(24), []
    t, y = data["t"].to_numpy(), data["y"].to_numpy()
    for fold in np.unique(folds):
        best = curve_fit(exponential, t[folds != fold], y[folds != fold])[0]
        errors += ((y - exponential(t, *best))[folds == fold] ** 2).tolist()
    found = fitted(data, target="y", features="t", curve="exponential-decay", **options)
    assert found["cv"]["error"] == pytest.approx([np.mean(errors)], rel=1e-4)


@needs_r
def test_weights_and_lack_of_fit_equal_r(tmp_path):
    data = pl.DataFrame(decay()).with_columns(v=1 + pl.col("t"))
    data.write_csv(tmp_path / "d.csv")
    theirs = run_r(
        """d <- read.csv('d.csv'); m <- nls(y ~ a*exp(-k*t), d, list(a=4, k=0.3), weights=v,
        control=list(tol=1e-8, maxiter=500)); full <- lm(y ~ factor(t), d, weights=v)
        out(c(coef(m), AIC(m), (deviance(m) - deviance(full)) / 10 / (deviance(full) / 12)))""",
        tmp_path,
    )
    found = fitted(data, target="y", features="t", weights="v", curve="decay-to-zero")
    ours = [*values(found, "coefficients"), found["aic"], found["lack_of_fit"]["f"]]
    assert ours == pytest.approx(theirs, rel=1e-6)


def test_a_robust_curve_ignores_a_cluster_of_outliers():
    data = decay(60)
    data["y"][20:30] += 5
    plain, robust = (
        fitted(data, curve="exponential-decay", family=f) for f in ("normal", "robust")
    )
    assert values(robust, "coefficients") == pytest.approx([4, 0.5, 1], rel=0.06)
    assert abs(plain["coefficients"]["k"] - 0.5) > 0.2


def test_a_bound_holds_and_is_named():
    result = lsq_gui.fit(decay(), curve="exponential-decay", bounds={"Plateau": (None, 0.5)})
    held = fitted(decay(), curve="exponential-decay", fixed={"Plateau": 0.5})
    assert result.to_dict()["coefficients"] == pytest.approx(held["coefficients"])
    assert any("bound" in text and "Plateau" in text for text in result.messages)


def test_what_the_data_leave_open_is_named_and_has_no_interval_there():
    x = np.arange(1.0, 11)
    y = x - 0.004 * x**2 + np.resize([0.3, -0.3], 10)
    result = lsq_gui.fit({"x": x, "y": y}, curve="michaelis-menten")
    assert "The data do not bound Vmax from above and Km from above" in result.messages[0]
    assert (result.to_dict()["high"]["Km"], result.to_dict()["low"]["Km"] > 0) == (None, True)
    result = lsq_gui.fit({"x": x, "y": x + x**2 / 9}, curve="michaelis-menten")
    assert codes(result) & {"not_converged", "undetermined"}
    assert "a and b" in lsq_gui.fit({"x": x, "y": y}, curve="a*b*x + c").messages[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"curve": "a*ln(t) + b"}, "no value in rows 1 and 2.*LN"),
        ({"curve": "a/t"}, "divides by 0"),
        ({"curve": "michaelis"}, "no curve called"),
        ({"curve": "a*y"}, "y is none"),
        ({"curve": "a*AVG(t)"}, "cannot use AVG"),
        ({"curve": "a*exp(t, 2)"}, "EXP cannot take 2"),
        ({"curve": "2*t"}, "needs 1 to"),
        ({"curve": "a + b"}, "uses no column"),
        ({"curve": "hill:2"}, "Only a peak"),
        ({"curve": "hill", "fixed": {"km": 1}}, "parameters are Vmax, K and h"),
        ({"curve": "hill", "bounds": {"h": (2, 1)}}, "No value of h"),
        ({"curve": "hill", "target": "g"}, "fits an amount"),
        ({"curve": "gaussian-peak:8"}, "25 parameters"),
    ],
)
def test_refusals_name_the_cause(options, cause):
    with pytest.raises(lsq_gui.InputError, match=cause):
        lsq_gui.fit(decay(), **{"target": "y"} | options)


def test_the_command_takes_every_option_of_a_curve(tmp_path, capsys):
    pl.DataFrame(decay()).write_csv(path := tmp_path / "d.csv")
    flags = "--curve a*exp(-k*t)+c --by g --shared k --fixed c=1 --start k=2 --bounds a=0:"
    assert main(["fit", str(path), *flags.split()]) == 0
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("a[b]", "k differs", "a differs"))


def test_unknowns_by_sample_with_their_dilution_and_the_standards_recovery():
    data = lsq_gui.read(FOLDER / "elisa.csv")
    result = lsq_gui.fit(data, curve="logistic4")
    table = {row["nominal"] or row["sample"]: row for row in result.calibration().to_dicts()}
    base, plateau, middle, slope = values(result.to_dict(), "coefficients")

    def read(sample):
        y = data.filter(Sample=sample)["OD450"].to_numpy()
        return middle * ((base - plateau) / (y - plateau) - 1) ** (1 / slope)

    own, row = 10 * read("P03"), table["P03"]
    expected = [3, own.mean(), own.std(ddof=1), 100 * own.std(ddof=1) / own.mean()]
    assert [row[name] for name in ("n", "mean", "SD", "%CV")] == pytest.approx(expected)
    single = result.invert({"OD450": [row["reading"]]}).to_dicts()[0]
    assert 10 * single["low"] < row["low"] < 950 < row["high"] < 10 * single["high"]
    assert "above the standards" in table["P05"]["note"]
    assert table[125]["% recovery"] == pytest.approx(100 * read("Std 5").mean() / 125)
    assert table[125]["sample"] == "Std 5"


def test_unknowns_are_not_pooled_for_being_called_unknown_and_a_line_has_its_limits():
    x, y = np.arange(6.0), np.array([0.02, 1.01, 2.05, 2.97, 4.02, 4.96])
    data = {"Type": ["Standard"] * 6 + ["Unknown"] * 2, "Dilution": [None] * 6 + ["1:10", "neat"]}
    result = lsq_gui.fit(data | {"Conc": [*x, None, None], "Abs": [*y, 1.5, 2.5]})
    line = stats.linregress(x, y)
    expected = (np.array([1.5, 2.5]) - line.intercept) / line.slope * [10, 1]
    assert result.calibration()["mean"][-2:].to_list() == pytest.approx(expected)
    sigma = np.sqrt(((y - line.intercept - line.slope * x) ** 2).sum() / 4)
    assert result.to_dict()["lod"] == pytest.approx(3.3 * sigma / line.slope)


def test_rounding_is_not_shown_as_a_coefficient():
    x = np.linspace(0.1, 0.9, 9)
    noise = np.array([1, -2, 1, 0, 0, 0, 1, -2, 1]) / 100
    for y in (2.007 * x, 2.007 * x + noise):
        assert equation(lsq_gui.fit({"x": x, "y": y}).fit) == "y = 2.007·x"


def test_a_built_in_curve_keeps_its_meaning_under_a_log():
    data = decay(60)
    found = fitted(data, curve="exponential-decay", features="t", transform="log")
    best = optimize.least_squares(
        lambda p: np.log(p[0] * np.exp(-p[1] * data["t"]) + p[2]) - np.log(data["y"]),
        [4, 0.5, 1],
        xtol=1e-14,
        ftol=1e-14,
    )
    assert values(found, "coefficients") == pytest.approx(best.x, rel=1e-6)


def test_formulas_as_other_programs_write_them():
    found = [fitted(decay(), features="t", curve=c) for c in ("a*e^(-k*X) + c", "a*exp(-k*t) + c")]
    assert found[0]["coefficients"] == pytest.approx(found[1]["coefficients"])


def test_a_ratio_of_positive_parameters_has_a_positive_interval():
    data = {"x": [1, 2, 3, 4, 5, 7], "y": [8.3, 10.3, 19, 16, 15.6, 19.8]}
    assert fitted(data, curve="michaelis-menten")["derived"]["Vmax/Km"]["low"] > 0


def test_a_sample_with_a_reading_off_the_curve_lies_within_its_interval():
    dose = np.append(0, np.geomspace(0.1, 100, 7)).repeat(2)
    y = 0.1 + 2 * dose / (5 + dose) + np.resize([0.01, -0.01], 16)
    data = {"Sample": ["std"] * 16 + ["P"] * 2, "dose": [*dose, None, None], "y": [*y, 0.05, 0.4]}
    result = lsq_gui.fit(data, model="curve")
    assert result.to_dict()["curve"] == "logistic4"
    row = result.calibration().row(-1, named=True)
    assert row["low"] < row["mean"] < row["high"]
    assert row["mean"] == pytest.approx(result.invert({"y": [0.225]})["estimate"][0])


def test_a_group_that_only_comes_later_is_validated_as_a_usual_one():
    data = decay() | {"g": [*"ab"] * 9 + ["c"] * 6}
    found = fitted(data, curve="exponential-decay", by="g", shared=["k"], time_column="t")
    assert np.isfinite(found["cv"]["error"]).all()


def test_very_many_groups_get_symmetric_intervals():
    rng, t = np.random.default_rng(0), np.tile(np.arange(1.0, 6), 80)
    data = {"t": t, "g": np.repeat([f"g{k}" for k in range(80)], 5), "y": np.exp(-t / 3)}
    data["y"] += rng.normal(0, 0.01, len(t))
    curve = lsq_gui.fit(data, target="y", curve="a*exp(-k*t)", by="g").fit.curve
    assert curve.ends(0.95).mean(axis=0) == pytest.approx(curve.tangent.point, rel=1e-12)


def test_a_text_target_is_refused_for_a_curve():
    data = {"a": [1, 2, 3, 4.0], "b": [2, 1, 5, 4.0], "vote": ["x", "y", "x", "y"]}
    with pytest.raises(lsq_gui.InputError, match="vote"):
        lsq_gui.fit(data, target="vote", family="robust", curve="power")


def test_letting_a_parameter_go_needs_a_row_for_it():
    fit = lsq_gui.fit({"t": [2.0], "y": [3.0]}, target="y", curve="a*t+b", fixed={"b": 1}).fit
    with pytest.raises(lsq_gui.InputError, match="2 parameters for only 1 row"):
        fit.analysis.near(fit.spec.with_fixed("b", None))
