"""Makes a document of whatever can be opened: a project, a data file or a frame."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from lsq_gui.analysis.document import Document
from lsq_gui.analysis.spec.keywords import spec_from
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.data import ReadOptions, read_table, table_from
from lsq_gui.data.options import READING_OPTIONS
from lsq_gui.data.reader import DETECT
from lsq_gui.messages import InputError
lazy from lsq_gui.project.archive import load_project

PROJECT_SUFFIX = ".lsq"
_DEFAULTS = Spec()
_FIRST_ENTRY = slice(30, 42)  # where a zip file has the name of its first entry


def project_path(data: object) -> Path | None:
    """If `data` names a project file, which its suffix or its first bytes tell."""
    if not isinstance(data, str | os.PathLike):
        return None
    path = Path(os.path.expanduser(data)).absolute()  # noqa: PTH111  (never raises)
    if not os.path.isfile(path):  # noqa: PTH113  (never raises)
        return None
    if path.suffix.lower() == PROJECT_SUFFIX:
        return path
    try:
        with path.open("rb") as stream:
            start = stream.read(_FIRST_ENTRY.stop)
    except OSError:
        return None  # the reader will say why
    return path if start[:2] == b"PK" and start[_FIRST_ENTRY] == b"project.json" else None


def split_reading(options: Mapping[str, Any]) -> tuple[dict[str, Any], ReadOptions]:
    """The options for the fit, and those for reading its file."""
    reading = ReadOptions(
        **{word: options[word] for word in options.keys() & READING_OPTIONS.keys()}
    )
    return {word: value for word, value in options.items() if word not in READING_OPTIONS}, reading


def document_from(data: object, untyped: bool = False, reading: ReadOptions = DETECT) -> Document:
    path = project_path(data)
    if reading != DETECT:
        if path or not isinstance(data, str | os.PathLike):
            raise InputError(
                "Options for reading apply to a data file, and not to a project or a frame."
            )
        return Document(read_table(data, reading, untyped), _DEFAULTS)
    if path is None:
        return Document(table_from(data, untyped), _DEFAULTS)
    return load_project(path)


def overridden(document: Document, options: Mapping[str, Any]) -> Document:
    """With the options in place of the stored settings, and of those that they make senseless."""
    given = {keyword: value for keyword, value in options.items() if value is not None}
    if not given:
        return document
    asked, spec = spec_from(given), document.spec
    if spec is _DEFAULTS:  # nothing is stored
        return replace(document, spec=asked)
    if "target" in given and asked.data.target != spec.data.target:
        spec = spec.with_target(asked.data.target)
    if "weights" in given or "sd" in given:
        spec = spec.changed(weights=None, sd=None)
    if "transform" in given and asked.transform != spec.transform:
        spec = spec.rescaled()
    if "test_column" in given and asked.data.test_column != spec.data.test_column:
        spec = spec.changed(test_value=None)
    if "basis" in given:
        spec = spec.changed(bases=())
    if "interactions" in given:
        spec = spec.changed(all_interactions=False)
    return replace(document, spec=spec_from(given, spec))
