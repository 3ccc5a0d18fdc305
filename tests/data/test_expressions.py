from datetime import date

import polars as pl
import pytest

from lsq_gui.data.expressions import columns_used, filter_mask, with_computed
from lsq_gui.messages import InputError

FRAME = pl.DataFrame(
    {
        "a": [1, 3, None],
        "body mass": [2.0, float("nan"), 4.0],
        "^a$": [10, 20, 30],
        "g": pl.Series(["x", "select", "x"], dtype=pl.Enum(["x", "select"])),
        "day": [date(2020, 1, 1), date(2020, 1, 11), None],
        "flag": ["true", "false", None],
    }
)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("a / 2", [0.5, 1.5, None]),
        ("1 / 2", [0.5] * 3),
        ('"^a$" + a', [11, 23, None]),
        ("a * 10000000000 * 10000000000", [1e20, 3e20, None]),
        ("a - AVG(a)", [-1, 1, None]),
        ("a > 1", ["false", "true", None]),
        ("day - '2020-01-01'", [0, 10, None]),
        ("CASE WHEN g = 'x' THEN 1 ELSE 0 END", [1, 0, 1]),
    ],
)
def test_computed_values(expression, expected):
    assert with_computed(FRAME, (("new", expression),))["new"].to_list() == expected


def test_later_columns_use_earlier_ones():
    frame = with_computed(FRAME, (("b", "a + 1"), ("c", "b * b")))
    assert frame["c"].to_list() == [4, 16, None]
    with pytest.raises(InputError, match="already"):
        with_computed(frame, (("b", "1"),))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("a > 1", [False, True, False]),
        ('"body mass" > 1', [True, False, True]),
        ("g IN ('select', 'other')", [False, True, False]),
        ("day > '2020-01-05' OR day < DATE '2019-01-01'", [False, True, False]),
        ("NOT flag", [False, True, False]),
        ("flag = 'true'", [True, False, False]),
    ],
)
def test_filters(expression, expected):
    assert filter_mask(FRAME, expression).tolist() == expected


def test_columns_used():
    assert sorted(columns_used("a + a * \"body mass\" > 1 AND g = 'day'")) == [
        "a",
        "body mass",
        "g",
    ]


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("", "empty"),
        ("a +", "cannot be understood"),
        ("a ^ 2", "POWER"),
        ("DAY > 1", 'Did you mean "day"'),
        ("body mass", "double quotes"),
        ("g + 1", "cannot be computed"),
        ("a + 1", "not a condition"),
        ("a IN (SELECT 1)", "this table's columns only"),
        ("a IN (FROM read_csv('other.csv'))", "this table's columns only"),
        ("COLUMNS('a') > 1", "this table's columns only"),
    ],
)
def test_errors_name_the_cause(expression, cause):
    with pytest.raises(InputError, match=cause):
        filter_mask(FRAME, expression)
