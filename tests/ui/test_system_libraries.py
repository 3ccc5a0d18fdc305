import ctypes
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import PySide6
import pytest

from lsq_gui.ui import system_libraries
from lsq_gui.ui.system_libraries import PLUGIN_LIBRARIES, QT_LIBRARIES, startup_problem

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux is checked")

PYSIDE = Path(PySide6.__file__).parent
RUNTIME = re.compile(r"ld-linux|lib(c|dl|gcc_s|m|pthread|rt|stdc\+\+)\.so")


@pytest.fixture
def absent(monkeypatch, tmp_path):
    """An ordinary user's X11 desktop on Debian. Libraries added to the set fail to load."""
    libraries = set()

    def load(name):
        if name in libraries:
            raise OSError(f"{name}: cannot open shared object file")

    for name in ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "XDG_SESSION_TYPE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    monkeypatch.setattr(ctypes, "CDLL", load)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: {"ID": "debian"})
    return libraries


def test_a_complete_system_has_no_problem(absent):
    assert startup_problem() is None


@pytest.mark.parametrize(
    ("name", "like", "command"),
    [
        ("debian", "", "apt install libegl1 libgl1 libxcb-cursor0"),
        ("linuxmint", "ubuntu debian", "apt install libegl1 libgl1 libxcb-cursor0"),
        ("rocky", "rhel centos fedora", "dnf install libglvnd-egl libglvnd-glx xcb-util-cursor"),
        ("manjaro", "arch", "pacman -S libglvnd xcb-util-cursor"),
        ("opensuse-leap", "suse opensuse", "zypper install libglvnd libxcb-cursor0"),
    ],
)
def test_one_command_installs_all_that_is_missing(absent, monkeypatch, name, like, command):
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: {"ID": name, "ID_LIKE": like})
    absent.update({"libEGL.so.1", "libGL.so.1", "libxcb-cursor.so.0"})
    assert startup_problem().endswith(f"    sudo {command}")


def test_root_is_not_told_to_use_sudo(absent, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    absent.add("libEGL.so.1")
    assert startup_problem().endswith("    apt install libegl1")


def test_an_unknown_distribution_is_given_the_libraries(absent, monkeypatch):
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: {"ID": "gentoo"})
    absent.add("libEGL.so.1")
    assert "libEGL.so.1" in startup_problem()
    assert "sudo" not in startup_problem()


def test_offscreen_needs_qts_own_libraries_and_no_more(absent, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    monkeypatch.delenv("DISPLAY")
    absent.add("libxcb-cursor.so.0")
    assert startup_problem() is None
    absent.add("libEGL.so.1")
    assert startup_problem().endswith("apt install libegl1")


@pytest.mark.parametrize("chosen", ["", "wayland-egl;xcb:nograb"])
def test_either_plugin_will_do_where_qt_falls_back(absent, monkeypatch, chosen):
    monkeypatch.setenv("QT_QPA_PLATFORM", chosen)
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-1")
    absent.add("libwayland-cursor.so.0")
    assert startup_problem() is None
    absent.add("libxcb-cursor.so.0")
    assert startup_problem().endswith("apt install libwayland-cursor0")
    absent.remove("libwayland-cursor.so.0")
    assert startup_problem() is None


@pytest.mark.parametrize("chosen", ["", "xcb", "wayland"])
def test_without_a_display_the_command_line_is_suggested(absent, monkeypatch, chosen):
    monkeypatch.setenv("QT_QPA_PLATFORM", chosen)
    monkeypatch.delenv("DISPLAY")
    assert "no display" in startup_problem()
    assert "lsq-gui fit" in startup_problem()


def test_waylands_default_socket_is_a_display(absent, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_SESSION_TYPE", "wayland")
    monkeypatch.delenv("DISPLAY")
    (tmp_path / "wayland-0").touch()
    assert startup_problem() is None


def test_a_qt_from_a_package_manager_is_trusted(absent, monkeypatch, tmp_path):
    monkeypatch.setattr(PySide6.__spec__, "origin", str(tmp_path / "__init__.py"))
    absent.add("libEGL.so.1")
    assert startup_problem() is None


def test_other_systems_are_left_alone(absent, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.delenv("DISPLAY")
    assert startup_problem() is None


def test_as_a_program_it_reports_a_library_that_really_fails_to_load(tmp_path):
    # The loader stops at this empty file, and so would any import of QtGui.
    (tmp_path / "libEGL.so.1").touch()
    finished = subprocess.run(
        [sys.executable, "-m", system_libraries.__name__],
        env=os.environ | {"QT_QPA_PLATFORM": "offscreen", "LD_LIBRARY_PATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 1
    assert finished.stderr.startswith("lsq-gui needs system libraries")
    assert "libEGL.so.1" in finished.stderr


def linked_system_libraries(binary):
    carried = {path.name: path for path in (PYSIDE / "Qt" / "lib").iterdir()}
    found, pending = set(), [binary]
    while pending:
        listing = subprocess.check_output(["readelf", "-d", pending.pop()], text=True)
        new = set(re.findall(r"\(NEEDED\).*\[(.+)\]", listing)) - found
        found |= new
        pending += [carried[name] for name in new if name in carried]
    return {name for name in found if name not in carried and not RUNTIME.match(name)}


@pytest.mark.skipif(not shutil.which("readelf"), reason="needs readelf, from binutils")
@pytest.mark.skipif(platform.machine() != "x86_64", reason="other wheels link differently")
@pytest.mark.parametrize("plugin", PLUGIN_LIBRARIES)
def test_the_tables_name_exactly_what_the_wheel_links_to(plugin):
    linked = linked_system_libraries(PYSIDE / "Qt" / "plugins" / "platforms" / f"libq{plugin}.so")
    assert linked == set(QT_LIBRARIES | PLUGIN_LIBRARIES[plugin])
