"""Features as numbers: learned from the training rows, and replayed on any others."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.pipeline.columns import Columns
from lsq_gui.analysis.spec.parts import DATE_UNITS
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Bools, Floats, Ints
from lsq_gui.core.bases.block import Inputs
from lsq_gui.core.families.transforms import TRANSFORMS

LOG = TRANSFORMS["log"]


@dataclass(frozen=True)
class Encoding:
    features: tuple[str, ...]
    levels: Mapping[str, tuple[str, ...]]  # of each categorical feature
    dates: frozenset[str]
    days_a_unit: float
    logged: frozenset[str]
    groups: str | None = None  # the last of the features, if its levels are random intercepts

    @staticmethod
    def learn(columns: Columns, spec: Spec, training: Ints | slice) -> Encoding:
        groups = [spec.random_groups] if spec.random_groups else []
        features, levels = (*(spec.data.features or ()), *groups), {}
        for name in categories_among(columns, spec) + groups:
            known, codes = columns.levels(name)
            present = np.bincount(codes[training], minlength=len(known))
            levels[name] = tuple(known[code] for code in np.flatnonzero(present))
        dates = frozenset(n for n in features if columns.kinds[n] == "date" and n not in levels)
        logged = frozenset(logged_among(columns, spec))
        unit = DATE_UNITS[spec.data.date_unit]
        return Encoding(features, levels, dates, unit, logged, spec.random_groups)

    @property
    def numeric(self) -> list[str]:
        return [name for name in self.features if name not in self.levels]

    def year_of(self, feature: str) -> float | None:
        """The length of a year, if the feature is a date."""
        return DATE_UNITS["year"] / self.days_a_unit if feature in self.dates else None

    def label(self, feature: str) -> str:
        """What its terms call it."""
        return LOG.label(feature) if feature in self.logged else feature

    def encoded(self, feature: str, own: Floats) -> Floats:
        """From a numeric feature's own units, or from days, to the values that the bases see."""
        if feature in self.logged:
            return LOG.forward(own)
        return own / self.days_a_unit if feature in self.dates else own

    def decoded(self, feature: str, values: Floats) -> Floats:
        if feature in self.logged:
            return LOG.inverse(values)
        return values * self.days_a_unit if feature in self.dates else values

    def values(self, columns: Columns) -> dict[str, Floats]:
        """For every row. A missing number and a level that was not in training are NaN."""
        values = columns.numbers(self.numeric)
        for name in self.dates | self.logged:
            values[name] = self.encoded(name, values[name])
        return values | {name: self.codes(columns, name) for name in self.levels}

    def codes(self, columns: Columns, category: str) -> Floats:
        known, codes = columns.levels(category)
        place = {level: code for code, level in enumerate(self.levels[category])}
        return np.asarray(np.array([place.get(level, np.nan) for level in known], float)[codes])

    def unseen(self, values: Mapping[str, Floats]) -> dict[str, Bools]:
        """The rows whose level was not in training. A new group is no such trouble."""
        found = {name: np.isnan(values[name]) for name in self.levels if name != self.groups}
        return {name: rows for name, rows in found.items() if rows.any()}

    def format(self, feature: str, value: float) -> str:
        if feature in self.levels:
            return self.levels[feature][int(value)]
        if feature in self.dates:
            return (
                str(np.datetime64(round(value * self.days_a_unit * 1440), "m"))
                .removesuffix("T00:00")
                .replace("T", " ")
            )
        return f"{self.decoded(feature, np.array(value)):.6g}"


def categories_among(columns: Columns, spec: Spec) -> list[str]:
    switched = set(spec.data.categorical)
    return [n for n in spec.data.features or () if columns.kinds[n] == "text" or n in switched]


def logged_among(columns: Columns, spec: Spec) -> list[str]:
    amounts = set(spec.data.features or ()) - set(spec.data.categorical) if spec.data.logged else ()
    return [n for n in spec.data.logged if n in amounts and columns.kinds[n] == "number"]


def inputs_at(values: Mapping[str, Floats], positions: Ints, total: int) -> Inputs:
    """Some rows of the table's columns, which are shared and not copied."""
    return (
        Inputs(values, total)
        if len(positions) == total
        else Inputs(values, len(positions), positions)
    )
