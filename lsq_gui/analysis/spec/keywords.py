"""Turns the keywords of `lsq_gui.fit`, and so the command line's flags, into a `Spec`."""

import difflib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from lsq_gui.analysis.spec.settings import Spec, options
from lsq_gui.messages import InputError, Message, listed
from lsq_gui.options import ALL, Option

if TYPE_CHECKING:
    from lsq_gui.analysis.pipeline.fit import Fit


def public_options() -> dict[str, Option]:
    return {keyword: own for keyword, own in options().items() if own.help}


def spec_from(keywords: Mapping[str, Any], base: Spec | None = None) -> Spec:
    """A keyword of None leaves its setting as it is in `base`, or at its default."""
    known = options()
    for keyword in keywords:
        if keyword not in known or not known[keyword].help:
            close = difflib.get_close_matches(keyword, public_options(), 1)
            hint = f" Did you mean {close[0]}?" if close else ""
            raise InputError(f"There is no option called “{keyword}”.{hint}")
    given = {keyword: value for keyword, value in keywords.items() if value is not None}
    # Three keywords also take a value that belongs to another setting.
    if isinstance(given.get("basis"), Mapping):
        per_feature = dict(given.pop("basis"))
        given["basis"], given["bases"] = per_feature.pop(None, known["basis"].default), per_feature
    if str(given.get("interactions")) == ALL:
        given["interactions"], given["all_interactions"] = (), True
    if leave_one_out := str(given.get("folds")) == "loo":
        del given["folds"]
    for keyword, own in known.items():
        if own.implies and keyword in given and keyword != "folds":
            given.setdefault(*own.implies)
    if leave_one_out or "folds" in given:
        given.setdefault("validation", "loo" if leave_one_out else "kfold")
    given, spec = {k: known[k].converted(value) for k, value in given.items()}, base or Spec()
    if "family" in given:
        known["family"].verify(given["family"])
        spec = spec.with_family(given["family"])
    if "model" in given:
        known["model"].verify(given["model"])
        spec = spec.with_model(given["model"])
    spec = spec.changed(**given)
    spec.check()
    return spec


def unused(spec: Spec, keywords: Mapping[str, Any]) -> tuple[Message, ...]:
    """Says which of the given options have no effect beside the others."""
    idle = [
        word for word, value in keywords.items() if value is not None and not spec.applies(word)
    ]
    if (keywords.get("folds"), spec.validation.method) == ("loo", "loo"):
        idle.remove("folds")
    idle = [word for word in idle if word == "folds" or spec.get(word) != options()[word].default]
    text = f"With model {spec.model.name} and these other options, there is no use for "
    return (Message("unused_options", f"{text}{listed(idle, 12)}.", "warning"),) if idle else ()


def check_names(fit: Fit, keywords: Mapping[str, Any]) -> None:
    """Refuse an option that names something the model lacks.

    A spec may hold such settings, since the window keeps them for when a feature is ticked again.
    """
    spec, terms, encoding = fit.spec, fit.spec.terms, fit.dataset.encoding
    named = {
        "basis": dict(terms.bases),
        "references": dict(terms.references),
        "interactions": [name for pair in terms.interactions for name in pair],
        "joint_features": terms.joint_features,
        "keep": spec.model.keep,
        "logged": spec.data.logged,
        "straight": spec.get("straight"),
        "without_pairs": [name for pair in spec.get("without_pairs") for name in pair],
        **{k: v for k, v in spec.model.feature_options.items() if v != ALL},
    }
    for keyword in (keyword for keyword in named if keywords.get(keyword) is not None):
        for name in named[keyword]:
            fit.dataset.columns.require([name])
            if name not in encoding.features:
                raise InputError(f"{keyword} names {name}, which is not among the features.")
            if name == encoding.groups and not (
                keyword == "interactions" and spec.estimator.search
            ):
                raise InputError(
                    f"{name} gives the groups, and only Auto can pair it with a feature."
                )
            if keyword == "basis" and name in encoding.levels:
                raise InputError(f"{name} is a category, so it cannot have a basis.")
            if keyword == "logged" and name not in encoding.logged:
                raise InputError(f"{name} holds no amounts, so it has no logarithm.")
    if curve := fit.curve:
        known = [*curve.tangent.problem.form.names]
        for keyword in ("start", "fixed", "bounds", "shared"):
            names = [own if isinstance(own, str) else own[0] for own in spec.get(keyword)]
            allowed = known if keyword == "shared" else known + curve.tangent.labels
            if keywords.get(keyword) and (wrong := [name for name in names if name not in allowed]):
                raise InputError(
                    f"{keyword} names {wrong[0]}, but the parameters are {listed(known, 30)}."
                )
    for name, level in terms.references if keywords.get("references") else ():
        if level not in encoding.levels.get(name, ()):
            raise InputError(f"{name} has no level “{level}” among the rows in use.")
