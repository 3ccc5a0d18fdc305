"""The grammar of expressions, and the node that each of its rules makes."""

import difflib
import re
from functools import cache, partial, reduce
from typing import Any

from lark import Lark, Token, Transformer, v_args

from lsq_gui.data.expressions.aggregates import OF_ORDER, RANKS, RUNNING, SUMMARIES, SYNONYMS
from lsq_gui.data.expressions.operations import OPERATIONS
from lsq_gui.data.expressions.syntax import date_constant
from lsq_gui.data.expressions.tree import Aggregate, Apply, Column, Constant, Node
from lsq_gui.data.notes import quoted
from lsq_gui.messages import InputError

# A rule that starts with ! hands its builder all its tokens, the signs and keywords too.
_GRAMMAR = r"""
!?expression: both | expression (_OR | "|" | XOR) both          -> infix
!?both: negation | both (_AND | "&") negation                   -> infix
?negation: test | NOT negation                                  -> prefix
?test: joined
    | joined COMPARISON joined                                  -> infix
    | joined [NOT] _IN "(" expressions ")"                      -> among
    | joined [NOT] _BETWEEN joined _AND joined                  -> between
    | joined [NOT] LIKE TEXT                                    -> like
    | joined _IS [NOT] (NULL | TRUTH)                           -> is_constant
    | joined _IS [NOT] _DISTINCT_FROM joined                    -> is_distinct
!?joined: sum | joined "||" sum                                 -> infix
?sum: product | sum SIGN product                                -> infix
?product: signed | product TIMES signed                         -> infix
?signed: power | SIGN signed                                    -> prefix
?power: atom | atom POWER signed                                -> infix
?atom: "(" expression ")"
    | NUMBER                                                    -> number
    | TEXT                                                      -> text
    | DATE                                                      -> date
    | INTERVAL                                                  -> interval
    | (NULL | TRUTH)                                            -> keyword
    | (NAME | QUOTED)                                           -> column
    | NAME "(" [DISTINCT] [expressions | STAR] ")" [only] [over] -> call
    | _CASE [expression] branches [_ELSE expression] _END       -> case
    | _CAST expression _AS NAME ")"                             -> cast
    | atom "::" NAME                                            -> cast
    | _EXTRACT NAME _FROM expression ")"                        -> extract
    | _POSITION joined _IN joined ")"                           -> position

expressions: expression ("," expression)*
branches: (_WHEN expression _THEN expression)+
?only: _FILTER expression ")"
over: _OVER [_PARTITION expressions] [_ORDER keys] [ROWS] ")"
keys: key ("," key)*
key: expression [DIRECTION]

NUMBER: /(\d+\.?\d*|\.\d+)(e[-+]?\d+)?/i
DATE.3: /\d{4}-\d\d?-\d\d?(?![\d.])/ | /(date|timestamp)\s*'[^']*'/i
INTERVAL.3: /interval\s*'[^']*'/i
TEXT: /'([^']|'')*'/
NAME: /[^\W\d][\w.]*/
QUOTED: /"([^"]|"")*"/ | /`[^`]*`/
COMPARISON: /<=|>=|<>|!=|==|[<>=]/
SIGN: /[-+−]/
TIMES: /\/\/|\*(?!\*)|[\/%×·÷]/
POWER: /\^|\*\*/
STAR: "*"
NULL.2: /null(?![\w.])/i
TRUTH.2: /(true|false)(?![\w.])/i
NOT.2: /not(?![\w.])/i
LIKE: /(i?like|regexp)\b|~/i
DISTINCT.2: /distinct(?![\w.])/i
DIRECTION: /(asc|desc)\b/i
ROWS: /rows\s+between\s+(\d{1,9}|unbounded)\s+preceding\s+and\s+current\s+row/i
_CAST.2: /(try_)?cast\s*\(/i
_EXTRACT.2: /extract\s*\(/i
_POSITION.2: /position\s*\(/i
XOR: /xor\b/i
_FILTER: /filter\s*\(\s*where\b/i
_OVER: /over\s*\(/i
_PARTITION: /partition\s+by\b/i
_DISTINCT_FROM.3: /distinct\s+from\b/i
_ORDER: /order\s+by\b/i
%ignore /\s+/
""" + "".join(
    rf"_{word}.2: /{word}(?![\w.])/i" + "\n"
    for word in (
        "OR",
        "AND",
        "IN",
        "BETWEEN",
        "IS",
        "FROM",
        "AS",
        "CASE",
        "WHEN",
        "THEN",
        "ELSE",
        "END",
    )
)
_SIGNS = {"−": "-", "×": "*", "·": "*", "÷": "/", "**": "^", "==": "=", "!=": "<>", "~": "REGEXP"}
_SIGNS |= {"|": "OR", "&": "AND", "||": "CONCAT"}
_CASTS = {
    r"(?:TINY|SMALL|BIG)?INT(?:EGER|\d+)?": ("NUMBER", "TRUNC"),
    r"FLOAT\d*|DOUBLE|REAL|DECIMAL|NUMERIC": ("NUMBER",),
    r"TEXT|STRING|(?:VAR)?CHAR": ("TEXT",),
    r"BOOL(?:EAN)?": ("TRUTH",),
    r"DATE": ("DATE",),
    r"TIMESTAMP|DATETIME": ("TIMESTAMP",),
}
_INTERVALS = {"year": "y", "month": "mo", "week": "w", "day": "d", "hour": "h", "minute": "m"}
_INTERVALS |= {"second": "s"}
_NULL, _ONE = Constant(None), Constant(1.0, kind="number")


