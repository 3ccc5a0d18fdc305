"""Takes a least-squares fit to the last digit that its data allow.

The gradient ΦᵀV(y − b − Φw) is computed in double-double precision, powers included, and the
decomposition that gave the fit turns it into a correction. Each round multiplies the error by
about the condition number times the rounding unit.
"""

from dataclasses import dataclass

import numpy as np

from lsq_gui.core.arrays import Floats, Ints, chunks
from lsq_gui.core.design import DesignRows
from lsq_gui.core.double_double import DoubleDouble
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.core.solvers.spectrum import Spectrum
from lsq_gui.parallel import each

_UNNOTICEABLE_CELLS = 30_000
_HARMLESS_CONDITION = 1e4
_MAX_ROUNDS = 4


@dataclass(frozen=True)
class Refined:
    coefficients: DoubleDouble  # the intercept first
    squared_error: float


def refine(
    source: DesignRows, problem: Problem, spectrum: Spectrum, start: Floats
) -> Refined | None:
    """Improve the coefficients `start` against the rows; None if that is not worth its time."""
    is_cheap = source.count * source.width <= _UNNOTICEABLE_CELLS
    is_determined = spectrum.rank == problem.varies[:-1].sum()
    if not (is_determined and (is_cheap or spectrum.condition > _HARMLESS_CONDITION)):
        return None
    exact = DoubleDouble.of
    origin, factors = problem.origin[:-1], problem.factors[:-1]
    batch = max(256, _UNNOTICEABLE_CELLS // source.width)
    batches = [np.arange(part.start, part.stop) for part in chunks(source.count, batch)]
    coefficients = exact(start)

    def measure(rows: Ints) -> tuple[DoubleDouble, float]:
        ones = exact(np.ones(len(rows)))
        columns = DoubleDouble.stacked([ones, source.design.exact_columns(source.inputs.at(rows))])
        residual = exact(source.target[rows]) - (columns * coefficients[:, None]).sum(axis=0)
        weighted = residual * exact(source.weights_at(rows))
        return (columns * weighted).sum(axis=1), float(weighted.high @ residual.high)

    for _ in range(_MAX_ROUNDS):
        parts = list(each(measure, batches, (len(batches) > 1) * 1e6))
        gradient = DoubleDouble.stacked([part[0] for part in parts]).sum(axis=0)
        squared_error = sum(part[1] for part in parts)
        total = problem.summary.weight
        centred = (gradient[1:] - exact(origin) * gradient[0]).high * factors / total
        along = spectrum.vectors @ centred
        step = (along / spectrum.eigenvalues) @ spectrum.vectors * factors
        shift = gradient.high[0] / total if problem.scaling.centred else 0.0
        coefficients = coefficients + exact(np.append(shift - step @ origin, step))
        gain = total * float(along @ (along / spectrum.eigenvalues) + shift**2)
        squared_error = max(squared_error - gain, 0.0)
        if gain <= total * (1e-22 * problem.sizes[-1]) ** 2:
            break
    return Refined(coefficients, squared_error) if np.isfinite(coefficients.high).all() else None
