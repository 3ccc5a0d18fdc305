"""Deals the training rows into the folds that a spec asks for."""

from dataclasses import dataclass, replace

import numpy as np

from lsq_gui.analysis.pipeline.copies import originals
from lsq_gui.analysis.pipeline.dataset import Dataset
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.validation import folds
from lsq_gui.core.validation.folds import Folds
from lsq_gui.messages import InputError, Message

MAX_FOLDS = 20_000
_MAX_SEARCHED_FOR_COPIES = 20_000  # rows; among more, a fit seldom has the terms to learn one


@dataclass(frozen=True)
class Splitting:
    method: str  # "folds", "loo", "holdout", "forward", or "none" for a single row
    folds: Folds | None
    label: str
    messages: tuple[Message, ...] = ()
    is_even: bool = True  # whether chance dealt the rows, and not a column

    @property
    def is_one_way(self) -> bool:
        """Whether each fold is predicted from earlier folds only, and not from all the others."""
        return self.method in ("holdout", "forward")


def split(dataset: Dataset, spec: Spec) -> Splitting:
    found = _split(dataset, spec)
    if spec.validation.method not in ("column", "forward") or found.folds is None:
        return found
    notes, labels = found.messages, found.folds.labels
    if spec.family.sizes == "trials":
        shares = np.bincount(labels, dataset.training.target) / np.bincount(labels)
        if pure := int(np.isin(shares, (0, 1)).sum()):
            text = f"{pure:,} of {len(shares):,} folds hold one outcome only, and have no AUC."
            notes += (Message("one_outcome", text, "warning"),)
    return replace(found, messages=notes, is_even=False)


def _split(dataset: Dataset, spec: Spec) -> Splitting:
    count, asked = len(dataset.training), spec.validation
    is_yes_or_no = spec.family.sizes == "trials"
    if count < 2:
        note = Message("no_validation", "One row cannot be validated.")
        return Splitting("none", None, "", (note,))
    if spec.data.groups and asked.method in ("kfold", "loo", "holdout"):
        codes = dataset.columns.levels(spec.data.groups)[1][dataset.training.positions]
        return _by_groups(codes, spec, spec.data.groups)
    is_shuffled = asked.method in ("kfold", "loo", "holdout") and count <= _MAX_SEARCHED_FOR_COPIES
    if (
        is_shuffled
        and dataset.encoding.features
        and (firsts := originals(dataset, spec)) is not None
    ):
        note = Message("copies", "Rows that are copies of each other share a fold.")
        return replace(_by_groups(firsts, spec, "distinct row"), messages=(note,))
    if asked.method == "holdout":
        held = min(max(round(count * asked.holdout), 1), count - 1)
        labels = folds.permutation(count, asked.seed) < held
        if is_yes_or_no:  # every so-manieth row of each class
            places = folds.stratified(dataset.training.target, count, asked.seed).labels.astype(
                np.int64
            )
            labels = (places + 1) * held // count > places * held // count
        return Splitting("holdout", Folds(labels.astype(np.uint8), 2), f"{held:,} held-out rows")
    if asked.method == "column":
        dealt = _checked(folds.by_value(_split_values(dataset, spec)), spec)
        return Splitting("folds", dealt, f"{dealt.count:,} folds by {asked.fold_column}")
    if asked.method == "forward":
        dealt = folds.in_order(_split_values(dataset, spec), min(asked.folds + 1, count))
        label = f"{dealt.count - 1:,} steps forward in {asked.time_column or 'row order'}"
        return Splitting("forward", _checked(dealt, spec), label)
    if asked.method == "kfold" and asked.folds <= count:
        dealt = folds.shuffled(count, asked.folds, asked.seed)
        if is_yes_or_no:
            dealt = folds.stratified(dataset.training.target, asked.folds, asked.seed)
        return Splitting("folds", _checked(dealt, spec), f"{asked.folds:,}-fold CV")
    text = f"{count} rows are fewer than {asked.folds:,} folds, so each row is its own fold."
    notes = (Message("few_rows", text),) if asked.method == "kfold" else ()
    return Splitting("loo", Folds(np.arange(count), count), "leave-one-out", notes)


def _by_groups(codes: Ints, spec: Spec, name: str) -> Splitting:
    """Whole groups are dealt, so that the error is that for a new group."""
    asked = spec.validation
    _, first, groups = np.unique(codes, return_index=True, return_inverse=True)
    groups, count = np.argsort(np.argsort(first))[groups], len(first)  # whatever their names
    if count < 2:
        raise InputError(f"{name} has one level only, so no group can be held out.")
    if asked.method == "holdout":
        held = min(max(round(count * asked.holdout), 1), count - 1)
        labels = (folds.permutation(count, asked.seed) < held).astype(np.uint8)
        return Splitting("holdout", Folds(labels[groups], 2), f"{held:,} held-out levels of {name}")
    dealt = folds.shuffled(
        count, min(asked.folds, count) if asked.method == "kfold" else count, asked.seed
    )
    return Splitting(
        "folds", Folds(dealt.labels[groups], dealt.count), f"{dealt.count:,} folds by {name}"
    )


def _split_values(dataset: Dataset, spec: Spec) -> Floats:
    columns, name, positions = dataset.columns, spec.validation.column, dataset.training.positions
    if name is None:
        return positions.astype(np.float64)
    if columns.kinds[name] != "text":
        return columns.number(name)[positions]
    if spec.validation.method == "forward":
        raise InputError(f"{name} holds text, which has no order in time. Choose dates or numbers.")
    return columns.levels(name)[1][positions].astype(np.float64)


def _checked(dealt: Folds, spec: Spec) -> Folds:
    if dealt.count < 2:
        raise InputError(
            f"{spec.validation.column} has too few different values to make two folds."
        )
    check_fold_count(dealt.count)
    return dealt


def check_fold_count(count: int) -> None:
    if count > MAX_FOLDS:
        raise InputError(
            f"That would refit the model {count:,} times, and the limit is {MAX_FOLDS:,}. "
            "With this many rows, 10 folds give the same answer."
        )
