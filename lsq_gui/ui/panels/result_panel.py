"""The Result panel: how good the model is, its equation, and its terms."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QTabBar

from lsq_gui.analysis.comparison.search import automatic_rival
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.models import MODELS
from lsq_gui.ui.panels.advice_card import AdviceCard
from lsq_gui.ui.panels.term_table import TermTable
from lsq_gui.ui.plots.card import QueryView
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import (
    Growing,
    IconButton,
    ShortLabel,
    button,
    column,
    heading,
    holding,
    label,
    row,
    tip,
)
from lsq_gui.views.result import ResultSummary, Terms, summary
lazy from lsq_gui.export.formulas.equations import equation_text

_PAGES = {
    "coefficients": "Terms",
    "standardised": "Scaled",
    "intervals": "Intervals",
    "tests": "Tests",
}
_PAGE_TIPS = {
    "coefficients": "Coefficients in the data's own units",
    "standardised": "Standardised: per standard deviation of each term",
    "intervals": "Confidence intervals",
    "tests": "Analysis of variance, σ, likelihood and information criteria",
}
_MAX_HEADLINES = 8
_EQUATION_LINES = 4


def _has_page(spec: Spec, page: str) -> bool:
    if page == "standardised":
        return not spec.estimator.has_formula
    return page == "coefficients" or spec.estimator.has_tests


class ResultPanel(QueryView):
    def __init__(self, shell: Shell) -> None:
        super().__init__(
            shell, lambda: partial(summary, page=self._page(), nested=self._is_nested()), self._show
        )
        self.summary: ResultSummary | None = None
        self._nested_for: object = None
        self.title = ShortLabel(role="large")
        self.headlines = [
            (ShortLabel(role="small"), ShortLabel(role="large")) for _ in range(_MAX_HEADLINES)
        ]
        self._tiles = [holding(column(name, value, spacing=0)) for name, value in self.headlines]
        tiles = QGridLayout()
        tiles.setContentsMargins(0, 0, 0, 0)
        tiles.setSpacing(6)
        for place, tile in enumerate(self._tiles):
            tiles.addWidget(tile, *divmod(place, 2))
            tiles.setColumnStretch(place % 2, 1)
        self.footnote = ShortLabel(role="small")
        afresh = "Measure the error with λ chosen afresh inside each fold."
        self.nest = button("Nested CV", self._nest, afresh, "link")
        self._optimism = holding(row(self.footnote, self.nest))
        policy = self._optimism.sizePolicy()
        policy.setRetainSizeWhenHidden(True)  # so that the table does not jump when a drag starts
        self._optimism.setSizePolicy(policy)
        self._for_penalty = holding(column(self._optimism))
        self.offer = label(wraps=True)
        self.take_offer = button("Use Auto", self._use_auto, MODELS["auto"].summary)
        self.take_offer.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._offer_card = holding(row(self.offer, self.take_offer, margin=8), "note")
        self._offer_card.hide()
        self.equation = label()
        self.equation.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.equation.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.equation.setFixedHeight(_EQUATION_LINES * self.fontMetrics().height() + 2)
        self.copy = IconButton(
            shell.theme, "content-copy", "Copy the whole equation, with all its digits", self._copy
        )
        self.pages = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.pages.setObjectName("pages")
        for page, title in _PAGES.items():
            self.pages.setTabToolTip(self.pages.addTab(title), _PAGE_TIPS[page])
        self.pages.currentChanged.connect(lambda _: shell.controller.refresh())
        self.table = TermTable(shell)
        self._statistics = label(role="quiet"), QLabel(alignment=Qt.AlignmentFlag.AlignRight)
        self._statistics_card = holding(row(*self._statistics, margin=8), "card")
        self.caveat = label(role="small", wraps=True)
        scores = holding(column(tiles, self._for_penalty, spacing=2, margin=9), "card")
        self._formula = holding(
            row(self.equation, column(self.copy, None), margin=8, spacing=2), "card"
        )
        self.heading = heading("Result")
        below = self.pages, Growing(self.table), self._statistics_card, self.caveat
        self.advice = AdviceCard(shell)
        above = self.heading, self.title, scores, self.advice, self._offer_card, self._formula
        self.setLayout(column(*above, *below))

    def _page(self) -> str:
        page = list(_PAGES)[self.pages.currentIndex()]
        return page if _has_page(self.shell.controller.spec, page) else "coefficients"

    def _is_nested(self) -> bool:
        """It is slow, so it is asked for one model at a time."""
        document = self.shell.controller.document
        return document is not None and (document.table, document.spec) == self._nested_for

    def _use_auto(self) -> None:
        controller = self.shell.controller
        if controller.current and (rival := automatic_rival(controller.current)):
            controller.set_spec(rival)

    def _nest(self) -> None:
        if document := self.shell.controller.document:
            self._nested_for = document.table, document.spec
            self.shell.controller.refresh()

    def _copy(self) -> None:
        controller = self.shell.controller
        if fit := controller.current:
            write = partial(equation_text, fit)
            controller.run("Copying", write, QGuiApplication.clipboard().setText)

    def _show(self, data: object) -> None:
        fit = self.shell.controller.shown
        if not isinstance(data, ResultSummary) or fit is None:
            data = ResultSummary(
                "No result", [], "", getattr(data, "reason", ""), Terms([], [], []), []
            )
        self.summary, spec = data, self.shell.controller.spec if fit is None else fit.spec
        self.title.setText(data.title)
        for place, (tile, (name, value)) in enumerate(
            zip(self._tiles, self.headlines, strict=True)
        ):
            tile.setVisible(place < len(data.figures))
            if place < len(data.figures):
                name.setText(data.figures[place].label)
                value.setText(data.figures[place].value)
                tile.setToolTip(tip(data.figures[place].tip))
        self._for_penalty.setVisible(spec.penalised)
        self._optimism.setVisible(bool(data.footnote))
        self.footnote.setText("A little optimistic")
        self.footnote.setToolTip(tip(data.footnote))
        self.nest.setVisible(not self._is_nested())
        self.offer.setText(data.offer)
        self._offer_card.setVisible(bool(data.offer))
        first = "Parameters" if spec.estimator.has_formula else _PAGES["coefficients"]
        self.pages.setTabText(0, "Features" if spec.estimator.search else first)
        self.equation.setText(self._fitted(data.equation))
        with QSignalBlocker(self.pages):
            for index, page in enumerate(_PAGES):
                if self.pages.isTabVisible(index) != _has_page(spec, page):
                    self.pages.setCurrentIndex(list(_PAGES).index(self._page()))
                    self.pages.setTabVisible(index, _has_page(spec, page))
        self._formula.setVisible(self._page() != "tests")  # which need the room
        self.table.show_terms(data.terms)
        self._statistics_card.setVisible(bool(data.statistics))
        for part, texts in zip(self._statistics, zip(*data.statistics, strict=True), strict=False):
            part.setText("\n".join(texts))
        self.caveat.setText(data.caveat)
        self.caveat.setVisible(bool(data.caveat))

    def _fitted(self, text: str) -> str:
        """Broken between terms only, and cut to the lines that there is room for."""
        metrics, width, lines = self.equation.fontMetrics(), self.equation.width() - 6, [""]
        parts = text.replace(" + ", "\n+ ").replace(" − ", "\n− ")
        for part in parts.replace(" = ", " =\n", 1).split("\n"):
            if lines[-1] and metrics.horizontalAdvance(f"{lines[-1]} {part}") > width:
                lines.append("")
            lines[-1] = f"{lines[-1]} {part}".strip()
        if len(lines) > _EQUATION_LINES:
            lines[_EQUATION_LINES - 1 :] = [" ".join(lines[_EQUATION_LINES - 1 :])]
        return "\n".join(
            metrics.elidedText(line, Qt.TextElideMode.ElideRight, width) for line in lines
        )
