"""Chooses the target and the features where the user has not, and says why a column is left."""

import re

import numpy as np
import polars as pl

from lsq_gui.analysis.pipeline.columns import Columns
from lsq_gui.analysis.pipeline.computed import rests_on
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.messages import InputError, Message, listed

_MAX_LOST_SHARE = 0.05
_FEW_ROWS = 2  # in a small table, losing this many rows is better than losing a column
_MAX_LEVELS = 100
_IDENTIFIER = re.compile(r"(^|[\W_])(id|no|nr|index|idx|row|rowid|obs)\W*$|^#$|^unnamed", re.I)
_VARIABLE = re.compile(r"^(x\d*|t|time|day|week|month|year|age|dose|step|period|trial)$", re.I)
_DIGIT, _MIN_LABELS = re.compile(r"\d"), 4
_RUNNING, _LEAKING = "is a running number", "is computed from the target"


def with_defaults(columns: Columns, spec: Spec) -> tuple[Spec, dict[str, str]]:
    """The spec with its target and features filled in, and the reason for each column left out."""
    if not columns.count:
        raise InputError(f"{columns.table.name} has no rows of data.")
    roles = {spec.data.weights, spec.data.test_column, spec.uncertainty.cluster_column}
    roles.add(spec.validation.fold_column if spec.validation.method == "column" else None)
    if spec.data.target is None:
        taken = {*roles, *(spec.data.features or ()), *spec.data.categorical}
        taken.update(dict(spec.data.computed), [columns.table.row_names])
        spec = spec.changed(target=_last_numeric(columns, taken))
    columns.require([spec.data.target, *roles, spec.validation.column])
    if spec.data.features is not None:
        return spec, {}
    asked_for = {*dict(spec.terms.bases), *spec.data.categorical, *spec.model.keep}
    asked_for.update(spec.terms.joint_features, *spec.terms.interactions)
    candidates = [name for name in columns.kinds if name != spec.data.target and name not in roles]
    reasons = reasons_against(columns, spec, [n for n in candidates if n not in asked_for])
    if len(reasons) == len(candidates):  # better a doubtful feature than none
        usable = [
            name
            for name in candidates
            if reasons[name] != _LEAKING and _is_last_resort(columns, name)
        ]
        measured = [n for n in usable if columns.kinds[n] != "text" and "% empty" in reasons[n]]
        usable = measured or usable
        reasons = {name: reason for name, reason in reasons.items() if name not in usable}
    return spec.changed(features=tuple(n for n in candidates if n not in reasons)), reasons


def _last_numeric(columns: Columns, taken: set[str | None]) -> str:
    for name, kind in reversed(columns.kinds.items()):
        if kind == "number" and name not in taken and columns.series(name).count():
            return name
    raise InputError(f"{columns.table.name} has no column of numbers to use as the target.")


def _is_last_resort(columns: Columns, name: str) -> bool:
    series = columns.series(name)
    if columns.kinds[name] == "text":
        return 1 < series.n_unique() <= _MAX_LEVELS
    return series.count() > 1


def reasons_against(columns: Columns, spec: Spec, names: list[str]) -> dict[str, str]:
    """Why each of these columns, if any, is a doubtful feature."""
    assert spec.data.target is not None
    numeric = [name for name in names if columns.kinds[name] != "text"]
    numbers, gaps = columns.numbers(numeric), columns.gaps(numeric)
    has_target = np.ones(columns.count, bool)
    if columns.kinds[spec.data.target] != "text":
        has_target &= ~columns.gaps([spec.data.target]).get(spec.data.target, np.False_)
    rows = int(has_target.sum())
    reasons, leaking = {}, rests_on(spec, spec.data.target)
    for name in names:
        lost = int((gaps[name] & has_target).sum()) if name in gaps else 0
        if name == columns.table.row_names:
            reasons[name] = "holds the row names"
        elif name in leaking:
            reasons[name] = _LEAKING
        elif name not in numbers:
            if reason := _against_text(columns, name):
                reasons[name] = reason
        elif lost == rows:
            reasons[name] = "is empty"
        elif not spec.data.fill_missing and lost > max(_MAX_LOST_SHARE * rows, _FEW_ROWS):
            reasons[name] = f"is {lost / rows:.0%} empty"
        elif numbers[name][0].is_integer() and _is_running(columns, name):
            reasons[name] = _RUNNING
    measures = [spec.data.target, *numeric, *(n for n, _ in spec.terms.bases if n in columns.kinds)]
    for name in names:
        is_category = name not in numbers and name not in reasons
        if is_category and (labelled := _labelled_by(columns, name, measures)):
            reasons[name] = f"only labels {labelled}"
            if "% empty" in reasons.get(labelled, ""):  # the gaps are the unknown samples
                del reasons[labelled]
    return reasons


def _labelled_by(columns: Columns, name: str, candidates: list[str]) -> str | None:
    """The numeric column that labels such as "Std 1" and "Std 2" stand for.

    A few values may have two labels, since one may be mistyped.
    """
    if not columns.series(name).head(1000).cast(pl.String).str.contains(r"\d").any():
        return None
    levels, codes = columns.levels(name)
    alike = np.flatnonzero(codes == np.bincount(codes).argmax())[:20]
    for other in candidates:
        if columns.kinds[other] != "number":
            continue
        values = columns.number(other)
        if np.fmin.reduce(values[alike]) < np.fmax.reduce(values[alike]):  # most columns end here
            continue
        present = ~np.isnan(values)
        standing_for = np.full(len(levels), np.nan)
        standing_for[codes[present]] = values[present]
        used = np.flatnonzero(~np.isnan(standing_for))
        if (
            len(np.unique(standing_for[used])) >= max(_MIN_LABELS, 0.75 * len(used))
            and 2 * sum(bool(_DIGIT.search(levels[code])) for code in used) > len(used)
            and (standing_for[codes[present]] == values[present]).all()
        ):
            return other
    return None


def _against_text(columns: Columns, name: str) -> str | None:
    distinct = columns.series(name).n_unique()
    if distinct == 1:
        return "is the same in every row"
    if distinct == columns.count or distinct > max(10, columns.count / 2):
        return "is free text or an identifier"
    return f"has {distinct:,} levels" if distinct > _MAX_LEVELS else None


def _is_running(columns: Columns, name: str) -> bool:
    values = columns.number(name)
    if len(values) < 5 or columns.kinds[name] != "number" or _VARIABLE.match(name):
        return False
    if _IDENTIFIER.search(name):
        return bool((np.diff(values) > 0).all() and (values == np.rint(values)).all())
    counts = values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
    return bool(counts and (np.diff(values) == 1).all())


def unticked_message(reasons: dict[str, str]) -> Message:
    parts = [f"{name} {reason}" for name, reason in reasons.items()]
    return Message("unticked", f"Not used as features: {listed(parts, 4)}.")
