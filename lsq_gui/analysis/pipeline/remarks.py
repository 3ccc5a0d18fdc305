"""What a user should know about a design before trusting its coefficients."""

import numpy as np

from lsq_gui.analysis.pipeline.analysis import Analysis
from lsq_gui.analysis.pipeline.columns import Columns
from lsq_gui.analysis.pipeline.defaults import side_by_side
from lsq_gui.core.arrays import squared_norms
from lsq_gui.core.bases import parse_bases
from lsq_gui.core.bases.fourier import Fourier
from lsq_gui.core.bases.linear import Linear
from lsq_gui.core.models.estimator import FittedModel
from lsq_gui.messages import Message, counted, listed

_DISPERSED = 1.5


def remarks_on(analysis: Analysis, unpenalised: bool) -> list[Message]:
    design, spec, varies = analysis.design, analysis.spec, analysis.problem.varies
    found = []
    if not analysis.null_loss:
        text = f"{spec.data.target} is the same in every row, so there is nothing to explain."
        found.append(Message("constant_target", text, "warning"))
    has_flat = not (varies.all() or spec.estimator.has_formula)
    varying = {design.owners[j] for j in np.flatnonzero(varies[:-1])} if has_flat else None
    if varying is not None and (
        flat := [o for o in dict.fromkeys(design.owners) if o not in varying]
    ):
        verb = "is constant and has" if len(flat) == 1 else "are constant and have"
        other = " Rows with another value get no prediction." if unpenalised else ""
        found.append(Message("constant", f"{listed(flat)} {verb} no coefficient." + other))
    if spec.applies("basis") and parse_bases(spec.terms.basis):
        own = dict(spec.terms.bases)
        plain = [
            f for b in design.blocks if isinstance(b, Linear) for f in b.features if f not in own
        ]
        if plain:
            text = (
                f"A feature with only two values needs no basis and stays linear: {listed(plain)}."
            )
            found.append(Message("two_values", text))
    found += _on_periods(analysis)
    asked = spec.validation
    if asked.method == "forward" and (steps := steps_forward(analysis, asked.column)) < asked.folds:
        text = (
            "The first steps forward have less than two cycles to learn from, so the validated "
            f"error is too large. Use {steps} steps."
        )
        found.append(Message("short_stretch", text, "warning"))
    if not (spec.transform.is_identity or spec.family.link):
        text = (
            f"Errors{' and coefficients' * (not spec.applies('curve'))} are those of "
            f"{analysis.dataset.target_name}. Predictions are turned back into "
            f"{spec.data.target}, where they are medians, not means."
        )
        found.append(Message("transformed", text))
    if unpenalised and not spec.estimator.has_formula:
        found += _on_rank(analysis)
    return found


def steps_forward(analysis: Analysis, clock: str | None) -> int:
    """As asked, or so few that the first stretch has two of any cycle to learn from."""
    asked, waves = analysis.spec.validation.folds, analysis.design.blocks
    periods = [own.period for own in waves if isinstance(own, Fourier) and clock in own.features]
    if not (clock and periods):
        return asked
    stretches = int(0.1 + np.ptp(analysis.dataset.range_of(clock)) / (2 * max(periods)))
    return min(asked, max(stretches - 1, 2))


def on_the_family(analysis: Analysis, model: FittedModel) -> list[Message]:
    found, target = [], analysis.spec.data.target
    if (direction := model.endless) is not None:
        sizes = np.abs(direction) * analysis.problem.spreads[:-1]
        names = dict.fromkeys(
            analysis.design.owners[j] for j in np.flatnonzero(sizes > sizes.max() / 10)
        )
        cause = listed([*names]) or "the intercept"
        text = (
            f"In some rows, {target} follows without fail from {cause} (separation), so the "
            "likeliest coefficients would be infinite. These are Firth's, which are finite."
        )
        text += " Their errors are classic." * (analysis.spec.uncertainty.se != "classic")
        found.append(Message("separation", text, "warning"))
    if model.dispersion > _DISPERSED:
        text = (
            f"{target} varies {model.dispersion:,.1f} times as much as chance alone would make it. "
            "Errors and intervals allow for that."
        )
        if model.swamping > 1:
            text += " This is Fletcher's estimate, since a few rows swamp Pearson's."
        found.append(Message("dispersion", text))
    return found


