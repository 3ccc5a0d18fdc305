"""Row weights such as 1/x², which also say how noisy a new row at any x will be."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Inputs

_ROUNDING = 0.02  # of a weight, as typed into a spreadsheet
_QUANTILES = 1000
_FIRST_LOOK = 200  # rows, which rule out most features


@dataclass(frozen=True)
class PowerLaw:
    """weight = exp(level) · |feature|^power."""

    feature: str
    level: float
    power: float

    def at(self, values: Inputs | Mapping[str, Floats]) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(
                np.exp(self.level + self.power * np.log(np.abs(values[self.feature])))
            )


def power_law(inputs: Inputs, weights: Floats, features: list[str]) -> PowerLaw | None:
    """The one that the weights follow in every row, if there is one."""
    logs = np.log(weights)
    if np.ptp(logs) < 10 * _ROUNDING:
        return None
    some = np.append(np.arange(min(len(logs), _FIRST_LOOK)), [logs.argmin(), logs.argmax()])
    for name in features:
        if _fitted(name, inputs.at(some), logs[some]) and (law := _fitted(name, inputs, logs)):
            # Any two values lie on some power law.
            return law if len(np.unique(np.abs(inputs[name]))) > 2 else None
    return None


def _fitted(feature: str, inputs: Inputs, logs: Floats) -> PowerLaw | None:
    with np.errstate(all="ignore"):
        x = np.log(np.abs(inputs[feature]))
        centred = x - x.mean()
        power = float(centred @ logs / (centred @ centred))
        misses = np.abs(logs - logs.mean() - power * centred)
    is_law = misses.max() < _ROUNDING
    return PowerLaw(feature, float(logs.mean() - power * x.mean()), power) if is_law else None


def covering_weight(weights: Floats, level: float) -> float:
    """The weight whose interval holds `level` of the rows, if theirs vary as these do."""
    from scipy import optimize, special

    some = np.quantile(weights, (np.arange(_QUANTILES) + 0.5) / _QUANTILES, method="inverted_cdf")
    if some[0] == some[-1]:
        return float(some[0])
    multiple = special.erfinv(level)

    def excess(log_weight: float) -> float:
        return float(special.erf(multiple * np.sqrt(some / np.exp(log_weight))).mean() - level)

    return float(np.exp(optimize.brentq(excess, np.log(some[0]) - 1, np.log(some[-1]) + 1)))
