"""Elastic net, solved at each λ that is asked for."""

import numpy as np

from lsq_gui.core.arrays import Floats
from lsq_gui.core.solvers.path import Solutions
from lsq_gui.core.solvers.screening import WorkingSet
from lsq_gui.core.solvers.sparse import SparsePath

_SCOUTING_STRIDE = 9


class ElasticNet(SparsePath):
    _traced: tuple[WorkingSet, Solutions] | None = None

    def solve(self, lambdas: Floats) -> Solutions:
        return self._solve(lambdas)[1]

    def trace(self, grid: Floats) -> Solutions:
        tail = grid[-1] * np.geomspace(1, 0.1 if self.problem.is_wide else 0.001, 13)[1:]
        self._traced = self._solve(np.append(grid, tail))
        return self._traced[1]

    def _solve(self, lambdas: Floats) -> tuple[WorkingSet, Solutions]:
        working, start = self._nearest(float(lambdas[0]))

        def solve_on(working: WorkingSet, lambdas: Floats) -> tuple[Floats, Floats]:
            return lambdas, self.descend(working, lambdas, start[working.columns])

        if self.problem.is_wide and len(lambdas) > 2 * _SCOUTING_STRIDE:
            few = lambdas[::-_SCOUTING_STRIDE][::-1].copy()
            working = self.screen.widen(working, lambda chosen: solve_on(chosen, few))[0]
        working, _, values = self.screen.widen(working, lambda chosen: solve_on(chosen, lambdas))
        optimal = self.optimal(working, lambdas, values)
        return working, Solutions(lambdas, working.columns, values, optimal)

    def _nearest(self, lam: float) -> tuple[WorkingSet, Floats]:
        """Where to start from: the closest solution known, or the empty model."""
        start = np.zeros(self.problem.width)
        if self._traced is None:
            return self.screen.working_set(), start
        working, known = self._traced
        start[known.columns] = known.values[np.abs(np.log(known.lambdas / lam)).argmin()]
        return working, start
