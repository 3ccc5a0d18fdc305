"""How often each feature is selected, beside how often noise would be."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from lsq_gui.analysis.pipeline import Analysis
from lsq_gui.analysis.pipeline.analysis import path_for
from lsq_gui.core.arrays import Floats
from lsq_gui.core.validation.resampling import noise_correlation, selection_shares


def selection(analysis: Analysis) -> Iterator[tuple[Floats, Floats]]:
    """Falling λ values, and at each how often each column's feature is selected; ever better.

    The last λ is the least at which noise is kept out. A smaller one would select it as often.
    """
    assert analysis.cv is not None
    estimator, places = analysis.estimator.selects_as or analysis.estimator, dict[str, int]()
    owners = np.array([places.setdefault(owner, len(places)) for owner in analysis.design.owners])
    path, sigma = estimator.path(analysis.problem), math.sqrt(analysis.cv.error.min())
    threshold = noise_correlation(path.problem, owners[path.problem.columns], sigma)
    least = max(2 * threshold / path.shares[0], float(analysis.grid[-1]))
    lambdas = np.append(analysis.grid[analysis.grid > least], least)
    solver, seed = partial(path_for, estimator, analysis.scaling), analysis.spec.validation.seed
    steps = selection_shares(analysis.source, solver, owners, lambdas, seed)
    return ((lambdas, shares[:, owners]) for shares in steps)
