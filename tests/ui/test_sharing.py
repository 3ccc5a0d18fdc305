"""The Export menu and the plots' menus, used through the real menus and file dialogs."""

import base64
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import unicodedata
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

import lsq_gui
from lsq_gui.export.formulas.equations import equation_latex, equation_text
from lsq_gui.ui.plots.card import PlotCard
from lsq_gui.ui.report_pages import _pages
from tests.ui.driving import LEFT, message_codes, settle

needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler is not installed")
Reason = QContextMenuEvent.Reason


def made_up(x="x", y="y"):
    values = np.linspace(0, 6, 40)
    target = np.sin(values) + np.random.default_rng(0).normal(size=40) / 5
    return {x: np.where(np.arange(40) == 2, np.nan, values), y: target}


def export_menu(window):
    window.menus.export.popup(window.geometry().center())
    return window.menus.export


def plot_menu(plot, reason=Reason.Mouse):
    plot.setFocus()
    centre = plot.viewport().rect().center()
    target = plot.viewport() if reason == Reason.Mouse else plot
    QApplication.sendEvent(target, QContextMenuEvent(reason, centre, target.mapToGlobal(centre)))
    return QApplication.activePopupWidget()


def entries(menu):
    return {a.text().replace("&", "").rstrip("…"): a for a in menu.actions() if a.text()}


def pick(window, menu, title, path=None):
    def answer():
        dialog = QApplication.activeModalWidget()
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    assert entries(menu)[title].isEnabled()
    if path:
        QTimer.singleShot(0, answer)
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(entries(menu)[title]).center())
    settle(window)


def poppler(*command):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    return unicodedata.normalize("NFKC", done.stdout)  # spells ligatures out


def svg_texts(path):
    return [text.text.strip() for text in ElementTree.parse(path).iterfind(".//{*}text")]


def test_png_is_light_and_300_dpi_in_the_dark_theme(explore, tmp_path):
    window = explore(made_up())
    window.shell.theme.choose("dark")
    pick(window, plot_menu(window.tab("Explore").fit.plot), "Save as PNG", tmp_path / "fit")
    image = QImage(tmp_path / "fit.png")
    assert (image.width(), image.height()) == (1800, 1200)
    assert round(image.dotsPerMeterX() * 0.0254) == 300
    assert image.pixelColor(400, 200).lightness() > 200
    assert window.controller.notice.text == "Saved fit.png."


def test_menu_key_copies_a_plot_on_a_later_tab(explore):
    window = explore(made_up())
    plot = window.show_tab("Diagnose").views[1].plot
    settle(window)
    QApplication.clipboard().clear()
    pick(window, plot_menu(plot, Reason.Keyboard), "Copy image")
    assert QApplication.clipboard().image().width() == 1800
    listed = [title for title in entries(export_menu(window)) if title.startswith("Plot")]
    window.menus.export.close()
    visible = [card for card in window.findChildren(PlotCard) if card.isVisible()]
    assert listed == [f"Plot: {card.plot.figure.title}" for card in visible]
    assert len(listed) == 4


def test_svg_is_a_vector_that_keeps_the_zoom_and_hostile_names(explore, tmp_path):
    window = explore(made_up("<b>x</b>", 'a"b'))
    plot = window.tab("Explore").fit.plot
    plot.box.setXRange(2.01, 2.09, padding=0)
    plot.box.sigRangeChangedManually.emit([True, False])
    pick(window, plot_menu(plot), "Save as SVG", tmp_path / "fit")
    assert {"<b>x</b>", 'a"b', "2.05", "Least squares"} <= set(svg_texts(tmp_path / "fit.svg"))
    assert "<image" not in (tmp_path / "fit.svg").read_text(encoding="utf-8")
    fonts = [text.get("font-family") for text in ElementTree.parse(tmp_path / "fit.svg").iter()]
    assert {font.rsplit(", ")[-1] for font in fonts if font} == {"sans-serif"}


