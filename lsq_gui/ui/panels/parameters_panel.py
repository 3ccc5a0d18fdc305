"""The Parameters panel: λ, how it is validated, and the settings for uncertainty."""

import math
from functools import partial

from lsq_gui.analysis.spec.parts import STANDARD_ERRORS, VALIDATIONS
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.models import RULES
from lsq_gui.messages import percent
from lsq_gui.ui.plots.card import QueryView
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import Collapsible, column, label, row
from lsq_gui.ui.widgets.entries import Count, Number
from lsq_gui.ui.widgets.form import Form
from lsq_gui.ui.widgets.inputs import ButtonRow, Choice, Slider
from lsq_gui.views.explore.path_figure import Penalty, penalty

_STEPS = 1000  # the first is λ = 0
_LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99, 0.999)


def _has_prior(spec: Spec) -> bool:
    return spec.estimator.prior is not None


class ParametersPanel(QueryView):
    def __init__(self, shell: Shell) -> None:
        super().__init__(
            shell,
            lambda: partial(penalty, with_prior=self.fold.toggle.isChecked()),
            self._show_penalty,
        )
        controller = shell.controller
        self._penalty: Penalty | None = None
        self._slid_to: float | None = None
        self._synced: tuple[object, Spec] | None = None
        self._form = form = Form(controller)
        self.slider, self.typed = Slider(controller, 0, _STEPS), Number(allows_zero=True)
        self.slider.setObjectName("lambda_slider")
        self.slider.setSingleStep(5)
        self.slider.setPageStep(50)
        self.slider.picked.connect(self._slide)
        self.typed.setFixedWidth(86)
        self.typed.picked.connect(lambda lam: controller.change(lam=lam))
        for control in (self.slider, self.typed):
            control.setAccessibleName("λ")
        self.rules = ButtonRow(
            {name: rule.button for name, rule in RULES.items()},
            {name: rule.help for name, rule in RULES.items()},
        )
        self.rules.picked.connect(lambda rule: controller.change(lam=rule))
        form.add(
            "",
            row(label("λ", "large"), self.slider, self.typed),
            "The strength of the penalty: least squares on the left, the empty model on the right.",
            lambda spec: spec.penalised,
        )
        form.add("Choose by", self.rules, when=lambda spec: spec.penalised)
        self._add_validation(form)
        self.fold = Collapsible(shell.theme, "Uncertainty", self._build_uncertainty())
        self.fold.toggle.toggled.connect(lambda _: controller.refresh())
        self._heading = label(role="heading")
        self.setLayout(column(self._heading, form, self.fold, spacing=5))
        controller.document_changed.connect(self._sync)

    def _add_validation(self, form: Form) -> None:
        controller = self.shell.controller
        self.validation = form.bind("validation", Choice(VALIDATIONS))
        self._fold_column = form.bind("fold_column", Choice(), self._set_fold_column)
        self._time_column, self._holdout = form.bind("time_column", Choice()), Count(1, 99, " %")
        self._holdout.picked.connect(lambda held: controller.change(holdout=held / 100))
        self._folds = form.bind("folds", Count(2, 20_000))
        self._seed, self._seed_title = form.bind("seed", Count(0, 999_999)), label("seed", "quiet")
        self._amount_title = label(role="quiet")
        for control, name in (
            (self._folds, "Folds"),
            (self._holdout, "Held-out share"),
            (self._seed, "Seed"),
        ):
            control.setAccessibleName(name)
            control.setMinimumWidth(56)
        form.add("Validation", self.validation)
        form.add("Column", self._fold_column)
        form.add("Order by", self._time_column)
        form.add(
            self._amount_title,
            row(self._folds, self._holdout, self._seed_title, self._seed),
            when=lambda spec: spec.validation.method in ("kfold", "holdout", "forward"),
        )

    def _set_fold_column(self, name: str | None) -> None:
        controller = self.shell.controller
        controller.set_spec(controller.spec.without_feature(name).changed(fold_column=name))

    def _build_uncertainty(self) -> Form:
        self._uncertainty = form = Form(self.shell.controller)
        self._level = form.bind("level", Choice())
        self._cluster = form.bind("cluster_column", Choice())
        form.add("Level", self._level)
        form.add("Errors", form.bind("se", Choice(STANDARD_ERRORS)))
        form.add("Clusters", self._cluster)
        self.sigma = Number("estimated")
        self.prior = Number()
        self._formula = label(role="small", wraps=True)
        self.sigma.picked.connect(lambda sigma: self._set_prior(sigma, None))
        self.prior.picked.connect(
            lambda scale: self._set_prior(self._penalty.sigma if self._penalty else None, scale)
        )
        form.add(
            "Noise σ",
            self.sigma,
            "The standard deviation of the noise. Changing it moves λ and keeps the prior. "
            "Clear it to have it estimated.",
            _has_prior,
        )
        form.add(
            "Prior scale",
            self.prior,
            "The likely size of a coefficient, on the penalty's scale. Changing it moves λ.",
            _has_prior,
        )
        form.add("", self._formula, when=_has_prior)
        return form

    def _slide(self, step: int) -> None:
        if self._penalty:
            low, high = self._penalty.limits
            self._slid_to = low * (high / low) ** ((step - 1) / (_STEPS - 1)) if step else 0.0
            self.shell.controller.change(lam=high if step == _STEPS else self._slid_to)

    def _set_prior(self, sigma: float | None, scale: float | None) -> None:
        controller, fit = self.shell.controller, self.shell.controller.shown
        scale = scale or (self._penalty.prior if self._penalty else None)
        if sigma and scale and fit and (prior := controller.spec.estimator.prior):
            controller.change(sigma=sigma, lam=prior.to_lambda(sigma, fit.count, scale))
        else:
            controller.change(sigma=sigma)

    def _show_penalty(self, data: object) -> None:
        before, self._penalty = self._penalty, data if isinstance(data, Penalty) else None
        controller = self.shell.controller
        if (now := self._penalty) is None or (controller.stale and not controller.shows_first_look):
            return  # the slider is ahead
        low, high = now.limits
        self.typed.show_value(now.lam, 4)
        if now.lam != self._slid_to or not before or before.limits != now.limits:
            share = math.log(now.lam / low) / math.log(high / low) if now.lam else None
            self.slider.show_value(
                0 if share is None else max(1, 1 + round(min(share, 1) * (_STEPS - 1)))
            )
        self.sigma.show_value(now.sigma, 4)
        self.prior.show_value(now.prior, 4)

    def _sync(self) -> None:
        controller = self.shell.controller
        spec, choices = controller.spec, controller.choices
        self.rules.show_value(spec.lam)
        if not isinstance(spec.lam, str):
            self.typed.show_value(spec.lam, 4)
        if (synced := (choices, spec.changed(lam=0.0))) == self._synced:
            return
        self._synced = synced
        names = choices.names if choices else []
        self._fold_column.offer_names(names, {None: "Choose…"})
        self._cluster.offer_names(names, {None: "Choose…"})
        self._time_column.offer_names(
            [n for n in names if choices and choices.columns.kinds[n] != "text"],
            {None: "Row order"},
        )
        self._level.offer(
            {level: percent(level) for level in sorted({*_LEVELS, spec.uncertainty.level})}
        )
        self._heading.setText("PENALTY AND CHECKS" if spec.penalised else "CHECKS")
        self.rules.offer(list(spec.estimator.rules))
        self._holdout.show_value(round(spec.validation.holdout * 100))
        self._holdout.setVisible(spec.validation.method == "holdout")
        self._folds.setVisible(spec.validation.method != "holdout")
        for part in (self._seed_title, self._seed):
            part.setVisible(spec.validation.method != "forward")
        self._amount_title.setText(
            {"holdout": "Held out", "forward": "Steps"}.get(spec.validation.method, "Folds")
        )
        self._formula.setText(spec.estimator.prior.in_words if spec.estimator.prior else "")
        self._form.show_spec(spec)
        self._uncertainty.show_spec(spec)
        in_use = {
            percent(spec.uncertainty.level): spec.uncertainty.level != Spec().uncertainty.level,
            STANDARD_ERRORS[spec.uncertainty.se]: spec.uncertainty.se != "classic"
            and spec.applies("se"),
            "σ fixed": spec.uncertainty.sigma and _has_prior(spec),
        }
        self.fold.set_in_use(in_use)
