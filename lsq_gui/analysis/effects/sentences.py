"""A fit in a few plain sentences: how well it predicts, what matters and how, and what does not."""

import math
from dataclasses import dataclass

import numpy as np

from lsq_gui.analysis.effects.decomposition import decomposition, importance
from lsq_gui.analysis.effects.spectra import bands_in_words, wavelengths
from lsq_gui.analysis.effects.telling import Teller
from lsq_gui.analysis.effects.units import Units, rounded
from lsq_gui.analysis.equation import number
from lsq_gui.analysis.inference.intervals import group_deviation, ignores_dependence
from lsq_gui.analysis.inference.tests import coefficient_tests, f_tests
from lsq_gui.analysis.pipeline.fit import Fit, Score
from lsq_gui.analysis.spec.curves import kind_of
from lsq_gui.core.models.curve import CurveModel
from lsq_gui.messages import counted, listed, percent, shortened

_MAX_TOLD, _MAX_PARAMETERS = 4, 7
_SLIGHT = 0.03  # of the target's standard deviation
_MIN_R2, _CHANCE = 0.02, 0.01


def _accuracy(fit: Fit, validated: Score | None) -> str:
    if validated is None or (r2 := fit.validated_r2(validated)) is None:
        return "How well the model predicts new rows is not known."
    rows, family = "new rows", fit.family
    if fit.spec.validation.method == "forward":
        rows = "later rows"
    elif fit.spec.data.groups and fit.spec.validation.method != "column":
        rows = f"a new {fit.spec.data.groups}"
    elif fit.dataset.encoding.dates:
        rows = "other rows within these dates"
    rows += ", outliers included" * family.is_robust
    if r2 < _MIN_R2:
        return f"For {rows}, the model predicts {fit.target} hardly better than its average does."
    share = "over 99%" if r2 > 0.99 else f"{r2:.0%}"
    measures = {name: value for name, value, _ in fit.measures if not math.isnan(value)}
    if "AUC" in measures:
        ranks = f"ranks a yes above a no {measures['AUC']:.0%} of the time (AUC)"
        training = fit.dataset.training
        yes = float(np.average(training.target, weights=training.full_weights))
        return (
            f"For {rows}, the model {ranks}, and calls {measures['accuracy']:.0%} of them right. "
            f"The commoner answer alone would get {max(yes, 1 - yes):.0%}."
        )
    error = float(family.shown(validated.error))
    off = rounded(measures["RMSE"], 3) if "RMSE" in measures else Units(fit).in_words(0.0, error)
    whole = {"RMSE": "variation in", "MAE": "absolute error in"}.get(
        family.error_name, "deviance of"
    )
    name = fit.target if family.link else fit.dataset.target_name
    explains = f"explains {share} of the {whole} {name}"
    return f"For {rows}, the model {explains}, and is typically off by {off}."


@dataclass(frozen=True)
class Verdicts:
    """On the most important effects, in their order."""

    clear: dict[str, str]  # each with its sentence
    unclear: list[str]
    fragile: list[str]  # that rest on a few rows


def _slight(fit: Fit) -> float:
    """The importance up to which an effect is not worth a word."""
    total = fit.analysis.total
    spread = 1.0 if fit.family.link else math.sqrt(total.squares[-1] / total.weight)
    # With many rows and little else to go by, a small effect may still be the main finding.
    return min(_SLIGHT * spread, max(importance(fit).values(), default=0) / 5)


def verdicts(fit: Fit, most: int) -> Verdicts:
    """With no more than `most` clear ones."""
    parts, teller, found = decomposition(fit.analysis), Teller(fit), Verdicts({}, [], [])
    slight, groups = _slight(fit), fit.design.groups
    names = [name for name, size in importance(fit).items() if size > slight and name != groups]
    for name in names[: 3 * most]:
        if teller.rests_on_few_rows(parts[name]):
            found.fragile.append(name)
        elif not (text := teller.tell(parts[name])):
            found.unclear.append(name)
        elif len(found.clear) < most:
            found.clear[name] = text
    return found


def _on_the_rest(fit: Fit, told: set[str]) -> list[str]:
    sizes, slight = importance(fit), _slight(fit)
    busy = {n for pair in fit.design.pairs if sizes[pair.owners[0]] > slight for n in pair.features}
    idle = [n for n in fit.spec.data.features or () if sizes.get(n, 0) <= slight and n not in busy]
    features = {*(fit.spec.data.features or ())} - told
    lesser = [name for name, size in sizes.items() if size > slight and name in features]
    found = []
    for names, verb, rest in ((lesser, "matter", "less"), (idle, "add", "little or nothing")):
        many = f"{counted(len(names), 'feature')}, such as {listed(names[:3])},"
        subject = listed(names) if len(names) < 5 else many
        found += [f"{subject} {verb}{'s' * (len(names) == 1)} {rest}."] if names else []
    return found


