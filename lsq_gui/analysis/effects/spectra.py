"""Features that are the wavelengths of a spectrum, and the bands of them that a fit rests on."""

import re
from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.pipeline import Analysis, Fit
from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.bases.block import Inputs
from lsq_gui.messages import listed

_MIN_WAVELENGTHS, _MAX_BANDS, _SAMPLED_ROWS = 30, 3, 1000
_NUMBERED = re.compile(r"(\D*)(\d+(?:[.,]\d+)?)(\D*|\D*cm-1)")
_WIDEST_GAP = 0.02  # within a band, as a share of all wavelengths
_FAINT = 0.2  # of the largest coefficient, or of the leading band


@dataclass(frozen=True, eq=False)
class Wavelengths:
    label: str
    unit: str  # that follows the number in a name
    values: Floats


def wavelengths(analysis: Analysis) -> Wavelengths | None:
    """For many features whose names differ in a number that runs one way."""

    def find() -> Wavelengths | None:
        names, design = analysis.dataset.encoding.features, analysis.design
        is_plain = len(design.plain_features) == len(names) == design.width
        if len(names) < _MIN_WAVELENGTHS or not (is_plain or analysis.estimator.search):
            return None
        parts = [own for own in map(_NUMBERED.fullmatch, names) if own]
        if len(parts) < len(names) or len({(own[1], own[3]) for own in parts}) > 1:
            return None
        values = np.array([float(own[2].replace(",", ".")) for own in parts])
        is_counted = values[0] in (0, 1) and np.ptp(values) == len(values) - 1  # as x1, x2, … are
        if is_counted or abs(np.sign(np.diff(values)).sum()) < len(values) - 1:
            return None
        before, after = (parts[0][k].strip(" _.") for k in (1, 3))
        return Wavelengths(after or before or "wavelength", after, values)

    return analysis.memo("wavelengths", find)


def _standardised(analysis: Analysis) -> tuple[Inputs, Floats]:
    """A sample of the rows, and each wavelength in it; 0 for one that does not vary there."""
    inputs = analysis.design.filled(analysis.dataset.training.thinned(_SAMPLED_ROWS).inputs)
    x = np.nan_to_num([inputs[name] for name in analysis.dataset.encoding.features])
    spreads = np.where(np.ptp(x, axis=1) > 0, x.std(axis=1), np.inf)
    return inputs, (x - x.mean(axis=1)[:, None]) / spreads[:, None]


def trends(fit: Fit) -> Floats:
    """Each wavelength's standardised coefficient; for a curve, that of the nearest line."""
    if not fit.estimator.search:
        return fit.standardised

    def leanings() -> tuple[Ints, Floats]:
        """Each column's wavelength, and its covariance with that when standardised."""
        design, names = fit.design, fit.dataset.encoding.features
        inputs, x = _standardised(fit.analysis)
        places = {name: place for place, name in enumerate(names)}
        owners = np.array([places.get(owner, len(names)) for owner in design.owners], np.intp)
        x = np.vstack([x, np.zeros(inputs.count)])
        return owners, np.vecdot(design.columns(inputs), x[owners]) / inputs.count

    owners, covariances = fit.analysis.memo("leanings", leanings)
    count = len(fit.dataset.encoding.features)
    return np.asarray(np.bincount(owners, fit.model.slopes * covariances, count + 1)[:-1], float)


def bands_in_words(fit: Fit, axis: Wavelengths) -> list[str]:
    """A band is a run of large coefficients of one sign, ranked by its part of the prediction."""
    if not fit.is_unique:
        return ["Many different coefficients fit these rows as well, so they name no bands."]
    sizes = trends(fit)
    if not len(used := np.flatnonzero(np.abs(sizes) > _FAINT * np.abs(sizes).max())):
        return []
    is_apart = np.diff(used) > max(_WIDEST_GAP * len(sizes), 1)
    bands = np.split(used, 1 + np.flatnonzero(is_apart | (np.diff(np.sign(sizes[used])) != 0)))
    x = _standardised(fit.analysis)[1]
    spreads = np.array([np.std(sizes[band] @ x[band]) for band in bands])
    leading = [k for k in np.argsort(-spreads)[:_MAX_BANDS] if spreads[k] >= _FAINT * spreads.max()]
    told = []
    for band in (bands[k] for k in leading):
        span = " to ".join(f"{end:g}" for end in np.unique(axis.values[band[[0, -1]]]))
        way = "higher" if sizes[band[0]] > 0 else "lower"
        told.append(f"{way} at {span} {axis.unit}".strip())
    return [
        f"The model predicts more {fit.dataset.outcome} mainly where a spectrum is {listed(told)}.",
        "Wavelengths rise and fall together, so other bands might serve as well.",
    ]
