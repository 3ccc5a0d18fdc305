"""A fit in a few plain sentences: how well it predicts, what matters and how, and what does not."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from lsq_gui.analysis.effects.decomposition import Effect, decomposition, half_widths, importance
from lsq_gui.analysis.equation import number
from lsq_gui.analysis.inference.intervals import group_deviation
from lsq_gui.analysis.inference.tests import f_tests
from lsq_gui.analysis.pipeline.fit import Fit, Score
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Inputs
from lsq_gui.messages import counted, listed, shortened

_MAX_TOLD, _MAX_ROWS = 3, 20_000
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

    def tell(self, effect: Effect) -> str | None:
        """None if the data leave open which way it goes."""
        fit, name, target = self._fit, shortened(effect.features[0]), shortened(self._fit.target)
        if len(effect.features) > 1:
            return f"The effect of {name} depends on {listed(effect.features[1:])}."
        if effect.name == fit.design.groups:
            return None
        x = self._points(effect.name)
        along = self._parts.at(effect, Inputs({effect.name: x}, len(x)))
        heights = fit.model.slopes[effect.sources] @ along
        low, high = int(heights.argmin()), int(heights.argmax())
        rise, doubt = (
            heights[high] - heights[low],
            half_widths(fit, effect, along[:, [high]] - along[:, [low]]),
        )
        if not rise or (doubt is not None and not rise > doubt[0]):
            return None
        at, more = [self._value(effect.name, value) for value in x], self._units.text(rise)
        if effect.name in self._encoding.levels:
            return f"{target} is {more} higher where {name} is {at[high]} than for {at[low]}."
        steps = np.diff(heights)
        if min(steps.clip(0).sum(), -steps.clip(max=0).sum()) > _TURN * rise:
            return f"{target} is highest at {name} near {at[high]}, {more} above that at {at[low]}."
        change = heights[-1] - heights[0]
        verb = f"{'rises' if change > 0 else 'falls'} by {self._units.text(change)}"
        return f"{target} {verb} as {name} goes from {at[0]} to {at[-1]}."


def clear_effects(fit: Fit, most: int) -> list[str]:
    """The most important of the effects that are more than chance or a few odd rows."""
    parts, teller, sizes = decomposition(fit.analysis), _Teller(fit), importance(fit)
    names = [name for name, size in sizes.items() if size][: 4 * most]
    return list(islice((name for name in names if teller.tell(parts[name])), most)) or names[:most]


def sentences(fit: Fit, validated: Score | None) -> list[str]:
    parts, sizes, teller = decomposition(fit.analysis), importance(fit), _Teller(fit)
    found = [_accuracy(fit, validated)]
    r2 = None if validated is None else fit.validated_r2(validated)
    if r2 is not None and r2 < _MIN_R2 and not any(test.p < _CHANCE for test in f_tests(fit)[:1]):
        return [*found, "The effects shown may be no more than chance."]
    slight = _SLIGHT * np.sqrt(fit.analysis.total_squares / fit.analysis.total.weight)
    # With many rows and little else to go by, a small effect may still be the main finding.
    slight = min(slight, max(sizes.values(), default=0) / 5)
    told, unclear = list[str](), list[str]()
    for name in [name for name, size in sizes.items() if size > slight][: 4 * _MAX_TOLD]:
        if text := teller.tell(parts[name]):
            lead = f"{shortened(title_of(parts[name]))} matters most. " * (
                name == next(iter(sizes))
            )
            told.append(lead + text if len(sizes) > 1 else text)
        elif name != fit.design.groups:
            unclear.append(name)
    found += told[:_MAX_TOLD]
    if deviation := group_deviation(fit):
        found.append(
            f"One {fit.design.groups} typically lies {Units(fit).text(deviation)} from the average."
        )
    paired = {
        n for pair in fit.design.pairs if sizes[pair.owners[0]] > slight for n in pair.features
    }
    idle = [
        n
        for n in fit.dataset.encoding.features
        if sizes.get(n, np.inf) <= slight and n not in paired
    ]
    if unclear:
        others = ", beyond that of the other features" if len(sizes) > len(unclear) else ""
        found.append(f"The data show no clear effect of {listed(unclear, 3)}{others}.")
    if idle := [name for name in idle if name != fit.design.groups]:
        many = f"{counted(len(idle), 'feature')}, such as {listed(idle[:3])},"
        subject = listed(idle) if len(idle) < 5 else many
        found.append(f"{subject} {'adds' if len(idle) == 1 else 'add'} little or nothing.")
    if told and len(fit.dataset.encoding.features) > 1:
        found.append("Each effect is for the other features held equal, and need not be a cause.")
    return found
