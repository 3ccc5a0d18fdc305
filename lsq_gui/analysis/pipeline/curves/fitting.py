"""The analysis of a curve: its parameters are searched for, and each fold refits them."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from lsq_gui.analysis.pipeline.analysis import Analysis
from lsq_gui.analysis.pipeline.curves.setup import set_up
from lsq_gui.analysis.pipeline.dataset import Dataset
from lsq_gui.analysis.pipeline.reweighting import MAX_REFITS
from lsq_gui.analysis.pipeline.splitting import Splitting
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Bools, Floats, chunks
from lsq_gui.core.curves.robust import mm_estimate
from lsq_gui.core.curves.search import CLOSE, best_fit
from lsq_gui.core.curves.tangent import Tangent
from lsq_gui.core.design import Coefficients, Design
from lsq_gui.core.models.curve import CurveModel
from lsq_gui.core.solvers.least_squares import LeastSquares
from lsq_gui.core.solvers.path import Solutions
from lsq_gui.core.summaries.summary import summarise
from lsq_gui.core.validation.folds import BUNDLES, in_bundle_order
from lsq_gui.core.validation.validators import Scores, ValidationCurve, curve_of
from lsq_gui.messages import InputError, Message, listed

_MAX_BATCH_CELLS = 1_000_000
_REMEDY = "Hold a parameter at a known value, measure further, or choose a simpler curve."


class CurveAnalysis(Analysis):
    path: LeastSquares
    is_full_rank = True  # the curve is determined even where some parameters are not

    def __init__(
        self, dataset: Dataset, spec: Spec, splitting: Splitting, near: CurveModel | None = None
    ) -> None:
        """From the `near` fit it only goes downhill, which is quick but may miss the best."""
        if splitting.folds and splitting.folds.count > MAX_REFITS:
            raise InputError(f"For a curve, the limit is {MAX_REFITS:,} folds. Use 10.")
        self.setup = setup = set_up(dataset, spec)
        final, scale, rows = setup.problem, None, dataset.training
        if near:
            setup.check_rows()
            final, scale = replace(final, weights=near.final.weights), near.scale
            found = final.descend(near.found.points, 1e-7, 30)
        if not near or np.isinf(found.losses[0]):
            found = setup.solve()
            if spec.family.is_reweighted:
                final, found, scale = mm_estimate(setup.problem, found.points)
        tangent = Tangent(setup.problem, found.points[0], setup.labels, spec.curve.by)
        source = rows.source(Design([tangent], rows.medians(dataset.gappy)))
        with np.errstate(over="ignore", invalid="ignore"):  # Problem turns these into a message
            super().__init__(
                dataset, spec, splitting, source, summarise(source, np.arange(len(rows)))
            )
        self.estimator = replace(self.estimator, title=spec.title)
        self.model = CurveModel(self.path, source, final, found, scale)
        self.model.is_approximate = near is not None

    @cached_property
    def grid(self) -> Floats:
        return np.zeros(1)

    @property
    def trace(self) -> Solutions:
        return self.model.solution

    @property
    def training_errors(self) -> Floats:
        return np.array([self.model.loss / self.total.weight])

    def near(self, spec: Spec) -> Analysis:
        if spec.curve == self.spec.curve:
            return self
        return CurveAnalysis(self.dataset, spec, self.splitting, self.model)

    def model_at(self, lam: float) -> CurveModel:
        return self.model

    @cached_property
    def null_loss(self) -> float:
        rows, family = self.dataset.training, self.spec.family
        if not (family.is_reweighted and self.problem.varies[-1]):
            return float(self.total.squares[-1]) * bool(np.ptp(rows.target))
        level = np.full(len(rows), family.start(rows.target, rows.full_weights))
        return float(family.error(level, rows.target) @ rows.full_weights)

    def _refitted(self, trained: Bools) -> Floats:
        """A point for each row of `trained`, which says what a fold may learn from."""
        problem, best = self.setup.problem, self.model.found.points
        points = np.repeat(best, len(trained), axis=0)
        if not (self.splitting.is_one_way or self.spec.family.is_reweighted):
            points = problem.descend(points, CLOSE * 100, 60, problem.weights * trained).points
        for point, is_in in zip(points, trained, strict=True):
            if self.splitting.is_one_way or self.spec.family.is_reweighted:
                own = problem.at(np.flatnonzero(is_in))
                starts = (
                    best_fit(own, self.setup.start).points if self.splitting.is_one_way else best
                )
                point[:] = (
                    mm_estimate(own, starts)[1].points if self.spec.family.is_reweighted else starts
                )[0]
            if self.spec.curve.by:  # a group that the fold never met is taken for a usual one
                is_met = np.bincount(problem.codes[is_in], minlength=len(self.setup.levels)) > 0
                usual = np.median(point[problem.places[:, is_met]], axis=1)
                point[problem.places[:, ~is_met]] = usual[:, None]
        return points

    @cached_property
    def cv(self) -> ValidationCurve | None:
        problem, folds, splitting = self.setup.problem, self.splitting.folds, self.splitting
        if folds is None or self.model.is_approximate:
            return None
        numbers = (
            np.arange(1, folds.count) if splitting.is_one_way else in_bundle_order(folds.count)
        )
        scores, weights, labels = list[Scores](), problem.weights, folds.labels
        for part in chunks(
            len(numbers), max(_MAX_BATCH_CELLS // problem.limits.shape[1] // len(weights), 1)
        ):
            own = numbers[part, None]
            trained = labels < own if splitting.is_one_way else labels != own
            if not (is_enough := trained.sum(axis=1) >= problem.free.sum()).any():
                continue
            trained, held = trained[is_enough], (labels == own)[is_enough]
            with np.errstate(all="ignore"):
                errors = self.spec.family.error(
                    problem.heights(self._refitted(trained)), problem.target
                )
            for error, is_in, is_out in zip(
                np.nan_to_num(errors, nan=1e100).clip(max=1e100), trained, held, strict=True
            ):
                rows = np.flatnonzero(is_out)
                if splitting.method == "holdout":
                    scores.append(Scores.of_rows(error[None, rows], weights[rows], rows))
                    continue
                inside, outside = (
                    np.array([error @ (weights * m) / (weights @ m)]) for m in (is_in, is_out)
                )
                scores.append(
                    Scores(
                        1,
                        weights[rows].sum(),
                        outside,
                        training=inside if folds.count <= BUNDLES else None,
                    )
                )
        return curve_of(self.grid, scores, len(scores)) if scores else None

    def cv_at(self, lam: float) -> ValidationCurve:
        assert self.cv is not None
        return self.cv

    def residual_sizes(self, lambdas: Floats) -> None:
        return None

    def test_errors(self, fits: Coefficients) -> Floats | None:
        if not len(test := self.dataset.test):
            return None
        errors = self.spec.family.error(self.design.columns(test.inputs)[0], test.target)
        return np.array([np.average(errors, weights=test.weights)])

    def remarks(self, level: float) -> list[Message]:
        """What the data leave open, and what has run into a bound."""
        model, labels, found = self.model, np.array(self.setup.labels), []
        if model.is_approximate:
            return []
        is_moving = np.isin(np.arange(len(labels)), model.tangent.moving)
        if len(stuck := labels[self.setup.problem.free & ~is_moving]):
            text = f"Held back by a bound, and so without an error: {listed(stuck.tolist())}."
            found.append(Message("at_bound", text))
        if model.classic is None:
            text = (
                "The curve has as many parameters as there are rows, and so no errors. Hold some."
            )
            return [*found, Message("saturated_curve", text, "warning")]
        low, high = np.isnan(model.ends(level)) & is_moving
        sides = {(True, True): "", (True, False): " from below", (False, True): " from above"}
        names = [
            f"{labels[k]}{sides[bool(low[k]), bool(high[k])]}" for k in np.flatnonzero(low | high)
        ]
        if not model.found.converged[0]:
            loose = np.argsort(
                -np.nan_to_num(model.errors / np.abs(model.tangent.point + 1e-300), nan=np.inf)
            )
            drifting = listed(labels[low | high].tolist() or [labels[loose[0]]], 4)
            text = (
                f"The fit did not converge: the error goes on falling along {drifting}. {_REMEDY}"
            )
            found.append(Message("not_converged", text, "warning"))
        elif names:
            found.append(
                Message(
                    "undetermined",
                    f"The data do not bound {listed(names, 4)}. {_REMEDY}",
                    "warning",
                )
            )
        return found
