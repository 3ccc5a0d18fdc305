"""Files that carry their own column types: Parquet, SPSS and Stata."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import polars as pl

from lsq_gui.data.formats.frames import normal_columns
from lsq_gui.data.limits import check_shape
from lsq_gui.data.notes import ReadingNotes
from lsq_gui.messages import InputError, listed
from lsq_gui.progress import checkpoint

_MAX_UNLABELLED = 12


@contextmanager
def refusing_damage(file: Path, kind: str) -> Iterator[None]:
    """Each reading library fails on a broken file in ways of its own."""
    try:
        yield
    except (InputError, MemoryError, PermissionError, ImportError):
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


def read_statistics_file(
    file: Path, program: Literal["SPSS", "Stata"], notes: ReadingNotes
) -> dict[str, pl.Series]:
    import pyreadstat

    read: Any = pyreadstat.read_sav if program == "SPSS" else pyreadstat.read_dta
    with refusing_damage(file, f"a file from {program}"):
        _, about = read(file, metadataonly=True, output_format="dict")
        check_shape(about.number_rows or 0, about.number_columns)
        checkpoint()
        values, about = read(file, output_format="dict")
    columns = normal_columns(values, notes)
    for name, kind in about.readstat_variable_types.items():
        if kind == "float" and columns[name].dtype == pl.Float64:  # Stata's default, of 32 bits
            columns[name] = columns[name].cast(pl.Float32)
    as_codes = {name for name, kind in notes.asked.column_types if kind == "number"}
    labelled, partly = [], []
    for name, labels in about.variable_value_labels.items():
        checkpoint()
        if name in columns and name not in as_codes and columns[name].count():
            levels = _with_labels(columns[name], labels)
            if levels is None:
                partly.append(name)
            else:
                columns[name] = levels
                labelled.append(name)
    if partly:
        notes.warn(
            "partly-labelled",
            f"Read {listed(partly)} as numbers, though a few values have labels. "
            "If those stand for no answer, add them to the missing-value codes.",
        )
    if labelled:
        notes.tell("value-labels", f"The value labels of {listed(labelled)} became levels.")
        notes.offer(
            "Use the numeric codes", column_types=notes.asked.types_with(labelled, "number")
        )
    return columns


def _with_labels(codes: pl.Series, labels: Mapping[Any, str]) -> pl.Series | None:
    """Levels in the order of their codes; None for a measurement with a few labelled values."""
    present = [code for code in codes.drop_nulls().unique().sort() if code != ""]
    if sum(code not in labels for code in present) > _MAX_UNLABELLED:
        return None
    texts = [
        labels.get(code, "").strip() or (code if isinstance(code, str) else f"{code:.15g}")
        for code in present
    ]
    levels = pl.Enum(list(dict.fromkeys(texts)))
    return codes.alias("").replace_strict(present, texts, default=None, return_dtype=levels)
