"""Formulas as lists of array operations, with exact derivatives. Shared parts are done once."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from lsq_gui.core.bases.formulas import Call, Feature, Formula, Power, Product, Ratio, Sum, Variable

Leaf = Feature | Variable
Values = Mapping[Leaf, Any]  # numbers, or arrays that broadcast together

_TESTS = {
    "=": np.equal,
    "<>": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "and": np.logical_and,
    "or": np.logical_or,
    "not": np.logical_not,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("exp", "sin", "cos", "tan", "tanh", "sqrt", "abs")},
    **{name: getattr(np, name) for name in ("sign", "floor", "round", "log10", "log2", "square")},
    **{name: getattr(np, f"arc{name[1:]}") for name in ("asin", "acos", "atan")},
    **{name: lambda *parts, test=test: 1.0 * test(*parts) for name, test in _TESTS.items()},
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "ln": np.log,
    "min": np.minimum,
    "max": np.maximum,
    "if": np.where,
    "pi": lambda: np.float64(np.pi),
}


class Calculation:
    """Each step is known by its number, and rests on earlier steps only."""

    def __init__(self) -> None:
        self._steps: list[tuple[str | float | Leaf, tuple[int, ...]]] = []
        self._numbers: dict[tuple[str | float | Leaf, tuple[int, ...]], int] = {}
        self._slopes: dict[tuple[int, Leaf], int] = {}
        self.leaves: list[frozenset[Leaf]] = []  # that each step depends on
        self.zero, self.one = self._step(0.0), self._step(1.0)

    def _step(self, what: str | float | Leaf, *parts: int) -> int:
        if (key := (what, parts)) not in self._numbers:
            self._numbers[key] = len(self._steps)
            self._steps.append(key)
            own = frozenset([what] if isinstance(what, Leaf) else [])
            self.leaves.append(own.union(*(self.leaves[part] for part in parts)))
        return self._numbers[key]

    def _apply(self, function: str, *parts: int) -> int:
        first, last = (parts[0], parts[-1]) if parts else (None, None)
        if (function == "*" and self.zero in parts) or (function == "/" and first == self.zero):
            return self.zero
        if last == (self.zero if function in "+-" else self.one if function in "*/^" else -1):
            return parts[0]
        if first == {"+": self.zero, "*": self.one}.get(function, -1):
            return parts[1]
        if function == "^" and last == self._step(2.0):
            return self._step("square", parts[0])
        return self._step(function, *parts)

    def add(self, formula: Formula) -> int:
        """The step that gives a formula's value."""
        match formula:
            case Feature() | Variable():
                return self._step(formula)
            case Sum(terms):
                total = self.zero
                for factor, term in terms:
                    is_taken = factor < 0 and total != self.zero
                    size = self._step(float(-factor if is_taken else factor))
                    own = self._apply("*", size, self.one if term is None else self.add(term))
                    total = self._apply("-" if is_taken else "+", total, own)
                return total
            case Product(factors):
                return reduce(lambda a, b: self._apply("*", a, b), map(self.add, factors))
            case Ratio(first, second) | Power(first, second):
                sign = "/" if isinstance(formula, Ratio) else "^"
                return self._apply(sign, self.add(first), self.add(second))
            case Call(function, arguments):
                return self._apply(function, *map(self.add, arguments))
        assert isinstance(formula, float | int)
        return self._step(float(formula))

    def slope(self, step: int, by: Leaf) -> int:
        """The step that gives another's derivative."""
        if by not in self.leaves[step]:
            return self.zero
        if (step, by) not in self._slopes:
            what, parts = self._steps[step]
            slopes = [self.slope(part, by) for part in parts]
            own = self._chain(what, step, parts, slopes) if isinstance(what, str) else self.one
            self._slopes[step, by] = own
        return self._slopes[step, by]

    def _chain(self, function: str, out: int, parts: Sequence[int], slopes: list[int]) -> int:
        do, number, one = self._apply, self._step, self.one
        a, b, da, db = parts[0], parts[-1], slopes[0], slopes[-1]
        match function:
            case "+" | "-":
                return do(function, da, db)
            case "*":
                return do("+", do("*", da, b), do("*", a, db))
            case "/":
                return do("/", do("-", da, do("*", out, db)), b)
            case "^":
                along_base = do("*", do("*", b, do("^", a, do("-", b, one))), da)
                if self.leaves[b]:  # spares a second power
                    along_base = do("*", out, do("/", do("*", b, da), a))
                return do("+", along_base, do("*", out, do("*", do("ln", a), db)))
            case "if":
                return do("if", a, slopes[1], db)
            case "min" | "max":
                return do("if", do("=", out, a), da, db)
        rates: dict[str, Callable[[], int]] = {
            "exp": lambda: out,
            "square": lambda: do("*", number(2.0), a),
            "sqrt": lambda: do("/", number(0.5), out),
            "abs": lambda: do("sign", a),
            "ln": lambda: do("/", one, a),
            "log10": lambda: do("/", number(1 / np.log(10)), a),
            "log2": lambda: do("/", number(1 / np.log(2)), a),
            "sin": lambda: do("cos", a),
            "cos": lambda: do("-", self.zero, do("sin", a)),
            "tan": lambda: do("+", one, do("square", out)),
            "tanh": lambda: do("-", one, do("square", out)),
            "asin": lambda: do("/", one, do("cos", out)),
            "acos": lambda: do("/", number(-1.0), do("sin", out)),
            "atan": lambda: do("/", one, do("+", one, do("square", a))),
        }
        return do("*", rates[function](), da) if function in rates else self.zero

    def _needed_for(self, outputs: Sequence[int]) -> list[int]:
        needed = set(outputs)
        for step in range(max(outputs), -1, -1):
            needed.update(self._steps[step][1] if step in needed else ())
        return sorted(needed)

    def runner(self, outputs: Sequence[int]) -> Callable[[Values], list[Any]]:
        """A function that gives these steps' values. Its caller decides about NumPy's warnings."""
        steps = [(step, *self._steps[step]) for step in self._needed_for(outputs)]
        constants = {step: np.float64(what) for step, what, _ in steps if isinstance(what, float)}
        leaves = [(step, what) for step, what, _ in steps if isinstance(what, Leaf)]
        work = [(k, FUNCTIONS[what], parts) for k, what, parts in steps if isinstance(what, str)]

        def run(values: Values) -> list[Any]:
            found = constants | {step: values[leaf] for step, leaf in leaves}
            for step, function, parts in work:
                found[step] = function(*[found[part] for part in parts])
            return [found[step] for step in outputs]

        return run

    def failing_function(self, output: int, values: Values) -> str:
        """The first function on the way to a step that has no finite value, at single numbers."""
        steps = self._needed_for([output])
        with np.errstate(all="ignore"):
            found = self.runner(steps)(values)
        failed = (step for step, own in zip(steps, found, strict=True) if not np.isfinite(own))
        return str(self._steps[next(failed, output)][0])


def substituted(formula: Formula, values: Mapping[Leaf, Formula]) -> Formula:
    """With other formulas in place of some features and variables."""

    def within(part: Formula) -> Formula:
        return substituted(part, values)

    match formula:
        case Feature() | Variable():
            return values.get(formula, formula)
        case Sum(terms):
            return Sum(tuple(_signed(w, None if t is None else within(t)) for w, t in terms))
        case Product(factors):
            return Product(tuple(map(within, factors)))
        case Ratio(first, second) | Power(first, second):
            return type(formula)(within(first), within(second))
        case Call(function, arguments):
            return Call(function, tuple(map(within, arguments)))
    return formula


def _signed(factor: float, term: Formula | None) -> tuple[float, Formula | None]:
    """A number at the front of a term joins its factor, so that no two signs meet."""
    if isinstance(term, float):
        return factor * term, None
    if isinstance(term, Product) and isinstance(first := term.factors[0], float):
        rest = term.factors[1:]
        return factor * first, rest[0] if len(rest) == 1 else Product(rest)
    return factor, term
