"""The Learn tab: why least squares works, on the model that the panels set."""

from lsq_gui.ui.tabs.learn.tab import LearnTab

__all__ = ["LearnTab"]
