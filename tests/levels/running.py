"""Runs a scenario many times, and judges how often each of its claims held."""

import math
import zlib
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

SCENARIOS = {}
LEVEL = 0.95


@dataclass(frozen=True)
class Scenario:
    """`trial` takes a generator, and gives by claim a list of True, False, or None if withheld."""

    trial: object
    least: float  # the share of cases in which a claim must hold or be withheld
    most: float  # above this, the interval is too wide to be of use
    offered: float  # the share of cases in which it must not be withheld
    cost: int  # a slow scenario gets this many times fewer trials


def scenario(name, least=LEVEL, most=1.0, offered=1.0, cost=1):
    def register(trial):
        SCENARIOS[name] = Scenario(trial, least, most, offered, cost)
        return trial

    return register


@dataclass(frozen=True)
class Tally:
    claim: str
    trials: int
    held: float
    offered: float
    scenario: Scenario

    @property
    def passes(self):
        """Within three standard errors of the simulation itself."""
        least, most = self.scenario.least, self.scenario.most
        low = least - 3 * math.sqrt(least * (1 - least) / self.trials)
        high = most + 3 * math.sqrt(most * (1 - most) / self.trials)
        return low <= self.held <= high and self.offered >= self.scenario.offered


def run(name, trials, seed=0):
    own = SCENARIOS[name]
    rng, trials = np.random.default_rng([seed, zlib.crc32(name.encode())]), trials // own.cost
    outcomes = defaultdict(list)
    for _ in range(trials):
        for claim, cases in own.trial(rng).items():
            outcomes[claim] += cases
    return [
        Tally(
            claim,
            trials,
            np.mean([case is None or bool(case) for case in cases]),
            np.mean([case is not None for case in cases]),
            own,
        )
        for claim, cases in outcomes.items()
    ]
