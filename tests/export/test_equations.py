"""The equation in each notation. LibreOffice evaluates the spreadsheet formulas."""

import csv
import re
import shutil
import subprocess
import zipfile

import numpy as np
import polars as pl
import pytest
from xlsxwriter import Workbook

import lsq_gui
from lsq_gui.export.formulas.equations import equation_latex, equation_text
from lsq_gui.export.result_tables import row_table
from lsq_gui.export.spreadsheet import save_calculator, sheet_formula
from lsq_gui.export.tables import save_table
from tests.export.share_cases import CASES, HOSTILE, LEVELS, assert_predicts, fit_of, rows_in_use

needs_calc = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
_EXAMPLES = ["filled", "dates", "codes", "ols, hostile"]
_EXAMPLES += [case for case in CASES if case.startswith("auto")]  # too long for one cell
_PASTED = [case for case in CASES if not case.startswith("auto")]


def _long_fit():
    x = np.linspace(0, 1, 40)
    data = {"x": x, "g": list("ab") * 20, "y": 1 + x**2 + np.arange(40) % 2}
    return lsq_gui.fit(data, basis="gaussian:150", model="ridge", lam=0.1, transform="log").fit


def forget_results(path):
    """Without the stored results, Calc has to work out every formula."""
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    with zipfile.ZipFile(path, "w") as book:
        for name, content in parts.items():
            book.writestr(name, re.sub(rb"</f><v>[^<]*</v>", b"</f>", content))


def _tried_rows(fit):
    return np.concatenate([rows_in_use(fit)[:10], fit.dataset.test.positions[:3]])


def _paste(sheet, fit, rows):
    """As a user would: the features under row 1, and the formula filled down beside them."""
    formula = sheet_formula(fit)
    for place, cells in enumerate(rows.to_dicts(), 2):
        for name, cell in formula.cells.items():
            write = sheet.write_string if isinstance(cells[name], str) else sheet.write
            write(f"{cell[:-1]}{place}", cells[name])
        filled_down = re.sub(r"(?<![\d.])\b([A-Z]+)2\b", rf"\g<1>{place}", formula.text)
        sheet.write_formula(place - 1, len(formula.cells), filled_down)


