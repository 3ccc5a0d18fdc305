"""The choice of page, the Textbook switch and the lessons."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QWidget

from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.teaching.sandbox import as_textbook, is_textbook
from lsq_gui.ui.menus import list_lessons
from lsq_gui.ui.plots.card import QueryView
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.tabs.learn.algebra_page import AlgebraPage
from lsq_gui.ui.tabs.learn.hands_on import ConstantPage, FoldsPage, LikelihoodPage, SolverPage
from lsq_gui.ui.tabs.learn.pages import BiasPage, ProjectionPage, SparsityPage
from lsq_gui.ui.tabs.learn.sandbox_page import SandboxPage
from lsq_gui.ui.widgets.basics import ShortLabel, button, column, holding, label, row, tip
from lsq_gui.ui.widgets.inputs import Choice, Switch
from lsq_gui.views.context import Context, Unavailable

_ONLY_PLAIN = "These pictures are of a linear model with squared error, and without groups."
_PAGES: dict[str, tuple[Callable[[Shell], QWidget], str]] = {
    "Sandbox": (SandboxPage, "Data whose truth is known, with points that you can move."),
    "Be the solver": (SolverPage, "Find the line of least squares by hand."),
    "Algebra": (AlgebraPage, "The normal equations, in numbers."),
    "Projection": (ProjectionPage, "Least squares as the foot of a perpendicular."),
    "Best predictor": (ConstantPage, "Why squared error asks for the mean of y at each x."),
    "Likelihood": (LikelihoodPage, "Least squares as the likeliest fit under Gaussian noise."),
    "Bias and variance": (BiasPage, "How the fit would change with another sample."),
    "Validation": (FoldsPage, "Cross-validation, fold by fold."),
    "Sparsity": (SparsityPage, "Why the lasso sets coefficients to zero, and penalties as priors."),
}
_TEXTBOOK = (
    "Raw columns, and an intercept that is penalised like any coefficient. The numbers then equal "
    "those worked out by hand, such as w = (ΦᵀΦ + nλI)⁻¹Φᵀy for ridge."
)


def _is_other(spec: Spec) -> bool:
    return spec.family.is_reweighted or spec.data.groups is not None or spec.estimator.has_formula


def _check(context: Context) -> None:
    if _is_other(context.fit.spec):
        raise Unavailable(_ONLY_PLAIN)


class LearnTab(QFrame):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, controller = shell, shell.controller
        self.page = ""
        self.pages: dict[str, QWidget] = {}  # each is built when it is first shown
        self.chooser = Choice({name: name for name in _PAGES})
        self._purpose = ShortLabel(role="quiet")
        self.chooser.setAccessibleName("Page")
        self.chooser.setFixedWidth(170)
        self.chooser.picked.connect(self.show_page)
        self.textbook = Switch("Textbook")
        self.textbook.setToolTip(tip(_TEXTBOOK))
        self.textbook.picked.connect(
            lambda on: controller.set_spec(as_textbook(controller.spec, on))
        )
        self.lessons = QPushButton("Lessons")
        self.lessons.setMenu(menu := QMenu(self.lessons))
        list_lessons(menu, controller)
        self._layout = column(
            row(self.chooser, self._purpose, self.textbook, self.lessons, spacing=10)
        )
        plain = button("Fit it so", self._make_plain)
        self.other_family = holding(
            column(label(_ONLY_PLAIN, wraps=True), row(plain, None), None, margin=10), "card"
        )
        self._layout.addWidget(self.other_family, 1)
        self.setLayout(self._layout)
        controller.document_changed.connect(self._sync)
        self._sync()
        self.show_page("Sandbox")

    def show_page(self, name: str) -> None:
        """A name that is not a page's, as from an edited file, changes nothing."""
        if name not in _PAGES:
            return
        if name not in self.pages:
            self.pages[name] = _PAGES[name][0](self._shell)
            self._layout.addWidget(self.pages[name], 1)
            for view in self.findChildren(QueryView):
                view.check = _check  # the family may be known only once the table is fitted
        if self.page and self.page != name:
            self.pages[self.page].hide()
        self.page = name
        self._sync()
        self.chooser.show_value(name)
        self._purpose.setText(_PAGES[name][1])

    def _make_plain(self) -> None:
        controller = self._shell.controller
        spec = controller.spec.with_family("normal").changed(groups=None)
        controller.set_spec(spec.with_model("ols") if spec.estimator.has_formula else spec)

    def _sync(self) -> None:
        spec = self._shell.controller.spec
        self.textbook.show_value(is_textbook(spec))
        is_other = _is_other(spec)
        self.other_family.setVisible(is_other)
        if self.page:
            self.pages[self.page].setVisible(not is_other)
