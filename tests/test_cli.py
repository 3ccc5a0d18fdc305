import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import lsq_gui
from lsq_gui.analysis.samples import FOLDER
from lsq_gui.cli import main

PENGUINS = str(FOLDER / "penguins.csv")


def test_flags_mean_what_the_keywords_mean(capsys):
    flags = """--target bill_length_mm --features species body_mass_g flipper_length_mm
        --model elastic-net --lambda 1se --l1-ratio 0.3 --basis poly:2 body_mass_g=spline:3
        --no-standardize --folds 5 --seed 2 --interactions species:body_mass_g
        --intercept penalized --json"""
    assert main(["fit", PENGUINS, *flags.split()]) == 0
    expected = lsq_gui.fit(
        PENGUINS,
        target="bill_length_mm",
        features=["species", "body_mass_g", "flipper_length_mm"],
        model="elastic-net",
        lam="1se",
        l1_ratio=0.3,
        basis={"flipper_length_mm": "poly:2", "body_mass_g": "spline:3"},
        standardize=False,
        folds=5,
        seed=2,
        interactions=[("species", "body_mass_g")],
        intercept="penalized",
    ).to_dict()
    assert json.loads(capsys.readouterr().out)["coefficients"] == pytest.approx(
        expected["coefficients"]
    )


def test_the_summary_gives_the_figures_the_terms_and_the_notes(capsys):
    main(["fit", PENGUINS])
    printed = capsys.readouterr().out
    assert printed.startswith("Least squares for body_mass_g: 342 rows")
    assert "species[Gentoo]" in printed
    assert "Note: 2 rows left out" in printed


def test_predictions_are_printed_as_csv(capsys):
    main(["fit", PENGUINS, "--predict", PENGUINS])
    found = pl.read_csv(io.StringIO(capsys.readouterr().out))
    assert found.columns == ["prediction", "mean_low", "mean_high", "low", "high", "note"]
    assert found["prediction"].equals(lsq_gui.fit(PENGUINS).predict(PENGUINS)["prediction"])


@pytest.mark.parametrize(
    "arguments", [["nowhere.csv"], [PENGUINS, "--target", "mass"], [PENGUINS, "--computed", "x"]]
)
def test_bad_input_gives_a_message_and_status_2(capsys, arguments):
    assert main(["fit", *arguments]) == 2
    out, error = capsys.readouterr()
    assert (out, error[:9]) == ("", "lsq-gui: ")


def test_a_small_fit_loads_neither_qt_nor_the_compiler():
    code = f"""
import sys
from lsq_gui.cli import main
main(["fit", {PENGUINS!r}, "--model", "lasso"])
sys.exit(bool({{"PySide6", "pyqtgraph", "numba"}} & set(sys.modules)))"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_a_lasso_says_why_it_has_no_p_values(capsys):
    assert main(["fit", str(FOLDER / "diabetes.csv"), "--model", "lasso"]) == 0
    assert "Note: No p-values: the same data chose these terms" in capsys.readouterr().out


@pytest.mark.parametrize("model", ["ols", "ridge", "lasso"])
@pytest.mark.parametrize(("name", "is_console"), [("größe", False), ("温度 größe", True)])
def test_a_result_prints_to_a_stream_that_lacks_its_letters(model, name, is_console, monkeypatch):
    result = lsq_gui.fit({name: [1, 2, 3, 5], "y": [-1, -2, -4, -4]}, model=model)
    stream = io.TextIOWrapper(io.BytesIO(), "cp1252")
    if is_console:
        monkeypatch.setattr(sys, "stdout", stream)
    print(result, file=stream, flush=True)
    assert re.search(r"größe +-0\.\d", stream.buffer.getvalue().decode("cp1252"))


@pytest.mark.parametrize(
    ("pattern", "content"), [("*.nbi", b""), ("*.nbc", b""), ("*", b"\x80rot")]
)
def test_a_damaged_cache_of_the_solvers_is_made_again(tmp_path, pattern, content):
    """With a kernel that compiles in an instant, in place of the real ones."""
    (tmp_path / "trial.py").write_text(
        "from lsq_gui.core.kernels import compilation\n"
        "def twice(x):\n    return 2 * x\n"
        "compilation.SIGNATURES = {twice: 'f8(f8)'}\n"
        "kernel = compilation.kernel_for(twice, 100)\n"
        "print(kernel(2), len(kernel.stats.cache_hits))"
    )

    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, tmp_path / "trial.py"], env=environment)

    run()
    for path in (damaged := list(tmp_path.glob(f"cache/*/{pattern}"))):
        path.write_bytes(content)
    assert damaged
    assert [run().split(), run().split()] == [[b"4.0", b"0"], [b"4.0", b"1"]]


def test_typed_functions_may_hold_signs_of_their_own(tmp_path, capsys):
    (path := tmp_path / "d.csv").write_text(
        "x,y\n" + "".join(f"{x},{5 * (x >= 3) + x * x}\n" for x in range(8))
    )
    assert main(["fit", str(path), "--basis", "x=functions:x >= 3; x^2 + 1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["coefficients"] == pytest.approx(
        {"(x >= 3)": 5, "(x^2 + 1)": 1}
    )


def test_the_version_is_the_changelogs_latest(capsys):
    assert main(["--version"]) == 0
    latest = re.search(r"## (.+)", (Path(__file__).parents[1] / "CHANGELOG.md").read_text())[1]
    assert capsys.readouterr().out == f"lsq-gui {latest}\n"
