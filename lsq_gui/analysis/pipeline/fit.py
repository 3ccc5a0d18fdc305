"""The model at one λ. Nothing here reads the rows, unless its docstring says so."""

import math
from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.pipeline.analysis import LEAST_SQUARES, Analysis, Memo
from lsq_gui.analysis.pipeline.remarks import on_evidence, remarks_on
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import EPSILON, Floats, chunks, lazy
from lsq_gui.core.bases.block import Inputs
from lsq_gui.core.validation.validators import Validator
from lsq_gui.messages import Message
from lsq_gui.progress import checkpoint


@dataclass(frozen=True)
class Score:
    """A mean squared error on rows that the model was not trained on."""

    error: float
    standard_error: float
    exact: bool = True


class Fit:
    def __init__(self, analysis: Analysis, spec: Spec, notes: tuple[Message, ...] = ()) -> None:
        self.analysis, self.spec, self.notes, self.memo = analysis, spec, notes, Memo()
        self.dataset, self.design = analysis.dataset, analysis.design
        self.table, self.count = self.dataset.columns.table, analysis.total.count
        self.lam = analysis.choose_lambda(spec.lam, spec.sigma)
        self.solution, self._refined = None, None
        if self.lam == 0:
            self.weights, self._refined = analysis.unpenalised
        else:
            self.solution = analysis.path.solve(np.array([self.lam]))
            self.weights = analysis.path.weights(self.solution)
        self.dense = self.weights.dense(self.design.width)[0]  # the intercept first
        total = analysis.total
        self.squared_error = (
            self._refined.squared_error
            if self._refined
            else float(total.squared_error(self.weights)[0])
        )
        if self.squared_error <= total.weight * (EPSILON * analysis.problem.sizes[-1]) ** 2:
            self.squared_error = 0.0  # less than the rounding of the target itself
        self.mse = self.squared_error / total.weight
        whole = analysis.total_squares
        self.r2 = 1 - self.squared_error / whole if whole else None

    @property
    def title(self) -> str:
        return self.spec.solver.title

    @property
    def r2_label(self) -> str:
        return "R² (uncentred)" if self.spec.intercept == "none" else "R²"

    @property
    def is_optimistic(self) -> bool:
        """Whether λ was picked on the very folds that its error is measured on."""
        return self.spec.penalised and self.spec.lam in ("cv", "1se")

    @lazy
    def coefficients(self) -> Floats:
        """In the data's own units, for `design.reported.names`; the intercept is first."""
        report = self.design.reported
        with np.errstate(all="ignore"):
            return report.exactly(self._refined.weights) if self._refined else report(self.dense)

    @lazy
    def readable_weights(self) -> Floats:
        return self.design.readable.weights(self.dense[1:])

    @lazy
    def standardised(self) -> Floats:
        """The change in the target for one standard deviation of each readable column."""
        return self.readable_weights * self.analysis.readable_spreads

    @property
    def terms_in_use(self) -> int:
        return int(np.count_nonzero(self.dense[1:]))

    @lazy
    def df(self) -> float:
        """Effective number of parameters, the intercept included."""
        if self.solution is None:
            return float(self.analysis.rank)
        path = self.analysis.path
        return float(path.df(self.solution)[0]) + path.problem.free_rank

    @property
    def validator(self) -> Validator | None:
        return self.analysis.validator(self.spec.solver if self.lam else LEAST_SQUARES)

    @lazy
    def grid_place(self) -> int | None:
        places = np.flatnonzero(np.isclose(self.analysis.grid, self.lam, rtol=1e-12, atol=0))
        return int(places[0]) if len(places) else None

    @lazy
    def validated(self) -> Score | None:
        """Off the grid this refits every fold, and may read the rows."""
        curve, place = self.analysis.curve, self.grid_place
        if curve is None:
            return None
        if place is None:
            assert self.validator is not None
            curve, place = self.validator.curve(np.array([self.lam])), 0
        return Score(float(curve.error[place]), float(curve.standard_error[place]))

    def validated_roughly(self) -> Score | None:
        """Read off the curve; None beyond its lower end."""
        curve = self.analysis.curve
        if curve is None or self.lam < curve.lambdas[-1]:
            return None
        return Score(self.between(curve.error), self.between(curve.standard_error), exact=False)

    def between(self, on_grid: Floats) -> float:
        """Interpolate, in log λ, something that is known on the grid."""
        where = -math.log(self.lam) if self.lam else math.inf
        return float(np.interp(where, -np.log(self.analysis.grid), on_grid))

    @property
    def test_error(self) -> float | None:
        test = self.analysis.test_summary
        return float(test.squared_error(self.weights)[0]) / test.weight if test else None

    def predict(self, inputs: Inputs) -> Floats:
        """On the fitted scale."""
        out = np.empty(inputs.count)
        for part in chunks(inputs.count, max(256, 400_000 // self.design.width)):
            checkpoint()
            block = self.design.columns(inputs.at(np.arange(part.start, part.stop)))
            out[part] = self.dense[1:] @ block + self.dense[0]
        return out

    @lazy
    def messages(self) -> list[Message]:
        analysis = self.analysis
        found = [*self.notes, *self.dataset.messages]
        found += analysis.splitting.messages
        is_unpenalised = self.lam == 0
        found += analysis.memo(
            ("remarks", is_unpenalised), lambda: remarks_on(analysis, is_unpenalised)
        )
        if self.spec.lam == "evidence" and self.spec.penalised:
            found += on_evidence(analysis, self.lam)
        converged = self.solution is None or self.solution.converged.all()
        if not converged or (analysis.curve and not analysis.curve.converged):
            where = "in some folds" if converged else "at this λ"
            text = f"The solver did not converge {where}. Raise λ, or use fewer overlapping terms."
            found.append(Message("not_converged", text, "warning"))
        return [*found, *self.table.messages]
