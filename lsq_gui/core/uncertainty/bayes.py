"""λ as the ratio of noise to prior, and the evidence for a ridge model.

−2σ²/n times the log-posterior is mse + (σ²/(nσ₀²))‖w‖² under w ~ N(0, σ₀²I), and
mse + (2σ²/(n·b))‖w‖₁ under the Laplace prior ∝ exp(−‖w‖₁/b), whose rate is λ₀ = 1/b.
"""

import math

import numpy as np

from lsq_gui.core.arrays import Floats, squared_norms
from lsq_gui.core.solvers.ridge import Ridge
from lsq_gui.core.uncertainty.spread import PosteriorOverLambda


def lambda_from_prior(sparse: bool, sigma: float, scale: float, count: int) -> float:
    """`scale` is σ₀ for ridge and b for the lasso."""
    return 2 * sigma**2 / (count * scale) if sparse else (sigma / scale) ** 2 / count


def prior_from_lambda(sparse: bool, sigma: float, lam: float, count: int) -> float:
    if lam == 0:
        return math.inf
    return 2 * sigma**2 / (count * lam) if sparse else sigma / math.sqrt(count * lam)


def slack(path: Ridge, lam: float) -> tuple[float, float]:
    """n − df, and the degrees of freedom of σ² = RSS/(n − df).

    Under the prior, RSS is σ² times a sum of χ² terms weighted by the eigenvalues of I − H. The
    estimate is thus unbiased, Satterthwaite's rule gives its degrees of freedom, and both are
    those of least squares at λ = 0. At the most evident λ it is the most evident σ².
    """
    problem, eigenvalues = path.problem, path.spectrum.eigenvalues
    whole = problem.summary.count - problem.free_rank - len(eigenvalues)
    shares = lam / (eigenvalues + lam)
    total, squares = whole + float(shares.sum()), whole + float(shares @ shares)
    return total, total**2 / squares if squares else 0.0


def _dimensions(path: Ridge) -> int:
    return max(path.problem.summary.count - path.problem.free_rank, 1)


def _evident_variances(path: Ridge, lambdas: Floats) -> Floats:
    """The σ² with the most evidence at each λ."""
    solutions = path.solve(lambdas)
    objective = path.training_errors(solutions) + lambdas * squared_norms(solutions.values)
    variances = path.problem.summary.weight * objective / _dimensions(path)
    return np.asarray(np.maximum(variances, np.finfo(float).tiny))


def log_evidence(
    path: Ridge, lambdas: Floats, log_weights: float = 0.0, sigma: float | None = None
) -> Floats:
    """The log density of y in the m dimensions that the unpenalised terms leave.

    There y ~ N(0, σ²(I + ZZᵀ/(nλ))). The determinant is Π(1 + eigenvalue/λ), and the quadratic
    form is n times the ridge objective at its minimum. `log_weights` is Σ ln vᵢ. Unless σ is
    given, the density is maximised over it.
    """
    dimensions, variances = _dimensions(path), _evident_variances(path, lambdas)
    volume = np.log1p(path.spectrum.eigenvalues / lambdas[:, None]).sum(axis=1)
    assumed = variances if sigma is None else np.full_like(variances, sigma**2)
    twice = log_weights - volume - dimensions * (np.log(2 * np.pi * assumed) + variances / assumed)
    return np.asarray(twice / 2, np.float64)


def posterior_over_lambda(path: Ridge, fitted: float, sigma: float | None) -> PosteriorOverLambda:
    """For the fit at the λ `fitted`, under a prior that is even over the degrees of freedom."""
    problem, spectrum, lambdas = path.problem, path.spectrum, path.grid()
    sums = spectrum.eigenvalues + lambdas[:, None]
    prior = (spectrum.eigenvalues * lambdas[:, None] / sums**2).sum(axis=1)  # −d(df)/d(ln λ)
    evidence = log_evidence(path, lambdas, sigma=sigma)
    chances = np.exp(evidence - evidence.max()) * (prior if spectrum.rank else 1)
    likely = chances > 1e-6 * chances.max()
    lambdas, sums, chances = lambdas[likely], sums[likely], chances[likely] / chances[likely].sum()
    variances = _evident_variances(path, lambdas) if sigma is None else sigma**2
    per_row = chances * variances / problem.summary.weight
    return PosteriorOverLambda(
        path,
        math.sqrt((chances * variances).sum()),
        math.inf if sigma else float(chances @ [slack(path, lam)[1] for lam in lambdas]),
        per_row @ (1 / sums),
        float(per_row @ (1 / lambdas)),
        chances,
        spectrum.correlations * (1 / sums - 1 / (spectrum.eigenvalues + fitted)),
    )


def most_evident_lambda(path: Ridge, sigma: float | None) -> float:
    """The best λ on the grid, then closing in between its neighbours."""
    lambdas = path.grid()
    for _ in range(7):
        best = int(log_evidence(path, lambdas, sigma=sigma).argmax())
        lambdas = np.geomspace(
            lambdas[max(best - 1, 0)], lambdas[min(best + 1, len(lambdas) - 1)], 21
        )
    return float(lambdas[10])
