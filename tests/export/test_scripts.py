"""The exported scripts are run, and must arrive at our predictions."""

import runpy

import numpy as np
import polars as pl
import pytest

from lsq_gui.analysis.inference import tests
from lsq_gui.export.scripts import save_script
from tests.export.share_cases import CASES, assert_predicts, fit_of, rows_in_use
from tests.support import needs_r, run_r

TOLERANCE = 1e-7  # the peers' lasso solvers iterate


def run_python(fit, folder):
    save_script(fit, "Python", folder / "fit.py")
    assert "import lsq_gui" not in (folder / "fit.py").read_text(encoding="utf-8")
    return runpy.run_path(str(folder / "fit.py"))


@pytest.mark.parametrize("case", CASES)
def test_python_script_refits_to_our_predictions(case, tmp_path, capsys):
    fit = fit_of(case)
    assert_predicts(fit, run_python(fit, tmp_path)["predicted"], rows_in_use(fit), TOLERANCE)
    assert float(capsys.readouterr().out.split()[-1]) < 1e-5  # its own comparison


@pytest.fixture(scope="module")
def r_folder(tmp_path_factory):
    """One R session runs every script, and leaves its predictions or its error in a file."""
    folder = tmp_path_factory.mktemp("r")
    for number, case in enumerate(CASES):
        save_script(fit_of(case), "R", folder / f"fit{number}.R")
    run_r(
        f"""for (k in 0:{len(CASES) - 1}) {{
          own <- new.env()
          lines <- tryCatch({{
            capture.output(source(sprintf('fit%d.R', k), own))
            sprintf('%.17g', own$predicted)
          }}, error = conditionMessage)
          writeLines(lines, sprintf('fit%d.txt', k))
        }}""",
        folder,
    )
    return folder


@needs_r
@pytest.mark.parametrize(("number", "case"), list(enumerate(CASES)))
def test_r_script_refits_to_our_predictions(r_folder, number, case):
    found = np.array(
        (r_folder / f"fit{number}.txt").read_text().replace("NA", "nan").split("\n")[:-1], float
    )
    assert_predicts(fit_of(case), found, rows_in_use(fit_of(case)), TOLERANCE)


@pytest.mark.parametrize("case", ["ols, poly:4", "codes"])
def test_statsmodels_gives_our_standard_errors(case, tmp_path):
    fit = fit_of(case)
    theirs = run_python(fit, tmp_path)["result"].bse
    # The last term is never one that a centred interaction shifts.
    assert theirs.iloc[-1] == pytest.approx(tests.coefficient_errors(fit)[-1], rel=1e-8)


@pytest.mark.parametrize("language", ["Python", pytest.param("R", marks=needs_r)])
@pytest.mark.parametrize("case", ["log", "clustered"])
def test_scripts_give_our_robust_tests(case, language, tmp_path):
    fit = fit_of(case)
    if language == "R":
        save_script(fit, "R", tmp_path / "fit.R")
        code = "x <- capture.output(source('fit.R')); out(tests[nrow(tests), c('error', 'p')])"
        theirs = run_r(code, tmp_path)
    else:
        theirs = run_python(fit, tmp_path)["tests"][["std. error", "p"]].iloc[-1]
    ours = tests.coefficient_tests(fit)
    assert list(theirs) == pytest.approx([ours.errors[-1], ours.p[-1]], rel=1e-8)


def test_script_learns_from_the_rows_beside_it(tmp_path):
    before = run_python(fit_of("lasso, spline:5"), tmp_path)["predicted"]
    rows = tmp_path / "fit-data.csv"
    pl.read_csv(rows).with_columns(pl.col("y") + 100).write_csv(rows)
    assert runpy.run_path(str(tmp_path / "fit.py"))["predicted"] == pytest.approx(before + 100)


def test_rows_never_overwrite_another_file(tmp_path):
    (tmp_path / "fit-data.csv").write_text("mine")
    assert save_script(fit_of("codes"), "R", tmp_path / "fit.R").name == "fit-data-2.csv"
    assert (tmp_path / "fit-data.csv").read_text() == "mine"
    assert '"fit-data-2.csv"' in (tmp_path / "fit.R").read_text(encoding="utf-8")
