"""Formulas as Python and as R code, over a data frame called `rows`."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from lsq_gui.export.formulas.notation import CALENDAR, COMPARISONS, PLAIN_FUNCTIONS, Notation
from lsq_gui.export.script_data import ScriptData
from lsq_gui.messages import one_line

_IN_CODE = {sign: {"=": "==", "<>": "!="}.get(sign, sign) for sign in COMPARISONS}


class Code(Notation):
    times = " * "
    template: ClassVar[str]
    first_place: ClassVar[int]  # in a vector
    infinity: ClassVar[str]
    curve_needs: ClassVar[str]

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

    def own_symbol(self, name: str) -> None:
        return None

    def numbers(self, values: Iterable[float]) -> str:
        return ", ".join(map(self.number, values))

    def level(self, name: str, level: str) -> str:
        return f"({self.feature(name)} == {self.text(self._data.labels[name][level])})"


class Python(Code):
    template, first_place, infinity, curve_needs = "script.py.jinja", 0, "np.inf", "SciPy"
    functions: ClassVar[Mapping[str, str]] = {
        **{name: f"np.{name}({{}})" for name in (*PLAIN_FUNCTIONS, "log2", "round")},
        **{name: f"np.arc{name[1:]}({{}})" for name in ("asin", "acos", "atan")},
        **{name: f"(1.0 * ({{}} {sign} {{}}))" for name, sign in _IN_CODE.items()},
        **{
            part: f'(1.0 * pd.to_datetime(np.asarray({{}}), unit="D").{part}.to_numpy())'
            for part in CALENDAR
        },
        "and": "np.minimum({}, {})",
        "or": "np.maximum({}, {})",
        "not": "(1 - {})",
        "if": "np.where({}, {}, {})",
        "ln": "np.log({})",
        "pi": "np.pi",
        "min": "np.minimum({}, {})",
        "max": "np.maximum({}, {})",
        "clip": "np.clip({}, {}, {})",
        "mod": "np.mod({}, {})",
        "logistic": "expit({})",
        "days": "days({})",
        "filled": "({}).fillna({})",
        "list": "[{}]",
        "wave": "wave({}, {}, {}, {})",
    }

    def feature(self, name: str) -> str:
        return f'rows["{self._data.names[name]}"]'

    def level(self, name: str, level: str) -> str:
        return f"{super().level(name, level)}.astype(float)"

    def power(self, base: str, exponent: str) -> str:
        return f"{base}**{exponent}"


class R(Code):
    template, first_place, infinity, curve_needs = "script.R.jinja", 1, "Inf", ""
    functions: ClassVar[Mapping[str, str]] = {
        **{name: Notation.functions[name] for name in (*PLAIN_FUNCTIONS, "pi", "log2", "round")},
        **{name: f"({{}} {sign} {{}})" for name, sign in _IN_CODE.items()},
        **{
            part: f'as.numeric(format(as.Date("1970-01-01") + floor({{}}), "%{code}"))'
            for part, code in zip(CALENDAR, "Ymd", strict=True)
        },
        "and": "({} & {})",
        "or": "({} | {})",
        "not": "(!{})",
        "if": "ifelse({}, {}, {})",
        "ln": "log({})",
        "min": "pmin({}, {})",
        "max": "pmax({}, {})",
        "clip": "pmin(pmax({}, {}), {})",
        "mod": "({} %% {})",
        "logistic": "plogis({})",
        "days": "days({})",
        "filled": "filled({}, {})",
        "list": "c({})",
        "wave": "wave({}, {}, {}, {})",
    }

    def feature(self, name: str) -> str:
        return f"rows${self._data.names[name]}"
