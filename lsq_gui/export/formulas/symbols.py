"""A fit's features as they stand in formulas, which equations and scripts are written from."""

from collections.abc import Iterable

import numpy as np

from lsq_gui.analysis.pipeline import Fit
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.formulas import (
    MAX_CANCELLATION,
    Feature,
    Formula,
    Named,
    Product,
    Symbols,
    call,
    features_in,
    shifted,
)
from lsq_gui.core.bases.polynomial import Polynomial
from lsq_gui.export.formulas.computed import ComputedFormulas


class FitSymbols(Symbols):
    def __init__(self, fit: Fit) -> None:
        self._dataset, self._encoding = fit.dataset, fit.dataset.encoding
        self._fills = fit.design.fills
        self._computed = fit.analysis.memo("formulas", lambda: ComputedFormulas(fit))

    def value(self, feature: str) -> Formula:
        x = plain = self._computed.value(feature)
        if feature in self._encoding.dates:
            x = shifted(x, 0, self._encoding.days_a_unit)
        if feature in self._encoding.logged:
            x = call("ln", x)
        if feature in self._fills:
            x = call("filled", x, self._fills[feature])
        return x if x is plain and isinstance(x, Feature | Named) else Named("x", x)

    def levels(self, feature: str) -> list[Formula]:
        return [self._computed.level(feature, level) for level in self._encoding.levels[feature]]

    def is_missing(self, feature: str) -> Formula:
        return call("filled", Product((0.0, self._computed.value(feature))), 1.0)

    def inputs(self, features: Iterable[str]) -> list[str]:
        """The columns that these features' formulas read."""
        formulas = (
            formula
            for name in features
            for formula in (
                self.levels(name) if name in self._encoding.levels else [self.value(name)]
            )
        )
        return list(dict.fromkeys(name for formula in formulas for name in features_in(formula)))

    def extent(self, feature: str, origin: float = 0.0) -> float:
        return 1.0 if feature in self._encoding.levels else self._dataset.extent(feature, origin)

    def cancels(self, powers: Polynomial, coefficients: Floats, size: float) -> bool:
        """Whether a sum of these powers has parts that dwarf the `size` of its result."""
        extent = self.extent(powers.features[0], powers.nodes[0]) * powers.scales[0]
        with np.errstate(all="ignore"):
            parts = extent ** np.arange(1.0, len(coefficients) + 1) @ np.abs(coefficients)
        return not np.all(parts <= MAX_CANCELLATION * size)
