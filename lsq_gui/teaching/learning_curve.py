"""Training error and error on new rows against the number of rows, at every λ at once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from lsq_gui.analysis.pipeline import Analysis
from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.bases.block import Inputs
from lsq_gui.core.summaries.summary import summarise
from lsq_gui.data.generated import MAX_ROWS, Sandbox
from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint
from lsq_gui.teaching.simulation import Refit, affordable, fresh_fits, lambdas_for

_SIZES, _REPEATS, _MIN_ROWS = 10, 30, 5
_MAX_TRAINING_ROWS, _MAX_HELD_OUT_ROWS = 100_000, 20_000


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """Medians over the samples: with about as many rows as terms, the mean may be infinite."""

    lambdas: Floats
    sizes: Ints  # all that are planned
    errors: Floats  # λ × (training, new rows) × the largest sizes, as many as are done


def _filling_in(
    lambdas: Floats, largest: int, errors_with: Callable[[int], Iterator[Floats]]
) -> Iterator[LearningCurve]:
    sizes = np.unique(np.geomspace(_MIN_ROWS, largest, _SIZES).round().astype(np.intp))
    found: list[Floats] = []
    for size in sizes[::-1].tolist():
        try:
            found.insert(0, np.median(list(errors_with(size)), axis=0).T)
        except InputError:  # a filter may leave nothing of a small sample
            if found:
                return
            raise
        yield LearningCurve(lambdas, sizes, np.stack(found, axis=2))


def from_sandbox(analysis: Analysis, sandbox: Sandbox) -> Iterator[LearningCurve]:
    lambdas, probes = lambdas_for(analysis), sandbox.probes()
    truth, repeats = sandbox.mean(probes), affordable(analysis, _REPEATS)

    def errors_with(size: int) -> Iterator[Floats]:
        for fit in fresh_fits(replace(sandbox, rows=size), analysis.spec, lambdas, repeats):
            regret = ((fit.at(Inputs(probes, len(truth))) - truth) ** 2).mean(axis=1)
            yield np.array([fit.errors(fit.summary), regret + sandbox.noise_variance])

    return _filling_in(lambdas, min(max(10 * sandbox.rows, 200), MAX_ROWS), errors_with)


def from_rows(analysis: Analysis) -> Iterator[LearningCurve]:
    """Fits to ever more of the rows, tested on a random fifth that is held out."""
    source, lambdas = analysis.source, lambdas_for(analysis)
    held = min(-(-source.count // 5), _MAX_HELD_OUT_ROWS)
    largest = min(source.count - held, _MAX_TRAINING_ROWS)
    if largest <= _MIN_ROWS:
        raise InputError("A learning curve needs at least 8 rows.")
    repeats = affordable(analysis, _REPEATS if source.count <= _MAX_HELD_OUT_ROWS else 10)
    generator = np.random.default_rng(analysis.spec.validation.seed)
    orders = [generator.choice(source.count, held + largest, replace=False) for _ in range(repeats)]

    def errors_with(size: int) -> Iterator[Floats]:
        for order in orders:
            checkpoint("Fitting to fewer rows")
            training = summarise(source, order[held : held + size])
            fit = Refit(analysis.spec, analysis.scaling, training, lambdas)
            yield np.array([fit.errors(training), fit.errors(summarise(source, order[:held]))])

    return _filling_in(lambdas, largest, errors_with)
