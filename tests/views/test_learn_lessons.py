"""Each lesson's note says only what its settings show."""

from dataclasses import replace

import numpy as np
import pytest

from lsq_gui.analysis.inference.intervals import noise
from lsq_gui.project.archive import load_project, save_project
from lsq_gui.teaching.lessons import lessons
from lsq_gui.teaching.sandbox import is_editable, redrawn, with_point
from lsq_gui.views.learn import algebra, bias_variance, projection, truth, two_coefficients
from tests.views.test_learn import context_of, corners, named


def lesson(title, *phrases):
    (found,) = [lesson for lesson in lessons() if lesson.title == title]
    for phrase in phrases:
        assert phrase in found.note
    return found.load()


def test_overfitting():
    document = lesson("Overfitting", "Eleven coefficients for 14 points", "degree to 3")
    fit, sandbox = context_of(document).fit, document.sandbox
    assert (len(fit.coefficients), fit.count) == (11, 14)
    assert 3 * fit.training_error < sandbox.noise_variance < truth.regret(fit, sandbox) / 3
    errors = [context_of(document, basis=f"poly:{k}").fit.validated.error for k in range(1, 11)]
    assert np.argmin(errors) + 1 == 3
    for more in range(5):
        other = redrawn(document, replace(sandbox, seed=sandbox.seed + more))
        wild, calm = (context_of(other, basis=basis).fit for basis in ("poly:10", "poly:3"))
        assert truth.regret(wild, sandbox) > 3 * truth.regret(calm, sandbox)


def test_bases():
    document = lesson("Bases", "Sigmoid with 9 steps")
    powers, steps = context_of(document).fit, context_of(document, basis="sigmoid:9").fit
    assert powers.design.width == steps.design.width
    assert steps.validated.error < 0.8 * powers.validated.error
    rows = powers.dataset.training
    assert np.ptp(powers.predict(rows.inputs)[rows.inputs["x"] < 0.35]) > 0.3  # ripples


def test_ridge():
    context = context_of(lesson("Ridge", "little bias, much variance"))
    scatter = bias_variance.scatter_for(context, None).value
    start = np.abs(scatter.lambdas - context.fit.lam).argmin()
    bias, variance = scatter.squared_bias, scatter.variance
    best = (bias + variance).argmin()
    assert variance[start] > 20 * bias[start]
    assert 0 < best < start
    assert variance[best] < variance[start] / 2
    assert bias[0] > 10 * variance[0]


def test_choosing_lambda():
    document = lesson("Choosing λ", "3 of these 20", "1-SE")
    true = document.sandbox.true_coefficients != 0
    assert (true.sum(), len(true)) == (3, 20)
    best, simple, none = (context_of(document, lam=lam).fit for lam in ("cv", "1se", 0.0))
    assert none.training_error < best.training_error < simple.training_error
    assert truth.regret(best, document.sandbox) < truth.regret(none, document.sandbox) / 2
    assert np.count_nonzero(best.model.parameters[1:][~true]) > np.count_nonzero(
        simple.model.parameters[1:][~true]
    )
    assert (
        np.abs(best.model.parameters[1:][true]) > np.abs(simple.model.parameters[1:][true])
    ).all()
    assert simple.model.parameters[1:][true].all()
    assert truth.terms_figure(context_of(document)).title == "Terms in use: 3 of 3 true, 9 false"


def test_sparsity():
    document = lesson("Sparsity", "x2 is exactly zero")
    assert (context_of(document).fit.model.in_use).tolist() == [True, False]
    weights = context_of(document, model="ridge").fit.analysis.trace.values
    assert (weights > 0).all()
    assert (weights[0] < weights[-1] / 100).all()


def test_collinearity():
    document = lesson("Collinearity", "are 2 and 0", "opposite signs", "up to 0.1")
    loose, steadied = context_of(document).fit, context_of(document, lam=0.1).fit
    assert document.sandbox.true_coefficients.tolist() == [2, 0]
    assert loose.model.parameters[1] > 3 > 0 > loose.model.parameters[2]
    assert loose.model.parameters[1:].sum() == pytest.approx(2, abs=0.3)
    assert steadied.model.parameters[1] == pytest.approx(steadied.model.parameters[2], rel=0.25)
    assert steadied.training_error < 1.06 * loose.training_error


def test_priors():
    document = lesson("Priors", "σ₀ is 0.75")
    fit = context_of(document).fit
    assert fit.estimator.prior.to_scale(noise(fit), fit.count, fit.lam) == pytest.approx(0.75)

    def points(lam):
        figure = two_coefficients.plane_figure(context_of(document, lam=lam), (None, None), True)
        return [corners(named(figure, name))[0] for name in ("MAP", "ML")]

    peak, likeliest = points(fit.lam)
    assert peak == pytest.approx(fit.standardised)
    assert np.linalg.norm(peak) < 0.7 * np.linalg.norm(likeliest)
    assert points(1e-4)[0] == pytest.approx(likeliest, abs=0.01)


def test_projection():
    document = lesson("Projection", "three rows", "right angle", "the angle opens")
    context = context_of(document)
    figure = projection.projection_figure(context, projection.Camera())
    assert context.fit.count == 3
    assert {"1", "x"} <= {getattr(layer, "text", "") for layer in figure.layers}
    assert algebra.facts(context)[1].value == "90.0°"
    assert float(algebra.facts(context_of(document, lam=0.5))[1].value.rstrip("°")) > 100


def test_a_teachers_lesson_keeps_its_truth_and_its_moved_points(tmp_path):
    document = with_point(replace(lesson("Overfitting"), note="Mine"), 14, 0.5, 2.0)
    save_project(document, tmp_path / "lesson")
    opened = load_project(tmp_path / "lesson")
    assert (opened.note, opened.page, opened.sandbox) == ("Mine", "Learn/Sandbox", document.sandbox)
    assert opened.table.frame.row(14) == (0.5, 2.0)
    assert is_editable(opened)
