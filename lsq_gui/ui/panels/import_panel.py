"""The raw lines of a file beside the options it was read with."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QFormLayout, QPlainTextEdit, QWidget

from lsq_gui.data import (
    ENCODING_NAMES,
    SEPARATOR_NAMES,
    Reading,
    ReadOptions,
    Table,
    kind_of,
    names_in_file,
)
from lsq_gui.data.options import Kind
from lsq_gui.ui.widgets.basics import button, column, holding, row, scrolling, tip
from lsq_gui.ui.widgets.entries import TextField
from lsq_gui.ui.widgets.inputs import Choice

# option: label, tooltip, choices
_CHOICES: dict[str, tuple[str, str, Mapping[Any, str]]] = {
    "sheet": ("Sheet or table", "Which of the sheets, tables or packed files is read.", {}),
    "encoding": ("Encoding", "Change this if letters such as é or ° look wrong.", ENCODING_NAMES),
    "separator": ("Separator", "What stands between the cells of a row.", SEPARATOR_NAMES),
    "transposed": (
        "Variables in",
        "Whether each variable runs down a column or along a row.",
        {False: "Columns", True: "Rows"},
    ),
    "decimal": (
        "Decimal mark",
        "Settles numbers such as 1,234 that can be read two ways.",
        {".": "Point", ",": "Comma"},
    ),
    "day_first": (
        "Date order",
        "Settles dates such as 03/04/2020 that can be read two ways.",
        {True: "Day first", False: "Month first"},
    ),
    "header_row": ("Header row", "The line that holds the column names.", {}),
}
_CONTROLS_WIDTH = 300
_KINDS = {"number": "Number", "date": "Date", "text": "Text"}


def _aligned(lines: tuple[str, ...]) -> list[str]:
    """Tabs become as many spaces as put each value under its name. Titles do not count."""
    rows = [line.rstrip("\t").split("\t") for line in lines]
    table = [cells for cells in rows if len(cells) > 1]
    widths = [min(max(map(len, cells)), 30) for cells in zip_longest(*table, fillvalue="")]
    return [
        "  ".join(map(str.ljust, cells, widths or [0], strict=False)).rstrip() for cells in rows
    ]


class ImportPanel(QWidget):
    """Shows how a table was read, and asks for it to be read otherwise."""

    options_changed = Signal(object)  # a ReadOptions

    def __init__(self) -> None:
        super().__init__(enabled=False)
        self._table: Table | None = None
        self._options = ReadOptions()  # the latest asked for, which may not be on show yet
        self._in_file: dict[str, str] = {}
        self.raw_lines = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.raw_lines.setAccessibleName("The first lines of the file")
        self.raw_lines.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.raw_lines.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self._form = QFormLayout()
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._form.setContentsMargins(0, 0, 4, 0)
        self.choices = {option: Choice() for option in _CHOICES}
        for option, box in self.choices.items():
            self._add(*_CHOICES[option][:2], box, partial(self._ask, option))
        self.missing_codes, self.column_name = TextField("For example: -200; 999"), TextField()
        self.column, self.column_type = Choice(), Choice()
        codes = "Values that stand for “not measured”, with semicolons between them."
        self._add("Missing codes", codes, self.missing_codes, self._ask_missing_codes)
        self._add("Column", "The column to rename or retype.", self.column, self._show_column)
        name = "Empty it to go back to the name in the file."
        self._add("Its name", name, self.column_name, self._ask_column_name)
        kind = "As text, a numeric code becomes a category."
        self._add("Its type", kind, self.column_type, self._ask_column_type)
        self.reset = button("Reset to the detected reading", lambda: self._emit(ReadOptions()))
        self._controls = scrolling(holding(self._form))
        self._controls.setFixedWidth(_CONTROLS_WIDTH)
        self.setLayout(row(column(self.raw_lines, row(None, self.reset)), self._controls))

    def _add(self, title: str, text: str, control: Any, action: Callable[[Any], None]) -> None:
        control.setToolTip(tip(text))
        control.setAccessibleName(title)
        control.picked.connect(action)
        self._form.addRow(title, control)

    def show_table(self, table: Table) -> None:
        self._table, reading = table, table.reading
        self.setEnabled(reading is not None)
        self._controls.setVisible(reading is not None)
        self._show_raw_lines(reading)
        if reading is None:
            return
        self._options = asked = reading.asked
        of_this_file: dict[str, Mapping[Any, str]] = {
            "sheet": {name: name for name in reading.sheets},
            "header_row": {
                n: f"Line {n}" if n else "None" for n in range(len(reading.raw_lines) + 1)
            },
        }
        for option, box in self.choices.items():
            taken = getattr(reading.taken, option)
            choices = of_this_file.get(option, _CHOICES[option][2])
            _fill(box, choices, getattr(asked, option), taken)
            self._form.setRowVisible(box, taken is not None and len(choices) > 1)
        self.missing_codes.show_value("; ".join(asked.missing_codes))
        chosen, self._in_file = self._in_file.get(self.column.value), names_in_file(table)
        self.column.offer_names(list(self._in_file))
        self._show_column(next((o for o, name in self._in_file.items() if name == chosen), None))
        self.reset.setEnabled(asked != ReadOptions())

    def _show_raw_lines(self, reading: Reading | None) -> None:
        lines = _aligned(reading.raw_lines if reading else ())
        digits = len(str(len(lines)))
        text = "\n".join(f"{n:>{digits}} │ {line}" for n, line in enumerate(lines, 1))
        if text != self.raw_lines.toPlainText():  # else it keeps its scroll position
            self.raw_lines.setPlainText(text)
        self.raw_lines.setPlaceholderText(
            "This file stores typed columns, so it has no raw lines to show."
            if reading
            else "This table did not come from a file, so there is nothing to set."
        )

    def _show_column(self, name: str | None) -> None:
        assert self._table is not None
        self.column.show_value(name)
        self.column_name.show_value(name := self.column.value)
        asked = dict(self._options.column_types).get(self._in_file[name])
        _fill(self.column_type, _KINDS, asked, kind_of(self._table.frame.get_column(name).dtype))

    def _ask_missing_codes(self, text: str) -> None:
        codes = text.replace(", ", ";").split(";")  # "-200, 999" is two codes, and "-9,99" is one
        self._ask("missing_codes", tuple(code.strip() for code in codes if code.strip()))

    def _ask_column_type(self, kind: Kind | None) -> None:
        name = self._in_file[self.column.value]
        self._ask("column_types", self._options.types_with([name], kind))

    def _ask_column_name(self, own: str) -> None:
        name = self._in_file[self.column.value]
        names = {**dict(self._options.column_names), name: own or name}
        self._ask("column_names", tuple(pair for pair in names.items() if pair[0] != pair[1]))

    def _ask(self, option: str, value: Any) -> None:
        options = replace(self._options, **{option: value})
        if options.sheet != self._options.sheet or options.transposed != self._options.transposed:
            options = replace(options, header_row=None)  # it counted the rows of another table
        if options != self._options:
            self._emit(options)

    def _emit(self, options: ReadOptions) -> None:
        self._options = options
        self.reset.setEnabled(True)  # the way back, should this reading fail
        self.options_changed.emit(options)


def _fill(box: Choice, choices: Mapping[Any, str], asked: object, taken: object) -> None:
    """The first item leaves the option to detection, and says what was detected."""
    if taken is not None and taken not in choices:
        choices = {**choices, taken: str(taken)}
    detected = f"{choices[taken]} (auto)" if asked is None and taken is not None else "Auto"
    box.offer({None: detected, **choices})
    box.show_value(asked if asked is None or asked in choices else taken)
