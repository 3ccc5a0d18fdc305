"""One turn of the worker: a document in; its fit, and what each visible view shows, out."""

import traceback
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from lsq_gui.analysis.document import Document
from lsq_gui.analysis.inference.tests import covariance
from lsq_gui.analysis.pipeline import Columns, Fit, Pipeline
from lsq_gui.analysis.pipeline.analysis import Analysis
from lsq_gui.analysis.pipeline.defaults import likely_targets, reasons_against, with_defaults
from lsq_gui.analysis.pipeline.target import is_yes_or_no, may_be_target
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.messages import InputError, Message
from lsq_gui.parallel import single_threaded_blas
from lsq_gui.views.context import BackgroundTask, Context, Query, Unavailable

RUNNERS_UP = 3


@dataclass(frozen=True, eq=False)
class ColumnChoices:
    """What the panels offer to choose from."""

    columns: Columns
    names: list[str]
    numeric: list[str]
    targets: list[str]  # those, and text with a few levels
    doubts: Mapping[str, str]  # why a column would not be ticked by default
    usual: set[str]  # the features that would be
    runners_up: list[str]  # for the target


@dataclass
class FitOutcome:
    asked: Document
    document: Document  # with its defaults filled in
    choices: ColumnChoices | None = None
    fit: Fit | None = None
    error: Message | None = None
    shown: dict[Any, Any] = field(default_factory=dict)
    tasks: list[BackgroundTask[Any]] = field(default_factory=list)
    is_first_look: bool = False  # whether it stands in for the model that was asked for


def describe(error: Exception) -> Message:
    if isinstance(error, InputError):
        return Message("input", str(error), "error")
    if isinstance(error, MemoryError):
        return Message(
            "memory", "There is not enough memory for this. Use fewer rows or terms.", "error"
        )
    traceback.print_exception(error)
    text = (
        f"Something went wrong inside lsq-gui ({type(error).__name__}: {error}). Your work is kept."
    )
    return Message("unexpected", text, "error")


def _column_choices(columns: Columns, spec: Spec) -> ColumnChoices:
    names = list(columns.kinds)
    doubts = reasons_against(columns, spec, [name for name in names if name != spec.data.target])
    numeric = [name for name in names if columns.kinds[name] == "number"]
    likely = likely_targets(columns, Spec().changed(computed=spec.data.computed), RUNNERS_UP + 1)
    targets = [n for n in names if columns.kinds[n] == "number" or may_be_target(columns.series(n))]
    texts = [name for name in targets if columns.kinds[name] == "text"]
    answers = [name for name in texts if is_yes_or_no(columns, name)]
    likely = [*likely[:1], *dict.fromkeys(answers[:1] + answers[-1:]), *likely[1:]]
    runners_up = [name for name in likely if name != spec.data.target][:RUNNERS_UP]
    plain = Spec().changed(
        target=spec.data.target, computed=spec.data.computed, fill_missing=spec.data.fill_missing
    )
    usual = set(with_defaults(columns, plain)[0].data.features or ())
    return ColumnChoices(columns, names, numeric, targets, doubts, usual, runners_up)


def _has_analysis(fit: Fit | None, document: Document) -> bool:
    is_whole = fit is not None and not fit.analysis.is_partial
    return bool(
        fit and is_whole and fit.table is document.table and fit.spec.same_analysis(document.spec)
    )


def outcomes_of(
    pipeline: Pipeline, document: Document, last: FitOutcome | None, queries: Mapping[Any, Query]
) -> Iterator[FitOutcome]:
    """The document's outcome; and before it first looks, if its model is slow to find."""
    spec, before = document.spec, last.fit if last else None
    is_known = _has_analysis(before, document)
    with suppress(InputError):  # which the model itself will meet too
        for quicker, preview in () if is_known else pipeline.first_looks(document.table, spec):
            first = work_out(pipeline, replace(document, spec=quicker), None, queries, preview)
            if first.fit:
                yield replace(first, asked=document, is_first_look=True)
    yield work_out(pipeline, document, last, queries)


def work_out(
    pipeline: Pipeline,
    document: Document,
    last: FitOutcome | None,
    queries: Mapping[Any, Query],
    preview: Analysis | None = None,
) -> FitOutcome:
    outcome, spec = FitOutcome(document, document), document.spec
    try:
        before = last and last.fit
        if last and before and _has_analysis(before, document):
            outcome.choices = last.choices
            spec.check()
            with single_threaded_blas():
                fit = before
                if before.spec != spec:
                    fit = Fit(before.analysis.near(spec), spec, (), is_hurried=True)
                if fit.model.is_approximate:
                    asking = Context(fit, document, pipeline, tasks=outcome.tasks)
                    exact = partial(pipeline.fit, document.table, spec)
                    fit = asking.later(fit.memo, "exact", exact) or fit
        else:
            columns = pipeline.columns(document.table, spec)
            spec = with_defaults(columns, spec)[0]
            outcome.document = document = replace(document, spec=spec)
            key = (columns, "choices", spec.data.target, spec.data.fill_missing)
            outcome.choices = pipeline.cached(key, lambda: _column_choices(columns, spec))
            fit = Fit(preview, spec) if preview else pipeline.fit(document.table, spec)
        with single_threaded_blas():
            fit.messages  # noqa: B018  (validates, so that a failure there fails the whole model)
            if spec.clusters:
                covariance(fit)  # as for the messages
            context = Context(fit, document, pipeline, tasks=outcome.tasks)
            outcome.shown = {view: _ask(query, context) for view, query in queries.items()}
        outcome.fit = fit
    except Exception as error:
        outcome.error = describe(error)
    return outcome


def answers(pipeline: Pipeline, first: FitOutcome, queries: Mapping[Any, Query]) -> dict[Any, Any]:
    """What some views show of a first look that is there already."""
    assert first.fit is not None
    context = Context(first.fit, first.document, pipeline, tasks=[])
    with single_threaded_blas():
        return {view: _ask(query, context) for view, query in queries.items()}


def _ask(query: Query, context: Context) -> Any:
    try:
        return query(context)
    except Unavailable as absence:
        return absence.with_traceback(None)
    except Exception as error:  # one view's trouble leaves the others standing
        return Unavailable(describe(error).text)
