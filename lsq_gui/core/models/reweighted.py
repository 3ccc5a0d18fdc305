"""Any model under a family other than the normal: its path, its fit at one λ, and its estimator.

At its solution such a fit is the same model's least-squares fit to the working target. That
`working` fit gives it its hat matrix and its spread.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from lsq_gui.core.arrays import Floats
from lsq_gui.core.design import Coefficients, Design, DesignRows, FoundPrior, TrainingRows
from lsq_gui.core.families.family import Family, Likelihood
from lsq_gui.core.families.robust import BISQUARE, Bisquare, nearness
from lsq_gui.core.models.estimator import (
    VALIDATED_RULES,
    Estimator,
    Features,
    FittedModel,
    SpreadRequest,
)
from lsq_gui.core.models.reweighted_script import script_of
from lsq_gui.core.reweighting.team import Team
from lsq_gui.core.reweighting.unpenalised import S_REACH, Estimate
from lsq_gui.core.solvers.path import Path, Solutions
from lsq_gui.core.solvers.problem import Problem, Scaling
from lsq_gui.core.solvers.ridge import Ridge
from lsq_gui.core.summaries.summary import summarise
from lsq_gui.core.uncertainty.spread import Covariance, Functions, Spread, functions, whitened

_WIDEST_PRIOR, _SAMPLED_ROWS = 2.5, 2000  # in the link, for a standard deviation of a column
_DF_SHARE = 0.25  # of the spare rows: a robust variance is less sure than a sum of squares


class ReweightedPath(Path):
    """Of a team's first fit. The values of its solutions are in the team's coordinates."""

    def __init__(self, team: Team) -> None:
        self.team, self._plain = team, team.paths[0]
        self.shares, self.by_feature = self._plain.shares, self._plain.by_feature
        super().__init__(self._plain.problem)

    def solutions(self, lambdas: Floats, values: Floats, is_converged: bool) -> Solutions:
        return Solutions(
            lambdas, np.arange(values.shape[1]), values, np.full(len(lambdas), is_converged)
        )

    def solve(self, lambdas: Floats) -> Solutions:
        values, flags = zip(*self.team.follow(lambdas), strict=True)
        return self.solutions(lambdas, np.array(values)[:, 0], all(flags))

    def grid(self) -> Floats:
        plain = self._plain.grid()
        if not self.team.is_penalised:
            return plain
        if self.problem.scaling.design.prior is None:
            return np.asarray(plain * (self.team.top / plain[0]))
        # Each fold of a search has a large design of its own, so fewer values must do.
        top = math.ceil(math.log10(max(self.team.top / 10, 1e3)))
        return 10.0 ** np.append(np.arange(top, 2.0, -1), np.arange(2, -1.5, -0.5))

    def df(self, solutions: Solutions) -> Floats:
        """For ridge, roughly: as if the curvature were the same in every row."""
        if isinstance(self._plain, Ridge):
            return self._plain.df(
                replace(solutions, lambdas=solutions.lambdas / self.team.mean_curvature)
            )
        in_use = self.coefficients(solutions).values != 0
        return np.asarray(in_use.sum(axis=1) - len(self.problem.scaling.kept), np.float64)

    def coefficients(self, solutions: Solutions) -> Coefficients:
        return self.team.coordinates.coefficients(solutions.values)


def working_rows(family: Family, rows: TrainingRows, eta: Floats) -> TrainingRows:
    """What least squares must fit to take a Newton step from these predictions."""
    curvature = family.curvature(eta, rows.target)
    step = np.divide(
        family.pull(eta, rows.target), curvature, out=rows.target - eta, where=curvature > 1e-100
    )
    return TrainingRows(rows.inputs, eta + step, np.maximum(curvature, 1e-100) * rows.full_weights)


class ReweightedModel(FittedModel):
    """With `near`, an exact fit at another λ, it reads no rows and is only an approximation."""

    def __init__(
        self,
        path: ReweightedPath,
        rows: TrainingRows,
        lam: float,
        estimate: Estimate,
        near: ReweightedModel | None = None,
    ) -> None:
        self.path, self.team, self.source, self.lam = path, path.team, path.team.source, lam
        self.estimate, self._rows, self._near, self.exact = estimate, rows, near, None
        self.is_approximate = near is not None
        self.solution = path.solutions(np.array([lam]), estimate.w[None], estimate.is_converged)
        self.coefficients = path.coefficients(self.solution)
        self.parameters = self.coefficients.dense(self.source.width)[0]
        self.slopes = self.parameters[1:]

    def family_for(self, weights: Floats | None) -> Family:
        """With this fit's loss and scale, for rows of these weights."""
        if (scale := self.estimate.scale) is None:
            return self.team.family
        own = self.team.family if self.team.is_penalised else Bisquare()
        return own.at_scale(scale if weights is None else scale / np.sqrt(weights))

    @cached_property
    def eta(self) -> Floats:
        """Of the training rows."""
        return self._near.eta if self._near else self.team.coordinates.predictions(self.estimate.w)

    @cached_property
    def loss(self) -> float:  # type: ignore[override]
        total = self.team.family.error(self.eta, self._rows.target) @ self._rows.full_weights
        return max(float(total), 0.0)  # rounding can take an exact fit's below 0

    @cached_property
    def _working(self) -> tuple[DesignRows, Problem]:
        if self._near:
            return self._near._working
        rows, plain = self._rows, self.path.problem
        source = working_rows(self.family_for(rows.weights), rows, self.eta).source(
            self.source.design
        )
        own = Problem(summarise(source, np.arange(source.count)), plain.scaling)
        if not self.team.is_penalised:
            return source, own
        factors = own.factors[
            own.columns
        ]  # the penalty stays on the scale of the rows' own weights
        return source, own.rescaled(plain.factors[own.columns] / np.where(factors, factors, np.inf))

    @cached_property
    def _working_path(self) -> Ridge:
        plain = self.team.paths[0]
        assert isinstance(plain, Ridge)
        return self._near._working_path if self._near else plain.on(self._working[1])

    @property
    def _working_lambda(self) -> float:
        return self.lam * self.path.problem.summary.weight / self._working[1].summary.weight

    @cached_property
    def working(self) -> FittedModel:
        """For least squares and ridge."""
        return FittedModel(self._working_path, self._working[0], self._working_lambda)

    @cached_property
    def smoother(self) -> tuple[Ridge, float]:
        if not self.path.shares[0]:
            return self._working_path, self._working_lambda
        problem, ridges = self._working[1], self.team.penalties[0].ridges
        in_use = self.in_use[problem.columns].astype(np.float64)
        return Ridge(problem.rescaled(in_use)), self._working_lambda * float(ridges.max(initial=0))

    @cached_property
    def df(self) -> float:
        if not self.team.is_penalised:
            return float(self.team.coordinates.width)
        if self.path.shares[0] and (self._near or not self.path.shares[1]):
            return float(self.in_use.sum() + self.team.coordinates.is_centred)
        path, lam = self.smoother
        return path.problem.free_rank + float(path.spectrum.df(lam))

    @cached_property
    def swamping(self) -> float:  # type: ignore[override]
        """What Fletcher (2012) divides Pearson's χ² by, where that more than halves it; else 1.

        One count where the model expects next to none can be nearly all of χ².
        """
        if self._near:
            return self._near.swamping
        if self.team.family.sizes != "exposure":
            return 1.0
        factor = 1 + float(
            np.average(self._working[0].target - self.eta, weights=self._rows.weights)
        )
        return factor if factor > 2 else 1.0

    @cached_property
    def pearson(self) -> float:
        """χ² for each spare row."""
        if self._near:
            return self._near.pearson
        source, unit = self._working[0], self.team.unit
        total = (source.target - self.eta) ** 2 @ source.weights_at(np.arange(source.count))
        return float(total * unit / max(source.count - self.df, 1) / self.swamping)

    @property
    def facts(self) -> dict[str, float]:
        family, rows, unit = self.team.family, self._rows, self.team.unit
        if not isinstance(family, Likelihood):
            return {"scale": self.estimate.scale or 0.0}
        found = {"deviance": self.loss * unit, "dispersion": self.pearson}
        if not self.team.is_penalised:
            each = family.log_likelihood(self.eta, rows.target, rows.full_weights * unit)
            found["log_likelihood"] = float(each.sum())
        return found

    @property
    def endless(self) -> Floats | None:
        if (direction := self.estimate.endless) is None:
            return None
        return self.team.coordinates.coefficients(direction[None]).dense(self.source.width)[0, 1:]

    @property
    def dispersion(self) -> float:  # type: ignore[override]
        family = self.team.family
        if not isinstance(family, Likelihood):
            return 1.0
        return family.dispersion(self.pearson, self.source.count - self.df, self._rows.target)

    @cached_property
    def sigma(self) -> float:
        """The noise of a working row of weight 1."""
        if isinstance(self.team.family, Likelihood):
            return math.sqrt(self.dispersion / self.team.unit)
        if self._near:
            return self._near.sigma
        # Huber's variance: that of the pulls, over the square of their mean slope.
        rows, family = self._rows, self.family_for(self._rows.weights)
        pulls, shares = family.pull(self.eta, rows.target), family.curvature(self.eta, rows.target)
        variance = pulls**2 @ rows.full_weights / max(len(rows) - self.df, 1) * shares.mean()
        return math.sqrt(variance) / max(float(np.mean(shares == 1)), 0.5)


