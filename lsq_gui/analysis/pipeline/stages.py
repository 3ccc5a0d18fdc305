"""Table → rows → design → per-fold summaries → path and validation → fit at λ.

Each stage is cached on the part of the spec that it depends on.
"""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
from cachetools import LRUCache

from lsq_gui.analysis.pipeline.analysis import Analysis, PlacedAnalysis, refits_each_row
from lsq_gui.analysis.pipeline.columns import Columns
from lsq_gui.analysis.pipeline.computed import columns_of, computing_settings
from lsq_gui.analysis.pipeline.curves.fitting import CurveAnalysis
from lsq_gui.analysis.pipeline.dataset import Dataset
from lsq_gui.analysis.pipeline.defaults import unticked_message, with_defaults
from lsq_gui.analysis.pipeline.fit import Fit
from lsq_gui.analysis.pipeline.reweighting import ReweightedAnalysis
from lsq_gui.analysis.pipeline.searching import SearchedAnalysis
from lsq_gui.analysis.pipeline.splitting import check_fold_count, split
from lsq_gui.analysis.pipeline.terms import place
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.design import DesignRows
from lsq_gui.core.validation.folds import FoldSummaries
from lsq_gui.data.table import Table
from lsq_gui.messages import Message
from lsq_gui.parallel import single_threaded_blas
from lsq_gui.progress import checkpoint

_CACHE_BYTES = 1_500_000_000
_SEARCH_BYTES = 100_000_000  # for a search and the fits of its folds
_QUICK_CELLS = 5_000
_MIN_BYTES = 4_000_000  # stands for the small things and the views that hang on any entry


class Pipeline:
    def __init__(self, cache_bytes: int = _CACHE_BYTES) -> None:
        self._cache: LRUCache[Hashable, tuple[Any, int]] = LRUCache(cache_bytes, lambda e: e[1])
        self._lock = threading.Lock()

    def cached[T](self, key: Hashable, compute: Callable[[], T], size: float = 0) -> T:
        with self._lock:
            entry = self._cache.get(key)
        if entry is None:
            checkpoint()
            # Even the largest entry leaves room for the other stages of its own fit.
            entry = compute(), min(int(size) + _MIN_BYTES, int(self._cache.maxsize) // 4)
            with self._lock:
                self._cache[key] = entry
        value: T = entry[0]
        return value

    def columns(self, table: Table, spec: Spec) -> Columns:
        size = 8 * table.frame.height * table.frame.width
        return self.cached((table, computing_settings(spec)), lambda: columns_of(table, spec), size)

    def fit(
        self,
        table: Table,
        spec: Spec,
        notes_on: Callable[[Spec], tuple[Message, ...]] = lambda _: (),
    ) -> Fit:
        """`notes_on` is given the spec with its defaults filled in."""
        spec.check()
        # Iterative solvers are spread over the cores by fold, so BLAS threads only compete.
        spec, reasons = with_defaults(self.columns(table, spec), spec)
        with nullcontext() if spec.estimator.is_linear else single_threaded_blas():
            reasons.pop(table.row_names or "", None)  # the reader has said so already
            notes = notes_on(spec) + ((unticked_message(reasons),) if reasons else ())
            return Fit(self.analyse(table, spec), spec, notes)

    def dataset(self, table: Table, spec: Spec) -> Dataset:
        """The spec must name its target and features."""
        columns = self.columns(table, spec)
        is_searching = spec.estimator.search is not None  # and so fits rows with gaps
        key = (
            columns,
            spec.data,
            spec.validation.column,
            spec.clusters,
            spec.random_groups,
            is_searching,
        )
        return self.cached(key, lambda: Dataset(columns, spec), 32 * columns.count)

    def first_looks(self, table: Table, spec: Spec) -> Iterator[tuple[Spec, Analysis | None]]:
        """What to show while a slow model is found: a quicker spec, or its path so far."""
        if not (spec.estimator.first_look or spec.penalised):
            return
        spec.check()
        spec = with_defaults(self.columns(table, spec), spec)[0]
        dataset, quicker = self.dataset(table, spec), spec.changed(**spec.estimator.first_look)
        if len(dataset.training) * len(dataset.encoding.features) < _QUICK_CELLS:
            return
        with self._lock:
            begun = self._cache.get(_search_key(dataset, spec))
        if quicker != spec and not (begun and begun[0].is_solved):
            yield quicker, None
        elif spec.family.is_reweighted:
            with single_threaded_blas():
                yield from ((spec, preview) for preview in self.analyse(table, spec).previews())

    def analyse(self, table: Table, spec: Spec) -> Analysis:
        dataset = self.dataset(table, spec)
        rows = dataset.training
        splitting = self.cached(
            (dataset, spec.validation), lambda: split(dataset, spec), 8 * len(rows)
        )
        if spec.estimator.has_formula:
            key, size = (dataset, spec.curve, spec.validation), 60 * len(rows)
            return self.cached(key, lambda: CurveAnalysis(dataset, spec, splitting), size)
        if spec.estimator.search:
            search: Callable[[], Analysis] = partial(SearchedAnalysis, dataset, spec, splitting)
            if spec.family.is_reweighted:
                search = partial(ReweightedAnalysis, dataset, spec, splitting, None)
            return self.cached(_search_key(dataset, spec), search, _SEARCH_BYTES)
        source = self.cached(
            (dataset, spec.terms, spec.penalised), lambda: rows.source(place(dataset, spec, rows))
        )
        kind = ReweightedAnalysis if spec.family.is_reweighted else PlacedAnalysis
        refits = splitting.method == "loo" and refits_each_row(spec, source)
        folds = splitting.folds if refits or splitting.method == "folds" else None
        if folds:
            check_fold_count(folds.count)
        with np.errstate(over="ignore", invalid="ignore"):  # Problem turns these into a message
            summaries = self.cached(
                (source, folds), lambda: FoldSummaries(source, folds), 20 * _matrix_bytes(source)
            )
            return self.cached(
                (summaries, spec.validation, spec.model),
                lambda: kind(dataset, spec, splitting, summaries),
                6 * _matrix_bytes(source)
                + spec.family.is_reweighted * 8 * len(rows) * (source.width + 30),
            )


def _matrix_bytes(source: DesignRows) -> int:
    return 8 * source.width * min(source.width, source.count)


def _search_key(dataset: Dataset, spec: Spec) -> Hashable:
    return dataset, spec.terms.interactions, spec.model, spec.validation
