"""Leave-one-out for least squares and ridge, from the leverages of one fit.

Leaving row i out changes its residual from eᵢ to eᵢ/(1 − hᵢ). For ridge that holds the scaling
fixed, so a row that carries much of some column's spread is refitted without it instead.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.design import DesignRows
from lsq_gui.core.solvers.path import Path
from lsq_gui.core.solvers.ridge import Ridge
from lsq_gui.core.validation.folds import Folds, FoldSummaries
from lsq_gui.core.validation.validators import (
    KFold,
    PathFor,
    Scores,
    Trial,
    ValidationCurve,
    Validator,
    curve_of,
)
from lsq_gui.parallel import each

_MAX_SHARE = 0.1  # of a column's sum of squares, in one row
_MIN_SLACK = 1e-5  # of 1 − h, below which dividing by it loses too many digits


class ByLeverage(Validator):
    def __init__(self, source: DesignRows, path: Path, path_for: PathFor) -> None:
        assert isinstance(path, Ridge), "only a linear smoother has leverages"
        self.source, self.count, self.path, self._path_for = source, source.count, path, path_for

    def trials(self) -> Iterator[Callable[[], Trial]]:
        return self._refitting(np.arange(self.count)).trials()

    def curve(self, lambdas: Floats) -> ValidationCurve:
        batches = self.source.batches(extra_width=2 * len(lambdas))
        return curve_of(lambdas, self._scores(batches, lambdas), len(batches))

    def _scores(self, batches: list[Ints], lambdas: Floats) -> Iterator[Scores]:
        source, problem, spectrum = self.source, self.path.problem, self.path.spectrum
        # The objective of n − 1 rows weighs its penalty by n − 1.
        inverse = 1 / (spectrum.eigenvalues + lambdas[:, None] * (1 - 1 / source.count))
        weights_by_direction = inverse * spectrum.correlations
        scaled = problem.scaling.standardised and bool(lambdas.any())

        def score(rows: Ints) -> tuple[Scores | None, Ints]:
            block, free = problem.project(source.block(rows))
            weights = source.weights_at(rows)
            shares = weights / problem.summary.weight
            directions = spectrum.vectors @ block[:-1]
            errors = weights_by_direction @ directions
            errors -= block[-1]
            directions *= directions
            directions *= -shares
            slack = inverse @ directions
            slack += 1 - shares * (free * free).sum(axis=0)
            unsafe = slack[-1] < _MIN_SLACK
            if scaled:
                unsafe |= np.abs(block[:-1]).max(axis=0, initial=0) ** 2 * shares > _MAX_SHARE
            if unsafe.any():
                errors, slack, weights = errors[:, ~unsafe], slack[:, ~unsafe], weights[~unsafe]
            errors /= slack
            errors *= errors
            return Scores.of_rows(errors, weights, rows[~unsafe]) if len(weights) else None, rows[
                unsafe
            ]

        def refit(trial: Trial) -> Scores:
            own = trial.score(lambdas)
            alone = Scores.of_rows(
                own.mean[:, None].copy(), np.array([own.weight]), trial.held_out.rows()
            )
            return replace(own, bundles=alone.bundles)

        refitted = []
        cost = (len(batches) > 1) * len(batches[0]) * source.width * len(lambdas)
        for scores, rows in each(score, batches, cost):
            refitted.append(rows)
            if scores:
                yield scores
        if len(rows := np.concatenate(refitted)):
            yield from self._refitting(rows).over_trials(refit)

    def _refitting(self, rows: Ints) -> KFold:
        has_rest = len(rows) < self.count  # the other rows form fold 0
        labels = np.zeros(self.count, np.intp)
        labels[rows] = np.arange(len(rows)) + has_rest
        summaries = FoldSummaries(self.source, Folds(labels, len(rows) + has_rest))
        return KFold(summaries, self._path_for, skipped=has_rest)