@dataclass(frozen=True)
class _RobustCovariance(Covariance):
    root: Floats  # of the covariance, in the whitened coordinates of plain least squares

    def factor(self, of: Functions) -> Floats:
        return self.root @ whitened(self.path, of)


def _mm_covariance(model: ReweightedModel) -> Covariance | None:
    """Croux, Dhaene and Hoorelbeke's sandwich, which allows for the scale's own error."""
    source, path, estimate = model.source, model.team.paths[0], model.estimate
    count, spare = source.count, source.count - round(model.df)
    assert isinstance(path, Ridge)
    assert estimate.scale
    assert estimate.first is not None
    if spare <= 0:
        return None
    roots = np.sqrt(source.weights_at(np.arange(count)))
    u = (source.target - model.eta) * roots / (estimate.scale * BISQUARE)
    first = (
        (source.target - model.team.coordinates.predictions(estimate.first))
        * roots
        / (estimate.scale * S_REACH)
    )
    pulls, slopes = BISQUARE * u * nearness(u) ** 2, nearness(u) * (1 - 5 * u**2)
    losses, rate = 1 - nearness(first) ** 3, np.mean(6 * (first * nearness(first)) ** 2)
    sums: Floats | float = 0.0
    for rows in source.batches():
        q = whitened(path, functions(path, source.block(rows)[:-1])) * roots[rows]
        vectors = np.array([slopes[rows] * u[rows] * BISQUARE, pulls[rows] * losses[rows]]) @ q.T
        sums = sums + np.vstack([q * slopes[rows] @ q.T, q * pulls[rows] ** 2 @ q.T, vectors])
    bread, filling, (shift, shared) = np.split(np.asarray(sums), [len(q), 2 * len(q)])
    if not rate or np.linalg.eigvalsh(bread).min(initial=1) < 1e-9:
        return None
    shift, inverse = shift / rate, np.linalg.inv(bread) * estimate.scale
    filling += (
        np.mean(losses**2 - 0.25) * np.outer(shift, shift)
        - np.outer(shift, shared)
        - np.outer(shared, shift)
    ) / count
    values, vectors = np.linalg.eigh(inverse @ filling @ inverse)
    root = vectors.T * np.sqrt(np.abs(values))[:, None]
    return _RobustCovariance(path, estimate.scale, max(_DF_SHARE * spare, 1.0), root)


