"""Delimited and space-aligned text."""

import copy
import re
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from itertools import accumulate, islice, takewhile, zip_longest

import polars as pl

from lsq_gui.data.formats.text import TextSource
from lsq_gui.data.layout.aligned import split_aligned
from lsq_gui.data.layout.finding import Layout, find_layout, find_table
from lsq_gui.data.layout.grid import emptied, is_transposed, named_columns, transposed_columns
from lsq_gui.data.layout.records import (
    HEAD_ROWS,
    JUDGED_COLUMNS,
    Grid,
    Record,
    detect_separator,
    split_records,
    usual_width,
)
from lsq_gui.data.layout.tables import places_in
from lsq_gui.data.limits import NUMBER_BYTES, TEXT_BYTES, check_shape
from lsq_gui.data.notes import ReadingNotes, numbered, quoted
from lsq_gui.data.options import SPACES
from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint

# Above this, Polars parses the plainly numeric columns while it reads.
TYPED_READ_BYTES = 2_000_000
_HEAD_CHARACTERS = 100_000
_MAX_PREAMBLE = 5000  # lines
_BATCH_CELLS = 50_000
_INTEGERS = re.compile(r"(?:-?\d{1,18}\n|(?:NA)?\n)*")
_FLOATS = re.compile(r"(?:(?:[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?|NA|)\n)*")
_COMMA_IN_NUMBER = re.compile(r"\d,\d")
_CLEAR_COMMA = re.compile(r"(?m)^[-+]?(?:0|\d{4,}),|,(?:\d\d?|\d{4,})$")  # not one of thousands
_NOT_PUNCTUATION = re.compile(r"[^,;\t|:=]+")


def read_delimited(source: TextSource, notes: ReadingNotes) -> dict[str, pl.Series]:
    lines, is_whole = _head(source, notes.asked.header_row or 0)
    notes.raw_lines = list(lines)
    _refuse_other_formats(lines)
    separator = notes.asked.separator
    if lines and (hint := re.fullmatch(r'"?sep=([^"])"?\n?', lines[0])):  # written for Excel
        separator, lines[0] = separator or hint[1], "\n"
    separator = separator or detect_separator(lines)
    notes.take(separator=separator)
    records = [Record(at, [c.strip() for c in own]) for at, own in split_records(lines, separator)]
    if not any(any(record.cells) for record in records):
        raise InputError("The file is empty. Save or export the table again.")
    if is_transposed(records, notes):
        return transposed_columns(_stack(split_records(list(source.lines()), separator)), notes)

    checkpoint("Reading the rows")
    is_large = source.size > TYPED_READ_BYTES and not notes.untyped
    aligned = split_aligned(source, records) if separator == SPACES else None
    if aligned:
        notes.tell("aligned", "The columns were told apart by their positions in the lines.")
    elif is_large and (columns := _read_typed(source, lines, records, notes)):
        return columns
    if aligned or is_whole:
        grid = Grid(_stack(aligned or records), [record.line for record in records])
    else:
        grid = _whole_grid(source, separator, lines, records)
    layout = find_table(grid, notes)
    body = layout.body(grid.cells)
    if separator == SPACES and not aligned:
        body = _without_short_rows(body, layout, notes)
    columns = named_columns(body, layout, notes)
    if notes.blank_rows_below:  # empty lines at the end are no rows, unlike lines of empty cells
        last = reversed(deque(source.lines(), notes.blank_rows_below))
        notes.blank_rows_below -= len(list(takewhile(lambda line: not line.strip(" \n"), last)))
    return columns


def _head(source: TextSource, header_row: int) -> tuple[list[str], bool]:
    """The lines up to some way into the body, whose punctuation is the commonest; and if all."""
    lines: list[str] = []
    size, is_whole = 0, False
    for line in source.lines():
        lines.append(line)
        size += len(line)
        if len(lines) > header_row + 6 and (
            len(lines) > _MAX_PREAMBLE or size > 3 * _HEAD_CHARACTERS
        ):
            break
    else:
        is_whole = True
    marks = [(_NOT_PUNCTUATION.sub("", line), line.lstrip()[:1].isalpha()) for line in lines]
    usual = Counter(m for m, line in zip(marks, lines, strict=True) if line.strip()[:1] not in "#")
    start = max(marks.index(usual.most_common(1)[0][0]) if usual else 0, header_row)
    sizes = accumulate(map(len, lines[start : start + HEAD_ROWS]))
    end = start + max(6, sum(total <= _HEAD_CHARACTERS for total in sizes))
    return lines[:end], is_whole and end >= len(lines)


