"""Gives columns the roles that the user has not, and says why a column is no feature."""

import re
from itertools import islice

import numpy as np
import polars as pl

from lsq_gui.analysis.pipeline import guessing
from lsq_gui.analysis.pipeline.columns import Columns
from lsq_gui.analysis.pipeline.computed import rests_on
from lsq_gui.analysis.pipeline.curves.defaults import with_curve_defaults
from lsq_gui.analysis.pipeline.target import is_yes_or_no, may_be_target, outcomes, usual_family
from lsq_gui.analysis.spec.curves import is_built_in, names_in
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.data.replicates import REPLICATE, summaries_of
from lsq_gui.messages import InputError, Message, listed

GUESSED = ("target", "family", "features", "sd", "counts", "weights", "labels")
_MAX_LOST_SHARE = 0.05
_FEW_ROWS = 2  # in a small table, losing this many rows is better than losing a column
_MAX_LEVELS = 100
_DIGIT, _MIN_LABELS = re.compile(r"\d"), 4
_CALIBRATED = 0.9  # the least correlation of a reading with its standards
_MAX_RIVALS = 10  # among more columns, one with few values reaches that by chance
_ROW_NAMES, _IDENTIFIER, _RUNNING = "holds the row names", "is an identifier", "is a running number"
_FREE_TEXT, _CONSTANT = "is free text or an identifier", "is the same in every row"
_LEAKING, _SOURCE = "is computed from the target", "goes into the target"
_REPLICATE, _SUMMARY = "is a replicate", "sums up the replicates"


def _roles(spec: Spec) -> set[str | None]:
    data, is_dealt = spec.data, spec.validation.method == "column"
    roles = {data.weights, data.sd, data.counts, data.test_column, spec.uncertainty.cluster_column}
    return {
        *roles,
        data.groups,
        data.trials,
        data.exposure,
        spec.bench.dilution,
        spec.bench.sample,
        *data.labels,
        spec.validation.fold_column if is_dealt else None,
    }


def likely_targets(columns: Columns, spec: Spec, most: int = 1) -> list[str]:
    """The default target, and then the runners-up."""
    taken = {*_roles(spec), *(spec.data.features or ()), *spec.data.categorical}
    taken.update(dict(spec.data.computed), [columns.table.row_names, spec.curve.by])
    if spec.applies("curve") and spec.curve.curve and not is_built_in(spec.curve.curve):
        taken.update(names_in(spec.curve.curve, columns.kinds)[0])
    found, last = list(islice(guessing.likely_targets(columns, taken), most)), [*columns.kinds][-1]
    is_open = last not in taken and spec.data.family in (None, "binomial") and not spec.sizes
    if (
        is_open
        and not any(map(guessing.is_named_as_a_target, found[:1]))
        and _is_an_answer(columns, spec, last)
    ):
        found.insert(0, last)
    return found[:most]


def _is_an_answer(columns: Columns, spec: Spec, name: str) -> bool:
    """Text with two levels that are yes and no, or that is named for an outcome."""
    needs_an_amount = spec.estimator.has_formula or spec.data.transform != "none" or spec.data.sd
    if needs_an_amount or columns.kinds[name] != "text" or not may_be_target(columns.series(name)):
        return False
    is_named = guessing.is_named_as_an_answer(name) and len(outcomes(columns, name)) == 2
    return is_named or (is_yes_or_no(columns, name) and not guessing.is_named_as_a_split(name))


def with_defaults(columns: Columns, spec: Spec) -> tuple[Spec, dict[str, str]]:
    """The spec with all that it leaves open filled in, and the reason for each column left out."""
    filled, reasons = _with_columns(columns, spec)
    if not spec.estimator.has_formula:
        return filled, reasons
    ticked = filled.data.features or ()
    if all(columns.kinds.get(name) == "text" or name == spec.curve.by for name in ticked):
        gappy = [name for name, why in reasons.items() if "% empty" in why]  # in the unknowns
        filled = filled.changed(features=(*ticked, *gappy))
    filled, idle = with_curve_defaults(columns, filled, spec.data.features is not None)
    return filled, {
        n: why for n, why in (reasons | idle).items() if n not in (filled.data.features or ())
    }


