"""From a table's columns to a model, and from the model to predictions."""

import datetime
import inspect

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict

import lsq_gui
from lsq_gui import InputError
from lsq_gui.analysis.pipeline.stages import Pipeline
from lsq_gui.analysis.samples import SAMPLES
from lsq_gui.analysis.spec.keywords import public_options
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.bases.block import Inputs
from lsq_gui.core.bases.fourier import strongest_period
from lsq_gui.data import table_from
from tests.support import MODELS, codes, coefficients_of, correlated, fitted, predictions, table


def wavy(rows=80):
    rng = np.random.default_rng(0)
    x = rng.uniform(2, 12, rows)
    return x, np.sin(x) + rng.normal(size=rows) / 5


def documented_columns(basis, x):
    span = np.ptp(x)
    even = np.linspace(x.min(), x.max(), 5)
    quantiles = np.quantile(x, np.linspace(0, 1, 5))
    angle = 2 * np.pi * x[:, None] / 3.5
    return {
        "gaussian:5:1.5": np.exp(-((x[:, None] - even) ** 2) / (2 * (1.5 * span / 4) ** 2)),
        "gaussian:5:quantile": np.exp(
            -((x[:, None] - quantiles) ** 2) / (2 * np.gradient(quantiles) ** 2)
        ),
        "sigmoid:5": 1 / (1 + np.exp(-(x[:, None] - even) / (0.5 * span / 4))),
        "fourier:1:3.5": np.column_stack([x, np.sin(angle), np.cos(angle)]),
        "poly:2+fourier:1:3.5": np.column_stack([x, x**2, np.sin(angle), np.cos(angle)]),
    }[basis]


@pytest.mark.parametrize(
    "basis",
    ["gaussian:5:1.5", "gaussian:5:quantile", "sigmoid:5", "fourier:1:3.5", "poly:2+fourier:1:3.5"],
)
def test_bases_are_the_documented_functions(basis):
    x, y = wavy()
    expected = LinearRegression().fit(documented_columns(basis, x), y).coef_
    assert coefficients_of(fitted({"x": x, "y": y}, basis=basis)) == pytest.approx(
        expected, rel=1e-8
    )


@pytest.mark.parametrize(
    ("every", "places", "first"), [("3mo", 4, 1), ("3mo", 4, 2), ("1mo", 12, 1)]
)
def test_a_season_has_no_more_waves_than_its_rows_can_show(every, places, first):
    when = pl.date_range(
        datetime.date(2001, first, 1), datetime.date(2010, 12, 1), every, eager=True
    )
    season = np.eye(places)[np.arange(len(when)) % places]
    y = (
        season @ np.sin(np.arange(places) ** 2)
        + np.random.default_rng(0).normal(size=len(when)) / 5
    )
    result = lsq_gui.fit({"when": when, "y": y}, basis="fourier:7")
    assert len(result.to_dict()["coefficients"]) == places
    dummies = np.column_stack([when.cast(pl.Int32), season])
    expected = LinearRegression().fit(dummies, y).predict(dummies)
    assert result.predict({"when": when})["prediction"].to_numpy() == pytest.approx(
        expected, abs=0.1
    )
    days = pl.date_range(when[0], when[-1], eager=True)
    assert result.predict({"when": days})["high"].max() < 2 * y.max()


def test_two_periods_have_terms_of_their_own():
    x, _ = wavy()
    found = fitted(
        {"x": x, "y": np.sin(2 * np.pi * x) + 3 * np.cos(2 * np.pi * x / 7)},
        basis="fourier:1:1+fourier:1:7",
    )
    expected = {"x": 0, "sin1(x, 1)": 1, "cos1(x, 1)": 0, "sin1(x, 7)": 0, "cos1(x, 7)": 3}
    assert found["coefficients"] == pytest.approx(expected, abs=1e-12)


