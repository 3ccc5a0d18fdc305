"""Columns of text, tidied so that one level is spelled one way."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from lsq_gui.data.cells.batches import end_to_end
from lsq_gui.data.cells.spellings import MISSING, UNIT
from lsq_gui.data.cells.strays import tell_missing
from lsq_gui.data.notes import ReadingNotes, quoted
from lsq_gui.messages import listed

_INVISIBLE = r"\x00|\x1b\[[0-9;]*m|[\u200b\ufeff]"
_REMARKS = re.compile(r"(?i)\b(?:note|comment|remark|flag|event|marker|holiday)s?\b")
_MANY_TEXTS = 10_000
_MAX_COMPARED = 5000  # more levels than this are names or free text


def text_columns(
    texts: Mapping[str, pl.Series], find_missing: bool, notes: ReadingNotes
) -> dict[str, pl.Series]:
    tidied: dict[str, pl.Series] = {}
    markers: set[str] = set()
    marked: list[str] = []
    alike: list[str] = []
    merged: list[str] = []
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
        for name, spellings in _look_alikes(names, cells, levels.drop_nulls().unique(), height):
            merges = notes.asked.merge_levels
            if merges or (merges is None and find_missing and _are_one_word(spellings)):
                tidied[name] = tidied[name].replace(spellings, spellings[0])
                merged.append(f"{' / '.join(map(quoted, spellings))} in {name}")
            elif merges is None and not _is_genotype(spellings[0]):
                alike.append(f"{' / '.join(map(quoted, spellings))} in {name}")
    tell_missing("missing-levels", sorted(markers), marked, notes)
    if garbled:
        notes.warn(
            "garbled-text",
            f"Some letters could not be read, as in {quoted(garbled[0])}. Try another encoding.",
        )
    if merged:
        notes.tell("merged-levels", f"These count as one level: {listed(merged, most=3)}.")
        notes.offer("Keep them apart", merge_levels=False)
    if alike:
        notes.warn("similar-levels", f"These count as different levels: {listed(alike, most=3)}.")
        notes.offer("Merge them", merge_levels=True)
    notes.take(merge_levels=notes.asked.merge_levels)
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


def _is_genotype(level: str) -> bool:
    """Pairs of alleles, as in "AaBb" or "Vg/vg"."""
    return re.fullmatch(r"(?i)(?:([a-z])\1 ?|([a-z]\w*)\+?/\2\+?[;, ]*)+", level) is not None


def _are_one_word(spellings: list[str]) -> bool:
    """Case carries a meaning in genotypes, units and symbols, but not in a word."""
    letters = ["".join(filter(str.isalpha, spelling)) for spelling in spellings]
    if len(set(letters)) == 1:  # but "1 2" is not "12"
        return bool(letters[0])
    is_word = len(letters[0]) > 2 or letters[0].lower() in ("no", "ok")
    is_unit = any(re.fullmatch(rf"[\d. ]*{UNIT}", spelling) for spelling in spellings)
    is_symbol = is_unit and letters[0].lower().rstrip("s") not in ("day", "year", "unit", "bar")
    return is_word and not (is_symbol or _is_genotype(spellings[0]))


def _look_alikes(
    names: list[str], cells: pl.Series, levels: pl.Series, height: int
) -> list[tuple[str, list[str]]]:
    """Each group of spellings with its column. The commonest is first, or else the tidiest."""
    if len(levels) > _MAX_COMPARED * len(names):
        return []
    suspects = levels.filter(_folded(levels).is_duplicated())
    if suspects.is_empty():
        return []
    rows = cells.is_in(suspects.to_list()).arg_true()
    met = pl.DataFrame({"column": rows // height, "cell": cells.gather(rows)})
    met = met.group_by("column", "cell").len()
    groups: dict[tuple[int, str], list[str]] = {}
    ranked = sorted(
        met.with_columns(folded=_folded(met["cell"])).rows(),
        key=lambda r: (r[0], r[3], -r[2], r[1].endswith("."), not r[1].istitle(), r[1]),
    )
    for column, cell, _, folded in ranked:
        groups.setdefault((column, folded), []).append(cell)
    return [(names[column], own) for (column, _), own in groups.items() if len(own) > 1]


def spelled_as(cells: pl.Series, fitted: pl.Series) -> pl.Series:
    """A level that is another spelling of one fitted level becomes that level."""
    levels = fitted.alias("").drop_nulls().unique().cast(pl.String)
    levels = levels.filter(_folded(levels).is_unique())
    known = dict(zip(_folded(levels), levels, strict=True))
    written = cells.alias("").drop_nulls().unique().cast(pl.String)
    changes = {
        cell: known[folded]
        for cell, folded in zip(written, _folded(written), strict=True)
        if known.get(folded, cell) != cell and _are_one_word([known[folded], cell])
    }
    return cells.alias("").cast(pl.String).replace(changes) if changes else cells


def filled_down(columns: dict[str, pl.Series], notes: ReadingNotes) -> dict[str, pl.Series]:
    """In the first columns, a group's name that is written once holds for the rows below it."""
    names: list[str] = []
    for name, cells in columns.items() if notes.asked.fill_down is not False else ():
        if cells.dtype != pl.String or not cells.has_nulls() or cells[0] is None:
            break
        starts = cells.is_not_null().arg_true()
        is_once = bool(names) or cells.drop_nulls().n_unique() == len(starts)
        are_groups = is_once and 2 <= len(starts) <= len(cells) / 2 and not _REMARKS.search(name)
        if not (notes.asked.fill_down or are_groups):
            break
        names.append(name)
    if names:
        notes.tell(
            "filled-down", f"Each name in {listed(names)} holds for the empty cells below it."
        )
        notes.offer("Leave them empty", fill_down=False)
    return columns | {name: columns[name].alias("").forward_fill() for name in names}
