import json

import polars as pl
import pytest

from lsq_gui.data import ReadOptions, read_table, reread
from tests.data.looks import codes


def test_wild_files_match_their_known_sums(reference_data, subtests):
    expected = json.loads((reference_data / "wild/EXPECTED.json").read_text(encoding="utf-8"))
    assert expected
    for name, facts in expected.items():
        with subtests.test(name):
            frame = read_table(reference_data / "wild" / name).frame
            assert frame.height == facts["rows"]
            for known in facts["numeric"]:
                column = frame.to_series(known["position"])
                assert known["name"] in (None, column.name)
                assert column.null_count() == known["missing"]
                assert column.sum() == pytest.approx(known["sum"], rel=1e-9)


@pytest.mark.parametrize(
    ("name", "second", "value"), [("gasoline.csv", "octane", 85.3), ("Hitters.csv", "AtBat", 293)]
)
def test_row_names_shift_no_column(reference_data, name, second, value):
    table = read_table(reference_data / "classic" / name)
    assert table.frame.columns[:2] == [table.row_names, second]
    assert table.frame[second][0] == value


def test_question_marks_leave_a_column_numeric(reference_data):
    power = read_table(reference_data / "classic/Auto.csv").frame["horsepower"]
    assert (power.dtype, power.null_count()) == (pl.Int64, 5)


def test_levels_are_trimmed(reference_data):
    assert set(read_table(reference_data / "classic/Credit.csv").frame["Gender"]) == {
        "Male",
        "Female",
    }


def test_aligned_columns_below_comments(reference_data):
    table = read_table(reference_data / "classic/co2_mm_mlo.txt")
    assert table.frame.shape == (807, 8)
    assert table.frame.row(0) == (1958, 3, 1958.2027, 315.71, 314.44, -1, None, -0.99)
    assert codes(table) == {"lines-above", "no-header", "column-codes", "far-values"}


def test_variables_in_rows(reference_data):
    table = read_table(reference_data / "classic/curvefitting.txt")
    assert table.frame.shape == (10, 2)
    assert table.frame.row(1) == (0.111111, 0.830839)
    assert reread(table, table.alternatives["transposed"].options).frame.shape == (2, 10)


def test_nist_data_are_found_below_their_description(reference_data):
    paths = sorted((reference_data / "nist").glob("*.dat"))
    assert len(paths) == 11
    for path in paths:
        rows = [tuple(map(float, line.split())) for line in path.read_text().splitlines()[60:]]
        assert read_table(path).frame.rows() == [row for row in rows if row]


def test_none_is_a_level(reference_data):
    frame = read_table(reference_data / "wild/house_prices_train.csv").frame
    assert (frame["MasVnrType"] == "None").sum() == 864
    assert frame["HouseStyle"].dtype == frame["BldgType"].dtype == pl.String


def test_a_missing_code_and_day_first_dates(reference_data):
    path = reference_data / "wild/AirQualityUCI.csv"
    frame = read_table(path, ReadOptions(missing_codes=("-200",))).frame
    assert frame["CO(GT)"].min() > 0
    assert frame["Date"].is_sorted()


@pytest.mark.parametrize("name", ["classic/diabetes.data", "wild/winequality-red.csv"])
def test_clean_files_give_no_message(reference_data, name):
    assert read_table(reference_data / name).messages == ()
