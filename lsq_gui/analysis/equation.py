"""The fitted model, written out for reading."""

import math

import numpy as np

from lsq_gui.analysis.pipeline import Analysis, Fit
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.polynomial import Polynomial
from lsq_gui.messages import shortened


def number(value: float | None, digits: int = 4) -> str:
    """For display: a true minus sign, no exponent at everyday sizes, and a dash for no value."""
    if value is None or not np.isfinite(value):
        return "–"
    if 10**digits - 0.5 <= abs(value) < 1e9:
        text = f"{value:,.0f}"
    else:
        text = (
            f"{value + 0.0:,.{digits}g}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")
        )
    return text.replace("-", "−")


def _extents(analysis: Analysis) -> Floats:
    """How large each power gets; and 2 for the intercept, which other large terms must cancel."""
    report, powers = analysis.design.reported, dict[tuple[str, str], float]()
    for block in analysis.design.blocks:
        if isinstance(block, Polynomial):
            (feature,) = block.features
            far = np.float64(analysis.dataset.extent(feature))  # overflows to infinity
            powers |= {(feature, name): far**k for k, name in enumerate(block.names, 1)}
    keys = zip(report.owners[1:], report.names[1:], strict=True)
    return np.array([2.0, *(powers.get(key, 0.0) for key in keys)])


def _digits_needed(fit: Fit) -> int:
    """Terms that cancel, as powers of a year do, must keep the digits that their sum is made of."""
    analysis = fit.analysis
    with np.errstate(all="ignore"):
        parts = np.abs(fit.coefficients) @ analysis.memo("extents", lambda: _extents(analysis))
        excess = np.log10(parts / np.sqrt(analysis.null_loss / analysis.total.weight))
    return min(max(math.ceil(excess) + 2, 4), 15) if math.isfinite(excess) else 4


def equation(fit: Fit, most: int | None = None) -> str:
    """The terms in use, or the first `most` of them."""
    names, values, digits = fit.design.reported.names, fit.coefficients, _digits_needed(fit)
    used = np.flatnonzero(values[1:]) + 1
    parts = [number(values[0], digits)] if values[0] or not len(used) else []
    for term in used[:most]:
        sign = "−" if values[term] < 0 else "+"
        lead = f"{sign} " if parts else sign.strip("+")
        parts.append(f"{lead}{number(abs(values[term]), digits)}·{shortened(names[term])}")
    if most is not None and len(used) > most:
        parts.append(f"+ … ({len(used) - most:,} more)")
    return f"{shortened(fit.dataset.target_name)} = {' '.join(parts)}"
