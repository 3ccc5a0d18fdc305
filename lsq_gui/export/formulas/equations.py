"""The fitted model as one formula that reproduces its predictions, in text and in LaTeX."""

import math
from itertools import product

import numpy as np

from lsq_gui.analysis.pipeline import Fit
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Block
from lsq_gui.core.bases.categories import Contrasts, Indicators
from lsq_gui.core.bases.formulas import (
    MAX_CANCELLATION,
    Formula,
    Named,
    Product,
    Terms,
    power,
    sum_of,
)
from lsq_gui.core.bases.interaction import Interaction
from lsq_gui.core.bases.linear import INTERCEPT, InterceptColumn, Linear
from lsq_gui.core.bases.polynomial import Polynomial
from lsq_gui.export.formulas.notation import Latex, Notation
from lsq_gui.export.formulas.symbols import FitSymbols
from lsq_gui.progress import checkpoint

_MULTIPLIED_OUT = InterceptColumn | Linear | Indicators | Contrasts | Polynomial | Interaction
_MAX_LINE_LENGTH = 88
_NOT_UNIQUE = "(Some terms depend on others. This holds only for rows where they do so too.)"


def _product(terms: list[tuple[Formula, float]]) -> tuple[Formula, float]:
    factors = tuple(formula for formula, _ in terms)
    return factors[0] if len(terms) == 1 else Product(factors), math.prod(far for _, far in terms)


class _Model:
    """Any coefficients on a fit's design, the intercept first. `size` is their usual sum's."""

    def __init__(self, fit: Fit, dense: Floats, reported: Floats, size: float) -> None:
        self._fit, self._symbols = fit, FitSymbols(fit)
        self._dense, self._reported, self._size = dense, reported, size

    def terms(self) -> Terms:
        """With the coefficients of the table of terms, unless those cancel too much to be used."""
        fit, terms = self._fit, self._as_reported()
        is_reported = terms is not None
        terms = terms or [(self._dense[0], None)]
        for block, span in fit.design.placed():
            checkpoint()
            if not (is_reported and isinstance(block, _MULTIPLIED_OUT)):
                terms += self._as_fitted(block, self._dense[1:][span])
        constant = math.fsum(coefficient for coefficient, term in terms if term is None)
        return [(constant, None), *(pair for pair in terms if pair[1] is not None)]

    def _as_reported(self) -> Terms | None:
        # Terms are gathered as `ReportedTerms` gathers them, which puts them in its order.
        found: dict[tuple[str, str], tuple[Formula | None, float] | None]
        found = {("", INTERCEPT): (None, 1.0)}
        for block in self._fit.design.blocks:
            sides = [own.block for own in block.factors] if isinstance(block, Interaction) else []
            if not all(isinstance(side, _MULTIPLIED_OUT) for side in sides):
                return None
            named = block.expansion() or block
            keys = list(zip(named.owners, named.names, strict=True))
            own = self._plain(block) if isinstance(block, _MULTIPLIED_OUT) else [None] * len(keys)
            for key, term in zip(keys, own, strict=True):
                found.setdefault(key, term)
        pairs = zip(self._reported.tolist(), found.values(), strict=True)
        used = [(coefficient, *term) for coefficient, term in pairs if term and coefficient]
        if not sum(abs(w) * extent for w, _, extent in used) <= MAX_CANCELLATION * self._size:
            return None
        return [(coefficient, term) for coefficient, term, _ in used] or [(0.0, None)]

    def _plain(self, block: Block) -> list[tuple[Formula, float]]:
        """The terms of the block's expansion, each with its largest size."""
        symbols = self._symbols
        match block:
            case InterceptColumn():
                return []
            case Linear():
                return [(symbols.value(name), symbols.extent(name)) for name in block.features]
            case Polynomial():
                x, degree = symbols.value(block.features[0]), len(block.names)
                with np.errstate(over="ignore"):
                    extents = np.cumprod(np.full(degree, symbols.extent(block.features[0])))
                return [(power(x, k), extent) for k, extent in enumerate(extents.tolist(), 1)]
            case Interaction():
                sides = [[None, *self._plain(own.block)] for own in block.factors]
                return [_product([*filter(None, terms)]) for terms in product(*sides)][1:]
        indicators = (block.readable() or [block])[0]
        return [(column, 1.0) for column in indicators.formulas(symbols)]

    def _as_fitted(self, block: Block, coefficients: Floats) -> Terms:
        if not coefficients.any():
            return []
        if isinstance(block, InterceptColumn):
            return [(coefficients[0], None)]
        constant = 0.0
        if readable := block.readable():
            simpler, converted = readable[0], readable[1] @ coefficients
            if isinstance(block, Polynomial) and isinstance(simpler, Polynomial):
                if self._symbols.cancels(simpler, converted, self._size):
                    return [(1.0, self._nested(block, coefficients))]
                # The powers all vanish at their origin, and the fitted columns do not.
                constant = coefficients @ np.cumprod(
                    (simpler.nodes[0] - block.nodes) * block.scales
                )
            elif isinstance(block, Contrasts):
                constant = block.expansion().matrix.high[0] @ coefficients
            block, coefficients = simpler, converted
        return [(constant, None), *block.curve(self._symbols, coefficients)]

    def _nested(self, block: Polynomial, coefficients: Floats) -> Formula:
        inner: Formula | None = None
        factors = block.factors(self._symbols)
        for coefficient, factor in zip(coefficients[::-1], factors[::-1], strict=True):
            inner = Product((factor, sum_of([(coefficient, None), (inner is not None, inner)])))
        assert inner is not None
        return inner


