"""Rows that are copies of others, as opposed to replicates that agree by chance."""

import math
from itertools import chain

import numpy as np

from lsq_gui.analysis.pipeline import guessing
from lsq_gui.analysis.pipeline.columns import Columns
from lsq_gui.analysis.pipeline.dataset import Dataset
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Floats, Ints, alike

_MIN_COPIES, _MIN_SHARE, _MAX_COLUMNS = 3, 0.03, 50


def _pairs(sets: Ints) -> float:
    counts = np.bincount(sets).astype(np.float64)
    return float(counts @ (counts - 1)) / 2


def _tie_chance(values: Floats) -> float:
    return (2 * _pairs(alike([values], len(values))) + len(values)) / len(values) ** 2


def _only_names(columns: Columns, name: str) -> bool:
    is_running = columns.kinds[name] == "number" and guessing.is_running(columns, name)
    return is_running or name == columns.table.row_names or guessing.is_identifier(columns, name)


def originals(dataset: Dataset, spec: Spec) -> Ints | None:
    """For each training row, the first that differs only in its labels; None if few have one."""
    rows, features = dataset.training, dataset.encoding.features
    count, y = len(rows), rows.target
    least = max(_MIN_COPIES, _MIN_SHARE * count)
    keys = np.sort(y + np.pi * rows.inputs[features[-1]] + np.e * rows.inputs[features[0]])
    if np.count_nonzero(keys[1:] == keys[:-1]) < least and keys[-1] == keys[-1]:
        return None  # most tables end here
    columns, skipped = dataset.columns, {spec.data.target, *spec.data.labels, *features}
    others = [n for n in columns.kinds if n not in skipped and not _only_names(columns, n)]
    cells = [
        (
            columns.levels(n)[1].astype(np.float64)
            if columns.kinds[n] == "text"
            else columns.number(n)
        )[rows.positions]
        for n in others[:_MAX_COLUMNS]
    ]
    sets = alike(chain((rows.inputs[name] for name in features), cells), count)
    whole = alike([sets.astype(np.float64), y], count)
    firsts = np.unique(whole, return_index=True)[1]
    if count - len(firsts) < least:
        return None
    # By chance, replicates agree as often as the target's last digit allows beside their scatter.
    kept = sets[firsts]
    means = np.bincount(kept, y[firsts]) / np.bincount(kept)
    if spare := len(firsts) - len(means):
        scatter = np.sqrt(((y[firsts] - means[kept]) ** 2).sum() / spare)
        step = max(np.diff(np.unique(y)).min() / 3.5, _tie_chance(y[firsts]) * y.std())
        expected = _pairs(sets) * min(step / scatter, 1)
    if not spare or _pairs(whole) > 0.9 * _pairs(sets):  # or as independent columns would
        compared = [y, *cells, *(rows.inputs[name] for name in features[:_MAX_COLUMNS])]
        shares = [*map(_tie_chance, compared)]
        expected = count**2 / 2 * math.prod(shares) * 20
        # Coarse scores that go together agree more often, but then as often in all but one column.
        share = min(shares)
        del compared[shares.index(share)]
        near = _pairs(alike(compared, count)) - _pairs(whole)
        expected = max(expected, near * share / max(1 - share, 1e-9))
    return firsts[whole] if _pairs(whole) > 5 * expected + 1 else None
