"""Robust and clustered standard errors, with degrees of freedom that hold in small samples.

Q holds the rows in whitened coordinates, so that QᵀQ = I and the hat matrix is H = QQᵀ. A unit is
a row or a cluster. Its rows are rotated until they are orthogonal, and each then has a leverage s.
A residual has the variance σ²(1 − s), and is divided by 1 − s for HC3, or by √(1 − s) for CR2.

For a function u of the coefficients, the estimated variance is Σ (aᵀe)² over the units, where
a = Qu is divided likewise. Under equal noise that is a quadratic form in Ω = aᵀ(I − H)a,
units by units, and Satterthwaite's rule gives it (tr Ω)²/‖Ω‖² degrees of freedom, as Bell and
McCaffrey propose. Several functions are tested by Pustejovsky and Tipton's approximation to
Hotelling's T². Where Ω is too large to make, ‖Ω‖² ≤ Σ ‖a‖² Ωᵢᵢ gives a lower bound instead.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsq_gui.core.arrays import Floats, Ints, chunks, squared_norms, triangle
from lsq_gui.core.design import Coefficients, DesignRows
from lsq_gui.core.uncertainty.spread import Covariance, Functions, functions, whitened
from lsq_gui.parallel import each
from lsq_gui.progress import checkpoint

_PINNED = 1e-9  # with less slack, the fit passes through a row whatever its target is
_MAX_PINNED_SHARE = 0.05  # of a function's variance that may come from such rows
_KEPT_ROWS, _MAX_KEPT_CELLS, _MIN_KEPT_UNITS = 2000, 50_000_000, 200
_MAX_EXACT_CELLS, _MAX_EXACT_WORK = 4_000_000, 2e10
_MIN_JOINT_DF = 0.5  # with less, no F could ever be significant
_AMPLE_DF = 500  # from here on, a t quantile moves by under 0.3%


@dataclass(frozen=True)
class _Units:
    """The rotated rows of all the units, or of a sample that holds every influential one."""

    rows: Floats  # rotated rows × whitened coordinates
    starts: Ints  # where each unit's rows begin
    stands_for: Floats  # how many units each one represents

    def total(self, values: Floats) -> Floats:
        """Sums over each unit's rows, which lie along the first axis."""
        is_single = len(self.starts) == len(self.rows)
        return values if is_single else np.add.reduceat(values, self.starts)


