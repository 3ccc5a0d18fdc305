"""NIST's nonlinear test sets, read from the reference data."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

import lsq_gui

NAMES = """Bennett5 BoxBOD Chwirut1 Chwirut2 DanWood ENSO Eckerle4 Gauss1 Gauss2 Gauss3 Hahn1 Kirby2
Lanczos1 Lanczos2 Lanczos3 MGH09 MGH10 MGH17 Misra1a Misra1b Misra1c Misra1d Nelson Rat42 Rat43
Roszman1 Thurber""".split()  # noqa: SIM905


@dataclass
class Certified:
    data: pl.DataFrame
    formula: str
    transform: str
    starts: list[dict[str, float]]
    values: dict[str, float]
    errors: dict[str, float]
    loss: float

    def fit(self, **options):
        return lsq_gui.fit(
            self.data, target="y", curve=self.formula, transform=self.transform, **options
        )


def certified(path):
    lines = path.read_text(encoding="ascii").splitlines()
    head = "\n".join(lines[:60])
    left, right = re.search(r"^ +(y|log\[y\]) += (.*?)\+ +e *$", head, re.S | re.M).groups()
    formula = " ".join(right.split()).replace("[", "(").replace("]", ")")
    rows = re.findall(r"^ +(b\d) = +(\S+) +(\S+) +(\S+) +(\S+)", head, re.M)
    first, second, values, errors = ({r[0]: float(r[k]) for r in rows} for k in range(1, 5))
    cells = np.loadtxt(lines[60:])
    data = pl.DataFrame(
        cells, ["y", "x"] if cells.shape[1] == 2 else ["y", "x1", "x2"], orient="row"
    )
    loss = float(re.search(r"Residual Sum of Squares: +(\S+)", head)[1])
    return Certified(
        data, formula, "none" if left == "y" else "log", [first, second], values, errors, loss
    )


def digits(found, expected):
    return min(-np.log10(max(abs(found[name] / own - 1), 1e-15)) for name, own in expected.items())
