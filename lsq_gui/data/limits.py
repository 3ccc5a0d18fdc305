"""Sizes past which a file is refused before it can exhaust the memory."""

from lsq_gui.messages import InputError

MAX_FILE_BYTES = 2_000_000_000
MAX_UNPACKED_BYTES = 1_000_000_000  # of a workbook, which is a zip archive
MAX_CELLS = 250_000_000
MAX_SHEET_CELLS = 30_000_000  # a sheet is held whole, empty cells included, at 32 bytes a cell
MAX_COLUMNS = 200_000
MAX_LINE_LENGTH = 16_000_000


def check_bytes(size: int, most: int, what: str) -> None:
    if size > most:
        raise InputError(
            f"{what} {size / 1e6:,.0f} MB, and the limit is {most / 1e6:,.0f} MB. "
            "Save the rows and columns that you need as a CSV or Parquet file."
        )


def check_shape(rows: int, columns: int, most_cells: int = MAX_CELLS) -> None:
    if columns > MAX_COLUMNS or rows * columns > most_cells:
        raise InputError(
            f"The table spans {rows:,} rows and {columns:,} columns, and the limits are "
            f"{most_cells:,} cells and {MAX_COLUMNS:,} columns. "
            "Save only the rows and columns that you need."
        )
