"""The four plots that move together."""

from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QToolButton

from lsq_gui.ui.plots.card import FigureView, QueryView, grid_of, option
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import IconButton
from lsq_gui.ui.widgets.inputs import Choice
from lsq_gui.views import slices
from lsq_gui.views.context import Context, Unavailable
from lsq_gui.views.explore import basis_figure, fit_figure, path_figure, size_figure
from lsq_gui.views.explore.validation_figure import validation_figure
from lsq_gui.views.figure import Figure
from lsq_gui.views.learn.truth import with_truth

_PREDICTED = False  # among the features' names: predicted against actual
_PATH_AXES = {key: f"vs {title}" for key, title in path_figure.AXES.items()}


def _slice(context: Context, choice: slices.SliceRequest) -> slices.Slice:
    return slices.slice_for(context.fit.analysis, choice)


def _fit_plot(
    context: Context, choice: slices.SliceRequest, extras: fit_figure.Extras, predicted: bool
) -> Figure:
    if predicted:
        return fit_figure.predicted_figure(context)
    return with_truth(fit_figure.fit_figure(context, choice, extras), context, choice)


class ExploreTab(QueryView):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, lambda: partial(_slice, choice=self._choice()), self._show_offers)
        controller = shell.controller
        self._by: str | None = None
        self._drawn: slices.Slice | None = None
        self.feature = Choice(plain=True)
        self.feature.setAccessibleName("Feature on the Fit plot")
        self.feature.picked.connect(self._look_at)
        self._predicted = False
        self.scaled = option(
            shell, "height of the functions", {True: "as fitted", False: "unscaled"}
        )
        self.against = option(shell, "path axis", _PATH_AXES)
        self.evidence = option(shell, "criterion", {False: "error", True: "evidence"})
        self.fit = FigureView(
            shell,
            fit_figure.TITLE,
            _fit_plot,
            self.feature,
            self._fit_menu(),
            choice=self._choice,
            extras=self._ticked_extras,
            predicted=lambda: self._predicted,
        )
        self.basis = FigureView(
            shell,
            basis_figure.TITLE,
            basis_figure.basis_figure,
            choice=self._choice,
            scaled=self.scaled,
        )
        self.path = FigureView(
            shell, path_figure.TITLE, path_figure.path_figure, against=self.against
        )
        self.validation = FigureView(
            shell, "Validation", validation_figure, choice=self._choice, evidence=self.evidence
        )
        self.views = [self.fit, self.basis, self.path, self.validation]
        self.setLayout(grid_of(*self.views))
        self.path.plot.dragged.connect(self._drag)
        self.validation.plot.dragged.connect(self._drag)
        shell.focus.feature_changed.connect(self._follow_focus)
        controller.document_changed.connect(self._follow_rule)
        self._rule: object = None
        controller.work_changed.connect(self._start_afresh)

    def _fit_menu(self) -> QToolButton:
        menu_button = IconButton(self.shell.theme, "tune-variant", "Bands and curves")
        menu_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.menu = QMenu(menu_button)
        self.extras: dict[str, QAction] = {}
        for name, title in (
            ("mean_band", "Band for the mean"),
            ("prediction_band", "Band for a new row"),
            ("draws", "Curves drawn from the posterior"),
        ):
            self.extras[name] = action = self.menu.addAction(title)
            action.setCheckable(True)
            action.setChecked(getattr(fit_figure.Extras, name))
            action.toggled.connect(lambda _: self.shell.controller.refresh())
        self._by_menu = self.menu.addMenu("A curve for each level of")
        self.menu.aboutToShow.connect(self._fill_menu)
        menu_button.setMenu(self.menu)
        return menu_button

    def _fill_menu(self) -> None:
        spec, cut = self.shell.controller.spec, self._drawn
        groupings = slices.grouping_features(cut.analysis, cut.feature) if cut else []
        self.extras["mean_band"].setVisible(bool(spec.estimator.spread))
        self.extras["draws"].setVisible(bool(spec.estimator.evidence))
        self._by_menu.menuAction().setVisible(bool(groupings))
        self._by_menu.clear()
        for name in ["", *groupings]:
            action = self._by_menu.addAction(
                name.replace("&", "&&") or "Nothing: one curve", partial(self._group_by, name)
            )
            action.setCheckable(True)
            action.setChecked(name == ((cut and cut.by) or ""))

    def _group_by(self, name: str) -> None:
        self._by = name
        self.shell.controller.refresh()

    def _choice(self) -> slices.SliceRequest:
        return slices.SliceRequest(self.shell.focus.feature, self._by)

    def _ticked_extras(self) -> fit_figure.Extras:
        return fit_figure.Extras(**{name: tick.isChecked() for name, tick in self.extras.items()})

    def _look_at(self, feature: str | bool) -> None:
        if isinstance(feature, str):
            self.shell.focus.look_at(feature)
        self._predicted = feature is _PREDICTED
        self.shell.controller.refresh()

    def _follow_focus(self) -> None:
        self._predicted = False
        self.shell.controller.refresh()

    def _start_afresh(self) -> None:
        """Other data open on the usual plots."""
        self._predicted, self._by = False, None
        self.against.show_value("lambda")

    def _follow_rule(self) -> None:
        """Choosing λ by the evidence shows the evidence; choosing it by error shows that."""
        rule = self.shell.controller.spec.lam
        is_new = isinstance(rule, str) and rule != self._rule
        if is_new and self.evidence.value != (rule == "evidence"):
            self.evidence.show_value(rule == "evidence")
            self.shell.controller.refresh()
        self._rule = rule

    def _show_offers(self, cut: slices.Slice | Unavailable) -> None:
        if isinstance(cut, Unavailable):
            return
        self._drawn, spec = cut, cut.analysis.spec
        self.feature.offer_names(
            cut.analysis.dataset.encoding.features, {_PREDICTED: "predicted vs actual"}
        )
        self.feature.show_value(_PREDICTED if self._predicted else cut.feature)
        unpenalised = {"lambda": "largest", "terms": _PATH_AXES["terms"]}
        self.against.offer(_PATH_AXES if spec.penalised else unpenalised)
        self.evidence.setVisible(bool(spec.estimator.evidence))

    def _drag(self, value: float) -> None:
        controller = self.shell.controller
        if not self._drawn or self._drawn.analysis.spec.model.name != controller.spec.model.name:
            return  # the handle is still that of another model
        if controller.spec.penalised:
            controller.change(lam=value)
        elif not controller.error:
            controller.set_spec(
                size_figure.resized(controller.spec, self._drawn.feature, round(value))
            )
