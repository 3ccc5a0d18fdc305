"""The model at one λ. Nothing here reads the rows, unless its docstring says so."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lsq_gui.analysis.pipeline.analysis import Analysis, Memo
from lsq_gui.analysis.pipeline.curves.fitting import CurveAnalysis
from lsq_gui.analysis.pipeline.dataset import Rows
from lsq_gui.analysis.pipeline.remarks import on_replicates, on_the_family, remarks_on
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Inputs
from lsq_gui.core.families.family import Measure
from lsq_gui.core.models.curve import CurveModel
from lsq_gui.messages import Message
from lsq_gui.progress import checkpoint


@dataclass(frozen=True)
class Score:
    """A mean error, squared or the family's own, on rows that the model was not trained on."""

    error: float
    standard_error: float
    exact: bool = True
    # For up to 16 bundles of the held-out rows, which every model shares: its weight, its error.
    by_bundle: Floats | None = field(default=None, compare=False)


class Fit:
    def __init__(
        self,
        analysis: Analysis,
        spec: Spec,
        notes: tuple[Message, ...] = (),
        is_hurried: bool = False,
    ) -> None:
        self.analysis, self.spec, self.notes, self.memo = analysis, spec, notes, Memo()
        self.dataset, self.design = analysis.dataset, analysis.design
        self.table, self.count = self.dataset.columns.table, analysis.total.count
        self.estimator, self.transform = analysis.estimator, spec.transform
        self.family = spec.family
        self.target, self.level = str(spec.data.target), spec.uncertainty.level
        self.lam = analysis.choose_lambda(spec.lam, spec.uncertainty.sigma)
        self.rule = self.estimator.rules.get(str(spec.lam)) if spec.penalised else None
        self.model = analysis.model_near(self.lam) if is_hurried else analysis.model_at(self.lam)
        self.training_error, whole = self.model.loss / analysis.total.weight, analysis.null_loss
        self.r2 = 1 - self.model.loss / whole if whole else None

    @property
    def curve(self) -> CurveModel | None:
        """The model again, if it fits the parameters of a formula and has no terms."""
        return self.model if isinstance(self.model, CurveModel) else None

    @property
    def is_optimistic(self) -> bool:
        """Whether λ was picked on the very folds that its error is measured on."""
        return self.rule is not None and self.rule.flatters

    @property
    def is_least_squares(self) -> bool:
        """Whether no penalty and no bound is at work, so that the fit is a projection."""
        is_mixed = self.design.groups and self.estimator.has_tests
        return self.estimator.at(self.lam).has_tests and not (is_mixed or self.family.is_reweighted)

    @cached_property
    def coefficients(self) -> Floats:
        """In the data's own units, for `design.reported.names`; the intercept is first."""
        reported, model = self.design.reported, self.model
        with np.errstate(all="ignore"):
            return reported.exactly(model.exact) if model.exact else reported(model.parameters)

    @cached_property
    def readable_coefficients(self) -> Floats:
        return self.design.readable.coefficients(self.model.slopes)

    @cached_property
    def standardised(self) -> Floats:
        """The change in the target for one standard deviation of each readable column."""
        return self.readable_coefficients * self.analysis.readable_spreads

    @property
    def terms_in_use(self) -> int:
        return int(np.count_nonzero(self.model.in_use))

    @cached_property
    def is_unique(self) -> bool:
        """Whether the data, with the penalty if there is one, settle the prediction for any row."""
        return bool(self.lam) or self.analysis.is_full_rank

    @cached_property
    def grid_place(self) -> int | None:
        return self.analysis.place_on_grid(self.lam)

    @cached_property
    def validated(self) -> Score | None:
        """Off the grid this refits every fold, and may read the rows."""
        curve, place = self.analysis.cv, self.grid_place
        if curve is None:
            return None
        if place is None:
            curve, place = self.analysis.cv_at(self.lam), 0
        return Score(
            float(curve.error[place]),
            float(curve.standard_error[place]),
            True,
            curve.by_bundle(place),
        )

    @cached_property
    def measures(self) -> list[Measure]:
        """What the family tells of the held-out rows, beside their error. It reads them."""
        return self.analysis.measures(self.lam) if self.analysis.cv else []

    def validated_roughly(self) -> Score | None:
        """Read off the curve; None beyond its lower end."""
        curve = self.analysis.cv
        if curve is None or self.lam < curve.lambdas[-1]:
            return None
        nearest = curve.by_bundle(round(self.between(np.arange(float(len(curve.lambdas))))))
        return Score(self.between(curve.error), self.between(curve.standard_error), False, nearest)

    def validated_r2(self, score: Score) -> float | None:
        """The share of the target's variance that is explained in rows that were held out."""
        whole = self.analysis.null_loss / self.analysis.total.weight
        return 1 - score.error / whole if whole and math.isfinite(score.error) else None

    @property
    def relative_group_deviation(self) -> float | None:
        """The standard deviation of the random intercepts, in units of σ."""
        if not len(self.design.random):
            return None
        path, lam = self.model.smoother
        scale = path.problem.factors[self.design.random].max()
        relative = float(scale / math.sqrt(lam * path.problem.summary.weight)) if lam else None
        return relative and relative * (relative > 1e-5)  # a very large λ stands for no spread

    def between(self, on_grid: Floats) -> float:
        """Interpolate, in log λ, something that is known on the grid."""
        where = -math.log(self.lam) if self.lam else math.inf
        return float(np.interp(where, -np.log(self.analysis.grid), on_grid))

    @property
    def test_error(self) -> float | None:
        errors = self.analysis.test_errors(self.model.coefficients)
        return None if errors is None else float(errors[0])

    @property
    def reduced_chi_squared(self) -> float | None:
        """Σ (residual/sd)² for each spare degree of freedom, if the target's `sd` is given."""
        if (
            not self.spec.data.sd
            or self.family.is_reweighted
            or (spare := self.count - self.model.df) <= 0
        ):
            return None
        return self.model.loss * self.dataset.weight_unit / spare

    def predict(self, inputs: Inputs) -> Floats:
        """On the fitted scale."""
        out = np.empty(inputs.count)
        for part in self.design.batches(inputs.count):
            checkpoint()
            block = self.design.columns(inputs.at(np.arange(part.start, part.stop)))
            out[part] = self.model.predict(block)
        return out

    def residuals(self, rows: Rows) -> Floats:
        """Under a link they are Pearson's, and a robust fit's are discounted. It reads the rows."""
        eta = self.predict(rows.inputs)
        if not self.family.link:
            return self.model.family_for(rows.weights).pull(eta, rows.target)
        return self.family.pull(eta, rows.target) / np.sqrt(self.family.curvature(eta, rows.target))

    @cached_property
    def messages(self) -> list[Message]:
        analysis = self.analysis
        found = [*self.notes, *self.dataset.messages]
        found += analysis.splitting.messages
        found += analysis.memo(
            "replicates", lambda: on_replicates(self.dataset.columns, self.target)
        )
        is_unpenalised = self.lam == 0
        found += analysis.memo(
            ("remarks", is_unpenalised), lambda: remarks_on(analysis, is_unpenalised)
        )
        if isinstance(analysis, CurveAnalysis):
            return [*found, *analysis.remarks(self.level), *self.table.messages]
        if text := analysis.memo("model remark", lambda: self.estimator.remark(analysis.problem)):
            found.append(Message("model", text))
        if self.family.is_reweighted:
            found += on_the_family(analysis, self.model)
        if self.rule and (text := self.rule.warning(analysis.grid, self.lam)):
            found.append(Message("lambda_at_end", text, "warning"))
        converged = self.model.solution.converged.all()
        if not converged or (analysis.cv and not analysis.cv.converged):
            where = "in some folds" if converged else "at this λ"
            text = f"The solver did not converge {where}. Raise λ, or use fewer overlapping terms."
            found.append(Message("not_converged", text, "warning"))
        return [*found, *self.table.messages]
