"""Formats that are packed, or that carry their own types."""

import bz2
import gzip
import json
import lzma
import shutil
import subprocess
import zipfile
from datetime import date, datetime

import polars as pl
import pyreadstat
import pytest
import xlsxwriter

from lsq_gui.data import ReadOptions, read_table, reread
from lsq_gui.data.formats import archives
from lsq_gui.messages import InputError
from tests.data.looks import cells, codes

CSV = b"g,day,y\na,2020-01-31,1.5\nb,2020-02-29,\n"
TABLE = {"g": ["a", "b"], "day": [date(2020, 1, 31), date(2020, 2, 29)], "y": [1.5, None]}
RECORDS = [{"g": "a", "day": "2020-01-31", "y": 1.5}, {"g": "b", "day": "2020-02-29"}]
ARFF = """% A comment
@relation 'a trial'
@attribute g {a, b}
@attribute day date "yyyy-MM-dd"
@attribute y numeric
@data
a,2020-01-31,1.5
b,"2020-02-29",?
"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv.gz", gzip.compress(CSV)),
        ("t.csv.bz2", bz2.compress(CSV)),
        ("t.xz", lzma.compress(CSV)),
        ("t.json", json.dumps(RECORDS, indent=1)),
        ("t.txt", json.dumps({"count": 2, "rows": RECORDS})),
        ("t.json", json.dumps({"query": {"site": 1}, "result": {"hourly": RECORDS}})),
        ("t.json", json.dumps(TABLE, default=str)),
        ("t.jsonl", "\n".join(map(json.dumps, RECORDS))),
        ("t.jsonl.gz", gzip.compress("\n".join(map(json.dumps, RECORDS)).encode())),
        ("t.arrow", pl.DataFrame(TABLE).write_ipc(None, compression="lz4").getvalue()),
        ("t.arrows", pl.DataFrame(TABLE).write_ipc_stream(None).getvalue()),
        ("t.arff", ARFF),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_the_same_table_in_each_format(read, name, content):
    assert cells(read(content, name)) == TABLE


def test_records_within_records_become_columns(read):
    table = read(json.dumps([{"size": {"w": 1, "h": 2}, "tags": [1], "y": 3}] * 2), "t.json")
    assert cells(table) == {"size.w": [1, 1], "size.h": [2, 2], "y": [3, 3]}
    assert codes(table) == {"unusable-columns"}


def test_the_files_of_a_zip_are_offered_as_sheets(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("README.txt", "Words. " * 100)
        archive.writestr("__MACOSX/._data.csv", "x" * 1000)
        archive.writestr("../data.csv", CSV)
        archive.writestr("small.csv", "x\n1\n")
    table = read_table(tmp_path / "t.zip")
    assert (cells(table), table.reading.sheets) == (
        TABLE,
        ("README.txt", "../data.csv", "small.csv"),
    )
    assert cells(reread(table, ReadOptions(sheet="small.csv"))) == {"x": [1]}
    assert [path.name for path in tmp_path.iterdir()] == ["t.zip"]


def test_unpacking_stops_at_the_limit(read, monkeypatch):
    monkeypatch.setattr(archives, "free_memory", lambda: 2_000_000)
    with pytest.raises(InputError, match="Unpacked, the file is over 2 MB"):
        read(gzip.compress(b"1,2\n" * 2_000_000), "t.gz")
    with pytest.raises(InputError, match="several times"):
        read(gzip.compress(gzip.compress(gzip.compress(CSV))), "t.gz")


@pytest.mark.parametrize(
    ("start", "name", "cause"),
    [
        (b"\x89HDF\r\n\x1a\n", "t.h5", "HDF5"),
        (b"MATLAB 5.0 MAT-file", "t.mat", "MATLAB"),
        (b"SQLite format 3\0", "t.db", "SQLite"),
        (b"\x80\x04\x95", "t.csv", "pickle"),
        (b"\xff\xff\0\0", "t.jmp", "JMP"),
        (b"<?xml version", "t.pzfx", "Prism"),
        (b"%PDF-1.4", "t.csv", "PDF"),
    ],
)
def test_a_known_format_is_refused_by_its_name(read, start, name, cause):
    with pytest.raises(InputError, match=cause):
        read(start + bytes(50), name)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_files_that_r_saves(tmp_path):
    script = """
    t <- data.frame(g = factor(c("b", "a"), c("b", "a")), day = as.Date(c("2020-01-31", NA)),
                    at = as.POSIXct(c("2020-06-01 12:30", NA), tz = "Europe/Oslo"),
                    n = c(1L, NA), ok = c(TRUE, NA), y = c(1.5, NA), row.names = c("p", "q"))
    small <- data.frame(x = 1:2); v <- 1:3
    saveRDS(t, "t.rds"); saveRDS(t, "plain.rds", compress = FALSE); saveRDS(v, "v.rds")
    save(small, t, v, file = "t.rda", compress = "xz")
    """
    subprocess.run(["Rscript", "-e", script], cwd=tmp_path, check=True)
    first = ("p", "b", date(2020, 1, 31), datetime(2020, 6, 1, 12, 30), 1, "true", 1.5)
    for name in ("t.rds", "plain.rds", "t.rda"):
        table = read_table(tmp_path / name)
        assert table.frame.rows() == [first, ("q", "a", *[None] * 5)]
        assert (table.frame["g"].dtype, table.row_names) == (pl.Enum(["b", "a"]), "Row name")
    assert cells(reread(table, ReadOptions(sheet="small"))) == {"x": [1, 2]}
    with pytest.raises(InputError, match="no data frame"):
        read_table(tmp_path / "v.rds")


def test_a_transport_file_from_sas(tmp_path):
    pyreadstat.write_xport(pl.DataFrame(TABLE), str(tmp_path / "t.xpt"))
    assert cells(read_table(tmp_path / "t.xpt")) == TABLE


SPSS_2020 = (date(2020, 4, 1) - date(1582, 10, 14)).days * 86_400


@pytest.mark.parametrize(
    ("form", "stored"),
    [
        ("%tdDD/NN/CCYY", (date(2020, 4, 1) - date(1960, 1, 1)).days),
        ("%tm", 60 * 12 + 3),
        ("%tq", 60 * 4 + 1),
        ("%tw", 60 * 52 + 13),
        ("%tcHH:MM", (date(2020, 4, 1) - date(1960, 1, 1)).days * 86_400_000),
        *((form, SPSS_2020) for form in ("MOYR8", "QYR8", "DATE11", "DATETIME20")),
    ],
)
def test_dates_from_stata_and_spss(tmp_path, form, stored):
    write = pyreadstat.write_dta if "%" in form else pyreadstat.write_sav
    path = tmp_path / ("t.dta" if "%" in form else "t.sav")
    write(
        pl.DataFrame({"t": [float(stored), None], "y": [1, 2]}),
        str(path),
        variable_format={"t": form},
    )
    assert cells(read_table(path))["t"] == [date(2020, 4, 1), None]


def test_a_workbook_with_merged_cells_times_and_a_spilled_formula(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "plain.xlsx") as book:
        sheet, lap = book.add_worksheet(), book.add_format({"num_format": "mm:ss.0"})
        sheet.write_row(0, 0, ["lap", "y", "dose"])
        for row in range(1, 5):
            sheet.write(row, 0, 61.3 * row / 86_400, lap)
            sheet.write(row, 1, row)
        sheet.write_formula(2, 1, "=A1:A9", None, "#REF!")
        sheet.merge_range(1, 2, 2, 2, 0.5)
        sheet.merge_range(3, 2, 4, 2, 1.5)
    with (
        zipfile.ZipFile(tmp_path / "plain.xlsx") as old,
        zipfile.ZipFile(tmp_path / "t.xlsx", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"#REF!", b"#SPILL!"))
    found = cells(read_table(tmp_path / "t.xlsx"))
    assert found["lap"] == pytest.approx([61.3, 122.6, 183.9, 245.2])
    assert (found["y"], found["dose"]) == ([1, None, 3, 4], [0.5, 0.5, 1.5, 1.5])
