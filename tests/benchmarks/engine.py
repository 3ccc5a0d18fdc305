"""`lsq_gui.fit` beside glmnet and scikit-learn, on the same data in the same run."""

import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import polars as pl
from sklearn.linear_model import ElasticNetCV, LassoCV, LassoLarsCV, RidgeCV
from sklearn.model_selection import KFold

import lsq_gui
from tests.benchmarks.workloads import (
    SEED,
    WORKLOADS,
    arrays,
    correlated,
    duration,
    frame,
    print_table,
    seconds,
)
from tests.core.test_published import NIST, nist_digits

GLMNET = """
suppressMessages(library(glmnet))
shape <- as.integer(commandArgs(TRUE)[2:3])
data <- matrix(readBin(commandArgs(TRUE)[1], "double", shape[1] * (shape[2] + 1)), shape[1])
x <- data[, -ncol(data)]; y <- data[, ncol(data)]; rm(data)
ratio <- if (shape[2] > shape[1]) 1e-2 else 1e-3
times <- c()
while (sum(times) < 3 && length(times) < 400) {
  start <- Sys.time()
  cv.glmnet(x, y, nfolds = 10, lambda.min.ratio = ratio, family = commandArgs(TRUE)[4])
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(min(times))
"""

MEMORY = """
import re, lsq_gui
from tests.benchmarks.workloads import arrays, frame
def kilobytes(field):
    return int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
lsq_gui.fit(frame(*arrays("small")), model="lasso")
idle = kilobytes("VmRSS")
data = frame(*arrays("tall"))
open("/proc/self/clear_refs", "w").write("5")  # forget the peak of making the data
lsq_gui.fit(data, model="lasso")
print((kilobytes("VmHWM") - idle) * 1024 / data.estimated_size())
"""


def glmnet_seconds(x, y, family="gaussian"):
    with tempfile.TemporaryDirectory() as folder:
        data, script = Path(folder, "data"), Path(folder, "time.R")
        np.vstack([x.T, y]).tofile(data)
        script.write_text(GLMNET)
        return float(subprocess.check_output(["Rscript", script, data, *map(str, x.shape), family]))


def peer_seconds(make, x, y):
    """The better of one job and a job for each core, on columns that are already standardised."""
    z = (x - x.mean(0)) / x.std(0)
    with warnings.catch_warnings(action="ignore"):
        return min(seconds(lambda jobs=jobs: make(jobs).fit(z, y), 2) for jobs in (None, -1))


def settings(x):
    folds = KFold(10, shuffle=True, random_state=0)
    return {"cv": folds, "eps": 1e-2 if x.shape[1] > len(x) else 1e-3}


def our_seconds(x, y, **options):
    data = frame(x, y)
    lsq_gui.fit(data.head(50), **options)  # loads the compiled code
    return seconds(lambda: lsq_gui.fit(data, **options).to_dict())


def lasso_rows():
    ratios = []
    for name, (rows, terms, needed) in WORKLOADS.items():
        x, y = arrays(name)
        ours, same = our_seconds(x, y, model="lasso"), settings(x)
        peers = [
            glmnet_seconds(x, y) if shutil.which("Rscript") else np.inf,
            peer_seconds(lambda jobs, s=same: LassoCV(n_jobs=jobs, **s), x, y),
            peer_seconds(lambda jobs, s=same: LassoLarsCV(n_jobs=jobs, cv=s["cv"]), x, y),
        ]
        ratios.append(min(peers) / ours)
        times = map(duration, [ours, *peers])
        yield name, f"{rows:,} × {terms:,}", *times, f"{ratios[-1]:.1f}×", f"{needed}×"
    yield "geometric mean", *[""] * 5, f"{geometric_mean(ratios):.1f}×", "12×"


def ridge_rows():
    for name in ("medium", "square", "tall"):
        x, y = arrays(name)
        ours, z = our_seconds(x, y, model="ridge", folds="loo"), (x - x.mean(0)) / x.std(0)
        alphas = len(x) * np.geomspace(1e-4, 1e4, 100)
        peer = seconds(lambda z=z, y=y, alphas=alphas: RidgeCV(alphas).fit(z, y))
        yield name, duration(ours), duration(peer), f"{peer / ours:.1f}×", "3×"


def elastic_net_rows():
    ratios = []
    for name in WORKLOADS:
        x, y = arrays(name)
        ours, same = our_seconds(x, y, model="elastic-net"), settings(x)
        peer = peer_seconds(lambda jobs, s=same: ElasticNetCV(n_jobs=jobs, **s), x, y)
        ratios.append(peer / ours)
        yield name, duration(ours), duration(peer), f"{ratios[-1]:.1f}×", ""
    yield "geometric mean", "", "", f"{geometric_mean(ratios):.1f}×", "3×"


def lasso():
    header = ["workload", "rows × terms", "lsq-gui", "glmnet", "LassoCV", "LassoLarsCV"]
    print_table(f"Lasso with 10-fold CV, seed {SEED}", [*header, "faster by", "goal"], lasso_rows())


def ridge():
    header = ["workload", "lsq-gui", "RidgeCV", "faster by", "goal"]
    print_table("Ridge with leave-one-out", header, ridge_rows())


def elastic_net():
    header = ["workload", "lsq-gui", "ElasticNetCV", "faster by", "goal"]
    print_table(f"Elastic net with 10-fold CV, seed {SEED}", header, elastic_net_rows())


def reading_rows(folder):
    numbers = frame(*correlated(1_000_000, 19))
    commas = {"separator": ";", "decimal_comma": True}
    for name, data, dialect, goal in (
        ("1,000,000 × 20", numbers, {}, "2×"),
        ("200 × 20,000", frame(*arrays("wide")), {}, ""),
        ("1,000,000 × 20, decimal commas", numbers, commas, "3×"),
    ):
        data.write_csv(path := folder / "data.csv", float_precision=5, **dialect)
        ours = seconds(partial(lsq_gui.read, path))
        peer = seconds(partial(pl.read_csv, path, **dialect))
        yield name, duration(ours), duration(peer), f"{ours / peer:.1f}×", goal
    numbers.head(50_000).write_excel(path := folder / "data.xlsx")
    ours, peer = seconds(partial(lsq_gui.read, path)), seconds(partial(pl.read_excel, path))
    yield "50,000 × 20, workbook", duration(ours), duration(peer), f"{ours / peer:.1f}×", ""


def reading():
    with tempfile.TemporaryDirectory() as folder:
        header = ["file", "lsq-gui", "Polars, told the dialect", "ratio", "goal"]
        print_table("Reading", header, reading_rows(Path(folder)))


def memory():
    if sys.platform == "linux":
        ratio = float(subprocess.check_output([sys.executable, "-c", MEMORY]))
        header = ["workload", "peak above idle, data included", "goal"]
        print_table("Memory", header, [("tall", f"{ratio:.2f}× the data", "1.5×")])


def accuracy():
    if folder := os.environ.get("LSQ_REFERENCE_DATA"):
        rows = [(n, *(f"{d:.1f}" for d in nist_digits(Path(folder), n)[:2])) for n in NIST]
        print_table("Correct digits on NIST's sets", ["set", "weights", "standard errors"], rows)
