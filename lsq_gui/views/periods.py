"""The period that the Find button offers."""

import numpy as np

from lsq_gui.analysis.fit import Fit
from lsq_gui.analysis.spec import DATE_UNITS
from lsq_gui.core.bases.fourier import strongest_period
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
    own = np.concatenate(
        [
            fit.dense[1:][places] @ part.columns(rows.inputs.at(batch))
            for batch in fit.analysis.source.batches()
        ]
    )
    period = strongest_period(x, rows.target - fit.predict(rows.inputs) + own)
    # The roundest period that stays within a twentieth of a cycle of it over the whole range.
    slack = min(0.05 * period / float(np.ptp(x)), 0.002) * period
    year = [DATE_UNITS["year"] / fit.dataset.encoding.days_a_unit] * (
        feature in fit.dataset.encoding.dates
    )
    rounded = [*year, *(float(f"{period:.{digits}g}") for digits in range(1, 16))]
    return next(candidate for candidate in rounded if abs(candidate - period) <= slack)
