"""Gaussian bumps over several features at once, centred by k-means."""

import warnings
from collections.abc import Sequence

import numpy as np
lazy from scipy.cluster.vq import kmeans2

from lsq_gui.core.arrays import Floats, squared_norms
from lsq_gui.core.bases.block import Basis, Block, Inputs
from lsq_gui.core.bases.formulas import Formula, Named, Power, Symbols, shifted, sum_of
from lsq_gui.core.bases.local import LOWEST_EXPONENT, bump_formula
from lsq_gui.messages import counted

_CLUSTERED_ROWS = 5000


def _squared_distances(centres: Floats, points: Floats) -> Floats:
    return squared_norms(centres)[:, None] - 2 * centres @ points.T + squared_norms(points)


class JointGaussian(Block):
    shares_scale = True

    def __init__(self, features: Sequence[str], basis: Basis, training: Inputs) -> None:
        self.features, self.owner = tuple(features), ", ".join(features)
        points = self._points(training)
        self.origin: Floats = points.mean(axis=0)
        self.unit: Floats = np.where(np.ptp(points, axis=0) > 0, points.std(axis=0), 1.0)
        # Sorted, so that the centres do not depend on the order of the rows.
        points = points[np.lexsort(points.T)][:: -(-len(points) // _CLUSTERED_ROWS)]
        points = (points - self.origin) / self.unit
        distinct = np.unique(points, axis=0)
        size = min(basis.size, len(distinct))
        # NumPy has frozen this generator's stream, so a project keeps its centres.
        start = distinct[np.random.RandomState(0).permutation(len(distinct))[:size]]
        with warnings.catch_warnings(action="ignore"):  # an empty cluster keeps its centre
            found = kmeans2(points, start, 25, minit="matrix")[0]
        self.centres: Floats = np.asarray(found, np.float64)
        between = _squared_distances(self.centres, self.centres) + np.diag(np.full(size, np.inf))
        spacing = np.sqrt(between.min(axis=1).clip(0)).mean() if size > 1 else 1.0
        self.width = (basis.parameter or 1.0) * float(spacing)
        self.names = [f"gauss{k + 1}({', '.join(features)})" for k in range(size)]

    def _points(self, inputs: Inputs) -> Floats:
        return np.column_stack([inputs[feature] for feature in self.features])

    def write(self, inputs: Inputs, out: Floats) -> None:
        distances = _squared_distances(
            self.centres, (self._points(inputs) - self.origin) / self.unit
        )
        np.exp(np.clip(distances / (-2 * self.width**2), LOWEST_EXPONENT, 0), out=out)

    @property
    def in_words(self) -> str:
        return counted(len(self.names), "joint Gaussian bump")

    def formulas(self, symbols: Symbols) -> list[Formula]:
        places = zip(self.features, self.origin, self.unit, strict=True)
        axes = [Named("z", shifted(symbols.value(name), *at)) for name, *at in places]
        return [
            bump_formula(
                sum_of((1, Power(z, 2)) for z in map(shifted, axes, at, strict=True)), self.width
            )
            for at in self.centres
        ]
