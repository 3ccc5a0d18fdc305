"""The fitted model as a spreadsheet formula, alone or at work in a workbook."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import ClassVar

import numpy as np
import polars as pl
from xlsxwriter.utility import xl_col_to_name

from lsq_gui.analysis.columns import MISSING_LEVEL
from lsq_gui.analysis.dataset import in_target_units as undo_transform
from lsq_gui.analysis.fit import Fit
from lsq_gui.core.bases.formulas import Feature, Formula, Named, Sum, features_in, weighted
from lsq_gui.export.equations import fitted_formula, in_target_units
from lsq_gui.export.notation import ATOM, Notation, one_line
from lsq_gui.export.tables import worksheet
from lsq_gui.messages import InputError, listed

LONGEST_FORMULA = 8192  # Excel's limit, in characters
_EXAMPLE_ROWS = 200


def _text(text: str) -> str:
    """Excel allows 255 characters between quotes, and a pasted line break would end the cell."""
    pieces = [
        f"CHAR({ord(piece)})" if piece < " " else '"' + piece.replace('"', '""') + '"'
        for piece in re.findall(r"[\x00-\x1f]|[^\x00-\x1f]{1,120}", text)
    ]
    return "&".join(pieces) or '""'


class _Sheet(Notation):
    plus, minus = "+", "-"
    functions: ClassVar[Mapping[str, str]] = {
        "pi": "PI()",
        "exp": "EXP({})",
        "sin": "SIN({})",
        "cos": "COS({})",
        "min": "MIN({},{})",
        "max": "MAX({},{})",
        "mod": "MOD({},{})",
        "clip": "MEDIAN({},{},{})",
        "logistic": "(1/(1+EXP(-MAX({},-700))))",  # beyond that, EXP is an error
        "days": "({}-DATE(1970,1,1))",
    }

    def __init__(self, features: Sequence[str], row: int) -> None:
        super().__init__()
        self.cells = {name: f"{xl_col_to_name(k)}{row}" for k, name in enumerate(features)}

    def number(self, value: float) -> str:
        return super().number(value).upper()

    def feature(self, name: str) -> str:
        return self.cells[name]

    def level(self, name: str, level: str) -> str:
        # EXACT, since = takes no notice of case, and holds the code 1 different from "1".
        cell = self.cells[name]
        if "\r\n" in level:  # Calc drops the carriage return from a cell, and Excel keeps it
            cell, level = f'SUBSTITUTE({cell},CHAR(13),"")', level.replace("\r", "")
        test = f"EXACT({cell},{_text(level)})"
        return f'OR({test},{cell}="")' if level == MISSING_LEVEL else test

    def named(self, part: Named) -> str:
        return self.write(part.meaning, ATOM)

    def apply(self, function: str, arguments: Sequence[Formula]) -> str:
        if function != "filled":
            return super().apply(function, arguments)
        cell = self.cells[next(features_in(arguments[0]))]
        return "IF(ISNUMBER({}),{},{})".format(cell, *map(self.write, arguments))


@dataclass(frozen=True)
class SheetFormula:
    text: str
    cells: Mapping[str, str]  # of each feature that it uses

    @property
    def legend(self) -> str:
        places = [f"{one_line(name)} in {cell}" for name, cell in self.cells.items()]
        return f"It reads {listed(places, 30)}." if places else "It reads no cell."


def _guards(fit: Fit, sheet: _Sheet) -> list[str]:
    """An empty cell would count as 0, and an unknown level as the reference."""
    levels, guards = fit.dataset.encoding.levels, []
    for is_needed, run in groupby(
        sheet.cells, lambda n: not (n in levels or n in fit.design.fills)
    ):
        cells = [sheet.cells[name] for name in run]
        if is_needed:
            guards.append(f"(COUNT({cells[0]}:{cells[-1]})={len(cells)})")
    for name in filter(levels.__contains__, sheet.cells):
        guards.append(f"({'+'.join(sheet.level(name, level) for level in levels[name])})")
    return guards


def _sheet_for(fit: Fit, formula: Formula, row: int) -> _Sheet:
    used = set(features_in(formula))
    return _Sheet([name for name in fit.dataset.encoding.features if name in used], row)


def _whole(fit: Fit, sheet: _Sheet, formula: Formula, guards: list[str]) -> str:
    body = sheet.write(in_target_units(formula, fit.spec.transform))
    return f"=IF({'*'.join(guards)},{body},NA())" if guards else f"={body}"


def _checked(text: str, remedy: str) -> str:
    if len(text) > LONGEST_FORMULA:
        raise InputError(
            f"The formula has {len(text):,} characters, and a spreadsheet allows "
            f"{LONGEST_FORMULA:,}. {remedy}"
        )
    return text


def sheet_formula(fit: Fit) -> SheetFormula:
    """For the features in row 2, from column A on."""
    sheet = _sheet_for(fit, formula := fitted_formula(fit), 2)
    text = _whole(fit, sheet, formula, _guards(fit, sheet))
    return SheetFormula(_checked(text, "Export the workbook, which splits it."), sheet.cells)


def _packed(pieces: list[str], sign: str) -> list[str]:
    """Joined by `sign` into as few formulas as can hold them."""
    texts: list[str] = []
    for piece in pieces:
        if texts and len(texts[-1]) + len(piece) < LONGEST_FORMULA:
            texts[-1] += sign + piece
        else:
            texts.append(f"={piece}")
    return texts


def _row_formulas(fit: Fit, formula: Formula, row: int) -> list[str]:
    """The prediction; and, if that is too long for one cell, its parts in the cells after it."""
    sheet = _sheet_for(fit, formula, row)
    guards, remedy = _guards(fit, sheet), "Use fewer terms, or export a script."
    whole = _whole(fit, sheet, formula, guards)
    if len(whole) <= LONGEST_FORMULA:
        return [whole]
    terms = formula.terms if isinstance(formula, Sum) else ((1.0, formula),)
    sums = _packed([sheet.write(weighted([term])) for term in terms], "+")
    checks = _packed(guards, "*")
    first = len(sheet.cells) + 1
    cells = [f"{xl_col_to_name(first + k)}{row}" for k in range(len(sums) + len(checks))]
    sheet.cells = {cell: cell for cell in cells}
    total = weighted((1, Feature(cell)) for cell in cells[: len(sums)])
    parts = [_whole(fit, sheet, total, cells[len(sums) :]), *sums, *checks]
    return [_checked(part, remedy) for part in parts]


def save_calculator(fit: Fit, path: Path) -> None:
    """A workbook with the first training rows, and beside each the formula that predicts it."""
    formula, dataset = fitted_formula(fit), fit.dataset
    rows = dataset.training.at(np.arange(min(fit.count, _EXAMPLE_ROWS)))
    formulas = [_row_formulas(fit, formula, row + 2) for row in range(len(rows))]
    features = list(_sheet_for(fit, formula, 2).cells)
    # Stored with the formulas, for viewers that do not calculate.
    predicted = undo_transform(fit.predict(rows.inputs), fit.spec.transform)
    columns = []
    for name in features:
        if name in dataset.encoding.levels:
            levels, codes = dataset.columns.levels(name)
            columns.append([levels[code] for code in codes[rows.positions]])
        else:
            series = dataset.columns.series(name).gather(rows.positions)
            is_known = pl.Series(dataset.columns.number(name)[rows.positions]).is_not_nan()
            columns.append(series.set(~is_known, None).to_list())
    parts = [f"part {k}" for k in range(1, max(map(len, formulas)))]
    names = [*features, f"predicted {fit.spec.target}", *parts]
    has_times = any(dataset.columns.series(name).dtype == pl.Datetime for name in features)
    with worksheet(path, names, has_times) as sheet:
        for row, (own, value, *cells) in enumerate(zip(formulas, predicted, *columns, strict=True)):
            sheet.write_row(row + 1, 0, cells)
            for place, text in enumerate(own):
                sheet.write_formula(row + 1, len(cells) + place, text, None, "" if place else value)
