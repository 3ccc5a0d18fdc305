"""The Model panel: the penalty, the bases, and the rarer terms and options."""

from dataclasses import replace
from functools import cached_property, partial

from PySide6.QtWidgets import QWidget

from lsq_gui.analysis.spec.parts import INTERCEPTS
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.core.bases import parse_bases
from lsq_gui.core.models import MODEL_OPTIONS, MODELS
from lsq_gui.options import SHARE
from lsq_gui.ui.panels.basis_editor import BasisEditor
from lsq_gui.ui.panels.option_controls import CONTROLS
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import Collapsible, IconButton, column, heading, row
from lsq_gui.ui.widgets.check_list import CheckList
from lsq_gui.ui.widgets.entries import Count, Number
from lsq_gui.ui.widgets.form import Form
from lsq_gui.ui.widgets.inputs import ButtonRow, Choice, Switch
lazy from lsq_gui.ui.panels.curve_panel import CurvePanel


def _has_several(spec: Spec) -> bool:
    return len(spec.data.features or ()) > 1


def _has_all_pairs(spec: Spec) -> bool:
    return spec.terms.all_interactions and spec.applies("all_interactions")


def _may_have_triples(spec: Spec) -> bool:
    return len(spec.data.features or ()) > 2 and spec.applies("basis")


def _has_joint_bumps(spec: Spec) -> bool:
    return bool(spec.terms.joint_features) and spec.applies("basis")


def _chosen_pairs(spec: Spec) -> dict[tuple[str, ...], str]:
    """Those that the user has asked for or against, the latest first."""
    barred = spec.get("without_pairs") if spec.applies("without_pairs") else ()
    least = 2 + _has_all_pairs(spec)
    asked = {own: " × ".join(own) for own in spec.terms.interactions[::-1] if len(own) >= least}
    return asked | {pair: "not " + " × ".join(pair) for pair in reversed(barred)}


