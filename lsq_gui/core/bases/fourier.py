"""Harmonics of one period, and the search for the strongest period."""

import numpy as np

from lsq_gui.core.arrays import Floats, random_rows
from lsq_gui.core.bases.block import Basis, BasisKind, Block, Inputs, Training
from lsq_gui.core.bases.formulas import (
    MAX_CANCELLATION,
    Formula,
    Named,
    Product,
    Symbols,
    call,
    shifted,
    sum_of,
)
from lsq_gui.messages import counted
from lsq_gui.progress import checkpoint

_SAMPLED_ROWS, _FEWEST_ROWS = 1000, 8
_ALIGNED = 0.95  # the length of a mean phase: enough slack for months of unequal length
_USUAL_CYCLES = np.array([1, 2 * np.pi, 7, 12, 24, 52, 60, 100, 180, 360, 365, 1440])


class Fourier(Block):
    shares_scale = True

    def __init__(self, training: Training, basis: Basis) -> None:
        self.period = basis.parameter or training.cycle()
        self.features = (training.feature,)
        self._waves = [(k + 1, wave) for k in range(basis.size) for wave in ("sin", "cos")]
        self._leave_out_aliases(training.x[random_rows(len(training.x), _SAMPLED_ROWS)])
        self.names = [f"{wave}{k}({training.label})" for k, wave in self._waves]

    def _phase(self, x: Floats) -> Floats:
        # The remainder is exact, so a large x costs no digits of the phase.
        return np.fmod(x, self.period) * (2 * np.pi / self.period)

    def _leave_out_aliases(self, x: Floats) -> None:
        """Rows that keep returning to m even places of the cycle, as quarters do, show m − 1 waves.

        Any more would be fitted to the calendar's wobble, and swing wildly between the rows.
        """
        turn = np.exp(1j * self._phase(x))
        places = np.arange(1, min(len(self._waves), len(x) // 2) + 1)
        is_aligned = np.abs((turn ** places[:, None]).mean(axis=1)) > _ALIGNED
        if len(x) < _FEWEST_ROWS or is_aligned[0] or not is_aligned.any():
            return
        count = int(places[is_aligned.argmax()])
        self._waves = self._waves[: count - 1]
        if count % 2 == 0 and (turn**count).real.mean() > 0:  # the last wave's sine is the fainter
            self._waves[-1] = count // 2, "cos"

    @property
    def harmonics(self) -> list[int]:
        """Of each column."""
        return [k for k, _ in self._waves]

    def write(self, inputs: Inputs, out: Floats) -> None:
        phase = self._phase(inputs[self.features[0]])
        for (k, wave), column in zip(self._waves, out, strict=True):
            (np.sin if wave == "sin" else np.cos)(k * phase, out=column)

    @property
    def in_words(self) -> str:
        return f"{counted(self.harmonics[-1], 'harmonic')} of period {self.period:.6g}"

    def formulas(self, symbols: Symbols) -> list[Formula]:
        x = symbols.value(self.features[0])
        if symbols.extent(self.features[0]) > MAX_CANCELLATION * self.period:
            x = call("mod", x, self.period)
        phase = Named("a", shifted(Product((2.0, call("pi"), x)), 0, self.period))
        return [call(wave, sum_of([(k, phase)])) for k, wave in self._waves]


def default_period(x: Floats) -> float:
    """The period if none is given: the range of x, or a step more for codes such as months."""
    distinct = np.unique(x[~np.isnan(x)])
    if len(distinct) < 2:
        return 1.0
    span, gaps = float(distinct[-1] - distinct[0]), np.diff(distinct)
    step = span / round(span / max(float(gaps.min()), span * 1e-9))
    is_even = np.allclose(gaps / step, np.rint(gaps / step), rtol=0, atol=0.02)
    if not is_even or span > 4 * step * len(distinct):
        return span
    is_closed = distinct[0] in (0, -span / 2) and np.isclose(span, _USUAL_CYCLES).any()
    if len(usual := _USUAL_CYCLES[np.isclose(span + step, _USUAL_CYCLES, rtol=1e-4)]):
        return float(usual[0])
    return span + step if not is_closed and (distinct % 1 == 0).all() else span


def strongest_period(x: Floats, y: Floats) -> float:
    """The period whose sine and cosine explain most of y beyond a trend."""
    distinct = np.unique(x)
    span = float(np.ptp(x))
    cycles = span / float(np.median(np.diff(distinct)))  # at one cycle a sample
    # A curved trend is taken out only where the series is long enough to tell it from a wave.
    trend = np.linalg.qr(np.vander((x - x.mean()) / span, 3 if len(distinct) > 200 else 2)).Q
    residual = y - trend @ (trend.T @ y)

    # Coarse: the spectrum of the residuals, gathered on an even grid and padded with zeros.
    bins = int(min(max(8 * cycles, 64), 2**20))
    gathered = np.bincount(np.rint((x - distinct[0]) / span * bins).astype(int), residual)
    power = np.abs(np.fft.rfft(gathered, 8 * bins))[8 : int(min(max(4 * cycles, 9), 4 * bins))]
    best, extent = 1 + float(power.argmax()) / 8, 0.5

    # Fine: least squares at nearby frequencies, closing in on the best.
    step = max(1, len(x) // 20_000)
    x, trend = x[::step] - distinct[0], np.linalg.qr(trend[::step]).Q
    residual = residual[::step]
    for _ in range(7):
        checkpoint()
        candidates = np.linspace(best - extent, best + extent, 11)
        explained = []
        for candidate in candidates:
            angle = 2 * np.pi * candidate * x / span
            waves = np.column_stack([np.sin(angle), np.cos(angle)])
            waves -= trend @ (trend.T @ waves)
            explained.append(residual @ waves @ np.linalg.lstsq(waves, residual)[0])
        best, extent = max(float(candidates[np.argmax(explained)]), 0.75), extent / 5
    return span / best


def roundest(period: float, span: float, year: float | None) -> float:
    """The roundest period that stays within a twentieth of a cycle of this one over the span."""
    slack = min(0.05 * period / span, 0.002) * period
    rounded = [*filter(None, [year]), *(float(f"{period:.{digits}g}") for digits in range(1, 18))]
    return next(candidate for candidate in rounded if abs(candidate - period) <= slack)


FOURIER = BasisKind(
    name="fourier",
    title="Fourier",
    summary="Sines and cosines of one period, on top of a trend. For seasons and cycles.",
    place=Fourier,
    size_name="Harmonics",
    default_size=2,
    largest_size=500,
    periodic=True,
)
