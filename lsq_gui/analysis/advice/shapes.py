"""Checks for a shape that the model misses: a bend, a log, levels or a pair."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np

from lsq_gui.analysis.advice.case import PLAIN_GAIN, Case, Gain, indicators, powers, ranks
from lsq_gui.analysis.advice.check import (
    GIVEN_TERMS,
    NUMBERS,
    RESIDUALS,
    TERMS,
    Check,
    Finding,
    Gravity,
    Need,
    Remedy,
    chance,
    chance_of,
    error_ratio,
    in_r2,
    in_test,
    spare_rows,
)
from lsq_gui.analysis.equation import number
from lsq_gui.analysis.inference.pure_error import lack_of_fit, replicates
from lsq_gui.analysis.inference.tests import FTest
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.pipeline.curves.ranking import is_dilution_series
from lsq_gui.analysis.pipeline.guessing import is_code, is_subject, words
from lsq_gui.analysis.prediction.calibration import has_unknowns
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases import KINDS, format_bases, parse_bases
from lsq_gui.core.bases.block import Basis
from lsq_gui.messages import listed

_CHANCE, _CHANCE_OF_A_PAIR, _CHANCE_OF_LACK = 0.01, 0.003, 0.025
_MAX_CODES, _MAX_NAMED_CODES, _MAX_MENDED, _MAX_PAIRED, _MAX_PRODUCTS = 12, 30, 4, 8, 40
_AMOUNT = re.compile(r"dose|conc\w*|time|age|days?|weeks?|years?|temp\w*|level|count|n|num\w*|size")


@dataclass(frozen=True)
class _Bend:
    """What the residuals show along one numeric feature."""

    kind: str  # "codes", "log", "curvature", or "" for nothing
    gain: Gain
    values: int
    is_parabola: bool = False


def _wants_a_log(case: Case, name: str, best: Gain) -> bool:
    """Whether its log, in place of it, would gain about as much as a free curve."""
    x, roots, design = case.inputs[name], case.roots, case.fit.design
    if x.min() <= 0 or x.max() < 4 * x.min() or name in case.encoding.dates | case.encoding.logged:
        return False
    partial = case.residuals + roots * x * case.fit.model.slopes[design.owners.index(name)]
    left = [
        np.linalg.lstsq(np.column_stack([roots, roots * own]), partial)[1].sum()
        for own in (x - x.mean(), np.log(x / x.mean()))
    ]
    is_skewed = x.max() > 20 * np.median(x)
    return bool(left[0] - left[1] > (0.5 if is_skewed else 0.85) * best.share * left[0])


def _bend(case: Case, name: str) -> _Bend:
    x, spec = case.inputs[name], case.spec
    values, size = np.unique(x), sum(b.size for b in parse_bases(spec.terms.basis_of(name))) or 1
    size = len(case.span) if case.fit.curve else size
    count, line = len(values), x[None]
    if count < 3:
        return _Bend("", Gain(), count)
    degree = int(min(size + 3, count - 1, 16, size + max(case.spare // 4, 1)))
    parabola = case.gain(powers(x, 2), line)
    free = (
        case.gain(np.vstack([powers(ranks(x), degree), powers(x, 2)]), line)
        if degree > 2
        else parabola
    )
    tests, best = len(case.numeric) * (1 + (degree > 2)), min(parabola, free, key=lambda own: own.p)
    is_plain = not case.fit.curve and name not in case.encoding.logged | case.encoding.dates
    is_plain &= name in case.fit.design.plain_features or (
        name in case.fit.design.owners and not parse_bases(spec.terms.basis_of(name))
    )

    def is_clear(gain: Gain) -> bool:
        return gain.p * tests < _CHANCE and gain.share > case.least_share

    if is_plain and (values % 1 == 0).all() and 2 * count <= len(x) and count <= _MAX_NAMED_CODES:
        levels = case.gain(indicators(x), line)
        if is_code(name):
            return _Bend("codes", replace(levels, p=0.0), count)
        if (
            count <= _MAX_CODES
            and is_clear(levels)
            and not any(map(_AMOUNT.fullmatch, words(name)))
        ):
            smooth = np.vstack([powers(x, 2), np.log(x - min(values[0], 1) + 1)][: 1 + (count > 5)])
            is_jagged = case.gain(indicators(x), smooth).p < 0.02
            if is_jagged or (count <= 4 and values[0] in (0, 1) and np.ptp(values) == count - 1):
                return _Bend("codes", levels, count)
    if not is_clear(best):
        return _Bend("", best, count)
    if is_plain and _wants_a_log(case, name, max(parabola, free, key=lambda own: own.share)):
        return _Bend("log", best, count)
    beyond = free.share - parabola.share
    is_parabola = size == 1 and beyond < min(0.15 * free.share, 0.5 * (1 - parabola.share))
    return _Bend("curvature", best, count, is_parabola)


def _bends(case: Case, kind: str) -> dict[str, _Bend]:
    found = case.fit.memo("bends", lambda: {name: _bend(case, name) for name in case.numeric})
    names = sorted((n for n in found if found[n].kind == kind), key=lambda n: -found[n].gain.share)
    return {name: found[name] for name in names[:_MAX_MENDED]}


def predicts_better(fit: Fit, mended: Fit) -> bool:
    """Or, with too few rows for validation to tell, fits far better."""
    return error_ratio(fit, mended) < 1 or (
        fit.count < 20 and mended.model.loss < fit.model.loss / 3
    )


def _as_categories(spec: Spec, names: list[str]) -> Spec:
    bases = tuple(pair for pair in spec.terms.bases if pair[0] not in names)
    return spec.changed(categorical=(*spec.data.categorical, *names), bases=bases)


def _codes(case: Case) -> Iterator[Finding]:
    if not (found := _bends(case, "codes")):
        return
    names, one = list(found), len(found) == 1

    def matters(fit: Fit, mended: Fit) -> bool:
        return not all(chance_of(name, mended) > 0.2 for name in names)

    text = (
        f"{listed(names)} {'holds' if one else 'hold'} a few whole numbers that look like codes, "
    )
    text += f"but {'is' if one else 'each is'} fitted as a slope."
    action = "Make it a category" if one else "Make them categories"
    remedy = Remedy(action, _as_categories(case.spec, names), partial(in_test, names[0]), matters)
    yield Finding(text, [remedy], features=names, needs_remedy=True)


def power_law(case: Case) -> tuple[list[str], float, list[Remedy]]:
    """The features whose logs, with the target's, fit far better; that gain; and its remedy."""
    spec, encoding = case.spec, case.encoding
    plain = {*case.fit.design.plain_features} - encoding.dates - encoding.logged
    ranges = {name: case.dataset.range_of(name) for name in case.numeric if name in plain}
    ratio = 1.3 if len(case.numeric) <= 2 else 10
    names = [name for name, (low, high) in ranges.items() if 0 < ratio * low < high]
    names = [name for name in names if len(np.unique(case.inputs[name])) > 4][:_MAX_MENDED]
    if not names or (gain := case.gain_of_logs(names)) < max(PLAIN_GAIN, case.gain_of_logs() + 3):
        return [], 0.0, []
    names = [n for n in names if gain - case.gain_of_logs({*names} - {n}) > 2] or names

    def is_straight(fit: Fit, mended: Fit) -> bool:
        return not _is_bent(Case(mended), names)

    both = spec.rescaled(transform="log", logged=(*spec.data.logged, *names))
    return names, gain, [Remedy("Take logs of both sides", both, in_r2, is_straight)]


