"""The templates of the scripts and the report."""

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from lsq_gui.files import RESOURCES

TEMPLATES = Environment(
    loader=FileSystemLoader(RESOURCES / "templates"),
    autoescape=lambda name: ".html" in (name or ""),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