def test_a_penalised_basis_shares_one_scale():
    x, y = wavy()
    columns = documented_columns("sigmoid:5", x)
    z = (columns - columns.mean(0)) / np.sqrt(columns.var(0).mean())
    expected = y.mean() + z @ np.linalg.solve(z.T @ z + 80 * 0.1 * np.eye(5), z.T @ y)
    assert predictions(
        {"x": x, "y": y}, model="ridge", lam=0.1, basis="sigmoid:5"
    ) == pytest.approx(expected)


def test_a_penalised_polynomial_is_reported_in_powers_of_x():
    x, y = wavy()
    z = standard = (x - x.mean()) / x.std()
    options = {"model": "lasso", "lam": 0.01}
    expected = predictions(table(np.column_stack([z, standard**2, standard**3]), y), **options)
    found = fitted({"x": x, "y": y}, basis="poly:3", **options)
    assert list(found["coefficients"]) == ["x", "x^2", "x^3"]
    assert np.polyval([*coefficients_of(found)[::-1], found["intercept"]], x) == pytest.approx(
        expected
    )


def test_joint_bumps_fit_a_surface_that_separate_bases_cannot():
    a, b = np.random.default_rng(0).uniform(-2, 2, (2, 400))
    data = {"a": a, "b": b * 100, "y": np.sin(a) * np.sin(b)}
    assert fitted(data, basis="spline:8")["r2"] < 0.1
    assert fitted(data, joint_features=["a", "b"], joint_basis="gaussian:30:1.5")["r2"] > 0.99


@pytest.mark.parametrize("model", MODELS)
def test_reported_interactions_reproduce_the_predictions(model):
    x, y = correlated(50, 2)
    data = table(x, y + x[:, 0] * x[:, 1] / 9)
    found = fitted(data, model=model, interactions="all")
    assert list(found["coefficients"]) == ["x1", "x2", "x1:x2"]
    by_hand = found["intercept"] + np.column_stack([x, x.prod(1)]) @ coefficients_of(found)
    assert by_hand == pytest.approx(predictions(data, model=model, interactions="all"))


def test_levels_are_fitted_exactly_against_the_chosen_reference():
    data = {"g": list("abcd") * 3, "code": [1, 2, 3, 4] * 3, "y": [0, 10, 0, 10] * 3}
    found = fitted(data, features=["g"], references={"g": "b"})
    assert found["coefficients"] == pytest.approx({"g[a]": -10, "g[c]": -10, "g[d]": 0}, abs=1e-12)
    assert found["intercept"] == pytest.approx(10)
    assert fitted(data, features=["code"], categorical=["code"])["mse"] == pytest.approx(
        0, abs=1e-25
    )
    assert list(fitted(data, features=["g"], model="ridge")["coefficients"]) == [
        f"g[{k}]" for k in "abcd"
    ]


def test_a_missing_category_is_a_level():
    found = fitted({"g": ["a", None, "b"] * 4, "y": [1, 5, 2] * 4})
    assert found["rows_used"] == 12
    assert found["coefficients"] == pytest.approx({"g[b]": 1, "g[(missing)]": 4})


@pytest.mark.parametrize(("unit", "days"), [("day", 1), ("year", 365.25)])
def test_dates_have_slopes_per_day_or_year(unit, days):
    elapsed = np.arange(0, 2000, 7)
    dates = [datetime.date(2020, 1, 1) + datetime.timedelta(int(k)) for k in elapsed]
    y = 2 * elapsed + np.sin(2 * np.pi * elapsed / 365.25)
    found = fitted({"when": dates, "y": y}, date_unit=unit, basis="fourier:1")
    assert found["coefficients"]["when"] == pytest.approx(2 * days)
    assert found["mse"] < 1e-18


def test_doubtful_columns_start_unticked_with_the_reason():
    x, y = correlated(60, 2)
    gappy = np.where(np.arange(60) % 5 == 0, np.nan, x[:, 1])
    data = {
        "Id": np.arange(1, 61),
        "name": [f"n{k}" for k in range(60)],
        "a": x[:, 0],
        "gappy": gappy,
        "y": y,
    }
    found = fitted(data)
    assert found["features"] == ["a"]
    assert found["messages"] == [
        "Not used as features: Id is an identifier, name is free text or an identifier "
        "and gappy is 20% empty."
    ]
    assert fitted({"Id": data["Id"], "y": y})["features"] == ["Id"]
    assert fitted(data, features=["a", "gappy"])["messages"] == [
        "12 rows left out: gappy is empty."
    ]


