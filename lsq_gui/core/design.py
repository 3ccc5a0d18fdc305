"""The design: blocks of columns side by side, and how their coefficients are reported."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, compress, pairwise
from typing import Self

import numpy as np

from lsq_gui.core.arrays import Floats, Ints, chunks, random_rows
from lsq_gui.core.bases.block import Block, Inputs
from lsq_gui.core.bases.linear import INTERCEPT, Linear
from lsq_gui.core.double_double import DoubleDouble
from lsq_gui.names import made_unique

_KEPT_CELLS = 100_000
_MAX_WRITTEN_FEATURES = 20  # among more, as in a spectrum, real directions are that short too
_ROUNDINGS = 8  # that a stored value may have gone through, as a share of a sum has


@dataclass(frozen=True)
class Coefficients:
    """One or more fits, in the units of the design's columns. Those of unlisted columns are 0."""

    columns: Ints
    values: Floats  # fits × listed columns
    intercepts: Floats

    def dense(self, width: int) -> Floats:
        """The coefficients as fits × (1 + width), the intercept first."""
        full = np.zeros((len(self.values), 1 + width))
        full[:, 0], full[:, 1 + self.columns] = self.intercepts, self.values
        return full

    def predict(self, block: Floats) -> Floats:
        """The predictions, as fits × rows, from a block with a row for each design column."""
        return self.values @ block[self.columns] + self.intercepts[:, None]


def _written_step(x: Floats) -> Floats | None:
    """The rounding of numbers that a file holds with 6 to 9 decimals, or with a short float's."""
    if (x.round(5) == x).mean() > 0.5:  # so few digits may well be exact
        return None
    with np.errstate(over="ignore"):
        short = x.astype(np.float32)
    if (short == x).all() or (short.astype(str).astype(np.float64) == x).all():
        step = _ROUNDINGS * 2.0**-24 * np.abs(x)
    else:
        step = np.zeros_like(x)
    places = next((k for k in range(6, 10) if (x.round(k) == x).all()), math.inf)
    return step if (step := np.maximum(step, 10.0**-places)).any() else None


@dataclass(frozen=True)
class FoundPrior:
    """What a search has learned about the coefficients of the design that it found."""

    deviations: Floats  # of each, over σ
    dropped: float  # the sum of squares of what it dropped as doubtful, over σ²


