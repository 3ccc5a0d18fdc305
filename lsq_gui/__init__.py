"""Explore least squares, ridge, lasso and elastic net."""

from lsq_gui.messages import InputError

# Loaded on first use, so that `lsq-gui --help` and the solver's compiler start at once.
lazy from lsq_gui.api import explore, fit, read

__all__ = ["InputError", "explore", "fit", "read"]
