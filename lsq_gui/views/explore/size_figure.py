"""The Validation plot's scale, and the plot for least squares: by basis size, or by fold."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lsq_gui.analysis.pipeline import Analysis, Fit, Memo
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases import KINDS, format_bases, parse_bases
from lsq_gui.core.bases.block import Basis
from lsq_gui.core.bases.linear import Linear
from lsq_gui.core.families.family import Family
from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint
from lsq_gui.views.context import Context
from lsq_gui.views.figure import Axis, Band, Figure, Handle, Points, Rule, Segments, limits, line
from lsq_gui.views.slices import SliceRequest, slice_for

_QUICK_SWEEP_CELLS = 20_000


TITLE = "Validation"


def held_out_name(analysis: Analysis) -> str:
    return "held out" if analysis.splitting.is_one_way else "CV"


def scheme_caption(analysis: Analysis) -> str:
    label = analysis.splitting.label
    return f"{label[0].upper()}{label[1:]}, ± 1 SE"


class ErrorScale:
    """Errors as the family reports them, on a log axis if they span too much for a plain one."""

    def __init__(self, family: Family, *squared: Floats) -> None:
        self._family, roots = family, family.shown(np.concatenate(squared))
        roots = roots[np.isfinite(roots)]
        top = float(roots.max(initial=0))
        self.floor = max(float(roots[roots > 0].min(initial=top)), top * 1e-18)
        self.log = top > 12 * self.floor > 0

    def __call__(self, squared: Floats) -> Floats:
        roots = self._family.shown(squared)
        return np.log10(np.maximum(roots, self.floor / 1e6)) if self.log else roots

    def axis(self, *squared: Floats) -> Axis:
        """On a log axis, errors that fall to nothing run off its lower end."""
        least = np.log10(self.floor / 10) if self.log else 0.0
        low, high = limits(*(self(each).clip(least) for each in squared), margin=0.06)
        return Axis(self._family.error_name, (low, high + 0.12 * (high - low)), log=self.log)


def sizable_bases(spec: Spec, feature: str) -> tuple[Basis, ...]:
    """The feature's bases, if the last one has a size to choose."""
    bases = parse_bases(spec.terms.basis_of(feature))
    return () if bases and bases[-1].functions else bases


def resized(spec: Spec, feature: str, size: int) -> Spec:
    """With another size for the feature's own basis, or for the common one if it has none."""
    if not (bases := sizable_bases(spec, feature)):
        return spec
    size = min(max(size, 1), KINDS[bases[-1].kind].largest_size)
    text = format_bases((*bases[:-1], replace(bases[-1], size=size)))
    is_own = feature in dict(spec.terms.bases)
    return spec.with_basis(feature, text) if is_own else spec.changed(basis=text)


def size_family(spec: Spec, feature: str) -> tuple[str | None, Spec]:
    """A key for what all sizes of the basis share: whose it is, and the other settings."""
    whose = feature if feature in dict(spec.terms.bases) else None
    return whose, resized(spec, feature, 1).changed(lam="cv", se="classic", level=0.95)


def size_handle(size: int, top: int, label: str) -> Handle:
    return Handle(size, lambda position: min(max(round(position), 1), top), label)


def _scores(analysis: Analysis) -> tuple[float, float, float]:
    """Training error, validated error and its standard error."""
    curve = analysis.cv
    assert curve is not None
    training = analysis.training_errors[0]
    return float(training), float(curve.error[0]), float(curve.standard_error[0])


def by_size(context: Context, choice: SliceRequest) -> Figure | None:
    fit, cut = context.fit, slice_for(context.fit.analysis, choice)
    spec, bases = fit.spec, sizable_bases(fit.spec, cut.feature)
    is_plain = isinstance(fit.design.part([cut.feature])[0].blocks[0], Linear)
    if (
        not bases
        or fit.curve
        or is_plain
        or cut.feature in fit.dataset.encoding.levels
        or fit.analysis.cv is None
    ):
        return None
    feature, size, kind = cut.feature, bases[-1].size, KINDS[bases[-1].kind]
    top = max(size, min(max(10, 5 * (size // 5 + 2)), kind.largest_size, fit.count - 1))
    sizes = sorted({*np.linspace(1, top, min(top, 30)).round().astype(int).tolist(), size})
    memo = context.pipeline.cached((fit.dataset, "sweep", size_family(spec, feature)), Memo)
    known: dict[int, tuple[float, float, float]] = memo("scores", dict)
    known[size] = fit.analysis.memo("scores", lambda: _scores(fit.analysis))

    def sweep() -> Iterator[None]:
        for done, other in enumerate(sorted(set(sizes) - set(known), key=lambda k: abs(k - size))):
            checkpoint("Trying other sizes", done / len(sizes))
            try:
                known[other] = _scores(
                    context.pipeline.analyse(fit.table, resized(spec, feature, other))
                )
            except InputError:  # past the limit on terms
                continue
            yield

    if (
        fit.count * fit.design.width * top / size <= _QUICK_SWEEP_CELLS
        and not fit.family.is_reweighted
    ):
        list(sweep())
    elif not known.keys() >= set(sizes):
        context.gradually(memo, tuple(sizes), sweep)
    x = np.array([float(k) for k in sizes if k in known])
    training, error, spread = np.array([known[int(k)] for k in x]).T
    ceiling = max(error.min() * 1e4, known[size][1])  # a wild fit must not flatten the rest
    scale = ErrorScale(fit.family, error.clip(max=ceiling))
    shown = [training, (error + spread).clip(max=ceiling * 2)]
    layers = [
        Band(x, scale(error - spread), scale(error + spread), "accent", opacity=0.18),
        line(x, scale(training), "muted", legend="training", dashed=True, width=1.5),
        line(x, scale(error), "accent", legend=held_out_name(fit.analysis)),
        Points(x, scale(error), "accent", size=5),
        Rule(float(x[error.argmin()]), True, label="min", dashed=True),
    ]
    name = kind.size_name.lower()
    handle = size_handle(size, top, f"{name} {size}" if name == "degree" else f"{size} {name}")
    return Figure(
        TITLE,
        Axis(name, (0.5, top + 0.5), whole=True),
        scale.axis(*shown),
        layers,
        scheme_caption(fit.analysis),
        handle,
    )


def by_fold(fit: Fit) -> Figure:
    curve = fit.analysis.cv
    if curve is None:
        raise InputError("Too few rows to validate")
    pairs = np.array([[fit.training_error, curve.error[0]]])
    names = ["all"]
    if curve.by_fold is not None and 1 < len(curve.by_fold) <= 16:
        pairs = np.vstack([curve.by_fold[:, :, 0], pairs])
        names = [*map(str, range(1, len(pairs))), "all"]
    x, ends = np.arange(float(len(pairs))), curve.error + np.array([-1, 1]) * curve.standard_error
    scale = ErrorScale(fit.family, pairs[:, 1])
    training, held_out = scale(pairs.T)
    low, high = np.repeat(scale(ends)[:, None], 2, axis=1)
    layers = [
        Band(np.array([-1.0, len(x)]), low, high, "accent", opacity=0.14),
        Segments(np.column_stack([x, training, x, held_out]), "faint", 2.0),
        Points(x, training, "muted", size=7, symbol="ring", legend="training"),
        Points(x, held_out, "accent", size=8, legend="held out"),
    ]
    x_axis = Axis("fold" if len(x) > 1 else "rows", (-0.6, len(x) - 0.4), levels=names)
    return Figure(
        TITLE, x_axis, scale.axis(pairs.ravel(), ends), layers, scheme_caption(fit.analysis)
    )