def on_replicates(columns: Columns, target: str) -> list[Message]:
    names = side_by_side(columns, target)
    text = f"{listed(names)} look like replicates. Stacked, each reading is a row of its own."
    return [Message("replicates", text, "warning" if target in names else "info")] if names else []


def _on_periods(analysis: Analysis) -> list[Message]:
    """The periods that nobody chose. That of a date is a year, as anyone would expect."""
    spec, dates, guessed = analysis.spec, analysis.dataset.encoding.dates, []
    for block in analysis.design.blocks:
        if isinstance(block, Fourier) and (name := block.features[0]) not in dates:
            given = {basis.parameter for basis in parse_bases(spec.terms.basis_of(name))}
            guessed += [] if block.period in given else [f"{block.period:.6g} for {name}"]
    text = f"The Fourier period is {listed(guessed)}, so that the values make one whole cycle."
    return [Message("period", text)] if guessed else []


def dependent_terms(analysis: Analysis) -> list[str]:
    """The terms that have a part in some combination of columns that adds up to nothing."""
    path, design = analysis.least_squares, analysis.design
    varies = path.problem.varies[:-1] & analysis.is_fixed
    if analysis.is_full_rank:
        return []
    # A constant term of a feature that varies, such as a power too many, depends on the rest.
    varying = {design.owners[j] for j in np.flatnonzero(varies)}
    is_idle = ~varies & np.array([owner in varying for owner in design.owners])
    involved = np.flatnonzero(
        is_idle | varies & (squared_norms(path.spectrum.vectors.T) < 1 - 1e-9)
    )
    owners = [design.owners[j] or design.names[j] for j in involved]
    return list(dict.fromkeys(owners))


def worth_dropping(analysis: Analysis, names: list[str]) -> tuple[str, ...]:
    """Among a few features that depend on each other, the first to try without: categories."""
    encoding = analysis.dataset.encoding
    features = [name for name in names if name in encoding.features]
    ranked = sorted(features, key=lambda name: name in encoding.levels)
    return tuple(ranked[-1:]) if 1 < len(features) <= 4 else ()


def _on_rank(analysis: Analysis) -> list[Message]:
    rows, terms = analysis.total.count, analysis.design.width + analysis.scaling.centred
    if analysis.rank >= rows:
        text = (
            f"With {counted(terms, 'coefficient')} for {counted(rows, 'row')}, the fit "
            "passes through every row and has no standard errors"
        )
        text += ". " if analysis.is_full_rank else ", and other rows get no prediction. "
        if analysis.spec.penalised:
            text += "At λ = 0 nothing is penalised. Raise λ."
        else:
            text += "Use fewer terms, or ridge or lasso."
        return [Message("saturated", text, "warning")]
    if not (names := dependent_terms(analysis)):
        return []
    shown = "the smallest are shown" if analysis.estimator.at(0).has_tests else "one set is shown"
    cause, rows_left, remedy = _dependence_in_words(analysis, names)
    text = (
        f"{cause}, so the coefficients are not unique: {shown}, without standard "
        f"errors, and {rows_left} get no prediction. {remedy}, or use ridge."
    )
    return [Message("dependent", text, "warning", features=worth_dropping(analysis, names))]


def _dependence_in_words(analysis: Analysis, names: list[str]) -> tuple[str, str, str]:
    """The likeliest cause, the rows that it leaves undetermined, and the remedy."""
    dataset, design = analysis.dataset, analysis.design
    levels, inputs = dataset.encoding.levels, design.filled(dataset.training.inputs)
    for block in design.blocks:
        if isinstance(block, Linear) or not block.features or block.owners[0] not in names:
            continue
        first, last = block.features[0], block.features[-1]
        if first != last and first in levels and last in levels:
            met = len(np.unique(inputs[first] * len(levels[last]) + inputs[last]))
            if met < len(levels[first]) * len(levels[last]):
                cause = f"Some combinations of {first} and {last} have no rows"
                return cause, "those combinations", "Remove their interaction"
        elif first == last and first not in levels:
            values, terms = len(np.unique(inputs[first])), design.owners.count(first)
            if values <= terms:
                cause = f"{first} has {counted(values, 'value')}, too few for {terms:,} terms"
                return cause, "other values", f"Give it at most {counted(values - 1, 'term')}"
    subject = listed(names) if len(names) > 1 else f"The terms of {names[0]}"
    remedy = "Untick one" if len(names) > 1 else "Use fewer terms"
    return f"{subject} depend on each other", "rows that break the dependence", remedy
