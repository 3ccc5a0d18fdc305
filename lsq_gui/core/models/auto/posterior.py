"""Some parts fitted to some rows, and the design that is left of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.bases.block import Block
from lsq_gui.core.bases.categories import Indicators
from lsq_gui.core.bases.linear import Linear
from lsq_gui.core.bases.smooth import Smooth, Surface
from lsq_gui.core.models.auto.crowd import Mixtures
from lsq_gui.core.models.auto.moments import Moments, centred
from lsq_gui.core.models.auto.parts import Part, components_of
from lsq_gui.core.models.estimator import Features
from lsq_gui.core.solvers.evidence import Estimate

# Pairs are picked for looking large, so the evidence overstates their prior's deviation.
_PAIR_TRUST = 0.6
_SLIGHT = 0.1  # of its line; a curve that bends less is a trend


@dataclass(frozen=True)
class FittedParts:
    parts: list[Part]
    moments: Floats
    estimate: Estimate

    @staticmethod
    def at(parts: list[Part], moments: Floats, count: int, ratios: Floats | None) -> FittedParts:
        """Without `ratios`, the components together start with as much variance as the noise."""
        gram = centred(moments)
        components = components_of(parts, gram.diagonal()[1:] / moments[0, 0])
        if ratios is None:
            ratios = np.maximum(1 / len(components.tolls), components.floors)
            ratios[0] = 1.0
        return FittedParts(parts, moments, Estimate(gram, count, components, ratios))

    def improved(self, steps: int, is_choosing: bool = True) -> FittedParts:
        return replace(self, estimate=self.estimate.improved(steps, is_choosing))

    @cached_property
    def spans(self) -> list[slice]:
        ends = accumulate((part.width for part in self.parts), initial=0)
        return [slice(start, stop) for start, stop in pairwise(ends)]

    def _for_all_columns(self, in_use: Floats) -> Floats:
        values = np.zeros(len(self.moments) - 2)
        values[self.estimate.used] = in_use
        return values

    def distance_from(self, other: FittedParts) -> float:
        """The squared difference of the two fits over the rows, in units of the noise."""
        own, others = (fit._for_all_columns(fit.estimate.coefficients) for fit in (self, other))
        gap = own - others
        return float(gap @ self.estimate.gram[1:, 1:] @ gap / self.estimate.variance)

    def residuals(self, at: Moments) -> Floats:
        coefficients = self._for_all_columns(self.estimate.coefficients)
        found = at.rows.target.copy()
        for part, span in zip(self.parts, self.spans, strict=True):
            if coefficients[span].any():
                found -= coefficients[span] @ at.columns(part)
        return np.asarray(found - np.average(found, weights=at.rows.weights))

    def pruned(self, features: Features) -> tuple[list[Block], Floats, Ints]:
        """The blocks that are needed, their prior, and their columns' places among the parts'."""
        deviations = self._for_all_columns(self.estimate.deviations)
        sizes = self._for_all_columns(self.estimate.coefficients) * np.sqrt(
            self.estimate.gram.diagonal()[1:]
        )
        blocks, places, prior = list[Block](), [np.empty(0, np.intp)], []
        for part, span in zip(self.parts, self.spans, strict=True):
            if isinstance(part.block, Mixtures):
                blocks.append(part.block.linear)
                prior.append(deviations[span].max() * part.block.units)
                continue
            line, bend = np.linalg.norm(sizes[span][:1]), np.linalg.norm(sizes[span][1:])
            is_trend = part.block.features[0] in features.days or bool(bend < _SLIGHT * line)
            own, kept = _needed(part.block, np.flatnonzero(deviations[span]), is_trend)
            blocks += own
            places.append(span.start + kept)
            prior.append(
                deviations[places[-1]] * (_PAIR_TRUST if isinstance(part.block, Surface) else 1)
            )
        return blocks, np.concatenate(prior), np.concatenate(places)


def _needed(block: Block, used: Ints, is_trend: bool) -> tuple[list[Block], Ints]:
    """What a fit that uses these columns needs of a block, and which columns that has.

    A feature that is dropped keeps a line or its levels, at 0. A straight line goes on beyond the
    data, and so does that within a trend.
    """
    if isinstance(block, Smooth):
        waves, line = int(used.max(initial=0)), Linear(block.features, [block.splines.label])
        if waves and not is_trend:
            return [Smooth(block.splines, waves)], np.arange(waves + 1)
        return [line, Smooth(block.splines, waves, False)] if waves else [line], np.arange(
            waves + 1
        )
    if not len(used) and not isinstance(block, Linear | Indicators):
        return [], used
    if isinstance(block, Surface):
        return [Surface(block.left, block.right, block.places[:, used])], used
    return [block], np.arange(len(block.names))