def _spread(base: Estimator, model: FittedModel, asked: SpreadRequest) -> Spread | None:
    assert isinstance(model, ReweightedModel)
    assert base.spread
    if model.team.is_penalised:
        return base.spread(model.working, replace(asked, sigma=model.sigma))
    if not isinstance(model.team.family, Likelihood):
        return _mm_covariance(model)
    if asked.se != "classic" and model.estimate.endless is None:  # else no residual shows noise
        return base.spread(model.working, asked)
    spare = model.source.count - model.df if model.dispersion > 1 else math.inf
    return Covariance(model.smoother[0], model.sigma, spare or math.inf)


def with_family(base: Estimator, family: Family) -> Estimator:
    """Its `path` stays that of squared error, from which a `Team` takes the penalty."""
    title = f"{family.adjective} {base.title if base.search else base.title.lower()}"
    return replace(
        base,
        title=title if base.penalty else family.plain_title,
        family=family,
        script_of_fit=script_of,
        rules=base.rules if base.search else VALIDATED_RULES,
        at_zero=base.at_zero and with_family(base.at_zero, family),
        spread=base.spread and partial(_spread, base),
        prior=None,
        evidence=None,
        is_linear=False,
        is_separable=False,
        details=base.details if base.search else lambda _: {},
        with_groups=base.with_groups if base.search else None,
    )


def searched_design(
    estimator: Estimator,
    features: Features,
    rows: TrainingRows,
    scaling_of: Callable[[Design], Scaling],
) -> Design:
    """The search runs on the working target: without pairs, and again from the fit that gives."""

    def search(features: Features, family: Family, eta: Floats) -> Design:
        assert estimator.search is not None
        working = working_rows(family, rows, eta)
        unit = float(working.full_weights.mean())
        found = estimator.search(
            features, replace(working, weights=working.full_weights / unit), None
        ).design
        assert found.prior is not None
        deviations = found.prior.deviations / math.sqrt(unit)
        if family.link:  # under separation, the evidence would have them grow without end
            spreads = found.columns(rows.thinned(_SAMPLED_ROWS).inputs).std(axis=1)
            deviations = np.minimum(deviations, _WIDEST_PRIOR / np.maximum(spreads, 1e-300))
        prior = FoundPrior(deviations, found.prior.dropped)
        return Design(found.blocks, found.fills, prior=prior, groups=found.groups)

    family = estimator.family
    guess = family.first_guess(rows.target, rows.full_weights)
    source = rows.source(search(replace(features, is_first=True), family.at_scale(1e150), guess))
    problem = Problem(summarise(source, np.arange(len(rows))), scaling_of(source.design))
    team = Team(
        family, source, [estimator.path(problem)], np.ones((1, len(rows)), bool), rows.sizes, 1.0
    )
    model = ReweightedModel(ReweightedPath(team), rows, 1.0, team.exactly(1.0, team.emptied[0]))
    return search(features, model.family_for(rows.weights), model.eta)
