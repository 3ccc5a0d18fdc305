"""The advice, on classic teaching data and on tables with a known fault or none."""

import json

import numpy as np
import polars as pl
import pytest

import lsq_gui
from lsq_gui.analysis.advice.advising import CHECKS, advice, coverage
from lsq_gui.analysis.pipeline import Pipeline
from lsq_gui.cli import main
from lsq_gui.result import Result
from tests.levels import faults
from tests.support import needs_r, run_r

CHICKS = {"target": "weight", "features": ["Time", "Diet"]}


@pytest.mark.parametrize(
    ("file", "options", "codes", "says"),
    [
        ("cases/bradford.tsv", {}, "curvature", ["p = 0.002", "from 0.542 to 0.44"]),
        ("classic/response_surface.csv", {}, "lack_of_fit", ["F = 58.14, p = 0.00076"]),
        (
            "classic/Animals.csv",
            {"transform": "log"},
            "log influence",
            ["Take the log of body", "(Brachiosaurus)", "Cook's distance 12"],
        ),
        ("classic/Animals.csv", {}, "spread", ["Take logs of both sides"]),
        ("classic/telef.csv", {}, "outliers", ["a group of outliers", "Fit robustly", "to 0.11"]),
        ("classic/DNase.csv", {}, "curvature", ["Fit a spline", "from 0.22 to 0.048"]),
        ("classic/npk.csv", {}, "codes", ["block then has p = 0.013"]),
        (
            "classic/ChickWeight.csv",
            CHICKS,
            "groups codes spread interaction",
            ["Use Chick as groups", "Diet holds"],
        ),
        ("classic/Wage.csv", {}, "leak", ["logwage gives the target away"]),
        ("classic/Wage.csv", {"features": ["age", "education"]}, "curvature spread", ["along age"]),
        ("cases/repeated_rows.csv", {"model": "lasso"}, "duplicates", ["30 of 45 rows"]),
        (
            "cases/random_walk.csv",
            {"model": "ridge", "basis": "gaussian:25"},
            "order influence",
            ["from 0.802 to 3.16"],
        ),
    ],
)
def test_classic_cases(reference_data, file, options, codes, says):
    found = lsq_gui.fit(reference_data / file, **options).advice()
    assert [remark["code"] for remark in found] == codes.split()
    assert [own for own in says if own not in " ".join(r["text"] for r in found)] == []


def test_house_prices_are_overfitted_and_size_and_quality_lead(reference_data):
    result = lsq_gui.fit(reference_data / "wild/house_prices_train.csv")
    assert "R² is 0.93 on its own rows, but 0.61" in result.advice()[0]["text"]
    mended = Pipeline().fit(result.fit.table, advice(result.fit).remarks[0].remedy)
    assert {"GrLivArea", "OverallQual"} <= {*[*lsq_gui.result.importance(mended)][:5]}


def test_copies_share_a_fold_but_replicates_that_agree_by_chance_do_not(reference_data):
    found = lsq_gui.fit(reference_data / "cases/repeated_rows.csv", model="lasso").to_dict()
    assert min(found["cv"]["error"]) ** 0.5 >= 0.7
    for data in (
        faults.experiment(np.random.default_rng(0), 300)[0],
        reference_data / "classic/Wage.csv",
    ):
        assert lsq_gui.fit(data).to_dict()["cv"]["method"] == "10-fold CV"


def test_clean_tables_seldom_get_a_remark():
    runs = [
        faults.first_codes(make, rows, 3)
        for make in faults.CLEAN.values()
        for rows in (6, 12, 40, 300)
    ]
    assert sum(own[""] for own in runs) >= 0.9 * sum(own.total() for own in runs)


@pytest.mark.parametrize("name", faults.FAULTY)
def test_a_planted_fault_comes_first_and_goes_once_mended(name):
    code, sizes, make = faults.FAULTY[name]
    rows = min(sizes[1], 300)
    assert faults.first_codes(make, rows, 3)[code] == 3
    data, options = make(np.random.default_rng([0, rows]), rows)
    fit = lsq_gui.fit(data, **options).fit
    remarks = advice(fit).remarks
    assert len(remarks) == 1
    assert code not in [
        own.finding.code for own in advice(Pipeline().fit(fit.table, remarks[0].remedy)).remarks
    ]


