"""How often each term is selected when the model is fitted to a random half of the rows."""

from collections.abc import Iterator

import numpy as np

from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.design import DesignRows
from lsq_gui.core.folds import shuffled
from lsq_gui.core.summary import FewRows, Merged, summarise_groups
from lsq_gui.core.validation import PathFor
from lsq_gui.parallel import each
from lsq_gui.progress import checkpoint

RESAMPLES = 100
_MOST_GROUP_CELLS = 100_000_000


def selection_shares(
    source: DesignRows, path_for: PathFor, lambdas: Floats, seed: int
) -> Iterator[Floats]:
    """λ × design columns, from more and more resamples.

    The rows are dealt into groups once, and a resample is half of the groups, so its cost does
    not grow with the rows.
    """
    rows = np.arange(source.count)
    groups = min(source.count, 40, max(10, _MOST_GROUP_CELLS // source.width**2))
    labels = shuffled(source.count, groups, seed + 1).labels
    parts = summarise_groups(source, rows, labels, groups) if source.count > source.width else None
    generator = np.random.default_rng(seed)
    halves = [generator.permutation(groups)[: (groups + 1) // 2] for _ in range(RESAMPLES)]

    def select(half: Ints) -> tuple[Ints, Floats]:
        if parts is None:
            path = path_for(FewRows(source, rows[np.isin(labels, half)]))
        else:
            path = path_for(Merged([parts[group] for group in half]))
        fits = path.weights(path.solve(lambdas))
        return fits.columns, fits.values

    counts = np.zeros((len(lambdas), source.width))
    for done, (columns, values) in enumerate(each(select, halves, source.solving_cost), 1):
        checkpoint("Resampling", done / RESAMPLES)
        counts[:, columns] += values != 0
        if done % 20 == 0:
            yield counts / done
