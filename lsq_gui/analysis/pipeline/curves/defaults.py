"""What a curve is fitted along, and which curve, where the spec leaves that open."""

from lsq_gui.analysis.pipeline.columns import Columns
from lsq_gui.analysis.pipeline.curves.ranking import (
    is_dilution_series,
    ranked_curves,
    simplest_of_the_best,
)
from lsq_gui.analysis.pipeline.dataset import Dataset
from lsq_gui.analysis.pipeline.guessing import closeness
from lsq_gui.analysis.spec.curves import X, is_built_in, names_in
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.messages import InputError

_MAX_UNASKED_GROUPS = 8


def _likeliest_feature(columns: Columns, spec: Spec, names: list[str]) -> str:
    amounts = [
        name
        for name in names
        if columns.kinds[name] != "text" and name not in spec.data.categorical
    ]
    if not amounts:
        raise InputError("A curve runs along a feature that holds numbers. Choose one.")
    if len(amounts) == 1:
        return amounts[0]
    return max(amounts[:200], key=lambda name: closeness(columns, name, str(spec.data.target)))


def with_curve_defaults(
    columns: Columns, spec: Spec, are_ticked: bool
) -> tuple[Spec, dict[str, str]]:
    """The features become those that the curve reads; the others get a reason.

    Where the features `are_ticked`, and not only defaults, a lone category gives the groups.
    """
    if spec.family.link:
        raise InputError(
            f"A curve fits an amount. Say that {spec.data.target} is one, or choose another model."
        )
    curve, by, ticked = spec.curve.curve, spec.curve.by, list(spec.data.features or ())
    columns.require([by, *ticked])
    read = names_in(curve, columns.kinds)[0] if curve else [X]
    named = [name for name in read if name in columns.kinds and curve and not is_built_in(curve)]
    for name in named:
        if name == spec.data.target or name == by or columns.kinds[name] == "text":
            raise InputError(f"A formula reads features that hold numbers, and {name} is none.")
    others = [name for name in ticked if name not in named and name != by]
    categories = [n for n in others if columns.kinds[n] == "text" or n in spec.data.categorical]
    if by is None and are_ticked and len(categories) == 1:
        by = categories[0] if len(columns.levels(categories[0])[0]) <= _MAX_UNASKED_GROUPS else None
    used = named + [_likeliest_feature(columns, spec, others) for _ in read[len(named) :]]
    categorical = [name for name in spec.data.categorical if name not in named]
    categorical += [by] if by and columns.kinds[by] != "text" and by not in categorical else []
    spec = spec.changed(
        features=(*used, *filter(None, [by])), by=by, categorical=tuple(categorical)
    )
    if not curve:
        dataset = Dataset(columns, spec)
        if not (ranking := ranked_curves(dataset, spec)):
            raise InputError("There are too few rows for any curve.")
        has_doses = is_dilution_series(dataset.training.inputs[used[0]])
        has_unknowns = bool(columns.gaps(used[:1]))
        spec = spec.changed(curve=simplest_of_the_best(ranking, has_doses, has_unknowns).curve)
    return spec, {name: "is no part of the curve" for name in others if name not in (*used, by)}
