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
from lsq_gui.core.bases.formulas import Formula, Named, features_in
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


def _for_row(fit: Fit, formula: Formula, row: int) -> SheetFormula:
    used = set(features_in(formula))
    sheet = _Sheet([name for name in fit.dataset.encoding.features if name in used], row)
    body, guards = sheet.write(in_target_units(formula, fit.spec.transform)), _guards(fit, sheet)
    text = f"=IF({'*'.join(guards)},{body},NA())" if guards else f"={body}"
    if len(text) > LONGEST_FORMULA:
        raise InputError(
            f"The formula has {len(text):,} characters, and a spreadsheet allows "
            f"{LONGEST_FORMULA:,}. Use fewer terms, or export a script."
        )
    return SheetFormula(text, sheet.cells)


def sheet_formula(fit: Fit) -> SheetFormula:
    """For the features in row 2, from column A on."""
    return _for_row(fit, fitted_formula(fit), 2)


def save_calculator(fit: Fit, path: Path) -> None:
    """A workbook with the first training rows, and beside each the formula that predicts it."""
    formula, dataset = fitted_formula(fit), fit.dataset
    rows = dataset.training.at(np.arange(min(fit.count, _EXAMPLE_ROWS)))
    formulas = [_for_row(fit, formula, row + 2) for row in range(len(rows))]
    # Stored with the formulas, for viewers that do not calculate.
    predicted = undo_transform(fit.predict(rows.inputs), fit.spec.transform)
    columns = []
    for name in formulas[0].cells:
        if name in dataset.encoding.levels:
            levels, codes = dataset.columns.levels(name)
            columns.append([levels[code] for code in codes[rows.positions]])
        else:
            series = dataset.columns.series(name).gather(rows.positions)
            is_known = pl.Series(dataset.columns.number(name)[rows.positions]).is_not_nan()
            columns.append(series.set(~is_known, None).to_list())
    names = [*formulas[0].cells, f"predicted {fit.spec.target}"]
    has_times = any(dataset.columns.series(name).dtype == pl.Datetime for name in names[:-1])
    with worksheet(path, names, has_times) as sheet:
        for row, (own, value, *cells) in enumerate(zip(formulas, predicted, *columns, strict=True)):
            sheet.write_row(row + 1, 0, cells)
            sheet.write_formula(row + 1, len(cells), own.text, None, value)
