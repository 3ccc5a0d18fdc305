"""Every Learn figure is drawn, or says what it needs, whatever the document."""

from functools import partial

import numpy as np
import pytest

from lsq_gui.data.generated import Sandbox
from lsq_gui.messages import InputError
from lsq_gui.teaching import learning_curve, simulation
from lsq_gui.views.learn import (
    algebra,
    bias_variance,
    needs,
    projection,
    tradeoff,
    truth,
    two_coefficients,
)
from lsq_gui.views.learn.sandbox_figure import sandbox_figure
from lsq_gui.views.slices import SliceRequest
from tests.support import MODELS, correlated, table
from tests.views.test_learn import context_of, in_sandbox, on_data

FIGURES = {
    "fit": partial(sandbox_figure, choice=SliceRequest(), sticks=True, squares=True),
    "errors": truth.error_figure,
    "samples": bias_variance.samples_figure,
    "tradeoff": tradeoff.tradeoff_figure,
    "learning": tradeoff.learning_figure,
    "projection": partial(projection.projection_figure, camera=projection.Camera()),
    "hessian": algebra.hessian_figure,
    "hat": algebra.hat_figure,
    "plane": partial(two_coefficients.plane_figure, pair=(None, None), as_prior=False),
    "section": partial(two_coefficients.section_figure, pair=(None, None), as_prior=False),
    "prior": partial(two_coefficients.plane_figure, pair=("gone", None), as_prior=True),
    "prior section": partial(two_coefficients.section_figure, pair=(None, "x1"), as_prior=True),
}
X, Y = correlated(30, 3)
KINDS = np.resize(["a", "b", "c"], 30)
ONE_WEIGHT, NO_NOISE = {"plane", "prior"}, {"prior", "prior section"}
# The document, and the figures that may say in words why they cannot be drawn.
CASES = {
    "categories": (partial(on_data, table(X[:, :1], Y, kind=KINDS)), set()),
    "a category alone": (partial(on_data, {"kind": KINDS, "y": Y}), set()),
    "weights": (partial(on_data, table(X, Y, v=1 + np.arange(30.0) % 4), weights="v"), set()),
    "log": (partial(on_data, table(X, np.exp(Y)), transform="log"), set()),
    "kept": (partial(on_data, table(X, Y), keep=("x1",), relaxed=True, adaptive=True), set()),
    "copies": (partial(on_data, table(X[:, [0, 0]], Y)), set()),
    "a constant": (
        partial(on_data, table(np.c_[X[:, 0], np.ones(30)], Y), features=("x1", "x2")),
        set(),
    ),
    "flat target": (partial(on_data, table(X, np.ones(30))), NO_NOISE),
    "one term": (partial(on_data, table(X[:, :1], Y), intercept="none"), ONE_WEIGHT),
    "wide": (partial(on_data, table(*correlated(12, 520)), folds=2), NO_NOISE),
    "many rows": (partial(on_data, table(*correlated(25_000, 2)), folds=2), set()),
    "two rows": (partial(on_data, table(X[:2], Y[:2])), {"learning", *NO_NOISE}),
    "no penalty": (partial(in_sandbox, Sandbox(), basis="poly:12", lam=0.0), set()),
    "no noise": (partial(in_sandbox, Sandbox("line", noise=0.0), basis="spline:3"), NO_NOISE),
    "fewer features": (partial(in_sandbox, Sandbox("sparse"), features=("x2", "x4")), set()),
    "another target": (partial(in_sandbox, Sandbox(), target="x", features=("y",)), ONE_WEIGHT),
    "filtered": (partial(in_sandbox, Sandbox(), row_filter="x > 0.5", excluded=(20,)), ONE_WEIGHT),
}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("case", CASES)
def test_every_figure_is_drawn_or_excused(case, model, monkeypatch):
    monkeypatch.setattr(simulation, "SAMPLES", 4)
    monkeypatch.setattr(learning_curve, "_REPEATS", 1)
    monkeypatch.setattr(learning_curve, "_SIZES", 3)
    make, may_lack = CASES[case]
    context, excused = make(model=model), set()
    for name, draw in FIGURES.items():
        try:
            figure = draw(context)
        except InputError:
            excused.add(name)
            continue
        assert figure.layers, name
        for low, high in (figure.x.limits, figure.y.limits):
            assert -np.inf < low < high < np.inf, name
    assert excused <= may_lack
    assert not any("nan" in fact.value + fact.meaning for fact in algebra.facts(context))


def test_each_remedy_provides_what_is_needed():
    needs_truth = partial(needs.truth, page="Sandbox", consequence="")
    for context, need in (
        (on_data(table(X, Y)), needs_truth),
        (in_sandbox(Sandbox(), target="x", features=("y",)), needs_truth),
        (on_data(table(X, Y), lam="evidence"), needs.two_penalised_coefficients),
        (on_data(table(X[:, :1], Y), model="lasso"), needs.two_penalised_coefficients),
    ):
        for remedy in need(context).remedies.values():
            assert need(context_of(remedy(context.document))) is None
