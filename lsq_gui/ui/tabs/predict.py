"""The profiler, the map, and predictions for other rows."""

import math
from datetime import datetime, timedelta
from functools import partial

from PySide6.QtWidgets import QStackedWidget, QWidget

from lsq_gui.analysis.prediction.optimum import Goal
from lsq_gui.messages import InputError, Message
from lsq_gui.ui.plots.card import FigureView, PlotCard, QueryView, grid_of, option
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.tabs.predicted_rows import PredictedRows
from lsq_gui.ui.widgets.basics import (
    Growing,
    IconButton,
    ShortLabel,
    button,
    column,
    holding,
    label,
    row,
)
from lsq_gui.ui.widgets.entries import Number, TextField, parse_number
from lsq_gui.ui.widgets.inputs import ButtonRow, Choice
from lsq_gui.views.context import Unavailable
from lsq_gui.views.effects.ranking import breakdown_figure
from lsq_gui.views.predict import profiler
from lsq_gui.views.predict.map_figure import map_figure


class _ProfileCard(PlotCard):
    def __init__(self, tab: PredictTab) -> None:
        super().__init__(tab.shell, "")
        self._tab, self.feature = tab, ""
        self.entry, self.levels = TextField(), Choice()
        self.key.hide()
        self.levels.hide()
        self.lock = IconButton(
            tab.shell.theme,
            "lock-open-variant-outline",
            "Hold it while the best settings are sought",
            lambda: tab.hold(self.feature),
        )
        self.add_controls(self.entry, self.levels, self.lock)
        self.entry.picked.connect(self._type)
        self.levels.picked.connect(lambda level: tab.set_value(self.feature, level))
        self.plot.dragged.connect(self._drag)

    def show_profile(self, profile: profiler.Profile) -> None:
        self.feature, levels = profile.feature, profile.figure.x.levels
        self.present(profile.figure)
        self.lock.use_icon(
            "lock" if self.feature in self._tab.held else "lock-open-variant-outline"
        )
        self.entry.setVisible(levels is None)
        self.levels.setVisible(levels is not None)
        self.levels.offer_names(levels or ())
        for control in (self.entry, self.levels):
            control.setAccessibleName(profile.feature)
            control.show_value(profile.value)

    def _drag(self, value: float) -> None:
        levels = self.plot.figure and self.plot.figure.x.levels
        value = math.exp(value) if self.plot.figure and self.plot.figure.x.log else value
        self._tab.set_value(self.feature, levels[round(value)] if levels else value)

    def _type(self, text: str) -> None:
        days = self.plot.figure and self.plot.figure.x.days
        try:
            value = _days_since_1970(text, days) if days else parse_number(text)
            if value <= 0 and self.plot.figure and self.plot.figure.x.log:
                raise InputError(f"{text} has no log.")
        except InputError as error:
            self.shell.controller.refuse(f"{self.feature}: {error}")
        else:
            self._tab.set_value(self.feature, value)


def _days_since_1970(text: str, days_a_unit: float) -> float:
    try:
        moment = datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        raise InputError(f"“{text}” is not a date like 2024-03-31.") from None
    return (moment - datetime(1970, 1, 1)) / timedelta(days_a_unit)


