from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from lsq_gui.data import conform, read_pasted, table_from
from lsq_gui.messages import InputError
from tests.data.looks import cells, codes


def test_tables_and_float_frames_are_not_copied():
    frame = pl.DataFrame({"x": [1.0, float("nan")]})
    table = table_from(frame)
    assert table.frame is frame
    assert table_from(table) is table
    assert table.reading is None


def test_polars_types_are_normalised():
    frame = pl.DataFrame(
        {
            "^a$": pl.Series([1], dtype=pl.UInt8),
            "": pl.Series([0.5], dtype=pl.Float32),
            "flag": [True],
            "price": [Decimal("1.25")],
            "at": pl.Series([datetime(2020, 1, 1, 12)]).dt.replace_time_zone("Europe/Oslo"),
        }
    )
    table = table_from(frame)
    assert table.frame.columns[:2] == ["^a$", "Column 2"]
    assert table.frame.row(0) == (1, 0.5, "true", 1.25, datetime(2020, 1, 1, 12))
    assert table.frame.dtypes[:4] == [pl.Int64, pl.Float32, pl.String, pl.Float64]


def test_pandas_frames():
    frame = pd.DataFrame(
        {
            0: [1.5, np.nan],
            "n": pd.array([1, None], dtype="Int64"),
            "text": ["a", None],
            "size": pd.Categorical(["big", None], categories=["small", "big"]),
            "day": pd.to_datetime(["2020-01-01", None]).as_unit("s"),
            "flag": pd.array([True, None], dtype="boolean"),
        }
    )
    table = table_from(frame)
    assert table.frame.rows() == [(1.5, 1, "a", "big", datetime(2020, 1, 1), "true"), (None,) * 6]
    assert table.frame["size"].dtype == pl.Enum(["small", "big"])


def test_dicts_of_arrays():
    data = {"x": np.arange(2), "y": [1, 2.5], "g": np.array(["a", "b"]), "mixed": [1, "a"]}
    assert table_from(data).frame.rows() == [(0, 1.0, "a", "1"), (1, 2.5, "b", "a")]


@pytest.mark.parametrize(
    ("data", "cause"),
    [({"x": [1], "y": [1, 2]}, "y has 2"), ({"x": np.eye(2)}, "single column"), (3, "int")],
)
def test_refusals(data, cause):
    with pytest.raises(InputError, match=cause):
        table_from(data)


def test_conform_gives_shared_columns_the_fitted_kind():
    like = table_from(
        {"code": ["007", "A1"], "x": [1, 2], "d": [date(2020, 1, 1)] * 2, "w": [1, 2]}
    )
    new = {"code": [7.0, 8.0], "x": ["1.5", "?"], "d": ["2021-02-03", None], "w": ["a", "b"]}
    assert cells(conform(table_from(new), like).table) == {
        "code": ["007", "8"],
        "x": [1.5, None],
        "d": [date(2021, 2, 3), None],
        "w": [None, None],
    }
    assert conform(like, like).table is like
    with pytest.raises(InputError, match="w must hold numbers"):
        conform(table_from(new), like, needed=["w"])


def test_conform_settles_doubts_as_the_fitted_file_did():
    like = read_pasted("d\tx\n31/01/2020\t0,5\n")
    new = conform(read_pasted("d\tx\n03/04/2020\t1,234\n", untyped=True), like).table
    assert new.frame.row(0) == (date(2020, 4, 3), 1.234)
    assert "ambiguous-dates" not in codes(new)
