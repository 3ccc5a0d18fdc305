"""Features that enter as they are, and the constant of a penalised intercept."""

from collections.abc import Sequence

import numpy as np

from lsq_gui.core.arrays import Floats, chunks
from lsq_gui.core.bases.block import Block, Expansion, Inputs
from lsq_gui.core.bases.formulas import Formula, Symbols
from lsq_gui.core.double_double import DoubleDouble

INTERCEPT = "(intercept)"

_AT_ONCE = 1000  # features; copying more would hold the GIL, and stall the window


class Linear(Block):
    """A run of plain features in one block, so that 20,000 of them are one object."""

    def __init__(self, features: Sequence[str], names: Sequence[str] = ()) -> None:
        self.features, self.names = tuple(features), list(names or features)

    @property
    def owners(self) -> list[str]:
        return list(self.features)

    def write(self, inputs: Inputs, out: Floats) -> None:
        if isinstance(rows := inputs.rows, slice) and not inputs.fills and out.flags.c_contiguous:
            for some in chunks(len(out), _AT_ONCE):
                own = [inputs.values[name][rows] for name in self.features[some]]
                np.concatenate(own, out=out[some].ravel())
            return
        for feature, row in zip(self.features, out, strict=True):
            inputs.write(feature, row)

    def formulas(self, symbols: Symbols) -> list[Formula]:
        return [symbols.value(feature) for feature in self.features]


class InterceptColumn(Block):
    def __init__(self) -> None:
        self.features = ()
        self.names = [INTERCEPT]

    def write(self, inputs: Inputs, out: Floats) -> None:
        out[:] = 1.0

    def formulas(self, symbols: Symbols) -> list[Formula]:
        return [1.0]

    def expansion(self) -> Expansion:
        return Expansion([], [], DoubleDouble.of(np.ones((1, 1))))