class PredictTab(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.shell, self._page = shell, 0
        self._values: dict[str, float | str] = {}
        self.held: set[str] = set()
        self.modes = ButtonRow({0: "Profiler", 3: "Breakdown", 1: "Map", 2: "Rows"})
        self.modes.setFixedWidth(340)
        self.across, self.up = option(shell, "map across", {}), option(shell, "map up", {})
        self.map = FigureView(
            shell, "Map", map_figure, values=lambda: self.values, up=self.up, across=self.across
        )
        self.map.card.header.insertWidget(2, label("against", "quiet"))
        self.rows = PredictedRows(shell)
        self.rows.explained.connect(self._explain)
        self.breakdown = FigureView(
            shell, "Breakdown", breakdown_figure, values=lambda: self.values
        )
        self._stack = QStackedWidget()
        for page in (self._build_profiler(), self.map, self.rows, self.breakdown):
            self._stack.addWidget(page)
        self.modes.picked.connect(self._stack.setCurrentIndex)
        self.modes.show_value(0)
        self.setLayout(column(row(self.modes, None, self._build_goals()), self._stack, spacing=8))
        shell.controller.results_changed.connect(self._follow_results)
        shell.controller.work_changed.connect(self._reset)

    @property
    def values(self) -> profiler.Values:
        return tuple(self._values.items())

    def set_value(self, feature: str, value: float | str) -> None:
        self._values[feature] = value
        self.shell.controller.report(None)
        self.shell.controller.refresh()

    def hold(self, feature: str) -> None:
        self.held ^= {feature}
        self.shell.controller.refresh()

    def _seek(self, goal: Goal | None) -> None:
        controller = self.shell.controller

        def show(found: tuple[profiler.Values, Message]) -> None:
            if controller.shown is fit:
                self._values = dict(found[0])
                controller.report(found[1])
                controller.refresh()

        if (fit := controller.current) and goal is not None:
            work = partial(profiler.best_values, fit, goal, self.values, frozenset(self.held))
            controller.run("Searching", work, show)

    def _build_goals(self) -> QWidget:
        self.goal = Number("a value", is_signed=True)
        self.goal.setAccessibleName("Value to reach")
        self.goal.setFixedWidth(76)
        self.goal.picked.connect(self._seek)
        self.goal.refused.connect(self.shell.controller.refuse)
        within = "prediction within the range of the data. A locked feature stays as it is."
        buttons = [
            button("Maximise", partial(self._seek, "max"), f"Find the highest {within}"),
            button("Minimise", partial(self._seek, "min"), f"Find the lowest {within}"),
        ]
        goals = holding(row(*buttons, label("Reach", "quiet"), self.goal))
        self.modes.picked.connect(lambda page: goals.setVisible(page == 0))
        return goals

    def _explain(self, values: profiler.Values) -> None:
        self._values = dict(values)
        self.modes.buttons[3].click()

    def show_unknowns(self) -> None:
        self.modes.buttons[2].click()
        self.rows.choose("samples")

    def paste(self) -> bool:
        """Whether pasted cells are taken here, as rows to predict."""
        if self.rows.isVisible():
            self.rows.paste()
        return self.rows.isVisible()

    def _reset(self) -> None:
        self._values, self._page, self.held = {}, 0, set()
        self.shell.controller.refresh()

    def _turn(self, pages: int) -> None:
        self._page += pages
        self.shell.controller.refresh()

    def _build_profiler(self) -> QWidget:
        page = QueryView(
            self.shell,
            lambda: partial(profiler.profiles, values=self.values, page=self._page),
            self._show_profiles,
        )
        self.headline, self.detail = ShortLabel(role="large"), ShortLabel(role="quiet")
        self._place = label(role="small")
        self._back = IconButton(
            self.shell.theme, "chevron-left", "Earlier features", lambda: self._turn(-1)
        )
        self._next = IconButton(
            self.shell.theme, "chevron-right", "More features", lambda: self._turn(1)
        )
        reset = button(
            "Reset", self._reset, "Back to each feature's mean or commonest level", "link"
        )
        top = column(
            row(self.headline, reset, self._back, self._place, self._next),
            self.detail,
            spacing=2,
            margin=10,
        )
        self.cards: list[_ProfileCard] = []
        self._grid, self._arranged = grid_of(), -1
        page.setLayout(column(holding(top, "card"), Growing(self._grid), spacing=8))
        return page

    def _show_profiles(self, data: profiler.Profiles | Unavailable) -> None:
        if isinstance(data, Unavailable):
            data = profiler.Profiles("No prediction", data.reason, [], 0)
        self.headline.setText(data.headline)
        self.detail.setText(data.detail)
        self._page = min(self._page, max(data.count - 1, 0) // profiler.PAGE_SIZE)
        first, count = self._page * profiler.PAGE_SIZE, len(data.profiles)
        self._place.setText(f"{first + 1}–{first + count} of {data.count:,}")
        for control in (self._back, self._place, self._next):
            control.setVisible(data.count > profiler.PAGE_SIZE)
        self._back.setEnabled(first > 0)
        self._next.setEnabled(first + count < data.count)
        self._arrange(count)
        for card, profile in zip(self.cards, data.profiles, strict=False):
            card.show_profile(profile)

    def _arrange(self, count: int) -> None:
        if count == self._arranged:
            return
        self._arranged, columns = count, 2 if count == 4 else max(1, min(count, 3))
        self.cards += [_ProfileCard(self) for _ in range(count - len(self.cards))]
        for place, card in enumerate(self.cards):
            self._grid.addWidget(card, *divmod(place, columns))
            card.setVisible(place < count)
            self._grid.setColumnStretch(place, int(place < columns))
            self._grid.setRowStretch(place, int(place * columns < count))

    def _follow_results(self) -> None:
        fit, figure = self.shell.controller.shown, self.map.plot.figure
        if fit and figure and self.map.isVisible():
            for choice, axis in ((self.across, figure.x), (self.up, figure.y)):
                choice.offer_names(fit.dataset.encoding.features)
                choice.show_value(axis.label)
