"""The manual's examples run, and its links and option table are whole."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from lsq_gui.analysis.samples import FOLDER
from lsq_gui.analysis.spec.keywords import public_options
from lsq_gui.cli import main

ROOT = Path(__file__).parents[1]
PAGES = {
    page: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
SCRIPTING = PAGES[ROOT / "docs/scripting.md"]


def blocks(language, text=SCRIPTING):
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)


@pytest.mark.parametrize("command", "".join(blocks("sh")).splitlines())
def test_commands_run(command, monkeypatch, capsys):
    monkeypatch.chdir(FOLDER)
    assert main(shlex.split(command)[1:]) == 0
    assert capsys.readouterr().out


def test_the_python_example_runs(monkeypatch, tmp_path, capsys):
    text = SCRIPTING + PAGES[ROOT / "docs/curves.md"] + PAGES[ROOT / "docs/experiments.md"]
    (script := tmp_path / "example.py").write_text("".join(blocks("python", text)), "utf-8")
    monkeypatch.chdir(FOLDER)
    runpy.run_path(str(script))
    assert "Ridge for body_mass_g" in capsys.readouterr().out


def test_every_option_is_documented_and_has_a_flag(capsys):
    with pytest.raises(SystemExit):
        main(["fit", "--help"])
    flags = capsys.readouterr().out.replace("--no-", "--").replace("-", "_")
    assert [
        word
        for word in public_options()
        if f"`{word}`" not in SCRIPTING or f"__{word}" not in flags
    ] == []


def test_links_lead_somewhere():
    links = [
        page.parent / target.partition("#")[0]
        for page, text in PAGES.items()
        for target in re.findall(r"\]\((?!http|#)([^)]+)\)", text)
    ]
    assert [link for link in links if not link.exists()] == []
