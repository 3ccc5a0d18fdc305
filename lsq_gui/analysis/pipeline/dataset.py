"""Which rows are fitted, tested and left out, and why."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from lsq_gui.analysis.pipeline.columns import Columns
from lsq_gui.analysis.pipeline.computed import filtered_in, rests_on, test_rows
from lsq_gui.analysis.pipeline.encoding import Encoding, categories_among, inputs_at, logged_among
from lsq_gui.analysis.pipeline.target import event_of, observed, outcomes, sizes_of
from lsq_gui.analysis.pipeline.weighting import PowerLaw, covering_weight, given_weights, power_law
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Bools, Floats, Ints
from lsq_gui.core.bases.block import Inputs
from lsq_gui.core.design import TrainingRows
from lsq_gui.messages import InputError, Message, counted, listed


@dataclass(frozen=True)
class Rows(TrainingRows):
    positions: Ints  # in the table

    def at(self, rows: Ints) -> Rows:
        return replace(super().at(rows), positions=self.positions[rows])


@dataclass(frozen=True)
class RowsApart:
    """Rows that are not fitted, all for one reason."""

    use: str  # in a word or a few
    reason: str  # continues "3 rows …"
    positions: Ints


_FEW_EVENTS = 10
MAX_COUNTED = 50_000_000
_USES = {
    "filtered": "left out by the filter",
    "missing": "left out: a value is missing",
    "zero_weight": "left out: the weight is 0",
    "zero_count": "left out: the count is 0",
    "zero_size": "left out: it had no trials or exposure",
    "no_log": "left out: a feature has no log",
    "excluded": "excluded by hand",
    "test_rows": "test",
    "unseen_test_level": "not tested: a level is new",
}


class Dataset:
    def __init__(self, columns: Columns, spec: Spec) -> None:
        assert spec.data.target is not None
        assert spec.data.features is not None
        self.columns, self.messages = columns, list[Message]()
        self.apart: dict[str, RowsApart] = {}  # by the code of the message about them
        self._has_link = spec.family.link is not None
        self._ranges: dict[str, tuple[float, float]] = {}
        _check_roles(columns, spec, spec.data.target, spec.data.features)
        self.event, self.observed = event_of(columns, spec), observed(columns, spec)
        # What the predictions are of, and what the terms add up to.
        self.outcome = f"{spec.data.target} = {self.event}" if self.event else spec.data.target
        self.outcome += f" per {spec.sizes}" if spec.sizes else ""
        self.target_name = spec.transform.label(self.outcome)

        marked, self.test_value = test_rows(columns, spec)
        wanted = self._filter(spec, ~marked)
        usable = self._complete(spec, spec.data.target, wanted)
        if spec.data.logged:
            usable &= self._loggable(spec, usable)
        raw_weights, counts = self._weights(spec, usable), self._counts(spec, usable)
        excluded = np.zeros(columns.count, bool)
        excluded[[p for p in spec.data.excluded if p < columns.count]] = True
        excluded &= usable
        self._note("excluded", excluded)
        usable &= ~excluded
        sizes = self._sizes(spec, usable)
        target = _transformed(columns, spec, self.observed, usable)
        if sizes is not None:
            target = target / np.where(sizes > 0, sizes, np.nan)
            if spec.family.sizes == "trials":  # as so many rows of one try each would weigh
                raw_weights, sizes = sizes if raw_weights is None else sizes * raw_weights, None
        why = f"set aside for testing, where {spec.data.test_column} is {self.test_value}"
        self._note("test_rows", marked, why)
        testing = usable & marked
        training = np.flatnonzero(usable & ~testing)
        if not len(training):
            raise InputError(
                " ".join(["No rows are left to fit.", *(m.text for m in self.messages)])
            )

        self.encoding = Encoding.learn(columns, spec, training)
        self.values = self.encoding.values(columns)
        self.weight_unit, self.distinct_rows = 1.0, len(training)
        if raw_weights is not None:
            copies = None if counts is None else counts[training]
            self.weight_unit = float(np.average(raw_weights[training], weights=copies))
        predictable = ~np.isnan(target)
        if len(training) < columns.count:
            for name, unseen in self.encoding.unseen(self.values).items():
                reason = f"not tested: no training row has their level of {name}"
                self._note("unseen_test_level", testing & unseen, reason)
                predictable &= ~unseen

        def rows(positions: Ints) -> Rows:
            inputs = inputs_at(self.values, positions, columns.count)
            if counts is not None:
                positions = positions.repeat(counts[positions].astype(np.intp))
                inputs = Inputs(self.values, len(positions), positions)
            weights = None if raw_weights is None else raw_weights[positions] / self.weight_unit
            own = target[inputs.rows]
            return Rows(
                inputs, own, weights, positions, sizes=None if sizes is None else sizes[positions]
            )

        self.training = rows(training)
        if spec.family.link:
            self._check_events(spec)
        self.test = rows(np.flatnonzero(testing & predictable))
        if tested := self.apart.get("test_rows"):
            self.apart["test_rows"] = replace(
                tested, positions=np.flatnonzero(testing & predictable)
            )
        self.excluded = rows(np.flatnonzero(excluded & predictable))
        self.gappy = list(columns.gaps(self.encoding.numeric)) if spec.fills_gaps else []
        # Only these teach a model anything about what a gap means.
        self.fitted_gaps = [n for n in self.gappy if np.isnan(self.training.inputs[n]).any()]
        if self.fitted_gaps and spec.estimator.search:
            lacking = listed(self.fitted_gaps)
            text = f"Rows that lack {lacking} are fitted too, with a level for the gap."
            self.messages.append(Message("filled", text))
        elif self.gappy and not spec.estimator.search:
            text = f"Missing numbers in {listed(self.gappy)} are filled with the training median."
            self.messages.append(Message("filled", text))
        if groups := self.encoding.groups:
            if not 1 < len(self.encoding.levels[groups]) < len(training):
                raise InputError(
                    f"As groups, {groups} needs two levels or more, and a level with several rows."
                )
        elif spec.data.groups:
            text = f"Each {spec.data.groups} stays in one fold. "
            text += "Only least squares and Auto give it an intercept."
            self.messages.append(Message("groups", text))
        if spec.data.sd:
            self.messages.append(Message("sd", f"Each row weighs 1/{spec.data.sd}²."))
        if spec.data.counts:
            text = f"Each row counts as often as {spec.data.counts} says."
            self.messages.append(Message("counts", text))
        if dates := sorted(self.encoding.dates):
            text = f"Measured in {spec.data.date_unit}s since 1 January 1970: {listed(dates)}."
            self.messages.append(Message("dates", text))

    @cached_property
    def log_weights(self) -> float:
        """Σ ln vᵢ, which likelihoods gain half of."""
        weights = self.training.weights
        return 0.0 if weights is None else float(np.log(weights).sum())

    @cached_property
    def weight_law(self) -> PowerLaw | None:
        rows = self.training
        if rows.weights is None or self._has_link:
            return None
        return power_law(rows.inputs, rows.weights, self.encoding)

    def new_weights(self, values: Inputs | Mapping[str, Floats], level: float) -> Floats | float:
        """For rows that bring none: by the training weights' law, or else like a training row."""
        return self.weight_law.at(values) if self.weight_law else self.typical_weight(level)

    @cached_property
    def typical_weight(self) -> Callable[[float], float]:
        """For an interval of some level."""
        weights = None if self._has_link else self.training.weights
        return cache(lambda level: 1.0 if weights is None else covering_weight(weights, level))

    def range_of(self, feature: str) -> tuple[float, float]:
        """Of a numeric feature, over the training rows. If they all lack it, it is 0."""
        if feature not in self._ranges:
            x = self.training.inputs[feature]
            low, high = np.nan_to_num([np.fmin.reduce(x), np.fmax.reduce(x)]).tolist()
            self._ranges[feature] = low, high
        return self._ranges[feature]

    def extent(self, feature: str, origin: float = 0.0) -> float:
        """How far a numeric feature's training values lie from `origin` at most."""
        return float(np.abs(np.subtract(self.range_of(feature), origin)).max())

    def _note(self, code: str, rows: Bools, what: str = "") -> None:
        if rows.any():
            positions, what = np.flatnonzero(rows), what or _USES[code]
            self.apart[code] = RowsApart(_USES[code], what, positions)
            text = f"{counted(len(positions), 'row')} {what}."
            self.messages.append(Message(code, text, rows=positions))

    def _filter(self, spec: Spec, known: Bools) -> Bools:
        if not spec.data.row_filter.strip():
            return np.ones(self.columns.count, bool)
        wanted = filtered_in(self.columns, spec, known)
        self._note("filtered", ~wanted)
        return wanted

    def _complete(self, spec: Spec, target: str, wanted: Bools) -> Bools:
        columns, categories = self.columns, set(categories_among(self.columns, spec))
        needed = () if spec.fills_gaps else spec.data.features or ()
        numeric = [name for name in needed if name not in categories]
        gaps = {target: np.isnan(self.observed)} if spec.family.link else columns.gaps([target])
        gaps |= columns.gaps(
            [*numeric, *filter(None, [spec.weighted_by, spec.data.counts, spec.sizes])]
        )
        for name in filter(None, [spec.validation.column, spec.clusters, spec.data.groups]):
            if columns.kinds[name] == "text":
                gaps[name] = columns.series(name).is_null().to_numpy()
            else:
                gaps |= columns.gaps([name])
        complete, causes = wanted.copy(), dict[str, int]()
        for name, rows in gaps.items():
            if lost := int((rows & wanted).sum()):
                series = columns.series(name)
                infinite = series.dtype.is_float() and series.is_infinite().any()
                what = "empty or infinite" if infinite else "empty"
                causes[f"{name} is {what}"] = lost
                complete &= ~rows
        ranked = sorted(causes, key=lambda cause: -causes[cause])
        told = [f"{cause} in {counted(causes[cause], 'row')}" for cause in ranked]
        why = listed(told if len(told) > 1 else ranked, 3)
        self._note("missing", wanted & ~complete, f"left out: {why}")
        return complete

    def _loggable(self, spec: Spec, usable: Bools) -> Bools:
        lacking = {
            n: usable & (self.columns.number(n) <= 0) for n in logged_among(self.columns, spec)
        }
        rows = np.any([np.zeros(len(usable), bool), *lacking.values()], axis=0)
        names = listed([name for name, own in lacking.items() if own.any()])
        self._note("no_log", rows, f"left out: {names} is 0 or less, which has no log")
        return np.asarray(~rows)

    def _refuse(self, name: str, rows: Bools, fault: str, rule: str) -> None:
        if rows.any():
            raise InputError(
                f"{name} is {fault} in {self.columns.row_list(np.flatnonzero(rows))}. {rule}"
            )

    def _weights(self, spec: Spec, usable: Bools) -> Floats | None:
        """Also takes the rows of weight 0 out of `usable`."""
        if (name := spec.weighted_by) is None:
            return None
        given, is_in = self.columns.number(name), usable.copy()
        is_in[[row for row in spec.data.excluded if row < len(usable)]] = False
        if spec.data.sd:
            self._refuse(
                name, is_in & (given <= 0), "0 or less", "A standard deviation must be above 0."
            )
        self._refuse(name, is_in & (given < 0), "negative", "Row weights must be 0 or more.")
        weights = given_weights(self.columns, spec)
        self._note("zero_weight", usable & (weights == 0))
        usable &= weights != 0
        return weights

    def _sizes(self, spec: Spec, usable: Bools) -> Floats | None:
        """Also checks the target, and takes the rows that had no chance out of `usable`."""
        sizes, target = sizes_of(self.columns, spec), str(spec.data.target)
        if sizes is not None:
            is_wrong = (sizes < 0) | ((sizes == 0) & (self.observed != 0))
            self._refuse(
                str(spec.sizes),
                usable & is_wrong,
                "0 or less",
                f"There {target} cannot have happened.",
            )
            self._note("zero_size", usable & (sizes == 0), f"left out: {spec.sizes} is 0")
            usable &= sizes != 0
        for rows, fault, rule in spec.family.faults(self.observed, sizes):
            self._refuse(target, usable & rows, fault, rule)
        return sizes

    def _check_events(self, spec: Spec) -> None:
        rows, is_share = self.training, spec.family.sizes == "trials"
        events = rows.target * rows.full_weights * self.weight_unit
        rarer = min(
            events.sum(),
            rows.full_weights.sum() * self.weight_unit - events.sum() if is_share else np.inf,
        )
        if not rows.target.any() or (is_share and (rows.target == 1).all()):
            raise InputError(
                f"{spec.data.target} is the same in every row, so there is nothing to explain."
            )
        if (
            self.event
            and len(
                others := [
                    own
                    for own in outcomes(self.columns, str(spec.data.target))
                    if own != self.event
                ]
            )
            > 1
        ):
            text = f"The model is of {self.outcome} against {listed(others)} together."
            self.messages.append(Message("event", text))
        if is_share and not spec.weighted_by and rarer < _FEW_EVENTS:
            text = (
                f"The rarer outcome occurs {counted(round(rarer), 'time')} only, "
                "so some folds lack it, and the fit and its validation are rough."
            )
            self.messages.append(Message("few_events", text, "warning"))

    def _counts(self, spec: Spec, usable: Bools) -> Floats | None:
        """Also takes the rows that never occurred out of `usable`."""
        if (name := spec.data.counts) is None:
            return None
        counts, rule = self.columns.number(name), "For amounts that are no counts, use weights."
        self._refuse(
            name, usable & ((counts < 0) | (counts % 1 != 0)), "no whole number from 0 up", rule
        )
        if (total := counts[usable].sum()) > MAX_COUNTED:
            raise InputError(
                f"{name} adds up to {total:,.0f} rows, and the limit is {MAX_COUNTED:,}. "
                "As weights, it gives the same coefficients."
            )
        self._note("zero_count", usable & (counts == 0))
        usable &= counts != 0
        return counts


