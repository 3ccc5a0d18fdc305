"""A text file, or pasted text, as lines."""

import codecs
import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

lazy from charset_normalizer import from_bytes

from lsq_gui.data.limits import MAX_LINE_LENGTH
from lsq_gui.data.notes import ReadingNotes
from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint

BLOCK = 1 << 18
# In order of preference. Left free, the library takes short Western headers for other scripts.
DETECTED_ENCODINGS = ["utf_16", "utf_8", "cp1252", "latin_1"]
ANY_MESS = 100.0  # tables are full of signs, which the library would hold against them
ENCODING_NAMES = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1257": "Baltic (Windows-1257)",
    "mac-roman": "Western (Mac)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Simplified Chinese (GB18030)",
    "cp950": "Traditional Chinese (Big5)",
    "cp949": "Korean (Windows-949)",
}


@dataclass(frozen=True)
class TextSource:
    content: Path | bytes
    encoding: str = "utf-8"

    def lines(self) -> Iterator[str]:
        """Every line, ending in "\\n" whatever the file's line ends are."""
        with io.TextIOWrapper(self._open(), self.encoding, errors="replace") as text:
            line = text.readline(MAX_LINE_LENGTH).removeprefix("\ufeff")
            while line:
                if len(line) == MAX_LINE_LENGTH:
                    raise InputError(
                        f"A line is over {MAX_LINE_LENGTH:,} characters long. "
                        "Save the table with one row on each line."
                    )
                yield line
                line = text.readline(MAX_LINE_LENGTH)

    def for_polars(self) -> Path | bytes:
        """UTF-8 with line ends that Polars knows: the file itself, if it is that already."""
        with self._open() as stream:
            start = stream.read(BLOCK)
        if self.encoding == "utf-8" and b"\r" not in start.replace(b"\r\n", b"")[:-1]:
            return self.content
        recoded = io.BytesIO()
        with io.TextIOWrapper(self._open(), self.encoding, errors="replace") as text:
            while block := text.read(BLOCK):
                checkpoint()
                recoded.write(block.encode(errors="replace"))
        return recoded.getvalue()

    def count(self, mark: bytes) -> int:
        with self._open() as stream:
            blocks = iter(lambda: stream.read(BLOCK), b"")
            return sum(block.count(mark) for block in blocks if mark in block)

    @property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    def _open(self) -> BinaryIO:
        if isinstance(self.content, bytes):
            return io.BytesIO(self.content)
        return self.content.open("rb")


def open_text(path: Path, notes: ReadingNotes) -> TextSource:
    encoding = notes.asked.encoding or _detect_encoding(path)
    try:
        "".encode(encoding)  # also refuses the codecs that are not for text
        encoding = codecs.lookup(encoding).name
    except LookupError, ValueError:
        raise InputError(f"There is no encoding called {encoding}. Try UTF-8 or cp1252.") from None
    notes.take(encoding=encoding)
    if notes.asked.encoding is None and not encoding.startswith("utf"):
        notes.tell(
            "encoding",
            f"The text was read as {ENCODING_NAMES.get(encoding, encoding)}. "
            "If letters look wrong, choose another encoding.",
        )
    return TextSource(path, encoding)


def _detect_encoding(path: Path) -> str:
    sample = _first_telling_block(path)
    if not sample:
        return "utf-8"
    matches = from_bytes(
        sample, cp_isolation=DETECTED_ENCODINGS, threshold=ANY_MESS, preemptive_behaviour=False
    )
    return min((match.encoding for match in matches), key=DETECTED_ENCODINGS.index)


def _first_telling_block(path: Path) -> bytes:
    """Whole lines of the file that are more than plain ASCII; nothing if there are none."""
    with path.open("rb") as stream:
        while block := stream.read(BLOCK):
            checkpoint()
            if not block.isascii():
                return block if b"\0" in block else block + stream.readline(BLOCK)
    return b""
