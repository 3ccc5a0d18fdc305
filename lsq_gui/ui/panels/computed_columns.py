"""Lists the computed columns, and takes new ones typed as `name = expression`."""

from functools import partial

from PySide6.QtWidgets import QWidget

from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.messages import Message
from lsq_gui.options import Pairs
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import IconButton, ShortLabel, column, holding, row, tip
from lsq_gui.ui.widgets.entries import TextField

_EXAMPLE = "bmi = kg / (m * m)"


class ComputedColumns(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._shown: Pairs = ()
        self.entry = TextField(f"New column: {_EXAMPLE}")
        self.entry.setAccessibleName("New column")
        self.entry.setToolTip(
            tip(
                "Type a name, = and an expression, then press Enter. "
                "x^2, LN, SQRT, AVG, YEAR and CASE WHEN all work. Put a name with spaces in quotes."
            )
        )
        self.entry.returnPressed.connect(self._add)
        self._list = holding(column())
        self._layout = column(self._list, self.entry, spacing=2)
        self.setLayout(self._layout)

    def show_spec(self, spec: Spec) -> None:
        if spec.data.computed == self._shown:
            return
        self._shown, lines = spec.data.computed, []
        for name, expression in spec.data.computed:
            text = ShortLabel(f"{name} = {expression}")
            text.setToolTip(tip(text.text()))
            remove = partial(self._remove, name)
            lines.append(
                row(text, IconButton(self._shell.theme, "close", f"Remove {name}", remove))
            )
        old, self._list = self._list, holding(column(*lines, spacing=0))
        self._layout.replaceWidget(old, self._list)
        old.deleteLater()

    def _add(self) -> None:
        controller = self._shell.controller
        name, _, expression = (part.strip() for part in self.entry.text().partition("="))
        if not (name := name.strip('"')) or not expression:
            controller.refuse(f"Give a new column a name and an expression, like {_EXAMPLE}.")
            return
        if (document := controller.document) is None:
            return
        computed = tuple({**dict(document.spec.data.computed), name: expression}.items())

        def accept(_: object) -> None:
            if controller.document and controller.document.table is document.table:
                controller.change(computed=computed)
                self.entry.setText("")
                text = f"Added {name}. It can now be a feature, the target or the weights."
                controller.report(Message("computed", text))

        # Tried first, so that a typing error leaves the text to mend and the model as it was.
        controller.run(
            "Computing",
            partial(controller.pipeline.columns, document.table, Spec().changed(computed=computed)),
            accept,
        )

    def _remove(self, name: str) -> None:
        spec = self._shell.controller.spec
        computed = tuple(pair for pair in spec.data.computed if pair[0] != name)
        self._shell.controller.set_spec(spec.without_column(name).changed(computed=computed))
