"""The bottom line: the selected rows, and the progress of long work with its Cancel."""

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from lsq_gui.messages import counted
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import button, holding, label, row

_PATIENCE = 0.2  # seconds; quicker work shows no progress
_BAR_STEPS, _REMARK_MS = 1000, 4000


class StatusBar(QStatusBar):
    def __init__(self, shell: Shell) -> None:
        super().__init__(sizeGripEnabled=False)
        self._shell, controller, focus = shell, shell.controller, shell.focus
        self.setFixedHeight(26)
        self.selected = label()
        refit = "Refit without these rows. They stay visible."
        self.exclude = button("Exclude", focus.exclude_selected, refit, "link")
        self.restore = button("Restore", focus.restore_selected, "Fit these rows again.", "link")
        clear = button("Clear", lambda: focus.select(focus.rows[:0]), role="link")
        self._selection = holding(row(self.selected, self.exclude, self.restore, clear))
        self.activity, self.bar = label(role="quiet"), QProgressBar(textVisible=False)
        self.bar.setFixedWidth(140)
        self.cancel = button("Cancel", controller.cancel, role="link")
        self.progress = holding(row(self.activity, self.bar, self.cancel, spacing=8))
        self.resume = button("Resume the cancelled work", controller.background.resume, role="link")
        self.setContentsMargins(10, 0, 10, 0)
        self.addWidget(self._selection)
        self.addPermanentWidget(self.progress)
        self.addPermanentWidget(self.resume)
        for part in (self._selection, self.progress, self.resume):
            part.hide()
        self._poll = QTimer(self, interval=80)
        self._poll.timeout.connect(self._show_progress)
        controller.status_changed.connect(self._follow_status)
        focus.rows_changed.connect(self._show_selection)

    def say(self, text: str) -> None:
        """Confirm something for a moment."""
        self.showMessage(text, _REMARK_MS)

    def _follow_status(self) -> None:
        self.resume.setVisible(bool(self._shell.controller.background.cancelled))
        if not self._poll.isActive():
            self._poll.start()
        if self._shell.controller.job is None:
            self.progress.hide()

    def _show_progress(self) -> None:
        controller = self._shell.controller
        job = controller.job
        self.progress.setVisible(
            job is not None and (job.age > _PATIENCE or self.progress.isVisible())
        )
        if job:
            fraction = job.progress.fraction
            self.activity.setText(f"{job.progress.label}…")
            self.bar.setMaximum(0 if fraction is None else _BAR_STEPS)
            self.bar.setValue(round((fraction or 0) * _BAR_STEPS))
        if not controller.working:
            self._poll.stop()

    def _show_selection(self) -> None:
        rows, controller = self._shell.focus.rows, self._shell.controller
        self._selection.setVisible(bool(len(rows)))
        if len(rows) and (choices := controller.choices):
            excluded = np.isin(rows, controller.spec.data.excluded)
            first = choices.columns.row_label(int(rows[0]), controller.spec.data.labels)
            self.selected.setText(
                f"Selected: {counted(len(rows), 'row') if rows[1:].size else first}"
            )
            self.exclude.setVisible(not excluded.all())
            self.restore.setVisible(bool(excluded.any()))
