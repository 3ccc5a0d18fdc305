"""The Fit plot of a yes/no target or a count: the probability or the mean, beside what was seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lsq_gui.analysis.pipeline.fit import Fit
from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.views import common
from lsq_gui.views.figure import Colour, Layer, Points
from lsq_gui.views.shares import Bins, sampled
from lsq_gui.views.slices import Slice


def _binned(cut: Slice) -> list[tuple[Ints, Floats, Bins]]:
    """For each curve: its rows among those sampled, their place across, and their bins."""
    rows, found = sampled(cut.analysis)[0], list[tuple[Ints, Floats, Bins]]()
    x = cut.analysis.design.filled(rows.inputs)[cut.feature]
    is_category = cut.feature in cut.analysis.dataset.encoding.levels
    for k in range(len(cut.levels)):
        own = np.arange(len(rows)) if cut.by is None else np.flatnonzero(rows.inputs[cut.by] == k)
        found.append((own, x[own], Bins.along(x[own], rows.full_weights[own], is_category)))
    return found


def observed_layers(fit: Fit, cut: Slice, colours: Sequence[Colour]) -> list[Points]:
    """With other features in the model, a bin lies off the curve as its rows lie off their fit."""
    link, (rows, columns) = fit.family.link, sampled(fit.analysis)
    assert link is not None
    eta, layers = fit.model.predict(columns), list[Points]()
    parts = zip(
        fit.analysis.memo((cut, "bins"), lambda: _binned(cut)),
        cut.curves(fit),
        colours,
        strict=True,
    )
    for (own, x, bins), curve, colour in parts:
        y = bins.means(rows.target[own])
        if not cut.is_whole_model:
            shift = bins.excess(link, rows.target[own], eta[own])
            y = bins.means(link.inverse(np.interp(x, cut.x, curve) + shift[bins.members]))
        legend = "" if layers or cut.by else "observed"
        layers.append(
            Points(bins.means(x), y, "ink" if cut.by is None else colour, size=6, legend=legend)
        )
    return layers


def row_layers(cut: Slice) -> list[Layer]:
    """The rows themselves, faintly, where the curve is the whole model."""

    def draw() -> list[Layer]:
        rows = common.bounded(cut.analysis.dataset.training, 5000)
        return [
            replace(
                Points(cut.across(rows), rows.target, rows=rows.positions), opacity=0.5, still=True
            )
        ]

    return cut.analysis.memo((cut, "rows"), draw) if cut.is_whole_model else []
