"""What the product tells its user: named messages, and the error for bad input."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import numpy.typing as npt


class InputError(ValueError):
    """The data or the settings cannot be used; the text gives the cause and the remedy."""


@dataclass(frozen=True)
class Message:
    """A plain-text remark. `code` names its kind, so that views and tests can ask for it."""

    code: str
    text: str
    level: Literal["info", "warning", "error"] = "info"
    rows: "Sequence[int] | npt.NDArray[Any]" = field(
        default=(), compare=False
    )  # positions in the table of the rows that it is about
    features: tuple[str, ...] = ()  # unticking one of these would mend it


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(items: Sequence[object], most: int = 6) -> str:
    """Join as in a sentence: "a, b and c", or "a, b and 7 more"."""
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
