"""The pages on which the student moves a line, a constant, a likelihood or a fold."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lsq_gui.messages import InputError
from lsq_gui.teaching.normal_equations import MAX_TERMS
from lsq_gui.ui.plots.card import FigureView, QueryView, option
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.tabs.learn.page import Page
from lsq_gui.ui.tabs.learn.plots import PointerPlot
from lsq_gui.ui.widgets.basics import Growing, button, column, row
from lsq_gui.views.learn import folds, likelihood, needs, solver


class SolverPage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, needs.a_line)
        self.trial: solver.Trial = None
        self._grip = 1
        plots = PointerPlot(shell, self._held_end), PointerPlot(shell, self._coefficients)
        view = partial(FigureView, shell, trial=lambda: self.trial)
        self.line = view("Your line", solver.trial_figure, plot=plots[0])
        self.bowl = view("The bowl of error", solver.bowl_figure, plot=plots[1])
        plots[0].pressed.connect(self._take_hold)
        plots[0].pointed.connect(self._move_end)
        plots[1].pointed.connect(lambda intercept, slope: self._try((intercept, slope)))
        buttons = row(
            button(
                "Step downhill", partial(self._go, False), "Against the gradient, while it helps"
            ),
            button("Go to the bottom", partial(self._go, True), "To least squares"),
            button("Start again", partial(self._try, None)),
            None,
        )
        self.setLayout(
            column(
                self.notice,
                buttons,
                Growing(row(Growing(self.line), Growing(self.bowl), spacing=8)),
            )
        )
        shell.controller.work_changed.connect(partial(self._try, None))

    def _bowl(self) -> solver.Bowl | None:
        with suppress(InputError):
            return solver.bowl(fit) if (fit := self.shell.controller.shown) else None
        return None

    def _try(self, trial: solver.Trial) -> None:
        self.trial = trial
        self.shell.controller.refresh()

    def _coefficients(self) -> tuple[float, float] | None:
        found = self._bowl()
        return None if found is None else tuple(found.placed(self.trial).tolist())

    def _ends(self) -> Any:
        """A row (x, y) for each ring."""
        if (w := self._coefficients()) is None or (figure := self.line.plot.figure) is None:
            return None
        return np.column_stack([x := solver.grips(figure.x), w[0] + w[1] * x])

    def _held_end(self) -> tuple[float, float] | None:
        return None if (ends := self._ends()) is None else tuple(ends[self._grip])

    def _take_hold(self, x: float, _: float) -> None:
        if (ends := self._ends()) is not None:
            self._grip = int(np.abs(ends[:, 0] - x).argmin())

    def _move_end(self, _: float, y: float) -> None:
        if (ends := self._ends()) is not None:
            ends[self._grip, 1] = y
            run, rise = ends[1] - ends[0]
            self._try((float(ends[0, 1] - rise / run * ends[0, 0]), float(rise / run)))

    def _go(self, is_all_the_way: bool) -> None:
        if found := self._bowl():
            lowest = float(found.lowest[0]), float(found.lowest[1])
            self._try(lowest if is_all_the_way else found.downhill(self.trial))


class ConstantPage(Page):
    def __init__(self, shell: Shell) -> None:
        consequence = "So the nearest rows stand in for more y at one x."
        super().__init__(
            shell, partial(needs.truth, page="Best predictor", consequence=consequence)
        )
        self._at: dict[str, float | None] = {}
        view = partial(
            FigureView, shell, x=lambda: self._at.get("x"), constant=lambda: self._at.get("c")
        )
        self.rows = view("At one x", solver.column_figure)
        self.error = view("Error", solver.constant_figure)
        self.rows.plot.dragged.connect(partial(self._move, "x"))
        self.error.plot.dragged.connect(partial(self._move, "c"))
        self.setLayout(
            column(self.notice, Growing(row(Growing(self.rows), Growing(self.error), spacing=8)))
        )
        shell.controller.work_changed.connect(self._at.clear)

    def _move(self, what: str, value: float) -> None:
        self._at[what] = value
        self.shell.controller.refresh()


class LikelihoodPage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(
            shell, partial(needs.a_small_model, page="Likelihood", most_terms=MAX_TERMS)
        )
        self.guess = likelihood.Guess()
        self.term = option(shell, "coefficient to move", {})
        self.term.picked.connect(lambda term: self._move(term=term, offset=0.0))
        names = QueryView(shell, lambda: likelihood.term_names, self._offer)
        names.setLayout(row(self.term))
        view = partial(FigureView, shell, guess=lambda: self.guess)
        self.bells = view("Bells", likelihood.bells_figure)
        self.factors = view("Their product", likelihood.factors_figure)
        self.coefficient = view("Log-likelihood", likelihood.coefficient_figure, names)
        self.sigma = view("σ", likelihood.sigma_figure)
        self.coefficient.plot.dragged.connect(lambda offset: self._move(offset=offset))
        self.sigma.plot.dragged.connect(lambda sigma: self._move(sigma=sigma))
        top = row(Growing(self.bells, 2), Growing(self.factors), spacing=8)
        bottom = row(Growing(self.coefficient), Growing(self.sigma), spacing=8)
        self.setLayout(column(self.notice, Growing(top, 6), Growing(bottom, 5), spacing=8))
        shell.controller.work_changed.connect(lambda: setattr(self, "guess", likelihood.Guess()))

    def _offer(self, names: object) -> None:
        if isinstance(names, list):
            self.term.offer({name: "intercept" if name == "1" else name for name in names})
            self.term.show_value(self.guess.term if self.guess.term in names else names[-1])

    def _move(self, **changes: Any) -> None:
        self.guess = replace(self.guess, **changes)
        self.shell.controller.refresh()


class FoldsPage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, folds.fold_count)
        self.fold, self._count = 0, 1
        self.earlier = button("Earlier fold", lambda: self._show_fold(self.fold - 1))
        self.later = button("Next fold", lambda: self._show_fold(self.fold + 1))
        view = partial(FigureView, shell, fold=lambda: self.fold)
        self.rows = view("Fold", folds.fold_figure)
        self.errors = view("Errors", folds.running_figure)
        self.errors.plot.dragged.connect(self._show_fold)
        self.setLayout(
            column(
                row(self.earlier, self.later, None),
                Growing(self.rows, 3),
                Growing(self.errors, 2),
                spacing=8,
            )
        )
        shell.controller.work_changed.connect(lambda: setattr(self, "fold", 0))

    def _show_need(self, need: object) -> None:
        self._count = need if isinstance(need, int) else 1
        self.fold = min(self.fold, self._count - 1)
        self.earlier.setEnabled(self.fold > 0)
        self.later.setEnabled(self.fold + 1 < self._count)

    def _show_fold(self, fold: int) -> None:
        self.fold = min(max(fold, 0), self._count - 1)
        self.shell.controller.refresh()
