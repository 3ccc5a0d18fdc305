"""The analysis of a model whose family is not the normal, and which so must read the rows."""

import copy
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, islice

import numpy as np

from lsq_gui.analysis.pipeline.analysis import Analysis, Memo, path_for
from lsq_gui.analysis.pipeline.dataset import Dataset, Rows
from lsq_gui.analysis.pipeline.searching import features_of
from lsq_gui.analysis.pipeline.splitting import Splitting
from lsq_gui.analysis.pipeline.terms import place, scaling_of
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Bools, Floats, Ints
from lsq_gui.core.design import Coefficients, Design, DesignRows
from lsq_gui.core.families.binomial import area_within
from lsq_gui.core.families.family import Measure
from lsq_gui.core.models.estimator import Estimator
from lsq_gui.core.models.reweighted import ReweightedModel, ReweightedPath, searched_design
from lsq_gui.core.reweighting.team import Team
from lsq_gui.core.solvers.path import Solutions
from lsq_gui.core.summaries.summary import Summary, summarise
from lsq_gui.core.validation.folds import BUNDLES, FoldSummaries, in_bundle_order
from lsq_gui.core.validation.validators import Scores, ValidationCurve, curve_of
from lsq_gui.messages import InputError
from lsq_gui.parallel import each

MAX_REFITS = 1000
_QUICK_CELLS = 30_000  # rows × terms of a fit that one frame can solve
_PREVIEW_SECONDS = 0.4


@dataclass(frozen=True)
class _Fold:
    """Fits along some λ values, and the rows that they were not trained on."""

    source: DesignRows
    held: Ints
    fits: Coefficients
    is_converged: bool
    trained: Bools

    def predictions(self, rows: Ints, places: slice = slice(None)) -> Iterator[tuple[Ints, Floats]]:
        fits = Coefficients(
            self.fits.columns, self.fits.values[places], self.fits.intercepts[places]
        )
        for batch in self.source.batches(rows, 3 * len(fits.values)):
            yield batch, fits.predict(self.source.block(batch))


