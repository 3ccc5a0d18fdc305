"""Generated data whose truth is known."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sandbox:
    """Flat and made of plain types, so that a project file can hold it."""

    seed: int = 0
