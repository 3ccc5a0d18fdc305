"""The inner loops of lasso and elastic net.

Both minimise ½wᵀGw − cᵀw + α‖w‖₁ + ½μ‖w‖₂², with `gram` = [[G, c], [cᵀ, ·]]. With g = c − Gw − μw,
w is optimal when gⱼ = α·sign(wⱼ) for the active terms and |gⱼ| ≤ α for the others.
α and μ are fixed shares of λ.

Both keep a Cholesky factor of the active terms: row j of `factor` holds term j's coordinates in
the orthonormal basis that the first `count` terms of `order` span.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from lsq_gui.core.arrays import Floats, Ints

ROUNDING = 2e-15  # of a gradient, relative to the sizes of what was added up to get it
# A term that all but depends on the active ones gets this share of its square as its pivot.
# The result is then exact for a G that differs by no more than its own rounding.
_MIN_PIVOT = 1e-15
_AHEAD, _CACHED_TERMS = 8, 200  # with more terms than the cache holds, one pass serves several
_TERMS_A_ROUND = 30  # a new factor costs about as much as one round for every so many terms


def _dot(a: Floats, b: Floats, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += a[i] * b[i]
    return total


def _dots(factor: Floats, rows: Ints, vectors: Floats, count: int, out: Floats) -> None:
    """out[m, j] = vectors[m]·factor[j] for each j in `rows`, which are read four at a time."""
    last = len(rows) - 1
    for i in range(0, len(rows), 4):
        a, b = rows[i], rows[min(i + 1, last)]
        c, d = rows[min(i + 2, last)], rows[min(i + 3, last)]
        for m in range(len(vectors)):
            first = second = third = fourth = 0.0
            for k in range(count):
                first += factor[a, k] * vectors[m, k]
                second += factor[b, k] * vectors[m, k]
                third += factor[c, k] * vectors[m, k]
                fourth += factor[d, k] * vectors[m, k]
            out[m, a], out[m, b], out[m, c], out[m, d] = first, second, third, fourth


def _add_multiple(out: Floats, multiple: float, a: Floats, count: int) -> None:
    for i in range(count):
        out[i] += multiple * a[i]


def _copy(out: Floats, a: Floats, count: int) -> None:
    for i in range(count):
        out[i] = a[i]


def _pivot(row: Floats, square: float, count: int) -> float:
    # A negative remainder shows how large the rounding is, and a smaller pivot would amplify it.
    return math.sqrt(max(abs(square - _dot(row, row, count)), _MIN_PIVOT * square))


def _solve_lower(factor: Floats, order: Ints, count: int, values: Floats) -> None:
    for i in range(count):
        row = factor[order[i]]
        values[i] = (values[i] - _dot(row, values, i)) / row[i]


def _solve_upper(factor: Floats, order: Ints, count: int, sides: Floats) -> None:
    """Solve each row of `sides` with the factor's transpose, in place and four terms at a time."""
    whole = count - count % 4
    for values in sides:
        for i in range(count - 1, whole - 1, -1):
            row = factor[order[i]]
            values[i] /= row[i]
            _add_multiple(values, -values[i], row, i)
    for panel in range(whole // 4):
        i = whole - 4 - 4 * panel
        p, q = factor[order[i]], factor[order[i + 1]]
        r, s = factor[order[i + 2]], factor[order[i + 3]]
        for m in range(len(sides)):
            values = sides[m]
            # Reciprocals do not wait for the values, as divisions would.
            d = values[i + 3] * (1 / s[i + 3])
            c = (values[i + 2] - d * s[i + 2]) * (1 / r[i + 2])
            b = (values[i + 1] - d * s[i + 1] - c * r[i + 1]) * (1 / q[i + 1])
            a = (values[i] - d * s[i] - c * r[i] - b * q[i]) * (1 / p[i])
            values[i], values[i + 1], values[i + 2], values[i + 3] = a, b, c, d
            for k in range(i):
                values[k] -= a * p[k] + b * q[k] + c * r[k] + d * s[k]


def _rotate(row: Floats, cosines: Floats, sines: Floats, count: int) -> float:
    """Turn each pair of neighbours in `row` in order; give what is carried out at the end."""
    carried = row[0]
    for k in range(count):
        following = row[k + 1]
        row[k] = cosines[k] * carried + sines[k] * following
        carried = cosines[k] * following - sines[k] * carried
    return float(carried)


def _rotate_four(
    p: Floats, q: Floats, r: Floats, s: Floats, cosines: Floats, sines: Floats, count: int
) -> None:
    """`_rotate` four rows at once, since within one row each turn waits for the last."""
    a, b, c, d = p[0], q[0], r[0], s[0]
    for k in range(count):
        cosine, sine = cosines[k], sines[k]
        p[k], a = cosine * a + sine * p[k + 1], cosine * p[k + 1] - sine * a
        q[k], b = cosine * b + sine * q[k + 1], cosine * q[k + 1] - sine * b
        r[k], c = cosine * c + sine * r[k + 1], cosine * r[k + 1] - sine * c
        s[k], d = cosine * d + sine * s[k + 1], cosine * s[k + 1] - sine * d


def _remove(factor: Floats, order: Ints, count: int, place: int, tracked: int) -> None:
    """Move a term to the end of the active ones, rotating the first `tracked` rows to match."""
    leaving = order[place]
    for i in range(place + 1, count):
        factor[leaving, i] = 0.0
        order[i - 1] = order[i]
    order[count - 1] = leaving
    turns, tail = count - 1 - place, factor[:, place:]
    cosines, sines = np.empty(turns), np.empty(turns)
    for k in range(turns):
        row = factor[order[place + k], place:]
        carried = _rotate(row, cosines, sines, k)
        row[k] = length = math.hypot(carried, row[k + 1])
        cosines[k], sines[k] = carried / length, row[k + 1] / length
    whole = tracked - (tracked - count + 1) % 4
    for i in range(count - 1, whole, 4):
        p, q, r, s = tail[order[i]], tail[order[i + 1]], tail[order[i + 2]], tail[order[i + 3]]
        _rotate_four(p, q, r, s, cosines, sines, turns)
    for i in range(whole, tracked):
        _rotate(tail[order[i]], cosines, sines, turns)


def _first_to_vanish(
    w: Floats, signs: Floats, order: Ints, direction: Floats, count: int, step: float
) -> tuple[float, int]:
    """Shorten a step to where the first coefficient reaches zero, and give its place."""
    place = -1
    for i in range(count):
        shrinking = -signs[order[i]] * direction[i]
        size = max(signs[order[i]] * w[order[i]], 0.0)
        if size < step * shrinking:
            step, place = size / shrinking, i
    return step, place


def _with_term(coefficients: Floats, own: float, regression: Floats, count: int) -> None:
    """Update `count` coefficients for one more term, given its `regression` on their terms."""
    _add_multiple(coefficients, -own, regression, count)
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
    gram: Floats, lowest: float, factor: Floats, breakpoints: Floats, stop: Ints
) -> tuple[Floats, int]:
    """The lasso's breakpoints from the empty model down to α = `lowest`.

    `factor` is room for each term × the most that may be active. `breakpoints` is room too; it is
    given back, longer if need be, with rows (w, α) and how many are filled. Between two, w
    moves by d = G⁻¹·signs on the active terms and g by −Gd for each unit that α falls.

    Reading the factor takes most of the time, so one reading prepares the next few terms to enter.
    Term `ahead[m]` has its row's products with all the rows in `products[m]`, and its regression
    on the active terms in `regressions[m]`.
    """
    size, most_active = factor.shape
    order = np.arange(size)
    w, signs, slopes = np.zeros(size), np.zeros(size), np.zeros(size)
    gradient, lengths = np.empty(size), np.empty(size)
    whitened, direction, column = np.empty(size), np.empty(size), np.zeros(size)
    ahead, prepared, left = np.arange(2 * _AHEAD), 0, 0
    products, regressions = np.zeros((2 * _AHEAD, size)), np.empty((2 * _AHEAD, size))
    alpha = lowest
    for j in range(size):
        gradient[j], lengths[j] = gram[size, j], math.sqrt(gram[j, j])
        alpha = max(alpha, abs(gradient[j]))
    negligible = 1e-15 * alpha
    _copy(breakpoints[0], w, size)
    breakpoints[0, size] = alpha
    found, count, stalled = 1, 0, 0

    while alpha > lowest and stalled <= 3 * size and found <= 50 * most_active and not stop[0]:
        if not prepared:
            _copy(direction, whitened, count)
            _solve_upper(factor, order, count, direction[None])
        longest, leaving = _first_to_vanish(w, signs, order, direction, count, alpha - lowest)

        if not math.isfinite(_dot(direction, direction, count)):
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
                    _copy(regressions[m], factor[ahead[m]], count)
                _dots(factor, idle, regressions[slot:prepared], count, products[slot:])
                if prepared > 1:
                    _solve_upper(factor, order, count, regressions[slot:prepared])
            row, signs[new] = factor[new], entering_sign
            row[count] = pivot = _pivot(row, gram[new, new], count)
            whitened[count] = (entering_sign - _dot(row, whitened, count)) / pivot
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
                        _add_multiple(products[m], own, column, size)
                ahead[slot] = ahead[prepared]
                _copy(products[slot], products[prepared], size)
                _copy(regressions[slot], regressions[prepared], count + 1)
            count += 1
        elif leaving >= 0:
            old = order[leaving]
            w[old], gradient[old] = 0.0, alpha * signs[old]
            _remove(factor, order, count, leaving, size)
            count, prepared, left = count - 1, 0, left + 1
            for i in range(count):
                whitened[i] = signs[order[i]]
            _solve_lower(factor, order, count, whitened)
            _dots(factor, order[count:], whitened[None], count, slopes[None])

        stalled = 0 if step > 0 else stalled + 1
        if step > 0:
            if found == len(breakpoints):
                longer = np.empty((2 * found, size + 1))
                for k in range(found):
                    _copy(longer[k], breakpoints[k], size + 1)
                breakpoints = longer
            _copy(breakpoints[found], w, size)
            breakpoints[found, size] = alpha
            found += 1
    return breakpoints, found


