"""Checks for one row that steers the fit, and for a group of rows that hide each other."""

import math
from collections.abc import Iterator

import numpy as np
lazy from scipy import special

from lsq_gui.analysis.advice.case import FAR, Case, powers
from lsq_gui.analysis.advice.check import (
    AN_AMOUNT,
    RESIDUALS,
    Check,
    Finding,
    Need,
    Remedy,
    in_coefficient,
    spare_rows,
)
from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.core.arrays import Bools, Floats, Ints, alike
from lsq_gui.core.reweighting.unpenalised import s_estimate

_CHANCE = 0.01
_MAX_SEARCHED_ROWS, _MAX_SEARCHED_TERMS = 600, 60
_ROUGH_STEPS = 4  # of the robust fit, which only has to show where the far rows are


def _excluding(case: Case, positions: Ints) -> Remedy:
    action = "Exclude it" if len(positions) == 1 else "Exclude them"
    return Remedy(action, case.spec.excluding(positions.tolist()), in_coefficient)


def _influence(case: Case) -> Iterator[Finding]:
    rows, count = case.statistics, case.fit.count
    spare = max(count - rows.df, 2)
    for k in dict.fromkeys([int(rows.cooks.argmax()), int(np.abs(rows.standardised).argmax())]):
        # By the noise of the other rows, since an outlier inflates σ and so hides itself.
        own, cooks = abs(rows.standardised[k]), rows.cooks[k]
        size = (
            own
            if case.fit.family.link
            else own * math.sqrt((spare - 1) / max(spare - own**2, 1e-9))
        )
        p = float(2 * special.stdtr(spare - 1, -size) * count)
        is_remote = rows.leverage[k] > max(0.5, 4 * rows.df / count)
        if cooks > 1 and (is_remote or p < _CHANCE or count > 30 * rows.df):
            text = f"alone moves the fit a lot (Cook's distance {number(cooks, 2)})"
        elif p < _CHANCE / 2 and own**2 > 0.02 * spare:
            text = f"lies {number(size, 2)} standard deviations from the fit of the rest"
        else:
            continue
        positions = rows.positions[[k]]
        text = f"R{case.row_labels(positions)[1:]} {text}. Check that it is right."
        yield Finding(text, [_excluding(case, positions)], min(p, 1), rows=positions)


def _apart(x: Floats, y: Floats, is_far: Bools) -> tuple[Floats, Floats, float]:
    """Each row's residual and its t, by a fit without the far ones; and that fit's RSS."""
    inverse = np.linalg.pinv(x[:, ~is_far], 1e-9)
    left = y - y[~is_far] @ inverse @ x
    squares, spare = float(left[~is_far] @ left[~is_far]), int((~is_far).sum()) - len(x)
    leverages = np.vecdot(x.T @ (inverse.T @ inverse), x.T)
    variances = max(squares, 1e-24 * float(y @ y)) / spare * np.where(is_far, 1 + leverages, 1.0)
    return left, left / np.sqrt(variances), squares


def _local_spread(left: Floats, fitted: Floats, is_far: Bools) -> Floats:
    """How much wider than usual the residuals lie at each fitted value, at least 1."""
    places = np.searchsorted(np.sort(fitted[~is_far]), fitted).astype(np.float64)
    trend, sizes = np.vstack([np.ones(len(left)), powers(places, 2)]).T, np.abs(left[~is_far])
    usual = trend @ np.linalg.lstsq(trend[~is_far], sizes)[0]
    return np.asarray((usual / sizes.mean()).clip(1) ** 2)  # leaving the far rows out flattens it


def _agreeing(case: Case, is_far: Bools) -> Bools:
    """In a replicated design: the rows whose replicates are all far, and so bear them out."""
    sets = alike((case.inputs[name] for name in case.encoding.features), len(is_far))
    sizes = np.bincount(sets)
    is_replicated = np.mean(sizes[sets] > 1) > 0.8
    return np.asarray(((np.bincount(sets, is_far) == sizes) & (sizes > 1))[sets] & is_replicated)


def _outliers(case: Case) -> Iterator[Finding]:
    x, y = case.span, case.residuals
    count, some = len(y), np.random.default_rng(0).permutation(len(y))[:_MAX_SEARCHED_ROWS]
    w, scale = s_estimate(x[:, some] * math.sqrt(count), y[some], _ROUGH_STEPS)
    left = y - w @ x * math.sqrt(count)
    scale = max(scale, 0.01 * float(y.std()))  # where many rows agree to the last digit
    is_far = np.abs(left) > 3 * scale
    for _ in range(3):
        if not 1 < is_far.sum() < case.spare / 2:
            return
        left, t, squares = _apart(x, y, is_far)
        t /= (
            _local_spread(left, case.fitted + (y - left) / case.roots, is_far) if count >= 40 else 1
        )
        is_far = np.abs(t) > FAR
    is_far &= ~_agreeing(case, is_far)
    if not 1 < (far := int(is_far.sum())) < min(case.spare / 2, count / 3):
        return
    # An F test of the group, allowing for all the groups of its size that could have been picked.
    squares, spare = max(_apart(x, y, is_far)[2], 1e-24 * float(y @ y)), case.spare - far
    p = float(special.fdtrc(far, spare, (y @ y - squares) / far / (squares / spare)))
    p = math.exp(min(math.log(p or 1e-320) + math.log(math.comb(count, far)), 0)) if p else 0.0
    if p > _CHANCE or squares / spare > 0.75 * (y @ y) / case.spare:
        return
    positions = np.unique(case.rows.positions[is_far])
    which = f"R{case.row_labels(positions)[1:]}"
    if count < case.fit.count:
        which = f"About {far / count:.1%} of the rows, such as {case.row_labels(positions[:3])},"
    text = (
        f"{which} lie far from the pattern of the rest: a group of outliers. Check that they are "
        "right."
    )

    def resists(fit: Fit, mended: Fit) -> bool:
        return bool(mended.model.facts["scale"] < 0.95 * case.noise)

    robust = Remedy("Fit robustly", case.spec.with_family("robust"), in_coefficient, resists)
    yield Finding(
        text,
        [robust, *[_excluding(case, positions)] * (count == case.fit.count)],
        p,
        rows=positions,
    )


_NOT_ROBUST = Need(lambda case: not case.fit.family.is_robust, "a robust fit discounts them")
INFLUENCE = Check(
    "influence", "influence", _influence, [spare_rows(3), RESIDUALS, _NOT_ROBUST], kin="outliers"
)
OUTLIERS = Check(
    "outliers",
    "outliers",
    _outliers,
    [
        AN_AMOUNT,
        _NOT_ROBUST,
        spare_rows(8),
        Need(lambda case: len(case.span), "no term varies"),
        RESIDUALS,
        Need(
            lambda case: case.is_narrow and len(case.span) <= min(_MAX_SEARCHED_TERMS, case.spare),
            "too many terms",
        ),
    ],
)
