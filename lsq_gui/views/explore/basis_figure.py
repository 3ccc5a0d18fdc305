"""The Basis expansion plot: each scaled basis function of one feature, and their sum."""

import numpy as np

from lsq_gui.analysis.effects.spectra import Wavelengths, trends, wavelengths
from lsq_gui.analysis.pipeline import Analysis, Fit
from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.bases.interaction import Interaction
from lsq_gui.core.bases.linear import Linear
from lsq_gui.core.bases.polynomial import Polynomial
from lsq_gui.core.bases.smooth import Smooth
from lsq_gui.views import common
from lsq_gui.views.context import Context
from lsq_gui.views.figure import Axis, Figure, Layer, Lines, Rule, Segments, limits, line
from lsq_gui.views.levels import by_level
from lsq_gui.views.slices import Slice, SliceRequest, slice_for

TITLE = "Basis expansion"
_MAX_LINES = 60
_MAX_IN_A_FAN = 20
_ZERO = Rule(0.0, colour="faint", still=True)


def _functions(cut: Slice) -> Floats:
    """Terms × levels × x, in the readable basis."""
    part = cut.part.readable.design
    columns = part.columns(cut.grid)
    for block, span in part.placed():
        if isinstance(block, Linear):  # about its mean, or its height would dwarf the others
            columns[span] -= cut.analysis.problem.origin[cut.places[span], None]
        elif isinstance(block, Smooth) and block.has_line:
            columns[span.start] -= cut.analysis.problem.origin[cut.places[span.start]]
    return columns.reshape(part.width, len(cut.levels), -1)


def _single_terms(cut: Slice, functions: Floats) -> Floats:
    """Terms × x. An interaction's is what it adds at its level, or for one SD of its partner."""
    found = functions[np.arange(len(functions)), np.abs(functions).sum(axis=2).argmax(axis=1)]
    along = cut.grid.at(np.arange(len(cut.x)))
    for block, span in cut.part.readable.design.placed():
        if isinstance(block, Interaction) and cut.feature in block.features:
            terms = np.ones((1, len(cut.x)))
            for name, factor in zip(block.features, block.factors, strict=True):
                own = np.ones((len(factor.means), 1))
                if name == cut.feature:
                    own = (
                        factor.block.columns(along)
                        if name in cut.analysis.dataset.encoding.levels
                        else factor.columns(along)
                    )
                elif isinstance(factor.block, Linear):
                    own *= np.nanstd(cut.analysis.dataset.training.inputs[name])
                terms = (terms[:, None] * own).reshape(-1, len(cut.x))
            found[span] = terms
    return np.asarray(found)


def spectrum_figure(fit: Fit, axis: Wavelengths) -> Figure:
    x, values = axis.values, trends(fit)
    used = np.flatnonzero(values)
    marks: Layer = line(x, values, "accent", width=1.5)
    if 2 * len(used) < len(x):
        marks = Segments(np.column_stack([x, 0 * x, x, values])[used], "accent", 2.0)
    up = Axis("standardised coefficient", limits(values, 0.0), steady=True)
    return Figure(
        "Coefficients along the spectrum",
        Axis(axis.label, limits(x, margin=0.02)),
        up,
        [_ZERO, marks],
    )


def basis_figure(context: Context, choice: SliceRequest, scaled: bool) -> Figure:
    fit = context.fit
    if scaled and (axis := wavelengths(fit.analysis)):
        return spectrum_figure(fit, axis)
    cut = slice_for(fit.analysis, choice)
    if scaled and len(cut.places) == 1 and cut.feature not in fit.dataset.encoding.levels:
        plain = fit.analysis.memo(("fan", cut.feature), lambda: _plain_columns(fit.analysis, cut))
        if len(plain) > 1:
            return _fan(fit, plain, int(cut.places[0]))
    functions = fit.analysis.memo((cut, "functions"), lambda: _functions(cut))
    coefficients = fit.readable_coefficients[cut.places] if scaled else np.ones(len(cut.places))
    singles = fit.analysis.memo((cut, "single terms"), lambda: _single_terms(cut, functions))
    shown = np.flatnonzero(coefficients)
    caption = ""
    if len(shown) > _MAX_LINES:
        sizes = np.abs(fit.standardised[cut.places][shown])
        caption = f"The {_MAX_LINES} largest of {len(shown):,} terms"
        shown = np.sort(shown[np.argsort(-sizes)[:_MAX_LINES]])
    powers = [b for b in cut.part.readable.design.blocks if isinstance(b, Polynomial)]
    if not caption and any(
        len(b.names) > 1 and (b.nodes.any() or (b.scales != 1).any()) for b in powers
    ):
        caption = f"Powers of standardised {cut.feature}, as under Scaled"
    if not caption and cut.part.pairs and not fit.estimator.search:
        caption = "An interaction is drawn for its level, or for one SD of its partner"
    terms = singles[shown] * coefficients[shown, None]
    colours = common.term_colours(fit.analysis)[cut.places[shown]].tolist()
    names = [fit.design.names[column] for column in cut.places[shown]]
    layers: list[Layer] = [
        _ZERO,
        Lines(cut.x, terms, colours, names, labels="peak" if len(shown) <= 8 else None),
    ]
    extent = [terms, np.zeros(1)]
    if scaled:
        sums = np.tensordot(coefficients, functions, 1)
        legend = "sum" if cut.by is None else f"sum for each {cut.by}"
        layers.append(Lines(cut.x, sums, ["ink"] * len(sums), width=2.0, legend=legend))
        extent.append(sums)
    if cut.feature in fit.dataset.encoding.levels:  # each term is 0 at all the other levels
        layers[1] = Lines(cut.x, np.where(terms, terms, np.nan), colours, width=2.5)
    figure = Figure(
        TITLE,
        common.feature_axis(fit.dataset, cut.feature, cut.span),
        Axis(
            "coefficient × basis function" if scaled else "basis function",
            limits(*extent, margin=0.1),
            steady=True,
        ),
        layers,
        caption if len(shown) else "Every coefficient of this feature is zero",
    )
    return by_level(figure)


def _plain_columns(analysis: Analysis, cut: Slice) -> Ints:
    """The most important linear features, the chosen one first."""
    place = {
        name: span.start + offset
        for block, span in analysis.design.placed()
        if isinstance(block, Linear)
        for offset, name in enumerate(block.features)
    }
    ranked = dict.fromkeys([cut.feature, *common.leading_features(analysis)])
    return np.array([place[name] for name in ranked if name in place][:_MAX_IN_A_FAN], np.intp)


def _fan(fit: Fit, columns: Ints, chosen: int) -> Figure:
    """One straight term says little alone, so it is set among those of the other features."""
    summary, x = fit.analysis.total, np.array([-2.0, 2.0])
    slopes = fit.model.slopes * np.sqrt(summary.squares[:-1] / summary.weight)
    drawn = [j for j in columns.tolist() if slopes[j] or j == chosen]
    y = np.outer(slopes[drawn], x)
    names = [fit.design.names[j] for j in drawn]
    own = common.term_colours(fit.analysis)[drawn].tolist()
    return Figure(
        TITLE,
        Axis("standard deviations from the mean", (-2.1, 2.1)),
        Axis("coefficient × feature", limits(y, margin=0.1), steady=True),
        [_ZERO, Lines(x, y, own, names, labels="right"), Lines(x, y[:1], own[:1], width=2.5)],
        hint="Linear terms side by side; choose a basis to bend one",
    )