def _apply(name: str, *arguments: Node) -> Apply:
    return Apply(name, arguments=arguments)


def _unless(negation: Token | None, condition: Node) -> Node:
    return _apply("NOT", condition) if negation else condition


def _unquoted(token: str) -> str:
    mark = token[0]
    return token[1:-1].replace(2 * mark, mark) if mark in "\"'`" else str(token)


@v_args(inline=True)
class _Builder(Transformer[Token, Node]):
    """Has a method for each rule of the grammar, which makes its node."""

    def number(self, token: Token) -> Node:
        if token.isdecimal() and float(token) > 2**53 and not token.endswith("0000"):
            raise InputError(
                f"{quoted(token)} has too many digits for a number. Read its column as text."
            )
        return Constant(float(token), kind="number")

    def text(self, token: Token) -> Node:
        return Constant(_unquoted(token), kind="text")

    def date(self, token: Token) -> Node:
        try:
            return date_constant(token.split("'")[1] if "'" in token else token)
        except ValueError, OverflowError:
            raise InputError(f"{quoted(token)} is no date. Write one as '1990-01-31'.") from None

    def interval(self, token: Token) -> Node:
        text, part = token.split("'")[1].lower(), rf"\s*(\d{{1,9}})\s*({'|'.join(_INTERVALS)})s?\s*"
        if not re.fullmatch(f"(?:{part})+", text):
            raise InputError(f"{quoted(token)} is no interval. Write one as INTERVAL '7 days'.")
        return Constant(re.sub(part, lambda m: m[1] + _INTERVALS[m[2]], text), kind="interval")

    def keyword(self, token: Token) -> Node:
        if token.type == "NULL":
            return _NULL
        return Constant(float(token.upper() == "TRUE"), kind="condition")

    def column(self, token: Token) -> Node:
        return Column(_unquoted(token), (token.start_pos or 0, token.end_pos or 0))

    def infix(self, left: Node, sign: Token, right: Node) -> Node:
        return _apply(_SIGNS.get(sign, sign.upper()), left, right)

    def prefix(self, sign: Token, operand: Node) -> Node:
        return operand if sign == "+" else _apply(_SIGNS.get(sign, sign.upper()), operand)

    def among(self, value: Node, negation: Token | None, choices: tuple[Node, ...]) -> Node:
        tests: list[Node] = [_apply("=", value, choice) for choice in choices]
        return _unless(negation, reduce(partial(_apply, "OR"), tests))

    def between(self, value: Node, negation: Token | None, low: Node, high: Node) -> Node:
        return _unless(negation, _apply("AND", _apply(">=", value, low), _apply("<=", value, high)))

    def like(self, value: Node, negation: Token | None, word: Token, pattern: Token) -> Node:
        return _unless(negation, self.infix(value, word, self.text(pattern)))

    def is_constant(self, value: Node, negation: Token | None, word: Token) -> Node:
        if word.type == "NULL":
            return _unless(negation, _apply("ISNULL", value))
        return _apply("NOT", self.is_distinct(value, negation, self.keyword(word)))

    def is_distinct(self, left: Node, negation: Token | None, right: Node) -> Node:
        one_is_missing = _apply("<>", _apply("ISNULL", left), _apply("ISNULL", right))
        return _unless(negation, _apply("COALESCE", _apply("<>", left, right), one_is_missing))

    def case(self, subject: Node | None, branches: tuple[Node, ...], other: Node | None) -> Node:
        parts = [
            _apply("=", subject, part) if subject and place % 2 == 0 else part
            for place, part in enumerate(branches)
        ]
        return _apply("CASE", *parts, other or _NULL)

    def cast(self, value: Node, kind: Token) -> Node:
        for pattern, steps in _CASTS.items():
            if re.fullmatch(pattern, kind.upper()):
                return reduce(lambda node, step: _apply(step, node), steps, value)
        raise InputError(f"There is no type {quoted(kind)}. Use INT, DOUBLE, TEXT or DATE.")

    def position(self, part: Node, text: Node) -> Node:
        return _apply("STRPOS", text, part)

    def extract(self, part: str, date: Node) -> Node:
        name = part.upper()
        return self.call(name if name in OPERATIONS else name.removesuffix("S"), None, (date,))

    def call(
        self,
        word: str,
        distinct: Token | None,
        given: tuple[Node, ...] | Token | None,
        only: Node | None = None,
        window: tuple[Any, ...] | None = None,
    ) -> Node:
        name = SYNONYMS.get(word.upper(), word.upper()) + (" DISTINCT" if distinct else "")
        arguments = (_ONE,) if isinstance(given, Token) else given or ()
        if name in SUMMARIES or name in OF_ORDER:
            return _aggregate(name, arguments, only, window)
        if only or window:
            raise InputError(f"{name} works on one row, so it takes no OVER or FILTER.")
        match name, arguments:
            case "IF", (_, _, _):
                return _apply("CASE", *arguments)
            case "DATE_PART", (Constant(str(part)), date):
                return self.extract(part, date)
            case (("IF" | "DATE_PART"), _):
                raise InputError("Write IF(condition, a, b), or DATE_PART('year', day).")
            case "CONCAT_WS", (mark, first, *others):
                return _apply("CONCAT", first, *(part for own in others for part in (mark, own)))
            case "LOG", (_,):
                raise InputError("Write LN(x) for the natural logarithm, or LOG10(x).")
        if name not in OPERATIONS:
            close = difflib.get_close_matches(name, [*OPERATIONS, *SUMMARIES, *OF_ORDER], 1, 0.7)
            hint = f"Did you mean {close[0]}?" if close else "The manual lists the functions."
            raise InputError(f"There is no function {quoted(name)}. {hint}")
        return _apply(name, *arguments)

    def expressions(self, *parts: object) -> tuple[object, ...]:
        return parts

    branches = over = keys = key = expressions


