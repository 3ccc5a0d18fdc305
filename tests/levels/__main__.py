"""python -m tests.levels [WORD ...] [--trials N] [--seed N]: the scenarios with those words."""

import argparse
import sys

from tests.levels import scenarios  # noqa: F401  (registers them)
from tests.levels.running import SCENARIOS, run

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("words", nargs="*")
parser.add_argument("--trials", type=int, default=4000)
parser.add_argument("--seed", type=int, default=1)
asked, failures = parser.parse_args(), 0
for name in SCENARIOS:
    if not asked.words or any(word in name for word in asked.words):
        tallies = run(name, asked.trials, asked.seed)
        failures += sum(not tally.passes for tally in tallies)
        parts = [
            f"{tally.claim} {tally.held:.1%}"
            + (f" ({1 - tally.offered:.0%} withheld)" if tally.offered < 1 else "")
            + ("" if tally.passes else " FAILS")
            for tally in tallies
        ]
        print(f"{name}: {'; '.join(parts)}", flush=True)
sys.exit(failures > 0)
