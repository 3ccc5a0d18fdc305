"""From an expression's text to its tree, or to a message that says what is wrong with it."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

lazy from lark import UnexpectedInput

from lsq_gui.data.expressions.tree import Column, Constant, Node, nodes_in
from lsq_gui.data.notes import quoted
from lsq_gui.messages import InputError
lazy from lsq_gui.data.expressions.grammar import parser

MAX_LENGTH = 10_000
QUOTING = 'Put column names in double quotes, as in "body mass", and text in single quotes.'

_HINTS = {
    r"&&|!(?!=)": "Conditions use AND, OR and NOT.",
    r"[<>]=?[^<>=]+[<>]": "Join two comparisons with AND.",
    r"\d,\d": "Write a decimal point, not a comma.",
    r"(?i)\b(?:select|from)\b": "An expression works on this table's columns only.",
    r"^\s*=": "Leave the = at the start out.",
    r"(?<![\w.])\d+[(a-df-zA-DF-Z]": "Multiply with *, as in 2*x.",
    r"[“”‘’]": "Use straight quotes.",
}
_EPOCH = datetime(1970, 1, 1)


def date_constant(text: str) -> Constant:
    """From year-month-day, perhaps with a time. Raises ValueError for anything else."""
    padded = re.sub(r"(?<![\d:.])(\d)(?!\d)", r"0\1", text.strip())
    moment = datetime.fromisoformat(padded)
    if moment.tzinfo:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return Constant(float((moment - _EPOCH) // timedelta(microseconds=1)), kind="date")


@lru_cache(maxsize=256)
def parse(expression: str) -> Node:
    """The expression's tree, whose types are not yet checked."""
    if not expression.strip():
        raise InputError("The expression is empty. Type one such as x / 2 or x > 0.")
    if len(expression) > MAX_LENGTH:
        raise InputError(
            f"The expression is over {MAX_LENGTH:,} characters long. "
            "Split it into several computed columns."
        )
    if re.search(
        r"(?<![\w.])[\d.]+%\s*(?:[-+*/)]|$)", re.sub(r"'[^']*'|\"[^\"]*\"|`[^`]*`", "", expression)
    ):
        raise InputError(f"In {quoted(expression)}, % would be a remainder. Write 5% as 0.05.")
    try:
        tree: Any = parser().parse(expression)
    except UnexpectedInput as error:
        is_at_end = getattr(getattr(error, "token", None), "type", "") == "$END"
        rest = quoted(expression[error.pos_in_stream :], 20)
        cause = "it is incomplete" if is_at_end else f"{rest} is out of place"
        hints = [hint for sign, hint in _HINTS.items() if re.search(sign, expression)]
        raise InputError(
            f"{quoted(expression)} cannot be understood: {cause}. {' '.join(hints) or QUOTING}"
        ) from None
    assert isinstance(tree, Node)
    return tree


def in_quotes(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def with_names(expression: str, names: Mapping[str, str]) -> str:
    """The same expression, for columns that now go by other names."""
    try:
        columns = [node for node in nodes_in(parse(expression)) if isinstance(node, Column)]
    except InputError:
        return expression  # the fit says what is wrong with it
    for (start, end), name in sorted({c.span: c.name for c in columns}.items(), reverse=True):
        if names.get(name, name) != name:
            expression = expression[:start] + in_quotes(names[name]) + expression[end:]
    return expression
