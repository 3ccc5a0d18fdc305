"""A model that is set aside for comparison."""

from dataclasses import dataclass

from lsq_gui.analysis.spec import Spec


@dataclass(frozen=True)
class Pinned:
    name: str
    spec: Spec
