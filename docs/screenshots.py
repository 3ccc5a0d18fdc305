"""Takes the manual's pictures from the real window."""

import tempfile
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtTest import QTest

import lsq_gui
from lsq_gui.analysis.samples import SAMPLES

FOLDER = Path(__file__).parent / "images"
# File: (sample, theme, tab, settings)
PICTURES = {
    "explore-light": ("Diabetes", "light", "Explore", {}),
    "explore-dark": ("Diabetes", "dark", "Explore", {"lam": "1se"}),
    "basis": ("Noisy sine", "light", "Explore", {"model": "lasso", "lam": 0.01}),
    "diagnose": ("Engel", "light", "Diagnose", {}),
    "effects": ("Penguins", "light", "Effects", {"model": "auto", "lam": "evidence"}),
    "means": ("Penguins", "light", "Effects/Group means", {}),
    "data": ("Penguins", "light", "Data", {}),
    "predict": ("Penguins", "light", "Predict", {}),
}

with tempfile.TemporaryDirectory() as scratch:
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
    FOLDER.mkdir(exist_ok=True)
    window = lsq_gui.explore()
    window.resize(1380, 840)
    for name, (title, theme, tab, settings) in PICTURES.items():
        sample = next(sample for sample in SAMPLES if sample.title == title)
        window.controller.open_sample(
            replace(sample, spec=sample.spec.changed(**settings), note="")
        )
        window.shell.theme.choose(theme)
        tab, _, page = tab.partition("/")
        shown = window.show_tab(tab)
        if page:
            shown.show_page(page)
        while window.controller.working:
            QTest.qWait(50)
        QTest.qWait(300)
        window.grab().save(str(FOLDER / f"{name}.png"))
    window.close()
