"""The mean loss of a family over some rows, for several fits that weigh the rows differently."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lsq_gui.core.arrays import Floats, Ints, chunks
from lsq_gui.core.design import Coefficients, DesignRows
from lsq_gui.core.families.family import Family
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.parallel import WORKERS, each
from lsq_gui.progress import checkpoint

_MAX_KEPT_CELLS = 150_000_000
_BATCH_CELLS, _BATCH_ROWS = 300_000, (512, 4096)


class Coordinates:
    """The design as the solvers see it: 1 for a free intercept, then the scaled columns in use.

    With `mixing`, they see those mixtures of the scaled columns in their place.
    """

    def __init__(self, source: DesignRows, problem: Problem, mixing: Floats | None = None) -> None:
        self.source, self.is_centred, self._mixing = source, problem.scaling.centred, mixing
        self.columns = np.flatnonzero(problem.factors[:-1])
        self.factors, self._origin = problem.factors[self.columns], problem.origin[self.columns]
        self.width = self.is_centred + len(self.columns if mixing is None else mixing)
        self.batches = chunks(
            source.count, int(np.clip(_BATCH_CELLS // max(self.width, 1), *_BATCH_ROWS))
        )
        self._kept: dict[int, Floats] = {}

    def at(self, rows: Ints) -> Floats:
        """A row for each coordinate."""
        block, out = self.source.block(rows), np.empty((self.width, len(rows)))
        block = block[:-1] if len(self.columns) == self.source.width else block[self.columns]
        block -= self._origin[:, None]
        out[: self.is_centred] = 1.0
        if self._mixing is None:
            np.multiply(block, self.factors[:, None], out=out[self.is_centred :])
        else:
            np.matmul(self._mixing * self.factors, block, out=out[self.is_centred :])
        return out

    def block(self, batch: slice) -> Floats:
        if (block := self._kept.get(batch.start)) is None:
            block = self.at(np.arange(batch.start, batch.stop))
            if batch.stop * self.width <= _MAX_KEPT_CELLS:
                self._kept[batch.start] = block
        return block

    def by_row(self, work: Callable[[Floats], Floats]) -> Floats:
        """Something for each row, along the last axis."""
        return np.concatenate([work(self.block(batch)) for batch in self.batches], axis=-1)

    def total(self, work: Callable[[slice, Floats], Floats]) -> Floats:
        """The sum over the batches, of which only a few terms are in memory at once."""

        def stripe(batches: list[slice]) -> Floats:
            found = work(batches[0], self.block(batches[0]))
            for batch in batches[1:]:
                checkpoint()
                found += work(batch, self.block(batch))
            return found

        if len(self.batches) == 1:
            return stripe(self.batches)
        shares = [self.batches[start::WORKERS] for start in range(min(WORKERS, len(self.batches)))]
        first, *rest = each(stripe, shares, self.source.count * self.width)
        return sum(rest, first)

    def predictions(self, w: Floats) -> Floats:
        return self.by_row(w.__matmul__)

    def coefficients(self, w: Floats) -> Coefficients:
        """In the design's own units, from a row for each fit."""
        values = w[:, self.is_centred :]
        values = (values if self._mixing is None else values @ self._mixing) * self.factors
        return Coefficients(
            self.columns, values, w[:, : self.is_centred].sum(axis=1) - values @ self._origin
        )


@dataclass(frozen=True)
class Objective:
    """Σ weights·loss for each fit. A row that a fit is not trained on has the weight 0."""

    family: Family
    coordinates: Coordinates
    target: Floats
    weights: Floats  # fits × rows
    scales: Floats | None = None  # of each fit's noise, for a family that needs it

    def only(self, fit: int) -> Objective:
        scales = None if self.scales is None else self.scales[fit : fit + 1]
        return Objective(
            self.family, self.coordinates, self.target, self.weights[fit : fit + 1], scales
        )

    def family_at(self, batch: slice) -> Family:
        if self.scales is None:
            return self.family
        own = self.coordinates.source.weights  # a row of more weight has less noise
        return self.family.at_scale(
            self.scales[:, None] / (1.0 if own is None else np.sqrt(own[batch]))
        )

    def start(self) -> Floats:
        """For each fit, the best intercept alone."""
        w = np.zeros((len(self.weights), self.coordinates.width))
        if self.coordinates.is_centred:
            w[:, 0] = [self.family.start(self.target, weights) for weights in self.weights]
        return w

    def gradient(self, w: Floats) -> Floats:
        """−½ of each fit's gradient, from one pass over the rows."""

        def part(batch: slice, block: Floats) -> Floats:
            pulls = self.family_at(batch).pull(w @ block, self.target[batch])
            pulls *= self.weights[:, batch]
            return pulls @ block.T

        return self.coordinates.total(part)

    def loss(self, w: Floats) -> float:
        """Of a single fit."""

        def part(batch: slice, block: Floats) -> Floats:
            losses = self.family_at(batch).loss(w[None] @ block, self.target[batch])
            return np.asarray(losses @ self.weights[0, batch])

        return float(self.coordinates.total(part)[0])

    def hessian(self, w: Floats, working: Ints | slice) -> Floats:
        """½ of a single fit's, among some coordinates."""

        def part(batch: slice, block: Floats) -> Floats:
            own = self.family_at(batch).curvature(w[None] @ block, self.target[batch])[0]
            rooted = block[working] * np.sqrt(own * self.weights[0, batch])
            return np.asarray(rooted @ rooted.T)

        return self.coordinates.total(part)
