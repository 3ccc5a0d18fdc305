"""The templates of the scripts and the report."""

from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from lsq_gui.files import RESOURCES


@cache
def _environment() -> Environment:
    return Environment(
        loader=FileSystemLoader(RESOURCES / "templates"),
        autoescape=lambda name: ".html" in (name or ""),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def render_text(source: str, **values: Any) -> str:
    return _environment().from_string(source).render(values)
