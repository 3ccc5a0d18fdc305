"""The Learn tab's figures, against sums over rows that share no code with them."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import lsq_gui
from lsq_gui.analysis.document import Document, FigureStyle
from lsq_gui.analysis.pipeline.stages import Pipeline
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.bases.block import Inputs
from lsq_gui.data import Table
from lsq_gui.data.generated import FUNCTIONS, SHAPES, Sandbox
from lsq_gui.messages import InputError
from lsq_gui.teaching import geometry, simulation
from lsq_gui.teaching import sandbox as edits
from lsq_gui.views.context import Context
from lsq_gui.views.explore.fit_figure import fit_figure, predicted_figure
from lsq_gui.views.figure import Lines
from lsq_gui.views.learn import (
    algebra,
    bias_variance,
    projection,
    tradeoff,
    truth,
    two_coefficients,
)
from lsq_gui.views.slices import SliceRequest
from tests.support import correlated, standardised, table


def context_of(document, **settings):
    pipeline = Pipeline()
    fit = pipeline.fit(document.table, document.spec.changed(**settings))
    return Context(fit, replace(document, spec=fit.spec), pipeline, waits=True)


def in_sandbox(sandbox, **settings):
    spec = Spec().changed(target="y", features=sandbox.names)
    return context_of(Document(sandbox.table(), spec, sandbox=sandbox), **settings)


def on_data(columns, **settings):
    return context_of(Document(Table(pl.DataFrame(columns), "data"), Spec()), **settings)


def named(figure, legend):
    (layer,) = [layer for layer in figure.layers if layer.legend == legend]
    return layer


def corners(layer):
    return np.column_stack([np.ravel(layer.x), np.ravel(layer.y)])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("function", FUNCTIONS)
def test_true_error_less_noise_is_the_regret(function, shape):
    sandbox = Sandbox(function, rows=25, noise=0.4, shape=shape)
    context = in_sandbox(
        sandbox, model="ridge", lam=3.0, basis="poly:3" if sandbox.is_curve else "linear"
    )
    figure = truth.error_figure(context)
    new = sandbox.draw(np.random.default_rng(5), 400_000)
    errors = (new["y"] - context.fit.predict(Inputs(new, 400_000))) ** 2
    noise, regret = (np.ptp(named(figure, name).x) for name in ("irreducible noise", "regret"))
    allowed = 4 * errors.std() / np.sqrt(len(errors))
    assert regret > 3 * allowed
    assert errors.mean() - noise == pytest.approx(regret, abs=allowed)


@pytest.mark.parametrize(
    ("sandbox", "options"),
    [
        (Sandbox("sine", 20, 0.4), {"model": "ridge", "basis": "gaussian:7", "lam": 0.3}),
        (Sandbox("sparse", 30, 1.0, "growing", features=8), {"model": "lasso", "lam": 0.6}),
    ],
)
def test_bias_variance_and_noise_add_up_to_the_expected_error(sandbox, options):
    figure = tradeoff.tradeoff_figure(in_sandbox(sandbox, **options))
    parts = [named(figure, name) for name in ("bias²", "variance", "noise", "sum")]
    *drawn, total = [np.interp(-figure.handle.position, -part.x, part.y[0]) for part in parts]
    generator, errors = np.random.default_rng(9), []
    for _ in range(200):
        old, new = sandbox.draw(generator, sandbox.rows), sandbox.draw(generator, 2000)
        predicted = lsq_gui.fit(old, folds=2, **options).fit.predict(Inputs(new, 2000))
        errors.append(np.mean((new["y"] - predicted) ** 2))
    allowed = 3 * np.std(errors) * np.sqrt(1 / len(errors) + 1 / simulation.SAMPLES)
    assert min(drawn) > allowed  # so that leaving any one out would fail
    assert sum(drawn) == pytest.approx(np.mean(errors), abs=allowed)
    assert total == pytest.approx(sum(drawn))


def test_least_squares_has_no_bias_and_the_known_variance():
    sandbox = Sandbox("sparse", 40, 1.0, features=5)
    scatter = bias_variance.scatter_for(in_sandbox(sandbox), None).value
    assert scatter.squared_bias[0] < 0.003
    assert scatter.variance[0] == pytest.approx(1 / 40 + (1 + 1 / 40) * 5 / (40 - 5 - 2), rel=0.15)


@pytest.mark.parametrize("rows", [300, 8000])
def test_the_bootstrap_finds_the_variance_of_least_squares(rows):
    scatter = bias_variance.scatter_for(on_data(table(*correlated(rows, 4))), None).value
    assert scatter.squared_bias is None
    assert scatter.variance[0] == pytest.approx(5 / rows, rel=0.25)


def test_the_learning_curves_close_in_on_the_noise():
    figure = tradeoff.learning_figure(in_sandbox(Sandbox("sparse", 40, 1.0, features=3)))
    training, true = named(figure, "training").y[0], named(figure, "true").y[0]
    assert training[0] < 0.5 < 1.5 < true[0]
    assert [training[-1], true[-1]] == pytest.approx([1, 1], abs=0.06)


@pytest.mark.parametrize("terms", [1, 2, 6])
@pytest.mark.parametrize("intercept", ["free", "penalized", "none"])
def test_the_solid_figure_has_true_lengths_and_a_right_angle(terms, intercept):
    x, y = correlated(15, terms)
    v = np.random.default_rng(1).uniform(0.5, 2, 15)
    v /= v.mean()
    context = on_data(table(x, y, v=v), weights="v", model="ridge", lam=0.5, intercept=intercept)
    # From the front and from above, the drawing gives all three coordinates of whatever is in it.
    front, above = (
        projection.projection_figure(context, projection.Camera(0, tilt)) for tilt in (0, 90)
    )

    def solid(pick):
        return np.column_stack([pick(above), pick(front)[:, 1]])

    foot, target = solid(lambda figure: corners(named(figure, "least-squares residual")))
    (fitted,) = solid(lambda figure: corners(named(figure, "ŷ at this λ")))
    grid = solid(lambda figure: figure.layers[1].ends.reshape(-1, 2))
    origin = solid(
        lambda f: corners(next(t for t in f.layers if getattr(t, "colours", 0) == ["ink"]))
    )[0]
    assert (np.vstack([grid, fitted, origin]) - foot) @ (target - foot) == pytest.approx(
        0, abs=1e-9
    )

    design = x if intercept == "none" else np.column_stack([np.ones(15), x])
    root = np.sqrt(v)
    best = design @ np.linalg.lstsq(design * root[:, None], y * root)[0]
    mean = np.average(y, weights=v) if intercept == "free" and terms > 1 else 0.0
    ridge = context.fit.predict(context.fit.dataset.training.inputs)
    real = root * (np.array([y, best, ridge]) - mean)
    drawn = np.array([target, foot, fitted]) - origin
    assert drawn @ drawn.T == pytest.approx(real @ real.T)
    assert np.linalg.norm(fitted - foot) > 0.01


def test_the_textbook_numbers_are_the_closed_forms():
    x, y = correlated(9, 2)
    design, spec = np.column_stack([np.ones(9), x]), edits.as_textbook(Spec(), True)
    textbook = {"standardize": spec.terms.standardize, "intercept": spec.terms.intercept}
    context = on_data(table(x, y), model="ridge", lam=0.7, **textbook)
    inverse = np.linalg.inv(design.T @ design + 9 * 0.7 * np.eye(3))
    weights = inverse @ design.T @ y
    assert context.fit.coefficients == pytest.approx(weights)
    assert geometry.orthogonality(context.fit).residual == pytest.approx(
        9 * 0.7 * np.linalg.norm(weights)
    )
    hessian = 2 * (design.T @ design / 9 + 0.7 * np.eye(3))
    drawn = 10 ** named(algebra.hessian_figure(context), "at this λ").y
    assert drawn == pytest.approx(np.linalg.eigvalsh(hessian)[::-1])
    orders = [np.argsort(column) for column in x.T]
    hat = design @ inverse @ design.T
    assert any(np.allclose(algebra.hat_matrix(context.fit), hat[np.ix_(o, o)]) for o in orders)


def test_a_polynomials_eigenvalues_are_those_of_its_powers():
    context = in_sandbox(Sandbox(), basis="poly:3", standardize=False, intercept="penalized")
    powers = np.vander(context.document.table.frame["x"].to_numpy(), 4)
    expected = np.linalg.eigvalsh(powers.T @ powers / 30)[::-1]
    assert geometry.curvatures(context.fit.analysis) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("rows", "rank", "solutions"),
    [(9, "4 of 4", "none"), (4, "4 of 4", "one"), (3, "3 of 4", "many")],
)
def test_the_number_of_solutions(rows, rank, solutions):
    normal, _, found_rank, found = algebra.facts(on_data(table(*correlated(rows, 3))))
    assert (normal.value, found_rank.value, found.value) == ("0", f"{rank} columns", solutions)


@pytest.mark.parametrize("lam", [0.05, 0.4, 1.5])
@pytest.mark.parametrize("terms", [2, 5, 600])
@pytest.mark.parametrize("model", ["ridge", "lasso", "elastic-net"])
def test_contour_and_ball_touch_at_the_solvers_answer(model, terms, lam):
    x, y = correlated(40, terms, seed=3)
    context = on_data(table(x, y), model=model, lam=lam, folds=2)
    figure = two_coefficients.plane_figure(context, ("x1", "x2"), False)
    z, spread = standardised(x)
    weights = context.fit.coefficients[1:] * spread
    assert corners(named(figure, "solution"))[0] == pytest.approx(weights[:2])
    rest = y - y.mean() - z[:, 2:] @ weights[2:]

    def error(points):
        return ((rest - points @ z[:, :2].T) ** 2).mean(axis=-1)

    def penalty(points):
        absolute, squared = np.abs(points).sum(axis=-1), (points**2).sum(axis=-1)
        return {"ridge": squared, "lasso": absolute}.get(model, (absolute + squared / y.std()) / 2)

    contour, ball = corners(named(figure, "equal error")), corners(named(figure, "equal penalty"))
    # Both pass through the answer, and neither enters the other.
    assert error(contour) == pytest.approx(error(weights[:2]), rel=1e-9)
    assert penalty(ball) == pytest.approx(penalty(weights[:2]), rel=1e-9)
    edge = np.linspace(ball[:-1], ball[1:], 200).reshape(-1, 2)
    assert error(edge).min() >= error(weights[:2]) - 1e-9
    assert penalty(contour).min() >= penalty(weights[:2]) - 1e-9


@pytest.mark.parametrize("model", ["ridge", "lasso"])
def test_the_posterior_is_likelihood_times_prior(model):
    x, y = correlated(12, 2)
    context = on_data(table(x, y), model=model, lam=0.4, sigma=1.3)
    figure = two_coefficients.plane_figure(context, (None, None), True)
    z, _ = standardised(x)

    def log_posterior(w):
        likelihood = -((y - y.mean() - w @ z.T) ** 2).sum(axis=-1) / (2 * 1.3**2)
        prior = w**2 if model == "ridge" else np.abs(w)
        return likelihood - 12 * 0.4 / (2 * 1.3**2) * prior.sum(axis=-1)

    assert corners(named(figure, "ML"))[0] == pytest.approx(np.linalg.lstsq(z, y - y.mean())[0])
    band, peak = named(figure, "= posterior"), log_posterior(corners(named(figure, "MAP")))
    outline = np.column_stack([np.tile(band.x, 2), np.append(band.low, band.high)])
    assert peak - log_posterior(outline) == pytest.approx(2, abs=0.03)  # two standard deviations


def test_the_truth_is_added_only_where_it_applies():
    def added(context):
        figure = fit_figure(context, SliceRequest(), FigureStyle())
        return [
            la
            for la in truth.with_truth(figure, context, SliceRequest()).layers
            if la not in figure.layers
        ]

    context = in_sandbox(Sandbox())
    (curve,) = added(context)
    assert isinstance(curve, Lines)
    assert curve.y[0] == pytest.approx(np.sin(2 * np.pi * curve.x))
    assert not added(in_sandbox(Sandbox(), target="x", features=("y",)))
    assert not added(context_of(replace(context.document, sandbox=None)))
    predicted = predicted_figure(context)
    assert truth.with_truth(predicted, context, SliceRequest()) is predicted
    exact = in_sandbox(Sandbox("sparse", noise=0.0))
    fitted = fit_figure(exact, SliceRequest(), FigureStyle()).layers[-1]
    assert added(exact)[0].y == pytest.approx(fitted.y)


def test_deleting_a_point_keeps_the_same_rows_excluded():
    document = edits.new_sandbox()
    document = replace(document, spec=document.spec.changed(excluded=(1, 4, 7)))
    assert edits.without_point(document, 4).spec.data.excluded == (1, 6)


def test_the_features_follow_the_sandbox():
    document = edits.redrawn(edits.new_sandbox(), Sandbox("sparse", features=3))
    assert document.spec.data.features == ("x1", "x2", "x3")
    document = replace(document, spec=document.spec.without_feature("x1"))
    assert edits.redrawn(document, Sandbox("sparse", features=4)).spec.data.features == (
        "x2",
        "x3",
        "x4",
    )
    assert edits.redrawn(document, Sandbox("sparse", features=2)).spec.data.features == ("x2",)


@pytest.mark.parametrize("wrong", [{"function": "cubic"}, {"rows": 10**9}, {"correlation": 1.0}])
def test_a_sandbox_out_of_range_is_refused(wrong):
    with pytest.raises(InputError, match="The sandbox"):
        Sandbox(**wrong).table()


def test_bounded_coefficients_are_refused_before_a_pair_is_offered():
    data = {"a": [1.0, 2, 4, 3, 6], "b": [2.0, 1, 5, 7, 3], "y": [1.0, 3, 4, 8, 9]}
    context = on_data(data, model="ridge", keep=("a",), nonnegative="all")
    with pytest.raises(InputError, match="no bounds"):
        two_coefficients.offer(context, (None, None))
