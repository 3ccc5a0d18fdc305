"""Takes the manual's pictures from the real window."""

import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

import lsq_gui
from lsq_gui.analysis.samples import SAMPLES
from lsq_gui.teaching.lessons import lessons

FOLDER = Path(__file__).parent / "images"
# File: (sample, theme, tab, settings)
PICTURES = {
    "curve": ("ELISA", "light", "Explore", {}),
    "yes-or-no": ("Election", "light", "Explore", {}),
    "explore-dark": ("Diabetes", "dark", "Explore", {"lam": "1se"}),
    "basis": ("Noisy sine", "light", "Explore", {"model": "lasso", "lam": 0.01}),
    "diagnose": ("Engel", "light", "Diagnose", {}),
    "effects": ("Penguins", "light", "Effects/Features", {"model": "auto", "lam": "evidence"}),
    "means": ("Penguins", "light", "Effects/Group means", {}),
    "data": ("Penguins", "light", "Data", {}),
    "predict": ("Penguins", "light", "Predict", {}),
}

FRAMES = 16


def settled(window):
    """QTest.qWait would hold the GIL, and starve the work that it waits for."""
    quiet = 0
    while quiet < 30:
        time.sleep(0.01)
        QApplication.processEvents()
        quiet = 0 if window.controller.working else quiet + 1
    return window


def open_sample(window, title, **settings):
    sample = next(sample for sample in SAMPLES if sample.title == title)
    window.controller.open_sample(replace(sample, spec=sample.spec.changed(**settings), note=""))
    settled(window)


def animate(window, scratch):
    """λ there and back, as a GIF. ImageMagick joins the frames."""
    open_sample(window, "Diabetes")
    window.show_tab("Explore")
    slider, frames = window.parameters.slider, []
    for k in range(FRAMES):
        slider.setValue(round(slider.maximum() * (0.97 - 0.6 * k / FRAMES)))
        frames.append(f"{scratch}/{k}.png")
        settled(window).grab().save(frames[-1])
    loop = [*frames, *frames[-2:0:-1]]
    look = ["-resize", "920", "+dither", "-remap", frames[-1], "-fuzz", "2%", "-layers", "Optimize"]
    subprocess.run(["convert", "-delay", "15", *loop, *look, FOLDER / "drag.gif"], check=True)


with tempfile.TemporaryDirectory() as scratch:
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
    FOLDER.mkdir(exist_ok=True)
    window = lsq_gui.explore()
    window.resize(1380, 840)
    for name, (title, theme, place, settings) in PICTURES.items():
        open_sample(window, title, **settings)
        window.shell.theme.choose(theme)
        tab, _, page = place.partition("/")
        shown = window.show_tab(tab)
        if page:
            shown.show_page(page)
        settled(window).grab().save(str(FOLDER / f"{name}.png"))
    window.controller.commit(lessons()[0].load(1))
    settled(window).grab().save(str(FOLDER / "lesson.png"))
    animate(window, scratch)
    window.close()