def interpolate(breakpoints: Floats, alphas: Floats, out: Floats) -> None:
    """The w at falling `alphas`, from the rows that `homotopy` gives."""
    size, above = breakpoints.shape[1] - 1, 0
    for row in range(len(alphas)):
        while above + 1 < len(breakpoints) and breakpoints[above + 1, size] >= alphas[row]:
            above += 1
        upper, lower, share = (
            breakpoints[above],
            breakpoints[min(above + 1, len(breakpoints) - 1)],
            0.0,
        )
        if upper[size] > alphas[row] > lower[size]:
            share = (upper[size] - alphas[row]) / (upper[size] - lower[size])
        for j in range(size):
            out[row, j] = upper[j] + share * (lower[j] - upper[j])


def breaches(
    gram: Floats,
    products: Floats,
    w: Floats,
    lambdas: Floats,
    alpha_share: float,
    ridge_share: float,
    out: Floats,
) -> None:
    """By how much each row of `w` breaks its conditions at worst; `products` is Gw."""
    size = len(gram) - 1
    for row in range(len(w)):
        alpha, ridge, worst = lambdas[row] * alpha_share, lambdas[row] * ridge_share, 0.0
        for j in range(size):
            value = w[row, j]
            gradient = gram[size, j] - products[row, j] - ridge * value
            breach = abs(gradient - math.copysign(alpha, value)) if value else abs(gradient) - alpha
            worst = worst if breach <= worst else breach
        out[row] = worst


