"""Formulas as Python and as R code, over a data frame called `rows`."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from lsq_gui.export.notation import Notation, one_line
from lsq_gui.export.script_data import ScriptData


class Code(Notation):
    times = " * "
    template: ClassVar[str]

    def __init__(self, data: ScriptData) -> None:
        super().__init__()
        self._data = data

    def text(self, text: str) -> str:
        """A literal in ASCII, which means the same in both languages and in any locale."""
        plain = one_line(text).replace("\\", "\\\\").replace('"', '\\"')
        escaped = (
            c if c.isascii() else f"\\u{ord(c):04x}" if ord(c) <= 0xFFFF else f"\\U{ord(c):08x}"
            for c in plain
        )
        return f'"{"".join(escaped)}"'

    def numbers(self, values: Iterable[float]) -> str:
        return ", ".join(map(self.number, values))

    def level(self, name: str, level: str) -> str:
        return f"({self.feature(name)} == {self.text(self._data.labels[name][level])})"


class Python(Code):
    template = "script.py.jinja"
    functions: ClassVar[Mapping[str, str]] = {
        "pi": "np.pi",
        "exp": "np.exp({})",
        "sin": "np.sin({})",
        "cos": "np.cos({})",
        "min": "np.minimum({}, {})",
        "max": "np.maximum({}, {})",
        "clip": "np.clip({}, {}, {})",
        "mod": "np.mod({}, {})",
        "logistic": "expit({})",
        "days": "days({})",
        "filled": "({}).fillna({})",
    }

    def feature(self, name: str) -> str:
        return f'rows["{self._data.names[name]}"]'

    def level(self, name: str, level: str) -> str:
        return f"{super().level(name, level)}.astype(float)"

    def power(self, base: str, exponent: int) -> str:
        return f"{base}**{exponent}"


class R(Code):
    template = "script.R.jinja"
    functions: ClassVar[Mapping[str, str]] = {
        **{name: Notation.functions[name] for name in ("pi", "exp", "sin", "cos")},
        "min": "pmin({}, {})",
        "max": "pmax({}, {})",
        "clip": "pmin(pmax({}, {}), {})",
        "mod": "({} %% {})",
        "logistic": "plogis({})",
        "days": "days({})",
        "filled": "filled({}, {})",
    }

    def feature(self, name: str) -> str:
        return f"rows${self._data.names[name]}"
