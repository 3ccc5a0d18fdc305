"""What each role does, and how the roles are guessed."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm

import lsq_gui
from lsq_gui.analysis.pipeline import Columns
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.kernels import compilation
from lsq_gui.data import table_from
from lsq_gui.data.replicates import replicates_in, stacked
from lsq_gui.views.data.overview import overview

RNG = np.random.default_rng(0)
X = RNG.uniform(1, 50, 40)
Y = 3 + 2 * np.log(X) + RNG.normal(size=40) / 5
SD = RNG.uniform(0.1, 0.5, 40)
SHUFFLED = RNG.permutation(40) + 1000


@pytest.mark.parametrize(
    "other",
    [
        {"id": np.arange(40)},
        {"PatientID": np.arange(40) // 4},
        {"customer_id": SHUFFLED * 7},
        {"customerid": SHUFFLED * 7},
        {"Sample No.": SHUFFLED},
        {"batch": np.ones(40)},
        {"x_err": SD},
        {"y %CV": SD},
    ],
    ids=lambda other: next(iter(other)),
)
def test_what_is_neither_target_nor_feature(other):
    data = lsq_gui.fit({"x": X, "y": Y, **other}).fit.spec.data
    assert (data.target, data.features, data.sd) == ("y", ("x",), None)


@pytest.mark.parametrize("name", ["acid", "NO", "Index", "errors", "number of rooms", "se_rate"])
def test_names_that_only_look_so_are_measurements(name):
    assert lsq_gui.fit({"x": X, "u": SD, name: SHUFFLED * 7}).fit.target == name


@pytest.mark.parametrize(
    "name", ["SD", "y_err", "yerr", "dy", "y (SEM)", "std. dev.", "±", "sigma", "SE"]
)
def test_an_error_column_weights_its_target(name):
    data = lsq_gui.fit({"x": X, "y": Y, name: SD}).fit.spec.data
    assert (data.target, data.features, data.sd) == ("y", ("x",), name)
    assert lsq_gui.fit({"x": X, "y": Y, name: SD}, features=["x"]).fit.spec.data.sd is None


def test_the_source_of_a_computed_target_is_no_feature():
    computed = {"ln": "LN(y)", "twice": "2 * y"}
    assert lsq_gui.fit({"x": X, "y": Y}, computed=computed, target="ln").to_dict()["features"] == [
        "x"
    ]


@pytest.mark.parametrize(
    ("transform", "target", "weights"),
    [("none", Y, SD**-2), ("log", np.log(Y), (Y / SD) ** 2), ("sqrt", Y**0.5, 4 * Y / SD**2)],
)
def test_sd_equals_weighted_least_squares(transform, target, weights):
    result = lsq_gui.fit({"x": X, "y": Y, "s": SD}, sd="s", transform=transform)
    found, known = result.to_dict(), sm.WLS(target, sm.add_constant(X), weights).fit()
    assert [*found["std_errors"].values(), found["chi2_per_df"]] == pytest.approx(
        [*known.bse, known.scale]
    )
    low = known.get_prediction([[1, X[0]]], weights=weights[0]).conf_int(obs=True)[0, 0]
    ours = result.predict({"x": X[:1], "y": Y[:1], "s": SD[:1]})["low"].to_numpy()
    assert result.fit.transform.forward(ours) == pytest.approx(low)


@pytest.mark.parametrize("options", [{}, {"se": "hc3"}, {"model": "lasso", "basis": "spline:4"}])
def test_counts_give_the_results_of_repeated_rows(options):
    compilation.load()  # else one fit may run uncompiled, and round otherwise than the other
    counts = np.arange(40) % 4
    counted = lsq_gui.fit({"x": X, "n": counts, "y": Y}, counts="n", **options).to_dict()
    repeated = lsq_gui.fit({"x": X.repeat(counts), "y": Y.repeat(counts)}, **options).to_dict()
    assert counted | {"messages": []} == repeated | {"messages": []}


@pytest.mark.parametrize(
    ("role", "value", "cause"),
    [
        ("counts", 1.5, "no whole number"),
        ("counts", 1e9, "the limit"),
        ("sd", 0.0, "0 or less in row 1"),
    ],
)
def test_bad_counts_and_deviations_are_named(role, value, cause):
    with pytest.raises(lsq_gui.InputError, match=cause):
        lsq_gui.fit({"x": X, "y": Y, "c": [value] + [1.0] * 39}, **{role: "c"})


def test_a_logged_feature_keeps_its_units_in_predictions_and_unknowns():
    result = lsq_gui.fit({"x": [0, *X], "y": [0, *Y]}, logged=["x"])
    plain = lsq_gui.fit({"x": np.log(X), "y": Y})
    assert result.to_dict()["coefficients"]["log(x)"] == plain.to_dict()["coefficients"]["x"]
    assert "1 row left out: x is 0 or less, which has no log." in result.messages
    found = result.predict({"x": [10, -1]})
    assert found.row(0)[:5] == pytest.approx(plain.predict({"x": [np.log(10)]}).row(0)[:5])
    assert found.row(1)[::5] == (None, "x is 0 or less, which has no log")
    assert result.invert({"y": [8]}).row(0)[:3] == pytest.approx(
        np.exp(plain.invert({"y": [8]}).row(0)[:3])
    )


@pytest.mark.parametrize(
    ("names", "value"),
    [
        (["Rep1", "Rep2", "Rep3"], "Value"),
        (["OD_1", "OD_2", "OD_3"], "OD"),
        (["Abs", "Abs (2)", "Abs (3)"], "Abs"),
        (["Trial 1 (s)", "Trial 2 (s)", "Trial 3 (s)"], "Value"),
        (["A", "B", "C"], "Value"),
    ],
)
def test_replicates_are_found_and_stacked_without_their_summaries(names, value):
    readings = Y + np.random.default_rng(1).normal(size=(3, 40)) / 10
    summaries = {"Mean": readings.mean(0), "SD": readings.std(0)}
    table = table_from({"dose": X, **dict(zip(names, readings, strict=True)), **summaries})
    assert replicates_in(table.frame) == tuple(names)
    assert lsq_gui.fit(table).to_dict()["features"] == ["dose"]
    frame = stacked(table, names).frame
    assert frame.columns == ["dose", "Replicate", value]
    assert frame[value].to_list() == readings.T.ravel().tolist()


def test_the_overview_sees_curves_levels_and_noise():
    rng = np.random.default_rng(2)
    line, bend, noise = rng.uniform(-1, 1, (3, 5000))
    group = rng.choice(["a", "b"], 5000)
    parts = {"line": line, "bend": 2 * bend**2, "group": 1.0 * (group == "a")}
    y = sum(parts.values())
    frame = pl.DataFrame({"line": line, "bend": bend, "group": group, "noise": noise, "y": y})
    frame[0, "noise"] = None
    found = {
        own.name: own for own in overview(Columns(table_from(frame)), Spec().changed(target="y"))
    }
    for name, part in parts.items():
        assert found[name].explains == pytest.approx(part.var() / y.var(), abs=0.03)
    assert [name for name, own in found.items() if own.is_curved] == ["bend"]
    assert (found["noise"].gaps, found["noise"].explains) == (1, pytest.approx(0, abs=0.002))


@pytest.mark.parametrize(
    ("name", "values"), [("Se", SD), ("Se (ppm)", SD), ("sigma", 5 * X), ("error", X)]
)
def test_a_measure_that_is_named_like_an_error_is_the_target(name, values):
    data = lsq_gui.fit({"u": SHUFFLED * 7, "v": Y, name: values}).fit.spec.data
    assert (data.target, data.sd) == (name, None)


@pytest.mark.parametrize("name", ["Level", "Conc", "Load (kg)"])
def test_standards_that_count_up_are_fitted_without_their_names(name):
    table = {"Sample": [*"ABCDEF"], name: range(6), "Abs": Y[:6]}
    assert lsq_gui.fit(table).fit.spec.data.features == (name,)


def test_an_amount_with_a_unit_is_no_running_number():
    table = {"Load (kg)": range(40), "x": X, "y": Y}
    assert lsq_gui.fit(table).fit.spec.data.features == ("Load (kg)", "x")


def test_a_wide_table_keeps_its_rows_though_a_sparse_column_follows_the_target():
    wide = {f"v{k}a": np.roll(X, k) for k in range(1, 13)}
    sparse = np.where(np.arange(40) < 6, Y**2, np.nan)
    assert lsq_gui.fit({**wide, "late": sparse, "y": Y}).to_dict()["rows_used"] == 40


def test_the_target_of_spectra_is_the_column_before_them():
    values = np.random.default_rng(0).normal(size=(61, 20))
    spectra = {f"{900 + 2 * k} nm": own for k, own in enumerate(values[1:])}
    assert lsq_gui.fit({"fat": values[0], **spectra}).fit.target == "fat"
    assert lsq_gui.fit(spectra).fit.target == "1018 nm"


@pytest.mark.parametrize(
    ("name", "levels", "is_target"),
    [
        ("Churned", ["Yes", "No"], True),
        ("diagnosis", ["B", "M"], True),
        ("axis", ["x", "y"], False),
        ("train", ["T", "F"], False),
        ("isTest", [True, False], False),
    ],
)
def test_a_last_column_of_two_levels_is_the_target_only_if_it_is_an_answer(name, levels, is_target):
    found = lsq_gui.fit({"a": X, "b": Y, name: levels * 20}).to_dict()
    assert found["target"] == (name if is_target else "b")
