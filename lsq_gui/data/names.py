"""Column names that are unique and never empty."""

import unicodedata
from collections.abc import Sequence

from lsq_gui.data.notes import ReadingNotes
from lsq_gui.messages import listed


def unique_names(written: Sequence[str], notes: ReadingNotes) -> list[str]:
    tidy = [unicodedata.normalize("NFC", " ".join(name.split())) for name in written]
    reserved = set(tidy)
    last_copy: dict[str, int] = {}
    names: list[str] = []
    invented: list[str] = []
    for position, own in enumerate(tidy):
        name = stem = own or f"Column {position + 1}"
        if not own or own in last_copy:
            while name in reserved:
                last_copy[stem] = last_copy.get(stem, 1) + 1
                name = f"{stem} ({last_copy[stem]})"
            reserved.add(name)
            invented.append(name)
        last_copy.setdefault(own, 1)
        names.append(name)
    if invented:
        notes.tell("renamed", f"Columns with a repeated name or none became {listed(invented)}.")
    return names
