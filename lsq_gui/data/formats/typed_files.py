"""Files that carry their own column types: Parquet, Arrow, JSON, R's own and ARFF."""

import re
import warnings
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import polars as pl
lazy import arff
lazy import pandas as pd
lazy import rdata

from lsq_gui.data.cells.dates import without_midnight
from lsq_gui.data.formats.frames import columns_by_name, normal_columns
from lsq_gui.data.formats.text import open_text
from lsq_gui.data.limits import check_memory, check_shape
from lsq_gui.data.notes import ReadingNotes
from lsq_gui.messages import InputError
from lsq_gui.names import made_unique

_ARFF_DATE = re.compile(r"""(?i)^(\s*@attribute\s+(?:'.*?'|".*?"|\S+)\s+)date\b.*""")


@contextmanager
def refusing_damage(file: Path, kind: str) -> Iterator[None]:
    """Each reading library fails on a broken file in ways of its own."""
    try:
        yield
    except InputError, MemoryError, PermissionError, ImportError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        raise InputError(
            f"{file.name} cannot be read as {kind}: it is damaged, locked with a password or of "
            "another kind. Save it again from the program that made it, or export it as CSV."
        ) from error


def read_parquet(file: Path, notes: ReadingNotes) -> dict[str, pl.Series]:
    with refusing_damage(file, "a Parquet file"):
        scan = pl.scan_parquet(file, glob=False, hive_partitioning=False, credential_provider=None)
        check_shape(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        frame = scan.collect()
    if "__index_level_0__" in frame:  # the index of a pandas frame
        notes.row_names = "__index_level_0__"
    return normal_columns(frame, notes)


def read_arrow(file: Path, notes: ReadingNotes) -> dict[str, pl.Series]:
    check_memory(2 * file.stat().st_size, file.name)
    with refusing_damage(file, "an Arrow file"):
        content = file.read_bytes()  # not mapped, since another program may rewrite the file
        if not content.startswith(b"ARROW1"):
            return normal_columns(pl.read_ipc_stream(content), notes)
        scan = pl.scan_ipc(content)
        check_shape(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        return normal_columns(scan.collect(), notes)


def read_json(file: Path, notes: ReadingNotes) -> dict[str, pl.Series]:
    """A list of records, perhaps within an object; one record on each line; or a list a column."""
    check_memory(8 * file.stat().st_size, file.name)
    content = open_text(file, notes).for_polars()
    text = (content if isinstance(content, bytes) else content.read_bytes()).removeprefix(BOM_UTF8)
    is_lines = re.match(rb"\s*\{[^\n]*\}[ \r]*\n\s*\{", text) is not None
    with refusing_damage(file, "JSON records"):
        frame = (pl.read_ndjson if is_lines else pl.read_json)(text, infer_schema_length=None)
        flat = _flattened(columns_by_name(frame))
        lists = {n: c[0] for n, c in flat.items() if frame.height == 1 and c.dtype == pl.List}
        if tables := [name for name, cells in lists.items() if cells.dtype == pl.Struct]:
            name = notes.choose(tables) or max(tables, key=lambda own: len(lists[own]))
            notes.tell_choice(name, tables, "list")
            flat = _flattened(columns_by_name(lists[name].struct.unnest()))
        elif len(lists) == len(flat) and len({*map(len, lists.values())}) == 1:
            flat = lists
    return normal_columns(flat, notes)


def _flattened(columns: Mapping[str, pl.Series], prefix: str = "") -> dict[str, pl.Series]:
    """A record within a record gives columns such as "size.width"."""
    flat: dict[str, pl.Series] = {}
    for name, cells in columns.items():
        if cells.dtype == pl.Struct and cells.struct.fields:
            flat |= _flattened(columns_by_name(cells.struct.unnest()), f"{prefix}{name}.")
        else:
            flat[made_unique([prefix + name], flat)[0]] = cells
    return flat


def read_r(file: Path, notes: ReadingNotes) -> dict[str, pl.Series]:
    """An .rds file holds one object. The data frames of an .rda file are offered as sheets."""
    check_memory(10 * file.stat().st_size, file.name)
    constructors = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": lambda days, _: pd.to_datetime(days, unit="D"),
        "POSIXct": lambda seconds, about: pd.to_datetime(seconds, unit="s", utc=True).tz_convert(
            next(iter(about.get("tzone", ())), None) or "UTC"
        ),
    }
    # The library warns of each class that it has no constructor for, such as a tibble's.
    with refusing_damage(file, "a file from R"), warnings.catch_warnings(action="ignore"):
        parsed = rdata.parser.parse_data(file.read_bytes())
        found = rdata.conversion.convert(parsed, constructors, default_encoding="utf-8")
    objects = found if isinstance(found, dict) else {file.stem: found}
    frames = {str(name): own for name, own in objects.items() if isinstance(own, pd.DataFrame)}
    if not frames:
        raise InputError(f"{file.name} holds no data frame. In R, save as.data.frame(…) of it.")
    name = notes.choose([*frames]) or max(frames, key=lambda own: frames[own].size)
    notes.tell_choice(name, [*frames], "data frame")
    frame = frames[name]
    if frame.index.inferred_type == "string":
        notes.row_names = made_unique(["Row name"], frame.columns)[0]
        frame = frame.reset_index(names=notes.row_names)
    columns = normal_columns(frame, notes)
    return columns | {n: without_midnight(c) for n, c in columns.items() if c.dtype == pl.Datetime}


def read_arff(file: Path, notes: ReadingNotes) -> dict[str, pl.Series]:
    check_memory(20 * file.stat().st_size, file.name)
    # The library has no type for dates, so they come as text and are read like any other.
    lines = (_ARFF_DATE.sub(r"\1string", line) for line in open_text(file, notes).lines())
    with refusing_damage(file, "an ARFF file"):
        found = arff.load(lines)
    columns = {}
    for (name, kind), cells in zip(
        found["attributes"], zip(*found["data"], strict=True), strict=False
    ):
        is_nominal = isinstance(kind, list)
        dtype = (
            pl.Enum([*dict.fromkeys(kind)])
            if is_nominal
            else pl.String
            if kind == "STRING"
            else None
        )
        columns[name] = pl.Series(cells, dtype=dtype, strict=False)
    return normal_columns(columns, notes)
