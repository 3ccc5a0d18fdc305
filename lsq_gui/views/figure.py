"""A plot as plain data. Views make figures, and one widget draws any of them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.messages import all_shortened, shortened

# A number picks a feature's or a level's colour; the theme defines the named ones.
Colour = int | Literal["ink", "muted", "faint", "points", "accent", "second", "danger"]
Limits = tuple[float, float]

_MAX_LENGTHS = {"label": 120, "legend": 60, "text": 120, "title": 120, "caption": 400}


class _Displayed:
    """Its texts hold users' names and levels, which may be any length and hold any character."""

    def __post_init__(self) -> None:
        own = self.__dict__
        for name in own.keys() & _MAX_LENGTHS.keys():
            own[name] = shortened(own[name], _MAX_LENGTHS[name])
        for name in own.keys() & {"levels", "names"}:
            own[name] = own[name] and all_shortened(own[name])


@dataclass(frozen=True)
class Axis(_Displayed):
    label: str
    limits: Limits
    log: bool = False  # coordinates are the logarithm of what the ticks say
    decade: float = 1.0  # the length of a factor of ten on such an axis
    zero: Limits | None = None  # on a log axis: the place of 0, and where the scale itself begins
    days: float | None = None  # for dates: the days in one unit, counted from 1970
    levels: Sequence[str] | None = None  # names for 0, 1, 2, …
    whole: bool = False  # ticks at whole numbers only
    last_tick: float = math.inf  # what lies beyond is room for text
    steady: bool = False  # the limits move with λ, so follow them only when needed


@dataclass(frozen=True, eq=False, kw_only=True)
class Layer(_Displayed):
    # A still layer is drawn once, under the moving ones, and kept while it is the same object.
    still: bool = False
    opacity: float = 1.0
    legend: str = ""


@dataclass(frozen=True, eq=False)
class Lines(Layer):
    x: Floats  # shared, or a row for each line
    y: Floats  # a row for each line
    colours: Sequence[Colour]
    names: Sequence[str] = ()  # of the terms that the lines stand for
    width: float = 1.0
    dashed: bool = False
    labels: Literal["left", "right", "peak"] | None = (
        None  # where names are written, as room allows
    )


@dataclass(frozen=True, eq=False)
class Points(Layer):
    x: Floats
    y: Floats
    colour: Colour = "points"
    rows: Ints | None = None  # positions in the table, for hovering and selecting
    symbol: Literal["dot", "ring", "cross"] = "dot"
    size: float | None = None  # by default, to suit their number
    crowd: int = 0  # that number, if other layers add to it


@dataclass(frozen=True, eq=False)
class Band(Layer):
    x: Floats
    low: Floats
    high: Floats
    colour: Colour


@dataclass(frozen=True, eq=False)
class Segments(Layer):
    ends: Floats  # a row (x₀, y₀, x₁, y₁) for each
    colour: Colour
    width: float = 1.0
    has_caps: bool = False  # as an upright error bar has


@dataclass(frozen=True, eq=False)
class Rule(Layer):
    """A line right across the plot."""

    value: float
    vertical: bool = False
    colour: Colour = "muted"
    label: str = ""
    dashed: bool = False


@dataclass(frozen=True, eq=False)
class Text(Layer):
    x: float
    y: float
    text: str
    colour: Colour = "ink"


@dataclass(frozen=True, eq=False)
class Image(Layer):
    values: Floats  # from 0 to 1; the first row is at the bottom
    x: Limits
    y: Limits
    is_signed: bool = False  # if so, the values run from −1 to 1


@dataclass(frozen=True, eq=False)
class Squares(Layer):
    """A square on each upright stick. Only the plot knows how wide that is in pixels."""

    sticks: Floats  # a row (x, y₀, x, y₁) for each


@dataclass(frozen=True, eq=False)
class Heat(Layer):
    """A matrix of values from −1 to 1 in unit cells, with its first row at the top."""

    values: Floats


@dataclass(frozen=True, eq=False)
class Handle:
    """A vertical line that the user can drag."""

    position: float
    value_at: Callable[[float], float]
    label: str = ""


@dataclass(frozen=True, eq=False)
class Figure(_Displayed):
    title: str
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    caption: str = ""
    handle: Handle | None = None
    hint: str = ""  # how to use it; shown in the window, but not in exports
    equal_scales: bool = False  # one unit is as long across as up
    # The positions of all the rows in a box, drawn or not. May read every row.
    rows_within: Callable[[Limits, Limits], Ints] | None = None


def limits(*arrays: Floats | float, margin: float = 0.05) -> Limits:
    """A range that shows every finite value, and is never empty."""
    values = np.concatenate([np.ravel(array) for array in arrays])
    values = values[np.isfinite(values)]
    if not len(values):
        return 0.0, 1.0
    low, high = float(values.min()), float(values.max())
    is_flat = high - low <= 1e-12 * max(abs(low), abs(high))
    room = (abs(high) / 10 or 1.0) if is_flat else margin * (high - low)
    return low - room, high + room


def line(
    x: Floats,
    y: Floats,
    colour: Colour,
    *,
    legend: str = "",
    still: bool = False,
    dashed: bool = False,
    width: float = 2.0,
) -> Lines:
    return Lines(x, y[None], [colour], width=width, dashed=dashed, legend=legend, still=still)


def within(x: Floats, y: Floats, rows: Ints, across: Limits, up: Limits) -> Ints:
    return rows[(x >= across[0]) & (x <= across[1]) & (y >= up[0]) & (y <= up[1])]
