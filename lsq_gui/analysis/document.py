"""A user's work, as one frozen value: what undo steps through and a project file holds."""

from dataclasses import dataclass, field

from lsq_gui.analysis.comparison.pinned import Pinned
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.data import Table
from lsq_gui.data.generated import Sandbox
from lsq_gui.data.table import Edits


@dataclass(frozen=True, eq=False)
class Loss:
    """Settings of one model that had no place in its file when that was read again."""

    before: "Document"
    pin: str | None  # the pinned model's name, or None for the current model
    spec: Spec  # as it was
    columns: tuple[str, ...]  # that the model used, and that are gone or of no use
    excluded: tuple[int, ...]  # rows of the earlier table that were not found
    edits: Edits = field(default_factory=Edits)  # of cells and rows that were not found


@dataclass(frozen=True)
class Document:
    table: Table
    spec: Spec
    note: str = ""  # a few sentences shown under the plots
    pinned: tuple[Pinned, ...] = ()
    sandbox: Sandbox | None = None  # where the table was drawn from, if that is known
    page: str = ""  # where a lesson opens: a tab's title, then perhaps "/" and a page in it
    # Shared by every edit of one piece of work, and new when other data are opened.
    origin: object = field(default_factory=object, repr=False)
    is_guessed: bool = False  # whether the target is the default, and nobody has confirmed it
    losses: tuple[Loss, ...] = ()  # oldest first; they come back if the file has them again

    @property
    def set_aside(self) -> tuple[Loss, ...]:
        """The losses that are edits, which a project keeps."""
        return tuple(loss for loss in self.losses if loss.edits)
