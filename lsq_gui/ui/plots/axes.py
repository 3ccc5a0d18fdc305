"""An axis for numbers, logarithms, dates or named levels."""

import html
import math
from collections.abc import Iterable
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPicture

from lsq_gui.ui.theme import Colours
from lsq_gui.ui.widgets.basics import cut_apart, guarded
from lsq_gui.views.figure import Axis

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SECONDS_A_DAY = 86_400
_WIDEST_LEVEL, _LARGEST_TITLE = 150, 13  # pixels
EVERYWHERE = (-math.inf, math.inf)


def tick_text(value: float, spacing: float) -> str:
    if abs(value) < spacing * 1e-6:
        return "0"
    if spacing >= 1e-4 and abs(value) < 1e7:
        grouping = "," if abs(value) >= 10_000 or spacing >= 500 else ""  # but never in a year
        text = f"{value:{grouping}.{max(0, math.ceil(-math.log10(spacing) - 1e-9))}f}"
    else:
        digits = max(0, math.floor(math.log10(abs(value))) - math.floor(math.log10(spacing) + 1e-9))
        mantissa, exponent = f"{value:.{min(digits, 12)}e}".split("e")
        text = f"{mantissa}e{int(exponent)}"
    return text.replace("-", "−")


def _power_text(exponent: float) -> str:
    if -3.01 < exponent < 4.01:
        return f"{float(f'{10**exponent:.3g}'):g}"
    whole = math.floor(exponent + 1e-9)
    lead = f"{10 ** (exponent - whole):.3g}"
    return f"{'' if lead == '1' else lead + '·'}10{str(whole).translate(_SUPERSCRIPTS)}"


def _multiples(
    low: float, high: float, least_step: float, whole: bool = False
) -> tuple[float, list[float]]:
    unit = 10.0 ** math.floor(math.log10(least_step))
    factors = (1, 2, 3, 4, 5, 10) if whole else (1, 2, 5, 10)
    step = next(unit * k for k in factors if unit * k >= least_step * (1 - 1e-9))
    return step, [k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1)]


