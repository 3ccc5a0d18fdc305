"""The period that the Find button offers."""

import numpy as np

from lsq_gui.analysis.pipeline import Fit
from lsq_gui.core.bases.fourier import roundest, strongest_period
from lsq_gui.messages import InputError
from lsq_gui.views.slices import leading_feature


def find_period(fit: Fit, feature: str | None) -> float:
    """In the target, less what the other features explain."""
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
    period = strongest_period(x, rows.target - fit.predict(rows.inputs) + own)
    return roundest(period, float(np.ptp(x)), fit.dataset.encoding.year_of(feature))
