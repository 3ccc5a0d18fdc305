"""Inputs on which regression tools are known to go wrong."""

import json

import mpmath
import numpy as np
import pytest

import lsq_gui
from lsq_gui import InputError
from tests.support import (
    MODELS,
    codes,
    coefficients_of,
    correlated,
    fitted,
    kkt_gap,
    predictions,
    refitted_error,
    standardised,
    table,
)


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=count)


def test_polynomials_in_calendar_years():
    x, y = np.arange(1990.0, 2026), noise(36).cumsum()
    errors = [fitted({"x": x, "y": y}, basis=f"poly:{d}")["mse"] for d in range(1, 11)]
    assert (np.diff(errors) <= 0).all()
    for degree in range(1, 11):
        shifted = predictions({"x": x - 2000, "y": y}, basis=f"poly:{degree}")
        assert predictions({"x": x, "y": y}, basis=f"poly:{degree}") == pytest.approx(
            shifted, abs=1e-11
        )


@pytest.mark.parametrize("model", MODELS[1:])
def test_no_penalty_is_least_squares(model):
    data = table(*correlated(10, 9))
    assert coefficients_of(fitted(data, model=model, lam=0)) == pytest.approx(
        coefficients_of(fitted(data)), rel=1e-12
    )


@pytest.mark.parametrize("model", MODELS)
def test_a_shifted_target_moves_only_the_intercept(model):
    x, y = correlated(50, 6)
    plain, shifted = (fitted(table(x, y + shift), model=model) for shift in (0, 1000))
    assert coefficients_of(shifted) == pytest.approx(coefficients_of(plain), rel=1e-9)
    assert shifted["intercept"] - plain["intercept"] == pytest.approx(1000, rel=1e-12)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("interactions", [None, "all"])
def test_target_units_and_level_names_do_not_matter(model, interactions):
    x, y = correlated(90, 2)
    level, side = np.arange(90) % 4, np.arange(90) // 45
    y = y + np.array([0, 2, -1, 0.2])[level] + side * x[:, 0] / 5

    def data(names, sides, unit):
        return table(x, y * unit, g=np.array(names)[level], h=np.array(sides)[side])

    options = {"model": model, "interactions": interactions}
    plain, other = data(list("abcd"), list("ab"), 1), data(list("zmak"), list("ba"), 1000)
    assert predictions(other, **options) == pytest.approx(
        1000 * predictions(plain, **options), rel=1e-8
    )
    assert fitted(other, **options)["terms_in_use"] == fitted(plain, **options)["terms_in_use"]


def exact_line():
    x = noise(60)[:, None]
    return x, 2 + 3 * x[:, 0] + 1e-8 * noise(60, 1)


def huge_cell():
    x, y = correlated(60, 3)
    x[7, 1] = 1e9
    return x, y


def huge_target():
    x, y = correlated(60, 3)
    y[7] = 1e9
    return x, y


def far_row():
    x, y = correlated(40, 3)
    x[5, 0] += 1000 * x[:, 0].std()
    return x, y


