"""The fitted model as a spreadsheet formula, alone or at work in a workbook."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import ClassVar

import numpy as np
import polars as pl
from xlsxwriter.utility import xl_col_to_name

from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.prediction.bench import calibration
from lsq_gui.analysis.prediction.calibration import detection_limits, has_unknowns
from lsq_gui.core.bases.formulas import Feature, Formula, Named, Product, Sum, features_in, sum_of
from lsq_gui.export.formulas.equations import departure_formula, fitted_formula
from lsq_gui.export.formulas.notation import ATOM, CALENDAR, COMPARISONS, PLAIN_FUNCTIONS, Notation
from lsq_gui.export.formulas.symbols import FitSymbols
from lsq_gui.export.result_tables import coefficient_table, row_table
from lsq_gui.export.sheet_cells import SourceCells, numeral
from lsq_gui.export.tables import add_sheet, add_table, workbook
from lsq_gui.messages import InputError, listed

MAX_FORMULA_LENGTH = 8192  # Excel's limit, in characters
_EXAMPLE_ROWS = 200


class _Sheet(Notation):
    plus, minus = "+", "-"
    functions: ClassVar[Mapping[str, str]] = {
        **{name: f"{name.upper()}({{}})" for name in (*PLAIN_FUNCTIONS, "ln", "not")},
        **{name: f"{name.upper()}({{}},{{}})" for name in ("min", "max", "mod", "and", "or")},
        **{sign: f"({{}}{sign}{{}})" for sign in COMPARISONS},
        # 400 years on, the calendar is the same and within a spreadsheet's range.
        **{part: f"{part.upper()}({{}}+DATE(2370,1,1))" for part in CALENDAR},
        "year": "(YEAR({}+DATE(2370,1,1))-400)",
        "pi": "PI()",
        "log2": "LOG({},2)",
        "floor": "INT({})",
        "round": "IF(MOD({0},1)=0.5,2*ROUND(({0})/2,0),ROUND({0},0))",  # halves go to even
        "if": "IF({},{},{})",
        "clip": "MEDIAN({},{},{})",
        "logistic": "(1/(1+EXP(-MAX({},-700))))",  # beyond that, EXP is an error
        "days": "{}",
    }

    def __init__(self, sources: Mapping[str, SourceCells], row: int) -> None:
        super().__init__()
        self._sources = sources
        self.cells = {name: f"{xl_col_to_name(k)}{row}" for k, name in enumerate(sources)}

    def number(self, value: float) -> str:
        return numeral(value)

    def feature(self, name: str) -> str:
        """A name that is no column is a cell that holds a part of the formula."""
        return self._sources[name].value(self.cells[name]) if name in self.cells else name

    def level(self, name: str, level: str) -> str:
        return self._sources[name].is_level(self.cells[name], level)

    def named(self, part: Named) -> str:
        return self.write(part.meaning, ATOM)

    def has_value(self, name: str) -> str:
        return self._sources[name].has_value(self.cells[name])

    def apply(self, function: str, arguments: Sequence[Formula]) -> str:
        if function in COMPARISONS:  # a spreadsheet ranks TRUE above every number
            arguments = [
                a if isinstance(a, float | Feature) else Product((1.0, a)) for a in arguments
            ]
        if function != "filled":
            return super().apply(function, arguments)
        has_value = self.has_value(next(features_in(arguments[0])))
        return "IF({},{},{})".format(has_value, *map(self.write, arguments))


@dataclass(frozen=True)
class SheetFormula:
    text: str
    cells: Mapping[str, str]  # of each feature that it uses

    @property
    def legend(self) -> str:
        places = [f"{name} in {cell}" for name, cell in self.cells.items()]
        return f"It reads {listed(places, 30)}." if places else "It reads no cell."


class _Writer:
    """Writes a fit's prediction for any row, with the tests that give #N/A where it has none."""

    def __init__(self, fit: Fit) -> None:
        self._fit, self._symbols = fit, FitSymbols(fit)
        self._formula, self._departure = fitted_formula(fit), departure_formula(fit)
        read = {*features_in(self._formula), *features_in(self._departure or 0.0)}
        features, columns = fit.dataset.encoding.features, fit.dataset.columns
        self._features = [
            name for name in features if read.issuperset(self._symbols.inputs([name]))
        ]
        inputs = self._symbols.inputs(features)
        self.sources = {name: SourceCells(columns, name) for name in inputs if name in read}

    def _guards(self, sheet: _Sheet) -> list[str]:
        """An empty cell would count as 0, and an unknown level as the reference."""
        levels, fills = self._fit.dataset.encoding.levels, self._fit.design.fills
        kinds, guards = self._fit.dataset.columns.kinds, []
        optional = {name for name in self.sources if name in levels or name in fills}
        for name in self._features:
            if name not in self.sources:  # written out, and then its own columns must be there
                optional -= set(self._symbols.inputs([name]))
            if name in levels and name != self._fit.design.groups:  # a new group is the average
                tests = sum_of((1, test) for test in self._symbols.levels(name))
                guards.append(f"({sheet.write(tests)})")

        def is_counted(name: str) -> bool:
            return name not in optional and kinds[name] != "text" and self.sources[name].is_plain

        for counted, run in groupby(self.sources, is_counted):
            names = list(run)
            if counted:
                guards.append(
                    f"(COUNT({sheet.cells[names[0]]}:{sheet.cells[names[-1]]})={len(names)})"
                )
            else:
                guards += [sheet.has_value(name) for name in names if name not in optional]
        return guards

    def _whole(
        self, sheet: _Sheet, formula: Formula, departure: Formula | None, guards: list[str]
    ) -> str:
        body = sheet.write(self._fit.transform.inverse_formula(formula))
        if departure is not None:
            body = f"IF(ABS({sheet.write(departure)})<1,{body},NA())"
        return f"=IF({'*'.join(guards)},{body},NA())" if guards else f"={body}"

    def in_one_cell(self, row: int) -> SheetFormula:
        sheet = _Sheet(self.sources, row)
        text = self._whole(sheet, self._formula, self._departure, self._guards(sheet))
        return SheetFormula(text, sheet.cells)

    def in_cells(self, row: int) -> list[str]:
        """The prediction; and, if that is too long for one cell, its parts in the cells after."""
        if len(whole := self.in_one_cell(row).text) <= MAX_FORMULA_LENGTH:
            return [whole]
        sheet, parts = _Sheet(self.sources, row), list[str]()

        def placed(pieces: Iterable[str], sign: str) -> list[str]:
            first = len(self.sources) + 1 + len(parts)
            parts.extend(texts := _packed(pieces, sign))
            return [f"{xl_col_to_name(first + k)}{row}" for k in range(len(texts))]

        def total(formula: Formula) -> Formula:
            terms = formula.terms if isinstance(formula, Sum) else ((1.0, formula),)
            cells = placed((sheet.write(sum_of([term])) for term in terms), "+")
            return sum_of((1, Feature(cell)) for cell in cells)

        sums = total(self._formula), None if self._departure is None else total(self._departure)
        whole = self._whole(_Sheet({}, row), *sums, placed(self._guards(sheet), "*"))
        return [_checked(part, "Use fewer terms, or export a script.") for part in (whole, *parts)]