def _on_the_parameters(fit: Fit, curve: CurveModel) -> list[str]:
    """Each with its meaning; and with groups, whether they differ in it."""
    tangent = curve.tangent
    own = coefficient_tests(fit)
    meanings = kind_of(fit.spec.curve.curve).parameters
    chances, found = {test.name: test.p for test in f_tests(fit)}, []
    for name, places in zip(
        tangent.problem.form.names[:_MAX_PARAMETERS], tangent.problem.places, strict=False
    ):
        subject, first = f"{name}, {meanings[name]}," if name in meanings else name, places[0]
        if first == places[-1]:
            verb = "is" if first in tangent.moving else "is held at"
            text = f"{subject} {verb} {number(tangent.point[first])}"
            if own and np.isfinite(ends := (own.low[1 + first], own.high[1 + first])).all():
                text += f" ({percent(fit.level)} interval "
                text += f"{number(ends[0], 3)} to {number(ends[1], 3)})"
        else:
            levels, values = fit.dataset.encoding.levels[str(tangent.by)], tangent.point[places]
            low, high = (
                f"{number(values[k])} for {shortened(levels[k])}"
                for k in (values.argmin(), values.argmax())
            )
            text = (
                f"{subject} is {high} and {low}"
                if len(levels) == 2
                else f"{subject} runs from {low} to {high}"
            )
        if not math.isnan(p := chances.get(name, math.nan)):
            verdict = "differ" if p < 1 - fit.level else "do not clearly differ"
            text += f"; the groups {verdict} in it (p {'< 0.001' if p < 0.001 else f'= {p:.2g}'})"
        found.append(f"{text}.")
    return found


def sentences(fit: Fit, validated: Score | None) -> list[str]:
    found, on_groups = [_accuracy(fit, validated)], []
    if fit.curve:
        return found + _on_the_parameters(fit, fit.curve)
    if deviation := group_deviation(fit):
        size = Units(fit).in_words(0.0, deviation)
        on_groups.append(f"One {fit.design.groups} typically differs from the average by {size}.")
    r2 = None if validated is None else fit.validated_r2(validated)
    chance = next((test.p for test in f_tests(fit)), math.nan)
    least = 1 - fit.level if "scale" in fit.model.facts else _CHANCE  # outliers spoil a robust R²
    is_forecast = fit.spec.validation.method == "forward"  # which may fail for a trend alone
    if r2 is not None and r2 < _MIN_R2 and not (chance < least or is_forecast):
        return [*found, *on_groups, "That is too little to say what any feature does."]
    if axis := wavelengths(fit.analysis):
        return [*found, *bands_in_words(fit, axis), *on_groups]
    parts, sizes, judged = decomposition(fit.analysis), importance(fit), verdicts(fit, _MAX_TOLD)

    def titles(names: list[str]) -> str:
        return listed([parts[name].title for name in names], 3)

    for name, text in judged.clear.items():
        is_first = len(sizes) > 1 and name == next(iter(sizes))
        found.append(f"{titles([name])} matters most. {text}" if is_first else text)
    found += on_groups
    if judged.fragile:
        found.append(f"The effect of {titles(judged.fragile)} rests on a few unusual rows.")
    if len(judged.unclear) > 1 and not judged.clear and not chance > 1 - fit.level:
        found.append(f"{titles(judged.unclear)} matter together, but cannot be told apart.")
    elif judged.unclear:
        others = ", beyond that of the rest" if len(sizes) > len(judged.unclear) else ""
        found.append(f"The data show no clear effect of {titles(judged.unclear)}{others}.")
    found += _on_the_rest(fit, {*judged.clear, *judged.unclear, *judged.fragile})
    if judged.clear and ignores_dependence(fit):
        found.append("Neighbouring rows are alike, so it is not known how sure these effects are.")
    elif judged.clear and len(fit.dataset.encoding.features) > 1:
        found.append("Each effect is for the other features held equal, and need not be a cause.")
        if fit.family.sizes == "trials":
            found[-1] += (
                " Percentages are averages over all the rows; odds ratios hold for each row."
            )
    return found
