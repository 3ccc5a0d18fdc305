"""Splits any model's prediction into an average, an effect for each feature and one for each pair.

Every effect averages 0 over the training rows. A pair's holds only what its two features' own
terms cannot, and the rest of it counts towards those features. An effect's importance is its
standard deviation over the rows.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsq_gui.analysis.inference.intervals import ignores_dependence, spread_of
from lsq_gui.analysis.pipeline.analysis import Analysis
from lsq_gui.analysis.pipeline.fit import Fit
from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.bases.block import Inputs
from lsq_gui.core.uncertainty.spread import functions


@dataclass(frozen=True, eq=False)
class Effect:
    """A sum of some design columns, whose coefficients are `mixing` times the fit's `sources`."""

    name: str
    features: tuple[str, ...]
    columns: Ints
    sources: Ints
    mixing: Floats

    @property
    def title(self) -> str:
        return " × ".join(self.features) if len(self.features) > 1 else self.name

    def coefficients(self, slopes: Floats) -> Floats:
        """From those of the whole design, which lie along the last axis."""
        return slopes[..., self.sources] @ self.mixing.T


class Decomposition:
    """All of it that does not depend on λ."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis, design = analysis, analysis.design
        self._pairs = {block.owners[0]: block.features for block in design.pairs}
        self._products: dict[str, Floats] = {}
        # A penalised intercept has no owner.
        self.names = [owner for owner in dict.fromkeys(design.owners) if owner]
        self._is_plain = len(self.names) == design.width and not self._pairs

    @cached_property
    def _owned(self) -> dict[str, list[int]]:
        owned: dict[str, list[int]] = {name: [] for name in self.names}
        for column, owner in enumerate(self._analysis.design.owners):
            owned.get(owner, []).append(column)
        return owned

    def _gram(self, columns: Ints) -> Floats:
        total = self._analysis.total
        if total.count > len(total.mean):
            return np.asarray(total.gram[np.ix_(columns, columns)])
        root = total.root[:, columns]
        return np.asarray(root.T @ root)

    def _held_by_features(self, own: Ints, pair: Ints) -> Floats:
        """The regression of a pair's columns on its features' own, within any prior on those."""
        gram, prior = self._gram(np.append(own, pair)), self._analysis.design.prior
        inner, shared = gram[: len(own), : len(own)], gram[: len(own), len(own) :]
        if prior is not None:
            scales = prior.deviations[own, None]
            inner = inner * scales * scales.T + np.eye(len(own))
            return np.asarray(scales * np.linalg.solve(inner, scales * shared))
        scales = 1 / np.sqrt(np.where(inner.diagonal() > 0, inner.diagonal(), np.inf))[:, None]
        found = np.linalg.lstsq(inner * scales * scales.T, scales * shared, rcond=1e-11)[0]
        return np.asarray(scales * found)

    @cached_property
    def _combined(self) -> dict[str, Effect]:
        """The effects that are more than one column times its coefficient."""
        found, gains = {}, dict[str, list[tuple[Ints, Floats]]]()
        for name, features in self._pairs.items():
            pair, lists = np.array(self._owned[name]), [self._owned.get(n, []) for n in features]
            own = np.array([column for columns in lists for column in columns], np.intp)
            held = self._held_by_features(own, pair) if len(own) else np.empty((0, len(pair)))
            mixing = np.vstack([-held, np.eye(len(pair))])
            found[name] = Effect(name, features, np.append(own, pair), pair, mixing)
            parts = np.split(held, np.cumsum([*map(len, lists)])[:-1])
            for feature, part in zip(features, parts, strict=True):
                gains.setdefault(feature, []).append((pair, part))
        for name, columns in () if self._is_plain else self._owned.items():
            if name not in found and (len(columns) > 1 or name in gains):
                own = np.array(columns)
                sources, mixings = zip((own, np.eye(len(own))), *gains.get(name, ()), strict=True)
                found[name] = Effect(
                    name, (name,), own, np.concatenate(sources), np.hstack(mixings)
                )
        return found

    def __getitem__(self, name: str) -> Effect:
        own = np.array(self._owned[name])
        return self._combined.get(name) or Effect(name, (name,), own, own, np.ones((1, 1)))

    @cached_property
    def firsts(self) -> Ints:
        """For each effect, its first column in the design."""
        if self._is_plain:
            return np.arange(len(self.names))
        return np.array([columns[0] for columns in self._owned.values()], np.intp)

    def sizes(self, slopes: Floats) -> Floats:
        """Each effect's standard deviation, with the sign of its slope if it is one column.

        `slopes` may hold several fits, and the effects then lie along the last axis.
        """
        total, varies = self._analysis.total, self._analysis.problem.varies
        sizes = (slopes * np.sqrt(total.squares * varies / total.weight)[:-1])[..., self.firsts]
        for place, name in enumerate(self.names) if self._combined else ():
            if effect := self._combined.get(name):
                if name not in self._products:
                    self._products[name] = self._gram(effect.columns) / total.weight
                own = effect.coefficients(slopes)
                size = np.sqrt(np.maximum(np.vecdot(own @ self._products[name], own), 0))
                sizes[..., place] = size * np.sign(own[..., 0]) if own.shape[-1] == 1 else size
        return sizes

    def at(self, effect: Effect, inputs: Inputs) -> Floats:
        """How the effect at each point depends on its `sources`: a row for each of those."""
        part, places = self._analysis.design.part(effect.features, alone=True)
        columns = part.columns(inputs)[np.searchsorted(places, effect.columns)]
        return effect.mixing.T @ (columns - self._analysis.total.mean[effect.columns, None])

    def shares(self, slopes: Floats, columns: Floats) -> Floats:
        """Each effect at one row, given the design's columns there."""
        departures = columns - self._analysis.total.mean[:-1]
        found = (slopes * departures)[self.firsts]
        for place, name in enumerate(self.names) if self._combined else ():
            if effect := self._combined.get(name):
                found[place] = effect.coefficients(slopes) @ departures[effect.columns]
        return found


def decomposition(analysis: Analysis) -> Decomposition:
    return analysis.memo("decomposition", lambda: Decomposition(analysis))


def importance(fit: Fit) -> dict[str, float]:
    """By feature or pair, falling; on the fitted scale."""

    def rank() -> dict[str, float]:
        parts = decomposition(fit.analysis)
        sizes = np.abs(parts.sizes(fit.model.slopes))
        order = np.argsort(-sizes, kind="stable")
        return dict(
            zip([parts.names[k] for k in order.tolist()], sizes[order].tolist(), strict=True)
        )

    return fit.memo("importance", rank)


def half_widths(fit: Fit, effect: Effect, dependence: Floats) -> Floats | None:
    """Of the intervals for what `Decomposition.at` gave, or for differences of that."""
    if (spread := spread_of(fit)) is None or ignores_dependence(fit):
        return None
    columns = np.zeros((fit.design.width, dependence.shape[1]))
    columns[effect.sources] = dependence
    of = functions(spread.path, columns, np.zeros(dependence.shape[1]))
    return spread.half_widths(of, fit.level, 1.0)[0]
