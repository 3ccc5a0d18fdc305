"""Computed columns and row filters, typed as SQL expressions over the table's own columns."""

import difflib
import re
from collections.abc import Mapping

import numpy as np
import numpy.typing as npt
import polars as pl

from lsq_gui.data.frames import normalised
from lsq_gui.data.notes import quoted
from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint

LONGEST_EXPRESSION = 2000
# The parser's own notion of texts and quoted names, which may hold any word.
_QUOTED = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`""")
_TEXT_OR_NAME = re.compile(_QUOTED.pattern + r"|\b[^\W\d]\w*\b(?!\s*\()")
# With no way to start a query, a comment or another kind of quoting, nothing but the table
# is in reach. Table functions such as read_csv exist only inside a query.
_BEYOND_THE_TABLE = re.compile(
    r"(?i)(?<![^\W\d])select\b|\(\s*(?:with|from|table)\b|\b(?:columns|read_\w+)\s*\("
    r"|--|/\*|[$;\\#]"
)
_ESCAPED_QUOTE = re.compile(r"""\\['"]""")
_BARE_DATE = re.compile(r"(?i)(?<!date )(?<!timestamp )'\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?'")
_HINTS = {
    r"\^|\*\*": "Write a power as POWER(x, 2).",
    r"(?i)\blog\s*\(": "Write LN(x) for the natural logarithm, or LOG10(x).",
    r"&&|!(?!=)": "Conditions use AND, OR, NOT and CASE WHEN … THEN … END.",
}
_QUOTING = 'Put column names in double quotes, as in "body mass", and text in single quotes.'
_FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


def with_computed(frame: pl.DataFrame, computed: tuple[tuple[str, str], ...]) -> pl.DataFrame:
    """Add a column for each (name, expression); later ones may use earlier ones."""
    for name, expression in computed:
        checkpoint()
        if not name.strip():
            raise InputError(f"Give the column computed as {quoted(expression)} a name.")
        if name in frame:
            raise InputError(f"There is already a column called {name}. Choose another name.")
        result = _evaluate(frame, expression)
        if result.dtype == pl.Duration:  # one date less another
            result = result.dt.total_days(fractional=True)
        column = normalised(result)
        if column is None:
            raise InputError(
                f"{quoted(expression)} does not give one number, date or text for each row. "
                "Change the expression so that it does."
            )
        frame = frame.hstack([column.alias(name)])
    return frame


def filter_mask(frame: pl.DataFrame, expression: str) -> npt.NDArray[np.bool_]:
    """The rows for which the condition holds; where it cannot be decided, it does not."""
    result = _evaluate(frame, expression)
    if result.dtype != pl.Boolean:
        raise InputError(
            f"{quoted(expression)} is not a condition. Compare it with something, as in x > 0."
        )
    return result.fill_null(False).to_numpy()


def columns_used(expression: str) -> list[str]:
    return list(dict.fromkeys(_parse(expression).meta.root_names()))


def in_quotes(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def with_names(expression: str, names: Mapping[str, str]) -> str:
    """The same expression, for columns that now go by other names."""
    try:
        used = set(columns_used(expression))
    except InputError:
        return expression  # the fit says what is wrong with it

    def moved(found: re.Match[str]) -> str:
        text = found[0]
        name = text[1:-1].replace('""', '"') if text[0] in '"`' else text
        if name not in used or names.get(name, name) == name:
            return text
        return in_quotes(names[name])

    return _TEXT_OR_NAME.sub(moved, expression)


def _parse(expression: str) -> pl.Expr:
    if not expression.strip():
        raise InputError("The expression is empty. Type one such as x / 2 or x > 0.")
    if len(expression) > LONGEST_EXPRESSION:
        raise InputError(
            f"The expression is over {LONGEST_EXPRESSION:,} characters long. "
            "Split it into several computed columns."
        )
    bare = _QUOTED.sub(" ", expression)
    if found := _BEYOND_THE_TABLE.search(bare) or _ESCAPED_QUOTE.search(expression):
        raise InputError(
            f"{quoted(found[0])} cannot be used: an expression works on this table's columns "
            f"only, without queries or comments. {_QUOTING}"
        )
    try:
        parsed = pl.sql_expr(expression)
    except _FAILURES as error:
        hint = " ".join([*(h for sign, h in _HINTS.items() if re.search(sign, bare)), _QUOTING])
        raise InputError(
            f"{quoted(expression)} cannot be understood: {_cause(error)}. {hint}"
        ) from error
    try:
        # SQL takes the last word of `body mass` for a new name, except between brackets.
        pl.sql_expr(f"({expression})")
    except _FAILURES as error:
        raise InputError(f"{quoted(expression)} has a word too many. {_QUOTING}") from error
    return parsed


def _evaluate(frame: pl.DataFrame, expression: str) -> pl.Series:
    used = columns_used(expression)
    for name in used:
        if name not in frame:
            by_case = {column.lower(): column for column in frame.columns}
            close = difflib.get_close_matches(name.lower(), list(by_case), n=1)
            hint = f'Did you mean "{by_case[close[0]]}"? ' if close else ""
            raise InputError(f"There is no column {quoted(name)}. {hint}{_QUOTING}")
    inputs = [_operand(frame.get_column(name), expression).alias(name) for name in used]
    dated = any(column.dtype.is_temporal() for column in inputs)
    parsed = _parse(_BARE_DATE.sub(_date_literal, expression) if dated else expression)
    try:
        result = pl.DataFrame(inputs or frame[:, :1]).select(parsed).to_series().alias("")
    except _FAILURES as error:
        raise InputError(
            f"{quoted(expression)} cannot be computed: {_cause(error)}. "
            "Check that it does not mix numbers, dates and text."
        ) from error
    if len(result) == 1:
        return result.new_from_index(0, frame.height)
    if len(result) != frame.height:
        raise InputError(f"{quoted(expression)} must give one value for each row. Change it.")
    return result


def _operand(column: pl.Series, expression: str) -> pl.Series:
    """As in a spreadsheet: whole numbers do not wrap around, and true and false are conditions."""
    column = column.alias("")
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).fill_nan(None)  # Polars ranks NaN above every number
    if column.dtype.is_temporal():
        return column
    text = column.cast(pl.String)
    compared_as_text = "'true'" in expression or "'false'" in expression
    if text.count() and not compared_as_text and text.is_in(["true", "false"]).all():
        return text == "true"
    return text


def _date_literal(found: re.Match[str]) -> str:
    return f"{'TIMESTAMP' if found[1] else 'DATE'} {found[0]}"


def _cause(error: BaseException) -> str:
    first_line = (str(error).strip() or "it is not valid").splitlines()[0]
    cause = re.split(r"; try|\(lhs|\(create", first_line)[0].strip(" .")
    return "it is incomplete or has a sign out of place" if "unable to parse" in cause else cause
