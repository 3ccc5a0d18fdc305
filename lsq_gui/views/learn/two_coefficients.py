"""Two coefficients at a time: error against penalty, or likelihood × prior = posterior."""

from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.inference.intervals import noise
from lsq_gui.analysis.pipeline import Analysis, Fit
from lsq_gui.core.arrays import Floats
from lsq_gui.messages import InputError
from lsq_gui.teaching.coefficient_plane import Plane, Planes, penalty_coefficients
from lsq_gui.views.common import reference_fit
from lsq_gui.views.context import Context
from lsq_gui.views.figure import Axis, Colour, Figure, Layer, Limits, Lines, Points, Rule, line
from lsq_gui.views.learn import outlines
from lsq_gui.views.learn.outlines import filled, rounded_up

Pair = tuple[str | None, str | None]  # None leaves the choice to the view

_DEVIATIONS = np.array([1.0, 2.0])  # contours of a density, as for a normal distribution
_SAMPLES = 161
_MIN_VARIANCE = 1e-200  # an exact fit leaves none


@dataclass(frozen=True)
class Offer:
    names: list[str]
    chosen: tuple[str, ...]


def offer(context: Context, pair: Pair) -> Offer:
    analysis = context.fit.analysis
    if not analysis.estimator.is_separable:
        raise InputError("This picture needs a penalty on each coefficient alone, and no bounds.")
    names = analysis.memo(
        "penalised names", lambda: [analysis.design.names[j] for j in analysis.problem.columns]
    )

    def choose() -> Offer:
        sizes = np.abs(penalty_coefficients(reference_fit(analysis)))
        largest = [names[j] for j in np.sort(np.argsort(-sizes, kind="stable")[:2])]
        first, second = (name if name in names else None for name in pair)
        first = first or next((name for name in largest if name != second), names[0])
        others = [name for name in (second, *largest) if name and name != first]
        return Offer(names, (first, *others[:1]))

    return analysis.memo(("offer", pair), choose)


class _View:
    """What stays while λ moves: the path, and how much of the plane is shown."""

    def __init__(self, analysis: Analysis, names: list[str], chosen: tuple[str, ...]) -> None:
        self.planes = Planes(analysis, tuple(map(names.index, chosen)))
        scale = "coefficient" if not analysis.spec.terms.standardize else "standardised coefficient"
        is_stretched = analysis.spec.penalised and analysis.path.problem is not analysis.problem
        scale = "adapted coefficient" if is_stretched else scale
        self.labels = [f"{scale} of {name}" for name in chosen]
        reference = self.planes.at(reference_fit(analysis))
        self._towards = reference.lowest
        self._unit = float(np.abs([reference.lowest, reference.solution]).max())
        self.backdrop: list[Layer] = [Rule(0.0, side, still=True) for side in (False, True)]
        if analysis.spec.penalised and len(chosen) == 2:
            lambdas, solutions, lowest = self.planes.path()
            self._unit = max(
                self._unit, float(np.abs(lowest[lambdas >= reference.lam]).max(initial=0))
            )
            x, y = solutions.T
            self.backdrop.append(line(x, y, "ink", legend="path", still=True, dashed=True, width=1))
        self._unit = 1.1 * self._unit or 1.0

    def frame(self, plane: Plane) -> tuple[list[Limits], float]:
        """The limits of each coefficient, and half their width."""
        extent = 1.1 * rounded_up(float(np.abs([plane.lowest, plane.solution]).max()), self._unit)
        middles = 0.3 * self._towards if extent < 1.2 * self._unit else 0 * self._towards
        return [(middle - extent, middle + extent) for middle in middles.tolist()], extent


def _view(context: Context, pair: Pair) -> tuple[_View, Plane]:
    fit, offered = context.fit, offer(context, pair)
    view = fit.analysis.memo(
        ("two coefficients", offered.chosen),
        lambda: _View(fit.analysis, offered.names, offered.chosen),
    )
    return view, fit.memo(view, lambda: view.planes.at(fit))


def _temperature(fit: Fit) -> float:
    """2σ²/n: the rise in the objective over which the posterior falls by a factor of e."""
    variance = noise(fit) ** 2
    if not _MIN_VARIANCE < variance < np.inf:
        raise InputError("The noise cannot be estimated. Give σ under Parameters ▸ Uncertainty.")
    return 2 * variance / fit.count


def _rings(curves: list[Floats], colour: Colour, legend: str = "", opacity: float = 1.0) -> Lines:
    x, y = np.moveaxis(np.array(curves), 2, 0)
    return Lines(x, y, [colour] * len(curves), legend=legend, opacity=opacity)


def _dot(point: Floats, colour: Colour, legend: str, size: float) -> Points:
    return Points(point[:1], point[1:], colour, size=size, legend=legend)


