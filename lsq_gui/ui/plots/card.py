"""A plot with its title, key and options; and the base of anything that shows a query."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QWidget

from lsq_gui.ui.plots.labelling import Key
from lsq_gui.ui.plots.live_plot import LivePlot
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import (
    Growing,
    IconButton,
    ShortLabel,
    column,
    guarded,
    holding,
    row,
    tip,
)
from lsq_gui.ui.widgets.inputs import Choice
from lsq_gui.views.context import Context, Query, Unavailable
from lsq_gui.views.figure import Figure

TAB_HOLDER = "tabHolder"  # the name of the widget that a tab lies in


class QueryView(QFrame):
    """Asks its query whenever it is visible, and nothing while it is hidden."""

    def __init__(
        self, shell: Shell, ask: Callable[[], Query], present: Callable[[Any], None]
    ) -> None:
        super().__init__()
        self.shell, self._ask, self._present = shell, ask, present
        self.check: Query = lambda _: None  # raises `Unavailable` for a fit that it cannot show
        shell.controller.watch(self)

    def query(self) -> Query | None:
        if not self.isVisible():
            return None
        query, check = self._ask(), self.check

        def checked(context: Context) -> Any:
            check(context)
            return query(context)

        return checked

    def present(self, data: Any) -> None:
        self._present(data)

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        self.shell.controller.refresh()


class PlotCard(QFrame):
    def __init__(
        self, shell: Shell, title: str, *options: QWidget, plot: LivePlot | None = None
    ) -> None:
        super().__init__()
        self.shell, self.plot = shell, plot or LivePlot(shell)
        self.title, self.key = ShortLabel(title, "title"), Key()
        self.title.setMinimumWidth(40)
        self._analysis: object = None
        self._plain_title = title
        self.header = row(self.title, *options, spacing=0)
        self.enlarge = IconButton(
            shell.theme, "arrow-expand", "Fill the tab, or go back", self._toggle_size
        )
        layout = column(
            row(self.header, self.enlarge, spacing=0), self.key, Growing(self.plot), spacing=0
        )
        layout.setContentsMargins(10, 5, 5, 5)
        self._parts = layout
        self.body, self._layout = holding(layout, "card"), column()
        self._layout.addWidget(self.body)
        self.setLayout(self._layout)
        shell.theme.changed.connect(self._show_key)
        self._show_key()

    def add_controls(self, *controls: QWidget) -> None:
        """On a line of their own, which leaves the title its room."""
        self._parts.insertLayout(1, row(*controls, spacing=0))

    def _toggle_size(self) -> None:
        """The card keeps its place in the tab, and its body covers the tab."""
        if (page := self.body.parentWidget()) is not self and page is not None:
            page.removeEventFilter(self)
            self._layout.addWidget(self.body)
        else:
            page = self
            while (parent := page.parentWidget()) and parent.objectName() != TAB_HOLDER:
                page = parent
            self.body.setParent(page)
            self.body.setGeometry(page.rect())
            page.installEventFilter(self)
        self.body.show()
        self.enlarge.use_icon(
            "arrow-expand" if self.body.parentWidget() is self else "arrow-collapse"
        )
        self.enlarge.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self.body.setGeometry(watched.rect())
        return False

    @guarded
    def hideEvent(self, event: QHideEvent) -> None:
        if self.body.parentWidget() is not self and not event.spontaneous():
            self._toggle_size()

    def present(self, data: Figure | Unavailable) -> None:
        if isinstance(data, Unavailable):
            self.plot.show_excuse(data.reason)
            self.title.setText(self._plain_title or self.title.text())  # without stale numbers
        else:
            fit = self.shell.controller.shown
            # A held parameter makes a new analysis with each step of its slider.
            analysis = fit and (fit.curve.final.form if fit.curve else fit.analysis)
            self.plot.show_figure(data, same_model=analysis is self._analysis)
            self._analysis = analysis
            self.title.setText(data.title)
            self.plot.setAccessibleName(data.title)
        self._show_key()

    def _show_key(self) -> None:
        figure = self.plot.figure
        if self.key.font().pixelSize() != self.plot.small.pixelSize():
            self.key.setFont(self.plot.small)
        layers, caption = (figure.layers, figure.caption or figure.hint) if figure else ((), "")
        self.key.show_key(layers, caption, self.shell.theme.colours)
        self.key.setToolTip(tip(caption))


class FigureView(QueryView):
    """A card that shows one figure function, with some controls in its header.

    Each further keyword is an argument of that function: a `Choice`, which joins the header, or a
    function that gives the current value.
    """

    def __init__(
        self,
        shell: Shell,
        title: str,
        figure: Callable[..., Figure],
        *controls: QWidget,
        plot: LivePlot | None = None,
        **arguments: Choice | Callable[[], object],
    ) -> None:
        def ask() -> Query:
            values = {k: a.value if isinstance(a, Choice) else a() for k, a in arguments.items()}
            return partial(figure, **values)

        choices = [argument for argument in arguments.values() if isinstance(argument, Choice)]
        self.card = PlotCard(shell, title, *controls, *choices, plot=plot)
        self.plot = self.card.plot
        super().__init__(shell, ask, self.card.present)
        self.setLayout(column(self.card))


def grid_of(*widgets: QWidget) -> QGridLayout:
    """Two to a row, all of one size."""
    grid = QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setSpacing(8)
    for place, widget in enumerate(widgets):
        grid.addWidget(widget, *divmod(place, 2))
        grid.setRowStretch(place // 2, 1)
        grid.setColumnStretch(place % 2, 1)
    return grid


def option(shell: Shell, name: str, options: dict[Any, str]) -> Choice:
    """A choice in a card's header, which changes what is drawn but not the model."""
    choice = Choice(options, plain=True)
    choice.setAccessibleName(name)
    choice.setObjectName(name)
    choice.picked.connect(choice.show_value)
    choice.picked.connect(lambda _: shell.controller.refresh())
    return choice
