"""A spec's curve on a dataset's rows, as a problem for the search."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lsq_gui.analysis.pipeline.dataset import Dataset
from lsq_gui.analysis.spec.curves import CurveKind, X, form_of, is_built_in, kind_of, names_in
from lsq_gui.analysis.spec.parts import CurveSettings
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Floats
from lsq_gui.core.curves.problem import CurveProblem, Minima, places_for
from lsq_gui.core.curves.search import EXACT, best_fit
from lsq_gui.messages import InputError, counted, listed

MAX_VALUES = 400
_TYPED_EFFORT = 8  # a typed formula gives the search less to go by
_FAULTS = {
    "/": "divides by 0",
    "^": "takes a power of 0 or of a negative number",
    "exp": "grows too large to hold",
}


@dataclass(frozen=True, eq=False)
class CurveSetup:
    dataset: Dataset
    kind: CurveKind
    problem: CurveProblem
    labels: list[str]  # of the values, such as Km[treated]
    levels: tuple[str, ...]  # of the groups
    start: Floats
    untransformed: CurveProblem | None = None  # nearly the same, but with linear parameters

    def check_rows(self) -> None:
        if (needed := int(self.problem.free.sum())) > (rows := len(self.problem.target)):
            raise InputError(
                f"The curve has {counted(needed, 'parameter')} for only {counted(rows, 'row')}. "
                "Hold some, or choose a simpler curve."
            )

    def solve(self) -> Minima:
        self.check_rows()
        problem, effort = self.problem, 1 if is_built_in(self.kind.name) else _TYPED_EFFORT
        if self.untransformed:
            found = problem.descend(best_fit(self.untransformed, self.start).points, EXACT)
            if np.isfinite(found.losses[0]):
                return found
        if np.isinf((found := best_fit(problem, self.start, effort)).losses[0]):
            raise InputError(self._why_no_value(found.points))
        return found

    def _why_no_value(self, points: Floats) -> str:
        problem, form = self.problem, self.problem.form
        rows = np.flatnonzero(~np.isfinite(problem.heights(points)[0]))
        if not len(rows):
            return "The curve's values are too large to square. Give the data in a larger unit."
        values = {leaf: own.ravel()[0] for leaf, own in problem.at(rows[:1]).values(points).items()}
        function = form.calculation.failing_function(form.value_step, values)
        fault = _FAULTS.get(function, f"gives {function.upper()} a value outside its domain")
        where = self.dataset.columns.row_list(self.dataset.training.positions[rows])
        remedy = "Leave those rows out, or change the curve."
        if self.kind.is_dose and problem.features.min() < 0:
            remedy = "For the logs of doses choose Sigmoid, whose Middle is the log of EC50."
        cause = f"whatever its parameters: it {fault} there"
        if held := [self.labels[k] for k in np.flatnonzero(~problem.free)]:
            cause = f"with {listed(held)} held: it {fault} there"
            remedy = "Let go of what is held, or give another value."
        return f"The curve has no value in {where}, {cause}. {remedy}"


def columns_of_curve(curve: str, spec: Spec, kinds: Collection[str]) -> dict[str, str]:
    """For each name that the curve reads, its column. `X` is the feature that it does not name."""
    read = names_in(curve, kinds)[0]
    named = {} if is_built_in(curve) else {name: name for name in read if name in kinds}
    others = [n for n in spec.data.features or () if n not in named and n != spec.curve.by]
    return named | ({X: others[0]} if X in read and X not in named and others else {})


def set_up(dataset: Dataset, spec: Spec, settings: CurveSettings | None = None) -> CurveSetup:
    """With the spec's own curve, unless other `settings` are given."""
    asked, rows = settings or spec.curve, dataset.training
    features = columns_of_curve(asked.curve, spec, dataset.columns.kinds)
    form = form_of(asked.curve, tuple(features.items()), spec.transform.name)
    levels = dataset.encoding.levels[asked.by] if asked.by else ("",)
    is_shared = [name in asked.shared or len(levels) == 1 for name in form.names]
    places, labels = places_for(is_shared, len(levels)), list[str]()
    for name, is_one in zip(form.names, is_shared, strict=True):
        labels += [name] if is_one else [f"{name}[{level}]" for level in levels]
    if len(labels) > MAX_VALUES:
        raise InputError(
            f"A curve for each {asked.by} has {len(labels):,} parameters in all, and the limit is "
            f"{MAX_VALUES}. Share some, or filter the rows."
        )

    def by_value(given: Iterable[tuple[str, Any]], default: float) -> Floats:
        """A parameter's name holds for every group, unless one has its own entry."""
        own = {name: value for name, value in given if value is not None}
        found = np.empty(len(labels))
        for name, row in zip(form.names, places.tolist(), strict=True):
            found[row] = [own.get(labels[place], own.get(name, default)) for place in row]
        return found

    least = by_value(dict.fromkeys(form.positive, 0.0).items(), -np.inf)
    lows = by_value([(name, low) for name, low, _ in asked.bounds], -np.inf)
    highs = by_value([(name, high) for name, _, high in asked.bounds], np.inf)
    fixed = by_value(asked.fixed, np.nan)
    limits = np.where(np.isnan(fixed), [np.maximum(lows, least), highs], fixed)
    if len(wrong := np.flatnonzero(np.isnan(fixed) & (limits[0] > limits[1]))):
        raise InputError(f"No value of {labels[wrong[0]]} lies within its bounds.")
    inputs = replace(rows.inputs, fills=rows.medians(dataset.gappy))
    codes = inputs[asked.by].astype(np.intp) if asked.by else np.zeros(len(rows), np.intp)
    x = np.empty((len(form.features), len(rows)))
    for feature, row in zip(form.features, x, strict=True):
        inputs.write(feature.name, row)
    problem = CurveProblem(form, x, rows.target, rows.full_weights, codes, places, limits)
    start, plain = by_value(asked.start, np.nan), None
    if is_built_in(asked.curve) and not spec.transform.is_identity:
        y = spec.transform.inverse(rows.target)
        weights = problem.weights * spec.transform.slope(y.clip(1e-9 * y.max() or 1.0)) ** 2
        own = form_of(asked.curve, tuple(features.items()))
        plain = replace(problem, form=own, target=y, weights=weights / weights.mean())
    return CurveSetup(dataset, kind_of(asked.curve), problem, labels, levels, start, plain)
