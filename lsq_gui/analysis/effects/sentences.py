"""A fit in a few plain sentences: how well it predicts, what matters and how, and what does not."""

import math
from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.effects.decomposition import Effect, decomposition, half_widths, importance
from lsq_gui.analysis.equation import number
from lsq_gui.analysis.inference.intervals import group_deviation
from lsq_gui.analysis.inference.tests import f_tests
from lsq_gui.analysis.pipeline.fit import Fit, Score
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Inputs
from lsq_gui.messages import counted, listed, shortened

_MAX_TOLD, _MAX_ROWS = 4, 2000
_FEW_ROWS, _MANY_ROWS = 3, 100
_MAX_RIVALS = 20
_SLIGHT = 0.03  # of the target's standard deviation
_MIN_R2, _CHANCE = 0.02, 0.01
_TURN = 0.25  # of a curve's whole rise; a smaller turn is not worth a word
_MIN_LEVEL_SHARE = 0.01


@dataclass(frozen=True)
class Units:
    """Turns changes on the fitted scale into the target's units, or into percent under a log."""

    fit: Fit

    @property
    def sign(self) -> str:
        return "%" if self.fit.transform.is_relative else ""

    @property
    def label(self) -> str:
        return f"change in {self.fit.target}" + (", %" if self.sign else "")

    def __call__(self, changes: Floats) -> Floats:
        return self.fit.transform.change(float(self.fit.analysis.total.mean[-1]), changes)

    def text(self, change: float) -> str:
        """Its size, to the digits that a reader can use."""
        size = abs(float(self(np.array(change))))
        return number(float(f"{size:.{2 if self.sign else 3}g}"), 3) + self.sign


def title_of(effect: Effect) -> str:
    return " × ".join(effect.features) if len(effect.features) > 1 else effect.name


def _accuracy(fit: Fit, validated: Score | None) -> str:
    if validated is None or (r2 := fit.validated_r2(validated)) is None:
        return "How well the model predicts new rows is not known."
    rows = f"a new {fit.spec.data.groups}" if fit.spec.data.groups else "new rows"
    if r2 < _MIN_R2:
        return f"For {rows}, the model predicts {fit.target} no better than its average does."
    share = "over 99%" if r2 > 0.99 else f"{r2:.0%}"
    return (
        f"For {rows}, the model explains {share} of the variation in {fit.target}, "
        f"and is typically off by {Units(fit).text(validated.error**0.5)}."
    )


class _Teller:
    def __init__(self, fit: Fit) -> None:
        self._fit, self._parts, self._units = fit, decomposition(fit.analysis), Units(fit)
        self._encoding, self._rows = fit.dataset.encoding, fit.dataset.training.thinned(_MAX_ROWS)

    def _points(self, feature: str) -> Floats:
        """The levels that are not rare, or values across the middle 90% of the rows."""
        x = self._rows.inputs[feature]
        if feature in self._encoding.levels:
            counts = np.bincount(x.astype(np.intp))
            least = min(_MIN_LEVEL_SHARE * len(x), np.sort(counts)[-2:][0])
            return np.flatnonzero(counts >= least).astype(np.float64)
        x = x[~np.isnan(x)] if not np.isnan(x).all() else np.zeros(1)
        middle = np.unique(np.quantile(x, np.linspace(0.05, 0.95, 37), method="nearest"))
        return middle if len(middle) > 1 else np.array([x.min(), x.max()])

    def _value(self, feature: str, x: float) -> str:
        if feature in self._encoding.levels or feature in self._encoding.dates:
            return shortened(self._encoding.format(feature, x))
        own = float(self._encoding.decoded(feature, np.array(x)))
        low, high = self._fit.dataset.range_of(feature)
        is_year = own % 1 == 0 and 1500 <= low <= high <= 2200
        return f"{own:.0f}" if is_year else number(own, 3)

    def rests_on_few_rows(self, effect: Effect) -> bool:
        if len(self._rows) < _MANY_ROWS:
            return False
        along = self._parts.at(effect, self._rows.inputs)
        squares = np.sort((self._fit.model.slopes[effect.sources] @ along) ** 2)
        return bool(squares[-_FEW_ROWS:].sum() > squares.sum() / 2)

    def _is_clear(self, effect: Effect, contrast: Floats) -> bool:
        """Whether the widest gap between two of its heights is more than chance."""
        doubt = half_widths(self._fit, effect, contrast[:, None])
        # Close to Tukey's allowance for having picked the highest and the lowest of several.
        allowance = math.sqrt(1 + 0.7 * math.log(min(len(effect.columns), _MAX_RIVALS)))
        gap = self._fit.model.slopes[effect.sources] @ contrast
        return bool(gap > (0 if doubt is None else allowance * doubt[0]))

    def tell(self, effect: Effect) -> str | None:
        """None if the data leave open which way it goes."""
        fit, name, target = self._fit, shortened(effect.features[0]), shortened(self._fit.target)
        if len(effect.features) > 1:
            is_chance = any(t.name == effect.name and t.p > 1 - fit.level for t in f_tests(fit))
            return (
                None
                if is_chance
                else f"The effect of {name} depends on {listed(effect.features[1:])}."
            )
        x = self._points(effect.name)
        along = self._parts.at(effect, Inputs({effect.name: x}, len(x)))
        heights = fit.model.slopes[effect.sources] @ along
        low, high = int(heights.argmin()), int(heights.argmax())
        if not self._is_clear(effect, along[:, high] - along[:, low]):
            return None
        at, more = (
            [self._value(effect.name, value) for value in x],
            self._units.text(np.ptp(heights)),
        )
        if effect.name in self._encoding.levels:
            return f"{target} is {more} higher where {name} is {at[high]} than for {at[low]}."
        steps = np.diff(heights)
        if min(steps.clip(0).sum(), -steps.clip(max=0).sum()) > _TURN * np.ptp(heights):
            peak = f"{target} is highest where {name} is near {at[high]}"
            return f"{peak}, {more} above its low near {at[low]}."
        change = heights[-1] - heights[0]
        verb = f"{'rises' if change > 0 else 'falls'} by {self._units.text(change)}"
        return f"{target} {verb} as {name} goes from {at[0]} to {at[-1]}."


