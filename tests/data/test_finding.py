"""The long regular body of a file decides where its table is."""

import pytest

from lsq_gui.data import ReadOptions, read_table, reread
from lsq_gui.data.formats import delimited
from lsq_gui.messages import InputError
from tests.data.looks import cells, codes, said
from tests.data.test_files import write_workbook

X = list(range(1, 21))
Y = [x * x / 4 for x in X]
ROWS = [[x, y] for x, y in zip(X, Y, strict=True)]
LATER = [[100, 7.5], [200, 8.5], [300, 9.5]]


def text_of(rows, separator=","):
    width = max(map(len, rows))
    padded = (row + [None] * (width - len(row)) for row in rows)
    return "".join(separator.join("" if c is None else str(c) for c in r) + "\n" for r in padded)


@pytest.fixture(params=["csv", "tsv", "xlsx"])
def read_rows(request, read, tmp_path):
    if request.param == "xlsx":
        return lambda rows: read_table(write_workbook(tmp_path / "t.xlsx", Data=rows))
    return lambda rows: read(text_of(rows, {"csv": ",", "tsv": "\t"}[request.param]))


@pytest.mark.parametrize(
    "between",
    [
        [[], ["Yearly totals"], ["x", "y"]],
        [[], ["x", "y"]],
        [["x", "y"]],
        [[], [], ["dose", "signal"]],
        [["dose", "signal"]],
        [[], ["Treated"]],
    ],
)
def test_stacked_tables_are_offered_and_never_pooled(read_rows, between):
    table = read_rows([["x", "y"], *ROWS, *between, *LATER * 3])
    assert cells(table) == {"x": X, "y": Y}
    second = reread(table, table.alternatives["tables"].options)
    assert second.frame.rows() == [tuple(row) for row in LATER * 3]
    assert second.frame.columns == (between[-1] if len(between[-1]) == 2 else ["x", "y"])
    assert second.reading.taken.sheet == table.reading.sheets[1]


def test_tables_of_one_header_can_be_joined(read_rows):
    table = read_rows([["x", "y"], *LATER, [], ["x", "y"], *ROWS])
    assert table.frame.height == 3
    joined = reread(table, ReadOptions(sheet=table.reading.sheets[-1]))
    assert joined.frame["x"].to_list() == [100, 200, 300, *X]
    with pytest.raises(InputError, match="no table 3"):
        reread(table, ReadOptions(sheet="Table 3"))


@pytest.mark.parametrize("names", [["x", "y"], ["dose", "signal"]])
def test_tables_side_by_side(read_rows, names):
    right = [names, *LATER, *[[]] * 17]
    table = read_rows([[*a, None, *b] for a, b in zip([["x", "y"], *ROWS], right, strict=True)])
    assert cells(table) == {"x": X, "y": Y}
    assert cells(reread(table, table.alternatives["tables"].options))[names[1]] == [7.5, 8.5, 9.5]


@pytest.mark.parametrize(
    "around",
    [
        lambda rows: [["Gain", 4], ["Exposure", 70], ["Operator", "Kim"], [], *rows],
        lambda rows: [["Item", "Value"], ["Gain", 4], ["Exposure", 70], [], *rows],
        lambda rows: [*([f"Setting {k}", k] for k in range(9)), *rows],
        lambda rows: [*rows, [], ["Slope", 2.5], ["Intercept", 0.1]],
        lambda rows: [*rows, ["Mean", 35.9], ["SD", 31.2], ["n", 20]],
        lambda rows: [[*rows[0], None, "Slope", 2.5], [*rows[1], None, "R2", 0.9], *rows[2:]],
        lambda rows: [*rows[:3], [*rows[3], "check this"], *rows[4:]],
        lambda rows: [[], *([None, None, *row] for row in rows)],
    ],
)
def test_whatever_stands_around_the_table(read_rows, around):
    assert cells(read_rows(around([["x", "y"], *ROWS]))) == {"x": X, "y": Y}


