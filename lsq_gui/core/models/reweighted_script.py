"""The scripts' part for a family other than the normal."""

# ruff: noqa: E501  (the scripts' lines are templates)

from typing import TYPE_CHECKING

import numpy as np

from lsq_gui.core.families.family import Likelihood
from lsq_gui.core.models.estimator import FittedModel, Script

if TYPE_CHECKING:
    from lsq_gui.core.models.reweighted import ReweightedModel

_GLM = (
    """\
import statsmodels.api as sm

{% set design = 'sm.add_constant(X, has_constant="add")' if centred else "X" %}
model = sm.GLM(y, {{ design }}, sm.families.{{ family.title() }}(){{ ', var_weights=training["' ~ weights ~ '"]' if weights }})
result = model.fit(tol=1e-13{{ ", scale=" ~ (dispersion or '"X2"') if is_dispersed }})
print(result.summary())
{% if centred %}
intercept, coefficients = result.params.iloc[0], result.params.iloc[1:]
{% else %}
intercept, coefficients = 0.0, result.params
{% endif %}
""",
    """\
model <- glm(y ~ {{ "X" if centred else "0 + X" }}, {{ "quasi" if is_dispersed or weights }}{{ family }}{{ ", weights = training$" ~ weights if weights }}, control = list(epsilon = 1e-13, maxit = 100))
print(summary(model{{ ", dispersion = " ~ (dispersion or 1) if dispersion or (weights and not is_dispersed) }}))
intercept <- {{ "unname(coef(model)[1])" if centred else 0 }}
coefficients <- coef(model){{ "[-1]" if centred }}
""",
)

_PYTHON = """\
{% macro numbers(values) %}np.array([{{ code.numbers(values) | wordwrap(84, false, "\\n    ", false) }}]){% endmacro %}
from numpy import exp, maximum

# Minimises sum(a * loss) + sum(2 * l1 * |w| + l2 * w^2) by Newton's method, for w on the columns
# of A. The penalties hold lambda, the number of rows, and each column's scale.
a = {{ 'training["' ~ weights ~ '"].to_numpy()' if weights else "np.ones(len(y))" }}
centre = X.to_numpy().mean(axis=0){{ "" if centred else " * 0" }}
size = np.sqrt(((X.to_numpy() - centre) ** 2).mean(axis=0))
{% if unused | length %}
size[[{{ code.numbers(unused) }}]] = np.inf  # constant or dropped, these get no coefficient
{% endif %}
A = np.column_stack([np.full(len(y), {{ 1.0 if centred else 0.0 }}), (X.to_numpy() - centre) / size])
l1 = np.append(0, {{ numbers(l1) }} / size)
l2 = np.append(0, {{ numbers(l2) }} / size**2)
{% if noise %}
noise = {{ code.number(noise) }} / np.sqrt(a / a.mean())  # the robust scale that lsq-gui found
{% endif %}


def curvature(eta):
    return {{ curvature }}


# It starts near lsq-gui's solution{{ ", since this loss has other minima too" if noise and not lam }}.
near = {{ numbers(start[1:]) }}
w = np.append({{ code.number(start[0]) }} + centre @ near, near * np.where(np.isinf(size), 0, size)) * 0.99999
for _ in range(500):
    eta = A @ w
    H, g = A.T * (a * curvature(eta)) @ A + np.diag(l2), A.T @ (a * ({{ pull }})) - l2 * w
{% if firth %}
    # Firth's correction, since the likelihood has no maximum.
    leverage = a * curvature(eta) * (A @ np.linalg.pinv(H) * A).sum(axis=1)
    H, g = 2 * H, g + A.T @ (leverage * ({{ firth }}))
{% endif %}
{% if l1.any() %}
    # One sweep over the columns finds those in use; the step is exact among them.
    new = w.copy()
    for j in np.flatnonzero(H.diagonal()):
        pulled = g[j] - H[j] @ (new - w) + H[j, j] * new[j]
        new[j] = np.sign(pulled) * max(abs(pulled) - l1[j], 0) / H[j, j]
    on = new != 0
    exact = new.copy()
    exact[on] += np.linalg.lstsq(H[on][:, on], (g - H @ (new - w) - l1 * np.sign(new))[on], rcond=1e-13)[0]
    step = (exact if (exact * new * l1 >= 0).all() else new) - w
{% else %}
    step = np.linalg.lstsq(H, g, rcond=1e-13)[0]
{% endif %}
    w = w + step
    if np.abs(step).max() <= 1e-12 * np.abs(w).max():
        break
coefficients = pd.Series(w[1:] / size, index=X.columns)
intercept = w[0] * A[0, 0] - centre @ coefficients
print("Intercept:", intercept)
print(coefficients[coefficients != 0].to_string())
"""

