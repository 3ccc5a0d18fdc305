"""Pinned models beside the current one, and the automatic search."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QBoxLayout, QSplitter

from lsq_gui.controller import pins
from lsq_gui.controller.comparing import Comparing
from lsq_gui.messages import InputError, Message
from lsq_gui.ui.plots.card import FigureView, PlotCard, QueryView
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.tabs.compare_table import CompareTable
from lsq_gui.ui.widgets.basics import (
    Growing,
    ShortLabel,
    button,
    column,
    guarded,
    holding,
    label,
    row,
)
from lsq_gui.ui.widgets.inputs import Choice
from lsq_gui.ui.widgets.message_list import Entry, MessageList
from lsq_gui.ui.widgets.tables import ROW_HEIGHT
from lsq_gui.views import slices
from lsq_gui.views.compare import figures
from lsq_gui.views.compare.other_models import OtherModels
from lsq_gui.views.compare.table import Comparison, Row, compare
from lsq_gui.views.context import Context, Unavailable
from lsq_gui.views.figure import Figure

_SEARCH = "Try models"
_EMPTY = (
    "Nothing to compare yet. Pin this model, then change the basis, the model or λ: the pinned "
    "one stays in this table and on the plot, and a click brings it back. Or let “Try models” "
    "fit the sensible ones for you."
)
_Shown = tuple[Comparison, Figure | Unavailable, slices.Slice]


def _work_out(context: Context, others: OtherModels, feature: str | None) -> _Shown:
    comparison = compare(context, others)
    cut = slices.slice_for(context.fit.analysis, slices.SliceRequest(feature, by=""))
    try:
        return comparison, figures.errors_figure(comparison), cut
    except InputError as error:
        return comparison, Unavailable(str(error)), cut


class CompareTab(QueryView):
    def __init__(self, shell: Shell) -> None:
        controller, focus = shell.controller, shell.focus
        self.feature = Choice(plain=True)
        self.feature.setAccessibleName("Feature on the Curves plot")
        self.feature.picked.connect(focus.look_at)
        # First, since tasks are done in the order of their views and a search may be long.
        self.curves = FigureView(
            shell,
            figures.CURVES,
            figures.curves_figure,
            self.feature,
            others=lambda: self.comparing.others,
            feature=lambda: focus.feature,
        )
        super().__init__(
            shell,
            lambda: partial(_work_out, others=self.comparing.others, feature=focus.feature),
            self._show,
        )
        self.comparing = Comparing(controller)
        self._searching = False
        self.errors = PlotCard(shell, figures.ERRORS)
        self.errors.hide()
        self.table = CompareTable(shell.theme)
        self.table.picked.connect(self._restore)
        self.table.deleted.connect(self._remove)
        self.table.model.renamed.connect(partial(pins.rename, controller))
        self.table.selection_changed.connect(self._show_selection)
        self.empty = label(_EMPTY, "quiet", wraps=True)
        self.messages = MessageList(shell.theme, 56)
        upper = column(self._build_buttons(), Growing(self.table), self.empty, self.messages)
        plots = row(Growing(self.curves), Growing(self.errors), spacing=8)
        self._splitter = QSplitter(
            Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=8
        )
        for part in (upper, plots):
            self._splitter.addWidget(holding(part))
        self._splitter.setStretchFactor(1, 1)
        self._splitter.splitterMoved.connect(self._leave_sizes)
        self._sizes_itself = True
        self.setLayout(column(self._splitter))
        focus.feature_changed.connect(controller.refresh)

    def _build_buttons(self) -> QBoxLayout:
        controller = self.shell.controller
        self.pin = button(
            "Pin current model",
            partial(pins.pin, controller),
            "Keep this model in the table while you try others (Ctrl+P).",
        )
        self.search = button(
            _SEARCH,
            lambda: self.comparing.stop() if self._searching else self.comparing.search(),
            "Fit the sensible models and bases on these rows, features and folds, and rank them: "
            "the simplest first among those within one standard error of the lowest error.",
        )
        self.search.setMinimumWidth(self.fontMetrics().horizontalAdvance(_SEARCH) + 26)
        self.clear = button("Clear", self.comparing.clear, "Remove the search's models.", "link")
        self.progress = ShortLabel(role="quiet")
        self.rename = button("Rename", self.table.rename, "Rename the pinned model (F2).", "link")
        self.remove = button("Remove", self._remove, "Unpin the model (Delete).", "link")
        self.keep = button("Pin", self._pin_found, "Pin the selected model.", "link")
        links = self.keep, self.rename, self.remove
        for hidden in (self.clear, *links):
            hidden.hide()
        return row(self.pin, self.search, self.clear, self.progress, *links)

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        self.comparing.resume()
        super().showEvent(event)

    def _restore(self, chosen: Row) -> None:
        if chosen.kind != "current":
            self.shell.controller.set_spec(chosen.spec)

    def _remove(self) -> None:
        if (chosen := self.table.selected) and chosen.kind == "pinned":
            pins.remove(self.shell.controller, chosen.pin)

    def _pin_found(self) -> None:
        if chosen := self.table.selected:
            pins.pin(self.shell.controller, chosen.spec)

    def _show_selection(self) -> None:
        chosen = self.table.selected
        self.keep.setVisible(chosen is not None and chosen.kind == "found")
        for link in (self.rename, self.remove):
            link.setVisible(chosen is not None and chosen.kind == "pinned")

    def _show(self, data: _Shown | Unavailable) -> None:
        if isinstance(data, Unavailable):
            self.messages.show_entries([Entry(Message("unavailable", data.reason, "error"))])
            return
        comparison, errors, cut = data
        self._searching = comparison.searching
        self.table.show_comparison(comparison)
        is_empty = len(comparison.rows) == 1 and not comparison.searching
        self.empty.setVisible(is_empty)
        comparable = sum(each.error is not None for each in comparison.rows)
        self.errors.setVisible(comparable > 1 or comparison.searching)
        self.errors.present(errors)
        self.feature.offer_names(cut.analysis.dataset.encoding.features)
        self.feature.show_value(cut.feature)
        self.search.setText("Stop" if comparison.searching else _SEARCH)
        self.clear.setVisible(bool(comparison.progress) and not comparison.searching)
        self.progress.setText(comparison.progress)
        self._show_messages(comparison)
        self._make_room(comparison)

    def _show_messages(self, comparison: Comparison) -> None:
        entries = [Entry(message) for message in comparison.messages]
        if comparison.aligned:
            refit = partial(pins.set_pins, self.shell.controller, comparison.aligned)
            entries[0] = Entry(entries[0].message, {"Refit alike": refit})
        self.messages.show_entries(entries)

    def _leave_sizes(self) -> None:
        self._sizes_itself = False

    def _make_room(self, comparison: Comparison) -> None:
        """The table takes what it needs, up to half, until the user moves the divide."""
        if self._sizes_itself:
            extras = [part.height() + 6 for part in (self.empty, self.messages) if part.isVisible()]
            rows, half = max(len(comparison.rows), 3), self.height() // 2
            wanted = self.pin.height() + 6 + (rows + 1) * ROW_HEIGHT + 8 + sum(extras)
            # A search gets all its room at once, so that the plots do not shrink row by row.
            upper = half if comparison.searching else min(wanted, half)
            self._splitter.setSizes([upper, self.height() - upper - self._splitter.handleWidth()])
