"""What each feature, and each pair, may contribute to Auto: its columns and their prior."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Basis, Block, Conventions, Training
from lsq_gui.core.bases.categories import Indicators
from lsq_gui.core.bases.fourier import Fourier
from lsq_gui.core.bases.linear import Linear
from lsq_gui.core.bases.smooth import Gap, Levels, Ranks, Side, Smooth, Splines, Surface
from lsq_gui.core.design import TrainingRows
from lsq_gui.core.models.estimator import Features
from lsq_gui.core.solvers.evidence import Components

_MIN_SPLINES, _MAX_SPLINES, _SPLINES_IN_ALL = 12, 32, 640  # for one feature, and for all
MAX_PAIR_TERMS = 400
_TOLL = 0.1  # drops a lone column unless it is about 1.4 standard errors from 0
_SHARED_TOLL = 0.25
_LOST_DF = 1.0  # the most that a part may lose by leaving out its faintest columns
_KEPT = 1e3  # the prior variance of what must stay as it is, over the noise's
# A wave's prior variance falls with this power of its frequency: in a rough curve, and in a smooth.
_POWERS = (2.0, 4.0)
# From so many rows on: a surface's pieces along each side, and the most that the frequencies of two
# waves in it may multiply to.
_SURFACES = {0: (6, 16), 1000: (8, 24), 5000: (8, 48)}
_MAX_CENTRING_ROWS = 20_000
# Each season's period in days and its harmonics.
_SEASONS = {"year": (365.25, 8), "week": (7.0, 3), "day": (1.0, 8)}


@dataclass(frozen=True, eq=False)
class Part:
    """Some columns, and the components of their prior, each of which the evidence may scale."""

    block: Block
    shapes: Floats  # components × columns
    origin: Floats  # near the columns' means, so that their cross-products lose no digits
    floor: float = 0.0  # the first component's least ratio
    toll: float = _TOLL
    is_pooled: bool = False  # whether its first column is a line that shares a variance with others

    @staticmethod
    def plain(block: Block, floor: float = 0.0, toll: float = _TOLL) -> Part:
        """With one variance for all its columns."""
        return Part(block, np.ones((1, len(block.names))), np.zeros(len(block.names)), floor, toll)

    @property
    def width(self) -> int:
        return len(self.origin)


def components_of(parts: Sequence[Part], variances: Floats) -> Components:
    """A ratio of 1 makes a component vary over the rows as much as the noise does.

    The first component is shared by all the lines; each part's own follow.
    """
    entries, cuts, tolls, floors, start = [], [], [_SHARED_TOLL], [0.0], 0
    lines = []
    for part in parts:
        owners, columns = np.nonzero(part.shapes)
        entries.append((owners + len(tolls), columns + start, part.shapes[owners, columns]))
        cuts.append(np.full(part.width, _LOST_DF / max(part.width, 10)))
        tolls += [part.toll] * len(part.shapes)
        floors += [part.floor] + [0.0] * (len(part.shapes) - 1)
        lines += [start] if part.is_pooled and variances[start] else []
        start += part.width
    if len(lines) > 1:
        entries.append((np.zeros(len(lines), np.intp), np.array(lines), 1 / variances[lines]))
    owners, columns, shapes = map(np.concatenate, zip(*entries, strict=True))
    totals = np.bincount(owners, shapes * variances[columns], len(tolls))[owners]
    shapes = np.divide(shapes, totals, out=np.zeros(len(shapes)), where=totals > 0)
    return Components(
        owners, columns, shapes, np.array(tolls), np.array(floors), np.concatenate(cuts)
    )


class Layout:
    """Places the parts on some training rows, without looking at their target."""

    def __init__(self, features: Features, rows: TrainingRows) -> None:
        self.features, self._rows, self._ranks = features, rows, dict[str, Ranks]()
        self._sides: dict[str, Side | None] = {}
        numeric = len(features.names) - len(features.levels)
        self._splines = min(max(_SPLINES_IN_ALL // max(numeric, 1), _MIN_SPLINES), _MAX_SPLINES)
        self._pieces, self._top = _SURFACES[max(least for least in _SURFACES if least <= len(rows))]

    @cached_property
    def _some(self) -> TrainingRows:
        return self._rows.thinned(_MAX_CENTRING_ROWS)

    def parts(self) -> list[Part]:
        return [part for name in self.features.names for part in self.parts_of(name)]

    def ranks(self, name: str) -> Ranks:
        if name not in self._ranks:
            self._ranks[name] = Ranks(self._rows.inputs[name])
        return self._ranks[name]

    def parts_of(self, name: str, is_picked: bool = False) -> list[Part]:
        features, toll = self.features, _TOLL
        floor = _KEPT if name in features.kept else 0.0
        if name in features.levels:
            block = Indicators(name, features.levels[name], None)
            return [Part.plain(block, floor, 0.0 if name == features.groups else toll)]
        values, label = self.ranks(name).values, features.label(name)
        size = min(self._splines, len(values), max(len(self._rows) // 3, 5))
        middle = values[len(values) // 2]
        if size < 3 or name in features.straight:
            parts = [
                Part(Linear([name], [label]), np.ones((1, 1)), np.array([middle]), floor, toll)
            ]
        else:
            splines = Splines(name, label, self.ranks(name).knots(size - 2), 2)
            frequencies = np.arange(1.0, splines.size - 1)
            line = np.eye(1, splines.size - 1)[0]
            shapes = [line, *(np.append(0, frequencies**-power) for power in _POWERS)]
            parts = [
                Part(
                    Smooth(splines, len(frequencies)), np.array(shapes), middle * line, floor, toll
                )
            ]
            parts += self._seasons(name, values) if name in features.days else []
        # Features that were picked for their promise would flatter a shared variance.
        parts[0] = replace(parts[0], is_pooled=not is_picked)
        return [*parts, Part.plain(Gap(name))] if name in features.gappy else parts

    def _seasons(self, name: str, values: Floats) -> list[Part]:
        """Those that the dates cover more than once, with the harmonics that their steps show."""
        day, parts = self.features.days[name], []
        span, step = np.ptp(values) / day, np.quantile(np.diff(values), 0.25) / day
        training = Training(name, name, values, None, Conventions(True, True, True), float)
        for season, (period, most) in _SEASONS.items():
            harmonics = min(most, int(period / step / 2 + 0.1))
            if harmonics and span >= 1.5 * period:
                block = Fourier(training, Basis("fourier", harmonics, period * day))
                block.names = [f"{wave[:-1]}, {season})" for wave in block.names]
                frequencies = np.array(block.harmonics, np.float64)
                shapes = frequencies ** -np.array(_POWERS)[:, None]
                parts.append(replace(Part.plain(block), shapes=shapes))
        return parts

    def side(self, name: str) -> Side | None:
        """None for a feature that cannot be in a pair."""
        if name not in self._sides:
            self._sides[name] = self._side(name)
        return self._sides[name]

    def _side(self, name: str) -> Side | None:
        basis: Levels | Splines
        if name in self.features.levels:
            basis = Levels(name, self.features.levels[name])
            is_wanted = any(name in pair for pair in self.features.pairs)
            if not is_wanted and (name == self.features.groups or basis.size > MAX_PAIR_TERMS // 2):
                return None
        else:
            most = 1 if name in self.features.straight else self._pieces
            knots = self.ranks(name).knots(max(min(most, len(self.ranks(name).values) - 1), 1))
            basis = Splines(name, self.features.label(name), knots, 1)
        return Side(basis, self._some.inputs, self._some.weights) if basis.size > 1 else None

    def pair(self, left: Side, right: Side) -> Part:
        """Without the products of two high frequencies, which so many rows could not show."""
        frequencies = np.outer(left.frequencies, right.frequencies)
        beyond = np.sort(frequencies, None)[MAX_PAIR_TERMS:]
        places = np.array(np.nonzero(frequencies <= max(min([self._top, *beyond[:1] - 1]), 1)))
        shapes = frequencies[*places][None] ** -_POWERS[0]
        return Part(Surface(left, right, places), shapes, np.zeros(places.shape[1]))
