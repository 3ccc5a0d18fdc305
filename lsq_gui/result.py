"""What `lsq_gui.fit` returns."""

import math
from collections.abc import Iterable
from typing import Any

import polars as pl

from lsq_gui.analysis import inference
from lsq_gui.analysis.calibration import invert_table
from lsq_gui.analysis.equation import number
from lsq_gui.analysis.fit import Fit
from lsq_gui.analysis.prediction import predict_table
from lsq_gui.analysis.spec import RULES
from lsq_gui.export.opening import document_from


def _plain(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def _named(names: list[str], values: Iterable[float]) -> dict[str, float | None]:
    return dict(zip(names, map(_plain, values), strict=True))


class Result:
    def __init__(self, fit: Fit) -> None:
        self.fit = fit

    def predict(self, data: object) -> pl.DataFrame:
        """A row for each row of `data`: `prediction`, the model's intervals, and a `note`."""
        return predict_table(self.fit, document_from(data).table)

    def invert(self, data: object) -> pl.DataFrame:
        """For a model of one numeric feature: its `estimate` at each row's value of the target."""
        return invert_table(self.fit, document_from(data).table)

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON. Whatever is undefined is None."""
        fit, analysis, spec = self.fit, self.fit.analysis, self.fit.spec
        names, values = fit.design.report.names, fit.coefficients.tolist()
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
        return found | {"messages": [message.text for message in fit.messages]}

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
                "df": [test.terms, test.freedom],
                "p": _plain(test.p),
            }
            for test in inference.f_tests(fit)
        }
        return found | inference.statistics(fit)

    def __repr__(self) -> str:
        return "\n".join([*self._headline(), "", *self._table(), *self._notes()])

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

    def _table(self) -> list[str]:
        fit = self.fit
        columns = {"weight": fit.coefficients}
        if tests := inference.coefficient_tests(fit):
            columns |= {"std. error": tests.errors, "t": tests.t, "p": tests.p}
        rows = [["term", *columns]]
        for term, name in enumerate(fit.design.report.names):
            if fit.coefficients[term] or (term and not fit.spec.sparse):
                rows.append(
                    [
                        name,
                        *(
                            number(c[term], 6 if i < 2 else 3)
                            for i, c in enumerate(columns.values())
                        ),
                    ]
                )
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        return [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
            for row in rows
        ]

    def _notes(self) -> list[str]:
        notes = [f"Note: {message.text}" for message in self.fit.messages]
        return ["", *notes] if notes else []
