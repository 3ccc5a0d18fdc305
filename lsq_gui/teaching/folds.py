"""Each fold's own fit, which validation works out and throws away."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from lsq_gui.analysis.pipeline import Analysis
from lsq_gui.analysis.pipeline.analysis import PlacedAnalysis, path_for
from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.bases.block import Inputs
from lsq_gui.core.design import DesignRows
from lsq_gui.core.solvers.path import Path
from lsq_gui.core.summaries.summary import summarise
from lsq_gui.messages import InputError

_MAX_FOLDS, _MAX_CELLS = 60, 2_000_000


@dataclass(frozen=True, eq=False)
class FoldFit:
    trained: Ints  # among the training rows
    held: Ints
    source: DesignRows
    path: Path

    def predict(self, inputs: Inputs, lam: float) -> Floats:
        coefficients = self.path.coefficients(self.path.solve(np.array([lam])))
        return np.asarray(coefficients.predict(self.source.design.columns(inputs))[0])

    def error(self, lam: float) -> tuple[float, float]:
        """The mean squared error on the held-out rows, and their weight."""
        gaps = self.source.target[self.held] - self.predict(self.source.inputs.at(self.held), lam)
        weights = self.source.weights_at(self.held)
        return float(np.average(gaps**2, weights=weights)), float(weights.sum())


def fold_fits(analysis: Analysis, is_penalised: bool) -> list[FoldFit]:
    splitting, folds = analysis.splitting, analysis.splitting.folds
    if folds is None or not isinstance(analysis, PlacedAnalysis):
        raise InputError(
            "This page is for least squares, ridge, lasso and elastic net on two rows or more."
        )
    if folds.count > _MAX_FOLDS or analysis.total.count * analysis.design.width > _MAX_CELLS:
        raise InputError(f"This page takes up to {_MAX_FOLDS} folds, and a small table.")
    estimator, found = analysis.estimator.at(float(is_penalised)), []
    for fold in range(splitting.is_one_way, folds.count):
        held = np.flatnonzero(folds.labels == fold)
        trained = np.flatnonzero(
            folds.labels < fold if splitting.is_one_way else folds.labels != fold
        )
        source, solver = (
            analysis.placed_on(estimator, trained)
            if splitting.is_one_way
            else (analysis.source, partial(path_for, estimator, analysis.scaling))
        )
        found.append(FoldFit(trained, held, source, solver(summarise(source, trained))))
    return found
