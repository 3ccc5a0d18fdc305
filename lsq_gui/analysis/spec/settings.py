"""Everything that decides a fit, as frozen parts. Each is the cache key of one stage."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

from lsq_gui import options as kinds
from lsq_gui.analysis.spec.curves import is_built_in, title_of
from lsq_gui.core.arrays import lazy
from lsq_gui.core.bases import LINEAR, parse_bases
from lsq_gui.core.families import FAMILIES
from lsq_gui.core.families.family import Family
from lsq_gui.core.families.transforms import TRANSFORMS, Transform
from lsq_gui.core.models import MODEL_OPTIONS, MODELS, RULES, configured
from lsq_gui.core.models.estimator import Estimator
from lsq_gui.messages import InputError, listed
from lsq_gui.options import COLUMN, COLUMNS, NAME, SWITCH, Option, OptionKind, Pairs, option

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
_LAMBDA = OptionKind(
    f"{', '.join(RULES)} or a number",
    lambda value: value if isinstance(value, str) and value in RULES else float(value),
    "VALUE",
)


def _bases_by_feature(words: list[str]) -> dict[str | None, str]:
    """A word is a basis, perhaps after "feature=". A typed function may hold "=" too."""
    names = [word.partition("functions:")[0].rpartition("=")[0] for word in words]
    return {
        n or None: word[len(n) :].removeprefix("=") for n, word in zip(names, words, strict=True)
    }


_BASES = OptionKind("a basis, or a dict of them", NAME.convert, "BASIS", _bases_by_feature)
_IS_BASIS = (lambda text: parse_bases(text) is not None, "")  # which has its own messages


def _has_given_terms(spec: "Spec") -> bool:
    """As opposed to terms that the model finds for itself, or to a formula."""
    return not (spec.estimator.search or spec.estimator.has_formula)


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


def _crosses_a_basis(spec: "Spec") -> bool:
    terms, crossed = spec.terms, [name for own in spec.terms.interactions for name in own]
    crossed += spec.data.features or () if terms.all_interactions else ()
    return _has_given_terms(spec) and any(parse_bases(terms.basis_of(name)) for name in crossed)


def _has_joint_basis(spec: "Spec") -> bool:
    return len(spec.terms.joint_features) > 1 and _has_given_terms(spec)


@dataclass(frozen=True)
class TermSettings:
    """The columns of the design, and their scale."""

    basis: str = option(
        LINEAR,
        _BASES,
        "Such as poly:3 for all features, or x=spline:5 for one.",
        check=_IS_BASIS,
        applies=_has_given_terms,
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
    all_interactions: bool = option(False, SWITCH, applies=_has_given_terms)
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
        applies=_has_given_terms,
    )
    standardize: bool = option(
        True, SWITCH, "Penalise the raw columns.", flag="no-standardize", applies=_has_given_terms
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
        return {k: v for k, v in self.options if options()[k].kind is kinds.FEATURES_OR_ALL}

    @lazy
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


@dataclass(frozen=True)
class Spec:
    """A setting is read from its part, and changed by its keyword: `spec.changed(folds=5)`."""

    data: DataSettings = DataSettings()
    terms: TermSettings = TermSettings()
    model: ModelSettings = ModelSettings()
    validation: ValidationSettings = ValidationSettings()
    uncertainty: UncertaintySettings = UncertaintySettings()
    curve: CurveSettings = CurveSettings()
    bench: BenchSettings = BenchSettings()
    lam: float | str = option(
        "cv",
        _LAMBDA,
        f"λ: {_LAMBDA.expected}.",
        check=(
            lambda lam: lam in RULES if isinstance(lam, str) else 0 <= lam < math.inf,
            f"λ must be {_LAMBDA.expected} from 0 up, not “{{}}”.",
        ),
        applies=lambda spec: spec.penalised,
        flag="lambda",
    )

    def get(self, keyword: str) -> Any:
        if keyword not in PLACES:
            return dict(self.model.options).get(keyword, options()[keyword].default)
        part, name = PLACES[keyword]
        return getattr(getattr(self, part) if part else self, name)

    def changed(self, **settings: Any) -> "Spec":
        by_part: dict[str, dict[str, Any]] = {"": {}}
        for keyword in settings.keys() & PLACES.keys():
            part, name = PLACES[keyword]
            by_part.setdefault(part, {})[name] = settings.pop(keyword)
        if settings:
            own, known = (dict(self.model.options) | settings).items(), options()
            kept = sorted(pair for pair in own if pair[1] != known[pair[0]].default)
            by_part.setdefault("model", {})["options"] = tuple(kept)
        direct = by_part.pop("")
        parts = {part: replace(getattr(self, part), **own) for part, own in by_part.items()}
        return replace(self, **parts, **direct)

    def applies(self, keyword: str) -> bool:
        """Whether an option has any effect beside the other settings."""
        if keyword not in _OPTIONS:
            return keyword in self.model.configured(self.family, False)[1]
        test = _OPTIONS[keyword].applies
        return test is None or bool(test(self))

    @lazy
    def estimator(self) -> Estimator:
        return self.model.configured(self.family, bool(self.data.groups))[0]

    @property
    def title(self) -> str:
        """Of the model."""
        if not self.estimator.has_formula:
            return self.estimator.title
        return title_of(self.curve.curve) + ", robust" * self.family.is_reweighted

    @lazy
    def family(self) -> Family:
        return FAMILIES[self.data.family or "normal"]

    @property
    def sizes(self) -> str | None:
        """The column of trials or exposures, if the family has one."""
        name: str | None = self.get(self.family.sizes) if self.family.sizes else None
        return name

    @property
    def random_groups(self) -> str | None:
        """The column whose levels get random intercepts, if any do."""
        return self.data.groups if self.estimator.with_groups else None

    @property
    def has_robust_errors(self) -> bool:
        """Whether they can be asked for. Mixed and robust fits have their own."""
        return self.estimator.has_tests and not (self.random_groups or self.family.is_robust)

    @property
    def fills_gaps(self) -> bool:
        """Whether rows that lack a numeric feature are fitted all the same."""
        return self.data.fill_missing or bool(self.estimator.search and not self.data.complete_rows)

    @property
    def penalised(self) -> bool:
        """Whether the model has a λ."""
        return bool(self.estimator.penalty)

    @property
    def transform(self) -> Transform:
        return self.family.link or TRANSFORMS[self.data.transform]

    @property
    def clusters(self) -> str | None:
        """The column that the standard errors are clustered by, if they are."""
        is_clustered = self.uncertainty.se == "cluster" and self.has_robust_errors
        return self.uncertainty.cluster_column if is_clustered else None

    @property
    def weighted_by(self) -> str | None:
        """The column that the rows' weights come from, if they have any."""
        return self.data.weights or self.data.sd

    def with_target(self, name: str | None) -> "Spec":
        """Without what only had a meaning for the earlier target."""
        spec = self.without_column(name) if name else self
        return spec.rescaled(
            target=name,
            sd=None,
            family=None,
            event=None,
            trials=None,
            exposure=None,
            features=spec.data.features or None,
            start=(),
            fixed=(),
            bounds=(),
        )

    def needs_one_slope(self, feature: str) -> bool:
        """Whether an option of the model, such as a bound, rests on this feature being linear."""
        named = self.model.feature_options.values()
        return any(names == kinds.ALL or feature in names for names in named)

    def with_basis(self, feature: str | None, basis: str) -> "Spec":
        """For one feature, or with None for all of them at once."""
        if feature is None:
            return self.changed(basis=basis, bases=())
        return self.changed(bases=tuple({**dict(self.terms.bases), feature: basis}.items()))

    def with_family(self, name: str) -> "Spec":
        sd = None if FAMILIES[name].link else self.data.sd
        return self.rescaled(family=name, sd=sd).with_a_usable_rule()

    def with_pair(self, pair: tuple[str, ...], is_wanted: bool) -> "Spec":
        """A model that finds its own pairs is also kept from finding one that is not wanted."""
        asked, barred = (
            tuple(own for own in self.get(keyword) if {*own} != {*pair})
            for keyword in ("interactions", "without_pairs")
        )
        if is_wanted:
            return self.changed(interactions=(*asked, pair), without_pairs=barred)
        barred += (pair,) if self.applies("without_pairs") else ()
        return self.changed(interactions=asked, without_pairs=barred)

    def rescaled(self, **changes: Any) -> "Spec":
        """With another target or transform, on whose scale a typed λ or σ has no meaning."""
        lam = self.lam if isinstance(self.lam, str) else self.estimator.usual_rule
        return self.changed(lam=lam, sigma=None, **changes)

    @property
    def _lacks_its_rule(self) -> bool:
        return self.penalised and isinstance(self.lam, str) and self.lam not in self.estimator.rules

    def with_a_usable_rule(self) -> "Spec":
        """After a change of model, which may not have the earlier one's rule for λ."""
        return self.changed(lam="cv") if self._lacks_its_rule else self

    def with_model(self, name: str) -> "Spec":
        """To or from a model that finds its own terms, λ has another meaning and starts afresh."""
        spec = self.changed(
            model=name, complete_rows=self.data.complete_rows and name == self.model.name
        )
        if _has_given_terms(spec) != _has_given_terms(self):
            spec = spec.changed(lam=spec.estimator.usual_rule)
        if not _has_given_terms(spec):
            spec = spec.changed(intercept="free", standardize=True, sigma=None)
        if spec.estimator.has_formula and not self.estimator.has_formula:
            spec = spec.changed(logged=())  # a curve takes its feature as it is
        return spec.with_a_usable_rule()

    def with_curve(self, curve: str) -> "Spec":
        """What was said of the parameters of a built-in curve does not hold for another."""
        is_kept = curve == self.curve.curve or not is_built_in(curve)
        own = (
            replace(self.curve, curve=curve) if is_kept else CurveSettings(curve, by=self.curve.by)
        )
        return replace(self.with_model("curve"), curve=own)

    def with_fixed(self, name: str, value: float | None) -> "Spec":
        """With a parameter held, or let go."""
        others = tuple(pair for pair in self.curve.fixed if pair[0] != name)
        return self.changed(fixed=others if value is None else (*others, (name, value)))

    def with_computed(self, name: str, expression: str) -> "Spec":
        return self.changed(computed=tuple({**dict(self.data.computed), name: expression}.items()))

    def excluding(self, rows: Iterable[int]) -> "Spec":
        return self.changed(excluded=tuple(sorted({*self.data.excluded, *rows})))

    def without_feature(self, name: str | None) -> "Spec":
        features = self.data.features
        return self.changed(features=features and tuple(f for f in features if f != name))

    def without_column(self, name: str) -> "Spec":
        """With nothing that needs this column."""
        roles = {role: None for role in COLUMN_ROLES if self.get(role) == name}
        lists = {own: tuple(n for n in self.get(own) if n != name) for own in COLUMN_LISTS}
        return self.without_feature(name).changed(**roles, **lists)

    def renamed(self, names: Mapping[str, str]) -> "Spec":
        """The same settings, for columns that now go by other names."""
        moved = {word: own.kind.renamed(self.get(word), names) for word, own in options().items()}
        return self.changed(**moved)

    def same_analysis(self, other: "Spec") -> bool:
        """Whether they differ at most in what is dragged, or in what follows from a fit."""
        curve = replace(other.curve, fixed=self.curve.fixed)
        alike = replace(
            other, lam=self.lam, uncertainty=self.uncertainty, curve=curve, bench=self.bench
        )
        return self == alike and self.clusters == other.clusters

    def check(self, is_complete: bool = True) -> None:
        """Refuse what is wrong whatever the data. An incomplete spec may still lack a column."""
        for keyword, own in _CHECKED.items():
            own.verify(self.get(keyword))
        for keyword, value in self.model.options:
            options()[keyword].verify(value)
        for _, text in self.terms.bases:
            parse_bases(text)
        if self._lacks_its_rule:
            raise InputError(
                f"The {self.lam} rule cannot choose λ for this model. "
                f"Use {listed([*self.estimator.rules, 'a number']).replace(' and ', ' or ')}."
            )
        if not _has_given_terms(self) and (
            self.terms.intercept != "free" or not self.terms.standardize
        ):
            raise InputError(
                f"{self.estimator.title} needs a free intercept and standardised columns."
            )
        if self.family.link and self.data.sd:
            raise InputError(
                f"The {self.family.name} family has its own variance, and takes no sd."
            )
        if self.data.weights and self.data.sd:
            raise InputError("Give either weights or sd, since sd sets the weights itself.")
        if is_complete and self.validation.method == "column" and not self.validation.column:
            raise InputError("Choose the column that gives each row its fold.")
        if is_complete and self.applies("cluster_column") and not self.clusters:
            raise InputError("Choose the column that gives each row its cluster.")


_OPTIONS: dict[str, Option] = {}
PLACES: dict[str, tuple[str, str]] = {}  # by keyword, the part of a spec and the field in it
for _part, _holder in [("", Spec), *((f.name, f.default) for f in fields(Spec))]:
    for _field in fields(_holder) if is_dataclass(_holder) else ():
        if _declared := _field.metadata.get("option"):
            _keyword = _declared.keyword or _field.name
            _OPTIONS[_keyword] = replace(_declared, keyword=_keyword)
            PLACES[_keyword] = _part, _field.name
_CHECKED = {keyword: own for keyword, own in _OPTIONS.items() if own.choices or own.check}
COLUMN_LISTS = ("categorical", "logged", "labels")
COLUMN_ROLES = tuple(keyword for keyword, own in _OPTIONS.items() if own.kind is COLUMN)


def options() -> dict[str, Option]:
    """Every option by its keyword, the models' own included."""
    return _OPTIONS | {own.keyword: own for own in MODEL_OPTIONS}
