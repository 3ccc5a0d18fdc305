"""The fitted model, written out for reading."""

import math

import numpy as np

from lsq_gui.analysis.fit import Fit
from lsq_gui.core.bases.polynomial import Polynomial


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


def _digits_needed(fit: Fit) -> int:
    """Terms that cancel, as powers of a year do, must keep the digits that their sum is made of.

    The intercept shows how large they are: it has to cancel them too.
    """
    powers = (len(block.names) for block in fit.design.blocks if isinstance(block, Polynomial))
    spread = math.sqrt(fit.analysis.total_squares / fit.analysis.total.weight)
    parts = abs(float(fit.coefficients[0])) * 2 ** max(powers, default=1)
    if not (spread and 0 < parts / spread < math.inf):
        return 4
    return min(max(math.ceil(math.log10(parts / spread)) + 2, 4), 15)


def equation(fit: Fit, most: int | None = None) -> str:
    """The terms in use, or the first `most` of them."""
    names, values, digits = fit.design.report.names, fit.coefficients, _digits_needed(fit)
    used = np.flatnonzero(values[1:]) + 1
    parts = [number(values[0], digits)] if values[0] or not len(used) else []
    for term in used[:most]:
        sign = "−" if values[term] < 0 else "+"
        lead = f"{sign} " if parts else sign.strip("+")
        parts.append(f"{lead}{number(abs(values[term]), digits)}·{names[term]}")
    if most is not None and len(used) > most:
        parts.append(f"+ … ({len(used) - most:,} more)")
    return f"{fit.dataset.target_name} = {' '.join(parts)}"
