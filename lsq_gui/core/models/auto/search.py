"""Auto's search: fit every feature's parts, add pairs in rounds, and keep the columns in use."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.bases.smooth import Side
from lsq_gui.core.design import Design, DesignRows, FoundPrior, TrainingRows
from lsq_gui.core.models.auto.crowd import MAX_SHAPED, Mixtures, crowded_parts
from lsq_gui.core.models.auto.moments import MANY_ROWS, Moments, centred
from lsq_gui.core.models.auto.pairs import with_pairs
from lsq_gui.core.models.auto.parts import Layout, Part
from lsq_gui.core.models.auto.posterior import FittedParts
from lsq_gui.core.models.auto.selection import without_the_weak
from lsq_gui.core.models.estimator import Features, Search
from lsq_gui.core.summaries.summary import ManyRows, RowSummary, summarise
from lsq_gui.core.validation.folds import Folds
from lsq_gui.parallel import each

_FIRST_STEPS, _LAST_STEPS = 3, 1
_FREE_STEPS = 1  # without tolls, so that what has stayed is not shrunk for them
_MAX_SHARED_FOLDS = 20
_MAX_SHAPED_FOR_MANY = 120
_MAX_PAIRING_ROWS = 60_000


@dataclass(frozen=True)
class _Found:
    fit: FittedParts
    source: DesignRows  # all the rows, in the design that was found
    places: Ints  # of its columns among the parts'


class AutoSearch(Search):
    """With many rows, the folds share their knots and one pass over the rows, but no choice."""

    def __init__(self, features: Features, rows: TrainingRows, folds: Folds | None) -> None:
        self._features, self._given, self._folds = features, rows, folds
        self._fills = rows.medians(features.gappy)
        self._rows = replace(rows, inputs=replace(rows.inputs, fills=self._fills))
        self._layout, self._origin = Layout(features, self._rows), float(rows.target.mean())
        # With many rows, more features can have a curve, and one pass serves all the folds.
        most = MAX_SHAPED if len(rows) < MANY_ROWS else _MAX_SHAPED_FOR_MANY
        is_crowded = len(features.names) - len(features.levels) > most
        self._is_large = len(rows) >= MANY_ROWS and not is_crowded
        self._parts = (
            crowded_parts(self._layout, self._rows) if is_crowded else self._layout.parts()
        )

    def _at(self, rows: Ints) -> Moments:
        return Moments(self._rows.at(rows), self._origin)

    @cached_property
    def _by_fold(self) -> list[Floats]:
        """The moments of each fold, if they are worth sharing."""
        folds = self._folds
        if not self._is_large or folds is None or folds.count > _MAX_SHARED_FOLDS:
            return []

        def moments(fold: int) -> Floats:
            return self._at(np.flatnonzero(folds.labels == fold)).of(self._parts)

        return list(each(moments, range(folds.count), 100 * len(self._rows)))

    @cached_property
    def _whole(self) -> tuple[FittedParts, Design, Ints]:
        rows = Moments(self._rows, self._origin)
        moments = np.sum(self._by_fold, 0) if self._by_fold else rows.of(self._parts)
        return self._search(rows, moments, len(self._rows))

    @property
    def design(self) -> Design:
        return self._whole[1]

    def summary(self) -> RowSummary:
        (fit, design, places), count = self._whole, len(self._rows)
        found = _Found(fit, self._given.source(design), places)
        if self._is_large:
            return self._summary(found, fit.moments, lambda: np.arange(count), count)
        return summarise(found.source, np.arange(count))

    def without(self, fold: int) -> tuple[RowSummary, RowSummary]:
        assert self._folds is not None
        labels, by_fold, features = self._folds.labels, self._by_fold, self._features

        def held() -> Ints:
            return np.flatnonzero(labels == fold)

        def others() -> Ints:
            return np.flatnonzero(labels != fold)

        if not by_fold:
            source = self._given.source(AutoSearch(features, self._given.at(others()), None).design)
            return summarise(source, others()), summarise(source, held())
        count = int(np.count_nonzero(labels != fold))
        rows = self._at(others() if features.has_pairs else np.arange(0))  # only pairs read rows
        fit, design, places = self._search(
            rows, np.sum(by_fold[:fold] + by_fold[fold + 1 :], 0), count
        )
        found, moments = _Found(fit, self._given.source(design), places), by_fold[fold]
        if len(fit.parts) > len(self._parts):
            moments = self._at(held()).of(fit.parts, moments, len(self._parts))
        return (
            self._summary(found, fit.moments, others, count),
            self._summary(found, moments, held, len(labels) - count),
        )

    def _summary(
        self, found: _Found, moments: Floats, rows: Callable[[], Ints], count: int
    ) -> RowSummary:
        order, weight = np.append(found.places + 1, 0), moments[0, 0]
        origins = np.concatenate([[self._origin], *(part.origin for part in found.fit.parts)])
        mean, gram = origins + moments[0, 1:] / weight, centred(moments)
        return ManyRows(found.source, rows, count, weight, mean[order], gram[np.ix_(order, order)])

    def _search(
        self, rows: Moments, moments: Floats, count: int
    ) -> tuple[FittedParts, Design, Ints]:
        features, layout, parts = self._features, self._layout, self._parts
        names = [part.block.features[0] for part in parts if not isinstance(part.block, Mixtures)]
        sides = {n: side for n in names if features.has_pairs and (side := layout.side(n))}
        asked: list[Part] = [
            replace(layout.pair(sides[a], sides[b]), floor=1 / count, toll=0.0)
            for a, b in features.pairs
            if a in sides and b in sides
        ]
        if asked:
            moments = rows.of(parts + asked, moments, len(parts))
        fit = FittedParts.at(parts + asked, moments, count, None).improved(_FIRST_STEPS)
        if (
            len(sides.keys() - {features.groups}) > 1
            and features.most_pairs != 0
            and not features.is_first
        ):
            fit = self._with_pairs(fit, rows, [s for n, s in sides.items() if n != features.groups])
        whole = fit.improved(_LAST_STEPS)
        fit = without_the_weak(whole).improved(_FREE_STEPS, is_choosing=False)
        blocks, prior, places = fit.pruned(features)
        found = FoundPrior(prior, fit.distance_from(whole))
        return fit, Design(blocks, self._fills, prior=found, groups=features.groups), places

    def _with_pairs(self, fit: FittedParts, rows: Moments, sides: list[Side]) -> FittedParts:
        """Among very many rows, they are sought in a sample, and then fitted to all."""
        if fit.estimate.count <= _MAX_PAIRING_ROWS:
            return with_pairs(fit, rows, self._layout, sides)
        some = Moments(rows.rows.thinned(_MAX_PAIRING_ROWS // 2), self._origin)
        ratios = fit.estimate.ratios
        trial = FittedParts.at(fit.parts, some.of(fit.parts), len(some.rows), ratios)
        trial = with_pairs(trial, some, self._layout, sides)
        if len(trial.parts) == len(fit.parts):
            return fit
        moments = rows.of(trial.parts, fit.moments, len(fit.parts))
        ratios = np.append(ratios, trial.estimate.ratios[len(ratios) :])
        return FittedParts.at(trial.parts, moments, fit.estimate.count, ratios).improved(
            _LAST_STEPS
        )
