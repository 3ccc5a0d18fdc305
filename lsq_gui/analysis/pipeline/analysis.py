"""Everything about a model that does not depend on λ: its path and its validation."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from lsq_gui.analysis.pipeline.dataset import Dataset
from lsq_gui.analysis.pipeline.splitting import Splitting, check_fold_count
from lsq_gui.analysis.pipeline.terms import place, scaling_of
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Bools, Floats, Ints, squared_norms
from lsq_gui.core.design import Coefficients, Design, DesignRows
from lsq_gui.core.families.family import Measure
from lsq_gui.core.models.estimator import Estimator, FittedModel
from lsq_gui.core.solvers.least_squares import LeastSquares
from lsq_gui.core.solvers.path import Path, Solutions
from lsq_gui.core.solvers.problem import Problem, Scaling
from lsq_gui.core.solvers.spectrum import is_plainly_full_rank
from lsq_gui.core.summaries.summary import Summary, summarise
from lsq_gui.core.validation.folds import Folds, FoldSummaries
from lsq_gui.core.validation.leave_one_out import ByLeverage
from lsq_gui.core.validation.validators import (
    Forward,
    HeldOutSet,
    KFold,
    PathFor,
    StackedKFold,
    ValidationCurve,
    Validator,
    validate,
)
from lsq_gui.messages import InputError
from lsq_gui.parallel import alongside

_MAX_MEMOS = 48


class Memo:
    """Keeps a few results that were derived from its owner."""

    def __init__(self) -> None:
        self.known: dict[Hashable, Any] = {}
        self._latest: dict[str, Any] = {}
        self.background: dict[Hashable, Any] = {}  # too slow to forget; see views.context

    def __call__[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        known = self.known  # replaced, never changed, so that threads need no lock
        if key not in known:
            value = compute()
            self.known = known = dict([*self.known.items(), (key, value)][-_MAX_MEMOS:])
        result: T = known[key]
        return result

    def latest[T](self, slot: str, key: Hashable, compute: Callable[[], T]) -> T:
        """For keys that change with every step of a drag, and would crowd out the rest."""
        entry: tuple[Hashable, T] | None = self._latest.get(slot)
        if entry is None or entry[0] != key:
            self._latest[slot] = entry = key, compute()
        return entry[1]


def refits_each_row(spec: Spec, source: DesignRows) -> bool:
    """Leave-one-out needs the leverage identity only where exact refits would be slow."""
    return not spec.estimator.is_linear or (source.count <= 500 and source.width <= 60)


def path_for(estimator: Estimator, scaling: Scaling, summary: Summary) -> Path:
    return estimator.path(Problem(summary, scaling))


class Analysis(ABC):
    """A subclass says how the model is solved and validated."""

    is_partial = False  # whether its path is only as far as it has been followed yet

    def __init__(
        self, dataset: Dataset, spec: Spec, splitting: Splitting, source: DesignRows, total: Summary
    ) -> None:
        self.dataset, self.spec, self.splitting = dataset, spec, splitting
        self.source, self.total = source, total
        self.design, self.estimator = self.source.design, spec.estimator
        self.scaling = scaling_of(self.design, spec)
        self.problem = Problem(self.total, self.scaling)
        self.path = self.estimator.path(self.problem)
        self.memo = Memo()

    @property
    @abstractmethod
    def cv(self) -> ValidationCurve | None:
        """The validated error along the grid; None if there are too few rows."""

    @property
    @abstractmethod
    def grid(self) -> Floats:
        """The values of λ that are validated."""

    @property
    @abstractmethod
    def trace(self) -> Solutions:
        """Enough solutions to draw the path."""

    @property
    @abstractmethod
    def training_errors(self) -> Floats:
        """The mean loss of each solution of the trace."""

    @property
    @abstractmethod
    def null_loss(self) -> float:
        """What R² compares the loss with: about the mean, or about zero with no intercept."""

    @abstractmethod
    def model_at(self, lam: float) -> FittedModel: ...

    def near(self, spec: Spec) -> Analysis:
        """For a spec of the `same_analysis`, in the time of one frame."""
        return self

    def model_near(self, lam: float) -> FittedModel:
        """In the time of one frame, and so perhaps an approximation."""
        return self.model_at(lam)

    @abstractmethod
    def cv_at(self, lam: float) -> ValidationCurve:
        """At one λ off the grid, by refitting every fold."""

    @abstractmethod
    def residual_sizes(self, lambdas: Floats) -> Floats | None:
        """λ × rows: the sorted |held-out residuals| on the scale of a row of weight 1."""

    @abstractmethod
    def test_errors(self, fits: Coefficients) -> Floats | None:
        """The mean error of each fit on the test rows, if there are any."""

    def held_out(self, lam: float) -> tuple[Ints, Floats]:
        """The training rows that are ever held out, and what is then predicted for them."""
        raise InputError("This model keeps no predictions for the held-out rows.")

    def measures(self, lam: float) -> list[Measure]:
        """What the family tells of those, beside the error."""
        return []

    @property
    def is_solved(self) -> bool:
        """Whether `previews` has nothing left to do."""
        return True

    def previews(self) -> Iterator[Analysis]:
        """Does any slow solving, and meanwhile gives what there is so far."""
        return iter(())

    def typical_value(self, feature: str) -> float:
        """The mean, or the commonest level."""
        rows = self.dataset.training
        x = self.design.filled(rows.inputs)[feature]
        if feature in self.dataset.encoding.levels:
            return float(np.bincount(x.astype(np.intp), rows.weights).argmax())
        return float(np.average(x, weights=rows.weights))

    def place_on_grid(self, lam: float) -> int | None:
        place = int(np.abs(self.grid - lam).argmin())
        return place if math.isclose(self.grid[place], lam, rel_tol=1e-12) else None

    def choose_lambda(self, lam: float | str, sigma: float | None = None) -> float:
        def curve() -> ValidationCurve:
            if self.cv is None:
                raise InputError(
                    "One row is too few to choose λ by validation. Give λ as a number."
                )
            return self.cv

        if not self.spec.penalised:
            return 0.0
        if not isinstance(lam, str):
            return float(lam)
        rule = self.estimator.rules[lam]
        return self.memo((lam, sigma), lambda: rule.choose(self.path, curve, sigma))

    @cached_property
    def unconstrained(self) -> FittedModel:
        """Plain least squares, whatever the model is."""
        return FittedModel(self.least_squares, self.source, 0.0)

    @cached_property
    def least_squares(self) -> LeastSquares:
        """The design's own decomposition, which gives its rank and condition for any model."""
        if len(self.design.random):  # which are never unique without their prior
            return LeastSquares(
                self.problem.rescaled(self.is_fixed[self.problem.columns].astype(np.float64))
            )
        return self.path if isinstance(self.path, LeastSquares) else LeastSquares(self.problem)

    @cached_property
    def is_fixed(self) -> Bools:
        """For each column, whether it is anything but a random intercept."""
        return ~np.isin(np.arange(self.design.width), self.design.random)

    @cached_property
    def rank(self) -> int:
        """The rank of the design with its intercept."""
        is_whole = self.spec.penalised and not (len(self.scaling.kept) or len(self.design.random))
        is_undecomposed = is_whole and not self.estimator.is_linear
        if is_undecomposed and is_plainly_full_rank(self.problem, self.source):
            return self.problem.most_rank + self.scaling.centred
        return self.least_squares.spectrum.rank + self.scaling.centred

    @property
    def is_full_rank(self) -> bool:
        return self.least_squares.spectrum.rank == self.design.width - len(self.design.random)

    @cached_property
    def readable_spreads(self) -> Floats:
        """What turns the coefficients of the readable columns into standardised ones."""
        readable = self.design.readable
        if readable.design is self.design:
            return self.problem.spreads[:-1]
        spectrum = self.least_squares.spectrum
        root = spectrum.vectors.T * np.sqrt(spectrum.eigenvalues) * self.problem.spreads[:-1, None]
        spreads = scaling_of(readable.design, self.spec).spreads(
            squared_norms(readable.columns(root))
        )
        return np.where(self.is_fixed, spreads, self.problem.spreads[:-1])


