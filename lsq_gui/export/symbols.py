"""A fit's features as they stand in formulas, which equations and scripts are written from."""

import numpy as np

from lsq_gui.analysis.fit import Fit
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.formulas import (
    MOST_CANCELLATION,
    Feature,
    Formula,
    Level,
    Named,
    Symbols,
    call,
    shifted,
)
from lsq_gui.core.bases.polynomial import Polynomial


class FitSymbols(Symbols):
    def __init__(self, fit: Fit) -> None:
        self._dataset, self._encoding = fit.dataset, fit.dataset.encoding
        self._fills = fit.design.fills

    def value(self, feature: str) -> Formula:
        x: Formula = Feature(feature)
        if feature in self._encoding.dates:
            x = shifted(call("days", x), 0, self._encoding.days_a_unit)
        if feature in self._fills:
            x = call("filled", x, self._fills[feature])
        return x if isinstance(x, Feature) else Named("x", x)

    def levels(self, feature: str) -> list[Level]:
        return [Level(feature, level) for level in self._encoding.levels[feature]]

    def reach(self, feature: str, origin: float = 0.0) -> float:
        return 1.0 if feature in self._encoding.levels else self._dataset.reach(feature, origin)

    def cancels(self, powers: Polynomial, weights: Floats, size: float) -> bool:
        """Whether a sum of these powers has parts that dwarf the `size` of its result."""
        reach = self.reach(powers.features[0], powers.nodes[0]) * powers.scales[0]
        with np.errstate(all="ignore"):
            parts = reach ** np.arange(1.0, len(weights) + 1) @ np.abs(weights)
        return not np.all(parts <= MOST_CANCELLATION * size)
