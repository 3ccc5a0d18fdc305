"""The Data panel: the file, the target, the features, and which rows count."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import zip_longest
from typing import Any

from PySide6.QtWidgets import QWidget

from lsq_gui.analysis.pipeline.columns import Columns
from lsq_gui.analysis.pipeline.target import event_of, outcomes
from lsq_gui.analysis.prediction.calibration import usual_weights
from lsq_gui.analysis.spec.parts import DATE_UNITS
from lsq_gui.analysis.spec.roles import ROLES
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.controller.outcome import RUNNERS_UP, ColumnChoices
from lsq_gui.core.families import FAMILIES
from lsq_gui.core.families.transforms import TRANSFORMS
from lsq_gui.messages import InputError, shortened
from lsq_gui.ui.panels.computed_columns import ComputedColumns
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import (
    Collapsible,
    IconButton,
    ShortLabel,
    button,
    column,
    heading,
    holding,
    label,
    row,
    tip,
)
from lsq_gui.ui.widgets.check_list import CheckList
from lsq_gui.ui.widgets.entries import TextField
from lsq_gui.ui.widgets.form import Form
from lsq_gui.ui.widgets.inputs import ButtonRow, Choice, Switch

_NONE = {None: "None"}
_MAX_TEST_LEVELS = 200


class DataPanel(QWidget):
    def __init__(
        self, shell: Shell, open_file: Callable[[], None], show_import: Callable[[], None]
    ) -> None:
        super().__init__()
        self._shell, controller = shell, shell.controller
        self._synced: tuple[ColumnChoices, Spec] | None = None
        self.name, self.count = ShortLabel(role="title"), label(role="quiet")
        self.target, self.features = Choice(), CheckList("features")
        self.target.setObjectName("target")
        self.target.picked.connect(controller.set_target)
        self.features.picked.connect(self._set_features)
        self.features.chosen.connect(shell.focus.look_at)
        self._form = Form(controller)
        self._form.add("Target", self.target, "The column to predict.")
        self._runners_up = [
            button("", partial(self._take_runner_up, place), "Predict this instead.", "link")
            for place in range(RUNNERS_UP)
        ]
        self.guess = holding(row(label("A guess. Or", "small"), *self._runners_up, None, spacing=2))
        self._form.add(
            "", self.guess, "The target is the last column of measurements, until you choose."
        )
        kinds = Choice({name: own.title for name, own in FAMILIES.items()})
        self.family = self._form.bind("family", kinds, self._set_family)
        self._form.add(
            "It is", self.family, " ".join(f"{f.title}: {f.summary}" for f in FAMILIES.values())
        )
        self.level = self._form.bind("event", Choice())
        self._form.add("Yes means", self.level, when=lambda _: self._has_levels)
        self._has_levels = False
        self._import = IconButton(
            shell.theme, "file-cog-outline", "How the file was read", show_import
        )
        opening = IconButton(shell.theme, "folder-open-outline", "Open a file", open_file)
        top = heading("Data", self._import, opening)
        self.fold = Collapsible(shell.theme, "Rows and columns", self._build_options())
        layout = column(
            top, row(self.name, self.count), self._form, self.features, self.fold, spacing=5
        )
        self.setLayout(layout)
        controller.document_changed.connect(self._sync)
        controller.results_changed.connect(self._sync_results)

    def _build_options(self) -> Form:
        self._options = form = Form(self._shell.controller)
        self.transform = ButtonRow({name: own.title for name, own in TRANSFORMS.items()})
        form.add("Target", form.bind("transform", self.transform, self._set_transform))
        form.add("Filter", form.bind("row_filter", TextField("age > 18 AND sex = 'F'")))
        self._sizes = [
            form.bind(role, Choice(), partial(self._set_role, role))
            for role in ("trials", "exposure")
        ]
        form.add("Trials", self._sizes[0])
        form.add("Exposure", self._sizes[1])
        self._weights = form.bind("weights", Choice(), self._set_weights)
        form.add("Row weights", self._weights)
        self._groups = form.bind("groups", Choice(), partial(self._set_role, "groups"))
        form.add("Groups", self._groups)
        set_test_column = partial(self._set_role, "test_column", test_value=None)
        self._test_column = form.bind("test_column", Choice(), set_test_column)
        form.add("Test rows", self._test_column)
        self._test_value = form.bind("test_value", Choice())
        form.add("where it is", self._test_value)
        units = form.bind("date_unit", Choice({unit: unit for unit in DATE_UNITS}))
        form.add("Slopes per", units, when=self._has_dates)
        self.filling = Switch("Fill gaps with the median")
        form.add("", form.bind("fill_missing", self.filling, self._set_filling))
        self.computed = ComputedColumns(self._shell)
        form.add("", self.computed)
        return form

    def _set_features(self, names: tuple[str, ...]) -> None:
        """A column that is ticked gives up any other role."""
        spec = self._shell.controller.spec
        roles = {
            role: None
            for role in ("sd", "counts", "groups", "trials", "exposure")
            if spec.get(role) in names
        }
        labels = tuple(name for name in spec.data.labels if name not in names)
        self._shell.controller.change(features=names, labels=labels, **roles)

    def _set_family(self, name: str) -> None:
        self._shell.controller.set_spec(self._shell.controller.spec.with_family(name))

    def _set_transform(self, name: str) -> None:
        self._shell.controller.set_spec(self._shell.controller.spec.rescaled(transform=name))

    def _set_filling(self, on: bool) -> None:
        controller = self._shell.controller
        controller.set_spec(controller.unless_default(controller.spec).changed(fill_missing=on))

    def _has_dates(self, spec: Spec) -> bool:
        choices = self._shell.controller.choices
        return bool(choices and "date" in choices.columns.kinds.values())

    def _show_guess(self, choices: ColumnChoices | None) -> None:
        document = self._shell.controller.document
        others = choices.runners_up if choices and document and document.is_guessed else []
        self.guess.setVisible(bool(others))
        room, advance = self.width() - 75, self.fontMetrics().horizontalAdvance
        for link, name in zip_longest(self._runners_up, others):
            room -= advance(name or "") + 14
            link.setVisible(name is not None and (room > 0 or name == others[0]))
            link.setProperty("column", name)
            link.setText(shortened(name or "", 32).replace("&", "&&"))

    def _take_runner_up(self, place: int) -> None:
        self._shell.controller.set_target(self._runners_up[place].property("column"))

    def _set_weights(self, choice: str | tuple[str, str] | None) -> None:
        """A pair is the name and the expression of a column that is yet to be computed."""
        if isinstance(choice, tuple):
            computed = (*self._shell.controller.spec.data.computed, choice)
            self._set_role("weights", choice[0], computed=computed, sd=None)
        else:
            self._set_role("weights", choice, sd=None)

    def _set_role(self, role: str, name: str | None, **others: Any) -> None:
        """A column that is given a role stops being a feature."""
        controller, changes = self._shell.controller, {**others, role: name}
        controller.set_spec(controller.spec.without_feature(name).changed(**changes))

    def _sync(self) -> None:
        controller = self._shell.controller
        document, choices, spec = controller.document, controller.choices, controller.spec
        if document is None:
            return
        self.name.setText(document.table.name)
        self.name.setToolTip(tip(str(document.table.path or document.table.name)))
        self._import.setVisible(document.table.reading is not None)
        if choices is None or choices.columns.table.source is not document.table.source:
            self.count.clear()
            self.target.offer_names([])
            self.features.show_names([], (), {})
            self._synced = None
            self._show_guess(None)
            return
        self._show_guess(choices)
        if self._synced and self._synced[0] is choices and self._synced[1].same_analysis(spec):
            return
        self._synced = choices, spec
        self.features.setHidden(spec.applies("curve"))  # which says itself what it runs along
        self.target.offer_names(choices.targets)
        self.target.show_value(spec.data.target)
        if spec.data.features is not None:
            names = [name for name in choices.names if name != spec.data.target]
            self.features.show_names(names, spec.data.features, _details(choices, spec))
        self._weights.offer_names(choices.numeric, {**_NONE, **_usual_weights(choices, spec)})
        self._test_column.offer_names(choices.names, _NONE)
        self._groups.offer_names([n for n in choices.names if n != spec.data.target], _NONE)
        for choice in self._sizes:
            choice.offer_names([n for n in choices.numeric if n != spec.data.target], _NONE)
        self._show_event(choices.columns, spec)
        self._options.show_spec(spec)
        self.computed.show_spec(spec)
        in_use = {
            spec.transform.name: not (spec.transform.is_identity or spec.family.link),
            spec.family.sizes: spec.sizes,
            "filter": spec.data.row_filter,
            "weights": spec.data.weights,
            "groups": spec.data.groups,
            "test": spec.data.test_column,
            "filled": spec.data.fill_missing,
            "computed": spec.data.computed,
        }
        self.fold.set_in_use(in_use)

    def _show_event(self, columns: Columns, spec: Spec) -> None:
        event = None
        if spec.data.target in columns.kinds:
            with suppress(InputError):  # which the fit tells of
                event = event_of(columns, spec)
        self._has_levels = event is not None
        self.level.offer_names(outcomes(columns, str(spec.data.target)) if event else [])
        self._form.show_spec(spec.changed(event=event))

    def _sync_results(self) -> None:
        if (fit := self._shell.controller.shown) is None:
            return
        columns, name = fit.dataset.columns, fit.spec.data.test_column
        self.count.setText(f"{fit.dataset.distinct_rows:,} of {columns.count:,} rows")
        if name is not None:
            self._test_value.offer_names(columns.levels(name)[0][:_MAX_TEST_LEVELS])
            self._test_value.show_value(fit.dataset.test_value)


def _usual_weights(choices: ColumnChoices, spec: Spec) -> dict[tuple[str, str], str]:
    kinds, features = choices.columns.kinds, spec.data.features or ()
    if len(features) != 1 or kinds.get(features[0]) != "number":
        return {}
    return {column: column[0] for column in usual_weights(features[0]) if column[0] not in kinds}


def _details(choices: ColumnChoices, spec: Spec) -> dict[str, str]:
    """Beside a ticked column, how it enters; beside another, why it is doubtful."""
    kinds, ticked = choices.columns.kinds, set(spec.data.features or ())
    details = {
        name: doubt.removeprefix("is ")
        for name, doubt in choices.doubts.items()
        if name not in ticked
    }
    details |= {
        name: ROLES[role] for role in ("sd", "counts", "weights") if (name := spec.get(role))
    }
    details |= {name: role for role in ("groups", "trials", "exposure") if (name := spec.get(role))}
    own, logged = dict(spec.terms.bases), set(spec.data.logged)
    categorical = set(spec.data.categorical)
    kept = set(spec.model.keep if spec.penalised else ())
    if spec.terms.basis == "linear":  # then most need no remark, which matters with 20,000 of them
        others = {name for name, kind in kinds.items() if kind != "number"}
        ticked &= {*others, *own, *categorical, *kept, *logged, *spec.terms.joint_features}
    for name in ticked & kinds.keys():
        if kinds[name] == "text" or name in categorical:
            detail = "category"
        elif name in spec.terms.joint_features and len(spec.terms.joint_features) > 1:
            detail = "joint"
        else:
            basis = own.get(name, spec.terms.basis)
            detail = " + ".join(" ".join(part.split(":")[:2]) for part in basis.split("+"))
            detail = detail if basis != "linear" else "date" if kinds[name] == "date" else ""
        is_logged = name in logged and detail != "category"
        if detail := ", ".join(
            filter(None, ["log" if is_logged else "", detail, "kept" if name in kept else ""])
        ):
            details[name] = detail
    return details
