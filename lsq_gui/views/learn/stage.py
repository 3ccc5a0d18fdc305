"""The rows against their one feature, on axes that stay still, for the pages to draw on."""

from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.pipeline import Rows
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Inputs
from lsq_gui.teaching.sandbox import is_editable
from lsq_gui.views import common
from lsq_gui.views.context import Context
from lsq_gui.views.figure import Axis, limits
from lsq_gui.views.learn.sandbox_figure import curve_axes

_POINTS_ON_A_CURVE = 200


@dataclass(frozen=True, eq=False)
class Stage:
    """With several features, the rows stand against their prediction, and there is no curve."""

    rows: Rows
    x: Floats
    across: Axis
    up: Axis
    grid: Inputs | None
    grid_x: Floats


def stage(context: Context) -> Stage:
    fit, dataset, sandbox = context.fit, context.fit.dataset, context.document.sandbox
    rows, encoding = dataset.training, dataset.encoding
    up = Axis(dataset.target_name, limits(rows.target, margin=0.15))
    if len(encoding.features) > 1 or encoding.levels:
        x = fit.predict(rows.inputs)
        return Stage(rows, x, Axis("prediction", limits(x), steady=True), up, None, np.empty(0))
    name = encoding.features[0]
    across = common.feature_axis(dataset, name, span := dataset.range_of(name))
    if sandbox and is_editable(context.document):
        (across, up), span = curve_axes(sandbox, rows.target), (0.0, 1.0)
    grid = np.linspace(*span, _POINTS_ON_A_CURVE)
    x = fit.design.filled(rows.inputs)[name]
    return Stage(rows, x, across, up, Inputs({name: grid}, len(grid)), grid)
