"""Files, pasted text and frames in, typed tables out. Start with `reader`."""

from lsq_gui.data.conform import Conformed, conform
from lsq_gui.data.formats.recognition import FILE_SUFFIXES
from lsq_gui.data.formats.text import ENCODING_NAMES
from lsq_gui.data.options import (
    NO_HEADER,
    SEPARATOR_NAMES,
    SPACES,
    Alternative,
    Kind,
    Reading,
    ReadOptions,
)
from lsq_gui.data.reader import read_pasted, read_table, reread, table_from
from lsq_gui.data.renaming import names_in_file, renamed
from lsq_gui.data.table import Table, kind_of

__all__ = [
    "ENCODING_NAMES",
    "FILE_SUFFIXES",
    "NO_HEADER",
    "SEPARATOR_NAMES",
    "SPACES",
    "Alternative",
    "Conformed",
    "Kind",
    "ReadOptions",
    "Reading",
    "Table",
    "conform",
    "kind_of",
    "names_in_file",
    "read_pasted",
    "read_table",
    "renamed",
    "reread",
    "table_from",
]