def _append(
    gram: Floats, ridges: Floats, factor: Floats, order: Ints, start: int, end: int
) -> None:
    """Extend the factor from `start` terms to `end`, several for each reading of it."""
    products = np.empty((1, len(order)))
    for first in range(start, end, 2 * _AHEAD):
        last = min(first + 2 * _AHEAD, end)
        for i in range(last):
            old, later = order[i], order[max(first, i + 1) : last]
            if i >= first:
                factor[old, i] = _pivot(factor[old], gram[old, old] + ridges[old], i)
            _dots(factor, later, factor[old : old + 1], i, products)
            for j in later:
                factor[j, i] = (gram[j, old] - products[0, j]) / factor[old, i]


def active_set(gram: Floats, lambdas: Floats, costs: Floats, out: Floats, stop: Ints) -> None:
    """Solve for each λ in turn, starting from out[0] and then from the previous solution.

    `costs` has three rows, which give each term's α for a positive and for a negative coefficient,
    and its μ, at λ = 1. An infinite α forbids that sign.

    Each round takes a Newton step on the active terms, dropping those that would change sign,
    and then admits the terms that break their condition. The gradient is computed afresh in
    every round, so errors do not build up.
    """
    size = len(gram) - 1
    factor, order = np.empty((size, size)), np.arange(size)
    w, signs, gradient = np.zeros(size), np.zeros(size), np.empty(size)
    direction, ridges, unpenalised = np.empty(size), np.empty(size), np.empty(size)
    _copy(w, out[0], size)
    count = 0
    for j in range(size):
        if w[j] != 0:
            signs[j] = 1.0 if w[j] > 0 else -1.0
            order[j], order[count] = order[count], j
            count += 1

    factored, turn, has_ridge = 0.0, 0, _dot(costs[2], costs[2], size) > 0
    for solved in range(len(lambdas)):
        lam = lambdas[solved]
        # A factor for a slightly larger μ still gives steps that converge fast, and with many
        # terms a few more rounds cost less than a new one.
        is_close = lam <= factored <= 2 * lam or not has_ridge
        if solved == 0 or not is_close or _TERMS_A_ROUND * turn >= count:
            factored = lam
            for j in range(size):
                ridges[j] = lam * costs[2, j]
            _append(gram, ridges, factor, order, 0, count)
        for turn in range(100 + 10 * size):
            if stop[0]:
                return
            if turn or not solved:  # otherwise w is as the last round saw it
                noise = math.sqrt(gram[size, size])
                _copy(unpenalised, gram[size], size)
                for j in order[:count]:
                    _add_multiple(unpenalised, -w[j], gram[j], size)
                    noise += math.sqrt(gram[j, j]) * abs(w[j])
            for j in range(size):
                gradient[j] = unpenalised[j] - lam * costs[2, j] * w[j]
            inside, outside = 0.0, 0.0
            for i in range(size):
                j = order[i]
                if i >= count:
                    signs[j] = 1.0 if gradient[j] > 0 else -1.0
                alpha = lam * costs[0 if signs[j] > 0 else 1, j]
                gradient[j] -= alpha * signs[j]  # what the penalty leaves of it
                allowed = 1e-10 * lam * costs[0, j] + ROUNDING * noise * math.sqrt(gram[j, j])
                if i < count:
                    inside = max(inside, abs(gradient[j]) - allowed)
                else:
                    outside = max(outside, signs[j] * gradient[j] - allowed)
            if inside <= 0 and outside <= 0:
                break
            if outside > 0 and (turn > 0 or inside <= 0):
                before = count
                for i in range(count, size):
                    j = order[i]
                    if signs[j] * gradient[j] >= (0.1 if has_ridge else 0.99) * outside:
                        order[i], order[count] = order[count], j
                        count += 1
                        if not has_ridge:
                            break  # several at once could depend on each other
                _append(gram, ridges, factor, order, before, count)
            remaining = 1.0
            while not stop[0]:
                for i in range(count):
                    direction[i] = remaining * gradient[order[i]]
                _solve_lower(factor, order, count, direction)
                _solve_upper(factor, order, count, direction[None])
                step, leaving = _first_to_vanish(w, signs, order, direction, count, 1.0)
                for i in range(count):
                    w[order[i]] += step * direction[i]
                if leaving < 0:
                    break
                w[order[leaving]] = 0.0
                _remove(factor, order, count, leaving, count - 1)
                count -= 1
                remaining *= 1 - step
        for j in range(size):
            out[solved, j] = w[j]


def active_sets(out: Floats, grams: Floats, lam: float, costs: Floats, stop: Ints) -> None:
    """`active_set` at one λ for several problems, each with its row of `out`."""
    lambdas = np.full(1, lam)
    for k in range(len(out)):
        active_set(grams[k], lambdas, costs[k], out[k : k + 1], stop)


HELPERS = (
    active_set,
    _dot,
    _dots,
    _add_multiple,
    _copy,
    _choose_next,
    _with_term,
    _pivot,
    _solve_lower,
    _solve_upper,
    _rotate,
    _rotate_four,
    _remove,
    _first_to_vanish,
    _append,
)
SIGNATURES: dict[Callable[..., Any], str] = {
    homotopy: "(f8[:, ::1], f8, f8[:, ::1], f8[:, ::1], u1[::1])",
    interpolate: "(f8[:, ::1], f8[::1], f8[:, ::1])",
    breaches: "(f8[:, ::1], f8[:, ::1], f8[:, :], f8[:], f8, f8, f8[::1])",
    active_sets: "(f8[:, ::1], f8[:, :, ::1], f8, f8[:, :, ::1], u1[::1])",
    active_set: "(f8[:, ::1], f8[:], f8[:, ::1], f8[:, ::1], u1[::1])",
}