def _is_bent(case: Case, names: list[str]) -> bool:
    return any(name in _bends(case, kind) for kind in ("curvature", "log") for name in names)


def _log(case: Case) -> Iterator[Finding]:
    names, gain, remedies = power_law(case)
    if _is_bent(case, names):
        text = f"{case.fit.target} follows a power of {listed(names)}: their logs fit far better."
        yield Finding(text, remedies, math.exp(-2 * gain), names, needs_remedy=True)
    if not (found := _bends(case, "log")):
        return
    spec, names, p = case.spec, list(found), min(own.gain.p for own in found.values())
    logged = spec.changed(logged=(*spec.data.logged, *names))
    text = (
        f"{case.dataset.target_name} follows the log of {listed(names)} better than a line "
        f"({chance(p)})."
    )
    action = f"Take the log of {names[0]}" if len(names) == 1 else "Take their logs"
    yield Finding(text, [Remedy(action, logged, helps=predicts_better)], p, names)


def with_bases(spec: Spec, bases: dict[str, str]) -> Spec:
    for name, basis in bases.items():
        spec = spec.with_basis(name if len(spec.data.features or ()) > 1 else None, basis)
    return spec


def _bending(case: Case, found: dict[str, _Bend]) -> Iterator[Remedy]:
    spec, bases = case.spec, {}
    best_curve = spec.with_curve("power").changed(curve="")
    if case.fit.curve:
        yield Remedy("Take the best curve", best_curve)
        return
    if has_unknowns(case.fit) and is_dilution_series(case.inputs[next(iter(found))]):
        yield Remedy("Fit a standard curve", best_curve, helps=predicts_better)
    for name, bend in found.items():
        first, *others = parse_bases(spec.terms.basis_of(name)) or [Basis("poly", 1)]
        if first.functions:
            first, others = Basis("spline", 4), []
        elif first.size == 1:
            is_short = bend.is_parabola or bend.values < 6 or case.spare < 8
            first = Basis("poly", 2) if is_short else Basis("spline", 4)
        else:
            first = replace(first, size=min(first.size + 2, KINDS[first.kind].largest_size))
        if not spec.needs_one_slope(name):
            bases[name] = format_bases((first, *others))
    action = {"poly:2": "Fit a quadratic", "spline:4": "Fit a spline"}.get(
        "".join({*bases.values()}), "Let it bend more" if len(bases) == 1 else "Let them bend"
    )
    few = [name for name, bend in found.items() if bend.values == 3]
    if few == list(found):  # a quadratic would be the same fit, with a curve between the levels
        yield Remedy("Fit each level", _as_categories(spec, few), helps=predicts_better)

    def leaves_no_bend(fit: Fit, mended: Fit) -> bool:
        left = _bends(Case(mended), "curvature")
        return predicts_better(fit, mended) and left.keys().isdisjoint(found)

    supple = dict.fromkeys(
        (name for name in bases if len(parse_bases(bases[name])) == 1), "spline:8"
    )
    for helps in (leaves_no_bend, predicts_better) if bases else ():
        yield Remedy(action, with_bases(spec, bases), helps=helps)
        yield Remedy("Fit a spline", with_bases(spec, supple), helps=helps)


