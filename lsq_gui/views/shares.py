"""Rows gathered into bins, since a single yes or no, or a small count, shows little."""

from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.pipeline.analysis import Analysis
from lsq_gui.analysis.pipeline.dataset import Rows
from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.families.transforms import Link

_MAX_BINS, _MAX_CELLS, _MAX_ROWS = 20, 1_500_000, 20_000


def sampled(analysis: Analysis) -> tuple[Rows, Floats]:
    """As many of the training rows as one frame can go through, and the design there."""

    def sample() -> tuple[Rows, Floats]:
        rows = analysis.dataset.training.thinned(
            min(max(_MAX_CELLS // analysis.design.width, 500), _MAX_ROWS)
        )
        return rows, analysis.design.columns(rows.inputs)

    return analysis.memo("rows for bins", sample)


@dataclass(frozen=True)
class Bins:
    """Of about equal size; or one for each value, if there are few."""

    members: Ints  # each row's bin
    weights: Floats  # each row's

    @staticmethod
    def along(x: Floats, weights: Floats, is_by_value: bool = False) -> Bins:
        values, members = np.unique(x, return_inverse=True)
        count = int(np.clip(np.sqrt(len(x)) / 1.5, 3, _MAX_BINS))
        if len(values) > 1.5 * count and not is_by_value:
            # Half by rank and half by value, so that a thin tail has bins too.
            ranks = np.searchsorted(np.sort(x), x) / len(x)
            places = 0.6 * ranks + 0.4 * (x - values[0]) / (values[-1] - values[0])
            members = np.unique((places * count).astype(np.intp), return_inverse=True)[1]
        return Bins(members, weights)

    def means(self, values: Floats) -> Floats:
        return np.asarray(
            np.bincount(self.members, self.weights * values)
            / np.bincount(self.members, self.weights)
        )

    def excess(self, link: Link, y: Floats, eta: Floats) -> Floats:
        """How far each bin's target lies above what is predicted for it, on the link's scale.

        Each bin gets one more row, at the prediction, so that one with no event stays in sight.
        """
        expected, counts = self.means(link.inverse(eta)).clip(1e-12), np.bincount(self.members)
        observed = (self.means(y) * counts + expected) / (counts + 1)
        with np.errstate(all="ignore"):
            return np.nan_to_num(
                link.of_mean(observed) - link.of_mean(expected), posinf=0, neginf=0
            )
