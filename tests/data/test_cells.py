import math
from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lsq_gui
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


def test_levels_are_tidied():
    table = column_of(" Male", "Male ", "e\u0301", "é", "NA")
    assert values(table) == ["Male", "Male", "é", "é", None]
    assert codes(table) == {"missing-levels"}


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


def test_spellings_of_a_word_are_one_level_until_undone():
    written = ["north", "North", "NORTH", "North.", "South"]
    table = column_of(*written)
    assert values(table) == ["North"] * 4 + ["South"]
    assert values(reread(table, table.alternatives["merged-levels"].options)) == written


@pytest.mark.parametrize(
    "levels",
    [["AA", "Aa", "aa"], ["AABB", "AaBb", "aabb"], ["5 mM", "5 mm"], ["Vg/Vg", "Vg/vg", "vg/vg"]],
)
def test_case_that_has_a_meaning_stays(levels):
    assert values(column_of(*levels * 2)) == levels * 2


def test_single_letters_are_merged_on_request():
    table = column_of("M", "m", "M", "F")
    assert values(table) == ["M", "m", "M", "F"]
    assert values(reread(table, table.alternatives["similar-levels"].options)) == [*"MMMF"]


@pytest.mark.parametrize(
    ("code", "others"),
    [
        (-999, [20, 35, 61]),
        (-99.99, [25.1, 26, 27]),
        (999, [20, 35, 61]),
        (999, [1, 2, 4, 8]),
        (999, [1, 2, 5, 40, 44, 90]),
        (-999, [1, 10, 100]),
        (-999, range(0, 5000, 90)),
    ],
)
def test_a_far_code_of_nines_is_missing_until_undone(code, others):
    table = column_of(code, *others)
    assert values(table) == [None, *others]
    assert values(reread(table, table.alternatives["column-codes"].options))[0] == code


@pytest.mark.parametrize(
    "written",
    [
        [99, 20, 35, 71],
        [999.99, 4.99, 9.99, 19.99],
        [-99, -60, 10, 80],
        [999, 120, 450, 610],
        [12, 15, 14, 20, 99.9],
        [0, 1, 3, 10, 30, 100, 999],
        [999, 100, 10, 1],
        [0, 10, 25, 50, 75, 999] * 3,
    ],
)
def test_nines_among_the_other_values_are_numbers(written):
    table = column_of(*written)
    assert (values(table), table.messages) == (written, ())


def test_a_code_is_no_dose_for_being_as_common_as_each_point_of_a_scale():
    assert values(column_of(*[1, 2, 3, 4, 5, 99] * 2)) == [1, 2, 3, 4, 5, None] * 2


def test_another_repeated_far_value_is_only_offered():
    table = column_of(-200, *range(10, 22), -200)
    assert values(table)[0] == -200
    assert values(reread(table, table.alternatives["far-values"].options))[0] is None
    assert column_of(*[0, 1, 2, 3, 4, 5, 6, 8, 10, 1000] * 3).messages == ()


@pytest.mark.parametrize(
    ("years", "expected"), [("50 68 69 89", 1950), ("98 99 00 01", 1998), ("19 20 21 22", 2019)]
)
def test_years_of_two_digits_stay_together_and_in_the_past(years, expected):
    found = [day.year for day in values(column_of(*(f"6/15/{y}" for y in years.split())))]
    assert (found[0], found) == (expected, sorted(found))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["0:00:30", "25:00:00"], [30, 90_000]),
        (["9:30 AM", "1:15 pm", "12:00 AM"], [34_200, 47_700, 0]),
        (["01:02.5", "10:00.0"], [62.5, 600]),
    ],
)
def test_times_count_in_seconds(written, expected):
    assert values(column_of(*written)) == expected


@pytest.mark.parametrize("marked", ["2.5*", "2.5#", "2.5 e", "2.5 (p)", "2.5**"])
def test_a_footnote_mark_leaves_every_number(marked):
    assert values(column_of("1", marked, marked, marked, "4")) == [1, 2.5, 2.5, 2.5, 4]


def test_a_group_that_is_named_once_holds_until_undone():
    table = column_of("A", "", "", "B", "", "")
    assert values(table) == [*"AAABBB"]
    assert values(reread(table, table.alternatives["filled-down"].options))[1] is None


def test_a_remark_does_not_hold_for_the_rows_below(read):
    table = read("Notes,x,y\nstart,1,2\n,2,4\n,3,5\nbubble,4,9\n,5,10\n,6,12\n")
    assert table.frame["Notes"].count() == 2


@pytest.mark.parametrize("form", ["{} Q{}", "{}Q{}", "{}-q{}", "Q{1} {0}"])
def test_quarters_are_their_first_days(tmp_path, form):
    lines = [f"{form.format(1999 + k // 4, k % 4 + 1)},{k}.5" for k in range(6)]
    (path := tmp_path / "gas.csv").write_text("\n".join(["when,gas", *lines]))
    days = [str(day) for day in lsq_gui.read(path)["when"]]
    assert days[2:5] == ["1999-07-01", "1999-10-01", "2000-01-01"]
