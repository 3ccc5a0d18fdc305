"""Logistic and Poisson fits beside glmnet and scikit-learn, on the same data in the same run."""

from statistics import geometric_mean

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, PoissonRegressor

import lsq_gui
from tests.benchmarks.engine import glmnet_seconds
from tests.benchmarks.workloads import correlated, duration, frame, print_table, seconds

SHAPES = [(442, 10), (10_000, 100), (200_000, 50)]
PEERS = {
    "binomial": LogisticRegression(alpha=0, solver="newton-cholesky"),
    "poisson": PoissonRegressor(alpha=0, solver="newton-cholesky"),
}


def events(family, shape):
    (x, eta), rng = correlated(*shape), np.random.default_rng(shape[0])
    eta = (eta - eta.mean()) / eta.std()
    return x, (
        rng.random(len(x)) < expit(2 * eta)
        if family == "binomial"
        else rng.poisson(np.exp(eta / 2))
    ) * 1.0


def rows():
    ratios = []
    for family, peer in PEERS.items():
        for shape in SHAPES:
            x, y = events(family, shape)
            data, options = frame(x, y), {"family": family}
            ours = seconds(lambda d=data, o=options: lsq_gui.fit(d, model="lasso", **o).to_dict())
            ratios.append((theirs := glmnet_seconds(x, y, family)) / ours)
            plain = seconds(lambda d=data, o=options: lsq_gui.fit(d, **o).fit.coefficients, 2)
            newton = seconds(lambda x=x, y=y, peer=peer: peer.fit(x, y), 2)
            lasso = duration(ours), duration(theirs), f"{ratios[-1]:.1f}×"
            yield (
                family,
                f"{shape[0]:,} × {shape[1]}",
                *lasso,
                duration(plain),
                f"{newton / plain:.2f}×",
            )
    yield "geometric mean", "", "", "", f"{geometric_mean(ratios):.1f}×", "", ""


def speed():
    header = ["family", "rows × terms", "lasso with CV", "cv.glmnet", "faster by"]
    print_table("Families", [*header, "no penalty, no folds", "over newton-cholesky"], rows())
