"""How often each feature is selected when the model is fitted to a random half of the rows."""

import math
from collections.abc import Iterator

import numpy as np

from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.design import DesignRows
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.core.solvers.ridge import Ridge
from lsq_gui.core.summaries.summary import FewRows, Merged, summarise_groups
from lsq_gui.core.validation.folds import shuffled
from lsq_gui.core.validation.validators import PathFor
from lsq_gui.parallel import each
from lsq_gui.progress import checkpoint

RESAMPLES = 100
NOISE_SHARE = 0.8  # of the resamples; some feature reaches it in one table of noise in twenty
_NULL_TABLES, _NULL_HALVES, _NULL_QUANTILE = 400, 50, 0.98  # not 0.95, as the null is approximate
_MAX_GROUP_CELLS = 100_000_000


def noise_correlation(problem: Problem, owners: Ints, sigma: float) -> float:
    """The threshold on |c| at which pure noise seldom gives any feature the `NOISE_SHARE`.

    A term enters where its correlation c with the target passes a threshold that λ sets. For
    noise c is N(0, σ²G/n), and a half of the rows adds as much variance again. Terms that compete
    only enter less often. `owners` numbers the feature of each penalised column.
    """
    spectrum, generator = Ridge(problem).spectrum, np.random.default_rng(0)
    order = np.argsort(owners, kind="stable")
    starts = np.flatnonzero(np.diff(owners[order], prepend=-1))
    root = spectrum.vectors[:, order] * np.sqrt(spectrum.eigenvalues)[:, None]
    halves = generator.standard_normal((_NULL_HALVES, spectrum.rank)) @ root
    place, largest = round((1 - NOISE_SHARE) * _NULL_HALVES), []
    for _ in range(_NULL_TABLES):
        checkpoint()
        sizes = np.abs(halves + generator.standard_normal(spectrum.rank) @ root)
        by_feature = np.maximum.reduceat(sizes, starts, axis=1)
        largest.append(np.partition(by_feature, place, axis=0)[place].max())
    return float(np.quantile(largest, _NULL_QUANTILE)) * sigma / math.sqrt(problem.summary.weight)


def selection_shares(
    source: DesignRows, path_for: PathFor, owners: Ints, lambdas: Floats, seed: int
) -> Iterator[Floats]:
    """How often each feature is chosen, as λ × features. `owners` gives each column its own.

    The rows are dealt into groups once, and a resample is half of the groups, so its cost does
    not grow with the rows.
    """
    rows = np.arange(source.count)
    groups = min(source.count, 40, max(10, _MAX_GROUP_CELLS // source.width**2))
    labels = shuffled(source.count, groups, seed + 1).labels
    parts = summarise_groups(source, rows, labels, groups) if source.count > source.width else None
    generator = np.random.default_rng(seed)
    halves = [generator.permutation(groups)[: (groups + 1) // 2] for _ in range(RESAMPLES)]

    def select(half: Ints) -> tuple[Ints, Floats]:
        if parts is None:
            path = path_for(FewRows(source, rows[np.isin(labels, half)]))
        else:
            path = path_for(Merged([parts[group] for group in half]))
        fits = path.coefficients(path.solve(lambdas))
        return fits.columns, fits.values

    counts = np.zeros((len(lambdas), owners.max() + 1))
    for done, (columns, values) in enumerate(each(select, halves, source.solving_cost), 1):
        checkpoint("Resampling", done / RESAMPLES)
        places, terms = values.nonzero()
        counts[places, owners[columns[terms]]] += 1  # once, however many of its terms are in use
        if done % 20 == 0:
            yield counts / done