def fitted_formula(fit: Fit) -> Formula:
    """On the fitted scale."""
    size = float(fit.analysis.problem.sizes[-1])  # the target's root mean square
    return sum_of(_Model(fit, fit.model.parameters, fit.coefficients, size).terms())


def departure_formula(fit: Fit) -> Formula | None:
    """Below 1 in size for the rows that the data determine; None if they determine every row.

    It is a random one of the combinations of terms that are 0 in every training row.
    """
    if fit.is_unique:
        return None
    problem, spectrum = fit.analysis.least_squares.problem, fit.analysis.least_squares.spectrum
    direction = np.random.default_rng(0).standard_normal(fit.design.width)
    direction -= spectrum.vectors @ direction @ spectrum.vectors
    direction[np.abs(direction) < spectrum.tolerance / 100] = 0
    # A constant column has no spread to measure by.
    units = np.where(problem.varies, problem.factors, 1 / np.where(problem.sizes, problem.sizes, 1))
    size = 0.01 / spectrum.tolerance / math.sqrt(fit.design.width)
    coefficients = direction * units[:-1] * size
    dense = np.append(-coefficients @ problem.origin[:-1], coefficients)
    return sum_of(_Model(fit, dense, fit.design.reported(dense), size).terms())


def _statements(fit: Fit, kind: type[Notation]) -> list[tuple[str, list[str]]]:
    """Left sides, with their right sides broken into lines: the prediction, then its letters."""
    notation = kind(reserved=fit.dataset.columns.kinds)
    target, transform = notation.feature(fit.dataset.outcome), fit.spec.transform
    lines = [""]
    for summand in notation.summands(fitted_formula(fit)):
        if lines[-1] and len(lines[-1] + summand) > _MAX_LINE_LENGTH:
            lines.append("")
        lines[-1] += summand
    letters = [(symbol, [meaning]) for symbol, meaning in notation.definitions]
    if transform.is_identity:
        return [(target, lines), *letters]
    fitted = Named("f", 0.0)  # for its letter only
    undone = notation.write(transform.inverse_formula(fitted))
    return [(target, [undone]), (notation.write(fitted), lines), *letters]


def equation_text(fit: Fit) -> str:
    statements = _statements(fit, Notation)
    first, *rest = [f"{left} = " + "\n   ".join(lines) for left, lines in statements]
    lines = [first, "where", *rest] if rest else [first]
    return "\n".join(lines if fit.is_unique else [*lines, _NOT_UNIQUE])


def equation_latex(fit: Fit) -> str:
    """Needs the amsmath package."""
    rows = [
        f"{left} &= " + " \\\\\n  &\\quad".join(lines) for left, lines in _statements(fit, Latex)
    ]
    rows += [] if fit.is_unique else [rf"&\text{{{_NOT_UNIQUE}}}"]
    return "\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}"
