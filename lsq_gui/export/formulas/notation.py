"""Writes formulas out: the rules that all notations share, and those of text and LaTeX."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from lsq_gui.core.bases.formulas import (
    Call,
    Feature,
    Formula,
    Level,
    Named,
    Power,
    Product,
    Ratio,
    Sum,
    Variable,
)
from lsq_gui.messages import one_line

# How tightly a formula binds. It is bracketed where its place asks for more.
SUM, PRODUCT, POWER, ATOM = range(4)
# Functions that go by the same name nearly everywhere, and those of a date in days since 1970.
PLAIN_FUNCTIONS = (
    *("exp", "sin", "cos", "tan", "tanh", "asin", "acos", "atan"),
    *("abs", "sign", "sqrt", "log10", "floor"),
)
CALENDAR = ("year", "month", "day")
COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")


class Notation:
    """Plain text. Other notations say only where they differ."""

    plus, minus, times, brackets = " + ", " - ", "*", "({})"
    functions: ClassVar[Mapping[str, str]] = {
        **{name: f"{name}({{}})" for name in (*PLAIN_FUNCTIONS, *CALENDAR, "ln", "log2", "round")},
        **{sign: f"[{{}} {sign} {{}}]" for sign in COMPARISONS},
        "and": "[{} and {}]",
        "or": "[{} or {}]",
        "not": "[not {}]",
        "if": "({1} if {0}, else {2})",
        "pi": "pi",
        "min": "min({}, {})",
        "max": "max({}, {})",
        "mod": "mod({}, {})",
        "clip": "min(max({}, {}), {})",
        "logistic": "(1/(1 + exp(-({}))))",
        "days": "(days from 1970-01-01 to {})",
        "filled": "({}, or {} if missing)",
    }

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self.definitions: list[tuple[str, str]] = []  # of the letters that were written
        self._symbols: dict[Named, str] = {}
        self._taken = set(reserved)

    def write(self, formula: Formula, place: int = SUM) -> str:
        text, binding = self._written(formula)
        return self.brackets.format(text) if binding < place else text

    def summands(self, formula: Formula) -> list[str]:
        """Each with its sign, so that a long sum can be broken into lines."""
        if not isinstance(formula, Sum):
            return [self.write(formula)]
        parts: list[str] = []
        for coefficient, term in formula.terms:
            factors = (
                [self.number(abs(coefficient))] if term is None or abs(coefficient) != 1 else []
            )
            sign = self.minus if coefficient < 0 else self.plus
            if term is not None:
                # A spreadsheet reads -x^2 as (-x)^2.
                is_bare_minus = coefficient == -1 and not parts
                factors.append(self.write(term, ATOM if is_bare_minus else PRODUCT))
            parts.append((sign if parts else sign.strip(" +")) + self.times.join(factors))
        return parts

    def _written(self, formula: Formula) -> tuple[str, int]:
        match formula:
            case Feature(name):
                return self.feature(name), ATOM
            case Variable(text):
                return text, ATOM
            case Level(name, level):
                return self.level(name, level), ATOM
            case Sum():
                return "".join(self.summands(formula)), SUM
            case Product(factors):
                return self.times.join(self.write(part, PRODUCT) for part in factors), PRODUCT
            case Ratio(above, below):
                return self.ratio(above, below), PRODUCT
            case Power(base, exponent):
                return self.power(self.write(base, ATOM), self.write(exponent, ATOM)), POWER
            case Call(function, arguments):
                return self.apply(function, arguments), ATOM
            case Named():
                return self.named(formula), ATOM
        return self.number(formula), SUM if formula < 0 else ATOM

    def number(self, value: float) -> str:
        """The shortest digits that read back as the same number."""
        return repr(float(value) + 0.0).removesuffix(".0")

    def feature(self, name: str) -> str:
        return name if name.isidentifier() else f"“{one_line(name)}”"

    def level(self, name: str, level: str) -> str:
        return f"[{self.feature(name)} is “{one_line(level)}”]"

    def apply(self, function: str, arguments: Sequence[Formula]) -> str:
        written = map(self.write, arguments)
        return self.functions[function].format(
            *([", ".join(written)] if function == "list" else written)
        )

    def ratio(self, above: Formula, below: Formula) -> str:
        return f"{self.write(above, PRODUCT)}/{self.write(below, POWER)}"

    def power(self, base: str, exponent: str) -> str:
        return f"{base}^{exponent}"

    def symbol(self, letter: str, count: int) -> str:
        return f"{letter}{count}"

    def own_symbol(self, name: str) -> str | None:
        """What a computed column is called, where the notation can use the user's name."""
        return self.feature(name)

    def named(self, part: Named) -> str:
        if part not in self._symbols:
            meaning, count = self.write(part.meaning), 1
            while f"{part.letter}{count}" in self._taken:
                count += 1
            self._taken.add(f"{part.letter}{count}")
            own = part.name and self.own_symbol(part.name)
            self._symbols[part] = own or self.symbol(part.letter, count)
            self.definitions.append((self._symbols[part], meaning))
        return self._symbols[part]


_LATEX_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


class Latex(Notation):
    times, brackets = r" \cdot ", r"\left({}\right)"
    functions: ClassVar[Mapping[str, str]] = {
        **{
            name: rf"\operatorname{{{{{name}}}}}\left({{}}\right)"
            for name in (*PLAIN_FUNCTIONS, *CALENDAR, "log2", "round")
        },
        **{name: rf"\{name}\left({{}}\right)" for name in ("exp", "ln", "sin", "cos", "tan")},
        **{
            name: rf"\mathbf{{{{1}}}}\left[{{}} {sign} {{}}\right]"
            for name, sign in zip(
                (*COMPARISONS, "and", "or"),
                ("=", r"\ne", "<", r"\le", ">", r"\ge", r"\land", r"\lor"),
                strict=True,
            )
        },
        "not": r"\left(1 - {}\right)",
        "if": r"\left({1}\text{{ if }}{0}\text{{, else }}{2}\right)",
        "sqrt": r"\sqrt{{{}}}",
        "pi": r"\pi",
        "min": r"\min\left({}, {}\right)",
        "max": r"\max\left({}, {}\right)",
        "mod": r"\left({} \bmod {}\right)",
        "clip": r"\min\left(\max\left({}, {}\right), {}\right)",
        "logistic": r"\left(1 + \exp\left(-\left({}\right)\right)\right)^{{-1}}",
        "days": r"(\text{{days from 1970-01-01 to }}{})",
        "filled": r"\left({}\text{{, or }}{}\text{{ if missing}}\right)",
    }

    def number(self, value: float) -> str:
        return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", super().number(value))

    def feature(self, name: str) -> str:
        return rf"\text{{{one_line(name).translate(_LATEX_ESCAPES)}}}"

    def level(self, name: str, level: str) -> str:
        return rf"\mathbf{{1}}[{self.feature(name)} = {self.feature(level)}]"

    def ratio(self, above: Formula, below: Formula) -> str:
        return rf"\frac{{{self.write(above)}}}{{{self.write(below)}}}"

    def power(self, base: str, exponent: str) -> str:
        return f"{{{base}}}^{{{exponent}}}"

    def symbol(self, letter: str, count: int) -> str:
        return f"{letter}_{{{count}}}"
