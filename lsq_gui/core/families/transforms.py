"""Functions of the target that can be fitted in its place, each with its one inverse."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.formulas import Formula, Power, call


@dataclass(frozen=True)
class Transform:
    """Quantiles carry over the inverse, so a mean on the fitted scale becomes a median."""

    name: str
    title: str
    function: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    formula: Callable[[Formula], Formula]
    inverse_formula: Callable[[Formula], Formula]
    refusal: str = ""  # for a target that has no such function, with {} for the rows
    slope: Callable[[Floats], Floats] = np.ones_like  # of the function
    lowest: float = -np.inf  # on the fitted scale; the inverse is flat below it

    @property
    def is_identity(self) -> bool:
        return self.name == "none"

    @property
    def is_relative(self) -> bool:
        """Whether a step on the fitted scale is a factor of the target."""
        return self is TRANSFORMS["log"]

    def change(self, start: float, steps: Floats) -> Floats:
        """What steps on the fitted scale do to the target: in its own units, or in percent."""
        if self.is_relative:
            return 100 * (self.inverse(steps) - 1)
        return (
            steps
            if self.is_identity
            else self.inverse(start + steps) - self.inverse(np.array(start))
        )

    @property
    def average(self) -> str:
        """What a prediction is, in the target's own units."""
        return "mean" if self.is_identity else "median"

    def label(self, target: str) -> str:
        return target if self.is_identity else f"{self.name}({target})"

    def forward(self, values: Floats) -> Floats:
        """On the fitted scale; NaN for a value that has no place there."""
        if self.is_identity:
            return values
        with np.errstate(all="ignore"):
            fitted = self.function(values)
        return np.where(np.isinf(fitted), np.nan, fitted)

    def drawn(self, values: Floats) -> Floats:
        """From the fitted scale to the one that the rows are drawn on."""
        return values

    def converted(self, values: Floats, other: Transform) -> Floats:
        """From another transform's fitted scale to the one that this one draws on."""
        return self.drawn(values) if other is self else self.forward(other.inverse(values))


@dataclass(frozen=True)
class Link(Transform):
    """A function of the target's mean. The target itself is left as it is."""

    mean_name: str = "mean"
    of_mean: Callable[[Floats], Floats] = np.asarray

    @staticmethod
    def of(
        name: str,
        inverse: Callable[[Floats], Floats],
        of_mean: Callable[[Floats], Floats],
        inverse_formula: Callable[[Formula], Formula],
        mean_name: str,
    ) -> Link:
        return Link(
            name,
            name,
            lambda y: y,
            inverse,
            lambda y: y,
            inverse_formula,
            mean_name=mean_name,
            of_mean=of_mean,
        )

    @property
    def average(self) -> str:
        return self.mean_name

    def drawn(self, values: Floats) -> Floats:
        return self.inverse(values)


def x_log_x(x: Floats) -> Floats:
    return np.asarray(x * np.log(np.maximum(x, 1e-300)))


TRANSFORMS = {
    transform.name: transform
    for transform in (
        Transform("none", "As is", lambda y: y, lambda f: f, lambda y: y, lambda f: f),
        Transform(
            "log",
            "Log",
            np.log,
            lambda f: np.exp(np.minimum(f, 709.0)),
            lambda y: call("ln", y),
            lambda f: call("exp", f),
            "is 0 or less in {}, so it has no log",
            lambda y: 1 / y,
        ),
        Transform(
            "sqrt",
            "Root",
            np.sqrt,
            lambda f: np.maximum(f, 0.0) ** 2,
            lambda y: call("sqrt", y),
            lambda f: Power(call("max", f, 0.0), 2),
            "is negative in {}, so it has no square root",
            lambda y: 0.5 / np.sqrt(y),
            lowest=0.0,
        ),
    )
}
