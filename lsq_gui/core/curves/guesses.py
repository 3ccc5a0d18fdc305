"""Random values of a curve's parameters, on the scales that the data give them.

Summands have the same unit, and what goes into exp or sin has none. That settles each parameter's
unit as powers of the features' and the target's, and so which sizes are worth trying.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.formulas import Call, Formula, Power, Product, Ratio, Sum, parts_of
from lsq_gui.core.calculus import Calculation, Values
from lsq_gui.core.curves.form import CurveForm
from lsq_gui.core.curves.problem import CurveProblem

_KEEPING_THE_UNIT = ("abs", "min", "max", "floor", "round")
_COMPARING = ("=", "<>", "<", "<=", ">", ">=")


@dataclass(frozen=True)
class _Units:
    powers: Floats  # parameters × (the features, then the target)
    positions: dict[int, int]  # the parameters that are places along a feature, and that feature
    angles: dict[int, Formula]  # those that set a frequency, and the argument that they are in


@lru_cache(maxsize=64)
def _units_of(form: CurveForm) -> _Units:
    """A unit is a vector of powers: of each parameter's unit, each feature's, and the target's."""
    leaves, count = [*form.parameters, *form.features], len(form.parameters)
    equal: list[Floats] = []  # each is a quotient of units that must come to 1
    positions, angles, none = dict[int, int](), dict[int, Formula](), np.zeros(len(leaves) + 1)

    def alike(parts: list[Formula | None], has_constant: bool = False) -> Floats | None:
        units = [own for part in parts if part is not None and (own := unit(part)) is not None]
        equal.extend(own - units[0] for own in units[1:])
        equal.extend(units[:1] * has_constant)
        for feature in filter(form.features.__contains__, parts):
            places = (leaves.index(part) for part in parts if part in form.parameters)
            positions.update(dict.fromkeys(places, leaves.index(feature) - count))
        return next(iter(units), None)

    def unit(formula: Formula) -> Floats | None:
        """None where any unit will do."""
        match formula:
            case Sum(terms):
                return alike([t for _, t in terms], any(t is None for _, t in terms))
            case Product(factors):
                units = [unit(factor) for factor in factors]
                return None if any(own is None for own in units) else np.sum(np.array(units), 0)
            case Ratio(above, below):
                return unit(Product((above, Power(below, -1.0))))
            case Power(base, float(exponent)):
                return None if (own := unit(base)) is None else own * exponent
            case Power(base, exponent):
                alike([exponent], True)
                is_bare = isinstance(base, Ratio | Product)  # as in (x/k)^h
                own = alike([base], is_bare)
                return none if is_bare or (own is not None and not own[count:].any()) else None
            case Call("sqrt", (inner,)):
                return unit(Power(inner, 0.5))
            case Call("if", (test, *branches)):
                unit(test)
                return alike([*branches])
            case Call(function, arguments) if function in _KEEPING_THE_UNIT:
                return alike([part for part in arguments if not isinstance(part, float)])
            case Call(function, arguments):
                alike([*arguments], function not in _COMPARING)
                if function in ("sin", "cos"):
                    used = {*parts_of(arguments[0])}
                    angles.update({k: arguments[0] for k in range(count) if leaves[k] in used})
                return none
        return np.eye(len(none))[leaves.index(formula)] if formula in leaves else none

    if (whole := unit(form.formula)) is not None:
        equal.append(whole - np.eye(len(none))[-1])
    system = np.array([none, *equal])
    powers = np.linalg.lstsq(system[:, :count], -system[:, count:])[0].round(6)
    is_rate = (np.abs(powers[:, :-1]).sum(axis=1) == 1) & (powers[:, -1] == 0)
    return _Units(
        powers, positions, {k: a for k, a in angles.items() if is_rate[k] and k not in positions}
    )


