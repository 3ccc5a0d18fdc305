"""`python -m tests.benchmarks [PART ...]` prints the tables of docs/performance.md."""

import os
import shutil
import subprocess
import sys
from functools import partial

from tests.benchmarks import auto, curves, engine, families


def on_a_screen(module, *arguments):
    """Under Xvfb where there is one, else on the user's own screen."""
    xvfb = ["xvfb-run", "-a", "-s", "-screen 0 1600x1000x24"] if shutil.which("xvfb-run") else []
    environment = {name: value for name, value in os.environ.items() if name != "QT_QPA_PLATFORM"}
    command = [*xvfb, sys.executable, "-m", f"tests.benchmarks.{module}", *arguments]
    subprocess.run(command, env=environment, check=True)


PARTS = {
    "accuracy": engine.accuracy,
    "lasso": engine.lasso,
    "ridge": engine.ridge,
    "elastic-net": engine.elastic_net,
    "auto-error": auto.accuracy,
    "auto-speed": auto.speed,
    "auto-honesty": auto.honesty,
    "families": families.speed,
    "curves": curves.speed,
    "reading": engine.reading,
    "memory": engine.memory,
    "drag": partial(on_a_screen, "live", "drag"),
    "response": partial(on_a_screen, "live", "response"),
    "size": partial(on_a_screen, "live", "size"),
    "features": partial(on_a_screen, "features"),
    "launch": partial(on_a_screen, "launch"),
}

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"Unknown: {', '.join(unknown)}. The parts are {', '.join(PARTS)}.")
for name in sys.argv[1:] or PARTS:
    PARTS[name]()
