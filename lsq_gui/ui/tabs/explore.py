"""The plots that move together."""

from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QToolButton

from lsq_gui.analysis.effects.spectra import wavelengths
from lsq_gui.analysis.pipeline import Analysis
from lsq_gui.core.bases import parse_bases
from lsq_gui.ui.plots.card import FigureView, QueryView, grid_of, option
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import IconButton, add_action
from lsq_gui.ui.widgets.inputs import Choice
from lsq_gui.views import slices
from lsq_gui.views.context import Context, Unavailable
from lsq_gui.views.diagnose.figures import residual_figure
from lsq_gui.views.explore import basis_figure, fit_figure, path_figure, size_figure
from lsq_gui.views.explore.curve_figures import components_figure, profile_figure, usual_parameter
from lsq_gui.views.explore.styled_fit import has_means, styled_choice, styled_fit
from lsq_gui.views.explore.validation_figure import validation_figure
from lsq_gui.views.figure import Figure
from lsq_gui.views.log_scale import log_scale
lazy from lsq_gui.ui.paper_dialog import PaperDialog

_PREDICTED = False  # among the features' names: predicted against actual
_STYLES = {
    "mean_band": "Band for the mean",
    "prediction_band": "Band for a new row",
    "draws": "Curves drawn from the posterior",
    "replicates": "Replicates as means ± SD",
    "log_x": "Log axis across",
    "log_y": "Log axis up",
}
_PATH_AXES = {key: f"vs {title}" for key, title in path_figure.AXES.items()}


def _slice(context: Context, choice: slices.SliceRequest) -> slices.Slice:
    return slices.slice_for(
        context.fit.analysis, styled_choice(context.fit, context.document.figure, choice)
    )


def _is_plain(analysis: Analysis) -> bool:
    """Straight lines or groups, with no basis and no penalty."""
    spec = analysis.spec
    has_basis = any(
        parse_bases(spec.terms.basis_of(n)) for n in analysis.dataset.encoding.numeric[:200]
    )
    return spec.applies("basis") and not (
        spec.penalised or has_basis or wavelengths(analysis) or spec.terms.joint_features
    )


def _fit_plot(context: Context, choice: slices.SliceRequest, predicted: bool) -> Figure:
    return fit_figure.predicted_figure(context) if predicted else styled_fit(context, choice)


def _basis_plot(context: Context, choice: slices.SliceRequest, scaled: bool) -> Figure:
    if context.fit.curve:
        return components_figure(context, choice)
    return basis_figure.basis_figure(context, choice, scaled)


def _path_plot(context: Context, against: str, parameter: str | None) -> Figure:
    if context.fit.curve:
        return profile_figure(context, parameter)
    return path_figure.path_figure(context, against)


