"""Delimited and space-aligned text."""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import islice, takewhile, zip_longest
from pathlib import Path

import polars as pl

from lsq_gui.data.formats.text import TextSource
from lsq_gui.data.layout.aligned import split_aligned
from lsq_gui.data.layout.finding import Layout, find_layout
from lsq_gui.data.layout.grid import (
    HEAD_ROWS,
    emptied,
    is_transposed,
    named_columns,
    transposed_columns,
)
from lsq_gui.data.layout.records import Record, detect_separator, split_records
from lsq_gui.data.limits import check_shape
from lsq_gui.data.notes import ReadingNotes, numbered
from lsq_gui.data.options import SPACES
from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint

# Above this, Polars parses the plainly numeric columns while it reads.
TYPED_READ_BYTES = 2_000_000
_HEAD_CHARACTERS = 100_000
_MAX_COMMENTS = 3000
_BATCH_CELLS = 50_000
_INTEGERS = re.compile(r"(?:-?\d{1,18}\n|(?:NA)?\n)*")
_FLOATS = re.compile(r"(?:(?:[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?|NA|)\n)*")
_COMMA_IN_NUMBER = re.compile(r"\d,\d")


def read_delimited(source: TextSource, notes: ReadingNotes) -> dict[str, pl.Series]:
    lines = _head(source, notes.asked.header_row or 0)
    notes.raw_lines = list(lines)
    _refuse_other_formats(lines)
    separator = notes.asked.separator
    if lines and (hint := re.fullmatch(r'"?sep=([^"])"?\n?', lines[0])):  # written for Excel
        separator, lines[0] = separator or hint[1], "\n"
    separator = separator or detect_separator(lines)
    notes.take(separator=separator)
    records = _trimmed(split_records(lines, separator))
    if is_transposed(records, notes):
        everything = split_records(list(source.lines()), separator)
        return transposed_columns(_stack(everything, 1), notes)

    aligned = split_aligned(source, records) if separator == SPACES else None
    if aligned:
        records = aligned[: len(lines)]
        notes.tell("aligned", "The columns were told apart by their positions in the lines.")
    layout = find_layout(records, notes)
    checkpoint("Reading the rows")
    if aligned:
        body = _stack(aligned[layout.first_line - 1 :], layout.width)
    else:
        body = _read_body(source, separator, lines, records, layout, notes)
    columns = named_columns(body, layout, notes)
    if notes.blank_rows_below:  # empty lines at the end are no rows, unlike lines of empty cells
        last = reversed(deque(source.lines(), notes.blank_rows_below))
        notes.blank_rows_below -= len(list(takewhile(lambda line: not line.strip(" \n"), last)))
    return columns


def _head(source: TextSource, header_row: int) -> list[str]:
    lines: list[str] = []
    size = count = 0
    for line in source.lines():
        lines.append(line)
        if len(lines) > header_row and (len(lines) > _MAX_COMMENTS or not line.startswith("#")):
            size, count = size + len(line), count + 1
            if count >= HEAD_ROWS or (size > _HEAD_CHARACTERS and count >= 6):
                break
    return lines


def _refuse_other_formats(lines: Sequence[str]) -> None:
    start = "".join(lines[:20])[:2000].lstrip()
    if start.count("\0") > len(start) / 4 or len(re.findall(r"[\x01-\x08]", start)) > 2:
        what = "not text, or is in another encoding"
    elif re.match(r"(?i)<(?:!doctype|html|\?xml|table[ >])|%PDF-|\[?\s*\{\s*\"|\{\\rtf", start):
        what = "a web page or a document (HTML, XML, JSON, PDF), not a table"
    else:
        return
    raise InputError(f"The file is {what}. Save the table as CSV (UTF-8) or as an Excel workbook.")


def _trimmed(records: Iterable[Record]) -> list[Record]:
    return [Record(line, [cell.strip() for cell in cells]) for line, cells in records]


