"""A fitted curve as design columns: the curve itself, and its slope in each fitted value.

Their coefficients are 1 and zeros. Least squares on the slopes then gives the delta method's bands,
the leverages and the robust errors, just as for a linear model.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lsq_gui.core.arrays import Floats, chunks
from lsq_gui.core.bases.block import Block, Expansion, Inputs
from lsq_gui.core.bases.formulas import Formula, Product, Symbols, Terms
from lsq_gui.core.calculus import Leaf, substituted
from lsq_gui.core.curves.problem import CurveProblem
from lsq_gui.core.double_double import DoubleDouble

_BLOCK_ROWS = 16_000  # which the cache holds


class Tangent(Block):
    def __init__(
        self, problem: CurveProblem, point: Floats, labels: Sequence[str], by: str | None
    ) -> None:
        """`labels` name the values; `by` is the category that gives the groups."""
        self.problem, self.point, self.labels, self.by = problem, point, list(labels), by
        self.features = (*(own.name for own in problem.form.features), *filter(None, [by]))
        # A value that has run into its limit is held there.
        self.moving = np.flatnonzero((problem.limits != point).all(axis=0))
        self.names = ["curve", *(f"slope in {self.labels[place]}" for place in self.moving)]

    def _at(self, inputs: Inputs) -> CurveProblem:
        codes = (
            np.nan_to_num(inputs[self.by]).astype(np.intp)
            if self.by
            else np.zeros(inputs.count, np.intp)
        )
        features = np.empty((len(self.problem.features), inputs.count))
        for feature, row in zip(self.features, features, strict=False):
            inputs.write(feature, row)
        return replace(self.problem, features=features, codes=codes)

    def write(self, inputs: Inputs, out: Floats) -> None:
        there, order = self._at(inputs), np.append(-1, self.moving)
        parameters = tuple(range(len(there.places)))
        with np.errstate(all="ignore"):
            for rows in chunks(inputs.count, _BLOCK_ROWS):
                out[:, rows] = there.tangents(self.point[None], parameters, rows)[0, order]
        out[np.isinf(out)] = np.nan  # at a pole the curve has no value

    def components(self, inputs: Inputs) -> dict[str, Floats]:
        """The summands of the curve: one for each linear parameter, and any rest."""
        form, values = self.problem.form, self._at(inputs).values(self.point[None])
        with np.errstate(all="ignore"):
            whole, *slopes = form.evaluate(values, form.linear)
            found = {
                form.names[k]: (values[form.parameters[k]] * slope + 0 * whole)[0]
                for k, slope in zip(form.linear, slopes, strict=True)
            }
            rest = whole[0] - sum(found.values())
        is_real = np.abs(rest) > 1e-9 * np.abs([whole[0], *found.values()]).max(axis=0)
        return found | {"the rest" if found else "the curve": rest} if is_real.any() else found

    @property
    def in_words(self) -> str:
        return "the curve"

    def expansion(self) -> Expansion:
        matrix = np.zeros((1 + len(self.labels), len(self.names)))
        matrix[1 + self.moving, np.arange(1, len(self.names))] = 1
        owners = self.owners[:1] * len(self.labels)
        return Expansion(self.labels, owners, DoubleDouble.of(matrix), self.point)

    def written(self, symbols: Symbols, values: Sequence[Formula]) -> Terms:
        """With these formulas for the values."""
        form = self.problem.form
        features: dict[Leaf, Formula] = {own: symbols.value(own.name) for own in form.features}
        curves = [
            substituted(
                form.formula,
                features | dict(zip(form.parameters, (values[k] for k in own), strict=True)),
            )
            for own in self.problem.places.T.tolist()
        ]
        if self.by is None:
            return [(1.0, curves[0])]
        return [(1.0, Product(pair)) for pair in zip(symbols.levels(self.by), curves, strict=True)]

    def curve(self, symbols: Symbols, coefficients: Floats) -> Terms:
        return self.written(symbols, self.point.tolist())