def test_house_prices_open_with_nearly_all_their_rows(reference_data):
    found = fitted(reference_data / "wild/house_prices_train.csv", model="lasso")
    assert (found["target"], found["rows_used"]) == ("SalePrice", 1452)
    assert not {"Id", "LotFrontage"} & set(found["features"])


def test_gaps_are_filled_with_the_training_median_only():
    a = np.array([1, 2, np.nan, 4, 9, 1000, 2000, np.nan])
    data = {"a": a, "test": np.arange(8) >= 5, "y": np.arange(8.0) ** 2}
    found = fitted(data, fill_missing=True, test_column="test")
    filled = fitted(data | {"a": np.where(np.isnan(a), 3, a)}, test_column="test")
    assert (found["coefficients"], found["test_mse"]) == (
        filled["coefficients"],
        filled["test_mse"],
    )


@pytest.mark.parametrize("model", MODELS)
def test_test_rows_and_weightless_rows_influence_nothing(model):
    x, y = wavy()
    options = {"model": model, "basis": "spline:4", "features": ["x"], "target": "y"}
    alone = fitted({"x": x, "y": y}, **options)
    more = {"x": np.append(x, [99, -50]), "y": np.append(y, [1e6, 0]), "mark": np.arange(82) < 80}
    more["v"] = more["mark"] * 3.0
    for extra in (
        {"test_column": "mark", "test_value": "false"},
        {"weights": "v"},
        {"row_filter": "v > 0"},
    ):
        found = fitted(more, **options, **extra)
        assert found["coefficients"] == pytest.approx(alone["coefficients"])
        assert found["cv"]["error"] == pytest.approx(alone["cv"]["error"])


def test_default_folds_are_scikit_learns():
    x, y = correlated(53, 3)
    held_out = cross_val_predict(
        LinearRegression(), x, y, cv=KFold(10, shuffle=True, random_state=4)
    )
    assert fitted(table(x, y), seed=4)["cv"]["error"] == pytest.approx(
        [np.mean((held_out - y) ** 2)]
    )


@pytest.mark.parametrize("scheme", [{"time_column": "x", "folds": 3}, {"holdout": 0.25}])
def test_placement_is_learned_inside_each_training_split(scheme):
    x, y = wavy()
    result = lsq_gui.fit({"x": x, "y": y}, basis="spline:4", **scheme)
    labels, errors = result.fit.analysis.splitting.folds.labels, []
    if "time_column" in scheme:
        assert (np.diff(labels[np.argsort(x)].astype(int)) >= 0).all()
    for stretch in range(1, labels.max() + 1):
        past, held = labels < stretch, labels == stretch
        errors += list(
            (predictions({"x": x[past], "y": y[past]}, {"x": x[held]}, basis="spline:4") - y[held])
            ** 2
        )
    cv = result.to_dict()["cv"]
    assert cv["error"] == pytest.approx([np.mean(errors)])
    if "holdout" in scheme:
        assert cv["se"] == pytest.approx([np.std(errors, ddof=1) / np.sqrt(20)])


def test_the_grid_extends_while_its_end_is_best():
    cv = fitted(table(*correlated(100, 4, noise=1e-9)), model="lasso")["cv"]
    assert cv["lambdas"][-1] / cv["lambdas"][0] == pytest.approx(1e-5)
    assert cv["lambda_min"] == cv["lambdas"][-1]


def test_computed_columns_and_a_log_target_carry_over_to_new_rows():
    kg, m = np.random.default_rng(0).uniform([[50], [1.5]], [[90], [2]], (2, 30))
    data = {"kg": kg, "m": m, "y": np.exp(kg / m**2 / 10)}
    computed = {"bmi": "kg / (m * m)", "unused": "y + 1"}
    result = lsq_gui.fit(data, target="y", features=["bmi"], computed=computed, transform="log")
    assert result.predict({"m": [2], "kg": [80]})["prediction"][0] == pytest.approx(np.exp(2))
    assert "transformed" in codes(result)


