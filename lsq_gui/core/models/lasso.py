"""The lasso, and elastic net, which adds a share of ridge's penalty to it."""

from dataclasses import replace
from functools import partial

from lsq_gui.core.models.estimator import Estimator, ModelOption, Prior, Script
from lsq_gui.core.models.least_squares import LEAST_SQUARES
from lsq_gui.core.solvers.elastic_net import ElasticNet
from lsq_gui.core.solvers.lasso import Lasso, LassoStack
from lsq_gui.core.solvers.problem import Problem
from lsq_gui.options import SHARE

_PYTHON = """\
from sklearn import linear_model

# Minimise mean((t - Zw)^2) + lam * (rho * sum(|w|) + (1 - rho) * sum(w^2) / s).
# scikit-learn halves the first term.
rho = {{ rho }}
l1, l2 = lam * rho / 2, lam * (1 - rho) / s
model = linear_model.ElasticNet(
    alpha=l1 + l2, l1_ratio=l1 / (l1 + l2),
    fit_intercept=False, precompute=len(t) > Z.shape[1], tol=1e-13, max_iter=10**7,
)
w = model.fit(Z, t).coef_
"""
_R = """\
{% if is_flat %}
w <- numeric(ncol(Z))  # the target is constant, which glmnet refuses
{% else %}
{% if not centred %}
# glmnet drops constant columns. Negating one row prevents that, and changes no squared error.
Z[1, ] <- -Z[1, ]
t[1] <- -t[1]
{% endif %}
# Minimise mean((t - Zw)^2) + lam * (rho * sum(|w|) + (1 - rho) * sum(w^2) / s).
# glmnet halves the first term, and divides the last by the root mean square of t.
rho <- {{ rho }}
l1 <- lam * rho / 2
l2 <- lam * (1 - rho) / s * sqrt(mean(t^2))
model <- glmnet::glmnet(cbind(Z, 0), t, alpha = l1 / (l1 + l2), lambda = l1 + l2,
                        intercept = FALSE, standardize = FALSE, thresh = 1e-24, maxit = 1e8)
w <- as.numeric(model$beta)[seq_len(ncol(Z))]  # the column of zeros: glmnet asks for two at least
{% endif %}
"""


def _script(l1_ratio: float, problem: Problem, lam: float) -> Script:
    values = {"rho": l1_ratio, "is_flat": not problem.varies[-1]}
    return Script(_PYTHON, _R, values, needs=("scikit-learn", "glmnet"))


LASSO = Estimator(
    "lasso",
    "Lasso",
    "Penalises absolute coefficients. Sets some to exactly zero, which selects terms.",
    Lasso,
    partial(_script, 1),
    penalty="λ Σ |wⱼ|",
    at_zero=LEAST_SQUARES,
    why_no_tests="the same data chose these terms and shrank their coefficients",
    prior=Prior(
        "Laplace prior of scale b: λ = 2σ²/(n·b)",
        lambda sigma, count, scale: 2 * sigma**2 / (count * scale),
        lambda sigma, count, lam: 2 * sigma**2 / (count * lam),
    ),
    selects=True,
    is_separable=True,
    effort=0.1,
    stack_path=LassoStack,
)


def _elastic_net(l1_ratio: float) -> Estimator:
    return replace(
        LASSO,
        name="elastic-net",
        title="Elastic net",
        short_title="Elastic",
        summary="Mixes both penalties. Selects terms, and keeps correlated ones together.",
        path=Lasso if l1_ratio == 1 else partial(ElasticNet, l1_ratio=l1_ratio),
        script=partial(_script, l1_ratio),
        penalty="λ (ρ Σ |wⱼ| + (1 − ρ) Σ wⱼ²/s)",
        prior=None,
        effort=1.0,
        stack_path=None,
        details=lambda problem: {"ρ and s": f"{l1_ratio:.4g} and {problem.target_scale:.4g}"},
    )


L1_RATIO = ModelOption(
    "l1_ratio",
    0.5,
    SHARE,
    "Elastic net's share of the lasso's penalty. Near 0 it is ridge; at 1 it is the lasso.",
    check=(lambda ratio: 0 < ratio <= 1, "The L1 ratio must be above 0 and at most 1; 0 is ridge."),
    title="L1 ratio",
    suits=lambda estimator: estimator.name == "elastic-net",
    suits_any_family=True,
    apply=lambda _, ratio: _elastic_net(ratio),
)
ELASTIC_NET = _elastic_net(L1_RATIO.default)
