"""Row weights; and laws such as 1/x², which also say how noisy a new row at any x will be."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
lazy from scipy import optimize, special

from lsq_gui.analysis.pipeline.columns import Columns
from lsq_gui.analysis.pipeline.encoding import Encoding
from lsq_gui.analysis.spec.settings import Spec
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
    is_logged: bool  # whether the feature's values are its logarithms already

    def at(self, values: Inputs | Mapping[str, Floats]) -> Floats:
        with np.errstate(all="ignore"):
            return np.exp(self.level + self.power * _logs(values[self.feature], self.is_logged))


def _logs(x: Floats, is_logged: bool) -> Floats:
    return x if is_logged else np.log(np.abs(x))


def given_weights(columns: Columns, spec: Spec) -> Floats:
    """From the weights, or from the target's deviation as it is on the fitted scale; or NaN."""
    needed = [spec.weighted_by, spec.data.target][
        : 1 + bool(spec.data.sd and not spec.transform.is_identity)
    ]
    if any(columns.kinds.get(name or "") != "number" for name in needed):
        return np.full(columns.count, np.nan)
    given, *target = (columns.number(str(name)) for name in needed)
    if not spec.data.sd:
        return given
    with np.errstate(all="ignore"):
        deviations = given * spec.transform.slope(target[0]) if target else given
        return np.where(deviations > 0, deviations**-2.0, np.nan)


def power_law(inputs: Inputs, weights: Floats, encoding: Encoding) -> PowerLaw | None:
    """The one that the weights follow in every row, if there is one."""
    logs = np.log(weights)
    if np.ptp(logs) < 10 * _ROUNDING:
        return None
    some = np.append(np.arange(min(len(logs), _FIRST_LOOK)), [logs.argmin(), logs.argmax()])
    for name in encoding.numeric:
        fitted = partial(_fitted, name, name in encoding.logged)
        if fitted(inputs.at(some), logs[some]) and (law := fitted(inputs, logs)):
            # Any two values lie on some power law.
            return law if len(np.unique(np.abs(inputs[name]))) > 2 else None
    return None


def _fitted(feature: str, is_logged: bool, inputs: Inputs, logs: Floats) -> PowerLaw | None:
    with np.errstate(all="ignore"):
        x = _logs(inputs[feature], is_logged)
        centred = x - x.mean()
        power = float(centred @ logs / (centred @ centred))
        misses = np.abs(logs - logs.mean() - power * centred)
    is_law = misses.max() < _ROUNDING
    return (
        PowerLaw(feature, float(logs.mean() - power * x.mean()), power, is_logged)
        if is_law
        else None
    )


def covering_weight(weights: Floats, level: float) -> float:
    """The weight whose interval holds `level` of the rows, if theirs vary as these do."""
    some = np.quantile(weights, (np.arange(_QUANTILES) + 0.5) / _QUANTILES, method="inverted_cdf")
    if some[0] == some[-1]:
        return float(some[0])
    multiple = special.erfinv(level)

    def excess(log_weight: float) -> float:
        return float(special.erf(multiple * np.sqrt(some / np.exp(log_weight))).mean() - level)

    return float(np.exp(optimize.brentq(excess, np.log(some[0]) - 1, np.log(some[-1]) + 1)))
