"""The launcher. That of Windows needs Windows, and is not tested."""

import configparser
import plistlib
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from lsq_gui.cli import main
from lsq_gui.ui import desktop


def test_on_linux_the_entry_starts_the_program_for_projects(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setattr(sys, "platform", "linux")
    assert main(["--add-launcher"]) == 0
    (entry := configparser.ConfigParser(interpolation=None)).read(
        tmp_path / "applications/lsq-gui.desktop"
    )
    command = shlex.split(entry["Desktop Entry"]["Exec"].replace("%f", "--help"))
    (tmp_path / "numpy.py").write_text("raise SystemExit('a stray file was imported')")
    assert b"usage: lsq-gui" in subprocess.check_output(command, cwd=tmp_path)
    kind = ElementTree.parse(tmp_path / "mime/packages/lsq-gui.xml").getroot()[0]
    assert (f"{kind.get('type')};", kind[-1].get("pattern")) == (
        entry["Desktop Entry"]["MimeType"],
        "*.lsq",
    )
    assert (tmp_path / "icons/hicolor/scalable/apps/lsq-gui.svg").is_file()
    assert "lsq-gui.desktop" in capsys.readouterr().out


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell")
def test_on_macos_the_bundle_starts_the_program_for_projects(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    contents = desktop._on_macos() / "Contents"
    about = plistlib.loads((contents / "Info.plist").read_bytes())
    assert about["CFBundleDocumentTypes"][0]["CFBundleTypeExtensions"] == ["lsq"]
    assert b"usage: lsq-gui" in subprocess.check_output(
        [contents / "MacOS" / about["CFBundleExecutable"], "--help"]
    )
    assert (contents / "Resources" / about["CFBundleIconFile"]).read_bytes().startswith(b"icns")
