"""Chooses a curve from the gallery or takes a typed one, with its feature and its groups."""

from PySide6.QtWidgets import QMenu, QPushButton, QWidget, QWidgetAction

from lsq_gui.analysis.pipeline.curves.setup import columns_of_curve
from lsq_gui.analysis.spec.curves import (
    MAX_PEAKS,
    X,
    built_in,
    checked,
    is_built_in,
    kind_of,
    names_in,
    title_of,
)
from lsq_gui.analysis.spec.roles import with_role
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.messages import InputError
from lsq_gui.ui.panels.curve_gallery import CurveGallery
from lsq_gui.ui.panels.parameter_sliders import ParameterSliders
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import column, label
from lsq_gui.ui.widgets.entries import Count, TextField
from lsq_gui.ui.widgets.form import Form
from lsq_gui.ui.widgets.inputs import Choice


def _has_peaks(spec: Spec) -> bool:
    kind = built_in().get(spec.curve.curve.partition(":")[0])
    return bool(kind and kind.each)


class CurvePanel(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._controller = controller = shell.controller
        self._synced: tuple[object, Spec] | None = None
        self.chooser, self.gallery = QPushButton(), CurveGallery(shell)
        self.chooser.setMenu(menu := QMenu(self.chooser))
        holder = QWidgetAction(menu)
        holder.setDefaultWidget(self.gallery)
        menu.addAction(holder)
        self.gallery.picked.connect(self._choose)
        self.gallery.picked.connect(menu.close)
        self.formula = TextField(f"a*exp(-k*{X}) + c")
        self.verdict = label(role="small", wraps=True)
        self.formula.textEdited.connect(self._check)
        self.formula.picked.connect(self._type)
        self.verdict.hide()
        self.peaks, self.along, self.by = Count(1, MAX_PEAKS), Choice(), Choice()
        self.peaks.picked.connect(
            lambda count: self._choose(f"{controller.spec.curve.curve.partition(':')[0]}:{count}")
        )
        self.along.picked.connect(self._set_feature)
        self._form = form = Form(controller)
        form.add("Curve", self.chooser, "Fits every built-in curve, and ranks them.")
        form.add(
            "Formula", self.formula, "Type your own. Names that are no columns are parameters."
        )
        form.add("", self.verdict)
        form.add("Peaks", self.peaks, when=_has_peaks)
        form.add(f"{X} is", self.along, "The feature that the curve runs along.", self._has_x)
        form.add("For each", form.bind("by", self.by, self._set_groups))
        self.sliders = ParameterSliders(shell)
        self.setLayout(column(form, self.sliders, spacing=5))
        controller.document_changed.connect(self._sync)
        self._sync()

    def _columns(self) -> list[str]:
        return self._controller.choices.names if self._controller.choices else []

    def _has_x(self, spec: Spec) -> bool:
        try:
            return (
                X not in self._columns() or is_built_in(spec.curve.curve)
                if X in names_in(spec.curve.curve, self._columns())[0]
                else False
            )
        except InputError:
            return True

    def _choose(self, curve: str) -> None:
        self._controller.set_spec(self._controller.spec.with_curve(curve))

    def _check(self, text: str) -> bool:
        try:
            verdict, is_right = checked(text.strip(), self._columns()), True
        except InputError as error:
            verdict, is_right = str(error), False
        self.verdict.setText(verdict)
        self.verdict.setVisible(bool(text.strip()))
        return is_right

    def _type(self, text: str) -> None:
        """A formula that cannot be read stays in its field, with the reason."""
        if self._check(text):
            self.verdict.hide()
            self._choose(text)

    def _set_feature(self, name: str) -> None:
        spec = self._controller.spec
        current = columns_of_curve(spec.curve.curve or "power", spec, self._columns()).get(X)
        self._controller.set_spec(
            with_role(spec.without_feature(current), name, "feature", self._columns())
        )

    def _set_groups(self, name: str | None) -> None:
        spec = self._controller.spec
        held = tuple(pair for pair in spec.curve.fixed if "[" not in pair[0])
        self._controller.set_spec(spec.without_feature(spec.curve.by).changed(by=name, fixed=held))

    def _sync(self) -> None:
        spec, choices = self._controller.spec, self._controller.choices
        if choices is None or (
            self._synced and self._synced[0] is choices and self._synced[1].same_analysis(spec)
        ):
            return
        self._synced, curve, kinds = (choices, spec), spec.curve.curve, choices.columns.kinds
        others = [name for name in choices.names if name != spec.data.target]
        self.chooser.setText(title_of(curve))
        self.peaks.show_value(
            int(count) if (count := curve.partition(":")[2]).isdecimal() and len(count) < 3 else 1
        )
        self.along.offer_names(
            [name for name in others if kinds[name] != "text" and name != spec.curve.by]
        )
        try:
            self.formula.show_value(kind_of(curve).formula)
            self.along.show_value(columns_of_curve(curve, spec, kinds).get(X))
        except InputError:  # which the fit tells of
            self.formula.show_value(curve)
        self.verdict.hide()
        self.by.offer_names(
            [name for name in others if name != self.along.value], {None: "All rows"}
        )
        self._form.show_spec(spec)
