"""Set up a private environment beside this file, then open lsq-gui or run its tests.

python run.py [app arguments]
python run.py test [pytest arguments]
"""

import compileall
import hashlib
import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

OLDEST_PYTHON = (3, 15)
ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv-run"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# Says what is installed. It is absent while pip works, so a half-made environment is never used.
RECEIPT = ENVIRONMENT / "receipt.json"


# Python 2 stops at the next line and prints it, hence its comment.
def require_recent_python() -> None:  # lsq-gui needs Python 3.15 or later: try python3 run.py
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(
            f"lsq-gui needs Python 3.15 or later, and this is {sys.version.split()[0]}. "
            "Get a newer one from https://www.python.org/downloads/ and start run.py with it."
        )


# Checked here because the annotations below would fail first on an old Python.
require_recent_python()


def create_environment() -> None:
    if importlib.util.find_spec("ensurepip") is None:
        sys.exit(
            "This Python lacks ensurepip, which a private environment needs. On Debian or Ubuntu:\n"
            f"\n    sudo apt install python3.{sys.version_info.minor}-venv\n\n"
            "Elsewhere, install Python's venv or pip package. Then run this command again."
        )
    if subprocess.call([sys.executable, "-m", "venv", "--clear", ENVIRONMENT]) != 0:
        sys.exit(f"Could not create {ENVIRONMENT}. The lines above say why.")


def install(with_tests: bool) -> int:
    pip = [str(PYTHON), "-m", "pip", "install", "--disable-pip-version-check", "--prefer-binary"]
    pip += ["-e", ".[test]" if with_tests else "."]
    # Standard output is kept for the app, whose JSON may be piped.
    status = subprocess.call([*pip, "-c", "constraints.txt"], cwd=ROOT, stdout=sys.stderr)
    if status > 0:
        print("The tested versions did not install here. Trying others.", file=sys.stderr)
        status = subprocess.call(pip, cwd=ROOT, stdout=sys.stderr)
    return status


def read_receipt() -> dict[str, object]:
    try:
        return dict(json.loads(RECEIPT.read_bytes()))
    except (OSError, ValueError):
        return {}


def prepare(with_tests: bool) -> None:
    """Bring the environment up to date, doing nothing if it already is."""
    installed = read_receipt() if PYTHON.exists() else {}
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    with_tests = with_tests or bool(installed.get("with_tests"))
    wanted = {
        "home": f"{ROOT} on Python 3.{sys.version_info.minor}",
        "recipe": hashlib.sha256(recipe).hexdigest(),
        "with_tests": with_tests,
    }
    if installed == wanted:
        return
    print(f"Setting up {ENVIRONMENT}. This can take a few minutes, once.", file=sys.stderr)
    RECEIPT.unlink(missing_ok=True)
    # An environment holds absolute paths and serves one version of Python.
    reusable = installed.get("home") == wanted["home"]
    if not reusable:
        create_environment()
    status = install(with_tests)
    if status != 0:
        if reusable and status > 0:
            # pip gave up rather than being killed, so what worked before still works offline.
            RECEIPT.write_text(json.dumps(installed))
        sys.exit("Could not install the libraries. Mend the cause above and run this again.")
    compileall.compile_dir(
        ROOT / "lsq_gui", quiet=2
    )  # which pip leaves out for an editable install
    RECEIPT.write_text(json.dumps(wanted))


def hand_over(module: str, arguments: list[str]) -> int:
    # -P keeps a stray numpy.py in the working directory from shadowing the real one.
    command = [str(PYTHON), "-P", "-m", module, *arguments]
    if os.name != "nt":  # On Windows, exec returns to the prompt at once and loses the status.
        os.execv(PYTHON, command)
    return subprocess.call(command)


def main(arguments: list[str]) -> int:
    testing = arguments[:1] == ["test"]
    prepare(with_tests=testing)
    if not testing:
        return hand_over("lsq_gui", arguments)
    os.chdir(ROOT)
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    library_status = subprocess.call([PYTHON, "-m", "lsq_gui.ui.system_libraries"])
    return library_status or hand_over(
        "pytest", arguments[1:] or ["-n", "auto", "--dist", "loadfile", "-m", "not slow"]
    )


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run the same command to start again.")
    except OSError as error:
        sys.exit(f"Could not set up lsq-gui: {error}")
