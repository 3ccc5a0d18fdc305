"""Light and dark colours, and the style sheet and icons made from them."""

from dataclasses import asdict, dataclass, replace
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPalette
lazy import qtawesome

from lsq_gui.files import RESOURCES
from lsq_gui.views.figure import Colour


@dataclass(frozen=True)
class Colours:
    window: str
    surface: str
    hover: str
    tint: str
    border: str
    edge: str
    grid: str
    ink: str
    muted: str
    disabled: str
    faint: str
    points: str
    accent: str
    on_accent: str
    second: str
    danger: str
    warning: str
    terms: tuple[str, ...]  # after Okabe and Ito's and Paul Tol's colour-blind-safe sets
    solid: str = "#2f72e0"
    scale: float = 1.0  # of text and marks in the middle of the window

    def of(self, colour: Colour | str, opacity: float = 1.0) -> QColor:
        name = (
            getattr(self, colour)
            if isinstance(colour, str)
            else self.terms[colour % len(self.terms)]
        )
        found = QColor(name)
        found.setAlphaF(opacity)
        return found


# fmt: off
LIGHT = Colours(
    window="#f3f4f7", surface="#ffffff", hover="#eceff4", tint="#e2ebfb", border="#dfe2e8",
    edge="#c9ced8", grid="#eef0f4", ink="#1d2330", muted="#626c7d", disabled="#a3aab7",
    faint="#c3c9d4", points="#566278", accent="#2467d6", on_accent="#ffffff", second="#d57a00",
    danger="#c9362b", warning="#a96500",
    terms=("#0072b2", "#e08f00", "#009e73", "#d55e00", "#c2679b", "#3aa3dd", "#4a3aa0", "#8f8f2a",
           "#882255", "#117733", "#8a6642"),
)
DARK = Colours(
    window="#15181e", surface="#1e222a", hover="#2a303b", tint="#233450", border="#2d333e",
    edge="#414958", grid="#282d37", ink="#e6e9ef", muted="#9aa4b5", disabled="#5d6677",
    faint="#495263", points="#a9b4c7", accent="#66a3ff", on_accent="#0d1420", second="#f0a63c",
    danger="#ff7a70", warning="#f0b24a",
    terms=("#4da6e0", "#f0ae2e", "#2cc49a", "#f57f3d", "#e090bd", "#99ddff", "#a195f0", "#c9c955",
           "#e06c8f", "#6cc46c", "#c9a27a"),
)
# fmt: on


_PRESENTING = 1.45
_PRESENTING_STYLE = """
#middle QLabel { font-size: 17px; }
#middle FactCard QLabel, #middle FactCard QLabel[role] { font-size: 13px; }
#middle QLabel[role="small"] { font-size: 14px; }
#middle QLabel[role="large"], #middle QLabel[role="title"] { font-size: 18px; }
"""


class Theme(QObject):
    """Follows the system, unless light or dark was chosen."""

    changed = Signal()

    def __init__(self, parent: QObject, choice: str = "system") -> None:
        super().__init__(parent)
        self.choice, self.colours, self.is_presenting = choice, LIGHT, False
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._update)
        self._update()

    def choose(self, choice: str) -> None:
        self.choice = choice
        self._update()

    def set_presenting(self, is_on: bool) -> None:
        self.is_presenting = is_on
        self._update()

    def _update(self) -> None:
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        is_dark = self.choice == "dark" or (self.choice == "system" and system_is_dark)
        self.colours = DARK if is_dark else LIGHT
        if self.is_presenting:  # a projector washes faint colours out
            own = self.colours
            self.colours = replace(own, scale=_PRESENTING, muted=own.ink, faint=own.disabled)
        self.changed.emit()

    def style_sheet(self) -> str:
        template = Template((RESOURCES / "style.qss").read_text(encoding="utf-8"))
        sheet = template.substitute(asdict(self.colours), icons=(RESOURCES / "icons").as_posix())
        return sheet + _PRESENTING_STYLE * self.is_presenting

    def palette(self) -> QPalette:
        """For the little that style sheets do not reach."""
        colours, role = self.colours, QPalette.ColorRole
        palette = QPalette(colours.of("surface"), colours.of("window"))
        for roles, name in (
            ((role.Text, role.WindowText, role.ButtonText, role.HighlightedText), "ink"),
            ((role.Base, role.AlternateBase), "surface"),
            ((role.PlaceholderText,), "muted"),
            ((role.Highlight,), "tint"),
            ((role.Link, role.Accent), "accent"),
        ):
            for each in roles:
                palette.setColor(each, colours.of(name))
        return palette

    def icon(self, name: str, colour: str = "muted") -> QIcon:
        """One of the Material Design icons."""
        icon: QIcon = qtawesome.icon(f"mdi6.{name}", color=self.colours.of(colour))
        return icon
