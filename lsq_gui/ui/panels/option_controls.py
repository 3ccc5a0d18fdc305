"""The control for each kind of option that a model can have."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from lsq_gui.controller.controller import Controller
from lsq_gui.options import ALL, FEATURES_OR_ALL, LIMIT, SHARE, SWITCH, OptionKind
from lsq_gui.ui.widgets.basics import column, label, row
from lsq_gui.ui.widgets.check_list import CheckList
from lsq_gui.ui.widgets.inputs import Choice, Slider, Switch

_LIMITS: dict[int | None, str] = {None: "As found", 0: "None"}
_LIMITS |= {most: f"At most {most}" for most in range(1, 21)}


class ShareSlider(QWidget):
    picked = Signal(object)

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.slider, self._text = Slider(controller, 1, 100), label()
        self._text.setFixedWidth(32)
        self.slider.picked.connect(lambda percent: self.picked.emit(percent / 100))
        self.setLayout(row(self.slider, self._text))

    def show_value(self, share: float) -> None:
        self.slider.show_value(round(share * 100))
        self._text.setText(f"{share:.2f}")


class FeatureSwitch(QWidget):
    """A switch for all the features, which then opens into a list of them."""

    picked = Signal(object)

    def __init__(self, title: str, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.switch = Switch(title)
        self.features = CheckList("features")
        self.switch.picked.connect(lambda on: self.picked.emit(ALL if on else ()))
        self.features.picked.connect(self.picked)
        self.setLayout(column(self.switch, self.features, spacing=4))

    def show_value(self, chosen: tuple[str, ...] | str) -> None:
        fit = self._controller.shown
        names = fit.design.plain_features if fit else []
        self.switch.show_value(bool(chosen))
        self.features.show_names(names, names if chosen == ALL else chosen, {})
        self.features.setVisible(bool(chosen) and len(names) > 1)


# Each gives the row's label and its control, from the option's title.
CONTROLS: dict[OptionKind, Callable[[str, Controller], tuple[str, Any]]] = {
    SWITCH: lambda title, _: ("", Switch(title)),
    SHARE: lambda title, controller: (title, ShareSlider(controller)),
    LIMIT: lambda title, _: (title, Choice(_LIMITS)),
    FEATURES_OR_ALL: lambda title, controller: ("", FeatureSwitch(title, controller)),
}
