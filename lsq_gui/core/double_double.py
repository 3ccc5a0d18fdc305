"""Arrays of about 32 significant digits, each number held as the sum of two floats."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lsq_gui.core.arrays import Floats


def _two_sum(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The rounded sum and its exact error, by Knuth's method."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def _halves(a: Floats) -> tuple[Floats, Floats]:
    """Split a float into two of 26 bits, whose products are exact, by Veltkamp's method."""
    spread = a * (2.0**27 + 1)
    high = spread - (spread - a)
    return high, a - high


@dataclass(frozen=True)
class DoubleDouble:
    high: Floats
    low: Floats

    @staticmethod
    def of(values: Floats | float) -> DoubleDouble:
        high = np.asarray(values, dtype=np.float64)
        return DoubleDouble(high, np.zeros_like(high))

    @staticmethod
    def stacked(parts: list[DoubleDouble]) -> DoubleDouble:
        return DoubleDouble(np.vstack([p.high for p in parts]), np.vstack([p.low for p in parts]))

    def __getitem__(self, index: Any) -> DoubleDouble:
        return DoubleDouble(self.high[index], self.low[index])

    def __add__(self, other: DoubleDouble) -> DoubleDouble:
        high, error = _two_sum(self.high, other.high)
        return DoubleDouble(*_two_sum(high, error + (self.low + other.low)))

    def __sub__(self, other: DoubleDouble) -> DoubleDouble:
        return self + DoubleDouble(-other.high, -other.low)

    def __mul__(self, other: DoubleDouble) -> DoubleDouble:
        high = self.high * other.high
        (a, a_low), (b, b_low) = _halves(self.high), _halves(other.high)
        error = ((a * b - high) + a * b_low + a_low * b) + a_low * b_low
        return DoubleDouble(high, error + (self.high * other.low + self.low * other.high))

    def sum(self, axis: int) -> DoubleDouble:
        # Rounded to multiples of one large unit, the leading bits add up without error.
        largest = np.abs(self.high).max(axis=axis, keepdims=True, initial=0.0)
        unit = np.ldexp(1.0, np.frexp(2 * self.high.shape[axis] * largest)[1])
        leading = (self.high + unit) - unit
        rest = (self.high - leading) + self.low
        return DoubleDouble(*_two_sum(leading.sum(axis=axis), rest.sum(axis=axis)))
