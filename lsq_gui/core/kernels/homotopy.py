"""The lasso's path from breakpoint to breakpoint, in the notation of `active_set`."""

import math

import numpy as np

from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.kernels.active_set import ROUNDING, first_to_vanish
from lsq_gui.core.kernels.cholesky import pivot_of, remove, solve_lower, solve_upper
from lsq_gui.core.kernels.vectors import add_multiple, aligned, copy, dot, dots

_AHEAD, _CACHED_TERMS = 12, 200  # with more terms than the cache holds, one pass serves several


def _with_term(coefficients: Floats, own: float, regression: Floats, count: int) -> None:
    """Update `count` coefficients for one more term, given its `regression` on their terms."""
    add_multiple(coefficients, -own, regression, count)
    coefficients[count] = own


def _choose_next(
    gradient: Floats, slopes: Floats, alpha: float, idle: Ints, ahead: Ints, chosen: int
) -> None:
    """Fill `ahead` after its `chosen` terms, with the `idle` ones that are on course to enter."""
    speeds = np.full(len(gradient), -np.inf)
    for j in idle:
        upwards = (1 - slopes[j]) / max(alpha - gradient[j], 1e-300)
        speeds[j] = max(upwards, (1 + slopes[j]) / max(alpha + gradient[j], 1e-300))
    for m in range(len(ahead)):
        ahead[m] = ahead[m] if m < chosen else speeds.argmax()
        speeds[ahead[m]] = -np.inf


