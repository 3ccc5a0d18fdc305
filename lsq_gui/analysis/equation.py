"""The fitted model, written out for reading."""

import math

import numpy as np

from lsq_gui.analysis.pipeline import Analysis, Fit
from lsq_gui.analysis.pipeline.curves.setup import columns_of_curve
from lsq_gui.analysis.spec.curves import X, is_built_in, kind_of
from lsq_gui.core.arrays import EPSILON, Floats
from lsq_gui.core.bases.polynomial import Polynomial
from lsq_gui.data.expressions import with_names
from lsq_gui.messages import listed, shortened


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


def without_rounding(fit: Fit) -> Floats:
    """The coefficients, with 0 for those that an exact fit has only by rounding."""
    values, size = fit.coefficients, fit.analysis.problem.sizes[-1]
    if fit.curve or fit.training_error > (1e-13 * size) ** 2:
        return np.append(values[0] * (abs(values[0]) > 4 * EPSILON * size), values[1:])
    columns = dict(zip(fit.design.names, fit.analysis.problem.sizes.tolist(), strict=False))
    plain = [1.0, *(columns.get(name, np.inf) for name in fit.design.reported.names[1:])]
    with np.errstate(all="ignore"):
        extents = _extents(fit.analysis)
        return np.where(
            np.abs(values) * np.where(extents > 0, extents, plain) < 1e-14 * size, 0.0, values
        )


def _of_a_curve(fit: Fit, with_values: bool, is_short: bool = False) -> str:
    assert fit.curve is not None
    spec, tangent = fit.spec, fit.curve.tangent
    text = kind_of(spec.curve.curve).formula
    feature = columns_of_curve(spec.curve.curve, spec, fit.dataset.columns.kinds).get(X)
    if feature is not None and not (is_short and feature not in fit.dataset.encoding.logged):
        name = shortened(fit.dataset.encoding.label(feature))
        text = with_names(text, {X: "\0"}).replace(
            '"\0"', name if name.isidentifier() else f"“{name}”"
        )
    text = shortened(text.replace("**", "^").replace("*", "·").replace("-", "−"), 600)
    equals = "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}" if is_short else " = "
    values = [
        f"{name}{equals}{number(value)}"
        for name, value in zip(tangent.labels, tangent.point, strict=True)
    ]
    subject = fit.target if is_built_in(spec.curve.curve) else fit.dataset.target_name
    subject = "y" if is_short and subject == fit.target else subject
    return f"{shortened(subject)} = {text}" + f", with {listed(values, 16)}" * with_values


def figure_equation(fit: Fit) -> str:
    """For above a plot, whose axes say what a curve's x and y are."""
    return _of_a_curve(fit, True, is_short=True) if fit.curve else equation(fit, 12)


def equation(fit: Fit, most: int | None = None) -> str:
    """The terms in use, or the first `most` of them. A curve then leaves its values out."""
    if fit.curve:
        return _of_a_curve(fit, most is None)
    names, values, digits = fit.design.reported.names, without_rounding(fit), _digits_needed(fit)
    used = np.flatnonzero(values[1:]) + 1
    parts = [number(values[0], digits)] if values[0] or not len(used) else []
    for term in used[:most]:
        sign = "−" if values[term] < 0 else "+"
        lead = f"{sign} " if parts else sign.strip("+")
        parts.append(f"{lead}{number(abs(values[term]), digits)}·{shortened(names[term])}")
    if most is not None and len(used) > most:
        parts.append(f"+ … ({len(used) - most:,} more)")
    return f"{shortened(fit.dataset.target_name)} = {' '.join(parts)}"
