"""Results that others have certified or published."""

import re

import numpy as np
import polars as pl
import pytest

import lsq_gui
from tests.support import coefficients_of, fitted

NIST = {
    "Norris": {},
    "Pontius": {"basis": "poly:2"},
    "NoInt1": {"intercept": "none"},
    "NoInt2": {"intercept": "none"},
    "Filip": {"basis": "poly:10"},
    "Longley": {},
    **{f"Wampler{k}": {"basis": "poly:5"} for k in range(1, 6)},
}
DIABETES_KNOTS = [
    90.32006004, 84.60068616, 43.08410333, 30.06815499, 12.37926175, 8.446076929,
    6.5606411, 1.900814232, 0.5210796714, 0.4840454391, 0.207599697, 0.1246626763,
]  # fmt: skip


def nist_digits(folder, name):
    """Correct digits in the worst weight, in the worst standard error, and in R²."""
    lines = (folder / "nist" / f"{name}.dat").read_text().splitlines()
    header = "\n".join(lines[:60])
    certified = np.array(re.findall(r"^\s+B\d+\s+(\S+)\s+(\S+)\s*$", header, re.M), float)
    r2 = float(re.search(r"R-Squared\s+(\S+)", header)[1])
    y, *x = np.loadtxt(lines[60:]).T
    found = fitted({**{f"x{j}": c for j, c in enumerate(x)}, "y": y}, **NIST[name])
    weights = [found["intercept"], *coefficients_of(found)][-len(certified) :]

    def digits(values, truth):
        errors = np.abs(np.array(values) - truth) / np.where(truth == 0, 1, np.abs(truth))
        return -np.log10(max(errors.max(), 1e-15))

    errors = list(found["std_errors"].values())
    return (
        digits(weights, certified[:, 0]),
        digits(errors, certified[:, 1]),
        digits(found["r2"], r2),
    )


@pytest.mark.parametrize("name", NIST)
def test_nist_certified_values(reference_data, name):
    weights, errors, r2 = nist_digits(reference_data, name)
    assert weights >= 13
    assert errors >= 10
    assert r2 >= 11


def test_diabetes_knots_and_order_of_entry(reference_data):
    path = reference_data / "classic/diabetes.data"
    knots = fitted(path, model="lasso")["knots"]
    assert knots == pytest.approx(DIABETES_KNOTS, rel=2e-9)
    before, changes = set(), []
    for knot in knots:
        weights = fitted(path, model="lasso", lam=knot * 0.99)["coefficients"]
        active = {name for name, weight in weights.items() if weight}
        changes += active ^ before
        before = active
    assert changes == ["BMI", "S5", "BP", "S3", "SEX", "S6", "S1", "S4", "S2", "AGE", "S3", "S3"]


def standardised_prostate(reference_data):
    frame = lsq_gui.read(reference_data / "classic/prostate.csv")
    features = pl.exclude("id", "lpsa", "train")
    return frame.with_columns((features - features.mean()) / features.std())


PROSTATE_WEIGHTS = [2.46, 0.68, 0.26, -0.14, 0.21, 0.31, -0.29, -0.02, 0.27]
PROSTATE_ERRORS = [0.09, 0.13, 0.10, 0.10, 0.10, 0.12, 0.15, 0.15, 0.15]


def test_prostate_table_of_hastie_et_al(reference_data):
    found = fitted(standardised_prostate(reference_data), test_column="train")
    assert found["rows_used"] == 67
    assert np.round([found["intercept"], *coefficients_of(found)], 2).tolist() == PROSTATE_WEIGHTS
    assert np.round(list(found["std_errors"].values()), 2).tolist() == PROSTATE_ERRORS
    assert round(found["test_mse"], 3) == 0.521


def test_bishops_cubic(reference_data):
    found = fitted(reference_data / "classic/curvefitting.txt", basis="poly:3")
    weights = np.round([found["intercept"], *coefficients_of(found)], 2)
    assert weights.tolist() == [0.31, 7.99, -25.43, 17.37]


@pytest.mark.parametrize(("basis", "rmse"), [("poly:2", "2.24"), ("poly:2+fourier:2:1", "0.809")])
def test_mauna_loa(reference_data, basis, rmse):
    frame = lsq_gui.read(reference_data / "classic/co2_mm_mlo.txt")
    found = fitted(frame, target=frame.columns[3], features=[frame.columns[2]], basis=basis)
    assert f"{found['mse'] ** 0.5:.3g}" == rmse
