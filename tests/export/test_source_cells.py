"""The spreadsheet formula, pasted beside the very cells that the table was read from."""

import csv
import re
import subprocess
from datetime import date, datetime, timedelta

import numpy as np
import pytest
from xlsxwriter import Workbook

import lsq_gui
from lsq_gui.analysis.pipeline.stages import Pipeline
from lsq_gui.analysis.spec.keywords import spec_from
from lsq_gui.data import ReadOptions, read_table
from lsq_gui.export.spreadsheet import save_calculator, sheet_formula
from tests.export.test_equations import forget_results, needs_calc

Y = [1.0, 4.0, 2.0, 8.0, 5.0, 7.0]
EARLY = [date(1900, 1, 5), date(1900, 2, 27), date(1900, 3, 1), date(1900, 4, 1), date(1901, 1, 1)]
# The cells of a text file, then the options for reading and for fitting it.
IN_TEXT = {
    "percent": (["5%", "12.5%", "0%", "7%", "100%", "40%"], {}, {}),
    "unit": (["5 kg", "12.5 kg", "1 kg", "7 kg", "10 kg", "4 kg"], {}, {}),
    "logical": (["TRUE", "FALSE", "True", "false", "TRUE", "FALSE"], {}, {}),
    "early": ([*map(str, EARLY), "1850-06-30"], {}, {}),
    "levels": (["007", "2.50", "A", " A", "NA", "x y"], {}, {}),
    "codes": (["0.5", "1", "0.5", "2.5", "1", "2.5"], {}, {"categorical": ["x"]}),
    "days": (["2020-01-01", "2020-02-01"] * 3, {}, {"categorical": ["x"]}),
    "years": (
        ["1850", "1900", "1950", "2000", "2001", "2020"],
        {"column_types": {"x": "date"}},
        {},
    ),
    "digits": ([f"2020{k:02}15" for k in range(1, 7)], {"column_types": {"x": "date"}}, {}),
    "filled": (
        ["1", "-999", "3", "NA", "5", "9"],
        {"missing_codes": [-999]},
        {"fill_missing": True},
    ),
}
IN_WORKBOOK = {
    "percent": ([0.05, 0.125, 0, 0.07, 1, 0.4], "0%"),
    "duration": ([timedelta(minutes=k) for k in (1, 90, 200, 2000, 45, 7)], "[h]:mm:ss"),
    "logical": ([True, False, True, False, False, True], "General"),
    "early": ([*EARLY, datetime(1900, 2, 1, 12)], "yyyy-mm-dd hh:mm"),
}


def _in_row(formula, row):
    return re.sub(r"\bA2\b", f"A{row}", formula)


def _write_workbook(path, cells, shown, formula=None):
    with Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        sheet.write_column(1, 0, cells, book.add_format({"num_format": shown}))
        sheet.write_column(1, 1, Y)
        for row in range(len(Y)) if formula else ():
            sheet.write_formula(row + 1, 2, _in_row(formula, row + 2))


def _write_text(path, cells, formula=None):
    rows = [
        [x, y, _in_row(formula or "", k + 2)] for k, (x, y) in enumerate(zip(cells, Y, strict=True))
    ]
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([["x", "y", ""], *rows])


@pytest.fixture(scope="module")
def evaluated(tmp_path_factory):
    """By file: our predictions, and what Calc makes of the formulas in it."""
    folder, fits = tmp_path_factory.mktemp("cells"), {}
    for name, (cells, reading, options) in IN_TEXT.items():
        _write_text(path := folder / f"text-{name}.csv", cells)
        table = read_table(path, ReadOptions(**reading))
        fits[path.stem] = fit = Pipeline().fit(table, spec_from({"features": ["x"], **options}))
        # Calc's own syntax, which is what it expects in a text file.
        pieces = re.split(r'("[^"]*")', sheet_formula(fit).text)
        _write_text(path, cells, "".join(p if '"' in p else p.replace(",", ";") for p in pieces))
    for name, (cells, shown) in IN_WORKBOOK.items():
        _write_workbook(path := folder / f"book-{name}.xlsx", cells, shown)
        fits[path.stem] = fit = lsq_gui.fit(path).fit
        _write_workbook(path, cells, shown, sheet_formula(fit).text)
    for name, fit in list(fits.items()):
        save_calculator(fit, folder / f"exported-{name}.xlsx")
        fits[f"exported-{name}"] = fit
    for path in folder.glob("*.xlsx"):
        forget_results(path)
    command = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
    saving = ["--convert-to", "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true,false"]
    as_excel_does = "--infilter=CSV:44,34,76,1,,1033,false,true,false,false,false,0,true"
    for pattern, flags in (("*.csv", [as_excel_does]), ("*.xlsx", [])):
        files = [*flags, *saving, "--outdir", "out", *folder.glob(pattern)]
        subprocess.run([*command, *files], cwd=folder, check=True, capture_output=True)

    def both(name):
        with (folder / "out" / f"{name}.csv").open(encoding="utf-8") as stream:
            found = [row[-1] for row in csv.reader(stream)][1:]
        return fits[name].predict(fits[name].dataset.training.inputs), found

    return both


@needs_calc
@pytest.mark.parametrize("exported", ["", "exported-"])
@pytest.mark.parametrize(
    "name", [f"text-{n}" for n in IN_TEXT] + [f"book-{n}" for n in IN_WORKBOOK]
)
def test_the_formula_gives_our_predictions(evaluated, name, exported):
    ours, found = evaluated(exported + name)
    assert np.array(found, float) == pytest.approx(ours, abs=1e-9)
