"""The check for a cycle, such as a season, that the model misses."""

from collections.abc import Iterator

import numpy as np

from lsq_gui.analysis.advice.case import Case
from lsq_gui.analysis.advice.check import RESIDUALS, Check, Finding, Need, Remedy, spare_rows
from lsq_gui.analysis.advice.shapes import predicts_better, with_bases
from lsq_gui.analysis.equation import number
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases import KINDS, format_bases, parse_bases
from lsq_gui.core.bases.block import Basis
from lsq_gui.core.bases.fourier import Fourier, strongest_period

_CHANCE = 0.001


def _share_of_a_wave(x: Floats, left: Floats, period: float) -> float:
    angle = 2 * np.pi * (x - x.min()) / period
    waves = np.column_stack([np.sin(angle), np.cos(angle)])
    return float(left @ waves @ np.linalg.lstsq(waves, left)[0] / (left @ left))


def _cycles(case: Case) -> Iterator[Finding]:
    fit, spec, encoding = case.fit, case.spec, case.encoding
    rows = case.latest_rows
    inputs, left = fit.design.filled(rows.inputs), case.tamed_residuals(rows)
    for name in _clocks(case):
        x, bases = inputs[name], parse_bases(spec.terms.basis_of(name))
        # A cycle makes neighbours, or neighbours but one, correlate; that is quick to rule out.
        ordered = left[np.argsort(x)]
        if max(abs(ordered[lag:] @ ordered[:-lag]) for lag in (1, 2)) <= 0.1 * (left @ left):
            continue
        period, span = strongest_period(x, left), float(np.ptp(x))
        share = _share_of_a_wave(x, left, period)
        p = 8 * len(x) * max(1 - share, 0.0) ** (len(x) / 2 - 2)  # Fisher's, for the best period
        year, size = encoding.year_of(name), sum(basis.size for basis in bases)
        is_yearly = bool(
            year
            and abs(period / year - 1) < max(0.02, min(year / span, 0.05))
            and span > 1.9 * year
        )
        # What a basis leaves of a mere drift looks like a few cycles, and more for a larger one.
        if (
            share > (0.1 if is_yearly else 0.3)
            and p < _CHANCE
            and (is_yearly or span > (4 + size) * period)
        ):
            rounded = (float(f"{period:.{digits}g}") for digits in range(1, 18))
            period = next(own for own in rounded if _share_of_a_wave(x, left, own) >= 0.93 * share)
            period = year if year and is_yearly else period
            length = f"{number(period)} {spec.data.date_unit}s" if year else number(period)
            text = (
                f"The residuals repeat along {name}, with a period of "
                f"{'a year' if period == year else length}."
            )
            is_fitted = any(
                isinstance(block, Fourier) and (block.features, block.period) == ((name,), period)
                for block in fit.design.blocks
            )
            text += (
                " The cycle has a shape that the model misses, or changes over time." * is_fitted
            )
            is_new = not any(
                KINDS[own.kind].periodic and own.parameter in (period, None) for own in bases
            )
            waved = with_bases(spec, {name: format_bases((*bases, Basis("fourier", 2, period)))})
            may_wave = is_new and spec.applies("basis") and not spec.needs_one_slope(name)
            # If no remedy ends it, as for a season that grows, one that predicts better will do.
            remedies = [Remedy("Add the cycle", waved, helps=h) for h in (None, predicts_better)]
            yield Finding(text, remedies * may_wave, p, [name])


def _clocks(case: Case) -> list[str]:
    """The numbers that could be a time: many values, with no wide gap between them."""
    names = case.numeric if len(case.numeric) <= 3 else sorted(case.encoding.dates)[:3]
    gaps = {name: np.diff(np.unique(case.inputs[name])) for name in names}
    return [name for name, own in gaps.items() if len(own) >= 23 and own.max() < own.sum() / 5]


CYCLE = Check(
    "cycle",
    "cycles",
    _cycles,
    [spare_rows(20), RESIDUALS, Need(_clocks, "no feature is like a time")],
)
