"""Loads a workbook's sheets; a large one in another process.

The library holds the GIL while it converts cells, which would freeze the window for seconds, and
it cannot be interrupted.
"""

import json
import logging
import sys
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import polars as pl

from lsq_gui.data.limits import MAX_SHEET_CELLS, check_shape
from lsq_gui.messages import InputError
from lsq_gui.processes import run_elsewhere
from lsq_gui.progress import checkpoint, is_watched

_LARGE_BYTES = 2_000_000
_REFUSED = 2  # the other process's exit status for an InputError


class Sheets:
    def __init__(self, file: Path) -> None:
        import fastexcel

        for library in ("fastexcel", "calamine"):  # they remark on every empty column and chart
            logging.getLogger(library).setLevel(logging.ERROR)
        content = file.read_bytes()  # given bytes, the library does not go by the suffix
        self._file, self._book = file, fastexcel.read_excel(content)
        self._is_large = len(content) > _LARGE_BYTES
        self.names = tuple(self._book.sheet_names)

    def load(self, sheet: str, skipped: int = 0, **options: Any) -> tuple[pl.DataFrame, bool]:
        """The cells, and whether the sheet is hidden."""
        checkpoint()
        if self._is_large and is_watched():
            return _load_elsewhere([str(self._file), sheet, skipped, options])
        loaded = self._book.load_sheet(sheet, header_row=None, skip_rows=skipped, **options)
        check_shape(loaded.height, loaded.width, MAX_SHEET_CELLS)
        return loaded.to_polars(), loaded.visible != "visible"


def _load_elsewhere(request: list[Any]) -> tuple[pl.DataFrame, bool]:
    with TemporaryFile() as output:
        status = run_elsewhere(__name__, "answer", json.dumps(request), output=output)
        output.seek(0)
        if status == _REFUSED:
            raise InputError(output.read().decode())
        if status:
            raise ValueError("its cells could not be loaded")
        is_hidden = output.read(1) == b"1"
        return pl.read_ipc(output.read()), is_hidden


def answer() -> None:
    """The other process: one byte for "hidden", then the cells in Arrow's format."""
    file, sheet, skipped, options = json.loads(sys.argv[1])
    try:
        cells, is_hidden = Sheets(Path(file)).load(sheet, skipped, **options)
    except InputError as error:
        sys.stdout.buffer.write(str(error).encode())
        sys.exit(_REFUSED)
    sys.stdout.buffer.write(b"%d" % is_hidden + cells.write_ipc(None).getvalue())
