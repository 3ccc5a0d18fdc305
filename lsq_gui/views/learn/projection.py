"""y, the column space and the projection, as a solid figure seen from any side."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lsq_gui.analysis.pipeline import Analysis
from lsq_gui.core.arrays import Floats
from lsq_gui.core.design import Coefficients
from lsq_gui.teaching.geometry import ColumnSpace
from lsq_gui.views.context import Context
from lsq_gui.views.figure import Axis, Colour, Figure, Layer, Lines, Points, Segments, Text, line
from lsq_gui.views.learn.outlines import filled

TITLE = "Projection"
_GRID_LINES = 7


@dataclass(frozen=True)
class Camera:
    """In degrees: round the plane's normal, and above the plane."""

    turn: float = -25.0
    tilt: float = 27.0

    def moved(self, turn: float, tilt: float) -> Camera:
        return Camera((self.turn + turn) % 360, min(max(self.tilt + tilt, 0.0), 90.0))

    def matrix(self) -> Floats:
        """From three coordinates to across and up, with no perspective."""
        turn, tilt = np.radians([self.turn, self.tilt])
        across = [np.cos(turn), -np.sin(turn), 0.0]
        up = [np.sin(turn) * np.sin(tilt), np.cos(turn) * np.sin(tilt), np.cos(tilt)]
        return np.array([across, up]).T


@dataclass(frozen=True, eq=False)
class _Scene:
    space: ColumnSpace
    trail: Floats  # the fit at every λ
    columns: dict[str, Floats]  # directions, where the plane is the whole column space
    corners: Floats
    size: float


def column_space(context: Context) -> ColumnSpace:
    return context.once("column space", ColumnSpace)


def _columns(analysis: Analysis, space: ColumnSpace) -> dict[str, Floats]:
    design = analysis.design
    if space.dimensions > 2 or design.width > 4:
        return {}
    # Row j of this holds the design's coefficients that make up readable column j.
    mix = np.linalg.inv(design.readable.coefficients(np.eye(design.width)))
    every = np.arange(design.width)
    places = space.place(Coefficients(every, np.asarray(mix, np.float64), np.zeros(design.width)))
    names = ["1" if not owner else n for n, owner in zip(design.names, design.owners, strict=True)]
    found = dict(zip(names, places, strict=True))
    if analysis.scaling.centred and not space.is_centred:
        found["1"] = space.place(Coefficients(every, np.zeros((1, design.width)), np.ones(1)))[0]
    return {name: place / np.linalg.norm(place) for name, place in found.items() if place.any()}


def _scene(analysis: Analysis, space: ColumnSpace) -> _Scene:
    trail = space.foot[None]
    if analysis.spec.penalised:
        trail = space.place(analysis.path.coefficients(analysis.trace.thinned(80)))
    size = float(np.linalg.norm(space.target)) or 1.0
    columns = {name: 0.5 * size * unit for name, unit in _columns(analysis, space).items()}
    inside = np.vstack([np.zeros(3), space.foot, trail, *columns.values()])
    room = size * np.array([0.14, 0.3 * (space.dimensions > 1), 0])
    (left, near, _), (right, far, _) = inside.min(axis=0) - room, inside.max(axis=0) + room
    corners = np.array([[left, near, 0], [right, near, 0], [right, far, 0], [left, far, 0]])
    return _Scene(space, trail, columns, corners, size)


class _Sketch:
    """Turns points in three dimensions into flat layers."""

    def __init__(self, scene: _Scene, camera: Camera) -> None:
        self._centre, self._matrix = scene.corners.mean(axis=0), camera.matrix()
        self._size = scene.size

    def flat(self, *points: Floats) -> Floats:
        flat: Floats = (np.vstack(points) - self._centre) @ self._matrix
        return flat

    def path(self, points: Floats, colour: Colour, width: float = 1.0, **look: Any) -> Lines:
        x, y = self.flat(points).T
        return Lines(x, y[None], [colour], width=width, **look)

    def arrow(self, tip: Floats, colour: Colour, width: float, still: bool) -> Lines:
        start, end = self.flat(np.zeros(3), tip)
        length = float(np.linalg.norm(end - start))
        back = (start - end) * min(0.035 * self._size / (length or 1.0), 0.5)
        side = 0.38 * np.array([-back[1], back[0]])
        x, y = np.array([start, end, end + back + side, end, end + back - side]).T
        return line(x, y, colour, width=width, still=still)

    def name(self, point: Floats, text: str, colour: Colour, across: float, up: float) -> Text:
        x, y = self.flat(point)[0] + 0.05 * self._size * np.array([across, up])
        return Text(float(x), float(y), text, colour)


