"""A user's work, as one frozen value: what undo steps through and a project file holds."""

from dataclasses import dataclass, field
from typing import Literal

from lsq_gui.analysis.comparison.pinned import Pinned
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.data import Table
from lsq_gui.data.generated import Sandbox
from lsq_gui.data.table import Edits
from lsq_gui.messages import InputError

SIDES, FONT_SIZES = (40, 400), (5, 24)
STEPS_AHEAD = 1, 400


@dataclass(frozen=True, eq=False)
class Loss:
    """Settings of one model that had no place in its file when that was read again."""

    before: Document
    pin: str | None  # the pinned model's name, or None for the current model
    spec: Spec  # as it was
    columns: tuple[str, ...]  # that the model used, and that are gone or of no use
    excluded: tuple[int, ...]  # rows of the earlier table that were not found
    edits: Edits = field(default_factory=Edits)  # of cells and rows that were not found


@dataclass(frozen=True)
class FigureStyle:
    """How Fit and a forecast are drawn: on the screen, and from `title` on for a paper only."""

    mean_band: bool = True
    prediction_band: bool = False
    draws: bool = False  # from the posterior
    unknowns: bool = True
    replicates: Literal["points", "sd", "se", "both"] = "points"
    log_x: bool | None = None  # None for where the feature is a series of doses
    log_y: bool = False
    steps_ahead: int | None = None  # of the forecast, if not the usual number
    title: str = ""
    x_title: str = ""  # if not the column's name
    y_title: str = ""
    equation: bool = False
    key: bool = True
    grid: bool = False
    width: int = 120  # in millimetres
    height: int = 85
    font: str = ""
    font_size: int = 9  # in points

    def check(self) -> None:
        sizes = {"width": SIDES, "height": SIDES, "font_size": FONT_SIZES}
        sizes |= {} if self.steps_ahead is None else {"steps_ahead": STEPS_AHEAD}
        for name, (least, most) in sizes.items():
            if not least <= getattr(self, name) <= most:
                raise InputError(f"The figure's {name} must be from {least} to {most}.")


@dataclass(frozen=True)
class Document:
    table: Table
    spec: Spec
    note: str = ""  # a few sentences shown under the plots
    pinned: tuple[Pinned, ...] = ()
    sandbox: Sandbox | None = None  # where the table was drawn from, if that is known
    page: str = ""  # where it opens: a tab's title, then perhaps "/" and a page in it
    figure: FigureStyle = FigureStyle()
    lesson: tuple[int, int] | None = None  # the place of a built-in one, and the step in it
    # Shared by every edit of one piece of work, and new when other data are opened.
    origin: object = field(default_factory=object, repr=False)
    is_guessed: bool = False  # whether the target is the default, and nobody has confirmed it
    losses: tuple[Loss, ...] = ()  # oldest first; they come back if the file has them again

    @property
    def is_for_teaching(self) -> bool:
        """A lesson or a sandbox, which has its own point to make and so gets no unasked advice."""
        return self.lesson is not None or self.sandbox is not None

    @property
    def set_aside(self) -> tuple[Loss, ...]:
        """The losses that are edits, which a project keeps."""
        return tuple(loss for loss in self.losses if loss.edits)
