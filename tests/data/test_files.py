import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import asdict
from datetime import date
from functools import partial

import numpy as np
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from lsq_gui.data import ReadOptions, limits, read_pasted, read_table, reread
from lsq_gui.data.formats import delimited
from lsq_gui.messages import InputError
from lsq_gui.progress import Cancelled, Progress, reporting_to
from tests.data.looks import cells, codes, said


def write_workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, encoding):
    table = read("°C,µ\n1,Größe €\n".encode(encoding))
    assert cells(table) == {"°C": [1], "µ": ["Größe €"]}
    assert codes(table) == ({"encoding"} if encoding == "cp1252" else set())


def test_an_encoding_that_shows_late_or_is_chosen(read):
    assert read(("g,y\n" + "a,1\n" * 90_000 + "é,2\n").encode("cp1252")).frame["g"][-1] == "é"
    assert read("имя,y\nя,1\n".encode("cp1251"), encoding="cp1251").frame.columns[0] == "имя"


@pytest.mark.parametrize("last", ["1,2.5,a", "1.5,NA,a", "?,<0.5, a", "# the end"])
def test_large_files_read_like_small_ones(read, monkeypatch, last):
    rows = [f"{i},{i / 7},g{i % 3}" for i in range(6000)]
    text = "\n".join(["i,x,g", *rows[:3], "", *rows[3:], last])
    small = read(text)
    monkeypatch.setattr(delimited, "TYPED_READ_BYTES", 0)
    large = read(text)
    assert (cells(large), large.messages) == (cells(small), small.messages)
    assert large.frame["x"][:6000].to_list() == [i / 7 for i in range(6000)]


def test_a_wide_file_with_decimal_commas(read):
    numbers = np.random.default_rng(0).normal(size=(8, 3000)).round(4)
    table = read(pl.DataFrame(numbers).write_csv(separator=";", decimal_comma=True))
    np.testing.assert_array_equal(table.frame.to_numpy(), numbers)


def test_a_workbook_with_a_cover_sheet_and_mixed_cells(tmp_path):
    rows = [[None, 1e-13 / 4 * (i + 1), date(2020, 1, i + 1), "None", i % 2 == 0] for i in range(4)]
    rows[2][1] = "<0.5"
    data = [["Title"], [], [None, "x", "day", "level", "flag"], *rows]
    table = read_table(write_workbook(tmp_path / "book.xls", notes=[["Read me"]], data=data))
    assert table.frame.row(0) == (2.5e-14, date(2020, 1, 1), "None", "true")
    assert said(table, "stray-cells").rows == (2,)
    assert table.reading.sheets == ("notes", "data")
    assert (table.reading.taken.sheet, table.reading.taken.header_row) == ("data", 3)


def test_a_chosen_sheet_keeps_stored_numbers_beside_decimal_commas(tmp_path):
    second = [["stored", "typed"], [1.234, "1,5"], [2.345, "2,5"]]
    path = write_workbook(tmp_path / "book.xlsx", one=[["a"], *[[1]] * 9], two=second)
    assert read_table(path, ReadOptions(sheet="two")).frame.row(0) == (1.234, 1.5)
    with pytest.raises(InputError, match="one and two"):
        read_table(path, ReadOptions(sheet="three"))


def test_parquet_keeps_its_types(tmp_path):
    path = tmp_path / "t[1].parquet"
    pl.DataFrame({"code": ["01", "NA"], "n": [3.0, 4.0], "list": [[1], [2]]}).write_parquet(path)
    table = read_table(path, ReadOptions(column_types=(("n", "text"),)))
    assert cells(table) == {"code": ["01", "NA"], "n": ["3", "4"]}
    assert codes(table) == {"unusable-columns"}


