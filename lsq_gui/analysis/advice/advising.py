"""Runs every check, tries the remedies, and keeps one remark for each cause.

A finding is a symptom if another's remedy makes it go away. Where two remedies mend each other's
findings, the likelier finding is the cause.
"""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from lsq_gui.analysis.advice import cycles, features, related_rows, shapes, target, unusual_rows
from lsq_gui.analysis.advice.case import Case
from lsq_gui.analysis.advice.check import Check, Finding, Gravity, Remedy, error_ratio
from lsq_gui.analysis.pipeline import Fit, Pipeline
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.messages import InputError, Message
from lsq_gui.progress import checkpoint

_MAX_TRIED = 2  # findings of one check
_FAR_WORSE = 4  # times the squared error; new terms that predict so badly are no remedy
_MOSTLY_MISFIT = 0.25  # a remedy leaves less than this share of the squared error
CHECKS = {
    check.code: check
    for check in (
        *(features.LEAK, related_rows.DUPLICATES, related_rows.GROUPS, features.OVERFIT),
        *(target.COUNTS, shapes.CODES, shapes.LOG, shapes.CURVATURE, shapes.LACK_OF_FIT),
        *(shapes.PAIR, cycles.CYCLE, unusual_rows.OUTLIERS, unusual_rows.INFLUENCE),
        *(target.SPREAD, related_rows.ORDER, features.DEPENDENCE),
    )
}


@dataclass(frozen=True)
class Remark:
    finding: Message
    action: str = ""
    gain: str = ""  # of the remedy
    remedy: Spec | None = None

    @property
    def text(self) -> str:
        if not self.action:
            return self.finding.text
        return f"{self.finding.text} {self.action}{': ' * bool(self.gain)}{self.gain}."


@dataclass(frozen=True)
class Advice:
    remarks: list[Remark]  # the most important first
    checked: list[str]
    unchecked: dict[str, str]  # each with the reason


@dataclass(frozen=True, eq=False)
class _Tried:
    check: Check
    finding: Finding
    remedy: Remedy | None = None
    mended: Case | None = None
    error_ratio: float = 1.0  # of the mended fit to this one
    is_rescaling: bool = False  # whether the remedy transforms the target

    def is_gone_in(self, case: Case, by: Check) -> bool:
        codes = {self.check.code, *[self.check.kin] * (by is not self.check)} - {""}
        return not any(
            self.finding.overlaps(own) for code in codes for own in CHECKS[code].findings(case)
        )

    def mends(self, other: _Tried) -> bool:
        """Whether its remedy ends the other finding, or takes out rows that swamp it."""
        if self is other or self.mended is None:
            return False
        if other.check.is_never_a_symptom and not len(self.finding.rows):
            return False
        if other.mended is None and self.check.topic == other.check.topic != "":
            return True  # one remark on it is enough, and this one can be acted on
        if other.check.is_about_noise and self.error_ratio < _MOSTLY_MISFIT:
            return True  # the residuals are not the noise yet
        if self.is_rescaling and len(other.finding.rows) and not other.mends(self):
            return True  # the scale is wrong whatever those rows are, so they are judged on the new
        if self.is_rescaling and not self.is_gone_in(self.mended, self.check):
            return False  # on a scale that is still wrong, another pattern may only be hidden
        is_swamping = (
            len(self.finding.rows) > 1
            and other.mended is not None
            and other.check.gravity is self.check.gravity
            and other.mended.fit.transform is self.mended.fit.transform
            and self.mended.noise < 0.75 * other.mended.noise
        )
        return is_swamping or other.is_gone_in(self.mended, self.check)


def _tried(case: Case, check: Check, finding: Finding, pipeline: Pipeline) -> _Tried | None:
    for remedy in finding.remedies:
        if remedy.spec == case.spec:
            continue
        try:
            mended = Case(pipeline.fit(case.fit.table, remedy.spec))
            ratio, old = error_ratio(case.fit, mended.fit), case.fit.transform
            is_rescaling = mended.fit.transform is not old and not mended.fit.family.link
            found = _Tried(check, finding, remedy, mended, ratio, is_rescaling)
            is_usable = mended.fit.is_unique or not case.fit.is_unique
            is_reshaped = mended.spec.terms != case.spec.terms
            is_usable &= not (is_reshaped and ratio > _FAR_WORSE)
            if is_usable and (
                remedy.helps(case.fit, mended.fit)
                if remedy.helps
                else found.is_gone_in(mended, check)
            ):
                return found
        except InputError:  # such as a remedy that is too large for these data
            continue
    return None if finding.needs_remedy else _Tried(check, finding)


