"""Builds the design that a spec asks for, with its placement learned from some training rows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, groupby, product

import numpy as np

from lsq_gui.analysis.pipeline.dataset import Dataset, Rows
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.analysis.spec.typed_formulas import function_of_x
from lsq_gui.core.arrays import Floats
from lsq_gui.core.bases import KINDS, parse_bases
from lsq_gui.core.bases.block import Basis, Block, Conventions, Inputs, Training
from lsq_gui.core.bases.categories import Indicators, code_category
from lsq_gui.core.bases.fourier import Fourier, default_period
from lsq_gui.core.bases.interaction import Factor, Interaction
from lsq_gui.core.bases.joint import JointGaussian
from lsq_gui.core.bases.linear import InterceptColumn, Linear
from lsq_gui.core.design import Design
from lsq_gui.core.solvers.problem import Scaling
from lsq_gui.messages import InputError, listed
from lsq_gui.progress import checkpoint

MAX_TERMS = 100_000
MAX_TERMS_AND_ROWS = 5_000  # the smaller of the two; one matrix of this size is 200 MB
MAX_WIDE_CELLS = 100_000_000
_ROWS_FOR_ROUNDING = 64


def check_size(rows: int, terms: int) -> None:
    too_wide = terms > MAX_TERMS_AND_ROWS and (
        rows > MAX_TERMS_AND_ROWS or rows * terms > MAX_WIDE_CELLS
    )
    if terms > MAX_TERMS or too_wide:
        most = (
            min(MAX_TERMS, MAX_WIDE_CELLS // rows)
            if rows <= MAX_TERMS_AND_ROWS
            else MAX_TERMS_AND_ROWS
        )
        raise InputError(
            f"This model has {terms:,} terms; with {rows:,} rows the limit is {most:,}. "
            "Use fewer features, smaller bases or fewer interactions."
        )


def place(dataset: Dataset, spec: Spec, rows: Rows) -> Design:
    return _Builder(dataset, spec, rows).design()


def scaling_of(design: Design, spec: Spec) -> Scaling:
    kept = set(spec.model.keep) if spec.penalised and not spec.estimator.search else set()
    columns = [j for j, owner in enumerate(design.owners) if owner in kept] if kept else []
    if kept and len(columns) == design.width:
        raise InputError("Every term is kept unpenalised. Penalise one, or choose least squares.")
    is_centred = spec.terms.intercept == "free" and not spec.estimator.has_formula
    return Scaling(design, is_centred, spec.terms.standardize, np.array(columns, np.intp))


def asked_interactions(spec: Spec, features: Sequence[str]) -> list[tuple[str, ...]]:
    """Those among these features that the spec names or implies, each once, the pairs first."""
    places = {name: k for k, name in enumerate(features)} if spec.terms.interactions else {}
    asked = [own for own in spec.terms.interactions if places.keys() >= {*own}]
    if any(len({*own}) < len(own) for own in asked):
        raise InputError("An interaction needs two different features. For a square, use poly:2.")
    triples = [tuple(sorted(own, key=places.__getitem__)) for own in asked if len(own) > 2]
    pairs = [own for own in asked if len(own) == 2]
    # A three-way term is read as how its pairs vary, so it brings them along.
    implied = [pair for triple in triples for pair in combinations(triple, 2)]
    return [*{frozenset(own): own for own in (*pairs, *implied, *triples)}.values()]


def has_two_values(x: Floats) -> bool:
    return not ((x != x.min()) & (x != x.max())).any()


class _Builder:
    def __init__(self, dataset: Dataset, spec: Spec, rows: Rows) -> None:
        self.dataset, self.spec, self.rows = dataset, spec, rows
        self.encoding = dataset.encoding
        self.conventions = Conventions(
            spec.penalised, spec.terms.intercept == "free", spec.terms.standardize
        )
        self.own_bases, self.references = dict(spec.terms.bases), dict(spec.terms.references)
        self.fills = rows.medians(dataset.gappy)
        self.inputs = replace(rows.inputs, fills=self.fills)
        self.spanned = spec.terms.intercept != "none"
        features, is_linear = self.encoding.features, not parse_bases(spec.terms.basis)
        # The features that may be more than one plain column.
        self.shaped = (
            {*self.encoding.levels, *self.own_bases} & {*features} if is_linear else {*features}
        )

    def design(self) -> Design:
        spec, features = self.spec, self.encoding.features
        if not features:
            raise InputError("There are no features to fit on. Choose at least one.")
        joint = self._joint_features()
        pairs = self._pairs()
        check_size(len(self.dataset.training), self._count_terms(pairs))
        blocks: list[Block] = [InterceptColumn()] if spec.terms.intercept == "penalized" else []
        alone = [name for name in features if name not in joint and name != self.encoding.groups]
        built = {
            name: own for name in alone if name in self.shaped and (own := self._blocks_of(name))
        }
        for is_shaped, run in groupby(alone, built.__contains__):
            names = list(run)
            blocks += (
                [b for name in names for b in built[name]] if is_shaped else [self._linear(names)]
            )
        if joint:
            blocks.append(JointGaussian(joint, self._joint_basis(), self.inputs))
        factors = {n: self._factors(n, built.get(n)) for n in {n for own in pairs for n in own}}
        crossed: dict[tuple[str, ...], Block] = {}
        for together in pairs:
            for sides in product(*(factors[name] for name in together)):
                crossed[together] = Interaction(sides, crossed)
                blocks.append(crossed[together])
        if groups := self.encoding.groups:
            blocks.append(Indicators(groups, self.encoding.levels[groups], None))
        return Design(blocks, self.fills, self._coarse(), groups=groups)

    def _linear(self, features: list[str]) -> Linear:
        return Linear(
            features, [*map(self.encoding.label, features)] if self.encoding.logged else ()
        )

    def _coarse(self) -> tuple[Inputs, dict[str, float]]:
        stored = self.dataset.columns.precisions
        precisions = {n: stored[n] for n in self.encoding.numeric if n in stored} if stored else {}
        some = np.arange(0, len(self.rows), -(-len(self.rows) // _ROWS_FOR_ROUNDING))
        return self.inputs.at(some), precisions

    def _bases(self, feature: str) -> tuple[Basis, ...]:
        return parse_bases(self.own_bases.get(feature, self.spec.terms.basis))

    def _count_terms(self, pairs: list[tuple[str, ...]]) -> int:
        """Before anything is built, and to within one term for each category."""
        levels = self.encoding.levels
        sizes = {
            name: len(levels[name])
            if name in levels
            else sum(b.size * (1 + KINDS[b.kind].periodic) for b in self._bases(name)) or 1
            for name in self.shaped
        }
        crossed = {n: sizes[n] for n in sizes if n in levels or self.spec.terms.basis_interactions}
        alone = len(self.encoding.features) - len(sizes) + sum(sizes.values())
        return alone + sum(math.prod(crossed.get(name, 1) for name in own) for own in pairs)

    def _blocks_of(self, feature: str) -> list[Block]:
        """Nothing for a plain feature."""
        if feature in self.encoding.levels:
            block = self._category(feature, self.spanned)
            self.spanned = True
            return [block]
        if not (bases := self._bases(feature)):
            return []
        checkpoint()
        x = self.inputs[feature]
        if feature not in self.own_bases and has_two_values(x):
            return []  # a line fits two values exactly

        def cycle() -> float:
            """From all the training rows, since a part of them may end within a cycle."""
            year = self.encoding.year_of(feature)
            return year or default_period(self.dataset.training.inputs[feature])

        training = Training(
            feature,
            self.encoding.label(feature),
            x,
            self.rows.weights,
            self.conventions,
            cycle,
            function_of_x,
        )
        blocks = [KINDS[basis.kind].place(training, basis) for basis in bases]
        waves = [block for block in blocks if isinstance(block, Fourier)]
        for wave in waves if len(waves) > 1 else ():  # told apart by their periods
            wave.names = [f"{name[:-1]}, {wave.period:.15g})" for name in wave.names]
        return blocks

    def _category(self, feature: str, spanned: bool) -> Block:
        levels = self.encoding.levels[feature]
        chosen = self.references.get(feature)
        reference = levels.index(chosen) if chosen in levels else 0
        return code_category(feature, levels, reference, self.conventions, spanned)

    def _factors(self, feature: str, own: list[Block] | None) -> list[Factor]:
        """`own` are the feature's blocks, unless it is plain."""
        if feature in self.encoding.levels:
            return [self._factor(self._category(feature, True))]
        if not (own and self.spec.terms.basis_interactions):
            return [self._factor(self._linear([feature]))]
        return [self._factor((block.readable() or [block])[0]) for block in own]

    def _factor(self, block: Block) -> Factor:
        if not self.conventions.centred:
            return Factor(block, np.zeros(len(block.names)))
        feature = block.features[0]
        if feature not in self.encoding.levels and not self.conventions.penalised:
            # So that the other feature is tested at this one's mean, where its means are taken.
            mean = np.average(self.inputs[feature], weights=self.rows.weights, keepdims=True)
            return Factor(block, block.columns(Inputs({feature: mean}, 1))[:, 0])
        if feature not in self.encoding.levels:
            return Factor(block, np.average(block.columns(self.inputs), 1, self.rows.weights))
        count = len(self.encoding.levels[feature])
        shares = np.bincount(self.inputs[feature].astype(np.intp), self.rows.weights, count)
        each_level = Inputs({feature: np.arange(float(count))}, count)
        return Factor(block, block.columns(each_level) @ (shares / shares.sum()))

    def _pairs(self) -> list[tuple[str, ...]]:
        features = [name for name in self.encoding.features if name != self.encoding.groups]
        if self.spec.terms.all_interactions:
            check_size(len(self.dataset.training), len(features) * (len(features) + 1) // 2)
            triples = [own for own in asked_interactions(self.spec, features) if len(own) > 2]
            return [*combinations(features, 2), *triples]
        return asked_interactions(self.spec, features)

    def _joint_features(self) -> list[str]:
        joint = [name for name in self.spec.terms.joint_features if name in self.encoding.features]
        if categories := [name for name in joint if name in self.encoding.levels]:
            raise InputError(f"Joint bumps need numeric features, unlike {listed(categories)}.")
        return joint if len(joint) > 1 else []

    def _joint_basis(self) -> Basis:
        bases = parse_bases(self.spec.terms.joint_basis)
        if [basis.kind for basis in bases] != ["gaussian"]:
            raise InputError("A joint basis must be Gaussian, such as gaussian:12.")
        return bases[0]