def _check_roles(columns: Columns, spec: Spec, target: str, features: tuple[str, ...]) -> None:
    columns.require([*features, *spec.data.categorical, *spec.data.logged])
    weights, counts = ("column of weights", spec.weighted_by), ("counts", spec.data.counts)
    is_by_level = (
        spec.family.sizes == "trials" and not spec.sizes and columns.kinds[target] == "text"
    )
    sizes = spec.family.sizes, spec.sizes
    for role, name in (("target", None if is_by_level else target), weights, counts, sizes):
        if name is not None and columns.kinds[name] != "number":
            held = "dates" if columns.kinds[name] == "date" else "text"
            raise InputError(f"The {role} must hold numbers, but {name} holds {held}.")
    if spec.data.groups in (target, *features):
        raise InputError(f"{spec.data.groups} gives the groups, so it can have no other role.")
    if target in features:
        raise InputError(f"{target} is the target, so it cannot be a feature too.")
    for name in rests_on(spec, target, through_groups=True).intersection(features):
        raise InputError(
            f"{name} pools {target} over rows that validation holds out, which would flatter the "
            "model. Use the group itself as a feature, or LAG for earlier rows."
        )


def _transformed(columns: Columns, spec: Spec, given: Floats, usable: Bools) -> Floats:
    values, target = spec.transform.forward(given), spec.data.target
    if not spec.transform.is_identity and len(wrong := np.flatnonzero(usable & np.isnan(values))):
        refusal = spec.transform.refusal.format(columns.row_list(wrong))
        raise InputError(f"{target} {refusal}. Filter those rows out, or fit it as it is.")
    return values
