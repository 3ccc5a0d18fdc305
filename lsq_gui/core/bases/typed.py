"""A basis of functions that the user types, such as `functions:sin(2*pi*x); x^2`."""

import re

import numpy as np

from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Basis, BasisKind, Block, Inputs, Training
from lsq_gui.core.bases.formulas import Formula, Symbols, Variable
from lsq_gui.core.calculus import Calculation, substituted
from lsq_gui.messages import InputError, listed

X = Variable("x")


def _name(text: str, label: str) -> str:
    """In brackets where a coefficient before it could be misread."""
    outer = text
    while (shorter := re.sub(r"\([^()]*\)", "", outer)) != outer:
        outer = shorter
    name = re.sub(r"\b[xX]\b", lambda _: label, text)
    return f"({name})" if re.search(r"[-+<>=]|\w\s+\w", outer) else name


class Typed(Block):
    def __init__(self, training: Training, basis: Basis) -> None:
        self.features = (training.feature,)
        self._formulas = [*map(training.read, basis.functions)]
        self.names = [_name(text, training.label) for text in basis.functions]
        calculation = Calculation()
        self._run = calculation.runner([*map(calculation.add, self._formulas)])
        columns = self.columns(Inputs({training.feature: training.x}, len(training.x)))
        if (
            training.conventions.centred
            and np.ptp(training.x)
            and not np.ptp(columns, axis=1).any()
        ):
            raise InputError(f"{self.names[0]} is the same in every row, as the intercept is.")
        for name, is_lacking in zip(self.names, np.isnan(columns), strict=True):
            if is_lacking.any():
                where = f"{training.label} is {training.x[is_lacking][0]:.6g}"
                raise InputError(
                    f"{name} has no value where {where}. Change it, or filter the rows."
                )

    def write(self, inputs: Inputs, out: Floats) -> None:
        with np.errstate(all="ignore"):
            for row, values in zip(out, self._run({X: inputs[self.features[0]]}), strict=True):
                row[:] = np.where(np.isfinite(values), values, np.nan)

    @property
    def in_words(self) -> str:
        return listed(self.names)

    def formulas(self, symbols: Symbols) -> list[Formula]:
        return [substituted(own, {X: symbols.value(self.features[0])}) for own in self._formulas]


TYPED = BasisKind(
    name="functions",
    title="Your own functions",
    summary="Functions of x that you type, with a semicolon between them.",
    place=Typed,
    size_name="Functions",
    default_size=1,
    largest_size=50,
    is_typed=True,
)