def test_every_check_has_a_planted_fault():
    assert {code for code, _, _ in faults.FAULTY.values()} == {*CHECKS}


def test_what_could_not_be_checked_is_said():
    found = advice(lsq_gui.fit({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]}).fit)
    assert found.unchecked["curvature"] == "too few rows"
    assert {*found.checked, *found.unchecked} == {check.title for check in CHECKS.values()}
    assert "curvature" not in coverage(found)[0]


def test_a_drift_is_not_taken_for_a_cycle_but_a_season_is():
    rng, days = np.random.default_rng(0), np.arange(0, 3000, 7)
    y = days / 900 + np.sin(2 * np.pi * days / 365.25) + rng.normal(size=len(days)) / 2
    remark = advice(lsq_gui.fit({"day": days.astype("datetime64[D]"), "y": y}).fit).remarks[0]
    assert remark.remedy.terms.basis_of("day") == "fourier:2:365.25"
    walks = rng.normal(size=(20, 300)).cumsum(axis=1)
    found = [lsq_gui.fit({"t": np.arange(300), "y": walk}).advice() for walk in walks]
    assert sum(remark["code"] == "cycle" for own in found for remark in own) <= 1


def test_a_close_calibration_gives_nothing_away():
    x = np.arange(1.0, 41)
    y = 3 * x + np.random.default_rng(0).normal(size=40) / 100
    assert lsq_gui.fit({"x": x, "y": y}).advice() == []


def test_the_command_gives_the_same_remarks(reference_data, capsys):
    path = reference_data / "cases/bradford.tsv"
    expected = lsq_gui.fit(path).advice()
    main(["fit", str(path)])
    assert f"Advice: {expected[0]['text']}" in capsys.readouterr().out
    main(["fit", str(path), "--json"])
    assert json.loads(capsys.readouterr().out)["advice"] == expected
    main(["fit", str(path), "--invert", str(path)])
    assert expected[0]["text"] in capsys.readouterr().err


def plots():
    rng, plot = np.random.default_rng(0), np.arange(48) // 4
    y = plot % 3 + rng.normal(size=12)[plot] + rng.normal(size=48) / 2
    return {"shade": np.array([*"abc"])[plot % 3], "vines": [f"v{k}" for k in plot], "y": y}


def test_a_category_that_hides_anothers_test_becomes_the_groups():
    (remark,) = lsq_gui.fit(plots()).advice()
    assert remark["code"] == "groups"
    assert "Use vines as groups: shade then has p" in remark["text"]


def test_a_name_for_each_treatment_is_no_subject():
    rng, a, b = np.random.default_rng(0), np.arange(72) % 3, np.arange(72) // 36
    data = {"a": a.astype(str), "b": b, "trt": [f"t{k}" for k in a + 3 * b]}
    data["y"] = 3 * (a == 1) * b + rng.normal(size=72)
    found = lsq_gui.fit(data, features=["a", "b"], categorical="a").advice()
    assert [own["code"] for own in found] in (["interaction"], ["lack_of_fit"])


def test_outcomes_that_are_listed_together_are_no_series():
    x = np.repeat(np.arange(5.0), 60)
    data = {"x": x, "y": (np.arange(300) % 60 < 50 - 8 * x) * 1}
    assert lsq_gui.fit(data).advice() == []


@needs_r
@pytest.mark.parametrize("options", [{}, {"groups": "block"}])
def test_a_split_plot_is_led_to_the_test_of_its_whole_plots(options, tmp_path):
    rng, row = np.random.default_rng(0), np.arange(72)
    block, plot, dose = row // 12, row // 4, row % 4
    y = block + plot % 3 / 2 + dose + 2 * rng.normal(size=18)[plot] + rng.normal(size=72)
    data = pl.DataFrame(
        {"block": [*map("b{}".format, block)], "variety": np.array([*"uvw"])[plot % 3]}
    ).with_columns(dose=dose, y=y)
    data.write_csv(tmp_path / "d.csv")
    fit = lsq_gui.fit(data, **options).fit
    first = advice(fit).remarks[0]
    assert "split plot" in first.text
    mended = Result(Pipeline().fit(fit.table, first.remedy))
    code = 'm <- aov(y ~ variety + dose + Error(block/variety), read.csv("d.csv"))'
    expected = run_r(f"{code}; out(summary(m)[[2]][[1]][1, 4:5] |> unlist())", tmp_path)
    test = mended.to_dict()["f_tests"]["variety"]
    assert [test["f"], test["p"]] == pytest.approx(expected, rel=1e-3)
    assert not mended.advice()


