"""The command line: `lsq-gui [FILE]` opens the window, and `lsq-gui fit FILE` prints a fit."""

import argparse
import io
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lsq_gui.messages import InputError

# Flag: (what it takes, help). Its keyword is its name with underscores, unless renamed below.
_ONE_VALUE = {
    "target": ("COLUMN", "what to predict (default: the last numeric column)"),
    "model": ("NAME", "ols (default), ridge, lasso or elastic-net"),
    "lambda": ("VALUE", "cv (default), 1se, evidence or a number"),
    "l1-ratio": ("RHO", "elastic net's share of L1 penalty (default: 0.5)"),
    "intercept": ("KIND", "free (default), penalized or none"),
    "transform": ("KIND", "fit the target's log or sqrt"),
    "weights": ("COLUMN", "row weights"),
    "row-filter": ("EXPRESSION", "use only the rows where this holds"),
    "date-unit": ("UNIT", "slopes per day (default) or year"),
    "joint-basis": ("BASIS", "the bumps over --joint-features (default: gaussian:12)"),
    "validation": ("METHOD", "kfold (default), loo, holdout, column or forward"),
    "folds": ("K", "number of folds (default: 10), or loo"),
    "fold-column": ("COLUMN", "take the folds from a column"),
    "time-column": ("COLUMN", "validate forward in time"),
    "holdout": ("SHARE", "validate on one held-out set of this size"),
    "seed": ("N", "for the shuffle (default: 0)"),
    "test-column": ("COLUMN", "marks rows to keep out of every choice"),
    "test-value": ("VALUE", "the value that marks them"),
    "se": ("KIND", "classic (default), hc3 or cluster"),
    "cluster-column": ("COLUMN", "cluster the standard errors"),
    "level": ("LEVEL", "of intervals (default: 0.95)"),
    "sigma": ("VALUE", "the noise, for ridge's posterior (default: estimated)"),
}
_SEVERAL_VALUES = {
    "features": ("COLUMN", "default: every other usable column"),
    "basis": ("BASIS", "such as poly:3 for every numeric feature, or x=spline:5 for one"),
    "categorical": ("COLUMN", "treat these numeric codes as categories"),
    "references": ("COLUMN=LEVEL", "reference levels"),
    "interactions": ("A:B", "pairs of features, or all"),
    "joint-features": ("COLUMN", "put Gaussian bumps over these together"),
    "computed": ("NAME=EXPRESSION", "add columns"),
    "keep": ("COLUMN", "never penalise these features"),
}
_SWITCHES = {
    "fill-missing": "fill missing numbers with the training median",
    "relaxed": "refit the lasso's terms by least squares",
    "adaptive": "penalise a term less if a first fit finds it large",
}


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
    for flag, (takes, text) in _ONE_VALUE.items():
        keyword = "lam" if flag == "lambda" else flag.replace("-", "_")
        parser.add_argument(f"--{flag}", dest=keyword, metavar=takes, help=text)
    for flag, (takes, text) in _SEVERAL_VALUES.items():
        parser.add_argument(f"--{flag}", nargs="+", action="extend", metavar=takes, help=text)
    for flag, text in _SWITCHES.items():
        parser.add_argument(f"--{flag}", action="store_const", const=True, help=text)
    parser.add_argument(
        "--no-standardize",
        dest="standardize",
        action="store_const",
        const=False,
        help="penalise the raw columns",
    )
    if fitting:
        parser.add_argument("--json", action="store_true", help="print JSON")
        output = parser.add_mutually_exclusive_group()
        output.add_argument(
            "--predict", metavar="NEW_FILE", help="print predictions for its rows, as CSV"
        )
        output.add_argument(
            "--invert", metavar="NEW_FILE", help="print the one feature at its values of the target"
        )
    return parser


def _halves(flag: str, items: list[str], mark: str) -> list[tuple[str, str]]:
    pairs = [item.partition(mark) for item in items]
    if not all(found for _, found, _ in pairs):
        raise InputError(f"--{flag} takes {_SEVERAL_VALUES[flag][0]}.")
    return [(left.strip(), right.strip()) for left, _, right in pairs]


def _options(given: dict[str, Any]) -> dict[str, Any]:
    options = {keyword: value for keyword, value in given.items() if value is not None}
    if "basis" in options:
        parts = [item.rpartition("=") for item in options["basis"]]
        options["basis"] = {feature or None: basis for feature, _, basis in parts}
    for flag, mark in (("references", "="), ("computed", "="), ("interactions", ":")):
        if flag in options:
            options[flag] = (
                "all" if options[flag] == ["all"] else _halves(flag, options[flag], mark)
            )
    return options


def _fit(file: str, given: dict[str, Any]) -> None:
    from lsq_gui import api
    from lsq_gui.core.kernels.compilation import interpret_small_problems
    from lsq_gui.export.tables import as_cells

    interpret_small_problems(calls=40)
    as_json, new_file, readings = map(given.pop, ("json", "predict", "invert"))
    result = api.fit(file, **_options(given))
    predictions, told = None, list[str]()
    if (rows := readings if new_file is None else new_file) is not None:
        predictions, messages = result.answer(rows, backwards=new_file is None)
        told = [f"{Path(rows).name}: {message.text}" for message in messages]
    if as_json:
        found = result.to_dict()
        if predictions is not None:
            found["predictions"] = predictions.to_dicts()
        found["messages"] += told
        print(json.dumps(found, indent=2, allow_nan=False))
    elif predictions is not None:
        for text in (*result.messages, *told):
            print(f"Note: {text}", file=sys.stderr)
        print(as_cells(predictions, ","), end="")
    else:
        print(repr(result))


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
        from lsq_gui.ui.system_libraries import startup_problem

        if problem := startup_problem():
            print(problem, file=sys.stderr)
            return 1
        from lsq_gui.ui.application import run

        return run(file, _options(given))
    except InputError as error:
        print(f"lsq-gui: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
