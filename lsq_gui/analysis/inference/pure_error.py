"""Rows with the same features: their scatter about their own means, which no model can explain."""

from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.inference.tests import FTest, extra_squares
from lsq_gui.analysis.pipeline import Analysis, Fit
from lsq_gui.core.arrays import Floats, Ints, alike


@dataclass(frozen=True, eq=False)
class Replicates:
    """A set of replicates is all the training rows that have the same features."""

    sets: Ints  # each row's
    counts: Ints
    means: Floats
    squares: Floats  # about the mean, weighted

    @property
    def df(self) -> int:
        return len(self.sets) - len(self.counts)


def replicates(analysis: Analysis) -> Replicates:
    def find() -> Replicates:
        rows = analysis.dataset.training
        inputs = analysis.design.filled(analysis.dataset.training.inputs)
        sets = alike((inputs[name] for name in analysis.dataset.encoding.features), len(rows))
        weights = rows.full_weights
        means = np.bincount(sets, weights * rows.target) / np.bincount(sets, weights)
        squares = np.bincount(sets, weights * (rows.target - means[sets]) ** 2)
        return Replicates(sets, np.bincount(sets), means, np.asarray(squares, np.float64))

    return analysis.memo("replicates of rows", find)


def lack_of_fit(fit: Fit) -> FTest | None:
    """The fit against one that has a mean for each set of replicates, if there are such."""
    if not fit.is_least_squares or fit.model.is_approximate or fit.spec.clusters:
        return None
    found = replicates(fit.analysis)
    pure, terms = float(found.squares.sum()), len(found.counts) - round(fit.model.df)
    if not found.df or terms < 1 or pure <= 1e-24 * fit.count * fit.analysis.problem.sizes[-1] ** 2:
        return None
    return extra_squares("(lack of fit)", terms, (max(fit.model.loss, pure), pure), found.df)