def _refuse_other_formats(lines: Sequence[str]) -> None:
    start = "".join(lines[:20])[:2000].lstrip()
    if start.count("\0") > len(start) / 4 or len(re.findall(r"[\x01-\x08]", start)) > 2:
        what = "not text, or is in another encoding"
    elif re.match(r"(?i)<(?:!doctype|html|\?xml|table[ >])|\{\\rtf", start):
        what = "a web page or a document (HTML, XML, RTF), not a table"
    else:
        return
    raise InputError(f"The file is {what}. Save the table as CSV (UTF-8) or as an Excel workbook.")


def _is_regular(lines: Sequence[str], separator: str) -> bool:
    """Whether Polars, which is fast, splits these as the more patient csv module does."""
    irregular = r"^ |  | $|\t" if separator == SPACES else rf'(?:^|{re.escape(separator)}) +"'
    suspects = (line for line in lines if separator == SPACES or ' "' in line)
    return separator.isascii() and not any(re.search(irregular, line) for line in suspects)


def _rows_in(source: TextSource, sample: Sequence[str]) -> int:
    return source.size * len(sample) // max(sum(map(len, sample)), 1)


def _read_typed(
    source: TextSource, lines: list[str], records: list[Record], notes: ReadingNotes
) -> dict[str, pl.Series] | None:
    """A large file that is one regular table, with its numbers parsed as they are read."""
    separator, trial = str(notes.taken.separator), copy.deepcopy(notes)
    starts = [Record(line, cells[:JUDGED_COLUMNS]) for line, cells in records]
    if notes.wanted or len(places_in(Grid(_stack(starts)))) > 1:
        return None
    layout = find_layout(records, trial)
    sample = lines[layout.first_line - 1 :]
    if not _is_regular(sample, separator):
        return None
    types, decimal = _sampled_types(records, layout, notes)
    words = types.count(pl.String)
    cell_bytes = NUMBER_BYTES + (TEXT_BYTES - NUMBER_BYTES) * words / len(types)
    check_shape(_rows_in(source, sample), layout.width, cell_bytes)
    body = _read_regular(source, separator, layout.first_line - 1, types, decimal == ",")
    if body is None:
        return None
    is_unbroken = any(c.dtype != pl.String and not c.has_nulls() for c in body[:, :JUDGED_COLUMNS])
    if not is_unbroken and len(places_in(Grid(body))) > 1:
        return None
    if decimal == ",":  # Polars takes a point too, which here may stand between thousands
        texts = (c.str.count_matches(".", literal=True).sum() for c in body if c.dtype == pl.String)
        if source.count(b".") != sum(texts) + "".join(lines[: -len(sample)]).count("."):
            return None
        trial.take(decimal=decimal)
        trial.tell("number-marks", "The numbers are written with decimal commas.")
    vars(notes).update(vars(trial))
    return named_columns(body, layout, notes)


def _whole_grid(source: TextSource, separator: str, lines: list[str], head: list[Record]) -> Grid:
    """The first lines, which may be ragged, and then the rest, as text."""
    done = head[max(len(head) - 20, 0)].line - 1  # the head may end inside a quoted cell
    head, width = [r for r in head if r.line <= done], usual_width([r.cells for r in head[-50:]])
    check_shape(_rows_in(source, lines[done:]), width, TEXT_BYTES)
    rest = None
    if _is_regular(lines[done:], separator) and width:
        rest = _read_regular(source, separator, done, [pl.String] * width)
    if rest is None:
        rest = _stack(split_records(list(islice(source.lines(), done, None)), separator))
    elif separator != SPACES:
        rest = rest.with_columns(pl.nth(width - 1).fill_null(""))  # so that each row is whole
    cells = pl.concat([_stack(head), rest], how="diagonal") if head else rest
    return Grid(cells, [*(record.line for record in head), done + 1])