class Guesses:
    """For a problem with one group."""

    def __init__(self, problem: CurveProblem) -> None:
        self._problem, self._units = problem, _units_of(problem.form)
        self.generator = np.random.default_rng(0)

    @property
    def has_waves(self) -> bool:
        return bool(self._units.angles)

    @cached_property
    def _distinct(self) -> list[Floats]:
        return [np.unique(x) for x in self._problem.features]

    def _lengths(self, feature: int, count: int) -> Floats:
        """Parts of its span, gaps between its values, and the values themselves."""
        x, random = self._distinct[feature], self.generator
        span = float(np.ptp(x)) or abs(x[0]) or 1.0
        first, second = random.choice(x, (2, count))
        kinds = [span * 10 ** random.uniform(-2.2, 1.2, count), first, first - second]
        found = np.abs(np.choose(random.choice([0, 0, 1, 2], count), kinds))
        return np.asarray(np.where(found > 0, found, span) * 10 ** random.normal(0, 0.15, count))

    def _positions(self, feature: int, count: int) -> Floats:
        """Anywhere along a feature, or near a row whose target stands out."""
        x, y, random = self._problem.features[feature], self._problem.target, self.generator
        chances = np.abs(y - np.median(y)) + 1e-300
        near = random.choice(x, count, p=chances / chances.sum())
        near += random.normal(0, np.ptp(x) / len(x), count)
        return np.where(random.random(count) < 0.5, near, random.uniform(x.min(), x.max(), count))

    def around(self, point: Floats, places: list[int], count: int) -> Floats:
        """Variations of one part of the curve: most are narrower, and moved by about its width."""
        random, positions = self.generator, self._units.positions
        found = point[places] * 10 ** random.uniform(-0.8, 0.3, (count, len(places)))
        for column, place in enumerate(places):
            if place in positions:
                span = np.ptp(self._problem.features[positions[place]])
                width = min([span / 4, *(abs(point[k]) for k in places if k not in positions)])
                found[:, column] = point[place] + random.normal(0, 0.6 * width, count)
        return found

    def _frequencies(self, place: int, count: int) -> Floats:
        """Values that give from a fraction of a cycle over the data to one for every two rows."""
        form, random = self._problem.form, self.generator
        feature = int(np.abs(self._units.powers[place]).argmax())
        x, calculation = self._distinct[feature], Calculation()
        slope = calculation.slope(
            calculation.add(self._units.angles[place]), form.features[feature]
        )
        ones: Values = dict.fromkeys([*form.features, *form.parameters], np.float64(1))
        rate = abs(calculation.runner([slope])(ones)[0]) or 1.0
        shares, most = random.permutation(count) / count, max(len(x) / 2, 1)
        cycles = np.where(np.arange(count) % 2, 0.2 * (5 * most) ** shares, 0.2 + most * shares)
        angular = 2 * np.pi * cycles.clip(max=most * 0.98) / (np.ptp(x) or 1.0)
        return np.asarray((angular / rate) ** (-1 / self._units.powers[place, feature]))

    def _sizes(self, place: int, count: int) -> Floats:
        problem, random, powers = self._problem, self.generator, self._units.powers[place]
        is_known = problem.is_positive[place]  # to be of a usual size, too
        found = 10 ** (
            random.normal(0.1, 0.3, count) if is_known else random.uniform(-1.3, 1.3, count)
        )
        if powers[:-1].any():
            found = np.ones(count)
        for feature in np.flatnonzero(powers[:-1]).tolist():
            found *= self._lengths(feature, count) ** powers[feature]
        found *= (float(np.abs(problem.target).mean()) or 1.0) ** powers[-1]
        if is_known:
            return found
        found *= 10 ** (random.uniform(-2, 2, count) * (random.random(count) < 0.15))
        return np.asarray(found * random.choice([1.0, 1.0, -1.0], count))

    def of(self, place: int, count: int) -> Floats:
        random, (low, high) = self.generator, self._problem.limits[:, place]
        with np.errstate(all="ignore"):
            found = (self._frequencies if place in self._units.angles else self._sizes)(
                place, count
            )
        if (feature := self._units.positions.get(place)) is not None:
            is_among = random.random(count) < (0.95 if self._problem.form.positive else 0.7)
            found = np.where(is_among, self._positions(feature, count), found)
        if np.isfinite(high - low):
            found = np.where(
                (low <= found) & (found <= high), found, random.uniform(low, high, count)
            )
        return np.where(
            found < low, 2 * low - found, np.where(found > high, 2 * high - found, found)
        )
