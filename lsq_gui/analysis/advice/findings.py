"""What stands out in a fit, in plain sentences, each with a change of settings that acts on it.

A pattern must be both unlikely by chance and large enough to matter, so that well-behaved data
of any size get no remarks.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from lsq_gui.analysis.advice.diagnostics import RowStatistics, variance_inflation
from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.pipeline.remarks import worth_dropping
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases import KINDS, format_bases, parse_bases
from lsq_gui.core.bases.block import Basis
from lsq_gui.core.bases.fourier import roundest, strongest_period
from lsq_gui.messages import Message, listed
from lsq_gui.progress import checkpoint

_CHANCE = 0.001
_MAX_ROWS = 20_000
_MAX_FEATURES = 200
_FAR = 4


@dataclass(frozen=True)
class Finding:
    message: Message
    action: str = ""
    remedy: Spec | None = None


def findings(fit: Fit, rows: RowStatistics) -> list[Finding]:
    found = list(_dependence(fit))
    if fit.count >= 8 and rows.standardised.any():
        looks = [_influence, _curvature, _cycles, _unequal_spread, _autocorrelation]
        if fit.family.is_reweighted:  # which has its own law for the spread, or discounts outliers
            looks = [_influence if fit.family.link else _discounted, _curvature, _autocorrelation]
        for look in looks:
            found += look(fit, rows)
    return found


def _finding(code: str, text: str, action: str = "", remedy: Spec | None = None) -> Finding:
    return Finding(Message(code, text, "warning"), action, remedy)


def _bent(spec: Spec, feature: str, basis: str) -> Spec | None:
    is_fixed = spec.needs_one_slope(feature) or not spec.applies("basis")
    return None if is_fixed else spec.with_basis(feature, basis)


def _pattern(x: Floats, y: Floats, known: int, degree: int) -> tuple[float, float]:
    """The share of y that a polynomial in x explains beyond the first `known` powers, and its p."""
    from scipy import special

    degree = min(degree, len(np.unique(x)) - 1)
    added, spare = degree + 1 - known, len(x) - degree - 1
    if added < 1 or spare < 3:
        return 0.0, 1.0
    basis = np.linalg.qr(
        np.polynomial.chebyshev.chebvander(2 * (x - x.min()) / np.ptp(x) - 1, degree)
    ).Q
    parts = (basis.T @ y) ** 2
    total = y @ y - parts[:known].sum()
    if total <= 0:
        return 0.0, 1.0
    share = min(float(parts[known:].sum() / total), 1 - 1e-12)
    return share, float(special.fdtrc(added, spare, share / added / ((1 - share) / spare)))


def _curvature(fit: Fit, rows: RowStatistics) -> Iterator[Finding]:
    spec, chosen = fit.spec, np.arange(0, fit.count, -(-fit.count // _MAX_ROWS))
    inputs = fit.design.filled(fit.dataset.training.inputs.at(chosen))
    residuals = rows.standardised[chosen].clip(-3, 3)  # one wild row is not a curve
    features, shares = fit.dataset.encoding.numeric[:_MAX_FEATURES], {}
    for name in features:
        checkpoint()
        size = sum(basis.size for basis in parse_bases(spec.terms.basis_of(name))) or 1
        share, p = _pattern(inputs[name], residuals, 2, min(size + 2, 14))
        if p < _CHANCE / len(features) and share > (0.005 if fit.family.link else 0.02):
            shares[name] = share
    if shares:
        name = max(shares, key=shares.__getitem__)
        first, *others = parse_bases(spec.terms.basis_of(name)) or (None,)
        if first is None:
            action, basis = "Give it a spline", "spline:4"
        else:
            larger = replace(first, size=min(first.size + 2, KINDS[first.kind].largest_size))
            action, basis = "Enlarge its basis", format_bases((larger, *filter(None, others)))
        text = f"The residuals curve along {name}: the model misses some of its shape."
        yield _finding("curvature", text, action, _bent(spec, name, basis))


def _cycles(fit: Fit, rows: RowStatistics) -> Iterator[Finding]:
    spec, encoding = fit.spec, fit.dataset.encoding
    # The latest rows, since every so-manieth row would alias the short periods.
    chosen = np.arange(max(fit.count - _MAX_ROWS, 0), fit.count)
    inputs = fit.design.filled(fit.dataset.training.inputs.at(chosen))
    residuals = rows.standardised[chosen].clip(-3, 3)
    residuals -= residuals.mean()
    clocks = encoding.numeric if len(encoding.numeric) <= 3 else sorted(encoding.dates)[:3]
    for name in clocks:
        x, bases = inputs[name], parse_bases(spec.terms.basis_of(name))
        if len(np.unique(x)) < 24 or any(KINDS[basis.kind].periodic for basis in bases):
            continue
        # A cycle makes neighbours, or neighbours but one, correlate; that is quick to rule out.
        ordered = residuals[np.argsort(x)]
        if max(abs(ordered[lag:] @ ordered[:-lag]) for lag in (1, 2)) <= 0.1 * (ordered @ ordered):
            continue
        period, span = strongest_period(x, residuals), float(np.ptp(x))
        angle = 2 * np.pi * (x - x.min()) / period
        waves = np.column_stack([np.sin(angle), np.cos(angle)])
        share = residuals @ waves @ np.linalg.lstsq(waves, residuals)[0] / (residuals @ residuals)
        # Fisher's test of the largest of many periods.
        p = 8 * len(x) * max(1 - share, 0.0) ** (len(x) / 2 - 2)
        # What a basis leaves of a mere drift looks like a few cycles, and more for a larger one.
        fewest = 4 + sum(basis.size for basis in bases)
        if share > 0.3 and p < _CHANCE and span > fewest * period:
            year = encoding.year_of(name)
            period = roundest(period, span, year)
            length = f"{number(period)} {spec.data.date_unit}s" if year else number(period)
            text = f"The residuals repeat along {name}, with a period of "
            text += f"{'a year' if period == year else length}: the model misses a cycle."
            basis = format_bases((*bases, Basis("fourier", 2, period)))
            yield _finding("cycle", text, "Add the cycle", _bent(spec, name, basis))


def _unequal_spread(fit: Fit, rows: RowStatistics) -> Iterator[Finding]:
    step, spec = -(-fit.count // _MAX_ROWS), fit.spec
    order = np.argsort(rows.fitted[::step])
    sizes = np.abs(rows.standardised[::step][order])
    if np.ptp(rows.fitted) <= 1e-12 * np.abs(rows.fitted).max():
        return
    thirds = [float(part.mean()) for part in np.array_split(sizes, 3)]
    is_clear = _pattern(np.arange(float(len(sizes))), np.sqrt(sizes), 1, 2)[1] < _CHANCE
    if not is_clear or max(thirds) < 1.5 * min(thirds):
        return
    grows = thirds[2] == max(thirds)
    text = f"The residuals' spread {'grows' if grows else 'changes'} with the fitted value, "
    text += "so intervals of one width mislead."
    if grows and spec.transform.is_identity and fit.dataset.training.target.min() > 0:
        yield _finding(
            "unequal_spread", text, f"Fit log({spec.data.target})", spec.rescaled(transform="log")
        )
    elif spec.applies("se") and spec.uncertainty.se == "classic":
        yield _finding("unequal_spread", text, "Use robust errors", spec.changed(se="hc3"))
    else:
        yield _finding("unequal_spread", text)


def _autocorrelation(fit: Fit, rows: RowStatistics) -> Iterator[Finding]:
    spec, dataset = fit.spec, fit.dataset
    is_forward = spec.validation.method == "forward"
    clock = spec.validation.time_column if is_forward else min(dataset.encoding.dates, default=None)
    residuals = rows.standardised - rows.standardised.mean()
    if clock is not None:
        residuals = residuals[
            np.argsort(dataset.columns.number(clock)[rows.positions], kind="stable")
        ]
    correlation = float(residuals[1:] @ residuals[:-1] / (residuals @ residuals or 1.0))
    if correlation > max(0.25, 3.3 / np.sqrt(fit.count)) and not spec.data.counts:
        text = (
            f"Neighbouring rows have similar residuals (correlation {correlation:.2f}), so "
            "standard errors and shuffled folds are too optimistic."
        )
        if is_forward:
            yield _finding("autocorrelation", text)
        else:
            remedy = spec.changed(validation="forward", time_column=clock)
            yield _finding("autocorrelation", text, "Validate forward in time", remedy)


def _influence(fit: Fit, rows: RowStatistics) -> Iterator[Finding]:
    from scipy import special

    worst, wildest = int(rows.cooks.argmax()), int(np.abs(rows.standardised).argmax())
    # Judged against the noise of the other rows, since an outlier inflates σ and so hides itself.
    spare, own = max(fit.count - rows.df, 2), abs(rows.standardised[wildest])
    size = own * np.sqrt((spare - 1) / max(spare - own**2, 1e-9))
    if rows.cooks[worst] > 1 and (fit.count >= 30 or abs(rows.standardised[worst]) > 2.5):
        text = f"alone moves the fit a lot (Cook's distance {rows.cooks[worst]:.3g})"
    elif 2 * special.stdtr(spare - 1, -size) * fit.count < _CHANCE:
        worst = wildest
        text = f"lies {number(size, 2)} standard deviations from the fit of the rest"
    else:
        return
    position = int(rows.positions[worst])
    label = fit.dataset.columns.row_label(position, fit.spec.data.labels)
    text = f"R{label[1:]} {text}. Check that it is right."
    remedy = fit.spec.changed(excluded=tuple(sorted({*fit.spec.data.excluded, position})))
    yield Finding(Message("influential_row", text, "warning", [position]), "Exclude it", remedy)


def _discounted(fit: Fit, rows: RowStatistics) -> Iterator[Finding]:
    far = np.unique(rows.positions[np.abs(rows.standardised) > _FAR])
    if len(far):
        which = fit.dataset.columns.row_list(far)
        text = f"The fit discounts {which}, over {_FAR} robust standard deviations from it."
        yield Finding(Message("discounted", text, "info", far))


def _dependence(fit: Fit) -> Iterator[Finding]:
    if (
        fit.spec.penalised
        or fit.curve
        or fit.analysis.rank >= fit.count
        or fit.spec.terms.intercept != "free"
    ):
        return
    factors = variance_inflation(fit.analysis)
    if names := [name for name, factor in factors.items() if factor > 10]:
        worst = max(factors.values())
        how = "exactly" if np.isinf(worst) else f"closely (variance inflation up to {worst:,.0f})"
        text = f"Other features predict {listed(names)} {how}, so single coefficients are unsteady."
        action, remedy = "Use ridge", fit.spec.changed(model="ridge", lam="cv")
        for spare in worth_dropping(fit.analysis, names) if np.isinf(worst) else ():
            action, remedy = f"Untick {spare}", fit.spec.without_feature(spare)
        yield _finding("dependent_columns", text, action, remedy)
