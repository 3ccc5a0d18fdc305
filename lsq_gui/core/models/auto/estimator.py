"""Auto as a model like the others: ridge on the design that its search found, with its options."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from lsq_gui.core.arrays import Floats, squared_norms
from lsq_gui.core.design import TrainingRows
from lsq_gui.core.models import ridge
from lsq_gui.core.models.auto.search import AutoSearch
from lsq_gui.core.models.estimator import (
    VALIDATED_RULES,
    Estimator,
    Features,
    FittedModel,
    LambdaRule,
    ModelOption,
    Script,
    Search,
    SpreadRequest,
)
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.core.solvers.ridge import Ridge
from lsq_gui.core.solvers.spectrum import Spectrum, decompose_roughly
from lsq_gui.core.uncertainty.spread import Functions, Posterior, Spread
from lsq_gui.core.validation.folds import Folds
from lsq_gui.messages import listed
from lsq_gui.options import COLUMNS, FEATURE_PAIRS, LIMIT, OptionKind

_STEPS_A_DECADE = 10
_DOUBT = 0.5  # coefficients, for each feature that is dropped and for each bend


def _stretch(problem: Problem) -> Floats:
    """What each standardised column is multiplied by, so that λ = 1 gives the design's prior."""
    prior = problem.scaling.design.prior
    assert prior is not None
    return np.asarray(prior.deviations * problem.spreads[:-1] * np.sqrt(problem.summary.weight))


class _AutoPath(Ridge):
    by_feature = True

    def __init__(self, problem: Problem, is_stretched: bool = False) -> None:
        super().__init__(problem if is_stretched else problem.rescaled(_stretch(problem)))

    def on(self, problem: Problem) -> Ridge:
        return _AutoPath(problem, is_stretched=True)

    @cached_property
    def spectrum(self) -> Spectrum:
        return decompose_roughly(self.problem)

    def grid(self) -> Floats:
        """From the empty model down to a thousandth of what the evidence asks for."""
        top = int(np.ceil(np.log10(self.spectrum.eigenvalues.max(initial=1.0)))) + 2
        return 10.0 ** (
            np.arange(top * _STEPS_A_DECADE, -3 * _STEPS_A_DECADE - 1, -1) / _STEPS_A_DECADE
        )


@dataclass(frozen=True)
class _WithDropped(Spread):
    """A posterior that allows for what the search has dropped not being quite 0.

    The error that this leaves in a prediction counts as that of so many more `coefficients`.
    """

    inner: Spread
    coefficients: float
    name: ClassVar[str] = "posterior"

    @property
    def posterior(self) -> Posterior | None:
        return self.inner.posterior

    def deviations(self, of: Functions) -> Floats:
        one = self.sigma**2 * squared_norms(of.free.T) / self.path.problem.summary.weight
        return np.asarray(np.sqrt(self.inner.deviations(of) ** 2 + self.coefficients * one))


def _spread(model: FittedModel, asked: SpreadRequest) -> Spread | None:
    assert ridge.RIDGE.spread is not None
    if (inner := ridge.RIDGE.spread(model, asked)) is None:
        return None
    design = model.source.design
    in_use = {owner for owner, is_used in zip(design.owners, model.in_use, strict=True) if is_used}
    assert design.prior is not None
    doubted = _DOUBT * (len({*design.owners} - in_use) + len(design.plain_features))
    doubted += design.prior.dropped
    return _WithDropped(
        inner.path, inner.sigma, inner.noise_df, inner, min(doubted, model.source.count / 10)
    )


def _script(problem: Problem, lam: float) -> Script:
    remark = "# Auto: the evidence has chosen these terms, and how far to trust each.\n"
    numbers = '{{ code.numbers(stretch) | wordwrap(92, false, "\\n    ", false) }}'
    before = (
        f"{remark}stretch = np.array([\n    {numbers}\n])\nZ = Z * stretch\n",
        f"{remark}stretch <- c(\n    {numbers}\n)\nZ <- t(t(Z) * stretch)\n",
    )
    after = "w = ridge(lam) * stretch\n", "w <- ridge(lam) * stretch\n"
    return ridge.SCRIPT.between(before, after, stretch=_stretch(problem))


def _details(problem: Problem) -> dict[str, str]:
    pairs = [" × ".join(b.features) for b in problem.scaling.design.pairs]
    return {"Pairs": listed(pairs, 30) or "None"}


_EVIDENCE = LambdaRule(
    "evidence",
    "Evidence",
    ridge.RIDGE.rules["evidence"].help,
    lambda *_: 1.0,  # the search has put each part's own maximum there
    flatters=False,
)

AUTO = replace(
    ridge.RIDGE,
    name="auto",
    title="Auto",
    summary="Finds how much each feature bends and which pairs matter, and drops the rest.",
    path=_AutoPath,
    script=_script,
    penalty="λ Σ αⱼ wⱼ², with each part's α set by the evidence",
    rules={"evidence": _EVIDENCE, **VALIDATED_RULES},
    spread=_spread,
    prior=None,
    evidence=None,
    is_linear=False,
    is_separable=False,
    details=_details,
    search=AutoSearch,
    first_look={"pairs": 0, "validation": "holdout"},
    with_groups=lambda estimator: estimator,
)


def _option(
    keyword: str, default: Any, kind: OptionKind, text: str, title: str, asks: str
) -> ModelOption:
    """An option that sets the field `asks` of the search's features."""

    def apply(base: Estimator, value: Any) -> Estimator:
        def search(features: Features, rows: TrainingRows, folds: Folds | None) -> Search:
            assert base.search is not None
            return base.search(replace(features, **{asks: value}), rows, folds)

        return replace(base, search=search)

    return ModelOption(
        keyword,
        default,
        kind,
        text,
        title=title,
        suits=lambda own: own.name == "auto",
        apply=apply,
        suits_any_family=True,
    )


OPTIONS = [
    _option("pairs", None, LIMIT, "For Auto: the most pairs to find.", "Pairs", "most_pairs"),
    _option(
        "straight", (), COLUMNS, "For Auto: features that may not bend.", "Straight", "straight"
    ),
    _option(
        "without_pairs",
        (),
        FEATURE_PAIRS,
        "For Auto: pairs to leave out.",
        "Without",
        "barred_pairs",
    ),
]
