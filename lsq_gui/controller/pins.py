"""Changes to the pinned models. Each is one undo step."""

from dataclasses import replace

from lsq_gui.analysis.comparison.pinned import Pinned, described, unused_name
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.controller.controller import Controller


def _pins(controller: Controller) -> tuple[Pinned, ...]:
    return controller.document.pinned if controller.document else ()


def set_pins(controller: Controller, pins: tuple[Pinned, ...]) -> None:
    if controller.document:
        controller.commit(replace(controller.document, pinned=pins))


def pin(controller: Controller, spec: Spec | None = None) -> str:
    """By default the current model. Returns what to tell the user."""
    if controller.document is None or (spec is None and controller.error):
        return "There is no fitted model to pin."
    spec, pins = spec or controller.spec, _pins(controller)
    if same := next((other for other in pins if other.spec == spec), None):
        return f"Already pinned as “{same.name}”."
    name = unused_name(described(spec), pins)
    set_pins(controller, (*pins, Pinned(name, spec)))
    return f"Pinned as “{name}”. See the Compare tab."


def rename(controller: Controller, old: Pinned, name: str) -> None:
    pins = _pins(controller)
    if name := " ".join(name.split()):
        new = replace(old, name=unused_name(name, [other for other in pins if other != old]))
        set_pins(controller, tuple(new if other == old else other for other in pins))


def remove(controller: Controller, old: Pinned) -> None:
    set_pins(controller, tuple(other for other in _pins(controller) if other != old))
