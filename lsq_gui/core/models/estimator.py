"""The seam between the models and everything else.

An `Estimator` turns a problem into a path along λ, and states what else it can do. A `FittedModel`
is that path at one λ. Other code asks these two for a capability, and never which model it has.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from lsq_gui.core.arrays import EPSILON, Bools, Floats, Ints
from lsq_gui.core.design import Coefficients, Design, DesignRows, TrainingRows
from lsq_gui.core.families.family import NORMAL, Family
from lsq_gui.core.solvers.path import Path
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.core.solvers.ridge import Ridge
from lsq_gui.core.summaries.summary import RowSummary
from lsq_gui.core.uncertainty.spread import Spread
from lsq_gui.core.validation.folds import Folds
from lsq_gui.core.validation.validators import ValidationCurve
from lsq_gui.options import Option


class FittedModel:
    """A model at one λ. Its `columns` arguments have a row for each column of the design."""

    is_approximate = False  # whether it was only read off the path, while λ moves
    dispersion = 1.0  # of a count, over what Poisson's law would give
    swamping = 1.0  # above 1, a few rows swamp Pearson's χ², and the dispersion is Fletcher's

    def __init__(self, path: Path, source: DesignRows, lam: float) -> None:
        self.path, self.source, self.lam = path, source, lam
        self.solution = path.solve(np.array([lam]))
        self.coefficients = path.coefficients(self.solution)
        summary, refined = path.problem.summary, path.refined(source, self.coefficients)
        self.exact = refined.coefficients if refined else None  # in twice the precision
        if refined:
            best, loss = refined.coefficients.high, refined.squared_error
            self.coefficients = Coefficients(self.coefficients.columns, best[None, 1:], best[:1])
        else:
            loss = float(summary.squared_error(self.coefficients)[0])
        is_rounding = loss <= summary.weight * (EPSILON * path.problem.sizes[-1]) ** 2
        self.loss = 0.0 if is_rounding else loss  # Σ vᵢ (yᵢ − ŷᵢ)², or a family's own error
        self.parameters: Floats = self.coefficients.dense(source.width)[0]  # the intercept first
        self.slopes = self.parameters[1:]

    def family_for(self, weights: Floats | None) -> Family:
        """With this fit's loss and scale, for rows of these weights."""
        return NORMAL

    @property
    def facts(self) -> dict[str, float]:
        """What its family adds to a result."""
        return {}

    @property
    def endless(self) -> Floats | None:
        """A direction of the slopes in which the likelihood rises for ever, if there is one."""
        return None

    def predict(self, columns: Floats) -> Floats:
        return np.asarray(self.slopes @ columns + self.parameters[0])

    def predict_varying(self, base: Floats, places: Ints, columns: Floats) -> Floats:
        """At points that have `columns` in these `places` of the design, and `base` in the rest."""
        own = self.slopes[places]
        return np.asarray(own @ columns + (self.predict(base) - own @ base[places]))

    def effect(self, differences: Floats) -> Floats:
        """How the prediction changes if the design's columns change by this much."""
        return np.asarray(self.slopes @ differences)

    @property
    def in_use(self) -> Bools:
        return np.asarray(self.slopes != 0)

    @cached_property
    def df(self) -> float:
        """The effective number of parameters, the intercept included."""
        return float(self.path.df(self.solution)[0]) + self.path.problem.free_rank

    @cached_property
    def smoother(self) -> tuple[Ridge, float]:
        """A ridge fit, and its λ, that has this fit's hat matrix, perhaps on fewer terms."""
        path, problem = self.path, self.path.problem
        if isinstance(path, Ridge):
            return path, path.in_effect(self.lam)
        in_use = self.in_use[problem.columns].astype(np.float64)
        return Ridge(problem.rescaled(in_use)), self.lam * path.shares[1]


@dataclass(frozen=True)
class LambdaRule:
    """A way to choose λ. `choose` gets the path, a call for its validation curve, and any σ."""

    title: str
    button: str
    help: str
    choose: Callable[[Path, Callable[[], ValidationCurve], float | None], float]
    flatters: bool = True  # whether the validated error is optimistic for having chosen λ
    warning: Callable[[Floats, float], str] = lambda grid, lam: ""  # on where λ lies on the grid


VALIDATED_RULES = {
    "cv": LambdaRule(
        "CV minimum",
        "CV min",
        "Keep λ where the validated error is lowest.",
        lambda _, curve, sigma: float(curve().lambdas[curve().best]),
    ),
    "1se": LambdaRule(
        "1-SE rule",
        "1-SE",
        "Keep λ at the simplest model within one standard error of the lowest error.",
        lambda _, curve, sigma: float(curve().lambdas[curve().one_standard_error]),
    ),
}


@dataclass(frozen=True)
class Prior:
    """A penalty read as a prior. Its functions take σ, the number of rows, and a scale or a λ."""

    in_words: str
    to_lambda: Callable[[float, int, float], float]
    to_scale: Callable[[float, int, float], float]


@dataclass(frozen=True)
class SpreadRequest:
    """What the user has asked of the intervals."""

    se: str
    clusters: Callable[[], Ints | None]  # each row's, numbered from 0
    sigma: float | None
    is_lambda_chosen: bool  # by a rule, and not by hand


