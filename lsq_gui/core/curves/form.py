"""A curve's formula, and which of its parameters enter linearly."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any

from lsq_gui.core.bases.formulas import Feature, Formula, Sum, Variable, parts_of
from lsq_gui.core.calculus import Calculation, Values


class CurveForm:
    """Its `Variable`s are the parameters. Those that are `positive` never reach 0."""

    def __init__(
        self, formula: Formula, names: Sequence[str], positive: Collection[str] = ()
    ) -> None:
        self.formula, self.names, self.positive = formula, tuple(names), frozenset(positive)
        self.parameters = [Variable(name) for name in names]
        self.features = [*dict.fromkeys(p for p in parts_of(formula) if isinstance(p, Feature))]
        self.calculation = calculation = Calculation()
        self.value_step = calculation.add(formula)
        self._slopes = [calculation.slope(self.value_step, own) for own in self.parameters]
        self._runners: dict[tuple[int, ...], Callable[[Values], list[Any]]] = {}

    def evaluate(self, values: Values, slopes: tuple[int, ...] = ()) -> list[Any]:
        """The curve, and then its derivatives in the parameters at these places."""
        if slopes not in self._runners:
            steps = [self.value_step, *(self._slopes[place] for place in slopes)]
            self._runners[slopes] = self.calculation.runner(steps)
        return self._runners[slopes](values)

    def linear_among(self, places: Sequence[int]) -> tuple[int, ...]:
        """As many of these parameters as one linear solve can find, given the others."""
        found: list[int] = []
        for place in places:
            together = {self.parameters[own] for own in (*found, place)}
            slopes = [self._slopes[own] for own in (*found, place)]
            is_plain = self._slopes[place] != self.calculation.zero
            if is_plain and all(together.isdisjoint(self.calculation.leaves[s]) for s in slopes):
                found.append(place)
        return tuple(found)

    @cached_property
    def linear(self) -> tuple[int, ...]:
        return self.linear_among(range(len(self.names)))

    @cached_property
    def components(self) -> list[tuple[int, ...]]:
        """The other parameters, grouped by the summands that they shape."""
        terms = self.formula.terms if isinstance(self.formula, Sum) else ((1.0, self.formula),)
        groups: list[set[int]] = []
        for _, term in terms:
            used = set() if term is None else {*parts_of(term)}
            own = {k for k, p in enumerate(self.parameters) if p in used} - {*self.linear}
            joined = own.union(*(group for group in groups if group & own))
            groups = [group for group in groups if not group & own] + [joined] * bool(own)
        return [tuple(sorted(group)) for group in groups]
