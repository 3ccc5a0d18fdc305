"""The normal equations of a small fit, in numbers."""

from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.equation import number
from lsq_gui.core.arrays import Floats
from lsq_gui.messages import InputError, shortened
from lsq_gui.teaching.normal_equations import normal_equations
from lsq_gui.views.context import Context

MAX_COLUMNS, _MAX_ROWS = 4, 6


@dataclass(frozen=True)
class Matrix:
    sign: str  # what stands before it, such as "+"
    title: str
    cells: list[list[str]]  # none for a matrix that does not exist
    names: tuple[str, ...] = ()  # of its columns
    is_marked: bool = False


@dataclass(frozen=True)
class Working:
    data: list[Matrix]
    lines: list[list[Matrix]]
    remark: str


def _cells(values: Floats, digits: int = 3) -> list[list[str]]:
    values = values.reshape(len(values), -1)
    values = np.where(np.abs(values) < 1e-11 * np.abs(values).max(), 0.0, values)
    rows = [[number(float(value), digits) for value in row] for row in values[: _MAX_ROWS + 1]]
    return rows if len(values) <= _MAX_ROWS else [*rows[: _MAX_ROWS - 1], ["⋮"] * len(rows[0])]


def working(context: Context) -> Working:
    fit = context.fit
    own, lam = normal_equations(fit.analysis), fit.lam
    if len(own.names) > MAX_COLUMNS:
        raise InputError(
            f"There is room for {MAX_COLUMNS} columns, and Φ has {len(own.names)}. Use fewer terms."
        )
    if fit.estimator.search or not fit.estimator.at(lam).is_linear:
        raise InputError("Only least squares and ridge have a formula for w.")
    is_identity = np.allclose(own.penalty, np.eye(len(own.names)))
    v = "V" * (fit.dataset.training.weights is not None)
    gram, added = f"Φᵀ{v}Φ", f"nλ{'I' if is_identity else 'D'}"
    total, whole = own.gram + fit.count * lam * own.penalty, f"{gram} + {added}" if lam else gram
    first = [Matrix("", gram, _cells(own.gram))]
    if fit.spec.penalised:
        first.append(Matrix("+", added, _cells(total - own.gram), is_marked=True))
        first.append(Matrix("=", f"{gram} + {added}", _cells(total)))
    scales = np.sqrt(total.diagonal()).clip(1e-300)
    is_singular = not fit.is_unique or np.linalg.cond(total / scales / scales[:, None]) > 1e14
    second = [
        Matrix(
            "",
            f"({whole})⁻¹",
            [] if is_singular else _cells(np.linalg.inv(total).astype(np.float64)),
        ),
        Matrix("×", f"Φᵀ{v}y", _cells(own.moments)),
        Matrix(
            "=",
            "w",
            [["not unique"]] if is_singular else _cells(own.listed(fit.coefficients), 4),
            is_marked=True,
        ),
    ]
    rank, remark = fit.analysis.rank, ""
    if rank < len(own.names):
        remark = f"{gram} is singular: its rank is {rank}, of {len(own.names)}. "
        remark += (
            "Many w fit equally well. Ridge with λ > 0 picks one."
            if is_singular
            else f"With {added} it has an inverse."
        )
    elif fit.spec.penalised and not is_identity:
        remark = "D spares the intercept and scales each column. Textbook makes it I."
    names = tuple(shortened(name, 10) for name in own.names)
    data = [Matrix("", "Φ", _cells(own.phi), names), Matrix("", "y", _cells(own.y), ("",))]
    return Working(data, [first, second], remark + " V holds the row weights." * bool(v))
