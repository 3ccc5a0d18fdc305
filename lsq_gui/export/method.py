"""What was fitted to which rows, and how, in words."""

import math

from lsq_gui.analysis.equation import equation, number
from lsq_gui.analysis.inference import tests
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.spec.parts import STANDARD_ERRORS
from lsq_gui.core.bases.interaction import Interaction
from lsq_gui.messages import listed, shortened

_INTERCEPTS = {
    "free": "Not penalised",
    "penalized": "Penalised like any coefficient",
    "none": "None",
}


def _of_a_curve(fit: Fit) -> dict[str, str]:
    own, is_profiled = fit.spec.curve, fit.curve and fit.curve.is_profiled
    is_plain = fit.spec.uncertainty.se == "classic" and not fit.family.is_reweighted
    found = {
        "Formula": equation(fit, 0),
        "Groups": own.by
        and f"A curve for each {own.by}"
        + f", with {listed(own.shared, 30)} shared" * bool(own.shared),
        "Held": listed([f"{name} = {number(value, 6)}" for name, value in own.fixed], 30),
        "Bounds": listed(
            [f"{name} from {number(low)} to {number(high)}" for name, low, high in own.bounds], 30
        ),
        "Intervals": "From the profile of the squared error; for what follows from several "
        "parameters, by the delta method"
        if is_profiled and is_plain
        else "From the standard errors",
    }
    return {name: text for name, text in found.items() if text}


def method(fit: Fit) -> list[tuple[str, str]]:
    spec, analysis = fit.spec, fit.analysis
    error = f"(1/n) Σ {'vᵢ ' if spec.weighted_by else ''}{fit.family.objective}"
    found = {
        "Model": fit.estimator.title,
        "Target": fit.dataset.target_name,
        "Minimises": " + ".join(filter(None, [error, fit.estimator.penalty])),
    }
    if fit.design.groups and not spec.penalised:
        found["Minimises"] = "The restricted deviance (REML), with Satterthwaite's df for tests"
    if fit.design.groups:
        found["Groups"] = f"A random intercept for each {fit.design.groups}"
    if spec.penalised:
        how = f"chosen by the {fit.rule.title}" if fit.rule else "set by hand"
        found["λ"] = f"{number(fit.lam, 6)}, {how}"
        found["Penalty acts on"] = (
            "Standardised terms" if spec.terms.standardize else "The raw terms"
        )
    found |= fit.estimator.details(analysis.problem)
    if len(kept := analysis.scaling.kept):
        found["Never penalised"] = listed([*dict.fromkeys(fit.design.owners[j] for j in kept)], 30)
    is_plain = not spec.penalised and spec.terms.intercept != "none"
    if fit.curve:
        found |= _of_a_curve(fit)
    else:
        found["Intercept"] = "Fitted" if is_plain else _INTERCEPTS[spec.terms.intercept]
    if spec.weighted_by:
        weights = spec.data.weights or f"1/{spec.data.sd}² on the fitted scale"
        found["Row weights v"] = f"{weights}, rescaled to a mean of 1"
    if spec.data.computed:
        found["Computed columns"] = "; ".join(
            f"{name} = {text}" for name, text in spec.data.computed
        )
    if pairs := [" × ".join(b.features) for b in fit.design.blocks if isinstance(b, Interaction)]:
        found["Interactions"] = listed([*dict.fromkeys(pairs)], 30)
    if analysis.cv:
        is_shuffled = (
            spec.validation.method in ("kfold", "holdout") and analysis.splitting.method != "loo"
        )
        found["Validation"] = analysis.splitting.label + (
            f", seed {spec.validation.seed}" if is_shuffled else ""
        )
    if spec.applies("se"):
        by = f" by {spec.clusters}" if spec.clusters else ""
        found["Standard errors"] = STANDARD_ERRORS[spec.uncertainty.se] + by
    if caveats := tests.caveats(fit):
        found["Tests and intervals"] = " ".join(message.text for message in caveats)
    return [(name, shortened(text, 2000)) for name, text in found.items()]


def feature_rows(fit: Fit, most: int) -> list[tuple[str, str, str]]:
    """The name, the training values and the terms of the first features."""
    encoding, terms = fit.dataset.encoding, dict[str, list[str]]()
    for block in fit.design.blocks:
        if words := block.in_words:
            for name in block.features:
                terms.setdefault(name, []).append(words)
    rows = []
    # Where not all can be listed, those in use come first.
    in_use = {fit.design.owners[column] for column in fit.model.in_use.nonzero()[0]}
    ranked = sorted(encoding.features, key=lambda name: name not in in_use)
    for name in encoding.features if len(ranked) <= most else ranked[:most]:
        if name in encoding.levels:
            values = listed(encoding.levels[name])
        else:
            ends = fit.dataset.range_of(name)
            values = " to ".join(
                encoding.format(name, x) if math.isfinite(x) else "–" for x in ends
            )
        form = " and ".join(terms.get(name, ["straight line"]))
        form = "random intercepts" if name == encoding.groups else form
        rows.append(
            (shortened(name), values, f"{form}, in its log" if name in encoding.logged else form)
        )
    return rows
