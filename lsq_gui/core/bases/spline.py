"""Natural cubic splines, in the basis of R's `ns(x, df = K)`."""

import numpy as np

from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Basis, BasisKind, Block, Inputs, Training


class Spline(Block):
    shares_scale = True

    def __init__(self, training: Training, basis: Basis) -> None:
        from scipy.interpolate import BSpline  # slow to import, and only splines need it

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
        self.names = [f"spline{k + 1}({training.feature})" for k in range(natural.shape[1])]

    def write(self, inputs: Inputs, out: Floats) -> None:
        x = inputs[self.features[0]]
        inside = np.clip(x, *self._ends)
        out[:] = self._spline(inside).T
        beyond = np.flatnonzero(x != inside)
        end = (x[beyond] > inside[beyond]).astype(int)
        out[:, beyond] += self._end_slopes[end].T * (x - inside)[beyond]


SPLINE = BasisKind(
    name="spline",
    title="Spline",
    summary="Smoothly joined cubic pieces, straight beyond the data. A safe first choice.",
    place=Spline,
    size_name="Pieces",
    default_size=5,
    largest_size=1000,
)
