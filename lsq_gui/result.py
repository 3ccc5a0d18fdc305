"""What `lsq_gui.fit` returns."""

import math
import sys
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import polars as pl
from anyascii import anyascii

from lsq_gui.analysis.equation import number
from lsq_gui.analysis.inference import tests as inference
from lsq_gui.analysis.pipeline.fit import Fit
from lsq_gui.analysis.prediction.calibration import invert_rows, rows_to_invert
from lsq_gui.analysis.prediction.predicting import for_each_line, predict_rows, rows_to_predict
from lsq_gui.analysis.spec.settings import RULES
from lsq_gui.messages import Message, shortened
from lsq_gui.project.opening import document_from

_IN_ASCII = str.maketrans(
    {"λ": "lambda", "σ": "sigma", "ρ": "rho", "−": "-", "–": "-", "²": "^2", "…": "...", "×": "x"}
    | {"“": '"', "”": '"'}
)


def _plain(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def _named(names: list[str], values: Iterable[float]) -> dict[str, float | None]:
    return dict(zip(names, map(_plain, values), strict=True))


def _warning_of(found: pl.DataFrame, messages: list[Message]) -> pl.DataFrame:
    """A doubt about the whole file has no row whose note could tell it."""
    for message in messages:
        if message.level == "warning" and message.code != "stray-cells":
            warnings.warn(message.text, stacklevel=3)
    return found


class Result:
    def __init__(self, fit: Fit) -> None:
        self.fit = fit

    def predict(self, data: object) -> pl.DataFrame:
        """A row for each row of `data`: `prediction`, the model's intervals, and a `note`."""
        return _warning_of(*self.answer(data))

    def invert(self, data: object) -> pl.DataFrame:
        """For a model of one numeric feature: its `estimate` at each row's value of the target."""
        return _warning_of(*self.answer(data, backwards=True))

    def answer(self, data: object, backwards: bool = False) -> tuple[pl.DataFrame, list[Message]]:
        """What `predict` or `invert` gives, and what the reader had to say about `data`."""
        table = document_from(data, untyped=True).table
        rows = (rows_to_invert if backwards else rows_to_predict)(self.fit, table)
        found = (invert_rows if backwards else predict_rows)(self.fit, rows)
        return for_each_line(found, rows.table), list(rows.table.messages)

    @property
    def messages(self) -> list[str]:
        """Everything that the window would say about the fit."""
        return [message.text for message in (*inference.caveats(self.fit), *self.fit.messages)]

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON. Whatever is undefined is None."""
        fit, analysis, spec = self.fit, self.fit.analysis, self.fit.spec
        names, values = fit.design.reported.names, fit.coefficients.tolist()
        found: dict[str, Any] = {
            "model": spec.model,
            "target": fit.dataset.target_name,
            "features": list(fit.dataset.encoding.features),
            "rows_used": fit.count,
            "rows_excluded": len(fit.dataset.excluded),
            "rank": analysis.rank,
            "lambda": fit.lam,
            "intercept": _plain(values[0]),
            "coefficients": _named(names[1:], values[1:]),
            "terms_in_use": fit.terms_in_use,
            "mse": fit.mse,
            "r2": fit.r2,
        }
        if not spec.penalised:
            found |= self._least_squares(names)
        if (knots := analysis.path.knots()) is not None:
            found["knots"] = knots.tolist()
        if curve := analysis.curve:
            found["cv"] = {
                "method": analysis.splitting.label,
                "lambdas": curve.lambdas.tolist(),
                "error": list(map(_plain, curve.error)),
                "se": list(map(_plain, curve.standard_error)),
                "lambda_min": analysis.choose_lambda("cv"),
                "lambda_1se": analysis.choose_lambda("1se"),
            }
        if fit.test_error is not None:
            found |= {"test_rows": len(fit.dataset.test), "test_mse": fit.test_error}
        return found | {"messages": self.messages}

    def _least_squares(self, names: list[str]) -> dict[str, Any]:
        fit = self.fit
        skip = int(fit.spec.intercept == "none")
        tests = inference.coefficient_tests(fit)
        keys = {"std_errors": "errors", "t": "t", "p": "p", "low": "low", "high": "high"}
        found: dict[str, Any] = {
            key: _named(names[skip:], getattr(tests, field)[skip:])
            if tests
            else dict.fromkeys(names[skip:])
            for key, field in keys.items()
        }
        found["f_tests"] = {
            test.name: {
                "f": _plain(test.statistic),
                "df": [test.terms, test.df if math.isfinite(test.df) else None],
                "p": _plain(test.p),
            }
            for test in inference.f_tests(fit)
        }
        return found | inference.statistics(fit)

    def __repr__(self) -> str:
        return self._text(str)

    def __str__(self) -> str:
        """With our own signs spelled out, and any letter that the console lacks, so it prints."""
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"

        def spelled(text: str) -> str:
            letters = text.translate(_IN_ASCII)
            return "".join(c if c.encode(encoding, "ignore") else anyascii(c) for c in letters)

        return self._text(spelled)

    def _text(self, spelled: Callable[[str], str]) -> str:
        rows = [list(map(spelled, row)) for row in self._table()]
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        table = [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
            for row in rows
        ]
        return "\n".join(
            [*map(spelled, self._headline()), "", *table, *map(spelled, self._notes())]
        )

    def _headline(self) -> list[str]:
        fit, spec = self.fit, self.fit.spec
        lines = [
            f"{fit.title} for {fit.dataset.target_name}: {fit.count:,} rows, "
            f"{fit.terms_in_use:,} of {fit.design.width:,} terms"
        ]
        if spec.penalised:
            rule = f" ({RULES[spec.lam]})" if isinstance(spec.lam, str) else ""
            lines.append(f"λ = {number(fit.lam)}{rule}")
        figures = [
            f"{fit.r2_label} {number(fit.r2)}",
            f"training RMSE {number(math.sqrt(fit.mse))}",
        ]
        if score := fit.validated:
            how = fit.analysis.splitting.label + (
                "; optimistic, as it chose λ" if fit.is_optimistic else ""
            )
            figures.append(f"validated RMSE {number(math.sqrt(score.error))} ({how})")
        if fit.test_error is not None:
            figures.append(f"test RMSE {number(math.sqrt(fit.test_error))}")
        return [*lines, ", ".join(figures)]

    def _table(self) -> list[list[str]]:
        fit = self.fit
        columns = {"weight": fit.coefficients}
        if tests := inference.coefficient_tests(fit):
            columns |= {"std. error": tests.errors, "t": tests.t, "p": tests.p}
        rows = [["term", *columns]]
        for term, name in enumerate(fit.design.reported.names):
            if fit.coefficients[term] or (term and not fit.spec.sparse):
                rows.append(
                    [
                        shortened(name),
                        *(
                            number(c[term], 6 if i < 2 else 3)
                            for i, c in enumerate(columns.values())
                        ),
                    ]
                )
        return rows

    def _notes(self) -> list[str]:
        notes = [f"Note: {text}" for text in self.messages]
        return ["", *notes] if notes else []
