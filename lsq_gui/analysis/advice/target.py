"""Checks of the target's scale: unequal spread, and counts or shares fitted as plain numbers."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
lazy from scipy import special

from lsq_gui.analysis.advice.case import PLAIN_GAIN, Case, orthonormal, powers, ranks
from lsq_gui.analysis.advice.check import (
    AN_AMOUNT,
    RESIDUALS,
    TERMS,
    Check,
    Finding,
    Gravity,
    Need,
    Remedy,
    in_coefficient,
    in_r2,
    in_standard_error,
    spare_rows,
)
from lsq_gui.analysis.advice.shapes import power_law
from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.pipeline.guessing import words
from lsq_gui.analysis.prediction.calibration import calibrated_feature, has_unknowns, usual_weights
from lsq_gui.core.arrays import Floats, squared_norms
from lsq_gui.messages import counted

_CHANCE, _MIN_RATIO, _MAX_LOSS, _MAX_FEATURES = 0.006, 1.7, 1.2, 6
_CHANCE_IN_AN_ASSAY = 0.2  # 10% for growth alone: it is the rule there, and standards are few
_FEW, _COUNTED = 5, re.compile(r"n|no|num\w*|count|freq\w*|total|\w{2,}[^su]s")  # or a plural
_TRIALS = re.compile(r"(?i)n|total|trials?|tries|attempts|size|tested|exposed|n_?\w+|\w+_?total")


def _widening(case: Case, x: Floats, is_category: bool) -> tuple[float, float, bool]:
    """Along x: the widest spread over the narrowest, its p-value, and whether it grows."""
    slack = 1 - squared_norms(case.span.T)
    own = slack > 1e-6
    sizes, x = np.abs(case.residuals[own]) / np.sqrt(slack[own]), x[own]
    sizes = sizes.clip(max=np.quantile(sizes, 0.98))
    values, places = np.unique(x, return_inverse=True)
    if len(values) < 2 or (is_category and len(values) > len(x) / 8):
        return 1.0, 1.0, False
    if not is_category:
        places = np.unique((ranks(x) * 3 / len(x)).astype(np.intp), return_inverse=True)[1]
    trend = (
        places == np.arange(1, len(values))[:, None]
        if is_category
        else powers(ranks(x), 1 + (len(x) > 60))
    )
    trend = orthonormal(trend - trend.mean(axis=1, keepdims=True))
    roots, spare = np.sqrt(sizes) - np.sqrt(sizes).mean(), min(case.spare, len(x)) - len(trend)
    explained = float(((trend @ roots) ** 2).sum())
    p = special.fdtrc(
        len(trend),
        spare,
        explained / len(trend) / max(float((roots @ roots - explained) / spare), 1e-300),
    )
    means = (np.bincount(places, sizes) / np.bincount(places))[
        np.bincount(places) >= min(8, len(x) // 5)
    ]
    ratio = means.max(initial=0) / max(means.min(initial=np.inf), 1e-3 * sizes.mean())
    return float(ratio), float(p), bool(len(means) and means.argmax() == len(means) - 1)


def _along_the_fit(case: Case) -> tuple[float, float, bool]:
    return _widening(
        case, case.fitted.round(10 - int(np.log10(np.abs(case.fitted).max() or 1))), False
    )


def _logging(case: Case) -> list[Remedy]:
    def tells(fit: Fit, mended: Fit) -> str:
        evened = "the spread is then even" * (not SPREAD.findings(Case(mended)))
        return ", and ".join(filter(None, [evened, in_r2(fit, mended)]))

    def helps(fit: Fit, mended: Fit) -> bool:
        """Logs that fit far worse hide the spread behind their own misfit."""
        logged, usual = Case(mended), np.exp(np.log(case.rows.target).mean())
        noise = logged.noise * usual
        is_even = noise < _MAX_LOSS * case.noise and not SPREAD.findings(logged)
        return bool(is_even or noise < case.noise / _MAX_LOSS**2)

    spec = case.spec
    if not (spec.transform.is_identity and case.dataset.training.target.min() > 0):
        return []
    alone = Remedy(f"Fit log({case.fit.target})", spec.rescaled(transform="log"), tells, helps)
    return [*(replace(both, helps=helps) for both in power_law(case)[2]), alone]


def _evening(case: Case) -> Iterator[Remedy]:
    spec, fit = case.spec, case.fit
    x = calibrated_feature(fit)
    if x and has_unknowns(fit) and not spec.weighted_by and case.dataset.range_of(x)[0] > 0:
        name, expression = usual_weights(x)[1]
        weighted = spec.with_computed(name, expression).changed(weights=name)
        yield Remedy(f"Weight by {name}", weighted, in_coefficient)
    yield from _logging(case)
    if spec.applies("se"):
        yield Remedy("Use robust errors", spec.changed(se="hc3"), in_standard_error)


def _spread(case: Case) -> Iterator[Finding]:
    features = case.leading[:_MAX_FEATURES] if len(case.leading) > 1 or case.encoding.levels else []
    found, gain = [("the fitted value", *_along_the_fit(case))], case.gain_of_logs()
    for name in features:
        ratio, p, _ = _widening(case, case.inputs[name], name in case.encoding.levels)
        found.append((name, ratio, p * 2 * len(features), False))
    for name, ratio, p, grows in found:
        is_expected = grows and has_unknowns(case.fit)
        if p < (_CHANCE_IN_AN_ASSAY if is_expected else _CHANCE) and ratio > _MIN_RATIO:
            text = (
                f"The residuals' spread {'grows' if grows else 'changes'} {number(ratio, 2)}-fold "
                f"with {name}, so intervals of one width mislead."
            )
            # In an assay it is likelier than a stray top standard, which it looks like.
            p = 0.0 if is_expected else min(p, math.exp(-2 * gain))
            yield Finding(text, [*_evening(case)], p)
            return
    if gain > PLAIN_GAIN:
        text = f"{case.fit.target} varies by factors and not by steps: its log fits far better."
        yield Finding(text, _logging(case), math.exp(-2 * gain), needs_remedy=True)


def _trials(case: Case) -> str | None:
    """A column that is named for the tries, and that the successes never exceed."""
    y, columns = case.rows.target, case.columns
    for name in filter(_TRIALS.fullmatch, columns.kinds):
        if columns.kinds[name] == "number" and name != case.fit.target:
            tries = columns.number(name)[case.rows.positions]
            if (tries % 1 == 0).all() and (y <= tries).all() and (y > tries / 2).any():
                return name
    return None


def _squared_error(fit: Fit, case: Case) -> float:
    return float(
        np.mean((fit.transform.inverse(fit.predict(case.rows.inputs)) - case.rows.target) ** 2)
    )


def _counts(case: Case) -> Iterator[Finding]:
    spec, y, fitted, name = case.spec, case.dataset.training.target, case.fitted, case.fit.target
    noise, top = (case.noise, 1.0 if y.max() <= 1 else np.inf)
    is_whole, is_outside = bool((y % 1 == 0).all()), (fitted < 0) | (fitted > top)
    if y.min() < 0 or not (is_whole or top == 1):
        return
    impossible = "below 0" if top > 1 else "outside 0 to 1"
    harm = "so the fit ignores that their spread follows their size."
    if is_outside.any():
        harm = (
            f"and {counted(int(is_outside.sum() * len(y) / len(fitted)), 'prediction')} fall "
            f"{impossible}."
        )

    def tells(fit: Fit, mended: Fit) -> str:
        return f"no prediction or interval can then fall {impossible}"

    if top == 1:

        def fits_better(fit: Fit, mended: Fit) -> bool:
            return is_whole or _squared_error(mended, case) < 0.9 * _squared_error(fit, case)

        if is_whole or (is_outside.mean() > 0.02 and len(y) >= 20 and not has_unknowns(case.fit)):
            text = (
                f"{name} holds {'yes and no' if is_whole else 'proportions'} but is fitted as a "
                f"plain number, {harm}"
            )
            remedy = Remedy("Fit probabilities", spec.with_family("binomial"), tells, fits_better)
            yield Finding(text, [remedy], needs_remedy=True)
    elif tries := _trials(case):
        text = f"{name} looks like successes out of {tries}, but is fitted as a plain number."
        shares = spec.without_feature(tries).with_family("binomial").changed(trials=tries)
        yield Finding(
            text,
            [
                Remedy(
                    "Fit probabilities", shares, lambda *_: f"predictions then stay within {tries}"
                )
            ],
            needs_remedy=True,
        )
    elif len(y) >= 15:
        ratio, p, grows = _along_the_fit(case)
        is_near_zero = y.min() == 0 and np.mean(fitted < 2 * noise) > 0.15
        is_skewed = np.mean((y - y.mean()) ** 3) > 0.4 * y.std() ** 3

        def is_like_counts(fit: Fit, mended: Fit) -> bool:
            dispersion = mended.model.facts["dispersion"]
            worse = _squared_error(mended, case) / _squared_error(fit, case)
            return bool(dispersion > 0.5 and worse < 1.1 and (dispersion < 4 or y.min() == 0))

        # Far from 0, whole numbers are as often ages or angles.
        may_count = y.min() <= _FEW or any(map(_COUNTED.fullmatch, words(name)))
        if (is_near_zero and is_skewed) or (may_count and grows and p < _CHANCE and ratio > 1.3):
            text = f"{name} holds counts but is fitted as a plain number, {harm}"
            remedy = Remedy("Fit as counts", spec.with_family("poisson"), tells, is_like_counts)
            yield Finding(text, [remedy], needs_remedy=True)


SPREAD = Check(
    "spread",
    "unequal spread",
    _spread,
    [
        AN_AMOUNT,
        Need(
            lambda case: not case.spec.applies("se") or case.spec.uncertainty.se == "classic",
            "the errors allow for it",
        ),
        spare_rows(10),
        RESIDUALS,
    ],
    is_about_noise=True,
)
COUNTS = Check(
    "counts",
    "counts and proportions",
    _counts,
    [
        Need(
            lambda case: not case.fit.family.is_reweighted and case.spec.transform.is_identity,
            "the target has its own family or scale",
        ),
        TERMS,
        spare_rows(3),
        RESIDUALS,
    ],
    Gravity.WRONG_KIND,
)
