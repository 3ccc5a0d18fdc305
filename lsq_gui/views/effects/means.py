"""A factor's means and their differences, as tables and as a figure."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from lsq_gui.analysis.effects.decomposition import decomposition, importance
from lsq_gui.analysis.inference import means
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.tables import Measure, ResultTable
from lsq_gui.core.bases.block import Inputs
from lsq_gui.messages import InputError, percent, shortened
from lsq_gui.views.context import Context
from lsq_gui.views.figure import Axis, Colour, Figure, Layer, Points, Segments, limits
from lsq_gui.views.slices import MAX_CURVES

_STYLES: dict[str, Literal["p", "short", "number"]] = {"p": "p", "se": "short"}
_WEIGHING = (
    "As if the levels of every other grouping were equally common. Numbers are at their mean."
)
_SKEWED = 0.05  # of the target's standard deviation
_MAX_REPORTED, _MAX_REPORTED_LEVELS = 4, 12


@dataclass(frozen=True, eq=False)
class Means:
    feature: str
    by: str | None
    factors: list[str]
    tables: list[ResultTable]  # the means, and their differences if there are not too many
    notes: list[str]  # on each table
    figure: Figure


def _table(
    fit: Fit, heading: str, names: list[str], frame: pl.DataFrame, titles: dict[str, str]
) -> ResultTable:
    if "within" in frame:
        names = [f"{within}: {name}" for within, name in zip(frame["within"], names, strict=True)]
    level = percent(fit.level)
    titles = {
        key: title.format(level)
        for key, title in titles.items()
        if frame[key].count() or key == next(iter(titles))
    }
    measures = {
        key: Measure(title, title, frame[key].to_numpy(), "", _STYLES.get(key, "number"))
        for key, title in titles.items()
    }
    return ResultTable(shortened(heading), names, measures)


def _title(fit: Fit, feature: str) -> str:
    what = {"mean": "Mean", "median": "Median"}.get(fit.transform.average, "Probability of")
    return f"{what} {fit.dataset.outcome} by {feature}"


def _figure(fit: Fit, frame: pl.DataFrame, feature: str, by: str | None) -> Figure:
    levels = frame["level"].unique(maintain_order=True).to_list()
    values, low, high = (
        frame[key].to_numpy().reshape(-1, len(levels)) for key in ("mean", "low", "high")
    )
    layers: list[Layer] = []
    for k, own in enumerate(values[:MAX_CURVES]):
        x = np.arange(len(levels)) + 0.4 * ((k + 0.5) / min(len(values), MAX_CURVES) - 0.5)
        colour: Colour = k if by else "accent"
        ends = np.column_stack([x, low[k], x, high[k]])[np.isfinite(high[k] - low[k])]
        legend = f"{shortened(by, 20)} {frame['within'][k * len(levels)]}" if by else ""
        layers.append(Segments(ends, colour, 1.5, has_caps=True))
        layers.append(Points(x[~np.isnan(own)], own[~np.isnan(own)], colour, size=8, legend=legend))
    return Figure(
        _title(fit, feature),
        Axis(feature, (-0.5, len(levels) - 0.5), levels=levels),
        Axis(fit.dataset.outcome, limits(values, low, high), steady=True),
        layers,
        f"{percent(fit.level)} intervals" if np.isfinite(low).any() else "No intervals",
    )


def _means(fit: Fit, feature: str, by: str | None) -> Means:
    found, within = means.means(fit, feature, by), f" within {by}" if by else ""
    what, ends = fit.transform.average, {"low": "{} low", "high": "{} high"}
    titles = {"mean": what, "se": "SE", **ends}
    tables = [
        _table(fit, f"{_title(fit, feature)}{within}", found["level"].to_list(), found, titles)
    ]
    notes = [_WEIGHING] if len(fit.dataset.encoding.features) > 1 + bool(by) else [""]
    with suppress(InputError):
        gaps, ratio = means.differences(fit, feature, by), means.ratio_name(fit)
        names = [f"{a} {'/' if ratio else '−'} {b}" for a, b in gaps["first", "second"].iter_rows()]
        titles = {"difference": "difference", "se": "SE", **ends, "p": "p"}
        if ratio:
            titles = {
                "ratio": ratio,
                **{f"ratio_{end}": title for end, title in ends.items()},
                "p": "p",
            }
        tables.append(
            _table(
                fit,
                f"{'Ratios' if ratio else 'Differences'} between levels of {feature}{within}",
                names,
                gaps,
                titles,
            )
        )
        scale = "" if ratio or fit.transform.is_identity else f"Of {fit.dataset.target_name}. "
        notes.append(
            scale + "With Tukey's adjustment." * (len(means.factors(fit.analysis)[feature]) > 2)
        )
    return Means(feature, by, _ranked(fit), tables, notes, _figure(fit, found, feature, by))


def _ranked(fit: Fit) -> list[str]:
    """The factors: those that name groups first, and otherwise by importance."""
    sizes, analysis = importance(fit), fit.analysis
    return sorted(
        means.factors(analysis),
        key=lambda n: (not means.is_grouping(analysis, n), -sizes.get(n, 0)),
    )


def _usual_partner(fit: Fit, feature: str) -> str | None:
    return next(iter(means.partners(fit.analysis, feature)), None)


def means_of(context: Context, feature: str | None, by: str | None) -> Means:
    """None asks for the leading factor, and any that it interacts with; a `by` of "" for none."""
    fit = context.fit
    known = context.once("ready factors", means.factors)
    if not known:
        raise InputError("Means need a category among the features, or a number with a few values.")
    # Not by importance at this λ, so that the choice does not jump during a drag.
    feature = (
        feature
        if feature in known
        else fit.analysis.memo("leading factor", lambda: _ranked(fit)[0])
    )
    assert feature is not None
    by = by if by in known and by != feature else None if by == "" else _usual_partner(fit, feature)
    return context.task(
        fit.memo, ("means", feature, by), lambda: _means(fit, feature, by)
    ).required()


def _skews_the_means(fit: Fit, name: str) -> bool:
    """Whether it has a rare level, which moves the others' means when it counts as a common one."""
    x, parts, total = (
        fit.dataset.training.inputs[name],
        decomposition(fit.analysis),
        fit.analysis.total,
    )
    levels, counts = np.unique(x[~np.isnan(x)], return_counts=True)
    if counts.min() >= counts.mean() / 2 or name not in parts.names:
        return False
    effect = parts[name]
    heights = fit.model.slopes[effect.sources] @ parts.at(
        effect, Inputs({name: levels}, len(levels))
    )
    spread = 1.0 if fit.family.link else np.sqrt(total.squares[-1] / total.weight)
    return bool(abs(heights.mean()) > _SKEWED * spread)


def leading_means(fit: Fit) -> list[Means]:
    """For a report: the most important groupings that have few levels.

    Where another has a rare level, equal weights would give means unlike those of any real rows.
    """
    known = means.factors(fit.analysis)
    groupings = [name for name in _ranked(fit) if means.is_grouping(fit.analysis, name)]
    uneven = {name for name in groupings if _skews_the_means(fit, name)}
    names = [n for n in groupings if len(known[n]) <= _MAX_REPORTED_LEVELS and uneven <= {n}]
    partners = {name: _usual_partner(fit, name) for name in names[:_MAX_REPORTED]}
    return [
        _means(fit, name, by if len(known.get(by or "", ())) <= _MAX_REPORTED_LEVELS else None)
        for name, by in partners.items()
    ]
