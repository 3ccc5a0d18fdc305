"""The pages on bias and variance, on projection and on sparsity."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QWidget

from lsq_gui.ui.plots.card import FigureView, QueryView
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.tabs.learn.page import Page
from lsq_gui.ui.tabs.learn.plots import RotatingPlot
from lsq_gui.ui.widgets.basics import Growing, ShortLabel, column, holding, label, row, tip
from lsq_gui.ui.widgets.inputs import ButtonRow, Choice
from lsq_gui.views.context import Unavailable
from lsq_gui.views.explore import path_figure
from lsq_gui.views.learn import (
    algebra,
    bias_variance,
    needs,
    projection,
    tradeoff,
    two_coefficients,
)

_FACTS = 4


def _grid(cells: list[QWidget], rows: tuple[int, int], columns: tuple[int, int]) -> QGridLayout:
    """Two by two, in these proportions. A widget that is listed in two cells spans them."""
    grid = QGridLayout()
    grid.setSpacing(8)
    for widget in dict.fromkeys(cells):
        places = [divmod(k, 2) for k, cell in enumerate(cells) if cell is widget]
        (top, left), (bottom, right) = places[0], places[-1]
        grid.addWidget(widget, top, left, bottom - top + 1, right - left + 1)
    for k in range(2):
        grid.setRowStretch(k, rows[k])
        grid.setColumnStretch(k, columns[k])
    return grid


class BiasPage(Page):
    def __init__(self, shell: Shell) -> None:
        consequence = "So the rows are resampled, and bias cannot be told from noise."
        super().__init__(
            shell, partial(needs.truth, page="Bias and variance", consequence=consequence)
        )
        view = partial(FigureView, shell, feature=lambda: shell.focus.feature)
        self.samples = view("Fits to many samples", bias_variance.samples_figure)
        self.tradeoff = view(tradeoff.TITLE, tradeoff.tradeoff_figure)
        self.learning = FigureView(shell, "Learning curve", tradeoff.learning_figure)
        self.tradeoff.plot.dragged.connect(self._drag)
        grid = _grid([self.samples, self.samples, self.tradeoff, self.learning], (1, 1), (1, 1))
        self.setLayout(column(self.notice, grid, spacing=8))

    def _drag(self, value: float) -> None:
        controller = self.shell.controller
        fit = controller.shown
        if fit and fit.spec.model.name == controller.spec.model.name and not controller.error:
            controller.set_spec(tradeoff.dragged_to(fit.analysis, controller.spec, value))


class FactCard(QueryView):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, lambda: algebra.facts, self._show_facts)
        self.lines = [
            (ShortLabel(), ShortLabel(role="title"), ShortLabel(role="small"))
            for _ in range(_FACTS)
        ]
        layout = column(label("In numbers", "title"), None, spacing=1, margin=10)
        for name, value, meaning in self.lines:
            value.setAlignment(Qt.AlignmentFlag.AlignRight)
            layout.addLayout(row(name, value, spacing=0))
            layout.addWidget(meaning)
            layout.addStretch()
        self.setLayout(column(holding(layout, "card")))

    def _show_facts(self, facts: list[algebra.Fact] | Unavailable) -> None:
        if isinstance(facts, Unavailable):
            facts = [algebra.Fact("", "", facts.reason)] + [algebra.Fact("", "", "")] * (_FACTS - 1)
        for (name, value, meaning), fact in zip(self.lines, facts, strict=True):
            name.setText(fact.name)
            value.setText(fact.value)
            meaning.setText(fact.meaning)
            meaning.setToolTip(tip(fact.meaning))


class ProjectionPage(QFrame):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        plot = RotatingPlot(shell)
        self.figure = FigureView(
            shell,
            projection.TITLE,
            projection.projection_figure,
            label("Drag to rotate ", "small"),
            plot=plot,
            camera=lambda: plot.camera,
        )
        self.facts = FactCard(shell)
        self.hessian = FigureView(shell, "Eigenvalues of the Hessian", algebra.hessian_figure)
        self.hat = FigureView(shell, "Hat matrix", algebra.hat_figure)
        grid = _grid([self.figure, self.facts, self.hessian, self.hat], (3, 2), (3, 2))
        self.setLayout(column(grid))


class SparsityPage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, needs.two_penalised_coefficients)
        self._pair: two_coefficients.Pair = (None, None)
        self._shown: two_coefficients.Pair = (None, None)  # with the view's own choices filled in
        self._as_prior = False
        self.reading = ButtonRow(
            {False: " Error and penalty ", True: " Likelihood × prior "},
            {
                False: "The least error that a given penalty allows is where the two touch.",
                True: "Contours at 1 and 2 standard deviations. ML is the maximum of the "
                "likelihood and MAP that of the posterior.",
            },
        )
        self.reading.show_value(False)
        self.reading.picked.connect(self._read_as)
        self.across, self.up = Choice(), Choice()
        for choice, name in ((self.across, "Coefficient across"), (self.up, "Coefficient up")):
            choice.setAccessibleName(name)
            choice.setFixedWidth(120)
            choice.picked.connect(partial(self._pick, choice is self.up))
        self._chooser = QueryView(
            shell, lambda: partial(two_coefficients.offer, pair=self._pair), self._show_offer
        )
        across, up = label("Across", "quiet"), label(" Up", "quiet")
        self._chooser.setLayout(row(self.reading, None, across, self.across, up, self.up))
        view = partial(FigureView, shell, pair=lambda: self._pair, as_prior=lambda: self._as_prior)
        self.plane = view("Two coefficients", two_coefficients.plane_figure)
        self.section = view("One coefficient", two_coefficients.section_figure)
        self.path = FigureView(
            shell, path_figure.TITLE, partial(path_figure.path_figure, against="lambda")
        )
        self.path.plot.dragged.connect(lambda lam: shell.controller.change(lam=lam))
        grid = _grid([self.plane, self.section, self.plane, self.path], (1, 1), (3, 2))
        self.setLayout(column(self.notice, self._chooser, Growing(grid), spacing=8))
        shell.controller.work_changed.connect(self._follow_document)
        self._follow_document()

    def _follow_document(self) -> None:
        """Work that fixes σ is about priors, so it opens on them."""
        self._pair = (None, None)
        self._read_as(self.shell.controller.spec.uncertainty.sigma is not None)

    def _read_as(self, as_prior: bool) -> None:
        self._as_prior = as_prior
        self.reading.show_value(as_prior)
        if self.isVisible():
            self.shell.controller.refresh()

    def _pick(self, is_up: bool, name: str) -> None:
        across, up = self._shown
        if name == (across if is_up else up):
            self._pair = up, across
        else:
            self._pair = (across, name) if is_up else (name, up)
        self.shell.controller.refresh()

    def _show_offer(self, offer: two_coefficients.Offer | Unavailable) -> None:
        if isinstance(offer, two_coefficients.Offer):
            self._shown = offer.chosen[0], offer.chosen[-1]
            for choice, name in zip((self.across, self.up), self._shown, strict=True):
                choice.offer_names(offer.names)
                choice.show_value(name)
                choice.setEnabled(len(offer.names) > 1)