@pytest.mark.parametrize(
    ("write", "name"),
    [
        (pyreadstat.write_sav, "t.sav"),
        (partial(pyreadstat.write_sav, compress=True), "t.zsav"),
        (pyreadstat.write_dta, "t.dta"),
    ],
)
def test_value_labels_become_ordered_levels(tmp_path, write, name):
    frame = pl.DataFrame({"size": [2, 1, 3], "y": [0.5, None, 1.5]})
    write(frame, str(tmp_path / name), variable_value_labels={"size": {1: "small", 2: "big"}})
    table = read_table(tmp_path / name)
    assert cells(table) == {"size": ["big", "small", "3"], "y": [0.5, None, 1.5]}
    assert table.frame["size"].dtype == pl.Enum(["small", "big", "3"])
    assert cells(reread(table, table.alternatives["value-labels"].options))["size"] == [2, 1, 3]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"", "t.csv", "empty"),
        (b"x,y\n", "t.csv", "no rows"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "t.csv", "a picture"),
        (bytes(range(256)), "t.csv", "not text"),
        (b"<!DOCTYPE html>\n<html>", "t.csv", "web page"),
        (b"\x1f\x8b\x08", "t.csv.gz", "damaged"),
        (b"PK\x03\x04 cut short", "t.xlsx", "damaged"),
        (b"PAR1 cut short", "t.parquet", "damaged"),
        (b"$FL2 cut short", "t.sav", "damaged"),
    ],
)
def test_refusals_name_the_cause(read, content, name, cause):
    with pytest.raises(InputError, match=cause):
        read(content, name)


def test_paths_are_local_and_literal(read, tmp_path):
    assert read("x\n1\n", "a[1].csv").frame.height == 1
    for path, cause in [
        (tmp_path / "*.csv", "no file"),
        (tmp_path, "folder"),
        ("https://example.invalid/t.csv", "web address"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_table(path)


def test_limits(read, tmp_path, monkeypatch):
    far = tmp_path / "far.xlsx"
    with xlsxwriter.Workbook(far) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "x")
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="1,048,576 rows and 16,384 columns"):
        read_table(far)
    with zipfile.ZipFile(far, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 2_000_000)
    monkeypatch.setattr(limits, "free_memory", lambda: 1_000_000)
    with pytest.raises(InputError, match=r"Unpacked.* 4 MB of memory, and 1 MB"):
        read_table(far)
    with pytest.raises(InputError, match="rows and 2 columns needs about"):
        read("x,y\n" + "1,2\n" * 600_000)


def test_reading_can_be_cancelled(read):
    progress = Progress()
    progress.cancel()
    with reporting_to(progress), pytest.raises(Cancelled):
        read("x\n1\n")


def test_options_survive_json_and_refuse_nonsense():
    options = ReadOptions(decimal=",", column_types=(("a", "text"),), missing_codes=("-200",))
    assert {ReadOptions(**json.loads(json.dumps(asdict(options))))} == {options}
    with pytest.raises(InputError, match="one character"):
        ReadOptions(separator="::")


def test_a_plain_csv_needs_no_further_library(read):
    script = (
        "import sys; from lsq_gui.data import read_table; read_table(sys.argv[1]);"
        "print(*{'charset_normalizer', 'python_calamine', 'pyreadstat', 'arff'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, read("x,y\n1,2\n").path]
    assert subprocess.run(command, capture_output=True, check=True, text=True).stdout.split() == []


PIECES = [*',;\t "#-\n\n\n', "1", "2,5", "1.234", "x", "NA", "03/04/2020", "5%", "Total", "é"]


@settings(deadline=None, max_examples=200)
@given(
    st.lists(st.sampled_from(PIECES), max_size=40).map("".join),
    st.builds(
        ReadOptions,
        header_row=st.sampled_from([None, None, 0, 1, 2]),
        transposed=st.sampled_from([None, None, True]),
        column_types=st.sampled_from([(), (("x", "date"),), (("x", "number"),)]),
    ),
)
def test_any_text_gives_a_table_or_a_refusal(text, options):
    try:
        table = read_pasted(text, options)
    except InputError:
        return
    assert table.frame.height > 0
    assert all(table.frame.columns)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_workbooks_that_calc_saves(tmp_path, suffix):
    (tmp_path / "t.csv").write_text("kind,x,y\na,1,0.5\nb,2,\na,4,1.5\n")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", suffix, "t.csv"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    expected = {"kind": ["a", "b", "a"], "x": [1, 2, 4], "y": [0.5, None, 1.5]}
    assert cells(read_table(tmp_path / f"t.{suffix}")) == expected
