"""The Diagnose plots of yes/no targets, counts and robust fits."""

import math
from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.pipeline.dataset import Rows
from lsq_gui.analysis.pipeline.fit import Fit
from lsq_gui.core.arrays import Floats
from lsq_gui.core.families.binomial import probability, roc
from lsq_gui.messages import InputError
from lsq_gui.views import common
from lsq_gui.views.context import Context
from lsq_gui.views.figure import Axis, Figure, Handle, Points, Segments, limits, line, within
from lsq_gui.views.shares import Bins

_MAX_VERTICES, _MAX_POINTS = 600, 3000


def _held_out(context: Context) -> tuple[Rows, Floats]:
    """Rows, and what the folds that lacked them predict."""
    fit = context.fit
    if fit.analysis.cv is None:
        raise InputError("Too few rows to validate")

    def predict() -> tuple[Rows, Floats]:
        places, eta = fit.analysis.held_out(fit.lam)
        return fit.dataset.training.at(places), eta

    return context.task(fit.memo, "held-out rows", predict).required("Validating…")


def calibration_figure(context: Context) -> Figure:
    fit, (rows, eta) = context.fit, _held_out(context)

    def draw() -> Figure:
        means = fit.transform.inverse(eta)
        bins = Bins.along(means, rows.full_weights)
        predicted, observed = bins.means(means), bins.means(rows.target)
        variances = bins.means(fit.family.curvature(eta, rows.target)) * fit.model.dispersion
        doubt = 2 * np.sqrt(
            variances / np.bincount(bins.members, bins.weights) / fit.dataset.weight_unit
        )
        span, what = limits(0.0, predicted, observed), fit.transform.average
        bars = Segments(
            np.column_stack([predicted, observed - doubt, predicted, observed + doubt]), "faint", 2
        )
        return Figure(
            "Calibration",
            Axis(f"predicted {what}", span),
            Axis("observed", span),
            [common.diagonal(span, "right"), bars, Points(predicted, observed, "ink", size=6)],
            "Held-out rows in bins, ± 2 SE",
        )

    return fit.memo("calibration", draw)


@dataclass(frozen=True, eq=False)
class Classified:
    """The held-out rows, called a yes from some probability on."""

    figure: Figure
    table: list[list[str]]  # of errors, with its header and its rows' names


def classified(context: Context, threshold: float) -> Classified:
    fit, (rows, eta) = context.fit, _held_out(context)
    weights = rows.full_weights * fit.dataset.weight_unit
    cuts, false, true = fit.memo("roc", lambda: roc(eta, rows.target, weights))
    x, y = false / (false[-1] or 1), true / (true[-1] or 1)
    place = int(np.searchsorted(-cuts, -math.log(threshold / (1 - threshold)), "right")) - 1
    drawn = np.unique(np.searchsorted(x + y, np.linspace(0, (x + y)[-1], _MAX_VERTICES)))

    def threshold_at(rate: float) -> float:
        cut = cuts[max(int(np.searchsorted(x, max(rate, 0), "right")) - 1, 1)]
        return float(np.clip(probability(cut - 1e-9), 1e-9, 1 - 1e-9))

    figure = Figure(
        "ROC curve",
        Axis("false positive rate", (-0.03, 1.03)),
        Axis("true positive rate", (-0.03, 1.15), last_tick=1),
        [
            line(np.arange(2.0), np.arange(2.0), "faint", width=1.0, legend="guessing"),
            line(x[drawn], y[drawn], "accent"),
            Points(x[[place]], y[[place]], "ink", size=8),
        ],
        f"Held-out rows; AUC {np.trapezoid(y, x):.3f}",
        Handle(float(x[place]), threshold_at, f"from {threshold:.3g}"),
    )
    table = [["", "Called yes", "Called no", "Right"]]
    for name, called, whole, is_yes in (
        ("Yes", true[place], true[-1], True),
        ("No", false[place], false[-1], False),
    ):
        right = (called if is_yes else whole - called) / (whole or math.nan)
        table.append(
            [
                name,
                f"{called:,.0f}",
                f"{whole - called:,.0f}",
                "–" if math.isnan(right) else f"{right:.1%}",
            ]
        )
    return Classified(figure, table)


def discounted(fit: Fit, rows: Rows) -> Floats:
    """The share of its weight that each row keeps in a robust fit."""
    return fit.model.family_for(rows.weights).curvature(fit.predict(rows.inputs), rows.target)


def weights_figure(context: Context) -> Figure:
    fit, rows = context.fit, context.fit.dataset.training
    shares = context.task(fit.memo, "discounted", lambda: discounted(fit, rows)).required()
    x = fit.table.row_numbers()[rows.positions].astype(np.float64)
    drawn = common.rows_with_extremes(_MAX_POINTS, shares)
    return Figure(
        "Discounted rows",
        Axis("row", limits(x), whole=True),
        Axis("weight in the fit", (-0.05, 1.05)),
        [Points(x[drawn], shares[drawn], rows=rows.positions[drawn])],
        common.drawn_caption(len(drawn), len(rows)) or "At 0, a row is ignored",
        rows_within=lambda across, up: within(x, shares, rows.positions, across, up),
    )
