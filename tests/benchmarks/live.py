"""How quickly the window answers. Runs on the display that it is given: Xvfb at 1600 × 1000."""

import gc
import sys
import tempfile
import time
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from PySide6.QtCore import QEvent, QEventLoop, QObject, QSettings, Qt, QTimer
from PySide6.QtWidgets import QApplication

import lsq_gui
from lsq_gui.core.kernels import compilation
from lsq_gui.ui.plots.plot import Plot
from tests.benchmarks.families import events
from tests.benchmarks.workloads import arrays, correlated, duration, frame, print_table, seconds
from tests.core.curves.truths import drawn

SIZES = (100, 10_000, 1_000_000)


class Paints(QObject):
    """Notes which of the watched widgets have been painted."""

    def __init__(self, widgets):
        super().__init__()
        self.widgets, self.painted = set(widgets), set()
        for widget in widgets:
            widget.installEventFilter(self)

    def forget(self):
        self.painted.clear()

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self.painted.add(watched)
        return False


def run_until(condition):
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def opened(data=None, **options):
    window = lsq_gui.explore(data, **options)
    window.setGeometry(0, 0, 1600, 1000)
    ticker = QTimer(window, interval=20)  # wakes the loop to look at a condition
    ticker.start()
    run_until(lambda: not window.controller.working)
    return window


def frame_times(window, change, values):
    """From each change until every visible plot and the table have been painted for it."""
    plots = [plot.viewport() for plot in window.findChildren(Plot) if plot.isVisible()]
    paints, times = Paints([*plots, window.result.table.view.viewport()]), []
    window.controller.results_changed.connect(paints.forget)
    for value in values:
        start = time.perf_counter()
        change(value)
        run_until(lambda: not window.busy and paints.painted == paints.widgets)
        times.append(time.perf_counter() - start)
    return np.array(times)


def drag_times(window):
    slider = window.parameters.slider
    return frame_times(window, slider.setValue, [*range(990, 10, -9), *range(15, 990, 9)])


def one_feature(rows):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=rows)
    return pl.DataFrame({"x": x, "y": np.sin(7 * x) + 0.3 * rng.normal(size=rows)})


def spread(times):
    return " / ".join(f"{1000 * t:.1f}" for t in np.percentile(times, [50, 95]))


def drag_rows():
    for rows in SIZES:
        for name, data, basis in (
            ("20 bumps", one_feature(rows), "gaussian:20"),
            ("50 features", frame(*correlated(rows, 50)), None),
        ):
            window, cells = opened(data, basis=basis, model="lasso"), []
            window.tab("Explore").extras["prediction_band"].trigger()
            for model, tab in (
                *((model, "Explore") for model in ("lasso", "elastic-net", "ridge")),
                *(("ridge", tab) for tab in ("Diagnose", "Predict")),
                *(("auto", tab) for tab in ("Explore", "Effects")),
            ):
                window.controller.set_model(model)
                window.show_tab(tab)
                run_until(lambda window=window: not window.controller.working)
                cells.append(spread(drag_times(window)))
            window.close()
            yield f"{rows:,}", name, *cells


def longest_stall(work):
    """The longest gap between the ticks of a 5 ms timer."""
    ticks, timer = [time.perf_counter()], QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    work()
    return max(b - a for a, b in pairwise([*ticks, time.perf_counter()]))


def time_to_cancel(window):
    start = time.perf_counter()
    window.status.cancel.click()
    run_until(lambda: not window.busy)
    return time.perf_counter() - start


def response_rows(folder):
    for model in ("ols", "lasso"):
        window = opened(one_feature(10_000), basis="gaussian:10", model=model)
        times = frame_times(window, window.model.bases.size_slider.setValue, range(11, 31))
        yield f"basis size at 10,000 rows, {model} (slowest)", duration(times.max()), "100 ms"
        window.close()
    for curve in ("exponential-decay", "logistic4", "gaussian-peak:2"):
        window = opened(dict(zip("xy", drawn(curve, 1, 200), strict=False)), curve=curve)
        slider = window.model.curve.sliders.rows[2 - ("decay" in curve)].slider
        times = frame_times(window, slider.setValue, [*range(510, 900, 7), *range(890, 100, -7)])
        yield f"a parameter's slider, {curve}, 200 rows", f"{spread(times)} ms", "16 / 33 ms"
        window.close()
    for family in ("binomial", "poisson"):
        window = opened(frame(*events(family, (200_000, 50))), family=family, model="lasso")
        yield (
            f"λ's slider, {family} lasso, 200,000 × 50",
            f"{spread(drag_times(window))} ms",
            "16 / 33 ms",
        )
        window.controller.change(model="elastic-net")
        run_until(window.status.progress.isVisible)
        yield f"Cancel in a {family} path", duration(time_to_cancel(window)), "300 ms"
        window.close()
    window = opened()
    for name in ("tall", "square", "wide"):
        path = folder / f"{name}.csv"
        frame(*arrays(name)).write_csv(path, float_precision=5)

        def load(path=path):
            window.shell.sources.open(path, {"model": "lasso"})
            run_until(lambda: not window.busy)
            QApplication.processEvents()

        yield f"longest stall, opening and fitting {name}", duration(longest_stall(load)), "100 ms"
    window.controller.change(model="elastic-net", validation="loo")
    run_until(window.status.progress.isVisible)
    yield "Cancel, until the window is back", duration(time_to_cancel(window)), "300 ms"
    window.close()


def size_rows(folder):
    window, path = opened(), folder / "large.csv"
    frame(*correlated(10_000_000, 20)).write_csv(path)
    peer, ends = seconds(partial(pl.read_csv, path), 10), []
    window.controller.document_changed.connect(lambda: ends.append(time.perf_counter()))

    def settled(change):
        start = time.perf_counter()
        stall = longest_stall(lambda: (change(), run_until(lambda: not window.controller.working)))
        return start, duration(time.perf_counter() - start), duration(stall)

    start, whole, stall = settled(lambda: window.shell.sources.open(path))
    ours = ends[0] - start
    yield (
        f"open 10,000,000 × 21 ({path.stat().st_size / 1e9:.1f} GB), {ours / peer:.1f}× Polars",
        duration(ours),
        stall,
    )
    yield "the same, until it is fitted and drawn", whole, stall
    yield "its Data tab", *settled(lambda: window.show_tab("Data"))[1:]
    rows = window.tab("Data").rows
    yield (
        "type in one cell and refit",
        *settled(lambda: rows.put([["1"]], rows.model().index(5, 0)))[1:],
    )
    window.close()
    window, rows = opened(frame(*correlated(1_000_000, 49))), None
    gc.collect()  # the large table, whose release is no part of the next task
    yield "the overview of 1,000,000 × 50", *settled(lambda: window.show_tab("Data"))[1:]
    window.close()


def main(parts):
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        compilation.load()
        if "drag" in parts:
            title = (
                "From a slider step to the repaint, median / 95th percentile in ms (goal 16 / 33)"
            )
            header = [
                "rows",
                "design",
                "lasso",
                "elastic net",
                "ridge",
                "Diagnose",
                "Predict",
                "Auto",
                "Effects",
            ]
            print_table(title, header, drag_rows())
        if "size" in parts:
            print_table("Size", ["what", "time", "longest stall"], size_rows(Path(folder)))
        if "response" in parts:
            print_table("Response", ["what", "time", "goal"], response_rows(Path(folder)))


if __name__ == "__main__":
    main(sys.argv[1:])
