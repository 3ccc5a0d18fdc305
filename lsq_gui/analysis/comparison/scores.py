"""A model's scores, what they were measured on, and whether two models' can be compared."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
lazy from scipy import special

from lsq_gui.analysis.inference import tests
from lsq_gui.analysis.pipeline import Analysis, Fit, Score
from lsq_gui.analysis.spec.curves import includes
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.data.expressions import in_quotes

_WORTHWHILE, _LARGE = 0.02, 0.15  # of the RMSE
# What decides the rows, the target's scale and the folds, as opposed to the model.
_SHARED_SETTINGS = (
    *("row_filter", "excluded", "fill_missing", "weights", "sd", "counts", "groups"),
    *("event", "trials", "exposure"),
    *("test_column", "test_value"),
    *("validation", "folds", "fold_column", "time_column", "holdout", "seed"),
)


@dataclass(frozen=True)
class ScoredOn:
    """Digests of what was in fact used, since different settings may well come to the same."""

    target: str
    family: str
    transform: str
    count: int
    rows: bytes
    values: bytes
    weights: bytes
    scheme: str
    folds: tuple[bool, bytes]
    test: bytes


@dataclass(frozen=True)
class ModelScores:
    scored_on: ScoredOn
    score: Score | None
    test_error: float | None
    terms: int
    df: float
    lam: float
    aic: float | None
    bic: float | None
    loss: float | None = None  # of a least-squares fit


@dataclass(frozen=True)
class Difference:
    what: str  # "target", "scale", "rows", "weights" or "folds"
    reason: str  # continues "The model …"


def _digest(*arrays: npt.NDArray[Any] | None) -> bytes:
    digest = hashlib.sha256()
    for array in arrays:
        if array is not None:
            digest.update(np.ascontiguousarray(array).data)
    return digest.digest()


def _scored_on(analysis: Analysis) -> ScoredOn:
    spec, splitting = analysis.spec, analysis.splitting
    rows, test = analysis.dataset.training, analysis.dataset.test
    labels = None if splitting.folds is None else splitting.folds.labels.astype(np.uint32)
    weights = None if rows.weights is None or np.ptp(rows.weights) == 0 else rows.weights
    return ScoredOn(
        spec.data.target or "",
        spec.family.name,
        "none" if spec.family.link else spec.data.transform,
        len(rows),
        _digest(rows.positions),
        _digest(rows.target),
        _digest(weights),
        splitting.label,
        (splitting.is_one_way, _digest(labels)),
        _digest(test.positions, test.target, test.weights),
    )


def scores_of(fit: Fit, score: Score | None) -> ModelScores:
    """Reads the rows once for each analysis, and not again as λ moves."""
    analysis = fit.analysis
    # The criteria count the parameters of a maximum-likelihood fit, which a penalised one is not.
    is_likeliest = fit.is_least_squares or (fit.family.link and not fit.lam)
    criteria = tests.statistics(fit) if is_likeliest else {}
    return ModelScores(
        analysis.memo("scored_on", lambda: _scored_on(analysis)),
        score,
        fit.test_error,
        fit.terms_in_use,
        fit.model.df,
        fit.lam,
        criteria.get("aic"),
        criteria.get("bic"),
        fit.model.loss if fit.is_least_squares else None,
    )


def difference(own: ScoredOn, current: ScoredOn) -> Difference | None:
    """The first reason why the validated errors cannot be compared."""
    if own.target != current.target:
        return Difference("target", f"predicts {own.target}, not {current.target}")
    if own.family != current.family:
        return Difference("scale", f"is of the {own.family} family, not the {current.family} one")
    if own.transform != current.transform:
        scales = [{"none": "original"}.get(f.transform, f.transform) for f in (own, current)]
        return Difference("scale", f"has errors on the {scales[0]} scale, not the {scales[1]} one")
    if own.rows != current.rows:
        if own.count == current.count:
            return Difference("rows", "uses as many rows, but other ones")
        return Difference("rows", f"uses {own.count:,} rows, not {current.count:,}")
    if own.values != current.values:
        return Difference("target", f"computes {own.target} in another way")
    if own.weights != current.weights:
        return Difference("weights", "weights the rows in another way")
    if own.folds != current.folds:
        if own.scheme == current.scheme:
            return Difference("folds", "deals the rows into other folds")
        return Difference("folds", f"is validated by {own.scheme}, not by {current.scheme}")
    return None


def is_special_case(spec: Spec, of: Spec) -> bool:
    """Whether one curve is another with more parameters held or shared."""
    own, other = spec.curve, of.curve
    is_same = own.curve == other.curve
    return (
        spec.applies("curve")
        and of.applies("curve")
        and includes(other.curve, own.curve)
        and {*(spec.data.features or ())} <= {*(of.data.features or ())}
        and (
            own.by is None
            or (
                own.by == other.by
                and (not other.shared or (is_same and {*other.shared} <= {*own.shared}))
            )
        )
        and (
            not (other.fixed or other.bounds)
            or (is_same and {*other.fixed} <= {*own.fixed} and other.bounds == own.bounds)
        )
    )


def nested_test(simple: ModelScores, full: ModelScores) -> tests.FTest | None:
    """By the extra sum of squares."""
    terms = round(full.df - simple.df)
    if simple.loss is None or full.loss is None or terms < 1:
        return None
    losses = max(simple.loss, full.loss), full.loss
    return tests.extra_squares("", terms, losses, full.scored_on.count - round(full.df))


def aligned(spec: Spec, current: Spec) -> Spec:
    """The same model on the rows, folds and scale of `current`, as far as settings decide them."""
    if spec.data.target != current.data.target:
        return spec
    if (spec.transform, spec.family) != (current.transform, current.family):
        spec = spec.with_family(current.family.name).changed(transform=current.data.transform)
    computed = tuple({**dict(spec.data.computed), **dict(current.data.computed)}.items())
    shared = {name: current.get(name) for name in _SHARED_SETTINGS}
    return on_clustered_rows(
        with_gaps_as(spec.changed(computed=computed, **shared), current), current
    )


def with_gaps_as(spec: Spec, current: Spec) -> Spec:
    """Auto fits rows with gaps unasked, so it or its rival must be told to do as the other does."""
    if current.fills_gaps:
        return spec if spec.fills_gaps else spec.changed(fill_missing=True)
    return spec.changed(fill_missing=False, complete_rows=True) if spec.fills_gaps else spec


def on_clustered_rows(spec: Spec, current: Spec) -> Spec:
    """Clustered errors leave out the rows that have no cluster, and so must a rival."""
    if spec.clusters == current.clusters:
        return spec
    if current.clusters is None or spec.applies("se"):
        return spec.changed(se=current.get("se"), cluster_column=current.get("cluster_column"))
    conditions = [f"({spec.data.row_filter})"] if spec.data.row_filter.strip() else []
    conditions.append(f"{in_quotes(current.clusters)} IS NOT NULL")
    return spec.changed(row_filter=" AND ".join(conditions))


def paired_difference(one: Score, other: Score) -> tuple[float, float]:
    """How much higher the first mean squared error is, and the standard error of that.

    Both models meet the same hard rows, so their difference is far surer than either error.
    """
    gap, own, others = one.error - other.error, one.by_bundle, other.by_bundle
    if own is None or others is None or own.shape != others.shape or own.shape[1] < 2:
        return gap, max(one.standard_error, other.standard_error)
    weights, gaps = own[0], own[1] - others[1]
    scatter = np.average((gaps - np.average(gaps, weights=weights)) ** 2, weights=weights)
    return gap, math.sqrt(scatter / (len(gaps) - 1))


def is_clearly_better(one: Score, other: Score) -> bool:
    """By enough to matter and nearly in every fold, or by much and beyond a standard error."""
    own, others = one.by_bundle, other.by_bundle
    if own is None or others is None or own.shape != others.shape or own.shape[1] < 3:
        return False
    # Ratios, since one fold with a wild row would otherwise drown the agreement of the rest.
    gains = np.log(np.maximum(others[1], 1e-300) / np.maximum(own[1], 1e-300))
    doubt = special.stdtrit(len(gains) - 1, 0.975) * gains.std(ddof=1) / math.sqrt(len(gains))
    gap, unsure = paired_difference(other, one)
    is_large = one.error < (1 - _LARGE) ** 2 * other.error and gap > unsure
    return is_large or bool(
        one.error < (1 - _WORTHWHILE) ** 2 * other.error and gains.mean() > doubt
    )


def lowest(models: Sequence[ModelScores]) -> Score | None:
    scores = [s.score for s in models if s.score and math.isfinite(s.score.error)]
    return min(scores, key=lambda score: score.error, default=None)


def rank_key(scores: ModelScores, best: Score | None) -> tuple[int, float, float]:
    """Simplest first among those within a standard error of the best, then the others by error."""
    if scores.score is None or best is None or not math.isfinite(error := scores.score.error):
        return 1, math.inf, 0.0
    gap, doubt = paired_difference(scores.score, best)
    if gap <= doubt + 1e-11 * best.error:
        return 0, round(scores.df, 1), error  # a hair of shrinkage is no simplicity
    return 1, error, 0.0