class ModelPanel(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, controller = shell, shell.controller
        self._synced: tuple[object, Spec] | None = None
        self._form = form = Form(controller)
        titles = {name: kind.short_title or kind.title for name, kind in MODELS.items()}
        tips = {name: f"{kind.title}. {kind.summary}" for name, kind in MODELS.items()}
        self.model = form.bind("model", ButtonRow(titles, tips), controller.set_model)
        form.add("", self.model)
        self._add_model_options(form, is_folded=False)
        self.bases = BasisEditor(shell)
        self.fold = Collapsible(shell.theme, "More terms and options", self._build_options())
        self._layout = column(heading("Model"), form, self.bases, self.fold, spacing=5)
        self.setLayout(self._layout)
        controller.document_changed.connect(self._sync)
        controller.results_changed.connect(self._sync)

    @cached_property
    def curve(self) -> CurvePanel:
        """Built when it is first needed."""
        self._layout.addWidget(panel := CurvePanel(self._shell))
        return panel

    def _add_model_options(self, form: Form, is_folded: bool) -> None:
        """A share is dragged, like λ, and so stays in sight."""
        for own in MODEL_OPTIONS:
            if own.kind in CONTROLS and (own.kind is not SHARE) == is_folded:
                title, control = CONTROLS[own.kind](own.title, self._shell.controller)
                form.add(title, form.bind(own.keyword, control))

    def _build_options(self) -> Form:
        controller = self._shell.controller
        self._options = form = Form(controller)
        form.add("Intercept", form.bind("intercept", Choice(INTERCEPTS)))
        form.add(
            "",
            form.bind("standardize", Switch("Standardise columns")),
            "Penalise each term by its effect per standard deviation, so that units do not matter.",
        )
        self._add_model_options(form, is_folded=True)
        form.add(
            "",
            form.bind("all_interactions", Switch("All pairwise interactions")),
            "Let each feature's slope depend on each other feature.",
            lambda spec: _has_several(spec) and spec.applies("all_interactions"),
        )
        self.pair, self.third = (Choice(), Choice()), Choice()
        self.add_pair = IconButton(
            self._shell.theme, "plus", "Add this interaction", self._add_pair
        )
        self.pairs = Choice()
        self._remove_pair = IconButton(
            self._shell.theme, "close", "Remove this interaction", self._drop_pair
        )
        form.add(
            "Interact",
            row(*self.pair, self.add_pair, spacing=3),
            "Choose two features, then press +.",
            lambda spec: (
                _may_have_triples(spec) or (_has_several(spec) and not _has_all_pairs(spec))
            ),
        )
        form.add("With", self.third, "A third feature makes it three-way.", _may_have_triples)
        form.add("In use", row(self.pairs, self._remove_pair, spacing=3), when=_chosen_pairs)
        form.add("", form.bind("basis_interactions", Switch("Interactions use the bases")))
        self._joins, self.joint = Switch("Joint Gaussian bumps"), CheckList("joint features")
        self._joins.picked.connect(
            lambda on: controller.change(joint_features=tuple(self._numeric()[: 2 * on]))
        )
        self.joint.picked.connect(lambda names: controller.change(joint_features=names))
        self._bumps, self._width = Count(1, 1000, " bumps"), Number()
        self._bumps.picked.connect(partial(self._edit_joint, "size"))
        self._width.picked.connect(partial(self._edit_joint, "parameter"))
        form.add(
            "",
            self._joins,
            "Bumps over several features together, to fit a surface.",
            lambda spec: len(self._numeric()) > 1 and spec.applies("basis"),
        )
        form.add("", self.joint, when=_has_joint_bumps)
        form.add("Size", self._bumps, when=_has_joint_bumps)
        form.add(
            "Width",
            self._width,
            "As a multiple of the distance between neighbouring centres.",
            _has_joint_bumps,
        )
        return form

    def _numeric(self) -> list[str]:
        fit = self._shell.controller.shown
        return fit.dataset.encoding.numeric if fit else []

    def _add_pair(self) -> None:
        controller, spec = self._shell.controller, self._shell.controller.spec
        chosen = (*self.pair, self.third) if _may_have_triples(spec) else self.pair
        crossed = tuple(dict.fromkeys(own.value for own in chosen if own.value is not None))
        if len(crossed) > 1 and {*crossed} not in map(set, spec.terms.interactions):
            controller.set_spec(spec.with_pair(crossed, True))

    def _drop_pair(self) -> None:
        controller = self._shell.controller
        others = {
            keyword: tuple(
                pair for pair in controller.spec.get(keyword) if pair != self.pairs.value
            )
            for keyword in ("interactions", "without_pairs")
        }
        controller.change(**others)

    def _edit_joint(self, field: str, value: float) -> None:
        controller = self._shell.controller
        basis = replace(parse_bases(controller.spec.terms.joint_basis)[0], **{field: value})  # type: ignore[arg-type]
        controller.change(joint_basis=str(basis))

    def _sync(self) -> None:
        controller = self._shell.controller
        spec, design = controller.spec, controller.shown and controller.shown.design
        if self._synced and self._synced[0] is design and self._synced[1].same_analysis(spec):
            return
        self._synced = design, spec
        for place, choice in enumerate(self.pair):
            chosen, features = choice.value, spec.data.features or ()
            choice.offer_names(features)
            choice.show_value(chosen if chosen in features else next(iter(features[place:]), None))
        chosen = self.third.value
        self.third.offer_names(features, {None: "No third feature"})
        self.third.show_value(chosen if chosen in features else None)
        self.pairs.offer(_chosen_pairs(spec))
        self._joins.show_value(bool(spec.terms.joint_features))
        if spec.terms.joint_features:
            basis = parse_bases(spec.terms.joint_basis)[0]
            self.joint.show_names(self._numeric(), spec.terms.joint_features, {})
            self._bumps.show_value(basis.size)
            self._width.show_value(basis.parameter or 1.0)
        for form in (self._form, self.bases, self._options):
            form.show_spec(spec)
        self.bases.setVisible(spec.applies("basis"))
        self.fold.setHidden(spec.applies("curve"))
        if spec.applies("curve") or "curve" in self.__dict__:
            self.curve.setVisible(spec.applies("curve"))
        plain = MODELS["ols"].short_title
        self.model.buttons["ols"].setText("Plain" if spec.family.is_reweighted else plain)
        in_use = {
            "interactions": spec.terms.interactions or _has_all_pairs(spec),
            "joint": _has_joint_bumps(spec),
            "intercept": spec.terms.intercept != "free",
            "raw": not spec.terms.standardize,
            **{
                own.title.lower(): spec.applies(own.keyword)
                and spec.get(own.keyword) != own.default
                for own in MODEL_OPTIONS
                if own.kind is not SHARE
            },
        }
        self.fold.set_in_use(in_use)
