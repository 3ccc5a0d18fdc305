"""The built-in curves to choose from, each with its picture and its rank on the data."""

from functools import partial

from PySide6.QtCore import QPointF, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QGridLayout, QToolButton

from lsq_gui.analysis.spec.curves import built_in
from lsq_gui.ui.plots.card import QueryView
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import tip
from lsq_gui.views.context import Unavailable
from lsq_gui.views.explore.gallery import picture, standings

_PICTURE, _TILE, _COLUMNS = QSize(84, 44), QSize(158, 96), 4


class CurveGallery(QueryView):
    picked = Signal(str)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, lambda: standings, self._show)
        self.tiles: dict[str, QToolButton] = {}
        self._curves: dict[str, str] = {}
        grid = QGridLayout(self)
        grid.setSpacing(2)
        for place, (name, kind) in enumerate(built_in().items()):
            self.tiles[name] = tile = QToolButton()
            tile.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            tile.setIconSize(_PICTURE)
            tile.setFixedSize(_TILE)
            tile.setCheckable(True)
            tile.setToolTip(tip(" + ".join(filter(None, [kind.formula, kind.each]))))
            tile.clicked.connect(partial(self._pick, name))
            grid.addWidget(tile, *divmod(place, _COLUMNS))
        self._show({})

    def _pick(self, name: str) -> None:
        self.picked.emit(self._curves.get(name, name))

    def _icon(self, name: str, is_best: bool) -> QIcon:
        pixmap = QPixmap(_PICTURE * 2)
        pixmap.fill(Qt.GlobalColor.transparent)
        heights, width, height = picture(name), pixmap.width() - 8, pixmap.height() - 8
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(self.shell.theme.colours.of("accent" if is_best else "muted"), 4))
            painter.drawPolyline(
                [
                    QPointF(4 + width * k / len(heights), 4 + height * (1 - y))
                    for k, y in enumerate(heights.tolist())
                ]
            )
        return QIcon(pixmap)

    def _show(self, found: dict[str, tuple[str, str]] | Unavailable) -> None:
        if isinstance(found, Unavailable):
            found = {name: (name, found.reason[:20]) for name in self.tiles}
        self._curves = {name: curve for name, (curve, _) in found.items()}
        for name, tile in self.tiles.items():
            standing = found.get(name, ("", ""))[1]
            tile.setText(f"{built_in()[name].title}\n{standing}")
            tile.setIcon(self._icon(name, standing.startswith(("1.", "2.", "3."))))
            tile.setChecked(name == self.shell.controller.spec.curve.curve.partition(":")[0])
