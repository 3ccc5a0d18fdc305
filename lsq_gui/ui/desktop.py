"""Adds lsq-gui to the desktop's launcher, and has it open .lsq files. For this user only."""

import os
import plistlib
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

lazy from PySide6.QtCore import QSettings, QSize
lazy from PySide6.QtGui import QImageReader

from lsq_gui.files import RESOURCES, save_bytes
from lsq_gui.messages import InputError

NAME, _MIME = "lsq-gui", "application/x-lsq-gui"
_ABOUT, _PROJECT = "Explore a regression", "lsq-gui project"


def _save_icon(path: Path) -> None:
    reader = QImageReader(str(RESOURCES / "icons" / "app.svg"))
    reader.setScaledSize(QSize(256, 256))
    path.parent.mkdir(parents=True, exist_ok=True)
    reader.read().save(str(path))


def _write(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    save_bytes(content.encode() if isinstance(content, str) else content, path)


def _tell(program: str, *arguments: object) -> None:
    """Of the change, so that no new login is needed. Not every desktop has the program."""
    if shutil.which(program):
        subprocess.run([program, *map(str, arguments)], capture_output=True, check=False)


def _on_linux() -> Path:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    # An Exec key quotes as a shell does, and then doubles its backslashes and percent signs.
    python = "".join(f"\\{c}" if c in '"`$\\' else c for c in sys.executable)
    python = python.replace("\\", "\\\\").replace("%", "%%")
    entry = {
        "Type": "Application",
        "Name": NAME,
        "Comment": _ABOUT,
        "Exec": f'"{python}" -P -m lsq_gui %f',
        "Icon": NAME,
        "MimeType": f"{_MIME};",
        "Categories": "Science;Math;",
        "StartupWMClass": NAME,
    }
    launcher = data / "applications" / f"{NAME}.desktop"
    _write(launcher, "[Desktop Entry]\n" + "".join(f"{key}={own}\n" for key, own in entry.items()))
    _write(
        data / "icons/hicolor/scalable/apps" / f"{NAME}.svg",
        (RESOURCES / "icons" / "app.svg").read_bytes(),
    )
    _write(
        data / "mime" / "packages" / f"{NAME}.xml",
        '<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">'
        f'<mime-type type="{_MIME}"><comment>{_PROJECT}</comment><icon name="{NAME}"/>'
        '<sub-class-of type="application/zip"/><glob pattern="*.lsq"/></mime-type></mime-info>\n',
    )
    _tell("update-mime-database", data / "mime")
    _tell("update-desktop-database", launcher.parent)
    return launcher


def _on_macos() -> Path:
    bundle = Path.home() / "Applications" / f"{NAME}.app"
    opens = {
        "CFBundleTypeName": _PROJECT,
        "CFBundleTypeExtensions": ["lsq"],
        "CFBundleTypeRole": "Editor",
    }
    about = {
        "CFBundleName": NAME,
        "CFBundleIdentifier": f"org.{NAME}.launcher",
        "CFBundlePackageType": "APPL",
        "CFBundleExecutable": NAME,
        "CFBundleIconFile": "app.icns",
        "CFBundleDocumentTypes": [opens],
    }
    _write(bundle / "Contents" / "Info.plist", plistlib.dumps(about))
    script = bundle / "Contents" / "MacOS" / NAME
    _write(script, f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m lsq_gui "$@"\n')
    script.chmod(0o755)
    _save_icon(bundle / "Contents" / "Resources" / "app.icns")
    return bundle


def _on_windows() -> Path:
    """With pythonw, which opens no console."""
    python, data = Path(sys.executable).with_name("pythonw.exe"), Path(os.environ["APPDATA"])
    _save_icon(icon := data / NAME / "app.ico")
    classes = QSettings(r"HKEY_CURRENT_USER\Software\Classes", QSettings.Format.NativeFormat)
    for key, value in {
        ".lsq": NAME,
        NAME: _PROJECT,
        f"{NAME}/DefaultIcon": str(icon),
        f"{NAME}/shell/open/command": f'"{python}" -P -m lsq_gui "%1"',
    }.items():
        classes.setValue(f"{key}/Default", value)
    link = data / "Microsoft" / "Windows" / "Start Menu" / "Programs" / f"{NAME}.lnk"
    script = (
        "$s = (New-Object -ComObject WScript.Shell).CreateShortcut($env:LSQ_LINK); "
        "$s.TargetPath = $env:LSQ_PYTHON; $s.Arguments = '-P -m lsq_gui'; "
        "$s.IconLocation = $env:LSQ_ICON; $s.Save()"
    )
    paths = {"LSQ_LINK": str(link), "LSQ_PYTHON": str(python), "LSQ_ICON": str(icon)}
    subprocess.run(
        ["powershell", "-NoProfile", "-Command", script], env=os.environ | paths, check=True
    )
    return link


def add_launcher() -> str:
    """Says what it has added."""
    try:
        path = {"darwin": _on_macos, "win32": _on_windows}.get(sys.platform, _on_linux)()
    except (OSError, subprocess.CalledProcessError) as error:
        raise InputError(f"The launcher could not be added: {error}") from error
    return f"Added {path}. A double click now opens .lsq files."
