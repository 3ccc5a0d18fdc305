"""Seeded noisy data from each built-in curve, and SciPy's fit from the true parameters."""

import numpy as np
from scipy.optimize import least_squares

from lsq_gui.analysis.spec.curves import built_in, form_of
from lsq_gui.core.bases.formulas import Feature

CURVES = [*built_in(), "gaussian-peak:2", "lorentzian-peak:2", "gaussian-peak:3"]


def heights(curve, x, values):
    form = form_of(curve, (("x", "x"),))
    with np.errstate(all="ignore"):
        return form.evaluate({Feature("x"): x, **dict(zip(form.parameters, values, strict=True))})[
            0
        ]


def drawn(curve, seed, count=None):
    """x, y and the parameters, which lie around those of the curve's picture."""
    rng, (name, _, peaks) = np.random.default_rng(seed), curve.partition(":")
    truth = np.array(built_in()[name].picture, float)
    truth *= np.exp(rng.normal(0, 0.35, len(truth)))
    if built_in()[name].each:
        each = rng.uniform([0.3, 0.1, 0.02], [1, 0.9, 0.12], (int(peaks or 1), 3))
        truth = np.append(truth[0], each)
    count = count or int(rng.choice([30, 60, 200]))
    x = [np.linspace(0, 1, count), rng.random(count), np.geomspace(0.01, 1.5, count)][seed % 3]
    y = heights(curve, x, truth)
    return x, y + rng.normal(0, np.ptp(y) * rng.choice([0.01, 0.03, 0.1]), count), truth


def loss_from_the_truth(curve, x, y, truth):
    form = form_of(curve, (("x", "x"),))
    lows = [0 if name in form.positive else -np.inf for name in form.names]
    with np.errstate(all="ignore"):
        return (
            2 * least_squares(lambda p: heights(curve, x, p) - y, truth, bounds=(lows, np.inf)).cost
        )
