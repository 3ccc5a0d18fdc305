"""Curves without starting values, against NIST's certified results, R and SciPy."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

import lsq_gui
from lsq_gui.analysis.spec.curves import form_of
from lsq_gui.core.bases.formulas import Feature
from tests.core.curves.nist import NAMES, certified, digits
from tests.core.curves.truths import CURVES, drawn, heights, loss_from_the_truth


@pytest.mark.parametrize("name", NAMES)
def test_nist_with_no_start_and_from_both_of_its_own(reference_data, name):
    known = certified(reference_data / "nist_nonlinear" / f"{name}.dat")
    result = known.fit()
    assert result.fit.model.loss <= known.loss * (1.05 if name == "Lanczos1" else 1 + 1e-9)
    assert "not_converged" not in {message.code for message in result.fit.messages}
    for start in known.starts:
        found = known.fit(start=start).to_dict()
        assert digits(found["coefficients"], known.values) >= 9
        assert name == "Lanczos1" or digits(found["std_errors"], known.errors) >= 7


@pytest.mark.parametrize("curve", CURVES)
def test_a_built_in_curve_does_as_well_as_a_start_from_the_truth_in_any_units(curve):
    for seed in range(3):
        x, y, truth = drawn(curve, seed + 100, 200)
        loss = lsq_gui.fit({"x": x, "y": y}, curve=curve).fit.model.loss
        assert loss <= loss_from_the_truth(curve, x, y, truth) * (1 + 1e-6)
    other = lsq_gui.fit({"x": x * 3e-8, "y": y * 1e9}, curve=curve).fit.model.loss
    assert other / 1e18 == pytest.approx(loss, rel=1e-6)


def test_many_rows_reach_the_same_minimum():
    x, y, truth = drawn("logistic4", 1, 60_000)
    loss = lsq_gui.fit({"x": x, "y": y}, curve="logistic4").fit.model.loss
    assert loss == pytest.approx(loss_from_the_truth("logistic4", x, y, truth), rel=1e-9)


@pytest.mark.parametrize(
    "formula",
    [
        "a^x - b/(x + a) * sqrt(b*x)",
        "ln(a*x) + log10(b + x) * log2(a) - abs(x - b)",
        "sin(a*x)*cos(b) + tan(x/b) + tanh(a - x)",
        "asin(a*x/9) + acos(b*x/9) + arctan(a/b*x)",
        "IF(x < 1.1, a*x, b^2) + GREATEST(a*x, b) - LEAST(a, x)",
        "(a*x)^(b/2) - x^3*b**-2 + cbrt(a*pi)",
    ],
)
def test_derivatives_are_exact(formula):
    form, x, values = form_of(formula, (("x", "x"),)), np.linspace(0.4, 2, 7), [0.9, 1.7]
    given = {Feature("x"): x, **dict(zip(form.parameters, values, strict=True))}
    slopes = np.array(np.broadcast_arrays(*form.evaluate(given, (0, 1))[1:], x)[:2]).T
    assert slopes == pytest.approx(
        approx_fprime(values, lambda p: heights(formula, x, p)), 1e-5, 1e-5
    )


@pytest.mark.parametrize(
    ("formula", "linear"),
    [("a*exp(-k*x) + c", "a c"), ("a*(x + b)/(x + c)", "a"), ("IF(x < c, a, b*x)", "a b")],
)
def test_linear_parameters_are_found(formula, linear):
    form = form_of(formula, (("x", "x"),))
    assert [form.names[place] for place in form.linear] == linear.split()
