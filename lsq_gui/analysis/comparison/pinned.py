"""A model that is set aside for comparison."""

from collections.abc import Sequence
from dataclasses import dataclass

from lsq_gui.analysis.spec.curves import is_built_in
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.bases import LINEAR
from lsq_gui.messages import listed, shortened
from lsq_gui.names import made_unique


@dataclass(frozen=True)
class Pinned:
    name: str
    spec: Spec


def described(spec: Spec) -> str:
    """Such as "Ridge, spline:4, λ = 0.1"."""
    parts = [spec.title, *filter(None, [_bases_in_words(spec)])]
    if spec.applies("curve"):
        own = spec.curve
        parts = parts if is_built_in(own.curve) else [shortened(own.curve, 60) or spec.title]
        parts += [f"{name} = {value:.4g}" for name, value in own.fixed[:3]]
        parts += [f"by {own.by}"] if own.by else []
        parts += [f"{listed(own.shared, 3)} shared"] if own.by and own.shared else []
    if spec.applies("joint_features"):
        parts.append("joint bumps")
    if (spec.terms.interactions and spec.applies("interactions")) or (
        spec.terms.all_interactions and spec.applies("all_interactions")
    ):
        parts.append("interactions")
    if logged := [name for name in spec.data.logged if name in (spec.data.features or ())]:
        parts.append(f"log {listed(logged, 2)}")
    if not (spec.transform.is_identity or spec.family.link):
        parts.append(f"{spec.transform.name} scale")
    if spec.penalised and not isinstance(spec.lam, str):
        parts.append(f"λ = {spec.lam:.3g}")
    elif spec.penalised and spec.lam != spec.estimator.usual_rule:
        parts.append(spec.estimator.rules[str(spec.lam)].button)
    return ", ".join(parts)


def _bases_in_words(spec: Spec) -> str:
    if not spec.applies("basis"):
        return ""
    features, own = spec.data.features or (), dict(spec.terms.bases)
    bent = {
        name: basis for name in features if (basis := own.get(name, spec.terms.basis)) != LINEAR
    }
    bases = {*bent.values()} if own else {spec.terms.basis} - {LINEAR}
    if len(bases) != 1:
        return "mixed bases" if bases else ""
    which = next(iter(bent)) if len(bent) == 1 else f"{len(bent):,} features"
    return f"{bases.pop()} on {which}" if own and len(bent) < len(features) else bases.pop()


def unused_name(wanted: str, pins: Sequence[Pinned]) -> str:
    return made_unique([wanted], (pin.name for pin in pins))[0]
