"""Natural cubic splines, in the basis of R's `ns(x, df = K)`."""

from itertools import pairwise

import numpy as np
lazy from scipy.interpolate import BSpline

from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Basis, BasisKind, Block, Inputs, Training
from lsq_gui.core.bases.formulas import (
    Formula,
    Named,
    Ratio,
    Symbols,
    Terms,
    call,
    power,
    shifted,
    sum_of,
)
from lsq_gui.messages import counted


class Spline(Block):
    shares_scale = True

    def __init__(self, training: Training, basis: Basis) -> None:
        # Tied quantiles would stack knots and break the curve, so each counts once.
        self.knots: Floats = np.unique(np.quantile(training.x, np.linspace(0, 1, basis.size + 1)))
        if len(self.knots) == 1:
            self.knots = self.knots + np.arange(2.0) * max(1.0, abs(self.knots[0]))
        self._ends = self.knots[[0, -1]]
        padded = np.pad(self.knots, 3, mode="edge")
        b_splines = np.eye(len(padded) - 4)[:, 1:]  # the first is left to the intercept
        curvature = BSpline(padded, b_splines, 3)(self._ends, 2)
        natural = np.linalg.qr(curvature.T, mode="complete").Q[:, 2:]
        self._spline = BSpline(padded, b_splines @ natural, 3)
        self._end_slopes = self._spline(self._ends, 1)
        self.features = (training.feature,)
        self.names = [f"spline{k + 1}({training.label})" for k in range(natural.shape[1])]

    def write(self, inputs: Inputs, out: Floats) -> None:
        x = inputs[self.features[0]]
        inside = np.clip(x, *self._ends)
        out[:] = self._spline(inside).T
        beyond = np.flatnonzero(x != inside)
        end = (x[beyond] > inside[beyond]).astype(int)
        out[:, beyond] += self._end_slopes[end].T * (x - inside)[beyond]

    @property
    def in_words(self) -> str:
        return f"natural cubic spline of {counted(len(self.names), 'piece')}"

    def formulas(self, symbols: Symbols) -> list[Formula]:
        return [sum_of(self.curve(symbols, column)) for column in np.eye(len(self.names))]

    def curve(self, symbols: Symbols, coefficients: Floats) -> Terms:
        """The spline as a formula: what each cubic piece has added by x, and the straight ends.

        The columns have no short formulas, and the usual truncated powers would cancel, the more
        so the closer the knots.
        """
        (name,), knots = self.features, self.knots
        x, span = symbols.value(name), knots[-1] - knots[0]

        def heights(at: Floats) -> Floats:
            return coefficients @ self.columns(Inputs({name: at}, len(at)))

        before, first, last, after = heights(knots[[0, 0, -1, -1]] + [-span, 0, 0, span])
        terms: Terms = [
            (first, None),
            ((first - before) / span, call("min", shifted(x, knots[0]), 0.0)),
        ]
        for low, high in pairwise(knots.tolist()):
            # Four values fix a cubic. Its variable runs from 0 to 1 along the piece.
            at = np.linspace(low, high, 4)
            values, shares = heights(at), (at[1:] - low) / (high - low)
            cubic = np.linalg.lstsq(shares[:, None] ** [1, 2, 3], values[1:] - values[0])[0]
            cubic[np.abs(cubic) < 1e-13 * np.abs(values).max()] = 0  # rounding
            along = Named("t", call("clip", Ratio(shifted(x, low), high - low), 0.0, 1.0))
            terms += [
                (coefficient, power(along, k)) for k, coefficient in enumerate(cubic.tolist(), 1)
            ]
        return [*terms, ((after - last) / span, call("max", shifted(x, knots[-1]), 0.0))]


SPLINE = BasisKind(
    name="spline",
    title="Spline",
    summary="Smoothly joined cubic pieces, straight beyond the data. A safe first choice.",
    place=Spline,
    size_name="Pieces",
    default_size=5,
    largest_size=1000,
)
