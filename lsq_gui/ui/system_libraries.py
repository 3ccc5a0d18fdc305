"""Find out why Qt could not start on this Linux system, before it aborts the process."""

import ctypes
import importlib.util
import os
import platform
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Packages(NamedTuple):
    """The package that holds one library, under each package manager."""

    apt: str
    dnf: str
    pacman: str
    zypper: str


# What `readelf -d` shows that PySide6's wheel links to and does not carry, less the C and C++
# runtimes. A test compares these tables with the installed wheel.
QT_LIBRARIES = {
    "libdbus-1.so.3": Packages("libdbus-1-3", "dbus-libs", "dbus", "libdbus-1-3"),
    "libEGL.so.1": Packages("libegl1", "libglvnd-egl", "libglvnd", "libglvnd"),
    "libfontconfig.so.1": Packages("libfontconfig1", "fontconfig", "fontconfig", "fontconfig"),
    "libfreetype.so.6": Packages("libfreetype6", "freetype", "freetype2", "libfreetype6"),
    "libGL.so.1": Packages("libgl1", "libglvnd-glx", "libglvnd", "libglvnd"),
    "libglib-2.0.so.0": Packages("libglib2.0-0", "glib2", "glib2", "libglib-2_0-0"),
    "libgthread-2.0.so.0": Packages("libglib2.0-0", "glib2", "glib2", "libgthread-2_0-0"),
    "libX11.so.6": Packages("libx11-6", "libX11", "libx11", "libX11-6"),
    "libxkbcommon.so.0": Packages("libxkbcommon0", "libxkbcommon", "libxkbcommon", "libxkbcommon0"),
    "libz.so.1": Packages("zlib1g", "zlib", "zlib", "libz1"),
    "libzstd.so.1": Packages("libzstd1", "libzstd", "zstd", "libzstd1"),
}
PLUGIN_LIBRARIES = {
    "xcb": {
        "libX11-xcb.so.1": Packages("libx11-xcb1", "libX11-xcb", "libx11", "libX11-xcb1"),
        "libxcb.so.1": Packages("libxcb1", "libxcb", "libxcb", "libxcb1"),
        "libxcb-cursor.so.0": Packages(
            "libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor", "libxcb-cursor0"
        ),
        "libxcb-icccm.so.4": Packages(
            "libxcb-icccm4", "xcb-util-wm", "xcb-util-wm", "libxcb-icccm4"
        ),
        "libxcb-image.so.0": Packages(
            "libxcb-image0", "xcb-util-image", "xcb-util-image", "libxcb-image0"
        ),
        "libxcb-keysyms.so.1": Packages(
            "libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms", "libxcb-keysyms1"
        ),
        "libxcb-randr.so.0": Packages("libxcb-randr0", "libxcb", "libxcb", "libxcb-randr0"),
        "libxcb-render.so.0": Packages("libxcb-render0", "libxcb", "libxcb", "libxcb-render0"),
        "libxcb-render-util.so.0": Packages(
            "libxcb-render-util0",
            "xcb-util-renderutil",
            "xcb-util-renderutil",
            "libxcb-render-util0",
        ),
        "libxcb-shape.so.0": Packages("libxcb-shape0", "libxcb", "libxcb", "libxcb-shape0"),
        "libxcb-shm.so.0": Packages("libxcb-shm0", "libxcb", "libxcb", "libxcb-shm0"),
        "libxcb-sync.so.1": Packages("libxcb-sync1", "libxcb", "libxcb", "libxcb-sync1"),
        "libxcb-util.so.1": Packages("libxcb-util1", "xcb-util", "xcb-util", "libxcb-util1"),
        "libxcb-xfixes.so.0": Packages("libxcb-xfixes0", "libxcb", "libxcb", "libxcb-xfixes0"),
        "libxcb-xkb.so.1": Packages("libxcb-xkb1", "libxcb", "libxcb", "libxcb-xkb1"),
        "libxkbcommon-x11.so.0": Packages(
            "libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11", "libxkbcommon-x11-0"
        ),
    },
    "wayland": {
        "libwayland-client.so.0": Packages(
            "libwayland-client0", "libwayland-client", "wayland", "libwayland-client0"
        ),
        "libwayland-cursor.so.0": Packages(
            "libwayland-cursor0", "libwayland-cursor", "wayland", "libwayland-cursor0"
        ),
    },
    "offscreen": {},
}

