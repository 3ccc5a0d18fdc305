"""The command line: `lsq-gui [FILE]` opens the window, and `lsq-gui fit FILE` prints a fit."""

import argparse
import io
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any
lazy from importlib.metadata import version

from lsq_gui.analysis.spec.keywords import public_options
from lsq_gui.data.options import READING_OPTIONS
from lsq_gui.messages import InputError
from lsq_gui.options import SHARE, Option
lazy from lsq_gui import api
lazy from lsq_gui.core.kernels.compilation import interpret_small_problems
lazy from lsq_gui.export.tables import as_cells
lazy from lsq_gui.ui.application import run
lazy from lsq_gui.ui.desktop import add_launcher
lazy from lsq_gui.ui.system_libraries import startup_problem

_FIRST = ("target", "features", "model", "lam", "basis")


def _add_flag(parser: argparse._ActionsContainer, own: Option) -> None:
    details: dict[str, Any] = {"metavar": own.kind.takes}
    text = own.help + (f" One of {', '.join(own.choices)}." if own.choices else "")
    if own.kind.takes is None and own.default is None:  # detected, unless one or the other is given
        details = {"action": argparse.BooleanOptionalAction}
    elif own.kind.takes is None:
        details = {"action": "store_const", "const": not own.default}
    elif own.kind.from_words:
        details |= {"nargs": "+", "action": "extend"}
    elif own.default not in (None, "") and not (own.implies and own.kind is SHARE):
        text += f" Default: {own.default}."
    flag = own.flag or own.keyword.replace("_", "-")
    parser.add_argument(f"--{flag}", dest=own.keyword, help=text, **details)


def _parser(fitting: bool) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lsq-gui fit" if fitting else "lsq-gui",
        usage="%(prog)s FILE [options]" if fitting else "%(prog)s [FILE] [options]",
        description="Fit a model and print it."
        if fitting
        else "Explore a regression in a window. For no window, see: lsq-gui fit --help",
    )
    parser.add_argument(
        "file", nargs=None if fitting else "?", metavar="FILE", help="data or a project"
    )
    for keyword in dict.fromkeys([*_FIRST, *public_options()]):
        _add_flag(parser, public_options()[keyword])
    reading = parser.add_argument_group("reading the file (detected unless given)")
    for own in READING_OPTIONS.values():
        _add_flag(reading, own)
    if not fitting:
        about = "add a launcher to the desktop, and open .lsq files by a double click"
        parser.add_argument("--add-launcher", action="store_true", help=about)
        parser.add_argument("--version", action="store_true", help="print the version")
    else:
        parser.add_argument("--json", action="store_true", help="print JSON")
        output = parser.add_mutually_exclusive_group()
        output.add_argument(
            "--predict", metavar="NEW_FILE", help="print predictions for its rows, as CSV"
        )
        output.add_argument(
            "--invert", metavar="NEW_FILE", help="print the one feature at its values of the target"
        )
    return parser


def _options(given: dict[str, Any]) -> dict[str, Any]:
    options = {keyword: value for keyword, value in given.items() if value is not None}
    for keyword, own in (public_options() | READING_OPTIONS).items():
        if keyword in options and own.kind.from_words:
            try:
                options[keyword] = own.kind.from_words(options[keyword])
            except ValueError:
                raise InputError(f"--{keyword.replace('_', '-')} takes {own.kind.takes}.") from None
    return options


def _fit(file: str, given: dict[str, Any]) -> None:
    interpret_small_problems(calls=40)
    as_json, new_file, readings = map(given.pop, ("json", "predict", "invert"))
    result = api.fit(file, **_options(given))
    predictions, told = None, list[str]()
    if (rows := readings if new_file is None else new_file) is not None:
        predictions, messages = result.answer(rows, backwards=new_file is None)
        told = [f"{Path(rows).name}: {message.text}" for message in messages]
    remarks = result.advice()
    advice = [f"Advice: {remark['text']}" for remark in remarks]
    if as_json:
        found = result.to_dict()
        if predictions is not None:
            found["predictions"] = predictions.to_dicts()
        found["messages"] += told
        found["advice"] = remarks
        print(json.dumps(found, indent=2, allow_nan=False))
    elif predictions is not None:
        for line in (*(f"Note: {text}" for text in (*result.messages, *told)), *advice):
            print(line, file=sys.stderr)
        print(as_cells(predictions, ","), end="")
    else:
        print(repr(result), *[""] * bool(advice), *advice, sep="\n")


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    fitting = arguments[:1] == ["fit"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows could not take λ otherwise
    given = vars(_parser(fitting).parse_args(arguments[fitting:]))
    file = given.pop("file")
    try:
        if fitting:
            _fit(file, given)
            return 0
        if given.pop("version"):
            print("lsq-gui", version("lsq-gui"))
            return 0
        if given.pop("add_launcher"):
            print(add_launcher())
            return 0
        if problem := startup_problem():
            print(problem, file=sys.stderr)
            return 1
        return run(file, _options(given))
    except InputError as error:
        print(f"lsq-gui: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
