"""Work in another process."""

import os
import subprocess
import sys

import pytest

LEAVES_EARLY = """
import sys, threading, time
from pathlib import Path
from lsq_gui.processes import run_elsewhere
mark = Path(sys.argv[1])
threading.Thread(target=run_elsewhere, args=("sleeper", "sleep", str(mark)), daemon=True).start()
while not (mark.exists() and mark.read_text()):
    time.sleep(0.01)
"""
SLEEPER = """
import os, sys, time
from pathlib import Path
def sleep():
    Path(sys.argv[1]).write_text(str(os.getpid()))
    time.sleep(20)
"""


@pytest.mark.skipif(os.name != "posix", reason="asks for a process by signal 0")
def test_it_does_not_outlive_the_program(tmp_path):
    (tmp_path / "sleeper.py").write_text(SLEEPER)
    command = [sys.executable, "-c", LEAVES_EARLY, tmp_path / "pid"]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=True, timeout=60)
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)
