"""The profiler: the prediction along each feature, through one chosen point."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lsq_gui.analysis.equation import number
from lsq_gui.analysis.inference.intervals import DesignPoints, band_name, intervals
from lsq_gui.analysis.inference.means import factors
from lsq_gui.analysis.inference.series import clock_of
from lsq_gui.analysis.pipeline import Analysis, Fit
from lsq_gui.analysis.pipeline.encoding import LOG
from lsq_gui.analysis.prediction.optimum import Goal, optimum
from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.bases.block import Inputs
from lsq_gui.messages import Message, listed, percent
from lsq_gui.views import common
from lsq_gui.views.context import Context
from lsq_gui.views.figure import Axis, Band, Figure, Handle, Layer, Limits, Rule, limits
from lsq_gui.views.levels import by_level
from lsq_gui.views.slices import SliceRequest, slice_for

PAGE_SIZE = 6

Values = tuple[tuple[str, float | str], ...]  # what the user has set; a level goes by its name


@dataclass(frozen=True, eq=False)
class Profile:
    feature: str
    value: str
    figure: Figure


@dataclass(frozen=True, eq=False)
class Profiles:
    headline: str
    detail: str
    profiles: list[Profile]
    count: int  # of features on all pages


def to_whole_days(analysis: Analysis, feature: str, value: float) -> float:
    """For dates that span more than a few weeks, where the time of day would only be clutter."""
    days, (low, high) = analysis.dataset.encoding.days_a_unit, analysis.dataset.range_of(feature)
    return round(value * days) / days if (high - low) * days > 60 else value


def point(analysis: Analysis, values: Values) -> dict[str, float]:
    """A value for each feature: the user's, or else a typical one."""
    encoding = analysis.dataset.encoding

    def typical(name: str) -> float:
        """Of a number with two values, the commoner."""
        mean, values = analysis.typical_value(name), factors(analysis).get(name, np.empty(0))
        return float(values[np.abs(values - mean).argmin()]) if len(values) == 2 else mean

    found = dict(analysis.memo("typical", lambda: {n: typical(n) for n in encoding.features}))
    for name in encoding.dates:
        found[name] = to_whole_days(analysis, name, found[name])
    for name, value in values:
        if name in encoding.levels and value in encoding.levels[name]:
            found[name] = encoding.levels[name].index(str(value))
        elif name in found and name not in encoding.levels and not isinstance(value, str):
            own = LOG.forward(np.array(value)) if name in encoding.logged else value
            found[name] = found[name] if np.isnan(own) else float(own)
    return found


def best_values(
    fit: Fit, goal: Goal, values: Values, held: Collection[str]
) -> tuple[Values, Message]:
    """The profiler's values for a goal, and what to say of them."""
    encoding, found = fit.dataset.encoding, optimum(fit, goal, point(fit.analysis, values), held)
    best: Values = tuple(
        (
            name,
            encoding.format(name, x)
            if name in encoding.levels
            else float(np.exp(x))
            if name in encoding.logged
            else x,
        )
        for name, x in found.at.items()
    )
    what = {"max": "The highest", "min": "The lowest"}.get(str(goal), "The nearest")
    text = f"{what} prediction within the range of the data is {number(found.prediction, 5)}."
    if found.is_reached and not isinstance(goal, str):
        text = f"These settings predict {number(goal, 5)}." + " Others may too." * (
            len(found.at) - len(held) > 1
        )
    elif found.at_an_end:
        text += f" It lies at the end of the range of {listed(found.at_an_end)}."
    return best, Message("optimum", text, "info" if found.is_reached else "warning")


def varied_columns(
    analysis: Analysis, at: Mapping[str, float], varied: dict[str, Floats]
) -> tuple[Ints, Floats]:
    """The design's columns that move as some features leave a point: their places and values."""
    part, places = analysis.design.part(varied)
    count = len(next(iter(varied.values())))
    held = {name: np.full(count, at[name]) for block in part.blocks for name in block.features}
    return places, part.columns(Inputs(held | varied, count))


def design_at(analysis: Analysis, at: Mapping[str, float]) -> Floats:
    values = {name: np.array([float(value)]) for name, value in at.items()}
    return analysis.design.columns(Inputs(values, 1))[:, 0]


class _Sweeps:
    """The design at the chosen point, then along each feature of one page."""

    def __init__(self, fit: Fit, values: Values, features: list[str]) -> None:
        analysis, law = fit.analysis, fit.dataset.weight_law
        self.at = point(analysis, values)
        self.curves: dict[str, tuple[Floats, slice]] = {}  # each one's x, and its points' places
        base, swept, end = design_at(analysis, self.at), {}, 1
        blocks = [base[:, None]]
        for name in features:
            curved = analysis.design.part([name])[0].width > 1
            count = len(slice_for(analysis, SliceRequest(name, "")).x) // 2 if curved else 25
            x, swept[name] = common.feature_grid(analysis, name, count, self.at[name])
            self.curves[name], end = (x, slice(end, end + len(x))), end + len(x)
            places, columns = varied_columns(analysis, self.at, {name: swept[name]})
            blocks.append(common.whole_design(base, places, columns))
        # The features that a new row's interval depends on, apart from the design.
        followed = {}
        for name in filter(None, [clock_of(fit), law.feature if law else None]):
            followed[name] = np.full(end, float(self.at[name]))
            if name in swept:
                followed[name][self.curves[name][1]] = swept[name]
        self.inputs = Inputs(followed, end)
        self.points = DesignPoints(np.hstack(blocks), self.inputs)
        self.outside = []
        for name, _ in values:
            if name in self.at:
                low, high = common.feature_range(analysis, name)
                if not low <= self.at[name] <= high:
                    self.outside.append(name)


