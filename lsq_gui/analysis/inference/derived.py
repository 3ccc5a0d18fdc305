"""What follows from a built-in curve's parameters, such as a half-life, with its interval."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lsq_gui.analysis.inference import tests
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.spec.curves import formula_of, kind_of
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.formulas import Sum
from lsq_gui.core.curves.form import CurveForm
from lsq_gui.core.uncertainty.spread import functions, t_quantile


@dataclass(frozen=True)
class Derived:
    estimate: float
    se: float
    low: float
    high: float


@lru_cache(maxsize=64)
def _forms(curve: str) -> dict[str, CurveForm]:
    kind = kind_of(curve)
    names = list(kind.parameters)
    return {
        name: CurveForm(formula_of(text, {}, names), names) for name, text in kind.derived.items()
    }


def _with_slopes(form: CurveForm, values: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.array(
            form.evaluate(
                dict(zip(form.parameters, values, strict=True)), tuple(range(len(values)))
            )
        )


@np.errstate(over="ignore", invalid="ignore")  # held values can be of any size
def derived(fit: Fit) -> dict[str, Derived]:
    """A function of one value takes that value's interval; any other, the delta method's."""
    if (curve := fit.curve) is None:
        return {}
    tangent = curve.tangent
    own = tests.coefficient_tests(fit)
    cover = tests.covariance(fit)
    found = {}
    levels = fit.dataset.encoding.levels.get(tangent.by or "", ("",))
    to_columns = fit.design.reported.matrix()[1:, 1:]
    for name, form in _forms(fit.spec.curve.curve).items():
        used = np.array(
            [own in form.calculation.leaves[form.value_step] for own in form.parameters]
        )
        is_shared = (tangent.problem.places[used, 0] == tangent.problem.places[used, -1]).all()
        for level, places in zip(
            levels[:1] if is_shared else levels, tangent.problem.places.T, strict=False
        ):
            values, error, ends = tangent.point[places], np.nan, np.full(2, np.nan)
            estimate, *slopes = _with_slopes(form, values)
            moving = np.flatnonzero(used & np.isin(places, tangent.moving))
            if own and cover and len(moving) and np.isfinite(slopes).all():
                of = functions(cover.path, (slopes @ to_columns[places])[:, None], np.zeros(1))
                error = np.nan_to_num(cover.deviations(of)[0], nan=np.nan, posinf=np.nan)
                bounds = np.array([own.low, own.high])[:, 1 + places]
                ends = estimate + np.array([-1, 1]) * error * t_quantile(
                    (1 + fit.level) / 2, cover.df(of, True)
                )
                if len(moving) == 1:
                    moved = np.where(np.arange(len(places)) == moving[0], bounds, values)
                    ends = np.array([_with_slopes(form, row)[0] for row in moved])[
                        :: 1 if slopes[moving[0]] > 0 else -1
                    ]
                elif np.isnan(bounds[:, moving]).any():
                    ends[:] = np.nan
                elif name.endswith("share") and 0 < estimate < 1:
                    odds = np.exp((ends - estimate) / (estimate * (1 - estimate))) * estimate
                    ends = odds / (odds + 1 - estimate)
                elif not isinstance(form.formula, Sum) and (bounds[:, moving].prod(0) > 0).all():
                    ends = estimate * np.exp((ends / estimate - 1).clip(-50, 50))  # keeps its sign
                    ends.sort()
            found[name if is_shared else f"{name}[{level}]"] = Derived(
                *map(float, (estimate, error, *ends))
            )
    return found