@pytest.mark.parametrize(
    "rows",
    [
        [["x", "y", None, "z"], *([*row, None, 1] for row in ROWS)],
        [["x", "y"], *ROWS[:10], [], *ROWS[10:]],
        [["x", "y"], *ROWS[:17], [], [None, 1.5], [None, 2.5], [None, 3.5]],
        [["g", "y"], *([f"s{x}", "failed" if x == 9 else y] for x, y in ROWS)],
        [["x", "y"], *(["lost", "lost"] if x == 9 else [x, y] for x, y in ROWS)],
        [["x", "y"], *(part for row in ROWS for part in (row, []))],
    ],
)
def test_gaps_and_strays_do_not_cut_a_table(read_rows, rows):
    table = read_rows(rows)
    assert table.frame.height == 20
    assert "tables" not in codes(table)


@pytest.mark.parametrize("separator", [",", "\t", " ", ";"])
def test_a_preamble_of_hundreds_of_lines(read, separator):
    preamble = "".join(f"Option number {k} = on\n" for k in range(700))
    table = read(preamble + text_of([["x", "y"], *ROWS * 60], separator))
    assert cells(table) == {"x": X * 60, "y": Y * 60}


def test_a_second_table_far_down_a_large_file(read, monkeypatch):
    monkeypatch.setattr(delimited, "TYPED_READ_BYTES", 0)
    table = read(text_of([["x", "y"], *ROWS * 400]) + "\nTotals\na,b,c\n1,2,3\n4,5,6\n")
    assert table.frame.shape == (8000, 2)
    assert cells(reread(table, ReadOptions(sheet="Table 2"))) == {
        "a": [1, 4],
        "b": [2, 5],
        "c": [3, 6],
    }


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (
            [[None, "Control", None, "Treated"], ["day", "mean", "sd", "mean", "sd"]],
            ["day", "Control mean", "Control sd", "Treated mean", "Treated sd"],
        ),
        (
            [["id", "Size", None, "Price"], [None, "length", "width", "low", "high"]],
            ["id", "Size length", "Size width", "Price low", "Price high"],
        ),
        (
            [["t", "A", "A", "B", "B"], ["s", "x", "y", "x", "y"]],
            ["t s", "A x", "A y", "B x", "B y"],
        ),
    ],
)
def test_headers_of_several_rows_are_joined(read_rows, header, names):
    table = read_rows([*header, *([x, y, 1, 2, 3] for x, y in ROWS)])
    assert (table.frame.columns, table.frame.height) == (names, 20)
    assert "lines 1 to 2" in said(table, "header-rows").text


@pytest.mark.parametrize("late", ["2,5", "1.234"])
def test_decimal_commas_in_a_large_file(read, monkeypatch, late):
    rows = [f"{i};{i % 97},25;01.02.2020" for i in range(6000)]
    text = "\n".join(["i;x;day", *rows, f"1;{late};13.02.2020"])
    small = read(text)
    monkeypatch.setattr(delimited, "TYPED_READ_BYTES", 0)
    assert cells(read(text)) == cells(small)
    assert small.frame["x"][-1] == {"2,5": 2.5, "1.234": 1234}[late]


@pytest.mark.parametrize("remark", [[[], ["Changed the battery"]], [["power cut", "no reading"]]])
def test_a_series_that_counts_on_past_a_remark_is_one_table(read_rows, remark):
    table = read_rows([["x", "y"], *ROWS[:10], *remark, *ROWS[10:]])
    assert table.frame.drop_nulls()["y"].to_list() == Y


def test_a_repeat_of_the_first_row_is_no_header(read_rows):
    table = read_rows([["x", "y"], *ROWS, [], *ROWS])
    assert cells(table) == {"x": X * 2, "y": Y * 2}


def test_years_as_names_head_each_table(read_rows):
    block = [["site", 2019, 2020, 2021], *([f"s{x}", y, x + 0.5, 1.5] for x, y in ROWS)]
    table = read_rows([*block, [], *block])
    assert (table.frame.height, "tables" in codes(table)) == (20, True)


def test_a_blank_row_under_the_header_does_not_cut_it_off(read_rows):
    about = [["Title:", "Farms"], ["Year:", 1996], ["Source:", "Census"], ["Table"]]
    table = read_rows([*about, ["farm", "x", "y"], [], *([f"f{x}", x, y] for x, y in ROWS)])
    assert (table.frame.columns, table.frame.height) == (["farm", "x", "y"], 20)


def test_short_sections_under_titles_are_offered(read_rows):
    sections = (row for title in "ABC" for row in ([], [f"Group {title}"], *LATER))
    table = read_rows([["x", "y"], *ROWS[:4], *sections])
    assert table.reading.sheets[-1].endswith("All tables")
    assert reread(table, table.alternatives["tables"].options).frame.height == 13