def _fourth_plot(context: Context, choice: slices.SliceRequest, evidence: bool) -> Figure:
    """With no λ or size to choose, the residuals say more than the folds."""
    if not (context.fit.curve or _is_plain(context.fit.analysis)):
        return validation_figure(context, choice, evidence)
    cut = _slice(context, choice)
    encoding = context.fit.dataset.encoding
    if not cut.is_whole_model or cut.feature in {*encoding.logged, *encoding.levels}:
        return residual_figure(context, None)
    figure = residual_figure(context, cut.feature)
    return cut.log_scale.across(figure) if cut.log_scale else figure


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
        self.parameter = option(shell, "profiled parameter", {})
        self._held: object = None
        self.fit = FigureView(
            shell,
            fit_figure.TITLE,
            _fit_plot,
            self.feature,
            self._fit_menu(),
            choice=self._choice,
            predicted=lambda: self._predicted,
        )
        self.basis = FigureView(
            shell, basis_figure.TITLE, _basis_plot, choice=self._choice, scaled=self.scaled
        )
        self.path = FigureView(
            shell, path_figure.TITLE, _path_plot, against=self.against, parameter=self.parameter
        )
        self.validation = FigureView(
            shell, "Validation", _fourth_plot, choice=self._choice, evidence=self.evidence
        )
        self.views = [self.fit, self.basis, self.path, self.validation]
        self._grid = grid_of(*self.views)
        self.setLayout(self._grid)
        self.path.plot.dragged.connect(self._drag)
        self.validation.plot.dragged.connect(self._drag)
        shell.focus.feature_changed.connect(self._follow_focus)
        controller.document_changed.connect(self._follow_rule)
        self._rule: object = None
        controller.work_changed.connect(self._start_afresh)

    def _arrange(self, analysis: Analysis) -> None:
        """Plots that have nothing to say make way for Fit."""
        views = [self.fit, self.basis, self.path, self.validation]
        if _is_plain(analysis):
            has_several = len(analysis.dataset.encoding.features) > 1
            views = [self.fit, *[self.path] * has_several, self.validation]
        if views == self.views:
            return
        for view in self.views:
            view.setVisible(view in views)
        self.views, is_large = views, len(views) < 4
        places = {
            4: [(0, 0, 1), (0, 1, 1), (1, 0, 1), (1, 1, 1)],
            3: [(0, 0, 2), (1, 0, 1), (1, 1, 1)],
            2: [(0, 0, 2), (1, 0, 2)],
        }
        for view, (down, across, span) in zip(views, places[len(views)], strict=True):
            self._grid.addWidget(view, down, across, 1, span)
            view.show()
        self._grid.setRowStretch(0, 3 if is_large else 2)
        self._grid.setRowStretch(1, 2)

    def _fit_menu(self) -> QToolButton:
        menu_button = IconButton(self.shell.theme, "tune-variant", "Bands and curves")
        menu_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.menu = QMenu(menu_button)
        self.extras: dict[str, QAction] = {}
        for name, title in _STYLES.items():
            self.extras[name] = action = self.menu.addAction(title)
            action.setCheckable(True)
            action.triggered.connect(partial(self._restyle, name))
        self._by_menu = self.menu.addMenu("A curve for each level of")
        self.menu.addSeparator()
        add_action(self.menu, "Figure for a paper…", self.show_paper)
        self.menu.aboutToShow.connect(self._fill_menu)
        menu_button.setMenu(self.menu)
        return menu_button

    def _fill_menu(self) -> None:
        spec, cut = self.shell.controller.spec, self._drawn
        groupings = slices.grouping_features(cut.analysis, cut.feature) if cut else []
        self.extras["mean_band"].setVisible(bool(spec.estimator.spread))
        self.extras["draws"].setVisible(bool(spec.estimator.evidence))
        self.extras["replicates"].setVisible(bool(cut and has_means(cut)))
        self.extras["log_x"].setVisible(bool(cut and log_scale(cut.analysis, cut.feature)))
        style = self.shell.controller.style
        for name, action in self.extras.items():
            action.setChecked(getattr(style, name) not in (False, None, "points"))
        self.extras["log_x"].setChecked(bool(cut and cut.log_scale))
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

    def _restyle(self, name: str) -> None:
        is_on = self.extras[name].isChecked()
        value = ("sd" if is_on else "points") if name == "replicates" else is_on
        self.shell.controller.restyle(**{name: value})

    def show_paper(self) -> None:
        (self.findChild(PaperDialog) or PaperDialog(self, self.shell, self._choice)).show()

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
        held = self.shell.controller.spec.curve.fixed[-1:]
        if held and held != self._held and held[0][0] != self.parameter.value:
            self.parameter.show_value(held[0][0])  # the profile follows the slider that is dragged
            self.shell.controller.refresh()
        self._held = held

    def _show_offers(self, cut: slices.Slice | Unavailable) -> None:
        if isinstance(cut, Unavailable):
            return
        self._drawn, spec = cut, cut.analysis.spec
        self._arrange(cut.analysis)
        self.feature.offer_names(
            cut.analysis.dataset.encoding.features, {_PREDICTED: "predicted vs actual"}
        )
        self.feature.show_value(_PREDICTED if self._predicted else cut.feature)
        unpenalised = {"lambda": "largest", "terms": _PATH_AXES["terms"]}
        self.against.offer(_PATH_AXES if spec.penalised else unpenalised)
        self.evidence.setVisible(bool(spec.estimator.evidence))
        fit = self.shell.controller.shown
        for control in (self.against, self.scaled):
            control.setHidden(spec.estimator.has_formula)
        self.parameter.setVisible(spec.estimator.has_formula)
        if fit and fit.curve:
            labels, chosen = fit.curve.tangent.labels, self.parameter.value
            self.parameter.offer_names(labels)
            self.parameter.show_value(chosen if chosen in labels else usual_parameter(fit))

    def _drag(self, value: float) -> None:
        controller = self.shell.controller
        if not self._drawn or self._drawn.analysis.spec.model.name != controller.spec.model.name:
            return  # the handle is still that of another model
        if controller.spec.penalised:
            controller.change(lam=value)
        elif controller.spec.estimator.has_formula:
            controller.set_spec(controller.spec.with_fixed(self.parameter.value, value))
        elif not controller.error:
            controller.set_spec(
                size_figure.resized(controller.spec, self._drawn.feature, round(value))
            )
