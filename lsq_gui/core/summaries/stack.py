"""The summaries of several folds side by side, so that each NumPy call serves them all."""

from collections.abc import Sequence

import numpy as np

from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.summaries.summary import Summary, pooled


class Stack(Summary):
    """Every array has one more axis in front, and every summary is scaled to a weight of 1.

    `Problem` scales a stack as it does one summary, unless some columns are kept unpenalised.
    """

    weight = 1.0

    def __init__(self, count: int, weights: Floats, means: Floats, grams: Floats) -> None:
        """`count` is the most rows that any of them has."""
        self.count, self.mean = count, means
        self.__dict__["gram"] = np.multiply(grams, 1 / weights[:, None, None], out=grams)

    def _make_root(self) -> Floats:
        raise NotImplementedError("a stack has no root")


class _HeldOut(Stack):
    def __init__(self, parts: Sequence[Summary], *arrays: Floats) -> None:
        super().__init__(max(part.count for part in parts), *arrays)
        self._parts = parts

    def _exact_spread(self, columns: Ints, values: Floats) -> Floats:
        pairs = zip(self._parts, values, strict=True)
        return np.array([part._spread(columns, own) / part.weight for part, own in pairs])


def stacked_splits(parts: Sequence[Summary], folds: slice) -> tuple[Stack, Stack]:
    """For each of these folds: the sum of all the other `parts`, and its own."""
    weights = np.array([part.weight for part in parts])
    means, grams = np.array([part.mean for part in parts]), np.array([part.gram for part in parts])
    others = 1 - np.eye(len(parts))[folds]
    mean, between = pooled(others * weights, means)
    sums = between.mT @ between
    sums += others.dot(grams.reshape(len(parts), -1)).reshape(sums.shape)
    count = sum(part.count for part in parts) - min(part.count for part in parts)
    training = Stack(count, others.dot(weights), mean, sums)
    return training, _HeldOut(parts[folds], weights[folds], means[folds], grams[folds])
