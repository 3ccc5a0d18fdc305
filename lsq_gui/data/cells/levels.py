"""Columns of text, tidied so that one level is spelled one way."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from lsq_gui.data.cells.batches import end_to_end
from lsq_gui.data.cells.spellings import MISSING
from lsq_gui.data.cells.strays import tell_missing
from lsq_gui.data.notes import ReadingNotes, quoted
from lsq_gui.messages import listed

_INVISIBLE = r"\x00|\x1b\[[0-9;]*m|[\u200b\ufeff]"
_MANY_TEXTS = 10_000
_MAX_COMPARED = 100  # more levels than this are names or free text


def text_columns(
    texts: Mapping[str, pl.Series], find_missing: bool, notes: ReadingNotes
) -> dict[str, pl.Series]:
    tidied: dict[str, pl.Series] = {}
    markers: set[str] = set()
    marked: list[str] = []
    alike: list[str] = []
    garbled: list[str] = []
    for names, cells, height in end_to_end(texts):
        written = _worth_a_look(cells).unique()
        levels = _tidy(written)
        garbled += levels.filter(levels.str.contains("\ufffd")).head(1).to_list()
        missing = levels.is_in(list(MISSING) if find_missing else [""])
        if find_missing and missing.any():
            markers.update(levels.filter(missing))
            met = cells.is_in(written.filter(missing).to_list()).fill_null(False).to_numpy()
            marked += [names[i] for i in np.flatnonzero(met.reshape(-1, height).any(axis=1))]
        levels = levels.set(missing | (levels == ""), None)
        changed = levels.ne_missing(written)
        if changed.any():
            cells = cells.replace(written.filter(changed), levels.filter(changed))
        tidied |= {name: cells.slice(i * height, height) for i, name in enumerate(names)}
        alike += _look_alikes(names, cells, levels.drop_nulls().unique(), height)
    tell_missing("missing-levels", sorted(markers), marked, notes)
    if garbled:
        notes.warn(
            "garbled-text",
            f"Some letters could not be read, as in {quoted(garbled[0])}. Try another encoding.",
        )
    if alike:
        notes.warn(
            "similar-levels",
            f"These count as different levels: {listed(alike, most=3)}. "
            "If they mean the same, spell them alike in the file.",
        )
    return tidied


def _worth_a_look(cells: pl.Series) -> pl.Series:
    """Of a great many different texts, such as identifiers, only those that tidying may change."""
    cells = cells.drop_nulls()
    if cells.head(_MANY_TEXTS).n_unique() < _MANY_TEXTS / 2:
        return cells
    return cells.filter(cells.str.contains(r"^ | $|[^ -~]") | cells.is_in(["", *MISSING]))


def _tidy(levels: pl.Series) -> pl.Series:
    levels = levels.str.replace_all(_INVISIBLE, "").str.strip_chars().str.normalize("NFC")
    return levels.replace(["TRUE", "True", "FALSE", "False"], ["true", "true", "false", "false"])


def _folded(cells: pl.Series) -> pl.Series:
    return cells.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+|\.$", "")


def _look_alikes(names: list[str], cells: pl.Series, levels: pl.Series, height: int) -> list[str]:
    if len(levels) > _MAX_COMPARED * len(names):
        return []
    suspects = levels.filter(_folded(levels).is_duplicated())
    if suspects.is_empty():
        return []
    rows = cells.is_in(suspects.to_list()).arg_true()
    met = pl.DataFrame({"column": rows // height, "cell": cells.gather(rows)}).unique()
    groups = (
        met.with_columns(folded=_folded(met["cell"]))
        .group_by("column", "folded")
        .agg(pl.col("cell").sort())
        .filter(pl.col("cell").list.len() > 1)
        .sort("column", "folded")
    )
    return [
        f"{' / '.join(map(quoted, spellings))} in {names[column]}"
        for column, _, spellings in groups.iter_rows()
    ]