def column_in_one_fold():
    x, y = correlated(60, 3)
    x[:, 2] = np.arange(60) == 11
    return x, y


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("make", [exact_line, huge_cell, huge_target, far_row, column_in_one_fold])
@pytest.mark.parametrize("leave_one_out", [False, True])
def test_cross_validation_equals_refitting(model, make, leave_one_out):
    x, y = make()
    folds = np.arange(len(y)) % (len(y) if leave_one_out else 5)
    features = [f"x{j + 1}" for j in range(x.shape[1])]
    scheme = {"folds": "loo"} if leave_one_out else {"fold_column": "f"}
    cv = fitted(table(x, y, f=folds), model=model, features=features, **scheme)["cv"]
    for place in {len(cv["lambdas"]) // 2, len(cv["lambdas"]) - 1}:
        expected = refitted_error(
            table(x, y), folds, cv["lambdas"][place], model=model, features=features
        )
        assert cv["error"][place] == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize("model", ["ols", "ridge"])
def test_leave_one_out_by_leverage_refits_far_rows(model):
    x, y = correlated(600, 4)
    x[5, 0] += 1000 * x[:, 0].std()
    x[:, 3] = np.arange(600) == 11
    data = table(x, y, row=np.arange(600))
    quick = fitted(data, model=model, folds="loo")["cv"]
    exact = fitted(data, model=model, fold_column="row")["cv"]
    # Ridge's identity holds the scaling fixed for ordinary rows, which is right to about 1/n.
    assert quick["error"] == pytest.approx(exact["error"], rel=1e-10 if model == "ols" else 1 / 600)


def test_degree_30_on_a_skewed_feature():
    x = np.exp(noise(500))
    data = {"x": x, "y": np.log(x) + 0.1 * noise(500, 1)}
    lower, higher = (fitted(data, basis=f"poly:{degree}") for degree in (29, 30))
    assert higher["rank"] == 31
    assert higher["mse"] <= lower["mse"]
    with mpmath.workdps(250):
        powers = mpmath.matrix([[mpmath.mpf(v) ** k for k in range(31)] for v in x])
        exact = mpmath.lu_solve(powers.T * powers, powers.T * mpmath.matrix(data["y"].tolist()))
        expected = np.array((powers * exact).tolist(), float).ravel()
    assert predictions(data, basis="poly:30") == pytest.approx(expected, abs=1e-9)
    assert coefficients_of(higher) == pytest.approx(
        np.array(exact.tolist(), float).ravel()[1:], rel=1e-13, abs=0
    )


def bumps(count, width, rows=300):
    x = np.random.default_rng(0).uniform(size=rows)
    design = np.exp(-0.5 * ((x[:, None] - np.linspace(0, 1, count)) / width) ** 2)
    return design, np.sin(6 * x) + 0.3 * noise(rows)


def with_column(make):
    x, y = correlated(80, 6)
    return np.column_stack([x, make(x)]), y


def tied():
    x = np.array(np.meshgrid(*[[-1.0, 1]] * 5)).reshape(5, -1).T
    x = np.column_stack([x, x[:, 0] * x[:, 1], x[:, 0], x[:, 1] + x[:, 2]])
    return x, x[:, :6].sum(1)


HARD = {
    "copy": lambda: with_column(lambda x: x[:, 0]),
    "near copy": lambda: with_column(lambda x: x[:, 0] + 1e-8 * noise(80, 5)),
    "sum": lambda: with_column(lambda x: x[:, 0] + x[:, 3]),
    "ties": tied,
    "wide bumps": lambda: bumps(30, 0.3),
    "overlapping bumps": lambda: bumps(40, 0.05, 2000),
    "powers": lambda: (
        np.vander(np.linspace(0, 1, 60), 21)[:, :-1],
        np.sin(np.linspace(0, 9, 60)) + noise(60) / 9,
    ),
    "binary and wide": lambda: ((noise((20, 600)) > 0) * 1.0, np.arange(20.0) % 3),
    "very wide": lambda: correlated(40, 2000),
}


def assert_optimal_along_the_path(x, y, model):
    result = lsq_gui.fit(
        table(x, y), model=model, features=[f"x{j + 1}" for j in range(x.shape[1])]
    )
    assert "not_converged" not in codes(result)
    path, z = result.fit.analysis.path, standardised(x)[0]
    grid, knots = result.fit.analysis.grid, np.array(result.to_dict().get("knots", []))
    lambdas = np.unique(np.concatenate([grid, knots, (knots[1:] + knots[:-1]) / 2]))[::-1]
    lambdas = lambdas[lambdas >= grid[0] * 1e-5].copy()
    weights = path.coefficients(path.solve(lambdas)).dense(x.shape[1])[:, 1:] * x.std(0)
    rho = 1.0 if model == "lasso" else 0.5
    assert max(kkt_gap(z, y, w, lam, rho) for w, lam in zip(weights, lambdas, strict=True)) <= 1e-7


@pytest.mark.parametrize("model", MODELS[2:])
@pytest.mark.parametrize("design", HARD)
def test_hard_designs_meet_their_optimality_conditions(design, model):
    assert_optimal_along_the_path(*HARD[design](), model)


@pytest.mark.parametrize("model", MODELS[2:])
def test_spectra_meet_their_optimality_conditions(reference_data, model):
    frame = lsq_gui.read(reference_data / "classic/gasoline.csv")
    assert_optimal_along_the_path(frame[:, 2:].to_numpy(), frame["octane"].to_numpy(), model)


def test_tied_terms_enter_at_one_knot():
    data = {"x1": [-1, -1, 1, 1], "x2": [-1, 1, -1, 1], "y": [-2, 0, 0, 2]}
    found = fitted(data, model="lasso", lam=1)
    assert found["knots"] == [2]
    assert coefficients_of(found) == pytest.approx([0.5, 0.5])


def test_dependent_columns_are_named(reference_data):
    frame = lsq_gui.read(reference_data / "wild/ENB2012_data.xlsx").drop("Y2")
    found = fitted(frame)
    assert any(text.startswith("X2, X3 and X4 depend") for text in found["messages"])
    assert [name for name, error in found["std_errors"].items() if error is None] == [
        "X2",
        "X3",
        "X4",
    ]
    assert predictions(frame) == pytest.approx(predictions(frame.drop("X2")), rel=1e-10)


@pytest.mark.parametrize("standardize", [True, False])
def test_too_many_powers_give_the_limit_of_ridge(standardize):
    data = {"x": np.linspace(-1, 1.5, 5), "y": noise(5)}
    options = {"basis": "poly:7", "standardize": standardize}
    limit = coefficients_of(fitted(data, model="ridge", lam=1e-14, **options))
    assert coefficients_of(fitted(data, **options)) == pytest.approx(limit, rel=1e-7)


@pytest.mark.parametrize("model", MODELS)
def test_a_constant_column_and_a_tiny_one(model):
    x, v = noise(50), np.random.default_rng(2).uniform(0.1, 5, 50)
    data = {"flat": np.full(50, 0.1), "tiny": x * 1e-12, "v": v, "y": x + noise(50, 1) / 100}
    result = lsq_gui.fit(data, model=model, weights="v", features=["flat", "tiny"])
    assert coefficients_of(result.to_dict()) == pytest.approx([0, 1e12], rel=0.02, abs=0)
    assert "constant" in codes(result)


@pytest.mark.parametrize("model", MODELS)
def test_a_level_in_one_fold_only(model):
    x, y = correlated(40, 2)
    errors = [
        fitted(table(x, y, g=[rare] + ["m", "n", "o"] * 13), model=model)["cv"]["error"]
        for rare in "az"
    ]
    assert np.isfinite(errors).all()
    assert errors[0] == pytest.approx(errors[1], rel=1e-9)


@pytest.mark.parametrize("model", [*MODELS, "auto"])
@pytest.mark.parametrize(
    ("data", "rows", "says"),
    [
        ({"x": [1, 2, 4, 7], "y": [0.1] * 4}, 4, "same in every row"),
        ({"x": [1, 2], "y": [3, 5]}, 2, "fewer than 10 folds"),
        ({"x": [1, 2, 4, 7, 8], "y": [3, 5, 4, 9, 9]}, 5, "fewer than 10 folds"),
        ({"x": [1, np.inf, 4, 7, 8], "y": [3, 5, 4, -np.inf, 9]}, 3, "infinite"),
    ],
)
def test_degenerate_data_give_an_answer_and_say_why(model, data, rows, says):
    result = lsq_gui.fit(data, model=model, target="y")
    found = result.to_dict()
    if model == "auto" and says == "infinite":  # which fits the row that lacks only x
        rows += 1
    assert found["rows_used"] == rows
    assert says in " ".join(found["messages"])
    assert "NaN" not in json.dumps(found)
    assert "nan" not in repr(result)


def test_one_row():
    assert fitted({"x": [1], "y": [3]})["intercept"] == 3
    assert fitted({"x": [1], "y": [3]}, model="ridge", lam=1)["intercept"] == 3
    with pytest.raises(InputError, match="One row"):
        lsq_gui.fit({"x": [1], "y": [3]}, model="lasso")


def test_a_negative_weight_is_refused_with_its_row():
    with pytest.raises(InputError, match="v is negative in row 2"):
        lsq_gui.fit({"x": [1, 2, 4], "v": [1, -1, 1], "y": [3, 5, 4]}, weights="v")


def test_values_too_large_to_square_are_refused():
    with pytest.raises(InputError, match="too large"):
        lsq_gui.fit({"x": noise(30) * 1e200, "y": noise(30, 1)})


def test_ridge_on_raw_powers_of_years_keeps_its_small_directions():
    x, y = np.arange(1990.0, 2026), noise(36).cumsum()
    with mpmath.workdps(80):
        powers = mpmath.matrix([[1, *(mpmath.mpf(v) ** k for k in (1, 2, 3))] for v in x])
        penalty = mpmath.diag([0, 1, 1, 1]) * 36 * mpmath.mpf(1e-9)
        exact = mpmath.lu_solve(powers.T * powers + penalty, powers.T * mpmath.matrix(y.tolist()))
        expected = np.array((powers * exact).tolist(), float).ravel()
    found = predictions(
        {"x": x, "y": y}, model="ridge", lam=1e-9, basis="poly:3", standardize=False
    )
    assert found == pytest.approx(expected, abs=1e-7)


def test_many_blocks_of_rows_add_up():
    x, y = correlated(90_000, 40)
    x[:, 3] += 1e6
    found = fitted(table(x, y), se="hc3")
    expected = np.linalg.lstsq(x - x.mean(0), y - y.mean())[0]
    assert coefficients_of(found) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("is_dependent", [False, True])
def test_a_lasso_of_many_terms_knows_its_rank(is_dependent):
    x = np.random.default_rng(0).normal(size=(200, 70))
    x[:, 5] = x[:, 5] * (not is_dependent) + x[:, 6] - x[:, 7]
    found = lsq_gui.fit(table(x, x[:, 0] + x[:, 69]), model="lasso").to_dict()
    assert found["rank"] == 1 + np.linalg.matrix_rank(x)
