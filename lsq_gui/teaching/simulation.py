"""Fits to many samples at every λ at once: fresh ones from a sandbox, or a file's rows again."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.pipeline import Analysis, Dataset
from lsq_gui.analysis.pipeline.computed import columns_of
from lsq_gui.analysis.pipeline.searching import features_of
from lsq_gui.analysis.pipeline.terms import place, scaling_of
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases.block import Inputs
from lsq_gui.core.design import Coefficients
from lsq_gui.core.solvers.problem import Problem, Scaling
from lsq_gui.core.summaries.summary import Merged, Summary, summarise, summarise_groups
from lsq_gui.core.validation.folds import shuffled
from lsq_gui.data.generated import Sandbox
from lsq_gui.progress import checkpoint

SAMPLES = 200
KEPT_CURVES = 20
_LAMBDAS = 70
_MAX_ROWS_DRAWN_SINGLY = 5_000
_MAX_GROUP_CELLS = 30_000_000
_SHOWN_AFTER = (KEPT_CURVES, 60, 120)


def lambdas_for(analysis: Analysis) -> Floats:
    """The slider's whole range, falling, and last 0."""
    if not analysis.spec.penalised:
        return np.zeros(1)
    return np.append(np.geomspace(analysis.grid[0], analysis.trace.lambdas[-1], _LAMBDAS), 0.0)


def between(lambdas: Floats, values: Floats, lam: float) -> Floats:
    """Interpolate along the first axis, which goes with `lambdas`."""
    position = float(np.interp(-lam, -lambdas, np.arange(len(lambdas))))
    above = int(position)
    upper, lower = values[above], values[min(above + 1, len(values) - 1)]
    mixed: Floats = upper + (position - above) * (lower - upper)
    return mixed


class Refit:
    """One sample's fits, a row for each λ."""

    def __init__(self, spec: Spec, scaling: Scaling, summary: Summary, lambdas: Floats) -> None:
        self.design, self.summary, problem = scaling.design, summary, Problem(summary, scaling)
        self.parts: list[Coefficients] = []
        for own in filter(len, (lambdas[:-1], lambdas[-1:])):
            path = spec.estimator.at(own[0]).path(problem)
            self.parts.append(path.coefficients(path.solve(own)))

    def predict(self, columns: Floats) -> Floats:
        return np.vstack([part.predict(columns) for part in self.parts])

    def at(self, inputs: Inputs) -> Floats:
        return self.predict(self.design.columns(inputs))

    def errors(self, rows: Summary) -> Floats:
        with np.errstate(over="ignore"):  # a fit to a few rows can be off by any amount
            return np.concatenate([rows.squared_error(part) for part in self.parts]) / rows.weight


def fresh_fits(sandbox: Sandbox, spec: Spec, lambdas: Floats, count: int) -> Iterator[Refit]:
    """Each sample goes the whole way that the user's did, the placing of its basis included."""
    spec = spec.changed(excluded=())
    for sample in range(count):
        checkpoint("Fitting fresh samples", sample / count)
        table = sandbox.table(np.random.default_rng([sandbox.seed, 1 + sample]))
        dataset = Dataset(columns_of(table, spec), spec)
        rows = dataset.training
        if search := spec.estimator.search:
            design = search(features_of(dataset, spec), rows, None).design
        else:
            design = place(dataset, spec, rows)
        summary = summarise(rows.source(design), np.arange(len(rows)))
        yield Refit(spec, scaling_of(design, spec), summary, lambdas)


def bootstrap_fits(analysis: Analysis, lambdas: Floats, count: int) -> Iterator[Refit]:
    """Many rows are dealt into groups once, and the groups are drawn in their place."""
    source, generator = analysis.source, np.random.default_rng(analysis.spec.validation.seed)
    groups: list[Summary] = []
    if source.count > max(_MAX_ROWS_DRAWN_SINGLY, source.width + 1):
        dealt = min(100, max(10, _MAX_GROUP_CELLS // source.width**2))
        labels = shuffled(source.count, dealt, analysis.spec.validation.seed + 1).labels
        groups += summarise_groups(source, np.arange(source.count), labels, dealt)
    units = len(groups) or source.count
    for sample in range(count):
        checkpoint("Resampling", sample / count)
        drawn = generator.integers(units, size=units)
        summary = Merged([groups[k] for k in drawn]) if groups else summarise(source, drawn)
        yield Refit(analysis.spec, analysis.scaling, summary, lambdas)


def affordable(analysis: Analysis, most: int) -> int:
    """Fewer samples where each is slow."""
    rows, width = min(analysis.source.count, _MAX_ROWS_DRAWN_SINGLY), analysis.design.width
    return min(most, max(most // 10, int(2e10 / (rows * width * min(rows, width)))))


@dataclass(frozen=True, eq=False)
class Scatter:
    """How the fits vary from sample to sample. The first axis of each array goes with λ."""

    lambdas: Floats
    samples: int
    curves: Floats  # λ × the first few samples × points along a feature
    mean_curve: Floats
    variance: Floats
    squared_bias: Floats | None  # where the truth is known


def scatter_of(
    predictions: Iterable[Floats], lambdas: Floats, probes: int, truth: Floats | None
) -> Iterator[Scatter]:
    """From more and more samples. Each gives λ × (`probes` points to average over, a curve)."""
    curves: list[Floats] = []
    mean = squares = np.zeros((1, 1))
    count = 0

    def so_far() -> Scatter:
        variance = squares[:, :probes].mean(axis=1) / max(count - 1, 1)
        bias = None
        if truth is not None:
            # The mean of a few fits still has some of their variance, which is not bias.
            bias = ((mean[:, :probes] - truth) ** 2).mean(axis=1) - variance / count
            bias[bias < 2 * variance / count] = 0  # nor can so little be told from chance
        return Scatter(lambdas, count, np.stack(curves, 1), mean[:, probes:], variance, bias)

    for count, predicted in enumerate(predictions, 1):
        step = predicted - mean  # Welford's update
        mean = mean + step / count
        squares = squares + step * (predicted - mean)
        if count <= KEPT_CURVES:
            curves.append(predicted[:, probes:].copy())
        if count in _SHOWN_AFTER:
            yield so_far()
    if count not in _SHOWN_AFTER:
        yield so_far()


def fresh_scatter(
    sandbox: Sandbox,
    spec: Spec,
    lambdas: Floats,
    count: int,
    curve: dict[str, Floats] | None = None,
) -> Iterator[Scatter]:
    probes = sandbox.probes()
    truth = sandbox.mean(probes)
    values = {name: np.append(own, curve[name]) if curve else own for name, own in probes.items()}
    inputs = Inputs(values, len(values[sandbox.names[0]]))
    fits = fresh_fits(sandbox, spec, lambdas, count)
    return scatter_of((fit.at(inputs) for fit in fits), lambdas, len(truth), truth)