@dataclass(frozen=True)
class Verdicts:
    """On the most important effects, in their order."""

    clear: dict[str, str]  # each with its sentence
    unclear: list[str]
    fragile: list[str]  # that rest on a few rows


def _slight(fit: Fit) -> float:
    """The importance up to which an effect is not worth a word."""
    spread = math.sqrt(fit.analysis.total_squares / fit.analysis.total.weight)
    # With many rows and little else to go by, a small effect may still be the main finding.
    return min(_SLIGHT * spread, max(importance(fit).values(), default=0) / 5)


def verdicts(fit: Fit, most: int) -> Verdicts:
    """Until `most` clear ones are found."""
    parts, teller, found = decomposition(fit.analysis), _Teller(fit), Verdicts({}, [], [])
    slight, groups = _slight(fit), fit.design.groups
    names = [name for name, size in importance(fit).items() if size > slight and name != groups]
    for name in names[: 3 * most]:
        if len(found.clear) == most:
            break
        if teller.rests_on_few_rows(parts[name]):
            found.fragile.append(name)
        elif text := teller.tell(parts[name]):
            found.clear[name] = text
        else:
            found.unclear.append(name)
    return found


def _on_the_idle(fit: Fit) -> list[str]:
    sizes, slight = importance(fit), _slight(fit)
    busy = {n for pair in fit.design.pairs if sizes[pair.owners[0]] > slight for n in pair.features}
    idle = [n for n in fit.spec.data.features or () if sizes.get(n, 0) <= slight and n not in busy]
    many = f"{counted(len(idle), 'feature')}, such as {listed(idle[:3])},"
    verb = "adds" if len(idle) == 1 else "add"
    return [f"{listed(idle) if len(idle) < 5 else many} {verb} little or nothing."] if idle else []


def sentences(fit: Fit, validated: Score | None) -> list[str]:
    found = [_accuracy(fit, validated)]
    r2 = None if validated is None else fit.validated_r2(validated)
    if r2 is not None and r2 < _MIN_R2 and not any(test.p < _CHANCE for test in f_tests(fit)[:1]):
        return [*found, "The effects shown may be no more than chance."]
    parts, sizes, judged = decomposition(fit.analysis), importance(fit), verdicts(fit, _MAX_TOLD)

    def titles(names: list[str]) -> str:
        return listed([title_of(parts[name]) for name in names], 3)

    for name, text in judged.clear.items():
        is_first = len(sizes) > 1 and name == next(iter(sizes))
        found.append(f"{titles([name])} matters most. {text}" if is_first else text)
    if deviation := group_deviation(fit):
        size = Units(fit).text(deviation)
        found.append(f"One {fit.design.groups} typically lies {size} from the average.")
    if judged.fragile:
        found.append(f"The effect of {titles(judged.fragile)} rests on a few unusual rows.")
    if judged.unclear:
        others = ", beyond that of the rest" if len(sizes) > len(judged.unclear) else ""
        found.append(f"The data show no clear effect of {titles(judged.unclear)}{others}.")
    found += _on_the_idle(fit)
    if judged.clear and len(fit.dataset.encoding.features) > 1:
        found.append("Each effect is for the other features held equal, and need not be a cause.")
    return found
