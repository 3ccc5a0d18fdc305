"""Auto among many features: the most promising get parts of their own, and the rest share one.

The shared part is ridge on the features as they are. That suits a spectrum, where each of hundreds
of columns holds a little of the answer.
"""

import numpy as np
lazy from scipy.stats import rankdata

from lsq_gui.core.arrays import Floats, squared_norms
from lsq_gui.core.bases.block import Block, Inputs
from lsq_gui.core.bases.linear import Linear
from lsq_gui.core.design import TrainingRows
from lsq_gui.core.models.auto.parts import Layout, Part

MAX_SHAPED = 40  # numeric features
_MAX_CELLS, _MIN_ROWS = 2_000_000, 1000  # that the choice is made on
_WAVES, _ROUNDS = 3, 4


def _unit_rows(x: Floats) -> Floats:
    """Centred and of length 1, or else 0."""
    x = x - x.mean(axis=1)[:, None]
    return np.asarray(x / np.maximum(np.sqrt(squared_norms(x)), 1e-300)[:, None])


class Mixtures(Block):
    """Standardised features; or, if there are fewer rows, as many mixtures that span the same."""

    def __init__(self, linear: Linear, rows: TrainingRows) -> None:
        self.linear, self.features, self._mixing = linear, linear.features, None
        x = linear.columns(rows.thinned(max(_MAX_CELLS // len(linear.names), 5 * _MIN_ROWS)).inputs)
        self._means, spreads = x.mean(axis=1)[:, None], x.std(axis=1)
        varies = spreads > 1e-13 * np.abs(self._means[:, 0])
        self.units = np.divide(1, spreads, out=np.zeros(len(x)), where=varies)
        if len(x) > len(rows):
            self._mixing = np.linalg.qr((x - self._means) * self.units[:, None]).Q.T
        self.names = [""] * min(len(x), len(rows))

    def write(self, inputs: Inputs, out: Floats) -> None:
        x = (self.linear.columns(inputs) - self._means) * self.units[:, None]
        out[:] = x if self._mixing is None else self._mixing @ x


def _most_promising(x: Floats, y: Floats, count: int) -> list[int]:
    """The rows of x whose line, or whose first waves, explain most of y.

    They are taken a few at a time, on what the earlier ones leave, so that they are not all alike.
    """
    angles = np.pi * (rankdata(x, axis=1) - 0.5) / len(y)
    lines, waves = _unit_rows(x), [_unit_rows(np.cos((k + 1) * angles)) for k in range(_WAVES)]
    left, chosen = y - y.mean(), list[int]()
    while len(chosen) < count:
        by_waves = sum((wave @ left) ** 2 for wave in waves) - _WAVES * left @ left / len(y)
        promise = np.maximum((lines @ left) ** 2, by_waves)
        promise[chosen] = -np.inf
        chosen += np.argsort(-promise)[: min(-(-count // _ROUNDS), count - len(chosen))].tolist()
        left = left - np.linalg.lstsq(lines[chosen].T, left)[0] @ lines[chosen]
    return chosen


def crowded_parts(layout: Layout, rows: TrainingRows) -> list[Part]:
    features = layout.features
    shaped = {*features.levels, *features.kept, *features.days}
    shaped.update(*features.pairs)
    if others := [name for name in features.names if name not in shaped]:
        some = rows.thinned(max(_MAX_CELLS // len(others), _MIN_ROWS))
        count = min(MAX_SHAPED, len(rows) // 4, len(others))
        x = Linear(others).columns(some.inputs)
        shaped.update(others[place] for place in _most_promising(x, some.target, count))
    parts = [p for name in features.names if name in shaped for p in layout.parts_of(name, True)]
    if rest := [name for name in others if name not in shaped]:
        parts.append(Part.plain(Mixtures(Linear(rest, [*map(features.label, rest)]), rows)))
    return parts