def test_a_list_of_settings_gives_way_to_a_shorter_table(read_rows):
    settings = [["Parameter", "Value"], *([f"Gain {k}a", k] for k in range(12))]
    assert cells(read_rows([*settings, [], ["x", "y"], *LATER]))["x"] == [100, 200, 300]


def test_a_header_of_more_words_than_columns_costs_no_rows(read):
    table = read("day  CO2 concentration\n\n" + text_of(ROWS, " "))
    assert table.frame[:, :2].rows() == [tuple(row) for row in ROWS]
    assert "long-header" in codes(table)


def test_subtotals_are_no_data(read_rows):
    east, west = ([[name, x, y] for x, y in ROWS[:4]] for name in ("East", "West"))
    totals = [["West Total", None, 7.5], ["Grand Total", None, 15]]
    table = read_rows([["area", "x", "y"], *east, ["East Total", None, 7.5], *west, *totals])
    assert table.frame["x"].to_list() == X[:4] * 2
    assert "rows 5, 10 and 11" in said(table, "total-row").text


@pytest.mark.parametrize(
    ("above", "names"),
    [
        ("# run 0\n", ["Column 1", "Column 2"]),
        ("# x y\n# run 0\n", ["x", "y"]),
        ("# x y\n\n# run 0\n", ["x", "y"]),
    ],
)
def test_a_comment_with_a_number_is_neither_header_nor_data(read, above, names):
    table = read(above + text_of(ROWS[:10], " ") + "# run 1\n" + text_of(ROWS[10:], " "))
    assert cells(table) == dict(zip(names, (X, Y), strict=True))


def test_a_comment_may_name_columns_by_numbers(read):
    table = read("# site 2019 2020\n" + text_of([[*row, 1.5] for row in ROWS], " "))
    assert table.frame.columns == ["site", "2019", "2020"]


@pytest.mark.parametrize(
    "banner",
    [["Acme Lab", None, None, "Page one"], [None, None, "Draft"], [None, None, None, "Draft"]],
)
def test_a_banner_is_not_joined_to_the_names(read_rows, banner):
    table = read_rows([banner, [*"xyab"], *([x, y, 1, 2] for x, y in ROWS)])
    assert (table.frame.columns, table.frame.height) == ([*"xyab"], 20)
    assert "lines-above" in codes(table)


def test_groups_above_names_that_differ_are_joined(read_rows):
    header = [["Size", None, "Price"], ["length", "width", "low", "high"]]
    table = read_rows([*header, *([x, y, 1, 2] for x, y in ROWS)])
    assert table.frame.columns == ["Size length", "Size width", "Price low", "Price high"]


@pytest.mark.parametrize("label", [lambda x: f"s{x}", lambda x: ["oak", "ash", "elm"][x % 3]])
def test_a_row_of_remarks_under_its_own_label_cuts_no_table(read_rows, label):
    rows = ([label(x), *(["lost", "broken"] if x == 10 else [x, y])] for x, y in ROWS)
    table = read_rows([["id", "x", "y"], *rows])
    assert table.frame["x"].to_list() == [None if x == 10 else x for x in X]


def test_a_new_header_still_cuts_a_table_with_labels(read_rows):
    rows = [[f"s{x}", x, y] for x, y in ROWS]
    table = read_rows([["id", "x", "y"], *rows, ["sample", "dose", "signal"], *rows])
    assert (table.frame.height, "tables" in codes(table)) == (20, True)


@pytest.mark.parametrize("large_from", [0, 10**9])
def test_long_lines_of_settings_above_a_table_without_names(read, monkeypatch, large_from):
    monkeypatch.setattr(delimited, "TYPED_READ_BYTES", large_from)
    settings = [
        "PLACE,Town,41.9",
        "LIMITS,1,Heating," + ",".join(map(str, range(20))),
        "SEASONS,2,Summer,Hot,7/13,Winter,Cold,1/27",
        "REMARK,none",
        "PERIODS,1,Sunday",
    ]
    rows = [[x, y, *[x % 7 + 0.5] * 10] for x, y in ROWS]
    table = read("\n".join([*settings, text_of(rows)]))
    assert table.frame.rows() == [tuple(row) for row in rows]
    assert "lines 1 to 5" in said(table, "lines-above").text
