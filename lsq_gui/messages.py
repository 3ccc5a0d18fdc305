"""What the product tells its user: named messages, and the error for bad input."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:  # not lazy, since a dataclass looks its annotations up
    import numpy.typing as npt

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_MAX_MESSAGE_LENGTH = 2000


class InputError(ValueError):
    """The data or the settings cannot be used; the text gives the cause and the remedy."""


@dataclass(frozen=True)
class Message:
    """A plain-text remark. `code` names its kind, so that views and tests can ask for it."""

    code: str
    text: str
    level: Literal["info", "warning", "error"] = "info"
    # Positions in the table of the rows that it is about.
    rows: Sequence[int] | npt.NDArray[Any] = field(default=(), compare=False)
    features: tuple[str, ...] = ()  # unticking one of these would mend it

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", shortened(self.text, _MAX_MESSAGE_LENGTH))


def shortened(text: str, most: int = 120) -> str:
    """For display: a long middle is cut, and a control character becomes a sign for one."""
    if len(text) > most:
        text = f"{text[: most * 2 // 3]}…{text[-(most // 3 - 1) :]}"
    return text if text.isprintable() else _CONTROL.sub("\ufffd", " ".join(text.split()))


def all_shortened(texts: Sequence[str]) -> Sequence[str]:
    """The same sequence if none needs it, which is quick to tell for thousands."""
    is_plain = max(map(len, texts), default=0) <= 120 and "".join(texts).isprintable()
    return texts if is_plain else [shortened(text) for text in texts]


def one_line(text: str) -> str:
    """With line breaks and other unprintable characters spelled out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def percent(share: float) -> str:
    return f"{share * 100:g}%"


def listed(items: Sequence[object], most: int = 6) -> str:
    """Join as in a sentence: "a, b and c", or "a, b and 7 more"."""
    words = [shortened(str(item), 300) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
