"""What was fitted to which rows, and how, in words."""

import math

from lsq_gui.analysis.equation import number
from lsq_gui.analysis.inference import tests as inference
from lsq_gui.analysis.pipeline.fit import Fit
from lsq_gui.analysis.spec.settings import RULES, STANDARD_ERRORS
from lsq_gui.core.bases.interaction import Interaction
from lsq_gui.core.solvers import MODELS
from lsq_gui.messages import listed, shortened

_INTERCEPTS = {"free": "Not penalised", "penalized": "Penalised like any weight", "none": "None"}


def method(fit: Fit) -> list[tuple[str, str]]:
    spec, model, analysis = fit.spec, fit.spec.solver, fit.analysis
    error = f"(1/n) Σ {'vᵢ ' if spec.weights else ''}(yᵢ − ŷᵢ)²"
    found = {
        "Model": fit.title,
        "Target": fit.dataset.target_name,
        "Minimises": " + ".join(filter(None, [error, MODELS[spec.model].penalty])),
    }
    if spec.penalised:
        how = f"chosen by the {RULES[spec.lam]}" if isinstance(spec.lam, str) else "set by hand"
        found["λ"] = f"{number(fit.lam, 6)}, {how}"
        found["Penalty acts on"] = "Standardised terms" if spec.standardize else "The raw terms"
    if spec.model == "elastic-net":
        found["ρ and s"] = f"{number(spec.l1_ratio)} and {number(analysis.problem.target_scale)}"
    if model.adaptive:
        found["Adaptive"] = "Each term's penalty is divided by its weight in a first fit"
    if model.relaxed:
        found["Relaxed"] = "The chosen terms are refitted by least squares"
    if len(kept := analysis.scaling.kept):
        found["Never penalised"] = listed([*dict.fromkeys(fit.design.owners[j] for j in kept)], 30)
    is_plain = not spec.penalised and spec.intercept != "none"
    found["Intercept"] = "Fitted" if is_plain else _INTERCEPTS[spec.intercept]
    if spec.weights:
        found["Row weights v"] = f"{spec.weights}, rescaled to a mean of 1"
    if spec.computed:
        found["Computed columns"] = "; ".join(f"{name} = {text}" for name, text in spec.computed)
    if pairs := [" × ".join(b.features) for b in fit.design.blocks if isinstance(b, Interaction)]:
        found["Interactions"] = listed(pairs, 30)
    if analysis.curve:
        is_shuffled = spec.validation in ("kfold", "holdout") and analysis.splitting.method != "loo"
        found["Validation"] = analysis.splitting.label + f", seed {spec.seed}" * is_shuffled
    if not spec.penalised:
        by = f" by {spec.cluster_column}" * (spec.se == "cluster")
        found["Standard errors"] = STANDARD_ERRORS[spec.se] + by
    if caveats := inference.caveats(fit):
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
    in_use = {fit.design.owners[column] for column in fit.dense[1:].nonzero()[0]}
    ranked = sorted(encoding.features, key=lambda name: name not in in_use)
    for name in encoding.features if len(ranked) <= most else ranked[:most]:
        if name in encoding.levels:
            values = listed(encoding.levels[name])
        else:
            ends = fit.dataset.range_of(name)
            values = " to ".join(
                encoding.format(name, x) if math.isfinite(x) else "–" for x in ends
            )
        rows.append((shortened(name), values, " and ".join(terms.get(name, ["straight line"]))))
    return rows
