"""The pages in the middle of the window. A new one is a file, and its entry in TABS."""

# Title: (module, class). A tab is imported and built when it is first shown.
TABS = {
    "Explore": ("explore", "ExploreTab"),
    "Effects": ("effects", "EffectsTab"),
    "Diagnose": ("diagnose", "DiagnoseTab"),
    "Predict": ("predict", "PredictTab"),
    "Compare": ("compare", "CompareTab"),
    "Learn": ("learn", "LearnTab"),
    "Data": ("data", "DataTab"),
}