@dataclass(frozen=True)
class Script:
    """A model's part of the exported scripts, as Jinja templates.

    Given the terms Z and the target t on the penalty's scale, and `lam`, it must set w. It may
    define `refit(columns)` anew, which is least squares on some of Z's columns.
    """

    python: str
    r: str
    values: Mapping[str, Any] = field(default_factory=dict)
    needs: tuple[str, str] = ("", "")  # the libraries, for Python and for R
    is_scaled: bool = True  # if not, it sets `intercept` and `coefficients` from X and y itself
    is_any_basis: bool = False  # whether any columns of the same span give the same fit
    kept: Ints | None = None  # the columns that are fitted apart, if not all the kept ones

    def between(self, before: tuple[str, str], after: tuple[str, str], **values: Any) -> Script:
        python, r = map("".join, zip(before, (self.python, self.r), after, strict=True))
        return replace(self, python=python, r=r, values={**self.values, **values})


@dataclass(frozen=True)
class Features:
    """What a search is told of the features, and what the user has asked of them."""

    names: tuple[str, ...]
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of each category
    label: Callable[[str], str] = str  # in the names of terms
    days: Mapping[str, float] = field(default_factory=dict)  # for each date, the length of a day
    gappy: Collection[str] = ()
    groups: str | None = None
    kept: Collection[str] = ()
    straight: Collection[str] = ()
    pairs: Sequence[tuple[str, str]] = ()  # to have whatever the data say
    barred_pairs: Sequence[tuple[str, str]] = ()
    most_pairs: int | None = None  # to find beside those
    is_first: bool = False  # whether this search only prepares another, and so finds no pairs

    @property
    def has_pairs(self) -> bool:
        return self.most_pairs != 0 or bool(self.pairs)


class Search(ABC):
    """Finds a design from the target too, and so must be repeated for each fold."""

    @property
    @abstractmethod
    def design(self) -> Design:
        """What all the rows give."""

    @abstractmethod
    def summary(self) -> RowSummary:
        """Of all the rows, in that design."""

    @abstractmethod
    def without(self, fold: int) -> tuple[RowSummary, RowSummary]:
        """The other rows and the fold's own, in the design that the other rows give."""


@dataclass(frozen=True, eq=False)
class Estimator:
    """A model with all its settings but λ. The defaults claim nothing that could be untrue."""

    name: str
    title: str
    summary: str
    path: Callable[[Problem], Path]
    script: Callable[[Problem, float], Script] | None = None
    penalty: str = ""  # as a report writes it; without one, the model has no λ
    rules: Mapping[str, LambdaRule] = field(default_factory=lambda: VALIDATED_RULES)
    at_zero: Estimator | None = None  # what to fit at λ = 0, if not this very path
    # How unsure a fit is. Without this, a new row's interval comes from held-out residuals.
    spread: Callable[[FittedModel, SpreadRequest], Spread | None] | None = None
    has_tests: bool = False  # whether that spread is a `Covariance`
    why_no_tests: str = ""
    prior: Prior | None = None
    # The log evidence at some λ values, given Σ ln vᵢ and perhaps σ.
    evidence: Callable[[Path, Floats, float, float | None], Floats] | None = None
    selects: bool = False  # whether it leaves terms out
    selects_as: Estimator | None = None  # what to resample for that, if not this very model
    is_linear: bool = False  # in y, so that leverages give the leave-one-out errors
    is_separable: bool = False  # whether `Path.shares` tell the whole of its penalty and bounds
    effort: float = 1.0  # of one fold beside a decomposition, to judge when threads pay
    stack_path: Callable[[Problem], Path] | None = None  # solves a `Stack` of folds in one call
    details: Callable[[Problem], dict[str, str]] = lambda _: {}  # further lines for a report
    remark: Callable[[Problem], str] = lambda _: ""  # shown with every fit
    short_title: str = ""
    family: Family = NORMAL
    script_of_fit: Callable[[FittedModel], Script] | None = None  # in place of `script`
    # For a model that chooses its own terms, in place of the user's bases.
    search: Callable[[Features, TrainingRows, Folds | None], Search] | None = None
    has_formula: bool = False  # whether it fits the parameters of a formula, in place of any bases
    first_look: Mapping[str, Any] = field(default_factory=dict)  # options for a quick stand-in
    with_groups: Callable[[Estimator], Estimator] | None = None  # adds random intercepts

    @property
    def usual_rule(self) -> str:
        return next(iter(self.rules))

    def at(self, lam: float) -> Estimator:
        return self.at_zero if lam == 0 and self.at_zero else self

    def varied(self, word: str, detail: str, **changes: Any) -> Estimator:
        """A variant: with a word before its title, and a line for the report under that word."""
        return replace(
            self,
            title=f"{word} {self.title[0].lower()}{self.title[1:]}",
            details=lambda problem: {**self.details(problem), word: detail},
            stack_path=None,
            **changes,
        )


@dataclass(frozen=True, kw_only=True)
class ModelOption(Option):
    """An option that turns each estimator that it `suits` into another."""

    title: str
    suits: Callable[[Estimator], bool]
    apply: Callable[[Estimator, Any], Estimator]
    suits_any_family: bool = False
