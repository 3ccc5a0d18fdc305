"""The built-in curves as small pictures, and how well each suits the data."""

import math
from functools import cache

import numpy as np

from lsq_gui.analysis.pipeline import Memo
from lsq_gui.analysis.pipeline.curves.ranking import ranked_curves
from lsq_gui.analysis.spec.curves import X, built_in, form_of
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.formulas import Feature
from lsq_gui.core.calculus import Values
from lsq_gui.views.context import Context


@cache
def picture(name: str) -> Floats:
    """Heights from 0 to 1, at even steps."""
    form, x = form_of(name, ((X, X),)), np.linspace(0, 1, 80)
    values: Values = {
        Feature(X): x,
        **dict(zip(form.parameters, built_in()[name].picture, strict=True)),
    }
    heights = form.evaluate(values)[0]
    return np.asarray(heights / heights.max())


def standings(context: Context) -> dict[str, tuple[str, str]]:
    """For each built-in curve: its name, with the best number of any peaks, and its rank."""
    fit = context.fit
    if not fit.curve or len(fit.dataset.encoding.numeric) != 1:
        return {}
    memo = context.pipeline.cached((fit.dataset, "ranking"), Memo)
    ranking = context.task(
        memo, fit.spec.curve.by, lambda: ranked_curves(fit.dataset, fit.spec)
    ).required("fitting…")
    found = {name: (name, "does not apply") for name in built_in()}
    for rank, own in enumerate(ranking, 1):
        name, _, count = own.curve.partition(":")
        gap = own.aicc - ranking[0].aicc
        text = (
            "too few rows"
            if not math.isfinite(gap)
            else f"AICc +{gap:,.{int(gap < 100)}f}"
            if gap
            else "best"
        )
        found[name] = (
            own.curve,
            f"{rank}. {f'×{count}, ' * bool(count)}{text}" if own.is_settled else "not determined",
        )
    return found