def _nearest_allowed(analysis: Analysis, feature: str, allowed: Limits, x: float) -> float:
    encoding, (low, high) = analysis.dataset.encoding, allowed
    if feature in encoding.levels:
        return min(max(round(x), 0), high - 0.5)
    x = min(max(x, low), high)
    return to_whole_days(analysis, feature, x) if feature in encoding.dates else x


def _heights(centre: Floats, bands: dict[str, Floats]) -> Limits:
    """One level that the data say nothing of must not flatten every curve with its band."""
    low, high = next(iter(bands.values()), np.empty((2, 0)))
    if not (known := np.isfinite(high - low)).any():
        return limits(centre)
    most, middle = 2 * np.median((high - low)[known]) + np.ptp(centre), (low + high)[known] / 2
    return limits(centre, np.clip([low[known], high[known]], middle - most, middle + most))


def profiles(context: Context, values: Values, page: int) -> Profiles:
    fit, analysis, spec = context.fit, context.fit.analysis, context.fit.spec
    encoding, ranked = fit.dataset.encoding, common.leading_features(analysis)
    ordered = list(encoding.features) if len(ranked) <= PAGE_SIZE else ranked
    page = min(page, (len(ordered) - 1) // PAGE_SIZE)
    features = ordered[page * PAGE_SIZE :][:PAGE_SIZE]
    sweeps = analysis.memo.latest("sweeps", (values, page), lambda: _Sweeps(fit, values, features))
    weights = np.broadcast_to(
        fit.dataset.new_weights(sweeps.inputs, fit.level), sweeps.inputs.count
    )
    # A new count depends on its exposure, and the profiler shows the rate.
    along = intervals(
        fit, sweeps.points, None if spec.sizes else weights.clip(1e-300), context.later
    )
    centre, determined = fit.transform.inverse(along.centre), along.determined
    bands = {kind: fit.transform.inverse(band) for kind, band in reversed(along.bounds().items())}
    y_axis = Axis(
        fit.dataset.outcome,
        _heights(centre[determined] if determined.any() else centre[:1], bands),
        steady=True,
    )
    found = []
    for name, (x, part) in sweeps.curves.items():
        layers: list[Layer] = [
            Band(x, band[0, part], band[1, part], "accent", opacity=0.2 if kind == "mean" else 0.09)
            for kind, band in bands.items()
        ]
        layers += [Rule(float(centre[0]), colour="faint")] if determined[0] else []
        layers += common.curve_layers(x, centre[part], determined[part], "accent")
        value, (low, high) = sweeps.at[name], common.feature_range(analysis, name)
        reach = min(low, value), max(high, value)
        handle = Handle(value, partial(_nearest_allowed, analysis, name, reach))
        x_axis = replace(common.feature_axis(fit.dataset, name, reach), label="")
        figure = by_level(Figure(name, x_axis, y_axis, layers, handle=handle))
        found.append(Profile(name, encoding.format(name, value), figure))
    what = fit.transform.average
    subjects = {"new": "a new row", "mean": f"the {what}"}
    parts = [
        f"{subjects[kind]} {number(band[0, 0])} to {number(band[1, 0])}"
        for kind, band in reversed(bands.items())
        if np.isfinite(band[:, 0]).all()
    ]
    kind = " posterior" if band_name(fit) == "posterior" else ""
    details = [f"{percent(fit.level)}{kind} interval for {'; for '.join(parts)}."] if parts else []
    if not determined[0]:
        details.append("The data do not determine it. Use fewer terms, or ridge.")
    elif not parts:
        details.append("No interval is available.")
    elif spec.weighted_by and not (fit.dataset.weight_law or fit.family.link):
        details.append("The row may have any weight of those fitted.")
    if not determined.all():
        details.append(f"Dashed: the {common.DASHED}, one of many as good.")
    if sweeps.outside:
        details.append(f"Extrapolated in {listed(sweeps.outside)}.")
    name = {"mean": "{}", "median": "Median {}"}.get(what, "Probability of {}").format(
        fit.dataset.outcome
    )
    headline = (
        f"{name}{':' if fit.dataset.event else ' ='} {number(centre[0], 5)}"
        if determined[0]
        else f"No prediction of {name}"
    )
    return Profiles(headline, " ".join(details), found, len(ordered))
