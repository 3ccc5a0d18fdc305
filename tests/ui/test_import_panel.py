import polars as pl
import pytest
from PySide6.QtCore import Qt

from lsq_gui.data import ReadOptions, read_pasted, read_table, reread, table_from
from lsq_gui.ui.panels.import_panel import ImportPanel

TEXT = "A <b>title</b>\ncode;size\n1;1,234\n-200;5,678\n"


@pytest.fixture
def panel(qtbot):
    """A panel that is answered as the controller would; `tables` holds each reading."""
    panel = ImportPanel()
    qtbot.addWidget(panel)
    panel.tables = [read_pasted(TEXT)]

    def answer(options):
        panel.tables.append(reread(panel.tables[-1], options))
        panel.show_table(panel.tables[-1])

    panel.options_changed.connect(answer)
    panel.show_table(panel.tables[0])
    panel.show()
    return panel


def choose(box, label):
    box.setCurrentIndex(box.findText(label))
    box.activated.emit(box.currentIndex())


def test_shows_the_raw_lines_and_what_was_detected(panel):
    assert panel.raw_lines.toPlainText().splitlines()[0] == "1 │ A <b>title</b>"
    assert panel.choices["separator"].currentText() == "Semicolon (auto)"
    assert panel.choices["header_row"].currentText() == "Line 2 (auto)"
    shown = {option for option, box in panel.choices.items() if box.isVisible()}
    assert shown == {"separator", "transposed", "decimal", "header_row"}
    assert len(panel.tables) == 1


def test_changes_add_up_and_can_be_reset(panel, qtbot):
    choose(panel.choices["decimal"], "Point")
    qtbot.keyClicks(panel.missing_codes, "-200, 999")
    qtbot.keyClick(panel.missing_codes, Qt.Key.Key_Return)
    assert panel.tables[-1].frame.rows() == [(1, 1234), (None, 5678)]
    assert panel.choices["decimal"].currentText() == "Point"
    panel.reset.click()
    assert panel.tables[-1].reading.asked == ReadOptions()
    assert (panel.missing_codes.text(), panel.reset.isEnabled()) == ("", False)


def test_the_header_can_be_declined(panel):
    choose(panel.choices["header_row"], "None")
    assert panel.tables[-1].reading.asked == ReadOptions(header_row=0)


def test_a_column_is_retyped(panel):
    choose(panel.column, "size")
    choose(panel.column_type, "Text")
    assert panel.tables[-1].frame["size"].to_list() == ["1,234", "5,678"]
    assert (panel.column.currentText(), panel.column_type.currentText()) == ("size", "Text")
    choose(panel.column_type, "Auto")
    assert panel.column_type.currentText() == "Number (auto)"


def test_controls_that_do_not_apply_are_hidden(panel, tmp_path):
    frame = pl.DataFrame({"x": [1.5]})
    frame.write_parquet(tmp_path / "t.parquet")
    panel.show_table(read_table(tmp_path / "t.parquet"))
    assert not any(box.isVisible() for box in panel.choices.values())
    assert panel.column_type.isVisible()
    panel.show_table(table_from(frame))
    assert not panel.column_type.isVisible()
