"""How one feature, or all at once, enters the model."""

import math
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker

from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.analysis.spec.typed_formulas import function_of_x
from lsq_gui.core.bases import KINDS, LINEAR, format_bases, parse_bases
from lsq_gui.core.bases.block import Basis, BasisKind
from lsq_gui.core.bases.polynomial import POLYNOMIAL
from lsq_gui.core.bases.typed import TYPED
from lsq_gui.messages import InputError
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import button, label, row, tip
from lsq_gui.ui.widgets.entries import Count, Number, TextField
from lsq_gui.ui.widgets.form import Form
from lsq_gui.ui.widgets.inputs import Choice, Slider, Switch
from lsq_gui.views.slices import find_period

_SLIDER_SIZES = 40  # larger ones are typed
_STEPS_A_DECADE = 40
_VALUE_WIDTH = 58
_VARIES = ""
_TRENDS = {"poly:1": "Linear", "poly:2": "Quadratic", "poly:3": "Cubic", "spline:5": "Spline"}


def _in_words(bases: tuple[Basis, ...]) -> str:
    kinds = ((KINDS[basis.kind], basis.size) for basis in bases)
    return " + ".join(f"{kind.title} ({kind.size_name.lower()} {size})" for kind, size in kinds)


class BasisEditor(Form):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell.controller)
        self._shell = shell
        self.feature: str | None = None  # None is all of them
        self.scope = Choice()
        self.scope.picked.connect(self._set_scope)
        self.add(
            "Terms of",
            self.scope,
            "Set the basis for all numeric features at once, or for one.",
            lambda spec: len(spec.data.features or ()) > 1,
        )
        self.kind = Choice()
        self.kind.picked.connect(self._set_kind)
        self.add("Basis", self.kind, when=lambda _: not self._is_category())
        self.functions = TextField("sin(2*pi*x); x^2")
        self.functions.picked.connect(self._set_functions)
        self.add(
            "φ(x)",
            self.functions,
            "Functions of x, which stands for the feature, with a semicolon between them.",
            lambda _: (kind := self._kind()) and kind.is_typed,
        )
        self._add_size()
        self._add_width()
        self._add_period()
        self.reference, self.logged = Choice(), Switch("Take the feature's log")
        self.kept = Switch("Never penalise")
        self.reference.picked.connect(self._set_reference)
        self.logged.picked.connect(partial(self._toggle, "logged"))
        self.kept.picked.connect(partial(self._toggle, "keep"))
        self.add(
            "Reference",
            self.reference,
            "The level that the others are compared with.",
            lambda spec: self._is_category() and not spec.penalised,
        )
        self.add(
            "",
            self.logged,
            "Plots and predictions keep its own units, on a log axis.",
            lambda _: self._may_be_logged(),
        )
        self.add(
            "",
            self.kept,
            "Its terms stay in the model at every λ.",
            lambda spec: spec.penalised and len(spec.data.features or ()) > 1 and self.feature,
        )
        shell.focus.feature_changed.connect(lambda: self._set_scope(shell.focus.feature))

    def _add_size(self) -> None:
        self._size_title = label(role="quiet")
        self.size_slider = Slider(self._controller, 1, _SLIDER_SIZES)
        self.size_box = Count(1, 1)
        self.size_box.setFixedWidth(_VALUE_WIDTH)
        for control in (self.size_slider, self.size_box):
            control.setAccessibleName("Basis size")
            control.picked.connect(lambda size: self._edit(size=size))
        self.add(
            self._size_title,
            row(self.size_slider, self.size_box),
            "More terms follow finer detail, and noise too.",
            lambda _: (kind := self._kind()) and not kind.is_typed,
        )

    def _add_width(self) -> None:
        self.width_slider = Slider(self._controller, -_STEPS_A_DECADE, _STEPS_A_DECADE)
        self.width_box = Number()
        self.width_box.setFixedWidth(_VALUE_WIDTH)
        self.width_slider.picked.connect(
            lambda step: self._edit(parameter=float(f"{10 ** (step / _STEPS_A_DECADE):.2g}"))
        )
        self.width_box.picked.connect(lambda width: self._edit(parameter=width))
        self.quantile = Choice({False: "Evenly spaced", True: "At quantiles"})
        self.quantile.picked.connect(lambda on: self._edit(quantile=on))

        def has_width(_: Spec) -> object:
            return (kind := self._kind()) and kind.default_width

        self.add(
            "Width",
            row(self.width_slider, self.width_box),
            "As a multiple of the distance between centres.",
            has_width,
        )
        self.add(
            "Centres",
            self.quantile,
            "Quantiles put more centres where there are more rows.",
            has_width,
        )

    def _add_period(self) -> None:
        controller = self._controller
        self.period, self.trend = Number("auto"), Choice()
        self.period_slider, self._period_at_press = Slider(controller, -100, 100), 1.0
        self.period_slider.setToolTip(tip("Drag to stretch or shrink the period."))
        self.period_slider.picked.connect(self._stretch_period)
        self.period_slider.sliderReleased.connect(self._recentre_period)
        self.period.setFixedWidth(_VALUE_WIDTH + 8)
        self.period.picked.connect(lambda period: self._edit(parameter=period))
        self.trend.picked.connect(
            lambda trend: self._set_bases((*parse_bases(trend), self._bases()[-1]))
        )
        self.find_period = button("Find", self._find_period, "Find the strongest period", "link")

        def is_periodic(_: Spec) -> object:
            return (kind := self._kind()) and kind.periodic

        self.add(
            "Period",
            row(self.period_slider, self.period, self.find_period, spacing=3),
            "In the feature's units. If empty, a year for dates, else the feature's range.",
            is_periodic,
        )
        self.add("Trend", self.trend, "What the waves are added to.", is_periodic)

    def _toggle(self, setting: str, on: bool) -> None:
        others = [name for name in self._controller.spec.get(setting) if name != self.feature]
        self._controller.change(**{setting: (*others, self.feature) if on else tuple(others)})

    def _set_reference(self, level: str) -> None:
        references = {**dict(self._controller.spec.terms.references), str(self.feature): level}
        self._controller.change(references=tuple(references.items()))

    def _is_category(self) -> bool:
        choices = self._controller.choices
        is_text = choices and choices.columns.kinds.get(self.feature or "") == "text"
        return bool(is_text or self.feature in self._controller.spec.data.categorical)

    def _may_be_logged(self) -> bool:
        choices, name = self._controller.choices, self.feature or ""
        if choices is None or choices.columns.kinds.get(name) != "number" or self._is_category():
            return False
        return (
            name in self._controller.spec.data.logged
            or not (choices.columns.number(name)[:2000] < 0).any()
        )

    def _bases(self) -> tuple[Basis, ...]:
        spec = self._controller.spec
        if self.feature is not None:
            return parse_bases(spec.terms.basis_of(self.feature))
        return next(iter(in_use)) if len(in_use := self._bases_in_use()) == 1 else ()

    def _bases_in_use(self) -> set[tuple[Basis, ...]]:
        """Those of the numeric features."""
        spec, choices = self._controller.spec, self._controller.choices
        names = [
            name
            for name in (spec.data.features or () if spec.terms.bases else ())
            if name not in spec.data.categorical
            and not (choices and choices.columns.kinds.get(name) == "text")
        ]
        own = dict(spec.terms.bases)
        return {parse_bases(own.get(name, spec.terms.basis)) for name in names or [""]}

    def _kind(self) -> BasisKind | None:
        bases = self._bases()
        return KINDS[bases[-1].kind] if bases and not self._is_category() else None

    def _set_scope(self, feature: str | None) -> None:
        self.feature = feature
        if feature is not None:
            self._shell.focus.look_at(feature)
        self.show_spec(self._controller.spec)

    def _set_bases(self, bases: tuple[Basis, ...]) -> None:
        controller, text = self._controller, format_bases(bases)
        is_only = len(controller.spec.data.features or ()) == 1
        controller.set_spec(controller.spec.with_basis(None if is_only else self.feature, text))

    def _set_kind(self, name: str) -> None:
        old = self._bases()
        if name == LINEAR:
            self._set_bases(())
        elif name == TYPED.name:
            self._set_bases(old if old and old[-1].functions else parse_bases(f"{name}:x"))
        elif name != _VARIES and (not old or old[-1].kind != name):
            new = Basis(name, KINDS[name].default_size)
            keeps_trend = KINDS[name].periodic and old and old[0].kind == POLYNOMIAL.name
            self._set_bases((old[0], new) if keeps_trend else parse_bases(str(new)))

    def _set_functions(self, text: str) -> None:
        """What cannot be read stays in its field, with the reason."""
        try:
            typed = parse_bases(f"{TYPED.name}:{text}")
            for function in typed[-1].functions:
                function_of_x(function)
        except InputError as error:
            self._controller.refuse(str(error))
        else:
            self._controller.report(None)
            self._set_bases((*self._bases()[:-1], *typed))

    def _edit(self, **changes: object) -> None:
        """A field may finish its entry after the basis has become one that it does not suit."""
        if bases := self._bases():
            edited = replace(bases[-1], **changes)  # type: ignore[arg-type]
            try:
                parse_bases(str(edited))
            except InputError as error:
                self._controller.refuse(str(error))
            else:
                self._set_bases((*bases[:-1], edited))

    def _stretch_period(self, step: int) -> None:
        period = self._period_at_press * 2 ** math.copysign((step / 100) ** 2, step)
        self._edit(parameter=float(f"{period:.6g}"))

    def _recentre_period(self) -> None:
        self._period_at_press = self._bases()[-1].parameter or self._period_at_press
        self.period_slider.show_value(0)

    def _find_period(self) -> None:
        controller = self._controller
        if fit := controller.current:
            controller.run(
                "Looking for a period",
                partial(find_period, fit, self.feature),
                lambda period: self._edit(parameter=period),
            )

    def show_spec(self, spec: Spec) -> None:
        features = spec.data.features or ()
        if len(features) == 1 or self.feature not in features:
            self.feature = features[0] if len(features) == 1 else None
        self.scope.offer_names(features, {None: "All features"})
        self.scope.show_value(self.feature)
        bases, kind = self._bases(), self._kind()
        varies = self.feature is None and len(self._bases_in_use()) > 1
        titles = {LINEAR: "Linear", **{name: own.title for name, own in KINDS.items()}}
        self.kind.offer({_VARIES: "Differs by feature", **titles} if varies else titles)
        self.kind.show_value(_VARIES if varies else kind.name if kind else LINEAR)
        self.kind.setToolTip(
            tip(kind.summary if kind else "The feature as it is. Choose a basis to fit a curve.")
        )
        if kind:
            self._show_basis(kind, bases)
        self.logged.show_value(self.feature in spec.data.logged)
        self.kept.show_value(self.feature in spec.model.keep)
        if fit := self._controller.shown:
            self.reference.offer_names(fit.dataset.encoding.levels.get(self.feature or "", ()))
            self.reference.show_value(dict(spec.terms.references).get(self.feature or ""))
            periods = (
                b.period
                for b in fit.design.blocks
                if hasattr(b, "period") and self.feature in (None, *b.features)
            )
            is_in_hand = self.period_slider.isSliderDown() or self.period_slider.hasFocus()
            if (period := next(periods, None)) and not is_in_hand:
                self._period_at_press = period
                self.period.setPlaceholderText(f"{period:.6g}")
                self.period_slider.show_value(0)
        super().show_spec(spec)

    def _show_basis(self, kind: BasisKind, bases: tuple[Basis, ...]) -> None:
        basis, trend = bases[-1], format_bases(bases[:-1])
        self._size_title.setText(kind.size_name)
        self.functions.show_value("; ".join(basis.functions))
        for control, most in (
            (self.size_slider, min(kind.largest_size, _SLIDER_SIZES)),
            (self.size_box, kind.largest_size),
        ):
            with QSignalBlocker(control):
                control.setMaximum(most)
            control.show_value(basis.size)
        if kind.default_width:
            width = basis.parameter or kind.default_width
            self.width_slider.show_value(round(math.log10(width) * _STEPS_A_DECADE))
            self.width_box.show_value(width)
            self.quantile.show_value(basis.quantile)
        if kind.periodic:
            self.period.show_value(basis.parameter)
            self.trend.offer(
                {trend: _in_words(bases[:-1]), **_TRENDS} if trend not in _TRENDS else _TRENDS
            )
            self.trend.show_value(trend)