class ReweightedAnalysis(Analysis):
    path: ReweightedPath

    def __init__(
        self, dataset: Dataset, spec: Spec, splitting: Splitting, summaries: FoldSummaries | None
    ) -> None:
        """A model that finds its own terms has no `summaries` yet."""
        if splitting.folds and splitting.folds.count > MAX_REFITS:
            raise InputError(
                f"With this kind of target, the limit is {MAX_REFITS:,} folds. Use 10."
            )
        self.dataset, self.spec, self.family = dataset, spec, spec.family
        self._last: ReweightedModel | None = None  # of the exact fits
        self._designs: dict[int, Design] = {}
        rows = dataset.training
        self._summaries = summaries or FoldSummaries(rows.source(self._design_from(rows)), None)
        super().__init__(dataset, spec, splitting, self._summaries.source, self._summaries.total)
        self._is_shared = summaries is not None and not splitting.is_one_way
        self.path = ReweightedPath(self._first_team(self.estimator))
        self._on_grid: tuple[Solutions, list[_Fold]] | None = None

    def _design_from(self, rows: Rows) -> Design:
        if not self.spec.estimator.search:
            return place(self.dataset, self.spec, rows)
        features = features_of(self.dataset, self.spec)
        return searched_design(
            self.spec.estimator, features, rows, partial(scaling_of, spec=self.spec)
        )

    def _team(
        self, estimator: Estimator, source: DesignRows, fits: list[tuple[Summary, Bools]]
    ) -> Team:
        scaling = self.scaling if source is self.source else scaling_of(source.design, self.spec)
        paths = [path_for(estimator, scaling, summary) for summary, _ in fits]
        trained, dataset = np.array([rows for _, rows in fits]), self.dataset
        return Team(
            self.family, source, paths, trained, dataset.training.sizes, dataset.weight_unit
        )

    def _first_team(self, estimator: Estimator) -> Team:
        """Without a penalty there is no path to share, and the folds can wait."""
        if estimator.penalty and self._is_shared and self.splitting.folds:
            return next(self._teams(estimator))[0]
        return self._team(estimator, self.source, [(self.total, np.ones(self.source.count, bool))])

    def _teams(self, estimator: Estimator) -> Iterator[tuple[Team, list[int]]]:
        """The fit to all the rows with a few of the folds that share its design, and so on."""
        folds, whole = self.splitting.folds, (self.total, np.ones(self.source.count, bool))
        assert folds is not None
        splits = (split() for split in self._summaries.splits())
        while some := list(islice(splits, BUNDLES)):
            numbers = [int(folds.labels[held.rows()[0]]) for _, held in some]
            fits = [(own, folds.labels != k) for (own, _), k in zip(some, numbers, strict=True)]
            yield self._team(estimator, self.source, [whole, *fits]), numbers

    def _folds_of(
        self, team: Team, numbers: list[int], solved: list[tuple[Floats, bool]], skipped: int = 1
    ) -> list[_Fold]:
        values = np.array([w for w, _ in solved])
        is_converged = all(ok for _, ok in solved)
        folds = self.splitting.folds
        return [
            _Fold(
                team.source,
                np.flatnonzero(folds.labels == k),
                team.coordinates.coefficients(values[:, fit]),
                is_converged,
                team.trained[fit],
            )
            for fit, k in enumerate(numbers, skipped)
            if folds
        ]

    def _alone(self, estimator: Estimator, lambdas: Floats, fold: int) -> _Fold:
        """A fold whose design is learned from its own training rows."""
        assert self.splitting.folds is not None
        labels, rows = self.splitting.folds.labels, self.dataset.training
        trained = labels < fold if self.splitting.is_one_way else labels != fold
        if fold not in self._designs:
            self._designs[fold] = self._design_from(rows.at(np.flatnonzero(trained)))
        source = rows.source(self._designs[fold])
        team = self._team(
            estimator, source, [(summarise(source, np.flatnonzero(trained)), trained)]
        )
        return self._folds_of(team, [fold], list(team.follow(lambdas)), 0)[0]

    def _other_folds(self, estimator: Estimator, lambdas: Floats, skipped: int) -> list[_Fold]:
        """All the folds but those of the first `skipped` teams."""
        if (folds := self.splitting.folds) is None:
            return []
        if self._is_shared:
            teams = (
                islice(self._teams(estimator), skipped, None)
                if folds.count > skipped * BUNDLES
                else ()
            )
            return [
                fold
                for team, own in teams
                for fold in self._folds_of(team, own, [*team.follow(lambdas)])
            ]
        numbers = (
            range(1, folds.count)
            if self.splitting.is_one_way
            else in_bundle_order(folds.count).tolist()
        )
        return list(
            each(partial(self._alone, estimator, lambdas), numbers, self.source.solving_cost)
        )

    @property
    def is_solved(self) -> bool:
        return self._on_grid is not None

    def previews(self) -> Iterator[Analysis]:
        """Follows the path, and while that lasts gives copies that have as much as is found."""
        if self._on_grid:
            return
        grid = self.path.grid()
        team = self.path.team
        solved = list[tuple[Floats, bool]]()
        shown = time.monotonic()
        numbers = in_bundle_order(self._summaries.count)[: len(team.paths) - 1].tolist()

        def found(others: list[_Fold]) -> tuple[Solutions, list[_Fold]]:
            values, is_converged = np.array([w[0] for w, _ in solved]), all(ok for _, ok in solved)
            trace = self.path.solutions(grid[: len(solved)], values, is_converged)
            return trace, self._folds_of(team, numbers, solved) + others

        for solution in team.follow(grid):
            solved.append(solution)
            if (
                numbers
                and 2 < len(solved) < len(grid)
                and time.monotonic() > shown + _PREVIEW_SECONDS
            ):
                begun, partial_copy = time.monotonic(), copy.copy(self)
                partial_copy._on_grid = found([])
                partial_copy.memo = Memo()
                partial_copy.is_partial = True
                yield partial_copy
                shown = time.monotonic() + 3 * (
                    time.monotonic() - begun
                )  # so that most time goes to the path
        self._on_grid = found(self._other_folds(self.estimator, grid, bool(numbers)))

    @property
    def _solved(self) -> tuple[Solutions, list[_Fold]]:
        for _ in self.previews():
            pass
        assert self._on_grid is not None
        return self._on_grid

    @cached_property
    def trace(self) -> Solutions:
        return self._solved[0]

    @cached_property
    def grid(self) -> Floats:
        return self.trace.lambdas

    @cached_property
    def cv(self) -> ValidationCurve | None:
        return self._curve(self.grid, self._solved[1]) if self.splitting.folds else None

    def _curve(self, lambdas: Floats, folds: list[_Fold]) -> ValidationCurve:
        rows, is_single = self.dataset.training, self.splitting.method == "holdout"
        weights = np.ones(len(rows)) if rows.weights is None else rows.weights

        def errors(fold: _Fold, chosen: Ints) -> Iterator[tuple[Ints, Floats]]:
            for batch, eta in fold.predictions(chosen):
                own = self.family.error(eta, rows.target[batch])
                yield batch, own if rows.sizes is None else own * rows.sizes[batch]

        def mean(fold: _Fold, chosen: Ints) -> Floats:
            total = sum(own @ weights[batch] for batch, own in errors(fold, chosen))
            return np.asarray(total / weights[chosen].sum())

        def scores(fold: _Fold) -> list[Scores]:
            if is_single:
                return [
                    Scores.of_rows(own, weights[batch], batch)
                    for batch, own in errors(fold, fold.held)
                ]
            is_listed = len(lambdas) == 1 and len(folds) <= BUNDLES
            training = mean(fold, np.flatnonzero(fold.trained)) if is_listed else None
            return [
                Scores(
                    1,
                    float(weights[fold.held].sum()),
                    mean(fold, fold.held),
                    0.0,
                    fold.is_converged,
                    training,
                )
            ]

        cost = len(rows) * len(lambdas)
        return curve_of(lambdas, chain.from_iterable(each(scores, folds, cost)), len(folds))

    def _folds_at(self, lam: float) -> tuple[list[_Fold], int]:
        """With the place of this λ among their fits."""
        if (place := self.place_on_grid(lam)) is not None:
            return self._solved[1], place
        refit = partial(self._other_folds, self.estimator.at(lam), np.array([lam]), 0)
        return self.memo.latest("folds", lam, refit), 0

    def cv_at(self, lam: float) -> ValidationCurve:
        return self._curve(np.array([lam]), self._folds_at(lam)[0])

    def held_out(self, lam: float) -> tuple[Ints, Floats]:
        def predict() -> tuple[Ints, Floats]:
            folds, place = self._folds_at(lam)
            found = [
                part
                for fold in folds
                for part in fold.predictions(fold.held, slice(place, place + 1))
            ]
            return np.concatenate([rows for rows, _ in found]), np.concatenate(
                [eta[0] for _, eta in found]
            )

        return self.memo.latest("held out", lam, predict)

    def measures(self, lam: float) -> list[Measure]:
        places, eta = self.held_out(lam)
        rows = self.dataset.training.at(places)
        sizes = np.ones(len(rows)) if rows.sizes is None else rows.sizes
        found = self.family.measures(eta, rows.target, rows.full_weights, sizes)
        if self.family.sizes != "trials" or self.splitting.is_even or not self.splitting.folds:
            return found
        # Such folds differ in their share of events, which pooled ranks would take for skill.
        area = area_within(self.splitting.folds.labels[places], eta, rows.target, rows.full_weights)
        return [(name, area if name == "AUC" else value, tip) for name, value, tip in found]

    def residual_sizes(self, lambdas: Floats) -> Floats | None:
        if self.family.link or not self.splitting.folds:
            return None
        rows, found = self.dataset.training, []
        for lam in lambdas.tolist():
            places, eta = self.held_out(lam)
            found.append(np.abs(rows.target[places] - eta) * np.sqrt(rows.full_weights[places]))
        return np.sort(found, axis=1)

    @cached_property
    def unpenalised(self) -> ReweightedModel:
        estimator = self.estimator.at(0)
        path = (
            self.path
            if estimator is self.estimator
            else ReweightedPath(self._first_team(estimator))
        )
        return ReweightedModel(path, self.dataset.training, 0.0, path.team.first_estimate)

    def _between(self, lam: float, on_grid: Floats) -> Floats:
        """Interpolates in log λ, along the first axis."""
        place = float(np.interp(-np.log(lam), -np.log(self.grid), np.arange(len(self.grid))))
        below = min(int(place) + 1, len(self.grid) - 1)
        return np.asarray(
            on_grid[int(place)] + (place - int(place)) * (on_grid[below] - on_grid[int(place)])
        )

    def model_at(self, lam: float) -> ReweightedModel:
        def solve() -> ReweightedModel:
            team = self.path.team
            near = self._between(lam, self.trace.values) if self._on_grid else team.emptied[0]
            return ReweightedModel(self.path, self.dataset.training, lam, team.exactly(lam, near))

        if not lam:
            return self.unpenalised
        self._last = self.memo.latest("model", lam, solve)
        return self._last

    def model_near(self, lam: float) -> ReweightedModel:
        last = self._last
        is_quick = self.source.count * self.source.width <= _QUICK_CELLS
        if last is None or last.lam == lam or not lam or is_quick or not self._on_grid:
            return self.model_at(lam)
        estimate = replace(last.estimate, w=self._between(lam, self.trace.values))
        model = ReweightedModel(self.path, self.dataset.training, lam, estimate, last)
        model.loss = float(self._between(lam, self.training_errors)) * self.total.weight
        return model

    @cached_property
    def training_errors(self) -> Floats:
        rows, values = self.dataset.training, self.trace.values
        weights = rows.full_weights

        def part(batch: slice, block: Floats) -> Floats:
            return np.asarray(
                self.family.error(values @ block, rows.target[batch]) @ weights[batch]
            )

        return self.path.team.coordinates.total(part) / self.total.weight

    def test_errors(self, fits: Coefficients) -> Floats | None:
        if not len(test := self.dataset.test):
            return None
        source, weights = test.source(self.design), test.full_weights
        errors = (
            self.family.error(fits.predict(source.block(b)), test.target[b]) @ weights[b]
            for b in source.batches()
        )
        return np.asarray(sum(errors) / source.weights_at(np.arange(len(test))).sum())

    @cached_property
    def null_loss(self) -> float:
        rows = self.dataset.training
        if not np.ptp(rows.target):
            return 0.0
        eta = self.family.start(rows.target, rows.full_weights)
        return float(self.family.error(np.full(len(rows), eta), rows.target) @ rows.full_weights)

    @cached_property
    def rank(self) -> int:
        if self.estimator.search:
            return int(np.count_nonzero(self.path.problem.factors[:-1])) + 1
        return self.least_squares.spectrum.rank + self.scaling.centred
