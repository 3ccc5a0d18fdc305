"""The law of the range of k normal means over their standard error, for Tukey's adjustment.

SciPy's takes tens of milliseconds for each value, and a table of differences needs thousands.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
lazy from scipy import special
lazy from scipy.interpolate import CubicSpline

from lsq_gui.core.arrays import Floats

_WIDEST, _MAX_DF = 50.0, 1e9


@lru_cache(maxsize=16)
def _log_tail(means: int) -> Callable[[Floats], Floats]:
    """ln P(range > w) at a known variance, as an integral over the largest of the means."""
    widths = np.linspace(0, _WIDEST, 2001)
    largest = widths[:, None] / 2 + np.linspace(-9, 9, 181)
    below = special.ndtr(largest)
    with np.errstate(divide="ignore"):
        inside = (means - 1) * np.log1p(-special.ndtr(largest - widths[:, None]) / below)
    density = means * np.exp(-(largest**2) / 2) / np.sqrt(2 * np.pi) * below ** (means - 1)
    return CubicSpline(widths, np.log(np.trapezoid(density * -np.expm1(inside), largest)))


def chance_above(q: Floats, means: int, df: Floats) -> Floats:
    """The tail at a known variance, averaged over the log of the estimated deviation."""
    df = np.minimum(df, _MAX_DF)[..., None]
    low, high = -30 / df - 8 / np.sqrt(df), np.log1p(8 / np.sqrt(df))
    logs = low + (high - low) * np.linspace(0, 1, 400)
    weights = np.exp(df * (logs - np.expm1(2 * logs) / 2))
    tails = np.exp(_log_tail(means)(np.minimum(q[..., None] * np.exp(logs), _WIDEST)))
    return np.asarray(np.minimum((weights * tails).sum(axis=-1) / weights.sum(axis=-1), 1))


def quantile(level: float, means: int, df: Floats) -> Floats:
    """For each of the degrees of freedom, by bisection in the log."""
    distinct, places = np.unique(df, return_inverse=True)
    logs = np.zeros(len(distinct))
    for step in 8 * 0.5 ** np.arange(38):
        logs += np.where(chance_above(np.exp(logs), means, distinct) > 1 - level, step, -step)
    return np.asarray(np.where(np.isnan(df), np.nan, np.exp(logs)[places]))
