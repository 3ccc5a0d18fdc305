"""Predictions: a row for each row, read as the fitted rows were, and only where data decide."""

import json
from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from xlsxwriter import Workbook

import lsq_gui
from lsq_gui.cli import main
from tests.support import codes

X = [1, 2, 3, 4, 5, 6]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="new.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def fitted_on(saved, cells, y=X, separator=",", **options):
    lines = [f"{cell}{separator}{value}" for cell, value in zip(cells, y, strict=True)]
    return lsq_gui.fit(saved("\n".join([f"x{separator}y", *lines]), "fitted.csv"), **options)


def workbook(path, cells, shown, y=None):
    with Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"] if y else ["x"])
        sheet.write_column(1, 0, cells, book.add_format({"num_format": shown}))
        sheet.write_column(1, 1, y or [])
    return path


def predicted(result, data):
    return pytest.approx(result.predict(data)["prediction"].to_list())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n1\n\n3\n\n\n", [1, None, 3]),
        ("x,other\n,\n1,a\n,\n3,b\n,\n", [None, 1, None, 3, None]),
        ("x,other\n1,a\n# a remark\n3,b\n4,c\n", [1, None, 3, 4]),
    ],
)
@pytest.mark.parametrize("fill_missing", [False, True])
def test_blank_rows_keep_their_places(saved, text, expected, fill_missing):
    result = fitted_on(saved, X, fill_missing=fill_missing)
    assert expected == predicted(result, saved(text))
    found = result.invert(saved(text.replace("x", "y")))
    assert found["estimate"].to_list() == pytest.approx(expected)


def test_the_files_own_messages_are_shown(saved, capsys):
    fitted = saved("d,y\n" + "".join(f"2020-0{k}-01,{k}\n" for k in X), "fitted.csv")
    new = saved("d\n03/04/2020\n\n05/04/2020\n")
    assert main(["fit", str(fitted), "--predict", str(new)]) == 0
    printed = capsys.readouterr()
    assert len(printed.out.splitlines()) == 4
    assert "new.csv: Dates in d can be read two ways" in printed.err
    assert "new.csv: Skipped the blank row 2" in printed.err
    main(["fit", str(fitted), "--predict", str(new), "--json"])
    assert "two ways" in " ".join(json.loads(capsys.readouterr().out)["messages"])
    with pytest.warns(UserWarning, match="two ways"):
        lsq_gui.fit(fitted).predict(new)


@pytest.mark.parametrize("fill_missing", [False, True])
def test_a_cell_in_another_unit_gets_no_prediction(saved, fill_missing):
    result = fitted_on(saved, [f"{k} kg" for k in X], fill_missing=fill_missing)
    cells = ["11 lb", "12 lb", "3 kg", "4", "<2"]
    for new in (saved("\n".join(["x", *cells])), {"x": cells}):
        assert predicted(result, new) == [None, None, 3, 4, None]
        assert result.predict(new)["note"][0] == "x is in lb, but was fitted in kg"
    assert predicted(result, saved("x\n11 lb")) == [None]
    assert predicted(fitted_on(saved, [f"${k}" for k in X]), {"x": ["€2", "$2"]}) == [None, 2]


def test_percentages_are_brought_to_the_fitted_scale(saved, tmp_path):
    book = workbook(tmp_path / "book.xlsx", [k / 100 for k in X], "0%", X)
    assert predicted(lsq_gui.fit(book), saved("x\n5%\n0.03")) == [5, 3]
    in_text = fitted_on(saved, [f"{k}%" for k in X])
    assert predicted(in_text, saved("x\n5%\n3")) == [5, 3]
    assert predicted(in_text, book) == X
    assert predicted(fitted_on(saved, X), saved("x\n5%")) == [5]


def test_a_duration_is_read_as_a_spreadsheet_copies_it(saved, tmp_path):
    book = workbook(tmp_path / "book.xlsx", [timedelta(hours=k) for k in X], "[h]:mm:ss", X)
    assert predicted(lsq_gui.fit(book), {"x": ["1:30:00", "26:00:00", "1:70"]}) == [1.5, 26, None]


def test_the_fitted_files_decimal_mark_settles_a_doubtful_number(saved):
    result = fitted_on(saved, [f"{k}.000,5" for k in X], separator=";")
    assert predicted(result, saved("x\n2.000")) == [1.9995]


@pytest.mark.parametrize("levels", [["1.1", "1.10", "A"], ["7", "007", "A"], ["1e2", "100", "A"]])
def test_a_level_keeps_its_spelling(saved, levels):
    result = fitted_on(saved, levels * 3, [1, 2, 3] * 3)
    assert predicted(result, saved(f"x\n{levels[1]}")) == [2]
    assert predicted(result, {"x": [levels[1], f" {levels[0]}"]}) == [2, 1]


def test_a_level_called_na_stays_one(saved):
    result = lsq_gui.fit({"x": ["NA", "EU", None] * 2, "z": [0, 0, 0, 1, 1, 1], "y": [1, 2, 3] * 2})
    assert predicted(result, saved("x,z\nNA,0\n,0")) == [1, 3]


EMPTY_CELL = {"a": list("ppppqq"), "b": list("uuvvuu"), "y": [0.1, -0.1, 3.1, 2.9, 5.1, 4.9]}
FOUR_VALUES = {"x": [1, 2, 4, 8] * 2, "y": [1, 4, 5, 2, 1.2, 4.2, 5.2, 2.2]}
EIGHT_VALUES = {"x": [1, 2, 3, 4, 5, 6, 7, 40] * 2, "y": [*range(8), *range(2, 10)]}