def _checked(text: str, remedy: str) -> str:
    if len(text) > MAX_FORMULA_LENGTH:
        raise InputError(
            f"The formula has {len(text):,} characters, and a spreadsheet allows "
            f"{MAX_FORMULA_LENGTH:,}. {remedy}"
        )
    return text


def _packed(pieces: Iterable[str], sign: str) -> list[str]:
    """Joined by `sign` into as few formulas as can hold them."""
    texts: list[str] = []
    for piece in pieces:
        if texts and len(texts[-1]) + len(piece) < MAX_FORMULA_LENGTH:
            texts[-1] += sign + piece
        else:
            texts.append(f"={piece}")
    return texts


def sheet_formula(fit: Fit) -> SheetFormula:
    """For the features in row 2, from column A on."""
    found = _Writer(fit).in_one_cell(2)
    _checked(found.text, "Export the workbook, which splits it.")
    return found


def save_calculator(fit: Fit, path: Path) -> None:
    """A workbook with the first training rows, and beside each the formula that predicts it."""
    writer, dataset = _Writer(fit), fit.dataset
    rows = dataset.training.at(np.arange(min(fit.count, _EXAMPLE_ROWS)))
    formulas = [writer.in_cells(row + 2) for row in range(len(rows))]
    # Stored with the formulas, for viewers that do not calculate.
    predicted = fit.transform.inverse(fit.predict(rows.inputs))
    columns = [
        cells.examples(rows.positions, dataset.columns.kinds[name] == "text")
        for name, cells in writer.sources.items()
    ]
    parts = [f"part {k}" for k in range(1, max(map(len, formulas)))]
    names = [*writer.sources, f"predicted {fit.dataset.outcome}", *parts]
    has_times = any(dataset.columns.series(name).dtype == pl.Datetime for name in writer.sources)
    with workbook(path) as book:
        sheet = add_sheet(book, names, has_times, [style for _, style in columns])
        for row, (own, value) in enumerate(zip(formulas, predicted, strict=True)):
            sheet.write_row(row + 1, 0, [cells[row] for cells, _ in columns])
            for place, text in enumerate(own):
                sheet.write_formula(
                    row + 1, len(columns) + place, text, None, "" if place else value
                )
        if fit.curve or has_unknowns(fit):
            add_table(book, coefficient_table(fit), "Parameters")
        if has_unknowns(fit):
            add_table(book, calibration(fit).samples, "Unknowns and standards")
            add_table(book, row_table(fit), "Readings")
        if limits := detection_limits(fit):
            add_table(
                book, pl.DataFrame({name.upper(): [own] for name, own in limits.items()}), "Limits"
            )
