"""Products of the columns of two or three features."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import product

import numpy as np

from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Block, Expansion, Inputs
from lsq_gui.core.bases.formulas import Formula, Product, Symbols, shifted
from lsq_gui.core.double_double import DoubleDouble


class Factor:
    """One feature's side of a product: a block less its training means.

    Centring keeps a penalised fit from depending on where a feature has its zero.
    """

    def __init__(self, block: Block, means: Floats) -> None:
        self.block, self.means = block, means

    def columns(self, inputs: Inputs) -> Floats:
        return self.block.columns(inputs) - self.means[:, None]

    def formulas(self, symbols: Symbols) -> list[Formula]:
        return list(map(shifted, self.block.formulas(symbols), self.means, strict=True))

    def expansion(self) -> Floats:
        size, own = len(self.block.names), self.block.expansion()
        matrix = np.eye(size + 1, size, -1) if own is None else own.matrix.high.copy()
        matrix[0] -= self.means
        return matrix

    def readable(self) -> tuple[Factor, Floats]:
        readable = self.block.readable()
        if readable is None:
            return self, np.eye(len(self.means))
        block, matrix = readable
        return Factor(block, -np.linalg.solve(matrix.T, self.expansion()[0])), matrix


def _crossed(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.kron(left, right), np.float64)


class Interaction(Block):
    shares_scale = True

    def __init__(self, factors: Sequence[Factor], pairs: Mapping[tuple[str, ...], Block]) -> None:
        """With three factors, `pairs` has the interactions of each two, by their features."""
        self.factors, self._pairs = tuple(factors), pairs
        self.features = tuple(own.block.features[0] for own in factors)
        self.names = [*map(":".join, product(*(own.block.names for own in factors)))]

    @property
    def most_rank(self) -> int:
        return math.prod(own.block.most_rank for own in self.factors)

    def write(self, inputs: Inputs, out: Floats) -> None:
        def times(left: Floats, right: Floats) -> Floats:
            return (left[:, None] * right).reshape(len(left) * len(right), inputs.count)

        out[:] = reduce(times, (own.columns(inputs) for own in self.factors))

    def formulas(self, symbols: Symbols) -> list[Formula]:
        return [*map(Product, product(*(own.formulas(symbols) for own in self.factors)))]

    def _owner_of(self, features: tuple[str, ...]) -> str:
        if len(features) == 1:
            return features[0]
        block = self if features == self.features else self._pairs[features]
        return block.owner or ":".join(features)

    def expansion(self) -> Expansion:
        names, owners = [], []
        for terms in [*product(*([None, *own.block.names] for own in self.factors))][1:]:
            used = {
                f: term for f, term in zip(self.features, terms, strict=True) if term is not None
            }
            names.append(":".join(used.values()))
            owners.append(self._owner_of(tuple(used)))
        matrix = reduce(_crossed, (own.expansion() for own in self.factors))
        return Expansion(names, owners, DoubleDouble.of(matrix))

    def readable(self) -> tuple[Block, Floats] | None:
        factors, matrices = zip(*(own.readable() for own in self.factors), strict=True)
        if factors == self.factors:
            return None
        other = Interaction(factors, self._pairs)
        other.owner = self.owner
        return other, reduce(_crossed, matrices)
