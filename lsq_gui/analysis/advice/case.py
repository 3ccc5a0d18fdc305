"""A fit as the checks see it: a sample of its rows, as one weighted least-squares problem."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy from scipy import special

from lsq_gui.analysis.advice.diagnostics import RowStatistics, all_rows
from lsq_gui.analysis.effects.decomposition import importance
from lsq_gui.analysis.inference.series import time_order
from lsq_gui.analysis.pipeline import Fit, Rows
from lsq_gui.core.arrays import Floats, Ints, squared_norms
from lsq_gui.core.bases.block import Inputs
from lsq_gui.messages import listed
from lsq_gui.progress import checkpoint

MAX_ROWS, _MAX_CELLS, _MIN_SAMPLE = 20_000, 1_500_000, 3000
MAX_FEATURES, _MAX_WIDTH = 100, 400
PLAIN_GAIN = 7  # in log-likelihood
FAR = 4  # robust standard deviations
_ENOUGH_FOR_A_SANDWICH = 40  # spare rows


@dataclass(frozen=True)
class Gain:
    """What some further columns would explain of the residuals."""

    share: float = 0.0  # of their variance, beyond what chance gives so many columns
    p: float = 1.0
    squares: float = 0.0
    terms: int = 0


def orthonormal(columns: Floats, lengths: Floats | None = None) -> Floats:
    """Rows that span the same as these; without directions that are rounding beside `lengths`."""
    lengths = np.sqrt(squared_norms(columns)) if lengths is None else lengths
    _, sizes, rows = np.linalg.svd(columns / lengths.clip(1e-300)[:, None], full_matrices=False)
    return np.asarray(rows[sizes > 1e-9])


def powers(x: Floats, degree: int) -> Floats:
    """Polynomials of x from degree 1 up, as rows, in a form that keeps their digits."""
    scaled = 2 * (x - x.min()) / (np.ptp(x) or 1.0) - 1
    return np.asarray(np.polynomial.chebyshev.chebvander(scaled, degree).T[1:])


def indicators(x: Floats | Ints) -> Floats:
    """A row of 0 and 1 for each value but the lowest."""
    return np.asarray(x == np.unique(x)[1:, None], np.float64)


def ranks(x: Floats) -> Floats:
    """Equal values share theirs."""
    _, places, counts = np.unique(x, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - counts / 2)[places])


class Case:
    def __init__(self, fit: Fit) -> None:
        self.fit, self.spec, self.dataset = fit, fit.spec, fit.dataset
        self.encoding, self.columns = fit.dataset.encoding, fit.dataset.columns

    @property
    def statistics(self) -> RowStatistics:
        return all_rows(self.fit)

    @property
    def latest_rows(self) -> Rows:
        """For a pattern in time, in which a sample would leave gaps."""
        count = self.fit.count
        return self.dataset.training.at(np.arange(max(count - MAX_ROWS, 0), count))

    def tamed_residuals(self, rows: Rows) -> Floats:
        """Weighted and centred, with the far ones drawn in."""
        left = self.fit.residuals(rows) * np.sqrt(rows.full_weights)
        return np.asarray((left - left.mean()).clip(-3 * left.std(), 3 * left.std()))

    def undiscounted(self, rows: Rows) -> Rows:
        """A robust fit is judged on the rows that it follows."""
        if not self.fit.family.is_robust:
            return rows
        gaps = (rows.target - self.fit.predict(rows.inputs)) * np.sqrt(rows.full_weights)
        return rows.at(np.flatnonzero(np.abs(gaps) <= FAR * self.fit.model.facts["scale"]))

    @cached_property
    def rows(self) -> Rows:
        most = np.clip(_MAX_CELLS // self.fit.design.width, _MIN_SAMPLE, MAX_ROWS)
        return self.undiscounted(self.dataset.training.thinned(int(most)))

    @cached_property
    def inputs(self) -> Inputs:
        return self.fit.design.filled(self.rows.inputs)

    @cached_property
    def fitted(self) -> Floats:
        return self.fit.predict(self.rows.inputs)

    @cached_property
    def roots(self) -> Floats:
        """Of the rows' weights, with those of a link."""
        family, rows = self.fit.family, self.rows
        curvatures = family.curvature(self.fitted, rows.target) if family.link else 1.0
        return np.sqrt(rows.full_weights * curvatures)

    @property
    def is_narrow(self) -> bool:
        """Whether all its terms can be refitted beside further ones."""
        fit = self.fit
        return fit.design.width <= _MAX_WIDTH and (not fit.lam or 2 * fit.design.width < fit.count)

    @cached_property
    def span(self) -> Floats:
        """Of the weighted design, so that what a penalty holds back is not taken for a pattern."""
        own = self.fit.design.columns(self.inputs) if self.is_narrow else self.fitted[None]
        if self.fit.analysis.scaling.centred or not self.is_narrow:
            own = np.vstack([np.ones(len(self.rows)), own - own.mean(axis=1, keepdims=True)])
        return orthonormal(own * self.roots)

    @cached_property
    def spare(self) -> float:
        used = self.fit.model.df * len(self.rows) / self.fit.count
        return len(self.rows) - (len(self.span) if self.is_narrow else used)

    @cached_property
    def residuals(self) -> Floats:
        """Weighted, and orthogonal to `span`."""
        fit, rows = self.fit, self.rows
        gaps = rows.target - self.fitted
        if fit.family.link:
            gaps = fit.family.pull(self.fitted, rows.target) * rows.full_weights
            gaps /= self.roots.clip(1e-150) ** 2
        gaps = gaps * self.roots
        return np.asarray(gaps - self.span.T @ (self.span @ gaps))

    @property
    def noise(self) -> float:
        return float(np.sqrt(self.residuals @ self.residuals / max(self.spare, 1)))

    @cached_property
    def is_exact(self) -> bool:
        """Whether the residuals are only rounding."""
        size = np.abs(self.rows.target * self.roots).max(initial=0)
        return not self.fit.model.loss or bool(np.abs(self.residuals).max() <= 1e-11 * size)

    @cached_property
    def leading(self) -> list[str]:
        """The features that are looked at, the most important first."""
        features = [name for name in self.encoding.features if name != self.encoding.groups]
        sizes = {} if self.fit.curve else importance(self.fit)
        return sorted(features, key=lambda name: -sizes.get(name, 0))[:MAX_FEATURES]

    @cached_property
    def numeric(self) -> list[str]:
        return [name for name in self.leading if name not in self.encoding.levels]

    @cached_property
    def in_time(self) -> Ints:
        """The sample's rows by their time, or else as the table has them."""
        return time_order(self.fit, self.rows)[1]

    def gain(self, columns: Floats, given: Floats | None = None) -> Gain:
        """By the most cautious of the F test, and a score test that allows unequal spread.

        Both are discounted where what is left follows from row to row.
        """
        checkpoint()
        span, left = self.span, self.residuals

        def beyond(columns: Floats) -> Floats:
            own = (columns - columns.mean(axis=1, keepdims=True)) * self.roots
            rest = own - own @ span.T @ span
            return orthonormal(rest - rest @ span.T @ span, np.sqrt(squared_norms(own)))

        if given is not None and len(known := beyond(given)):
            span, left = np.vstack([span, known]), left - known.T @ (known @ left)
        added = beyond(columns)
        terms, scores, total = len(added), added @ left, float(left @ left)
        spare, squares = self.spare - (len(span) - len(self.span)) - terms, float(scores @ scores)
        if not terms or spare < 2 or not total:
            return Gain()
        rest = left - added.T @ scores
        noise, in_time = max(float(rest @ rest), 1e-24 * total) / spare, rest[self.in_time]
        likeness = float(in_time[1:] @ in_time[:-1]) / (noise * spare) + (terms + 1) / len(rest)
        is_alike = likeness > 1.5 / len(rest) ** 0.5 and len(rest) >= 30
        likeness = min(likeness * (1 + 3 * (terms + 1) / len(rest)), 0.99) * is_alike
        # A slow pattern in time is what such rows show by chance, and a quick one is not.
        along = (added.T @ scores)[self.in_time]
        likeness *= max(float(along[1:] @ along[:-1]) / (squares or 1.0), 0)
        discount = (1 - likeness) / (1 + likeness)
        if self.fit.family.link:
            discount *= self._realised(added.T @ scores) / (squares or 1.0)
        p = float(special.fdtrc(terms, spare, discount * squares / terms / noise))
        if spare >= _ENOUGH_FOR_A_SANDWICH and self.fit.family.sizes != "trials":
            # Its own residuals would hide a large pattern, and the others a single wild row.
            pulls = added * np.sqrt((left**2 + rest**2) / 2)
            wald = scores @ np.linalg.lstsq(pulls @ pulls.T, scores)[0]
            p = max(p, float(special.chdtrc(terms, 1.5 * discount * wald)))
        return Gain((squares - terms * noise) / total, p, squares, terms)

    def _realised(self, step: Floats) -> float:
        """How far the deviance falls along a weighted step, up to what its curvature promises.

        Near certainty, a few surprising rows promise far more than they can give.
        """
        rows, lengths = self.rows, np.array([0, 0.25, 0.5, 1, 2])[:, None]
        eta = self.fitted + lengths * step / self.roots.clip(1e-150)
        losses = self.fit.family.error(eta, rows.target) @ rows.full_weights
        return float(min(losses[0] - np.nanmin(losses), step @ step))

    def gain_of_logs(self, features: Collection[str] = ()) -> float:
        """In log-likelihood, as Box and Cox reckon it, if the target and these had their logs."""
        fit, spec, y = self.fit, self.spec, self.rows.target
        is_plain = spec.transform.is_identity and not (fit.curve or spec.weighted_by)
        if not (is_plain and self.is_narrow and self.dataset.training.target.min() > 0):
            return 0.0
        span, logs = self.span, np.log(y)
        if features:
            columns = fit.design.columns(self.inputs)
            places = [fit.design.owners.index(name) for name in features]
            columns[places] = np.log(columns[places])
            span = orthonormal(np.vstack([np.ones(len(y)), columns - columns.mean(1)[:, None]]))
        left = (logs - span.T @ (span @ logs)) * np.exp(logs.mean())
        ratio = (self.residuals @ self.residuals) / (left @ left)
        return float(self.spare / 2 * np.log(ratio)) if ratio > 1.25 else 0.0

    @property
    def least_share(self) -> float:
        """Of the residuals' variance, for a pattern to matter. Yes and no are mostly noise."""
        return 0.005 if self.fit.family.sizes == "trials" else 0.02

    def row_labels(self, positions: Ints) -> str:
        labels = [self.columns.row_label(int(p), self.spec.data.labels)[4:] for p in positions[:6]]
        more = [""] * (len(positions) - len(labels))
        return f"row{'s' * (len(positions) > 1)} {listed([*labels, *more], 6)}"
