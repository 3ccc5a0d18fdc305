"""The Validation plot: error or evidence against λ."""

from dataclasses import replace

import numpy as np

from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline import Analysis
from lsq_gui.views.context import Context
from lsq_gui.views.explore.path_figure import lambda_axis, lambda_handle
from lsq_gui.views.explore.size_figure import (
    TITLE,
    ErrorScale,
    by_fold,
    by_size,
    held_out_name,
    scheme_caption,
)
from lsq_gui.views.figure import Axis, Band, Figure, Layer, Rule, limits, line
from lsq_gui.views.slices import SliceRequest


def validation_figure(context: Context, choice: SliceRequest, evidence: bool = False) -> Figure:
    fit, analysis = context.fit, context.fit.analysis
    if not fit.spec.penalised:
        return by_size(context, choice) or by_fold(fit)
    if evidence and fit.estimator.evidence:
        sigma = fit.spec.uncertainty.sigma
        figure = analysis.memo((_evidence, sigma), lambda: _evidence(analysis, sigma))
    else:
        figure = analysis.memo(_by_lambda, lambda: _by_lambda(analysis))
    return replace(figure, handle=lambda_handle(fit))


def _by_lambda(analysis: Analysis) -> Figure:
    trace, training = analysis.trace, analysis.training_errors
    x, curve = np.log10(trace.lambdas), analysis.cv
    test = analysis.test_errors(analysis.path.coefficients(trace))
    # With more terms than rows the training error falls to nothing, which must not set the scale.
    scale = ErrorScale(analysis.spec.family, training if curve is None else curve.error)
    shown = [training]
    layers: list[Layer] = [
        line(x, scale(training), "muted", legend="training", still=True, dashed=True, width=1.5)
    ]
    if test is not None:
        shown.append(test)
        layers.append(line(x, scale(shown[-1]), "second", legend="test", still=True, width=1.5))
    if curve:
        x = np.log10(curve.lambdas)
        low, high = curve.error - curve.standard_error, curve.error + curve.standard_error
        shown += [curve.error, high]
        layers.append(Band(x, scale(low), scale(high), "accent", opacity=0.18, still=True))
        layers.append(
            line(x, scale(curve.error), "accent", legend=held_out_name(analysis), still=True)
        )
        marks = {curve.one_standard_error: "1-SE", curve.best: "min"}
        layers += [
            Rule(float(x[k]), True, label=text, dashed=True, still=True)
            for k, text in marks.items()
        ]
    caption = scheme_caption(analysis) if curve else "Too few rows to validate"
    return Figure(TITLE, lambda_axis(analysis), scale.axis(*shown), layers, caption)


def _evidence(analysis: Analysis, sigma: float | None) -> Figure:
    evidence = analysis.estimator.evidence
    assert evidence is not None
    values = evidence(analysis.path, analysis.grid, analysis.dataset.log_weights, sigma)
    best = float(np.log10(analysis.choose_lambda("evidence", sigma)))
    layers = [
        line(np.log10(analysis.grid), values, "accent", still=True),
        Rule(best, True, label="max", dashed=True, still=True),
    ]
    caption = "How probable the data are, at " + (f"σ = {number(sigma)}" if sigma else "the best σ")
    depth = max(20.0, 3 * (values.max() - np.median(values)))  # a given σ can fall very steeply
    return Figure(
        TITLE,
        lambda_axis(analysis),
        Axis("log evidence", limits(values.clip(values.max() - depth), margin=0.1)),
        layers,
        caption,
    )