class SummaryAnalysis(Analysis):
    """Under squared error, where summaries do the rows' work. A subclass makes the folds."""

    @cached_property
    def cv(self) -> ValidationCurve | None:
        validator, grid = self.validator(), self.path.grid()
        # With its breakpoints known, the lasso at any λ is an interpolation.
        cost = self.estimator.selects * self.estimator.effort * self.source.solving_cost
        with alongside(self.path.breakpoints, cost):
            return validate(validator, self.path, grid) if validator else None

    @cached_property
    def grid(self) -> Floats:
        return self.path.grid() if self.cv is None else self.cv.lambdas

    @cached_property
    def trace(self) -> Solutions:
        return self.path.trace(self.grid)

    def validator(self, lam: float = np.inf) -> Validator | None:
        """For the whole path, or for the estimator that stands in for it at this λ."""
        folds, estimator = self.splitting.folds, self.estimator.at(lam)
        if folds is None:
            return None
        if self.splitting.is_one_way:
            kind = HeldOutSet if self.splitting.method == "holdout" else Forward
            return kind(self.source, folds, partial(self.placed_on, estimator))
        return self._cross_validator(folds, lam)

    @abstractmethod
    def _cross_validator(self, folds: Folds, lam: float) -> Validator:
        """For folds that are each predicted from all the others."""

    @abstractmethod
    def _design_of(self, training: Ints) -> Design:
        """What these rows alone give."""

    def placed_on(self, estimator: Estimator, training: Ints) -> tuple[DesignRows, PathFor]:
        """All the rows, in a design whose knots and centres are learned from these alone."""
        design = self._design_of(training)
        scaling = scaling_of(design, self.spec)
        return self.dataset.training.source(design), partial(path_for, estimator, scaling)

    def model_at(self, lam: float) -> FittedModel:
        return FittedModel(self.path, self.source, lam) if lam else self.unpenalised

    @cached_property
    def unpenalised(self) -> FittedModel:
        """The model at λ = 0. It may read the rows, so it is kept."""
        estimator = self.estimator.at(0)
        if estimator.path is LeastSquares:
            return self.unconstrained
        path = self.path if estimator is self.estimator else estimator.path(self.problem)
        return FittedModel(path, self.source, 0.0)

    def cv_at(self, lam: float) -> ValidationCurve:
        validator = self.validator(lam)
        assert validator is not None
        return validator.curve(np.array([lam]))

    def residual_sizes(self, lambdas: Floats) -> Floats | None:
        validator = self.validator(lambdas[0])
        return validator.residual_sizes(lambdas) if validator else None

    @cached_property
    def training_errors(self) -> Floats:
        return self.total.squared_error(self.path.coefficients(self.trace)) / self.total.weight

    def test_errors(self, fits: Coefficients) -> Floats | None:
        test = self.test_summary
        return test.squared_error(fits) / test.weight if test else None

    @cached_property
    def null_loss(self) -> float:
        total = self.total
        if self.spec.terms.intercept == "none":
            return float(total.squares[-1] + total.weight * total.mean[-1] ** 2)
        is_constant = total.squares[-1] <= total.weight * (1e-13 * total.mean[-1]) ** 2
        return 0.0 if is_constant else float(total.squares[-1])

    @cached_property
    def test_summary(self) -> Summary | None:
        test = self.dataset.test
        return summarise(test.source(self.design), np.arange(len(test))) if len(test) else None


class PlacedAnalysis(SummaryAnalysis):
    """Of a design that the spec describes, and that all the folds share."""

    def __init__(
        self, dataset: Dataset, spec: Spec, splitting: Splitting, summaries: FoldSummaries
    ) -> None:
        super().__init__(dataset, spec, splitting, summaries.source, summaries.total)
        self._summaries = summaries

    def _cross_validator(self, folds: Folds, lam: float) -> Validator:
        estimator = self.estimator.at(lam)

        def solver(summary: Summary) -> Path:
            return path_for(estimator, self.scaling, summary).guided_by(self.path)

        if self.splitting.method == "loo" and self._summaries.count == 1:
            return ByLeverage(self.source, self.path if lam else self.unpenalised.path, solver)
        check_fold_count(folds.count)
        if (stack_path := estimator.stack_path) and not len(self.scaling.kept):

            def stack_solver(stack: Summary) -> Path:
                return stack_path(Problem(stack, self.scaling))

            return StackedKFold(self._summaries, solver, stack_solver, estimator.effort)
        return KFold(self._summaries, solver, effort=estimator.effort)

    def _design_of(self, training: Ints) -> Design:
        return place(self.dataset, self.spec, self.dataset.training.at(training))
