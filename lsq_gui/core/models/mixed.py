"""Least squares with a random intercept for each group, by restricted maximum likelihood.

That is ridge on the groups' indicators alone, at the λ with the most evidence.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lsq_gui.core.arrays import Floats, squared_norms
from lsq_gui.core.models import ridge
from lsq_gui.core.models.estimator import Estimator, FittedModel, Script, SpreadRequest
from lsq_gui.core.solvers.path import Solutions
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.core.solvers.ridge import Ridge
from lsq_gui.core.solvers.spectrum import Spectrum
from lsq_gui.core.uncertainty import bayes
from lsq_gui.core.uncertainty.spread import Covariance, Functions, whitened

_NO_SPREAD = 1e12  # times the largest eigenvalue: the λ of groups that do not differ


class _MixedPath(Ridge):
    """The same fit whatever λ is asked for."""

    def __init__(self, problem: Problem) -> None:
        scaling = problem.scaling
        fixed = np.delete(np.arange(scaling.design.width), scaling.design.random)
        super().__init__(Problem(problem.summary, replace(scaling, kept=fixed)))

    @cached_property
    def _in_the_data(self) -> Ridge:
        return Ridge(self.problem)

    @cached_property
    def spectrum(self) -> Spectrum:
        """With the directions that the fixed terms take up too, where only the prior speaks."""
        own = self._in_the_data.spectrum
        others = np.linalg.qr(own.vectors.T, mode="complete").Q[:, own.rank :].T
        zeros = np.zeros(len(others))
        vectors = np.vstack([own.vectors, others])
        return Spectrum(
            np.append(own.eigenvalues, zeros), vectors, np.append(own.correlations, zeros)
        )

    @cached_property
    def _lam(self) -> float:
        lam, top = bayes.most_evident_lambda(self._in_the_data, None), self._in_the_data.grid()[0]
        return lam if lam < top / 1.001 else top * _NO_SPREAD

    def in_effect(self, lam: float) -> float:
        return self._lam

    def solve(self, lambdas: Floats) -> Solutions:
        return super().solve(np.full(len(lambdas), self._lam))

    def grid(self) -> Floats:
        return np.zeros(1)


@dataclass(frozen=True)
class MixedCovariance(Covariance):
    """With Satterthwaite's degrees of freedom, which allow for having estimated two variances."""

    lam: float
    is_full_rank: bool  # of the columns that are not random

    def factor(self, of: Functions) -> Floats:
        return self.sigma * whitened(self.path, of, self.lam)

    def deviations(self, of: Functions) -> Floats:
        return super().deviations(self._judged(of))

    def _judged(self, of: Functions) -> Functions:
        return replace(of, estimable=np.full(len(of.estimable), self.is_full_rank))

    @cached_property
    def _of_variances(self) -> Floats:
        """The covariance of ln σ² and ln λ, from the curvature of the restricted likelihood."""
        spectrum, lam = self.path.spectrum, self.lam
        sums = spectrum.eigenvalues + lam
        pulls = (
            self.path.problem.summary.weight
            * lam
            * (spectrum.correlations / sums / self.sigma) ** 2
        )
        both = -pulls.sum()
        own = (
            (spectrum.eigenvalues * lam / sums + pulls * (spectrum.eigenvalues - lam)) / sums
        ).sum()
        if own * self.noise_df - both**2 < 1e-6:  # the groups' variance is estimated at 0
            return np.diag([2 / self.noise_df, 0.0])
        return np.asarray(2 * np.linalg.inv([[self.noise_df, both], [both, own]]))

    def _df(self, factor: Floats) -> Floats:
        shares = self.lam / (self.path.spectrum.eigenvalues + self.lam)
        along = factor[len(factor) - len(shares) :]
        slope = -(shares @ along**2) / np.maximum(squared_norms(factor.T), 1e-300)
        gradients = np.array([np.ones(len(slope)), slope])
        return np.asarray(2 / (gradients * (self._of_variances @ gradients)).sum(axis=0))

    def df(self, of: Functions, exact: bool = False) -> Floats:
        return self._df(self.factor(of))

    def joint_test(self, of: Functions, values: Floats) -> tuple[float, float]:
        """The degrees of freedom match the mean of F to that of its independent t² parts."""
        statistic = super().joint_test(self._judged(of), values)[0]
        each = self._df(np.linalg.svd(self.factor(of), full_matrices=False).U)
        if len(each) < 2 or (each <= 2).any():
            return statistic, float(each.min(initial=self.noise_df))
        mean = (each / (each - 2)).sum()
        return statistic, float(2 * mean / (mean - len(each)))


def _covariance(model: FittedModel, asked: SpreadRequest) -> Covariance | None:
    path, lam = model.smoother
    problem = path.problem
    if (spare := model.source.count - problem.free_rank) <= 0 or not model.loss:
        return None
    penalty = problem.summary.weight * lam * squared_norms(model.solution.values)[0]
    is_full_rank = problem.free_rank == len(problem.scaling.kept) + problem.scaling.centred
    return MixedCovariance(
        path, math.sqrt((model.loss + penalty) / spare), spare, lam, is_full_rank
    )


def _script(problem: Problem, lam: float) -> Script:
    path = _MixedPath(problem)
    remark = "  # the noise's variance over the groups', by REML\n"
    after = (
        "w = ridge({{ code.number(ratio) }})" + remark,
        "w <- ridge({{ code.number(ratio) }})" + remark,
    )
    script = ridge.SCRIPT.between(("", ""), after, ratio=path.in_effect(lam))
    return replace(script, kept=path.problem.scaling.kept, is_any_basis=True)


def with_random_intercepts(base: Estimator) -> Estimator:
    return replace(
        base,
        title="Mixed model",
        path=_MixedPath,
        script=_script,
        spread=_covariance,
        is_linear=False,
        is_separable=False,
    )
