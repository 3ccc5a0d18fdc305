"""Computed columns in a fit: what they learn from the rows, and how new rows get them."""

import numpy as np
import polars as pl
import pytest

import lsq_gui
from lsq_gui.analysis.samples import FOLDER
from tests.support import fitted


def made_up(count=40):
    rng = np.random.default_rng(0)
    x, part = rng.uniform(1, 9, count), np.arange(count) % 4 == 0
    x[part] += 50
    g = rng.choice(["p", "q"], count)
    return pl.DataFrame({"x": x, "g": g, "part": part, "y": x + rng.normal(size=count)})


def test_an_aggregate_is_replayed_on_a_single_row():
    options = {"computed": {"c": "income - AVG(income)"}, "features": ["c"]}
    result = lsq_gui.fit(FOLDER / "engel.csv", **options)
    found = [result.predict({"income": [x]})["prediction"][0] for x in (500, 3000)]
    assert found == pytest.approx([390.06, 1603.01], abs=0.005)


@pytest.mark.parametrize(
    "expression",
    [
        "(x - AVG(x)) / STDDEV(x)",
        "x / MAX(x)",
        "x - MEDIAN(x) OVER (PARTITION BY g)",
        "x - FIRST(x)",
    ],
)
@pytest.mark.parametrize("leaving", [{"test_column": "part"}, {"row_filter": "NOT part"}])
def test_an_aggregate_learns_nothing_from_rows_that_are_not_fitted(expression, leaving):
    data, options = made_up(), {"computed": {"c": expression}, "features": ["c"]}
    result, alone = lsq_gui.fit(data, **options, **leaving), fitted(data.remove("part"), **options)
    assert result.to_dict()["intercept"] == pytest.approx(alone["intercept"])
    assert result.to_dict()["coefficients"] == pytest.approx(alone["coefficients"])
    one_by_one = [result.predict(data[k])["prediction"][0] for k in range(5)]
    assert one_by_one == pytest.approx(result.predict(data)["prediction"][:5].to_list())


def test_a_filter_may_use_a_column_with_an_aggregate():
    data, computed = made_up(), {"z": "x - AVG(x)", "c": "x - AVG(x)"}
    found = fitted(data, computed=computed, features=["c"], row_filter="z < 0")
    assert found["rows_used"] == 30
    assert found["intercept"] == pytest.approx(data.remove("part")["y"].mean())


def test_weights_with_an_aggregate_are_replayed_too():
    result = lsq_gui.fit(made_up(), computed={"v": "AVG(x) / x"}, features=["x"], weights="v")
    both = result.predict({"x": [2.0, 40.0]})
    assert result.predict({"x": [2.0]})["low"][0] == pytest.approx(both["low"][0])


def test_new_rows_must_bring_what_depends_on_their_order():
    options = {"computed": {"before": "LAG(y) OVER (ORDER BY x)"}, "features": ["before"]}
    result = lsq_gui.fit(data := made_up(), **options)
    with pytest.raises(lsq_gui.InputError, match="before depends on the order"):
        result.predict(data[:3])
    line = np.polyfit(data.sort("x")["y"][:-1], data.sort("x")["y"][1:], 1)
    assert result.predict({"before": [4]})["prediction"][0] == pytest.approx(np.polyval(line, 4))


def test_the_target_does_not_leak_through_a_computed_column():
    assert fitted(made_up(), computed={"twice": "2 * y"})["features"] == ["x", "g", "part"]
    with pytest.raises(lsq_gui.InputError, match="pools y"):
        lsq_gui.fit(made_up(), computed={"m": "AVG(y) OVER (PARTITION BY g)"}, features=["m"])


def test_a_date_may_be_typed_without_quotes():
    assert fitted(FOLDER / "co2.csv", row_filter="date > 1990-01-01")["rows_used"] == 626
    with pytest.raises(lsq_gui.InputError, match="'1990-01-01'"):
        lsq_gui.fit(FOLDER / "co2.csv", row_filter="date > 1990")


WORDS = {"day": np.arange(3).astype("datetime64[D]"), "s": ["Sa", "Sb", "c"], "x": [5.0, 6, 7]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CAST(day AS INT)", [0, 1, 2]),
        ("CONCAT_WS('-', s, x)", ["Sa-5", "Sb-6", "c-7"]),
        ("LAG(x, 1, 0) OVER (ORDER BY day)", [0, 5, 6]),
        ("REVERSE(LTRIM(s, 'S'))", ["a", "b", "c"]),
        ("s LIKE '5%'", ["false"] * 3),
    ],
)
def test_what_earlier_projects_hold_is_still_computed(text, expected):
    fit = lsq_gui.fit(WORDS, target="x", features=["day"], computed={"c": text}).fit
    assert fit.dataset.columns.series("c").to_list() == expected


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("s <> 'sa'", "spells it 'Sa'"),
        ("x*5% + 3", "Write 5% as 0.05"),
        ("x <> 100000000000000003", "too many digits"),
        ("2x", "Multiply with"),
        ("z + 1", "in the computed column c"),
    ],
)
def test_what_would_silently_mean_something_else_is_refused(text, told):
    with pytest.raises(lsq_gui.InputError, match=told):
        lsq_gui.fit(WORDS, target="x", features=["day"], computed={"c": text})
