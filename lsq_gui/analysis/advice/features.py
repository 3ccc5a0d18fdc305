"""Checks of the features as a set: one that gives the target away, too many, or dependent ones."""

from collections.abc import Iterator
from itertools import compress

import numpy as np
lazy from scipy import special

from lsq_gui.analysis.advice.case import Case, orthonormal, ranks
from lsq_gui.analysis.advice.check import (
    GIVEN_TERMS,
    TERMS,
    Check,
    Finding,
    Gravity,
    Need,
    Remedy,
    error_ratio,
    in_error,
    in_r2,
    in_standard_error,
    spare_rows,
)
from lsq_gui.analysis.advice.diagnostics import variance_inflation
from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.pipeline.guessing import words
from lsq_gui.analysis.pipeline.remarks import worth_dropping
from lsq_gui.core.arrays import Floats
from lsq_gui.messages import listed

_MAX_INFLATION, _CHANCE = 10, 0.001
_MAX_SUMMANDS, _ROUNDED = 4, 1e-4


def _unexplained(y: Floats, *columns: Floats) -> float:
    """The share of y's variance that a line in the columns leaves; all of it, if it has none."""
    span, y = orthonormal(np.array([own - own.mean() for own in columns])), y - y.mean()
    left = y - span.T @ (span @ y)
    return float(left @ left / (y @ y)) if y.any() else 1.0


def _is_the_target(case: Case, name: str) -> bool:
    """Whether it is the target in other units or on another scale, up to rounding."""
    x, y, count = case.inputs[name], case.rows.target, len(case.rows)
    values, target = len(np.unique(x)), "".join(words(case.fit.target))
    if case.dataset.event:  # both outcomes are common, and it never errs
        order = np.argsort(x, kind="stable")
        is_pure = len(np.unique(np.array([x, y]), axis=1).T) == values
        is_cut = name in case.encoding.levels or np.count_nonzero(np.diff(y[order])) == 1
        return bool(
            is_pure
            and is_cut
            and min(y.sum(), count - y.sum())
            >= max(20, 5 * values * (name in case.encoding.levels))
        )
    if (
        name in case.encoding.levels
        or name in case.encoding.dates
        or 2 * values < min(len(np.unique(y)), 100)
    ):
        return False
    is_namesake = len(target) > 2 and target in "".join(words(name))
    if len(case.encoding.features) == 1 and not is_namesake:  # as in a calibration
        return False
    left, in_rank = _unexplained(y, x), _unexplained(ranks(y), ranks(x))
    if left < 1e-10 or (count >= 20 and in_rank < 1e-12 and values >= 20 and is_namesake):
        return True
    if count < 15 or min(left, in_rank * (20 if count < 100 else 5)) > (
        2e-3 if is_namesake else 5e-4
    ):
        return False
    # A law of nature leaves the other features something to explain, and a copy does not.
    others = [case.inputs[other] for other in case.numeric[:10] if other != name]
    alone = [ranks(y), ranks(x)] if in_rank < left else [y, x]
    rest = _unexplained(*alone, *others) / (_unexplained(*alone) or 1.0)
    return is_namesake or rest > 1 - (4 * len(others) + 10) / count or rest > 0.9


def _summands(case: Case) -> tuple[list[str], str]:
    """The leading features that add up to the target, or whose mean it is, up to its rounding."""
    names, y = case.numeric[:_MAX_SUMMANDS], case.rows.target
    columns = np.array([case.inputs[name] for name in names]).reshape(-1, len(y))
    if len(names) < 2 or (left := _unexplained(y, *columns)) > _ROUNDED:
        return [], ""
    centred = columns - columns.mean(axis=1, keepdims=True)
    slopes = np.linalg.lstsq(centred.T, y - y.mean())[0]
    is_used = np.abs(slopes) * centred.std(axis=1) > max(left**0.5, 1e-9) * y.std()
    last_digit = np.diff(np.unique(y)).min()
    for signs, how in (
        (np.sign(slopes) * is_used, "they add up to"),
        (is_used / max(is_used.sum(), 1), "their mean is"),
    ):
        if is_used.sum() > 1 and np.ptp(y - signs @ columns) <= 2 * last_digit + 1e-7 * y.std():
            return [*compress(names, is_used)], how
    return [], ""


def _leak(case: Case) -> Iterator[Finding]:
    fit, spec = case.fit, case.spec
    names = [name for name in case.leading[:20] if _is_the_target(case, name)]
    text = (
        f"{listed(names)} give{'s' * (len(names) == 1)} the target away: {fit.target} follows all "
        "but exactly."
    )
    if not names and not fit.family.link and case.spare >= 10:
        names, how = _summands(case)
        text = f"{listed(names)} give the target away: {how} {fit.target}."
    if names:
        others = tuple(name for name in spec.data.features or () if name not in names)
        remedy = Remedy(f"Untick {listed(names, 2)}", spec.changed(features=others), in_r2)
        yield Finding(text, [remedy] * bool(others), features=names)


