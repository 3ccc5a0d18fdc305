"""Made-up data, and references that share no code with the product."""

import shutil
import subprocess

import numpy as np
import pytest

import lsq_gui

MODELS = ["ols", "ridge", "lasso", "elastic-net"]
needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")


def run_r(code, folder):
    """The numbers that some R code gives to `out()`."""
    script = folder / "reference.R"
    script.write_text(f"out <- function(x) cat(sprintf('%.17g', x), '')\n{code}", encoding="utf-8")
    done = subprocess.run(["Rscript", script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return np.array(done.stdout.split(), float)


def correlated(rows, terms, seed=0, noise=1.0):
    """Columns with different units and zeros, and a target that uses the first five."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, terms))
    x[:, 1:] += 0.6 * x[:, :-1]
    y = x[:, :5] @ rng.normal(size=min(terms, 5)) + noise * rng.normal(size=rows) + 3
    return x * rng.uniform(0.1, 10, terms) + rng.normal(size=terms), y


def table(x, y, **others):
    return {**{f"x{j + 1}": column for j, column in enumerate(x.T)}, **others, "y": y}


def fitted(data, **options):
    return lsq_gui.fit(data, **options).to_dict()


def coefficients_of(found):
    return np.array(list(found["coefficients"].values()))


def predictions(data, new=None, **options):
    result = lsq_gui.fit(data, **options)
    return result.predict(data if new is None else new)["prediction"].to_numpy()


def codes(result):
    return {message.code for message in result.fit.messages}


def standardised(x, weights=None):
    mean = np.average(x, 0, weights)
    spread = np.sqrt(np.average((x - mean) ** 2, 0, weights))
    return (x - mean) / spread, spread


def kkt_gap(z, y, w, lam, l1_ratio=1.0, weights=None):
    """The worst breach of the optimality conditions as a share of λρ, from the rows themselves."""
    z, y, w = (np.asarray(a, np.longdouble) for a in (z, y, w))
    v = np.ones(len(y)) if weights is None else weights / weights.mean()
    t, s = standardised(y, v)
    gradient = 2 * z.T @ (v * (t * s - z @ w)) / len(y) - 2 * lam * (1 - l1_ratio) / s * w
    bound = lam * l1_ratio
    gaps = np.where(w != 0, np.abs(gradient - bound * np.sign(w)), np.abs(gradient) - bound)
    return float(gaps.max() / bound)


def refitted_error(data, folds, lam, **options):
    """Held-out mean squared error from fitting each fold's training rows as a table of its own."""
    columns = {name: np.asarray(values) for name, values in data.items()}
    weights = columns[options["weights"]] if options.get("weights") else np.ones(len(folds))
    errors = np.empty(len(folds))
    for fold in np.unique(folds):
        held = folds == fold
        training = {name: values[~held] for name, values in columns.items()}
        found = fitted(training, lam=lam, folds=2, **options)
        terms = found["coefficients"].items()
        predicted = found["intercept"] + sum(w * columns[name][held] for name, w in terms)
        errors[held] = (columns["y"][held] - predicted) ** 2
    return np.average(errors, weights=weights)
