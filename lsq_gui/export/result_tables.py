"""The coefficients, the path and the rows of a fit, as tables."""

import numpy as np
import polars as pl

from lsq_gui.analysis.advice.diagnostics import row_statistics
from lsq_gui.analysis.inference import tests as inference
from lsq_gui.analysis.pipeline.fit import Fit
from lsq_gui.analysis.prediction.predicting import predict_table
from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint
from lsq_gui.views.predict.predicted_rows import beside

# By the code of the message that lists the rows.
REASONS = {
    "filtered": "left out by the filter",
    "missing": "left out: a value is missing",
    "zero_weight": "left out: the weight is 0",
    "excluded": "excluded by hand",
    "unseen_test_level": "not tested: a level is new",
}


def coefficient_table(fit: Fit) -> pl.DataFrame:
    """In the data's own units, with what the model has of errors, tests and intervals."""
    columns = {"weight": fit.coefficients}
    if tests := inference.coefficient_tests(fit):
        percent = f"{fit.spec.level * 100:g}%"
        columns |= {"std. error": tests.errors, "t": tests.t, "p": tests.p}
        columns |= {f"{percent} low": tests.low, f"{percent} high": tests.high}
    frame = pl.DataFrame({"term": fit.design.reported.names, **columns}).fill_nan(None)
    return frame[1:] if fit.spec.intercept == "none" and not fit.coefficients[0] else frame


def path_table(fit: Fit) -> pl.DataFrame:
    """A row for each λ of the grid and each knot, with the terms that are ever in use."""
    analysis, report = fit.analysis, fit.design.reported
    if not fit.spec.penalised:
        raise InputError("Least squares has no path. Choose ridge, lasso or elastic net.")
    trace = analysis.trace
    fits, dense = analysis.path.weights(trace), np.zeros(1 + fit.design.width)
    reported = np.empty((len(report.names), len(trace.lambdas)))
    for place, intercept in enumerate(fits.intercepts):
        checkpoint()
        dense[0], dense[1 + fits.columns] = intercept, fits.values[place]
        reported[:, place] = report(dense)
    frame = pl.DataFrame(
        {"lambda": trace.lambdas, "terms in use": np.count_nonzero(fits.values, axis=1)}
    )
    if curve := analysis.curve:
        errors = {"validated MSE": curve.error, "its std. error": curve.standard_error}
        on_grid = pl.DataFrame({"lambda": curve.lambdas, **errors}).unique("lambda")
        frame = frame.join(on_grid, "lambda", "left", maintain_order="left")
    used = np.flatnonzero(reported.any(axis=1))
    return beside(frame, pl.DataFrame({report.names[term]: reported[term] for term in used}))


def row_table(fit: Fit) -> pl.DataFrame:
    """Every row of the table, with its part in the fit, its prediction and its residual."""
    dataset, count = fit.dataset, fit.dataset.columns.count

    def spread(positions: Ints, values: Floats) -> Floats:
        full = np.full(count, np.nan)
        full[positions] = values
        return full

    uses = np.zeros(count, np.intp)
    uses[dataset.test.positions] = 1
    for message in dataset.messages:
        if message.code in REASONS:
            uses[message.rows] = 2 + list(REASONS).index(message.code)
    predicted, found = predict_table(fit, fit.table), row_statistics(fit, dataset.training)
    actual = dataset.columns.number(str(fit.spec.target))
    measures = {"residual": actual - predicted["prediction"].to_numpy()}
    if fit.spec.transform != "none":
        fitted_scale = spread(found.positions, found.residual)
        measures[f"residual of {dataset.target_name}"] = fitted_scale
    measures |= {
        "standardised residual": spread(found.positions, found.standardised),
        "leverage": spread(found.positions, found.leverage),
        "Cook's distance": spread(found.positions, found.cooks),
    }
    ours = pl.DataFrame(
        [
            pl.Series("row", fit.table.row_numbers()),
            pl.Series("use", ["training", "test", *REASONS.values()]).gather(uses),
            *predicted.drop("note"),
            *pl.DataFrame(measures).fill_nan(None),
            predicted["note"],
        ]
    )
    return beside(ours, dataset.columns.frame)
