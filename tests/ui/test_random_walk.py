"""A seeded random walk over every control. LSQ_WALK_STEPS and LSQ_WALK_SEED give other walks.

The usual walk lets the window finish after each step, and so is the same every time. Others do
not wait, so their course depends on timing too. Each writes its steps to a log, and
LSQ_WALK_REPLAY names a log to follow.
"""

import ctypes
import gc
import json
import os
import random
import sys
import time
import traceback
from pathlib import Path
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline.stages import Pipeline
from lsq_gui.controller import outcome
from lsq_gui.core.solvers.sparse import GRID_FLOOR
from tests.ui.driving import headlines, settle, wait_until
from tests.ui.walking import Walker

pytestmark = [pytest.mark.offers_auto, pytest.mark.slow]

STEPS, SEED = int(os.environ.get("LSQ_WALK_STEPS", 200)), int(os.environ.get("LSQ_WALK_SEED", 0))
IS_PATIENT = not any(name.startswith("LSQ_WALK") for name in os.environ)


def has_open_coefficients(fit):
    """Whether many fit the rows as well, so that rounding decides where an iteration ends."""
    is_net = fit.spec.model.name == "elastic-net"
    return (
        (is_net and fit.lam < fit.analysis.grid[0] * GRID_FLOOR)
        or (fit.family.link and 0 < fit.lam < 1e-8)
        or (fit.estimator.selects and not fit.analysis.is_full_rank)
        or (fit.family.is_reweighted and not fit.is_unique)
        or any(own.code in ("undetermined", "not_converged") for own in fit.messages if fit.curve)
    )


def assert_shows_a_fresh_fit(window):
    controller = window.controller
    if controller.error:
        assert window.overlay.isVisible()
        return
    assert not controller.stale
    fresh = Pipeline().fit(controller.document.table, controller.spec)
    shown, rows = controller.shown, fresh.dataset.training.inputs
    assert shown.lam == pytest.approx(fresh.lam, rel=1e-6), str(shown.spec)
    if not shown.model.is_approximate and has_open_coefficients(shown):
        own, other = (
            fit.transform.inverse(fit.predict(rows)) if fit.family.link else fit.predict(rows)
            for fit in (shown, fresh)
        )
        assert own == pytest.approx(other, rel=1e-6, abs=1e-6), str(shown.spec)
    elif not shown.model.is_approximate:
        expected = pytest.approx(fresh.coefficients, rel=1e-6, abs=1e-9)
        assert shown.coefficients == expected, str(shown.spec)
    if not shown.family.is_reweighted:
        found, summary = headlines(window).get("Training RMSE"), window.result.summary
        assert found == number(shown.training_error**0.5), f"{summary} {shown.spec}"
    assert (
        "nan" not in " ".join([*headlines(window).values(), window.result.equation.text()]).split()
    )


def is_done_or_cancelled(window):
    """A model that takes minutes is cancelled, once it has shown that it is not stuck."""
    patience, reports = time.monotonic() + 5, set()

    def has_waited_enough():
        if (job := window.controller.job) and time.monotonic() > patience:
            reports.add((job.progress.label, job.progress.fraction))
        return not window.busy or len(reports) > 1

    wait_until(has_waited_enough)
    if not window.busy:
        return True
    window.controller.cancel()
    return False


def resident_megabytes():
    gc.collect()
    with open("/proc/self/statm") as status:  # noqa: PTH123
        return int(status.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 2**20


def steps_of(walker):
    if replayed := os.environ.get("LSQ_WALK_REPLAY"):
        return [json.loads(line) for line in Path(replayed).read_text().splitlines()]
    chance = random.Random(SEED)
    return (walker.plan(chance) for _ in range(STEPS))


def print_memory(count):
    resident = resident_megabytes()
    ctypes.CDLL(None).malloc_trim(0)  # glibc keeps freed memory, which is no leak
    held = f"{resident_megabytes()} MB held, {sys.getallocatedblocks():,} objects"
    print(f"step {count}: {resident} MB resident, {held}", flush=True)


def test_no_sequence_of_clicks_breaks_the_window(explore, tmp_path, monkeypatch):
    walker, faults, count = Walker(explore, tmp_path), {}, 0

    def note_fault(error):
        document = walker.window.controller.document
        text = "".join(traceback.format_exception(error)[-9:])
        faults.setdefault(text, f"at step {count}: {document.table.name} {document.spec}")

    def saved_as(dialog):
        return [str(tmp_path / f"saved.{dialog.defaultSuffix()}")]

    monkeypatch.setattr(
        QFileDialog, "getOpenFileName", lambda *_: (str(walker.chance.choice(walker.files)), "")
    )
    monkeypatch.setattr(QFileDialog, "exec", lambda _: 1)
    monkeypatch.setattr(QFileDialog, "selectedFiles", saved_as)
    monkeypatch.setattr(outcome, "traceback", SimpleNamespace(print_exception=note_fault))
    with (tmp_path / "walk.jsonl").open("w") as log:
        print("The steps are in", log.name, flush=True)
        for count, step in enumerate(steps_of(walker), 1):
            print(json.dumps(step), file=log, flush=True)
            walker.take(step)
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            if IS_PATIENT:
                settle(walker.window)
            after = random.Random(step["seed"] + 1)
            if (
                after.random() < 0.6
                and is_done_or_cancelled(walker.window)
                and after.random() < 0.2
                and not faults  # which say more than their consequences
            ):
                assert_shows_a_fresh_fit(walker.window)
            if after.random() < 0.03 and not IS_PATIENT:
                pause = time.monotonic() + 0.3  # time for background work
                wait_until(lambda pause=pause: time.monotonic() > pause)
            if count % 1000 == 0:
                print_memory(count)
    walker.window.menus.presenting.setChecked(False)
    assert not faults, "\n".join(f"{text}{where}\n" for text, where in faults.items())