def _read_body(
    source: TextSource,
    separator: str,
    lines: Sequence[str],
    records: Sequence[Record],
    layout: Layout,
    notes: ReadingNotes,
) -> pl.DataFrame:
    """Polars reads regular text fast; the csv module is patient with the rest."""
    sample = lines[layout.first_line - 1 :]
    check_shape(source.size * len(sample) // sum(map(len, sample)) // 2, layout.width)
    irregular = r"^ |  | $|\t" if separator == SPACES else rf'(?:^|{re.escape(separator)}) +"'
    suspects = (line for line in sample if separator == SPACES or ' "' in line)
    if separator.isascii() and not any(re.search(irregular, line) for line in suspects):
        content = source.for_polars()
        attempts: list[list[type[pl.DataType]]] = [[pl.String] * layout.width]
        if source.size > TYPED_READ_BYTES and not notes.untyped:
            attempts.insert(0, _sampled_types(records, layout, notes))
        for types in attempts:
            checkpoint()
            try:
                body = _read_regular(content, separator, layout, types)
            except (pl.exceptions.PolarsError, OSError, UnicodeError):
                continue
            if separator != SPACES or not body.to_series(-1).has_nulls():
                return body
    rest = split_records(list(islice(source.lines(), layout.first_line - 1, None)), separator)
    body = _stack(rest, layout.width)
    return _without_short_rows(body, layout, notes) if separator == SPACES else body


def _read_regular(
    content: Path | bytes, separator: str, layout: Layout, types: list[type[pl.DataType]]
) -> pl.DataFrame:
    schema = {str(index): dtype for index, dtype in enumerate(types)}
    return pl.read_csv(
        content,
        has_header=False,
        separator=separator,
        skip_lines=layout.first_line - 1,
        schema=schema,
        null_values={name: "NA" for name in schema if schema[name] is not pl.String} or None,
        missing_columns="insert",
        glob=False,
        credential_provider=None,
    )


def _sampled_types(
    records: Sequence[Record], layout: Layout, notes: ReadingNotes
) -> list[type[pl.DataType]]:
    rows = [record.cells for record in records if record.line >= layout.first_line]
    columns = ["\n".join(cells) + "\n" for cells in zip_longest(*rows, fillvalue="")]
    # Beside decimal commas, 1.234 may be a whole number.
    points = notes.asked.decimal != "," and not any(map(_COMMA_IN_NUMBER.search, columns))
    as_written = {name for name, kind in notes.asked.column_types if kind != "number"}
    types: list[type[pl.DataType]] = [pl.String] * layout.width
    for index, text in enumerate(columns[: layout.width]):
        if text.strip("NA\n") and not as_written:
            if _INTEGERS.fullmatch(text):
                types[index] = pl.Int64
            elif points and _FLOATS.fullmatch(text):
                types[index] = pl.Float64
    return types


def _stack(records: Iterable[Record], width: int) -> pl.DataFrame:
    """Rows of any length as a frame of text, in batches small enough to share the interpreter."""
    frames = []
    rows = (record.cells for record in records)
    height = 0
    while batch := list(islice(rows, max(1, _BATCH_CELLS // width))):
        checkpoint()
        height, width = height + len(batch), max(width, *map(len, batch))
        check_shape(height, width)
        columns = list(zip_longest(*batch))
        columns += [(None,) * len(batch)] * (width - len(columns))
        frames.append(
            pl.DataFrame([pl.Series(str(i), cells, pl.String) for i, cells in enumerate(columns)])
        )
    return pl.concat(frames, how="diagonal", rechunk=True)


def _without_short_rows(body: pl.DataFrame, layout: Layout, notes: ReadingNotes) -> pl.DataFrame:
    """Between spaces, nothing tells which of a row's cells is the one that is missing."""
    has_values = body.select(pl.any_horizontal(pl.all().str.contains(r"^[-+]?\.?\d"))).to_series()
    is_short = body.to_series(layout.width - 1).is_null() & has_values
    is_short = (is_short & body.to_series(0).str.starts_with("#").not_()).fill_null(False)
    if rows := (is_short.arg_true() + 1).to_list():
        notes.warn(
            "short-rows",
            f"Left out {numbered('row', rows)}, with fewer cells than columns. "
            "In the file, write NA for a missing value.",
        )
    return emptied(body, is_short.to_numpy())
