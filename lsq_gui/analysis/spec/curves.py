"""The built-in curves, and typed formulas read as one of them is."""

import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache

import numpy as np

from lsq_gui.analysis.spec.typed_formulas import typed_formula
from lsq_gui.core.bases.formulas import Feature, Formula, Variable
from lsq_gui.core.curves.form import CurveForm
from lsq_gui.core.families.transforms import TRANSFORMS
from lsq_gui.data.expressions import columns_in, parse, with_names
from lsq_gui.files import RESOURCES
from lsq_gui.messages import InputError, listed

X = "x"  # stands for the one feature
MAX_PEAKS, MAX_PARAMETERS = 8, 30


@dataclass(frozen=True)
class CurveKind:
    name: str
    title: str
    formula: str
    parameters: Mapping[str, str] = field(default_factory=dict)  # with what each means
    positive: Collection[str] = ()
    derived: Mapping[str, str] = field(default_factory=dict)  # formulas of the parameters
    special_cases: Collection[str] = ()  # curves that are this one with some parameters held
    picture: Collection[float] = ()  # parameters that show its shape between 0 and 1
    each: str = ""  # a summand that may be repeated
    is_dose: bool = False  # whether its feature is best drawn on a log axis

    def repeated(self, count: int) -> CurveKind:
        """With `each` so many times, and its parameters numbered if that is more than once."""
        own = [name for name in columns_in(parse(self.each)) if name in self.parameters]
        marks = [str(k) for k in range(1, count + 1)] if count > 1 else [""]

        def numbered(text: str, mark: str) -> str:
            return re.sub(rf"\b({'|'.join(own)})\b", rf"\g<1>{mark}", text)

        meanings = {n: text for n, text in self.parameters.items() if n not in own}
        return replace(
            self,
            name=f"{self.name}:{count}" if count > 1 else self.name,
            title=f"{count} {self.title}s" if count > 1 else self.title,
            formula=" + ".join([self.formula, *(numbered(self.each, mark) for mark in marks)]),
            parameters=meanings | {n + mark: self.parameters[n] for mark in marks for n in own},
            positive=[name + mark for mark in marks for name in self.positive],
            derived={n + m: numbered(text, m) for m in marks for n, text in self.derived.items()},
        )


@cache
def built_in() -> dict[str, CurveKind]:
    entries = tomllib.loads((RESOURCES / "curves.toml").read_text(encoding="utf-8"))
    return {name: CurveKind(name, **entry) for name, entry in entries.items()}


def is_built_in(curve: str) -> bool:
    return curve.partition(":")[0] in built_in()


def title_of(curve: str) -> str:
    """It never fails, and so suits a curve that has not been checked."""
    name, _, count = curve.partition(":")
    if name not in built_in():
        return "Typed curve" if curve else "Curve"
    return (
        f"{count} {built_in()[name].title}s" if count not in ("", "1") else built_in()[name].title
    )


def kind_of(curve: str) -> CurveKind:
    """For a name, such as `gaussian-peak:2`, or for a formula, which may begin with "y ="."""
    name, _, count = curve.partition(":")
    if (kind := built_in().get(name)) is None:
        if re.fullmatch(r"[A-Za-z][\w-]*(:\d+)?", curve):
            raise InputError(
                f"There is no curve called “{curve}”. "
                f"Use a formula, or one of {listed([*built_in()], 30)}."
            )
        return CurveKind(curve, title_of(curve), _right_side(curve))
    if count and not (kind.each and count.isdecimal() and 1 <= int(count[:9]) <= MAX_PEAKS):
        raise InputError(
            f"Only a peak can be repeated, up to {MAX_PEAKS} times, unlike in “{curve}”."
        )
    return kind.repeated(int(count or 1)) if kind.each else kind


def includes(curve: str, other: str) -> bool:
    """Whether the other is this curve, or this curve with some parameters held."""
    if curve == other or not (is_built_in(curve) and is_built_in(other)):
        return curve == other
    (name, _, count), (other_name, _, fewer) = curve.partition(":"), other.partition(":")
    if name == other_name:
        return int(fewer or 1) <= int(count or 1)
    return any(includes(case, other) for case in built_in()[name].special_cases)


def names_in(curve: str, columns: Collection[str]) -> tuple[list[str], list[str]]:
    """The columns that it reads, perhaps with `X` among them, and its parameters."""
    if (kind := kind_of(curve)).parameters:
        return [X], list(kind.parameters)
    names = columns_in(parse(kind.formula))
    if X.upper() in names and X.upper() not in columns:
        names = [X if name == X.upper() else name for name in names]
    read = [name for name in dict.fromkeys(names) if name in columns or name == X]
    constants = ["pi", "Pi", "PI"] + ["e"] * bool(re.search(r"\be\s*\^", kind.formula))
    parameters = [name for name in names if name not in (*read, *constants)]
    if not read:
        raise InputError(
            f"The formula uses no column. Write a column's name in it, or {X} for the feature."
        )
    if not 0 < len(parameters) <= MAX_PARAMETERS:
        raise InputError(
            f"The formula needs 1 to {MAX_PARAMETERS} parameters: "
            f"names that are no columns, as in a*{X} + b."
        )
    return read, parameters


def formula_of(text: str, features: Mapping[str, str], parameters: Collection[str]) -> Formula:
    """`features` gives the column that each of some names stands for."""

    def named(name: str) -> Formula:
        if name in parameters:
            return Variable(name)
        if column := features.get(name) or features.get(name.lower() if name == X.upper() else ""):
            return Feature(column)
        return np.e if name == "e" else np.pi

    return typed_formula(text, named)


@lru_cache(maxsize=64)
def form_of(
    curve: str, features: tuple[tuple[str, str], ...], transform: str = "none"
) -> CurveForm:
    """A built-in curve describes the target itself, so it gets the target's `transform` too."""
    kind, parameters = kind_of(curve), names_in(curve, dict(features))[1]
    formula = formula_of(kind.formula, dict(features), parameters)
    formula = TRANSFORMS[transform].formula(formula) if is_built_in(curve) else formula
    return CurveForm(formula, parameters, kind.positive)


def renamed_in(curve: str, names: Mapping[str, str]) -> str:
    """The same curve, for columns that now go by other names."""
    return curve if is_built_in(curve) else with_names(_right_side(curve), names)


def _right_side(formula: str) -> str:
    return re.sub(r'^\s*([\w.]+|"[^"]*")\s*[=~](?!=)\s*', "", formula)


def checked(curve: str, columns: Collection[str]) -> str:
    """What a curve is taken to mean. One that cannot be read raises `InputError`."""
    read, parameters = names_in(curve, columns)
    form_of(curve, tuple(zip(read, read, strict=True)))
    return f"Fits {listed(parameters, 12)}, along {listed(read)}."
