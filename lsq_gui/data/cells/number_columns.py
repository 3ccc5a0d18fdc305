"""Which columns of text are numbers, and under which decimal mark."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from lsq_gui.data.arrays import Floats
from lsq_gui.data.cells.batches import end_to_end
from lsq_gui.data.cells.numbers import Numbers, parse_numbers, plain_numbers
from lsq_gui.data.cells.spellings import is_sign
from lsq_gui.data.cells.strays import Parsed, is_mostly
from lsq_gui.data.notes import ReadingNotes, quoted
from lsq_gui.messages import listed
from lsq_gui.parallel import each

_SCREENED_ROWS = 300
_FEW_LEVELS = 12
_WORTH_ASKING = 0.3  # the share of numbers above which reading a column as text is a guess
_COULD_BE_THOUSANDS = r"^\s*[-+]?[1-9]\d{0,2}(?:\.\d{3})?\s*$|^\s*0\s*$"
_EXACT_INTEGERS = 2**53


@dataclass(frozen=True)
class _Candidate:
    numbers: Numbers
    mark: str | None  # the decimal mark that the column itself shows
    ambiguous: bool


def number_columns(
    texts: Mapping[str, pl.Series], forced: Collection[str], has_floats: bool, notes: ReadingNotes
) -> dict[str, Parsed]:
    """`has_floats`: the file has other columns, already parsed, that hold fractions."""
    plain = {name: plain_numbers(cells) for name, cells in texts.items()}
    rest = {name: texts[name] for name, numbers in plain.items() if numbers is None}
    candidates = dict(_candidates(rest, forced, notes))
    floats = {
        name: texts[name]
        for name, numbers in plain.items()
        if numbers is not None and numbers.dtype == pl.Float64
    }
    habit = notes.habits and notes.habits.decimal
    if (
        "," in (notes.asked.decimal, habit)
        or notes.taken.separator == ";"
        or any(found.mark == "," or found.ambiguous for found in candidates.values())
    ):
        doubtful = {name: texts[name] for name in _perhaps_thousands(floats)}
        candidates |= _candidates(doubtful, forced, notes)
    has_floats = has_floats or any(name not in candidates for name in floats)

    marks = {found.mark for found in candidates.values() if found.mark}
    marks |= {notes.taken.decimal or "."} if has_floats else set()
    ambiguous = [name for name, found in candidates.items() if found.ambiguous]
    guessed = bool(ambiguous) and notes.asked.decimal is None and len(marks) != 1
    mark = notes.asked.decimal or ("," if marks == {","} else ".")
    if guessed and habit:
        # Between commas, or given in a program, 2.125 has a decimal point whatever was fitted.
        is_plain = notes.taken.separator in (",", None) and floats.keys() >= set(ambiguous)
        mark, guessed = "." if is_plain else habit, False
    if guessed and not marks and notes.taken.separator == ";" and ambiguous[0] not in floats:
        mark = ","  # semicolons are used where the comma is the decimal mark
    if candidates or has_floats:
        notes.take(decimal=mark)

    parsed = {name: Parsed(numbers) for name, numbers in plain.items() if numbers is not None}
    for name, found in candidates.items():
        if notes.habits and name in forced:
            values = found.numbers.under(found.mark or mark)
            notes.cell_units[name] = found.numbers.unit
        else:
            values, unit = _in_usual_unit(found.numbers, found.mark or mark)
            notes.units |= {name: unit} if unit else {}
        strays = np.flatnonzero(np.isnan(values) & ~found.numbers.blank)
        parsed[name] = Parsed(_series(values), strays.tolist())
    if guessed:
        _tell_guess(ambiguous, texts[ambiguous[0]], candidates[ambiguous[0]].numbers, mark, notes)
    _tell_marks(
        [name for name in candidates if not (guessed and name in ambiguous)], texts, parsed, notes
    )
    return parsed


def _perhaps_thousands(floats: Mapping[str, pl.Series]) -> Iterator[str]:
    for names, cells, height in end_to_end(floats):
        alike = cells.str.contains(_COULD_BE_THOUSANDS).fill_null(True).to_numpy()
        yield from (names[i] for i in np.flatnonzero(alike.reshape(-1, height).all(axis=1)))


def _each_parsed(texts: Mapping[str, pl.Series]) -> Iterator[tuple[str, Numbers]]:
    def parse(batch: tuple[list[str], pl.Series, int]) -> tuple[list[str], Numbers, int]:
        return batch[0], parse_numbers(batch[1]), batch[2]

    for names, numbers, height in each(parse, end_to_end(texts), sum(map(len, texts.values()))):
        for index, name in enumerate(names):
            yield name, numbers.slice(index * height, height).without_flags()


def _candidates(
    texts: Mapping[str, pl.Series], forced: Collection[str], notes: ReadingNotes
) -> Iterator[tuple[str, _Candidate]]:
    step = max(map(len, texts.values()), default=0) // _SCREENED_ROWS
    if step > 1:  # a sample spares the columns of plain words
        sample = {name: cells.gather_every(step) for name, cells in texts.items()}
        texts = {
            name: texts[name]
            for name, numbers in _each_parsed(sample)
            if name in forced
            or (~np.isnan(np.fmax(numbers.point, numbers.comma))).sum()
            >= _WORTH_ASKING / 2 * (~numbers.blank).sum()
        }
    mixed = []
    for name, numbers in _each_parsed(texts):
        found = _weigh_marks(numbers)
        values, _ = _in_usual_unit(numbers, found.mark or ".")
        valid = ~np.isnan(values)
        good, bad = int(valid.sum()), int((~valid & ~numbers.blank).sum())
        is_empty = (
            not (good or bad) and texts[name].alias("").str.contains(r"^(?:-+|\.+|\*+)?$").all()
        )
        if name in forced or is_empty or _is_numeric(values[valid], bad, texts[name]):
            yield name, found
        elif good > _WORTH_ASKING * (good + bad) and numbers.unit.null_count() == len(values):
            mixed.append(name)
    if mixed:
        notes.tell("mixed-columns", f"Read {listed(mixed)} as text: only some cells are numbers.")
        notes.offer("Read as numbers", column_types=notes.asked.types_with(mixed, "number"))


def _weigh_marks(numbers: Numbers) -> _Candidate:
    point, comma = ~np.isnan(numbers.point), ~np.isnan(numbers.comma)
    lead = int((point & ~comma).sum()) - int((comma & ~point).sum())
    if lead:
        return _Candidate(numbers, "." if lead > 0 else ",", False)
    return _Candidate(numbers, None, bool((numbers.point != numbers.comma)[point].any()))


def _is_numeric(good: Floats, bad: int, cells: pl.Series) -> bool:
    if not bad or not len(good):
        return len(good) > 0
    # 0, 1, 2 and "3+" are the levels of a category.
    if bad > max(2, len(good) // 50) and len(np.unique(good)) <= _FEW_LEVELS:
        return False
    if is_mostly(len(good), bad):
        return True
    censored = int(cells.alias("").str.contains(r"^\s*[<>≤≥]=?\s*[\d.,]+\s*$").sum())
    return censored > 0 and is_mostly(len(good) + censored, bad - censored)


def _in_usual_unit(numbers: Numbers, mark: str) -> tuple[Floats, str | None]:
    """The numbers that have the column's usual unit, and that unit: 5 kg among grams is stray."""
    values = numbers.under(mark)
    if numbers.unit.null_count() == len(values):
        return values, None
    usual = numbers.unit.drop_nulls().mode().sort()[0]
    fits = numbers.unit.eq_missing(usual).to_numpy()
    bare = numbers.unit.is_null().to_numpy() & ~np.isnan(values)
    if fits.sum() >= bare.sum() or (is_sign(usual) and usual != "%"):
        fits = fits | bare
    else:
        fits, usual = bare, None
    return np.where(fits, values, np.nan), usual