def test_a_target_that_is_the_rounded_mean_of_two_features_is_a_leak():
    low, width, other = np.random.default_rng(0).uniform(5, 40, (3, 60)).round(1)
    data = {"low": low, "high": low + width, "other": other, "y": (low + width / 2).round(1)}
    (remark,) = lsq_gui.fit(data).advice()
    assert "their mean is y" in remark["text"]
    assert not lsq_gui.fit(data | {"y": (0.3 * low + 1.7 * other).round(1)}).advice()


def test_an_assay_is_led_to_a_curve_with_a_background():
    dose = np.append(2000 / 2.0 ** np.arange(7), 0).repeat(2)
    signal = 0.05 + 3 * dose / (300 + dose) * np.random.default_rng(0).normal(1, 0.02, 16)
    fit = lsq_gui.fit({"conc": [*dose, np.nan, np.nan], "od": [*signal, 0.12, 1.0]}).fit
    first = advice(fit).remarks[0]
    mended = Result(Pipeline().fit(fit.table, first.remedy))
    assert (first.action, mended.to_dict()["curve"]) == ("Fit a standard curve", "logistic4")
    low, usual = mended.calibration()["note"].tail(2)
    assert ("below the lowest standard" in low, usual) == (True, None)


def test_a_model_with_nothing_to_fit_has_no_outliers():
    data = {"x": np.zeros(40), "y": np.random.default_rng(0).normal(size=40)}
    found = advice(lsq_gui.fit(data, features=["x"], intercept="none").fit)
    assert found.unchecked["outliers"] == "no term varies"


def test_a_small_summand_counts_and_a_constant_target_has_none():
    large, small, other = np.random.default_rng(0).uniform(1, 9, (3, 60)) * [[1000], [1], [1]]
    data = {"large": large, "more": large[::-1], "small": small, "other": other}
    (remark,) = lsq_gui.fit(data | {"y": large + large[::-1] + small}).advice()
    assert "and small give the target away: they add up to y" in remark["text"]
    flat = lsq_gui.fit(data | {"y": np.ones(60)}, target="y", family="normal", intercept="none")
    assert "leak" not in [own["code"] for own in flat.advice()]


@pytest.mark.parametrize(("grows", "least", "most"), [(True, 14, 20), (False, 0, 3)])
def test_an_assay_is_told_if_its_noise_grows(grows, least, most):
    dose, told = np.append(1000 / 2.0 ** np.arange(7), 0).repeat(2), 0
    mean = 0.05 + 3 * dose / (200 + dose)
    for seed in range(20):
        signal = np.random.default_rng(seed).normal(mean, 0.03 * mean if grows else 0.015)
        data = {"conc": [*dose, np.nan], "od": [*signal, 1.0]}
        told += "spread" in [own["code"] for own in lsq_gui.fit(data, curve="logistic4").advice()]
    assert least <= told <= most


def test_steps_forward_leave_two_cycles_to_learn_from():
    t = np.arange(96.0)
    y = np.sin(t * np.pi / 6) + np.cumsum(np.random.default_rng(0).normal(0, 0.2, 96))
    fit = lsq_gui.fit({"time": t, "y": y}, basis="fourier:1:12").fit
    (remedy,) = [own.remedy for own in advice(fit).remarks if "forward" in (own.action or "")]
    assert remedy.validation.folds == 3
    for steps, is_warned in ((3, False), (10, True)):
        messages = (
            Pipeline().fit(fit.table, remedy.changed(folds=steps, time_column="time")).messages
        )
        assert ("short_stretch" in [own.code for own in messages]) == is_warned


