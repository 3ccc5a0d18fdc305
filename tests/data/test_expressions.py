import math
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsq_gui.analysis.pipeline.computed import columns_of, filtered_in
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.data import Table
from lsq_gui.data.expressions import columns_in, parse, with_names
from lsq_gui.messages import InputError

FRAME = pl.DataFrame(
    {
        "a": [1, 3, None],
        "x": [-4.0, math.e, math.e**3],
        "body mass": [2.0, float("nan"), 4.0],
        "^a$": [10, 20, 30],
        "end": [5, 6, 7],
        "g": pl.Series(["x", "select", "x"], dtype=pl.Enum(["x", "select"])),
        "day": [date(2020, 1, 1), date(2020, 1, 11), None],
        "flag": ["true", "false", None],
        "dose": pl.Series([0.1, 0.2, 0.3], dtype=pl.Float32),
    }
)
TABLE = Table(FRAME, "made up")


def computed(expression, table=TABLE):
    return (
        columns_of(table, Spec().changed(computed=(("new", expression),))).series("new").to_list()
    )


def kept(expression):
    spec = Spec().changed(row_filter=expression)
    return filtered_in(columns_of(TABLE, spec), spec, np.ones(3, bool)).tolist()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("a / 2", [0.5, 1.5, None]),
        ("1 / 2", [0.5] * 3),
        ('"^a$" + a', [11, 23, None]),
        ("a * 10000000000 * 10000000000", [1e20, 3e20, None]),
        ("POWER(10,12)", [1e12] * 3),
        ("a*(1/86400.0)", [1 / 86400, 3 / 86400, None]),
        ("1.0/1000000000*a", [1e-9, 3e-9, None]),
        ("a*POWER(10,-3)", [1e-3, 3e-3, None]),
        ("1/a^2", [1, 1 / 9, None]),
        ("-a^2 + 2^3**2 + 2^-1", [511.5, 503.5, None]),
        ("a^0", [1, 1, None]),
        ("end - 1 - 1 + 7 % 4 * 2", [9, 10, 11]),
        ("LOG(8, 2) + ROUND(2.567, 1) + CAST(2.9 AS INT) + ABS(-1)", [8.6] * 3),
        ("(day - '2020-01-01')/365.25", [0, 10 / 365.25, None]),
        ("day - MIN(day)", [0, 10, None]),
        ("YEAR(day) + EXTRACT(day FROM day) + DATE_PART('month', day)", [2022, 2032, None]),
        ("a - AVG(a)", [-1, 1, None]),
        ("(end - MEDIAN(end)) / STDDEV(end) + COUNT(*)", [2, 3, 4]),
        ("end - AVG(end) OVER (PARTITION BY g)", [-1, 0, 1]),
        ("AVG(end) FILTER (WHERE g = 'select')", [6] * 3),
        ("LAG(end) OVER (ORDER BY x DESC)", [6, 7, None]),
        ("SUM(end) OVER (PARTITION BY g ORDER BY x)", [5, 6, 12]),
        ("AVG(end) OVER (ORDER BY x ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)", [5, 5.5, 6.5]),
        ("RANK() OVER (ORDER BY g)", [2, 1, 2]),
        ("(a > 1) * 10 + flag", [1, 10, None]),
        ("CASE WHEN g = 'x' THEN 1 ELSE 0 END", [1, 0, 1]),
        ("COALESCE(a, 0) + LENGTH(g || end)", [3, 10, 2]),
        # What has no value is missing, in its own row only.
        ("LN(x) - AVG(LN(x))", [None, -1, 1]),
        ("1 / (a - 1) - MAX(1 / (a - 1))", [None, 0, None]),
        ("SQRT(x) * 0 + EXP(1000 * (end - 6))", [None, 1, None]),
        ("GREATEST(a, 2)", [2, 3, None]),
        ("CASE WHEN a > 1 THEN 1 WHEN a IS NULL THEN 2 ELSE 0 END", [0, 1, 2]),
    ],
)
def test_computed_numbers(expression, expected):
    found, wanted = np.array(computed(expression), float), np.array(expected, float)
    np.testing.assert_allclose(found, wanted, rtol=1e-15)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("a > 1", ["false", "true", None]),
        ("LN(x) > 1", [None, "false", "true"]),
        ("CASE WHEN a >= 2 THEN 'old' ELSE 'young' END", ["young", "old", None]),
        ("CASE g WHEN 'x' THEN 'it''s' END", ["it's", None, "it's"]),
        ("UPPER(LEFT(g, 2))", ["X", "SE", "X"]),
        ("day + INTERVAL '1 month'", [date(2020, 2, 1), date(2020, 2, 11), None]),
        ("day - INTERVAL '1 hour'", [datetime(2019, 12, 31, 23), datetime(2020, 1, 10, 23), None]),
    ],
)
def test_computed_texts_and_dates(expression, expected):
    assert computed(expression) == expected


