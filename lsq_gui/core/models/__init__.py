"""The models: a problem in, fitted models along λ out. Start with `estimator`, the seam.

A new model, or a new option of the models, is a file here and an entry below.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from lsq_gui.core.families.family import NORMAL, Family
from lsq_gui.core.models.auto.estimator import AUTO
from lsq_gui.core.models.auto.estimator import OPTIONS as AUTO_OPTIONS
from lsq_gui.core.models.curve import CURVE
from lsq_gui.core.models.estimator import Estimator
from lsq_gui.core.models.grouped import GROUPED
from lsq_gui.core.models.lasso import ELASTIC_NET, L1_RATIO, LASSO
from lsq_gui.core.models.least_squares import LEAST_SQUARES
from lsq_gui.core.models.mixed import with_random_intercepts
from lsq_gui.core.models.nonnegative import NONNEGATIVE
from lsq_gui.core.models.reweighted import with_family
from lsq_gui.core.models.ridge import RIDGE
from lsq_gui.core.models.two_stage import ADAPTIVE, RELAXED

_LEAST_SQUARES = replace(LEAST_SQUARES, with_groups=with_random_intercepts)
MODELS = {model.name: model for model in (_LEAST_SQUARES, RIDGE, LASSO, ELASTIC_NET, AUTO, CURVE)}
# Each is applied to the result of those before it.
MODEL_OPTIONS = [L1_RATIO, NONNEGATIVE, ADAPTIVE, GROUPED, RELAXED, *AUTO_OPTIONS]
RULES = {name: rule for model in MODELS.values() for name, rule in model.rules.items()}


def configured(
    name: str, settings: Mapping[str, Any], family: Family = NORMAL
) -> tuple[Estimator, frozenset[str]]:
    """A model with these options applied, and the keywords of all the options that suit it."""
    estimator, suited = MODELS[name], set()
    for own in MODEL_OPTIONS:
        if own.suits(estimator) and (own.suits_any_family or not family.is_reweighted):
            suited.add(own.keyword)
            if own.keyword in settings:
                estimator = own.apply(estimator, settings[own.keyword])
    if family.is_reweighted and not estimator.has_formula:  # which reweights for itself
        estimator = with_family(estimator, family)
    return estimator, frozenset(suited)