def _curvature(case: Case) -> Iterator[Finding]:
    if found := _bends(case, "curvature"):
        p = min(own.gain.p for own in found.values())
        text = (
            f"The data curve along {listed([*found])} in a way that the model misses ({chance(p)})."
        )
        yield Finding(text, [*_bending(case, found)], p, [*found])


def _pair(case: Case) -> Iterator[Finding]:
    spec = case.spec
    bases = {name: parse_bases(spec.terms.basis_of(name)) for name in case.numeric}
    bent = {n for n, own in bases.items() if own and own[0].size > 1 and len(own) == 1}

    def columns(name: str) -> Floats:
        x = case.inputs[name]
        own = indicators(x) if name in case.encoding.levels else x[None]
        own = powers(ranks(x), 2) if name in bent else own
        return np.asarray(own - own.mean(axis=1, keepdims=True))

    names = [n for n in case.leading if len(case.encoding.levels.get(n, ())) <= _MAX_CODES]
    names = [name for name in names if not is_subject(name)]  # with a block, that is the noise
    sides, gains = {name: columns(name) for name in names[:_MAX_PAIRED]}, {}
    for a, b in combinations(sides, 2):
        if 0 < len(sides[a]) * len(sides[b]) <= _MAX_PRODUCTS:
            products = (sides[a][:, None] * sides[b]).reshape(-1, len(case.rows))
            gains[a, b] = case.gain(products, np.vstack([sides[a], sides[b]]))
    for (a, b), gain in sorted(gains.items(), key=lambda item: -item[1].share):
        if gain.p * len(gains) < _CHANCE_OF_A_PAIR and gain.share > 2 * case.least_share:
            text = (
                f"The effect of {a} depends on {b} ({chance(gain.p)}), and the model gives it one "
                "for all."
            )
            paired = spec.with_pair((a, b), True)
            # Beside a curve, a straight interaction would misstate the differences at its ends.
            specs = [paired.changed(basis_interactions=True)] * bool(bent & {a, b}) + [paired]
            remedies = [Remedy("Add their interaction", s, helps=predicts_better) for s in specs]
            yield Finding(text, remedies, gain.p, [f"{a}:{b}"], needs_remedy=True)


