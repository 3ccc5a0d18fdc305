"""Everything that decides a fit, as one frozen value made of plain types."""

import math
from dataclasses import dataclass, fields, replace
from operator import attrgetter
from typing import Any

from lsq_gui.core.bases import LINEAR, parse_bases
from lsq_gui.core.solvers import MODELS, Model
from lsq_gui.messages import InputError, listed

Pairs = tuple[tuple[str, str], ...]

RULES = {"cv": "CV minimum", "1se": "1-SE rule", "evidence": "evidence maximum"}
INTERCEPTS = {"free": "Free", "penalized": "Penalised", "none": "None"}
TRANSFORMS = {"none": "As it is", "log": "Log", "sqrt": "Square root"}
STANDARD_ERRORS = {"classic": "Classic", "hc3": "Robust (HC3)", "cluster": "Clustered (CR2)"}
DATE_UNITS = {"day": 1.0, "year": 365.25}
VALIDATIONS = {
    "kfold": "K-fold",
    "loo": "Leave-one-out",
    "holdout": "Held-out set",
    "column": "Folds from a column",
    "forward": "Forward in time",
}
COLUMN_ROLES = ("target", "weights", "test_column", "fold_column", "time_column", "cluster_column")
_CHOICES: dict[str, dict[str, Any]] = {
    "model": MODELS,
    "intercept": INTERCEPTS,
    "transform": TRANSFORMS,
    "se": STANDARD_ERRORS,
    "date_unit": DATE_UNITS,
    "validation": VALIDATIONS,
}


