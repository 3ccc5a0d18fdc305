"""The end of a series, and the forecast that continues it."""

import numpy as np

from lsq_gui.analysis.inference.series import MIN_STEPS
from lsq_gui.analysis.pipeline import Columns
from lsq_gui.data import Table
from lsq_gui.messages import percent
from lsq_gui.views import common
from lsq_gui.views.context import Context, Unavailable
from lsq_gui.views.figure import Axis, Band, Figure, Layer, limits, line
from lsq_gui.views.predict.predicted_rows import own_sources, predicted_rows

_PAST_FOR_EACH_STEP = 6


def forecast_figure(context: Context) -> Figure:
    if "ahead" not in own_sources(context.fit):
        raise Unavailable("These rows are no series, so they have no next steps.")
    fit, frame = context.fit, predicted_rows(context, "ahead").frame
    dataset, encoding = fit.dataset, fit.dataset.encoding
    name, times = encoding.features[0], dataset.training.inputs[encoding.features[0]]
    order = np.argsort(times)[: np.isfinite(times).sum()]
    order = order[-_PAST_FOR_EACH_STEP * max(frame.height, MIN_STEPS) :]
    past = dataset.training.at(order)
    ahead = Columns(Table(frame.to_series().alias("step").to_frame(), "")).number("step")
    x = encoding.encoded(name, ahead)
    observed = fit.transform.inverse(past.target) if not fit.family.link else past.target
    heights = [frame[key].to_numpy() for key in ("prediction", "low", "high") if key in frame]
    layers: list[Layer] = [
        line(times[order], observed, "ink", width=1.0, legend="observed"),
        line(x, heights[0], "accent", legend="forecast"),
    ]
    if len(heights) == 3:
        legend = f"{percent(fit.level)} interval"
        layers.insert(0, Band(x, heights[1], heights[2], "accent", opacity=0.2, legend=legend))
    across = common.feature_axis(dataset, name, (float(times[order[0]]), float(x[-1])))
    return Figure("Forecast", across, Axis(fit.target, limits(observed, *heights)), layers)