def test_a_computed_column_is_never_the_default_target():
    x, y = wavy()
    assert fitted({"x": x, "y": y}, computed={"square": "x * x"})["target"] == "y"


@pytest.mark.parametrize("model", MODELS)
def test_predictions_mark_what_they_cannot_vouch_for(model):
    x, y = wavy()
    result = lsq_gui.fit({"x": x, "g": ["a", "b"] * 40, "y": y}, model=model)
    new = pl.DataFrame({"other": [0] * 4, "g": ["b", "z", "a", "a"], "x": [5, 5, 99, None]})
    found = result.predict(new)
    assert found["prediction"].is_null().to_list() == [False, True, False, True]
    assert found["note"].to_list() == [
        None,
        "g has a level that was not in the training rows",
        "extrapolated in x",
        "x is empty",
    ]
    assert found.row(0)[:-1] == pytest.approx(result.predict(new.head(1)).row(0)[:-1])
    assert ("mean_low" in found.columns) == (model in ("ols", "ridge"))
    with pytest.raises(InputError, match="lacks g"):
        result.predict({"x": [1]})


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"target": "Y"}, "no column called “Y”"),
        ({"target": "g", "family": "normal"}, "must hold numbers"),
        ({"target": "y", "features": ["x", "y"]}, "cannot be a feature too"),
        ({"features": []}, "no features"),
        ({"model": "forest"}, "ols, ridge, lasso, elastic-net, auto or curve"),
        ({"lam": -1}, "from 0 up"),
        ({"lam": "best"}, "cv, 1se, evidence or a number"),
        ({"lam": float("nan")}, "from 0 up"),
        ({"model": "lasso", "lam": "evidence"}, "evidence rule cannot choose"),
        ({"l1_ratio": 2}, "L1 ratio"),
        ({"folds": 1}, "at least 2"),
        ({"folds": 2.5}, "whole number"),
        ({"basis": "poly:31"}, "1 to 30"),
        ({"basis": "gaussian:2+gaussian:5"}, "same basis twice"),
        ({"basis": "poly"}, "like poly:3"),
        ({"basis": "wavelet:3"}, "no basis called"),
        ({"basis": "gaussian:3:0"}, "above zero"),
        ({"basis": {"g": "poly:2"}}, "is a category"),
        ({"basis": {"z": "poly:2"}}, "no column called"),
        ({"references": {"g": "z"}}, "no level"),
        ({"transform": "log"}, "0 or less in rows"),
        ({"row_filter": "x > 99"}, "No rows are left"),
        ({"time_column": "g"}, "no order in time"),
        ({"weights": np.ones(80)}, "must be a name, not this ndarray"),
        ({"modle": "lasso"}, "Did you mean model"),
    ],
)
def test_bad_options_name_their_cause(options, says):
    x, y = wavy()
    with pytest.raises(InputError, match=says):
        lsq_gui.fit({"x": x, "g": ["a", "b"] * 40, "y": y}, **options)


@pytest.mark.parametrize(
    ("options", "idle"),
    [
        ({"lam": 0.5}, "lam"),
        ({"model": "ridge", "relaxed": True, "se": "hc3"}, "relaxed and se"),
        ({"test_value": "u"}, "test_value"),
        ({"holdout": 0.3, "folds": 5}, "folds"),
        ({"model": "lasso", "lam": 0.5, "folds": "loo", "l1_ratio": 0.5}, None),
    ],
)
def test_options_without_effect_are_named(options, idle):
    messages = fitted(table(*correlated(30, 2)), **options)["messages"]
    named = [text.partition("no use for ")[2] for text in messages if "no use for" in text]
    assert named == [f"{idle}."] * bool(idle)


