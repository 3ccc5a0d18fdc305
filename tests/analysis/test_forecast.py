"""The next steps of a series, and the digits that its equation keeps."""

import re
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest

import lsq_gui
from lsq_gui.analysis.equation import equation
from lsq_gui.analysis.prediction.forecast import next_rows


def ahead(x):
    found = next_rows(lsq_gui.fit({"t": x, "y": np.sin(range(len(x)))}).fit.dataset)
    return found and found.frame["t"].to_list()


@pytest.mark.parametrize(
    ("step", "first", "last"),
    [
        ("1mo", date(2024, 1, 1), date(2024, 12, 1)),
        ("3mo", date(2024, 1, 1), date(2026, 10, 1)),
        ("4w", date(2024, 1, 26), date(2024, 11, 29)),
        ("1d", date(2024, 1, 1), date(2024, 1, 12)),
    ],
)
def test_dates_go_on_in_their_own_step(step, first, last):
    dates = pl.date_range(date(2021, 1, 1), date(2023, 12, 31), step, eager=True)
    found = ahead(dates.tail(100).reverse())
    assert (found[0], found[-1]) == (first, last)


def test_month_ends_and_working_days_stay_so():
    months = pl.date_range(date(2020, 1, 1), date(2023, 2, 1), "1mo", eager=True)
    assert ahead(months.dt.month_end())[:2] == [date(2023, 3, 31), date(2023, 4, 30)]
    days = pl.date_range(date(2023, 1, 2), date(2023, 6, 16), eager=True)
    working = ahead(days.filter((days.dt.weekday() <= 5) & (days.dt.day() != 10)))
    assert [day.day for day in working[:6]] == [19, 20, 21, 22, 23, 26]


def test_hours_and_numbers_go_on_past_a_gap():
    hours = pl.datetime_range(datetime(2024, 1, 1), datetime(2024, 1, 2), "1h", eager=True)
    assert ahead(hours)[0] == datetime(2024, 1, 2, 1)
    assert ahead(np.delete(np.arange(1990, 2020), 7))[:2] == [2020, 2021]


def test_replicates_and_scattered_values_are_no_series():
    assert ahead(np.repeat(np.arange(9.0), 3)) is None
    assert ahead(np.random.default_rng(0).uniform(size=50)) is None


@pytest.mark.parametrize(("start", "degree"), [(1960, 1), (1960, 2), (1960, 4), (0, 12)])
def test_a_rounded_equation_whose_terms_cancel_can_be_used(start, degree):
    years, y = start + np.arange(65.0), np.exp(np.arange(65) / 30) + np.sin(np.arange(65) / 2)
    fit = lsq_gui.fit({"t": years, "y": y}, basis=f"poly:{degree}").fit
    text = equation(fit).replace("−", "-").replace(",", "").replace("- ", "-")
    weights = [float(w) for w in re.findall(r"(?<![\^\d])-?\d[\d.]*(?:e-?\d+)?", text)]
    truth = fit.predict(fit.dataset.training.inputs)
    assert np.polyval(weights[::-1], years) == pytest.approx(truth, abs=0.05 * truth.std())
