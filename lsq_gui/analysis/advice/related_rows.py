"""Checks for rows that are not independent: copies, repeated subjects, and neighbours in time."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import permutations

import numpy as np
lazy from scipy import special

from lsq_gui.analysis.advice.case import MAX_FEATURES, Case, indicators, powers, ranks
from lsq_gui.analysis.advice.check import (
    RESIDUALS,
    Check,
    Finding,
    Gravity,
    Need,
    Remedy,
    chance,
    error_ratio,
    in_standard_error,
    in_test,
    spare_rows,
)
from lsq_gui.analysis.inference.means import factors
from lsq_gui.analysis.inference.series import neighbours_likeness, time_columns, time_order
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.pipeline.copies import originals
from lsq_gui.analysis.pipeline.curves.ranking import is_dilution_series
from lsq_gui.analysis.pipeline.guessing import is_subject
from lsq_gui.analysis.pipeline.remarks import steps_forward
from lsq_gui.analysis.prediction.calibration import has_unknowns
from lsq_gui.analysis.spec.roles import with_role
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.arrays import Floats, Ints, alike
from lsq_gui.core.bases.fourier import Fourier
from lsq_gui.data.expressions import in_quotes
from lsq_gui.messages import counted

_CHANCE = 0.005
_MIN_SUBJECTS, _MIN_SUBJECTS_IN_A_SLOPE, _MAX_RANDOM_INTERCEPTS = 5, 13, 1500
_MAX_UNITS, _ROWS_A_TERM = 300, 4
_MIN_LIKENESS, _MIN_LIKENESS_IN_A_TABLE = 0.25, 0.4  # whose order may be that of its sources


def _duplicates(case: Case) -> Iterator[Finding]:
    if (firsts := originals(case.dataset, case.spec)) is None:
        return
    positions = case.dataset.training.positions
    places = np.flatnonzero(firsts != np.arange(len(firsts)))
    copy, first = (case.row_labels(positions[own[:1]]) for own in (places, firsts[places]))
    text = (
        f"{len(places):,} of {counted(len(firsts), 'row')} are copies of others, as {copy} is of "
        f"{first}, so the standard errors are too small."
    )
    without = case.spec.excluding(positions[places].tolist())
    remedy = Remedy("Exclude the copies", without, in_standard_error)
    yield Finding(text, [remedy], rows=positions[places])


def _determines(codes: Floats | Ints, other: Floats | Ints) -> bool:
    """Whether rows that agree in the first agree in the other too."""
    both = alike([codes.astype(np.float64), other.astype(np.float64)], len(codes))
    return int(both.max()) + 1 == len(np.unique(codes))


def _is_a_treatment(case: Case, name: str, codes: Ints) -> bool:
    """Whether it only names combinations of the model's other factors, or the standards."""
    doses = [n for n in case.numeric[:3] if is_dilution_series(case.inputs[n])]
    settings = case.leading if has_unknowns(case.fit) else {*factors(case.fit.analysis), *doses}
    others = [case.inputs[n] for n in settings if n != name]
    cells = alike(others, len(codes)) if others else np.zeros(len(codes), np.intp)
    return 2 * int(cells.max()) < len(codes) and _determines(cells, codes)


def _nesting(case: Case) -> Iterator[Finding]:
    """A category whose every level has only one level of another takes that one's test away."""
    levels, spec = case.encoding.levels, case.spec
    names = (
        []
        if case.fit.analysis.is_full_rank or spec.penalised
        else [n for n in case.leading if n in levels][:10]
    )
    for fine, coarse in permutations(names, 2):
        codes = case.inputs[fine].astype(np.intp)
        is_finer = (
            max(_MIN_SUBJECTS, 2 * len(levels[coarse])) <= len(levels[fine]) <= len(codes) / 2
        )
        if (
            is_finer
            and _determines(codes, case.inputs[coarse])
            and not _is_a_treatment(case, fine, codes)
        ):
            text = (
                f"Rows repeat within {fine}, and each {fine} has one {coarse}, which can then "
                "have no test."
            )
            grouped = with_role(spec, fine, "groups", [*case.columns.kinds])
            remedy = Remedy(f"Use {fine} as groups", grouped, partial(in_test, coarse))
            yield Finding(text, [remedy], features=[fine], needs_remedy=True)


