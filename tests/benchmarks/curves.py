"""Curves without starting values, beside SciPy's `curve_fit` from the true ones."""

import os
import time
from pathlib import Path

import polars as pl
from scipy.optimize import curve_fit

import lsq_gui
from tests.benchmarks.workloads import duration, print_table, seconds
from tests.core.curves import nist
from tests.core.curves.truths import CURVES, drawn, heights, loss_from_the_truth

TRIALS = 200


def _timed(curve, count):
    x, y, truth = drawn(curve, 1, count)
    data = pl.DataFrame({"x": x, "y": y})
    ours = seconds(lambda: lsq_gui.fit(data, curve=curve), 0.5)
    return ours, seconds(lambda: curve_fit(lambda x, *p: heights(curve, x, p), x, y, truth), 0.5)


def rows():
    for curve in CURVES:
        good = 0
        for x, y, truth in (drawn(curve, 1000 + seed) for seed in range(TRIALS)):
            loss = lsq_gui.fit({"x": x, "y": y}, curve=curve).fit.model.loss
            good += loss <= loss_from_the_truth(curve, x, y, truth) * (1 + 1e-4)
        ours, theirs = _timed(curve, 1_000_000)
        yield (
            curve,
            f"{good / TRIALS:.1%}",
            duration(_timed(curve, 200)[0]),
            duration(ours),
            f"{theirs / ours:.1f}×",
        )


def speed():
    header = ["curve", "as good as from the truth", "200 rows", "1,000,000 rows", "over curve_fit"]
    print_table("Curves", header, rows())
    folder, times, digits = Path(os.environ["LSQ_REFERENCE_DATA"]) / "nist_nonlinear", [], []
    for name in nist.NAMES:
        known, start = nist.certified(folder / f"{name}.dat"), time.perf_counter()
        known.fit().to_dict()
        times.append(time.perf_counter() - start)
        for found in (known.fit(start=own).to_dict() for own in known.starts):
            errors = 15 if name == "Lanczos1" else nist.digits(found["std_errors"], known.errors)
            digits.append((nist.digits(found["coefficients"], known.values), errors))
    fewest = (f"{min(own):.1f}" for own in zip(*digits, strict=True))
    print_table("NIST", ["slowest", "digits", "in errors"], [(duration(max(times)), *fewest)])
