"""The models and bases that are worth trying on a fit's rows, features and folds."""

from dataclasses import dataclass, replace

from lsq_gui.analysis.comparison.scores import on_clustered_rows, with_gaps_as
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.spec.curves import built_in
from lsq_gui.analysis.spec.parts import ModelSettings
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.bases import LINEAR

# Basis: its terms for each numeric feature.
_BASES = {"poly:2": 2, "poly:3": 3, "spline:4": 4}
_BASES_FOR_FEW = {"poly:5": 5, "spline:8": 8, "gaussian:12": 12}
_SEASONAL = "poly:2+fourier:2", 6
_MAX_SEARCHED_FOLDS = 50
_FEW_FEATURES = 3
_MAX_TERMS = 600  # of an expansion
_MAX_WORK = 2e10  # rows × terms², about the multiplications of one pass
_MAX_SPARSE_WORK = 3e6  # folds × terms², since a path is followed in every fold


@dataclass(frozen=True)
class Search:
    specs: tuple[Spec, ...]  # the quick ones first
    skipped: tuple[str, ...]  # expansions too large for these data


def search_from(fit: Fit) -> Search:
    start, encoding = fit.spec, fit.dataset.encoding
    if fit.curve and len(encoding.numeric) == 1:
        curves = [start.with_curve(name) for name in built_in()]
        line = start.changed(model="ols", basis=LINEAR, bases=(), all_interactions=True)
        return Search(tuple(dict.fromkeys([start, line, *curves])), ())
    # Bounds on features say what is known of the subject, so every rival keeps them.
    known = tuple(start.model.feature_options.items())
    own = replace(start, model=ModelSettings(options=known)).changed(lam="cv", sigma=None)
    plain = own.changed(
        basis=LINEAR, bases=(), interactions=(), all_interactions=False, joint_features=()
    )
    numeric = len(encoding.features) - len(encoding.levels)
    indicators = sum(len(levels) - 1 for levels in encoding.levels.values())
    linear = numeric + indicators
    bases = {**_BASES, **(_BASES_FOR_FEW if numeric <= _FEW_FEATURES else {})} if numeric else {}
    expansions = {
        basis: (plain.changed(basis=basis), numeric * size + indicators)
        for basis, size in bases.items()
    }
    if 0 < len(encoding.dates) <= _FEW_FEATURES:
        seasonal = plain.changed(bases=tuple((d, _SEASONAL[0]) for d in sorted(encoding.dates)))
        expansions["seasons"] = seasonal, linear + len(encoding.dates) * (_SEASONAL[1] - 1)
    if len(encoding.features) > 1:
        crossed = plain.changed(all_interactions=True)
        expansions["interactions"] = crossed, linear * (linear + 1) // 2
    expansions = {} if known else expansions  # which would leave no slope to bound
    most = min(_MAX_TERMS, 5 * fit.count, (_MAX_WORK / fit.count) ** 0.5)
    designs = [(plain, linear), (own, linear if start.estimator.search else fit.design.width)]
    designs += sorted((d for d in expansions.values() if d[1] <= most), key=lambda d: d[1])
    specs = [
        spec.changed(model=model)
        for spec, terms in designs
        for model in _models(fit, terms, is_expansion=spec not in (plain, own))
    ]
    if not known and (rival := automatic_rival(fit)):
        specs.append(rival)
    if start.estimator.search and fit.dataset.gappy:
        specs = [with_gaps_as(spec, start) for spec in specs]
    if start.clusters and fit.dataset.columns.series(start.clusters).has_nulls():
        specs = [on_clustered_rows(spec, start) for spec in specs]
    skipped = [name for name, (_, terms) in expansions.items() if terms > most]
    # The starting model is among them, so that one click leads back to it.
    first = start if start.penalised else own.changed(model=start.model.name)
    return Search(tuple(dict.fromkeys([first, *specs])), tuple(skipped))


def _models(fit: Fit, terms: int, is_expansion: bool) -> list[str]:
    if terms <= 1:
        return ["ols"]
    folds = fit.analysis.splitting.folds
    models = ["ols", "ridge"] if terms < 0.8 * fit.count else ["ridge"]
    count = folds.count if folds else 1
    is_quick = count <= 1000 and count * min(terms, fit.count) ** 2 <= _MAX_SPARSE_WORK
    if is_expansion:
        return [*models, "lasso"] if is_quick else models
    return [*models, "lasso", "elastic-net"] if is_quick or count <= 20 else models


def automatic_rival(fit: Fit) -> Spec | None:
    """Auto on the fit's own rows and folds, but not against itself or a curve, or in many folds."""
    start, folds = fit.spec, fit.analysis.splitting.folds
    if start.estimator.search or fit.curve or folds is None or folds.count > _MAX_SEARCHED_FOLDS:
        return None
    spec = start.with_model("auto")
    has_gaps = fit.dataset.columns.gaps(fit.dataset.encoding.numeric)
    return with_gaps_as(spec, start) if has_gaps else spec
