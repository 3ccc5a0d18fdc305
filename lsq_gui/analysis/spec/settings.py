"""Everything that decides a fit, and the changes that keep it sensible."""

# ruff: noqa: RUF009  (the parts are frozen, so specs may share them)

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from typing import Any

from lsq_gui import options as kinds
from lsq_gui.analysis.spec.curves import is_built_in, title_of
from lsq_gui.analysis.spec.parts import (
    BenchSettings,
    CurveSettings,
    DataSettings,
    ModelSettings,
    TermSettings,
    UncertaintySettings,
    ValidationSettings,
)
from lsq_gui.core.bases import parse_bases
from lsq_gui.core.families import FAMILIES
from lsq_gui.core.families.family import Family
from lsq_gui.core.families.transforms import TRANSFORMS, Transform
from lsq_gui.core.models import MODEL_OPTIONS, RULES
from lsq_gui.core.models.estimator import Estimator
from lsq_gui.messages import InputError, listed
from lsq_gui.options import COLUMN, Option, OptionKind, option

_LAMBDA = OptionKind(
    f"{', '.join(RULES)} or a number",
    lambda value: value if isinstance(value, str) and value in RULES else float(value),
    "VALUE",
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

    def changed(self, **settings: Any) -> Spec:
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

    @cached_property
    def estimator(self) -> Estimator:
        return self.model.configured(self.family, bool(self.data.groups))[0]

    @property
    def has_given_terms(self) -> bool:
        """As opposed to terms that the model finds for itself, or to a formula."""
        return not (self.estimator.search or self.estimator.has_formula)

    @property
    def title(self) -> str:
        """Of the model."""
        if not self.estimator.has_formula:
            return self.estimator.title
        return title_of(self.curve.curve) + ", robust" * self.family.is_reweighted

    @cached_property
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

    def with_target(self, name: str | None) -> Spec:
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

    def with_basis(self, feature: str | None, basis: str) -> Spec:
        """For one feature, or with None for all of them at once."""
        if feature is None:
            return self.changed(basis=basis, bases=())
        return self.changed(bases=tuple({**dict(self.terms.bases), feature: basis}.items()))

    def with_family(self, name: str) -> Spec:
        sd = None if FAMILIES[name].link else self.data.sd
        return self.rescaled(family=name, sd=sd).with_a_usable_rule()

    def with_pair(self, pair: tuple[str, ...], is_wanted: bool) -> Spec:
        """A model that finds its own pairs is also kept from finding one that is not wanted."""
        asked, barred = (
            tuple(own for own in self.get(keyword) if {*own} != {*pair})
            for keyword in ("interactions", "without_pairs")
        )
        if is_wanted:
            return self.changed(interactions=(*asked, pair), without_pairs=barred)
        barred += (pair,) if self.applies("without_pairs") else ()
        return self.changed(interactions=asked, without_pairs=barred)

    def rescaled(self, **changes: Any) -> Spec:
        """With another target or transform, on whose scale a typed λ or σ has no meaning."""
        lam = self.lam if isinstance(self.lam, str) else self.estimator.usual_rule
        return self.changed(lam=lam, sigma=None, **changes)

    @property
    def _lacks_its_rule(self) -> bool:
        return self.penalised and isinstance(self.lam, str) and self.lam not in self.estimator.rules

    def with_a_usable_rule(self) -> Spec:
        """After a change of model, which may not have the earlier one's rule for λ."""
        return self.changed(lam="cv") if self._lacks_its_rule else self

    def with_model(self, name: str) -> Spec:
        """To or from a model that finds its own terms, λ has another meaning and starts afresh."""
        spec = self.changed(
            model=name, complete_rows=self.data.complete_rows and name == self.model.name
        )
        if spec.has_given_terms != self.has_given_terms:
            spec = spec.changed(lam=spec.estimator.usual_rule)
        if not spec.has_given_terms:
            spec = spec.changed(intercept="free", standardize=True, sigma=None)
        if spec.estimator.has_formula and not self.estimator.has_formula:
            spec = spec.changed(logged=())  # a curve takes its feature as it is
        return spec.with_a_usable_rule()

    def with_curve(self, curve: str) -> Spec:
        """What was said of the parameters of a built-in curve does not hold for another."""
        is_kept = curve == self.curve.curve or not is_built_in(curve)
        own = (
            replace(self.curve, curve=curve) if is_kept else CurveSettings(curve, by=self.curve.by)
        )
        return replace(self.with_model("curve"), curve=own)

    def with_fixed(self, name: str, value: float | None) -> Spec:
        """With a parameter held, or let go."""
        others = tuple(pair for pair in self.curve.fixed if pair[0] != name)
        return self.changed(fixed=others if value is None else (*others, (name, value)))

    def with_computed(self, name: str, expression: str) -> Spec:
        return self.changed(computed=tuple({**dict(self.data.computed), name: expression}.items()))

    def excluding(self, rows: Iterable[int]) -> Spec:
        return self.changed(excluded=tuple(sorted({*self.data.excluded, *rows})))

    def without_feature(self, name: str | None) -> Spec:
        features = self.data.features
        return self.changed(features=features and tuple(f for f in features if f != name))

    def without_column(self, name: str) -> Spec:
        """With nothing that needs this column."""
        roles = {role: None for role in COLUMN_ROLES if self.get(role) == name}
        lists = {own: tuple(n for n in self.get(own) if n != name) for own in COLUMN_LISTS}
        return self.without_feature(name).changed(**roles, **lists)

    def renamed(self, names: Mapping[str, str]) -> Spec:
        """The same settings, for columns that now go by other names."""
        moved = {word: own.kind.renamed(self.get(word), names) for word, own in options().items()}
        return self.changed(**moved)

    def same_analysis(self, other: Spec) -> bool:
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
        if not self.has_given_terms and (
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
