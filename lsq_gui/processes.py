"""Runs a function of this package in another Python, for work that would hold the GIL."""

import atexit
import subprocess
import sys
from pathlib import Path
from typing import IO

from lsq_gui.progress import checkpoint


def run_elsewhere(
    module: str, function: str, *arguments: str, output: IO[bytes] | None = None
) -> int:
    """Its exit status. It is ended if the job is cancelled, or this program ends."""
    with subprocess.Popen(
        [sys.executable, "-c", f"from {module} import {function}; {function}()", *arguments],
        cwd=Path(__file__).parents[1],  # so that it is this copy of the package
        stdin=subprocess.DEVNULL,
        stdout=output or subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:

        def end() -> None:
            process.kill()
            process.wait()

        atexit.register(end)  # a daemon thread is stopped without reaching `finally`
        try:
            while True:
                checkpoint()
                try:
                    return process.wait(0.05)
                except subprocess.TimeoutExpired:
                    continue
        finally:
            end()
            atexit.unregister(end)
