"""What every panel, tab and plot is given."""

from dataclasses import dataclass

from lsq_gui.controller.controller import Controller
from lsq_gui.controller.focus import Focus
from lsq_gui.controller.sources import Sources
from lsq_gui.ui.theme import Theme


@dataclass(frozen=True)
class Shell:
    controller: Controller
    sources: Sources
    focus: Focus
    theme: Theme
