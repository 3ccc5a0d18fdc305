"""Auto on made-up data whose truth is known: noise, straight lines and curves."""

import numpy as np

import lsq_gui
from tests.support import table

NOISE = [(60, 5), (300, 10), (50, 300)]
LINES = [(50, 3, 1.0), (100, 10, 1.0), (100, 20, 3.0), (200, 5, 0.05), (1000, 10, 1.0)]
# Rows, features, and the truth. The noise has a deviation of 0.5.
CURVES = {
    "a wave": (100, 1, lambda x: np.sin(6 * x[0])),
    "a faint wave": (100, 1, lambda x: 0.3 * np.sin(6 * x[0])),
    "a faint slope": (100, 3, lambda x: x[0] + 0.2 * x[1]),
    "a slight bend": (60, 2, lambda x: x[0] + x[1] ** 2),
    "three of five": (400, 5, lambda x: np.sin(6 * x[0]) + x[1] + x[2] ** 2 / 2),
    "a product": (500, 4, lambda x: 4 * x[0] * x[1] + np.sin(5 * x[2])),
    "many rows": (5000, 3, lambda x: np.sin(6 * x[0]) + x[1] ** 2),
}


def on_noise(rows, features, runs):
    """The mean validated R², and the share of runs that find a pair."""
    found = []
    for rng in map(np.random.default_rng, range(runs)):
        data = table(rng.normal(size=(rows, features)), rng.normal(size=rows))
        result = lsq_gui.fit(data, model="auto", folds=5).to_dict()
        found.append((result["validated_r2"], any(":" in name for name in result["importance"])))
    return np.mean(found, axis=0)


def loss_on_a_line(rows, features, noise, runs):
    """How much higher Auto's RMSE is on new rows than that of least squares, as a share."""
    errors = []
    for rng in map(np.random.default_rng, range(runs)):
        x = rng.normal(size=(rows + 1000, features))
        y = x @ np.linspace(1, 0.3, features) + noise * rng.normal(size=len(x))
        fits = (lsq_gui.fit(table(x[:rows], y[:rows]), model=model) for model in ("auto", "ols"))
        predicted = [fit.predict(table(x[rows:], y[rows:]))["prediction"] for fit in fits]
        errors.append(((np.array(predicted) - y[rows:]) ** 2).mean(axis=1))
    ours, theirs = np.mean(errors, axis=0)
    return (ours / theirs) ** 0.5 - 1


def coverage(name, runs):
    """Of the band for the mean and of the interval for a new row, across the curve."""
    (rows, features, truth), found = CURVES[name], []
    for rng in map(np.random.default_rng, range(runs)):
        x = rng.uniform(size=(rows + 200, features))
        mean = truth(x.T)
        y = mean + 0.5 * rng.normal(size=len(x))
        result = lsq_gui.fit(table(x[:rows], y[:rows]), model="auto")
        new = result.predict(table(x[rows:], y[rows:]))
        found.append(
            [
                np.mean((new[f"{end}low"].to_numpy() < own) & (own < new[f"{end}high"].to_numpy()))
                for end, own in (("mean_", mean[rows:]), ("", y[rows:]))
            ]
        )
    return np.mean(found, axis=0)