def _with_columns(columns: Columns, spec: Spec) -> tuple[Spec, dict[str, str]]:
    """Other roles are guessed only with the features, so that a full spec means what it says."""
    if not columns.count:
        raise InputError(f"{columns.table.name} has no rows yet. Type or paste some.")
    if spec.data.target is None:
        if not (targets := likely_targets(columns, spec)):
            raise InputError(
                f"{columns.table.name} has no column of numbers to use as the target, other than "
                "identifiers, constants and errors."
            )
        spec = spec.changed(target=targets[0])
    columns.require([spec.data.target, *_roles(spec), spec.validation.column])
    if spec.data.family is None:
        spec = spec.changed(family=usual_family(columns, spec))
        spec.check()
    if spec.data.features is not None:
        return spec, {}
    asked_for = {*dict(spec.terms.bases), *spec.data.categorical, *spec.data.logged}
    asked_for.update(spec.model.keep, spec.terms.joint_features, *spec.terms.interactions)
    taken = {spec.data.target, *_roles(spec)}
    spec = _with_row_roles(
        columns, spec, [n for n in columns.kinds if n not in taken and n not in asked_for]
    )
    taken |= _roles(spec)
    candidates = [name for name in columns.kinds if name not in taken]
    reasons = reasons_against(columns, spec, [n for n in candidates if n not in asked_for])
    if len(reasons) == len(candidates):  # better a doubtful feature than none
        usable = _least_doubtful(columns, reasons)
        reasons = {name: reason for name, reason in reasons.items() if name not in usable}
    naming = (_ROW_NAMES, _IDENTIFIER, _FREE_TEXT, _RUNNING, "only labels")
    labels = [name for why in naming for name in reasons if reasons[name].startswith(why)]
    features = tuple(name for name in candidates if name not in reasons)
    return spec.changed(features=features, labels=(*spec.data.labels, *labels)), reasons


def _least_doubtful(columns: Columns, reasons: dict[str, str]) -> list[str]:
    barred = (_LEAKING, _SOURCE, _SUMMARY)
    usable = [n for n, reason in reasons.items() if reason not in barred and _is_usable(columns, n)]
    measured = [n for n in usable if columns.kinds[n] != "text" and "% empty" in reasons[n]]
    running = [name for name in usable if reasons[name] == _RUNNING]
    others = [name for name in usable if reasons[name] not in (_IDENTIFIER, _REPLICATE)]
    return measured or running or others or usable


def _with_row_roles(columns: Columns, spec: Spec, free: list[str]) -> Spec:
    """With any column that plainly holds the target's deviation, the rows' counts or weights."""
    target = str(spec.data.target)
    for name in free[-200:] if columns.kinds[target] == "number" else ():
        if spec.data.counts is None and guessing.is_count(columns, name):
            spec = spec.changed(counts=name)
        elif spec.weighted_by is None and columns.kinds[name] == "number":
            is_sd = guessing.error_of(columns, name) == (target, True) and not spec.family.link
            role = "sd" if is_sd else None
            role = "weights" if guessing.is_weight(name) else role
            if role and ((columns.number(name) > 0) | np.isnan(columns.number(target))).all():
                spec = spec.changed(**{role: name})
    return spec


def _is_usable(columns: Columns, name: str) -> bool:
    series = columns.series(name)
    if columns.kinds[name] == "text":
        return 1 < series.n_unique() <= _MAX_LEVELS
    return series.count() > 1


def side_by_side(columns: Columns, target: str | None) -> tuple[str, ...]:
    """The replicates that the target is one of, or is the mean of."""
    names = columns.replicates
    is_target = target in names or (names and target in summaries_of(columns.table.frame, names))
    return names if is_target else ()


