"""What the Parameters panel shows of λ and its prior."""

from dataclasses import dataclass

from lsq_gui.analysis.inference import tests as inference
from lsq_gui.core.uncertainty import bayes
from lsq_gui.views.context import Context
from lsq_gui.views.explore.path_figure import lambda_range


@dataclass(frozen=True)
class Penalty:
    lam: float
    limits: tuple[float, float]
    sigma: float | None = None
    prior: float | None = None


def penalty(context: Context, with_prior: bool) -> Penalty | None:
    fit = context.fit
    if not fit.spec.penalised:
        return None
    if not with_prior or fit.spec.model == "elastic-net":
        return Penalty(fit.lam, lambda_range(fit.analysis))
    sigma = inference.noise(fit)
    prior = bayes.prior_from_lambda(fit.spec.sparse, sigma, fit.lam, fit.count)
    return Penalty(fit.lam, lambda_range(fit.analysis), sigma, prior)
