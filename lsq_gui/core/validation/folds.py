"""Splits the rows into folds, and gives each fold's training and held-out summaries."""

import threading
from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np

from lsq_gui.core.arrays import Floats, Ints, chunks
from lsq_gui.core.design import DesignRows
from lsq_gui.core.kernels import compilation, products
from lsq_gui.core.summaries.summary import (
    NARROW,
    FewRows,
    Merged,
    RowSummary,
    Summary,
    summarise_groups,
)
from lsq_gui.core.summaries.wide_summary import RowsLeft, WideMerged, parts_of

BUNDLES = 16  # summaries kept at once on each level, however many folds there are
_LONG = 1_000_000  # rows
_kept = threading.local()


class Folds:
    """`labels` may be a function, so that rows are dealt only when a fit is validated."""

    def __init__(self, labels: Ints | Callable[[], Ints], count: int) -> None:
        self._labels, self.count = labels, count

    @cached_property
    def labels(self) -> Ints:
        """From 0, none unused; of the smallest type, which sorts fastest."""
        return self._labels() if callable(self._labels) else self._labels


def permutation(count: int, seed: int) -> Ints:
    """A shuffle by the generator that NumPy has frozen, so that a project keeps its folds."""
    if count > _LONG and (kernel := compilation.if_ready(products.shuffle)):
        kernel(seed % 2**32, order := np.arange(count))
        return order
    # Making a generator takes longer than dealing a small table, so each thread keeps one.
    generator: np.random.RandomState = getattr(_kept, "generator", None) or np.random.RandomState()
    _kept.generator = generator
    generator.seed(seed % 2**32)
    return generator.permutation(count)


def shuffled(rows: int, count: int, seed: int) -> Folds:
    """The folds of scikit-learn's KFold(count, shuffle=True, random_state=seed)."""

    def deal() -> Ints:
        labels = np.empty(rows, np.min_scalar_type(count))
        sizes = rows // count + (np.arange(count) < rows % count)
        labels[permutation(rows, seed)] = np.arange(count, dtype=labels.dtype).repeat(sizes)
        return labels

    return Folds(deal, count)


def stratified(classes: Floats, count: int, seed: int) -> Folds:
    """Shuffled, with each class dealt evenly over the folds."""
    order = permutation(len(classes), seed)
    labels = np.empty(len(classes), np.min_scalar_type(count))
    labels[order[np.argsort(classes[order], kind="stable")]] = np.arange(len(classes)) % count
    return Folds(labels, count)


def in_bundle_order(count: int) -> Ints:
    """The folds, with those of one bundle together. Fold k is in bundle k mod `BUNDLES`."""
    return np.argsort(np.arange(count) % BUNDLES, kind="stable")


def by_value(values: Floats) -> Folds:
    distinct, labels = np.unique(values, return_inverse=True)
    return Folds(labels.astype(np.min_scalar_type(len(distinct))), len(distinct))


def in_order(times: Floats, count: int) -> Folds:
    """Up to `count` stretches of time of about equal size; equal times stay together."""
    cuts = np.quantile(times, np.linspace(0, 1, count + 1)[1:-1], method="lower")
    return by_value(np.searchsorted(cuts, times).astype(np.float64))


# Builds a training summary and its held-out summary. Called on a worker, where that is cheaper.
Split = Callable[[], tuple[Summary, RowSummary]]


class FoldSummaries:
    """One pass over the rows, from which all the rows' summary and every fold's follow."""

    def __init__(self, source: DesignRows, folds: Folds | None) -> None:
        self.source, self._rows = source, np.arange(source.count)
        self._folds = folds or Folds(np.zeros(source.count, np.uint8), 1)
        self.count = self._folds.count
        self._wide = FewRows(source, self._rows) if source.count <= source.width else None
        self.total = self._wide or Merged(self._top[1])

    @cached_property
    def _top(self) -> tuple[Ints, list[RowSummary]]:
        return self._bundle(self._rows, self._folds.labels, self.count)

    def _bundle(self, rows: Ints, labels: Ints, count: int) -> tuple[Ints, list[RowSummary]]:
        """The summary of every sixteenth fold, from which many folds are merged quickly."""
        bundles = labels if count <= BUNDLES else (labels % BUNDLES).astype(np.uint8)
        count = min(count, BUNDLES)
        if self._wide:
            return bundles, parts_of(self._wide, rows, bundles, count)
        return bundles, summarise_groups(self.source, rows, bundles, count)

    @property
    def stackable(self) -> list[RowSummary]:
        """Each fold's summary, if they are so few and so small that a `Stack` is quicker."""
        is_small = self.count <= BUNDLES and self.source.width < NARROW and not self._wide
        return self._top[1] if is_small else []

    def splits(self) -> Iterator[Split]:
        """The training and held-out summaries of each fold, from fold 0, bundle by bundle."""
        return self._descend(self._rows, self._folds.labels, self.count, [])

    def _split(self, training: list[Summary], held_out: RowSummary) -> tuple[Summary, RowSummary]:
        if self._wide:
            return RowsLeft(training, self._wide, held_out), held_out
        return Merged(training), held_out

    def _descend(
        self, rows: Ints, labels: Ints, count: int, outside: list[Summary]
    ) -> Iterator[Split]:
        bundles, parts = self._bundle(rows, labels, count) if outside else self._top
        merged = WideMerged if self._wide else Merged
        # Runs of three are added up once, which spares each fold half of its additions.
        runs = [parts[run] for run in chunks(len(parts), 3)]
        sums = [merged(run) if len(run) > 1 else run[0] for run in runs]
        for bundle, part in enumerate(parts):
            own = bundle // 3
            others = [
                *outside,
                *sums[:own],
                *sums[own + 1 :],
                *(p for p in runs[own] if p is not part),
            ]
            inner_count = len(range(bundle, count, BUNDLES))
            if inner_count == 1:
                yield partial(self._split, others, part)
                continue
            inner = bundles == bundle
            rest = merged(others)
            yield from self._descend(rows[inner], labels[inner] // BUNDLES, inner_count, [rest])
