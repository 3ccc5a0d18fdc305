"""Held-out error along a grid of λ values, by each way of holding rows out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

import numpy as np

from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.design import Coefficients, DesignRows
from lsq_gui.core.solvers.path import Path
from lsq_gui.core.summaries.stack import stacked_splits
from lsq_gui.core.summaries.summary import RowSummary, Summary, summarise
from lsq_gui.core.validation.folds import BUNDLES, Folds, FoldSummaries, Split, in_bundle_order
from lsq_gui.parallel import each, stretches
from lsq_gui.progress import checkpoint

PathFor = Callable[[Summary], Path]
_MAX_LISTED_FOLDS = 50
_MAX_RESIDUALS = 20_000


@dataclass(frozen=True)
class ValidationCurve:
    """Mean squared error over the held-out rows at each λ, with its standard error."""

    lambdas: Floats
    error: Floats
    standard_error: Floats
    converged: bool
    by_fold: Floats | None  # folds × (training, held-out) × λ, where there are few folds
    bundles: tuple[Floats, Floats]  # their weights, and their summed errors as bundles × λ

    def by_bundle(self, place: int) -> Floats:
        """The weight and the mean squared error of each bundle of held-out rows, at one λ."""
        weights, sums = self.bundles
        return np.array([weights[weights > 0], sums[weights > 0, place] / weights[weights > 0]])

    @property
    def best(self) -> int:
        # Errors that differ by rounding alone are ties, and go to the simpler model.
        return int((self.error <= self.error.min() * (1 + 1e-11)).argmax())

    @property
    def one_standard_error(self) -> int:
        """The largest λ whose error is within one standard error of the lowest."""
        limit = self.error[self.best] + self.standard_error[self.best]
        return int((self.error <= limit).argmax())

    def followed_by(self, other: ValidationCurve) -> ValidationCurve:
        return ValidationCurve(
            np.append(self.lambdas, other.lambdas),
            np.append(self.error, other.error),
            np.append(self.standard_error, other.standard_error),
            self.converged and other.converged,
            None,
            (self.bundles[0], np.hstack([self.bundles[1], other.bundles[1]])),
        )


@dataclass(frozen=True)
class Scores:
    """The errors of some folds or rows, reduced to what their mean and spread need."""

    count: int
    weight: float
    mean: Floats
    scatter: Floats | float = 0.0
    converged: bool = True
    training: Floats | None = None
    bundles: tuple[Floats, Floats] | None = None  # as in `ValidationCurve`, if these are of several

    @staticmethod
    def of_rows(squared_errors: Floats, weights: Floats, rows: Ints) -> Scores:
        """The scores of single rows. `squared_errors` has a row for each λ, and is overwritten."""
        total = float(weights.sum())
        shares = (rows % BUNDLES == np.arange(BUNDLES)[:, None]) * weights
        sums = shares @ squared_errors.T
        mean = sums.sum(axis=0) / total
        squared_errors -= mean[:, None]
        squared_errors *= squared_errors
        return Scores(
            len(weights), total, mean, squared_errors @ weights, bundles=(shares.sum(axis=1), sums)
        )


def curve_of(lambdas: Floats, parts: Iterable[Scores], expected: int) -> ValidationCurve:
    """Parts that are single folds come bundle by bundle."""
    scores = []
    for part in parts:
        scores.append(part)
        checkpoint("Validating", min(1.0, len(scores) / expected))
    weights, means = np.array([s.weight for s in scores]), np.array([s.mean for s in scores])
    error = weights @ means / weights.sum()
    scatter = weights @ (means - error) ** 2 + sum(s.scatter for s in scores)
    spread = np.sqrt(scatter / weights.sum() / max(1, sum(s.count for s in scores) - 1))
    by_fold = [(s.training, s.mean) for s in scores if s.training is not None]
    listed = np.array(by_fold) if 0 < len(by_fold) <= _MAX_LISTED_FOLDS else None
    is_fold = np.array([s.bundles is None for s in scores])
    folds = in_bundle_order(int(is_fold.sum()))
    shares = (folds % BUNDLES == np.arange(BUNDLES)[:, None]) * weights[is_fold]
    sizes, sums = shares.sum(axis=1), shares @ means[is_fold]
    for own in (s.bundles for s in scores if s.bundles):
        sizes, sums = sizes + own[0], sums + own[1]
    return ValidationCurve(
        lambdas, error, spread, all(s.converged for s in scores), listed, (sizes, sums)
    )


@dataclass(frozen=True)
class Trial:
    """A model trained without some rows, and those rows."""

    path: Path
    held_out: RowSummary

    def score(self, lambdas: Floats) -> Scores:
        solutions, training = self.path.solve(lambdas), self.path.problem.summary
        fits = self.path.coefficients(solutions)
        error = self.held_out.squared_error(fits) / self.held_out.weight
        own = training.squared_error(fits) / training.weight if len(lambdas) == 1 else None
        return Scores(1, self.held_out.weight, error, 0.0, bool(solutions.converged.all()), own)


def residuals(source: DesignRows, rows: Ints, fits: Coefficients) -> Floats:
    """The residuals of each fit at these rows, as fits × rows."""
    block = source.block(rows)
    differences: Floats = block[-1] - fits.predict(block)
    return differences


class Validator(ABC):
    count: int  # of trials
    source: DesignRows
    effort = 1.0  # the model's

    @abstractmethod
    def trials(self) -> Iterator[Callable[[], Trial]]:
        """A function for each fold, which a worker calls to train without that fold."""

    def over_trials[T](self, function: Callable[[Trial], T]) -> Iterator[T]:
        cost = self.effort * self.source.solving_cost
        return each(lambda build: function(build()), self.trials(), cost)

    def curve(self, lambdas: Floats) -> ValidationCurve:
        return curve_of(lambdas, self.over_trials(lambda trial: trial.score(lambdas)), self.count)

    def residual_sizes(self, lambdas: Floats) -> Floats:
        """λ × rows: the sorted |held-out residuals| on the scale of a row of weight 1."""
        stride = -(-self.source.count // _MAX_RESIDUALS)

        def sizes(trial: Trial) -> Floats:
            source, rows = trial.held_out.source, trial.held_out.rows()[::stride]
            fits = trial.path.coefficients(trial.path.solve(lambdas))
            parts = [residuals(source, batch, fits) for batch in source.batches(rows)]
            return np.asarray(np.abs(np.hstack(parts)) * np.sqrt(source.weights_at(rows)))

        return np.sort(np.hstack(list(self.over_trials(sizes))), axis=1)


class KFold(Validator):
    def __init__(
        self, summaries: FoldSummaries, path_for: PathFor, skipped: int = 0, effort: float = 1.0
    ) -> None:
        """The first `skipped` folds are only ever trained on."""
        self._summaries, self._path_for, self._skipped = summaries, path_for, skipped
        self.source, self.count, self.effort = summaries.source, summaries.count - skipped, effort

    def trials(self) -> Iterator[Callable[[], Trial]]:
        def build(split: Split) -> Trial:
            training, held_out = split()
            return Trial(self._path_for(training), held_out)

        splits = islice(self._summaries.splits(), self._skipped, None)
        return (partial(build, split) for split in splits)


class StackedKFold(KFold):
    """Gives each worker its folds as one `Stack`: small folds are mostly Python's overhead."""

    def __init__(
        self, summaries: FoldSummaries, path_for: PathFor, stack_path_for: PathFor, effort: float
    ) -> None:
        super().__init__(summaries, path_for, effort=effort)
        self._stack_path_for = stack_path_for

    def curve(self, lambdas: Floats) -> ValidationCurve:
        if len(lambdas) == 1 or not (parts := self._summaries.stackable):
            return super().curve(lambdas)

        def scores(folds: slice) -> list[Scores]:
            training, held_out = stacked_splits(parts, folds)
            path = self._stack_path_for(training)
            solutions = path.solve(lambdas)
            errors = held_out.squared_error(path.coefficients(solutions))
            converged = bool(solutions.converged.all())
            each_fold = zip(parts[folds], errors, strict=True)
            return [Scores(1, part.weight, error, 0.0, converged) for part, error in each_fold]

        cost = self.effort * self.source.solving_cost * self.count
        stacks = stretches(self.count, cost)
        return curve_of(lambdas, chain.from_iterable(each(scores, stacks, cost)), self.count)


