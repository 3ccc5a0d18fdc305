"""The coefficients, the path and the rows of a fit, as tables."""

import numpy as np
import polars as pl

from lsq_gui.analysis import tables
from lsq_gui.analysis.advice.diagnostics import row_statistics
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.prediction.bench import calibration
from lsq_gui.analysis.prediction.calibration import has_unknowns
from lsq_gui.analysis.prediction.predicting import predict_table
from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.data.formats.frames import beside
from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint
from lsq_gui.views.diagnose.families import discounted


def coefficient_table(fit: Fit) -> pl.DataFrame:
    """In the data's own units, with what the model has of errors, tests and intervals."""
    table = tables.coefficient_table(fit).at(tables.listed_terms(fit, with_unused=True))
    return tables.with_derived(fit, table).frame()


def path_table(fit: Fit) -> pl.DataFrame:
    """A row for each λ of the grid and each breakpoint, with the terms that are ever in use."""
    analysis, report = fit.analysis, fit.design.reported
    if not fit.spec.penalised:
        raise InputError(f"{fit.estimator.title} has no path. Choose ridge, lasso or elastic net.")
    trace = analysis.trace
    fits, dense = analysis.path.coefficients(trace), np.zeros(1 + fit.design.width)
    reported = np.empty((len(report.names), len(trace.lambdas)))
    for place, intercept in enumerate(fits.intercepts):
        checkpoint()
        dense[0], dense[1 + fits.columns] = intercept, fits.values[place]
        reported[:, place] = report(dense)
    frame = pl.DataFrame(
        {"lambda": trace.lambdas, "terms in use": np.count_nonzero(fits.values, axis=1)}
    )
    if curve := analysis.cv:
        name = fit.family.error_name.removeprefix("R")
        errors = {f"validated {name}": curve.error, "its std. error": curve.standard_error}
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
    for place, rows in enumerate(dataset.apart.values(), 1):
        uses[rows.positions] = place
    predicted, found = predict_table(fit, fit.table), row_statistics(fit, dataset.training)
    actual = dataset.observed
    if fit.family.sizes == "trials" and fit.spec.sizes:
        actual = actual / dataset.columns.number(fit.spec.sizes).clip(1e-300)
    measures = {"residual": actual - predicted["prediction"].to_numpy()}
    if fit.family.is_robust:
        measures["robust weight"] = spread(found.positions, discounted(fit, dataset.training))
    if not (fit.transform.is_identity or fit.family.link):
        fitted_scale = spread(found.positions, found.residual)
        measures[f"residual of {dataset.target_name}"] = fitted_scale
    measures |= {
        "standardised residual": spread(found.positions, found.standardised),
        "leverage": spread(found.positions, found.leverage),
        "Cook's distance": spread(found.positions, found.cooks),
    }
    words = pl.Series("use", ["training", *(rows.use for rows in dataset.apart.values())])
    ours = pl.DataFrame(
        [
            pl.Series("row", fit.table.row_numbers()),
            words.gather(uses),
            *predicted.drop("note"),
            *pl.DataFrame(measures).fill_nan(None),
            predicted["note"],
        ]
    )
    if has_unknowns(fit):
        read = calibration(fit)
        places = np.full(count, read.readings.height)
        places[read.positions] = np.arange(read.readings.height)
        ours = beside(ours, pl.concat([read.readings, read.readings.clear(1)])[places])
    return beside(ours, dataset.columns.frame)
