"""`python -m tests.benchmarks [PART ...]` prints the tables of docs/performance.md."""

import sys

from tests.benchmarks import engine

PARTS = {
    "accuracy": engine.accuracy,
    "lasso": engine.lasso,
    "ridge": engine.ridge,
    "elastic-net": engine.elastic_net,
    "memory": engine.memory,
}

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"Unknown: {', '.join(unknown)}. The parts are {', '.join(PARTS)}.")
for name in sys.argv[1:] or PARTS:
    PARTS[name]()
