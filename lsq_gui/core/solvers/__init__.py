"""The models. A new one is a file with a Path subclass, and its entry in MODELS."""

from collections.abc import Callable
from dataclasses import dataclass

from lsq_gui.core.solvers.elastic_net import ElasticNet
from lsq_gui.core.solvers.lasso import Lasso, RelaxedLasso, adapted
from lsq_gui.core.solvers.least_squares import LeastSquares
from lsq_gui.core.solvers.path import Path
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.core.solvers.ridge import Ridge


@dataclass(frozen=True)
class Model:
    """A model with its settings other than λ."""

    name: str
    l1_ratio: float = 0.5
    relaxed: bool = False
    adaptive: bool = False

    @property
    def title(self) -> str:
        words = ["relaxed"] * self.relaxed + ["adaptive"] * self.adaptive
        return " ".join([*words, MODELS[self.name].title]).capitalize()

    def path(self, problem: Problem) -> Path:
        return MODELS[self.name].path(problem, self)


@dataclass(frozen=True)
class ModelKind:
    title: str
    summary: str
    path: Callable[[Problem, Model], Path]
    penalty: str = ""  # as a report writes it
    sparse: bool = False
    effort: float = 1.0  # of one fold beside a decomposition, to judge when threads pay

    @property
    def penalised(self) -> bool:
        return bool(self.penalty)


def _lasso(problem: Problem, model: Model) -> Path:
    problem = adapted(problem) if model.adaptive else problem
    return RelaxedLasso(problem) if model.relaxed else Lasso(problem)


def _elastic_net(problem: Problem, model: Model) -> Path:
    return Lasso(problem) if model.l1_ratio == 1 else ElasticNet(problem, model.l1_ratio)


MODELS = {
    "ols": ModelKind(
        "Least squares",
        "The weights with the least squared error, with no penalty.",
        lambda problem, _: LeastSquares(problem),
    ),
    "ridge": ModelKind(
        "Ridge",
        "Penalises squared weights. Shrinks them all, and steadies correlated terms.",
        lambda problem, _: Ridge(problem),
        penalty="λ Σ wⱼ²",
    ),
    "lasso": ModelKind(
        "Lasso",
        "Penalises absolute weights. Sets some to exactly zero, which selects terms.",
        _lasso,
        penalty="λ Σ |wⱼ|",
        effort=0.1,
        sparse=True,
    ),
    "elastic-net": ModelKind(
        "Elastic net",
        "Mixes both penalties. Selects terms, and keeps correlated ones together.",
        _elastic_net,
        penalty="λ (ρ Σ |wⱼ| + (1 − ρ) Σ wⱼ²/s)",
        sparse=True,
    ),
}