def _constraint(plane: Plane, extent: float) -> list[Layer]:
    depth = -float(plane.error(plane.lowest))
    gentle, steep = np.linalg.eigvalsh(plane.gram)
    # Closer together in a narrow valley, so that its ends are in view.
    step = float(np.sqrt(steep * max(gentle, steep / 400))) * (extent / 4) ** 2
    others = [outlines.error_contour(plane, step * k**2, 6 * extent) for k in (0.5, 1, 2, 3)]
    layers: list[Layer] = [_rings(others, "accent", "" if plane.lam else "equal error", 0.42)]
    if any(plane.shares):
        ball = outlines.ball(plane, float(plane.size(plane.solution)))
        layers += [filled(ball, "second", 0.2), _rings([ball], "second", "equal penalty")]
    if plane.lam:
        touching = outlines.error_contour(plane, depth, 6 * extent)
        layers.append(_rings([touching], "accent", "equal error"))
    return [
        *layers,
        _dot(plane.lowest, "accent", "least error", 8),
        _dot(plane.solution, "ink", "solution", 9),
    ]


def _posterior(plane: Plane, extent: float, temperature: float) -> list[Layer]:
    rises = temperature * _DEVIATIONS**2 / 2
    layers: list[Layer] = [
        _rings(
            [outlines.error_contour(plane, r, 6 * extent) for r in rises], "accent", "likelihood"
        )
    ]
    if plane.lam:
        # A prior far wider than the view would only be slow to draw.
        widest = float(plane.size(np.full(2, 3 * extent)))
        sizes = np.minimum(rises / plane.lam, widest)
        layers.append(_rings([outlines.ball(plane, size) for size in sizes], "second", "× prior"))
    inner, outer = outlines.objective_contours(plane, rises, 6 * extent)
    return [
        *layers,
        filled(outer, "points", 0.22, "= posterior"),
        filled(inner, "points", 0.3),
        _dot(plane.lowest, "accent", "ML", 8),
        _dot(plane.solution, "ink", "MAP", 9),
    ]


def _held(fit: Fit, shown: int) -> str:
    path = fit.analysis.path
    notes = {
        "before relaxing": path.unrelaxed is not path,
        "the others held as fitted": path.problem.width > shown,
    }
    text = ", ".join(note for note, holds in notes.items() if holds)
    return text and f" ({text})"


def plane_figure(context: Context, pair: Pair, as_prior: bool) -> Figure:
    fit, (view, plane) = context.fit, _view(context, pair)
    if len(view.labels) < 2:
        raise InputError("This picture needs two coefficients.")
    (across, up), extent = view.frame(plane)
    layers = (
        _posterior(plane, extent, _temperature(fit)) if as_prior else _constraint(plane, extent)
    )
    return Figure(
        f"Two coefficients{_held(fit, 2)}",
        Axis(view.labels[0], across),
        Axis(view.labels[1], up),
        [*layers, *view.backdrop],
        equal_scales=True,
    )


def section_figure(context: Context, pair: Pair, as_prior: bool) -> Figure:
    """The penalty along the upright coefficient, to show the lasso's corner; the prior, across."""
    fit, (view, plane) = context.fit, _view(context, pair)
    spans, extent = view.frame(plane)
    k = 0 if as_prior else -1
    curvature, fitted = float(plane.gram[k, k]) or 1.0, plane.solution[[k]]
    lowest = fitted + plane.pull[k] / curvature
    x = np.concatenate([np.linspace(*spans[k], _SAMPLES), fitted, lowest, [0.0]])
    if as_prior:  # a posterior may be far narrower than the view
        temperature = _temperature(fit)
        near = np.sqrt(temperature / curvature) * np.linspace(-3, 3, 41)
        x = np.concatenate([x, fitted + near, lowest + near])
    x = np.unique(x)
    error = curvature * (x - lowest) ** 2
    penalty = plane.lam * plane.size(x[:, None])
    parts, names = np.array([error, penalty, error + penalty]), ["error", "+ penalty", "= sum"]
    up = Axis("rise in the objective", (-0.03 * curvature * extent**2, 1.2 * curvature * extent**2))
    if as_prior:
        parts = np.exp((parts.min(axis=1, keepdims=True) - parts) / temperature)
        names, up = ["likelihood", "× prior", "= posterior"], Axis("relative density", (-0.03, 1.1))
    colours: list[Colour] = ["accent", "second", "ink"]
    layers: list[Layer] = [
        line(x, y, colour, legend=name, width=1.0)
        for y, colour, name in zip(parts, colours, names, strict=True)
    ]
    layers.append(Points(fitted, parts[2, x == fitted], "ink", size=8))
    return Figure(
        "One coefficient" + (" (others held)" if fit.analysis.problem.width > 1 else ""),
        Axis(view.labels[k], spans[k]),
        up,
        [view.backdrop[1], *layers],
    )