@pytest.mark.parametrize(
    ("data", "options", "new", "expected", "says"),
    [
        (EMPTY_CELL, {"interactions": "all"}, {"a": ["q", "q"], "b": ["u", "v"]}, 5, "interaction"),
        (FOUR_VALUES, {"basis": "poly:5"}, {"x": [4, 6]}, 5.1, "at most 3 terms"),
        (EIGHT_VALUES, {"basis": "sigmoid:9"}, {"x": [40, 20]}, 8, "x has 8 values"),
        (
            {"a": X, "b": [2 * k for k in X], "y": X},
            {"model": "lasso", "lam": 0, "features": ["a", "b"]},
            {"a": [9, 9], "b": [18, 3]},
            9,
            "Untick one",
        ),
        (
            {"x": X, "c": [7] * 6, "y": X},
            {"features": ["x", "c"]},
            {"x": [2, 2], "c": [7, 8]},
            2,
            "constant",
        ),
    ],
)
def test_what_the_data_do_not_determine_gets_no_prediction(data, options, new, expected, says):
    result = lsq_gui.fit(data, **options)
    found = result.predict(new)
    assert found["prediction"].to_list() == pytest.approx([expected, None])
    assert found.drop("note").row(1) == (None,) * (found.width - 1)
    assert "do not determine" in found["note"][1]
    assert says in " ".join(result.to_dict()["messages"])
    assert result.predict(data)["prediction"].null_count() == 0
    assert np.isfinite(result.to_dict()["cv"]["error"]).all()


def test_no_unknown_is_read_off_a_curve_that_the_data_do_not_determine():
    found = lsq_gui.fit({"x": [1, 2, 3] * 2, "y": [1, 2, 4] * 2}, basis="poly:4").invert({"y": [3]})
    assert found["estimate"][0] is None


@pytest.mark.parametrize("basis", ["linear", "poly:2"])
@pytest.mark.parametrize("parts", [3, 40])
@pytest.mark.parametrize("kind", ["parquet", "numpy", "stata", "computed"])
def test_single_precision_shares_depend_on_each_other(tmp_path, kind, parts, basis):
    rng = np.random.default_rng(0)
    amounts = rng.uniform(1, 2, (parts, 200)).astype(np.float32)
    data = {f"s{k}": share for k, share in enumerate(amounts / amounts.sum(axis=0))}
    data["y"], options = 5 * data["s0"].astype(float) + rng.normal(size=200) / 100, {}
    if kind == "parquet":
        pl.DataFrame(data).write_parquet(source := tmp_path / "shares.parquet")
    elif kind == "stata":
        pd.DataFrame(data).to_stata(source := tmp_path / "shares.dta", write_index=False)
    else:
        source = data
    if kind == "computed":
        options = {"computed": {"percent": "100 * s0"}, "features": ["percent", *list(data)[1:-1]]}
    result = lsq_gui.fit(source, basis=basis, **options)
    assert "dependent" in codes(result)
    assert max(map(abs, result.to_dict()["coefficients"].values())) < 1e4
    assert result.predict(data)["prediction"].null_count() == 0


def test_single_precision_alone_makes_nothing_dependent():
    x = np.random.default_rng(0).uniform(1990, 2020, (2, 50)).astype(np.float32)
    data = {"a": x[0], "b": x[0] + (x[1] - 2000) / 1000, "y": x[1]}
    assert lsq_gui.fit(data, basis={"a": "poly:8"}, standardize=False).to_dict()["rank"] == 10


def test_a_point_between_commas_is_a_decimal_point_whatever_was_fitted(saved):
    result = fitted_on(saved, [f"{x},5" for x in X], [f"{x},5" for x in X], ";")
    for new in (saved("x,id\n2.125,a\n3.250,b"), {"x": ["2.125", "3.250"]}):
        assert result.predict(new)["prediction"].to_list() == pytest.approx([2.125, 3.25])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name,x,z\nA,<LOD,<LOD\nB,1,1\nC,2,1\nD,3,1\nE,4,1", [None, 1, 2, 3, 4]),
        ("name,x\nA,1\nB,2\nC,3\nTotal,6", [1, 2, 3, None]),
        ("x,y\n1\n2\n3", [1, 2, 3]),
        ("x,name,note\n1,a,b\n2,c,d\n3,e,f\n4", [1, 2, 3, 4]),
    ],
)
def test_a_file_as_typed_gives_a_row_for_each_row(saved, text, expected):
    found = fitted_on(saved, X).predict(saved(text))["prediction"]
    assert found.round(9).to_list() == expected


@pytest.mark.parametrize("other", ["Los Angeles", "Bern"])
def test_one_column_of_levels_is_not_split_at_spaces(saved, other):
    result = fitted_on(saved, ["New York", other] * 3)
    found = result.predict(saved(f"x\nNew York\n{other}"))["prediction"]
    assert found.to_list() == pytest.approx([3, 4])


@pytest.mark.parametrize("written", [lambda s: s.astype(np.float32), lambda s: s.round(6)])
def test_shares_in_a_text_file_depend_on_each_other(tmp_path, written):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(written(rng.dirichlet([2] * 3, 50)), [*"abc"])
    frame.with_columns(y=rng.normal(size=50)).write_csv(path := tmp_path / "shares.csv")
    result = lsq_gui.fit(path)
    assert result.to_dict()["rank"] == 3
    assert result.predict({"a": [0.3, 0.2], "b": [0.3, 0.3], "c": [0.3, 0.5]})[
        "prediction"
    ].is_null().to_list() == [True, False]
