"""Some fits of one design and one family, each trained on its own rows: a model and its folds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from lsq_gui.core.arrays import Bools, Floats
from lsq_gui.core.design import DesignRows
from lsq_gui.core.families.family import Family, Likelihood
from lsq_gui.core.reweighting import newton, unpenalised
from lsq_gui.core.reweighting.along import Follower
from lsq_gui.core.reweighting.newton import Penalty
from lsq_gui.core.reweighting.objective import Coordinates, Objective
from lsq_gui.core.reweighting.unpenalised import Estimate
from lsq_gui.core.solvers.path import Path
from lsq_gui.core.solvers.ridge import Ridge
from lsq_gui.core.solvers.spectrum import decompose
from lsq_gui.parallel import each

_SCALE_STEPS, _MAX_SCALE_CELLS = 4, 4_000_000
_MAX_JUMP = 3.0  # the factor in λ beyond which a fit is led there by steps


class Team:
    """`paths` are the same model's under squared error, which give each fit its penalty.

    `trained` says which rows each fit has. `sizes` multiply the rows' weights in the loss alone,
    and `unit` is what the weights have been divided by.
    """

    def __init__(
        self,
        family: Family,
        source: DesignRows,
        paths: Sequence[Path],
        trained: Bools,
        sizes: Floats | None,
        unit: float,
    ) -> None:
        self.family, self.source, self.paths, self.trained = family, source, paths, trained
        self._sizes, self.is_penalised = sizes, any(paths[0].shares)
        self._own = source.weights_at(np.arange(source.count)) * trained
        self.unit, self.totals = unit, self._own.sum(axis=1) * unit

    @cached_property
    def _mixing(self) -> Floats | None:
        """Without a penalty any basis will do; ridge allows a rotation, which wide data need."""
        path, problem = self.paths[0], self.paths[0].problem
        used = problem.factors[:-1] != 0
        if not self.is_penalised:
            assert isinstance(path, Ridge)
            return np.asarray(
                path.spectrum.vectors[:, used] / np.sqrt(path.spectrum.eigenvalues)[:, None]
            )
        if path.shares[0] or used.sum() <= self.source.count or len(problem.scaling.kept):
            return None
        return (path.spectrum if isinstance(path, Ridge) else decompose(problem)).vectors[:, used]

    @cached_property
    def coordinates(self) -> Coordinates:
        return Coordinates(self.source, self.paths[0].problem, self._mixing)

    @cached_property
    def objective(self) -> Objective:
        weights = (
            self._own
            / self._own.sum(axis=1)[:, None]
            * (1.0 if self._sizes is None else self._sizes)
        )
        found = Objective(self.family, self.coordinates, self.source.target, weights)
        if isinstance(self.family, Likelihood) or not self.is_penalised:
            return found
        return replace(found, scales=np.array([*map(self._noise, self.trained)]))

    def _noise(self, trained: Bools) -> float:
        """A robust scale of the residuals of ridge, with the far rows drawn in step by step."""
        rows = np.flatnonzero(trained)
        rows = rows[:: -(-len(rows) // max(_MAX_SCALE_CELLS // (self.coordinates.width + 1), 1000))]
        roots, y = np.sqrt(self.source.weights_at(rows)), self.source.target[rows]
        x = self.coordinates.at(rows) * roots
        y = (y - np.median(y) * self.coordinates.is_centred) * roots
        if not x.any():  # no feature varies in these rows
            x = np.ones((1, len(rows)))
        if len(x) < len(rows):
            values, vectors = np.linalg.eigh(x @ x.T)
            directions = vectors.T @ x / np.sqrt(np.maximum(values, 1e-12 * values[-1]))[:, None]
        else:
            values, vectors = np.linalg.eigh(x.T @ x)
            directions = vectors.T
        shares = values.clip(0) / (
            values.clip(0) + values[-1] * np.geomspace(1e-8, 10, 28)[:, None]
        )
        fitted, floor = np.zeros(len(y)), 1e-9 * (np.abs(y).mean() or 1.0)
        scale, slack = max(np.median(np.abs(y)) / 0.6745, floor), 1 - shares @ directions**2
        for _ in range(_SCALE_STEPS):
            drawn_in = fitted + (y - fitted).clip(-2 * scale, 2 * scale)
            fits = shares * (directions @ drawn_in) @ directions
            left_out = (drawn_in - fits) / np.maximum(slack, 1e-9)
            best = int(np.abs(left_out).mean(axis=1).argmin())
            fitted = fits[best]
            scale = max(np.median(np.abs(left_out[best] + y - drawn_in)) / 0.6745, floor)
        return float(scale)

    def shares_of(self, path: Path) -> tuple[float, float]:
        """Elastic net allows for the target's unit, and a deviance has none."""
        (lasso, ridge), has_unit = path.shares, not isinstance(self.family, Likelihood)
        return lasso, ridge if has_unit or not lasso else ridge * path.problem.target_scale

    @cached_property
    def penalties(self) -> list[Penalty]:
        """On the first fit's coordinates. Each fit has standardised the columns by its own rows."""
        coordinates, found = self.coordinates, []
        for path in self.paths:
            problem, (lasso, ridge) = path.problem, self.shares_of(path)
            ratios = np.ones(coordinates.width)
            if self._mixing is None:
                own = problem.factors[coordinates.columns]
                is_kept = (
                    np.isin(coordinates.columns, problem.scaling.kept)
                    if len(problem.scaling.kept)
                    else False
                )
                ratios[coordinates.is_centred :] = np.where(
                    is_kept, 0, coordinates.factors / np.where(own, own, 1e-6 * coordinates.factors)
                )
            ratios[: coordinates.is_centred] = 0
            found.append(Penalty(lasso / 2 * ratios, ridge * ratios**2))
        return found

    @cached_property
    def emptied(self) -> Floats:
        """Every fit with only the coordinates that are not penalised."""
        w, first = self.objective.start(), self.penalties[0]
        is_free = (first.alphas == 0) & (first.ridges == 0)
        if is_free.sum() == self.coordinates.is_centred and isinstance(self.family, Likelihood):
            return w
        barred = Penalty(np.zeros(len(is_free)), np.zeros(len(is_free)), np.flatnonzero(is_free))
        return np.array(
            [newton.solve(self.objective.only(k), barred, 0.0, w[k])[0] for k in range(len(w))]
        )

    @cached_property
    def top(self) -> float:
        """The least λ that leaves the first fit empty; for ridge, one that nearly does."""
        objective, first, w = self.objective.only(0), self.penalties[0], self.emptied[:1]
        if first.alphas.any():
            gradient = objective.gradient(w)[0][first.alphas > 0]
            return (
                float(np.abs(gradient / first.alphas[first.alphas > 0]).max()) * (1 + 1e-9) or 1.0
            )
        return float(self.paths[0].grid()[0]) * self.mean_curvature

    @cached_property
    def mean_curvature(self) -> float:
        objective = self.objective.only(0)
        eta = self.coordinates.predictions(self.emptied[:1])
        return float(
            objective.family_at(slice(None)).curvature(eta, objective.target)[0]
            @ objective.weights[0]
        )

    def follow(self, lambdas: Floats) -> Iterator[tuple[Floats, bool]]:
        """Every fit's solution at each of these falling λ values, and whether all converged."""
        if not self.is_penalised:
            yield (
                np.array([own.w for own in self.estimates]),
                all(own.is_converged for own in self.estimates),
            )
            return
        steps = int(np.log(max(self.top / lambdas[0], 1)) / np.log(_MAX_JUMP))
        lead = lambdas[0] * _MAX_JUMP ** np.arange(steps, 0.0, -1)
        found = Follower(self.objective, self.penalties).follow(
            np.append(lead, lambdas), self.emptied
        )
        yield from (solution for place, solution in enumerate(found) if place >= steps)

    def exactly(self, lam: float, near: Floats) -> Estimate:
        """The first fit, from a solution near it."""
        objective = self.objective.only(0)
        w, is_converged = newton.solve(objective, self.penalties[0], lam, near)
        return Estimate(
            w, is_converged, scale=None if objective.scales is None else float(objective.scales[0])
        )

    @cached_property
    def first_estimate(self) -> Estimate:
        """Of the first fit, where there is no penalty."""
        objective = self.objective.only(0)
        if not isinstance(self.family, Likelihood):
            return unpenalised.mm_estimate(objective)
        return unpenalised.most_likely(objective, objective.start()[0], float(self.totals[0]))

    @cached_property
    def estimates(self) -> list[Estimate]:
        first = self.first_estimate

        def estimate(fit: int) -> Estimate:
            objective, total = self.objective.only(fit), float(self.totals[fit])
            if not isinstance(self.family, Likelihood):
                return unpenalised.mm_estimate(objective)
            if first.endless is not None:
                return unpenalised.firth(objective, total)
            return unpenalised.most_likely(objective, first.w, total)

        return [
            first,
            *each(estimate, range(1, len(self.paths)), self.source.count * self.source.width),
        ]