# Keyed by ID or ID_LIKE in /etc/os-release, which is how derived distributions name their parent.
PACKAGE_MANAGERS = {
    "debian": "apt",
    "ubuntu": "apt",
    "fedora": "dnf",
    "rhel": "dnf",
    "arch": "pacman",
    "suse": "zypper",
    "opensuse": "zypper",
}

NO_DISPLAY = (
    "There is no display to open the window on. Start lsq-gui from a desktop, or connect with "
    "`ssh -X`.\nTo fit a model without a window, use `lsq-gui fit FILE`."
)


def startup_problem() -> str | None:
    """Return what would keep Qt from starting, with the remedy, or None if nothing is known to."""
    if sys.platform != "linux":
        return None
    plugins = [plugin for plugin in _plugins_qt_would_try() if _has_display(plugin)]
    if not plugins:
        return NO_DISPLAY
    if not _qt_is_from_a_wheel():
        return None
    shortfalls = []
    for plugin in plugins:
        needed = QT_LIBRARIES | PLUGIN_LIBRARIES.get(plugin, {})
        missing = {name: packages for name, packages in needed.items() if not _loads(name)}
        if not missing:
            return None
        shortfalls.append(missing)
    return _describe(shortfalls[0])


def _plugins_qt_would_try() -> list[str]:
    # The variable is a list of fallbacks, each with options: "wayland-egl;xcb:nograb".
    entries = os.environ.get("QT_QPA_PLATFORM", "").lower().split(";")
    if chosen := [entry.partition(":")[0].partition("-")[0] for entry in entries if entry]:
        return chosen
    if os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland":
        return ["wayland", "xcb"]
    return ["xcb"]


def _has_display(plugin: str) -> bool:
    if plugin == "xcb":
        return bool(os.environ.get("DISPLAY"))
    if plugin == "wayland":
        named = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("WAYLAND_SOCKET")
        return bool(named) or Path(os.environ.get("XDG_RUNTIME_DIR", ""), "wayland-0").exists()
    return True


def _qt_is_from_a_wheel() -> bool:
    """A Qt from conda, Nix or the distribution brings its libraries, in places of its own."""
    spec = importlib.util.find_spec("PySide6")
    return bool(spec and spec.origin and (Path(spec.origin).parent / "Qt" / "lib").is_dir())


def _loads(library: str) -> bool:
    # Qt is about to load the same libraries, so this costs the launch next to nothing.
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _describe(missing: dict[str, Packages]) -> str:
    cause = f"lsq-gui needs system libraries that could not be loaded: {', '.join(missing)}."
    manager = _package_manager()
    if manager is None:
        return f"{cause}\nInstall the packages that provide them, then start it again."
    command = _install_command(manager, missing.values())
    return f"{cause}\nInstall them with this command, then start it again:\n\n    {command}"


def _package_manager() -> str | None:
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return None
    family = [release["ID"], *release.get("ID_LIKE", "").split()]
    return next((PACKAGE_MANAGERS[name] for name in family if name in PACKAGE_MANAGERS), None)


def _install_command(manager: str, packages: Iterable[Packages]) -> str:
    names = sorted({getattr(package, manager) for package in packages})
    # Root is the usual user of a container, which seldom has sudo.
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    return " ".join([*sudo, manager, "-S" if manager == "pacman" else "install", *names])


if __name__ == "__main__":
    if problem := startup_problem():
        sys.exit(problem)
