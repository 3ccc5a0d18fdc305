"""The tables of the Result panel."""

from dataclasses import dataclass, field

import numpy as np

from lsq_gui.analysis.inference import tests as inference
from lsq_gui.analysis.pipeline.fit import Fit
from lsq_gui.core.arrays import Floats
from lsq_gui.core.validation.resampling import NOISE_SHARE, RESAMPLES
from lsq_gui.views.context import Context

_MAX_POSTERIOR_TERMS = 500
SELECTED = (
    f"How often the term's feature is chosen, over {RESAMPLES} random halves of the rows. λ is "
    f"raised if need be, so that noise reaches {NOISE_SHARE:.0%} in one table of twenty at most."
)
NOISE_LEVEL = f"Selected is by feature, and noise alone can reach {NOISE_SHARE:.0%}."


@dataclass(frozen=True, eq=False)
class Column:
    title: str
    values: Floats
    tip: str
    style: str = "number"  # or "short", "p", "share"


@dataclass(frozen=True, eq=False)
class Terms:
    names: list[str]
    colours: list[int | None]
    columns: list[Column]
    bars: Floats = field(default_factory=lambda: np.empty(0))  # standardised size, from −1 to 1


def term_table(context: Context, page: str) -> Terms:
    fit, design = context.fit, context.fit.design
    sizes = fit.standardised / (np.abs(fit.standardised).max() or 1.0)
    shares = _selection(context) if fit.spec.sparse else None
    if page == "standardised":
        tip = "The change in the target for one standard deviation of the term."
        columns = [Column("Weight", fit.standardised, tip)]
        if shares is not None:
            columns.append(Column("Selected", shares, SELECTED, "share"))
        return Terms(
            design.names,
            fit.analysis.memo("colours", lambda: list(range(design.width))),
            columns,
            sizes,
        )

    def match() -> tuple[list[int | None], Floats]:
        place = {name: column for column, name in enumerate(design.names)}
        colours = [place.get(name) for name in design.reported.names]
        return colours, np.array([-1 if colour is None else colour for colour in colours])

    colours, places = fit.analysis.memo("reported colours", match)

    def reported(values: Floats) -> Floats:
        return np.append(values, np.nan)[places.astype(np.intp)]

    columns = [
        Column(
            "Weight",
            fit.coefficients,
            "In the data's own units. The bar shows the standardised size.",
        )
    ]
    if shares is not None:
        columns.append(Column("Selected", reported(shares), SELECTED, "share"))
    elif fit.spec.penalised and design.width <= _MAX_POSTERIOR_TERMS:
        columns.append(
            Column(
                "Posterior SD",
                _posterior_deviations(fit),
                "How unsure the weight is, given the prior and the data.",
                "short",
            )
        )
    elif tests := inference.coefficient_tests(fit):
        percent = f"{fit.spec.level * 100:g}%"
        if page == "intervals":
            columns = [
                Column("t", tests.t, "The weight divided by its standard error.", "short"),
                Column("From", tests.low, f"The lower end of the {percent} confidence interval."),
                Column("To", tests.high, f"The upper end of the {percent} confidence interval."),
            ]
            return Terms(design.reported.names, colours, columns)
        columns.append(Column("SE", tests.errors, "The weight's standard error.", "short"))
        columns.append(
            Column(
                "p", tests.p, "The chance of a weight this large if the true one were zero.", "p"
            )
        )
    return Terms(design.reported.names, colours, columns, np.nan_to_num(reported(sizes)))


def _posterior_deviations(fit: Fit) -> Floats:
    if (belief := inference.spread(fit)) is None:
        return np.full(len(fit.coefficients), np.nan)
    return belief.deviations(inference.reported_functions(fit, belief.path))


def _selection(context: Context) -> Floats:
    fit, analysis, found = context.fit, context.fit.analysis, None
    if fit.count >= 8:
        found = context.gradually(analysis.memo, "selection", lambda: inference.selection(analysis))
    if found is None:
        return np.full(fit.design.width, np.nan)
    lambdas, shares = found
    nearest: Floats = shares[np.abs(np.log(lambdas / max(fit.lam, lambdas[-1]))).argmin()]
    return nearest


def f_test_table(fit: Fit) -> Terms:
    tests = inference.f_tests(fit)
    columns = [
        Column(
            "Terms",
            np.array([float(test.terms) for test in tests]),
            "How many weights are tested together.",
            "short",
        ),
        Column(
            "F",
            np.array([test.statistic for test in tests]),
            "How much these terms explain, given all the others.",
        ),
        Column(
            "p",
            np.array([test.p for test in tests]),
            "The chance of an F this large if they explained nothing.",
            "p",
        ),
    ]
    return Terms([test.name for test in tests], [None] * len(tests), columns)
