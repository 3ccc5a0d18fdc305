"""Columns for a categorical feature, coded so that no prediction depends on the levels' order."""

from collections.abc import Sequence

import numpy as np

from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Block, Conventions, Expansion, Inputs
from lsq_gui.core.bases.formulas import Formula, Symbols, sum_of
from lsq_gui.core.double_double import DoubleDouble
from lsq_gui.messages import counted


class _Coding(Block):
    shares_scale = True

    @property
    def in_words(self) -> str:
        return counted(len(self.names), "indicator")

    def formulas(self, symbols: Symbols) -> list[Formula]:
        (name,) = self.features
        levels = symbols.levels(name)
        coding = self.columns(Inputs({name: np.arange(float(len(levels)))}, len(levels)))
        return [sum_of((row[k], levels[k]) for k in np.flatnonzero(row)) for row in coding]


class Indicators(_Coding):
    """A column of 0 and 1 for each level but the reference, if there is one."""

    def __init__(self, feature: str, levels: Sequence[str], reference: int | None) -> None:
        self.features = (feature,)
        self.sums_to_one = reference is None
        self.codes = np.array([code for code in range(len(levels)) if code != reference])
        self.names = [f"{feature}[{levels[code]}]" for code in self.codes]

    def write(self, inputs: Inputs, out: Floats) -> None:
        out[:] = inputs[self.features[0]] == self.codes[:, None]


class Contrasts(_Coding):
    """Orthonormal contrasts, reported against a reference level.

    They have full rank, like indicators with a reference. But where coefficients are not unique, as
    for a level that one fold lacks, the shortest solution does not favour the reference.
    """

    def __init__(self, feature: str, levels: Sequence[str], reference: int) -> None:
        self.features = (feature,)
        self._reference = reference
        self._indicators = Indicators(feature, levels, reference)
        self.names = self._indicators.names
        self._coding = np.linalg.qr(np.ones((len(levels), 1)), mode="complete").Q[:, 1:]

    def write(self, inputs: Inputs, out: Floats) -> None:
        codes = inputs[self.features[0]].astype(np.intp)
        self._coding.T.take(codes, axis=1, out=out, mode="wrap")

    def expansion(self) -> Expansion:
        base = DoubleDouble.of(self._coding[self._reference])
        differences = DoubleDouble.of(self._coding[self._indicators.codes]) - base
        return Expansion(self.names, self.owners, DoubleDouble.stacked([base, differences]))

    def readable(self) -> tuple[Block, Floats]:
        return self._indicators, self.expansion().matrix.high[1:]


def code_category(
    feature: str, levels: Sequence[str], reference: int, conventions: Conventions, spanned: bool
) -> Block:
    """A category's columns. `spanned` says that others already add up to a constant."""
    if len(levels) == 1:
        return Indicators(feature, levels, None)
    if conventions.penalised:
        single = len(levels) == 2 and conventions.centred
        return Indicators(feature, levels, reference if single else None)
    if not spanned:
        return Indicators(feature, levels, None)
    if len(levels) == 2:
        return Indicators(feature, levels, reference)
    return Contrasts(feature, levels, reference)
