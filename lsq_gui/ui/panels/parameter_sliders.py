"""A slider for each of a curve's parameters, and their bounds and sharing."""

import math
from functools import partial

from PySide6.QtWidgets import QGridLayout, QWidget

from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.ui.plots.card import QueryView
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import Collapsible, IconButton, ShortLabel, column, label, row, tip
from lsq_gui.ui.widgets.entries import Number
from lsq_gui.ui.widgets.inputs import Choice, Slider, Switch
from lsq_gui.views.context import Unavailable
from lsq_gui.views.explore.curve_figures import Parameter, parameters

_STEPS = 1000


class _Row:
    """One parameter's controls."""

    def __init__(self, shell: Shell) -> None:
        self._controller = controller = shell.controller
        self._own: Parameter | None = None
        self._scale: tuple[object, tuple[float, float], bool] = None, (0.0, 1.0), False
        self.name = ShortLabel()
        self.slider = Slider(controller, 0, _STEPS)
        self.typed = Number(is_signed=True)
        self.lock = IconButton(
            shell.theme,
            "lock-open-variant-outline",
            "Hold it at this value, or let it go",
            self._toggle,
        )
        self.lock.setCheckable(True)
        self.typed.setFixedWidth(76)
        self.slider.setSingleStep(10)
        self.slider.setPageStep(100)
        self.slider.picked.connect(self._slide)
        self.typed.picked.connect(self._hold)
        self.bounded = ShortLabel()
        self.low = Number("from", is_signed=True)
        self.high = Number("to", is_signed=True)
        self.shared = Switch("shared")
        self.low.picked.connect(partial(self._bound, 0))
        self.high.picked.connect(partial(self._bound, 1))
        self.shared.picked.connect(self._share)
        controller.status_changed.connect(self._show_what_failed)
        for entry in (self.typed, self.low, self.high):
            entry.refused.connect(controller.refuse)
        self.main: list[QWidget] = [self.name, self.slider, self.typed, self.lock]
        self.rare: list[QWidget] = [self.bounded, self.low, self.high, self.shared]

    def _hold(self, value: float | None) -> None:
        if self._own:
            spec = self._controller.spec
            spec = spec.with_fixed(self._own.name, None) if value is None else spec
            self._controller.set_spec(spec.with_fixed(self._own.label, value))

    def _toggle(self) -> None:
        self._hold(self._own.value if self._own and self.lock.isChecked() else None)

    def _slide(self, step: int) -> None:
        _, (low, high), is_log = self._scale
        value = (
            low * (high / low) ** (step / _STEPS) if is_log else low + (high - low) * step / _STEPS
        )
        digits = max(math.ceil(math.log10(_STEPS * max(abs(low), abs(high)) / (high - low))), 3)
        self._hold(float(f"{value:.{digits + 1}g}"))

    def _bound(self, end: int, value: float | None) -> None:
        if self._own:
            bounds = {name: [low, high] for name, low, high in self._controller.spec.curve.bounds}
            bounds.setdefault(self._own.name, [None, None])[end] = value
            self._controller.change(
                bounds=tuple((n, *ends) for n, ends in bounds.items() if ends != [None, None])
            )

    def _share(self, is_on: bool) -> None:
        if self._own:
            others = tuple(
                name for name in self._controller.spec.curve.shared if name != self._own.name
            )
            self._controller.change(shared=(*others, self._own.name) if is_on else others)

    def _show_value(self, value: float, is_held: bool) -> None:
        self.typed.show_value(value, 4)
        self.lock.setChecked(is_held)
        self.lock.use_icon("lock" if is_held else "lock-open-variant-outline")

    def _show_what_failed(self) -> None:
        """No fit comes to show a held value that breaks the curve, yet it must be let go here."""
        if self._own and self._controller.error:
            fixed = dict(self._controller.spec.curve.fixed)
            held = fixed.get(self._own.label, fixed.get(self._own.name))
            self._show_value(self._own.value if held is None else held, held is not None)

    def show(self, own: Parameter, spec: Spec, subject: object) -> None:
        """The slider keeps its scale while its `subject` is the same and the value is on it."""
        self._own, (before, (low, high), is_log) = own, self._scale
        if before != (subject, own.label) or not (
            self.slider.isSliderDown() or low <= own.value <= high
        ):
            (low, high), is_log = own.span, own.is_log
            self._scale = (subject, own.label), (low, high), is_log
            for title in (self.name, self.bounded):
                title.setText(own.name)
                title.setToolTip(tip(f"{own.label}: {own.meaning}" if own.meaning else own.label))
            for control, what in (
                (self.slider, ""),
                (self.typed, ""),
                (self.low, " from"),
                (self.high, " to"),
            ):
                control.setAccessibleName(own.label + what)
        place = (
            math.log(max(own.value / low, 1)) / math.log(high / low)
            if is_log
            else (own.value - low) / (high - low)
        )
        self.slider.show_value(round(_STEPS * min(max(place, 0), 1)))
        self._show_value(own.value, own.is_held)
        ends = next((ends for name, *ends in spec.curve.bounds if name == own.name), [None, None])
        self.low.show_value(ends[0])
        self.high.show_value(ends[1])
        self.shared.show_value(own.name in spec.curve.shared)


class ParameterSliders(QueryView):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, lambda: partial(parameters, group=self.group.value), self._show)
        self.group, self._group_title = Choice(), label("Sliders of", "quiet")
        self.group.setAccessibleName("Group whose parameters are shown")
        self.group.picked.connect(lambda _: shell.controller.refresh())
        self._group_title.setFixedWidth(69)
        self.rows: list[_Row] = []
        self._grids, rare = (QGridLayout(), QGridLayout()), QWidget()
        for grid in self._grids:
            grid.setContentsMargins(0, 0, 0, 0)
            grid.setSpacing(3)
            grid.setColumnMinimumWidth(0, 62)
            grid.setColumnStretch(1, 1)
        self._grids[1].setColumnStretch(2, 1)
        rare.setLayout(self._grids[1])
        self.fold = Collapsible(shell.theme, "Bounds and sharing", rare)
        self.setLayout(
            column(row(self._group_title, self.group), self._grids[0], self.fold, spacing=5)
        )

    def _show(self, found: list[Parameter] | Unavailable) -> None:
        fit = self.shell.controller.shown
        if isinstance(found, Unavailable) or fit is None or fit.curve is None:
            found = []
        while len(self.rows) < len(found):
            own = _Row(self.shell)
            for grid, controls in zip(self._grids, (own.main, own.rare), strict=True):
                for place, control in enumerate(controls):
                    grid.addWidget(control, len(self.rows), place)
            self.rows.append(own)
        by = fit.spec.curve.by if fit and found else None
        self.group.offer_names(fit.dataset.encoding.levels[by] if fit and by else ())
        for control in (self._group_title, self.group):
            control.setVisible(bool(by))
        for place, own in enumerate(self.rows):
            for control in (*own.main, *own.rare):
                control.setVisible(place < len(found) and (control is not own.shared or bool(by)))
            if fit and place < len(found):
                own.show(
                    found[place],
                    fit.spec,
                    (fit.dataset, fit.spec.curve.curve, fit.spec.curve.bounds),
                )
        if fit:
            self.fold.set_in_use(
                {"bounds": fit.spec.curve.bounds, "shared": by and fit.spec.curve.shared}
            )