def _change(case: Case, tried: _Tried) -> float:
    """How much its remedy changes the answer: the predictions in σ, and the error by its log."""
    fit = case.fit
    if tried.mended is None:
        return 0.0
    mended, positions = tried.mended.fit, case.rows.positions
    rows = mended.dataset.training
    own = np.flatnonzero(np.isin(rows.positions, positions))[:2000]
    old = fit.transform.inverse(case.fitted[np.searchsorted(positions, rows.positions[own])])
    new = mended.transform.inverse(mended.predict(rows.at(own).inputs))
    noise = np.std(
        fit.transform.inverse(case.fitted)
        - (case.rows.target if fit.family.link else fit.transform.inverse(case.rows.target))
    )
    moved = np.sqrt(np.mean(np.minimum(np.abs(new - old) / (noise or 1.0), 2) ** 2))
    is_validated_anew = mended.spec.validation != fit.spec.validation
    optimism = np.log(max(np.nan_to_num(tried.error_ratio), 1)) if is_validated_anew else 0.0
    return float(np.nan_to_num(moved) + optimism / 2)


def _is_likelier(one: _Tried, other: _Tried) -> bool:
    """Of two findings that explain each other.

    A shape can be bent through odd rows, and the ends of a curve look like odd rows. There the
    remedy that leaves less noise wins, and one row is no ground for a shape.
    """
    if one.check.gravity != other.check.gravity:
        return one.check.gravity < other.check.gravity
    is_one_scale = len({own.mended and own.mended.fit.transform for own in (one, other)}) == 1
    if is_one_scale and (len(one.finding.rows) > 0) != (len(other.finding.rows) > 0):
        noises = [
            own.mended.noise * {0: 1.0, 1: 0.75}.get(len(own.finding.rows), 0.85)
            for own in (one, other)
            if own.mended
        ]
        return noises[0] < noises[1]
    places = [[*CHECKS].index(own.check.code) for own in (one, other)]
    return (one.finding.p, places[0]) < (other.finding.p, places[1])


def _causes(found: list[_Tried]) -> list[_Tried]:
    mended = {one: [other for other in found if one.mends(other)] for one in found}

    def is_behind(one: _Tried, other: _Tried) -> bool:
        if other not in mended[one]:
            return False
        return one not in mended[other] or _is_likelier(one, other)

    causes: list[_Tried] = []
    for own in sorted(found, key=lambda own: sum(is_behind(one, own) for one in found)):
        if not any(own in mended[cause] for cause in causes):
            causes.append(own)
    return causes


def _advice(fit: Fit, pipeline: Pipeline) -> Advice:
    case, found = Case(fit), list[_Tried]()
    reasons = {code: check.why_not(case) for code, check in CHECKS.items()}
    for done, (code, check) in enumerate(CHECKS.items()):
        checkpoint("Checking the model", done / len(CHECKS))
        tried = (_tried(case, check, own, pipeline) for own in check.findings(case)[:_MAX_TRIED])
        found += islice(filter(None, tried), 1)
        if found and found[0].check.gravity is Gravity.VOID:
            reasons |= {own: "mend the above first" for own in CHECKS if own != code}
            break
    causes, remarks = _causes(found), []
    causes.sort(key=lambda own: (own.check.gravity, -_change(case, own)))
    for own in causes:
        message = Message(own.check.code, own.finding.text, "warning", own.finding.rows)
        if own.remedy and own.mended:
            gain = own.remedy.tells(fit, own.mended.fit)
            remarks.append(Remark(message, own.remedy.action, gain, own.mended.spec))
        else:
            remarks.append(Remark(message))
    return Advice(
        remarks,
        [CHECKS[code].title for code, reason in reasons.items() if not reason],
        {CHECKS[code].title: reason for code, reason in reasons.items() if reason},
    )


def advice(fit: Fit, pipeline: Pipeline | None = None) -> Advice:
    """It refits the model for each remedy. A `pipeline` keeps those fits for when one is taken."""
    return fit.memo("advice", lambda: _advice(fit, pipeline or Pipeline()))


def coverage(found: Advice) -> list[str]:
    """In sentences: what was checked, and what could not be."""
    by_reason: dict[str, list[str]] = {}
    for title, reason in found.unchecked.items():
        by_reason.setdefault(reason, []).append(title)
    unchecked = "; ".join(f"{', '.join(titles)} ({why})" for why, titles in by_reason.items())
    lead = "Checked" if found.remarks else "Nothing stands out in these checks"
    return [f"{lead}: {', '.join(found.checked)}."] * bool(found.checked) + [
        f"Not checked: {unchecked}."
    ] * bool(unchecked)
