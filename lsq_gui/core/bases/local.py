"""Gaussian bumps and sigmoid steps: copies of one shape, set along the feature."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Basis, BasisKind, Block, Inputs, Training
from lsq_gui.core.bases.formulas import Formula, Power, Symbols, call, shifted, sum_of
from lsq_gui.messages import counted

# Tails are cut at e⁻¹⁵⁰: products of smaller values are subnormal, and those are very slow.
LOWEST_EXPONENT = -150.0


@dataclass(frozen=True)
class Shape:
    """A function of z = (x − centre)/width."""

    label: str
    noun: str
    apply: Callable[[Floats], None]  # in place
    formula: Callable[[Formula], Formula]


def bump_formula(squared_distance: Formula, width: float = 1.0) -> Formula:
    return call("exp", sum_of([(-0.5 / width**2, squared_distance)]))


def _bump(z: Floats) -> None:
    z *= z
    z *= -0.5
    np.exp(np.maximum(z, LOWEST_EXPONENT, out=z), out=z)


def _step(z: Floats) -> None:
    np.exp(np.negative(np.clip(z, LOWEST_EXPONENT, -LOWEST_EXPONENT, out=z), out=z), out=z)
    z += 1
    np.reciprocal(z, out=z)


_BUMP = Shape("gauss", "Gaussian bump", _bump, lambda z: bump_formula(Power(z, 2)))
_STEP = Shape("sigmoid", "sigmoid step", _step, lambda z: call("logistic", z))


class Local(Block):
    shares_scale = True

    def __init__(self, shape: Shape, training: Training, basis: Basis, width: float) -> None:
        x = training.x
        levels = np.linspace(0, 1, basis.size) if basis.size > 1 else np.array([0.5])
        span = float(np.ptp(x)) or 1.0
        self.centres = np.unique(
            np.quantile(x, levels) if basis.quantile else x.min() + span * levels
        )
        spacing = np.gradient(self.centres) if len(self.centres) > 1 else np.array([span / 2])
        self.widths: Floats = (basis.parameter or width) * spacing
        self._shape = shape
        self.features = (training.feature,)
        self.names = [f"{shape.label}{k + 1}({training.label})" for k in range(len(self.centres))]

    def write(self, inputs: Inputs, out: Floats) -> None:
        np.subtract(inputs[self.features[0]], self.centres[:, None], out=out)
        out /= self.widths[:, None]
        self._shape.apply(out)

    @property
    def in_words(self) -> str:
        return counted(len(self.names), self._shape.noun)

    def formulas(self, symbols: Symbols) -> list[Formula]:
        x, places = symbols.value(self.features[0]), zip(self.centres, self.widths, strict=True)
        return [self._shape.formula(shifted(x, *at)) for at in places]


GAUSSIAN = BasisKind(
    name="gaussian",
    title="Gaussian",
    summary="Bell-shaped bumps. Each coefficient moves the curve only near its bump.",
    place=lambda training, basis: Local(_BUMP, training, basis, 1.0),
    size_name="Bumps",
    default_size=9,
    largest_size=1000,
    default_width=1.0,
)

SIGMOID = BasisKind(
    name="sigmoid",
    title="Sigmoid",
    summary="Smooth steps. Each coefficient lifts the whole curve to the right of its step.",
    place=lambda training, basis: Local(_STEP, training, basis, 0.5),
    size_name="Steps",
    default_size=9,
    largest_size=1000,
    default_width=0.5,
)