@needs_poppler
def test_no_page_of_a_pdf_is_blank_or_ends_in_a_heading(qapp, tmp_path):
    section = "<p style='margin: 0'>line</p>" * 50 + "<div style='margin-top: {}px'>last</div>"
    table = "<h2>Heading</h2><table><tr><td>cell</td></tr></table>"
    page = "<h2 style='page-break-before: always'>Start</h2>" + section + table
    html = "".join(page.format(gap) for gap in range(0, 330, 11))
    (path := tmp_path / "pages.pdf").write_bytes(_pages(html, ""))
    pages = [text.split() for text in poppler("pdftotext", "-layout", path, "-").split("\f")[:-1]]
    assert 30 < len(pages) < 60
    assert all(len(words) > 3 and words[-4] != "Heading" for words in pages)


@needs_poppler
def test_pdf_is_a_vector_of_paper_size(explore, tmp_path):
    window, path = explore(made_up(), model="lasso", basis="poly:4"), tmp_path / "path.pdf"
    pick(window, plot_menu(window.tab("Explore").path.plot), "Save as PDF", path)
    assert "Coefficient path" in poppler("pdftotext", path, "-")
    assert "432 x 288 pts" in poppler("pdfinfo", path)
    assert b"/Subtype /Image" not in path.read_bytes()


def test_html_report_is_whole_and_accounts_for_every_row(explore, tmp_path):
    window = explore(made_up("<b>x</b>", "<script>y"), row_filter="`<script>y` < 99")
    window.controller.change(excluded=(9, 10))
    settle(window)
    pick(window, export_menu(window), "Report as HTML", tmp_path / "report")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert not re.search("<b>|<script|href=|<link", page)
    cells = re.findall(r"<td[^>]*>([^<]+)</td>", page[page.index("<h2>Data") :])
    assert cells[:2] == ["37", "Fitted"]
    assert cells[2:5] == ["1", "Left out: &lt;b&gt;x&lt;/b&gt; is empty", "3"]
    assert cells[5:8] == ["2", "Excluded by hand", "10 and 11"]
    sources = [source.split("png;base64,")[1] for source in re.findall('src="([^"]*)"', page)]
    assert [QImage.fromData(base64.b64decode(s)).isNull() for s in sources] == [False] * 9


@needs_poppler
@pytest.mark.parametrize("model", ["ols", "elastic-net"])
def test_pdf_report_has_every_part(explore, tmp_path, model):
    window, path = explore(made_up("<b>x</b>"), model=model, basis="spline:4"), tmp_path / "r.pdf"
    pick(window, export_menu(window), "Report as PDF", path)
    text = poppler("pdftotext", path, "-")
    for part in ("Method", "Coefficients", "Diagnostics", "Equation", "spline2(<b>x</b>)"):
        assert part in text
    listed = [line.split() for line in poppler("pdfimages", "-list", path).splitlines()]
    drawn = [cells[10] for cells in listed if "rgb" in cells and int(cells[12]) < 1000]  # by dpi
    assert len(drawn) == len({cells[10] for cells in listed if "rgb" in cells}) == 9


def test_tables_scripts_and_workbook_are_saved(explore, tmp_path):
    window, folder = explore(made_up(), model="lasso", basis="poly:3"), tmp_path / "out"
    folder.mkdir()
    for title, name in {
        "Coefficients": "weights.xlsx",
        "Coefficient path": "path",
        "Rows with predictions": "rows",
        "Workbook with the formula": "formula",
        "Python script": "a",
        "R script": "b",
    }.items():
        pick(window, export_menu(window), title, folder / name)
    assert window.controller.notice.text == "Saved b.R, with its rows in b-data.csv."
    assert {path.name for path in folder.iterdir()} == {
        *("weights.xlsx", "path.csv", "rows.csv", "formula.xlsx"),
        *("a.py", "a-data.csv", "b.R", "b-data.csv"),
    }
    weights = pl.read_excel(folder / "weights.xlsx")["coefficient"]
    assert weights.to_list() == pytest.approx(window.controller.shown.coefficients, rel=1e-14)


def test_equations_are_copied(explore):
    window, clipboard = explore(made_up()), QApplication.clipboard()
    for notation, write in (("text", equation_text), ("LaTeX", equation_latex)):
        pick(window, export_menu(window), f"Copy equation as {notation}")
        assert clipboard.text() == write(window.controller.shown)
    pick(window, export_menu(window), "Copy spreadsheet formula")
    assert clipboard.text().startswith("=IF((COUNT(A2:A2)=1),")
    assert window.controller.notice.text == "Copied the formula. It reads x in A2."