@dataclass(frozen=True)
class Spec:
    # Rows and columns. None asks for the default.
    computed: Pairs = ()  # (name, expression)
    target: str | None = None
    features: tuple[str, ...] | None = None
    row_filter: str = ""
    excluded: tuple[int, ...] = ()  # positions in the table
    transform: str = "none"
    weights: str | None = None
    test_column: str | None = None
    test_value: str | None = None
    fill_missing: bool = False
    categorical: tuple[str, ...] = ()  # numeric codes to treat as categories
    date_unit: str = "day"
    # Terms
    basis: str = LINEAR
    bases: Pairs = ()  # (feature, basis), in place of `basis`
    references: Pairs = ()  # (feature, level)
    interactions: Pairs = ()
    all_interactions: bool = False
    joint_features: tuple[str, ...] = ()
    joint_basis: str = "gaussian:12"
    intercept: str = "free"
    standardize: bool = True
    # Model
    model: str = "ols"
    l1_ratio: float = 0.5
    relaxed: bool = False
    adaptive: bool = False
    keep: tuple[str, ...] = ()  # features whose terms are never penalised
    # Validation
    validation: str = "kfold"
    folds: int = 10
    fold_column: str | None = None
    time_column: str | None = None
    holdout: float = 0.25
    seed: int = 0
    # The last stage
    lam: float | str = "cv"
    sigma: float | None = None
    se: str = "classic"
    cluster_column: str | None = None
    level: float = 0.95

    @property
    def penalised(self) -> bool:
        return MODELS[self.model].penalised

    @property
    def sparse(self) -> bool:
        return MODELS[self.model].sparse

    @property
    def solver(self) -> Model:
        """The model with only the settings that apply to it."""
        if self.model == "lasso":
            return Model(self.model, relaxed=self.relaxed, adaptive=self.adaptive)
        return Model(self.model, self.l1_ratio if self.sparse else 0.5)

    @property
    def split_column(self) -> str | None:
        return {"column": self.fold_column, "forward": self.time_column}.get(self.validation)

    @property
    def clusters(self) -> str | None:
        """The column that the standard errors are clustered by, if they are."""
        return self.cluster_column if self.se == "cluster" and not self.penalised else None

    def basis_of(self, feature: str) -> str:
        return dict(self.bases).get(feature, self.basis)

    def with_basis(self, feature: str | None, basis: str) -> "Spec":
        """For one feature, or with None for all of them at once."""
        if feature is None:
            return replace(self, basis=basis, bases=())
        return replace(self, bases=tuple({**dict(self.bases), feature: basis}.items()))

    def rescaled(self, **changes: Any) -> "Spec":
        """With another target or transform, on whose scale a typed λ or σ has no meaning."""
        return replace(
            self, lam=self.lam if isinstance(self.lam, str) else "cv", sigma=None, **changes
        )

    def with_a_usable_rule(self) -> "Spec":
        """After a change of model: the evidence chooses λ for ridge only."""
        return replace(self, lam="cv") if self.lam == "evidence" and self.sparse else self

    def without_feature(self, name: str | None) -> "Spec":
        return replace(
            self, features=self.features and tuple(f for f in self.features if f != name)
        )

    def without_column(self, name: str) -> "Spec":
        """With nothing that refers to this column."""
        roles: dict[str, Any] = {role: None for role in COLUMN_ROLES if getattr(self, role) == name}
        categorical = tuple(other for other in self.categorical if other != name)
        return replace(self.without_feature(name), categorical=categorical, **roles)

    def renamed(self, names: dict[str, str]) -> "Spec":
        """The same settings, for columns that now go by other names."""

        def moved(value: Any) -> Any:
            return tuple(map(moved, value)) if isinstance(value, tuple) else names.get(value, value)

        lists = ("features", "categorical", "keep", "joint_features", "interactions")
        changes = {field: moved(getattr(self, field)) for field in (*COLUMN_ROLES, *lists)}
        for field in ("bases", "references"):
            changes[field] = tuple((moved(name), value) for name, value in getattr(self, field))
        return replace(self, **changes)

    def same_analysis(self, other: "Spec") -> bool:
        """Whether the two differ in the last stage at most."""
        same_rows = self.clusters == other.clusters
        return same_rows and _before_last_stage(self) == _before_last_stage(other)

    def check(self) -> None:
        """Refuse what is wrong whatever the data."""
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in tuple(choices):
                options = listed([*choices]).replace(" and ", " or ")
                raise InputError(f"{name} must be {options}, not “{getattr(self, name)}”.")
        for text in (self.basis, self.joint_basis, *dict(self.bases).values()):
            parse_bases(text)
        lam_is_right = self.lam in RULES if isinstance(self.lam, str) else 0 <= self.lam < math.inf
        for is_right, problem in (
            (lam_is_right, f"λ must be cv, 1se, evidence or a number from 0 up, not “{self.lam}”."),
            (
                self.lam != "evidence" or not self.sparse,
                "The evidence chooses λ for ridge only. Use cv, 1se or a number.",
            ),
            (0 < self.l1_ratio <= 1, "The L1 ratio must be above 0 and at most 1; 0 is ridge."),
            (self.folds >= 2, "There must be at least 2 folds."),
            (0 < self.holdout < 1, "The held-out share must be between 0 and 1."),
            (self.seed >= 0, "The seed must be a whole number from 0 up."),
            (0 < self.level < 1, "The level must be between 0 and 1, such as 0.95."),
            (self.sigma is None or 0 < self.sigma < math.inf, "σ must be above 0."),
            (
                self.validation != "column" or self.fold_column,
                "Choose the column that gives each row its fold.",
            ),
            (
                self.se != "cluster" or self.cluster_column or self.penalised,
                "Choose the column that gives each row its cluster.",
            ),
        ):
            if not is_right:
                raise InputError(problem)


def _fields(first: str, last: str) -> "attrgetter[Any]":
    names = [field.name for field in fields(Spec)]
    return attrgetter(*names[names.index(first) : names.index(last) + 1])


# The parts of a spec that each stage depends on.
row_settings = _fields("computed", "date_unit")
term_settings = _fields("basis", "standardize")
validation_settings = _fields("validation", "seed")
_before_last_stage = _fields("computed", "seed")