def _subjects(case: Case) -> dict[str, Ints]:
    """The columns that could name subjects, each with the sample's codes."""

    def find() -> dict[str, Ints]:
        spec, columns, found = case.spec, case.columns, dict[str, Ints]()
        taken = {
            case.fit.target,
            spec.weighted_by,
            spec.sizes,
            spec.curve.by,
            *case.encoding.levels,
        }
        free = [n for n, kind in columns.kinds.items() if n not in taken and kind != "date"]
        for name in sorted(free, key=lambda name: not is_subject(name))[:MAX_FEATURES]:
            if columns.kinds[name] == "text":
                values = columns.levels(name)[1][case.rows.positions].astype(np.float64)
            elif ((values := columns.number(name)[case.rows.positions]) % 1 != 0).any():
                continue
            distinct, codes = np.unique(values, return_inverse=True)
            least = _MIN_SUBJECTS_IN_A_SLOPE if name in case.encoding.features else _MIN_SUBJECTS
            repeats = 1 - (np.bincount(codes) == 1).sum() / len(codes)
            is_whole = len(codes) == case.fit.count  # in a sample, few subjects repeat
            if not is_subject(name) and (
                (is_whole and repeats < 0.9) or _is_a_treatment(case, name, codes)
            ):
                continue
            if least <= len(distinct) <= len(codes) - max(5, len(codes) / 20):
                found[name] = codes
        return found

    return case.fit.memo("subjects", find)


def _within(left: Floats, codes: Ints) -> tuple[float, float, Floats]:
    """The correlation of residuals within a level, its p-value, and each row's level's mean."""
    sizes, count = np.bincount(codes), len(codes)
    means, levels = (np.bincount(codes, left) / sizes)[codes], len(sizes)
    between = ((means - left.mean()) ** 2).sum() / (levels - 1)
    within = max(((left - means) ** 2).sum() / (count - levels), 1e-300)
    usual = (count - sizes @ sizes / count) / (levels - 1)
    p = float(special.fdtrc(levels - 1, count - levels, between / within))
    return float((between - within) / (between + (usual - 1) * within)), p, means


