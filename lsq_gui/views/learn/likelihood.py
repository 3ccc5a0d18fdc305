"""The Gaussian likelihood of a fit: on the rows, row by row, and against a coefficient and σ."""

from dataclasses import dataclass, replace

import numpy as np

from lsq_gui.analysis.equation import number
from lsq_gui.core.arrays import Floats
from lsq_gui.messages import InputError, shortened
from lsq_gui.teaching.normal_equations import normal_equations
from lsq_gui.views.context import Context
from lsq_gui.views.figure import Axis, Figure, Handle, Layer, Lines, Points, Rule, Segments, line
from lsq_gui.views.learn.stage import stage

_MAX_BELLS, _MAX_FACTORS, _STEPS = 12, 200, 121
_REACH = 4  # of the axis of a coefficient, in its standard errors


@dataclass(frozen=True)
class Guess:
    """What the student has moved. The other coefficients are those of least squares."""

    term: str | None = None  # by default the last
    offset: float = 0.0  # of its coefficient from least squares, in standard errors
    sigma: float | None = None  # by default the likeliest for least squares


class _Likelihood:
    def __init__(self, context: Context, guess: Guess) -> None:
        self.equations = own = normal_equations(context.fit.analysis)
        self.place = own.names.index(guess.term) if guess.term in own.names else len(own.names) - 1
        self.count, self.best = len(own.y), own.least_squares
        if not (context.fit.analysis.unconstrained.loss and own.squares(self.best)):
            raise InputError(
                "Least squares passes through every row, so the likelihood has no peak."
            )
        self.usual_sigma = float(np.sqrt(own.squares(self.best) / self.count))
        self.unit = self.usual_sigma / np.sqrt(own.gram[self.place, self.place] or 1.0)
        self.w = self.moved(np.array([guess.offset]))[0]
        self.sigma = guess.sigma or self.usual_sigma
        self.means, self.deviations = own.phi @ self.w, self.sigma / np.sqrt(own.weights)
        self.factors = _density(own.y - self.means, self.deviations)

    def moved(self, offsets: Floats) -> Floats:
        along = np.arange(len(self.best)) == self.place
        return np.asarray(self.best + np.outer(offsets * self.unit, along))

    def log(self, squares: Floats, sigma: Floats | float) -> Floats:
        twice = self.count * np.log(2 * np.pi * sigma**2) + squares / sigma**2
        return np.asarray((np.log(self.equations.weights).sum() - twice) / 2)

    @property
    def height(self) -> float:
        return float(self.log(self.equations.squares(self.w), self.sigma))

    @property
    def heights(self) -> Axis:
        """It stays still, below the highest peak."""
        top = float(self.log(self.equations.squares(self.best), self.usual_sigma))
        return Axis("log-likelihood", (min(top - 10, self.height - 1), top + 2), steady=True)


def _density(gaps: Floats, deviations: Floats) -> Floats:
    return np.asarray(np.exp(-((gaps / deviations) ** 2) / 2) / (np.sqrt(2 * np.pi) * deviations))


def term_names(context: Context) -> list[str]:
    return normal_equations(context.fit.analysis).names


def bells_figure(context: Context, guess: Guess) -> Figure:
    found, own = _Likelihood(context, guess), stage(context)
    equations = found.equations
    x, y = found.means if own.grid is None else own.x, equations.y
    some = np.argsort(x)[:: -(-len(x) // _MAX_BELLS)]
    # A bell of the usual σ reaches this far across, so a narrower one stands out further.
    scale = 0.075 * np.ptp(own.across.limits) * np.sqrt(2 * np.pi) * found.usual_sigma
    deviations = found.deviations[some, None]
    gaps = np.linspace(-3, 3, 41) * deviations
    heights, feet = found.means[some, None] + gaps, x[some, None]
    curve = np.sort(x), np.sort(x)
    if own.grid is not None:
        curve = own.grid_x, equations.at(own.grid) @ found.w
    layers: list[Layer] = [
        Segments(np.column_stack([feet, heights[:, 0], feet, heights[:, -1]]), "faint"),
        Lines(
            feet + scale * _density(gaps, deviations),
            heights,
            ["muted"] * len(some),
            legend="density of y given x",
        ),
        line(*curve, "accent"),
        Segments(
            np.column_stack([x, y, x + scale * found.factors, y])[some],
            "second",
            3,
            legend="the row's factor",
        ),
        Points(x, y),
    ]
    low, high = own.across.limits
    across = replace(own.across, limits=(low, high + 0.06 * (high - low)))
    return Figure(
        "A bell on the curve at each row",
        across,
        own.up,
        layers,
        "" if context.fit.is_least_squares else "Of least squares, without the penalty",
    )


def factors_figure(context: Context, guess: Guess) -> Figure:
    found = _Likelihood(context, guess)
    factors = found.factors[np.argsort(stage(context).x)][:_MAX_FACTORS]
    x, top = np.arange(1.0, len(factors) + 1), 1 / (np.sqrt(2 * np.pi) * found.usual_sigma)
    product = (
        number(float(np.exp(found.height)), 3)
        if abs(found.height) < 600
        else f"e^{found.height:.0f}"
    )
    return Figure(
        f"Their product: {product}",
        Axis("row, from left to right", (0.3, len(x) + 0.7), whole=True),
        Axis("factor", (0, 1.1 * max(top, factors.max()))),
        [Segments(np.column_stack([x, 0 * x, x, factors]), "second", 6 if len(x) <= 20 else 1.5)],
        f"The first {len(x)} of {found.count:,}" * (len(x) < found.count),
    )


def coefficient_figure(context: Context, guess: Guess) -> Figure:
    found, offsets = _Likelihood(context, guess), np.linspace(-_REACH, _REACH, _STEPS)
    points, best = found.moved(offsets), float(found.best[found.place])
    values, own = points[:, found.place], float(found.w[found.place])
    layers = [
        line(values, found.log(found.equations.squares(points), found.sigma), "accent"),
        Rule(best, True, label="least squares", dashed=True),
        Points(np.array([own]), np.array([found.height]), "ink", size=8),
    ]
    name = shortened(found.equations.names[found.place], 30)
    return Figure(
        f"Log-likelihood: {number(found.height, 3)}",
        Axis("intercept" if name == "1" else f"coefficient of {name}", (values[0], values[-1])),
        found.heights,
        layers,
        handle=Handle(own, lambda w: float(np.clip((w - best) / found.unit, -_REACH, _REACH))),
    )


def sigma_figure(context: Context, guess: Guess) -> Figure:
    found = _Likelihood(context, guess)
    squares, (low, high) = found.equations.squares(found.w), found.usual_sigma * np.array([0.35, 3])
    sigmas, best = np.linspace(low, high, _STEPS), float(np.sqrt(squares / found.count))
    layers = [
        line(sigmas, found.log(squares, sigmas), "accent"),
        Rule(best, True, label="√(RSS/n)", dashed=True),
        Points(np.array([found.sigma]), np.array([found.height]), "ink", size=8),
    ]
    return Figure(
        f"σ = {number(found.sigma, 3)}; √(RSS/n) = {number(best, 3)}",
        Axis("σ", (low, high)),
        found.heights,
        layers,
        handle=Handle(found.sigma, lambda sigma: float(min(max(sigma, low), high))),
    )
