"""Turns the keywords of `lsq_gui.fit`, and so the command line's flags, into a Spec."""

import difflib
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, replace
from typing import Any

from lsq_gui.analysis.pipeline.fit import Fit
from lsq_gui.analysis.spec.settings import RULES, Pairs, Spec
from lsq_gui.messages import InputError, Message, listed

_PRIVATE = {"bases", "all_interactions", "excluded"}
KEYWORDS = [field.name for field in fields(Spec) if field.name not in _PRIVATE]


def _names(value: str | Iterable[object]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(dict.fromkeys(map(str, value)))


def _pairs(value: Mapping[str, object] | Iterable[tuple[str, object]]) -> Pairs:
    pairs = value.items() if isinstance(value, Mapping) else value
    return tuple((str(key), str(item)) for key, item in pairs)


def _whole(value: Any) -> int:
    return int(value) if isinstance(value, str) else operator.index(value)


def _lambda(value: Any) -> float | str:
    return value if isinstance(value, str) and value in RULES else float(value)


def _text(value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise TypeError
    return str(value).lower() if isinstance(value, bool) else str(value)


def _flag(value: Any) -> bool:
    if value not in (True, False):
        raise ValueError
    return bool(value)


_CONVERSIONS: dict[str, tuple[Callable[[Any], Any], str]] = {
    **dict.fromkeys(
        ["features", "categorical", "keep", "joint_features"], (_names, "column names")
    ),
    **dict.fromkeys(["computed", "references", "bases"], (_pairs, "a dict")),
    **dict.fromkeys(["l1_ratio", "holdout", "sigma", "level"], (float, "a number")),
    **dict.fromkeys(
        ["standardize", "relaxed", "adaptive", "fill_missing"], (_flag, "true or false")
    ),
    "all_interactions": (_flag, "true or false"),
    "interactions": (_pairs, "pairs of features, or “all”"),
    "folds": (_whole, "a whole number or loo"),
    "seed": (_whole, "a whole number"),
    "lam": (_lambda, "cv, 1se, evidence or a number"),
}

# Giving one of these settings also switches on the method that uses it.
_IMPLIED = {
    "fold_column": ("validation", "column"),
    "time_column": ("validation", "forward"),
    "holdout": ("validation", "holdout"),
    "folds": ("validation", "kfold"),
    "cluster_column": ("se", "cluster"),
}


def spec_from(options: Mapping[str, Any], base: Spec | None = None) -> Spec:
    for keyword in options:
        if keyword not in KEYWORDS:
            close = difflib.get_close_matches(keyword, KEYWORDS, 1)
            hint = f" Did you mean {close[0]}?" if close else ""
            raise InputError(f"There is no option called “{keyword}”.{hint}")
    given = {keyword: value for keyword, value in options.items() if value is not None}
    if isinstance(given.get("basis"), Mapping):
        per_feature = dict(given.pop("basis"))
        given["basis"], given["bases"] = per_feature.pop(None, Spec.basis), per_feature
    if str(given.get("interactions")) == "all":
        given["interactions"], given["all_interactions"] = (), True
    leave_one_out = str(given.get("folds")) == "loo"
    if leave_one_out:
        del given["folds"]
    for keyword, (switch, method) in _IMPLIED.items():
        if keyword in given:
            given.setdefault(switch, method)
    if leave_one_out:
        given.setdefault("validation", "loo")
    for keyword, value in given.items():
        convert, expected = _CONVERSIONS.get(keyword, (_text, "a name"))
        try:
            given[keyword] = convert(value)
        except (TypeError, ValueError):
            name = "λ" if keyword == "lam" else keyword
            shown = (
                f"“{value}”"
                if isinstance(value, str | int | float)
                else f"this {type(value).__name__}"
            )
            raise InputError(f"{name} must be {expected}, not {shown}.") from None
    spec = replace(base or Spec(), **given)
    spec.check()
    return spec


def unused(spec: Spec, options: Mapping[str, Any]) -> tuple[Message, ...]:
    """Says which of the given options have no effect beside the others."""
    is_least_squares = not spec.penalised
    applies = {
        **dict.fromkeys(["lam", "keep"], spec.penalised),
        **dict.fromkeys(["relaxed", "adaptive"], spec.model == "lasso"),
        "l1_ratio": spec.model == "elastic-net",
        "sigma": spec.model == "ridge",
        "se": is_least_squares,
        "cluster_column": is_least_squares and spec.se == "cluster",
        "test_value": spec.test_column,
        **dict.fromkeys(["joint_features", "joint_basis"], len(spec.joint_features) > 1),
        "folds": spec.validation in ("kfold", "forward")
        or (options.get("folds"), spec.validation) == ("loo", "loo"),
        "fold_column": spec.validation == "column",
        "time_column": spec.validation == "forward",
        "holdout": spec.validation == "holdout",
    }
    idle = [word for word, used in applies.items() if not used and options.get(word) is not None]
    idle = [word for word in idle if word == "folds" or getattr(spec, word) != getattr(Spec, word)]
    text = (
        f"With model {spec.model} and these other options, there is no use for {listed(idle, 12)}."
    )
    return (Message("unused_options", text, "warning"),) if idle else ()


def check_names(fit: Fit, options: Mapping[str, Any]) -> None:
    """Refuse an option that names something the model lacks.

    A spec may hold such settings, since the window keeps them for when a feature is ticked again.
    """
    spec, encoding = fit.spec, fit.dataset.encoding
    named = {
        "basis": dict(spec.bases),
        "references": dict(spec.references),
        "interactions": [name for pair in spec.interactions for name in pair],
        "joint_features": spec.joint_features,
        "keep": spec.keep,
    }
    for keyword in named.keys() & options.keys():
        for name in named[keyword]:
            fit.dataset.columns.require([name])
            if name not in encoding.features:
                raise InputError(f"{keyword} names {name}, which is not among the features.")
            if keyword == "basis" and name in encoding.levels:
                raise InputError(f"{name} is a category, so it cannot have a basis.")
    for name, level in spec.references if "references" in options else ():
        if level not in encoding.levels.get(name, ()):
            raise InputError(f"{name} has no level “{level}” among the rows in use.")