def homotopy(
    gram: Floats, lowest: float, most_active: int, factor: Floats, breakpoints: Floats, stop: Ints
) -> tuple[Floats, int]:
    """The lasso's breakpoints from the empty model down to α = `lowest`.

    `factor` is room for each term × the most that may be active. `breakpoints` is room too; it is
    given back, longer if need be, with rows (w, α) and how many are filled. Between two, w
    moves by d = G⁻¹·signs on the active terms and g by −Gd for each unit that α falls.

    Reading the factor takes most of the time, so one reading prepares the next few terms to enter.
    Term `ahead[m]` has its row's products with all the rows in `products[m]`, and its regression
    on the active terms in `regressions[m]`.
    """
    size = len(factor)
    order = np.arange(size)
    w, signs, slopes = np.zeros(size), np.zeros(size), np.zeros(size)
    gradient, lengths = np.empty(size), np.empty(size)
    whitened, direction, column = np.empty(size), np.empty(size), np.zeros(size)
    ahead, prepared, left = np.arange(2 * _AHEAD), 0, 0
    products, regressions = np.zeros((2 * _AHEAD, size)), aligned(2 * _AHEAD, size)
    alpha = lowest
    for j in range(size):
        gradient[j], lengths[j] = gram[size, j], math.sqrt(gram[j, j])
        alpha = max(alpha, abs(gradient[j]))
    negligible = 1e-15 * alpha
    copy(breakpoints[0], w, size)
    breakpoints[0, size] = alpha
    found, count, stalled = 1, 0, 0

    while alpha > lowest and stalled <= 3 * size and found <= 50 * most_active and not stop[0]:
        if not prepared:
            copy(direction, whitened, count)
            solve_upper(factor, order, count, direction[None])
        longest, leaving = first_to_vanish(w, signs, order, direction, count, alpha - lowest)

        if not math.isfinite(dot(direction, direction, count)):
            break  # rounding has ruined the factor; the caller goes on by other means

        # A term enters only if it would otherwise end the step beyond rounding. That keeps out
        # exact copies of active terms, and ends the path once the fit is exact.
        noise = math.sqrt(gram[size, size])
        for i in range(count):
            noise += lengths[order[i]] * abs(w[order[i]] + longest * direction[i])
        step, entering, entering_sign = longest, -1, 0.0
        for i in range(count, size if count < most_active else count):
            j = order[i]
            final = gradient[j] - longest * slopes[j]
            if abs(final) - (alpha - longest) > ROUNDING * noise * lengths[j]:
                sign = 1.0 if final > 0 else -1.0
                gap = max(alpha - sign * gradient[j], 0.0)
                crossing = longest * gap / (gap + abs(final) - (alpha - longest))
                if crossing < step or entering < 0:
                    step, entering, entering_sign = crossing, i, sign

        for i in range(count):
            w[order[i]] += step * direction[i]
        for i in range(count, size):
            gradient[order[i]] -= step * slopes[order[i]]
        ends = (entering < 0 and leaving < 0) or alpha - step <= negligible
        alpha = lowest if ends else alpha - step
        if entering >= 0:
            new = order[entering]
            order[entering], order[count] = order[count], new
            idle, slot = order[count + 1 :], 0
            while slot < prepared and ahead[slot] != new:
                slot += 1
            if slot == prepared:
                slot = slot % len(ahead)
                # A term that leaves undoes the preparation, so the more do, the less is prepared.
                more = min(_AHEAD, 1 + found // (4 * left + 1)) if count > _CACHED_TERMS else 1
                prepared, ahead[slot] = min(slot + more, len(ahead), size - count), new
                if more > 1:
                    _choose_next(gradient, slopes, alpha, idle, ahead[:prepared], slot + 1)
                for m in range(slot, prepared):
                    copy(regressions[m], factor[ahead[m]], count)
                dots(factor, idle, regressions[slot:prepared], count, products[slot:])
                if prepared > 1:
                    solve_upper(factor, order, count, regressions[slot:prepared])
            row, signs[new] = factor[new], entering_sign
            row[count] = pivot = pivot_of(gram[new, new], dot(row, row, count))
            whitened[count] = (entering_sign - dot(row, whitened, count)) / pivot
            for j in idle:
                factor[j, count] = column[j] = (gram[new, j] - products[slot, j]) / pivot
                slopes[j] += column[j] * whitened[count]
            prepared -= 1
            if prepared:
                _with_term(direction, whitened[count] / pivot, regressions[slot], count)
                for m in range(prepared + 1):
                    if m != slot:
                        own = column[ahead[m]]
                        _with_term(regressions[m], own / pivot, regressions[slot], count)
                        add_multiple(products[m], own, column, size)
                ahead[slot] = ahead[prepared]
                copy(products[slot], products[prepared], size)
                copy(regressions[slot], regressions[prepared], count + 1)
            count += 1
        elif leaving >= 0:
            old = order[leaving]
            w[old], gradient[old] = 0.0, alpha * signs[old]
            remove(factor, order, count, leaving, size)
            count, prepared, left = count - 1, 0, left + 1
            for i in range(count):
                whitened[i] = signs[order[i]]
            solve_lower(factor, order, count, whitened)
            dots(factor, order[count:], whitened[None], count, slopes[None])

        stalled = 0 if step > 0 else stalled + 1
        if step > 0:
            if found == len(breakpoints):
                longer = np.empty((2 * found, size + 1))
                for k in range(found):
                    copy(longer[k], breakpoints[k], size + 1)
                breakpoints = longer
            copy(breakpoints[found], w, size)
            breakpoints[found, size] = alpha
            found += 1
    return breakpoints, found


def interpolate(breakpoints: Floats, alphas: Floats, out: Floats) -> None:
    """The w at falling `alphas`, from the rows that `homotopy` gives."""
    size, above = breakpoints.shape[1] - 1, 0
    for row in range(len(alphas)):
        while above + 1 < len(breakpoints) and breakpoints[above + 1, size] >= alphas[row]:
            above += 1
        upper, lower = breakpoints[above], breakpoints[min(above + 1, len(breakpoints) - 1)]
        share = 0.0
        if upper[size] > alphas[row] > lower[size]:
            share = (upper[size] - alphas[row]) / (upper[size] - lower[size])
        for j in range(size):
            out[row, j] = upper[j] + share * (lower[j] - upper[j])