_R = """\
{% macro numbers(values) %}c({{ code.numbers(values) | wordwrap(84, false, "\\n  ", false) }}){% endmacro %}
# Minimises sum(a * loss) + sum(2 * l1 * |w| + l2 * w^2) by Newton's method, for w on the columns
# of A. The penalties hold lambda, the number of rows, and each column's scale.
a <- {{ "training$" ~ weights if weights else "rep(1, length(y))" }}
centre <- colMeans(X){{ "" if centred else " * 0" }}
size <- sqrt(colMeans(sweep(X, 2, centre)^2))
{% if unused | length %}
size[c({{ code.numbers(unused + 1) }})] <- Inf  # constant or dropped, these get no coefficient
{% endif %}
A <- cbind({{ 1 if centred else 0 }}, scale(X, centre, size))
l1 <- c(0, {{ numbers(l1) }} / size)
l2 <- c(0, {{ numbers(l2) }} / size^2)
{% if noise %}
noise <- {{ code.number(noise) }} / sqrt(a / mean(a))  # the robust scale that lsq-gui found
{% endif %}
maximum <- pmax
curvature <- function(eta) {{ curvature }}
inverse <- function(H) with(svd(H), v %*% (ifelse(d > 1e-13 * d[1], 1 / d, 0) * t(u)))

# It starts near lsq-gui's solution{{ ", since this loss has other minima too" if noise and not lam }}.
near <- {{ numbers(start[1:]) }}
w <- c({{ code.number(start[0]) }} + sum(centre * near), near * ifelse(is.infinite(size), 0, size)) * 0.99999
for (round in 1:500) {
  eta <- drop(A %*% w)
  H <- crossprod(A, a * curvature(eta) * A) + diag(l2)
  g <- drop(crossprod(A, a * ({{ pull }}))) - l2 * w
{% if firth %}
  # Firth's correction, since the likelihood has no maximum.
  leverage <- a * curvature(eta) * rowSums(A %*% inverse(H) * A)
  g <- g + drop(crossprod(A, leverage * ({{ firth }})))
  H <- 2 * H
{% endif %}
{% if l1.any() %}
  # One sweep over the columns finds those in use; the step is exact among them.
  new <- w
  for (j in which(diag(H) > 0)) {
    pulled <- g[j] - sum(H[j, ] * (new - w)) + H[j, j] * new[j]
    new[j] <- sign(pulled) * max(abs(pulled) - l1[j], 0) / H[j, j]
  }
  on <- new != 0
  exact <- new
  if (any(on)) exact[on] <- new[on] + inverse(H[on, on, drop = FALSE]) %*% (g - H %*% (new - w) - l1 * sign(new))[on]
  step <- (if (all(exact * new * l1 >= 0)) exact else new) - w
{% else %}
  step <- drop(inverse(H) %*% g)
{% endif %}
  w <- w + step
  if (max(abs(step)) <= 1e-12 * max(abs(w))) break
}
coefficients <- setNames(w[-1] / size, colnames(X))
intercept <- unname(w[1] * A[1, 1]) - sum(centre * coefficients)
print(c(intercept = intercept, coefficients[coefficients != 0]))
"""


def script_of(fitted: FittedModel) -> Script:
    model: ReweightedModel = fitted  # type: ignore[assignment]
    team, family, is_firth = model.team, model.family_for(None), model.estimate.endless is not None
    coordinates, width = team.coordinates, model.source.width
    is_plain = (
        not team.is_penalised
        and not is_firth
        and coordinates.width == width + coordinates.is_centred
    )
    if is_plain and isinstance(family, Likelihood):
        own = {"family": family.name, "is_dispersed": model.dispersion > 1}
        own["dispersion"] = model.swamping > 1 and repr(model.dispersion)
        return Script(*_GLM, own, needs=("statsmodels", ""), is_scaled=False, is_any_basis=True)
    lasso, ridge = team.shares_of(team.paths[0])
    scales = np.zeros(width)
    penalised = np.setdiff1d(coordinates.columns, model.path.problem.scaling.kept)
    scales[penalised] = 1 / model.path.problem.factors[penalised]
    total = model.lam * float(team.totals[0])
    values = {
        "l1": total * lasso / 2 * scales,
        "l2": total * ridge * scales**2,
        "unused": np.setdiff1d(np.arange(width), coordinates.columns),
        "start": model.parameters,
        "noise": model.estimate.scale,
        "lam": model.lam,
        "pull": family.code[0],
        "curvature": family.code[1],
        "firth": is_firth and family.code[2],
    }
    return Script(_PYTHON, _R, values, is_scaled=False)
