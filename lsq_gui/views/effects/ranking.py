"""The ranked effects, the figures of a few of them, and a prediction broken down by them."""

from dataclasses import dataclass, replace

import numpy as np

from lsq_gui.analysis.effects.decomposition import decomposition, importance
from lsq_gui.analysis.effects.sentences import sentences, verdicts
from lsq_gui.analysis.effects.spectra import wavelengths
from lsq_gui.analysis.effects.units import Units
from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline.fit import Fit
from lsq_gui.core.arrays import Floats
from lsq_gui.messages import counted
from lsq_gui.views.context import Context
from lsq_gui.views.effects.figures import change_axis, effect_figure
from lsq_gui.views.explore.basis_figure import spectrum_figure
from lsq_gui.views.figure import Axis, Colour, Figure, Layer, Lines, Rule, Text, limits
from lsq_gui.views.predict.profiler import Values, design_at, point

PAGE_SIZE = 4
_MAX_BARS = 12
_MAX_LISTED = 500


@dataclass(frozen=True, eq=False)
class Effects:
    sentences: list[str] | None  # None until λ rests
    features: dict[str, tuple[str, ...]]  # of each effect, the most important first
    titles: list[str]
    sizes: Floats  # on the fitted scale
    texts: list[str]  # the same in the target's units, in percent or as ratios
    chosen: str
    figures: dict[str, Figure]  # of the page that the chosen one is on


def effects(context: Context, chosen: str | None) -> Effects:
    fit = context.fit
    words = context.later(fit.memo, "sentences", lambda: sentences(fit, fit.validated))
    if axis := wavelengths(
        fit.analysis
    ):  # one wavelength's rank says nothing: its neighbour would do
        return Effects(words, {}, [], np.empty(0), [], "", {"": spectrum_figure(fit, axis)})
    parts, sizes, units = decomposition(fit.analysis), importance(fit), Units(fit)
    names = list(sizes)[:_MAX_LISTED]
    place = names.index(chosen) if chosen in names else 0
    page = names[place - place % PAGE_SIZE :][:PAGE_SIZE]
    listed = [parts[name] for name in names]
    return Effects(
        words,
        {effect.name: effect.features for effect in listed},
        [effect.title for effect in listed],
        np.array([sizes[name] for name in names]),
        [units.text(sizes[name]) for name in names],
        names[place],
        {name: effect_figure(fit, name) for name in page},
    )


def _bars(
    title: str,
    units: Units,
    label: str,
    names: list[str],
    sizes: Floats,
    texts: list[str],
    caption: str,
) -> Figure:
    """One bar under another, each with its text at the right."""
    places, (low, high) = np.arange(len(names) - 1.0, -1, -1), limits(sizes, 0.0, margin=0.02)
    colours: list[Colour] = ["accent" if size >= 0 else "second" for size in sizes]
    ends = np.column_stack([np.zeros(len(sizes)), sizes])
    layers: list[Layer] = [
        Rule(0.0, vertical=True),
        Lines(ends, np.c_[places, places], colours, width=9),
    ]
    room = 0.2 * (high - low)
    layers += [Text(high + room / 2, y, text) for y, text in zip(places, texts, strict=True)]
    across = replace(change_axis(units, (low, high + room)), label=label, last_tick=high)
    return Figure(
        title, across, Axis("", (-0.7, len(names) - 0.3), levels=names[::-1]), layers, caption
    )


def importance_figure(fit: Fit) -> Figure:
    """Of the effects that are clear, of which there must be some."""
    parts, units, sizes = decomposition(fit.analysis), Units(fit), importance(fit)
    names = list(verdicts(fit, _MAX_BARS).clear)
    own = np.array([sizes[name] for name in names])
    return _bars(
        "What matters most",
        units,
        f"typical {units.label}",
        [parts[name].title for name in names],
        np.abs(units(own)),
        [units.text(size) for size in own],
        f"The {len(names)} largest clear effects, of {len(sizes):,}"
        if len(names) < len(sizes)
        else "",
    )


def breakdown_figure(context: Context, values: Values) -> Figure:
    """Of the prediction at the profiler's point."""
    fit, encoding = context.fit, context.fit.dataset.encoding
    parts, units, at = decomposition(fit.analysis), Units(fit), point(fit.analysis, values)
    gaps = [name for name, value in values if value != value and name in fit.design.fills]
    columns = design_at(fit.analysis, at | dict.fromkeys(gaps, np.nan))
    shares = parts.shares(fit.model.slopes, columns)
    order = np.argsort(-np.abs(shares), kind="stable")
    shown, rest = order[:_MAX_BARS], order[_MAX_BARS:]

    def title(name: str) -> str:
        if name in gaps:
            return f"{name} is missing"
        return f"{name} = {encoding.format(name, at[name])}" if name in at else parts[name].title

    names, sizes = [title(parts.names[k]) for k in shown], shares[shown]
    if len(rest):
        names, sizes = [*names, counted(len(rest), "other")], np.append(sizes, shares[rest].sum())
    texts = [units.signed(size) for size in sizes]
    predicted = fit.model.predict(columns)
    start, end = (
        number(float(v), 5) for v in fit.transform.inverse(predicted - np.array([shares.sum(), 0]))
    )
    caption = f"From {start} for the average row to {end} for this one"
    return _bars("Breakdown", units, units.label, names, units(sizes), texts, caption)
