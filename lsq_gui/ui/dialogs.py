"""Asks for files to open and to save."""

from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QWidget

from lsq_gui.data import FILE_SUFFIXES

DATA_FILES = f"Data ({' '.join(f'*{suffix}' for suffix in FILE_SUFFIXES)});;All files (*)"
TABLE_FILES = {"CSV": "csv", "Excel workbook": "xlsx"}


def settings() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "lsq-gui", "lsq-gui")


def _folder() -> str:
    return str(settings().value("folder", ""))


def _remembered(names: list[str]) -> Path | None:
    if not (names and names[0]):
        return None
    settings().setValue("folder", str(Path(names[0]).parent))
    return Path(names[0])


def ask_to_open(parent: QWidget, title: str, kinds: str = DATA_FILES) -> Path | None:
    return _remembered([QFileDialog.getOpenFileName(parent, title, _folder(), kinds)[0]])


def ask_to_save(parent: QWidget, title: str, stem: str, kinds: dict[str, str]) -> Path | None:
    """`kinds` maps descriptions to suffixes. The suffix is added before asking to overwrite."""
    filters = {f"{description} (*.{suffix})": suffix for description, suffix in kinds.items()}
    dialog = QFileDialog(parent, title, _folder(), ";;".join(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(kinds.values())))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
    dialog.selectFile(stem)
    names = dialog.selectedFiles() if dialog.exec() else []
    dialog.deleteLater()
    return _remembered(names)
