"""Seeded tables for the advice: clean ones, and ones with one fault that is large enough to matter.

Each function gives the data and the options of a fit. `python -m tests.levels.faults` prints how
often a clean table gets a remark, and how often the first remark names the fault.
"""

import sys
from collections import Counter

import numpy as np

import lsq_gui

CLEAN, FAULTY = {}, {}
CLEAN_SIZES = 6, 8, 12, 20, 40, 100, 1000, 100_000


def clean(make):
    CLEAN[make.__name__] = make
    return make


def faulty(code, *sizes):
    def register(make):
        FAULTY[make.__name__] = code, sizes, make
        return make

    return register


def plane(rng, rows, features=3):
    """The columns, and the mean of the target."""
    x = rng.normal(size=(min(features, max(rows // 4, 1)), rows))
    return {f"x{k + 1}": own for k, own in enumerate(x)}, 10 + np.array(
        [1, -0.7, 0.5, 0, 0.3, 0, 1, 0.2]
    )[: len(x)] @ x


@clean
def line(rng, rows):
    x = np.sort(rng.uniform(1, 10, rows))
    return {"x": x, "y": 2 + x + rng.normal(size=rows)}, {}


@clean
def several(rng, rows):
    columns, mean = plane(rng, rows, 8)
    return columns | {"y": mean + rng.normal(size=rows)}, {}


@clean
def experiment(rng, rows):
    dose, group = np.resize([1.0, 2, 4], rows), np.arange(rows) * 2 // rows
    y = (20 + dose + group + rng.normal(size=rows)).round(1)
    return {"dose": dose, "arm": np.array(["a", "b"])[group], "y": y}, {}


@clean
def survey(rng, rows):
    columns, mean = plane(rng, rows, 2)
    columns |= {"children": rng.integers(0, 5, rows), "town": rng.choice([*"abcdefgh"], rows)}
    y = np.rint(10 * (mean + columns["children"] / 3 + rng.normal(size=rows)))
    return columns | {"y": y}, {"features": [*columns][: -1 if rows > 8 else -2]}


@clean
def series(rng, rows):
    days = np.arange(rows)
    return {"day": days.astype("datetime64[D]"), "y": 3 * days / rows + rng.normal(size=rows)}, {}


@clean
def yes_or_no(rng, rows):
    columns, mean = plane(rng, rows := max(rows, 30))
    return columns | {"y": rng.random(rows) < 1 / (1 + np.exp(10 - mean))}, {"target": "y"}


@clean
def events(rng, rows):
    columns, mean = plane(rng, rows := max(rows, 20))
    return columns | {"y": rng.poisson(np.exp(mean / 2 - 4))}, {"family": "poisson"}


@clean
def shrunk(rng, rows):
    return several(rng, rows)[0], {"model": rng.choice(["ridge", "lasso"])}


@faulty("curvature", 12, 40, 300, 20_000)
def bend(rng, rows):
    x = np.linspace(0, 10, rows)
    return {"x": x, "y": x + 0.25 * (x - 5) ** 2 + rng.normal(size=rows) * min(rows / 30, 1)}, {}


@faulty("curvature", 100, 3000)
def bend_among_others(rng, rows):
    columns, mean = plane(rng, rows, 6)
    return columns | {"y": mean + 0.8 * columns["x2"] ** 2 + rng.normal(size=rows)}, {}


@faulty("lack_of_fit", 27, 90)
def surface(rng, rows):
    a, b = np.resize([-1.0, 0, 1], rows), np.resize(np.repeat([-1.0, 0, 1], 3), rows)
    return {"a": a, "b": b, "y": a + 2 * (a * b - a**2 - b**2) + rng.normal(size=rows) / 2}, {}


@faulty("log", 30, 300, 5000)
def logarithmic(rng, rows):
    x, other = rng.lognormal(2, 1.3, rows), rng.normal(size=rows)
    return {"x": x, "other": other, "y": 3 * np.log(x) + other + rng.normal(size=rows)}, {}


@faulty("interaction", 80, 2000)
def crossed(rng, rows):
    columns, mean = plane(rng, rows)
    return columns | {"y": mean + columns["x1"] * columns["x2"] + rng.normal(size=rows)}, {}


@faulty("influence", 12, 50, 1000)
def remote_row(rng, rows):
    data = line(rng, rows)[0]
    data["x"][rows // 2], data["y"][rows // 2] = 25 + rows / 20, 0
    return data, {}


@faulty("influence", 15, 200)
def wild_row(rng, rows):
    data = several(rng, rows)[0]
    data["y"][rows // 3] += 14
    return data, {}


@faulty("outliers", 30, 200, 10_000)
def masked(rng, rows):
    data, count = line(rng, rows)[0], rows // 8
    data["x"][:count], data["y"][:count] = rng.normal(11, 0.3, count), rng.normal(0, 1, count)
    return data, {}


@faulty("outliers", 60, 2000)
def scattered(rng, rows):
    data = several(rng, rows)[0]
    data["y"][rng.choice(rows, rows // 12, False)] += rng.uniform(10, 20, rows // 12)
    return data, {}


@faulty("spread", 100, 500, 20_000)
def fan(rng, rows):
    x = rng.uniform(1, 10, rows)
    return {"x": x, "y": 2 * x + 0.5 * x * rng.normal(size=rows)}, {}


@faulty("spread", 100, 2000)
def multiplicative(rng, rows):
    columns, mean = plane(rng, rows)
    return columns | {"y": np.exp(mean / 2 + rng.normal(size=rows) / 3)}, {}


@faulty("counts", 60, 400, 10_000)
def counted(rng, rows):
    return events(rng, rows)[0], {}


@faulty("counts", 60, 1000)
def proportions(rng, rows):
    x = rng.uniform(-5, 5, rows)
    return {"x": x, "y": rng.binomial(30, 1 / (1 + np.exp(-x))) / 30}, {}


@faulty("codes", 40, 400, 10_000)
def coded(rng, rows):
    (columns, mean), g = plane(rng, rows), rng.integers(1, 6, rows)
    return columns | {
        "g": g,
        "y": mean + np.array([0, 3, -2, 2, -1])[g - 1] + rng.normal(size=rows),
    }, {}


@faulty("groups", 60, 400, 30_000)
def subjects(rng, rows):
    (columns, mean), who = plane(rng, rows), np.arange(rows) // 6
    y = mean + 1.5 * rng.normal(size=rows)[who] + rng.normal(size=rows)
    return columns | {"who": [f"s{k}" for k in who], "y": y}, {"features": [*columns]}


@faulty("order", 60, 300, 10_000)
def drifting(rng, rows):
    columns, mean = plane(rng, rows, 2)
    noise = np.convolve(rng.normal(size=rows + 39), 0.8 ** np.arange(40), "valid")
    return {"day": np.arange(rows).astype("datetime64[D]")} | columns | {"y": mean + noise}, {}


@faulty("duplicates", 30, 300, 30_000)
def copied(rng, rows):
    again = np.append(np.arange(rows), rng.choice(rows, rows // 2))
    return {name: own[again] for name, own in several(rng, rows)[0].items()}, {}


@faulty("leak", 20, 300, 10_000)
def given_away(rng, rows):
    data = several(rng, rows)[0]
    return {"other": (data["y"] * 2.2 + 32).round(2)} | data, {}


@faulty("overfit", 40, 150)
def too_many(rng, rows):
    x = rng.normal(size=(int(0.7 * rows), rows))
    return {f"x{k}": own for k, own in enumerate(x)} | {"y": x[0] + rng.normal(size=rows)}, {}


@faulty("dependence", 30, 300, 10_000)
def twins(rng, rows):
    data = several(rng, rows)[0]
    return {"twin": data["x1"] + rng.normal(size=rows) / 20} | data, {}


@faulty("cycle", 100, 1000)
def seasonal(rng, rows):
    t = np.arange(rows)
    return {"t": t, "y": t / rows + 1.5 * np.sin(2 * np.pi * t / 12) + rng.normal(size=rows)}, {}


def first_codes(make, rows, runs):
    """How often each code comes first; "" stands for no remark."""
    found = Counter()
    for seed in range(runs):
        data, options = make(np.random.default_rng([seed, rows]), rows)
        remarks = lsq_gui.fit(data, **options).advice()
        found[remarks[0]["code"] if remarks else ""] += 1
    return found


def main(runs=100, *names):
    cases = {name: ("", CLEAN_SIZES, make) for name, make in CLEAN.items()} | FAULTY
    for name, (code, sizes, make) in cases.items():
        for rows in sizes if not names or name in names else ():
            found = first_codes(make, rows, total := int(runs) // (1 + 4 * (rows >= 5000)))
            print(
                f"{name}, {rows:,} rows: {found.pop(code, 0) / total:.0%} {dict(found) or ''}",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
