"""Check that an installed lsq-gui opens each of its samples, and that its command fits one."""

import json
import subprocess
import sysconfig
import time
from pathlib import Path

from PySide6.QtCore import QCoreApplication

import lsq_gui
from lsq_gui.analysis.samples import SAMPLES

PACKAGE = Path(lsq_gui.__file__).resolve().parent
SAMPLE_FOLDER = PACKAGE / "resources" / "samples"
# Generous, because the first fit compiles the solvers.
SECONDS_PER_FIT = 120


def check_location() -> None:
    site_packages = Path(sysconfig.get_path("purelib")).resolve()
    assert PACKAGE.parent == site_packages, f"lsq_gui comes from {PACKAGE}, not {site_packages}"
    assert (SAMPLE_FOLDER / "CREDITS.md").is_file(), "the samples came without their credits"


def check_window() -> None:
    assert SAMPLES, "there are no samples"
    window = lsq_gui.explore()
    try:
        for sample in SAMPLES:
            window.controller.open_sample(sample)
            deadline = time.monotonic() + SECONDS_PER_FIT
            while window.busy:
                assert time.monotonic() < deadline, f"{sample.title} never finished"
                QCoreApplication.processEvents()
                time.sleep(0.005)
            assert window.controller.error is None, f"{sample.title}: {window.controller.error}"
            shown = window.controller.shown.table.name
            assert shown == sample.title, f"asked for {sample.title}, but {shown} is shown"
            print(f"  opened {sample.title}")
    finally:
        window.close()


def check_command() -> None:
    command = Path(sysconfig.get_path("scripts")) / "lsq-gui"
    output = subprocess.check_output(
        [command, "fit", SAMPLE_FOLDER / "diabetes.csv", "--json"], timeout=SECONDS_PER_FIT
    )
    result = json.loads(output)
    assert result["rows_used"] == 442, result
    assert abs(result["r2"] - 0.5177) < 1e-4, result
    print("  lsq-gui fit diabetes.csv --json")


if __name__ == "__main__":
    check_location()
    check_window()
    check_command()
