"""The benchmark's data, and how it is timed and printed."""

import os
import time

import numpy as np
import polars as pl

SEED = int(os.environ.get("LSQ_BENCHMARK_SEED", time.time()))
# name: (rows, terms, how many times faster than the fastest peer the lasso must be)
WORKLOADS = {
    "small": (442, 10, 3),
    "basis": (2_000, 40, 8),
    "medium": (10_000, 100, 15),
    "square": (5_000, 1_000, 4),
    "wide": (200, 20_000, 3),
    "tall": (1_000_000, 50, 40),
}


def correlated(rows, terms, seed=0):
    """Neighbours correlate at 0.6; up to 20 true terms; signal variance is 3 times the noise's."""
    rng = np.random.default_rng(seed)
    columns = rng.standard_normal((terms, rows))
    for j in range(1, terms):
        columns[j] *= 0.8
        columns[j] += 0.6 * columns[j - 1]
    return with_target(columns, rng)


def with_target(columns, rng):
    true = rng.choice(len(columns), min(20, len(columns) // 2 + 1), replace=False)
    signal = rng.standard_normal(len(true)) @ columns[true]
    return columns.T, signal + signal.std() / np.sqrt(3) * rng.standard_normal(len(signal))


def arrays(name, seed=SEED):
    rows, terms, _ = WORKLOADS[name]
    if name != "basis":
        return correlated(rows, terms, seed)
    rng = np.random.default_rng(seed)
    distances = (rng.uniform(size=rows) - np.linspace(0, 1, terms)[:, None]) / 0.05
    return with_target(np.exp(-0.5 * distances**2), rng)


def frame(x, y):
    return pl.DataFrame({**{f"x{j + 1}": column for j, column in enumerate(x.T)}, "y": y})


def seconds(work, budget=3.0):
    """The best of as many runs as fit the budget."""
    times = []
    while sum(times) < budget and len(times) < 400:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def duration(value):
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.3g} ms"


def print_table(title, header, rows):
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
