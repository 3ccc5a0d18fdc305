"""A model that is set aside for comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.bases import LINEAR


@dataclass(frozen=True)
class Pinned:
    name: str
    spec: Spec


def described(spec: Spec) -> str:
    """Such as "Ridge, spline:4, λ = 0.1"."""
    parts = [spec.solver.title, *filter(None, [_bases_in_words(spec)])]
    if len(spec.joint_features) > 1:
        parts.append("joint bumps")
    if spec.all_interactions or spec.interactions:
        parts.append("interactions")
    if spec.transform != "none":
        parts.append(f"{spec.transform} scale")
    if spec.penalised and not isinstance(spec.lam, str):
        parts.append(f"λ = {spec.lam:.3g}")
    elif spec.penalised and spec.lam != "cv":
        parts.append("1-SE" if spec.lam == "1se" else str(spec.lam))
    return ", ".join(parts)


def _bases_in_words(spec: Spec) -> str:
    features, own = spec.features or (), dict(spec.bases)
    bent = {name: basis for name in features if (basis := own.get(name, spec.basis)) != LINEAR}
    bases = {*bent.values()} if own else {spec.basis} - {LINEAR}
    if len(bases) != 1:
        return "mixed bases" * bool(bases)
    which = next(iter(bent)) if len(bent) == 1 else f"{len(bent):,} features"
    return bases.pop() + f" on {which}" * (bool(own) and len(bent) < len(features))


def unused_name(wanted: str, pins: Sequence[Pinned]) -> str:
    taken = {pin.name for pin in pins}
    names = (wanted if number == 1 else f"{wanted} ({number})" for number in count(1))
    return next(name for name in names if name not in taken)
