"""The fitted model, written out for reading."""

import numpy as np

from lsq_gui.analysis.fit import Fit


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


def equation(fit: Fit, digits: int = 4, most: int | None = None) -> str:
    """The terms in use, or the first `most` of them."""
    names, values = fit.design.report.names, fit.coefficients
    used = np.flatnonzero(values[1:]) + 1
    parts = [number(values[0], digits)] if values[0] or not len(used) else []
    for term in used[:most]:
        sign = "−" if values[term] < 0 else "+"
        lead = f"{sign} " if parts else sign.strip("+")
        parts.append(f"{lead}{number(abs(values[term]), digits)}·{names[term]}")
    if most is not None and len(used) > most:
        parts.append(f"+ … ({len(used) - most:,} more)")
    return f"{fit.dataset.target_name} = {' '.join(parts)}"
