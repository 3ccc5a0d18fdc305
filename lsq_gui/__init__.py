"""Explore least squares, ridge, lasso and elastic net."""

from typing import TYPE_CHECKING, Any

from lsq_gui.messages import InputError

if TYPE_CHECKING:
    from lsq_gui.api import explore, fit, read

__all__ = ["InputError", "explore", "fit", "read"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `lsq-gui --help` and the solver's compiler start at once.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from lsq_gui import api

    return getattr(api, name)