@dataclass(frozen=True)
class Sandwich(Covariance):
    filling: Floats  # a root of the scores' cross-products
    power: float  # of 1 − s, which divides a residual
    units: _Units

    @cached_property
    def _slack(self) -> Floats:
        return 1 - squared_norms(self.units.rows)

    @cached_property
    def _pinned(self) -> Floats:
        """The directions whose noise leaves no residual, as that of a level with one row."""
        return self.units.rows[self._slack <= _PINNED]

    def _loads(self, directions: Floats) -> Floats:
        """What each function's variance puts on each row's residual, with a column for each."""
        return self.units.rows @ directions * _inflation(self._slack, self.power)[:, None]

    def factor(self, of: Functions) -> Floats:
        return self.filling @ whitened(self.path, of)

    def deviations(self, of: Functions) -> Floats:
        directions = whitened(self.path, of)
        unseen = squared_norms((self._pinned @ directions).T)
        unseen /= np.maximum(squared_norms(directions.T), 1e-300)
        seen = np.where(unseen <= _MAX_PINNED_SHARE, 1 - unseen, np.nan)
        return np.asarray(super().deviations(of) / np.sqrt(seen))

    def df(self, of: Functions, exact: bool = False) -> Floats | float:
        directions, slack = whitened(self.path, of), self._slack
        count = directions.shape[1]
        if exact and self._is_affordable(1, count):
            return np.array([self._joint_df(directions[:, [k]]) for k in range(count)])
        if not exact and (least := 1 / (1 - slack.min())) >= _AMPLE_DF:
            return np.full(count, least)
        found, units = np.empty(count), self.units
        for part in chunks(count, max(1, 400_000 // len(slack))):
            squares = self._loads(directions[:, part]) ** 2
            diagonal = units.total(squares * slack[:, None])
            bound = units.stands_for @ (diagonal * units.total(squares))
            found[part] = (units.stands_for @ diagonal) ** 2 / np.maximum(bound, 1e-300)
        return np.maximum(found, 1.0)

    def joint_test(self, of: Functions, values: Floats) -> tuple[float, float]:
        statistic, terms = super().joint_test(of, values)[0], len(values)
        if np.isnan(statistic):
            return np.nan, np.nan
        directions = np.linalg.qr(whitened(self.path, of)).Q
        unseen = np.linalg.svd(self._pinned @ directions, compute_uv=False).max(initial=0) ** 2
        if unseen > _MAX_PINNED_SHARE:
            return np.nan, np.nan
        df = self._joint_df(directions)
        spare = df - terms + 1
        if not spare >= _MIN_JOINT_DF:
            return np.nan, np.nan
        return float(statistic * (1 - unseen) * spare / df), spare

    def _is_affordable(self, terms: int, times: int = 1) -> bool:
        units = self.units
        cells = (len(units.starts) * terms) ** 2
        is_small = max(cells, units.rows.size * terms) <= _MAX_EXACT_CELLS
        is_quick = cells * units.rows.shape[1] * times <= _MAX_EXACT_WORK
        return is_small and is_quick and bool((units.stands_for == 1).all())

    def _joint_df(self, directions: Floats) -> float:
        """The df of the Wishart matrix that varies as much as the estimated covariance."""
        checkpoint()
        directions = directions / np.abs(directions).max(axis=0).clip(1e-300)  # the df has no unit
        units, terms, loads = self.units, directions.shape[1], self._loads(directions)
        sizes = np.diff(units.starts, append=len(loads))
        copies, slack = units.stands_for.repeat(sizes), self._slack.clip(0)
        values, vectors = np.linalg.eigh(loads.T * (copies * slack) @ loads)
        if not values[0] > 1e-12 * values[-1]:
            return np.nan
        loads = loads @ (vectors / np.sqrt(values))  # so that the estimate's mean is I
        if self._is_affordable(terms) and len(loads) == len(sizes):  # Ω's blocks have rank 1
            residual_maker = np.eye(len(loads)) - units.rows @ units.rows.T
            variance = 2 * ((loads @ loads.T * residual_maker) ** 2).sum()
        elif self._is_affordable(terms):
            pulls = units.total(loads[:, :, None] * units.rows[:, None]).reshape(
                -1, len(directions)
            )
            count = len(units.starts)
            omega = -(pulls @ pulls.T).reshape(count, terms, count, terms)
            own = units.total(loads[:, :, None] * loads[:, None])
            omega[np.arange(count), :, np.arange(count)] += own
            traces = np.einsum("gshs->gh", omega)
            variance = (traces**2).sum() + np.einsum("gsht,gths->", omega, omega)
        else:
            lengths = squared_norms(loads)
            variance = units.stands_for @ (units.total(lengths) * units.total(lengths * slack))
            if len(loads) == len(sizes):
                variance *= 2
            for unit, start in enumerate(units.starts if len(loads) > len(sizes) else ()):
                part = slice(start, start + sizes[unit])
                products = loads[part] @ loads[part].T
                variance += units.stands_for[unit] * squared_norms(products) @ slack[part]
        return max(terms * (terms + 1) / float(variance), 1.0)


def _inflation(slack: Floats, power: float) -> Floats:
    return np.where(slack > _PINNED, np.maximum(slack, _PINNED) ** -power, 0.0)


def _batches(source: DesignRows, clusters: Ints | None) -> Iterator[Ints]:
    """The rows as matrices, units × rows, each of units of one size."""
    if clusters is None:
        yield from (rows[:, None] for rows in source.batches())
        return
    sizes = np.bincount(clusters)[clusters]
    order = np.lexsort([clusters, sizes])
    for rows in np.split(order, np.flatnonzero(np.diff(sizes[order])) + 1):
        units = rows.reshape(-1, sizes[rows[0]])
        step = max(1, 400_000 // (units.shape[1] * (source.width + 1)))
        yield from (units[part] for part in chunks(len(units), step))


def sandwich(
    source: DesignRows, classic: Covariance, fit: Coefficients, clusters: Ints | None
) -> Sandwich:
    """The robust covariance HC3; or CR2, with `clusters` numbered from 0. Reads the rows once."""
    path, power = classic.path, 1.0 if clusters is None else 0.5
    rank = path.spectrum.rank + path.problem.free_rank
    sizes = np.ones(1) if clusters is None else np.minimum(np.bincount(clusters), rank)
    count = source.count if clusters is None else len(sizes)
    kept_rows = min(max(_KEPT_ROWS, 30 * rank), _MAX_KEPT_CELLS // max(rank, 1))
    kept_units = max(kept_rows / max(float(sizes.mean()), 1), _MIN_KEPT_UNITS)

    def with_residuals(units: Ints) -> Floats:
        """The orthonormal columns Q beside the residuals, as units × rows × columns."""
        block, scale = source.block(units.ravel()), np.sqrt(source.weights_at(units.ravel()))
        errors = block[-1] - fit.predict(block)
        both = np.vstack([whitened(path, functions(path, block[:-1])), errors]) * scale
        return both.T.reshape(*units.shape, rank + 1)

    def measure(units: Ints) -> tuple[Floats, Floats, Floats]:
        """A root of the scores' cross-products, the sampled units, and what each stands for."""
        both = np.empty((len(units), 0, rank + 1))
        for part in chunks(units.shape[1], max(4 * rank, 400_000 // (rank + 1))):
            checkpoint()
            both = np.concatenate([both, with_residuals(units[:, part])], axis=1)
            if both.shape[1] > rank:  # a QR root stands in for the rows of a large unit
                both = np.asarray(np.linalg.qr(both, "r"), np.float64)[:, :rank]
        if both.shape[1] > 1:
            rotation = np.linalg.eigh(both[..., :-1] @ both[..., :-1].mT).eigenvectors
            both = rotation.mT @ both
        rows, errors = both[..., :-1], both[..., -1]
        leverages = np.vecdot(rows, rows)
        scores = np.einsum("uk,ukr->ur", errors * _inflation(1 - leverages, power), rows)
        chances = np.ones(len(units))
        if count > kept_units:
            chances = np.minimum(kept_units * leverages.sum(axis=1) / rank, 1)
        is_kept = np.random.default_rng(units[0, 0]).random(len(units)) < chances
        return triangle(scores), rows[is_kept], 1 / chances[is_kept]

    filling, sampled, stands_for = np.empty((0, rank)), [], []
    cost = (source.count * source.width > 400_000) * 1e6
    for root, rows, copies in each(measure, _batches(source, clusters), cost):
        filling = triangle(np.vstack([filling, root]))
        sampled.append(rows)
        stands_for.append(copies)
    lengths = np.concatenate([np.full(len(rows), rows.shape[1]) for rows in sampled])
    units = _Units(
        np.vstack([rows.reshape(-1, rank) for rows in sampled]),
        lengths.cumsum() - lengths,
        np.concatenate(stands_for),
    )
    df = min(classic.noise_df, count - 1)
    return Sandwich(path, classic.sigma, df, filling, power, units)
