"""The analysis of a model that finds its own terms, and so has another design in every fold."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

from lsq_gui.analysis.pipeline.analysis import SummaryAnalysis, path_for
from lsq_gui.analysis.pipeline.dataset import Dataset
from lsq_gui.analysis.pipeline.splitting import Splitting
from lsq_gui.analysis.pipeline.terms import asked_interactions, check_size, scaling_of
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Ints
from lsq_gui.core.design import Design, DesignRows
from lsq_gui.core.models.estimator import Estimator, Features
from lsq_gui.core.validation.folds import Folds, in_bundle_order
from lsq_gui.core.validation.validators import Trial, Validator
from lsq_gui.messages import InputError

MAX_SEARCHED_FOLDS = 500


def features_of(dataset: Dataset, spec: Spec) -> Features:
    encoding = dataset.encoding
    if not encoding.features:
        raise InputError("There are no features to fit on. Choose at least one.")
    levels = sum(map(len, encoding.levels.values()))
    check_size(len(dataset.training), len(encoding.numeric) + levels)
    return Features(
        encoding.features,
        encoding.levels,
        encoding.label,
        dict.fromkeys(encoding.dates, 1 / encoding.days_a_unit),
        frozenset(dataset.gappy),
        encoding.groups,
        spec.model.keep,
        pairs=[(a[0], a[1]) for a in asked_interactions(spec, encoding.features) if len(a) == 2],
    )


class _Repeated(Validator):
    def __init__(self, source: DesignRows, count: int, trial: Callable[[int], Trial]) -> None:
        self.source, self.count, self._trial = source, count, trial

    def trials(self) -> Iterator[Callable[[], Trial]]:
        return (partial(self._trial, fold) for fold in in_bundle_order(self.count).tolist())


class SearchedAnalysis(SummaryAnalysis):
    """Each fold's search is kept, so that another λ costs no more than it does for ridge."""

    def __init__(self, dataset: Dataset, spec: Spec, splitting: Splitting) -> None:
        assert spec.estimator.search is not None
        folds = None if splitting.is_one_way else splitting.folds
        if folds and folds.count > MAX_SEARCHED_FOLDS:
            raise InputError(
                f"{spec.estimator.title} repeats its search in each fold, and the limit is "
                f"{MAX_SEARCHED_FOLDS} folds. Use 10."
            )
        self._search_in = partial(spec.estimator.search, features_of(dataset, spec))
        self._search = self._search_in(dataset.training, folds)
        self._trials: dict[int, Trial] = {}
        self._designs: dict[int, Design] = {}  # by the number of their rows, which tells them apart
        total = self._search.summary()
        super().__init__(dataset, spec, splitting, total.source, total)

    def _cross_validator(self, folds: Folds, lam: float) -> Validator:
        return _Repeated(self.source, folds.count, partial(self._trial, self.estimator.at(lam)))

    def _trial(self, estimator: Estimator, fold: int) -> Trial:
        if fold not in self._trials:
            training, held_out = self._search.without(fold)
            scaling = scaling_of(training.source.design, self.spec)
            self._trials[fold] = Trial(path_for(self.estimator, scaling, training), held_out)
        if estimator is self.estimator:
            return self._trials[fold]
        own = self._trials[fold]
        return Trial(
            path_for(estimator, own.path.problem.scaling, own.path.problem.summary), own.held_out
        )

    def _design_of(self, training: Ints) -> Design:
        if len(training) not in self._designs:
            self._designs[len(training)] = self._search_in(
                self.dataset.training.at(training), None
            ).design
        return self._designs[len(training)]

    @cached_property
    def rank(self) -> int:
        """Of the terms in use, which spares a pass over the rows."""
        return self.model_at(1.0).smoother[0].spectrum.rank + 1
