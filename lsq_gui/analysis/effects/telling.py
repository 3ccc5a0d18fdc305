"""One effect in one sentence, if it is more than chance."""

import math
from functools import cached_property

import numpy as np

from lsq_gui.analysis.effects.decomposition import Effect, decomposition, half_widths, importance
from lsq_gui.analysis.effects.units import Units, rounded
from lsq_gui.analysis.equation import number
from lsq_gui.analysis.inference.intervals import noise
from lsq_gui.analysis.inference.tests import f_tests
from lsq_gui.analysis.pipeline.fit import Fit
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Inputs
from lsq_gui.core.bases.fourier import Fourier
from lsq_gui.messages import listed, shortened

_MAX_ROWS, _FEW_ROWS, _MANY_ROWS = 2000, 3, 100
_MAX_RIVALS = 20
_TURN = 0.25  # of a curve's whole rise; a smaller turn is not worth a word
_MIN_LEVEL_SHARE = 0.01
_CYCLES = {1.0: "day", 7.0: "week", 365.25: "year"}  # by their length in days


class Teller:
    def __init__(self, fit: Fit) -> None:
        self._fit, self._parts, self._units = fit, decomposition(fit.analysis), Units(fit)
        self._encoding, self._rows = fit.dataset.encoding, fit.dataset.training.thinned(_MAX_ROWS)
        outcome = shortened(fit.dataset.outcome)
        self._subject = f"The {fit.transform.average} of {outcome}" if fit.family.link else outcome

    def _points(self, feature: str) -> Floats:
        """The levels that are not rare, or values across the middle 90% of the rows."""
        x = self._rows.inputs[feature]
        if feature in self._encoding.levels:
            counts = np.bincount(x.astype(np.intp))
            least = min(_MIN_LEVEL_SHARE * len(x), np.sort(counts)[-2:][0])
            return np.flatnonzero(counts >= least).astype(np.float64)
        x = x[~np.isnan(x)] if not np.isnan(x).all() else np.zeros(1)
        middle = np.unique(np.quantile(x, np.linspace(0.05, 0.95, 91), method="nearest"))
        return middle if len(middle) > 1 else np.array([x.min(), x.max()])

    def _value(self, feature: str, x: float) -> str:
        if feature in self._encoding.levels or feature in self._encoding.dates:
            return shortened(self._encoding.format(feature, x))
        own, (low, high) = (
            float(self._encoding.decoded(feature, np.array(x))),
            self._fit.dataset.range_of(feature),
        )
        is_year = low >= 1500 and high <= 2200
        return (
            f"{own:.{1 if high - low < 5 else 0}f}".removesuffix(".0")
            if is_year
            else number(own, 3)
        )

    def _at_rows(self, effect: Effect) -> Floats:
        return np.asarray(
            self._fit.model.slopes[effect.sources] @ self._parts.at(effect, self._rows.inputs)
        )

    def rests_on_few_rows(self, effect: Effect) -> bool:
        squares = np.sort(self._at_rows(effect) ** 2)
        return len(squares) >= _MANY_ROWS and bool(squares[-_FEW_ROWS:].sum() > squares.sum() / 2)

    @cached_property
    def _eta(self) -> Floats:
        return self._fit.predict(self._rows.inputs)

    def _is_large(self, effect: Effect) -> bool:
        """Whether it is well above what noise gives so many columns: a rough test."""
        fit, sigma = self._fit, self._fit.model.facts.get("scale") or noise(self._fit)
        if fit.family.link:
            information = (
                fit.family.curvature(self._eta, self._rows.target) * self._rows.full_weights
            )
            sigma = math.sqrt(fit.model.dispersion / information.mean() / fit.dataset.weight_unit)
        columns = 1 if fit.estimator.search else np.count_nonzero(fit.model.slopes[effect.sources])
        return importance(fit)[effect.name] > sigma * math.sqrt(
            (2 + columns + 3 * math.sqrt(2 * columns)) / fit.count
        )

    def _is_clear(self, effect: Effect, contrast: Floats) -> bool:
        """Whether the gap between two of its heights is more than chance."""
        if (doubt := half_widths(self._fit, effect, contrast[:, None])) is None:
            return self._is_large(effect)
        # Close to Tukey's allowance for having picked the highest and the lowest of several.
        allowance = math.sqrt(1 + 0.7 * math.log(min(len(effect.columns), _MAX_RIVALS)))
        return bool(abs(self._fit.model.slopes[effect.sources] @ contrast) > allowance * doubt[0])

    def _average(self, effect: Effect, height: float) -> str:
        """The mean prediction, if every row's effect had this height."""
        means = self._fit.transform.inverse(self._eta - self._at_rows(effect) + height)
        mean = float(np.average(means, weights=self._rows.full_weights))
        if self._fit.family.sizes != "trials":
            return rounded(mean, 3)
        return (
            "under 0.1%"
            if mean < 0.001
            else "over 99%"
            if mean > 0.995
            else f"{rounded(100 * mean, 2)}%"
        )

    def _ratio(self, start: float, end: float) -> str:
        return f"({self._units.ratio} {self._units.between(start, end)[2:]})"

    def _contrast(
        self, effect: Effect, heights: tuple[float, float], where: tuple[str, str]
    ) -> str:
        """Of a second height with a first."""
        if self._units.ratio:
            first, second = (self._average(effect, height) for height in heights)
            against = f"against {first} {where[0]} {self._ratio(*heights)}"
            return f"{self._subject} is {second} {where[1]}, {against}."
        way = "higher" if heights[1] > heights[0] else "lower"
        size = self._units.in_words(*heights)
        return f"{self._subject} is {way} by {size} {where[1]} than {where[0]}."

    def _course(self, effect: Effect, x: Floats, heights: Floats) -> str:
        name, low, high = shortened(effect.name), int(heights.argmin()), int(heights.argmax())
        at = [self._value(effect.name, x[k]) for k in (low, high, 0, -1)]
        ends = heights[[low, high]]
        if effect.name in self._encoding.levels:
            return self._contrast(
                effect, (ends[0], ends[1]), (f"where it is {at[0]}", f"where {name} is {at[1]}")
            )
        steps, first, last = np.diff(heights), heights[0], heights[-1]
        if min(steps.clip(0).sum(), -steps.clip(max=0).sum()) > _TURN * np.ptp(heights):
            where = f"at its low near {at[0]}", f"at its peak, where {name} is near {at[1]},"
            return self._contrast(effect, (ends[0], ends[1]), where).replace(",,", ",")
        way, span = "rises" if last > first else "falls", f"as {name} goes from {at[2]} to {at[3]}"
        if self._units.ratio:
            averages = f"from {self._average(effect, first)} to {self._average(effect, last)}"
            return f"{self._subject} {way} {averages} {span} {self._ratio(first, last)}."
        return f"{self._subject} {way} by {self._units.in_words(first, last)} {span}."

    def _cycles(self, effect: Effect) -> tuple[list[str], Floats]:
        """A sentence on each season, and for each of the effect's sources whether it is in none."""
        found, is_trend = [], np.ones(len(effect.sources))
        for block, span in self._fit.design.placed():
            if isinstance(block, Fourier) and block.features == effect.features:
                is_trend[np.isin(effect.sources, np.r_[span])] = 0
                heights = self._fit.model.slopes[span] @ block.columns(
                    self._fit.design.filled(self._rows.inputs)
                )
                days = (
                    block.period * self._encoding.days_a_unit
                    if effect.name in self._encoding.dates
                    else 0
                )
                cycle = _CYCLES.get(
                    round(days, 2),
                    f"cycle of {number(block.period, 3)} in {shortened(effect.name)}",
                )
                size = self._units.in_words(heights.min(), heights.max())
                found += [f"{self._subject} swings by {size} within each {cycle}."] * bool(
                    np.ptp(heights)
                )
        return found, is_trend

    def tell(self, effect: Effect) -> str | None:
        """None if the data leave open which way it goes."""
        fit, name = self._fit, effect.features[0]
        if len(effect.features) > 1:
            chances = [
                test.p for test in f_tests(fit) if test.name == effect.name and test.p == test.p
            ]
            is_clear = chances[0] < 1 - fit.level if chances else self._is_large(effect)
            return (
                f"The effect of {shortened(name)} depends on {listed(effect.features[1:])}."
                if is_clear
                else None
            )
        x, slopes, (cycles, is_trend) = (
            self._points(name),
            fit.model.slopes[effect.sources],
            self._cycles(effect),
        )
        along = self._parts.at(
            effect,
            Inputs({name: np.append(x, np.nan if name in fit.design.fills else x[0])}, len(x) + 1),
        )
        along, gap = along[:, :-1] * is_trend[:, None], along[:, -1] * is_trend
        heights, found = slopes @ along, []
        if self._is_clear(effect, along[:, heights.argmax()] - along[:, heights.argmin()]):
            found.append(self._course(effect, x, heights))
        found += cycles if self._is_large(effect) else []
        middle = along.mean(axis=1)
        if (
            fit.estimator.search
            and name in fit.dataset.fitted_gaps
            and self._is_clear(effect, gap - middle)
        ):
            where = "elsewhere", f"where {shortened(name)} is missing"
            found.append(self._contrast(effect, (slopes @ middle, slopes @ gap), where))
        return " ".join(found) or None
