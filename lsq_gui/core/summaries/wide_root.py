"""How screening reads a root with very many columns: a few exactly, and all of them roughly."""

from functools import cached_property

import numpy as np
import numpy.typing as npt

from lsq_gui.core.arrays import Floats, Ints, squared_norms

_SINGLE_EPSILON = float(np.finfo(np.float32).eps)


def extremes_of(products: npt.NDArray[np.floating]) -> Floats:
    """Two rows: how far each column reaches above zero, and how far below."""
    return np.array([products.max(axis=0), -products.min(axis=0)], np.float64).clip(0)


class WideRoot:
    def __init__(self, root: Floats) -> None:
        self._root = root

    def columns(self, chosen: Ints) -> Floats:
        """These columns of the root, each as a row."""
        return self._root.T[chosen]

    @cached_property
    def _rough(self) -> tuple[npt.NDArray[np.float32], Floats]:
        """Columns of length 1 in single precision, which halves the work; and the true lengths."""
        lengths = np.sqrt(squared_norms(self._root.T))
        units = np.empty(self._root.T.shape, np.float32)
        scales = 1 / np.where(lengths, lengths, 1.0)
        np.multiply(self._root.T, scales[:, None], out=units, casting="same_kind")
        return units, lengths

    def extreme_products(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Roughly, the extremes of each column's products with `vectors`; and the error at most."""
        units, lengths = self._rough
        longest = float(np.sqrt(squared_norms(vectors).max())) or 1.0
        products = (vectors / longest).astype(np.float32) @ units.T
        most = longest * lengths
        return extremes_of(products) * most, _SINGLE_EPSILON * (units.shape[1] + 2) * most
