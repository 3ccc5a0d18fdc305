"""Gaussian bumps and sigmoid steps: copies of one shape, set along the feature."""

from collections.abc import Callable

import numpy as np

from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Basis, BasisKind, Block, Inputs, Training

Shape = Callable[[Floats], None]  # applied in place to (x − centre)/width

# Tails are cut at e⁻¹⁵⁰: products of smaller values are subnormal, and those are very slow.
LOWEST_EXPONENT = -150.0


def _bump(z: Floats) -> None:
    z *= z
    z *= -0.5
    np.exp(np.maximum(z, LOWEST_EXPONENT, out=z), out=z)


def _step(z: Floats) -> None:
    np.exp(np.negative(np.clip(z, LOWEST_EXPONENT, -LOWEST_EXPONENT, out=z), out=z), out=z)
    z += 1
    np.reciprocal(z, out=z)


class Local(Block):
    shares_scale = True

    def __init__(self, label: str, shape: Shape, training: Training, basis: Basis, width: float):
        x = training.x
        levels = np.linspace(0, 1, basis.size) if basis.size > 1 else np.array([0.5])
        span = float(np.ptp(x)) or 1.0
        self.centres = np.unique(
            np.quantile(x, levels) if basis.quantile else x.min() + span * levels
        )
        spacing = np.gradient(self.centres) if len(self.centres) > 1 else np.array([span / 2])
        self.widths: Floats = (basis.parameter or width) * spacing
        self.label, self._shape = label, shape
        self.features = (training.feature,)
        self.names = [f"{label}{k + 1}({training.feature})" for k in range(len(self.centres))]

    def write(self, inputs: Inputs, out: Floats) -> None:
        np.subtract(inputs[self.features[0]], self.centres[:, None], out=out)
        out /= self.widths[:, None]
        self._shape(out)


GAUSSIAN = BasisKind(
    name="gaussian",
    title="Gaussian",
    summary="Bell-shaped bumps. Each weight moves the curve only near its bump.",
    place=lambda training, basis: Local("gauss", _bump, training, basis, 1.0),
    size_name="Bumps",
    default_size=9,
    largest_size=1000,
    default_width=1.0,
)

SIGMOID = BasisKind(
    name="sigmoid",
    title="Sigmoid",
    summary="Smooth steps. Each weight lifts the whole curve to the right of its step.",
    place=lambda training, basis: Local("sigmoid", _step, training, basis, 0.5),
    size_name="Steps",
    default_size=9,
    largest_size=1000,
    default_width=0.5,
)
