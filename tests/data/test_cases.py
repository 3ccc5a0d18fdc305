"""The files whose right reading is known, from the reference data."""

import pytest

import lsq_gui
from lsq_gui.cli import main
from lsq_gui.data import read_table, reread


@pytest.fixture
def case(reference_data):
    return lambda name: reference_data / "cases" / name


@pytest.mark.parametrize(
    ("name", "shape", "gaps"),
    [
        ("stacked_tables.csv", (24, 3), 0),
        ("index_grid.data", (10, 5), 6),
        ("spectrum_comma.txt", (60, 2), 0),
        ("spectrum_marker.txt", (60, 2), 0),
        ("station.txt", (24, 7), 24),
        ("survey_two_headers.csv", (12, 4), 12),
        ("flag_as_unit.tsv", (10, 3), 0),
        ("chart_first.xls", (15, 3), 0),
    ],
)
def test_shapes(case, name, shape, gaps):
    frame = lsq_gui.read(case(name))
    assert (frame.shape, sum(frame.null_count().row(0))) == (shape, gaps)


def test_contents(case):
    assert lsq_gui.read(case("flag_as_unit.tsv"))["before"].sum() == 1019
    assert lsq_gui.read(case("spectrum_comma.txt")).row(1) == (400.5, 10.4)
    assert lsq_gui.read(case("survey_two_headers.csv")).columns[1:3] == [
        "Team? Response",
        "Mood? Response",
    ]
    assert lsq_gui.read(case("labelled_scale.sav"))["rating"].dtype.is_numeric()
    assert read_table(case("chart_first.xls")).reading.taken.sheet == "Data"
    stacked = read_table(case("stacked_tables.csv"))
    assert reread(stacked, stacked.alternatives["tables"].options).frame["fund"].to_list() == [
        15.32,
        5.7,
    ]


@pytest.mark.parametrize(
    ("name", "options", "term", "slope", "digits"),
    [
        ("minus_999.csv", {}, "age", 2.2124, 4),
        ("two_digit_years.csv", {"date_unit": "year"}, "date", 2, 3),
        ("clock_times.csv", {}, "time", 0.001667, 6),
    ],
)
def test_slopes(case, name, options, term, slope, digits):
    assert (
        round(lsq_gui.fit(case(name), **options).to_dict()["coefficients"][term], digits) == slope
    )


def test_merged_cells_are_three_groups(case):
    found = lsq_gui.fit(case("merged_groups.xlsx")).to_dict()
    assert (len(found["coefficients"]), round(found["r2"], 5)) == (3, 0.99997)


def test_the_command_takes_an_encoding(case, capsys):
    assert main(["fit", str(case("cyrillic_1251.csv")), "--encoding", "cp1251"]) == 0
    assert "Least squares for отклик" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "target", "features", "sd", "rows"),
    [
        ("error_bars.csv", "y", ("x",), "y_err", 8),
        ("decay_with_sd.tsv", "Signal", ("Time (min)",), "SD", 11),
        ("plate.tsv", "Abs", ("Conc",), None, 6),
        ("scope_side_notes.csv", "Column 2", ("Column 1",), None, 40),
    ],
)
def test_default_roles(case, name, target, features, sd, rows):
    fit = lsq_gui.fit(case(name)).fit
    assert (fit.target, fit.spec.data.features, fit.spec.data.sd, fit.count) == (
        target,
        features,
        sd,
        rows,
    )


def test_stacked_replicates(case):
    stacked = [f"A595 rep {k}" for k in (1, 2, 3)]
    found = lsq_gui.fit(case("replicates_side_by_side.tsv"), stacked=stacked).to_dict()
    assert (found["target"], found["features"], found["rows_used"]) == (
        "A595",
        ["Conc (µg/mL)"],
        18,
    )


def test_counts_give_the_published_test(case):
    found = lsq_gui.fit(case("count_weights.csv"), counts="n").to_dict()
    assert (found["std_errors"]["x"], found["p"]["x"]) == pytest.approx((0.0414261, 9.585e-5), 1e-4)