def _read_regular(
    source: TextSource,
    separator: str,
    skipped: int,
    types: list[type[pl.DataType]],
    has_commas: bool = False,
) -> pl.DataFrame | None:
    """None if the lines are not as regular as the first ones were."""
    schema = {str(index): dtype for index, dtype in enumerate(types)}
    checkpoint()
    try:
        body = pl.read_csv(
            source.for_polars(),
            has_header=False,
            separator=separator,
            skip_lines=skipped,
            schema=schema,
            null_values={name: "NA" for name in schema if schema[name] is not pl.String} or None,
            decimal_comma=has_commas,
            missing_columns="insert",
            glob=False,
            credential_provider=None,
        )
    except pl.exceptions.PolarsError, OSError, UnicodeError:
        return None
    return None if separator == SPACES and body.to_series(-1).has_nulls() else body


def _sampled_types(
    records: Sequence[Record], layout: Layout, notes: ReadingNotes
) -> tuple[list[type[pl.DataType]], str | None]:
    """The type of each column, and the decimal mark of those that hold fractions."""
    rows = [record.cells for record in records if record.line >= layout.first_line]
    columns = ["\n".join(cells) + "\n" for cells in zip_longest(*rows, fillvalue="")]
    # Beside decimal commas, 1.234 may be a whole number.
    has_points = notes.asked.decimal != "," and not any(map(_COMMA_IN_NUMBER.search, columns))
    has_commas = not has_points and any(map(_CLEAR_COMMA.search, columns))
    as_written = {name for name, kind in notes.asked.column_types if kind != "number"}
    types: list[type[pl.DataType]] = [pl.String] * layout.width
    for index, text in enumerate(columns[: layout.width]):
        if text.strip("NA\n") and not as_written:
            if _INTEGERS.fullmatch(text):
                types[index] = pl.Int64
            elif has_commas and "." not in text and notes.asked.decimal != ".":
                types[index] = (
                    pl.Float64 if _FLOATS.fullmatch(text.replace(",", ".")) else pl.String
                )
            elif has_points and _FLOATS.fullmatch(text):
                types[index] = pl.Float64
    return types, ("." if has_points else ",") if pl.Float64 in types else None


def _stack(records: Iterable[Record]) -> pl.DataFrame:
    """Rows of any length as a frame of text, in batches small enough to share the interpreter."""
    frames = []
    rows = (record.cells for record in records)
    height, width = 0, 1
    while batch := list(islice(rows, max(1, _BATCH_CELLS // max(width, 50)))):
        checkpoint()
        height, width = height + len(batch), max(width, *map(len, batch))
        check_shape(height, width, TEXT_BYTES)
        columns = list(zip_longest(*batch))
        columns += [(None,) * len(batch)] * (width - len(columns))
        frames.append(
            pl.DataFrame([pl.Series(str(i), cells, pl.String) for i, cells in enumerate(columns)])
        )
    return pl.concat(frames, how="diagonal", rechunk=True)


def _without_short_rows(body: pl.DataFrame, layout: Layout, notes: ReadingNotes) -> pl.DataFrame:
    """Between spaces, nothing tells which of a row's cells is the one that is missing."""
    has_values = body.select(pl.any_horizontal(pl.all().str.contains(r"^[-+]?\.?\d"))).to_series()
    # A header may have more words than there are columns, so the rows tell which is the last.
    counts = body.filter(has_values).count().row(0)[: layout.width]
    width = max((place + 1 for place, count in enumerate(counts) if count), default=layout.width)
    if width < layout.width:
        text = "The header has more words than there are columns, so check the columns' names."
        notes.warn("long-header", text)
    last = body.to_series(width - 1)
    is_short = last.is_null() & has_values
    is_short = (is_short & body.to_series(0).str.starts_with("#").not_()).fill_null(False)
    is_whole = last.is_not_null() & has_values
    end = int(is_whole.arg_true()[-1]) + 1 if is_whole.any() else body.height
    if is_short[end:].any():  # what is short below the body is a note
        shown = quoted(" ".join(filter(None, body.row(end + int(is_short[end:].arg_true()[0])))))
        notes.tell("lines-below", f"Left out the lines below the table: {shown}.")
        body, is_short = body.head(end), is_short.head(end)
    if rows := (is_short.arg_true() + 1).to_list():
        notes.warn(
            "short-rows",
            f"Left out {numbered('row', rows)}, with fewer cells than columns. "
            "In the file, write NA for a missing value.",
        )
    return emptied(body, is_short.to_numpy())
