"""The grouped lasso: its conditions from the rows, and what it must not depend on."""

import numpy as np
import pytest
from scipy.linalg import orth

import lsq_gui
from lsq_gui.files import RESOURCES
from tests.support import codes, coefficients_of, correlated, fitted, predictions, table

GROUPED = {"model": "lasso", "grouped": True}


def mixed(rows, terms=4, seed=0, closeness=1.0):
    (x, y), rng = correlated(rows, terms, seed), np.random.default_rng(seed)
    x[:, 1] = x[:, 0] + closeness * x[:, 1]
    g, idle = rng.integers(0, 4, rows), rng.integers(0, 5, rows)
    y += np.array([0, 2, -1, 0.1])[g] + (x[:, 0] / x[:, 0].std()) ** 2
    return table(x, y, g=np.array(list("abcd"))[g], idle=np.array(list("pqrst"))[idle])


def worst_breach(data, lam, degree, v=None, **options):
    """Of 2‖Qᵀr‖/√n against λ√d, as a share of the latter; and the features in use."""
    v = np.ones(len(data["y"])) if v is None else v / v.mean()
    features = [name for name in data if name != "y"]
    options |= {"features": features, "weights": "v", "basis": f"poly:{degree}", "folds": 3}
    result = lsq_gui.fit(data | {"v": v}, target="y", lam=lam, **GROUPED, **options)
    assert "not_converged" not in codes(result)
    fit, breaches = result.fit, []
    residual = np.sqrt(v) * (data["y"] - result.predict(data)["prediction"].to_numpy())
    used = {fit.design.owners[j] for j in np.flatnonzero(fit.model.in_use)}
    for name in features:
        x = data[name]
        is_text = x.dtype.kind == "U"
        columns = (
            x[:, None] == np.unique(x)
            if is_text
            else np.vander((x - x.mean()) / x.std(), degree + 1)[:, :-1]
        )
        q = orth(np.sqrt(v)[:, None] * (columns - np.average(columns, 0, v)), 1e-10)
        pull = 2 * np.linalg.norm(q.T @ residual) / np.sqrt(len(v)) / fit.lam / np.sqrt(q.shape[1])
        gap = pull if name in options.get("keep", ()) else pull - 1
        breaches.append(abs(gap) if name in used else gap)
    return max(breaches), used


@pytest.mark.parametrize("lam", [1.0, 0.1, 1e-3, "cv"])
@pytest.mark.parametrize(
    ("rows", "terms", "closeness", "keep"),
    [(120, 4, 1, []), (120, 4, 1e-3, []), (120, 4, 1, ["x2"]), (25, 12, 1, []), (40, 200, 1, [])],
)
def test_the_conditions_hold_on_the_rows(lam, rows, terms, closeness, keep):
    v = np.random.default_rng(1).uniform(0.3, 3, rows)
    data = mixed(rows, terms, closeness=closeness)
    assert worst_breach(data, lam, 3, v, keep=keep)[0] < 1e-7


def test_the_whole_path_is_certified_on_longleys_collinear_series():
    analysis = lsq_gui.fit(
        RESOURCES / "samples" / "longley.csv", basis="poly:3", **GROUPED
    ).fit.analysis
    assert analysis.cv.converged
    assert analysis.trace.converged.all()


def test_a_feature_enters_whole_and_an_idle_one_stays_out():
    found = fitted(mixed(300), lam=0.3, basis="poly:2", **GROUPED)["coefficients"]
    assert all(value for name, value in found.items() if name.startswith(("g[", "x1")))
    assert not any(value for name, value in found.items() if name.startswith("idle"))


@pytest.mark.parametrize("options", [{}, {"standardize": False}])
def test_single_columns_give_the_standardised_lasso(options):
    data = table(*correlated(60, 8))
    lasso, found = fitted(data, model="lasso"), fitted(data, **GROUPED, **options)
    assert coefficients_of(found) == pytest.approx(coefficients_of(lasso), abs=1e-7)
    assert found["cv"]["error"] == pytest.approx(lasso["cv"]["error"])


def test_the_units_the_origin_and_the_names_of_levels_do_not_matter():
    data, options = mixed(90), {"basis": "poly:3", "lam": 0.2} | GROUPED
    other = data | {"x1": 1990 + 7 * data["x1"], "g": np.char.replace(data["g"], "a", "z")}
    assert predictions(other, standardize=False, **options) == pytest.approx(
        predictions(data, **options)
    )


def test_the_grid_starts_where_the_first_feature_enters():
    data = mixed(90)
    top = fitted(data, **GROUPED)["cv"]["lambdas"][0]
    assert fitted(data, lam=top, **GROUPED)["terms_in_use"] == 0
    assert fitted(data, lam=0.999 * top, **GROUPED)["terms_in_use"] > 0


def test_the_validated_error_is_that_of_separate_fits():
    data, labels, options = mixed(90), np.arange(90) % 3, {"lam": 0.2, "basis": "poly:2"} | GROUPED
    errors = np.empty(90)
    for held in labels == np.arange(3)[:, None]:
        training, new = ({name: own[rows] for name, own in data.items()} for rows in (~held, held))
        errors[held] = new["y"] - predictions(training, new, **options)
    result = lsq_gui.fit(data | {"fold": labels}, target="y", fold_column="fold", **options)
    assert result.fit.validated.error == pytest.approx(np.mean(errors**2))


def test_the_df_is_how_far_the_fit_follows_the_target():
    data, options = mixed(30), {"lam": 0.3, "basis": "poly:2", "folds": 2} | GROUPED
    before = predictions(data, **options)
    nudged = [predictions(data | {"y": data["y"] + step}, **options) for step in 1e-3 * np.eye(30)]
    df = np.trace(nudged - before) / 1e-3
    assert lsq_gui.fit(data, **options).fit.model.df == pytest.approx(df, rel=1e-3)


def test_relaxing_gives_least_squares_on_the_chosen_features():
    data = mixed(200)
    used = worst_breach(data, 0.4, 2)[1]
    relaxed = lsq_gui.fit(data, lam=0.4, basis="poly:2", relaxed=True, **GROUPED)
    plain = lsq_gui.fit(data, features=sorted(used), basis="poly:2")
    assert (relaxed.fit.training_error, relaxed.fit.model.df) == pytest.approx(
        (plain.fit.training_error, plain.fit.model.df)
    )


@pytest.mark.parametrize("keep", [[], ["x3"]])
def test_bounds_hold_beside_groups(keep):
    data = mixed(120)
    data["y"] = data["y"] - 5 * data["x3"] / data["x3"].std()
    options = {"lam": 0.1, "keep": keep} | GROUPED
    without = {name: own for name, own in data.items() if name != "x3"}
    assert fitted(data, **options)["coefficients"]["x3"] < 0
    expected = predictions(without, lam=0.1, **GROUPED)
    assert predictions(data, nonnegative="x3", **options) == pytest.approx(expected)


def test_it_cannot_be_adaptive_too():
    with pytest.raises(lsq_gui.InputError, match="grouped or adaptive"):
        lsq_gui.fit(mixed(40), adaptive=True, **GROUPED)
