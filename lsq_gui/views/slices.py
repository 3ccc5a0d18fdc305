"""The model along one feature, with the other features' share held at its average."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsq_gui.analysis.inference.intervals import DesignPoints
from lsq_gui.analysis.pipeline import Analysis, Fit, Rows
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Inputs
from lsq_gui.core.bases.fourier import Fourier, roundest, strongest_period
from lsq_gui.core.bases.linear import Linear
from lsq_gui.messages import InputError
from lsq_gui.views import common
from lsq_gui.views.log_scale import log_scale

MAX_CURVES, _MAX_FITTED_CURVES = 8, 24
_POINTS_ON_A_CURVE = 260


@dataclass(frozen=True)
class SliceRequest:
    """What the Fit and Basis plots are asked to show. None leaves it to them."""

    feature: str | None = None
    by: str | None = None  # a category to draw a curve for each level of; "" for one curve
    is_log: bool = False  # whether it is to be drawn on a log axis


def leading_feature(analysis: Analysis) -> str:
    """The one most worth drawing: one with a basis, else the most important numeric one."""
    encoding, ranked = analysis.dataset.encoding, common.leading_features(analysis)
    numeric = [name for name in ranked if name not in encoding.levels]
    if analysis.estimator.search:  # which bends whatever it can
        return next(iter(numeric or ranked))
    curved = {
        b.features[0]
        for b in analysis.design.blocks
        if len(b.features) == 1 and not isinstance(b, Linear)
    }
    return next(iter([name for name in numeric if name in curved] or numeric or ranked))


def grouping_features(analysis: Analysis, feature: str) -> list[str]:
    levels = analysis.dataset.encoding.levels
    most = _MAX_FITTED_CURVES if analysis.estimator.has_formula else MAX_CURVES
    return [name for name, own in levels.items() if name != feature and 1 < len(own) <= most]


def slice_for(analysis: Analysis, choice: SliceRequest) -> Slice:
    def build() -> Slice:
        features = analysis.dataset.encoding.features
        feature = choice.feature if choice.feature in features else leading_feature(analysis)
        candidates = grouping_features(analysis, feature)
        if choice.by in ("", *candidates):
            return Slice(analysis, feature, choice.by or None, choice.is_log)
        crossed = [block.features for block in analysis.design.part([feature])[0].blocks]
        natural = (
            n for n in candidates if len(features) == 2 or any(n in pair for pair in crossed)
        )
        return Slice(analysis, feature, next(natural, None), choice.is_log)

    return analysis.memo(("slice", choice), build)


def resolution(analysis: Analysis, feature: str) -> int:
    """Enough points along a feature for its narrowest bump and its shortest wave."""
    part, (low, high) = (
        analysis.design.part([feature], alone=True)[0],
        common.feature_range(analysis, feature),
    )
    waves = [
        (high - low) / b.period * b.harmonics[-1] for b in part.blocks if isinstance(b, Fourier)
    ]
    waves += [min(analysis.total.count / 10, 100)] if analysis.estimator.has_formula else []
    return int(min(max(_POINTS_ON_A_CURVE, 4 * part.width, 10 * max(waves, default=0)), 3000))


class Slice:
    def __init__(
        self, analysis: Analysis, feature: str, by: str | None, is_log: bool = False
    ) -> None:
        self.analysis, self.feature, self.by = analysis, feature, by
        encoding = analysis.dataset.encoding
        self._free = [feature] if by is None else [feature, by]
        self.part, self.places = analysis.design.part(self._free)
        involved = {name for block in self.part.blocks for name in block.features}
        self._held = {name: analysis.typical_value(name) for name in involved - {*self._free}}
        self.is_whole_model = len(encoding.features) == len(self._free)
        self.levels = ("",) if by is None else encoding.levels[by]
        self.span = common.feature_range(analysis, feature)
        self.x, along = common.feature_grid(analysis, feature, resolution(analysis, feature))
        self.log_scale = log_scale(analysis, feature) if is_log else None
        if self.log_scale:
            self.x = along = self.log_scale.grid(len(along))
        values = {feature: np.tile(along, len(self.levels))}
        if by is not None:
            values[by] = np.repeat(np.arange(float(len(self.levels))), len(along))
        self.grid = self._with_others_held(values)
        self._columns = self.part.columns(self.grid)
        self._others = analysis.total.mean[:-1].copy()
        self._others[self.places] = self._others[analysis.design.random] = 0  # for any group

    def _with_others_held(self, values: dict[str, Floats]) -> Inputs:
        count = len(values[self.feature])
        return Inputs(values | {name: np.full(count, v) for name, v in self._held.items()}, count)

    def curves(self, fit: Fit) -> Floats:
        """A row for each level of `by`."""
        values = fit.model.predict_varying(self._others, self.places, self._columns)
        return np.reshape(values, (len(self.levels), -1))

    @cached_property
    def points(self) -> DesignPoints:
        """The whole design at each point of the curves."""
        return DesignPoints(common.whole_design(self._others, self.places, self._columns))

    def across(self, rows: Rows) -> Floats:
        """Where the rows are drawn along the feature."""
        x = self.analysis.design.filled(rows.inputs)[self.feature]
        is_category = self.feature in self.analysis.dataset.encoding.levels
        return x + common.jitter(rows.positions) if is_category else x

    def departures(self, rows: Rows) -> Floats:
        """Each row's design columns less those of the curve at its x.

        y − wᵀ·departure is then the curve plus the row's residual: its partial residual.
        """
        design = self.analysis.design
        inputs = design.filled(rows.inputs)
        columns = design.columns(inputs) - self._others[:, None]
        own = self._with_others_held({name: inputs[name] for name in self._free})
        columns[self.places] -= self.part.columns(own)
        return columns


def find_period(fit: Fit, feature: str | None) -> float:
    """The strongest one in the target, less what the other features explain."""
    feature = feature or leading_feature(fit.analysis)
    rows = fit.dataset.training
    x = fit.design.filled(rows.inputs)[feature]
    if len(np.unique(x)) < 6:
        raise InputError(f"{feature} has too few different values to show a period.")
    part, places = fit.design.part([feature])
    others, batches = np.zeros(fit.design.width), fit.analysis.source.batches()
    blocks = (part.columns(rows.inputs.at(batch)) for batch in batches)
    own = np.concatenate([fit.model.predict_varying(others, places, block) for block in blocks])
    own -= fit.model.predict(others)
    period = strongest_period(x, fit.residuals(rows) + own)
    return roundest(period, float(np.ptp(x)), fit.dataset.encoding.year_of(feature))
