"""The frozen parts of a spec, which declare each option once. Each is the cache key of a stage."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lsq_gui import options as kinds
from lsq_gui.core.bases import LINEAR, parse_bases
from lsq_gui.core.families import FAMILIES
from lsq_gui.core.families.family import Family
from lsq_gui.core.families.transforms import TRANSFORMS
from lsq_gui.core.models import MODEL_OPTIONS, MODELS, configured
from lsq_gui.core.models.estimator import Estimator
from lsq_gui.options import COLUMN, COLUMNS, NAME, SWITCH, OptionKind, Pairs, option

if TYPE_CHECKING:
    from lsq_gui.analysis.spec.settings import Spec

INTERCEPTS = {"free": "Free", "penalized": "Penalised", "none": "None"}
STANDARD_ERRORS = {"classic": "Classic", "hc3": "Robust (HC3)", "cluster": "Clustered (CR2)"}
DATE_UNITS = {"day": 1.0, "year": 365.25}
VALIDATIONS = {
    "kfold": "K-fold",
    "loo": "Leave-one-out",
    "holdout": "Held-out set",
    "column": "Folds from a column",
    "forward": "Forward in time",
}


def _bases_by_feature(words: list[str]) -> dict[str | None, str]:
    """A word is a basis, perhaps after "feature=". A typed function may hold "=" too."""
    names = [word.partition("functions:")[0].rpartition("=")[0] for word in words]
    return {
        n or None: word[len(n) :].removeprefix("=") for n, word in zip(names, words, strict=True)
    }


_BASES = OptionKind("a basis, or a dict of them", NAME.convert, "BASIS", _bases_by_feature)
_IS_BASIS = (lambda text: parse_bases(text) is not None, "")  # which has its own messages


@dataclass(frozen=True)
class DataSettings:
    """The rows and columns. A target or features of None ask for the default."""

    computed: Pairs = option((), kinds.DEFINITIONS, "Add columns.")
    target: str | None = option(
        None, COLUMN, "What to predict; by default the last numeric column."
    )
    features: tuple[str, ...] | None = option(None, COLUMNS, "By default, every usable column.")
    row_filter: str = option(
        "", kinds.EXPRESSION, "Use the rows where this holds. Quote names with spaces."
    )
    excluded: tuple[int, ...] = option((), kinds.ROWS)  # positions in the table
    family: str | None = option(
        None, NAME, "What the target is; by default binomial for yes or no.", choices=FAMILIES
    )
    event: str | None = option(
        None,
        NAME,
        "The level whose probability is modelled.",
        applies=lambda spec: spec.family.sizes == "trials" and not spec.sizes,
    )
    trials: str | None = option(
        None,
        COLUMN,
        "How many tries each row had.",
        applies=lambda spec: spec.family.sizes == "trials",
    )
    exposure: str | None = option(
        None,
        COLUMN,
        "The time or size that each count is over.",
        applies=lambda spec: spec.family.sizes == "exposure",
    )
    transform: str = option(
        "none",
        NAME,
        "Fit the target's log or root.",
        choices=TRANSFORMS,
        applies=lambda spec: not spec.family.link,
    )
    weights: str | None = option(None, COLUMN, "Twice the weight means half the variance.")
    sd: str | None = option(None, COLUMN, "The target's standard deviation, which weights rows.")
    counts: str | None = option(None, COLUMN, "How often each row occurred.")
    groups: str | None = option(
        None, COLUMN, "Each of its levels gets a random intercept, and stays in one fold."
    )
    labels: tuple[str, ...] = option((), COLUMNS, "Columns that name rows; the first is shown.")
    test_column: str | None = option(None, COLUMN, "Marks rows to keep out of every choice.")
    test_value: str | None = option(
        None, NAME, "The value that marks them.", applies=lambda spec: spec.data.test_column
    )
    fill_missing: bool = option(
        False,
        SWITCH,
        "Fill missing numbers with the training median.",
        applies=lambda spec: not spec.estimator.search or spec.data.complete_rows,
    )
    # Keeps a model that could use rows with gaps to those of another, for a fair comparison.
    complete_rows: bool = option(False, SWITCH)
    categorical: tuple[str, ...] = option((), COLUMNS, "Numeric codes to treat as categories.")
    logged: tuple[str, ...] = option((), COLUMNS, "Features that enter by their logarithm.")
    date_unit: str = option("day", NAME, "The unit of dates and their periods.", choices=DATE_UNITS)


def _crosses_a_basis(spec: Spec) -> bool:
    terms, crossed = spec.terms, [name for own in spec.terms.interactions for name in own]
    crossed += spec.data.features or () if terms.all_interactions else ()
    return spec.has_given_terms and any(parse_bases(terms.basis_of(name)) for name in crossed)


def _has_joint_basis(spec: Spec) -> bool:
    return len(spec.terms.joint_features) > 1 and spec.has_given_terms


@dataclass(frozen=True)
class TermSettings:
    """The columns of the design, and their scale."""

    basis: str = option(
        LINEAR,
        _BASES,
        "Such as poly:3 for all features, or x=spline:5 for one.",
        check=_IS_BASIS,
        applies=lambda spec: spec.has_given_terms,
    )
    bases: Pairs = option((), kinds.BY_FEATURE)  # in place of `basis`
    references: Pairs = option((), kinds.BY_FEATURE, "The reference levels of categories.")
    interactions: tuple[tuple[str, ...], ...] = option(
        (),
        kinds.CROSSINGS,
        "Pairs or triples of features, or all for every pair.",
        check=(
            lambda asked: all(1 < len(own) < 4 for own in asked),
            "Cross two features or three.",
        ),
        applies=lambda spec: not spec.estimator.has_formula,
    )
    all_interactions: bool = option(False, SWITCH, applies=lambda spec: spec.has_given_terms)
    basis_interactions: bool = option(
        False,
        SWITCH,
        "Interactions use the features' bases, so that each group gets its own curve.",
        applies=_crosses_a_basis,
    )
    joint_features: tuple[str, ...] = option(
        (), COLUMNS, "Put Gaussian bumps over these together.", applies=_has_joint_basis
    )
    joint_basis: str = option(
        "gaussian:12", NAME, "Those bumps.", check=_IS_BASIS, applies=_has_joint_basis
    )
    intercept: str = option(
        "free",
        NAME,
        "Free is usual; some texts penalise it.",
        choices=INTERCEPTS,
        applies=lambda spec: spec.has_given_terms,
    )
    standardize: bool = option(
        True,
        SWITCH,
        "Penalise the raw columns.",
        flag="no-standardize",
        applies=lambda spec: spec.has_given_terms,
    )

    def basis_of(self, feature: str) -> str:
        return dict(self.bases).get(feature, self.basis)


@dataclass(frozen=True)
class ModelSettings:
    name: str = option("ols", NAME, "The model.", keyword="model", choices=MODELS)
    keep: tuple[str, ...] = option(
        (), COLUMNS, "Never penalise these features.", applies=lambda spec: spec.penalised
    )
    # The models' own options, where they are not at their defaults. Each stays while idle.
    options: tuple[tuple[str, Any], ...] = ()

    @property
    def feature_options(self) -> dict[str, tuple[str, ...] | str]:
        """Those of `options` that name features, or all of them, as a bound does."""
        naming = {own.keyword for own in MODEL_OPTIONS if own.kind is kinds.FEATURES_OR_ALL}
        return {keyword: value for keyword, value in self.options if keyword in naming}

    @cached_property
    def _configured(self) -> dict[Hashable, tuple[Estimator, frozenset[str]]]:
        return {}

    def configured(self, family: Family, has_groups: bool) -> tuple[Estimator, frozenset[str]]:
        """The estimator, always the same object, and the keywords of the options that suit it."""
        if (key := (family, has_groups)) not in self._configured:
            plain, suited = configured(self.name, dict(self.options), family)
            self._configured[key] = (
                plain.with_groups(plain) if has_groups and plain.with_groups else plain,
                suited,
            )
        return self._configured[key]


_FOR_CURVES: dict[str, Any] = {"applies": lambda spec: spec.estimator.has_formula}


@dataclass(frozen=True)
class CurveSettings:
    """A parameter goes by its name, or for one group by a name such as Km[treated]."""

    curve: str = option(
        "",
        kinds.EXPRESSION,
        "A built-in curve such as michaelis-menten, or a formula such as a*exp(-k*x) + c.",
        implies=("model", "curve"),
        **_FOR_CURVES,
    )
    start: kinds.Numbers = option(
        (), kinds.BY_PARAMETER, "Values to start from; none is needed.", **_FOR_CURVES
    )
    fixed: kinds.Numbers = option((), kinds.BY_PARAMETER, "Hold these parameters.", **_FOR_CURVES)
    bounds: kinds.Ranges = option((), kinds.RANGES, "Keep parameters within these.", **_FOR_CURVES)
    by: str | None = option(None, COLUMN, "Each of its levels gets its own curve.", **_FOR_CURVES)
    shared: tuple[str, ...] = option(
        (),
        kinds.NAMES,
        "Parameters that the groups have in common.",
        applies=lambda spec: spec.estimator.has_formula and spec.curve.by,
    )


@dataclass(frozen=True)
class BenchSettings:
    """Of the unknowns of a calibration. None asks for a column whose name says so."""

    sample: str | None = option(None, COLUMN, "Unknowns with the same value are replicates.")
    dilution: str | None = option(None, COLUMN, "What each unknown's estimate is multiplied by.")


def _for_method(*methods: str) -> dict[str, Any]:
    return {
        "applies": lambda spec: spec.validation.method in methods,
        "implies": ("validation", methods[0]),
    }


@dataclass(frozen=True)
class ValidationSettings:
    method: str = option(
        "kfold", NAME, "How unseen rows are held out.", keyword="validation", choices=VALIDATIONS
    )
    folds: int = option(
        10,
        replace(kinds.WHOLE, expected="a whole number or loo"),
        "The number of folds, or loo.",
        check=(lambda folds: folds >= 2, "There must be at least 2 folds."),
        **_for_method("kfold", "forward"),
    )
    fold_column: str | None = option(
        None, COLUMN, "Alike rows share a fold.", **_for_method("column")
    )
    time_column: str | None = option(
        None, COLUMN, "Predict forward along it.", **_for_method("forward")
    )
    holdout: float = option(
        0.25,
        kinds.SHARE,
        "Validate on one held-out set of this size.",
        check=(lambda share: 0 < share < 1, "The held-out share must be between 0 and 1."),
        **_for_method("holdout"),
    )
    seed: int = option(
        0,
        kinds.WHOLE,
        "For the shuffle.",
        check=(lambda seed: seed >= 0, "The seed must be a whole number from 0 up."),
    )

    @property
    def column(self) -> str | None:
        """The column that decides the folds, if one does."""
        return {"column": self.fold_column, "forward": self.time_column}.get(self.method)


@dataclass(frozen=True)
class UncertaintySettings:
    sigma: float | None = option(
        None,
        kinds.NUMBER,
        "The noise, for a posterior; by default it is estimated.",
        check=(lambda sigma: 0 < sigma < math.inf, "σ must be above 0."),
        applies=lambda spec: spec.estimator.evidence,
    )
    se: str = option(
        "classic",
        NAME,
        "Robust errors allow for unequal spread; clustered ones for groups of related rows.",
        choices=STANDARD_ERRORS,
        applies=lambda spec: spec.has_robust_errors,
    )
    cluster_column: str | None = option(
        None,
        COLUMN,
        "Cluster the standard errors.",
        applies=lambda spec: spec.has_robust_errors and spec.uncertainty.se == "cluster",
        implies=("se", "cluster"),
    )
    level: float = option(
        0.95,
        kinds.SHARE,
        "Of every interval and band.",
        check=(lambda level: 0 < level < 1, "The level must be between 0 and 1, such as 0.95."),
    )
