import pytest

from lsq_gui.data import NO_HEADER, ReadOptions, read_pasted, reread
from tests.data.looks import cells, codes, said

XY = {"x": [1, 3, 5], "y": [2.5, 4.5, 7.0]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x,y\n1,2.5\n3,4.5\n5,7\n", set()),
        ("x\ty\r\n1\t2.5\r\n3\t4.5\r\n5\t7", set()),
        ("x|y\r1|2.5\r3|4.5\r5|7\r", set()),
        ('"x", "y"\n"1", "2.5"\n"3", "4.5"\n"5", "7"\n', set()),
        ("sep=:\nx:y\n1:2.5\n3:4.5\n5:7\n", set()),
        ("x;y;;\n1;2.5;;\n3;4.5;;\n5;7;;\n;;;\n\n", set()),
        ("x,y\n1,2.5,\n3,4.5,\n5,7,\n", set()),
        ("  x    y\n  1  2.5\n  3  4.5\n  5    7\n", set()),
        ("# x y\n1 2.5\n3 4.5\n5 7\n", set()),
        ("Results, final\n\nx,y\n1,2.5\n3,4.5\n5,7\n", {"lines-above"}),
        ("My data\nx y\n1 2.5\n3 4.5\n5 7\n", {"lines-above"}),
        ("Rows,3\nSaved,2024-01-01\n\nx,y\n1,2.5\n3,4.5\n5,7\n", {"lines-above"}),
        ("Inputs,\nx,y\n1,2.5\n3,4.5\n5,7\n", {"lines-above"}),
        ("x,y\ns,m/s\n1,2.5\n3,4.5\n5,7\n", {"units-row"}),
        ("x,y\n-,-\n1,2.5\n3,4.5\n5,7\n", {"units-row"}),
        ("| x | y |\n|---|---|\n| 1 | 2.5 |\n| 3 | 4.5 |\n| 5 | 7 |\n", {"units-row"}),
        ("x,y\n1,2.5\n# paused, then resumed\n3,4.5\n5,7\n", {"note-rows"}),
        ("x,y\n1,2.5\n3,4.5\n5,7\n\nSource: the lab\n", {"note-rows"}),
        ("x,y\n1,2.5\n3,4.5\n5,7\nTotal,14\n", {"total-row"}),
        ("x,y\n1,2.5\n   \n3,4.5\n5,7\n", {"blank-rows"}),
        ("x,y\n1,2.5\n3,4.5\n5,7\n".join(["```\n", "```\n"]), {"lines-above", "note-rows"}),
    ],
)
def test_the_same_table_however_it_is_saved(read, text, expected):
    table = read(text)
    assert cells(table) == XY
    assert codes(table) == expected


def test_rows_keep_their_numbers_past_a_blank_row(read):
    rows = [f"{i},{999 if i == 51 else 1}" if i != 3 else "" for i in range(1, 61)]
    table = read("\n".join(["x,y", *rows]))
    assert table.row_number(table.frame["y"].arg_max()) == 51


def test_no_header_can_be_overruled(read):
    table = read("1,2\n3,5\n4,9\n")
    assert cells(table) == {"Column 1": [1, 3, 4], "Column 2": [2, 5, 9]}
    assert cells(reread(table, table.alternatives["no-header"].options)) == {
        "1": [3, 4],
        "2": [5, 9],
    }


def test_a_header_can_be_chosen_or_declined(read):
    assert read("a,b\nx,y\n1,2\n", header_row=2).frame.columns == ["x", "y"]
    assert read("a,b\nc,d\n", header_row=NO_HEADER).frame.rows() == [("a", "b"), ("c", "d")]


@pytest.mark.parametrize("header", ["land,2000,2001,2002", "fat,900,902,904", ",0,1,2"])
def test_numbers_as_names(read, header):
    first = "A" if header.startswith("land") else "1"
    table = read(f"{header}\n{first},1.5,2,3\n{first}1,3,4,5\n")
    assert table.frame.columns[1:] == header.split(",")[1:]
    assert "numeric-header" in table.alternatives


@pytest.mark.parametrize("header", [",x,y", "x,y"])
def test_row_names(read, header):
    table = read(f"{header}\nann,1,2.5\nbo,3,4.5\ncy,5,7\n")
    assert cells(table) == {table.row_names: ["ann", "bo", "cy"], **XY}


def test_odd_first_and_last_rows_are_still_data(read):
    table = read("g,y\na,pending\n#1,1\nc,2\nd,3\ne,\n")
    assert cells(table) == {"g": ["a", "#1", "c", "d", "e"], "y": [None, 1, 2, 3, None]}


def test_names_become_unique_and_stay_literal(read):
    table = read('a,a,,a (2),^a$,*,<b>x</b>,"a""b",=1+1\n' + "1,2,3,4, 5,x ,?,8,9\n" * 2)
    names = ["a", "a (3)", "Column 3", "a (2)", "^a$", "*", "<b>x</b>", 'a"b', "=1+1"]
    assert table.frame.columns == names
    assert table.frame.row(0) == (1, 2, 3, 4, 5, "x", None, 8, 9)


def test_a_name_that_starts_like_compressed_data(read):
    assert cells(read("x^2,y\n1,2\n")) == {"x^2": [1], "y": [2]}


def test_stray_quotes_swallow_no_rows(read):
    table = read('a,b\n5" nail,2\n"open,3\n"two\nlines",4\n')
    assert cells(table) == {"a": ['5" nail', '"open', "two\nlines"], "b": [2, 3, 4]}


def test_uneven_rows_are_named_and_give_no_shifted_values(read):
    long = read("a,b\n1,2\n3,4,5\n6,7\n8,9,checked\n1,1\n")
    assert said(long, "long-rows").rows == (1,)
    assert cells(long)["b"] == [2, None, 7, 9, 1]
    short = read("a b c\n10 2 3\n4 500\n6 7 8\n")
    assert "row 2" in said(short, "short-rows").text
    assert cells(short)["b"] == [2, 7]


def test_aligned_columns_with_spaces_and_gaps(read):
    table = read(
        "city       pop  area\nNew York   8.4   783\nOslo       0.7   454\nRome            1285\n"
    )
    assert table.frame.rows() == [("New York", 8.4, 783), ("Oslo", 0.7, 454), ("Rome", None, 1285)]


def test_named_variables_in_rows(read):
    assert cells(read("x,1,3,5\ny,2.5,4.5,7\n", transposed=True)) == XY


def test_pasted_text_can_be_read_again():
    table = read_pasted("x\ty\n1\t2,5\n3\t4,5\n5\t7\n")
    assert (cells(table), table.path) == (XY, None)
    assert table.reading.raw_lines[0] == "x\ty"
    again = reread(table, ReadOptions(missing_codes=("7",)))
    assert again.frame["y"].to_list() == [2.5, 4.5, None]


@pytest.mark.parametrize(
    "names", [[f"1/{day}/20" for day in (22, 23)], [f"{400 + 1.7 * i:.1f}" for i in range(12)]]
)
def test_dates_and_wavelengths_as_names(read, names):
    rows = [",".join([g, *(str(i * i % 7) for i in range(len(names)))]) for g in "abcd"]
    assert read("\n".join([",".join(["id", *names]), *rows])).frame.columns == ["id", *names]


def test_levels_that_look_like_units_or_comments_are_data(read):
    assert read("sex,size\nm,L\nf,S\n").frame.height == 2
    assert cells(read("colour,y\n#f00,1\n#0f0,2\n")) == {"colour": ["#f00", "#0f0"], "y": [1, 2]}