def _series(values: Floats) -> pl.Series:
    numbers = pl.Series(values, nan_to_null=True)
    known = values[~np.isnan(values)]
    whole = (np.abs(known) < _EXACT_INTEGERS).all() and (known == np.rint(known)).all()
    return numbers.cast(pl.Int64) if whole else numbers


def _tell_guess(
    names: list[str], cells: pl.Series, numbers: Numbers, mark: str, notes: ReadingNotes
) -> None:
    row = int(np.argmax((numbers.point != numbers.comma) & ~np.isnan(numbers.point)))
    readings = {".": f"{numbers.point[row]:.15g}", ",": f"{numbers.comma[row]:.15g}"}
    other = "," if mark == "." else "."
    notes.warn(
        "ambiguous-decimal",
        f"Numbers in {listed(names)} can be read two ways: {quoted(cells[row])} was read as "
        f"{readings[mark]}, not as {readings[other]}.",
    )
    notes.offer(f"Read as {readings[other]}", decimal=other)


def _tell_marks(
    names: list[str],
    texts: Mapping[str, pl.Series],
    parsed: Mapping[str, Parsed],
    notes: ReadingNotes,
) -> None:
    """Show by example how the cells that are not plain numbers were understood."""
    examples = {}
    for name in names:
        values = parsed[name].values.cast(pl.Float64).to_numpy()
        as_written = texts[name].cast(pl.Float64, strict=False).to_numpy()
        for row in np.flatnonzero((values != as_written) & ~np.isnan(values))[:1].tolist():
            cell = texts[name][row].strip()
            if not _is_plain(cell, values[row]):
                examples[name] = f"{quoted(cell)} as {values[row]:.15g}"
    if examples:
        notes.tell(
            "number-marks",
            f"Numbers in {listed(list(examples))} are written with marks or units, and were read "
            f"like this: {', '.join(list(examples.values())[:3])}.",
        )


def _is_plain(cell: str, value: float) -> bool:
    try:
        return float(cell) == value
    except ValueError:
        return False