def _aggregate(
    name: str, own: tuple[Node, ...], only: Node | None, window: tuple[Any, ...] | None
) -> Node:
    groups, keys, rows = window or (None, None, None)
    groups, keys, own = groups or (), keys or (), (_ONE, *own) if name in RANKS else own
    by_order = name in OF_ORDER or bool(keys or rows)
    if not own:
        raise InputError(f"{name} needs a column, as in {name}(x).")
    if by_order and not (window and (name in OF_ORDER or name in RUNNING)):
        how = "needs" if name in OF_ORDER else "cannot take"
        raise InputError(f"{name} {how} an order of the rows, such as OVER (ORDER BY day).")
    if len(own) > 1 and name in ("MIN", "MAX"):
        raise InputError(f"{name} is over all rows. Within a row, use LEAST or GREATEST.")
    first = _apply("CASE", only, own[0], _NULL) if only else own[0]
    preceding = rows and re.search(r"\d+", rows)
    return Aggregate(
        name,
        groups=len(groups),
        descending=tuple((direction or "").upper() == "DESC" for _, direction in keys),
        preceding=int(preceding[0]) if preceding else None,
        by_order=by_order,
        arguments=(first, *own[1:], *groups, *(key for key, _ in keys)),
    )


@cache
def parser() -> Lark:
    return Lark(_GRAMMAR, start="expression", parser="lalr", transformer=_Builder())
