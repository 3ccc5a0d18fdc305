"""Each kind of block as formulas. The equations and the scripts are all written from these."""

from itertools import pairwise

import numpy as np

from lsq_gui.analysis.fit import Fit
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Block, Inputs
from lsq_gui.core.bases.categories import Contrasts, Indicators
from lsq_gui.core.bases.fourier import Fourier
from lsq_gui.core.bases.interaction import Factor, Interaction
from lsq_gui.core.bases.joint import JointGaussian
from lsq_gui.core.bases.linear import Constant, Linear
from lsq_gui.core.bases.local import Local
from lsq_gui.core.bases.polynomial import Polynomial
from lsq_gui.core.bases.spline import Spline
from lsq_gui.export.algebra import (
    Feature,
    Formula,
    Level,
    Named,
    Power,
    Product,
    Ratio,
    call,
    power,
    shifted,
    weighted,
)
from lsq_gui.messages import InputError

Terms = list[tuple[float, "Formula | None"]]

MOST_CANCELLATION = 1e4  # a simpler form is taken if it loses no more than four digits


def _bump(squared_distance: Formula, width: float = 1.0) -> Formula:
    return call("exp", weighted([(-0.5 / width**2, squared_distance)]))


class BlockFormulas:
    def __init__(self, fit: Fit) -> None:
        self._dataset, self._encoding = fit.dataset, fit.dataset.encoding
        self._fills = fit.design.fills

    def value(self, feature: str) -> Formula:
        """A numeric feature as the bases see it."""
        x: Formula = Feature(feature)
        if feature in self._encoding.dates:
            x = shifted(call("days", x), 0, self._encoding.days_a_unit)
        if feature in self._fills:
            x = call("filled", x, self._fills[feature])
        return x if isinstance(x, Feature) else Named("x", x)

    def reach(self, feature: str, origin: float = 0.0) -> float:
        """How far the training values lie from `origin` at most."""
        if feature in self._encoding.levels:
            return 1.0
        return float(np.abs(np.subtract(self._dataset.range_of(feature), origin)).max())

    def columns(self, block: Block) -> list[Formula]:
        """Not for a spline, whose columns have no short formulas: see `spline_curve`."""
        match block:
            case Constant():
                return [1.0]
            case Linear():
                return [self.value(feature) for feature in block.features]
            case Indicators() | Contrasts():
                return self._category(block)
            case Interaction():
                left, right = self._factor(block.left), self._factor(block.right)
                return [Product((a, b)) for a in left for b in right]
            case Polynomial():
                return self._polynomial(block)
            case Local():
                x = self.value(block.features[0])
                places = [shifted(x, *at) for at in zip(block.centres, block.widths, strict=True)]
                if block.label == "gauss":
                    return [_bump(Power(z, 2)) for z in places]
                return [call("logistic", z) for z in places]
            case Fourier():
                return self._waves(block)
            case JointGaussian():
                return self._joint_bumps(block)
        raise InputError(f"The terms of {block.owners[0]} cannot be written as formulas.")

    def _category(self, block: Block) -> list[Formula]:
        (name,) = block.features
        levels = [Level(name, level) for level in self._encoding.levels[name]]
        coding = block.columns(Inputs({name: np.arange(float(len(levels)))}, len(levels)))
        return [weighted((row[k], levels[k]) for k in np.flatnonzero(row)) for row in coding]

    def _factor(self, factor: Factor) -> list[Formula]:
        return list(map(shifted, self.columns(factor.block), factor.means))

    def _polynomial(self, block: Polynomial) -> list[Formula]:
        x, degrees = self.value(block.features[0]), range(1, len(block.nodes) + 1)
        if block.powers is None:
            z = shifted(x, block.nodes[0], 1 / block.scales[0])
            return [power(z if z is x else Named("z", z), k) for k in degrees]
        columns: list[Formula] = []
        for factor in self.newton_factors(block):
            columns.append(Named("p", Product((columns[-1], factor)) if columns else factor))
        return columns

    def newton_factors(self, block: Polynomial) -> list[Formula]:
        x = self.value(block.features[0])
        return [shifted(x, *at) for at in zip(block.nodes, 1 / block.scales, strict=True)]

    def cancels(self, powers: Polynomial, weights: Floats, size: float) -> bool:
        """Whether a sum of these powers has parts that dwarf the `size` of its result."""
        reach = self.reach(powers.features[0], powers.nodes[0]) * powers.scales[0]
        with np.errstate(all="ignore"):
            parts = reach ** np.arange(1.0, len(weights) + 1) @ np.abs(weights)
        return not np.all(parts <= MOST_CANCELLATION * size)

    def _waves(self, block: Fourier) -> list[Formula]:
        x = self.value(block.features[0])
        if self.reach(block.features[0]) > MOST_CANCELLATION * block.period:
            x = call("mod", x, block.period)
        phase = Named("a", shifted(Product((2.0, call("pi"), x)), 0, block.period))
        harmonics = range(1, len(block.names) // 2 + 1)
        return [call(wave, weighted([(k, phase)])) for k in harmonics for wave in ("sin", "cos")]

    def _joint_bumps(self, block: JointGaussian) -> list[Formula]:
        places = zip(block.features, block.origin, block.unit, strict=True)
        axes = [Named("z", shifted(self.value(name), *at)) for name, *at in places]
        return [
            _bump(weighted((1, Power(z, 2)) for z in map(shifted, axes, centre)), block.width)
            for centre in block.centres
        ]

    def spline_curve(self, block: Spline, weights: Floats) -> Terms:
        """What each cubic piece has added by x, and the straight ends.

        The usual truncated powers would cancel, the more so the closer the knots.
        """
        (name,), knots = block.features, block.knots
        x, span = self.value(name), knots[-1] - knots[0]

        def curve(at: Floats) -> Floats:
            return weights @ block.columns(Inputs({name: at}, len(at)))

        before, first, last, after = curve(knots[[0, 0, -1, -1]] + [-span, 0, 0, span])
        terms: Terms = [
            (first, None),
            ((first - before) / span, call("min", shifted(x, knots[0]), 0.0)),
        ]
        for low, high in pairwise(knots.tolist()):
            # Four values fix a cubic. Its variable runs from 0 to 1 along the piece.
            at = np.linspace(low, high, 4)
            values, shares = curve(at), (at[1:] - low) / (high - low)
            cubic = np.linalg.lstsq(shares[:, None] ** [1, 2, 3], values[1:] - values[0])[0]
            cubic[np.abs(cubic) < 1e-13 * np.abs(values).max()] = 0  # rounding
            along = Named("t", call("clip", Ratio(shifted(x, low), high - low), 0.0, 1.0))
            terms += [(weight, power(along, k)) for k, weight in enumerate(cubic.tolist(), 1)]
        return [*terms, ((after - last) / span, call("max", shifted(x, knots[-1]), 0.0))]
