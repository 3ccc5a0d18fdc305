"""The one role that each column has, read from a spec and written into it."""

from collections.abc import Mapping, Sequence

from lsq_gui.analysis.spec.settings import Spec

ROLES = {
    "target": "Target",
    "feature": "Feature",
    "category": "Category",
    "groups": "Groups",
    "label": "Label",
    "sd": "SD of target",
    "counts": "Count of rows",
    "weights": "Weight",
    "unused": "Unused",
}
MEANINGS = {
    "target": "What is predicted.",
    "feature": "An amount or a date that helps to predict it.",
    "category": "Groups that help to predict it, each with its own level.",
    "groups": "Subjects or batches with several rows each. Each gets a random intercept.",
    "label": "Names or identifies the rows, and is not fitted.",
    "sd": "The target's standard deviation. A row weighs 1/SD².",
    "counts": "How often each row occurred.",
    "weights": "A row with twice the weight has half the variance.",
    "unused": "Plays no part.",
}
_NUMERIC = ("target", "sd", "counts", "weights")
_SINGLE = (*_NUMERIC, "groups")  # one column each


def roles_of(spec: Spec, kinds: Mapping[str, str]) -> dict[str, str]:
    found = dict.fromkeys(kinds, "unused") | dict.fromkeys(spec.data.labels, "label")
    switched = set(spec.data.categorical)
    for name in spec.data.features or ():
        found[name] = "category" if kinds.get(name) == "text" or name in switched else "feature"
    found |= {spec.sizes: "weights"} if spec.sizes else {}
    return found | {name: role for role in reversed(_SINGLE) if (name := spec.get(role))}


def roles_for(kind: str) -> list[str]:
    """Those that a column of numbers, dates or text can have."""
    barred = {"number": (), "date": _NUMERIC, "text": (*_NUMERIC[1:], "feature")}[kind]
    return [role for role in ROLES if role not in barred]


def with_role(spec: Spec, name: str, role: str, order: Sequence[str]) -> Spec:
    """The column, which must not be the target, gives up any other role.

    Features keep the `order` of the table."""
    if role == "target":
        return spec.with_target(name).changed(transform="none")
    spec = spec.without_feature(name).changed(
        **{own: None for own in _SINGLE if spec.get(own) == name},
        **{own: tuple(n for n in spec.get(own) if n != name) for own in ("labels", "categorical")},
    )
    if role in _SINGLE:
        others = {"sd": None, "weights": None} if role in ("sd", "weights") else {}
        return spec.changed(**{**others, role: name})
    if role == "label":
        return spec.changed(labels=(name, *spec.data.labels))
    if role == "unused":
        return spec
    ticked = {*(spec.data.features or ()), name}
    return spec.changed(
        features=tuple(n for n in order if n in ticked),
        categorical=(*spec.data.categorical, name) if role == "category" else spec.data.categorical,
    )


def with_log(spec: Spec, name: str, is_logged: bool) -> Spec:
    """Of the target, or of a feature."""
    if name == spec.data.target:
        return spec.rescaled(transform="log" if is_logged else "none")
    others = tuple(other for other in spec.data.logged if other != name)
    return spec.changed(logged=(*others, name) if is_logged else others)