def test_numbers_and_dates_that_a_frame_holds_as_text_are_parsed_but_codes_are_not():
    x, y = wavy()
    days = np.datetime64("2020-01-01") + np.arange(80)
    plain = {
        "x": np.where(np.arange(80) == 3, np.nan, x),
        "day": days,
        "code": ["1", "2"] * 40,
        "y": y,
    }
    written = plain | {"x": [*map(str, x[:3]), "n/a", *map(str, x[4:])], "day": days.astype(str)}
    assert list(fitted(plain)["coefficients"]) == ["x", "day", "code[2]"]
    assert fitted(pl.DataFrame(written))["coefficients"] == fitted(plain)["coefficients"]


def test_designs_past_the_limits_are_refused_before_they_are_built():
    data = table(*correlated(30_000, 6))
    with pytest.raises(InputError, match="6,000 terms; with 30,000 rows the limit is 5,000"):
        lsq_gui.fit(data, basis="gaussian:1000")
    with pytest.raises(InputError, match="limit is 20,000"):
        lsq_gui.fit(data, model="lasso", folds="loo")


def test_moving_lambda_reads_no_rows(monkeypatch):
    pipeline, data = Pipeline(), table_from(table(*correlated(3000, 5)))
    for model in MODELS[1:]:
        first = pipeline.fit(data, Spec().changed(model=model))
        with monkeypatch.context() as patch:
            patch.delattr(Inputs, "write")
            moved = pipeline.fit(data, first.spec.changed(lam=first.lam * 3))
        assert moved.analysis is first.analysis
        assert moved.training_error > first.training_error


def test_the_strongest_period_is_found_in_uneven_data():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 300, 400)
    assert strongest_period(
        x, x / 9 + np.sin(2 * np.pi * x / 7.3) + rng.normal(size=400) / 3
    ) == pytest.approx(7.3, rel=2e-3)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.title)
def test_samples_fit_without_warnings(sample):
    document = sample.load()
    fit = Pipeline().fit(document.table, document.spec)
    assert fit.r2 > (0.05 if fit.family.link else 0.5)  # a share of the deviance runs lower
    assert {message.level for message in fit.messages} <= {"info"}


def test_a_column_named_like_an_interaction_is_a_term_of_its_own():
    a, b, c = np.random.default_rng(0).normal(size=(3, 30))
    data = {"a": a, "b": b, "a:b": c, "(model)": a**2, "y": 2 * c + 5 * a * b}
    found = fitted(data, interactions=[("a", "b")])
    expected = {"a": 0, "b": 0, "a:b": 2, "(model)": 0, "a:b (2)": 5}
    assert found["coefficients"] == pytest.approx(expected, abs=1e-9)
    assert len(found["f_tests"]) == 6
    kept = fitted(data, interactions=[("a", "b")], model="lasso", lam=1e3, keep=["a:b"])
    assert kept["terms_in_use"] == 1


@pytest.mark.parametrize(
    ("x", "period"),
    [
        (np.arange(1, 13), 12),
        (np.delete(np.arange(24), 5), 24),
        (np.arange(48) / 2, 24),
        (np.arange(0, 360, 30), 360),
        (np.arange(0, 361, 30), 360),
        (np.linspace(0, 2 * np.pi, 50), 2 * np.pi),
        (np.array([0, 0.3, 1.1, 2, 2.4, 3.7]), 3.7),
    ],
)
def test_the_default_period_is_one_whole_cycle_and_is_shown(x, period):
    x = np.tile(x, 3)
    found = fitted({"x": x, "y": np.sin(2 * np.pi * x / period)}, basis="fourier:1")
    assert list(found["coefficients"].values()) == pytest.approx([0, 1, 0], abs=1e-9)
    assert f"period is {period:.6g} for x" in " ".join(found["messages"])


def test_every_option_is_a_typed_and_explained_keyword():
    keywords = set(inspect.signature(lsq_gui.fit).parameters) - {"data", "others"}
    assert keywords == set(public_options())
    assert [word for word in keywords if word not in lsq_gui.fit.__doc__] == []
