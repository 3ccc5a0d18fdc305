"""Each step of a lesson says only what its settings show."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from lsq_gui.analysis.effects.decomposition import importance
from lsq_gui.analysis.inference.intervals import noise
from lsq_gui.project.archive import load_project, save_project
from lsq_gui.teaching.lessons import lessons
from lsq_gui.teaching.sandbox import is_editable, redrawn, with_point
from lsq_gui.views.explore.basis_figure import basis_figure
from lsq_gui.views.learn import (
    algebra,
    bias_variance,
    folds,
    likelihood,
    matrices,
    projection,
    solver,
    truth,
    two_coefficients,
)
from lsq_gui.views.slices import SliceRequest
from tests.views.test_learn import context_of, corners, named


def step(title, number, *phrases):
    (found,) = [lesson for lesson in lessons() if lesson.title == title]
    assert [own for own in phrases if own not in found.steps[number - 1].text] == []
    return found.load(number - 1)


def fit_at(*arguments, **changes):
    return context_of(step(*arguments), **changes).fit


def resampled(document, count):
    return [redrawn(document, replace(document.sandbox, seed=k + 100)) for k in range(count)]


def test_each_lesson_ends_in_a_question_and_its_answer():
    for lesson in lessons():
        assert [own.is_question for own in lesson.steps[-3:]] == [False, True, False]


def test_least_squares():
    fit = fit_at("Least squares", 2, "straight against it")
    bowl, trial = solver.bowl(fit), None
    w, nudges = bowl.placed(None), 1e-6 * np.eye(2)
    assert bowl.gradient(w) == pytest.approx(
        [(bowl.error(w + h) - bowl.error(w - h)) / 2e-6 for h in nudges], rel=1e-6
    )
    errors = [bowl.error(np.array(trial := bowl.downhill(trial))) for _ in range(6)]
    assert (np.diff([*errors, fit.training_error]) < 0).all()
    assert bowl.gradient(fit.coefficients) == pytest.approx(0, abs=1e-12)


def numbers(document, **changes):
    found = matrices.working(context_of(document, **changes))
    shown = [*found.data, *(matrix for line in found.lines for matrix in line)]
    return {
        m.title: np.array(
            [[float(c.replace("−", "-").replace(",", "")) for c in row] for row in m.cells]
        )
        for m in shown
    }


def test_algebra():
    document = step("The algebra", 2, "only y, Φᵀy and w change")
    before, (x, y) = numbers(document), document.table.frame.row(1)
    for point, changed in (((x, y + 1), {"y", "Φᵀy", "w"}), ((x + 0.1, y), {*before} - {"y"})):
        after = numbers(with_point(document, 1, *point))
        assert {name for name in before if (before[name] != after[name]).any()} == changed
    assert fit_at("The algebra", 3, "is only 3").analysis.rank == 3
    inverse, _, w = matrices.working(context_of(step("The algebra", 4))).lines[1]
    assert (inverse.cells, w.cells) == ([], [["not unique"]])
    assert numbers(step("The algebra", 4), lam=1e-8)["w"].size == 4
    cured, (x, y) = step("The algebra", 5), step("The algebra", 5).table.frame.to_numpy().T
    phi = np.vander(x, 4, increasing=True)
    inverse, shown = np.linalg.inv(phi.T @ phi + 0.03 * np.eye(4)), numbers(cured)
    assert shown["(ΦᵀΦ + nλI)⁻¹"] == pytest.approx(inverse, rel=5e-3)
    assert shown["w"].ravel() == pytest.approx(inverse @ phi.T @ y, rel=5e-4)


def test_the_algebra_holds_outside_the_textbook_too():
    shown = numbers(
        step("The algebra", 5), standardize=True, intercept="free", basis="poly:2", lam=1
    )
    rounding = 0.005 * np.abs(shown["ΦᵀΦ + nλD"]) @ np.abs(shown["w"])  # of three digits
    assert (np.abs(shown["ΦᵀΦ + nλD"] @ shown["w"] - shown["Φᵀy"]) < rounding + 0.005).all()


def test_projection():
    context = context_of(step("Projection", 3, "is 2"))
    figure = projection.projection_figure(context, projection.Camera())
    assert {"1", "x"} <= {getattr(layer, "text", "") for layer in figure.layers}
    assert [fact.value for fact in algebra.facts(context)] == [
        "0",
        "90.0°",
        "2 of 2 columns",
        "none",
    ]
    assert algebra.hat_matrix(context.fit).trace() == pytest.approx(2)
    shrunk = context_of(step("Projection", 5, "beyond 90°", "below 2"))
    assert float(algebra.facts(shrunk)[1].value.rstrip("°")) > 100
    assert algebra.hat_matrix(shrunk.fit).trace() < 1.5


def peak(figure):
    curve = figure.layers[0]
    return pytest.approx(curve.x[curve.y.argmax()], abs=curve.x[1] - curve.x[0])


def test_likelihood():
    context = context_of(step("Likelihood", 1, "least at their mean"))
    parabola = solver.constant_figure(context, 0.75, None).layers[0]
    assert parabola.x[parabola.y.argmin()] == pytest.approx(2 * 0.75 - 0.5, abs=0.02)
    fit, guess = context.fit, likelihood.Guess()
    assert fit.coefficients[1] == peak(likelihood.coefficient_figure(context, guess))
    assert fit.training_error**0.5 == peak(likelihood.sigma_figure(context, guess))
    rows, narrow = fit.dataset.training, likelihood.Guess(sigma=0.1)
    densities = stats.norm.pdf(rows.target, fit.predict(rows.inputs), 0.1)
    assert likelihood.factors_figure(context, narrow).layers[0].ends[:, 3] == pytest.approx(
        densities
    )
    assert likelihood.sigma_figure(context, narrow).layers[-1].y == pytest.approx(
        np.log(densities).sum()
    )
    assert densities.min() < 1e-4


def test_bases():
    bumps, powers = fit_at("Bases", 1, "six bumps"), context_of(step("Bases", 2, "signs and sizes"))
    terms = basis_figure(powers, SliceRequest(), True).layers[1]
    assert terms.y == pytest.approx(powers.fit.coefficients[1:, None] * terms.x ** [[1], [2], [3]])
    assert np.abs(terms.y).max() > 10
    sine = fit_at("Bases", 3, "close to 1")
    assert (bumps.design.width, sine.coefficients[1]) == (6, pytest.approx(1, abs=0.1))
    assert sine.training_error == pytest.approx(bumps.training_error, rel=0.25)
    assert fit_at("Bases", 5, "about −1", "about 2").coefficients == pytest.approx([-1, 2], abs=0.1)
    for basis in ("poly:9", "sigmoid:9"):
        rows = (smooth := fit_at("Bases", 5, "ripple", basis=basis)).dataset.training
        assert np.ptp(smooth.predict(rows.inputs)[rows.inputs["x"] < 0.4]) > 0.2


def test_overfitting():
    document = step("Overfitting", 3, "over a thousand", "0.572", "without an end row")
    context, sandbox = context_of(document), document.sandbox
    fit, errors = context.fit, folds.fold_errors(context)[0]
    assert (len(fit.coefficients), fit.count) == (11, 14)
    assert (round(errors.mean()), fit.validated.error) == (1143, pytest.approx(errors.mean()))
    assert errors[[0, -1]].sum() > 0.99 * errors.sum()
    assert sandbox.noise_variance + truth.regret(fit, sandbox) == pytest.approx(0.572, abs=5e-4)
    assert 3 * fit.training_error < sandbox.noise_variance
    fits = [context_of(document, basis=f"poly:{k}").fit for k in range(1, 11)]
    assert np.argmin([own.validated.error for own in fits]) + 1 == 3
    assert (np.diff([own.training_error for own in fits]) < 0).all()
    assert fits[2].validated.error == pytest.approx(
        sandbox.noise_variance + truth.regret(fits[2], sandbox), rel=0.5
    )
    for other in resampled(step("Overfitting", 5, "At 3"), 5):
        assert truth.regret(context_of(other).fit, sandbox) < 0.07


def test_ridge():
    context = context_of(step("Ridge", 1, "close to the truth"))
    scatter = bias_variance.scatter_for(context, None).value
    start, answer = (
        np.abs(scatter.lambdas - lam).argmin() for lam in (context.fit.lam, fit_at("Ridge", 4).lam)
    )
    bias, variance = scatter.squared_bias, scatter.variance
    assert variance[start] > 20 * bias[start]
    assert (bias + variance)[answer] < 1.3 * (bias + variance).min()
    assert variance[answer] < variance[start] / 2
    assert bias[0] > 10 * variance[0]


def test_collinearity():
    loose, steadied = (
        step("Collinearity", 2, "are 2 and 0", "opposite signs"),
        step("Collinearity", 4, "1.18 and 0.98"),
    )
    before, after = (context_of(own).fit.coefficients[1:] for own in (loose, steadied))
    assert loose.sandbox.true_coefficients.tolist() == [2, 0]
    assert before[0] > 3 > 0 > before[1]
    assert after == pytest.approx([1.18, 0.98], abs=0.005)
    assert np.linalg.norm(after - [2, 0]) < np.linalg.norm(before - [2, 0])
    assert after.sum() == pytest.approx(before.sum(), rel=0.1)
    wild, calm = (
        np.std([context_of(d).fit.coefficients[1] for d in resampled(own, 8)])
        for own in (loose, steadied)
    )
    assert wild > 4 * calm


@pytest.mark.parametrize(
    "changes",
    [{}, {"validation": "forward"}, {"validation": "holdout"}, {"model": "lasso", "lam": 0.01}],
)
def test_the_folds_average_to_the_validated_error(changes):
    context = context_of(step("Choosing λ", 1, "five here"), **changes)
    errors, weights = folds.fold_errors(context)
    assert np.average(errors, weights=weights) == pytest.approx(
        context.fit.validated.error, rel=1e-6
    )


def test_choosing_lambda():
    analysis = fit_at("Choosing λ", 4, "lowest in between").analysis
    assert 0 < analysis.cv.best < len(analysis.grid) - 1
    assert analysis.training_errors.argmin() == len(analysis.training_errors) - 1


def test_lasso():
    assert fit_at("The lasso", 1, "x2 is exactly zero").model.in_use.tolist() == [True, False]
    assert fit_at("The lasso", 2, "never stays there").analysis.trace.values.all()
    best, simple = (
        context_of(step("The lasso", 3, "3 of these 20", "9 false")),
        fit_at("The lasso", 4, "shrink too"),
    )
    true = best.document.sandbox.true_coefficients
    assert truth.terms_figure(best).title == "Terms in use: 3 of 3 true, 9 false"
    assert simple.terms_in_use < best.fit.terms_in_use
    assert (np.abs(simple.model.slopes) < np.minimum(np.abs(best.fit.model.slopes), np.abs(true)))[
        true != 0
    ].all()


def test_priors():
    document = step("Priors", 2, "σ₀ is 0.75")
    fit, lasso = context_of(document).fit, fit_at("Priors", 3, "λ = 2σ²/(nb)", "half this λ")
    assert fit.estimator.prior.to_scale(noise(fit), fit.count, fit.lam) == pytest.approx(0.75)
    assert lasso.estimator.prior.to_lambda(1.5, 10, 0.9) == pytest.approx(2 * 1.5**2 / (10 * 0.9))

    def points(document):
        figure = two_coefficients.plane_figure(context_of(document), (None, None), True)
        return [corners(named(figure, name))[0] for name in ("MAP", "ML")]

    most_probable, likeliest = points(document)
    assert most_probable == pytest.approx(fit.standardised)
    assert points(step("Priors", 5))[0] == pytest.approx(likeliest, abs=0.01)


def test_auto():
    assert [
        name for name, size in importance(fit_at("Auto", 2, "x1, x4 and x8")).items() if size
    ] == ["x1", "x4", "x8"]
    assert fit_at("Auto", 3, "found a curve").model.df > 4
    assert fit_at("Auto", 4, "gives up the bends").model.df <= 2


def test_a_teachers_lesson_keeps_its_truth_and_its_moved_points(tmp_path):
    document = with_point(replace(step("Overfitting", 1), note="Mine"), 14, 0.5, 2.0)
    save_project(document, tmp_path / "lesson")
    opened = load_project(tmp_path / "lesson")
    assert (opened.note, opened.page, opened.sandbox) == ("Mine", "Learn/Sandbox", document.sandbox)
    assert opened.table.frame.row(14) == (0.5, 2.0)
    assert is_editable(opened)
