"""Properties that every model must have, on generated problems."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lsq_gui
from lsq_gui.core.uncertainty import spread as uncertainty
from tests.support import (
    MODELS,
    coefficients_of,
    correlated,
    fitted,
    kkt_gap,
    predictions,
    refitted_error,
    standardised,
    table,
)


@dataclass
class Case:
    x: np.ndarray
    y: np.ndarray
    v: np.ndarray
    options: dict

    def data(self, **others):
        return table(self.x, self.y, v=self.v, **others)


@st.composite
def cases(draw, models=tuple(MODELS)):
    rows, terms, seed = (
        draw(st.integers(8, 60)),
        draw(st.integers(1, 25)),
        draw(st.integers(0, 9999)),
    )
    x, y = correlated(rows, terms, seed, noise=draw(st.sampled_from([1e-3, 1.0])))
    if terms > 2 and draw(st.booleans()):
        x[:, 2] = x[:, 0] - 2 * x[:, 1]
    v = np.random.default_rng(seed).uniform(0.1, 3, rows) if draw(st.booleans()) else np.ones(rows)
    options = {"model": draw(st.sampled_from(models)), "weights": "v"}
    options |= {"lam": 10 ** draw(st.floats(-3, 0.5)), "l1_ratio": draw(st.floats(0.05, 0.95))}
    return Case(x, y, v, options | {"features": [f"x{j + 1}" for j in range(terms)]})


@given(cases(MODELS[1:]))
def test_solutions_are_optimal(case):
    z, spread = standardised(case.x, case.v)
    w, lam = coefficients_of(fitted(case.data(), **case.options)) * spread, case.options["lam"]
    if case.options["model"] == "ridge":
        residual = case.y - np.average(case.y, weights=case.v) - z @ w
        assert z.T @ (case.v * residual) / case.v.sum() == pytest.approx(lam * w, abs=1e-9 * lam)
    else:
        rho = 1.0 if case.options["model"] == "lasso" else case.options["l1_ratio"]
        assert kkt_gap(z, case.y, w, lam, rho, case.v) <= 1e-7


@given(cases(), st.randoms(use_true_random=False))
def test_the_order_of_the_rows_does_not_matter(case, random):
    order = np.array(random.sample(range(len(case.y)), len(case.y)))
    shuffled = {name: values[order] for name, values in case.data().items()}
    expected = predictions(case.data(), **case.options)[order]
    assert predictions(shuffled, **case.options) == pytest.approx(expected, abs=1e-8)


@given(
    cases(),
    st.floats(-6, 6),
    st.floats(-100, 100),
    st.sampled_from([None, "poly:2", "gaussian:3", "spline:2"]),
)
def test_shifts_and_units_do_not_matter(case, exponent, shift, basis):
    options = case.options | {"basis": basis}
    units = 10 ** (exponent * np.cos(np.arange(case.x.shape[1])))
    moved = table((case.x + shift) * units, case.y + shift, v=case.v * units[0])
    expected = predictions(case.data(), **options) + shift
    assert predictions(moved, **options) == pytest.approx(expected, abs=1e-7)


@given(cases(["ols"]))
def test_least_squares_is_a_projection(case):
    result = lsq_gui.fit(case.data(), **case.options)
    projected = result.predict(case.data())["prediction"].to_numpy()
    design = np.column_stack([np.ones(len(case.y)), standardised(case.x)[0]])
    assert design.T @ (case.v * (case.y - projected)) == pytest.approx(0, abs=1e-9)
    again = predictions(case.data() | {"y": projected}, **case.options)
    assert again == pytest.approx(projected, abs=1e-9)
    path = result.fit.analysis.least_squares
    leverages = uncertainty.leverages(
        path, uncertainty.functions(path, case.x.T), case.v / case.v.mean()
    )
    assert leverages.sum() == pytest.approx(np.linalg.matrix_rank(design, tol=1e-9))
    assert result.to_dict()["rank"] == round(leverages.sum())


@given(
    cases(),
    st.integers(2, 20),
    st.sampled_from([{}, {"relaxed": True}, {"adaptive": True}, {"keep": ["x1"]}]),
)
def test_cross_validation_equals_refitting(case, count, variant):
    folds = np.arange(len(case.y)) % count
    options = case.options | (variant if case.x.shape[1] > 1 else {})
    cv = fitted(case.data(f=folds), fold_column="f", **options)["cv"]
    del options["lam"]
    place = len(cv["lambdas"]) // 3
    expected = refitted_error(case.data(), folds, cv["lambdas"][place], **options)
    assert cv["error"][place] == pytest.approx(expected, rel=1e-7)
