"""What several views need: a fit that does not move with λ, and the rows that are drawn."""

import math
from dataclasses import replace

import numpy as np

from lsq_gui.analysis.advice.diagnostics import variance_inflation
from lsq_gui.analysis.pipeline import Analysis, Dataset, Fit, Rows
from lsq_gui.core.arrays import Bools, Floats, Ints, random_rows
from lsq_gui.views.figure import Axis, Colour, Layer, Limits, Lines, Points, limits, line

DASHED = "minimum-norm fit"
EXCLUDED = Points(np.empty(0), np.empty(0), "danger", symbol="cross", size=7, legend="excluded")
MAX_STILL_POINTS = 20_000
_MAX_MOVING_POINTS = 1_200
_MAX_MOVING_CELLS = 1_000_000
_EXTREMES = 30
_MAX_INFLATED_TERMS, _WILD = 200, 1000  # a variance inflation


def term_colours(analysis: Analysis) -> Ints:
    """For each design column, the colour of its feature; or its own, if there is one feature."""

    def assign() -> Ints:
        features, owners = analysis.dataset.encoding.features, analysis.design.owners
        if len(features) == 1:
            return np.arange(len(owners))
        places = {name: k for k, name in enumerate(dict.fromkeys([*features, *owners]))}
        return np.array([places[owner] for owner in owners], np.intp)

    return analysis.memo("term colours", assign)


def reference_fit(analysis: Analysis) -> Fit:
    """Settles what must not flicker during a drag: ranges, orders, the rows that are drawn."""

    def fit() -> Fit:
        rule = analysis.estimator.usual_rule
        lam = rule if analysis.cv else float(analysis.grid[len(analysis.grid) // 2])
        return Fit(analysis, analysis.spec.changed(lam=lam))

    return analysis.memo("reference", fit)


def leading_features(analysis: Analysis) -> list[str]:
    """By their part in R², the coefficient times the covariance with the target.

    Features that the others all but determine come last, since their large effects cancel.
    """

    def rank() -> list[str]:
        sizes = dict.fromkeys(analysis.dataset.encoding.features, 0.0)
        parts = reference_fit(analysis).model.slopes * analysis.total.with_target[:-1]
        for owner, part in zip(analysis.design.owners, parts.tolist(), strict=True):
            if owner in sizes:
                sizes[owner] += part
        is_plain = not (analysis.spec.penalised or analysis.estimator.has_formula)
        is_quick = len(sizes) > 1 and analysis.design.width <= _MAX_INFLATED_TERMS
        inflation = variance_inflation(analysis) if is_plain and is_quick else {}
        return sorted(sizes, key=lambda n: (inflation.get(n, 0) > _WILD, -abs(sizes[n])))

    return analysis.memo("importance", rank)


def moving_points(analysis: Analysis) -> int:
    return min(_MAX_MOVING_POINTS, max(200, _MAX_MOVING_CELLS // analysis.design.width))


def rows_with_extremes(most: int, *measures: Floats) -> Ints:
    """A random subset that also holds the lowest and highest few of each measure."""
    count = len(measures[0])
    if count <= most:
        return np.arange(count)
    few = min(_EXTREMES, most // (4 * len(measures)))
    ends = [np.argpartition(m, few)[:few] for measure in measures for m in (measure, -measure)]
    return np.unique(np.concatenate([random_rows(count, most - len(ends) * few), *ends]))


def bounded(rows: Rows, most: int) -> Rows:
    return rows.at(rows_with_extremes(most, rows.target))


def with_excluded_at_edges(points: list[Points]) -> list[Points]:
    """A wild row that was excluded stays in view, but no longer squashes the others."""
    kept = [layer for layer in points if layer.symbol != "cross"]
    if len(kept) == len(points):
        return points
    across, up = (limits(*(getattr(p, side) for p in kept), margin=0.6) for side in "xy")
    return [p if p in kept else replace(p, x=p.x.clip(*across), y=p.y.clip(*up)) for p in points]


def curve_layers(
    x: Floats, y: Floats, determined: Bools, colour: Colour, legend: str = ""
) -> list[Layer]:
    """Dashed where other fits, just as good, would run elsewhere."""
    if determined.all():
        return [line(x, y, colour, legend=legend)]
    return [
        line(x, y, colour, dashed=True, width=1.0, legend="" if legend else DASHED),
        line(x, np.where(determined, y, np.nan), colour, legend=legend),
    ]


def diagonal(span: Limits, legend: str) -> Lines:
    return line(np.array(span), np.array(span), "accent", legend=legend, width=1.0)


def drawn_caption(drawn: int, count: int) -> str:
    return f"{drawn:,} of {count:,} rows drawn" if drawn < count else ""


def feature_range(analysis: Analysis, feature: str) -> tuple[float, float]:
    levels = analysis.dataset.encoding.levels.get(feature)
    if levels is not None:
        return -0.5, len(levels) - 0.5
    return analysis.dataset.range_of(feature)


def feature_axis(dataset: Dataset, feature: str, span: tuple[float, float]) -> Axis:
    encoding = dataset.encoding
    if feature in encoding.levels:
        return Axis(feature, span, levels=encoding.levels[feature])
    days = encoding.days_a_unit if feature in encoding.dates else None
    if feature in encoding.logged:
        return Axis(feature, limits(*span, margin=0.03), log=True, decade=math.log(10))
    is_whole = (
        1 <= span[1] - span[0] < 10 and not (dataset.training.inputs[feature][:200] % 1).any()
    )
    return Axis(feature, limits(*span, margin=0.03), days=days, whole=is_whole)


def feature_grid(
    analysis: Analysis, feature: str, count: int, reaching: float | None = None
) -> tuple[Floats, Floats]:
    """Where to draw along a feature, and its value there. A level is a step of width 1."""
    low, high = feature_range(analysis, feature)
    if feature in analysis.dataset.encoding.levels:
        codes = np.repeat(np.arange(high), 2)
        return codes + np.resize([-0.5, 0.5], len(codes)), codes
    if reaching is not None and not low <= reaching <= high:  # a forecast, drawn as finely
        wider = min(low, reaching), max(high, reaching)
        count = int(count * min((wider[1] - wider[0]) / (high - low or 1.0), 4)) + 2
        low, high = wider
    x = np.linspace(low, high, count) if high > low else np.linspace(*limits(low), count)
    return x, x


def whole_design(base: Floats, places: Ints, columns: Floats) -> Floats:
    """At points that have `columns` in these `places` of the design, and `base` in the rest."""
    whole = np.repeat(base[:, None], columns.shape[1], axis=1)
    whole[places] = columns
    return whole


def jitter(rows: Ints) -> Floats:
    """Spreads a level's points out, the same way every time."""
    return np.asarray((rows * 0.6180339887 % 1 - 0.5) * 0.6, np.float64)
