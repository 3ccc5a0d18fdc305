"""The pages in the middle of the window. A new one is a file, and its entry in TABS."""

from importlib import import_module
from typing import Any

# Title: (module, class). A tab is imported and built after the launch, or when it is first shown.
TABS = {
    "Explore": ("explore", "ExploreTab"),
    "Effects": ("effects", "EffectsTab"),
    "Diagnose": ("diagnose", "DiagnoseTab"),
    "Predict": ("predict", "PredictTab"),
    "Compare": ("compare", "CompareTab"),
    "Learn": ("learn", "LearnTab"),
    "Data": ("data", "DataTab"),
}


def tab_class(title: str) -> Any:
    module, name = TABS[title]
    return getattr(import_module(f"{__name__}.{module}"), name)
