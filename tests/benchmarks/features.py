"""Each feature on a mixed table and on one ten times as long, through all three ways in."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from PySide6.QtCore import QSettings

import lsq_gui
from lsq_gui.core.kernels import compilation
from lsq_gui.ui import exports
from tests.benchmarks.live import longest_stall, opened, run_until
from tests.benchmarks.workloads import duration, print_table

SIZES = (100_000, 1_000_000)
FITS = {
    "least squares": {},
    "weights and HC3 errors": {"weights": "v", "se": "hc3"},
    "non-negative": {"nonnegative": "all"},
    "grouped lasso on splines": {"model": "lasso", "grouped": True, "basis": "spline:4"},
    "gaps filled": {"fill_missing": True},
    "ridge on splines": {"model": "ridge", "basis": "spline:5"},
    "elastic net": {"model": "elastic-net"},
    "lasso on all interactions": {"model": "lasso", "interactions": "all"},
    "lasso, forward in time": {"model": "lasso", "time_column": "day"},
}


def mixed(rows):
    """Ten numbers, one of them with gaps; categories of 3 and 20 levels; a date; weights."""
    rng = np.random.default_rng(0)
    x, few, many = rng.normal(size=(10, rows)), rng.integers(0, 3, rows), rng.integers(0, 20, rows)
    y = x[0] + np.sin(2 * x[1]) + few + many / 10 + rng.normal(size=rows)
    x[2, rng.uniform(size=rows) < 0.02] = np.nan
    columns = {f"x{j + 1}": column for j, column in enumerate(x)} | {
        "site": np.array(["north", "south", "west"])[few],
        "team": np.array([f"team {k}" for k in range(20)])[many],
        "day": np.datetime64("2015-01-01") + rng.integers(0, 3000, rows),
        "v": rng.uniform(0.5, 2, rows),
        "y": y,
    }
    return pl.DataFrame(columns, nan_to_null=True)


def timed(work):
    start = time.perf_counter()
    work()
    return duration(time.perf_counter() - start)


def flags(options):
    for keyword, value in options.items():
        yield from [f"--{keyword.replace('_', '-')}", value][: 1 if value is True else 2]


def shown(window, path, options):
    window.shell.sources.open(path, options)
    run_until(lambda: not window.busy)
    assert not window.controller.error


def fit_rows(paths):
    window = opened()
    for name, options in FITS.items():
        cells = []
        for path in paths:
            command = [sys.executable, "-m", "lsq_gui", "fit", path, *flags(options)]
            cells += [
                timed(lambda path=path, options=options: lsq_gui.fit(path, **options).to_dict()),
                timed(partial(subprocess.check_output, command)),
                timed(partial(shown, window, path, options)),
            ]
            window.controller.cancel()  # the details would compete with the next run
            run_until(lambda: not window.busy)
        yield name, *cells
    window.close()


def task_times(path):
    window = opened(path, model="ridge")
    looked = time.perf_counter() + 3  # as a user would, before the first click
    run_until(lambda: time.perf_counter() > looked)

    def export(method, what, file):
        saving = exports.Exports(window, window.controller, window.controller.shown)
        saving._ask = lambda *_: path.with_name(file)
        getattr(saving, method)(what)

    projects = window.project_actions.projects
    for name, start in {
        "Diagnose": partial(window.show_tab, "Diagnose"),
        "predict every row": lambda: window.show_tab("Predict").modes.buttons[2].click(),
        "Try models": lambda: window.show_tab("Compare").search.click(),
        "save the project": lambda: projects.save(projects.current, path.with_name("a.lsq"), None),
        "PDF report": partial(export, "save_report", "PDF", "report.pdf"),
        "rows with predictions, as CSV": partial(export, "save_table", "rows", "rows.csv"),
        "Python script with its rows": partial(export, "save_script", "Python", "fit.py"),
    }.items():

        def work(start=start):
            start()
            run_until(lambda: not window.controller.working and projects.writer.idle)

        began = time.perf_counter()
        stall = longest_stall(work)
        yield name, duration(time.perf_counter() - began), duration(stall)
    window.close()


def main(folder):
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))
    compilation.load()
    paths = [folder / f"{rows}.csv" for rows in SIZES]
    for rows, path in zip(SIZES, paths, strict=True):
        mixed(rows).write_csv(path, float_precision=5)
    ways = [f"{way}, {rows:,}" for rows in SIZES for way in ("Python", "command", "window")]
    print_table("From the file to the fit", ["fit", *ways], fit_rows(paths))
    header = ["task", *(f"{what}, {rows:,}" for rows in SIZES for what in ("time", "stall"))]
    pairs = zip(*(list(task_times(path)) for path in paths), strict=True)
    print_table("In the window", header, ((*short, *long[1:]) for short, long in pairs))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
