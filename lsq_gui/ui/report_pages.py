"""Saves a report as HTML, or lays it out on pages as PDF."""

import time
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEventLoop, QLocale, QMarginsF, QRectF, QSize, QSizeF, Qt, QUrl
from PySide6.QtGui import (
    QFont,
    QImage,
    QPageLayout,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)

from lsq_gui.export.report import Report
from lsq_gui.files import save_bytes
from lsq_gui.progress import checkpoint
from lsq_gui.ui.pictures import UNITS_AN_INCH, opened_buffer, png_bytes
from lsq_gui.ui.theme import LIGHT

PLOT_SIZE = QSize(440, 297)  # two side by side
_FOOTER = 24
_TURN = 0.005  # seconds, in which the window can take the GIL as often as it needs
_UNDER_A_HEADING = 50  # room for a table's header and its first row


def _embed_pictures(document: QTextDocument, painter: QPainter) -> None:
    """Qt holds the GIL while it compresses a page's pictures, but compresses each only once.

    Drawing them first, one by one and off the page, lets the window have a turn in between.
    """
    for look in document.allFormats():
        if look.isImageFormat():
            checkpoint()
            address = QUrl(look.toImageFormat().name())
            image = document.resource(QTextDocument.ResourceType.ImageResource, address)
            time.sleep(_TURN)
            painter.drawImage(QRectF(-9999, 0, 1, 1), image)
            time.sleep(_TURN)


def _paginated(document: QTextDocument, height: int) -> list[int]:
    """The pages that hold something, once no heading is left at the foot of one."""
    layout, block, pages = document.documentLayout(), document.begin(), set[int]()
    while block.isValid():
        checkpoint()
        box, look = layout.blockBoundingRect(block), block.blockFormat()
        is_at_foot = box.top() // height < (box.bottom() + _UNDER_A_HEADING) // height
        if look.headingLevel() and is_at_foot:
            look.setPageBreakPolicy(QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore)
            look.setTopMargin(2)  # at 0, the page before gets a hidden copy
            QTextCursor(block).setBlockFormat(look)
            document.setPageSize(document.pageSize())  # Qt's partial layout loses page breaks
            box = layout.blockBoundingRect(block)
        if block.text().strip():
            pages.update(range(int(box.top() // height), int((box.bottom() - 1) // height) + 1))
        block = block.next()
    return sorted(pages)


def _pages(html: str, title: str) -> bytes:
    QEventLoop()  # gives this worker the event dispatcher that Qt's text layout asks for
    writer = QPdfWriter(buffer := opened_buffer())
    is_letter = QLocale().measurementSystem() == QLocale.MeasurementSystem.ImperialUSSystem
    writer.setPageSize(QPageSize.PageSizeId.Letter if is_letter else QPageSize.PageSizeId.A4)
    writer.setPageMargins(QMarginsF(18, 15, 18, 10), QPageLayout.Unit.Millimeter)
    writer.setResolution(UNITS_AN_INCH)
    writer.setTitle(title)
    writer.setCreator("lsq-gui")
    document, font = QTextDocument(), QFont()
    font.setPixelSize(11)  # points would follow the screen's resolution
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setFeature(QFont.Tag("calt"), 0)  # such glyphs, minus signs among them, copy as nothing
    document.setDefaultFont(font)
    document.setDocumentMargin(0)
    document.setIndentWidth(16)
    document.setUseDesignMetrics(True)
    document.setHtml(html)
    width, height = writer.width(), writer.height() - _FOOTER
    document.setPageSize(QSizeF(width, height))
    pages = _paginated(document, height)
    with QPainter(writer) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        _embed_pictures(document, painter)
        for done, page in enumerate(pages):
            checkpoint("Saving", done / len(pages))
            if done:
                writer.newPage()
            painter.save()
            painter.translate(0, -page * height)
            document.drawContents(painter, QRectF(0, page * height, width, height))
            painter.restore()
            painter.setFont(font)
            painter.setPen(LIGHT.of("muted"))
            corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom
            painter.drawText(
                QRectF(0, height, width, _FOOTER), corner, f"{done + 1} of {len(pages)}"
            )
    return bytes(buffer.data().data())


def save_report(report: Report, images: Sequence[QImage], path: Path) -> None:
    """As PDF if the name ends in .pdf, else as HTML. Needs no widget, so it runs on a worker."""
    is_paged = path.suffix.lower() == ".pdf"
    html = report.html([png_bytes(image) for image in images], is_paged)
    save_bytes(_pages(html, report.values["title"]) if is_paged else html.encode(), path)
