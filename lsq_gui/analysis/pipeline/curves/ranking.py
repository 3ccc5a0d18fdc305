"""All the built-in curves on one dataset, the best first."""

import math
import operator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from lsq_gui.analysis.pipeline.curves.setup import set_up
from lsq_gui.analysis.pipeline.dataset import Dataset
from lsq_gui.analysis.spec.curves import built_in, includes
from lsq_gui.analysis.spec.parts import CurveSettings
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import EPSILON, Floats
from lsq_gui.core.curves.search import is_settled, sampled
from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint

_MAX_ROWS, _MAX_PEAKS = 3000, 5
_PLAINLY, _FAIRLY = 10, 6  # differences in AICc


@dataclass(frozen=True)
class Ranked:
    curve: str
    aicc: float  # infinite if there are too few rows for it
    is_settled: bool  # whether the data determine all its parameters
    loss: float
    parameters: int


def small_sample_penalty(parameters: int, count: int) -> float:
    """What AICc adds to AIC. σ counts among the parameters."""
    spare = count - parameters - 1
    return 2 * parameters * (parameters + 1) / spare if spare > 0 else math.inf


def _tried(dataset: Dataset, spec: Spec, curve: str) -> Ranked:
    setup = set_up(dataset, spec, CurveSettings(curve, by=spec.curve.by))
    problem = sampled(setup.problem, _MAX_ROWS)
    found = replace(setup, problem=problem).solve()
    count = len(problem.target)
    used = len(setup.labels) + 1
    loss = max(float(found.losses[0]), (100 * EPSILON) ** 2 * problem.size, 1e-300)
    aicc = count * math.log(loss / count) + 2 * used + small_sample_penalty(used, count)
    x, values = problem.features[0], found.points[0]
    centres = values[[label.startswith("Centre") for label in setup.labels]]
    has_peaks_within = bool(((x.min() < centres) & (centres < x.max())).all())
    return Ranked(curve, aicc, is_settled(found, problem) and has_peaks_within, loss, used - 1)


def ranked_curves(dataset: Dataset, spec: Spec) -> list[Ranked]:
    """Without those that have no value there. Peaks are added while they help."""
    found = []
    for done, kind in enumerate(built_in().values()):
        checkpoint("Trying curves", done / len(built_in()))
        with suppress(InputError):
            found.append(_tried(dataset, spec, kind.name))
            for count in range(2, _MAX_PEAKS + 1) if kind.each else ():
                more = _tried(dataset, spec, f"{kind.name}:{count}")
                # A further peak can sit anywhere, so it always gains something on noise.
                if not (more.is_settled and more.aicc < found[-1].aicc - _PLAINLY):
                    break
                found[-1] = more
    return sorted(found, key=lambda own: (not own.is_settled, own.aicc, own.loss))


def is_dilution_series(x: Floats) -> bool:
    """Whether the values above 0 rise by about the same factor, over a wide range."""
    steps = np.diff(np.log(np.unique(x[x > 0])))
    return len(steps) >= 4 and steps.sum() > np.log(30) and steps.max() < 3 * steps.min()


def simplest_of_the_best(
    ranking: list[Ranked], has_doses: bool = False, is_assay: bool = False
) -> Ranked:
    """AICc cannot tell curves apart that lie within 2 of each other.

    For doses, their usual curves are taken unless the data plainly speak against them. An
    assay has a background, so there those that are forced through zero are not usual.
    """
    for_doses = [name for name, kind in built_in().items() if kind.is_dose]
    is_usual = operator.eq if is_assay else includes
    usual = [
        own for own in ranking if own.is_settled and any(is_usual(d, own.curve) for d in for_doses)
    ]
    if has_doses and usual and usual[0].aicc <= ranking[0].aicc + _PLAINLY:
        ranking = usual
    best = ranking[0]
    # An assay's noise grows with its signal, which flatters a curve with more parameters.
    tied = best.aicc + (_FAIRLY if is_assay else 2)
    near = [own for own in ranking if own.is_settled == best.is_settled and own.aicc <= tied]
    return min(near, key=lambda own: own.parameters)