@pytest.fixture(scope="module")
def calculated(tmp_path_factory):
    """Gives the rows of a sheet as Calc shows them. One run converts them all."""
    folder = tmp_path_factory.mktemp("calc")
    with Workbook(folder / "pasted.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        for number, fit in enumerate(map(fit_of, _PASTED)):
            rows = fit.dataset.columns.frame[_tried_rows(fit)].fill_nan(None)
            _paste(book.add_worksheet(str(number)), fit, rows)
        gaps = {"x": [None, 2.0, 2.0], "u": 1.0, "g": ["a", "new", "a"], "two": "no"}
        _paste(book.add_worksheet("gaps"), fit_of("log"), pl.DataFrame(gaps))
        dependent = {"x": 2.0, "u": 1.0, "copy": [2.0, 3.0, 2.0], "flat": [0.1, 0.1, 0.2], "g": "a"}
        _paste(book.add_worksheet("dependent"), fit_of("ols, dependent"), pl.DataFrame(dependent))
    for number, case in enumerate(_EXAMPLES):
        save_calculator(fit_of(case), folder / f"example{number}.xlsx")
    save_calculator(_long_fit(), folder / "long.xlsx")
    save_table(row_table(fit_of("ols, hostile")), folder / "rows.xlsx")
    for path in (books := sorted(folder.glob("*.xlsx"))):
        forget_results(path)
    save_table(row_table(fit_of("ols, hostile")), folder / "text.csv")
    every_sheet = "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true,false,false,false,-1"
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", every_sheet, "--outdir", "out"]
    subprocess.run([*command, *books, "text.csv"], cwd=folder, check=True, capture_output=True)

    def rows_of(name):
        with (folder / "out" / f"{name}.csv").open(encoding="utf-8", newline="") as stream:
            return list(csv.reader(stream))

    return rows_of


@needs_calc
@pytest.mark.parametrize(("number", "case"), list(enumerate(_PASTED)))
def test_calc_evaluates_the_formula_to_our_predictions(calculated, number, case):
    found = [float(row[-1].replace("#N/A", "nan")) for row in calculated(f"pasted-{number}")[1:]]
    assert_predicts(fit_of(case), found, _tried_rows(fit_of(case)), 1e-9)


@needs_calc
def test_formula_gives_no_number_for_a_gap_or_a_new_level(calculated):
    assert [row[-1] == "#N/A" for row in calculated("pasted-gaps")[1:]] == [True, True, False]
    assert [row[-1] == "#N/A" for row in calculated("pasted-dependent")[1:]] == [False, True, True]


def test_a_computed_column_is_written_out():
    data = {"body mass": [1, 2, 6], "y": [0, 1, 5]}
    fit = lsq_gui.fit(data, computed={"c": '"body mass" - AVG("body mass")'}, features=["c"]).fit
    assert equation_text(fit) == "y = 2 + c\nwhere\nc = “body mass” - 3"
    assert sheet_formula(fit).legend == "It reads body mass in A2."
    for case in [name for name in CASES if name.startswith("computed")]:
        assert ("c" in sheet_formula(fit_of(case)).cells) == case.endswith(
            ("as an input", "fine remainder", "short float")
        )


@needs_calc
@pytest.mark.parametrize(("number", "case"), list(enumerate(_EXAMPLES)))
def test_workbook_calculates_our_predictions(calculated, number, case):
    header, *rows = calculated(f"example{number}-Sheet1")
    (place,) = [k for k, name in enumerate(header) if name.startswith("predicted ")]
    found = [float(row[place]) for row in rows]
    assert_predicts(fit_of(case), found, fit_of(case).dataset.training.positions, 1e-9)


@needs_calc
def test_hostile_names_stay_text_in_calc(calculated):
    header, *rows = calculated("rows-Sheet1")
    assert header[-9:-1] == HOSTILE
    # Calc has only one kind of line break.
    assert [row[-2] for row in rows[:9]] == [level.replace("\r", "") for level in LEVELS[:9]]
    header, first, *_ = calculated("text-text")
    assert (header[-8], first[-2]) == ("'=1+1", "'=1+1")


def test_formula_says_which_cell_holds_what():
    assert sheet_formula(fit_of("codes")).legend == "It reads code in A2 and g in B2."


def test_too_long_a_formula_is_refused_with_its_remedy():
    with pytest.raises(lsq_gui.InputError, match=r"allows 8,192\. Export the workbook"):
        sheet_formula(_long_fit())


@needs_calc
def test_workbook_splits_a_long_formula(calculated):
    header, *rows = calculated("long-Sheet1")
    assert header[:4] == ["x", "g", "predicted y", "part 1"]
    assert_predicts(_long_fit(), [float(row[2]) for row in rows], slice(None), 1e-9)


def test_plain_equation_has_the_weights_of_the_table():
    fit = lsq_gui.fit({"x": [0, 1, 2, 3], "y": [1, 0, 3, 10]}, basis="poly:2").fit
    assert equation_text(fit) == "y = 1 - 3*x + 2*x^2"
    assert r"\text{y} &= 1 - 3 \cdot \text{x} + 2 \cdot {\text{x}}^{2}" in equation_latex(fit)


def test_years_are_written_about_their_origin():
    fit = fit_of("degree 10 in years")
    formula, letters = equation_text(fit).split("where")
    origin, unit = map(float, re.fullmatch(r"\nz1 = \(year - (.+)\)/(.+)", letters).groups())
    terms = re.findall(r"([-+=]) ([\d.e-]+)(\*z1)?(?:\^(\d+))?", formula)
    z = (fit.table.frame["year"].to_numpy() - origin) / unit
    found = sum(float(f"{s.strip('=')}{w}") * z ** int(k or bool(x)) for s, w, x, k in terms)
    assert_predicts(fit, found, slice(None), 1e-10)


def test_transform_is_undone():
    assert equation_text(fit_of("log")).startswith("y = exp(f1)\nwhere\nf1 = ")


def test_hostile_names_stay_text_in_text_and_latex():
    text, latex = equation_text(fit_of("ols, hostile")), equation_latex(fit_of("ols, hostile"))
    assert text.startswith("“@y\\nquit()” = ")
    assert "*“=1+1”" in text
    assert r"\text{\{=2*3\}}" in latex
    assert r"\text{back\textbackslash{}slash`'}" in latex
    assert r"\text{\textless{}r\textgreater{}\&\textless{}/r\textgreater{}}" in latex