def _backdrop(scene: _Scene, camera: Camera, penalised: bool) -> list[Layer]:
    sketch, space, corners = _Sketch(scene, camera), scene.space, scene.corners
    outline = sketch.flat(corners)
    plane = filled(outline, "accent", 0.1, "column space")
    grid = [
        np.linspace(
            np.append(outline[a], outline[b]), np.append(outline[c], outline[d]), _GRID_LINES
        )
        for a, b, c, d in ((0, 1, 3, 2), (0, 3, 1, 2))
    ]
    layers: list[Layer] = [
        replace(plane, still=True),
        Segments(np.vstack(grid), "accent", opacity=0.22, still=True),
    ]
    layers += [sketch.arrow(tip, "muted", 1.0, True) for tip in scene.columns.values()]
    if penalised:
        layers.append(sketch.path(scene.trail, "second", dashed=True, still=True))
    foot, target = space.foot, space.target
    if not space.is_consistent:
        side = min(0.05 * scene.size, 0.5 * target[2])
        corner = foot + side * np.array([[-1, 0, 0], [-1, 0, 1], [0, 0, 1]])
        drop = np.array([foot, target])
        layers += [
            sketch.path(corner, "danger", still=True),
            sketch.path(drop, "danger", 2.0, still=True, legend="least-squares residual"),
        ]
    return [
        *layers,
        sketch.arrow(foot, "accent", 2.0, True),
        sketch.arrow(target, "ink", 2.0, True),
    ]


def projection_figure(context: Context, camera: Camera) -> Figure:
    fit, analysis, space = context.fit, context.fit.analysis, column_space(context)
    scene = analysis.memo("scene", lambda: _scene(analysis, space))
    sketch = _Sketch(scene, camera)
    layers = [
        *analysis.memo.latest(
            "backdrop", camera, lambda: _backdrop(scene, camera, fit.spec.penalised)
        )
    ]
    layers += [sketch.name(1.1 * tip, name, "muted", 0, 0) for name, tip in scene.columns.items()]
    layers += [
        sketch.name(np.zeros(3), "ȳ" if space.is_centred else "0", "muted", -0.8, 0),
        sketch.name(space.target, "y", "ink", 0.3, 0.8),
        sketch.name(
            space.foot, "ŷ" if fit.is_least_squares else "ŷ, least squares", "accent", 1, -1
        ),
    ]
    if not fit.is_least_squares:
        fitted = space.place(fit.model.coefficients)[0]
        x, y = sketch.flat(fitted).T
        layers += [
            sketch.path(np.array([fitted, space.target]), "second"),
            sketch.arrow(fitted, "second", 2.0, False),
            Points(x, y, "second", size=7, legend="ŷ at this λ" if fit.lam else "ŷ of this fit"),
        ]
    # Wide enough for every turn, so that the figure keeps its size while it rotates.
    centre, (_, _, height) = scene.corners.mean(axis=0), space.target
    extent = float(np.linalg.norm(scene.corners[0] - centre))
    rise, lean = np.sin(np.radians(camera.tilt)), np.cos(np.radians(camera.tilt))
    top = max(extent * rise, height * lean + float(np.linalg.norm(space.foot - centre)) * rise)
    return Figure(
        TITLE,
        Axis("", (-extent, extent), levels=()),
        Axis("", (-extent * rise - 0.02 * scene.size, top + 0.07 * scene.size), levels=()),
        layers,
        equal_scales=True,
    )