def test_later_columns_use_earlier_ones():
    pairs = ("b", "a + 1"), ("c", "b * b")
    assert columns_of(TABLE, Spec().changed(computed=pairs)).series("c").to_list() == [4, 16, None]
    with pytest.raises(InputError, match="already"):
        columns_of(TABLE, Spec().changed(computed=(*pairs, ("b", "1"))))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("a > 1", [False, True, False]),
        ('"body mass" > 1', [True, False, True]),
        ("g IN ('select', 'other')", [False, True, False]),
        ("a NOT IN (1, 2)", [False, True, False]),
        ("day > '2020-01-05' OR day < DATE '2019-01-01'", [False, True, False]),
        ("day > 2020-01-05", [False, True, False]),
        ("day BETWEEN '2020-1-1' AND '2020-01-02 10:30'", [True, False, False]),
        ("a > 1 OR end = 7", [False, True, True]),
        ("NOT LN(x) > 1", [False, True, False]),
        ("NOT flag", [False, True, False]),
        ("flag", [True, False, False]),
        ("flag = 'true'", [True, False, False]),
        ("flag IS NOT TRUE", [False, True, True]),
        ("a IS DISTINCT FROM 1", [False, True, True]),
        ("g not like 's_l%'", [True, False, True]),
        ("dose <= 0.2", [True, True, False]),
        ("dose * 10 = 1", [True, False, False]),
        ("a / 10 = 0.3", [False, True, False]),
    ],
)
def test_filters(expression, expected):
    assert kept(expression) == expected


def test_long_and_deep_expressions_take_a_step_for_each_node():
    assert computed("+".join(["end"] * 660)) == [3300, 3960, 4620]
    assert computed("(" * 2000 + "end" + "+1)" * 2000) == [2005, 2006, 2007]


_ARITHMETIC = st.recursive(
    st.one_of(st.just(("end", 5.0)), st.integers(1, 10**12).map(lambda k: (str(k), float(k)))),
    lambda parts: (
        st.tuples(parts, st.sampled_from("+-*/"), parts)
        .filter(lambda t: t[1] != "/" or t[2][1])
        .map(lambda t: (f"({t[0][0]} {t[1]} {t[2][0]})", _operate(t[0][1], t[1], t[2][1])))
    ),
    max_leaves=12,
)


def _operate(a, sign, b):
    return a / b if sign == "/" else {"+": a + b, "-": a - b, "*": a * b}[sign]


@given(_ARITHMETIC)
def test_arithmetic_is_that_of_doubles(case):
    assert computed(case[0])[0] == case[1]


_WORDS = ["a", "g", "day", "flag", "1", "'x'", "NULL", "(", ")", ",", "+", "-", "*", "^", "=", "<"]
_WORDS += ["AND", "NOT", "IN", "IS", "AVG(", "LEFT(", "MAX(", "COALESCE(", "LAG(", "OVER ()", "||"]


@given(st.lists(st.sampled_from(_WORDS), min_size=1, max_size=6))
def test_any_words_give_a_column_or_a_message(words):
    try:
        assert len(computed(" ".join(words))) == 3
    except InputError:
        return


def test_columns_are_found_and_renamed_but_texts_and_functions_are_not():
    text = "day + LN(day) * `body mass` > DAY(day) AND g = 'day'"
    assert columns_in(parse(text)) == ["day", "body mass", "g"]
    assert with_names(text, {"day": 'a"b', "LN": "no"}) == text.replace("day", '"a""b"', 3)


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("", "empty"),
        ("a +", "incomplete"),
        ("DAY > 1", 'Did you mean "day"'),
        ("body mass", "double quotes"),
        ("g + 1", "cannot take text and a number"),
        ("a + 1", "not a condition"),
        ("day > 1990", "'1990-01-01'"),
        ("day > 01/02/1990", "'1990-01-01'"),
        ("day > '01/02/1990'", "'1990-01-01'"),
        ("day > 1990-02-30", "no date"),
        ("1 < a < 5", "AND"),
        ("a > 0,5", "decimal point"),
        ("LOG(a) > 1", "LN"),
        ("MAX(a, 1) > 1", "GREATEST"),
        ("SQR(a) > 1", "Did you mean SQRT"),
        ("LN(a, 2) > 1", "LN takes 1"),
        ("LAG(a) > 1", "ORDER BY"),
        ("QUANTILE_CONT(a, 5) > 1", "from 0 to 1"),
        ("g ~ '('", "cannot be computed"),
        ("a IN (SELECT 1)", "this table's columns only"),
        ("a IN (FROM read_csv('other.csv'))", "this table's columns only"),
        ("COLUMNS('a') > 1", "no function"),
    ],
)
def test_errors_name_the_cause(expression, cause):
    with pytest.raises(InputError, match=cause):
        kept(expression)
