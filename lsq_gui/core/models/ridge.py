"""Ridge, which is also the posterior mean under a Gaussian prior."""

import math

from lsq_gui.core.arrays import Floats
from lsq_gui.core.models.estimator import (
    VALIDATED_RULES,
    Estimator,
    FittedModel,
    LambdaRule,
    Prior,
    Script,
    SpreadRequest,
)
from lsq_gui.core.models.least_squares import LEAST_SQUARES
from lsq_gui.core.solvers.path import Path
from lsq_gui.core.solvers.ridge import Ridge
from lsq_gui.core.uncertainty import bayes
from lsq_gui.core.uncertainty.spread import Spread


def _as_ridge(path: Path) -> Ridge:
    assert isinstance(path, Ridge)
    return path


def _posterior(model: FittedModel, asked: SpreadRequest) -> Spread | None:
    at_lambda = bayes.posterior(model.smoother[0], model.lam, model.loss, asked.sigma)
    is_averaged = asked.is_lambda_chosen and at_lambda.sigma**2 > 0
    found = bayes.posterior_over_lambda(at_lambda) if is_averaged else at_lambda
    return found if found.noise_df > 0 else None


def _without_a_peak(grid: Floats, lam: float) -> str:
    if grid[-1] * 1.001 < lam < grid[0] / 1.001:
        return ""
    end = "a model with no terms" if lam > grid[-1] * 1.001 else "no penalty at all"
    return f"The evidence has no peak: it keeps rising towards {end}. Choose λ by CV instead."


_EVIDENCE = LambdaRule(
    "evidence maximum",
    "Evidence",
    "Keep λ where the data are most probable under the prior.",
    lambda path, _, sigma: bayes.most_evident_lambda(_as_ridge(path), sigma),
    flatters=False,
    warning=_without_a_peak,
)
SCRIPT = Script(
    """\
from sklearn import linear_model


# Minimises mean((t - Zw)^2) + lam * sum(w^2). scikit-learn sums where this averages.
def ridge(lam):
    return linear_model.Ridge(len(t) * lam, fit_intercept=False, solver="svd").fit(Z, t).coef_


""",
    """\
# Minimises mean((t - Zw)^2) + lam * sum(w^2).
ridge <- function(lam) {
  parts <- svd(Z)
  shrunk <- ifelse(parts$d > 1e-15 * parts$d[1], parts$d / (parts$d^2 + nrow(Z) * lam), 0)
  drop(parts$v %*% (shrunk * crossprod(parts$u, t)))
}
""",
    needs=("scikit-learn", ""),
)
RIDGE = Estimator(
    "ridge",
    "Ridge",
    "Penalises squared coefficients. Shrinks them all, and steadies correlated terms.",
    Ridge,
    lambda problem, lam: SCRIPT.between(("", ""), ("w = ridge(lam)\n", "w <- ridge(lam)\n")),
    penalty="λ Σ wⱼ²",
    rules={**VALIDATED_RULES, "evidence": _EVIDENCE},
    at_zero=LEAST_SQUARES,
    spread=_posterior,
    prior=Prior(
        "Gaussian prior of scale σ₀: λ = σ²/(n·σ₀²)",
        lambda sigma, count, scale: (sigma / scale) ** 2 / count,
        lambda sigma, count, lam: sigma / math.sqrt(count * lam),
    ),
    evidence=lambda path, *rest: bayes.log_evidence(_as_ridge(path), *rest),
    is_linear=True,
    is_separable=True,
)