def test_a_subjects_number_is_not_the_target():
    data = {"effort": np.random.default_rng(0).normal(size=12), "Subject": np.arange(12) // 3}
    assert lsq_gui.fit(data).fit.target == "effort"


def test_a_feature_of_a_joint_basis_is_not_taken_for_a_slope():
    rng = np.random.default_rng(0)
    x, z = np.exp(rng.normal(size=(2, 300)))
    data = {"x": x, "z": z, "y": np.log(x) + rng.normal(size=300) / 20}
    found = lsq_gui.fit(data, joint_features=["x", "z"], joint_basis="gaussian:4").advice()
    assert "curvature" in [own["code"] for own in found]


def followed(data, **options):
    """The actions that a user takes who always takes the first, and the fit that they end with."""
    fit, actions = lsq_gui.fit(data, **options).fit, []
    while first := next((own for own in advice(fit).remarks if own.remedy), None):
        fit, actions = Pipeline().fit(fit.table, first.remedy), [*actions, first.action]
        assert len(actions) < 8
    return actions, fit


def in_r(expression, folder):
    run_r(f'write.csv({expression}, "data.csv", row.names = FALSE)', folder)
    return folder / "data.csv"


def test_the_names_of_standards_are_no_subjects():
    x = np.append(np.repeat([0, *(15.6 * 2.0 ** np.arange(8))], 2), [np.nan] * 4)
    y = 0.05 + 3 / (1 + 500 / np.nan_to_num(x, nan=100).clip(1e-9))
    y *= np.exp(np.random.default_rng(0).normal(size=22) / 30)
    actions, fit = followed({"Sample": [f"S{k // 2}" for k in range(22)], "Conc": x, "OD": y})
    assert (actions[0], fit.spec.curve.curve) == ("Fit a standard curve", "logistic4")


@needs_r
def test_the_cakes_become_a_split_plot_and_their_angles_are_no_counts(tmp_path):
    actions, fit = followed(in_r("lme4::cake[1:4]", tmp_path))
    assert actions[:2] == ["Use replicate as groups", "Use the sets as groups"]
    assert fit.family.link is None


@needs_r
def test_coarse_scores_are_no_copies_and_near_certainty_makes_no_patterns(tmp_path):
    # By R's likelihood ratios, the best of the 36 pairs has p = 0.009, which is chance.
    actions, fit = followed(in_r("MASS::biopsy", tmp_path))
    assert (fit.target, actions, advice(fit).remarks) == ("class", [], [])


@needs_r
def test_a_curved_feature_interacts_as_a_curve(tmp_path):
    _, fit = followed(in_r("CO2", tmp_path))
    pairs = {frozenset(own) for own in fit.spec.terms.interactions}
    assert pairs == {frozenset(["conc", other]) for other in ("Type", "Treatment")}
    at_95 = pl.DataFrame({"Type": ["Quebec", "Mississippi"]}).with_columns(
        conc=95, Treatment=pl.lit("chilled"), Plant=pl.lit("new")
    )
    assert np.diff(Result(fit).predict(at_95)["prediction"]) == pytest.approx([-3.62], abs=0.3)


@needs_r
def test_a_short_series_is_validated_forward_from_enough_rows(tmp_path):
    quarters = 'paste0(rep(1960:1980, each = 4), " Q", 1:4)'
    _, fit = followed(in_r(f"data.frame(q = {quarters}, eps = c(JohnsonJohnson))", tmp_path))
    assert fit.spec.validation.method == "forward"
    assert fit.validated_r2(fit.validated) > 0.8


@pytest.mark.parametrize(
    ("last", "target"),
    [
        ({"ill": ["no", "yes"] * 6}, "ill"),
        ({"class": ["a", "b"] * 6}, "class"),
        ({"sex": ["f", "m"] * 6}, "v"),
        ({"price": np.arange(12.0) ** 2, "sold": ["no", "yes"] * 6}, "price"),
        ({"age": [8, 10, 12] * 4}, "v"),
        ({"Zip": 10_000 + np.arange(12) ** 3 % 7}, "v"),
    ],
)
def test_the_default_target_is_an_outcome(last, target):
    u, v = np.random.default_rng(0).normal(size=(2, 12))
    assert lsq_gui.fit({"u": u, "v": v, **last}).fit.target == target