# Learns the placement from the given training rows alone, and replays it on all the rows.
Placer = Callable[[Ints], tuple[DesignRows, PathFor]]


class Forward(Validator):
    """Each stretch of rows is predicted from all those before it."""

    def __init__(self, source: DesignRows, stretches: Folds, place: Placer) -> None:
        self.source, self.count = source, stretches.count - 1
        self._labels, self._place = stretches.labels, place

    def trials(self) -> Iterator[Callable[[], Trial]]:
        return (partial(self._trial, stretch + 1) for stretch in range(self.count))

    def _trial(self, stretch: int) -> Trial:
        past = np.flatnonzero(self._labels < stretch)
        source, path_for = self._place(past)
        held_out = summarise(source, np.flatnonzero(self._labels == stretch))
        return Trial(path_for(summarise(source, past)), held_out)


class HeldOutSet(Forward):
    """One training set and one held-out set, across whose rows the standard error is taken."""

    def curve(self, lambdas: Floats) -> ValidationCurve:
        trial = self._trial(1)
        whole, source = trial.score(lambdas), trial.held_out.source
        fits = trial.path.coefficients(trial.path.solve(lambdas))

        def score(rows: Ints) -> Scores:
            return Scores.of_rows(residuals(source, rows, fits) ** 2, source.weights_at(rows), rows)

        batches = source.batches(trial.held_out.rows(), len(lambdas))
        scores = each(score, batches, (len(batches) > 1) * len(batches[0]) * source.width)
        by_row = curve_of(lambdas, scores, len(batches))
        return replace(
            curve_of(lambdas, [whole], 1),
            standard_error=by_row.standard_error,
            bundles=by_row.bundles,
        )


def validate(validator: Validator, path: Path, grid: Floats) -> ValidationCurve:
    """The curve over `grid`, continued downwards while the best λ is at its end."""
    # With more terms than rows the grid stops far from least squares, so the end is wider.
    curve, end = validator.curve(grid), 5 if path.problem.width > path.problem.summary.count else 1
    while curve.best >= len(curve.lambdas) - end and len(more := path.extended(curve.lambdas)):
        curve = curve.followed_by(validator.curve(more))
    return curve