def _plain_lack(fit: Fit) -> FTest | None:
    """The test of lack of fit, if it finds enough to matter."""
    if (test := lack_of_fit(fit)) is None:
        return None
    excess = test.terms * (test.statistic - 1) / (test.terms * test.statistic + test.df)
    # With many sets of few rows, slight differences in their noise would pass for it.
    is_plain = test.p < _CHANCE_OF_LACK and excess > 0.05 and test.statistic > 1.5 and test.df > 1
    return test if is_plain else None


def _lack_of_fit(case: Case) -> Iterator[Finding]:
    spec, test = case.spec, _plain_lack(case.fit)
    if test is None:
        return

    def helps(fit: Fit, mended: Fit) -> bool:
        """Enough terms end any lack of fit, so they must predict better too."""
        return _plain_lack(mended) is None and predicts_better(fit, mended)

    text = (
        "The model misses the means of replicates by more than their scatter allows (lack of "
        f"fit, F = {number(test.statistic)}, {chance(test.p)})."
    )
    remedies = []
    if spec.applies("basis"):
        values = {name: len(np.unique(case.inputs[name])) for name in case.numeric}
        plain = [n for n in values if values[n] > 2 and not parse_bases(spec.terms.basis_of(n))]
        crossed = spec.changed(all_interactions=len(case.leading) > 1)
        remedies = [
            Remedy("Add the interactions", crossed),
            Remedy(
                "Fit a full quadratic" if len(case.leading) > 1 else "Fit a quadratic",
                with_bases(crossed, dict.fromkeys(plain, "poly:2")),
            ),
            Remedy(
                "Fit each level",
                _as_categories(crossed, [n for n in plain if values[n] <= _MAX_CODES]),
            ),
        ]
        if case.encoding.levels and max(values.values(), default=0) <= 4:  # a factorial design
            remedies.insert(1, remedies.pop())
    yield Finding(text, [replace(own, helps=helps) for own in remedies], test.p)


_SHAPED = spare_rows(3), RESIDUALS, NUMBERS, GIVEN_TERMS
CODES = Check("codes", "codes as slopes", _codes, (*_SHAPED, TERMS), Gravity.WRONG_KIND)
LOG = Check("log", "logs", _log, (*_SHAPED, TERMS), topic="shape")
CURVATURE = Check("curvature", "curvature", _curvature, _SHAPED, topic="shape")
LACK_OF_FIT = Check(
    "lack_of_fit",
    "lack of fit",
    _lack_of_fit,
    [
        Need(lambda case: replicates(case.fit.analysis).df, "no rows are replicates"),
        Need(
            lambda case: replicates(case.fit.analysis).df >= min(case.fit.count / 20, 30),
            "too few rows are replicates",
        ),
        Need(lambda case: case.fit.is_least_squares, "it is no plain least-squares fit"),
        Need(lambda case: lack_of_fit(case.fit), "the replicates leave nothing to test"),
    ],
    topic="shape",
)
PAIR = Check(
    "interaction",
    "leading interactions",
    _pair,
    [
        Need(lambda case: len(case.leading) > 1, "there is one feature"),
        spare_rows(8),
        RESIDUALS,
        TERMS,
        GIVEN_TERMS,
    ],
)
