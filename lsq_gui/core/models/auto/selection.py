"""Drops the bends, and then the lines and categories, that may be chance."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.bases.smooth import Smooth, Surface
from lsq_gui.core.models.auto.crowd import Mixtures
from lsq_gui.core.models.auto.posterior import FittedParts
from lsq_gui.core.solvers.evidence import Estimate

_CLEAR = 1.25  # a gain, beyond what is to be expected of the best of those tried
_STEPS = 2
_SHARED_DF = 0.1  # for each line, for their shared variance to count


class _Elimination:
    """Takes sets of columns out of an estimate, one at a time, since each may hide another."""

    def __init__(self, estimate: Estimate) -> None:
        self._count, self._objective = estimate.count, estimate.objective
        self._covariance, self._means = estimate.whitening.T @ estimate.whitening, estimate.scaled
        self._used = estimate.used

    def _gain(self, places: Ints) -> float:
        """Twice the log evidence that these columns add to the others."""
        own, means = self._covariance[places][:, places], self._means[places]
        explained = means @ np.linalg.solve(own, means) / self._objective
        return float((self._count - 1) * np.log1p(max(explained, 0)) + np.linalg.slogdet(own)[1])

    def _remove(self, places: Ints) -> None:
        rows = self._covariance[places]
        solved = np.linalg.solve(rows[:, places], np.column_stack([rows, self._means[places]]))
        self._objective += self._means[places] @ solved[:, -1]
        self._means = self._means - solved[:, -1] @ rows
        self._covariance -= rows.T @ solved[:, :-1]

    def strong(self, spans: Sequence[slice], unseen: int, is_clear: bool) -> list[int]:
        """Which of these runs of columns stay. They were picked from so many `unseen` more.

        Until one is clear, all may be chance, and the weakest goes. After that, only those go that
        add no more evidence than having been picked would explain.
        """
        sets = [np.arange(*np.searchsorted(self._used, [s.start, s.stop])) for s in spans]
        gains = {k: self._gain(places) for k, places in enumerate(sets) if len(places)}
        tried = max(len(spans) + unseen, 1)
        while gains and not is_clear and max(gains.values()) < _CLEAR + 2 * math.log(tried):
            self._remove(sets[weakest := min(gains, key=gains.__getitem__)])
            gains = {k: self._gain(sets[k]) for k in gains if k != weakest}
        for k in sorted(gains, key=gains.__getitem__):
            bar = 2 * math.log(tried / len(gains)) if unseen else 0.0
            if gains[k] < bar and self._gain(sets[k]) < bar:
                self._remove(sets[k])
                del gains[k]
        return list(gains)


def _without(fit: FittedParts, spans: Sequence[slice], ratios: Floats) -> FittedParts:
    estimate, cuts = fit.estimate, fit.estimate.components.cuts.copy()
    for span in spans:
        cuts[span] = np.inf
    components = replace(estimate.components, cuts=cuts)
    return replace(fit, estimate=Estimate(estimate.gram, estimate.count, components, ratios))


def without_the_weak(fit: FittedParts) -> FittedParts:
    unseen = sum(len(part.block.features) for part in fit.parts if isinstance(part.block, Mixtures))
    firsts = np.cumsum([1, *(len(part.shapes) for part in fit.parts)])  # of each part's components
    curves = [k for k, part in enumerate(fit.parts) if isinstance(part.block, Smooth)]
    bends = {k: slice(fit.spans[k].start + 1, fit.spans[k].stop) for k in curves}
    # A bend may stand in for its line, so it is judged beside a line that could do its work.
    ratios, ample = fit.estimate.ratios.copy(), fit.estimate.ratios.copy()
    ample[firsts[curves]] = [ratios[firsts[k] : firsts[k + 1]].sum() for k in curves]
    strong = _Elimination(_without(fit, [], ample).estimate).strong(
        [*bends.values()], unseen, False
    )
    straight = [k for place, k in enumerate(curves) if place not in strong]
    ratios[firsts[straight]] = ample[firsts[straight]]
    fit = _without(fit, [bends[k] for k in straight], ratios).improved(_STEPS)

    # Where many lines each do a little, they share a variance, and stay or go together.
    ratios = fit.estimate.ratios.copy()
    is_shared = fit.estimate.by_component()[0, 0] > 1 + _SHARED_DF * len(curves)
    ratios[0] *= is_shared
    spans = [
        slice(span.start, span.start + 1) if k in bends else span
        for k, (part, span) in enumerate(zip(fit.parts, fit.spans, strict=True))
        if part.toll and not part.floor and not isinstance(part.block, Surface | Mixtures)
        if k not in bends or (k in straight and not is_shared)
    ]
    strong_too = _Elimination(fit.estimate).strong(spans, unseen, bool(strong or is_shared))
    return _without(fit, [span for k, span in enumerate(spans) if k not in strong_too], ratios)