def test_nothing_stale_is_exported(explore):
    window = explore(made_up())
    menu = export_menu(window)
    window.controller.change(transform="log")  # which fails, since y is negative in places
    settle(window)
    QApplication.clipboard().setText("mine")
    pick(window, menu, "Copy equation as text")
    assert QApplication.clipboard().text() == "mine"
    assert "not_exported" in message_codes(window)
    for open_menu in (
        lambda: export_menu(window),
        lambda: plot_menu(window.tab("Explore").fit.plot),
    ):
        menu = open_menu()
        assert not any(action.isEnabled() for action in menu.actions())
        QTest.keyClick(menu, Qt.Key.Key_Escape)


@needs_poppler
@pytest.mark.slow
def test_pictures_are_the_same_on_a_screen_of_72_dpi(tmp_path):
    def exported(dpi):
        (folder := tmp_path / str(dpi)).mkdir()
        screen = {"name": "one", "width": 1600, "height": 1000, "logicalBaseDpi": dpi}
        (folder / "screen.json").write_text(json.dumps({"screens": [screen | {"logicalDpi": dpi}]}))
        platform = {"QT_QPA_PLATFORM": f"offscreen:configfile={folder / 'screen.json'}"}
        command = [sys.executable, "-m", "tests.ui.exporting_elsewhere", folder]
        subprocess.run(command, env=os.environ | platform, check=True, capture_output=True)
        for name in ("plot", "report"):
            poppler("pdftoppm", "-png", "-r", "50", folder / f"{name}.pdf", folder / name)
        return {path.name: QImage(path) for path in [*folder.glob("*.png"), folder / "plot.svg"]}

    usual, low = exported(96), exported(72)
    assert len(usual) >= 5
    assert [name for name in usual if usual[name] != low.get(name)] == []


@pytest.mark.parametrize("name", ["*", "^.*$", "µg/mL", "a\x01b\x1b", "n" * 100_000], ids=range(5))
def test_any_names_and_levels_are_exported(explore, tmp_path, name):
    rng = np.random.default_rng(0)
    data = {
        name: rng.normal(size=30),
        f"{name}$": np.arange(30).astype("datetime64[D]"),
        f"^{name}$": ["x" * 1_000_000, "b\x02", "*"] * 10,
        "y": rng.normal(size=30),
    }
    window = explore(pl.DataFrame(data), computed={"c": f'"{name}" ^ 2'} if len(name) < 9 else {})
    assert window.controller.error is None
    for title in ("Data", "Diagnose", "Predict", "Explore"):
        window.show_tab(title)
        settle(window).grab()
    for title, file in {
        "Report as HTML": "report.html",
        "Report as PDF": "report.pdf",
        "Coefficients": "coefficients.xlsx",
        "Rows with predictions": "rows.xlsx",
        "Workbook with the formula": "formula.xlsx",
        "Python script": "fit.py",
        "R script": "fit.R",
        "Copy spreadsheet formula": None,
        "Copy equation as LaTeX": None,
    }.items():
        pick(window, export_menu(window), title, file and tmp_path / file)
        assert window.controller.notice.code in ("saved", "copied"), window.controller.notice
    pick(window, export_menu(window), "Rows with predictions", tmp_path / "rows.csv")
    assert pl.read_csv(tmp_path / "rows.csv").height == 30
    assert lsq_gui.read(tmp_path / "rows.xlsx")["y"].to_numpy() == pytest.approx(data["y"])
    page = re.sub(r'src="[^"]*"', "", (tmp_path / "report.html").read_text(encoding="utf-8"))
    assert len(page) < 30_000
    assert not re.search("[\x00-\x08\x1b]", page)
    for place, card in enumerate(c for c in window.findChildren(PlotCard) if c.isVisible()):
        if card.plot.figure:
            pick(window, plot_menu(card.plot), "Save as SVG", path := tmp_path / f"{place}.svg")
            assert max(map(len, svg_texts(path))) < 200
    script = runpy.run_path(str(tmp_path / "fit.py"))
    assert script["predicted"] == pytest.approx(script["data"]["lsq_gui"].to_numpy())
    assert name != "µg/mL" or "ug_mL" in script["data"]
