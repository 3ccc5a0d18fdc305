"""Ridge as a Bayesian model: its evidence, and its posterior at one λ or over all of them."""

import math

import numpy as np

from lsq_gui.core.arrays import Floats, squared_norms
from lsq_gui.core.solvers.ridge import Ridge
from lsq_gui.core.uncertainty.spread import Posterior, PosteriorOverLambda


def _slack(path: Ridge, lam: float) -> tuple[float, float]:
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


def posterior(path: Ridge, lam: float, squared_error: float, sigma: float | None) -> Posterior:
    """Ridge's posterior at one λ. Unless σ is given, it is estimated from the squared error."""
    spare, df = _slack(path, lam)
    if sigma is None:
        return Posterior(path, math.sqrt(squared_error / (spare or 1)), df, lam)
    return Posterior(path, sigma, math.inf, lam)


def posterior_over_lambda(chosen: Posterior) -> PosteriorOverLambda:
    """The error of the fit at a chosen λ, under a prior that is even over the df."""
    path, sigma = chosen.path, chosen.sigma if chosen.noise_df == math.inf else None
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
        math.inf if sigma else float(chances @ [_slack(path, lam)[1] for lam in lambdas]),
        per_row @ (1 / sums),
        float(per_row @ (1 / lambdas)),
        chances,
        spectrum.correlations * (1 / sums - 1 / (spectrum.eigenvalues + chosen.lam)),
        chosen,
    )


def most_evident_lambda(path: Ridge, sigma: float | None) -> float:
    """The λ with the most evidence: the best on the grid, refined between its neighbours."""
    lambdas = path.grid()
    for _ in range(7):
        best = int(log_evidence(path, lambdas, sigma=sigma).argmax())
        lambdas = np.geomspace(
            lambdas[max(best - 1, 0)], lambdas[min(best + 1, len(lambdas) - 1)], 21
        )
    return float(lambdas[10])
