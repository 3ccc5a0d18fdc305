"""What the Validation plot has in common, whatever it is drawn against."""

import numpy as np

from lsq_gui.analysis.pipeline import Analysis
from lsq_gui.core.arrays import Floats
from lsq_gui.views.figure import Axis, limits

TITLE = "Validation"


def held_out_name(analysis: Analysis) -> str:
    return "held out" if analysis.splitting.is_one_way else "CV"


def scheme_caption(analysis: Analysis) -> str:
    label = analysis.splitting.label
    return f"{label[0].upper()}{label[1:]}, ± 1 SE"


class ErrorScale:
    """Root mean squared errors, on a log axis if they span too much for a plain one."""

    def __init__(self, *squared: Floats) -> None:
        roots = np.sqrt(np.concatenate(squared))
        roots = roots[np.isfinite(roots)]
        top = float(roots.max(initial=0))
        self.floor = max(float(roots[roots > 0].min(initial=top)), top * 1e-18)
        self.log = top > 12 * self.floor > 0

    def __call__(self, squared: Floats) -> Floats:
        roots: Floats = np.sqrt(squared.clip(0))
        return np.log10(np.maximum(roots, self.floor / 1e6)) if self.log else roots

    def axis(self, *squared: Floats) -> Axis:
        """On a log axis, errors that fall to nothing run off its lower end."""
        least = (self.floor / 10) ** 2 if self.log else 0.0
        low, high = limits(*(self(each.clip(least)) for each in squared), margin=0.06)
        return Axis("RMSE", (low, high + 0.12 * (high - low)), log=self.log)
