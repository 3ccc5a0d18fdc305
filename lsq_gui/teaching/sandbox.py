"""Opening the sandbox, drawing it again, and moving its points: each gives a new document."""

from dataclasses import replace

import polars as pl

from lsq_gui.analysis.document import Document
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.data.generated import MAX_ROWS, MIN_ROWS, TARGET, Sandbox


def starting_spec(sandbox: Sandbox) -> Spec:
    spec = Spec().changed(target=TARGET, features=sandbox.names)
    if sandbox.is_curve:
        return spec.changed(model="ridge", basis="gaussian:9")
    return spec.changed(model="lasso")


def new_sandbox(page: str = "Sandbox") -> Document:
    sandbox = Sandbox()
    return Document(sandbox.table(), starting_spec(sandbox), sandbox=sandbox, page=f"Learn/{page}")


def redrawn(document: Document, sandbox: Sandbox) -> Document:
    """With a fresh sample. The model stays, as far as the new columns let it."""
    before, spec = document.sandbox, document.spec.changed(excluded=())
    drawn = replace(document, table=sandbox.table(), sandbox=sandbox)
    if before is None or before.is_curve != sandbox.is_curve:
        return replace(drawn, spec=starting_spec(sandbox), note="")
    for name in set(before.names) - set(sandbox.names):
        spec = spec.without_column(name)
    added = [name for name in sandbox.names if name not in before.names]
    if spec.data.features is not None:
        spec = spec.changed(features=(*spec.data.features, *added) if spec.data.target else None)
    return replace(drawn, spec=spec)


def obstacle(document: Document) -> str | None:
    """Why the truth says nothing about this model; None if it does."""
    sandbox, spec = document.sandbox, document.spec
    if sandbox is None:
        return "The truth behind these data is not known."
    if spec.data.target != TARGET or not spec.transform.is_identity:
        return f"The sandbox's truth is about {TARGET} as it is, and the target is something else."
    if not set(spec.data.features or ()) <= set(sandbox.names) - set(spec.data.categorical):
        return "The sandbox's truth is in terms of its own features, taken as numbers."
    return None


def truth_of(document: Document) -> Sandbox | None:
    """With as many rows as the table has now, since points may have been added or deleted."""
    if document.sandbox is None or obstacle(document):
        return None
    document.sandbox.check()  # it may come from a file
    rows = min(max(document.table.frame.height, MIN_ROWS), MAX_ROWS)
    return replace(document.sandbox, rows=rows)


def aimed_at_truth(document: Document) -> Document:
    """With the sandbox's own target and features."""
    assert document.sandbox is not None
    spec = document.spec.rescaled(
        target=TARGET, transform="none", features=document.sandbox.names, categorical=()
    )
    return replace(document, spec=spec)


def is_editable(document: Document) -> bool:
    """Points can be moved where both their coordinates are drawn, and never in a user's file."""
    sandbox = document.sandbox
    return bool(
        sandbox
        and sandbox.is_curve
        and not obstacle(document)
        and document.table.path is None
        and document.table.frame.columns == ["x", TARGET]
    )


def with_point(document: Document, row: int, x: float, y: float) -> Document:
    """Move a point, or add one if `row` is just past the last."""
    frame = document.table.frame
    point = pl.DataFrame({"x": [min(max(x, 0.0), 1.0)], TARGET: [float(y)]})
    moved = pl.concat([frame[:row], point, frame[row + 1 :]], how="vertical_relaxed", rechunk=True)
    return replace(document, table=replace(document.table, frame=moved))


def without_point(document: Document, row: int) -> Document:
    frame, spec = document.table.frame, document.spec
    if frame.height <= MIN_ROWS:
        return document
    excluded = tuple(other - (other > row) for other in spec.data.excluded if other != row)
    table = replace(document.table, frame=pl.concat([frame[:row], frame[row + 1 :]], rechunk=True))
    return replace(document, table=table, spec=spec.changed(excluded=excluded))


def is_textbook(spec: Spec) -> bool:
    return not spec.terms.standardize and spec.terms.intercept == "penalized"


def as_textbook(spec: Spec, on: bool) -> Spec:
    """Raw columns and a penalised intercept, for which w = (ΦᵀΦ + nλI)⁻¹Φᵀy as it stands."""
    return spec.changed(standardize=not on, intercept="penalized" if on else "free")
