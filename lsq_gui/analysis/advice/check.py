"""What a check is made of, and the ways to say what a remedy gains."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto

import numpy as np

from lsq_gui.analysis.advice.case import Case
from lsq_gui.analysis.equation import number
from lsq_gui.analysis.inference.tests import coefficient_errors, f_tests
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.prediction.calibration import (
    calibrated_feature,
    invert_rows,
    own_rows,
    unknown_rows,
)
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.bases import parse_bases
from lsq_gui.messages import shortened
from lsq_gui.progress import checkpoint

Telling = Callable[[Fit, Fit], str]  # from a fit and the mended one, what has changed


def chance(p: float) -> str:
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}"


def _from_to(subject: str, before: float, after: float) -> str:
    old, new = number(before, 3), number(after, 3)
    return "" if old == new else f"{subject} goes from {old} to {new}"


def in_error(fit: Fit, mended: Fit) -> str:
    """For a calibration, in the unknown that moves most."""
    unknown = unknown_rows(fit)[:200]
    if len(unknown) and calibrated_feature(fit) == calibrated_feature(mended):
        old, new = (
            invert_rows(own, own_rows(own, unknown))["estimate"].to_numpy() for own in (fit, mended)
        )
        if np.isfinite(moves := np.abs(new - old)).any():
            k = int(np.nanargmax(moves))
            row = fit.dataset.columns.row_label(int(unknown[k]), fit.spec.data.labels)
            return _from_to(f"the estimate for {row}", old[k], new[k])
    if fit.validated is None or mended.validated is None:
        return ""
    old, new = (own.family.shown(own.validated.error) for own in (fit, mended) if own.validated)
    return _from_to(f"the validated {fit.family.error_name}", float(old), float(new))


def in_r2(fit: Fit, mended: Fit) -> str:
    old, new = (own.validated_r2(own.validated) if own.validated else None for own in (fit, mended))
    if old is None or new is None:
        return ""
    scale = f", for {mended.dataset.target_name}" * (
        mended.spec.data.transform != fit.spec.data.transform
    )
    return (change := _from_to("the validated R²", old, new)) and change + scale


def _most_moved(
    fit: Fit, mended: Fit, of: Callable[[Fit], Floats]
) -> tuple[str, float, float] | None:
    """The term that changes most, beside its standard error or else its size."""
    names = fit.design.reported.names
    after = dict(zip(mended.design.reported.names, of(mended), strict=True))
    old, new = of(fit), np.array([after.get(name, np.nan) for name in names])
    units = coefficient_errors(fit)
    units = units if np.isfinite(units).any() else np.abs(old) + np.abs(new)
    with np.errstate(over="ignore"):
        moves = np.abs(new - old) / units.clip(1e-300)
    # The terms of a basis mean nothing one by one.
    idle = {"", fit.design.groups}
    idle.update(
        n
        for n in fit.dataset.encoding.numeric
        if parse_bases(fit.spec.terms.basis_of(n)) and not fit.curve
    )
    moves[[owner in idle for owner in fit.design.reported.owners]] = np.nan
    if fit.estimator.search or not np.isfinite(moves).any():
        return None
    k = int(np.nanargmax(moves))
    return shortened(names[k], 60), old[k], new[k]


def in_coefficient(fit: Fit, mended: Fit) -> str:
    if len(unknown_rows(fit)) or not (found := _most_moved(fit, mended, lambda f: f.coefficients)):
        return in_error(fit, mended) if fit.family == mended.family else ""
    return _from_to(found[0] if fit.curve else f"the coefficient of {found[0]}", *found[1:])


def in_standard_error(fit: Fit, mended: Fit) -> str:
    if not (fit.estimator.has_tests and (found := _most_moved(fit, mended, coefficient_errors))):
        return in_error(fit, mended)
    return _from_to(f"the standard error of {found[0]}", *found[1:])


def chance_of(feature: str, fit: Fit) -> float:
    return next((test.p for test in f_tests(fit) if test.name == feature), np.nan)


def in_test(feature: str, fit: Fit, mended: Fit) -> str:
    p = chance_of(feature, mended)
    return in_error(fit, mended) if np.isnan(p) else f"{feature} then has {chance(p)}"


def error_ratio(fit: Fit, mended: Fit) -> float:
    """The mended fit's validated error over the other's; NaN if they cannot be compared."""
    is_alike = (fit.family, fit.transform) == (mended.family, mended.transform)
    if not (is_alike and fit.validated and mended.validated and fit.validated.error):
        return np.nan
    return mended.validated.error / fit.validated.error


@dataclass(frozen=True)
class Remedy:
    action: str  # for a button
    spec: Spec
    tells: Telling = in_error
    # Whether it has helped. By default it must make the finding go away.
    helps: Callable[[Fit, Fit], bool] | None = None


@dataclass(frozen=True)
class Finding:
    text: str
    remedies: Sequence[Remedy] = ()  # the first that helps is offered
    p: float = 0.0  # 0 for what is plain without a test
    features: Collection[str] = ()
    rows: Ints = field(default_factory=lambda: np.empty(0, np.intp))  # positions in the table
    needs_remedy: bool = False  # whether only a remedy that helps would prove it

    def overlaps(self, other: Finding) -> bool:
        if self.features and other.features:
            return not {*self.features}.isdisjoint(other.features)
        return not (len(self.rows) and len(other.rows)) or bool(
            np.isin(self.rows, other.rows).any()
        )


@dataclass(frozen=True)
class Need:
    is_met: Callable[[Case], object]
    otherwise: str  # why the check cannot be run


class Gravity(IntEnum):
    VOID = auto()  # no other remark means anything beside it
    UNTRUE_SCORES = auto()
    WRONG_KIND = auto()  # of target or feature
    BY_ITS_EFFECT = auto()  # remarks go by how much their remedies change the answer


@dataclass(frozen=True)
class Check:
    code: str
    title: str
    look: Callable[[Case], Iterator[Finding]]  # the worst first
    needs: Sequence[Need] = ()
    gravity: Gravity = Gravity.BY_ITS_EFFECT
    is_never_a_symptom: bool = False  # other than of odd rows
    is_about_noise: bool = False
    topic: str = ""  # shared by checks that may see one cause
    kin: str = ""  # the code of a check that may see the same rows in another way

    def why_not(self, case: Case) -> str:
        if not case.fit.analysis.null_loss:
            return "the target is constant"
        return next((need.otherwise for need in self.needs if not need.is_met(case)), "")

    def findings(self, case: Case) -> list[Finding]:
        def find() -> list[Finding]:
            return [] if self.why_not(case) else [*self.look(case)]

        checkpoint()
        with np.errstate(all="ignore"):  # a check that meets NaN finds nothing
            return case.fit.memo(("findings", self.code), find)


def spare_rows(least: int) -> Need:
    return Need(lambda case: case.spare >= least, "too few rows")


RESIDUALS = Need(lambda case: not case.is_exact, "the fit is exact")
AN_AMOUNT = Need(lambda case: not case.fit.family.link, "the target is no amount")
TERMS = Need(lambda case: not case.fit.curve, "a curve has no terms")
GIVEN_TERMS = Need(lambda case: not case.fit.estimator.search, "Auto finds its own terms")
NUMBERS = Need(lambda case: case.numeric, "no feature is a number")
