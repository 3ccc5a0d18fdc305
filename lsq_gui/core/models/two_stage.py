"""Two variants of the lasso that fit twice: the adaptive one before it, the relaxed one after."""

import numpy as np

from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.models import ridge
from lsq_gui.core.models.estimator import Estimator, ModelOption, Script
from lsq_gui.core.solvers.path import Path, Solutions
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.core.solvers.ridge import Ridge
from lsq_gui.core.solvers.sparse import GRID_FLOOR, SparsePath
from lsq_gui.options import SWITCH

_REMARK = "# Adaptive: the larger a term is in a first fit, the less it is penalised.\n"
_STRETCH = (
    ridge.SCRIPT.python + _REMARK + "stretch = np.abs(ridge({{ first }})) / s\nZ = Z * stretch\n",
    ridge.SCRIPT.r + _REMARK + "stretch <- abs(ridge({{ first }})) / s\nZ <- t(t(Z) * stretch)\n",
)
_UNDO = (
    "w, Z = w * stretch, Z / np.where(stretch, stretch, 1)\n",
    "w <- w * stretch\nZ <- t(t(Z) / ifelse(stretch, stretch, 1))\n",
)


def _first_stage(problem: Problem) -> tuple[float, Floats]:
    """Its λ and its coefficients: least squares if that is unique, else ridge by GCV."""
    path = Ridge(problem)
    has_spare_rows = problem.summary.count > problem.free_rank + problem.width
    is_unique = has_spare_rows and path.spectrum.rank == problem.varies[problem.columns].sum()
    lam = 0.0 if is_unique else path.generalised_cv_lambda()
    return lam, path.solve(np.array([lam])).values[0]


def _adaptive(base: Estimator, _: bool) -> Estimator:
    def path(problem: Problem) -> Path:
        return base.path(problem.rescaled(np.abs(_first_stage(problem)[1]) / problem.target_scale))

    def script(problem: Problem, lam: float) -> Script:
        assert base.script is not None
        return base.script(problem, lam).between(_STRETCH, _UNDO, first=_first_stage(problem)[0])

    detail = "Each term's penalty is divided by its coefficient in a first fit"
    return base.varied("Adaptive", detail, path=path, script=script, selects_as=base)


class _RelaxedPath(Path):
    def __init__(self, chooser: Path) -> None:
        assert isinstance(chooser, SparsePath)
        super().__init__(chooser.problem)
        self._chooser, self.by_feature = chooser, chooser.by_feature
        self.shares = chooser.shares

    @property
    def unrelaxed(self) -> Path:
        return self._chooser

    def solve(self, lambdas: Floats) -> Solutions:
        return self._chooser.refitted(self._chooser.solve(lambdas))

    def trace(self, grid: Floats) -> Solutions:
        bends = np.empty(0) if (found := self.breakpoints()) is None or len(found) > 300 else found
        # The coefficients jump at each breakpoint, so both its sides are drawn.
        steps = np.outer(bends, [1 + 1e-6, 1 - 1e-6]).ravel()
        return self.solve(np.unique(np.append(grid, steps[steps > grid[0] * GRID_FLOOR]))[::-1])

    def grid(self) -> Floats:
        return self._chooser.grid()

    def extended(self, grid: Floats) -> Floats:
        return self._chooser.extended(grid)

    def df(self, solutions: Solutions) -> Floats:
        return self._chooser.rank(solutions)

    def breakpoints(self) -> Floats | None:
        return self._chooser.breakpoints()

    def sizes(self, solutions: Solutions) -> tuple[Ints, Floats]:
        return self._chooser.sizes(solutions)


_REFITTING = (
    "w[w != 0] = refit(w != 0)  # relaxed\n",
    "if (any(w != 0)) w[w != 0] <- refit(w != 0)  # relaxed\n",
)


def _relaxed(base: Estimator, _: bool) -> Estimator:
    def script(problem: Problem, lam: float) -> Script:
        assert base.script is not None
        return base.script(problem, lam).between(("", ""), _REFITTING)

    return base.varied(
        "Relaxed",
        "The chosen terms are refitted by least squares",
        path=lambda problem: _RelaxedPath(base.path(problem)),
        script=script,
        selects_as=base.selects_as or base,
    )


ADAPTIVE = ModelOption(
    "adaptive",
    False,
    SWITCH,
    "For the lasso: penalise a term less if a first fit finds it large.",
    title="Adaptive",
    suits=lambda estimator: estimator.name == "lasso",
    apply=_adaptive,
)
RELAXED = ModelOption(
    "relaxed",
    False,
    SWITCH,
    "For the lasso: refit the chosen terms by least squares, undoing the shrinkage.",
    title="Relaxed",
    suits=lambda estimator: estimator.name == "lasso",
    apply=_relaxed,
)