def _is_an_amount(case: Case, name: str, means: Floats) -> bool:
    """Whether the levels' means follow their numbers, or a feature's numbers have gaps."""
    if case.columns.kinds[name] == "text" or is_subject(name):
        return False
    x = case.columns.number(name)[case.rows.positions]
    sizes = np.unique(x, return_counts=True)[1]
    is_numbering = (
        np.ptp(x) < 1.2 * len(sizes) and x.min() in (0, 1) and sizes.std() < sizes.mean() / 2
    )
    smooth = np.vstack([np.ones(len(x)), powers(ranks(x), min(5, len(sizes) // 3))]).T
    rest = np.linalg.lstsq(smooth, means)[1].sum()
    return bool(
        rest < 0.4 * means.var() * len(x) or (name in case.encoding.features and not is_numbering)
    )


def _in_units(spec: Spec, block: str, factor: str, order: list[str]) -> Spec:
    """With each combination as a group, and the blocks as a category: a split plot's analysis."""
    name = f"{block} × {factor}"
    parts = (f"CAST({in_quotes(own)} AS TEXT)" for own in (block, factor))
    spec = with_role(spec, block, "category", order).with_pair((block, factor), False)
    return spec.with_computed(name, f"CONCAT_WS(', ', {', '.join(parts)})").changed(groups=name)


def _units(case: Case) -> Iterator[Finding]:
    """Rows that share a block and a treatment are alike, so they count as one trial of it."""
    known, groups = factors(case.fit.analysis), case.encoding.groups
    blocks = [name for name in known if is_subject(name)] + [groups] * bool(groups)
    pairs = [(b, f) for b in blocks[:2] for f in case.leading[:6] if f in known and f != b]
    for block, factor in pairs:
        assert block is not None
        own, other = case.inputs[block], case.inputs[factor]
        cells = alike([own, other], len(own))
        count, sides = cells.max() + 1, (len(np.unique(own)), len(known[factor]))
        is_crossed = sides[0] >= 3 and count > 0.75 * math.prod(sides)
        is_unit = groups not in (None, block) and _determines(case.inputs[str(groups)], cells)
        if is_unit or is_subject(factor) or not is_crossed or count > min(len(own) / 2, _MAX_UNITS):
            continue
        gain = case.gain(indicators(cells), np.vstack([indicators(own), indicators(other)]))
        if gain.p * len(pairs) < 2 * _CHANCE and gain.share > 0.05:
            text = (
                f"Rows with the same {block} and {factor} are alike ({chance(gain.p)}), as in a "
                f"split plot. Each such set is one trial of {factor}, so its test is too sure."
            )
            mended = _in_units(case.spec, block, factor, [*case.columns.kinds])
            remedy = Remedy("Use the sets as groups", mended, partial(in_test, factor))
            yield Finding(text, [remedy] * bool(mended.random_groups), gain.p, [block, factor])


def _groups(case: Case) -> Iterator[Finding]:
    yield from _units(case)
    if case.spec.data.groups:
        return
    yield from _nesting(case)
    spec, subjects, found = case.spec, _subjects(case), []
    left = case.residuals.clip(-4 * case.residuals.std(), 4 * case.residuals.std())
    for name, codes in subjects.items():
        likeness, p, means = _within(left, codes)
        sizes = np.bincount(codes)
        others = (sizes @ sizes / len(codes) - 1) * case.fit.count / len(codes)
        is_large = likeness > 0.05 and likeness * others > 0.3
        if p * len(subjects) < _CHANCE and is_large and not _is_an_amount(case, name, means):
            found.append((not is_subject(name), -likeness, p, name))
    for _, likeness, p, name in sorted(found):
        text = (
            f"Rows repeat within {name}, and are alike there (correlation {-likeness:.2f}), so "
            "the standard errors and the validation are off."
        )
        grouped = with_role(spec, name, "groups", [*case.columns.kinds])
        clustered = spec.without_feature(name).changed(se="cluster", cluster_column=name)
        is_few = case.columns.series(name).n_unique() <= _MAX_RANDOM_INTERCEPTS
        # It helps even if a split plot then comes to light.
        helps = (lambda *_: True) if grouped.random_groups else None
        remedies = [Remedy(f"Use {name} as groups", grouped, in_standard_error, helps)]
        if spec.has_robust_errors and not (is_few and grouped.random_groups):
            folded = clustered if grouped.random_groups else clustered.changed(groups=name)
            remedies = [Remedy(f"Cluster by {name}", folded, in_standard_error)]
        yield Finding(text, remedies, p, [name])


def _forward(case: Case, clock: str | None) -> Spec:
    """In so few steps that the first has some rows for each term, lest its error swamp the rest."""
    terms = 1 if case.spec.penalised else max(case.fit.model.df, 1)
    stretches = int(case.fit.count / (_ROWS_A_TERM * terms))
    steps = min(steps_forward(case.fit.analysis, clock), max(stretches - 1, 2))
    return case.spec.changed(validation="forward", time_column=clock, folds=steps)


def _alike_neighbours(case: Case) -> Iterator[Finding]:
    rows = case.undiscounted(case.latest_rows)
    clock, order = time_order(case.fit, rows)
    left = case.tamed_residuals(rows.at(order))
    likeness, excess = neighbours_likeness(case.fit, left, clock)
    p = float(special.ndtr(-excess))
    if likeness > (_MIN_LIKENESS if clock else _MIN_LIKENESS_IN_A_TABLE) and p < _CHANCE:
        along = f"in {clock}" if clock else "in the table"
        text = (
            f"Rows that follow each other {along} have similar residuals (correlation "
            f"{likeness:.2f}), so the errors and shuffled folds are too optimistic."
        )
        forward = _forward(case, clock)
        yield Finding(
            text,
            [Remedy("Validate forward in time" if clock else "Validate in row order", forward)],
            p,
        )


def _order(case: Case) -> Iterator[Finding]:
    """Residuals follow each other, or a flexible trend has taken that likeness up."""
    yield from _alike_neighbours(case)
    fit, clock = case.fit, time_order(case.fit, case.rows)[0]
    trends = [b for b in fit.design.blocks if b.features == (clock,) and not isinstance(b, Fourier)]
    if clock in time_columns(case.dataset) and sum(len(block.names) for block in trends) > 3:

        def is_far_worse(fit: Fit, mended: Fit) -> bool:
            return error_ratio(fit, mended) > 4

        text = (
            f"Shuffled folds only test the trend between known values of {clock}. Beyond them it "
            "does far worse."
        )
        forward = _forward(case, clock)
        remedy = Remedy("Validate forward in time", forward, helps=is_far_worse)
        yield Finding(text, [remedy], needs_remedy=True)


def _has_an_order(case: Case) -> bool:
    """A table that was sorted by the target, even within groups, has none that means anything."""
    steps = np.diff(case.rows.target[case.in_time])
    has_clock = time_order(case.fit, case.rows)[0] is not None
    if not has_clock and np.mean(steps == 0) > 0.6:
        return False
    return has_clock or bool(
        min((steps > 0).sum(), (steps < 0).sum()) > 0.25 * np.count_nonzero(steps)
    )


_ONCE_EACH = Need(lambda case: not case.spec.data.counts, "rows have counts")
_UNGROUPED = Need(
    lambda case: (
        not (case.spec.data.groups or case.spec.clusters or case.spec.validation.method == "column")
    ),
    "the rows are grouped already",
)
DUPLICATES = Check(
    "duplicates", "copied rows", _duplicates, [_ONCE_EACH], gravity=Gravity.UNTRUE_SCORES
)
GROUPS = Check(
    "groups",
    "repeated subjects",
    _groups,
    [
        Need(lambda case: case.encoding.groups or _UNGROUPED.is_met(case), _UNGROUPED.otherwise),
        _ONCE_EACH,
        spare_rows(8),
        RESIDUALS,
        Need(
            lambda case: (
                _subjects(case) or len(factors(case.fit.analysis)) > 1 or case.encoding.groups
            ),
            "no column could name them",
        ),
    ],
    gravity=Gravity.UNTRUE_SCORES,
)
ORDER = Check(
    "order",
    "order in time",
    _order,
    [
        Need(
            lambda case: case.spec.validation.method != "forward", "it is validated forward already"
        ),
        _UNGROUPED,
        _ONCE_EACH,
        spare_rows(12),
        RESIDUALS,
        Need(_has_an_order, "like targets come in runs"),
    ],
    is_about_noise=True,
)
