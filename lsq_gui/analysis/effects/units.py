"""Changes on the fitted scale, as a reader thinks of them: in units, in percent or as ratios."""

import math
from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline.fit import Fit
from lsq_gui.core.arrays import Floats

_MAX_PERCENT = 200  # a larger rise reads better as a factor


def rounded(value: float, digits: int) -> str:
    return number(float(f"{value:.{digits}g}"), 3)


@dataclass(frozen=True)
class Units:
    fit: Fit

    @property
    def ratio(self) -> str:
        """What a change is, under a link. It is then drawn on the fitted scale, as a log axis."""
        return self.fit.family.ratio

    @property
    def label(self) -> str:
        return self.ratio or f"change in {self.fit.target}{', %' * self.fit.transform.is_relative}"

    def __call__(self, changes: Floats) -> Floats:
        """As they are drawn."""
        if self.ratio:
            return changes
        return self.fit.transform.change(float(self.fit.analysis.total.mean[-1]), changes)

    def sizes(self, changes: Floats) -> tuple[Floats, str]:
        """For a column of a table, with the mark that ends its title."""
        if self.ratio:
            return np.exp(changes.clip(None, 700)), ", ×"
        return np.abs(self(changes)), ", %" * self.fit.transform.is_relative

    def between(self, start: float, end: float) -> str:
        """The size of the change from one height of an effect to another."""
        if self.ratio:
            return f"× {rounded(math.exp(min(end - start, 700)), 3)}"
        if not self.fit.transform.is_relative:
            return rounded(float(np.ptp(self(np.array([start, end])))), 3)
        percent = float(self(np.array(end - start)))
        return (
            f"{rounded(abs(percent), 2)}%"
            if percent <= _MAX_PERCENT
            else f"× {rounded(1 + percent / 100, 2)}"
        )

    def text(self, change: float) -> str:
        return self.between(0.0, change)

    def signed(self, change: float) -> str:
        text = self.text(change)
        return text if text[0] == "×" else f"{'−' if change < 0 else '+'}{text}"

    def in_words(self, start: float, end: float) -> str:
        return self.between(start, end).replace("×", "a factor of")
