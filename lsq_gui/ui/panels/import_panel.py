"""The raw lines of a file beside the options it was read with."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from PySide6.QtCore import QSignalBlocker, QStringListModel, Qt, Signal
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import (
    QComboBox,
    QCompleter,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLineEdit,
    QListView,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from lsq_gui.data import (
    ENCODING_NAMES,
    SEPARATOR_NAMES,
    Reading,
    ReadOptions,
    Table,
    kind_of,
    names_in_file,
)
from lsq_gui.ui.widgets.entries import TextField
from lsq_gui.ui.widgets.inputs import adopt_popup

# option: label, tooltip, choices
_CHOICES: dict[str, tuple[str, str, Mapping[Any, str]]] = {
    "sheet": ("Sheet", "The sheet of the workbook that holds the table.", {}),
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
}
_KINDS = {"number": "Number", "date": "Date", "text": "Text"}


def _aligned(lines: tuple[str, ...]) -> list[str]:
    """Tabs become as many spaces as put each value under its name. Titles do not count."""
    rows = [line.rstrip("\t").split("\t") for line in lines]
    table = [cells for cells in rows if len(cells) > 1]
    widths = [min(max(map(len, cells)), 30) for cells in zip_longest(*table, fillvalue="")]
    return ["  ".join(map(str.ljust, cells, widths or [0])).rstrip() for cells in rows]


class ImportPanel(QWidget):
    """Shows how a table was read, and asks for it to be read otherwise."""

    options_changed = Signal(object)  # a ReadOptions

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._table: Table | None = None
        self._options = ReadOptions()  # the latest asked for, which may not be on show yet
        self._names = QStringListModel(self)
        self._in_file: dict[str, str] = {}

        self.raw_lines = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.raw_lines.setAccessibleName("The first lines of the file")
        self.raw_lines.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.raw_lines.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))

        self._form = QFormLayout()
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.choices = {option: self._add_choice(option) for option in _CHOICES}
        self.header_row = _box()
        self.header_row.activated.connect(
            lambda: self._ask(header_row=self.header_row.currentData())
        )
        self._add_row("Header row", "The line that holds the column names.", self.header_row)
        self.missing_codes = QLineEdit(placeholderText="For example: -200; 999")
        self.missing_codes.editingFinished.connect(self._ask_missing_codes)
        self._add_row(
            "Missing codes",
            "Values that stand for “not measured”, with semicolons between them.",
            self.missing_codes,
        )
        self.column = self._column_chooser()
        self._add_row("Column", "Type part of a name to find a column.", self.column)
        self.column_name = TextField()
        self.column_name.picked.connect(self._ask_column_name)
        self._add_row("Its name", "Empty it to go back to the name in the file.", self.column_name)
        self.column_type = _box()
        self.column_type.activated.connect(self._ask_column_type)
        self._add_row("Its type", "As text, a numeric code becomes a category.", self.column_type)
        self.reset = QPushButton("Reset to the detected reading")
        self.reset.clicked.connect(lambda: self._emit(ReadOptions()))
        self._lay_out()
        self.setEnabled(False)

    def show_table(self, table: Table) -> None:
        self._table, reading = table, table.reading
        self.setEnabled(reading is not None)
        self._controls.setVisible(reading is not None)
        self._show_raw_lines(reading)
        if reading is None:
            return
        self._options = asked = reading.asked
        for option, box in self.choices.items():
            taken = getattr(reading.taken, option)
            choices = {n: n for n in reading.sheets} if option == "sheet" else _CHOICES[option][2]
            _fill(box, choices, getattr(asked, option), taken)
            self._form.setRowVisible(box, taken is not None and len(choices) > 1)
        lines = {0: "None"} | {n: f"Line {n}" for n in range(1, len(reading.raw_lines) + 1)}
        _fill(self.header_row, lines, asked.header_row, reading.taken.header_row)
        self._form.setRowVisible(self.header_row, reading.taken.header_row is not None)
        if self._typed_codes() != asked.missing_codes:
            self.missing_codes.setText("; ".join(asked.missing_codes))
        self._show_columns(names_in_file(table))
        self.reset.setEnabled(asked != ReadOptions())

    def start_renaming(self, place: int) -> None:
        self.column.setCurrentIndex(place)
        self.column_name.setFocus()
        self.column_name.selectAll()
        self._controls.ensureWidgetVisible(self.column_name)

    def _lay_out(self) -> None:
        form = QWidget()
        form.setLayout(self._form)
        self._form.setContentsMargins(0, 0, 4, 0)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(form)
        scroll.setMinimumWidth(form.sizeHint().width() + 20)
        self._controls = scroll
        lines = QVBoxLayout()
        lines.addWidget(self.raw_lines)
        lines.addWidget(self.reset, alignment=Qt.AlignmentFlag.AlignRight)
        layout = QHBoxLayout(self)
        layout.addLayout(lines, stretch=1)
        layout.addWidget(scroll)

    def _add_row(self, label: str, tooltip: str, control: QWidget) -> None:
        control.setToolTip(tooltip)
        control.setAccessibleName(label)
        self._form.addRow(label, control)

    def _add_choice(self, option: str) -> QComboBox:
        box = _box()
        box.activated.connect(lambda: self._ask(**{option: box.currentData()}))
        self._add_row(*_CHOICES[option][:2], box)
        return box

    def _column_chooser(self) -> QComboBox:
        box = _box()
        box.setEditable(True)
        box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        box.setView(_fast_list())
        box.setModel(self._names)
        completer = QCompleter(self._names, box)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setPopup(_fast_list())
        adopt_popup(completer, box)
        box.setCompleter(completer)
        box.currentTextChanged.connect(self._show_column_type)
        return box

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

    def _show_columns(self, in_file: dict[str, str]) -> None:
        chosen, names = self._in_file.get(self.column.currentText()), list(in_file.values())
        self._in_file = in_file
        with QSignalBlocker(self.column):
            self._names.setStringList(list(in_file))
            self.column.setCurrentIndex(names.index(chosen) if chosen in names else 0)
        self._show_column_type()

    def _show_column_type(self) -> None:
        name = self.column.currentText()
        column = self._table.frame.get_column(name, default=None) if self._table else None
        self.column_type.setEnabled(column is not None)
        self.column_name.setEnabled(column is not None)
        if column is not None:
            self.column_name.show_value(name)
            asked = dict(self._options.column_types).get(self._in_file[name])
            _fill(self.column_type, _KINDS, asked, kind_of(column.dtype))

    def _typed_codes(self) -> tuple[str, ...]:
        # "-200, 999" is two codes, and "-9,99" is one.
        codes = self.missing_codes.text().replace(", ", ";").split(";")
        return tuple(code.strip() for code in codes if code.strip())

    def _ask_missing_codes(self) -> None:
        self._ask(missing_codes=self._typed_codes())

    def _ask_column_type(self) -> None:
        name, kind = self._in_file[self.column.currentText()], self.column_type.currentData()
        self._ask(column_types=self._options.types_with([name], kind))

    def _ask_column_name(self, own: str) -> None:
        if name := self._in_file.get(self.column.currentText()):
            names = {**dict(self._options.column_names), name: own or name}
            self._ask(column_names=tuple(pair for pair in names.items() if pair[0] != pair[1]))

    def _ask(self, **changes: Any) -> None:
        options = replace(self._options, **changes)
        if options.sheet != self._options.sheet or options.transposed != self._options.transposed:
            options = replace(options, header_row=None)  # it counted the rows of another table
        if options != self._options:
            self._emit(options)

    def _emit(self, options: ReadOptions) -> None:
        self._options = options
        self.reset.setEnabled(True)  # the way back, should this reading fail
        self.options_changed.emit(options)


def _box() -> QComboBox:
    """A box whose width does not depend on its items, which it then need not measure."""
    box = QComboBox(minimumContentsLength=20)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return box


def _fast_list() -> QListView:
    return QListView(uniformItemSizes=True, layoutMode=QListView.LayoutMode.Batched)


def _fill(box: QComboBox, choices: Mapping[Any, str], asked: object, taken: object) -> None:
    """The first item leaves the option to detection, and says what was detected."""
    if taken is not None and taken not in choices:
        choices = {**choices, taken: str(taken)}
    box.clear()
    box.addItem(f"{choices[taken]} (auto)" if asked is None and taken is not None else "Auto")
    for value, label in choices.items():
        box.addItem(label, value)
    chosen = asked if asked in choices else taken
    box.setCurrentIndex(0 if asked is None or chosen is None else 1 + list(choices).index(chosen))