class FigureAxis(pg.DateAxisItem):  # type: ignore[misc]
    """Coordinates are always plain numbers: pyqtgraph's own log mode misplaces some items."""

    def __init__(self, side: str) -> None:
        self.axis, self._is_upright = Axis("", (0, 1)), side == "left"
        super().__init__(orientation=side, utcOffset=0)
        self._metrics = QFontMetrics(QFont())
        self._level_room = _WIDEST_LEVEL
        self.ticked = EVERYWHERE  # narrower where names stand in a gutter
        self.enableAutoSIPrefix(False)
        self.setStyle(
            tickLength=0, maxTickLevel=0, tickAlpha=255, tickTextOffset=4, hideOverlappingLabels=20
        )
        if not self._is_upright:
            self.label.document().setDocumentMargin(7)  # or the edge cuts underscores off
        self.setGrid(255)

    def linkToView(self, view: Any) -> None:
        pg.AxisItem.linkToView(self, view)  # without the limits that suit dates only

    def boundingRect(self) -> QRectF:
        area: QRectF = super().boundingRect()  # widened, or the labels at its ends are dropped
        return area.adjusted(0, -6, 0, 6) if self._is_upright else area.adjusted(-24, 0, 9, 0)

    @guarded
    def paint(self, painter: QPainter, *others: Any) -> None:
        if painter.device().logicalDpiX() == QPicture().logicalDpiX():
            super().paint(painter, *others)
            return
        # pyqtgraph replays a recording, which Qt would stretch to this device's resolution.
        painter.setFont(self.style["tickFont"])
        if parts := self.generateDrawSpecs(painter):
            self.drawPicture(painter, *parts)

    def _elided(self, text: str, room: int) -> str:
        return self._metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, room)

    def _widest(self, texts: Iterable[str]) -> int:
        return max(map(self._metrics.horizontalAdvance, texts), default=0)

    def use_colours(self, colours: Colours) -> None:
        self.setPen(pg.mkPen(colours.of("border")))
        self.setTickPen(pg.mkPen(colours.of("grid")))
        self.setTextPen(pg.mkPen(colours.of("muted")))

    def use_font(self, font: QFont) -> None:
        self._metrics = QFontMetrics(font)
        self.setStyle(tickFont=QFont(font))
        (smaller := QFont(font)).setPixelSize(min(font.pixelSize(), _LARGEST_TITLE))
        self.label.setFont(smaller)
        self.resizeEvent()

    def show_axis(self, axis: Axis) -> bool:
        """Whether it now measures something else."""
        before, self.axis = self.axis, axis
        if _meaning(before) == _meaning(axis):
            return False
        self.setLabel(html.escape(self._elided(axis.label, 230)))
        self.showLabel(bool(axis.label))
        self.resizeEvent()  # which centres the label
        self.picture = None
        self.update()
        return True

    def make_room(self, low: float, high: float) -> None:
        """A width that is set before painting, since one found while painting costs a frame."""
        if self._is_upright:
            spacing, values = self.tickValues(low, high, max(self.height(), 150))[0]
            widest = self._widest(self.tickStrings(values, 1, spacing))
            width = max(widest, 22) + 8 + (self._metrics.height() + 3 if self.axis.label else 0)
            if not width <= self.width() <= width + 14:
                self.setWidth(width)
        else:
            self.setHeight(self._metrics.height() * (2 if self.axis.label else 1) + 8)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        unit = self.axis.decade if self.axis.log else 1.0
        found = self._ticks(min(low, high) / unit, max(low, high) / unit, size)
        zero = [self.axis.zero[0]] if self.axis.zero else []
        return [(spacing, zero + [value * unit for value in values]) for spacing, values in found]

    def _ticks(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        axis = self.axis
        is_flat = axis.log and high - low < 1e-14  # powers of such ends are equal
        if is_flat or not (0 < high - low < math.inf and size > 0):
            return [(1.0, [])]
        per_pixel = (high - low) / size
        low, high = max(low, self.ticked[0]), min(high, self.ticked[1], axis.last_tick)
        low = max(low, axis.zero[1]) if axis.zero else low
        if (size := (high - low) / per_pixel) <= 0:
            return [(1.0, [])]
        if axis.levels is not None:
            step = math.ceil(
                per_pixel
                * (self._metrics.height() - 2 if self._is_upright else self._level_width())
            )
            self._level_room = _WIDEST_LEVEL if self._is_upright else int(step / per_pixel) - 4
            places = range(
                max(0, math.ceil(low)), min(len(axis.levels), math.floor(high) + 1), step
            )
            return [(step, list(map(float, places)))]
        if axis.days is not None:
            seconds = axis.days * _SECONDS_A_DAY
            self.fontMetrics = self._metrics
            found = (
                super().tickValues(low * seconds, high * seconds, size * 1.15)
                if abs(low * seconds) + abs(high * seconds) < 1e11
                else []
            )
            self._date_spacings = {
                value / seconds: spacing for spacing, values in found for value in values
            }
            # The coarsest dates come first, and the others are kept where they have room.
            kept: list[float] = []
            for value, spacing in sorted(self._date_spacings.items(), key=lambda t: (-t[1], t[0])):
                room = self._widest(self.tickStrings([value], 1, spacing)) + 14
                if all(abs(value - other) > room * per_pixel for other in kept):
                    kept.append(value)
            return [(1.0, sorted(kept))]
        least = per_pixel * (32 if self._is_upright else 46) * max(self._metrics.height() / 15, 1)
        if not self._is_upright and not axis.log:  # long numbers need more room
            least = max(least, per_pixel * (self._widest([tick_text(high, least)]) + 16))
        if axis.log and -300 < low < high < 300 and (least < 0.47 or high - low < 2):
            leads = (1, 2, 5) if least < 0.31 or high - low < 1.2 else (1, 3)
            values = [k * 10.0**e for e in range(math.floor(low), math.ceil(high)) for k in leads]
            if high - low < 0.6:
                gap = min(least * math.log(10) * 10**high, (10**high - 10**low) / 5)
                values = _multiples(10**low, 10**high, gap)[1]
            return [
                (1.0, [math.log10(v) for v in values if v > 0 and low <= math.log10(v) <= high])
            ]
        finest = float(axis.log or axis.whole)
        spacing, values = _multiples(low, high, max(least, finest), axis.log)
        if len(values) < 2 and not axis.log:  # one tick gives no scale; take the outer finer ones
            spacing, values = _multiples(low, high, max((high - low) / 8, finest))
            values = values[:: max(len(values) - 1, 1)]
        return [(spacing, values)]

    def _level_width(self) -> int:
        """Few levels are all named, if only in part; of many, a few are named in full."""
        levels = self.axis.levels or ()
        return 22 if len(levels) <= 12 else min(self._widest(levels[:50]), 100) + 12

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        axis = self.axis
        if axis.levels is not None:
            names = [axis.levels[round(value)] for value in values]
            return cut_apart(names, self._metrics, self._level_room)
        if axis.days is not None:
            seconds, name = axis.days * _SECONDS_A_DAY, super().tickStrings
            return [name([round(v * seconds)], 1, self._date_spacings[v])[0] for v in values]
        if axis.log:
            return [
                "0" if axis.zero and v == axis.zero[0] else _power_text(v / axis.decade)
                for v in values
            ]
        return [tick_text(value, spacing) for value in values]


def _meaning(axis: Axis) -> tuple[object, ...]:
    return axis.label, axis.log, axis.zero, axis.days, axis.levels, axis.whole
