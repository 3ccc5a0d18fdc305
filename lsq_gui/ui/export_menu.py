"""The Export menu, and the menu of every plot. What they do is imported on first use."""

from collections.abc import Callable
from functools import partial
from operator import methodcaller

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QMenu, QWidget

from lsq_gui.analysis.prediction.calibration import has_unknowns
from lsq_gui.messages import Message
from lsq_gui.ui.plots.card import PlotCard
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import add_action as add
lazy from lsq_gui.ui.exports import Exports

type Export = Callable[[Exports], None]
_PATIENCE = 15  # milliseconds
_NOT_READY = "Nothing can be exported until the fit matches the settings."


class ExportMenu(QObject):
    def __init__(
        self, window: QWidget, shell: Shell, menu: QMenu, show_paper: Callable[[], None]
    ) -> None:
        super().__init__(window)
        self._show_paper = show_paper
        self._window, self._shell, self._menu = window, shell, menu
        self._menu.aboutToShow.connect(self._fill)
        self._menu.addAction(_NOT_READY).setEnabled(False)  # some menu bars skip an empty menu
        window.installEventFilter(self)

    def _start(self, export: Export) -> None:
        controller = self._shell.controller
        if (fit := controller.current) is None or (
            fit.model.is_approximate and not controller.working
        ):  # asked again, since a menu may outlast its fit
            controller.report(Message("not_exported", _NOT_READY, "warning"))
        elif controller.busy or fit.model.is_approximate:
            # a tab that was hidden may still show the plots of an earlier fit
            QTimer.singleShot(_PATIENCE, self, partial(self._start, export))
        else:
            export(Exports(self._window, controller, fit))

    def _add(self, menu: QMenu, title: str, export: Export, enabled: bool = True) -> None:
        add(menu, title, partial(self._start, export)).setEnabled(enabled)

    def _fill(self) -> None:
        menu, fit = self._menu, self._shell.controller.current
        for old in menu.findChildren(QMenu):
            old.deleteLater()
        menu.clear()
        if fit is None:
            menu.addAction(_NOT_READY).setEnabled(False)
            return
        self._add(menu, "Report as &HTML…", lambda do: do.save_report("HTML"))
        self._add(menu, "Report as P&DF…", lambda do: do.save_report("PDF"))
        menu.addSeparator()
        add(menu, "Fi&gure for a paper…", self._show_paper)
        for card in self._window.findChildren(PlotCard):
            if card.isVisible() and (figure := card.plot.figure):
                title = " ".join(figure.title.split())[:60].replace("&", "&&")
                self._fill_for_plot(menu.addMenu(f"Plot: {title}"), card)
        menu.addSeparator()
        self._add(
            menu,
            "Para&meters…" if fit.curve else "&Coefficients…",
            lambda do: do.save_table("coefficients"),
        )
        self._add(menu, "Coefficient p&ath…", lambda do: do.save_table("path"), fit.spec.penalised)
        self._add(menu, "Ro&ws with predictions…", lambda do: do.save_table("rows"))
        if has_unknowns(fit):
            self._add(menu, "&Unknowns and standards…", lambda do: do.save_table("samples"))
        menu.addSeparator()
        self._add(menu, "Copy equation as &text", lambda do: do.copy_equation("text"))
        self._add(menu, "Copy equation as &LaTeX", lambda do: do.copy_equation("LaTeX"))
        self._add(menu, "Copy spreadsheet &formula", lambda do: do.copy_formula())
        self._add(menu, "Work&book with the formula…", lambda do: do.save_calculator())
        menu.addSeparator()
        self._add(menu, "&Python script…", lambda do: do.save_script("Python"))
        self._add(menu, "&R script…", lambda do: do.save_script("R"))

    def _fill_for_plot(self, menu: QMenu, card: PlotCard) -> None:
        plot = card.plot
        is_ready = plot.figure is not None and self._shell.controller.current is not None
        self._add(menu, "&Copy image", lambda do: do.copy_plot(plot), is_ready)
        for title in ("&PNG", "&SVG", "P&DF"):
            save = methodcaller("save_plot", plot, title.replace("&", ""))
            self._add(menu, f"Save as {title}…", save, is_ready)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Requests for a menu that no child took reach the window, so later cards are served."""
        if event.type() != QEvent.Type.ContextMenu or not isinstance(event, QContextMenuEvent):
            return False
        by_key = event.reason() == QContextMenuEvent.Reason.Keyboard
        widget = self._window.focusWidget() if by_key else self._window.childAt(event.pos())
        while widget is not None and not isinstance(widget, PlotCard):
            widget = widget.parentWidget()
        if widget is None:
            return False
        menu = QMenu(widget)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        focus = self._shell.focus
        if len(focus.rows):
            add(menu, "&Exclude selected rows", focus.exclude_selected)
            add(menu, "&Restore selected rows", focus.restore_selected)
            menu.addSeparator()
        self._fill_for_plot(menu, widget)
        menu.popup(widget.mapToGlobal(widget.rect().center()) if by_key else event.globalPos())
        return True
