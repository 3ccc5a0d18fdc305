"""The conditions that lasso and elastic net must meet, and an active-set method that meets them.

Both minimise ½wᵀGw − cᵀw + α‖w‖₁ + ½μ‖w‖₂², with `gram` = [[G, c], [cᵀ, ·]]. With g = c − Gw − μw,
w is optimal when gⱼ = α·sign(wⱼ) for the active terms and |gⱼ| ≤ α for the others.
α and μ are fixed shares of λ.
"""

import math

import numpy as np

from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.kernels.cholesky import append, remove, solve_lower, solve_upper
from lsq_gui.core.kernels.vectors import aligned, copy, dot, dot_of_four, entries, four_of

ROUNDING = 2e-15  # of a gradient, relative to the sizes of what was added up to get it
_TERMS_A_ROUND = 30  # a new factor costs about as much as one round for every so many terms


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


def first_to_vanish(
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


def _subtract_products(gram: Floats, w: Floats, order: Ints, count: int, out: Floats) -> None:
    """Take Gw from `out`."""
    for i in range(0, count, 4):
        rows = a, b, c, d = four_of(order, i, count)
        own = w[a], w[b] * (b != a), w[c] * (c != b), w[d] * (d != c)
        for k in range(len(out)):
            out[k] -= dot_of_four(own, entries(gram, rows, k))


def active_set(gram: Floats, lambdas: Floats, costs: Floats, out: Floats, stop: Ints) -> None:
    """Solve for each λ in turn, starting from out[0] and then from the previous solution.

    `costs` has three rows, which give each term's α for a positive and for a negative coefficient,
    and its μ, at λ = 1. An infinite α forbids that sign.

    Each round takes a Newton step on the active terms, dropping those that would change sign,
    and then admits the terms that break their condition. The gradient is computed afresh in
    every round, so errors do not build up.
    """
    size = len(gram) - 1
    factor, order = aligned(size, size), np.arange(size)
    w, signs, gradient = np.zeros(size), np.zeros(size), np.empty(size)
    direction, ridges, unpenalised = np.empty(size), np.empty(size), np.empty(size)
    copy(w, out[0], size)
    lengths, count = np.empty(size), 0
    for j in range(size):
        lengths[j] = math.sqrt(gram[j, j])
        if w[j] != 0:
            signs[j] = 1.0 if w[j] > 0 else -1.0
            order[j], order[count] = order[count], j
            count += 1

    factored, turn, has_ridge = 0.0, 0, dot(costs[2], costs[2], size) > 0
    for solved in range(len(lambdas)):
        lam = lambdas[solved]
        # A factor for a slightly larger μ still gives steps that converge fast, and with many
        # terms a few more rounds cost less than a new one.
        is_close = lam <= factored <= 2 * lam or not has_ridge
        if solved == 0 or not is_close or _TERMS_A_ROUND * turn >= count:
            factored = lam
            for j in range(size):
                ridges[j] = lam * costs[2, j]
            append(gram, ridges, factor, order, 0, count)
        for turn in range(100 + 10 * size):
            if stop[0]:
                return
            if turn or not solved:  # otherwise w is as the last round saw it
                noise = math.sqrt(gram[size, size])
                copy(unpenalised, gram[size], size)
                for i in range(count):
                    noise += lengths[order[i]] * abs(w[order[i]])
                _subtract_products(gram, w, order, count, unpenalised)
            for j in range(size):
                gradient[j] = unpenalised[j] - lam * costs[2, j] * w[j]
            inside, outside = 0.0, 0.0
            for i in range(size):
                j = order[i]
                if i >= count:
                    signs[j] = 1.0 if gradient[j] > 0 else -1.0
                alpha = lam * costs[0 if signs[j] > 0 else 1, j]
                gradient[j] -= alpha * signs[j]  # what the penalty leaves of it
                allowed = 1e-10 * lam * costs[0, j] + ROUNDING * noise * lengths[j]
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
                append(gram, ridges, factor, order, before, count)
            remaining = 1.0
            while not stop[0]:
                for i in range(count):
                    direction[i] = remaining * gradient[order[i]]
                solve_lower(factor, order, count, direction)
                solve_upper(factor, order, count, direction[None])
                step, leaving = first_to_vanish(w, signs, order, direction, count, 1.0)
                for i in range(count):
                    w[order[i]] += step * direction[i]
                if leaving < 0:
                    break
                w[order[leaving]] = 0.0
                remove(factor, order, count, leaving, count - 1)
                count -= 1
                remaining *= 1 - step
        for j in range(size):
            out[solved, j] = w[j]


def active_sets(out: Floats, grams: Floats, lam: float, costs: Floats, stop: Ints) -> None:
    """`active_set` at one λ for several problems, each with its row of `out`."""
    lambdas = np.full(1, lam)
    for k in range(len(out)):
        active_set(grams[k], lambdas, costs[k], out[k : k + 1], stop)
