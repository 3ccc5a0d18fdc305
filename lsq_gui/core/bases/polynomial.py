"""Polynomials, held as running products: φₖ(x) = φₖ₋₁(x) · (x − nodeₖ) · scaleₖ.

With every node at the mean, these are the powers of the standardised x, which is what a
penalty acts on. Least squares may use any basis of the same span, and high powers lose rank,
so it takes Newton's basis on Leja nodes: each node is the training x at which the previous
column is largest. That is Gaussian elimination with pivoting on the Vandermonde matrix. The
columns stay far from dependent, and being products they evaluate to full relative accuracy
even at outlying x, where the recurrence of an orthogonal basis breaks down.
"""

import math

import numpy as np

from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Basis, BasisKind, Block, Expansion, Inputs, Training
from lsq_gui.core.bases.formulas import Formula, Named, Product, Symbols, power, shifted
from lsq_gui.core.double_double import DoubleDouble


class Polynomial(Block):
    def __init__(
        self,
        feature: str,
        nodes: Floats,
        scales: Floats,
        powers: Polynomial | None = None,
        label: str = "",
    ) -> None:
        self.features, label = (feature,), label or feature
        self.names = [label] + [f"{label}^{k}" for k in range(2, len(nodes) + 1)]
        self.nodes, self.scales, self.powers = nodes, scales, powers

    def write(self, inputs: Inputs, out: Floats) -> None:
        np.subtract(inputs[self.features[0]], self.nodes[:, None], out=out)
        out *= self.scales[:, None]
        for k in range(1, len(out)):
            out[k] *= out[k - 1]

    @property
    def in_words(self) -> str:
        return f"polynomial of degree {len(self.names)}" if len(self.names) > 1 else "straight line"

    def factors(self, symbols: Symbols) -> list[Formula]:
        x = symbols.value(self.features[0])
        return [shifted(x, *at) for at in zip(self.nodes, 1 / self.scales, strict=True)]

    def formulas(self, symbols: Symbols) -> list[Formula]:
        factors = self.factors(symbols)
        if self.powers is None:
            is_bare = factors[0] == symbols.value(self.features[0])
            z = factors[0] if is_bare else Named("z", factors[0])
            return [power(z, k + 1) for k in range(len(factors))]
        columns: list[Formula] = []
        for factor in factors:
            columns.append(Named("p", Product((columns[-1], factor)) if columns else factor))
        return columns

    def exact_columns(self, inputs: Inputs) -> DoubleDouble:
        exact = DoubleDouble.of
        x = exact(inputs[self.features[0]])
        factors = (x - exact(self.nodes[:, None])) * exact(self.scales[:, None])
        columns = [factors[0]]
        for k in range(1, len(self.nodes)):
            columns.append(columns[-1] * factors[k])
        return DoubleDouble.stacked(columns)

    def expansion(self) -> Expansion:
        return Expansion(self.names, self.owners, _in_powers(self.nodes, self.scales))

    def readable(self) -> tuple[Block, Floats] | None:
        if self.powers is None:
            return None
        origin, scale = self.powers.nodes[0], self.powers.scales[0]
        return self.powers, _in_powers((self.nodes - origin) * scale, self.scales / scale).high[1:]

    def from_penalty_basis(self) -> Floats | None:
        readable = self.readable()
        return None if readable is None else np.asarray(np.linalg.inv(readable[1]), np.float64)


def _in_powers(nodes: Floats, scales: Floats) -> DoubleDouble:
    """Multiply the products out: entry [i, k] is the coefficient of xⁱ in column k."""
    exact = DoubleDouble.of
    column = exact(np.eye(1, len(nodes) + 1)[0])
    times_x = np.arange(len(nodes) + 1) - 1  # wraps round to the top entry, which is still zero
    columns = []
    for node, scale in zip(nodes, scales, strict=True):
        column = (column[times_x] - column * exact(node)) * exact(scale)
        columns.append(column)
    stacked = DoubleDouble.stacked(columns)
    return DoubleDouble(stacked.high.T, stacked.low.T)


def _leja(x: Floats, first: float, degree: int, spare_scale: float) -> tuple[Floats, Floats]:
    nodes, scales = np.full(degree + 1, first), np.full(degree, spare_scale)
    column = np.ones_like(x)
    for k in range(degree):
        column *= x - nodes[k]
        peak = np.abs(column).argmax()
        if column[peak] == 0:  # every distinct x is a node already
            break
        scales[k] = math.ldexp(1.0, -math.frexp(column[peak])[1])  # a power of two is exact
        column *= scales[k]
        nodes[k + 1] = x[peak]
    return nodes[:-1], scales


def _place(training: Training, basis: Basis) -> Block:
    x, conventions = training.x, training.conventions
    origin, unit = 0.0, 1.0
    if conventions.standardised:
        if conventions.centred:
            origin = float(np.average(x, weights=training.weights))
        unit = math.sqrt(np.average((x - origin) ** 2, weights=training.weights)) or 1.0
    powers = Polynomial(
        training.feature,
        np.full(basis.size, origin),
        np.full(basis.size, 1 / unit),
        None,
        training.label,
    )
    if conventions.penalised:
        return powers
    # Without a free intercept every column must vanish at zero, as the powers do.
    first = float(x[np.abs(x - x.mean()).argmin()]) if conventions.centred else 0.0
    return Polynomial(
        training.feature, *_leja(x, first, basis.size, 1 / unit), powers, training.label
    )


POLYNOMIAL = BasisKind(
    name="poly",
    title="Polynomial",
    summary="Powers of the feature. Flexible, but wild near the edges at high degrees.",
    place=_place,
    size_name="Degree",
    default_size=3,
    largest_size=30,
)