class Design:
    """Turns features into columns. Its knots and centres are fixed once they are learned."""

    def __init__(
        self,
        blocks: Sequence[Block],
        fills: Mapping[str, float],
        coarse: tuple[Inputs, Mapping[str, float]] | None = None,
        prior: FoundPrior | None = None,
        groups: str | None = None,
    ) -> None:
        """`coarse` gives a few training rows, and the precision of features known to be coarse.

        `groups` is the category whose levels are random intercepts.
        """
        self.prior, self.groups = prior, groups
        self.blocks, self.fills, self._coarse = tuple(blocks), fills, coarse
        if unnamed := [block for block in self.pairs if block.owner is None]:
            features = {name for block in blocks for name in block.features}
            crossed = [*dict.fromkeys(block.features for block in unnamed)]
            owners = made_unique([*map(":".join, crossed)], features)  # a column may be called a:b
            by_features = dict(zip(crossed, owners, strict=True))
            for block in unnamed:
                block.owner = by_features[block.features]
        ends = list(accumulate((len(block.names) for block in blocks), initial=0))
        self.spans = [slice(start, stop) for start, stop in pairwise(ends)]
        self.width = ends[-1]

    @cached_property
    def names(self) -> list[str]:
        return made_unique([name for block in self.blocks for name in block.names])

    @cached_property
    def owners(self) -> list[str]:
        return [owner for block in self.blocks for owner in block.owners]

    @cached_property
    def random(self) -> Ints:
        """The columns of the random intercepts."""
        own = [np.r_[span] for block, span in self.placed() if block.features == (self.groups,)]
        return own[0] if own else np.empty(0, np.intp)

    @property
    def pairs(self) -> list[Block]:
        """The blocks that combine features."""
        return [b for b in self.blocks if len(b.features) > 1 and not isinstance(b, Linear)]

    @cached_property
    def rounding(self) -> Floats | None:
        """A root of the covariance of the error that coarse storage puts in the columns."""
        if self._coarse is None:
            return None
        inputs, precisions = self._coarse
        if not precisions and len(inputs.values) > _MAX_WRITTEN_FEATURES:
            return None
        moved = {name: self.filled(inputs)[name] for name in inputs.values}
        steps = {name: _ROUNDINGS * share * moved[name] for name, share in precisions.items()}
        for name in moved if len(moved) <= _MAX_WRITTEN_FEATURES else ():
            if name not in steps and (step := _written_step(moved[name])) is not None:
                steps[name] = step
        if not steps:
            return None
        generator = np.random.default_rng(0)
        for name in sorted(steps):
            signs = generator.choice([-1.0, 1.0], inputs.count) * (moved[name] % 1 != 0)
            moved[name] = moved[name] + signs * steps[name]
        errors = self.columns(Inputs(moved, inputs.count)) - self.columns(inputs)
        return errors.T / math.sqrt(inputs.count)

    def placed(self) -> list[tuple[Block, slice]]:
        return list(zip(self.blocks, self.spans, strict=True))

    @cached_property
    def plain_features(self) -> list[str]:
        """The features that enter as themselves, each with one slope."""
        bent = {name for b in self.blocks if not isinstance(b, Linear) for name in b.features}
        return [name for block in self.blocks for name in block.features if name not in bent]

    def part(self, features: Collection[str], alone: bool = False) -> tuple[Design, Ints]:
        """The columns that depend on any of these features, and their places in this design.

        With `alone`, only those that depend on no other.
        """
        blocks: list[Block] = []
        places: list[int] = []
        for block, span in self.placed():
            if not (own := [name for name in block.features if name in features]):
                continue
            if isinstance(block, Linear):
                blocks.append(Linear(own))
                places += [span.start + block.features.index(name) for name in own]
            elif not alone or len(own) == len(block.features):
                blocks.append(block)
                places += range(span.start, span.stop)
        return Design(blocks, self.fills), np.array(places, np.intp)

    def batches(self, count: int, extra_width: int = 0) -> list[slice]:
        """So many rows, in batches whose columns fit the processor's cache."""
        return chunks(count, max(512, 400_000 // (self.width + 1 + extra_width)))

    def filled(self, inputs: Inputs) -> Inputs:
        return replace(inputs, fills=self.fills) if self.fills else inputs

    def columns(self, inputs: Inputs, out: Floats | None = None) -> Floats:
        """Φᵀ: a row for each design column."""
        out = np.empty((self.width, inputs.count)) if out is None else out
        inputs = self.filled(inputs)
        for block, span in self.placed():
            block.write(inputs, out[span])
        return out

    def exact_columns(self, inputs: Inputs) -> DoubleDouble:
        inputs = self.filled(inputs)
        return DoubleDouble.stacked([block.exact_columns(inputs) for block in self.blocks])

    @cached_property
    def reported(self) -> ReportedTerms:
        return ReportedTerms(self)

    @cached_property
    def readable(self) -> Readable:
        return Readable(self)


class Readable:
    """The design in the columns that are drawn and that standardised coefficients refer to."""

    def __init__(self, design: Design) -> None:
        found = [(block, span, block.readable()) for block, span in design.placed()]
        self._changes = [(span, other[1]) for _, span, other in found if other]
        blocks = [other[0] if other else block for block, _, other in found]
        self.design = Design(blocks, design.fills) if self._changes else design

    def coefficients(self, values: Floats) -> Floats:
        """Convert coefficients that lie along the last axis, without their intercept."""
        converted = values.copy()
        for span, matrix in self._changes:
            converted[..., span] = values[..., span] @ matrix.T
        return converted

    def columns(self, block: Floats) -> Floats:
        """Convert centred design columns, given as rows, to centred readable ones."""
        converted = block.copy()
        for span, matrix in self._changes:
            converted[span] = np.linalg.solve(matrix.T, block[span])
        return converted


class ReportedTerms:
    """The sparse linear map from the design's coefficients to those that users read."""

    def __init__(self, design: Design) -> None:
        place, owners, names = {f"\0{INTERCEPT}": 0}, [""], [INTERCEPT]
        targets, sources = [np.zeros(1, np.intp)], [np.zeros(1, np.intp)]
        factors = [DoubleDouble.of(np.ones(1))]
        self._origins: list[tuple[Ints, Floats]] = []
        for block, span in design.placed():
            expansion = block.expansion()
            terms = expansion or block
            # Texts as keys: so many tuples would set off a full collection of garbage.
            keys, known = map("\0".join, zip(terms.owners, terms.names, strict=True)), len(place)
            rows = np.array([place.setdefault(key, len(place)) for key in keys], np.intp)
            is_new = (rows > np.maximum.accumulate(np.append(known - 1, rows[:-1]))).tolist()
            owners += compress(terms.owners, is_new)
            names += compress(terms.names, is_new)
            if expansion is None:
                columns = np.arange(len(rows))
                factors.append(DoubleDouble.of(np.ones(len(rows))))
            else:
                self._origins += [] if expansion.origins is None else [(rows, expansion.origins)]
                entries, columns = np.nonzero(expansion.matrix.high)
                rows = np.append(0, rows)[entries]
                factors.append(expansion.matrix[entries, columns])
            targets.append(rows)
            sources.append(1 + span.start + columns)
        self.owners, self.names = owners, made_unique(names)
        self._targets, self._sources = np.concatenate(targets), np.concatenate(sources)
        self._factors = DoubleDouble(
            np.concatenate([f.high for f in factors]), np.concatenate([f.low for f in factors])
        )
        self._width = 1 + design.width

    def __call__(self, coefficients: Floats) -> Floats:
        parts = self._factors.high * coefficients[self._sources]
        found = np.asarray(np.bincount(self._targets, parts, len(self.names)), np.float64)
        for rows, origins in self._origins:
            found[rows] += origins
        return found

    def exactly(self, coefficients: DoubleDouble) -> Floats:
        """Convert, and round only at the end: those of raw powers come from heavy cancellation."""
        parts = self._factors * coefficients[self._sources]
        sums: list[list[float]] = [[] for _ in self.names]
        for target, high, low in zip(self._targets.tolist(), parts.high, parts.low, strict=True):
            sums[target] += (high, low)
        return np.array([math.fsum(terms) for terms in sums])

    def matrix(self) -> Floats:
        dense = np.zeros((len(self.names), self._width))
        dense[self._targets, self._sources] = self._factors.high
        return dense


class DesignRows:
    """[Φ y] for the rows in use, made a block at a time so that it is never all in memory."""

    def __init__(self, design: Design, inputs: Inputs, target: Floats, weights: Floats | None):
        self.design, self.inputs, self.target, self.weights = design, inputs, target, weights
        self.count, self.width = inputs.count, design.width
        self.solving_cost = min(self.count, self.width) ** 2 * self.width
        self._whole: Floats | None = None
        # Few rows are read many times over.
        if self.count <= max(500, self.width, _KEPT_CELLS // (self.width + 1)):
            self._whole = np.empty((self.width + 1, self.count))
            design.columns(inputs, self._whole[:-1])
            self._whole[-1] = target

    def block(self, rows: Ints) -> Floats:
        """A fresh array with a row for each design column and, last, one for the target."""
        if self._whole is not None:
            return self._whole.take(rows, axis=1)
        out = np.empty((self.width + 1, len(rows)))
        self.design.columns(self.inputs.at(rows), out[:-1])
        self.target.take(rows, out=out[-1], mode="wrap")
        return out

    def cells(self, rows: Ints, columns: Ints) -> Floats:
        """Some rows of `block(rows)`, for a design with no more rows than columns."""
        assert self._whole is not None
        return self._whole[columns].take(rows, axis=1)

    def weights_at(self, rows: Ints) -> Floats:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    def batches(self, rows: Ints | None = None, extra_width: int = 0) -> list[Ints]:
        rows = np.arange(self.count) if rows is None else rows
        return [rows[part] for part in self.design.batches(len(rows), extra_width)]


@dataclass(frozen=True)
class TrainingRows:
    """Some rows' features, target and weights, before they have a design."""

    inputs: Inputs
    target: Floats
    weights: Floats | None
    sizes: Floats | None = field(default=None, kw_only=True)  # exposures; the target is a rate

    def __len__(self) -> int:
        return self.inputs.count

    def source(self, design: Design) -> DesignRows:
        return DesignRows(design, self.inputs, self.target, self.weights)

    def at(self, rows: Ints) -> Self:
        weights, sizes = (None if own is None else own[rows] for own in (self.weights, self.sizes))
        inputs, target = self.inputs.at(rows), self.target[rows]
        return replace(self, inputs=inputs, target=target, weights=weights, sizes=sizes)

    @property
    def full_weights(self) -> Floats:
        """What each row's loss is multiplied by."""
        weights = np.ones(len(self)) if self.weights is None else self.weights
        return weights if self.sizes is None else weights * self.sizes

    def thinned(self, most: int) -> Self:
        return self if len(self) <= most else self.at(random_rows(len(self), most))

    def medians(self, features: Iterable[str]) -> dict[str, float]:
        return {name: median(self.inputs[name]) for name in features}


def median(values: Floats) -> float:
    present = values[~np.isnan(values)]
    return float(np.median(present)) if len(present) else 0.0
