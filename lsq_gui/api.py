"""The Python functions: `read`, `fit` and `explore`."""

import sys
from dataclasses import fields
from os import PathLike
from typing import TYPE_CHECKING, Any

import polars as pl

from lsq_gui.analysis.pipeline.stages import Pipeline
from lsq_gui.analysis.spec.keywords import check_names, spec_from, unused
from lsq_gui.data import ReadOptions, read_table
from lsq_gui.messages import InputError, listed
from lsq_gui.project.opening import document_from, overridden
from lsq_gui.result import Result

if TYPE_CHECKING:
    from lsq_gui.ui.main_window import MainWindow


def read(path: str | PathLike[str], **reading: Any) -> pl.DataFrame:
    """The table as the window reads it. The options in docs/files.md override what is detected."""
    if unknown := reading.keys() - {field.name for field in fields(ReadOptions)}:
        raise InputError(f"There is no reading option called {listed(sorted(unknown))}.")
    return (
        read_table(path, ReadOptions(**reading)) if reading else document_from(path).table
    ).frame


def fit(data: object, **options: Any) -> Result:
    """Fit a model to a data file, a project, a Polars or pandas frame, or a dict of arrays.

    docs/scripting.md lists the options, which override a project's settings.
    Bad input raises `InputError`.
    """
    if isinstance(data, str | PathLike):
        spec_from(options)  # refuses a bad option before a large file is read
    document = overridden(document_from(data), options)
    fitted = Pipeline().fit(document.table, document.spec, unused(document.spec, options))
    check_names(fitted, options)
    return Result(fitted)


def explore(data: object = None, **options: Any) -> "MainWindow":
    """Show the window without blocking, on the existing QApplication if there is one."""
    from lsq_gui.ui.system_libraries import startup_problem

    if "PySide6.QtWidgets" not in sys.modules and (problem := startup_problem()):
        raise RuntimeError(problem)  # where Qt would end the whole process
    from lsq_gui.ui.application import open_window

    return open_window(data, options)
