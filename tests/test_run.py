"""run.py, on a copy in a scratch checkout, with pip and venv replaced so that nothing downloads."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

RUN_PY = Path(__file__).parents[1] / "run.py"


class Checkout:
    """Starts run.py and records what it asks other programs to do."""

    def __init__(self, root, monkeypatch):
        self.root = root
        self.pip_outcomes = []
        self.library_status = 0
        monkeypatch.setattr(subprocess, "call", self._call)
        # With exec doing nothing, run.py goes on to start the app as it does on Windows.
        monkeypatch.setattr(os, "execv", lambda *_: None)

    def run(self, *arguments):
        spec = importlib.util.spec_from_file_location("run", self.root / "run.py")
        self.script = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(self.script)
        self.steps, self.arguments = [], {}
        self.status = self.script.main(list(arguments))
        return self.steps

    def _call(self, command, **_):
        module, *arguments = command[command.index("-m") + 1 :]
        self.steps.append(module)
        self.arguments[module] = arguments
        if module == "venv":
            shutil.rmtree(self.script.ENVIRONMENT, ignore_errors=True)
            self.script.PYTHON.parent.mkdir(parents=True)
            self.script.PYTHON.touch()
        if module == "pip" and self.pip_outcomes:
            outcome = self.pip_outcomes.pop(0)
            if outcome is KeyboardInterrupt:
                raise outcome
            return outcome
        return self.library_status if module == LIBRARY_CHECK else 0


LIBRARY_CHECK = "lsq_gui.ui.system_libraries"
FROM_SCRATCH = ["venv", "pip", "lsq_gui"]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    root = tmp_path / "my checkout"
    root.mkdir()
    for name in ("run.py", "pyproject.toml", "constraints.txt"):
        shutil.copy(RUN_PY.with_name(name), root)
    # run.py changes both of these, and monkeypatch puts them back.
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    return Checkout(root, monkeypatch)


def test_first_run_installs_the_pins_and_starts_the_app_where_it_was_called(checkout, tmp_path):
    assert checkout.run("my data.csv", "--target", "test") == FROM_SCRATCH
    assert checkout.arguments["pip"][-4:] == ["-e", ".", "-c", "constraints.txt"]
    assert checkout.arguments["lsq_gui"] == ["my data.csv", "--target", "test"]
    assert Path.cwd().samefile(tmp_path)
    assert os.environ["QT_QPA_PLATFORM"] == "xcb"


def test_later_runs_install_nothing(checkout):
    checkout.run()
    assert checkout.run() == ["lsq_gui"]


def test_setting_up_leaves_standard_output_to_the_app(checkout, capsys):
    checkout.run("fit", "data.csv", "--json")
    assert capsys.readouterr().out == ""


def test_tests_add_their_extra_once_and_run_headless_in_the_checkout(checkout):
    checkout.run()
    assert checkout.run("test", "-k", "lasso") == ["pip", LIBRARY_CHECK, "pytest"]
    assert ".[test]" in checkout.arguments["pip"]
    assert checkout.arguments["pytest"] == ["-k", "lasso"]
    assert os.environ["QT_QPA_PLATFORM"] == "offscreen"
    assert Path.cwd().samefile(checkout.root)
    assert checkout.run() == ["lsq_gui"]
    assert checkout.run("test") == [LIBRARY_CHECK, "pytest"]


def test_a_missing_system_library_stops_the_tests(checkout):
    checkout.library_status = 1
    assert "pytest" not in checkout.run("test")
    assert checkout.status == 1


@pytest.mark.parametrize("name", ["pyproject.toml", "constraints.txt"])
def test_changed_requirements_are_installed(checkout, name):
    checkout.run()
    (checkout.root / name).write_text("# changed")
    assert checkout.run() == ["pip", "lsq_gui"]


def test_a_moved_checkout_is_set_up_anew(checkout, tmp_path):
    checkout.run()
    checkout.root = checkout.root.rename(tmp_path / "elsewhere")
    assert checkout.run() == FROM_SCRATCH


def test_a_removed_interpreter_is_replaced(checkout):
    checkout.run()
    checkout.script.PYTHON.unlink()
    assert checkout.run() == FROM_SCRATCH


def test_a_half_written_receipt_is_not_trusted(checkout):
    checkout.run()
    checkout.script.RECEIPT.write_text('{"home": ')
    assert checkout.run() == FROM_SCRATCH


@pytest.mark.parametrize("interruption", [KeyboardInterrupt, -9])
def test_an_interrupted_install_starts_over(checkout, interruption):
    checkout.run()
    checkout.pip_outcomes = [interruption]
    with pytest.raises((KeyboardInterrupt, SystemExit)):
        checkout.run("test")
    assert checkout.run() == FROM_SCRATCH


def test_pins_that_do_not_suit_the_system_are_given_up_openly(checkout, capsys):
    checkout.pip_outcomes = [1]
    assert checkout.run() == ["venv", "pip", "pip", "lsq_gui"]
    assert "-c" not in checkout.arguments["pip"]
    assert "Trying others" in capsys.readouterr().err


def test_failing_to_fetch_the_test_tools_leaves_the_app_working(checkout):
    checkout.run()
    checkout.pip_outcomes = [1, 1]
    with pytest.raises(SystemExit, match="Could not install"):
        checkout.run("test")
    assert checkout.run() == ["lsq_gui"]


def test_a_missing_ensurepip_gets_the_remedy(checkout, monkeypatch):
    monkeypatch.setitem(sys.modules, "ensurepip", None)
    with pytest.raises(SystemExit, match=f"apt install python3.{sys.version_info.minor}-venv"):
        checkout.run()


def test_an_old_python_is_told_which_it_needs(checkout, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", (3, 14, 0))
        with pytest.raises(SystemExit, match=r"needs Python 3\.15 or later"):
            checkout.run()
