import math
from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lsq_gui.data import ReadOptions, read_pasted, reread
from tests.data.looks import cells, codes, said


def column_of(*written, **options):
    rows = (f"{cell}\t{index}" for index, cell in enumerate(written))
    return read_pasted("\n".join(["value\trow", *rows]), ReadOptions(**options))


def values(table):
    return table.frame["value"].to_list()


def test_the_decimal_mark_is_decided_by_column(read):
    table = read("V;A\n0,435;2,87\n1,286;4\n0,118;2,059\n")
    assert cells(table) == {"V": [0.435, 1.286, 0.118], "A": [2.87, 4, 2.059]}
    assert not table.alternatives


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1.234,5", "1.000", "-0,5"], [1234.5, 1000, -0.5]),
        (["1\xa0234,5", "12 000", "1'000"], [1234.5, 12000, 1000]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["$1.50", "($2.00)", "0", "-$4"], [1.5, -2, 0, -4]),
        (["1,43 %", "12,5%"], [1.43, 12.5]),
        (["3.5 kg", "4kg"], [3.5, 4]),
        (["−1.5", "2.5-", "１２", "1.5D+02"], [-1.5, -2.5, 12, 150]),
        (["inf", "NaN", "#DIV/0!", "n/a", "1.5"], [math.inf, None, None, None, 1.5]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
    ],
)
def test_spellings_of_numbers(written, expected):
    table = column_of(*written)
    assert values(table) == expected
    assert "stray-cells" not in codes(table)


@settings(deadline=None, max_examples=30)
@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2), st.sampled_from(".,")
)
def test_floats_are_correctly_rounded(numbers, mark):
    assert values(column_of(*(f"{x:.20e}".replace(".", mark) for x in numbers))) == numbers


def test_ambiguous_numbers_offer_the_other_reading():
    table = column_of("1,234", "5,678")
    assert values(table) == [1234, 5678]
    assert "1,234" in said(table, "ambiguous-decimal").text
    flipped = reread(table, table.alternatives["ambiguous-decimal"].options)
    assert (values(flipped), dict(flipped.alternatives)) == ([1.234, 5.678], {})


def test_other_columns_settle_ambiguous_numbers(read):
    assert read("a;b\n1.234;1,5\n2.345;2\n").frame["a"].to_list() == [1234, 2345]
    table = read("a;b\n1,234;1.5\n2,345;2\n")
    assert (table.frame["a"].to_list(), dict(table.alternatives)) == ([1234, 2345], {})


def test_stray_cells_are_named_with_their_rows(read):
    table = read("x,y\n8-12,1\n2,3\n\n3,4\n<0.5,5\n6,7\n")
    assert table.frame["x"].to_list() == [None, 2, 3, None, 6]
    message = said(table, "stray-cells")
    assert message.rows == (0, 3)
    assert "“8-12” in row 1 and “<0.5” in row 5" in message.text


def test_a_cell_in_another_unit_is_a_stray():
    assert values(column_of("1 kg", "2 kg", "500 g", "3 kg")) == [1, 2, None, 3]


@pytest.mark.parametrize(
    "levels",
    [["None", "Brick", "Na"], ["+", "-", "+"], ["1st", "2nd", "3rd"], ["0", "1", "3+"] * 4],
)
def test_levels_stay_levels(levels):
    assert values(column_of(*levels)) == levels


def test_levels_are_tidied_and_look_alikes_named():
    table = column_of(" Male", "Male ", "male", "e\u0301", "é", "NA")
    assert values(table) == ["Male", "Male", "male", "é", "é", None]
    assert codes(table) == {"similar-levels", "missing-levels"}


def test_a_code_switches_to_text_and_back():
    table = column_of("007", "10", "NA")
    text = reread(table, ReadOptions(column_types=(("value", "text"),)))
    assert values(text) == ["007", "10", None]
    assert values(reread(text, ReadOptions(column_types=(("value", "number"),)))) == [7, 10, None]


def test_missing_codes_match_by_value_or_by_text():
    assert values(column_of("1,5", "-200,0", "-200", missing_codes=("-200",))) == [1.5, None, None]
    assert values(column_of("1", "lost", "lost", "2", missing_codes=("lost",))) == [
        1,
        None,
        None,
        2,
    ]


@pytest.mark.parametrize(
    "written",
    [
        *("2020-01-31", "2020/1/31", "31/01/2020", "1/31/20", "31.01.2020", "31-Jan-20"),
        *("Jan 31, 2020", "Friday, January 31st, 2020", "31jan2020", "2020-01-31 00:00:00"),
    ],
)
def test_spellings_of_dates(written):
    table = column_of(written, "", written)
    assert values(table) == [date(2020, 1, 31), None, date(2020, 1, 31)]
    assert table.messages == ()


def test_months_times_and_zones():
    assert values(column_of("2020-03", "Sept 2020")) == [date(2020, 3, 1), date(2020, 9, 1)]
    table = column_of("1/31/2020 1:05 PM", "2020-01-01T10:00:00.5+02:00")
    assert values(table) == [datetime(2020, 1, 31, 13, 5), datetime(2020, 1, 1, 8, 0, 0, 500000)]
    assert codes(table) == {"time-zone"}


def test_ambiguous_dates_offer_the_other_reading():
    table = column_of("03/04/2020", "05/06/2020")
    assert values(table)[0] == date(2020, 3, 4)
    flipped = reread(table, table.alternatives["ambiguous-dates"].options)
    assert (values(flipped)[0], flipped.messages) == (date(2020, 4, 3), ())


def test_an_impossible_date_is_a_stray():
    assert said(column_of("2020-01-01", "2020-02-30", "2020-03-01"), "stray-cells").rows == (1,)


@pytest.mark.parametrize("written", ["43831", "20200101", "2020"])
def test_numbers_read_as_dates_on_request(written):
    table = column_of(written, written, column_types=(("value", "date"),))
    assert values(table) == [date(2020, 1, 1)] * 2


def test_day_numbers_in_a_column_called_date(read):
    table = read("date,y\n43831,1\n43832,2\n")
    assert table.frame["date"][0] == date(2020, 1, 1)
    assert reread(table, table.alternatives["serial-dates"].options).frame["date"].dtype == pl.Int64
