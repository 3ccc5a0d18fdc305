"""The Data tab: the columns with their roles, the rows to edit, and two columns as a plot."""

from lsq_gui.ui.tabs.data.tab import DataTab

__all__ = ["DataTab"]
