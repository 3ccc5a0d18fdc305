"""The pages in the middle of the window. A new one is a file, and its entry in TABS."""

from collections.abc import Callable

lazy from PySide6.QtWidgets import QWidget

lazy from lsq_gui.ui.shell import Shell
lazy from lsq_gui.ui.tabs.compare import CompareTab
lazy from lsq_gui.ui.tabs.data import DataTab
lazy from lsq_gui.ui.tabs.diagnose import DiagnoseTab
lazy from lsq_gui.ui.tabs.effects import EffectsTab
lazy from lsq_gui.ui.tabs.explore import ExploreTab
lazy from lsq_gui.ui.tabs.learn import LearnTab
lazy from lsq_gui.ui.tabs.predict import PredictTab

# Calling an entry imports its tab, which happens after the launch or when it is first shown.
TABS: dict[str, Callable[[], Callable[[Shell], QWidget]]] = {
    "Explore": lambda: ExploreTab,
    "Effects": lambda: EffectsTab,
    "Diagnose": lambda: DiagnoseTab,
    "Predict": lambda: PredictTab,
    "Compare": lambda: CompareTab,
    "Learn": lambda: LearnTab,
    "Data": lambda: DataTab,
}
