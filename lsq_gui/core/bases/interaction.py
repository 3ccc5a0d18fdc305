"""Products of two features' columns."""

import numpy as np

from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Block, Expansion, Inputs
from lsq_gui.core.bases.formulas import Formula, Product, Symbols, shifted
from lsq_gui.core.double_double import DoubleDouble


class Factor:
    """One side of a product: a linear or categorical block, less its training means.

    Centring keeps a penalised fit from depending on where a feature has its zero.
    """

    def __init__(self, block: Block, means: Floats) -> None:
        self.block, self.means = block, means

    def columns(self, inputs: Inputs) -> Floats:
        return self.block.columns(inputs) - self.means[:, None]

    def formulas(self, symbols: Symbols) -> list[Formula]:
        return list(map(shifted, self.block.formulas(symbols), self.means))

    def expansion(self) -> Floats:
        size, own = len(self.block.names), self.block.expansion()
        matrix = np.eye(size + 1, size, -1) if own is None else own.matrix.high.copy()
        matrix[0] -= self.means
        return matrix

    def readable(self) -> tuple["Factor", Floats]:
        readable = self.block.readable()
        if readable is None:
            return self, np.eye(len(self.means))
        block, matrix = readable
        return Factor(block, -np.linalg.solve(matrix.T, self.expansion()[0])), matrix


class Interaction(Block):
    shares_scale = True

    def __init__(self, left: Factor, right: Factor) -> None:
        self.left, self.right = left, right
        self.features = left.block.features + right.block.features
        self.names = [f"{a}:{b}" for a in left.block.names for b in right.block.names]

    @property
    def most_rank(self) -> int:
        return self.left.block.most_rank * self.right.block.most_rank

    def write(self, inputs: Inputs, out: Floats) -> None:
        products = self.left.columns(inputs)[:, None] * self.right.columns(inputs)
        out[:] = products.reshape(out.shape)

    def formulas(self, symbols: Symbols) -> list[Formula]:
        left, right = self.left.formulas(symbols), self.right.formulas(symbols)
        return [Product((a, b)) for a in left for b in right]

    def expansion(self) -> Expansion:
        left, right = self.left.block, self.right.block
        names, owners = list(right.names), list(right.owners)
        for name, owner in zip(left.names, left.owners, strict=True):
            names += [name, *(f"{name}:{other}" for other in right.names)]
            owners += [owner, *self.owners[: len(right.names)]]
        matrix = np.kron(self.left.expansion(), self.right.expansion())
        return Expansion(names, owners, DoubleDouble.of(np.asarray(matrix, np.float64)))

    def readable(self) -> tuple[Block, Floats] | None:
        (left, to_left), (right, to_right) = self.left.readable(), self.right.readable()
        if left is self.left and right is self.right:
            return None
        product = Interaction(left, right)
        product.owner = self.owner
        return product, np.asarray(np.kron(to_left, to_right), np.float64)