def _overfit(case: Case) -> Iterator[Finding]:
    fit, spec, score = case.fit, case.spec, case.fit.validated
    assert score is not None
    validated, df, count = fit.validated_r2(score), fit.model.df, fit.count
    if fit.r2 is None or validated is None or df < 6:
        return
    if fit.r2 - validated < 0.1 and df < count:
        return
    if fit.design.groups and fit.design.width - len(fit.design.random) < count / 5:
        return  # a new group lacks its own intercept, which is no fault of the model
    if score.error < (1.5 if count > 40 else 3) * fit.training_error:
        return

    def predicts_far_better(fit: Fit, mended: Fit) -> bool:
        return error_ratio(fit, mended) < (0.8 if count > 40 else 0.6)

    def tells(fit: Fit, mended: Fit) -> str:
        return in_r2(fit, mended) if -1 < validated < 0.95 else in_error(fit, mended)

    text = (
        f"The model is overfitted: R² is {fit.r2:.2f} on its own rows, but {number(validated, 2)} "
        "on rows that it has not seen."
    )
    text = text if df < count else "The model is overfitted: it passes through every row."
    usual = spec.changed(lam=fit.estimator.usual_rule)
    specs = {"Let the data choose λ": usual} if spec.penalised else {}
    if spec.applies("basis"):
        specs |= {f"Use {name}": spec.changed(model=name, lam="cv") for name in ("ridge", "lasso")}
        specs["Use Auto"] = spec.with_model("auto")
    remedies = [Remedy(action, own, tells, predicts_far_better) for action, own in specs.items()]
    yield Finding(text, remedies, needs_remedy=df < count / 2)


def _dependence(case: Case) -> Iterator[Finding]:
    fit, spec, factors = case.fit, case.spec, variance_inflation(case.fit.analysis)
    names = [name for name in spec.data.features or () if factors.get(name, 0) > _MAX_INFLATION]
    if not names:
        return
    worst, others = max(factors[name] for name in names), max(fit.analysis.rank - 2, 1)
    spare = fit.count - others - 1
    if special.fdtrc(others, spare, (worst - 1) * spare / others) * len(factors) > _CHANCE:
        return
    names = [name for name in names if np.isinf(factors[name]) == np.isinf(worst)]
    how = "exactly" if np.isinf(worst) else f"closely (variance inflation up to {worst:,.0f})"
    text = (
        f"Other features predict {listed(names, 4)} {how}, so single coefficients are "
        f"{'not unique' if np.isinf(worst) else 'unsteady'}."
    )
    least = (
        worth_dropping(fit.analysis, names)
        if np.isinf(worst)
        else sorted(names, key=lambda n: case.leading.index(n) if n in case.leading else 1e9)[-1:]
    )

    def costs_nothing(fit: Fit, mended: Fit) -> bool:
        left = variance_inflation(mended.analysis) if not mended.lam else {}
        if np.isinf(worst):  # what is left is another, lesser matter
            left = {name: own for name, own in left.items() if np.isinf(own)}
        return not error_ratio(fit, mended) > 1.04 and all(
            left.get(n, 0) <= _MAX_INFLATION for n in names
        )

    remedies = [
        Remedy(f"Untick {n}", spec.without_feature(n), in_standard_error, costs_nothing)
        for n in least
    ]
    remedies.append(
        Remedy(
            "Use ridge",
            spec.changed(model="ridge", lam="cv"),
            lambda *fits: in_error(*fits) or "it predicts as well",
            costs_nothing,
        )
    )
    yield Finding(text, remedies, features=names)


LEAK = Check(
    "leak",
    "leaks of the target",
    _leak,
    [TERMS, Need(lambda case: case.fit.count >= 6, "too few rows")],
    gravity=Gravity.VOID,
)
OVERFIT = Check(
    "overfit",
    "overfitting",
    _overfit,
    [
        Need(lambda case: case.fit.validated, "nothing is validated"),
        Need(lambda case: not case.fit.rule, "the data chose λ"),
        Need(
            lambda case: case.spec.validation.method != "forward",
            "later rows may differ for other reasons",
        ),
    ],
    gravity=Gravity.UNTRUE_SCORES,
    is_never_a_symptom=True,
)
DEPENDENCE = Check(
    "dependence",
    "dependent features",
    _dependence,
    [
        Need(lambda case: len(case.leading) > 1, "there is one feature"),
        TERMS,
        GIVEN_TERMS,
        Need(lambda case: not case.spec.penalised, "the penalty steadies them"),
        Need(lambda case: case.spec.terms.intercept == "free", "there is no free intercept"),
        spare_rows(3),
    ],
)