def reasons_against(columns: Columns, spec: Spec, names: list[str]) -> dict[str, str]:
    """Why each of these columns, if any, is a doubtful feature."""
    target = str(spec.data.target)
    numeric = [name for name in names if columns.kinds[name] != "text"]
    gaps, fitted = columns.gaps(numeric), np.ones(columns.count, bool)
    if columns.kinds[target] != "text":
        fitted &= ~columns.gaps([target]).get(target, np.False_)
    reasons, rows = _giving_the_target_away(columns, spec), int(fitted.sum())
    standards = None if spec.data.fill_missing else _standards(columns, target, numeric)
    fitted &= ~gaps[standards] if standards else True
    plain = set() if standards else guessing.plain_numbers(columns, numeric) - gaps.keys()
    plain.discard(columns.table.row_names or "")
    for name in (n for n in names if n not in plain and n not in reasons and n != standards):
        lost = int((gaps[name] & fitted).sum()) if name in gaps else 0
        if name == columns.table.row_names:
            reasons[name] = _ROW_NAMES
        elif guessing.is_identifier(columns, name):
            reasons[name] = _IDENTIFIER
        elif standards and columns.series(name).filter(fitted).n_unique() == 1:
            reasons[name] = f"is the same wherever {standards} is given"
        elif columns.kinds[name] == "text":
            reasons |= {name: reason} if (reason := _against_text(columns, name)) else {}
        elif lost == rows:
            reasons[name] = "is empty"
        elif not spec.fills_gaps and lost > max(_MAX_LOST_SHARE * rows, _FEW_ROWS):
            reasons[name] = f"is {lost / rows:.0%} empty"
        elif guessing.is_constant(columns, name):
            reasons[name] = _CONSTANT
        elif columns.kinds[name] == "number" and guessing.is_running(columns, name):
            reasons[name] = _RUNNING
        elif (error := guessing.error_of(columns, name)) and _is_no_measure(error[0], target):
            reasons[name] = f"is the error of {error[0]}"
        elif standards and re.fullmatch(r"(?i)rep(licate)?|dilution.*|df|well|row|col(umn)?", name):
            reasons[name] = "only labels the samples"
    measures = [target, *numeric, *(n for n, _ in spec.terms.bases if n in columns.kinds)]
    for name in names:
        is_category = columns.kinds[name] == "text" and name not in reasons
        if is_category and (labelled := _labelled_by(columns, name, measures)):
            reasons[name] = f"only labels {labelled}"
            if "% empty" in reasons.get(labelled, ""):  # the gaps are the unknown samples
                del reasons[labelled]
    return {name: reasons[name] for name in names if name in reasons}


def _is_no_measure(owner: str, target: str) -> bool:
    """Beside "radius mean", "radius error" is a second measure of the thing itself."""
    return owner == target or "mean" not in guessing.words(owner)


def _giving_the_target_away(columns: Columns, spec: Spec) -> dict[str, str]:
    target = str(spec.data.target)
    reasons = dict.fromkeys(rests_on(spec, target), _LEAKING)
    for source in columns.sources([target]) if target in columns.expressions else ():
        reasons |= dict.fromkeys({source, *rests_on(spec, source)} - {target}, _SOURCE)
    if replicates := side_by_side(columns, target):
        reasons |= dict.fromkeys(summaries_of(columns.table.frame, replicates), _SUMMARY)
        reasons |= dict.fromkeys(replicates, _REPLICATE)
    if any(message.code == "stacked" for message in columns.table.messages):
        reasons[REPLICATE] = "only labels the replicates"
    return reasons


def _standards(columns: Columns, target: str, numeric: list[str]) -> str | None:
    """Of a calibration: the column that the target follows closely, which the unknowns lack."""
    gaps = columns.gaps(numeric)
    if not gaps or len(numeric) > _MAX_RIVALS or columns.kinds[target] != "number":
        return None
    best = max(numeric, key=lambda name: (guessing.closeness(columns, name, target), name in gaps))
    has_unknowns = best in gaps and (gaps[best] & ~np.isnan(columns.number(target))).any()
    return (
        best if has_unknowns and guessing.closeness(columns, best, target) >= _CALIBRATED else None
    )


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
        return _CONSTANT
    if distinct == columns.count or distinct > max(10, columns.count / 2):
        return _FREE_TEXT
    return f"has {distinct:,} levels" if distinct > _MAX_LEVELS else None


def unticked_message(reasons: dict[str, str]) -> Message:
    parts = [f"{name} {reason}" for name, reason in reasons.items()]
    return Message("unticked", f"Not used as features: {listed(parts, 4)}.")
