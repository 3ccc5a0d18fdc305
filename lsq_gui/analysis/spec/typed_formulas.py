"""From an expression's tree to a formula, which can be differentiated and written out."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from lsq_gui.core.bases.formulas import Formula, Power, Product, Ratio, Sum, Variable, call, sum_of
from lsq_gui.data.expressions import parse
from lsq_gui.data.expressions.operations import OPERATIONS
from lsq_gui.data.expressions.tree import Apply, Column, Constant, Node, fold
from lsq_gui.messages import InputError, counted

_MAX_NODES, _MAX_DEPTH = 400, 60


def _added(left: Formula, right: Formula, sign: float) -> Formula:
    def term(coefficient: float, part: Formula) -> tuple[float, Formula | None]:
        return (coefficient * part, None) if isinstance(part, float) else (coefficient, part)

    return Sum((*(left.terms if isinstance(left, Sum) else [term(1, left)]), term(sign, right)))


def multiplied(left: Formula, right: Formula) -> Formula:
    return Product((*(left.factors if isinstance(left, Product) else [left]), right))


def _rounded(function: Callable[[Formula], Formula], x: Formula, digits: Formula = 0.0) -> Formula:
    scale = 10.0**digits if isinstance(digits, float) else Power(10.0, digits)
    return Ratio(function(Product((x, scale))), scale) if digits else function(x)


def _truncated(x: Formula) -> Formula:
    return Product((call("sign", x), call("floor", call("abs", x))))


def chosen(*parts: Formula) -> Formula:
    return parts[0] if len(parts) == 1 else call("if", parts[0], parts[1], chosen(*parts[2:]))


FORMULAS: dict[str, Callable[..., Formula]] = {
    **{
        name: partial(call, name.lower())
        for name in (
            *("ABS", "SIGN", "SQRT", "EXP", "LN", "LOG10", "LOG2", "FLOOR"),
            *("SIN", "COS", "TAN", "ASIN", "ACOS", "ATAN", "TANH", "YEAR", "MONTH", "DAY"),
            *("=", "<>", "<", "<=", ">", ">=", "AND", "OR", "NOT"),
        )
    },
    "+": partial(_added, sign=1),
    "-": lambda a, b=None: sum_of([(-1, a)]) if b is None else _added(a, b, -1),
    "*": multiplied,
    "/": Ratio,
    **dict.fromkeys(["^", "POW", "POWER"], Power),
    **dict.fromkeys(
        ["%", "MOD"], lambda a, b: _added(a, Product((b, _truncated(Ratio(a, b)))), -1)
    ),
    **dict.fromkeys(["//", "DIV"], lambda a, b: _truncated(Ratio(a, b))),
    **dict.fromkeys(
        ["CEIL", "CEILING"], lambda x: sum_of([(-1, call("floor", sum_of([(-1, x)])))])
    ),
    "ROUND": partial(_rounded, partial(call, "round")),
    **dict.fromkeys(["TRUNC", "TRUNCATE"], partial(_rounded, _truncated)),
    "LOG": lambda x, base: Ratio(call("ln", x), call("ln", base)),
    "LOG1P": lambda x: call("ln", _added(1.0, x, 1)),
    "CBRT": lambda x: Product((call("sign", x), Power(call("abs", x), Ratio(1.0, 3.0)))),
    "RADIANS": lambda x: Ratio(Product((x, call("pi"))), 180.0),
    "DEGREES": lambda x: Ratio(Product((x, 180.0)), call("pi")),
    "GREATEST": lambda *parts: reduce(partial(call, "max"), parts),
    "LEAST": lambda *parts: reduce(partial(call, "min"), parts),
    "NUMBER": lambda x: x,
    "CASE": chosen,
}


def _takes(name: str, count: int) -> bool:
    if name == "CASE":
        return count % 2 == 1
    return any(len(own.takes) == count or (own.repeats and count) for own in OPERATIONS[name])


def typed_formula(text: str, named: Callable[[str], Formula]) -> Formula:
    """Of numbers alone. `named` says what each name in it stands for."""

    def convert(node: Node, parts: list[Formula]) -> Formula:
        if isinstance(node, Column):
            return named(node.name)
        if isinstance(node, Constant) and node.kind == "number" and isinstance(node.value, float):
            return node.value
        if not isinstance(node, Apply) or node.name not in (*FORMULAS, "PI"):
            what = getattr(node, "name", "text, a date or NULL")
            raise InputError(f"This formula works on one row's numbers, and cannot use {what}.")
        if not _takes(node.name, len(parts)):
            raise InputError(f"{node.name} cannot take {counted(len(parts), 'value')}.")
        if node.name == "-" and len(parts) == 1 and isinstance(parts[0], float):
            return -parts[0]
        return np.pi if node.name == "PI" else FORMULAS[node.name](*parts)

    tree = parse(text)
    if (
        tree.size > _MAX_NODES
        or fold(tree, lambda _, depths: 1 + max(depths, default=0)) > _MAX_DEPTH
    ):
        raise InputError("The formula is too long. Make some of it a computed column.")
    return fold(tree, convert)


def function_of_x(text: str) -> Formula:
    def named(name: str) -> Formula:
        known: dict[str, Formula] = {"x": Variable("x"), "pi": np.pi, "e": np.e}
        if name.lower() not in known:
            raise InputError(
                f"A basis function is of x alone, which stands for the feature. {name} is unknown."
            )
        return known[name.lower()]

    if text.count("(") != text.count(")"):
        raise InputError(f"A bracket is not closed in {text}.")
    if "," in text and "(" not in text.partition(",")[0]:
        raise InputError("Put a semicolon between functions, and a point in decimals.")
    return typed_formula(text, named)
